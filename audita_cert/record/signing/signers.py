"""The two kinds of signer: the operator of a log, and an agent. Neither needs more of the recorder than `Log`."""

import secrets
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from audita_cert.common.spelling import suggest
from audita_cert.common.values import is_text, make_opening
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.protocol import Clock, Log, Sent, Submission
from audita_cert.record.signing.secret import conceal
from audita_check.encoding import Json, b64, canonical
from audita_check.errors import InputError, quoted
from audita_check.record.entries import commitment, signed_bytes
from audita_check.record.governance import Revision
from audita_check.record.order import Cursor
from audita_check.record.statements import ATTEMPT

Names = str | Iterable[str]
CORRECTS = "@corrects"
"""The pin that names the message which this one corrects."""


def sign(statement: Json, key: PrivateKey, opening: Json | None = None) -> Submission:
    if not is_text(text := canonical(statement)):
        raise InputError("the statement holds half of a surrogate pair", "use whole Unicode characters in names")
    return Submission(text, b64(key.sign(signed_bytes(text))), opening)


def _distinct(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


class Operator:
    """Signs the governance of a log. Each method returns once the recorder has stored the statement."""

    def __init__(self, log: Log, key: PrivateKey, *, clock: Clock = time.time_ns) -> None:
        self.log, self.key, self.clock = log, key, clock

    def sign(self, type: str, **members: Json) -> Submission:
        """Sign the operator's next statement, without submitting it."""
        seq, prev, _ = self.log.standing(None).cursor
        common = {"type": type, "log": self.log.origin, "clock": str(self.clock()), "seq": seq, "prev": prev}
        return sign(common | members, self.key)

    def _submit(self, type: str, **members: Json) -> str:
        self.log.append(submission := self.sign(type, **members))
        return submission.id

    def begin(self, grace: int, imported: Mapping[str, str] | None = None) -> None:
        """Sign the first entry of a log. `grace` is in nanoseconds."""
        self._submit("genesis", grace=str(grace), imported=None if imported is None else dict(imported))

    def revise(self, registry: Json) -> str:
        """Put a core registry in force, and return the id of the revision, which each agent must then accept."""
        return self._submit("registry", registry=registry)

    def enroll(self, principal: str, roles: Names, key: bytes | None) -> None:
        """`key` is the principal's public key. With None, the operator signs in its name, as custodian."""
        self._submit("enrol", principal=principal, roles=_distinct(roles), key=None if key is None else b64(key))

    def rotate(self, principal: str, key: bytes) -> None:
        """From the next position on, only the new key signs for the principal. Its earlier entries stand."""
        self._submit("rotate", principal=principal, key=b64(key))

    def revoke(self, principal: str) -> None:
        """From the next position on, no key signs for the principal, until a rotation gives it one."""
        self._submit("revoke", principal=principal)


class Signed(NamedTuple):
    """A message that is signed and not yet submitted, after the receipts that its citations need."""

    message: Sent
    submissions: list[Submission]


class Agent:
    """Signs in one principal's name.

    `accept`, `acknowledge` and `send` return once the recorder has stored the statement, and otherwise raise. Each
    has a `sign_` form that only signs: give its submissions to the log's `append`, in the order of signing.
    """

    def __init__(self, log: Log, name: str, key: PrivateKey, *, clock: Clock = time.time_ns) -> None:
        self.log, self.name, self.key, self.clock = log, name, key, clock
        self._lock = threading.RLock()
        self._receipts: set[str] = set()
        """Messages whose receipts are signed and may not have reached the log."""
        self.resync()

    def resync(self) -> None:
        """Give up whatever was signed and did not reach the log, and carry on from what did."""
        with self._lock:
            self._cursor, self._enrolment, self._revision, self._custodians = self.log.standing(self.name)
            self._receipts = set()
            self._start_afresh()
        if self._enrolment is None:
            raise InputError(f"{quoted(self.name)} is not enrolled", "have the operator enrol it first")

    def accept(self, revision: str) -> None:
        """Take on the duties of the revision with this id. An agent never does so by itself."""
        with self._attempt():
            self.log.append(*self.sign_accept(revision))

    def acknowledge(self, message: Sent) -> None:
        """Sign that a message arrived. Nothing happens if that is signed already, or the message is its own."""
        with self._attempt():
            self.log.append(*self.sign_receipt(message))

    def send(
        self,
        kind: str,
        fields: Mapping[str, object] | None = None,
        *,
        to: Names = (),
        cites: Iterable[Sent] = (),
        name: str | None = None,
        pins: Mapping[str, str] | None = None,
        inferred: bool = False,
        annotations: Mapping[str, str] | None = None,
        opening: Json | None = None,
    ) -> Sent:
        """Record a message, after a receipt for each message that it cites and has not acknowledged.

        `annotations` is free text by label, such as a model's reasoning. It is not signed, and no rule can read it.
        `opening` takes the place of `fields`, where their salts had to be fixed earlier.
        """
        with self._attempt():
            signed = self.sign_message(
                kind,
                fields,
                to=to,
                cites=cites,
                name=name,
                pins=pins,
                inferred=inferred,
                annotations=annotations,
                opening=opening,
            )
            self.log.append(*signed.submissions)
            self._receipts = set()
        return signed.message

    def correct(self, old: Sent, fields: Mapping[str, object], *, to: Names = (), cites: Iterable[Sent] = ()) -> Sent:
        """Send a message of the same kind that cites one of its own as corrected. The old one stands."""
        if old.author != self.name:
            raise InputError(f"{quoted(self.name)} did not write that message", "send a message that cites it instead")
        return self.send(old.kind, fields, to=to, cites=[old, *cites], pins={CORRECTS: old.id})

    def sign_accept(self, revision: str) -> list[Submission]:
        with self._lock:
            offered = self.log.revision()
            if offered is None or offered.id != revision:
                help = "review the one that the log's `revision()` returns, and accept its id"
                raise InputError(f"the revision {quoted(revision)} is not in force", help)
            if self._revision is not None and self._revision.id == revision:
                return []
            self._revision = offered
            return [sign(self._header("accept") | {"enrolment": self._enrolment}, self.key)]

    def sign_receipt(self, message: Sent) -> list[Submission]:
        with self._lock:
            known = message.author == self.name or message.id in self._receipts
            if known or self.log.acknowledged(self.name, message.id):
                return []
            receipt = self._next("receipt", {"kind": message.kind, "message": message.id})
            self._receipts.add(message.id)
            return [receipt]

    def sign_message(
        self,
        kind: str,
        fields: Mapping[str, object] | None = None,
        *,
        to: Names = (),
        cites: Iterable[Sent] = (),
        name: str | None = None,
        pins: Mapping[str, str] | None = None,
        inferred: bool = False,
        annotations: Mapping[str, str] | None = None,
        opening: Json | None = None,
    ) -> Signed:
        with self._attempt():
            if opening is None:
                opening = self.opening(kind, fields or {})
            cited = {message.id: message for message in cites}
            receipts = [receipt for message in cited.values() for receipt in self.sign_receipt(message)]
            members: dict[str, Json] = {"kind": kind, "name": name, "to": _distinct(to), "cites": list(cited)}
            mark = {} if self.key.public in self._custodians else {ATTEMPT: self._mark}
            members |= {"inferred": inferred, "pins": {**(pins or {}), **mark}, "fields": commitment(opening)}
            own = self._next("message", members, opening)._replace(annotations=annotations or None)
            return Signed(Sent(own.id, kind, self.name), [*receipts, own])

    def opening(self, kind: str, fields: Mapping[str, object]) -> Json:
        """The fields of a message in their signed form, each with a fresh salt."""
        registry = self._accepted().registry
        if kind not in registry.kinds:
            raise InputError(f"the registry has no kind {quoted(kind)}", suggest(kind, registry.kinds, "kinds"))
        return make_opening(kind, registry.kinds[kind], conceal(registry, kind, fields))

    @property
    def revision(self) -> Revision:
        """The registry revision that it accepted."""
        return self._accepted()

    @property
    def lock(self) -> AbstractContextManager[object]:
        """Hold this to sign several statements with none from another thread between them."""
        return self._lock

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        """What is signed in a block that fails is forgotten, so that the next statement leaves no break."""
        with self._lock:
            before = self._cursor, self._revision, set(self._receipts)
            try:
                yield
            except BaseException:
                self._cursor, self._revision, self._receipts = before
                self._start_afresh()
                raise

    def _start_afresh(self) -> None:
        """Q5. From here it may sign a sequence number again. A new mark says so, and nobody can call that a fork."""
        self._mark = b64(secrets.token_bytes(9))

    def _accepted(self) -> Revision:
        if self._revision is None:
            help = "call `accept` with the id of the revision in force"
            raise InputError(f"{quoted(self.name)} has accepted no registry revision", help)
        return self._revision

    def _header(self, type: str) -> dict[str, Json]:
        revision = self._accepted().id
        self._cursor = self._cursor._replace(clock=max(self.clock(), self._cursor.clock))
        clock = str(self._cursor.clock)
        return {"type": type, "log": self.log.origin, "author": self.name, "registry": revision, "clock": clock}

    def _next(self, type: str, members: dict[str, Json], opening: Json | None = None) -> Submission:
        header = self._header(type)
        seq, prev, clock = self._cursor
        submission = sign(header | members | {"seq": seq, "prev": prev}, self.key, opening)
        self._cursor = Cursor(seq + 1, submission.id, clock)
        return submission
