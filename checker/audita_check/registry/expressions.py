"""Core expressions: reading, typing, and the limits on what each may see (spec/registry.md)."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, NamedTuple

from audita_check.encoding import NAME, SECOND, Json, expect, members, number
from audita_check.errors import Rejected, quoted

HISTORY = ("received", "sent")
NOW = "@now"
LISTS = {"texts": "text", "numbers": "number"}
FOLDS = {"exists": 1, "count": 1, "sum": 2, "max": 3, "last": 3}
SIGNATURES = {
    "not": ("bool", "bool"),
    "<": ("number", "number", "bool"),
    "<=": ("number", "number", "bool"),
    "+": ("number", "number", "number"),
    "-": ("number", "number", "number"),
    "*": ("number", "number", "number"),
    "starts": ("text", "text", "bool"),
    "ends": ("text", "text", "bool"),
    "contains": ("text", "text", "bool"),
    "lower": ("text", "text"),
}
"""The types of each operator's operands, and last, of its result."""
HEADER = {"author": "text", "to": "texts", "time": "number", "seen": "number"}


class Field(NamedTuple):
    """A field of another type or unit is another field, so no revision can reinterpret an old value."""

    name: str
    type: str
    unit: str


class Table(NamedTuple):
    columns: dict[str, Field]
    rows: list[dict[Field, Any]]


class Bound(NamedTuple):
    """What a variable stands for: a `message` or a `held` message of a kind, a `row` of a table, or a `value`."""

    sort: str
    of: str


@dataclass(eq=False, slots=True)
class Node:
    op: str
    type: str
    args: tuple["Node", ...] = ()
    data: Any = None
    """A constant, a name, a `Field` or a `Binder`."""
    free: frozenset[str] = frozenset()
    """The variables that it reads, and `NOW` if it depends on the moment at which it is read."""
    gated: bool = False
    """Whether it depends on which variables of a slice are present."""


@dataclass(eq=False, slots=True)
class Binder:
    var: str
    source: str
    of: Any
    """A kind, the name of a table, or the `Node` of a list."""
    within: Fraction | None
    after: str | None
    where: Node
    rows: list[dict[Field, Any]]
    amount: Node | None = None
    """What a `sum`, a `max` or a `last` reads of each item."""
    plan: Any = field(default=None, init=False)
    """Its shortcuts, once the evaluator has needed them."""
    reach: int | None = field(init=False)
    """`within`, in nanoseconds."""

    def __post_init__(self) -> None:
        self.reach = None if self.within is None else int(self.within * SECOND)


def operands(node: Node) -> list[Node]:
    if not isinstance(binder := node.data, Binder):
        return list(node.args)
    return [*node.args, binder.where, *([binder.of] if binder.source == "list" else [])]


def binders(nodes: Iterable[Node]) -> Iterator[Binder]:
    """Every search in these expressions, at any depth."""
    for node in nodes:
        if isinstance(node.data, Binder):
            yield node.data
        yield from binders(operands(node))


def name(value: Json, known: Mapping[str, object] | None = None, what: str = "name") -> str:
    if type(value) is not str or not NAME.fullmatch(value) or (known is not None and value not in known):
        raise Rejected("D2", f"{quoted(str(value))} is not a {'valid' if known is None else 'declared'} {what}")
    return value


def duration(value: Json) -> Fraction:
    seconds = number(value)
    if seconds < 0 or (seconds * 10**9).denominator != 1:
        raise Rejected("D1", "a duration is a whole number of nanoseconds, written in seconds")
    return seconds


