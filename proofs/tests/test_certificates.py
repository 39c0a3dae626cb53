"""`verified-check` passes the vectors, and says of a whole certificate what `audita-check` says."""

import copy
import json
import os
import re
import subprocess
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from random import Random

from audita_cert import NotProvable
from audita_cert.attribution.certify import Auditor
from audita_check import Rejected, read_trust
from tests.support import run
from tests.vectors.claims import PLAIN
from tests.vectors.running import outcome
from tests.vectors.signing import b64, verifier
from tests.world.incident import Incident as Played
from tests.world.tally import plot_of

from .conftest import PROGRAM
from .incidents import Incident
from .replays import Replays

VECTORS = Path(__file__).resolve().parents[2] / "spec" / "vectors"
CASES = int(os.environ.get("AUDITA_CASES", "120"))
FINDINGS = ["culpable", "compliant", "breach-only", "undetermined"]
RULING = {"involvement", "by_party", "own_act", "breaches", "finding"}
DOUBTS = re.findall(r"^\| `(.+?)`", (VECTORS.parent / "verdict.md").read_text("utf-8").split("| Doubt |")[1], re.M)


def test_it_gives_each_vector_its_answer(second_checker):
    by_trust, wrong = defaultdict(list), []
    for vector in json.loads((VECTORS / "manifest.json").read_bytes())["vectors"]:
        data = (VECTORS / vector["certificate"]).read_bytes()
        if b'"kind":"conformance"' not in data and b'"kind":"equivocation"' not in data:
            by_trust[vector["trust"]].append((vector, data))
    for trust, vectors in by_trust.items():
        answers = second_checker([data for _, data in vectors], trust and (VECTORS / trust).read_bytes())
        for (vector, _), answer in zip(vectors, answers, strict=True):
            expected = {"valid": True, "invalid": False, "cannot-run": None}[vector["expect"]]
            # It does not say which of the rules P a proof of grades breaks.
            rule = vector.get("rejected_by", "")
            rules = {rule, "P"} if rule.startswith("P") else {rule}
            if answer["valid"] is not expected or answer.get("rule", "") not in rules:
                wrong.append((vector["certificate"], answer))
    assert not wrong
    assert sum(map(len, by_trust.values())) > 900


def principals(verdict):
    """What a claim says of each principal. `audita-check --json` goes on to explain it."""
    found = verdict.get("principals", {}).items()
    return {name: {key: each[key] for key in RULING if each.get(key) is not None} for name, each in found}


def reasons(verdict):
    """What `--explain` adds. Lean does not say which doubt leaves a breach open (V12)."""
    found = verdict.get("principals", {}).items()
    return {name: (each["replay"], "a doubt" if each["reason"] in DOUBTS else each["reason"]) for name, each in found}


def certificates(auditor, rng):
    """The attribution, and an exoneration and a blame shift of one party, if those can be had."""
    yield (attribution := auditor.attribution().certificate)
    found = attribution["claim"]["principals"]
    cleared = [name for name in found if found[name]["finding"] in ("compliant", "breach-only")]
    involved = [name for name in cleared if found[name]["involvement"][0] != "0"]
    with suppress(NotProvable, IndexError):
        yield auditor.exoneration(rng.choice(cleared)).certificate
    with suppress(NotProvable, IndexError):
        yield auditor.blame_shift(rng.choice(involved), None).certificate


def edited(certificate, rng):
    """What a forger or a careless auditor might make of a certificate. Some edits leave it valid."""
    certificate = copy.deepcopy(certificate)
    evidence, claimed = certificate["evidence"], certificate["claim"].get("principals") or {"nobody": {}}
    entries, at = evidence["entries"], rng.randrange(len(evidence["entries"]))
    ruling, opened = claimed[rng.choice(sorted(claimed))], rng.choice(sorted(evidence["fields"]) or [""])
    rng.choice(
        [
            lambda: ruling.update(finding=rng.choice(FINDINGS)),
            lambda: ruling.update(involvement=rng.choice([["0", "0"], ["0", "1"], ["1", "1"]])),
            lambda: ruling.update(breaches=[]),
            lambda: evidence["fields"].pop(opened, None),
            lambda: evidence["fields"].pop(opened, None),
            lambda: evidence["fields"].update({opened: {"speed": [b64(bytes(16)), "1"]}}),
            lambda: entries.pop(at),
            lambda: entries.insert(at, str(entries.pop(at)).replace("1", "2", 2)),
            lambda: evidence["range"].insert(0, evidence["range"].pop(0) + rng.choice([-1, 1])),
            lambda: evidence["offered"].append(rng.choice([entries[at], "a letter"])),
            lambda: certificate.update(report=certificate["report"] - 1),
            lambda: certificate.update(proofs=certificate["proofs"][::-1][rng.randrange(2) :]),
            lambda: certificate.pop("struck", None) or certificate.pop("sequel", None),
        ]
    )()
    return certificate


