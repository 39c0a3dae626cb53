"""Check a certificate from its bytes and the reader's trust file (spec/certificates.md).

1. Read it strictly (E1 to E6, C1).
2. Verify the evidence against the trust file (T, R).
3. Rebuild the breaches and the models from the evidence alone (D, B, S).
4. Check the proof of each grade (M, P).
5. Draw the findings (V), and weaken those that replay does not bear out (Y).
6. Compare them with what the certificate claims (C3).
"""

import re
from fractions import Fraction
from typing import NamedTuple

from audita_check.certificates.blame_shift import Shift, check_shift
from audita_check.certificates.conformance import check_conformance
from audita_check.certificates.equivocation import check_equivocation
from audita_check.certificates.exoneration import ground
from audita_check.certificates.model import check_model_certificate
from audita_check.encoding import SECOND, Json, canonical, expect, expect_list, members, parse, spell, timestamp
from audita_check.errors import InputError, Rejected, quoted
from audita_check.output import remarks
from audita_check.record.evidence import Evidence, open_evidence
from audita_check.record.trust import Trust
from audita_check.registry.declarations import read_registry
from audita_check.verdict.findings import Analysis, Graded, conclude, grade
from audita_check.verdict.replay import ATTESTED, NOT_REPLAYED, Replays, open_sequel

FORMAT = "audita-certificate/1"
_MEMBERS = {
    "attribution": (),
    "advisory": ("standard",),
    "exoneration": ("principal",),
    "blame-shift": ("victim", "coalition", "switches"),
}


class Verified(NamedTuple):
    """A certificate that passed every step. Only `examine` makes one."""

    certificate: Json
    verdict: Json
    analysis: Analysis | None = None
    """What was rebuilt from the evidence, if the certificate is about an incident."""
    evidence: Evidence | None = None
    """Its excerpt of a log, if it has exactly one."""


def check(data: bytes, trust: Trust | None = None) -> Json:
    """Return the verdict of a valid certificate. Raise `Rejected`, which names a rule, for any other."""
    return examine(data, trust).verdict


def examine(data: bytes, trust: Trust | None = None) -> Verified:
    try:
        return _check(read_certificate(data), trust)
    except RecursionError:
        raise Rejected("E6", "the rules nest too deeply to evaluate") from None


def read_certificate(data: bytes) -> Json:
    certificate = expect(parse(data), dict, "C1", "a certificate")
    if (format := certificate.get("format")) != FORMAT:
        if type(format) is str and re.fullmatch("audita-certificate/[1-9][0-9]{0,8}", format):
            raise InputError(f"this checker does not read the format {format}", "get a later checker")
        raise Rejected("C1", f"this is not a certificate in the format {FORMAT}")
    if certificate.get("kind") not in (*_MEMBERS, "model", "equivocation", "conformance"):
        raise Rejected("C1", "the certificate is of no known kind")
    return certificate


def _check(certificate: Json, trust: Trust | None) -> Verified:
    kind = certificate["kind"]
    if kind == "model":
        return Verified(certificate, {"valid": True, **check_model_certificate(certificate)})
    if trust is None:
        raise InputError(
            "this certificate rests on a record, so it needs a trust file",
            "add --trust FILE, with a file that you got from the log's operator, not from the auditor",
        )
    if kind == "equivocation":
        return Verified(certificate, {"valid": True, **check_equivocation(certificate, trust)})
    if kind == "conformance":
        survey = check_conformance(certificate, trust)
        return Verified(certificate, {"valid": True, **survey.verdict()}, evidence=survey.evidence)
    analysis = analyse(certificate, trust)
    claim, details = derive(certificate, analysis)
    if canonical(certificate["claim"]) != canonical(claim):
        raise Rejected("C3", f"the claim is not what the evidence proves: {_difference(certificate['claim'], claim)}")
    return Verified(certificate, state(kind, analysis, claim | details), analysis, analysis.evidence)


def analyse(certificate: Json, trust: Trust) -> Analysis:
    common = ("format", "kind", "claim", "report", "harm", "evidence", "proofs")
    members(certificate, (*common, *_MEMBERS[certificate["kind"]]), "C1", "the certificate", optional=["sequel"])
    evidence = open_evidence(certificate["evidence"], trust)
    if "standard" in certificate:
        adopt(evidence, certificate["standard"])
    position = expect(certificate["report"], int, "C1", "the position of the report")
    analysis = Analysis(evidence, position, expect(certificate["harm"], str, "C1", "the name of the harm"))
    if "sequel" in certificate:
        analysis.sequel = open_sequel(analysis, certificate["evidence"], certificate["sequel"], trust)
    return analysis


def adopt(evidence: Evidence, standard: Json) -> None:
    """C9. Judge by a registry that nobody sealed, as if every revision had been that one."""
    registry = read_registry(standard)
    for revision in evidence.governance.revisions:
        revision.registry = registry


