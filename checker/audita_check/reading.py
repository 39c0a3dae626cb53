"""From the files that a person hands over to what they are told. The command, the report and the page all come here.

A slip must never read as a verdict (C2): "invalid" tells against whoever made a certificate.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from audita_check.case import CERTIFICATE, COPY_MARK, ZIP_START, CheckedCase, check_case, unpack
from audita_check.certificates.check import Verified, examine, read_any_format
from audita_check.encoding import MAX_FILE_BYTES, Json
from audita_check.errors import InputError, NeedsTrust, Rejected, quoted
from audita_check.output.case_text import case_json
from audita_check.output.verdict_json import verdict_json
from audita_check.record.trust import TRUST_FORMAT, Trust

COLLECT_AFTER = 1_000_000
"""Nearly all that is read stays in use, so frequent searches for garbage would take a quarter of the time."""
VALID, INVALID, NOT_CHECKED, CONFLICT = range(4)
_CLAIMS_TO_BE_ONE = re.compile(rb'"format"\s*:\s*"audita-certificate\\?/')
_MISTAKEN = {
    b"SQLite format 3": "a record",
    f"format {TRUST_FORMAT}".encode(): "a trust file",
    COPY_MARK: "the copy of a trust file from a case, which shows nothing",
    b"<!doctype html": "a web page, such as a report",
    b"%PDF": "a PDF document",
}


class Reading(NamedTuple):
    """What came of checking one file."""

    verdict: Json
    verified: Verified | None = None
    """None if it is invalid."""
    trust: Trust | None = None
    """What it was checked against."""
    certificate: bytes = b""
    case: CheckedCase | None = None

    @property
    def status(self) -> int:
        return VALID if self.verified else INVALID


def read(data: bytes, trusts: Sequence[Trust], where: str | None = None) -> Reading:
    """Check a certificate or a case. Raises `InputError` where the check cannot run."""
    _refuse_large(data, where)
    return (_read_case if data.startswith(ZIP_START) else _read_certificate)(data, trusts, where)


def _read_case(data: bytes, trusts: Sequence[Trust], where: str | None) -> Reading:
    trust = None
    try:
        files = unpack(data, where)
        inner = _read_certificate(files[CERTIFICATE], trusts, where)
        if not (verified := inner.verified):
            return inner
        trust = inner.trust
        case = check_case(files, verified.evidence.checkpoint if verified.evidence else None, trust)
    except Rejected as fault:
        return _invalid(fault, trust)
    except NeedsTrust as error:
        raise NeedsTrust("this case needs a trust file: the copy inside it shows nothing", error.help, where) from None
    return inner._replace(verdict=inner.verdict | {"case": case_json(case, verified, trust)}, case=case)


def _invalid(fault: Rejected, trust: Trust | None) -> Reading:
    return Reading({"valid": False, "rule": fault.rule, "reason": fault.reason}, trust=trust)


def _read_certificate(data: bytes, trusts: Sequence[Trust], where: str | None) -> Reading:
    trust = None
    try:
        verified = examine(data, trust := _choose_trust(data, trusts))
    except Rejected as fault:
        refuse_slips(data, fault, trusts, where)
        return _invalid(fault, trust)
    used = None if verified.certificate["kind"] == "model" else trust
    return Reading(verdict_json(verified.result), verified, used, data)


def refuse_slips(data: bytes, fault: Rejected, trusts: Sequence[Trust], where: str | None) -> None:
    """Only a file that has already failed comes here, so nothing in this can let one pass."""
    _refuse_large(data, where)
    if fault.rule in ("E1", "E2", "E3", "E6", "C1") and not _claims_to_be_a_certificate(data):
        start = data[:64].lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"")
        what = next((f"{what}, and " for mark, what in _MISTAKEN.items() if start.startswith(mark)), "")
        message = f"this is {what}not a certificate" if data else "the file is empty"
        raise InputError(message, "ask the auditor for the certificate, which `audita audit` makes", where)
    if fault.rule == "T5":
        origin, known = _origin(read_any_format(data)), sorted(_logs(trusts))
        if origin and origin not in known:
            raise InputError(
                f"the certificate is from the log {quoted(origin)}, "
                f"and the trust file is for {', '.join(map(quoted, known))}",
                "get that log's trust file from its operator or a witness. If you expected the other log, ask why",
                where,
            )


def _refuse_large(data: bytes, where: str | None) -> None:
    if len(data) > MAX_FILE_BYTES:
        help = "ask the auditor for a certificate that carries less of the log"
        raise InputError(f"the file is larger than the {MAX_FILE_BYTES >> 20} MiB that the checker reads", help, where)


def _claims_to_be_a_certificate(data: bytes) -> bool:
    """One that is cut short, or was saved as UTF-16, still does."""
    text = data.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return text.startswith((b"{", b"[")) and bool(_CLAIMS_TO_BE_ONE.search(text))


def _logs(trusts: Sequence[Trust]) -> Counter[str]:
    return Counter(name for trust in trusts for name in {key.name for key in trust.recorders})


def _choose_trust(data: bytes, trusts: Sequence[Trust]) -> Trust | None:
    """K1. Trust files are never merged, and one that was got for one log cannot vouch for another's name."""
    if twice := [name for name, count in _logs(trusts).items() if count > 1]:
        raise InputError(
            f"two different trust files name the log {quoted(twice[0])}", "give only the one that you rely on"
        )
    if len(trusts) > 1:
        origin = _origin(read_any_format(data))
        trusts = [trust for trust in trusts if origin in _logs([trust])] or trusts
    return trusts[0] if trusts else None


def _origin(certificate: Json) -> str:
    """That of its first checkpoint. It is not yet verified: it only says which trust file to verify it with."""
    match certificate:
        case {"evidence": {"checkpoint": str(note)} | [{"checkpoint": str(note)}, *_]}:
            return note.partition("\n")[0]
        case {"checkpoints": [str(note), *_]} | {"checkpoint": str(note)}:
            return note.partition("\n")[0]
    return ""
