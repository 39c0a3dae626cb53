"""Making a conformance certificate. The checker's own survey decides whether there is one."""

from collections import deque
from collections.abc import Collection, Mapping

from audita_cert.attribution.certify import Issued, NotProvable
from audita_cert.common.files import StrPath
from audita_cert.gate.decision import CONVENTION
from audita_cert.record.read.excerpt import Reads, cut_excerpt
from audita_cert.record.read.record import Record, opened
from audita_cert.record.storage.sealed_log import statement_of
from audita_check.certificates.check import CERTIFICATE_FORMAT
from audita_check.certificates.claim import claim_of
from audita_check.certificates.conformance import Fault, Survey
from audita_check.certificates.gate_rules import SHAPES, VERIFICATION
from audita_check.encoding import Json, b64, canonical
from audita_check.errors import InputError, Rejected
from audita_check.output.verdict_json import verdict_json
from audita_check.record.entries import read_entry
from audita_check.record.evidence import ShortChain
from audita_check.record.excerpt import open_evidence
from audita_check.record.governance import Governance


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
    for hole in survey.unheard:
        help = (
            "`audita answer` records a party's journal late; or certify the ranges on each side, with --from and --to"
        )
        raise NotProvable(hole.reason, help)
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
    return "`audita verify` lists the damage, and `audita merge` may mend it"


def _survey(record: Record, first: int, last: int) -> tuple[Json, Survey]:
    """Start with the range alone, and reach back for as long as the checker asks for more."""
    sealed = open_evidence(_excerpt(record, last, last, {}, (), ()), record.trust).governance
    registries = [revision.registry for revision in sealed.revisions]
    reads = {pair for registry in registries for pair in registry.reads}
    reads |= {(kind, name) for kind, shape in SHAPES.items() for name in shape}
    for registry in registries:
        verifying = (kind for kind, declared in registry.kinds.items() if VERIFICATION.keys() <= declared.fields.keys())
        reads |= {(kind, name) for kind in verifying for name in VERIFICATION}
    start, since = first, dict[str, int]()
    while True:
        excerpt = _excerpt(record, start, last, since, reads, _last_words(record, sealed, start))
        try:
            survey = Survey(excerpt, first, record.trust)
        except ShortChain as short:
            if short.kind in since and since[short.kind] <= max(short.time, -1):
                raise
            since[short.kind] = -1 if short.kind in since else max(short.time - 1, -1)
            continue
        # What looks like a hole may only be a statement that is not carried.
        earliest = min([survey.earliest, *(hole.since for hole in survey.unheard)])
        if earliest >= start:
            return excerpt, survey
        start = earliest


def _excerpt(
    record: Record, first: int, last: int, since: Mapping[str, int], reads: Reads, further: Collection[int]
) -> Json:
    """G1. Neither a later entry, nor what is not sealed, such as the tail of a running log, is part of the claim."""
    with record.sealed.store.transaction(write=False):
        excerpt = cut_excerpt(record.sealed, first, last, since, reads, (), further)
        items = {read_entry(item).position if type(item) is str else item[0]: item for item in excerpt["entries"]}
        kept = [position for position in items if position <= last]
        if len(kept) < len(items):
            excerpt["entries"] = [items[position] for position in kept]
            excerpt["proof"] = [b64(hash) for hash in record.sealed.tree.inclusion(kept)]
            excerpt["fields"] = {key: shown for key, shown in excerpt["fields"].items() if int(key) <= last}
    return excerpt | {"offered": []}


def _last_words(record: Record, governance: Governance, first: int) -> set[int]:
    """G12. Each party's last entry before the range, to which its first statement in the range links back."""
    found: set[int] = set()
    for name in governance.principals:
        rows = record.sealed.store.entries(0, first - 1, containing=f'"author":{canonical(name)}')
        found.update(position for position, _ in deque(rows, maxlen=1))
    return found


def conformance(record: Record | StrPath, *, first: int = 0, last: int | None = None) -> Json:
    """A certificate of zero escapes in the entries from `first` to `last`, which are by default all of them.

    Raises `Escaped`, which names each escape, or another `NotProvable` if evidence is missing.
    """
    with opened(record) as source:
        return issue(source, first, last).certificate
