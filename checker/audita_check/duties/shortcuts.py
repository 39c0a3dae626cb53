"""What lets `fast.py` read a long history in linear time. No shortcut changes a value, known or unknown.

Each rests on one fact: a holder's history only grows, and a message's fields never change.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from audita_check.registry.expressions import HISTORY, NOW, Binder, Node, binders, operands

_READS = ("field", "column", "author")


class Shortcuts(NamedTuple):
    keys: list[tuple[Node, Node]]
    """Equalities between something of the item and something else. An item that differs there is not selected."""
    inputs: list[Node] | None = None
    """All that the fold reads besides its items. While these keep their values, the total of old items stands."""
    ceiling: Node | None = None
    """The condition, asked of the greatest value among the items. If that falls short, so does each of them."""
    lapsing: Sequence[Node] = ()
    """Parts of the condition that stay false of an item once they are, as "it has no later unlock" does."""
    outer: Sequence[Node] = ()
    """What those parts read of other variables. An item has lapsed only for the same values of these."""
    traits: list[Node] | None = None
    """All that is read of an item. Except in a count or a sum, a later item that agrees on these stands in for it."""
    kinds: frozenset[str] = frozenset()
    """Those that its condition searches. If a message of one of them is only supposed, nothing lapses or stands in."""


def plan(binder: Binder) -> Shortcuts:
    if binder.plan is None:
        binder.plan = _plan(binder)
    found: Shortcuts = binder.plan
    return found


def _plan(binder: Binder) -> Shortcuts:
    parts, var = _conjuncts(binder.where), binder.var
    keys = [pair for part in parts for pair in _equalities(part, var)]
    if binder.source not in HISTORY:
        return Shortcuts(keys)
    body = [binder.where, *([binder.amount] if binder.amount else [])]
    found = [each for node in body for each in _inputs(node, {var})]
    inputs = None if None in found else [node for node in found if node]
    ceiling = _ceiling(binder, parts) if inputs is not None and binder.within is None else None
    lapsing, outer = [], []
    for part in parts:
        others = _readings([part], part.free - {var, NOW})
        # A plain test of another variable is left out: it would only split the record of what has lapsed.
        if others is not None and _stays(part, False) and (NOW in part.free or not others):
            lapsing.append(part)
            outer += others
    kinds = frozenset(each.of for each in binders(body) if each.source in HISTORY)
    return Shortcuts(keys, inputs, ceiling, lapsing, outer, _traits(body, var), kinds)


def _conjuncts(node: Node) -> list[Node]:
    return [part for arg in node.args for part in _conjuncts(arg)] if node.op == "and" else [node]


def _equalities(part: Node, var: str) -> list[tuple[Node, Node]]:
    pairs = (part.args, part.args[::-1]) if part.op == "==" and not part.gated else ()
    return [(mine, other) for mine, other in pairs if mine.free == {var} and var not in other.free]


def _inputs(node: Node, bound: set[str]) -> Iterator[Node | None]:
    """The largest parts that read no `bound` variable, and `None` if the rest reads messages that may grow."""
    if not node.free & bound:
        if node.free:
            yield node
        return
    if isinstance(binder := node.data, Binder):
        if binder.source not in ("table", "list"):
            yield None
        bound = bound | {binder.var}
    for part in operands(node):
        yield from _inputs(part, bound)


def _ceiling(binder: Binder, parts: list[Node]) -> Node | None:
    """For `LOW < HIGH` with only keys and tests of the item beside it: `LOW < max(HIGH)` over what those select."""
    rest = [part for part in parts if part.free <= {binder.var} or _equalities(part, binder.var)]
    tests = [part for part in parts if part not in rest]
    if len(tests) != 1 or tests[0].op not in ("<", "<=") or binder.after:
        return None
    low, high = tests[0].args
    if high.free != {binder.var} or binder.var in low.free:
        return None
    where = Node("and", "bool", tuple(rest), free=frozenset().union(*(part.free for part in rest)))
    if_none = Node("const", "number", data=Fraction(0))  # Any number will do: then nothing is selected.
    greatest = Node("max", "number", (high, if_none), replace(binder, where=where, amount=high))
    return Node(tests[0].op, "bool", (low, greatest))


def _stays(node: Node, truth: bool) -> bool:
    """Whether a condition that has this value at one moment has it at every later one."""
    if node.op in ("not", "and", "or"):
        return all(_stays(arg, truth != (node.op == "not")) for arg in node.args)
    if node.op == "exists" and truth and node.data.source in HISTORY and node.data.within is None:
        return _stays(node.data.where, True)
    return NOW not in node.free


def _traits(body: list[Node], var: str) -> list[Node] | None:
    """A test of the item alone is one trait, so items differ only by its answer, and not by what it reads."""
    if _readings(body, frozenset([var])) is None:
        return None
    found, waiting = [], list(body)
    while waiting:
        if var not in (node := waiting.pop()).free:
            continue
        if node.op in _READS or (node.type == "bool" and node.free == {var}):
            found.append(node)
        else:
            waiting += operands(node)
    return found


def _readings(nodes: list[Node], variables: frozenset[str]) -> list[Node] | None:
    """Each field, column or author that is read of these variables, or None if they are used in any other way."""
    found = []
    waiting = list(nodes)
    while waiting:
        if not (node := waiting.pop()).free & variables:
            continue
        if node.op in _READS:
            found.append(node)
        elif node.op == "var" or (isinstance(node.data, Binder) and node.data.after in variables):
            return None
        else:
            waiting += operands(node)
    return found
