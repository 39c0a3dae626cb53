"""The report, the harm rule, and the stretch of the log that a certificate must carry (spec/slice.md, S1 to S3)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import floor
from typing import NamedTuple

from audita_check.budget import evaluation_budget
from audita_check.duties.evaluate import Evaluator
from audita_check.duties.events import Event, untimed
from audita_check.duties.ranges import Range
from audita_check.duties.timing import Interval
from audita_check.encoding import SECOND
from audita_check.errors import Rejected, quoted
from audita_check.record.evidence import Evidence
from audita_check.record.governance import Revision
from audita_check.record.statements import Message
from audita_check.registry.declarations import Harm
from audita_check.registry.reads import fields_read


class Window(NamedTuple):
    start: int
    end: int
    """The harm's time."""


class Report(NamedTuple):
    message: Message
    harm: Harm
    revision: Revision
    """The one whose harm rule applies."""


@dataclass(frozen=True)
class Pool:
    """What a harm rule can see: the messages that may be variables, by kind. It reads nobody's history."""

    messages: Mapping[str, Sequence[Event]] = field(default_factory=dict)
    holder: str = ""

    def events(self, source: str, kind: str) -> Sequence[Event]:
        return self.messages.get(kind, ())

    def reach(self, kind: str, time: int) -> None:
        """The range holds all that it reads."""


def find_report(evidence: Evidence, position: int, harm: str) -> Report:
    """S1. The rule is the one from when the acts were done. One that is written afterwards could clear anybody."""
    for message in evidence.messages.values():
        if message.position == position and evidence.first <= position <= evidence.last:
            for revision in rules_for(evidence, message):
                if (rule := revision.registry.harms.get(harm)) and rule.kind == message.kind:
                    return Report(message, rule, revision)
    raise Rejected("S1", f"entry {position} is not a certified report of the harm {quoted(harm)}")


def rules_for(evidence: Evidence, report: Message) -> list[Revision]:
    """S1. From the revision in force at the earliest message that a report cites, to that in force at the report."""
    named = (*evidence.cited(report), *evidence.seen(report))
    acted = min([report.position, *(each.position for each in named if each.recorded)])
    sealed = [revision for revision in evidence.governance.revisions if revision.sealed.position < report.position]
    return sealed[sum(revision.sealed.position < acted for revision in sealed) - 1 :]


def harms_time(report: Message, harm: Harm) -> Interval | None:
    """S1. From the harm's time to its last moment. None if a field that it needs is missing."""
    vague = 0 if report.earliest is None else report.times.signed - report.earliest
    earliest, latest = report.times.signed - vague, report.times.signed
    if harm.at:
        seconds = Evaluator(Pool(), evaluation_budget()).value(harm.at, {harm.var: untimed(report)})
        if isinstance(seconds, Fraction):  # A field is by its source's clock, and may be as wrong either way.
            earliest, latest = floor(seconds * SECOND) - vague, floor(seconds * SECOND) + vague
        elif any(report.read(each) is None for each in fields_read(harm.at)):
            return None  # Even if that leaves a range, whoever withheld the field could choose the time.
        elif isinstance(seconds, Range) and (seconds.high - seconds.low) * SECOND <= vague:
            earliest = floor(seconds.low * SECOND)
            latest = earliest + vague
        else:
            return None
    # No harm is later than the sealing of its report.
    return Interval(*(max(0, min(time, report.times.recorded)) for time in (earliest, latest)))


def window(report: Message, harm: Harm) -> Window | None:
    """S1. What is due before the harm must be due before its earliest time, so the window ends there."""
    if (time := harms_time(report, harm)) is None:
        return None
    return Window(max(0, time.earliest - int(harm.window * SECOND)), time.earliest)


def check_range(evidence: Evidence, report: Message, start: int) -> None:
    """S2. The range is fixed by the log, so an auditor can neither leave anything out nor choose where to stop."""
    first, last, times = evidence.first, evidence.last, evidence.times
    if (first > 0 and times[first] >= start) or (first < last and times[first + 1] < start):
        raise Rejected("S2", "the range does not start at the last entry before the window")
    limit = report.times.recorded + evidence.governance.grace
    too_soon = last < evidence.checkpoint.size - 1 and times[last] <= limit
    if evidence.short.end:  # R18
        too_soon = times[last] != limit
    if too_soon or (last > first and times[last - 1] > limit):
        raise Rejected("S2", "the range does not end where the grace period after the report ends")


def waited_out(evidence: Evidence, report: Message) -> bool:
    """S10. Whether the range goes on for the whole grace period after the report."""
    return evidence.times[evidence.last] >= report.times.recorded + evidence.governance.grace
