"""What signers and a recorder exchange. A recorder behind a network needs only to be a `Log`."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

from audita_check.encoding import SECOND, Json
from audita_check.errors import InputError, Rejected
from audita_check.record.entries import Entry, statement_id
from audita_check.record.governance import Revision
from audita_check.record.order import Cursor

POSITION = re.compile(r"#([0-9]{1,18})")
DEFAULT_GRACE = 10 * SECOND
Clock = Callable[[], int]
"""Nanoseconds since 1970."""
Verified = Mapping[tuple[str, str], bytes]
"""For a signature and a statement, a key under which the recorder has already verified them."""


class Refused(InputError):
    """The recorder did not take a statement, and the log is as it was."""


class Submission(NamedTuple):
    """A signed statement on its way to the recorder, with the fields of a message."""

    statement: str
    signature: str
    opening: Json | None = None
    annotations: Mapping[str, str] | None = None
    """Free text by label, which is kept beside a message. Nothing signs or seals it, and no rule can read it."""

    @property
    def id(self) -> str:
        return statement_id(self.statement)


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


class Standing(NamedTuple):
    """What the log holds about one signer."""

    cursor: Cursor
    enrolment: str | None = None
    accepted: Revision | None = None
    """The latest registry revision that it signed."""
    custodians: tuple[bytes, ...] = ()
    """The operator's keys, which may sign in a principal's name."""


class Log(Protocol):
    origin: str

    def append(self, *submissions: Submission) -> list[Entry]:
        """Store all of them durably, or raise and store none."""

    def revision(self) -> Revision | None:
        """The registry revision in force."""

    def standing(self, principal: str | None) -> Standing:
        """With None, the operator's."""

    def acknowledged(self, principal: str, id: str) -> bool: ...

    def mark_outage(self) -> None:
        """Record that statements may have been lost or held up until now."""
