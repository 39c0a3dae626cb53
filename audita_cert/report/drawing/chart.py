"""The timeline drawn to scale, with a lane for each party. It ends just after the harm."""

from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

from audita_cert.report.facts import Facts
from audita_cert.report.text import columns, counted, fitted
from audita_cert.report.timeline import Event
from audita_check.duties.breaches import Case
from audita_check.encoding import SECOND, spell
from audita_check.registry.declarations import Obligation

LEFT, HARM, RIGHT = 186, 740, 790
LANES, LANE, TOP = 10, 40, 26
LETTER = 7
"""The width of a column of a label."""
GRAIN = 5
"""Marks of one sort that would be closer than this are drawn as one."""
_URGENT = ("breach", "missed", "unsettled", "open")


class Mark(NamedTuple):
    sort: str
    x: int
    start: int
    """Where the time for a deadline began to run."""
    label: str


class Lane(NamedTuple):
    label: str
    y: int
    marks: list[Mark]


class Chart(NamedTuple):
    height: int
    lanes: list[Lane]
    ticks: list[tuple[int, str]]
    end: str
    """What the line at the end stands for."""
    outside: int
    shared: int
    """The parties that share the last lane."""


def chart(facts: Facts, events: list[Event]) -> Chart:
    end, start = facts.time, facts.analysis.window[0] if facts.analysis.window else 0
    span = max([end - event.time for event in events if event.time >= start] + [0]) or SECOND

    def x(time: int) -> int:
        return HARM - (end - time) * (HARM - LEFT) // span

    by_party, outside = defaultdict(list), 0
    for event in sorted((event for event in events if event.subject), key=lambda event: (event.rank, -event.time)):
        if event.time >= start and x(event.time) <= RIGHT:
            by_party[event.party].append(event)
        else:
            outside += 1
    own = [*by_party] if len(by_party) <= LANES else [*by_party][: LANES - 1]
    rest = [name for name in by_party if name not in own]
    own.sort(key=lambda name: min(event[:2] for event in by_party[name]))
    groups = [(facts.names.label(name), by_party[name]) for name in own]
    if rest:
        groups.append((counted(len(rest), "other"), [event for name in rest for event in by_party[name]]))
    lanes = []
    for number, (label, group) in enumerate(groups):
        spots = [(event, x(event.time), max(x(_start(event)), LEFT)) for event in group]
        lanes.append(Lane(label, TOP + LANE * number + LANE * 2 // 3, _marks(spots)))
    step = next(size for power in range(20) for digit in (1, 2, 5) if span <= 6 * (size := digit * 10**power))
    ticks = [(x(end - back), f"{spell(Fraction(back, SECOND))} s") for back in range(step, span + 1, step)]
    named = "harm" if facts.analysis.window else "report"
    return Chart(TOP + LANE * len(lanes) + 26, lanes, ticks, named, outside, len(rest))


def _start(event: Event) -> int:
    if isinstance(event.subject, Case) and isinstance(event.subject.duty, Obligation):
        return event.time - int(event.subject.duty.within * SECOND)
    return event.time


def _marks(spots: list[tuple[Event, int, int]]) -> list[Mark]:
    """Label each kind once, and every fault, where there is room. The spots come most important first."""
    marks: dict[tuple[str, int], Mark] = {}
    taken: list[range] = []
    named: set[str] = set()
    for event, x, start in spots:
        if (event.sort, x // GRAIN) not in marks:
            label = fitted(event.kind, 12) + " due" * isinstance(event.subject, Case)
            reach = columns(label) * LETTER // 2 + 3
            room = range(x - reach, x + reach)
            free = room.stop <= RIGHT + 10 and all(room.stop <= one.start or one.stop <= room.start for one in taken)
            free &= label not in named or event.sort in _URGENT
            taken += [room] * free
            named.add(label * free)
            marks[event.sort, x // GRAIN] = Mark(event.sort, x, start, label * free)
    return sorted(marks.values(), key=lambda mark: mark.sort in _URGENT)
