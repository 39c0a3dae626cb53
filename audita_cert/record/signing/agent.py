"""The signer of one principal's word. It needs no more of the recorder than `Log`."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from audita_cert.common.spelling import suggest
from audita_cert.common.values import make_opening
from audita_cert.record.signing.courier import Ticket
from audita_cert.record.signing.ledger import State
from audita_cert.record.signing.member import Member
from audita_cert.record.signing.proofs import Checked, RecentProofs, check_message
from audita_cert.record.signing.protocol import Sent, Submission
from audita_cert.record.signing.secret import conceal
from audita_cert.record.signing.slips import check_slips
from audita_cert.record.signing.statements import (
    CORRECTS,
    Names,
    distinct,
)
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.record.entries import commitment
from audita_replay.salts import safe_to_sign


class Signed(NamedTuple):
    """A message that is signed and not yet submitted, after the receipts that its citations need."""

    message: Sent
    submissions: list[Submission]


class Agent(Member):
    """Signs in one principal's name. Any number of threads may use it.

    Each statement is written to the journal before it leaves, and is delivered in order, however late. `accept`,
    `send` and `hand_over` return once the recorder has stored theirs, and otherwise raise. The `sign_` forms only
    sign: give their submissions to the log's `append`, in the order of signing.
    """

    @cached_property
    def _proofs(self) -> RecentProofs:
        return RecentProofs()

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
            message = self.sign_message(kind, fields, state=State.AWAITED if wait else State.FREE, **options).message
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
        state: State = State.HELD,
    ) -> Signed:
        """The options are those of `send`. `state` is for `post`."""
        with self._signing(urgent=state is State.FREE):
            typed = opening is None and all(value is not None for value in (fields or {}).values())
            opening = self.opening(kind, fields or {}) if opening is None else opening
            cited = {message.id: message for message in cites}
            seen = {message.id: message for message in saw if message.id not in cited}
            pins, annotations = safe_to_sign(dict(pins or {}), annotations)
            members: Json = {"registry": self.revision.id, "kind": kind, "name": name, "to": distinct(to)}
            members |= {"cites": list(cited), "inferred": inferred, "pins": pins}
            members |= {"fields": commitment(opening)} | ({"saw": list(seen)} if seen else {})
            members = check_slips(self._pen, self.revision.registry, members, opening, annotations)

            receipts = []
            for message in (cited | seen).values():
                receipts += self._sign_receipt(message, State.HELD if state is State.HELD else State.FREE)
            own = self._pen.sign(self._pen.draft("message", members), opening, annotations, typed=typed)
            self._pen.write(own, state)
            self._proofs.add(own.id, own.statement, opening)
            return Signed(Sent(own.id, kind, self.name), [*receipts, own])

    def opening(self, kind: str, fields: Mapping[str, object]) -> Json:
        """The fields of a message in their signed form, each with a fresh salt."""
        registry = self.revision.registry
        if kind not in registry.kinds:
            raise InputError(f"the registry has no kind {quoted(kind)}", suggest(kind, registry.kinds, "kinds"))
        return make_opening(kind, registry.kinds[kind], conceal(registry, kind, fields))


def correction(author: str, old: Sent, cites: Iterable[Sent]) -> dict[str, Any]:
    """The options of a send that corrects a message."""
    if old.author != author:
        raise InputError(f"{quoted(author)} did not write that message", "send a message that cites it instead")
    return {"cites": [old, *cites], "pins": {CORRECTS: old.id}}
