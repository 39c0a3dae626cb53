"""What reached a party and what it did. Times are whole milliseconds on the world's clock."""

from dataclasses import dataclass, field


@dataclass(eq=False)
class Message:
    name: str
    author: str
    kind: str
    fields: dict
    to: tuple
    at: int
    """When it was really sent."""
    time: int
    """The time that its author signed."""
    because: tuple = ()
    """The messages that its author really acted on."""
    cites: tuple = ()
    """The messages that it owns to acting on: by a citation, by listing them as seen, or by the registry's link."""
    passed_on: bool = False
    """False if the call failed or the author kept the message back, so that it had no effect on the world."""

    written: tuple = ()
    saw: tuple = ()
    """The citations that it signed, and what it signed as only seen."""

    kept_back: bool = False

    def __repr__(self):
        return self.name


@dataclass(frozen=True, eq=False)
class Event:
    """A party sent a message, or one reached it."""

    message: Message
    sent: bool
    at: int
    registry: dict
    """The registry that the party had last accepted."""
    waited: int = 0
    """How long in all the party had been kept waiting by the recorder."""
    colleagues: dict = field(default_factory=dict)
    """The role of each party that it knew of."""


@dataclass
class History:
    holder: str
    role: str
    skew: int = 0
    """How far its own clock is ahead of the world's."""
    events: list = field(default_factory=list)
    terms: list = field(default_factory=list)
    """Each `Term`, in order."""
    waited: int = 0


@dataclass(frozen=True)
class Term:
    """A party accepted a registry."""

    registry: dict
    at: int
    waited: int
