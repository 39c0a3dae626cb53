"""Handing a whole journal to a recorder, which takes only what it lacks. The journal is only read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from audita_cert.record.signing.acknowledgements import read_kept
from audita_cert.record.signing.courier import chunks
from audita_cert.record.signing.journal import Contents
from audita_cert.record.signing.protocol import Log, Refused, Submission
from audita_check.encoding import Json
from audita_check.errors import InputError, Rejected, quoted
from audita_check.record.acknowledgement import Acknowledgement, open_acknowledgement
from audita_check.record.entries import Entry, read_statement
from audita_check.record.trust import Trust


class Refusal(NamedTuple):
    statement: Json
    reason: str


@dataclass
class Answered:
    added: list[Entry] = field(default_factory=list)
    held: list[Entry] = field(default_factory=list)
    """Those that the log had already."""
    refused: list[Refusal] = field(default_factory=list)
    size: int | None = None
    """Of the checkpoint that seals them all, or None if the recorder could not be asked to seal."""


def check_log(journal: Contents, origin: str) -> None:
    if journal.origin != origin:
        message = f"the journal is from the log {quoted(journal.origin)}, and not from {quoted(origin)}"
        raise InputError(message, "give the party's journal for this log")


def opened_acknowledgements(journal: Contents, trust: Trust, files: Sequence[Path]) -> list[Acknowledgement]:
    """Those in the journal, and in files that its client kept."""
    notes = dict.fromkeys(each.note for each in journal.acknowledgements)
    try:
        found = [open_acknowledgement(note, journal.origin, trust) for note in notes]
    except Rejected as fault:
        message = f"the journal holds an acknowledgement that cannot be used: {fault.reason}"
        raise InputError(message, "check that the journal and the trust file are this log's") from None
    return found + [each for file in files for each in read_kept(file, journal.origin, trust)]


def deliver(log: Log, journal: Contents, size: int) -> Answered:
    """`size` is how many entries the log has beforehand."""
    result = Answered()
    for chunk in chunks(journal.statements):
        for entry in _append(log, chunk, result.refused):
            (result.added if entry.position >= size else result.held).append(entry)
    return result


def _append(log: Log, submissions: Sequence[Submission], refused: list[Refusal]) -> list[Entry]:
    """One that is refused must not keep the others out, and the recorder does not say which it is."""
    try:
        return log.append(*submissions)
    except Refused as refusal:
        reason = refusal.message
    if len(submissions) > 1:
        middle = len(submissions) // 2
        return _append(log, submissions[:middle], refused) + _append(log, submissions[middle:], refused)
    [one] = submissions
    if one.opening is not None:  # The statement matters more than its fields, which may be what is wrong.
        return _append(log, [one._replace(opening=None, annotations=None)], refused)
    refused.append(Refusal(read_statement(one.statement), reason))
    return []
