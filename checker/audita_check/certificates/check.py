"""Check a certificate from its bytes and the reader's trust file (spec/certificates.md).

1. Read it strictly (E1 to E6, C1).
2. Verify the evidence against the trust file (T, R).
3. Rebuild the breaches and the models from the evidence alone (D, B, S).
4. Check the proof of each grade (M, P).
5. Draw the findings (V), and weaken those that replay does not bear out (Y).
6. Compare them with what the certificate claims (C3).

The result is frozen, and holds no words. Whatever describes it runs afterwards, in `output/`.
"""

import re
from dataclasses import dataclass

from audita_check.certificates.blame_shift import check_shift
from audita_check.certificates.claim import claim_of
from audita_check.certificates.conformance import check_conformance
from audita_check.certificates.equivocation import check_equivocation
from audita_check.certificates.exoneration import ground
from audita_check.certificates.model import check_model_certificate
from audita_check.certificates.results import Attribution, Conformance, Exoneration, IncidentResult, Result
from audita_check.encoding import Json, canonical, expect, members, parse
from audita_check.errors import InputError, NeedsTrust, Rejected, quoted
from audita_check.record.evidence import Evidence
from audita_check.record.excerpt import open_evidence, read_scope, read_short
from audita_check.record.trust import Trust
from audita_check.registry.declarations import read_registry
from audita_check.registry.keyed import check_keyed
from audita_check.verdict.analysis import Analysis
from audita_check.verdict.assess import assess, broken_model, tight
from audita_check.verdict.grading import Graded, grade, read_struck
from audita_check.verdict.replay import Replays, open_sequel, take_in

CERTIFICATE_FORMAT = "audita-certificate/2"
FIRST_FORMAT = "audita-certificate/1"
STILL_STANDING = ("model", "equivocation")
"""The kinds whose format-1 rules are the same today."""
_MEMBERS = {
    "attribution": (),
    "advisory": ("standard",),
    "exoneration": ("principal",),
    "blame-shift": ("victim", "coalition", "switches"),
}


@dataclass(frozen=True)
class Verified:
    """A certificate that passed every step, and what it proves. Only `examine` makes one."""

    certificate: Json
    result: Result

    @property
    def analysis(self) -> Analysis | None:
        """What was rebuilt from the evidence, if the certificate is about an incident."""
        return self.result.analysis if isinstance(self.result, IncidentResult) else None

    @property
    def evidence(self) -> Evidence | None:
        """Its excerpt of a log, if it has exactly one."""
        if isinstance(self.result, Conformance):
            return self.result.evidence
        return self.analysis.evidence if self.analysis else None


def examine(data: bytes, trust: Trust | None = None) -> Verified:
    """Raise `Rejected`, which names a rule, unless the certificate is valid."""
    try:
        certificate = read_certificate(data)
        return Verified(certificate, _check(certificate, trust))
    except RecursionError:
        raise Rejected("E6", "the rules nest too deeply to evaluate") from None


def read_certificate(data: bytes) -> Json:
    certificate = read_any_format(data)
    if certificate["format"] == FIRST_FORMAT and certificate["kind"] not in STILL_STANDING:
        raise InputError(
            "this certificate is in format 1, whose rules could convict the dutiful and clear a culprit",
            "run `audita reissue CERT --trust FILE --out NEW`, which judges the same evidence by today's rules",
        )
    return certificate


def read_any_format(data: bytes) -> Json:
    certificate = expect(parse(data), dict, "C1", "a certificate")
    if (format := certificate.get("format")) not in (FIRST_FORMAT, CERTIFICATE_FORMAT):
        if type(format) is str and re.fullmatch("audita-certificate/[1-9][0-9]{0,8}", format):
            raise InputError(f"this checker does not read the format {format}", "get a later checker")
        raise Rejected("C1", f"this is not a certificate in the format {CERTIFICATE_FORMAT}")
    if certificate.get("kind") not in (*_MEMBERS, "model", "equivocation", "conformance"):
        raise Rejected("C1", "the certificate is of no known kind")
    return certificate


