"""Binders, and the quantifiers and totals over them. `since` and `held` become the core's `last` and `after`."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from audita_check.encoding import Json, spell
from audita_check.registry.expressions import HISTORY
from audita_dsl.compiler import core
from audita_dsl.compiler.expressions import Rule, Translator
from audita_dsl.compiler.scope import ANYWHERE, HARM, Scope
from audita_dsl.compiler.symbols import Failed, gather
from audita_dsl.compiler.types import BOOL, NUMBER, Type, Value
from audita_dsl.diagnostics import listed, suggest
from audita_dsl.syntax.parser import Node
from audita_dsl.syntax.tokens import Token

TOTALS = ("sum", "max", "min", "latest")


class Bound(NamedTuple):
    """A binder whose `where` is still to be compiled, and the scope in which its variable has a meaning."""

    head: Json
    name: Token
    where: Node | None
    scope: Scope


def _open(t: Translator, node: Node, scope: Scope) -> Bound:
    if node.rule == "list_binder":
        name, of, where = node.parts
        items = t.sequence(of, scope)
        item = t.variable(name, items.type.item)
        head = {"var": item.expr[1], "from": "list", "of": items.expr, "where": True}
        return Bound(head, name, where, t.bind(name, item, scope))
    name, of, source, within, after, where = node.parts
    table = t.symbols.find(of, "kind", "table") in t.symbols.names["table"]
    if table and source:
        t.fail(scope, source.span, f"`{of.text}` is a table, which is not sent or received", "remove this")
    origin = "table" if table else _origin(t, of, source, scope)
    item = t.variable(name, Type("row" if table else "message", of=of.text), held=origin in HISTORY)
    head = {"var": item.expr, "from": origin, "of": of.text, "where": True}
    if origin == "slice" and source:
        head["where"] = ["cites", t.message(source.parts[0], scope).expr, item.expr]
    if scope.per and origin in HISTORY:
        head["where"] = ["==", t.confining(scope.per[0], item), t.confining(*scope.per)]
    if (within or after) and origin not in HISTORY:
        help = "in a harm, compare times, as in `x.time > y.time`" if origin == "slice" else "remove this"
        t.fail(scope, (within or after).span, "`within` and `after` apply only to `received` and `sent`", help)
    if within:
        head["within"] = spell(t.duration(within))
    if after:
        head["after"] = t.held(earlier := t.message(after, scope), after.span, scope)
        if earlier == scope.subject:
            t.warn(scope, after.span, "nothing comes after the message that is being judged", "remove `after`")
    return Bound(head, name, where, t.bind(name, item, scope))


def _origin(t: Translator, kind: Token, source: Node | None, scope: Scope) -> str:
    """D4. Where messages are read from, if this place may read them."""
    place, origin = scope.place, source.rule if source else "slice"
    citer = source.parts[0] if source and origin == "cited" else None
    if citer and place == HARM:
        return "slice"
    if origin not in place.sources:
        span = source.span if source else kind.span
        if not place.sources:
            t.fail(scope, span, f"{place.name} cannot read other messages", "it can use its own fields, and tables")
        if place == HARM:
            t.fail(scope, span, f"a harm has no holder, so nothing is `{origin}`", "remove this: a harm sees the slice")
        message = f"{place.name} cannot read what is cited" if source else "a duty reads only what its holder knew"
        t.fail(scope, span, message, f"follow `{kind.text}` with {listed(place.sources, 'or')}")
    if citer and t.message(citer, scope) != scope.subject and place != ANYWHERE:
        help = f"for another message, write `x: {kind.text} received where {citer.text} cites x`"
        t.fail(scope, citer.span, "`cited by` takes the message that the duty is about", help)
    if source and origin == "sent" and scope.role and scope.role not in t.symbols.senders[kind.text]:
        message = f"`{scope.role}` cannot send `{kind.text}`, so this finds nothing unless the holder has another role"
        t.symbols.report.warn(scope.uses[0].span if scope.uses else source.span, message, "did you mean `received`?")
    return origin


def _close(t: Translator, bound: Bound, *body: Callable[[], Value]) -> tuple[Json, list[Value]]:
    """Compile a binder's `where`, and whatever else goes with it."""
    where, *rest = gather([lambda: Value(BOOL, t.condition(bound.where, bound.scope)), *body])
    if bound.where and not core.mentions(where.expr, bound.head["var"]):
        message = f"this condition does not mention `{bound.name.text}`"
        t.warn(bound.scope, bound.where.span, message, "check the names in it, or move it out of the `where`")
    return core.narrowed(bound.head, where.expr), rest


