"""Whether each principal kept its duties (spec/duties.md).

A `Holder` is given its own messages and receipts and nothing else of the log, so nobody else can put it in breach.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

from audita_check.budget import Budget
from audita_check.duties.evaluate import Instant, Scope, Seen, Truth, agreed, every, some
from audita_check.duties.history import END, Sighting, as_sent, receptions
from audita_check.duties.obligation import ANYONE, Occasion, Reading, Truths
from audita_check.duties.wary import Wary
from audita_check.encoding import SECOND
from audita_check.record.evidence import Evidence, Message
from audita_check.record.governance import Principal, Revision
from audita_check.registry.declarations import Duty, Obligation, Prohibition
from audita_check.registry.expressions import NOW, binders


class Span(NamedTuple):
    """The part of a log that is judged."""

    start: int
    end: int
    """In nanoseconds. A deadline at or after `end` is pending."""
    messages: Sequence[Message]
    before: int
    """A message counts as unacknowledged if it has no receipt before this position."""


@dataclass(eq=False)
class Case:
    """One duty, on one occasion."""

    duty: Duty
    holder: str
    message: Message | None
    """What a prohibition judges, or what started an obligation's time running."""
    breached: Truth
    required: Message | None = None
    """The message that an obligation asks for, timed at the deadline."""
    owed: Truths = field(default_factory=dict)
    """For each recipient, whether that message was omitted."""
    met: bool = False
    pending: bool = False
    """Both are as the recorder's clock has it."""
    period: int = 1
    recurs: bool = False
    """Whether another period of a recurring obligation may follow."""

    @property
    def key(self) -> Hashable:
        """B9. An omission with another deadline, other fields or other recipients is another breach."""
        owed = tuple(name for name, truth in self.owed.items() if truth is not False)
        terms = self.required and (self.required.times[0], tuple(self.required.fields.values()), owed)
        return self.duty, self.holder, self.message, terms


def holders(evidence: Evidence, budget: Budget, unread: Sequence[tuple[str, Message]] = ()) -> dict[str, "Holder"]:
    sent: dict[str, list[Message]] = defaultdict(list)
    for message in evidence.messages.values():
        sent[message.author].append(message)
    received = receptions(evidence, unread)
    return {
        name: Holder(principal, sent[name], list(received[name].values()), evidence, budget)
        for name, principal in evidence.governance.principals.items()
    }


def cases(everyone: dict[str, "Holder"], span: Span) -> list[Case]:
    """Every occasion on which a duty applied in the span."""
    found = [case for message in span.messages for case in everyone[message.author].judge(message)]
    return found + [case for holder in everyone.values() for case in holder.obligations(span)]