def derive(certificate: Json, analysis: Analysis) -> tuple[Json, Json]:
    """What the certificate must claim, and the same with its reasons. The claim that it makes is not read here."""
    claim: Json
    replays = Replays(analysis)
    if certificate["kind"] == "blame-shift":
        coalition = expect_list(certificate["coalition"], str, "C7", "the coalition")
        shift = Shift(analysis, expect(certificate["victim"], str, "C7", "the victim"), coalition)
        if coalition != sorted(set(shift.switches.values())):
            raise Rejected("C7", "the coalition is not a sorted list of principals that have a breach in the model")
        claim = {"victim": shift.victim, "coalition": coalition}
        claim |= check_shift(shift, certificate["switches"], certificate["proofs"])
        undone, names = set(certificate["switches"]), shift.slice.model.variables
        return claim, replays.disclose([], []) | {
            "switches": [names[index].name for index in sorted(undone)],
            "held": [names[index].name for index in sorted(shift.switches.keys() - undone)],
        }
    graded, claim = grade(analysis, certificate["proofs"]), {"status": analysis.status}
    if certificate["kind"] == "exoneration":
        if (name := expect(certificate["principal"], str, "C6", "the principal")) not in graded:
            raise Rejected("C6", f"{quoted(name)} is not a principal of this record")
        graded = {name: graded[name]}
        claim["principal"] = name
    principals = {name: conclude(analysis, name, each) for name, each in graded.items()}
    standings = {
        name: replays.of_culprit(name, graded[name]) for name, one in principals.items() if one["finding"] == "culpable"
    }
    for name, standing in standings.items():
        if standing not in (ATTESTED, NOT_REPLAYED):
            principals[name]["finding"] = "undetermined"
    if "principal" in claim:
        claim["ground"] = ground(analysis, claim["principal"], principals[claim["principal"]]["finding"])
    return claim | {"principals": principals}, _reasons(replays, graded, principals, standings)


def _reasons(replays: Replays, graded: dict[str, list[Graded]], principals: Json, standings: dict[str, str]) -> Json:
    analysis = replays.analysis
    causes: dict[object, tuple[int, Json]] = {}
    conduits, detailed = remarks.conduits(analysis), {}
    for name, each in graded.items():
        # Show a culpable party's breach at work, and for anyone else the cause that gives its best proved grade.
        options = [(one, one.breaches if name in standings else one.own) for one in each]
        shown = None
        if any(option.low for _, option in options):
            one, best = max(options, key=lambda pair: pair[1].low)
            key = one.slice, id(best.cause), id(best.witnesses)  # Parties share a long cause: do not hash it for each.
            if key not in causes:
                described = remarks.cause(one.slice.model, best) | {"replay": replays.of_cause(one, best.cause)}
                causes[key] = len(causes), described
            shown = causes[key][0]
        detailed[name] = principals[name] | {
            "roles": analysis.evidence.governance.principals[name].roles,
            "cause": shown,
            "replay": standings.get(name),
            "conduit": name in conduits,
            "occasions": [remarks.occasion(case) for case in analysis.cases[name] if case.breached is not False],
            "had_it_heard": [remarks.occasion(case) for case in analysis.unheard[name]],
        }
    grades = [one for each in graded.values() for one in each]
    return replays.disclose([cause["replay"] for _, cause in causes.values()], list(standings.values())) | {
        "principals": detailed,
        "causes": [cause for _, cause in causes.values()],
        "tight": all(g.low == g.high for one in grades for g in (one.own, one.breaches, one.suspected)),
    }


def state(kind: str, analysis: Analysis, findings: Json) -> Json:
    """The verdict as `--json` gives it."""
    governance = analysis.evidence.governance
    imported = governance.imported is not None or governance.custodial
    grace = spell(Fraction(governance.grace, SECOND))
    outages = [timestamp(analysis.evidence.times[position]) for position in analysis.evidence.outages]
    return {
        "valid": True,
        "imported": imported,
        "kind": kind,
        "advisory": kind == "advisory",
        "status": analysis.status,
        **findings,
        **remarks.source(analysis),
        "incomplete": analysis.incomplete,
        "unexplained": remarks.failed_part(analysis.slices[0]) if analysis.status == "unexplained" else None,
        "completions": len(analysis.slices),
        "open_questions": list(dict.fromkeys(text for slice in analysis.slices for text in slice.answers.questions)),
        "missing": remarks.missing(analysis.evidence),
        "suspect": [suspect._asdict() for suspect in analysis.evidence.suspects],
        "doubts": remarks.doubts(analysis),
        "proved": [
            f"every entry used is in the sealed log, signed by {'the custodian' if imported else 'its author'}",
            *(
                []
                if analysis.incomplete
                else ["nothing sealed in the window is left out", "each breach and each grade"]
            ),
        ],
        "attested": [
            "the recorder gave each entry its time, and its link to the last of its kind",
            *(["the replayer made each run as planned, and its world is faithful"] if findings["plans"] else []),
        ],
        "assumed": [
            "the custodian's file is true and whole"
            if imported
            else "each key was held only by the party that the operator enrolled it for",
            "everything sent was recorded" + ("" if imported else f", within {grace} s"),
            *(f"no outage, the last of which ended at {time}, hides a breach" for time in outages[-1:]),
            "nobody was influenced outside the record",
            "the report of the harm is honest",
            "the registry describes the world",
        ],
    }


def _difference(claimed: Json, proved: Json, path: str = "") -> str:
    if isinstance(claimed, dict) and isinstance(proved, dict):
        for key in sorted(claimed.keys() | proved.keys()):
            if key not in claimed or key not in proved or canonical(claimed[key]) != canonical(proved[key]):
                return _difference(claimed.get(key), proved.get(key), f"{path}{quoted(key)} ")
    return f"{path}is claimed as {canonical(claimed)[:200]} and proved as {canonical(proved)[:200]}"
