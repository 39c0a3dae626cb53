"""Building and walking core expressions (spec/registry.md).

While a rule is being compiled, its numbers are `Fraction`s and each binder's variable is unique, as in `"h 3"`. So an
expression can be put inside any other without capturing a variable. `finish` gives it its sealed spelling.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from fractions import Fraction
from itertools import count

from audita_check.encoding import Json, spell
from audita_check.registry.expressions import FOLDS
from audita_dsl.diagnostics import Span

_VARIABLES = {"var": 1, "field": 1, "author": 1, "to": 1, "time": 1, "seen": 1, "same": 2, "cites": 2, "before": 2}
"""For each operator that names variables, how many."""
_LEAVES = {*_VARIABLES, "number", "text", "state", "holder", "now"}
_ARITHMETIC: dict[str, Callable[[Fraction, Fraction], Fraction]] = {
    "+": Fraction.__add__,
    "-": Fraction.__sub__,
    "*": Fraction.__mul__,
}


def operator(expr: Json) -> str | None:
    return None if type(expr) is bool else str(expr[0])


def number(value: Fraction | int) -> Json:
    return ["number", Fraction(value)]


def constant(expr: Json) -> Fraction | None:
    return Fraction(expr[1]) if operator(expr) == "number" else None


def arithmetic(op: str, left: Json, right: Json) -> Json:
    a, b = constant(left), constant(right)
    if a is not None and b is not None:
        return number(_ARITHMETIC[op](a, b))
    return left if op == "*" and b == 1 else [op, left, right]


def negative(expr: Json) -> Json:
    return expr[2] if operator(expr) == "-" and constant(expr[1]) == 0 else arithmetic("-", number(0), expr)


def negation(expr: Json) -> Json:
    if type(expr) is bool:
        return not expr
    return expr[1] if expr[0] == "not" else ["not", expr]


def operands(op: str, expr: Json) -> list[Json]:
    """The parts of an `and` or an `or`. Any other expression is its own only part."""
    if expr is (op == "and"):
        return []
    return expr[1:] if operator(expr) == op else [expr]


def joined(op: str, *exprs: Json) -> Json:
    parts = [part for expr in exprs for part in operands(op, expr)]
    return [op, *parts] if len(parts) > 1 else parts[0] if parts else op == "and"


def narrowed(binder: Json, *conditions: Json) -> Json:
    return {**binder, "where": joined("and", binder["where"], *conditions)}


def children(expr: Json) -> list[Json]:
    if type(expr) is bool or expr[0] in _LEAVES:
        return []
    if expr[0] in FOLDS:
        return [*([expr[1]["of"]] if expr[1]["from"] == "list" else []), expr[1]["where"], *expr[2:]]
    return list(expr[1:])


def mapped(expr: Json, change: Callable[[Json], Json]) -> Json:
    """The expression with each of its `children` changed. If none is, it is the very same object."""
    before = children(expr)
    parts = [change(child) for child in before]
    if all(new is old for new, old in zip(parts, before, strict=True)):
        return expr
    if expr[0] not in FOLDS:
        return [expr[0], *parts]
    of = parts.pop(0) if expr[1]["from"] == "list" else expr[1]["of"]
    return [expr[0], {**expr[1], "of": of, "where": parts[0]}, *parts[1:]]


def walk(expr: Json) -> Iterator[Json]:
    stack = [expr]
    while stack:
        yield (part := stack.pop())
        stack += children(part)


def mentions(expr: Json, var: str) -> bool:
    return any(
        part[1].get("after") == var if part[0] in FOLDS else var in part[1 : 1 + _VARIABLES.get(part[0], 0)]
        for part in walk(expr)
        if type(part) is not bool
    )


def unused_name(wanted: str, taken: Collection[str]) -> str:
    return next(name for n in count(1) if (name := wanted if n == 1 else f"{wanted[:120]}{n}") not in taken)


class Places:
    """Where in the text each expression was written. Core expressions are plain lists, so it goes by identity."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Json, Span]] = {}
        """Holding on to each expression keeps its identity from being used again."""

    def note(self, expr: Json, span: Span | None) -> Json:
        if span and type(expr) is list:
            self._known.setdefault(id(expr), (expr, span))
        return expr

    def of(self, expr: Json) -> Span | None:
        return self._known[id(expr)][1] if id(expr) in self._known else None


def finish(expr: Json, names: Mapping[str, str], placed: Callable[[Json, Json], Json]) -> Json:
    """Spell each number, and give each variable its author's name unless that would hide one of `names`.

    `placed` is given each part before and after, and returns the latter.
    """
    op = operator(expr)
    if op == "number":
        return placed(expr, [op, spell(expr[1])])
    if op in _VARIABLES:
        return placed(expr, [op, *(names[var] for var in expr[1 : 1 + _VARIABLES[op]]), *expr[1 + _VARIABLES[op] :]])
    if op not in FOLDS:
        return placed(expr, mapped(expr, lambda part: finish(part, names, placed)))
    binder = dict(expr[1])
    name = unused_name(binder["var"].partition(" ")[0], names.values())
    inner = {**names, binder["var"]: name}
    binder |= {"var": name, "where": finish(binder["where"], inner, placed)}
    if binder["from"] == "list":
        binder["of"] = finish(binder["of"], names, placed)
    if "after" in binder:
        binder["after"] = names[binder["after"]]
    rest = (finish(part, scope, placed) for part, scope in zip(expr[2:], (inner, names), strict=False))
    return placed(expr, [op, binder, *rest])
