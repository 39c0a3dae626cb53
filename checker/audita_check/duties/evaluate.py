"""The value of a core expression (spec/registry.md). `None` is a value that the evidence leaves unknown (D8)."""

import operator
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from heapq import merge
from string import ascii_lowercase, ascii_uppercase
from typing import Any, NamedTuple, TypeAlias

from audita_check.budget import Budget
from audita_check.duties.shortcuts import Shortcuts, plan
from audita_check.encoding import SECOND
from audita_check.errors import Rejected
from audita_check.record.evidence import Evidence, Message
from audita_check.registry.expressions import HISTORY, NOW, Binder, Node

MAX_NUMBER_BITS = 4096

Truth: TypeAlias = bool | None
Moment: TypeAlias = tuple[int, int]
"""A time in nanoseconds, and a position in the log that breaks ties."""
Env: TypeAlias = dict[str, Any]
LONG_AGO = -(2**63)


class Seen(NamedTuple):
    """A message, at the moment when a holder received or sent it."""

    moment: Moment
    message: Message
    earliest: Moment | None = None
    """If the message is only presumed to have arrived (B1), it did so between this and `moment`."""
    sure: bool = True
    """False if it may never have arrived."""


def every(truths: Iterable[Truth]) -> Truth:
    result: Truth = True
    for truth in truths:
        if truth is False:
            return False
        result = result and truth
    return result


def opposite(truth: Truth) -> Truth:
    return None if truth is None else not truth


def some(truths: Iterable[Truth]) -> Truth:
    return opposite(every(map(opposite, truths)))


def agreed(values: Iterable[Any]) -> Any:
    """What holds on both clocks. Where they disagree, the answer is unknown."""
    first, *rest = values
    return first if all(value == first for value in rest) else None


_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)
_NOTHING = object()
_EMPTY: dict[str, Any] = {"exists": False, "count": 0, "sum": 0, "max": _NOTHING, "last": _NOTHING}
_STRICT: dict[str, Callable[..., Any]] = {
    "not": operator.not_,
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
    "author": lambda x: x.message.author,
    "to": lambda x: x.message.to,
    "seen": lambda x: Fraction(x.moment[0], SECOND),
    "same": lambda x, y: x.message is y.message,
    "cites": lambda x, y: y.message.id in x.message.cites,
    "before": lambda x, y: x.moment < y.moment,
}
"""The operators that are unknown if any operand is."""
_moment = operator.attrgetter("moment")


class Instant(NamedTuple):
    """The value of `NOW` in an environment: when a condition is read, and what the message at hand cites."""

    moment: Moment
    cited: Sequence[Message] = ()
    earliest: Moment | None = None


