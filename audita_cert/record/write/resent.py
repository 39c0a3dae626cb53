"""A statement that the log holds already. Its author may send it any number of times, and it is recorded once."""

from collections.abc import Iterator

from audita_cert.record.signing.protocol import (
    Refused,
    Submission,
)
from audita_cert.record.storage.base import Storage
from audita_cert.record.storage.sealed_log import parse_entry
from audita_cert.record.write.admission import private_parts
from audita_cert.record.write.tip import Tip
from audita_check.encoding import Json
from audita_check.record.entries import (
    Entry,
    chain_of,
)


def holding(store: Storage, tip: Tip, statement: Json, submission: Submission, id: str) -> Entry | None:
    """The entry that already holds a statement. R10 allows no second."""
    if "journal" in statement:
        entry = tip.tail.holding(statement, id)
    elif _may_be_recorded(tip, statement):
        tip.tail.write()
        candidates = _candidates(store, tip, statement, id)
        entry = next((each for each in candidates if each.statement == submission.statement), None)
    else:
        return None
    if entry and entry.signature != submission.signature:
        raise Refused("the log holds this statement under another signature", "resend it as it was signed")
    return entry


def _may_be_recorded(tip: Tip, statement: Json) -> bool:
    """For any but a party's format-2 statement. Their sequences have no gaps."""
    if "author" not in statement:
        return bool(statement["seq"] < tip.governance.next_seq)
    return "seq" not in statement or statement["seq"] < tip.tail.cursor(statement["author"]).seq


def fill_in(store: Storage, tip: Tip, statement: Json, entry: Entry, submission: Submission) -> None:
    """A message that was recorded without its fields gets them. One that was shredded never does."""
    if submission.opening is None or statement.get("registry") not in tip.governance.by_id:
        return
    tip.tail.write()
    if store.opening(entry.position) is None and not store.is_shredded(entry.position):
        row = private_parts(statement, entry, submission, tip.governance)
        store.put_opening(entry.position, submission.opening)
        store.put_private("annotations", [(entry.position, row.annotations)] if row.annotations else [])


def _candidates(store: Storage, tip: Tip, statement: Json, id: str) -> Iterator[Entry]:
    def at(position: int | None) -> Entry | None:
        return None if position is None else parse_entry(store.entry(position) or "")

    if statement["type"] == "message":
        yield from filter(None, map(at, store.with_id(id)))
    elif statement["type"] == "receipt":
        yield from filter(None, [at(store.receipt(statement["author"], statement["message"]))])
    else:  # Governance and replays have no index. R5 bounds how far back an author's statement can lie.
        earliest = int(statement["clock"]) - tip.governance.grace if "author" in statement else 0
        entry = at(tip.heads.get(chain_of(statement)))
        while entry and entry.time >= earliest:
            yield entry
            entry = at(entry.link) if (entry.link or 0) < entry.position else None
