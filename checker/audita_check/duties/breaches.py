"""Whether each principal kept its duties (spec/duties.md).

Each duty is read twice, by one evaluator. It is breached if that is true in the holder's own word, and kept if that is
false in everybody's. Anything else is open, and neither convicts nor clears.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

from audita_check.budget import Budget, watched
from audita_check.duties.alike import Alike
from audita_check.duties.evaluate import Now
from audita_check.duties.events import FIRST, LAST, NEVER, Doubt, Event, Moment, Places, precedes
from audita_check.duties.everybodys_word import EverybodysWord
from audita_check.duties.fast import FastEvaluator
from audita_check.duties.links import Doubted, Links
from audita_check.duties.obligation import Occasion, Reading, Truths
from audita_check.duties.own_word import OwnWord, Tenure
from audita_check.duties.timing import Interval, Timing
from audita_check.duties.truth import Truth, every, some
from audita_check.encoding import SECOND
from audita_check.record.governance import Revision
from audita_check.record.statements import Message
from audita_check.registry.declarations import Duty, Obligation, Prohibition
from audita_check.registry.expressions import HISTORY, NOW, Node, binders

MAX_PERIODS = 1000


class Span(NamedTuple):
    """The part of a log that is judged."""

    start: int
    end: int
    """In nanoseconds. A deadline at or after `end` is pending."""
    messages: Sequence[Message]
    any_age: bool = False
    """S3. Whether any older message may belong among them, since a part of the trail may be left out."""
    harm: int = NEVER
    """The harm's time, if there is one."""


@dataclass(eq=False)
class Case:
    """One duty, on one occasion."""

    duty: Duty
    holder: str
    message: Message | None
    """What a prohibition judges, or what started an obligation's time running. It may be unrecorded."""
    breached: Truth
    doubt: Doubt | None = None
    """Why it is open, if it is."""
    required: Message | None = None
    """The message that an obligation asks for, timed at the deadline."""
    owed: Truths = field(default_factory=dict)
    """For each recipient, whether that message was omitted."""
    met: bool = False
    pending: bool = False
    period: int = 1
    undisputed: bool = True
    """Whether everybody's word gives an omission the same deadline, fields and recipients as the holder's own."""
    unseen: Event | None = None
    """V5. What a prohibition was read of, if that is in no entry. This is only reported, and decides nothing."""


def decide(own_word: Truth, everybodys_word: Truth) -> Truth:
    """B5. Convict a party only on its own word. Clear it only on everybody's."""
    if own_word is True:
        return True
    return False if everybodys_word is False else None


def holders(timing: Timing, budget: Budget, *, settled: bool = True) -> dict[str, "Holder"]:
    links = Links(timing, budget)
    return {name: Holder(name, links, settled=settled) for name in timing.words}


def cases(everyone: dict[str, "Holder"], span: Span) -> list[Case]:
    """Every occasion on which a duty applied in the span, or may have."""
    messages = watched("Judging messages", span.messages, len(span.messages))
    authored = (message for message in messages if message.author in everyone)
    found = [case for message in authored for case in everyone[message.author].judge(message)]
    named = {message.id for message in span.messages if not message.recorded}
    for holder in watched("Judging obligations", everyone.values(), len(everyone)):
        found += [*holder.judge_unseen(span, named), *holder.obligations(span)]
    return found


