"""Routes with `on_change`: which messages are changes, and since when each change may have happened.

A value shows that it has changed, and not when. That is known only if the message before it was heard:

    0.0  a person enters, and master control pauses the robots
    5.0  the capture begins
    5.4  "occupied", again          to date the entry here would convict master control of sending no pause
"""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from audita_cert.mapping.routes import Route, Source
from audita_check.duties.timing import Interval
from audita_check.encoding import Json


class Subject(NamedTuple):
    """What a route with `on_change` follows."""

    route: Route
    topic: str
    author: str
    about: str


class Value(NamedTuple):
    fields: Mapping[str, Json]
    header: Hashable

    def may_be(self, other: "Value") -> bool:
        """A field that could not be read may have stayed as it was."""
        pairs = ((mine, other.fields[name]) for name, mine in self.fields.items())
        return self.header == other.header and all(None in pair or pair[0] == pair[1] for pair in pairs)


class Held(NamedTuple):
    value: Value | None
    """None if the last message did not meet the route."""
    since: int
    """The subject came to have that value no sooner than this."""
    recorded: int
    heard: int
    gaps: int
    """How many gaps there had been by then."""


class Gap(NamedTuple):
    number: int
    until: int


class Change(NamedTuple):
    since: int | None
    """It happened no sooner than this, where 0 is unknown. None for a repeat that is left out."""
    after_gap: bool = False


class Changes:
    def __init__(self, began: int) -> None:
        self._held: dict[Subject, Held] = {}
        self._busy: dict[str, int] = {}
        self._start, self._count = Gap(0, began), 0
        self._gaps: dict[tuple[Source, str | None], Gap] = {}

    def expect(self, name: str, until: int) -> None:
        """A robot that is told to stop when it has stopped already answers with a repeat. So those are kept."""
        self._busy[name] = max(until, self._busy.get(name, 0))

    def doubt(self, source: Source, until: int, topic: str | None = None) -> None:
        """Messages may have been lost up to a time, on this topic or on any."""
        self._count += 1
        self._gaps[source, topic] = Gap(self._count, until)

    def other(self, subject: Subject, when: Interval) -> None:
        """A message about the subject did not meet the route, so the next that does is a change."""
        self._held[subject] = Held(None, when.earliest, when.earliest, when.earliest, self._count)

    def is_due(self, subject: Subject, when: Interval) -> bool:
        """With `sample`: the first after any other message about the subject, and then one in each period."""
        held = self._held.get(subject)
        if held and held.value and when.latest < held.recorded + subject.route.sample:
            return False
        self._held[subject] = Held(Value({}, None), when.earliest, when.latest, when.earliest, self._count)
        return True

    def step(self, subject: Subject, value: Value, when: Interval, responder: str | None) -> Change:
        """`responder` is its author, if a repeat of it could meet a duty or be an excuse."""
        held, now, route = self._held.get(subject), when.earliest, subject.route
        gaps = [self._gaps.get((route.source, topic), self._start) for topic in (None, subject.topic)]
        after_gap = held is None or held.gaps < max(gap.number for gap in gaps)
        since = now
        if held and held.value and value.may_be(held.value):
            since = held.since
            if value == held.value and held.recorded >= self._busy.get(responder or "", 0):
                self._held[subject] = held._replace(heard=now, gaps=self._count)
                return Change(None, after_gap)
        elif after_gap and not _would_have_repeated(route, now - max(gap.until for gap in gaps)):
            since = held.heard if held else 0
        elif held and held.value and held.heard > held.recorded and not subject.topic:
            since = held.heard  # A table that repeats itself holds samples, and others saw the change before it did.
        self._held[subject] = Held(value, since, now, now, self._count)
        return Change(min(since, now), after_gap)


def _would_have_repeated(route: Route, silence: int) -> bool:
    return route.repeats_within is not None and silence >= route.repeats_within
