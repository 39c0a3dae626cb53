"""Whether each principal kept its duties (spec/duties.md).

A `Holder` is given its own messages and receipts and nothing else of the log, so nobody else can put it in breach.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import count
from typing import Any, NamedTuple

from .arrival import Wary
from .evaluate import LONG_AGO, Budget, Env, Instant, Scope, Seen, Truth, agreed, every, opposite, some
from .evidence import Evidence, Message
from .expressions import NOW, Node, binders
from .governance import Principal, Revision
from .registry import Duty, Obligation, Prohibition
from .wire import SECOND

END = 2**63
"""Breaks a tie in time after every position in a log."""
ANYONE = ""
"""The recipient of a required message that is owed to nobody in particular."""

Sighting = tuple[Seen, ...]
"""One message, as a holder saw it on each of the two clocks."""
Truths = dict[str, Truth]
"""By recipient."""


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
    def key(self) -> tuple[Duty, str, Message | None, int | None]:
        """B9. An omission with another deadline is another breach."""
        return self.duty, self.holder, self.message, self.required.times[0] if self.required else None


def holders(evidence: Evidence, budget: Budget, unread: Sequence[tuple[str, Message]] = ()) -> dict[str, "Holder"]:
    """B1. Each recipient and message in `unread` counts as received when sent (B9)."""
    sent: dict[str, list[Message]] = defaultdict(list)
    received: dict[str, dict[Message, Sighting]] = defaultdict(dict)
    for holder, message, stamp in evidence.receipts:
        received[holder][message] = tuple(Seen((time, stamp.position), message) for time in stamp.times)
    for message in evidence.messages.values():
        sent[message.author].append(message)
    for name, message, delay, bound in _deliveries(evidence):
        if (receipt := received[name].get(message)) is None or bound:
            received[name][message] = _delivered(evidence, message, delay, receipt, bound)
    for name, message in unread:
        at_once = (Seen((message.times[0], message.position), message),) * 2
        received[name][message] = _sooner(received[name].get(message, at_once), at_once)
    return {
        name: Holder(principal, sent[name], list(received[name].values()), evidence, budget)
        for name, principal in evidence.governance.principals.items()
    }


def _deliveries(evidence: Evidence) -> Iterator[tuple[str, Message, int, bool]]:
    """Each addressee of a `delivered` message, with the delay and whether it had by then agreed to that."""
    for message in evidence.messages.values():
        if (delay := message.revision.registry.kind(message.kind).delivered) is not None:
            for name in message.to:
                accepted = evidence.governance.principals[name].accepted.get(message.revision.id)
                if name != message.author and accepted:
                    yield name, message, int(delay * SECOND), accepted.position < message.position


def _delivered(evidence: Evidence, message: Message, delay: int, receipt: Sighting | None, sure: bool) -> Sighting:
    """B1. The sender's own clock could be set to frame the recipient, so both bounds come from the recorder's.

    The message may have reached the recipient `grace` before it reached the log, and a signed clock may be as far out.
    """
    sealed, position, grace = message.times[0], message.position, evidence.governance.grace
    due = tuple(Seen((sealed + delay + skew, position), message) for skew in (0, grace))
    if receipt and receipt[1].moment[0] <= due[1].moment[0]:
        return _sooner(receipt, due)
    early = [(sealed - grace - skew, -1 if grace else position) for skew in (0, grace)]
    if evidence.resumed is not None and sealed <= evidence.resumed + grace:
        early = [(LONG_AGO, -1)] * 2
    return tuple(Seen(seen.moment, message, moment, sure) for seen, moment in zip(due, early, strict=True))


def _sooner(one: Sighting, other: Sighting) -> Sighting:
    return tuple(Seen(min(a.moment, b.moment), a.message) for a, b in zip(one, other, strict=True))


def unacknowledged(evidence: Evidence, before: int, sent_before: int = END) -> list[tuple[str, Message]]:
    """Each recipient and message with no receipt before a position, where the evidence would show one."""
    acknowledged = {(holder, message) for holder, message, stamp in evidence.receipts if stamp.position < before}
    return [
        (name, message)
        for message in evidence.messages.values()
        if message.position < sent_before
        and (message.position >= evidence.first or message.times[0] > evidence.since.get(message.kind, -1))
        for name in message.to
        if name != message.author and (name, message) not in acknowledged
    ]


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
            self.sightings["sent", message.kind].append(_as_sent(message))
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
        cited, sighting = [self.evidence.messages[id] for id in message.cites], _as_sent(message)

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
                    yield from self._periods(_Occasion(duty, revision, sighting, begins), later, span.end)

    def _periods(self, occasion: "_Occasion", later: Revision | None, end: int) -> Iterator[Case]:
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

    def _in_doubt(self, occasion: "_Occasion", deadline: tuple[int, int], later: Revision | None) -> bool:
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
        accepted, sighting = self.principal.accepted.get(supposed.revision.id), _as_sent(supposed)
        for duty in self.duties(supposed.revision) if accepted and accepted.times[0] <= supposed.times[0] else ():
            if isinstance(duty, Obligation) and duty.trigger and duty.trigger[1:3] == ("received", supposed.kind):
                occasion = _Occasion(duty, supposed.revision, sighting, [seen.moment for seen in sighting], supposed)
                if case := self._decide(occasion, 1, end):
                    yield case

    def _decide(self, occasion: "_Occasion", period: int, end: int) -> Case | None:
        """B6. Read the obligation on each clock, and keep what the two agree on."""
        duty, name, supposed = occasion.duty, self.principal.name, occasion.supposed
        if not self.principal.active(occasion.begins[0]):
            return None
        readings = [_Reading(occasion, period, scope) for scope in _supposing(self.scopes, supposed)]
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
        owed = self._confirm(owed, lambda scope: _Reading(occasion, period, scope).unmet(), supposed)
        drafts = [reading.required for reading in readings]
        if some(owed.values()) is not False:
            drafts += [_Reading(occasion, period, scope).required for scope in _supposing(self.wary, supposed)]
        required = replace(drafts[0], fields={key: agreed(d.fields[key] for d in drafts) for key in duty.fields})
        breached = some(owed.values())
        pending = breached is False and some(unmet[0].values()) is not False
        message = occasion.sighting[0].message if occasion.sighting else None
        recurs = not (duty.trigger or readings[0].met or readings[0].arises is False)
        return Case(duty, name, message, breached, required, owed, readings[0].met, pending, period, recurs)


def _as_sent(message: Message) -> Sighting:
    return tuple(Seen((time, message.position), message) for time in message.times)


def _supposing(scopes: list[Scope], message: Message | None) -> list[Scope]:
    return [replace(scope, supposed=_as_sent(message)[scope.clock]) for scope in scopes] if message else scopes


class _Occasion(NamedTuple):
    duty: Obligation
    revision: Revision
    sighting: Sighting | None
    """The trigger, or the last message that met a recurring obligation, or None if it has not been met yet."""
    begins: list[tuple[int, int]]
    supposed: Message | None = None
    """The trigger again, if it was never sent. Then no actual message answers it."""


class _Reading:
    """One obligation, on one clock."""

    def __init__(self, occasion: _Occasion, period: int, scope: Scope) -> None:
        self.occasion, self.duty, self.scope = occasion, occasion.duty, scope
        duty, seen = self.duty, occasion.sighting[scope.clock] if occasion.sighting else None
        scope.budget.spend(50)
        self.begins = occasion.begins[scope.clock]
        self.earliest = scope.earliest(seen) if seen else self.begins
        recorded, signed = (begins[0] + period * int(duty.within * SECOND) for begins in occasion.begins)
        self.deadline = signed if scope.clock else recorded
        self.met = False
        self.cited = [seen.message] if seen and duty.trigger else []
        self.env: Env = {NOW: Instant(self.begins, (), self.earliest)}
        if duty.trigger:
            self.env[duty.trigger.var] = seen
        fields = {key: _sendable(scope.value(node, self.env)) for key, node in duty.fields.items()}
        cites = tuple(message.id for message in self.cited)
        self.required = Message(
            "", duty.name, -1, (recorded, signed), scope.holder, duty.kind, (), cites, fields, occasion.revision
        )
        if duty.trigger:
            self.arises = scope.value(duty.trigger.where, self.env)
        else:
            self.arises = seen is None or self._matches(seen)

    def _matches(self, seen: Seen) -> Truth:
        self.scope.budget.spend(1 + len(self.required.fields))
        pairs = [(seen.message.fields.get(key), wanted) for key, wanted in self.required.fields.items()]
        same = every(None if given is None or wanted is None else given == wanted for given, wanted in pairs)
        return same is not False and every([same, self.scope.value(self.duty.where, self.env | {self.duty.var: seen})])

    def _recipients(self) -> Truths:
        """Who must be told, and whether that is certain."""
        to, governance = self.duty.to, self.scope.evidence.governance
        if isinstance(to, Node):
            if (name := self.scope.value(to, self.env)) is None:
                return dict.fromkeys([ANYONE, *governance.principals])
            known = name in governance.principals and governance.principals[name].active(self.begins)
            # No message can be addressed to a stranger.
            return {name: governance.principals[name].active(self.earliest) or None} if known else {ANYONE: None}
        peers = governance.roles.get(to or "", [])
        peers = [peer for peer in peers if peer.active(self.begins) and peer.name != self.scope.holder]
        # The holder may have signed its response before it could know of a peer that was enrolled within the grace,
        # unless that was before the message that it answers was sealed.
        known_by = (self.occasion.begins[0][0] - governance.grace, END)
        if self.duty.trigger and self.duty.trigger.source == "received":
            known_by = max(known_by, (self.cited[0].times[0], self.cited[0].position))
        moments = [known_by, self.earliest] if self.duty.trigger else []
        return {peer.name: all(map(peer.active, moments)) or None for peer in peers} or {ANYONE: True}

    def unmet(self) -> Truths:
        """For each recipient: the obligation arose, is not excused, and no matching message went to it in time."""
        if self.arises is False:
            return {}
        unmet = self._recipients()
        self.scope.budget.spend(len(unmet))
        if self.occasion.supposed is None:
            self._strike_off(unmet)
        self.met = some(unmet.values()) is False
        if self.met:
            return unmet
        unknown = isinstance(self.duty.to, Node) and self.scope.value(self.duty.to, self.env) is None
        to: Any = None if unknown else tuple(name for name in unmet if name != ANYONE)
        required = replace(self.required, to=to)
        period_begins = max((self.begins[0], self.begins[1] + 1), (self.deadline - int(self.duty.within * SECOND), 0))
        excuses = []
        for moment in (period_begins, (self.deadline, END)):
            earliest = (moment[0] - doubt, -2) if (doubt := self.begins[0] - self.earliest[0]) else None
            then = Seen(moment, replace(required, times=(moment[0], moment[0])), earliest)
            env = self.env | {self.duty.var: then, NOW: Instant(moment, self.cited, earliest)}
            excuses.append(self.scope.value(self.duty.unless, env))
        binding = every([self.arises, opposite(some(excuses))])
        return {name: every([binding, answer]) for name, answer in unmet.items()}

    def _strike_off(self, unmet: Truths) -> None:
        duty, scope = self.duty, self.scope
        # Where no receipt gives the trigger its place, any message that was sealed after it can answer it.
        deemed = bool(self.cited) and self.cited[0].position == self.begins[1]
        scope.evidence.reach(duty.kind, min(self.earliest[0], self.cited[0].times[0]) if deemed else self.begins[0])
        wanted = tuple(self.required.fields.values())
        sent = scope.lookup(
            "sent", duty.kind, duty, lambda seen: tuple(map(seen.message.fields.get, duty.fields)), wanted
        )
        if deemed and self.earliest == self.begins:
            first = bisect_right(sent, self.begins[1], key=lambda seen: seen.moment[1])
        else:
            first = bisect_right(sent, self.earliest, key=lambda seen: seen.moment)
        for position in range(first, len(sent)):
            if sent[position].moment[0] > self.deadline or some(unmet.values()) is False:
                return
            scope.budget.spend(len(sent[position].message.to))
            missed = opposite(self._matches(sent[position]))
            for name in unmet.keys() & {ANYONE, *sent[position].message.to}:
                unmet[name] = every([unmet[name], missed])


def _sendable(value: Any) -> Any:
    """No field can hold a number such as 1/3, so a demand for one is left open, not held against anyone."""
    numbers = value if isinstance(value, tuple) else [value]
    fits = all(10**40 % n.denominator == 0 and abs(n) < 10**40 for n in numbers if isinstance(n, Fraction))
    return value if fits else None
