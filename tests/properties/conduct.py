"""The oracle, part 1: who breached what. A truth is True, False, or None where it is an open question."""

from dataclasses import dataclass
from itertools import product
from math import inf
from typing import NamedTuple

from tests.properties.incidents import CLOCKS, RECORDER, SIGNED, Message, Receipt


def agreed(on_recorder, on_signed):
    return on_recorder if on_recorder == on_signed else None


def either(truths):
    truths = list(truths)
    return True if True in truths else None if None in truths else False


class Held(NamedTuple):
    """A message in somebody's history, on one clock."""

    seen: int
    order: float
    message: Message
    own: bool


@dataclass
class Past:
    """All that a duty may read."""

    held: list
    now: int
    clock: int

    def received(self, kind, within=inf):
        return [h.message for h in self.held if not h.own and h.message.kind == kind and self.now - h.seen <= within]

    def received_after(self, kind, earlier):
        place = next(h[:2] for h in self.held if h.message is earlier)
        return [h.message for h in self.held if not h.own and h.message.kind == kind and h[:2] > place]

    def sent(self, kind, within=inf):
        return [h.message for h in self.held if h.own and h.message.kind == kind and self.now - h.seen <= within]

    def time(self, message):
        return message.times[self.clock]


@dataclass(eq=False)
class Debt:
    """A message that an obligation required, and to whom it is owed. The recipient None is nobody in particular."""

    duty: object
    holder: str
    cause: object  # the trigger, or the start and period of a recurring duty
    fields: dict
    deadlines: tuple
    owed: dict

    @property
    def truth(self):
        return either(self.owed.values())


class Span:
    """The window of an incident, and the part of the log that bears on it."""

    def __init__(self, incident):
        self.incident, self.rules, report = incident, incident.rules, incident.report
        self.harm = self.rules.harms[report.kind]
        signed = report.times[SIGNED]
        self.end = min(self.harm.at(report, signed) if self.harm.at else signed, report.times[RECORDER])
        self.start = self.end - self.harm.window

        at = incident.events.index(report)
        self.events, self.last = incident.events, incident.ends
        for index, event in enumerate(incident.events[at:], at):
            if event.times[RECORDER] >= report.times[RECORDER] + incident.grace:
                self.events, self.last = incident.events[: max(index, at + 1)], event.times[RECORDER]
                break
        self.order = {event: index for index, event in enumerate(self.events)}

        self.window, reached = [], set(report.cites)
        for message in reversed(self.events[:at]):
            if isinstance(message, Message) and message.times[RECORDER] >= self.start:
                acted_on = message in reached and not self.harm.at
                if min(message.times) <= self.end or acted_on:
                    self.window.insert(0, message)
                    if message in reached:
                        reached.update(message.cites)
        later = [event for event in self.events[at + 1 :] if isinstance(event, Message)]
        slow = self.rules.safeguards or self.rules.delivered
        self.too_soon = bool(slow) and self.last < report.times[RECORDER] + incident.grace
        self.held_back = [m for m in later if m.kind in self.rules.safeguards and m.times[SIGNED] < self.end]


