"""R6 and R11: whether a statement follows its author's last one, and whether the log holds what it refers to.

The checker, the recorder and the tools that verify a log all ask here. Each keeps its own storage, and draws its own
conclusion: a recorder refuses a gap, where a reader of the log can only report one.
"""

from enum import Enum, auto
from typing import NamedTuple, Protocol

from audita_check.encoding import Json
from audita_check.errors import Rejected


class Cursor(NamedTuple):
    """Where a signer's own sequence stands: what its next statement must say, and the least clock it may show."""

    seq: int = 0
    prev: str | None = None
    clock: int = 0


def cursor_after(statement: Json, id: str) -> Cursor:
    return Cursor(statement["seq"] + 1, id, int(statement["clock"]))


class Step(Enum):
    FOLLOWS = auto()
    GAP = auto()
    """R11. Its author signed something before it that is not here."""
    GOES_BACK = auto()
    """R6. In its author's sequence, or on its author's clock."""


def step(cursor: Cursor, statement: Json) -> Step:
    """How a statement stands to its author's last one. An author's first is compared with `Cursor()`."""
    if statement["seq"] < cursor.seq or int(statement["clock"]) < cursor.clock:
        return Step.GOES_BACK
    # The right number is not enough: its author may have signed two statements under the number before.
    if statement["seq"] > cursor.seq or statement["prev"] != cursor.prev:
        return Step.GAP
    return Step.FOLLOWS


class Earlier(Protocol):
    """What these rules read of an earlier message."""

    @property
    def author(self) -> str: ...
    @property
    def kind(self) -> str: ...


class Messages(Protocol):
    """The certified messages and receipts that come before a statement."""

    def message(self, id: str) -> Earlier | None: ...
    def acknowledged(self, author: str, id: str) -> bool: ...


class Flaw(Enum):
    """What is wrong with a reference to a message."""

    NO_MESSAGE = auto()
    """R11. No earlier message has that id."""
    NO_RECEIPT = auto()
    """R11. It cites another's message, which its author has not acknowledged."""
    OWN_MESSAGE = auto()
    """R6. It is a receipt for its author's own message."""
    WRONG_KIND = auto()
    """R6. It is a receipt that gives another kind than the message has."""


def receipt_flaw(receipt: Json, earlier: Messages) -> Flaw | None:
    message = earlier.message(receipt["message"])
    if message is None:
        return Flaw.NO_MESSAGE
    if message.author == receipt["author"]:
        return Flaw.OWN_MESSAGE
    if message.kind != receipt["kind"]:
        return Flaw.WRONG_KIND
    return None


def citation_flaw(author: str, cited: str, earlier: Messages) -> Flaw | None:
    if earlier.acknowledged(author, cited):
        return None  # The message is not looked up: a receipt counts only if the log held its message.
    message = earlier.message(cited)
    if message is None:
        return Flaw.NO_MESSAGE
    if message.author != author:
        return Flaw.NO_RECEIPT
    return None


def check_order(statement: Json, cursor: Cursor, earlier: Messages) -> None:
    """R6. Reject what no missing entry could explain. A gap, or a receipt for an unknown message, is left to R11."""
    if step(cursor, statement) is Step.GOES_BACK:
        raise Rejected("R6", "it goes back in its author's own sequence or on its author's own clock")
    if statement["type"] == "receipt" and receipt_flaw(statement, earlier) in (Flaw.OWN_MESSAGE, Flaw.WRONG_KIND):
        raise Rejected("R6", "it acknowledges its author's own message, or names the wrong kind")
