"""The meaning of a core expression (spec/registry.md), with no caches. `fast.py` gives the same values sooner.

It reads a history in which times are intervals, a message may or may not be there, and holes may hide anything. What
it calls true or false is so in every history that fits (D8). `None` is any value that the evidence leaves unknown.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from math import inf
from string import ascii_lowercase, ascii_uppercase
from typing import Any, NamedTuple, Protocol, TypeAlias

from audita_check.budget import Budget
from audita_check.duties import ranges
from audita_check.duties.events import LONG_AGO, NEVER, Event, at_most_before, precedes, untimed
from audita_check.duties.ranges import Number, Range
from audita_check.duties.truth import Truth, every, opposite, some
from audita_check.encoding import SECOND
from audita_check.record.statements import Message, unseen_message
from audita_check.registry.expressions import HISTORY, NOW, Binder, Node

MAX_NUMBER_BITS = 4096
ZERO, ONE = Fraction(0), Fraction(1)

Env: TypeAlias = dict[str, Any]
"""Each variable's item, and `NOW`."""


class History(Protocol):
    """All that an expression can see."""

    @property
    def holder(self) -> str: ...

    def events(self, source: str, kind: str) -> Sequence[Event]:
        """In order of `latest`."""

    def reach(self, kind: str, time: int) -> None:
        """R12. Reject the evidence unless it carries a kind back to this time."""


class Linked(Protocol):
    """S12. What the registry's links give. That is nobody's word, so a party's own word is read without it."""

    def follows(self, message: Message, other: Message) -> Truth: ...
    def followed(self, message: Message, kind: str) -> list[Event]: ...


class Now(NamedTuple):
    """The value of `NOW`: the event at which a condition is read, and what the message at hand cites, if known."""

    event: Event
    cited: Sequence[Message] | None = ()
    seen: Sequence[Message] = ()
    """What that message only saw."""


class Pick(NamedTuple):
    """An item that a binder selects, or may."""

    item: Any
    sure: bool


class Total(NamedTuple):
    """What a fold has made of its picks so far. The order in which they are added makes no difference."""

    found: Truth = False
    amount: Number = ZERO
    """The count, the sum, or the greatest value if any is found."""


_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)
_ON_KNOWN_VALUES: dict[str, Callable[..., Any]] = {
    "==": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "starts": str.startswith,
    "ends": str.endswith,
    "contains": operator.contains,
    "lower": lambda text: text.translate(_LOWER),
    "in": lambda item, items: item in items,
    "texts": lambda *items: items,
    "numbers": lambda *items: items,
}
_ON_RANGES: dict[str, Callable[[Number, Number], Any]] = {
    "==": ranges.equal,
    "<": ranges.less,
    "<=": ranges.at_most,
    "+": ranges.add,
    "-": ranges.subtract,
    "*": ranges.multiply,
}


