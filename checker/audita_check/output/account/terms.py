"""Values, and the quantities that a rule computes, in words for a reader who has not seen the rule."""

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from audita_check.duties.evaluate import Env, Evaluator
from audita_check.duties.events import Event
from audita_check.duties.ranges import Range
from audita_check.encoding import SECOND, spell
from audita_check.output.account.deciding import keys_of
from audita_check.output.registry_text import literal
from audita_check.output.wording import Style, listed
from audita_check.registry.expressions import Binder, Field, Node

_CLOCKS = ("now", "seen", "time")
_ARITHMETIC = {"+": "plus", "-": "minus"}
VERBS = {"received": "had received", "sent": "had sent", "cited": "cited"}


class Terms:
    def __init__(
        self, style: Style, judged: str | None = None, scope: Evaluator | None = None, *, keyed: bool = False
    ) -> None:
        self.keyed = keyed
        """V9. Whether the custodian put keyed digests, which have 40 digits, in the place of figures."""
        self.style, self.scope, self.judged = style, scope, judged
        """The variable that stands for the holder's own message."""

    def value(self, value: Any, unit: str = "") -> str:
        if isinstance(value, Range):
            ends = (("at least", value.low), ("at most", value.high))
            return " and ".join(f"{word} {self.value(end, unit)}" for word, end in ends if isinstance(end, Fraction))
        if isinstance(value, tuple):
            return listed([self.value(item, unit) for item in value], 4) or "none"
        if isinstance(value, Fraction) and self.keyed and value >= 10**39:
            return f"keyed figure {spell(value)[:6]}"
        if isinstance(value, Fraction):
            plain = re.fullmatch(r"[\w*/^%]{0,8}", unit, re.ASCII)
            return f"{spell(value)} {unit if plain else self.style.text(unit)}".strip()
        return "unknown" if value is None else self.style.text(value) if isinstance(value, str) else literal(value)

    def field(self, field: Field, value: Any) -> str:
        name = self.style.text(field.name)
        if isinstance(value, bool):
            return name if value else f"not {name}"
        return f"{name} {self.value(value, field.unit)}"

    def amount(self, node: Node, value: Any, unit: str = "") -> str:
        """The value of an expression, as a time of day if it is one."""
        if is_time(node) and isinstance(value, Fraction):
            return self.style.time(int(value * SECOND))
        if is_time(node) and isinstance(value, Range):
            ends = (("no sooner than", value.low), ("no later than", value.high))
            return " and ".join(f"{word} {self.amount(node, end)}" for word, end in ends if isinstance(end, Fraction))
        return self.value(value, unit_of(node) or unit)

    def when(self, binder: Binder, env: Env) -> str:
        """How far back a search looks, with a space before it."""
        after = "" if binder.after is None else f" after the {self.style.text(env[binder.after].message.kind)} message"
        return after + ("" if binder.within is None else f" in the {spell(binder.within)} s before")

    def sought(self, binder: Binder, keys: Mapping[Field, Any], noun: str, *, fitting: bool) -> str:
        """The messages that a search is for. `fitting` says that it asks more of them than these values."""
        values = listed([self.field(field, value) for field, value in keys.items()])
        return f"{'fitting ' * fitting}{self.style.text(binder.of)} {noun}{values and f' with {values}'}"

    def term(self, node: Node, env: Env) -> str:
        op, args = node.op, node.args
        if op == "const":
            return self.value(node.data)
        if op in ("field", "column"):
            return self._part(self.style.text(node.data.name), args[0], env)
        if op in ("author", "to", "time"):
            return self._part({"author": "author", "to": "recipients", "time": "time"}[op], args[0], env)
        if op in ("now", "seen"):
            return "the time" if op == "now" else self._part("time of arrival", args[0], env)
        if op == "lower":
            return self.term(args[0], env)
        if op == "-" and args[0].op == "now" and args[1].op in _CLOCKS[1:]:
            return f"the time since {self.thing(args[1].args[0], env)}"
        if op == "-" and args[0].op == "now" and args[1].op == "const":
            return f"the time {self.value(args[1].data, 's')} before it acted"
        if op in _ARITHMETIC and not any(arg.op in _ARITHMETIC and arg.op != op for arg in args):
            return f" {_ARITHMETIC[op]} ".join(self.term(arg, env) for arg in args)
        if op in ("count", "sum", "max") and (binder := node.data).source in VERBS and self.scope:
            keys, rest = keys_of(self.scope, binder, env)
            messages = self.sought(binder, keys, "messages", fitting=bool(rest))
            messages += f" that it {VERBS[binder.source]}{self.when(binder, env)}"
            if op == "count":
                return f"the number of {messages}"
            if args[0].op == "field":
                which = "total" if op == "sum" else "greatest"
                return f"the {which} {self.style.text(args[0].data.name)} of the {messages}"
        return "the value that the rule tests"

    def _part(self, part: str, variable: Node, env: Env) -> str:
        return f"the {part} " + ("that it gave" if variable.data == self.judged else f"of {self.thing(variable, env)}")

    def thing(self, variable: Node, env: Env) -> str:
        item = env[variable.data]
        return f"the {self.style.text(item.message.kind)} message" if isinstance(item, Event) else "the table's row"


def is_time(node: Node) -> bool:
    """A time of day, and not a duration."""
    if node.op in _ARITHMETIC:
        return is_time(node.args[0]) and node.args[1].op == "const"
    return node.op in _CLOCKS


def is_formula(node: Node) -> bool:
    return node.op == "*" or (node.op in _ARITHMETIC and any(map(is_formula, node.args)))


def unit_of(node: Node) -> str:
    """Only where it is certain: a product may be a change of unit."""
    if node.op in ("field", "column"):
        return str(node.data.unit)
    if node.op == "-" and all(arg.op in _CLOCKS for arg in node.args):
        return "s"
    if node.op in ("+", "-", "sum", "max", "last"):
        return next(filter(None, map(unit_of, node.args)), "")
    return ""
