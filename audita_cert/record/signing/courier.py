"""Getting a journal's statements to the recorder: in order, however late, and never one in the way of the rest.

There is no queue and no lock. Whoever needs a statement recorded delivers it with all that is pending before it, and
the recorder takes a resent one only once. So no call ever waits behind another.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from audita_cert.record.signing.journal import Journal
from audita_cert.record.signing.ledger import State
from audita_cert.record.signing.protocol import Attendant, Log, Refused, Submission
from audita_check.errors import InputError, quoted
from audita_check.record.entries import Entry, statement_id

MOST_STATEMENTS = 500
MOST_CHARACTERS = 2**20
"""In one request, unless one statement has more."""
MOST_FAILURES = 100

log = logging.getLogger("audita")


@dataclass(eq=False)
class Ticket:
    """A caller's wait for one statement. Whichever thread hears the recorder's answer leaves it here."""

    id: str
    seq: int
    kind: str | None
    """None unless it is a message."""
    refusal: Refused | None = None


class Courier:
    def __init__(self, to: Log, name: str, journal: Journal) -> None:
        self._log, self._name, self._journal = to, name, journal
        self.attendant = Attendant()
        self.on_refusal: Callable[[], None] = lambda: None
        self._tickets: dict[str, Ticket] = {}
        self._uncommitted: set[str] = set()
        """What a batch of the recorder holds, which may yet be undone."""
        self._retry_from = 0
        self._offered: Submission | None = None
        self._silent = True
        """Whether the recorder missed the last heartbeat. A start ends a silence too."""

    # For a caller that waits

    def ticket(self, id: str) -> Ticket:
        """Call it with the journal still locked from the signing."""
        with self._journal.locked() as ledger:
            pending = ledger.pending[id]
            self._tickets[id] = Ticket(id, pending.seq, pending.chain if pending.type == "message" else None)
            return self._tickets[id]

    def wait(self, ticket: Ticket) -> None:
        """Return once it is recorded. Otherwise raise, and it is an attempt."""
        try:
            try:
                self.deliver(ticket.id)
            except InputError:
                if ticket.refusal is None and self.is_pending(ticket.id):  # Or another thread has got it through.
                    raise
            if ticket.refusal:
                raise ticket.refusal
            if self.is_pending(ticket.id):
                raise Refused("the recorder refused this to another agent on the same journal", "see its warning")
        except BaseException:
            self.give_up(ticket)
            raise
        finally:
            self._tickets.pop(ticket.id, None)

    def give_up(self, *tickets: Ticket) -> None:
        """Their callers will not act on them. They are delivered all the same, and the next statement says so."""
        with self._journal.locked() as ledger:
            for ticket in tickets:
                self._tickets.pop(ticket.id, None)
                if ticket.kind is not None:
                    self._journal.write({"event": "attempt", "seq": ticket.seq, "kind": ticket.kind})
                if ticket.id in ledger.pending and ledger.pending[ticket.id].state in (State.AWAITED, State.HELD):
                    self._journal.write({"event": "state", "id": ticket.id, "state": State.FREE.value})
            self._journal.sync()

    def give_up_rest(self) -> bool:
        """Give up each statement that was kept for a caller who is not waiting here. Say whether one is a message."""
        with self._journal.locked() as ledger:
            kept = [id for id, pending in ledger.pending.items() if pending.state in (State.AWAITED, State.HELD)]
            tickets = [self.ticket(id) for id in kept if id not in self._tickets and id not in self._uncommitted]
            self.give_up(*tickets)
        return any(ticket.kind for ticket in tickets)

    def take_over(self) -> bool:
        """The same at a start: an earlier run's open sends never returned. Its last heartbeat began a silence."""
        with self._journal.locked() as ledger:
            if ledger.heartbeat:
                self._journal.keep_heartbeat(ledger.heartbeat)
            return self.give_up_rest()

    def is_pending(self, id: str) -> bool:
        with self._journal.as_last_read() as ledger:  # What is settled stays so.
            if id not in ledger.pending or (id in self._uncommitted and self.attendant.in_batch()):
                return False
        with self._journal.locked() as ledger:
            return id in ledger.pending

    # Delivery

    def deliver(self, last: str | None = None) -> None:
        """Deliver all that is pending up to one statement, or else up to the last for which nobody waits."""
        due = self._due(last)
        # Within a recorder's batch, one statement alone needs no transaction of its own.
        for chunk in ([each] for each in due) if self.attendant.in_batch() else chunks(due):
            try:
                self._append(chunk)
            except Refused as refusal:
                if len(chunk) == 1:
                    self._refused(chunk[0], refusal)
                    continue
                for submission in chunk:  # The recorder does not say which one it was.
                    try:
                        self._append([submission])
                    except Refused as its_own:
                        self._refused(submission, its_own)

    def retry_refused(self) -> None:
        """The recorder may take them by now, as when its clock has caught up with one that was ahead."""
        with self._journal.locked() as ledger:
            refused = [each.submission for each in ledger.pending.values() if each.state is State.REFUSED]
        start, failures = self._retry_from % max(len(refused), 1), 0
        for submission in refused[start:]:
            try:
                self._append([submission._replace(insisted=True)])
            except Refused:
                if (failures := failures + 1) == MOST_FAILURES:
                    break
        # The next try goes on from here, so that some which never pass starve no others.
        self._retry_from = start + failures if failures == MOST_FAILURES else 0

    def _due(self, last: str | None) -> list[Submission]:
        due: list[Submission] = []
        # All that comes before one statement was read when that was signed.
        with self._journal.as_last_read() if last else self._journal.locked() as ledger:
            for id, pending in reversed(ledger.pending.items()):
                if id in self._uncommitted and self.attendant.in_batch():
                    break  # So is all before it.
                wanted = due or id == last or (last is None and pending.state is State.FREE)
                if wanted and pending.state is not State.REFUSED:
                    due.append(pending.submission.insist(id not in self._tickets))
        return due[::-1]

    def _append(self, submissions: Sequence[Submission]) -> None:
        entries = self._log.append(*submissions)
        if not self.attendant.in_batch():
            self.confirm(entries)
            return
        with self._journal.as_last_read() as ledger:
            for id in (each.id for each in submissions):
                if id in ledger.pending:
                    self._uncommitted.add(id)

    def _refused(self, submission: Submission, refusal: Refused) -> None:
        if ticket := self._tickets.get(submission.id):
            ticket.refusal = refusal
            self.give_up(ticket)
        # The statement matters more than its fields, which may be what is too large.
        tries = [] if submission.insisted else [submission._replace(insisted=True)]
        if submission.opening is not None:
            tries.append(Submission(submission.statement, submission.signature, insisted=True))
        for again in tries:
            with suppress(Refused):
                self._append([again])
                return
        self._journal.write({"event": "state", "id": submission.id, "state": State.REFUSED.value})
        if ticket is None:
            log.warning("a statement of %s stays in its journal: %s", quoted(self._name), refusal.message)
        self.on_refusal()

    def offer(self, heartbeat: Submission) -> None:
        """Offer a heartbeat, and keep in the journal the two between which the recorder heard none."""
        try:
            self._log.offer(heartbeat)
        except InputError:
            if not self._silent and self._offered:
                self._journal.keep_heartbeat(self._offered)
            self._silent = True
            raise
        if self._silent:
            self._journal.keep_heartbeat(heartbeat)
        self._offered, self._silent = heartbeat, False

    # For the log to call

    def confirm(self, entries: Sequence[Entry], acknowledgement: str | None = None) -> None:
        with self._journal.locked():
            self._journal.settle(entries, acknowledgement)
            if self._uncommitted:
                self._uncommitted.difference_update(statement_id(entry.statement) for entry in entries)
        self._journal.trim()

    def before_commit(self) -> None:
        """What is signed within a batch leaves only now, so that the whole batch costs the journal one sync."""
        self._journal.sync()

    def undo(self, entries: Sequence[Entry]) -> None:
        """A batch failed, so the sends in it that had returned are attempts."""
        with self._journal.locked() as ledger:
            for id in (statement_id(entry.statement) for entry in entries):
                if id in self._uncommitted:
                    self._uncommitted.remove(id)
                    if id in ledger.pending and ledger.pending[id].state is not State.FREE:
                        self.give_up(self.ticket(id))


def chunks(submissions: Sequence[Submission]) -> Iterator[list[Submission]]:
    chunk: list[Submission] = []
    size = 0
    for submission in submissions:
        length = len(submission.statement) + len(str(submission.opening)) + len(str(submission.annotations))
        if chunk and (len(chunk) == MOST_STATEMENTS or size + length > MOST_CHARACTERS):
            yield chunk
            chunk, size = [], 0
        chunk.append(submission)
        size += length
    if chunk:
        yield chunk
