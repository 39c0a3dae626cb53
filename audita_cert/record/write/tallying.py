"""When a recorder writes a tally, and what it holds (spec/scope.md, R19).

A certificate that leaves parties out carries what those in its scope said between two tallies, and all that follows the
last. So tallies come often enough for that to be little, and a small log has none.
"""

from contextlib import suppress

from audita_cert.record.storage.base import Storage
from audita_cert.record.storage.sealed_log import SealedLog
from audita_cert.record.storage.tallies import Counting, tally_text
from audita_cert.record.write.heartbeats import Rounds
from audita_cert.record.write.startup import stored_entry
from audita_cert.record.write.tip import Tip
from audita_check.errors import Rejected
from audita_check.record.entries import MAX_ENTRY_CHARACTERS, TALLIES
from audita_check.record.tally import Tally, read_tally
from audita_check.record.trust import Checkpoint

SPACING = 2**21
"""The characters of entries between two tallies."""
SPACING_PER_PARTY = 2000
"""A tally grows with the fleet. With this spacing it stays near a twentieth of the log."""
SOONER_AFTER_A_REPORT = 8
MAX_UNCOUNTED = 100_000
"""A log that is older than its tallies is not read from its start, since every writer would wait for that."""


def is_due(store: Storage, tip: Tip, *, sealing: bool) -> bool:
    spacing = max(SPACING, SPACING_PER_PARTY * len(tip.governance.principals))
    if tip.untallied >= spacing:
        return True
    if not sealing or tip.untallied * SOONER_AFTER_A_REPORT < SPACING or (reported := Rounds.load(store).reported) < 0:
        return False
    tip.tail.write()
    last = tip.heads.get(TALLIES)
    return last is None or stored_entry(store, last, tip.tree()).time <= reported + tip.governance.grace


def next_tally(store: Storage, tip: Tip) -> str:
    """The last tally, counted on over the entries since. If those cannot be read, the count starts again from here."""
    tip.tail.write()
    log = SealedLog(store, "", Checkpoint(tip.governance.origin, tip.size, tip.tree().root, {}))
    last = tip.heads.get(TALLIES)
    first = 0 if last is None else last + 1
    with suppress(Rejected):
        tally = Tally() if last is None else read_tally(log.entry(last))
        stop = tip.size - len(tip.added)  # What this process has added since is at hand, and read already.
        entries = log.intact(first, stop) if 0 < stop - first <= MAX_UNCOUNTED else []
        if len(entries) == stop - first and tip.size - first <= MAX_UNCOUNTED:
            counting = Counting(log, tip.governance, store.with_id)
            text = tally_text(counting.add_read(counting.add(tally, entries), tip.added))
            if len(text) < MAX_ENTRY_CHARACTERS - 1000:
                return text
    return tally_text(Tally(since=tip.size))
