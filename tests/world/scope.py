"""Audits each incident three ways: whole, in scope, and by an auditor that leaves out more than it may."""

import json
import traceback
from collections import Counter
from contextlib import ExitStack
from random import Random
from unittest.mock import patch

from audita_cert import Record
from audita_cert.attribution import scope
from audita_cert.attribution.certify import Auditor
from audita_cert.record.write import tallying
from audita_check import Rejected
from audita_check.encoding import b64
from audita_check.record.entries import read_entry
from audita_check.slice.scope import FLOOD
from tests.world.hearing import checked
from tests.world.incident import Incident
from tests.world.tally import plot_of

CHEATS = 4
"""So many certificates are cut down for each incident."""


def small_scale(chance):
    """The world's logs are short, so everything that is meant for long ones is made to happen sooner."""
    sizes = {
        (tallying, "SPACING"): chance.choice([1500, 6000, 20_000]),
        (tallying, "SPACING_PER_PARTY"): 0,
        (scope, "WHOLE_BELOW"): 0,
        (scope, "RARE"): chance.choice([0, 5000]),
        (scope, "SHORT_WORD"): chance.choice([0, 10**6]),
    }
    stack = ExitStack()
    for (module, name), size in sizes.items():
        stack.enter_context(patch.object(module, name, size))
    return stack


def outcome(seed):
    found, chance = {"seed": seed, "claims": [], "error": None}, Random(seed)
    try:
        with small_scale(chance), Incident(plot_of(seed)) as incident:
            if incident.reported and "scope" in (hearing := incident.hearing).certificate:
                request = hearing.auditor.request._replace(examine_all=True)
                whole = checked(Auditor(hearing.record, request).attribution().certificate, hearing.trust)["principals"]
                found["claims"] += compared(hearing.principals, whole)
                for _ in range(CHEATS):
                    found["claims"] += cheated(hearing, whole, chance)
    except Exception:
        found["error"] = traceback.format_exc()
    return found


def table(outcomes):
    claims = Counter((law, holds) for each in outcomes for law, _, holds in each["claims"])
    laws = sorted({law for law, _ in claims})
    rows = [f"| {law} | {claims[law, True] + claims[law, False]:,} | {claims[law, False]} |" for law in laws]
    scoped = f"{sum(bool(each['claims']) for each in outcomes):,} of {len(outcomes):,} incidents were audited in scope."
    return "\n".join([scoped, "", "| Claim | Tried | Broken |", "| --- | --- | --- |", *rows])


def compared(scoped, whole):
    for who, found in scoped.items():
        if found["reason"] == "not examined":
            yield "scope hides no culprit", who, whole[who]["finding"] != "culpable"
        else:
            yield "scope changes no finding", who, all(found[key] == whole[who][key] for key in ("finding", "breaches"))


def cheated(hearing, whole, chance):
    """It is refused, or it accuses and clears nobody anew. A culprit that it leaves out shows as a broken trail."""
    try:
        # Half the time whatever is left out passes for a flood, so that only the holes stand in its way.
        with patch("audita_check.slice.scope.flood_size", return_value=chance.choice([0, FLOOD])):
            auditor = Auditor.of_evidence(cut_down(hearing, chance), hearing.trust)
            verdict = checked(auditor.attribution().certificate, hearing.trust)
    except Rejected:
        yield "less is refused", "", True
        return
    for who, found in verdict["principals"].items():
        sound = set(found["breaches"]) <= set(whole[who]["breaches"])
        sound &= found["finding"] in ("undetermined", whole[who]["finding"], hearing.principals[who]["finding"])
        if found["reason"] == "not examined" and whole[who]["finding"] == "culpable":
            sound &= auditor.analysis.slices[0].incident.trail.broken
        yield "less shows no more", who, sound


def cut_down(hearing, chance):
    """Without one party in its scope, and without some entries of the range: that party's, or any few."""
    base = hearing.auditor.base
    evidence, dropped = base["evidence"], chance.choice([*base["scope"], None, None])
    entries = {read_entry(text).position: text for text in evidence["entries"]}
    first, last = evidence["range"]
    inner = [at for at in entries if first + 1 < at < last - 1 and read_entry(entries[at]).chain != "@governance"]
    if dropped:
        gone = [at for at in inner if json.loads(read_entry(entries[at]).statement).get("author") == dropped]
    else:
        gone = chance.sample(inner, min(len(inner), chance.choice([1, 1, 3])))
    kept = sorted(entries.keys() - set(gone))
    with Record(hearing.record) as record:
        proof = list(map(b64, record.sealed.tree.inclusion(kept)))
    less = evidence | {"entries": [entries[at] for at in kept], "proof": proof}
    return base | {"evidence": less, "scope": [name for name in base["scope"] if name != dropped]}
