"""What is remembered of each publisher: its counter, and when it was last heard."""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from audita_cert.mapping.facts import Missed
from audita_check.duties.timing import Interval


class Count(NamedTuple):
    number: int
    payload: Any
    earliest: int
    has_risen: bool
    """Some publishers give every message the same number. That shows nothing, neither a loss nor a repeat."""


class Step(NamedTuple):
    is_repeat: bool = False
    gap: Interval | None = None
    """When messages may have been lost."""
    after: int = 0


class Counters:
    def __init__(self) -> None:
        self._last: dict[Hashable, Count] = {}

    def step(self, stream: Hashable, number: int, payload: Any, when: Interval) -> Step:
        """A counter that falls was restarted, and nothing says how far it had got."""
        last = self._last.get(stream)
        if last and last.has_risen and (number, payload) == (last.number, last.payload):
            return Step(is_repeat=True)
        risen = last is not None and (last.has_risen or number > last.number)
        self._last[stream] = Count(number, payload, when.earliest, risen)
        if last is None or number - last.number in (0, 1):
            return Step()
        return Step(gap=Interval(min(last.earliest, when.earliest), when.latest), after=last.number)


@dataclass
class Line:
    """One publisher's `continuous` topic."""

    chains: Collection[str]
    """What is open while it is down: the responses that it would carry, and whether anything reached the publisher."""
    heard: int
    is_up: bool = False


class Lines:
    """A robot that is out of radio range looks like one that ignores what it is told, until it is heard again."""

    def __init__(self) -> None:
        self._lines: dict[str, dict[Hashable, Line]] = {}

    def add(self, name: str, topic: Hashable, chains: Collection[str], time: int) -> None:
        self._lines.setdefault(name, {})[topic] = Line(chains, time)

    def hear(self, name: str, topic: Hashable, when: Interval) -> Iterator[Missed]:
        if line := self._lines.get(name, {}).get(topic):
            if not line.is_up:
                yield Missed([name], line.chains, Interval(min(line.heard, when.earliest), when.latest))
            line.heard, line.is_up = max(line.heard, when.earliest), True

    def drop(self, name: str, time: int) -> Iterator[Missed]:
        """The line is down by now, and may have been ever since the publisher was last heard."""
        for line in self._lines.get(name, {}).values():
            line.is_up = False
            if line.heard < time:
                yield Missed([name], line.chains, Interval(line.heard + 1, time))

    def drop_all(self, time: int) -> Iterator[Missed]:
        for name in self._lines:
            yield from self.drop(name, time)

    def vouched(self, name: str, time: int) -> int:
        """Up to when, by this time, the publisher's silence shows that it sent nothing."""
        return min([time, *(line.heard for line in self._lines.get(name, {}).values())])