class Evaluator:
    def __init__(
        self, history: History, budget: Budget, supposed: Event | None = None, *, links: Linked | None = None
    ) -> None:
        self.history, self.budget, self.links = history, budget, links
        self.supposed = supposed
        """One message that was never sent, taken as received."""

    def value(self, node: Node, env: Env) -> Any:
        op, args = node.op, node.args
        if op == "const":
            return node.data
        if op == "var":
            return env[node.data]
        if op == "field":
            return env[args[0].data].message.read(node.data)
        self.budget.spend(len(args) + 1)
        if op in _ON_KNOWN_VALUES:
            return self._operate(node, [self.value(arg, env) for arg in args])
        match op:
            case "not":
                return opposite(self.value(args[0], env))
            case "and":
                return every(self.value(arg, env) for arg in args)
            case "or":
                return some(self.value(arg, env) for arg in args)
            case "if":
                condition = self.value(args[0], env)
                return None if condition is None else self.value(args[1 if condition else 2], env)
            case "column":
                return env[args[0].data][node.data]
            case "holder":
                return self.history.holder
            case "now":
                return _seen(env[NOW].event)
            case "seen":
                return _seen(env[args[0].data])
            case "author" | "to" | "time":
                return _header(op, env[args[0].data].message)
            case "before":
                return precedes(env[args[0].data], env[args[1].data])
            case "same":
                return _same(env[args[0].data].message, env[args[1].data].message)
            case "cites":
                return self._cites(env[args[0].data].message, env[args[1].data].message)
        return self._fold(node, env)

    def _cites(self, one: Message, other: Message) -> Truth:
        if "cites" in one.unknown or (one.named and not other.id):
            return None
        if other.id in one.cites:
            return True
        by_link = other.kind in one.linked and (self.links.follows(one, other) if self.links else None)
        return some([by_link, None if other.id in one.saw else False])

    def _cited(self, kind: str, now: Now) -> list[Event]:
        """B9. What it cites, then what a link gives, then as doubtful items what else it saw."""
        message = now.event.message
        if now.cited is None:
            return [_anything(kind, message)]
        self.budget.spend(len(now.cited) + len(now.seen))
        items = _of_kind(kind, now.cited, sure=True)
        if kind in message.linked:
            items += self.links.followed(message, kind) if self.links else [_anything(kind, message)]
        if not now.seen:
            return items
        given = {item.message for item in items}
        return items + _of_kind(kind, [each for each in now.seen if each not in given], sure=False)

    def _operate(self, node: Node, values: list[Any]) -> Any:
        known = True
        for value in values:
            if value is None or type(value) is Range:
                known = False
            elif type(value) in (str, tuple) and len(value) > 255:
                self.budget.spend(len(value) // (256 if type(value) is str else 4))
        if known:
            result = _ON_KNOWN_VALUES[node.op](*values)
        elif node.op in _ON_RANGES and node.args[0].type == "number":
            result = _ON_RANGES[node.op](*values)
        else:
            return None
        for number in (result.low, result.high) if type(result) is Range else (result,):
            if type(number) is Fraction and max(abs(number.numerator), number.denominator) >> MAX_NUMBER_BITS:
                return None  # D8. To refuse the certificate would let any party block an audit with one long number.
        return result

    def _fold(self, node: Node, env: Env) -> Any:
        binder: Binder = node.data
        if binder.source == "list" and self.value(binder.of, env) is None:
            return None
        if binder.source in HISTORY:
            self.history.reach(binder.of, looks_back_to(binder, env))
        if node.op == "last":
            return self._last(node, env)
        total = self.total(node, env)
        if node.op == "exists":
            return total.found
        if node.op != "max" or total.found:
            return total.amount
        default = self.value(node.args[1], env)
        return default if total.found is False else ranges.either(total.amount, default)

    def items(self, binder: Binder, env: Env) -> Sequence[Any]:
        """All that a binder chooses from, in order."""
        if binder.source == "table":
            return binder.rows
        if binder.source == "list":
            return self.value(binder.of, env) or ()
        if binder.source == "cited":
            return self._cited(binder.of, env[NOW])
        events = self.history.events(binder.source, binder.of)
        if self.supposed and (binder.source, binder.of) == ("received", self.supposed.message.kind):
            return [*events, self.supposed]
        return events

    def selects(self, binder: Binder, item: Any, env: Env) -> Truth:
        self.budget.spend(1)
        there: Truth = (item.sure or None) if isinstance(item, Event) else True
        if binder.source in HISTORY:
            there = every([there, in_view(binder, item, env)])
        return there is not False and every([there, self.value(binder.where, {**env, binder.var: item})])

    def picks(self, binder: Binder, items: Iterable[Any], env: Env) -> Iterator[Pick]:
        for item in items:
            if (selected := self.selects(binder, item, env)) is not False:
                yield Pick(item, selected is True)

    def total(self, node: Node, env: Env) -> Total:
        return self.add(node, Total(), self.picks(node.data, reversed(self.items(node.data, env)), env), env)

    def add(self, node: Node, total: Total, picks: Iterable[Pick], env: Env) -> Total:
        for pick in picks:
            if node.op == "exists":
                total = Total(pick.sure or None)
                if pick.sure:
                    break
            else:
                amount = ONE if node.op == "count" else self.value(node.args[0], {**env, node.data.var: pick.item})
                total = combine(node.op, total, _alone(node.op, pick, amount))
        return total

    def last_picks(self, node: Node, env: Env) -> Iterable[Pick]:
        """Each pick that no sure one certainly follows."""
        binder: Binder = node.data
        picks = self.picks(binder, reversed(self.items(binder, env)), env)
        if binder.source in HISTORY:
            return self.not_outrun(list(picks))
        found = []
        for pick in picks:
            found.append(pick)
            if pick.sure:
                break
        return found

    def not_outrun(self, picks: list[Pick]) -> list[Pick]:
        sure = [pick.item for pick in picks if pick.sure]

        def outrun(pick: Pick) -> bool:
            for later in sure:
                self.budget.spend(1)
                if precedes(pick.item, later):
                    return True
            return False

        return [pick for pick in picks if not outrun(pick)]

    def _last(self, node: Node, env: Env) -> Any:
        """Known as far as it is the same whichever pick came last, and for the default if there may be none."""
        values = self._last_values(node, env)
        result = next(values)
        for value in values:
            if node.type == "number":
                result = ranges.either(result, value)
            elif result is None or value != result:
                return None
        return result

    def _last_values(self, node: Node, env: Env) -> Iterator[Any]:
        any_sure = False
        for pick in self.last_picks(node, env):
            any_sure |= pick.sure
            yield self.value(node.args[0], {**env, node.data.var: pick.item})
        if not any_sure:
            yield self.value(node.args[1], env)


def in_view(binder: Binder, event: Event, env: Env) -> Truth:
    """D3. Whether the holder had seen an event before now, and within the binder's bounds."""
    now = env[NOW].event
    recent = binder.reach is None or at_most_before(event, now, binder.reach)
    return every([precedes(event, now), recent, binder.after is None or precedes(env[binder.after], event)])


def looks_back_to(binder: Binder, env: Env) -> int:
    """Nothing that was certainly seen before this time is in view."""
    times = [LONG_AGO]
    if binder.reach is not None:
        times.append(env[NOW].event.earliest.time - binder.reach)
    if binder.after is not None:
        times.append(env[binder.after].earliest.time)
    return max(times)


def _alone(op: str, pick: Pick, amount: Number) -> Total:
    """The total of one pick. One that may be absent may add nothing, and a hole may add its amount without end."""
    if pick.sure or op == "max":
        return Total(pick.sure or None, amount)
    most = inf if isinstance(pick.item, Event) and pick.item.many else ONE
    return Total(None, ranges.multiply(amount, Range(ZERO, most)))


def combine(op: str, one: Total, other: Total) -> Total:
    found = some([one.found, other.found])
    if one.found is False or other.found is False:
        return other if one.found is False else one
    if op == "exists":
        return Total(found)
    if op != "max":
        exact = type(one.amount) is Fraction and type(other.amount) is Fraction
        return Total(found, one.amount + other.amount if exact else ranges.add(one.amount, other.amount))  # type: ignore[operator]
    # The greatest of both sides, or either side alone where the other may be empty.
    amount = ranges.greater_of(one.amount, other.amount)
    if not other.found:
        amount = ranges.either(amount, one.amount)
    if not one.found:
        amount = ranges.either(amount, other.amount)
    return Total(found, amount)


def _seconds(earliest: int, latest: int) -> Number:
    if earliest == latest:
        return Fraction(latest, SECOND)
    low = -inf if earliest <= LONG_AGO else Fraction(earliest, SECOND)
    return ranges.between(low, inf if latest >= NEVER else Fraction(latest, SECOND))


def _seen(event: Event) -> Number:
    return _seconds(event.earliest.time, event.latest.time)


def _header(part: str, message: Message) -> Any:
    """`time` and `to` are what the author signed. They are data, and no reading widens them."""
    if part in message.unknown:
        return None
    if part == "time":
        return _seconds(message.times.signed if message.earliest is None else message.earliest, message.times.signed)
    return message.author if part == "author" else message.to


def _same(one: Message, other: Message) -> Truth:
    """What a hole hides has no id. It may be a message that the evidence shows in another way."""
    if not one.id or not other.id:
        return None if one.kind == other.kind else False
    return one.id == other.id


def _anything(kind: str, message: Message) -> Event:
    return untimed(unseen_message("", "", kind, None, message.revision), sure=False, many=True)


def _of_kind(kind: str, messages: Sequence[Message], *, sure: bool) -> list[Event]:
    items = []
    for each in messages:
        if "time" in each.unknown:
            # B9. It is unrecorded. Anybody can sign a receipt that gives it another kind or author, so neither is used.
            items.append(untimed(unseen_message(each.id, each.name, kind, None, each.revision), sure=False))
        elif each.kind == kind:
            items.append(untimed(each, sure=sure and "cites" not in each.unknown))
    return items