class Holder:
    def __init__(
        self, principal: Principal, sent: list[Message], received: list[Sighting], evidence: Evidence, budget: Budget
    ) -> None:
        self.principal, self.evidence, self.budget = principal, evidence, budget
        self.sightings: dict[tuple[str, str], list[Sighting]] = defaultdict(list)
        for message in sent:
            self.sightings["sent", message.kind].append(as_sent(message))
        for sighting in received:
            self.sightings["received", sighting[0].message.kind].append(sighting)
        self.scopes = [Scope(evidence, budget, clock, self._pools(clock), principal.name) for clock in (0, 1)]
        spans = [(seen.moment[0] - seen.earliest[0], seen.message.kind) for _, seen in received if seen.earliest]
        self.presumed = {kind for _, kind in spans}
        self.wary: list[Scope] = [
            Wary(evidence, budget, clock, self._pools(clock, True), principal.name, longest=max([(0, ""), *spans])[0])
            for clock in ((0, 1) if spans or evidence.outages else ())
        ]

    def _pools(self, clock: int, wary: bool = False) -> dict[tuple[str, str], list[Seen]]:
        return {
            key: sorted((each[clock] for each in sightings if wary or each[0].sure), key=lambda seen: seen.moment)
            for key, sightings in self.sightings.items()
        }

    def duties(self, revision: Revision) -> list[Duty]:
        """B2. A principal holds the duties of its roles, in the revisions that it signed."""
        if revision.id not in self.principal.accepted:
            return []
        self.budget.spend(len(revision.registry.duties))
        return [duty for duty in revision.registry.duties if duty.role in self.principal.roles]

    def _confirm(self, found: Truths, read: Callable[[Scope], Truths], supposed: Message | None) -> Truths:
        """B4. What is true stays so only if it is true on both clocks whenever each presumed message arrived."""
        for scope in _supposing(self.wary, supposed):
            if any(found.values()):
                certain = read(scope)
                found = {key: truth and (certain.get(key) or None) for key, truth in found.items()}
        return found

    def judge(self, message: Message, supposed: Message | None = None) -> Iterator[Case]:
        """B3. The prohibitions on one of the holder's messages, perhaps had it also received `supposed`."""
        for duty in self.duties(message.revision):
            if isinstance(duty, Prohibition) and duty.kind == message.kind:
                yield Case(duty, self.principal.name, message, self._forbids(duty, message, supposed))

    def _forbids(self, duty: Prohibition, message: Message, supposed: Message | None) -> Truth:
        cited, sighting = [self.evidence.messages[id] for id in message.cites], as_sent(message)

        def read(scope: Scope) -> Truths:
            seen = sighting[scope.clock]
            return {ANYONE: scope.value(duty.when, {duty.var: seen, NOW: Instant(seen.moment, cited)})}

        found: Truth = agreed(read(scope)[ANYONE] for scope in _supposing(self.scopes, supposed))
        # The wary reading is slower, and gives the same unless the duty reads something that is in doubt.
        if found and (self.evidence.outages or any(binder.of in self.presumed for binder in binders([duty.when]))):
            return self._confirm({ANYONE: found}, read, supposed)[ANYONE]
        return found

    def obligations(self, span: Span) -> Iterator[Case]:
        """B5. Each obligation whose deadline is not before the span."""
        revisions = self.evidence.governance.revisions
        for revision, later in zip(revisions, [*revisions[1:], None], strict=True):
            accepted = self.principal.accepted.get(revision.id)
            if accepted is None or (later and later.sealed.times[0] < span.start):
                continue
            for duty in self.duties(revision):
                if not isinstance(duty, Obligation):
                    continue
                source, kind = (duty.trigger.source, duty.trigger.kind) if duty.trigger else ("sent", duty.kind)
                earliest = span.start - int(duty.within * SECOND)
                self.evidence.reach(kind, max(earliest, accepted.times[0]))
                self.budget.spend(len(self.sightings[source, kind]))
                starts: list[Sighting | None] = [
                    sighting
                    for sighting in sorted(self.sightings[source, kind], key=lambda each: each[0].message.position)
                    if earliest <= sighting[0].moment[0] <= span.end
                    and accepted.position < sighting[0].moment[1] < (later.sealed.position if later else END)
                ]
                outset = [(max(earliest, time), accepted.position) for time in accepted.times]
                for sighting in starts if duty.trigger else [None, *starts]:
                    begins = [seen.moment for seen in sighting] if sighting else outset
                    yield from self._periods(Occasion(duty, revision, sighting, begins), later, span.end)

    def _periods(self, occasion: Occasion, later: Revision | None, end: int) -> Iterator[Case]:
        """B8. A recurring obligation falls due again after each period that passes without its message."""
        for period in count(1):
            case = self._decide(occasion, period, end)
            if case is None or case.required is None:
                return
            deadline = case.required.times[0]
            if self._in_doubt(occasion, case.required.times, later):
                case.owed = {name: owed and None for name, owed in case.owed.items()}
                case.breached = some(case.owed.values())
            yield case
            ended = (later and later.sealed.times[0] <= deadline) or not self.principal.active((deadline, END))
            if not case.recurs or deadline >= end or ended:
                return

    def _in_doubt(self, occasion: Occasion, deadline: tuple[int, int], later: Revision | None) -> bool:
        """B7. The response may still be on its way, or the operator may have made it impossible to record."""
        limit = deadline[0] + self.evidence.governance.grace
        opens = deadline[0] - int(occasion.duty.within * SECOND)
        if earliest := occasion.sighting and occasion.sighting[0].earliest:
            accepted, opens = self.principal.accepted[occasion.revision.id], earliest[0]
            if earliest < (accepted.times[0], accepted.position):
                return True
        if (
            (later and later.sealed.times[0] <= limit)
            or any(opens <= stamp.times[0] <= limit for stamp, _ in self.principal.keys[1:])
            or (self.evidence.resumed is not None and opens <= self.evidence.resumed + self.evidence.governance.grace)
        ):
            return True
        moved_on = self.evidence.clocks.get(self.principal.name, -1) > deadline[1]
        # With no message to start from, the signed period may lie beyond all that a slow clock has reached.
        sent = self.sightings["sent", occasion.duty.kind]
        lags = occasion.sighting is None and bool(sent) and sent[-1][0].moment[0] > deadline[0]
        return not moved_on and (lags or self.evidence.times[self.evidence.last] <= limit)

    def responses(self, supposed: Message, end: int) -> Iterator[Case]:
        """S6. What the holder would have had to send, had it received a message that was never sent."""
        accepted, sighting = self.principal.accepted.get(supposed.revision.id), as_sent(supposed)
        for duty in self.duties(supposed.revision) if accepted and accepted.times[0] <= supposed.times[0] else ():
            if isinstance(duty, Obligation) and duty.trigger and duty.trigger[1:3] == ("received", supposed.kind):
                occasion = Occasion(duty, supposed.revision, sighting, [seen.moment for seen in sighting], supposed)
                if case := self._decide(occasion, 1, end):
                    yield case

    def _decide(self, occasion: Occasion, period: int, end: int) -> Case | None:
        """B6. Read the obligation on each clock, and keep what the two agree on."""
        duty, name, supposed = occasion.duty, self.principal.name, occasion.supposed
        if not self.principal.active(occasion.begins[0]):
            return None
        readings = [Reading(occasion, period, scope) for scope in _supposing(self.scopes, supposed)]
        if all(reading.arises is False for reading in readings):
            return None
        unmet = [reading.unmet() for reading in readings]
        owed = {
            recipient: agreed(
                every([reading.deadline < end, answers.get(recipient, False)])
                for reading, answers in zip(readings, unmet, strict=True)
            )
            for recipient in sorted({*unmet[0], *unmet[1]})
        }
        owed = self._confirm(owed, lambda scope: Reading(occasion, period, scope).unmet(), supposed)
        drafts = [reading.required for reading in readings]
        if some(owed.values()) is not False:
            drafts += [Reading(occasion, period, scope).required for scope in _supposing(self.wary, supposed)]
        required = replace(drafts[0], fields={key: agreed(d.fields[key] for d in drafts) for key in duty.fields})
        breached = some(owed.values())
        pending = breached is False and some(unmet[0].values()) is not False
        message = occasion.sighting[0].message if occasion.sighting else None
        recurs = not (duty.trigger or readings[0].met or readings[0].arises is False)
        return Case(duty, name, message, breached, required, owed, readings[0].met, pending, period, recurs)


def _supposing(scopes: list[Scope], message: Message | None) -> list[Scope]:
    return [replace(scope, supposed=as_sent(message)[scope.clock]) for scope in scopes] if message else scopes
