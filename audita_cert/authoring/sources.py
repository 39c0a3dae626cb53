"""A registry from either of its homes: a file in the duty language, or a revision that a record seals."""

from pathlib import Path
from typing import NamedTuple

from audita_cert.common.files import is_record, read_text
from audita_cert.common.values import format_time
from audita_cert.record.read.record import Record
from audita_check.errors import InputError, Rejected, printable, quoted
from audita_check.files import load_trust
from audita_check.record.evidence import Evidence
from audita_check.record.excerpt import open_evidence
from audita_check.registry.declarations import Registry, read_registry
from audita_dsl import Compilation, compile_source


class Origin(NamedTuple):
    registry: Registry
    label: str
    """Where it comes from, safe to print."""


def compile_file(path: Path) -> Compilation:
    if is_record(path):
        raise InputError("this is a record, not a registry", "give a file in the duty language here", str(path))
    return compile_source(read_text(path), str(path))


def open_log(path: Path, trust: Path | None, *, whole: bool) -> Evidence:
    """Verify a whole record, or only its governance. Without `trust`, the keys are those in the record itself."""
    keys = None if trust is None else load_trust(trust)
    with Record(path, keys) as record:
        try:
            return open_evidence(record.excerpt(0 if whole else record.size - 1, record.size - 1), record.trust)
        except Rejected as fault:
            raise InputError(
                f"the record cannot be read: {fault}", "`audita verify` shows its state", str(path)
            ) from None


def revisions(path: Path, trust: Path | None) -> list[Origin]:
    """Oldest first. A file in the duty language is its own only revision."""
    if not is_record(path):
        return [Origin(read_registry(compile_file(path).require().core), printable(str(path)))]
    governance = open_log(path, trust, whole=False).governance
    return [
        Origin(
            revision.registry,
            f"revision {number} of {len(governance.revisions)} in the log {quoted(governance.origin)}, "
            f"sealed as entry {revision.sealed.position} at {format_time(revision.sealed.times.recorded)}",
        )
        for number, revision in enumerate(governance.revisions, 1)
    ]


def pick(origins: list[Origin], number: int | None, path: Path) -> Origin:
    """A revision by its number, counted from 1, or else the latest."""
    if number is not None and not 1 <= number <= len(origins):
        help = f"give a number from 1 to {len(origins)}" if len(origins) > 1 else "it holds only one"
        raise InputError(f"there is no revision {number}", help, str(path))
    return origins[-1 if number is None else number - 1]


def pick_pair(
    old: Path, old_number: int | None, new: Path | None, new_number: int | None, trust: Path | None
) -> tuple[Origin, Origin]:
    """Two revisions to compare. Without `new` both are from `old`, and by default one is just before the other."""
    olds = revisions(old, trust)
    later = pick(olds if new is None else revisions(new, trust), new_number, new or old)
    if new is None and old_number is None:
        olds = olds[: olds.index(later)]
    if not olds:
        help = "name a second registry or record to compare it with"
        raise InputError("there is no earlier revision", help, str(old))
    return pick(olds, old_number, old), later
