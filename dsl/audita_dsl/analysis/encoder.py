"""Core expressions as Z3 terms (spec/registry.md). Every message, field and time is known."""

import operator
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from string import ascii_lowercase, ascii_uppercase
from typing import Any, NamedTuple, cast

import z3

from audita_check.registry.expressions import FOLDS, HISTORY, LISTS, NOW, Binder, Field, Node
from audita_dsl.analysis.terms import (
    FALSE,
    SORTS,
    TRUE,
    Items,
    Moment,
    Term,
    Undecided,
    all_of,
    any_of,
    choose,
    constant,
    earlier,
    listed,
    longest,
)
from audita_dsl.analysis.worlds import RECIPIENTS, Bounded, Endless, Slot, Unsent, World

Env = dict[str, Any]
MAX_TERMS = 30_000
_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)
_PLAIN: dict[str, Callable[..., Term]] = {
    "not": z3.Not,
    "and": lambda *parts: all_of(parts),
    "or": lambda *parts: any_of(parts),
    "if": choose,
    "<": operator.lt,
    "<=": operator.le,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "starts": lambda text, part: z3.PrefixOf(part, text),
    "ends": lambda text, part: z3.SuffixOf(part, text),
    "contains": z3.Contains,
    "author": lambda message: message.author,
    "time": lambda message: message.time,
    "seen": lambda message: message.seen.time,
    "before": lambda first, second: earlier(first.seen, second.seen),
}


class Now(NamedTuple):
    """The value of `NOW` in an environment."""

    moment: Moment
    judged: Slot | Unsent | None = None
    """The message whose citations `cited` reads."""