class Holder:
    def __init__(self, name: str, links: Links, *, settled: bool) -> None:
        timing, budget = links.timing, links.budget
        word = timing.words[name]
        self.name, self.principal, self.evidence, self.budget = name, word.principal, timing.evidence, budget
        self.own, self.wide = OwnWord(word, timing), EverybodysWord(word, timing, settled=settled)
        self.in_own = FastEvaluator(self.own, budget)
        self.in_wide = FastEvaluator(self.wide, budget, links=links if word.custodial else Doubted(links))
        self.alike = Alike(self.own, self.wide)

    def duties(self, revision: Revision) -> list[Duty]:
        """B5. A principal holds the duties of its roles, in the revisions that were accepted in its name."""
        if revision.id not in self.principal.accepted:
            return []
        self.budget.spend(len(revision.registry.duties))
        return [duty for duty in revision.registry.duties if duty.role in self.principal.roles]

    def _turn_to(self, duty: Duty) -> None:
        self.budget.turn_to("the duty", duty.name)

    def _prohibitions(self, revision: Revision) -> list[Prohibition]:
        return [duty for duty in self.duties(revision) if isinstance(duty, Prohibition)]

    def _evaluators(self, supposed: Event | None) -> tuple[FastEvaluator, FastEvaluator]:
        if supposed is None:
            return self.in_own, self.in_wide
        return self.in_own.supposing(supposed), self.in_wide.supposing(supposed)

    def judge(self, message: Message, supposed: Message | None = None) -> Iterator[Case]:
        """B9. The prohibitions on one of the holder's messages, perhaps had it also received `supposed`."""
        duties = [duty for duty in self._prohibitions(message.revision) if duty.kind == message.kind]
        if not duties or not message.recorded or (wide := self.wide.event_of("sent", message)) is None:
            return
        in_own, in_wide = self._evaluators(as_received(supposed) if supposed else None)
        own, cited, seen = self.own.event_of("sent", message), self.evidence.cited(message), self.evidence.seen(message)
        sooner = own and self.own.but_for_the_gate(own)
        for duty in duties:
            self._turn_to(duty)
            # A prohibition is broken by signing, so it does not matter whether the message was only an attempt.
            truth = in_own.value(duty.when, {duty.var: own, NOW: Now(own, cited, seen)}) if own else None
            if truth and sooner and not in_own.value(duty.when, {duty.var: sooner, NOW: Now(sooner, cited, seen)}):
                truth = None  # Time spent waiting never convicts.
            kept_in_both = truth is False and own and not supposed and self.alike.at(duty.when, own, wide)
            if truth is not True and not kept_in_both:
                truth = decide(truth, in_wide.value(duty.when, {duty.var: wide, NOW: Now(wide, cited, seen)}))
            doubt = None
            if truth is None:
                waited = Doubt.TIME if sooner else None
                its_own = _doubt_of_citations(duty, message, [*cited, *seen]) or wide.doubt or waited
                doubt = Doubt.OTHER_KEY if own is None else self._doubt([duty.when], wide, its_own)
                shown = {field.name for field in message.fields}
                if doubt is Doubt.TIME and not shown.issuperset(message.asked):
                    doubt = Doubt.FIELDS  # No exact time would settle a message that cannot be read.
            yield Case(duty, self.name, message, truth, doubt)

    def judge_unseen(self, span: Span, named: set[str]) -> Iterator[Case]:
        """B9. What a hole may hide, and what others say that the holder sent, can be open and never a breach.

        `named` has the ids of the span's unrecorded messages.
        """
        for tenure in self.wide.tenures:
            for duty in self._prohibitions(tenure.revision):
                self._turn_to(duty)
                if span.any_age and (older := self._latest_unjudged(duty.kind, tenure, span)):
                    yield Case(duty, self.name, older, None, Doubt.NOT_CARRIED)
                for event in self.wide.events("sent", duty.kind):
                    if event.message.recorded or not _may_fall_in(event, tenure):
                        continue
                    if event.message.id not in named:
                        if span.any_age and event.many and event.earliest.time < span.start:
                            yield Case(duty, self.name, event.message, None, Doubt.NOT_CARRIED)
                        if not _may_be_in_period(event, span):
                            continue
                        event = _from(event, span.start, span.end)
                    if self.in_wide.value(duty.when, {duty.var: event, NOW: Now(event, None)}) is not False:
                        yield Case(duty, self.name, event.message, None, event.doubt, unseen=event)

    def _latest_unjudged(self, kind: str, tenure: Tenure, span: Span) -> Message | None:
        """S3. An old message that is carried may be behind what is left out, just as one that is not carried may."""
        judged, events = set(span.messages), self.wide.events("sent", kind)
        self.budget.spend(len(judged) + len(events))
        sent = (event.message for event in events if event.message.recorded and _may_fall_in(event, tenure))
        older = (message for message in sent if message.times.recorded < span.start and message not in judged)
        return max(older, key=lambda message: message.position, default=None)

    def obligations(self, span: Span, only: Callable[[Obligation], bool] = lambda _: True) -> Iterator[Case]:
        """B6. Each obligation that may have arisen by the span's end, and may fall due after its start."""
        for tenure in self.wide.tenures:
            for duty in self.duties(tenure.revision):
                if not isinstance(duty, Obligation):
                    continue
                self._turn_to(duty)
                since = span.start - int(duty.within * SECOND)
                if tenure.ended and tenure.ended.latest.time < since:
                    continue
                source, kind = (duty.trigger.source, duty.trigger.kind) if duty.trigger else ("sent", duty.kind)
                self.wide.reach(kind, max(since, tenure.began.earliest.time))
                if source == "received":
                    self.evidence.reach_recent(kind)
                if not only(duty):  # This comes after the demands, so that it sees all that could trigger the duty.
                    continue
                if duty.trigger is None:
                    yield from self._periods(_watched(duty, tenure, since), None, span)
                events = self.wide.events(source, kind)
                self.budget.spend(len(events))
                for event in sorted(events, key=lambda event: (event.message.position, event.earliest)):
                    if event.latest.time >= since and event.earliest.time <= span.end and _may_fall_in(event, tenure):
                        occasion = Occasion(duty, tenure, _start_of(duty, event, since, span.end))
                        yield from self._periods(occasion, event.message, span)

    def _periods(self, occasion: Occasion, message: Message | None, span: Span) -> Iterator[Case]:
        """B10. A recurring obligation falls due again after each period that passes without its message."""
        for period in count(1):
            wide = Reading(occasion._replace(period=period), self.wide, self.in_wide)
            own = self._own_occasion(wide.occasion, message, span)
            if (case := self._decide(own and Reading(own, self.own, self.in_own), wide, message, span)) is None:
                return
            # A report may be recorded months later. No omission after the harm is a cause, so these are enough.
            beyond = wide.deadline.earliest - span.harm > MAX_PERIODS * int(occasion.duty.within * SECOND)
            gives_up = beyond and not wide.met and occasion.duty.trigger is None
            if gives_up and case.breached is False and not case.pending:
                case.breached, case.doubt = None, Doubt.TIME
            yield case
            ended = occasion.tenure.ended
            if occasion.duty.trigger or gives_up or wide.met or wide.deadline.earliest >= span.end:
                return
            if ended and ended.latest.time <= wide.deadline.earliest:
                return

    def _own_occasion(self, occasion: Occasion, message: Message | None, span: Span) -> Occasion | None:
        """The same occasion in the holder's own word, if that has it."""
        duty = occasion.duty
        tenure = next((each for each in self.own.tenures if each.revision is occasion.tenure.revision), None)
        if tenure is None:
            return None
        if message is None:
            return _watched(duty, tenure, span.start - int(duty.within * SECOND))._replace(period=occasion.period)
        start: Event | None = occasion.start
        if not occasion.supposed:
            start = self.own.event_of(duty.trigger.source if duty.trigger else "sent", message)
        return occasion._replace(tenure=tenure, start=start) if start else None

    def responses(self, supposed: Message, span: Span) -> Iterator[Case]:
        """S6. What the holder would have had to send, had it received a message that was never sent."""
        arrival = as_received(supposed)
        in_own, in_wide = self._evaluators(arrival)
        for tenure in self.wide.tenures:
            for duty in self.duties(tenure.revision) if _may_fall_in(arrival, tenure) else ():
                trigger = duty.trigger if isinstance(duty, Obligation) else None
                if (
                    isinstance(duty, Obligation)
                    and trigger
                    and (trigger.source, trigger.kind) == ("received", supposed.kind)
                ):
                    self._turn_to(duty)
                    wide = Reading(Occasion(duty, tenure, arrival, supposed=True), self.wide, in_wide)
                    own = self._own_occasion(wide.occasion, supposed, span)
                    if case := self._decide(own and Reading(own, self.own, in_own), wide, supposed, span):
                        yield case

    def _decide(self, own: Reading | None, wide: Reading, message: Message | None, span: Span) -> Case | None:
        if wide.arises is False and not (own and own.arises):
            return None
        by_own, by_all = (_fallen_due(reading, span.end) if reading else {} for reading in (own, wide))
        owed = {name: decide(by_own.get(name, False), by_all.get(name, False)) for name in sorted({*by_own, *by_all})}
        if wide.occasion.supposed:  # Nobody is judged for this, and it is certain if it is so on everybody's word.
            owed |= {name: True for name, truth in by_all.items() if truth}
        breached = some(owed.values())
        # A certain omission is what the holder's own word shows. Of any other, only what is so in both is known.
        reading = own if own and some(by_own.values()) else wide
        earliest = max(reading.deadline.earliest, min(span.start, reading.deadline.latest))
        latest = reading.deadline.latest if breached else max(earliest, min(reading.deadline.latest, span.end))
        if reading.occasion.moved and reading.occasion.period == 1:  # B10. It truly fell due before the span.
            earliest -= reading.allowed
        if reading.occasion.supposed:  # S6. And so may what would have answered it.
            earliest = reading.deadline.earliest
        case = Case(wide.duty, self.name, message, breached, owed=owed, met=wide.met, period=wide.occasion.period)
        case.required = reading.required(Interval(earliest, latest))
        case.pending = breached is False and not wide.met and wide.deadline.earliest >= span.end
        alike = reading.deadline == wide.deadline and reading.fields == wide.fields
        case.undisputed = alike and None not in owed.values()
        if breached is None:
            duty, doubt = wide.duty, wide.doubt or (own.doubt if own else Doubt.OTHER_KEY)
            read = [duty.unless, *duty.fields.values(), *([duty.trigger.where] if duty.trigger else [])]
            case.doubt = doubt or self._doubt(read, wide.start, None)
            if wide.occasion.moved and _turns_on_the_phase(wide, case.doubt):
                case.doubt = Doubt.PHASE
        return case

    def _doubt(self, conditions: list[Node], now: Event, fallback: Doubt | None) -> Doubt:
        """The gravest doubt about anything that these conditions may have read."""
        doubts = {fallback}
        for binder in binders(conditions):
            if binder.source in HISTORY:
                back = now.earliest.time - binder.reach if binder.reach is not None else None
                since = Moment(back, FIRST) if back is not None else min(now.earliest, Moment(0, FIRST))
                for history, evaluator in ((self.wide, self.in_wide), (self.own, self.in_own)):
                    lanes, holes = evaluator.lanes(history.events(binder.source, binder.of))
                    recent = [lane.events[i] for lane in lanes for i in lane.overlapping(since, now.latest)[-20:]]
                    near = (each for each in (*recent, *holes) if each.latest >= since)
                    doubts.update(each.doubt for each in near if precedes(each, now) is not False)
        return next((doubt for doubt in Doubt if doubt in doubts), Doubt.FIELDS)


