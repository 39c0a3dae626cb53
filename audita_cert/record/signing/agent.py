"""The signer of one principal's word. It needs no more of the recorder than `Log`."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any, NamedTuple

from audita_cert.common.files import StrPath
from audita_cert.common.spelling import suggest
from audita_cert.common.values import make_opening
from audita_cert.record.signing.courier import Courier, Ticket
from audita_cert.record.signing.journal import Journal
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.ledger import State, revision_event
from audita_cert.record.signing.pen import Pen, terms_of
from audita_cert.record.signing.proofs import Checked, RecentProofs, check_message
from audita_cert.record.signing.protocol import Attendant, Clock, Log, Refused, Sent, Standing, Submission, owed_roles
from audita_cert.record.signing.resuming import default_journal, resume
from audita_cert.record.signing.secret import conceal
from audita_cert.record.signing.slips import check_slips
from audita_cert.record.signing.statements import (
    CORRECTS,
    Names,
    distinct,
)
from audita_cert.record.signing.turn import Turn
from audita_check.encoding import SECOND, Json, b64
from audita_check.errors import InputError, quoted
from audita_check.record.entries import commitment
from audita_check.record.governance import Revision

RETRY_REFUSED = 30 * SECOND


class Signed(NamedTuple):
    """A message that is signed and not yet submitted, after the receipts that its citations need."""

    message: Sent
    submissions: list[Submission]


class Agent:
    """Signs in one principal's name. Any number of threads may use it.

    Each statement is written to the journal before it leaves, and is delivered in order, however late. `accept`,
    `send` and `hand_over` return once the recorder has stored theirs, and otherwise raise. The `sign_` forms only
    sign: give their submissions to the log's `append`, in the order of signing.
    """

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
        self._proofs = RecentProofs()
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

    # Duties and keys

    def accept(self, revision: str) -> None:
        """Take on the duties of the revision with this id. An agent never does so by itself."""
        accepted, holders = self._offer(revision)
        with self._signing():
            signed = self._sign_accept(accepted, holders, State.AWAITED)
            ticket = self.courier.ticket(signed[0].id) if signed else None
        if ticket:
            self.wait(ticket)
        else:
            self.flush()  # An earlier call may have signed it, and failed.

    def sign_accept(self, revision: str) -> list[Submission]:
        accepted, holders = self._offer(revision)
        with self._signing():
            return self._sign_accept(accepted, holders, State.HELD)

    def _offer(self, id: str) -> tuple[Revision, dict[str, list[str]]]:
        """The revision with this id, and who holds each role to which the agent would owe a duty under it."""
        with self._pen.waits:
            in_force, standing = self.log.revision(), self.log.standing(self.name)
        revision = next((each for each in (in_force, standing.accepted) if each and each.id == id), None)
        if revision is None:
            help = "review the one that the log's `revision()` returns, and accept its id"
            raise InputError(f"the revision {quoted(id)} is not in force", help)
        return revision, {role: list(standing.holders.get(role, ())) for role in owed_roles(revision, standing.roles)}

    def _sign_accept(
        self, revision: Revision, holders: dict[str, list[str]], state: State, *, refresh: bool = False
    ) -> list[Submission]:
        with self.journal.locked() as ledger:
            before, listed = ledger.revision, ledger.position.holders
            if before and before.sealed.position > revision.sealed.position:
                raise InputError(f"{quoted(self.name)} has accepted a later revision", "go on under that one")
            if before and before.id == revision.id and listed is not None and (holders == listed or not refresh):
                return []
            members = {"enrolment": terms_of(ledger).enrolment, "registry": revision.id, "holders": holders}
            return [self._pen.say("accept", members, state, revision=revision_event(revision))]

    def holders(self, role: str, *, refresh: bool = False) -> list[str]:
        """Who holds a role to which it owes a duty, as its acceptance lists them. It must leave none of them out.

        With `refresh` it asks the recorder, and if they have changed, it signs that it knows.
        """
        revision = self.revision
        if role not in revision.registry.roles:
            raise InputError(
                f"the registry has no role {quoted(role)}", suggest(role, revision.registry.roles, "roles")
            )
        with self.journal.locked() as ledger:
            if role not in (owed := owed_roles(revision, terms_of(ledger).roles)):
                raise InputError(
                    f"{quoted(self.name)} owes no duty to {quoted(role)}", suggest(role, owed, "such roles")
                )
            unlisted = ledger.position.holders is None
        if refresh or unlisted:
            _, holders = self._offer(revision.id)
            with self._signing():
                self._sign_accept(revision, holders, State.FREE, refresh=True)
            self.courier.attendant.wake()
        with self.journal.locked() as ledger:
            return list((ledger.position.holders or {}).get(role, ()))

    def hand_over(self, key: PrivateKey) -> None:
        """Sign with this key from now on. The old one signs that, so the new one belongs to the party's word.

        Save the new key first. Unless this raises `Refused`, the handover stands, and is delivered however late.
        """
        old = self.key
        with self._signing(), self.journal.locked() as ledger:
            retired = ledger.position.retired
            if key.public == old.public or b64(key.public) in retired:
                raise InputError(f"{quoted(self.name)} has signed with that key already", "generate a new key")
            new = b64(key.public)  # An earlier run may have signed it, and ended before it was delivered.
            id = ledger.pending_handover(new) or self._pen.say("handover", {"key": new}, State.AWAITED).id
            self.journal.write({"event": "retired", "keys": sorted({*retired, b64(old.public)})})
            ticket, self._pen.key = self.courier.ticket(id), key
            self.courier.attendant.add_key(key)
        try:
            self.wait(ticket)
        except Refused:
            with self._signing():
                self.journal.write({"event": "withdrawn", "ids": [id]})
                self.journal.write({"event": "retired", "keys": [each for each in retired if each != b64(old.public)]})
                self._pen.key = old
            raise

    # Receipts

    def acknowledge(self, message: Sent) -> None:
        """Sign that a message arrived, unless that is signed already or it is its own. It waits for no recorder."""
        with self._signing():
            signed = self._sign_receipt(message, State.FREE)
        if signed:
            self.courier.attendant.wake()

    def sign_receipt(self, message: Sent) -> list[Submission]:
        with self._signing():
            return self._sign_receipt(message, State.HELD)

    def _sign_receipt(self, message: Sent, state: State) -> list[Submission]:
        with self.journal.locked() as ledger:
            if message.author == self.name or ledger.has_acknowledged(message.id):
                return []
            return [self._pen.say("receipt", self._receipt(message), state)]

    def _receipt(self, message: Sent) -> Json:
        return {"registry": self.revision.id, "kind": message.kind, "message": message.id, "sender": message.author}

    def proof(self, message: Sent) -> str:
        """What a receiver needs for `check`. Take it right after the send, and pass it on with the message."""
        return self._proofs.of(message)

    def check(self, message: Sent, fields: Mapping[str, object], proof: str) -> Checked:
        """Raise `Mismatch` unless these are the kind, the author and the fields of the message with that id."""
        return check_message(self.log.origin, self.revision.registry, message, fields, proof)

    # Messages

    def send(
        self,
        kind: str,
        fields: Mapping[str, object] | None = None,
        *,
        to: Names = (),
        cites: Iterable[Sent] = (),
        saw: Iterable[Sent] = (),
        name: str | None = None,
        pins: Mapping[str, str] | None = None,
        inferred: bool = False,
        annotations: Mapping[str, str] | None = None,
        opening: Json | None = None,
        wait: bool = True,
    ) -> Sent:
        """Record a message, after a receipt for each message that it cites or saw and has not acknowledged.

        `cites` is what it acted on, and `saw` what else it had before it, such as the rest of a prompt.
        If this raises once the message is signed, the message is an attempt. Without `wait` it returns as soon as the
        message is in the journal, which suits a stop. `annotations` is free text by label, such as a model's
        reasoning. It is not signed, and no rule can read it. `opening` takes the place of `fields`, where their salts
        had to be fixed earlier.
        """
        options = {"to": to, "cites": cites, "name": name, "pins": pins, "inferred": inferred, "opening": opening}
        message, ticket = self.post(kind, fields, saw=saw, annotations=annotations, wait=wait, **options)
        if ticket:
            self.wait(ticket)
        return message

    def post(
        self, kind: str, fields: Mapping[str, object] | None, *, wait: bool = True, **options: Any
    ) -> tuple[Sent, Ticket | None]:
        """The part of `send` that needs no recorder."""
        with self._signing(urgent=not wait):
            message = self._sign_message(State.AWAITED if wait else State.FREE, kind, fields, **options).message
            if wait:
                return message, self.courier.ticket(message.id)
        self.courier.attendant.wake()
        return message, None

    def correct(self, old: Sent, fields: Mapping[str, object], *, to: Names = (), cites: Iterable[Sent] = ()) -> Sent:
        """Send a message of the same kind that cites one of its own as corrected. The old one stands."""
        return self.send(old.kind, fields, to=to, **correction(self.name, old, cites))

    def sign_message(
        self,
        kind: str,
        fields: Mapping[str, object] | None = None,
        *,
        to: Names = (),
        cites: Iterable[Sent] = (),
        saw: Iterable[Sent] = (),
        name: str | None = None,
        pins: Mapping[str, str] | None = None,
        inferred: bool = False,
        annotations: Mapping[str, str] | None = None,
        opening: Json | None = None,
    ) -> Signed:
        options: dict[str, Any] = {"to": to, "cites": cites, "name": name, "pins": pins, "inferred": inferred}
        with self._signing():
            return self._sign_message(
                State.HELD, kind, fields, saw=saw, annotations=annotations, opening=opening, **options
            )

    def _sign_message(
        self,
        state: State,
        kind: str,
        fields: Mapping[str, object] | None,
        *,
        to: Names = (),
        cites: Iterable[Sent] = (),
        saw: Iterable[Sent] = (),
        name: str | None = None,
        pins: Mapping[str, str] | None = None,
        inferred: bool = False,
        annotations: Mapping[str, str] | None = None,
        opening: Json | None = None,
    ) -> Signed:
        if opening is None:
            opening = self.opening(kind, fields or {})
        cited = {message.id: message for message in cites}
        members: dict[str, Json] = {"registry": self.revision.id, "kind": kind, "name": name, "to": distinct(to)}
        members |= {"cites": list(cited), "inferred": inferred, "pins": dict(pins or {}), "fields": commitment(opening)}
        if seen := {message.id: message for message in saw if message.id not in cited}:
            members["saw"] = list(seen)
        check_slips(self._pen, self.revision.registry, members, opening, annotations)

        receipts = []
        for message in (cited | seen).values():
            receipts += self._sign_receipt(message, State.HELD if state is State.HELD else State.FREE)
        own = self._pen.sign(self._pen.draft("message", members), opening)._replace(annotations=annotations or None)
        self._pen.write(own, state)
        self._proofs.add(id := own.id, own.statement, opening)
        return Signed(Sent(id, kind, self.name), [*receipts, own])

    def opening(self, kind: str, fields: Mapping[str, object]) -> Json:
        """The fields of a message in their signed form, each with a fresh salt."""
        registry = self.revision.registry
        if kind not in registry.kinds:
            raise InputError(f"the registry has no kind {quoted(kind)}", suggest(kind, registry.kinds, "kinds"))
        return make_opening(kind, registry.kinds[kind], conceal(registry, kind, fields))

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


def correction(author: str, old: Sent, cites: Iterable[Sent]) -> dict[str, Any]:
    """The options of a send that corrects a message."""
    if old.author != author:
        raise InputError(f"{quoted(author)} did not write that message", "send a message that cites it instead")
    return {"cites": [old, *cites], "pins": {CORRECTS: old.id}}
