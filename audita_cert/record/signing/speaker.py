"""The base of an `Agent`: its journal, its place in a log, and what it does between calls."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

from audita_cert.common.files import StrPath
from audita_cert.record.signing.courier import Courier, Ticket
from audita_cert.record.signing.journal import Journal
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.ledger import State
from audita_cert.record.signing.pen import Pen
from audita_cert.record.signing.protocol import Attendant, Clock, Log, Refused, Standing, Submission
from audita_cert.record.signing.resuming import default_journal, resume
from audita_cert.record.signing.turn import Turn
from audita_check.encoding import SECOND
from audita_check.errors import InputError, quoted
from audita_check.record.governance import Revision

RETRY_REFUSED = 30 * SECOND


class Speaker:
    """Keeps one principal's word going: it starts from the journal, delivers what is pending, and signs heartbeats."""

    beats = True

    def __init__(
        self,
        log: Log,
        name: str,
        key: PrivateKey,
        *,
        clock: Clock | None = None,
        journal: Journal | StrPath | None = None,
    ) -> None:
        self.log, self.name = log, name
        self._by_default = journal is None
        if journal is None:
            journal = default_journal(log, name)
        self.journal = journal if isinstance(journal, Journal) else Journal(journal)
        self._pen = Pen(self.journal, key, clock)
        self.courier = Courier(log, name, self.journal)
        self.courier.on_refusal = self._pen.recover_clock
        self._turn = Turn(self._pen.waits)
        self._attended = False
        self._retried_at = 0
        with self._pen.waits:
            self._start()
        interrupted = self.courier.take_over()
        self._attend()
        if interrupted:
            self._pen.count_as_waiting()
            with suppress(InputError):
                self._record_heartbeat(closed=False)

    def _start(self) -> None:
        self._square(self.log.standing(self.name))

    def _square(self, standing: Standing) -> None:
        resume(self._pen, self.log.origin, self.name, standing, replace=self._by_default)

    def _attend(self) -> None:
        with self.journal.locked():
            if self._attended:
                return
            self._attended = True
        self.courier.attendant = self.log.attend(self)

    @property
    def key(self) -> PrivateKey:
        return self._pen.key

    @property
    def clock(self) -> Clock:
        return self._pen.clock

    @clock.setter
    def clock(self, clock: Clock) -> None:
        self._pen.clock = clock

    @property
    def revision(self) -> Revision:
        """The registry revision that it accepted."""
        with self.journal.locked() as ledger:
            if ledger.accepted is None:
                help = "call `accept` with the id of the revision in force"
                raise InputError(f"{quoted(self.name)} has accepted no registry revision", help)
            return ledger.accepted.revision

    @property
    def lock(self) -> AbstractContextManager[object]:
        """Hold this to sign several statements with none from another thread between them, but for a stop."""
        return self._turn.held()

    @property
    def waiting(self) -> AbstractContextManager[None]:
        """The time in this block is signed as spent waiting for the recorder."""
        return self._pen.waits

    @contextmanager
    def _signing(self, *, urgent: bool = False) -> Iterator[None]:
        """What is signed in the block is durable at its end, or at the end of the recorder's batch."""
        if not self._attended:
            self._attend()
        with nullcontext() if urgent else self._turn.taken(), self.journal.locked():
            try:
                yield
            finally:
                if not self.courier.attendant.in_batch():
                    self.journal.sync()

    def wait(self, ticket: Ticket) -> None:
        """The part of `send` that waits for the recorder."""
        with self._pen.waits:
            try:
                self.courier.wait(ticket)
            except BaseException as error:
                if ticket.kind is not None:
                    with suppress(InputError):  # The log is to say that it was an attempt, even if nothing follows.
                        self._record_heartbeat(closed=False)
                        if isinstance(error, Refused):
                            self.courier.deliver()
                raise

    # Between calls

    def deliver(self) -> bool:
        """Try to deliver what is pending, and say whether the recorder answered. This is for a background task."""
        try:
            self.courier.deliver()
            if not 0 <= (now := self.clock()) - self._retried_at < RETRY_REFUSED:
                self._retried_at = now
                self.courier.retry_refused()
        except InputError:
            return False
        return True

    def flush(self) -> None:
        """Wait until all that is pending has been delivered, or raise."""
        with self._pen.waits:
            self.courier.deliver()

    def sign_heartbeat(self) -> Submission | None:
        """Sign "nothing since my last statement, up to now". There is none before the first acceptance."""
        with self.journal.locked() as ledger:
            if ledger.accepted is None:
                return None
            draft = self._pen.draft("heartbeat", {"registry": ledger.accepted.revision.id, "closed": False})
            self.journal.sync()  # It names the last statement, which must not be lost once this has left.
            self.journal.put_heartbeat(heartbeat := self._pen.sign(draft))
            return heartbeat

    def heartbeat(self) -> bool:
        """Sign a heartbeat, deliver what is pending, and offer the heartbeat. Say whether the recorder took it."""
        if (heartbeat := self.sign_heartbeat()) is None:
            return False
        self.deliver()
        try:
            self.courier.offer(heartbeat)
        except InputError:
            return False
        return True

    def _record_heartbeat(self, *, closed: bool) -> None:
        """Sign one that goes into the log like any other statement."""
        with self._signing(urgent=True), self.journal.locked() as ledger:
            if ledger.accepted is not None:
                self._pen.say("heartbeat", {"registry": ledger.accepted.revision.id, "closed": closed}, State.FREE)

    def resync(self) -> None:
        """Give up the messages that were signed and did not reach the log. They are recorded as attempts."""
        with self._pen.waits:
            self._square(self.log.standing(self.name))
            if self.courier.give_up_rest():
                self._record_heartbeat(closed=False)
            self.courier.deliver()
            self.courier.retry_refused()

    def close(self) -> None:
        """Sign that nothing follows until it signs again. What cannot be delivered now stays in the journal."""
        if not self._attended:
            return
        try:
            with suppress(InputError):
                self._record_heartbeat(closed=True)
                self.flush()
            with suppress(InputError):
                self._pen.keep_waits()
        finally:
            self.courier.attendant.dismiss()
            self.courier.attendant, self._attended = Attendant(), False