def _check(certificate: Json, trust: Trust | None) -> Result:
    kind = certificate["kind"]
    if kind == "model":
        return check_model_certificate(certificate)
    if trust is None:
        raise NeedsTrust(
            "this certificate rests on a record, so it needs a trust file",
            "add --trust FILE, with a file that you got from the log's operator, not from the auditor",
        )
    if kind == "equivocation":
        return check_equivocation(certificate, trust)
    if kind == "conformance":
        return check_conformance(certificate, trust)
    result = derive(certificate, analyse(certificate, trust))
    claim = claim_of(result)
    if canonical(certificate["claim"]) != canonical(claim):
        raise Rejected("C3", f"the claim is not what the evidence proves: {_difference(certificate['claim'], claim)}")
    return result


def analyse(certificate: Json, trust: Trust) -> Analysis:
    common = ("format", "kind", "claim", "report", "harm", "evidence", "proofs")
    optional = ["sequel", "short", "scope", *(["struck"] if certificate["kind"] in ("attribution", "advisory") else [])]
    members(certificate, (*common, *_MEMBERS[certificate["kind"]]), "C1", "the certificate", optional=optional)
    evidence = open_evidence(certificate["evidence"], trust, may_lack=True)
    evidence.scope = read_scope(certificate, evidence)
    if "short" in certificate:
        evidence.short = read_short(certificate["short"], evidence)
    if "standard" in certificate:
        adopt(evidence, certificate["standard"])
    position = expect(certificate["report"], int, "C1", "the position of the report")
    analysis = Analysis(evidence, position, expect(certificate["harm"], str, "C1", "the name of the harm"))
    sequel = None
    if "sequel" in certificate:
        sequel = open_sequel(analysis, certificate["evidence"], certificate["sequel"], trust)
    take_in(analysis, sequel)
    return analysis


def adopt(evidence: Evidence, standard: Json) -> None:
    """C9. Judge by a registry that nobody sealed, as if every revision had been that one."""
    registry = read_registry(standard)
    check_keyed(standard, evidence.governance.imported)
    for revision in evidence.governance.revisions:
        revision.registry = registry


def derive(certificate: Json, analysis: Analysis) -> IncidentResult:
    """What the evidence and the proofs show. The claim that the certificate makes is not read here."""
    kind, replays = certificate["kind"], Replays(analysis)
    if kind == "blame-shift":
        return check_shift(certificate, analysis, replays.disclose(()))
    struck = read_struck(analysis, certificate.get("struck", {}))
    graded = grade(analysis, certificate["proofs"], struck)
    if kind == "exoneration":
        return _exoneration(certificate["principal"], analysis, graded, replays)
    principals = assess(analysis, graded, struck, replays)
    return Attribution(kind, analysis, replays.disclose(principals.values()), principals, tight(graded))


def _exoneration(principal: Json, analysis: Analysis, graded: dict[str, list[Graded]], replays: Replays) -> Exoneration:
    """C6. It says nothing of any other principal."""
    if (name := expect(principal, str, "C6", "the principal")) not in graded:
        raise Rejected("C6", f"{quoted(name)} is not a principal of this record")
    own = {name: graded[name]}
    principals = assess(analysis, own, {}, replays)
    cleared = ground(analysis, name, principals[name], broken_model(analysis, replays))
    return Exoneration(analysis, replays.disclose(principals.values()), principals, tight(own), name, cleared)


def _difference(claimed: Json, proved: Json, path: str = "") -> str:
    if isinstance(claimed, dict) and isinstance(proved, dict):
        for key in sorted(claimed.keys() | proved.keys()):
            if key not in claimed or key not in proved or canonical(claimed[key]) != canonical(proved[key]):
                return _difference(claimed.get(key), proved.get(key), f"{path}{quoted(key)} ")
    return f"{path}is claimed as {canonical(claimed)[:200]} and proved as {canonical(proved)[:200]}"
