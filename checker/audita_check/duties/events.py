"""What a duty reads: a message that its holder sent or received, with what is known of when (spec/duties.md, B1)."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from audita_check.duties.truth import Truth
from audita_check.record.statements import Message

LONG_AGO, NEVER = -(2**64), 2**64
"""Times before and after any in a log."""
FIRST, LAST = -(2**32), 2**32
"""Places before and after any in a word."""


class Doubt(StrEnum):
    """Why the evidence leaves something open. These only explain a finding, and never decide one."""

    SILENT = "silent"
    OTHER_KEY = "another key"
    UNRECORDED = "unrecorded message"
    NOT_CARRIED = "not carried"
    LEFT_OUT = "left out"
    ATTEMPT = "attempted message"
    UNACKNOWLEDGED = "unacknowledged message"
    UNCITED = "no citation"
    TIME = "time in dispute"
    RECIPIENT = "unknown recipient"
    REVISED = "duty revised"
    PHASE = "deadline unknown"
    FIELDS = "fields not shown"


class Moment(NamedTuple):
    time: int
    """In nanoseconds since 1970."""
    place: int
    """Breaks ties, by the order of the holder's own statements."""


class Places(NamedTuple):
    """Bounds on where something stands among the holder's own statements, which is known even where times are not."""

    first: int
    last: int


ANYWHERE = Places(FIRST, LAST)
BEFORE_ALL, AFTER_ALL = Moment(LONG_AGO, FIRST), Moment(NEVER, LAST)


@dataclass(frozen=True, eq=False, slots=True)
class Event:
    message: Message
    earliest: Moment
    latest: Moment
    places: Places = ANYWHERE
    sent: bool = False
    """Whether the holder sent the message. Otherwise it received it."""
    sure: bool = True
    """False if it may never have happened."""
    many: bool = False
    """A hole stands for any number of messages."""
    doubt: Doubt | None = None


def untimed(message: Message, *, sure: bool = True, many: bool = False) -> Event:
    """A message that is read for what it says. No expression can ask when anybody saw it (D3)."""
    return Event(message, BEFORE_ALL, AFTER_ALL, sure=sure, many=many)


def between(message: Message, earliest: int, latest: int) -> Event:
    """At some time in an interval, in no known order with whatever else happened then."""
    return Event(message, Moment(earliest, FIRST), Moment(latest, LAST))


def is_earlier(one: Event, other: Event) -> bool:
    return one.latest < other.earliest or one.places.last < other.places.first


def precedes(one: Event, other: Event) -> Truth:
    """B1. Whether the holder saw one before the other."""
    if one is other:
        return None if one.many else False
    if is_earlier(one, other):
        return True
    if is_earlier(other, one):
        return False
    if _led_to(one, other):
        return True
    return False if _led_to(other, one) else None


def _led_to(one: Event, other: Event) -> bool:
    """A holder has seen what it cites, and has sent what an arriving message cites. Two arrivals may have crossed."""
    return (one.sent or other.sent) and one.message.id in other.message.named


def at_most_before(event: Event, now: Event, duration: int) -> Truth:
    """Whether an event was no longer ago than a duration, bounds included."""
    if event.earliest.time >= now.latest.time - duration:
        return True
    return False if event.latest.time < now.earliest.time - duration else None