@dataclass(eq=False)
class Scope:
    """All that an expression can see, on one clock: 0 is the recorder's, and 1 the signers'.

    Each presumed message is taken to arrive when it is due. `Wary`, in arrival.py, is the scope that does not.
    """

    evidence: Evidence
    budget: Budget
    clock: int
    pools: Mapping[tuple[str, str], list[Seen]] = field(default_factory=dict)
    """By source and kind, in order."""
    holder: str = ""
    supposed: Seen | None = None
    """One message that was never sent, taken as received."""
    indexes: dict[Hashable, dict[Hashable, list[Seen]]] = field(default_factory=dict)
    memo: dict[Hashable, tuple[int, Any]] = field(default_factory=dict)
    skips: dict[Hashable, tuple[Moment, dict[int, int]]] = field(default_factory=dict)
    """For a list of items: from what moment on, and from which positions to which, a search may jump."""

    def earliest(self, event: Seen | Instant) -> Moment:
        return event.moment

    def value(self, node: Node, env: Env) -> Any:
        op, args = node.op, node.args
        if op == "const":
            return node.data
        if op == "var":
            return env[node.data]
        if op == "field":
            return env[args[0].data].message.fields.get(node.data)
        self.budget.spend(len(args) + 1)
        if op in _STRICT:
            values = [self.value(arg, env) for arg in args]
            for value in values:
                if value is None:
                    return None
                if type(value) in (str, tuple) and len(value) > 255:
                    self.budget.spend(len(value) // (256 if type(value) is str else 4))
            result = _STRICT[op](*values)
            if type(result) in (Fraction, int) and max(abs(result.numerator), result.denominator) >> MAX_NUMBER_BITS:
                raise Rejected("E6", f"a rule computes a number of more than {MAX_NUMBER_BITS} bits")
            return result
        if op in ("and", "or"):
            return (every if op == "and" else some)(self.value(arg, env) for arg in args)
        if op == "if":
            condition = self.value(args[0], env)
            return None if condition is None else self.value(args[1 if condition else 2], env)
        if op == "column":
            return env[args[0].data][node.data]
        if op == "time":
            return Fraction(env[args[0].data].message.times[self.clock], SECOND)
        if op == "now":
            return Fraction(env[NOW].moment[0], SECOND)
        return self.holder if op == "holder" else self._fold(node, env)

    def lookup(
        self, source: str, kind: str, tag: Hashable, key_of: Callable[[Seen], tuple[Any, ...]], wanted: tuple[Any, ...]
    ) -> list[Seen]:
        """The items of a pool whose key may equal `wanted`. `tag` names `key_of`."""
        pool = self.pools.get((source, kind), [])
        if not wanted or None in wanted:
            return pool
        if tag not in self.indexes:
            self.budget.spend(len(pool))
            self.indexes[tag] = defaultdict(list)
            for item in pool:
                self.indexes[tag][None if None in (key := key_of(item)) else key].append(item)
        index = self.indexes[tag]
        if not index[None]:
            return index[wanted]
        if (None, wanted) not in index:
            index[None, wanted] = list(merge(index[wanted], index[None], key=_moment))
            self.budget.spend(len(index[None, wanted]))
        return index[None, wanted]

    def candidates(self, binder: Binder, env: Env) -> tuple[Sequence[Any] | None, int, int]:
        """A list, and the part of it that holds every item that the binder may select."""
        items: Sequence[Any] | None
        if binder.source == "table":
            items = binder.rows
        elif binder.source == "list":
            items = self.value(binder.of, env)
        elif binder.source == "cited":
            self.budget.spend(len(env[NOW].cited))
            items = [Seen(env[NOW].moment, message) for message in env[NOW].cited if message.kind == binder.of]
        else:
            keys = plan(binder).keys
            items = self.lookup(
                binder.source,
                binder.of,
                binder,
                lambda item: tuple(self.value(mine, {binder.var: item}) for mine, _ in keys),
                tuple(self.value(other, env) for _, other in keys),
            )
        if items is None or binder.source not in HISTORY:
            return items, 0, len(items or ())
        if self.supposed and self._supposes(binder):
            self.budget.spend(len(items))
            items = list(merge(items, [self.supposed], key=_moment))
        after, stop = self._part(binder, items, env)
        self.evidence.reach(binder.of, after[0])
        start = bisect_right(items, after, key=_moment)
        return items, start, max(start, stop)

    def _part(self, binder: Binder, items: Sequence[Any], env: Env) -> tuple[Moment, int]:
        """The moment after which a binder looks, and the index before which it does."""
        now = env[NOW].moment
        after = (LONG_AGO if binder.within is None else now[0] - int(binder.within * SECOND), -2)
        return max(after, env[binder.after].moment) if binder.after else after, bisect_left(items, now, key=_moment)

    def _plan(self, binder: Binder) -> Shortcuts:
        return plan(binder)

    def _selects(self, binder: Binder, env: Env) -> Any:
        return self.value(binder.where, env)

    def _is_last(self, binder: Binder, items: Sequence[Any], position: int, env: Env) -> bool:
        """Whether no item that is listed earlier, and may be selected, could have come later."""
        return True

    def _vouched(self, binder: Binder, total: Any, env: Env) -> Any:
        """What a fold came to, unless a message that never reached the log could change that."""
        return total

    def _supposes(self, binder: Binder) -> bool:
        return self.supposed is not None and (binder.source, binder.of) == ("received", self.supposed.message.kind)

    def _positions(self, node: Node, items: Sequence[Any], start: int, stop: int, env: Env) -> Iterable[int]:
        """From the last to the first, perhaps without the items that can no longer matter."""
        shortcuts = self._plan(node.data)
        traits = None if node.op in ("count", "sum") else shortcuts.traits
        real = self.supposed is None or self.supposed.message.kind not in shortcuts.kinds
        if real and (shortcuts.lapsing or traits is not None):
            key = (node, id(items), *(self.value(part, env) for part in shortcuts.outer))
            since, skips = self.skips.get(key, (env[NOW].moment, {}))
            if since <= env[NOW].moment:
                self.skips[key] = env[NOW].moment, skips
                return self._skipping(node.data, traits, items, range(start, stop), skips, dict(env))
        return range(stop - 1, start - 1, -1)

    def _skipping(
        self,
        binder: Binder,
        traits: list[Node] | None,
        items: Sequence[Any],
        span: range,
        skips: dict[int, int],
        env: Env,
    ) -> Iterator[int]:
        """`skips` links a position to the next one below it that is still of use."""
        above, met = span.stop, set()
        while (position := skips.get(above, above - 1)) >= span.start:
            self.budget.spend(1 + len(traits or ()))
            env[binder.var] = items[position]
            likeness = position if traits is None else tuple(self.value(trait, env) for trait in traits)
            if likeness in met or every(self.value(part, env) for part in plan(binder).lapsing) is False:
                skips[above] = skips.get(position, position - 1)
            else:
                met.add(likeness)
                yield (above := position)

    def _fold(self, node: Node, env: Env) -> Any:
        op, binder = node.op, node.data
        items, start, stop = self.candidates(binder, env)
        if items is None:
            return None
        total, key, (_, inputs, ceiling, *_) = _EMPTY[op], None, self._plan(binder)
        if op == "exists" and ceiling and self.value(ceiling, env) is False:
            return False
        if inputs is not None and not self._supposes(binder):
            # The same question, asked later, needs only the items that have arrived since.
            key = (node, start, *(self.value(part, env) for part in inputs))
            if key in self.memo and self.memo[key][0] <= stop:
                start, total = self.memo[key]
        inner = dict(env)
        for position in self._positions(node, items, start, stop, env):
            if total is True if op == "exists" else total is None and op != "last":
                break
            self.budget.spend(1)
            inner[binder.var] = items[position]
            selected = self._selects(binder, inner)
            if selected is False:
                continue
            if op == "last":
                total = items[position] if selected and self._is_last(binder, items, position, env) else None
                break
            if op == "exists" or selected is None:
                total = selected
            elif (amount := 1 if op == "count" else self.value(node.args[0], inner)) is None or total is _NOTHING:
                total = amount
            else:
                total = max(total, amount) if op == "max" else total + amount
        if key is not None:
            self.memo[key] = stop, total
        if (total := self._vouched(binder, total, env)) is _NOTHING:
            return self.value(node.args[1], env)
        return self.value(node.args[0], {**env, binder.var: total}) if op == "last" and total is not None else total