class Encoder:
    def __init__(self, world: World, states: dict[str, Node] | None = None, dropped: Collection[Node] = ()) -> None:
        """Each clause in `dropped` is taken to be true."""
        self.world, self.states, self.dropped = world, states or {}, dropped
        self.axioms: list[Term] = []
        """What is true of the functions that stand for counts, sums and the like in an endless world."""
        self.capitals = sorted({text for text in _texts(world.registry.core) if text != text.translate(_LOWER)})
        self.lowers = False
        """Whether `lower` was met, which no world models exactly."""
        self._quantified: list[Term] = []
        self._functions: dict[tuple[str, ...], Term] = {}
        self._left = MAX_TERMS

    def term(self, node: Node, env: Env) -> Term:
        self._left -= 1
        if self._left < 0:
            raise Undecided("the rule is too large to search at this bound")
        op = node.op
        if node in self.dropped:
            return TRUE
        if op in FOLDS:
            binder: Binder = node.data
            items = self.term(binder.of, env) if binder.source == "list" else None
            endless = items.most is None if items else binder.source != "table" and isinstance(self.world, Endless)
            return (self._endless_fold if endless else self._finite_fold)(node, items, env)
        args = [self.term(arg, env) for arg in node.args]
        if op in _PLAIN:
            return _PLAIN[op](*args)
        match op:
            case "const":
                return constant(node.data)
            case "var":
                return env[node.data]
            case "column" if node.type in LISTS:
                return listed([constant(item) for item in args[0][node.data]], SORTS[LISTS[node.type]])
            case "column":
                return constant(args[0][node.data])
            case "field" | "to":
                return self.field(args[0], node.data or RECIPIENTS)
            case "texts" | "numbers":
                return listed(args, SORTS[LISTS[op]])
            case "==":
                return self.equal(*args)
            case "in":
                return self.among(*args)
            case "lower":
                return self._lower(args[0])
            case "same":
                return self._same(*args)
            case "cites":
                return self._cites(*args)
            case "holder":
                return self.world.holder
            case "now":
                return env[NOW].moment.time
            case "state":
                return self.term(self.states[node.data], env)
        raise Undecided(f"the analysis does not know the operator `{op}`")

    def field(self, message: Slot | Unsent, key: Field) -> Term:
        if isinstance(message, Slot):
            return self.world.value(message, key)
        return message.values[key] if key in message.values else self.world.value(message.free, key)

    def equal(self, left: Term, right: Term) -> Term:
        if not isinstance(left, Items):
            return left == right

        def differs(index: Term) -> Term:
            return z3.Or(
                left.has(index) != right.has(index), z3.And(left.has(index), left.at(index) != right.at(index))
            )

        return z3.Not(self._some(longest(left, right), differs))

    def among(self, item: Term, items: Items) -> Term:
        return self._some(items.most, lambda index: all_of([items.has(index), items.at(index) == item]))

    def _some(self, most: int | None, holds: Callable[[Term], Term]) -> Term:
        if most is not None:
            return any_of(map(holds, range(most)))
        with self._index() as index:
            return z3.Exists([index], holds(index))

    def _same(self, first: Slot | Unsent, second: Slot | Unsent) -> Term:
        if isinstance(first, Slot) and isinstance(second, Slot) and isinstance(self.world, Endless):
            return first.index == second.index if first.kind == second.kind else FALSE
        return constant(first is second)

    def _cites(self, message: Slot | Unsent, cited: Slot | Unsent) -> Term:
        if isinstance(message, Unsent):
            return self._same(message.trigger, cited) if message.trigger else FALSE
        return self.world.cites(message, cited) if isinstance(cited, Slot) else FALSE

    def _lower(self, text: Term) -> Term:
        """Exact on the registry's own texts. Of others, an example supposes that they have no capitals."""
        self.lowers = True
        if isinstance(self.world, Endless):
            lowered = z3.Function("@lower", text.sort(), text.sort())(text)
            self._axiom(all_of(z3.Not(z3.Contains(lowered, constant(capital))) for capital in self.capitals))
        else:
            lowered = text
        for capital in self.capitals:
            lowered = z3.If(text == constant(capital), constant(capital.translate(_LOWER)), lowered)
        return lowered

    def _selects(self, binder: Binder, item: Any, env: Env) -> Term:
        """Whether a message or a row is one of the binder's items, and meets its condition."""
        tests = [item.present] if isinstance(item, Slot) else []
        if binder.source == "cited":
            tests.append(self._cites(env[NOW].judged, item))
        if binder.source in (*HISTORY, "cited"):
            now = env[NOW].moment
            tests.append(earlier(item.seen, now))
        if binder.source in HISTORY:
            tests.append(item.own if binder.source == "sent" else FALSE if item.own is TRUE else z3.Not(item.own))
            tests += [] if binder.within is None else [item.seen.time >= now.time - constant(binder.within)]
            tests += [] if binder.after is None else [earlier(env[binder.after].seen, item.seen)]
        if any(test is FALSE for test in tests):
            return FALSE
        return all_of([*tests, self.term(binder.where, env | {binder.var: item})])

    def _finite_fold(self, node: Node, items: Items | None, env: Env) -> Term:
        binder: Binder = node.data
        if items:
            pairs = [(items.has(index), items.at(index)) for index in range(items.most or 0)]
        else:
            pool = binder.rows if binder.source == "table" else cast(Bounded, self.world).pool(binder.of, binder.source)
            pairs = [(TRUE, item) for item in pool]
        tests = [(all_of([there, self._selects(binder, item, env)]), item) for there, item in pairs]
        if node.op == "exists":
            return any_of(test for test, _ in tests)
        total = self.term(node.args[1], env) if node.op in ("max", "last") else constant(0)
        found = FALSE
        for test, item in tests:
            if test is FALSE:
                continue
            amount = self.term(node.args[0], env | {binder.var: item}) if node.args else constant(1)
            if node.op in ("count", "sum"):
                total = total + z3.If(test, amount, constant(0))
            else:
                wins = z3.And(test, z3.Or(z3.Not(found), amount > total)) if node.op == "max" else test
                total, found = choose(wins, amount, total), any_of([found, test])
        return total

    def _endless_fold(self, node: Node, items: Items | None, env: Env) -> Term:
        """Exact for `exists`, `max` and `last`. Of a count or a sum it knows only the sign, and when it is zero."""
        binder: Binder = node.data

        def item(index: Term) -> Any:
            return items.at(index) if items else cast(Endless, self.world).member(binder.of, index)

        def selects(index: Term) -> Term:
            return all_of([items.has(index) if items else TRUE, self._selects(binder, item(index), env)])

        def amount(index: Term) -> Term:
            return self.term(node.args[0], env | {binder.var: item(index)})

        with self._index() as index:
            selected = selects(index)
            each = amount(index) if node.op in ("sum", "max") else TRUE
        any_item = z3.Exists([index], selected)
        if node.op == "exists":
            return any_item
        key = (node.op, binder.source, selected.sexpr(), each.sexpr())
        result = self._function(key, z3.RealSort() if node.op == "sum" else z3.IntSort())
        if node.op == "count":
            self._axiom(result >= 1)
            return z3.If(any_item, z3.ToReal(result), constant(0))
        if node.op == "sum":
            self._axiom(z3.Implies(z3.ForAll([index], z3.Implies(selected, each >= 0)), result >= 0))
            self._axiom(z3.Implies(z3.ForAll([index], z3.Implies(selected, each <= 0)), result <= 0))
            return z3.If(any_item, result, constant(0))
        # `result` is the index of the item that gives the value. Citations come in any order.
        if node.op == "max":
            beaten = each > amount(result)
        elif binder.source in HISTORY:
            beaten = earlier(item(result).seen, item(index).seen)
        else:
            beaten = index > result if items else FALSE
        best = z3.And(selects(result), z3.Not(z3.Exists([index], z3.And(selected, beaten))))
        self._axiom(z3.Implies(any_item, best))
        return choose(any_item, amount(result), self.term(node.args[1], env))

    @contextmanager
    def _index(self) -> Iterator[Term]:
        """A variable to quantify over. It is named for its depth, so that equal folds give equal terms."""
        self._quantified.append(z3.Int(f"index {len(self._quantified)}"))
        yield self._quantified[-1]
        self._quantified.pop()

    def _function(self, key: tuple[str, ...], sort: Term) -> Term:
        """An unknown that may depend on the quantified variables in scope. Equal folds share one."""
        key += (str(len(self._quantified)),)
        if key not in self._functions:
            sorts = [z3.IntSort()] * len(self._quantified)
            self._functions[key] = z3.Function(f"@fold {len(self._functions)}", *sorts, sort)
        return self._functions[key](*self._quantified)

    def _axiom(self, fact: Term) -> None:
        self.axioms.append(z3.ForAll(list(self._quantified), fact) if self._quantified else fact)


def _texts(core: Any) -> Iterator[str]:
    """The text constants in the rules."""
    if isinstance(core, list) and len(core) == 2 and core[0] == "text" and isinstance(core[1], str):
        yield core[1]
    elif isinstance(core, list | dict):
        for part in core.values() if isinstance(core, dict) else core:
            yield from _texts(part)
