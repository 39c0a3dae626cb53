"""Judging an old certificate's evidence afresh. Its claim and its proofs are not read."""

from audita_cert.attribution.certify import Auditor, Issued, NotProvable
from audita_cert.gate.certificate import certify_survey
from audita_check.certificates.check import (
    CERTIFICATE_FORMAT,
    FIRST_FORMAT,
    STILL_STANDING,
    adopt,
    examine,
    read_any_format,
)
from audita_check.certificates.conformance import Survey
from audita_check.encoding import Json, canonical, expect, expect_list
from audita_check.errors import InputError, Rejected, quoted
from audita_check.output.verdict_json import verdict_json
from audita_check.record.entries import read_entry
from audita_check.record.evidence import Evidence, ShortChain
from audita_check.record.excerpt import open_evidence
from audita_check.record.trust import Trust
from audita_check.slice.window import find_report, window

COMMANDS = {
    "attribution": "audit",
    "advisory": "audit",
    "exoneration": "exonerate",
    "blame-shift": "blame-shift",
    "conformance": "conformance",
}
"""What makes each kind from a record."""


def read_old(data: bytes) -> Json:
    certificate = read_any_format(data)
    if certificate["format"] != FIRST_FORMAT:
        raise InputError("this certificate is already in today's format", "check it with `audita-check`")
    return certificate


def reissue(old: Json, trust: Trust | None, timeout: float | None = None) -> Issued:
    """Raises `Rejected` if the evidence is invalid, and `NotProvable` if it bears out no certificate of that kind."""
    kind = old["kind"]
    if kind in STILL_STANDING:
        certificate = old | {"format": CERTIFICATE_FORMAT}
        return Issued(certificate, verdict_json(examine(canonical(certificate).encode(), trust).result))
    if trust is None:
        help = "add --trust FILE, with a file that you got from the log's operator, not from the auditor"
        raise InputError("this certificate rests on a record, so it needs a trust file", help)
    evidence = open_evidence(old.get("evidence"), trust)
    try:
        return _conformance(old, trust) if kind == "conformance" else _incident(old, evidence, trust, timeout)
    except NotProvable as refusal:
        help = f"the record may hold more than this certificate carries: run `audita {COMMANDS[kind]}` on it"
        if kind in ("exoneration", "blame-shift"):
            help += "; `audita audit` gives every finding, with its reason"
        raise NotProvable(refusal.message, help) from None


def _conformance(old: Json, trust: Trust) -> Issued:
    first = expect(old.get("from"), int, "G1", "the first position")
    try:
        survey = Survey(old["evidence"], first, trust)
    except Rejected as fault:
        raise NotProvable(fault.reason, "") from None
    return certify_survey(old["evidence"], survey)


def _incident(old: Json, evidence: Evidence, trust: Trust, timeout: float | None) -> Issued:
    kind = old["kind"]
    standard = expect(old.get("standard"), dict, "C9", "the standard") if kind == "advisory" else None
    base = _fitted(old, evidence, standard)
    while True:
        try:
            auditor = Auditor.of_evidence(base, trust, standard, timeout, all_fields=True)
            break
        except ShortChain as lack:  # R18. Today's rules read further back than the old ones did.
            short = base.setdefault("short", {"kinds": [], "end": False})
            short["kinds"] = sorted([*short["kinds"], lack.kind])
    if kind == "exoneration":
        return auditor.exoneration(expect(old.get("principal"), str, "C6", "the principal"))
    if kind == "blame-shift":
        coalition = expect_list(old.get("coalition"), str, "C7", "the coalition")
        return auditor.blame_shift(expect(old.get("victim"), str, "C7", "the victim"), coalition)
    return auditor.attribution()


def _fitted(old: Json, evidence: Evidence, standard: Json | None) -> Json:
    """The start of the new certificate: the same entries, with the range that S2 now asks for."""
    position = expect(old.get("report"), int, "C1", "the position of the report")
    name = expect(old.get("harm"), str, "C1", "the name of the harm")
    if standard is not None:
        adopt(evidence, standard)
    report, harm, _ = find_report(evidence, position, name)
    base = {"format": CERTIFICATE_FORMAT, "evidence": old["evidence"], "report": position, "harm": name}
    if "sequel" in old:
        base["sequel"] = old["sequel"]
    if evidence.lost or (period := window(report, harm)) is None:
        return base  # The verdict is incomplete, whatever the range.
    times, first, last = evidence.times, evidence.first, evidence.last
    # The harm's rule may now be an earlier revision's, with another window.
    if first > 0 and times[first] >= period.start:
        raise NotProvable(f"the window of {quoted(name)} begins before the entries that the certificate carries", "")
    start = max((each for each in range(first, position) if times[each] < period.start), default=first)
    if start > first:
        base["evidence"] = _starting_at(start, old["evidence"])
    if times[last] == report.times.recorded + evidence.governance.grace and last < evidence.checkpoint.size - 1:
        base["short"] = {"kinds": [], "end": True}
    return base


def _starting_at(start: int, excerpt: Json) -> Json:
    first, last = excerpt["range"]
    passed = (entry for entry in map(read_entry, excerpt["entries"]) if first < entry.position <= start)
    return excerpt | {"range": [start, last], "heads": excerpt["heads"] | {e.chain: e.position for e in passed}}