class Conduct:
    """One principal's duties. With `attentive`, as if it had received at once whatever it never acknowledged."""

    def __init__(self, span, holder, attentive=False):
        self.span, self.holder = span, holder
        role = span.incident.roles[holder]
        self.prohibitions = [duty for duty in span.rules.prohibitions if duty.role == role]
        self.obligations = [duty for duty in span.rules.obligations if duty.role == role]
        earlier = span.events[: span.order[span.incident.report]]
        timely = [event for event in earlier if not span.harm.at or event.times[RECORDER] <= span.end]
        acknowledged = {event.message for event in timely if event.author == holder and isinstance(event, Receipt)}
        self.unheard = [e for e in earlier if isinstance(e, Message) and holder in e.to and e not in acknowledged]
        self.history = [self._history(clock, attentive) for clock in CLOCKS]
        self.soonest = [self._soonest(clock, attentive) for clock in CLOCKS]

    def _history(self, clock, attentive):
        span, places = self.span, {}
        for order, event in enumerate(span.events):
            if event.author == self.holder:
                message = event if isinstance(event, Message) else event.message
                places.setdefault(message, []).append((event.times[clock], order))
            elif isinstance(event, Message) and self.holder in event.to:
                if event.kind in span.rules.delivered:
                    # A signed clock may run ahead by the grace.
                    slack = span.incident.grace if clock == SIGNED else 0
                    due = event.times[RECORDER] + span.rules.delivered[event.kind] + slack
                    places.setdefault(event, []).append((due, order))
                if attentive and event in self.unheard:
                    places.setdefault(event, []).append((event.times[RECORDER], order))
        return {m: Held(*min(options), m, m.author == self.holder) for m, options in places.items()}

    def past(self, clock, now, order, unsent=None):
        """What came before this place. An unsent message is taken as received before all else at its time."""
        held = list(self.history[clock].values())
        if unsent:
            held.append(Held(unsent.times[clock], -1, unsent, False))
        return Past([h for h in held if (h.seen, h.order) < (now, order)], now, clock)

    def forbidden(self, message, unsent=None):
        """For each prohibition on one of its own messages, whether the message breaches it."""
        duties = [duty for duty in self.prohibitions if duty.kind == message.kind]
        pasts = [self.past(c, message.times[c], self.span.order[message], unsent) for c in CLOCKS] if duties else []
        truths = {duty: agreed(*(duty.when(message, past) for past in pasts)) for duty in duties}
        for duty in (duty for duty in duties if truths[duty]):
            place = self.span.order[message]
            pasts = (past for c in CLOCKS for past in self._possible_pasts(c, message.times[c], place, unsent))
            truths[duty] = all(duty.when(message, past) for past in pasts) or None
        return truths

    def _possible_pasts(self, clock, now, order, unsent):
        """Try each message whose arrival is only presumed as soon as it can be, as late, and just before now."""
        options = []
        for message, soonest in self.soonest[clock].items():
            latest, lately = self.history[clock][message][:2], (now, order - 0.5)
            places = [soonest, latest, *([lately] if soonest < lately < latest else [])]
            options.append([Held(*place, message, False) for place in places])
        known = [h for h in self.past(clock, now, order, unsent).held if h.message not in self.soonest[clock]]
        for chosen in product(*options):
            yield Past(known + [h for h in chosen if h[:2] < (now, order)], now, clock)

    def _soonest(self, clock, attentive):
        """A message can outrun its own entry by the grace, and a signed clock can be as far behind."""
        span, grace, found = self.span, self.span.incident.grace, {}
        receipts = {
            e.message: e.times[SIGNED] for e in span.events if isinstance(e, Receipt) and e.author == self.holder
        }
        for message, held in self.history[clock].items():
            if self.holder in message.to and message.kind in span.rules.delivered and not held.own:
                sealed = message.times[RECORDER]
                dated = receipts.get(message, inf) <= sealed + span.rules.delivered[message.kind] + grace
                if not dated and not (attentive and message in self.unheard):
                    lead = 2 * grace if clock == SIGNED else grace
                    found[message] = sealed - lead, -1 if grace else span.order[message]
        return found

    def _deemed(self, held):
        """It counts as received without a receipt, so it may have arrived as soon as it was sealed."""
        return not held.own and held.order == self.span.order[held.message]

    def debts(self):
        found = []
        for duty in self.obligations:
            for cause, trigger, places, periods in self._occasions(duty):
                debt = self._debt(duty, cause, trigger, places, periods)
                if places[RECORDER][0] <= self.span.end and debt.deadlines[RECORDER] >= self.span.start:
                    unbound = self.soonest[RECORDER].get(trigger, (inf, 0)) <= (self.span.incident.begins, -1)
                    if unbound or self._response_may_be_on_its_way(debt):
                        debt.owed = {to: False if owed is False else None for to, owed in debt.owed.items()}
                    found.append(debt)
        return [debt for debt in found if debt.truth is not False]

    def debts_if_sent(self, unsent):
        """What an unsent message would have obliged it to send."""
        places = [(time, -1) for time in unsent.times]
        duties = [duty for duty in self.obligations if duty.trigger == unsent.kind and duty.where(unsent)]
        return [self._debt(duty, unsent.id, unsent, places, 1, unsent) for duty in duties]

    def _places(self, message):
        return [self.history[clock][message][:2] for clock in CLOCKS]

    def _occasions(self, duty):
        span = self.span
        if duty.trigger:
            for message, held in self.history[RECORDER].items():
                if message.kind == duty.trigger and not held.own and duty.where(message):
                    yield message.id, message, self._places(message), 1
            return
        first = max(span.incident.begins, span.start - duty.within)
        sent = [h for h in self.history[RECORDER].values() if h.own and h.message.kind == duty.kind]
        starts = [[(first, -1)] * 2] + [self._places(h.message) for h in sent if h.seen >= first]
        for places in starts:
            began = places[RECORDER]
            met = min((h.seen for h in sent if h[:2] > began), default=inf)
            periods = 1
            while (opens := began[0] + (periods - 1) * duty.within) <= span.end and (periods == 1 or opens < met):
                yield (began, periods), None, places, periods
                periods += 1

    def _debt(self, duty, cause, trigger, places, periods, unsent=None):
        fields = duty.fields(trigger)
        deadlines = tuple(seen + periods * duty.within for seen, _ in places)
        recipients = [name for name, role in self.span.incident.roles.items() if role == duty.to] or [None]

        def answered(to, responses):
            return any(fields.items() <= r.fields.items() and (to is None or to in r.to) for r in responses)

        def owed(to, clock):
            (seen, order), deadline = places[clock], deadlines[clock]
            deemed = trigger and not unsent and self._deemed(self.history[clock][trigger])
            responses = [
                h.message
                for h in self.history[clock].values()
                if h.own and h.message.kind == duty.kind and h.seen <= deadline
                if (order < h.order if deemed else (seen, order) < h[:2])
            ]
            if deadline >= self.span.end or (answered(to, responses) and not unsent):
                return False
            moments = [(seen, order + 0.5), (deadline, inf)]
            return not any(duty.unless(trigger, self.past(clock, *moment, unsent)) for moment in moments)

        truths = {to: agreed(owed(to, RECORDER), owed(to, SIGNED)) for to in recipients}
        for clock, to in product(CLOCKS, recipients):
            if truths[to] and trigger in self.soonest[clock]:
                own = (h for h in self.history[clock].values() if h.own and h.message.kind == duty.kind)
                early = (h.message for h in own if self.soonest[clock][trigger] < h[:2] and h.seen <= deadlines[clock])
                truths[to] = not answered(to, early) or None
        return Debt(duty, self.holder, cause, fields, deadlines, truths)

    def _response_may_be_on_its_way(self, debt):
        span = self.span
        spoke_since = any(e.author == self.holder and e.times[SIGNED] > debt.deadlines[SIGNED] for e in span.events)
        from_outset = not debt.duty.trigger and debt.cause[0][1] == -1
        lags = from_outset and any(
            h.own and h.message.kind == debt.duty.kind and h.seen > debt.deadlines[RECORDER]
            for h in self.history[RECORDER].values()
        )
        return (lags or span.last <= debt.deadlines[RECORDER] + span.incident.grace) and not spoke_since

    def breaches(self):
        """The truth of each breach that is not false, by duty and by message or occasion."""
        found = {}
        for debt in self.debts():
            recipients = frozenset(to for to, owed in debt.owed.items() if owed is not False)
            found[debt.duty, (debt.cause, debt.deadlines[RECORDER], recipients)] = debt.truth
        for message in self.span.window:
            if message.author == self.holder:
                found |= {(duty, message): truth for duty, truth in self.forbidden(message).items()}
        return {breach: truth for breach, truth in found.items() if truth is not False}