def compare(second_checker, labelled, trust, seen):
    """Where a file breaks several rules, each checker may name any of them."""
    answers = second_checker([each for _, each in labelled], trust, "--explain")
    for (label, certificate), answer in zip(labelled, answers, strict=True):
        ours = outcome(json.dumps(certificate).encode(), trust)
        assert answer["valid"] is ours["valid"], (label, answer, ours.get("reason"))
        assert principals(answer) == principals(ours), label
        assert reasons(answer) == reasons(ours), label
        seen.update([ours["kind"], ours.get("status")] if ours["valid"] else ["invalid"])
        seen.update(each["finding"] for each in principals(ours).values())


def trust_file(trust):
    lines = ["format audita-trust/1"]
    for role, keys in (("recorder", trust.recorders), ("operator", trust.operators)):
        lines += [f"{role} {verifier(key.name, key.public)}" for key in keys]
    return "\n".join(lines).encode()


def test_they_agree_on_the_simulated_world_and_on_edits_of_it(second_checker):
    seen = Counter()
    for seed in range(CASES // 4):
        with Played(plot_of(seed)) as incident:
            if not incident.reported:
                continue
            rng, hearing = Random(seed), incident.hearing
            honest = [*certificates(hearing.auditor, rng)]
        labelled = [(f"incident {seed}", each) for each in honest]
        labelled += [(f"an edit of incident {seed}", edited(rng.choice(honest), rng)) for _ in range(2)]
        compare(second_checker, labelled, trust_file(hearing.trust), seen)
    print(dict(seen))
    assert seen.keys() >= {"attribution", "exoneration", "invalid", "explained", "open", *FINDINGS}


def test_they_agree_on_random_rules_and_unruly_logs(second_checker):
    seen, labelled, trust = Counter(), [], read_trust(PLAIN.encode())
    for seed in sorted({*range(CASES), 162, 1008, 1372}):  # Those three have rare orders and revisions of ties.
        rng = Random(seed)
        for base in Incident(rng).bases():
            with suppress(Rejected):  # The range is another, or the evidence leaves out too much.
                auditor = Auditor.of_evidence(base, trust, all_fields=True)
                labelled += [(f"seed {seed}", each) for each in certificates(auditor, rng)]
                break
    compare(second_checker, labelled, PLAIN.encode(), seen)
    print(dict(seen))
    assert seen.keys() >= {"attribution", "exoneration", "blame-shift", "incomplete", "unexplained", "open", *FINDINGS}


def test_they_agree_on_random_replays(second_checker):
    seen, trust = Counter(), read_trust(PLAIN.encode())
    auditors = (Auditor.of_evidence(Replays(Random(seed)).base(), trust, all_fields=True) for seed in range(CASES))
    labelled = [(f"seed {seed}", auditor.attribution().certificate) for seed, auditor in enumerate(auditors)]
    compare(second_checker, labelled, PLAIN.encode(), seen)
    print(dict(seen))
    assert seen.keys() >= {"explained", *FINDINGS}


def test_they_agree_on_the_demo(second_checker, tmp_path):
    demo, seen = tmp_path / "demo", Counter()
    assert run("audita", "demo", "--out", demo).returncode == 0
    labelled = [(path.name, json.loads(path.read_bytes())) for path in sorted(demo.glob("*.cert.json"))]
    compare(second_checker, labelled, (demo / "incident.record.trust").read_bytes(), seen)
    assert (seen["culpable"], seen["invalid"]) == (3, 1)


def test_it_prints_each_finding_and_loads_no_library_of_lean(tmp_path):
    command = [PROGRAM, VECTORS / "V11" / "own-act.valid.json", "--trust", VECTORS / "trust" / "plain.trust"]
    result = subprocess.run(command, env={}, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert result.stdout.splitlines()[1:] == ['  "ann": culpable', '  "bob": culpable', '  "sam": compliant']
    explained = subprocess.run([*command, "--explain"], capture_output=True, text=True, check=True)
    assert explained.stdout.splitlines()[1] == '  "ann": culpable (not replayed)'
    with Path("/dev/full").open("wb") as full:
        assert subprocess.run(command, stdout=full, stderr=subprocess.DEVNULL, check=False).returncode == 2
    libraries = subprocess.run(["ldd", PROGRAM], capture_output=True, text=True, check=False).stdout
    assert "libgmp" in libraries
    assert not any(name in libraries for name in ("liblean", "libInit", "libStd", "libstdc++"))
