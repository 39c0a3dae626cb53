"""One reading of one obligation: who is owed its message (spec/duties.md, B5 and B6)."""

from bisect import bisect_right
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from audita_check.duties.evaluate import Env, Instant, Scope, Seen, Truth, every, opposite, some
from audita_check.duties.history import END, Sighting
from audita_check.encoding import SECOND
from audita_check.record.evidence import Message
from audita_check.record.governance import Revision
from audita_check.registry.declarations import Obligation
from audita_check.registry.expressions import NOW, Node

ANYONE = ""
"""The recipient of a required message that is owed to nobody in particular."""

Truths = dict[str, Truth]
"""By recipient."""


class Occasion(NamedTuple):
    duty: Obligation
    revision: Revision
    sighting: Sighting | None
    """The trigger, or the last message that met a recurring obligation, or None if it has not been met yet."""
    begins: list[tuple[int, int]]
    supposed: Message | None = None
    """The trigger again, if it was never sent. Then no actual message answers it."""


class Reading:
    """One obligation, on one clock."""

    def __init__(self, occasion: Occasion, period: int, scope: Scope) -> None:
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
