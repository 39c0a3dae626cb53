"""One period of one obligation, read in one history: who is owed its message (spec/duties.md, B6 to B8)."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from audita_check.duties.evaluate import Env, Now
from audita_check.duties.events import FIRST, LAST, LONG_AGO, NEVER, Doubt, Event, Moment, Places, precedes
from audita_check.duties.fast import FastEvaluator
from audita_check.duties.own_word import OwnWord, Tenure
from audita_check.duties.ranges import Range
from audita_check.duties.timing import Interval
from audita_check.duties.truth import Truth, at_most_open, every, opposite, some
from audita_check.encoding import SECOND
from audita_check.record.governance import Principal, Times
from audita_check.record.statements import NOWHERE, Message
from audita_check.registry.declarations import Obligation, Registry
from audita_check.registry.expressions import NOW, Node

ANYONE = ""
"""The recipient of a required message that is owed to nobody in particular."""

Truths = dict[str, Truth]
"""By recipient."""


class Occasion(NamedTuple):
    duty: Obligation
    tenure: Tenure
    start: Event
    """The trigger. If the duty recurs: the last message that met it, or the moment from which it is watched."""
    period: int = 1
    supposed: bool = False
    """Whether the trigger was never sent. Then no actual message answers it."""
    moved: bool = False
    """B10. Whether the start stands for an older one, so that the true deadlines may fall anywhere between its own."""


class Reading:
    def __init__(self, occasion: Occasion, history: OwnWord, evaluator: FastEvaluator) -> None:
        self.occasion, self.history, self.evaluator = occasion, history, evaluator
        self.duty, self.start = duty, start = occasion.duty, occasion.start
        evaluator.budget.spend(50)
        self.allowed = occasion.period * int(duty.within * SECOND)
        # B10. A true deadline may be almost a period sooner than a moved one. The first is then before the span.
        sooner = int(duty.within * SECOND) if occasion.moved and occasion.period > 1 else 0
        earliest, latest = start.earliest.time + self.allowed - sooner, start.latest.time + self.allowed
        self.deadline = Interval(earliest, min(latest, NEVER))
        now = replace(start, earliest=occasion.tenure.began.earliest) if occasion.moved else start
        self.env: Env = {NOW: Now(now)} | ({duty.trigger.var: start} if duty.trigger else {})
        self.fields = {field: _sendable(evaluator.value(node, self.env)) for field, node in duty.fields.items()}
        self.arises = self._arises()
        self.met = False
        """Whether responses certainly went to everyone in time. `owed` finds that out."""
        self.doubt: Doubt | None = start.doubt

    def _arises(self) -> Truth:
        """B6. The trigger happened, meets the condition, and came while the holder held this revision."""
        duty, start, tenure = self.duty, self.start, self.occasion.tenure
        happened = start.sure or None
        if duty.trigger is None:
            # B10. An acceptance under another key can make the tenure begin sooner, though not in the own word.
            return every([happened, not start.sent or every([precedes(tenure.began, start), self.matches(start)])])
        held = every([precedes(tenure.began, start), tenure.ended is None or precedes(start, tenure.ended)])
        return held is not False and every([held, happened, self.evaluator.value(duty.trigger.where, self.env)])

    def required(self, time: Interval, to: tuple[str, ...] | None = ()) -> Message:
        """The message that is asked for, as if it were sent at a time."""
        duty, trigger = self.duty, self.start.message
        cites = (trigger.id,) if duty.trigger and trigger.id else ()
        unknown = ["to"] * (to is None) + ["cites"] * bool(duty.trigger and not trigger.id)
        return Message(
            "@required",
            duty.name,
            NOWHERE,
            Times(time.latest, time.latest),
            self.history.holder,
            duty.kind,
            to or (),
            cites,
            self.fields,
            self.occasion.tenure.revision,
            earliest=time.earliest,
            unknown=frozenset(unknown),
        )

    def matches(self, event: Event) -> Truth:
        self.evaluator.budget.spend(1 + len(self.fields))
        pairs = [(event.message.read(field), wanted) for field, wanted in self.fields.items()]
        same = every(None if given is None or wanted is None else given == wanted for given, wanted in pairs)
        env = self.env | {self.duty.var: event}
        return same is not False and every([same, self.evaluator.value(self.duty.where, env)])

    def owed(self, end: int) -> Truths:
        """B7. For each recipient: the obligation arose, is not excused, and no response went to it in time."""
        if self.arises is False:
            return {}
        due = self._due()
        recipients = self._recipients()
        self.evaluator.budget.spend(len(recipients))
        answered: Truths = dict.fromkeys([ANYONE, *recipients], False)
        for response, answers in self._responses(due):
            self.evaluator.budget.spend(1 + len(response.message.to))
            if answers is None:
                self.doubt = self.doubt or response.doubt
            blind = "to" in response.message.unknown
            for name in answered if blind else answered.keys() & {ANYONE, *response.message.to}:
                answered[name] = some([answered[name], answers])
            if all(answered.values()):
                break
        unmet = self._unmet(recipients, answered, due)
        self.met = some(unmet.values()) is False
        if self.met:
            return unmet
        # B10. If the true deadline is past the span's `end`, the period is pending, and needs no excuse.
        straddles = self.occasion.moved and self.deadline.earliest < end <= self.deadline.latest
        closes = replace(due, latest=Moment(end, LAST + 1)) if straddles else due
        binding = every([self.arises, self._still_held(due), opposite(self._excused(closes, recipients))])
        return {name: every([binding, truth]) for name, truth in unmet.items()}

    def _due(self) -> Event:
        """The deadline, which comes after all else at its time."""
        latest = min(self.deadline.latest + self.history.extension(self.start, self.allowed), NEVER)
        places = Places(self.start.places.first + 1, LAST)
        return Event(self.start.message, Moment(self.deadline.earliest, LAST + 1), Moment(latest, LAST + 1), places)

    def _still_held(self, due: Event) -> Truth:
        """B7. A recurring duty ends with its revision. One that has arisen stands while each new revision keeps it.

        Whether a revision that drops or eases it lifts what has already arisen is left open.
        """
        tenure = self.occasion.tenure
        held = tenure.ended is None or opposite(precedes(tenure.ended, due))
        if held or self.duty.trigger is None:
            return held
        self.evaluator.budget.spend(len(self.history.tenures))
        later = (each for each in self.history.tenures if precedes(tenure.began, each.began) is not False)
        meanwhile = (each.revision for each in later if precedes(each.began, due) is not False)
        if all(_keeps(each.registry, tenure.revision.registry, self.duty) for each in meanwhile):
            return True
        self.doubt = self.doubt or Doubt.REVISED
        return None

    def _responses(self, due: Event) -> Iterator[tuple[Event, Truth]]:
        """Each of the holder's messages that may be a response, and whether it is one."""
        duty, start, evaluator = self.duty, self.start, self.evaluator
        if self.occasion.supposed:
            return
        if start.latest.time >= NEVER:  # It may have arrived after any response.
            yield start, None
            return
        since = min(start.earliest, self._trigger_sent())
        self.history.reach(duty.kind, since.time)
        sent = evaluator.matching(
            "sent",
            duty.kind,
            duty,
            lambda event: tuple(map(event.message.read, duty.fields)),
            tuple(self.fields.values()),
        )
        unsaid = LONG_AGO if self.history.trusts_recorder else self.history.waits_unsaid_until
        for event in evaluator.overlapping(sent, since, max(due.latest, Moment(unsaid, LAST))):
            evaluator.budget.spend(1)
            in_time = _by(event, due)
            if in_time is False and duty.trigger and not event.many and event.latest.time <= unsaid:
                in_time = None  # Its holder may have been waiting for the recorder ever since the start.
            timely = every([self._follows_start(event), in_time])
            if (
                timely is not False
                and (answers := every([timely, event.sure or None, self.matches(event)])) is not False
            ):
                if timely is None:
                    self.doubt = self.doubt or event.doubt or Doubt.TIME
                yield event, answers

    def _trigger_sent(self) -> Moment:
        trigger = self.start.message
        if self.duty.trigger is None or self.start.sent or not trigger.recorded:
            return self.start.earliest
        return Moment(min(trigger.times), FIRST)

    def _follows_start(self, event: Event) -> Truth:
        """A holder may have answered a message before it came to sign the receipt, so that leaves the matter open."""
        follows, sent = precedes(self.start, event), self._trigger_sent()
        if follows is False and sent < self.start.earliest:
            crossed = (event.latest.time, event.message.position) > (sent.time, self.start.message.position)
            return None if crossed else False
        return follows

    def _recipients(self) -> Truths:
        """B8. Who must be told, and whether that is certain."""
        to, governance = self.duty.to, self.history.evidence.governance
        if isinstance(to, Node):
            if (name := self.evaluator.value(to, self.env)) is None:
                return dict.fromkeys([ANYONE, *governance.principals])
            enrolled = name in governance.principals and self._enrolled(governance.principals[name])
            return {ANYONE: None} if enrolled is False else {name: enrolled}  # No message reaches a stranger.
        peers = (peer for peer in governance.roles.get(to or "", []) if peer.name != self.history.holder)
        held: Truths = {peer.name: truth for peer in peers if (truth := self._enrolled(peer)) is not False}
        return held if any(held.values()) else {ANYONE: True, **held}

    def _enrolled(self, peer: Principal) -> Truth:
        counts = self._is_active(peer, self.start.earliest.time)
        if counts and self.occasion.moved and not self._is_active(peer, self.occasion.tenure.began.earliest.time):
            self.doubt = self.doubt or Doubt.PHASE
            return None  # B10. It may have come only after the true start.
        return counts

    def _is_active(self, peer: Principal, earliest: int) -> Truth:
        """From this time until the start's latest."""
        latest = self.start.latest.time
        if any(earliest < stamp.times.recorded <= latest and not keys for stamp, keys in peer.keys):
            return None
        if peer.active(earliest):
            return True
        return None if any(earliest < stamp.times.recorded <= latest for stamp, _ in peer.keys) else False

    def _unmet(self, recipients: Truths, answered: Truths, due: Event) -> Truths:
        """B8. The operator enrols whom it likes. To leave out a holder of a role is a breach only if one knew of it."""
        unmet = {name: every([owed, opposite(answered[name])]) for name, owed in recipients.items()}
        if not isinstance(self.duty.to, str) or answered[ANYONE] is False or self.history.trusts_recorder:
            return unmet
        for name in [name for name, truth in unmet.items() if truth and name != ANYONE]:
            if not self.history.acquaintance.knew_of(name, self.duty.to, self.start, due):
                unmet[name], self.doubt = at_most_open(unmet[name]), self.doubt or Doubt.RECIPIENT
        return unmet

    def _excused(self, due: Event, recipients: Truths) -> Truth:
        """`unless` is read as the period opens and as it closes, of the required message as if sent then."""
        duty, start = self.duty, self.start
        if duty.unless.op == "const":
            return bool(duty.unless.data)
        # Who holds a role is the operator's word. It could take an excuse away by enrolling or revoking somebody.
        known = all(recipients.values()) and (self.history.trusts_recorder or not isinstance(duty.to, str))
        to = tuple(name for name in recipients if name != ANYONE) if known else None
        cited = ([start.message] if start.message.id else None) if duty.trigger else []
        excuses = []
        for moment in self._moments_of_excuse(due):
            required = self.required(Interval(moment.earliest.time, moment.latest.time), to)
            then = replace(moment, message=required, sent=True)
            excuses.append(self.evaluator.value(duty.unless, self.env | {duty.var: then, NOW: Now(then, cited)}))
        if self.occasion.moved and excuses == [None]:
            self.doubt = self.doubt or Doubt.PHASE
        return some(excuses)

    def _moments_of_excuse(self, due: Event) -> list[Event]:
        start, within = self.start, int(self.duty.within * SECOND)
        if self.occasion.moved:  # The true period that ends within this one may open a whole period before it.
            return [
                Event(start.message, Moment(start.earliest.time + self.allowed - 2 * within, FIRST - 1), due.latest)
            ]
        if self.occasion.period == 1:
            earliest, latest = (moment._replace(place=moment.place + 1) for moment in (start.earliest, start.latest))
            return [Event(start.message, earliest, latest, Places(start.places.first + 1, start.places.last + 1)), due]
        earliest, latest = (Moment(time - within, FIRST - 1) for time in self.deadline)
        return [Event(start.message, earliest, latest, due.places), due]


def _keeps(new: Registry, old: Registry, duty: Obligation) -> bool:
    """B7. Whether a revision asks for the same message on the same terms, and allows no more time."""
    kept = next((each for each in new.duties if each.name == duty.name), None)
    if not isinstance(kept, Obligation) or kept.within > duty.within:
        return False
    return _terms(new, duty) == _terms(old, duty)


def _terms(registry: Registry, duty: Obligation) -> object:
    core = registry.core
    terms = {key: part for key, part in core["duties"][duty.name].items() if key not in ("text", "guards", "within")}
    kind = registry.kind(duty.kind)
    return terms, core["tables"], kind.by, kind.fields


def _by(event: Event, due: Event) -> Truth:
    if event.latest.time <= due.earliest.time:
        return True
    return False if event.earliest.time > due.latest.time else None


def _sendable(value: Any) -> Any:
    """No field can hold a number such as 1/3, so a demand for one is left open, not held against anyone."""
    numbers = value if isinstance(value, tuple) else [value]
    fits = all(10**40 % n.denominator == 0 and abs(n) < 10**40 for n in numbers if isinstance(n, Fraction))
    return value if fits and not isinstance(value, Range) else None