def _tested(t: Translator, binder: Node, test: Node, scope: Scope) -> tuple[Json, Json]:
    bound = _open(t, binder, scope)
    closed, (condition,) = _close(t, bound, partial(t.typed, test, bound.scope, BOOL))
    return closed, condition.expr


def _in_history(t: Translator, head: Json, node: Node, scope: Scope, word: str) -> None:
    if head["from"] not in HISTORY:
        help = "read the messages with `received` or `sent`"
        t.fail(scope, node.span, f"`{word}` needs the order in which a duty's holder saw things", help)


def _exists(t: Translator, node: Node, scope: Scope) -> Value:
    return Value(BOOL, ["exists", _close(t, _open(t, node.parts[0], scope))[0]])


def _count(t: Translator, node: Node, scope: Scope) -> Value:
    return Value(NUMBER, ["count", _close(t, _open(t, node.parts[0], scope))[0]])


def _every(t: Translator, node: Node, scope: Scope) -> Value:
    binder, condition = _tested(t, node.parts[0], node.parts[1], scope)
    return Value(BOOL, ["not", ["exists", core.narrowed(binder, core.negation(condition))]])


def _latest(t: Translator, node: Node, scope: Scope) -> Value:
    return Value(BOOL, ["last", *_tested(t, node.parts[0], node.parts[1], scope), False])


def _since(t: Translator, node: Node, scope: Scope) -> Value:
    """`no A since B`: there is a B, and no A after the latest one."""
    absent, anchor = node.parts
    bound = _open(t, anchor, scope)
    _in_history(t, bound.head, anchor, scope, "since")

    def later() -> Value:
        inner = _open(t, absent, bound.scope)
        _in_history(t, inner.head, absent, scope, "since")
        if "after" in inner.head:
            t.fail(scope, absent.span, "`since` already says what this comes after", "remove `after`")
        return Value(BOOL, ["not", ["exists", {**_close(t, inner)[0], "after": bound.head["var"]}]])

    binder, (nothing,) = _close(t, bound, later)
    return Value(BOOL, ["last", binder, nothing.expr, False])


def _held(t: Translator, node: Node, scope: Scope) -> Value:
    """Some message since the latest that failed the test is at least as old as the period."""
    period, test = node.parts
    name, kind, source, length, where = period.parts
    binder = Node("binder", (name, kind, source, None, None, where), period.span)
    failing, condition = _tested(t, binder, test, scope)
    _in_history(t, failing, period, scope, "held")
    passing, _ = _tested(t, binder, test, scope)
    start = ["-", ["now"], core.number(t.duration(length, positive=True))]
    passing = core.narrowed(passing, ["<=", ["seen", passing["var"]], start])
    since = ["exists", {**passing, "after": failing["var"]}]
    return Value(BOOL, ["last", core.narrowed(failing, core.negation(condition)), since, ["exists", passing]])


def _fold(t: Translator, node: Node, scope: Scope) -> Value:
    name, body, binder, default = node.parts
    op = name.text
    if op not in TOTALS:
        t.fail(scope, name.span, f"unknown total `{op}`", suggest(op, TOTALS, "`count(x: KIND ...)`"))
    bound = _open(t, binder, scope)
    steps: list[Callable[[], Value]] = [partial(t.plain, body, bound.scope)]
    if op != "latest":
        steps = [partial(t.sorted_value, body, bound.scope, "a number", "number", *["time"] * (op != "sum"))]
    if (op == "sum") != (default is None):
        if default:
            t.symbols.report.error(default.span, "the sum of nothing is zero", "remove the `else`")
        else:
            help = "add `else VALUE` before the closing bracket"
            t.symbols.report.error(name.span, f"`{op}` needs a value for when there is nothing to take it of", help)
        _close(t, bound, *steps)
        raise Failed
    if op == "sum":
        closed, (amount,) = _close(t, bound, *steps)
        return Value(amount.type, ["sum", closed, amount.expr])
    closed, (amount, otherwise) = _close(t, bound, *steps, partial(t.plain, default, scope))
    amount, otherwise = t.unify(amount, otherwise, default.span, scope, "choose between")
    if op == "min":
        return Value(amount.type, core.negative(["max", closed, *map(core.negative, (amount.expr, otherwise.expr))]))
    return Value(amount.type, ["max" if op == "max" else "last", closed, amount.expr, otherwise.expr])


RULES: dict[str, Rule] = {
    "exists": _exists,
    "count": _count,
    "every": _every,
    "latest": _latest,
    "since": _since,
    "held": _held,
    "fold": _fold,
}
