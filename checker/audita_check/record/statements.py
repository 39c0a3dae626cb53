"""What parties said, as the rest of the checker reads it: messages, and the statements that make up a word."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from audita_check.encoding import Json
from audita_check.record.entries import Entry, chain_of
from audita_check.record.governance import Revision, Stamp, Times
from audita_check.registry.expressions import Field

ATTEMPT = "@attempt"
"""The pin by which a format-1 author says that it has started again from what the log held."""
PROPOSAL, DECISION = "proposal", "decision"
"""The kinds by which a party asks a gate for leave to act, and is answered."""
NOWHERE = -1
"""The position of a message that is in no entry."""


@dataclass(eq=False, slots=True)
class Message:
    id: str
    name: str
    position: int
    times: Times
    author: str
    kind: str
    to: tuple[str, ...]
    cites: tuple[str, ...]
    fields: dict[Field, Any]
    """Only those that are known."""
    revision: Revision
    inferred: bool = False
    earliest: int | None = None
    """If its time is an interval, as a custodian's may be, that runs from this to the signed time."""
    unknown: frozenset[str] = frozenset()
    """Which of `author`, `to`, `cites` and `time` the evidence does not show."""
    saw: tuple[str, ...] = ()
    """S13. What its author had before it and does not cite. It may or may not have depended on each."""
    pins: Mapping[str, str] = field(default_factory=dict)
    linked: tuple[str, ...] = ()
    """S12. The kinds to which its kind declares a link, and of which it cites no certified message."""
    asked: tuple[str, ...] = ()
    """V5. The names of the fields that a rule has asked for. This is only reported, and decides nothing."""

    def read(self, field: Field) -> Any:
        """What a rule gets for a field: None if it is unknown."""
        if field.name not in self.asked:
            self.asked += (field.name,)
        return self.fields.get(field)

    @property
    def named(self) -> tuple[str, ...]:
        """All that it shows its author to have had."""
        return self.cites + self.saw

    @property
    def recorded(self) -> bool:
        return self.position != NOWHERE


def unseen_message(id: str, name: str, kind: str, author: str | None, revision: Revision) -> Message:
    """A message of which the evidence shows at most the kind and the author."""
    unknown = frozenset(["to", "cites", "time", *([] if author else ["author"])])
    return Message(id, name, NOWHERE, Times(0, 0), author or "", kind, (), (), {}, revision, unknown=unknown)


class Receipt(NamedTuple):
    holder: str
    message: Message
    stamp: Stamp


class Earlier(NamedTuple):
    """An earlier statement of the same journal."""

    seq: int
    clock: int


class Number(NamedTuple):
    """Q5. What an honest author gives to one statement only."""

    journal: str | None
    restart: str | None
    seq: int


@dataclass(eq=False, slots=True)
class Said:
    """One statement in a party's name: an acceptance, a message, a receipt, a handover or a heartbeat."""

    type: str
    chain: str
    id: str
    stamp: Stamp
    key: bytes | None
    """The key that signed it, or None for the custodian's."""
    revision: Revision | None = None
    void: bool = False
    """It is well signed and breaks R5. It shows only that its author said something then."""
    seq: int | None = None
    prev: str | None = None
    journal: str | None = None
    """None in format 1, which has none of the next four either."""
    latest: dict[str, Earlier] = field(default_factory=dict)
    attempts: tuple[int, ...] = ()
    waited: int = 0
    earliest: int | None = None
    restart: str | None = None
    """A format-1 message's `@attempt`."""
    acknowledges: str | None = None
    sender: str | None = None
    """For a receipt: the message's id, and in format 2 its author."""
    holders: dict[str, list[str]] = field(default_factory=dict)
    """For an acceptance: whom its author knew to hold each role."""
    size: int = 0
    """R19. In characters."""

    @property
    def clock(self) -> int:
        return self.stamp.times.signed

    @property
    def number(self) -> Number | None:
        """A heartbeat takes none. A format-1 author used one again after a restart, and only its messages say so."""
        if self.seq is None or self.type == "heartbeat":
            return None
        if self.journal is not None:
            return Number(self.journal, None, self.seq)
        return Number(None, self.restart, self.seq) if self.type == "message" else None

    def follows(self, before: "Said") -> bool:
        """Whether no numbered statement lies between the two. A heartbeat takes no number."""
        if before.seq is None or self.journal != before.journal:
            return False
        if before.type == "heartbeat":
            return (self.seq, self.prev) == (before.seq, before.prev)
        return (self.seq, self.prev) == (before.seq + 1, before.id)


def read_said(statement: Json, id: str, entry: Entry, key: bytes | None, revision: Revision | None) -> Said:
    clock, earliest = int(statement["clock"]), statement.get("earliest")
    return Said(
        statement["type"],
        chain_of(statement),
        id,
        Stamp(entry.position, Times(entry.time, clock)),
        key,
        revision,
        seq=statement.get("seq"),
        prev=statement.get("prev"),
        journal=statement.get("journal"),
        latest={chain: Earlier(seq, int(time)) for chain, (seq, time) in statement.get("latest", {}).items()},
        attempts=tuple(statement.get("attempts", ())),
        waited=int(statement.get("waited", 0)),
        # A party knows when it acted. Only a custodian, which was not there, may give an interval.
        earliest=min(int(earliest), clock) if earliest is not None and key is None else None,
        restart=statement.get("pins", {}).get(ATTEMPT),
        acknowledges=statement.get("message"),
        sender=statement.get("sender"),
        holders=statement.get("holders", {}),
        size=len(entry.statement),
    )