@dataclass(frozen=True)
class Context:
    """One place in a registry, and what an expression there may read."""

    kinds: Mapping[str, Mapping[str, Field]]
    tables: Mapping[str, Table]
    reads: set[tuple[str, str]]
    """Collects each kind and field that is read."""
    sources: tuple[str, ...] = ()
    variables: Mapping[str, Bound] = field(default_factory=dict)
    states: Mapping[str, Node] = field(default_factory=dict)
    in_duty: bool = False

    def bind(self, var: Json, sort: str, of: str) -> "Context":
        if name(var) in self.variables:
            raise Rejected("D2", f"the variable {quoted(var)} is bound twice")
        return replace(self, variables={**self.variables, var: Bound(sort, of)})

    def read(self, expr: Json, *allowed: str) -> Node:
        """D3. Type an expression, which must have one of the `allowed` types if any are given."""
        if type(expr) is bool:
            node = Node("const", "bool", data=expr)
        elif type(expr) is list and expr and type(expr[0]) is str:
            node = self._leaf(expr[0], expr[1:]) or self._compound(expr[0], expr[1:])
        else:
            raise Rejected("D3", "an expression is true, false, or a list that starts with an operator")
        if allowed and node.type not in allowed:
            raise Rejected("D3", f"{quoted(node.op)} gives a {node.type} where a {allowed[0]} is needed")
        return node

    def _variable(self, var: Json, *sorts: str) -> Node:
        bound = self.variables[name(var, self.variables, "variable")]
        if bound.sort not in sorts:
            raise Rejected("D3", f"the variable {quoted(var)} cannot be used in this way")
        return Node("var", bound.of, data=var, free=frozenset([var]))

    def _leaf(self, op: str, rest: list[Json]) -> Node | None:
        match op, rest:
            case "number", [text]:
                return Node("const", "number", data=number(text, ratio=True))
            case "text", [str(text)]:
                return Node("const", "text", data=text)
            case "var", [var]:
                return self._variable(var, "value")
            case "field", [var, key]:
                item = self._variable(var, "message", "held", "row")
                row = self.variables[var].sort == "row"
                fields = self.tables[item.type].columns if row else self.kinds[item.type]
                declared = fields[name(key, fields, "field")]
                if not row:
                    self.reads.add((item.type, key))
                type = "number" if declared.type == "time" else declared.type
                return Node("column" if row else "field", type, (item,), declared, item.free)
            case _, [var] if op in HEADER:
                item = self._variable(var, "held", *() if op == "seen" else ["message"])
                return Node(op, HEADER[op], (item,), free=item.free)
            case "same" | "cites" | "before", [_, _]:
                pair = [self._variable(var, "held", *() if op == "before" else ["message"]) for var in rest]
                return Node(op, "bool", tuple(pair), free=pair[0].free | pair[1].free)
            case "holder" | "now", []:
                if not self.in_duty:
                    raise Rejected("D4", f"only a duty can read {quoted(op)}")
                return Node(op, "text") if op == "holder" else Node(op, "number", free=frozenset([NOW]))
            case "state", [state]:
                return Node("state", "bool", data=name(state, self.states, "earlier state"), gated=True)
        return None

    def _compound(self, op: str, rest: list[Json]) -> Node:
        if FOLDS.get(op) == len(rest):
            return self._fold(op, *rest)
        if op in SIGNATURES and len(rest) == len(SIGNATURES[op]) - 1:
            args, type = list(map(self.read, rest, SIGNATURES[op])), SIGNATURES[op][-1]
        elif op in ("and", "or"):
            args, type = [self.read(expr, "bool") for expr in rest], "bool"
        elif op in LISTS:
            args, type = [self.read(expr, LISTS[op]) for expr in rest], op
        elif op == "==" and len(rest) == 2:
            args, type = [left := self.read(rest[0]), self.read(rest[1], left.type)], "bool"
        elif op == "in" and len(rest) == 2:
            items = self.read(rest[1], *LISTS)
            args, type = [self.read(rest[0], LISTS[items.type]), items], "bool"
        elif op == "if" and len(rest) == 3:
            args = [self.read(rest[0], "bool"), then := self.read(rest[1]), self.read(rest[2], then.type)]
            type = then.type
        else:
            raise Rejected("D3", f"there is no operator {quoted(op)} with these operands")
        gated = sum(arg.gated for arg in args)
        linear = op in ("not", "and", "or", "<", "<=", "+", "-") or (op == "==" and args[0].type == "number")
        if gated > (len(args) if linear else op == "*"):
            raise Rejected("D5", f"{quoted(op)} cannot depend in this way on which messages are present")
        return Node(op, type, tuple(args), free=frozenset().union(*(arg.free for arg in args)), gated=gated > 0)

    def _fold(self, op: str, spec: Json, *rest: Json) -> Node:
        members(spec, ("var", "from", "of", "where"), "D3", "a binder", optional=("within", "after"))
        var, source = spec["var"], expect(spec["from"], str, "D3", "the source of a binder")
        if source not in (*self.sources, "table", "list") or (source not in HISTORY and len(spec) > 4):
            raise Rejected("D4", f"messages cannot be read from {quoted(source)} in this place or in this way")
        outer: list[Node] = []
        of: Any
        if source == "list":
            outer.append(of := self.read(spec["of"], *LISTS))
            inner = self.bind(var, "value", LISTS[of.type])
        elif source == "table":
            inner = self.bind(var, "row", of := name(spec["of"], self.tables, "table"))
        else:
            of = name(spec["of"], self.kinds, "kind")
            inner = self.bind(var, "held" if source in HISTORY else "message", of)
        if "after" in spec:
            outer.append(self._variable(spec["after"], "held"))
        within = duration(spec["within"]) if "within" in spec else None
        rows = self.tables[of].rows if source == "table" else []
        binder = Binder(var, source, of, within, spec.get("after"), inner.read(spec["where"], "bool"), rows)
        args = [inner.read(rest[0], *() if op == "last" else ["number"])] if rest else []
        args += [self.read(default, args[0].type) for default in rest[1:]]
        gated = source == "slice" or binder.where.gated
        if any(arg.gated for arg in args) or (gated and op in ("max", "last")):
            raise Rejected("D5", f"{quoted(op)} cannot depend in this way on which messages are present")
        binder.amount = args[0] if args else None
        free = frozenset().union(*(node.free for node in (binder.where, *args, *outer))) - {var}
        if source in (*HISTORY, "cited"):
            free |= {NOW}
        return Node(
            op, args[0].type if args else "bool" if op == "exists" else "number", tuple(args), binder, free, gated
        )
