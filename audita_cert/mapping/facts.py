"""What a source heard, and what a mapping makes of it: things that were said, and things that may have been missed."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from audita_cert.mapping.routes import Source
from audita_check.duties.timing import Interval
from audita_check.encoding import Json
from audita_check.errors import quoted

TOTALS = ("recorded", "lost", "unmapped", "unresolved", "unknown_fields", "unchanged", "duplicates", "skips")
MOST_WARNINGS = 10


class Heard(NamedTuple):
    """One publication, one message of a bag, or one row."""

    source: Source
    topic: str
    payload: Any
    when: Interval
    """When it reached whatever saved it, in true time."""
    place: str = ""
    """The file and the line."""
    clock: str | None = None
    """For a row, the template that gave its time. A row with a time for "came" and one for "went" is heard twice."""

    @property
    def origin(self) -> str:
        """How a warning names it."""
        topic = f"a message on {quoted(self.topic)}" if self.topic else "the row"
        return f"{topic} at {self.place}" if self.place else topic


class Key(NamedTuple):
    text: str
    number: int = 0
    """Tells apart the messages that had one key, where an import has worked out which is meant."""


@dataclass(slots=True)
class Said:
    """A message, or receipts, or both."""

    author: str
    when: Interval
    origin: str
    """How a warning names it."""
    acknowledges: Sequence[Key] = ()
    kind: str = ""
    fields: dict[str, Json] = field(default_factory=dict)
    to: Sequence[str] = ()
    cites: Sequence[Key] = ()
    key: Key | None = None
    name: str | None = None
    pins: Mapping[str, str] = field(default_factory=dict)


class Missed(NamedTuple):
    """These principals may have sent or received messages that the source does not show."""

    names: Collection[str] | None
    """None for everybody."""
    chains: Collection[str]
    """Kinds, or `@hole` for all."""
    when: Interval
    keys: Sequence[re.Pattern[str]] = ()
    """The keys that such a message could have had."""


Fact = Said | Missed


class Tally:
    """Counts what became of the messages. A fleet repeats a fault many times a second, so a warning is not repeated."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self.counts: Counter[str] = Counter()
        self._warn = warn
        self._told: dict[str, set[object]] = {}

    def note(self, total: str, warning: str, cause: object = None) -> None:
        """Warnings with the same `cause` are one. By default the cause is the text."""
        self.counts[total] += 1
        told = self._told.setdefault(total, set())
        if len(told) < MOST_WARNINGS and (cause := cause or warning) not in told:
            told.add(cause)
            self._warn(warning + " (more like this are only counted)" * (len(told) == MOST_WARNINGS))

    def totals(self, *more: str) -> dict[str, int]:
        return {name: self.counts[name] for name in (*TOTALS, *more)}
