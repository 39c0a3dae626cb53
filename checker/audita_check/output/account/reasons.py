"""Follow a condition down to the messages, values and absences that decided it, and to no others.

A value that decided nothing is never taken: it may be a bystander's.
"""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

from audita_check.duties.evaluate import Env, Evaluator
from audita_check.duties.events import Event
from audita_check.output.account.deciding import deciding_parts, deciding_picks, keys_of, viewed
from audita_check.output.account.terms import VERBS, Terms, is_formula, is_time, unit_of
from audita_check.output.wording import listed
from audita_check.record.statements import Message
from audita_check.registry.expressions import FOLDS, LISTS, Binder, Field, Node, operands

NEAR = 10
"""A figure that was received is told beside one that was not only if they are within this factor."""
QUANTITIES = 10**8
"""A larger figure is more likely the number of an account or a telephone than a quantity."""
SEARCHED = 200
"""The latest messages of a kind that are searched for such a figure."""
FORMULA = "the rule's formula is met by these values"
_OWN_FIELD = 3
_ORDER = {
    ("<", True): "below",
    ("<=", True): "at or below",
    ("<", False): "at or above",
    ("<=", False): "above",
}
_TURNED = {"below": "above", "at or below": "at or above", "at or above": "at or below", "above": "below"}
_TEXTS = {
    "starts": ("does not start with", "starts with"),
    "ends": ("does not end with", "ends with"),
    "contains": ("does not contain", "contains"),
    "in": ("is not among", "is among"),
    "==": ("is not", "is"),
}


class Bound(NamedTuple):
    stands: str
    value: str
    binding: bool
    """False if the comparison only chooses which part of the rule applies."""
    is_zero: bool


class Near(NamedTuple):
    factor: Fraction
    position: int
    figure: Fraction
    message: Message