def _doubt_of_citations(duty: Prohibition, message: Message, named: list[Message]) -> Doubt | None:
    if not all(each.recorded for each in named):
        return Doubt.UNRECORDED
    uncited = {*message.linked, *(each.kind for each in named if each.id in message.saw)}
    reads_them = any(binder.source == "cited" and binder.of in uncited for binder in binders([duty.when]))
    return Doubt.UNCITED if reads_them else None


def _turns_on_the_phase(moved: Reading, doubt: Doubt) -> bool:
    """B10. Whether the moved start is the likelier reason. A real silence shows in the first period too."""
    if doubt is Doubt.FIELDS:
        return any(NOW in node.free for node in (moved.duty.where, *moved.duty.fields.values()))
    return moved.occasion.period > 1 and doubt in (Doubt.TIME, Doubt.SILENT)


def as_received(message: Message) -> Event:
    """S7. An unsent message arrives at its time, before anything that the holder sent then."""
    earliest = message.times.signed if message.earliest is None else message.earliest
    return Event(message, Moment(earliest, FIRST - 1), Moment(message.times.signed, FIRST - 1))


def _fallen_due(reading: Reading, end: int) -> Truths:
    passed = True if reading.deadline.latest < end else False if reading.deadline.earliest >= end else None
    return {name: every([passed, truth]) for name, truth in reading.owed(end).items()}


