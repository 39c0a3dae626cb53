"""Making a conformance certificate. The checker's own survey decides whether there is one."""

from audita_cert.attribution.certify import Issued, NotProvable
from audita_cert.common.files import StrPath
from audita_cert.gate.decision import CONVENTION
from audita_cert.record.read.record import Record, opened
from audita_cert.record.storage.sealed_log import statement_of
from audita_check.certificates.check import CERTIFICATE_FORMAT
from audita_check.certificates.claim import claim_of
from audita_check.certificates.conformance import Fault, Survey
from audita_check.certificates.gate_rules import SHAPES, VERIFICATION
from audita_check.encoding import Json
from audita_check.errors import InputError, Rejected
from audita_check.output.verdict_json import verdict_json
from audita_check.record.evidence import ShortChain, open_evidence


class Escaped(NotProvable):
    """The record does not show zero escapes. `faults` has each action, decision and verification that is why."""

    def __init__(self, faults: list[Fault]) -> None:
        more = f", and {len(faults) - 1} more" if len(faults) > 1 else ""
        super().__init__(f"{faults[0]}{more}", "there is no conformance certificate for a range that holds these")
        self.faults = faults


def issue(record: Record, first: int = 0, last: int | None = None) -> Issued:
    last = record.size - 1 if last is None else last
    if not 0 <= first <= last < record.size:
        help = f"the record seals entries 0 to {record.size - 1}; `audita log` lists them"
        raise InputError(f"entries {first} to {last} are not a range of the record", help)
    try:
        excerpt, survey = _survey(record, first, last)
    except Rejected as fault:
        if fault.rule == "G2":
            raise InputError(f"the registry does not set up a gate: {fault.reason}", CONVENTION) from None
        if fault.rule == "E6":
            raise InputError(fault.reason, "certify the log in shorter ranges, with --from and --to") from None
        raise NotProvable(fault.reason, _remedy(record, fault)) from None
    return certify_survey(excerpt, survey)


def certify_survey(excerpt: Json, survey: Survey) -> Issued:
    if survey.faults:
        raise Escaped(survey.faults)
    result = survey.result()
    certificate = {
        "format": CERTIFICATE_FORMAT,
        "kind": "conformance",
        "claim": claim_of(result),
        "from": survey.start,
        "evidence": excerpt,
    }
    return Issued(certificate, verdict_json(result))


def _remedy(record: Record, fault: Rejected) -> str:
    if (genesis := record.entry(0)) and statement_of(genesis).get("imported") is not None:
        return "only a log that was recorded as it happened can show zero escapes"
    if "not listening" in fault.reason:
        return "certify the ranges on each side of the outage, with --from and --to"
    return "`audita verify` lists the damage, and `audita merge` may mend it"


def _survey(record: Record, first: int, last: int) -> tuple[Json, Survey]:
    """Start with the range alone, and reach back for as long as the checker asks for more."""
    sealed = open_evidence(record.excerpt(last, last, reads=()), record.trust).governance
    registries = [revision.registry for revision in sealed.revisions]
    reads = {pair for registry in registries for pair in registry.reads}
    reads |= {(kind, name) for kind, shape in SHAPES.items() for name in shape}
    for registry in registries:
        verifying = (kind for kind, declared in registry.kinds.items() if VERIFICATION.keys() <= declared.fields.keys())
        reads |= {(kind, name) for kind in verifying for name in VERIFICATION}
    start, since = first, dict[str, int]()
    while True:
        # What is not sealed, such as the tail of a running log, is no part of the claim.
        excerpt = record.excerpt(start, last, since=since, reads=reads) | {"offered": []}
        try:
            survey = Survey(excerpt, first, record.trust)
        except ShortChain as short:
            if short.kind in since and since[short.kind] <= max(short.time, -1):
                raise
            since[short.kind] = -1 if short.kind in since else max(short.time - 1, -1)
            continue
        if survey.earliest >= start:
            return excerpt, survey
        start = survey.earliest


def conformance(record: Record | StrPath, *, first: int = 0, last: int | None = None) -> Json:
    """A certificate of zero escapes in the entries from `first` to `last`, which are by default all of them.

    Raises `Escaped`, which names each escape, or another `NotProvable` if evidence is missing.
    """
    with opened(record) as source:
        return issue(source, first, last).certificate