class Reasons:
    def __init__(self, scope: Evaluator, terms: Terms) -> None:
        self.scope, self.terms, self.style = scope, terms, terms.style
        self.events: dict[Message, Event] = {}
        self.values: dict[Message, dict[Field, Any]] = defaultdict(dict)
        """For a list, only the items that counted."""
        self.limits: dict[Field, list[Bound]] = defaultdict(list)
        """How a field of the holder's own message stands to a bound."""
        self.clauses: dict[str, None] = {}
        self.lacking: dict[tuple[Any, str], list[str]] = defaultdict(list)
        """For a value and a search, the kinds of message in none of which it was."""
        self.near: dict[Any, list[Near]] = defaultdict(list)
        self.choosing: set[Node] = set()

    def follow(self, node: Node, env: Env) -> None:
        if node.op == "if" or node in self.choosing:
            self.choosing.update(operands(node) if node in self.choosing else node.args[:1])
        if node.op == "not":
            self.follow(node.args[0], env)
        elif node.op in ("and", "or", "if"):
            for part in deciding_parts(self.scope, node, env):
                self.follow(part, env)
        elif node.op in FOLDS:
            self._search(node, env)
        elif node.op in ("<", "<="):
            self._order(node, env)
        elif node.op in _TEXTS:
            self._match(node, env)
        elif node.op == "cites" and node.args[0].data == self.terms.judged:
            if self.scope.value(node, env) is False:
                self._say(f"it does not cite the {self.style.text(env[node.args[1].data].message.kind)} message")
        else:
            self._take(node, env)

    def meet(self, event: Event) -> None:
        if event.message.recorded:
            self.events.setdefault(event.message, event)

    def _say(self, clause: str) -> None:
        self.clauses[clause] = None

    def _take(self, node: Node, env: Env) -> None:
        """Keep the single values that an expression reads."""
        if node.op == "field":
            value = self.scope.value(node, env)
            if value is not None and not isinstance(value, tuple):
                self.values[env[node.args[0].data].message][node.data] = value
        elif node.op == "last" or (node.op == "if" and node.type != "bool"):
            self.follow(node, env)
        elif node.op not in FOLDS:
            for arg in node.args:
                self._take(arg, env)

    def _order(self, node: Node, env: Env) -> None:
        if (truth := self.scope.value(node, env)) is None:
            return
        (subject, bound), stands = node.args, _ORDER[node.op, truth]
        if self._ownness(bound) > self._ownness(subject):
            subject, bound, stands = bound, subject, _TURNED[stands]
        self._take(subject, env)
        self._take(bound, env)
        amount, limit = self.scope.value(subject, env), self.scope.value(bound, env)
        if amount != limit and isinstance(amount, Fraction) and isinstance(limit, Fraction):
            stands = stands.removeprefix("at or ")
        told = self.terms.amount(bound, limit, unit_of(subject))
        if self._ownness(subject) == _OWN_FIELD and self._ownness(bound) < _OWN_FIELD:
            self.limits[subject.data].append(Bound(stands, told, node not in self.choosing, limit == 0))
        elif is_formula(subject) or is_formula(bound):
            # The compiler may have squared or multiplied out both sides, so their values would mean nothing.
            self._say(FORMULA)
        else:
            stands = stands.replace("above", "after").replace("below", "before") if is_time(subject) else stands
            told = told if bound.op == "const" else f"{self.terms.term(bound, env)}, which is {told}"
            self._say(f"{self.terms.term(subject, env)} is {self.terms.amount(subject, amount)}, {stands} {told}")

    def _ownness(self, node: Node) -> int:
        """How nearly an expression is a field of the holder's own message."""
        if self.terms.judged in node.free:
            return _OWN_FIELD if node.op == "field" else 2
        return int(node.op != "const")

    def _match(self, node: Node, env: Env) -> None:
        if (truth := self.scope.value(node, env)) is None:
            return
        subject, other = node.args
        if node.op == "==" and self._ownness(other) > self._ownness(subject):
            subject, other = other, subject
        if node.op != "contains":  # The rest of a text decided nothing.
            self._take(subject, env)
        self._take(other, env)
        if node.op == "==" and truth and {subject.op, other.op} <= {"field", "const", "var", "column", "holder"}:
            return  # The messages show it, side by side.
        verb = _TEXTS[node.op][truth]
        if node.op == "in" and self._ownness(other) == _OWN_FIELD:
            does = "lists" if truth else "does not list"
            message, field = self.terms.thing(other.args[0], env), self.style.text(other.data.name)
            self._say(f"{message} {does} {self._named(subject, env)} as {field}")
        elif node.op == "in" and other.op != "to":
            those = self.terms.term(other, env) if other.op == "field" else "those that the rule lists"
            self._say(f"{self._named(subject, env)} {verb} {those}")
        else:
            self._say(f"{self._named(subject, env)} {verb} {self._named(other, env)}")

    def _named(self, node: Node, env: Env) -> str:
        """A field by its name, since its value is told with its message, and all else by its value."""
        inner = node.args[0] if node.op == "lower" else node
        if inner.op in ("field", "author", "to"):
            return self.terms.term(inner, env)
        told = self.terms.amount(inner, self.scope.value(inner, env))
        return f"{self.terms.term(inner, env)}, {told}," if inner.op in (*FOLDS, "+", "-") else told

    def _search(self, node: Node, env: Env) -> None:
        binder: Binder = node.data
        picks = deciding_picks(self.scope, node, env)
        for item, _ in [pick for pick in picks if pick.sure][:1]:
            self._item(binder, item, env)
            if node.op == "last":
                self.follow(node.args[0], env | {binder.var: item})
        if not picks:
            self._absence(binder, env)

    def _item(self, binder: Binder, item: Any, env: Env) -> None:
        if isinstance(item, Event):
            self.meet(item)
        elif binder.source == "list" and binder.of.op == "field":
            self.values[env[binder.of.args[0].data].message][binder.of.data] = (item,)
        elif binder.source == "table":
            row = listed([self.terms.field(*cell) for cell in item.items()])
            self._say(f"the table {self.style.text(binder.of)} has a row with {row}")
        self.follow(binder.where, env | {binder.var: item})

    def _absence(self, binder: Binder, env: Env) -> None:
        if binder.source == "list" and (wanted := _wanted(binder.where, binder.var)):
            those = listed([self.terms.value(each) for each in wanted], last="or")
            self._say(f"there is no {those} in {self.terms.term(binder.of, env)}")
        elif binder.source == "list":
            self._say(f"nothing in {self.terms.term(binder.of, env)} is of the sort that the rule looks for")
        elif binder.source == "table":
            self._say(f"no row of the table {self.style.text(binder.of)} matches")
        elif _is_look_up(binder):
            sought = self.scope.value(binder.where.args[0], env)
            self.lacking[sought, f"that it {VERBS[binder.source]}{self.terms.when(binder, env)}"].append(binder.of)
            self.near[sought] += self._near(sought, binder, env)
        else:
            self._no_message(binder, env)

    def _no_message(self, binder: Binder, env: Env) -> None:
        """Where some message had the values that were sought, why the latest does not fit is the likeliest story."""
        keys, rest = keys_of(self.scope, binder, env)
        alike = (
            event
            for event in viewed(self.scope, binder, env)
            if all(event.message.fields.get(field, value) == value for field, value in keys.items())
        )
        near = list(islice(alike, 2))
        before = self._told()
        if near and near[0].sure:
            self._item(binder, near[0], env)
        if len(near) != 1 or self._told() == before:
            sought = self.terms.sought(binder, keys, "message", fitting=bool(near and rest))
            self._say(f"it {VERBS[binder.source]} no {sought}{self.terms.when(binder, env)}")

    def _told(self) -> int:
        return len(self.clauses) + sum(map(len, self.limits.values()))

    def _near(self, sought: Any, binder: Binder, env: Env) -> Iterator[Near]:
        if not isinstance(sought, Fraction) or not sought:
            return
        for event in islice(viewed(self.scope, binder, env), SEARCHED):
            figures = self.scope.value(binder.where.args[1], env | {binder.var: event}) if event.sure else None
            self.scope.budget.spend(len(figures or ()))
            for figure in figures or ():
                if 0 < (ratio := figure / sought) <= NEAR and ratio * NEAR >= 1 and abs(figure) < QUANTITIES:
                    yield Near(max(ratio, 1 / ratio), event.message.position, figure, event.message)


def _is_look_up(binder: Binder) -> bool:
    """Whether it asks only if one value is in a list that a message holds."""
    where = binder.where
    return where.op == "in" and binder.var not in where.args[0].free and where.args[1].op == "field"


def _wanted(where: Node, var: str) -> list[Any]:
    """The constants that an item is compared with, if the condition asks only whether it is one of them."""
    if where.op == "or":
        parts = [_wanted(part, var) for part in where.args]
        return [each for part in parts for each in part] if all(parts) else []
    if where.op in ("in", "==") and (where.args[0].op, where.args[0].data) == ("var", var):
        others = where.args[1].args if where.args[1].op in LISTS else where.args[1:]
        return [each.data for each in others] if all(each.op == "const" for each in others) else []
    return []
