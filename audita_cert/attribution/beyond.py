"""The entries outside an incident's range that can settle something in it: late statements, and old messages."""

from collections.abc import Collection, Mapping

from audita_cert.record.read.excerpt import named_by
from audita_cert.record.read.record import Record
from audita_cert.record.storage.sealed_log import parse_entry, statement_of
from audita_cert.record.storage.waiting import waiting_at
from audita_check.encoding import Json, canonical
from audita_check.record.entries import REPLAYS
from audita_check.record.statements import Message

MAX_TRAIL = 5000
"""So many old messages are followed. Past them the trail is broken, and nobody can be exonerated."""
MAX_LATE_RECEIPTS = 20
"""So many are carried of a party that signs nothing else after the report."""
MAX_UNACKNOWLEDGED = 1000
"""For each addressee and kind, so many of the latest are carried."""


def late_statements(record: Record, report: Message, last: int, among: Collection[str]) -> set[int]:
    """For each party whose word does not reach past the report in the range: its next statements, until it does.

    Those are what a party that was cut off delivers afterwards. A heartbeat from long after will do as well.
    """
    store, time = record.sealed.store, report.times.recorded
    if last + 1 >= record.size:
        return set()
    signed = (statement_of(entry) for entry in record.sealed.governance(last))
    silent = {statement["author"] for statement in signed if statement.get("type") == "accept"}.intersection(among)
    for entry in record.sealed.span(report.position + 1, last + 1):
        if not silent:
            break
        if _reaches_past(statement := statement_of(entry), time):
            silent.discard(statement.get("author"))
    found = set()
    for name in silent:
        receipts = 0
        for position, text in store.entries(last + 1, record.size - 1, containing=f'"author":{canonical(name)}'):
            statement = statement_of(row) if (row := parse_entry(text)) and row.chain != REPLAYS else {}
            if statement.get("author") == name and record.entry(position):
                found.add(position)
                receipts += int(statement["clock"]) > time
                if _reaches_past(statement, time) or receipts == MAX_LATE_RECEIPTS:
                    break
    return found


def _reaches_past(statement: Json, time: int) -> bool:
    """A receipt does not, since its message may have arrived at any time after it was made (B3)."""
    return statement.get("type") != "receipt" and int(statement.get("clock", 0)) > time


def trail(record: Record, ids: Collection[str], first: int) -> set[int]:
    """S3. The messages with these ids, and all that they cite or saw in turn, wherever it was recorded."""
    found: set[int] = set()
    seen, wanted, old = set(ids), set(ids), 0
    while wanted and old < MAX_TRAIL:
        entries = record.sealed.with_ids(wanted, record.size - 1)
        found.update(entry.position for entry in entries)
        old += sum(entry.position < first for entry in entries)
        wanted = {id for entry in entries for id in named_by(statement_of(entry))} - seen
        seen |= wanted
    return found


def unacknowledged(record: Record, readers: Mapping[str, Collection[str]], first: int) -> set[int]:
    """B3. The messages from before the range that may yet arrive in it, since an addressee has not acknowledged them.

    `readers` gives, for each kind, the principals with a duty that reads it. No chain can prove that these are all, so
    the auditor vouches for that.
    """
    store = record.sealed.store
    found = (waiting_at(store, first, kind, names, MAX_UNACKNOWLEDGED) for kind, names in readers.items() if names)
    return {position for positions in found for position in positions}