def _may_fall_in(event: Event, tenure: Tenure) -> bool:
    after_end = tenure.ended is not None and precedes(event, tenure.ended) is False
    return precedes(tenure.began, event) is not False and not after_end


def _may_be_in_period(unseen: Event, span: Span) -> bool:
    """S3. What was recorded before the window is not, nor what was neither made nor recorded before the report."""
    if unseen.doubt is Doubt.NOT_CARRIED or unseen.latest.time < span.start:
        return False
    return unseen.earliest.time < span.end if unseen.latest.time >= NEVER else unseen.earliest.time <= span.end


def _from(event: Event, start: int, end: int) -> Event:
    """The part of a hole that lies in a stretch of time."""
    return replace(
        event, earliest=max(event.earliest, Moment(start, FIRST)), latest=min(event.latest, Moment(end, LAST))
    )


def _start_of(duty: Obligation, event: Event, since: int, end: int) -> Event:
    """B10. A message of no known age would start periods without end. `_watched` covers those before `since`."""
    if event.many:
        return _from(event, since, end)
    return _from(event, since, NEVER) if duty.trigger is None and event.earliest.time < since else event


def _watched(duty: Obligation, tenure: Tenure, time: int) -> Occasion:
    """B10. A recurring duty's time runs from its acceptance, or from one period before the span if that is later."""
    began = tenure.began
    if began.earliest.time >= time:
        return Occasion(duty, tenure, began)
    earliest = Moment(time, FIRST - 1)
    places = Places(began.places.first, LAST)
    start = replace(began, earliest=earliest, latest=max(earliest, began.latest), places=places)
    return Occasion(duty, tenure, start, moved=True)
