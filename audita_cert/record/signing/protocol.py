"""What signers and a recorder exchange. A recorder behind a network needs only to be a `Log`."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple, Protocol

from audita_cert.record.signing.keys import PrivateKey
from audita_check.encoding import SECOND, Json
from audita_check.errors import InputError, Rejected
from audita_check.record.entries import Entry, statement_id
from audita_check.record.governance import Revision
from audita_check.registry.declarations import Obligation

POSITION = re.compile(r"#([0-9]{1,18})")
DEFAULT_GRACE = 10 * SECOND
END_OF_CLOCKS = 9 * 10**18
"""R2. No statement shows this time, or a later one."""
Clock = Callable[[], int]
"""Nanoseconds since 1970."""
Verified = Mapping[tuple[str, str], bytes]
"""For a signature and a statement, a key under which the recorder has already verified them."""


class Refused(InputError):
    """The statement was not taken as it stands, so do not act on it."""


class Known(NamedTuple):
    """What the signer of a well-formed statement knows, and a recorder in its process need not work out again."""

    parsed: Json
    id: str
    key: bytes
    opening: str | None
    """The text of the fields to which the statement commits. None if they are yet to be checked."""


class Submission(NamedTuple):
    """A signed statement on its way to the recorder, with the fields of a message."""

    statement: str
    signature: str
    opening: Json | None = None
    annotations: Mapping[str, str] | None = None
    """Free text by label, which is kept beside a message. Nothing signs or seals it, and no rule can read it."""
    insisted: bool = False
    """Nobody is waiting to hear of a slip in it, such as an unknown recipient. The recorder takes it all the same."""

    @property
    def id(self) -> str:
        return statement_id(self.statement)

    @property
    def known(self) -> Known | None:
        return None

    def insist(self, insisted: bool = True) -> "Submission":
        return self._replace(insisted=insisted)


class Own(Submission):
    """One that this process signed. A copy with any part replaced knows nothing, so it is checked in full."""

    known: Known | None = None

    @property
    def id(self) -> str:
        return self.known.id if self.known else statement_id(self.statement)

    def insist(self, insisted: bool = True) -> Submission:
        if insisted == self.insisted:
            return self
        copy = Own(self.statement, self.signature, self.opening, self.annotations, insisted)
        copy.known = self.known
        return copy


class Sent(NamedTuple):
    """All that another agent needs to acknowledge or cite a message."""

    id: str
    kind: str
    author: str


class Row(NamedTuple):
    """All that is kept at one position, as text."""

    entry: str
    opening: str | None = None
    annotations: str | None = None
    shredded: bool = False


class Checkpoints(NamedTuple):
    latest: str | None
    witnessed: str | None
    """The latest that the quorum of witnesses cosigned."""


def read_row(item: Json) -> Row:
    match item:
        case [str(entry), str() | None as opening, str() | None as annotations, bool(shredded)]:
            return Row(entry, opening, annotations, shredded)
    raise Rejected("E1", "a row is not [entry, opening, annotations, shredded]")


class Cursor(NamedTuple):
    """Where a sequence with no gaps stands: what its next statement must say, and the least clock it may show."""

    seq: int = 0
    prev: str | None = None
    clock: int = 0


class Standing(NamedTuple):
    """What the log holds about one signer."""

    cursor: Cursor
    """Where the operator's sequence stands, or a replayer's, or that of a party which signs in format 1."""
    enrolment: str | None = None
    accepted: Revision | None = None
    """The latest registry revision that it signed."""
    custodians: tuple[bytes, ...] = ()
    """The operator's keys, which may sign in a principal's name."""
    unused: int = 0
    """As far as the log shows, it has signed nothing under this number or a higher one."""
    roles: Sequence[str] = ()
    holders: Mapping[str, Sequence[str]] = MappingProxyType({})
    """Who holds each role to which it owes a duty, under the revision that it accepted or the one in force."""
    own_keys: Sequence[bytes] = ()
    """The keys of its word."""


def owed_roles(revision: Revision, roles: Sequence[str]) -> set[str]:
    """The roles to which a holder of these owes some duty."""
    duties = (duty for duty in revision.registry.duties if duty.role in roles)
    return {duty.to for duty in duties if isinstance(duty, Obligation) and isinstance(duty.to, str)}


class Party(Protocol):
    """What a log may ask of an agent between that agent's own calls."""

    name: str
    beats: bool
    """Whether it wants to be asked for heartbeats."""

    def heartbeat(self) -> bool: ...
    def sign_heartbeat(self) -> Submission | None: ...
    def deliver(self) -> bool: ...
    def flush(self) -> None: ...

    @property
    def courier(self) -> "Carrier": ...


class Carrier(Protocol):
    """What a log tells the one who delivers an agent's statements."""

    def confirm(self, entries: Sequence[Entry], acknowledgement: str | None = None) -> None: ...
    def offer(self, heartbeat: Submission) -> None: ...
    def before_commit(self) -> None: ...
    def undo(self, entries: Sequence[Entry]) -> None: ...


class Attendant:
    """Looks after one agent between its calls. This one does nothing: its owner calls `deliver` and `heartbeat`."""

    def wake(self) -> None:
        """There is a statement to deliver, for which no caller waits."""

    def in_batch(self) -> bool:
        """Whether what this thread appends now is not yet durable. The log then confirms or undoes it later."""
        return False

    def add_key(self, key: PrivateKey) -> None:
        """The agent hands over to this key. Until that is recorded, the log knows it by the old one."""

    def dismiss(self) -> None:
        """The agent is closing."""


class Log(Protocol):
    origin: str

    def append(self, *submissions: Submission) -> list[Entry]:
        """Store all of them durably, or raise and store none. One that is resent gets the entry that it has."""

    def offer(self, heartbeat: Submission) -> None:
        """Keep a party's latest heartbeat, which enters the log only if a report calls for it."""

    def attend(self, party: Party) -> Attendant: ...

    def journal_folder(self) -> Path:
        """Where agents keep their journals, unless they are told another place."""

    def revision(self) -> Revision | None:
        """The registry revision in force."""

    def standing(self, principal: str | None) -> Standing:
        """With None, the operator's."""

    def mark_outage(self) -> None:
        """Record that statements may have been lost or held up until now."""
