"""The harm rule as a circuit over the presence of messages (spec/slice.md). Field values never change."""

from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from math import lcm
from typing import Protocol

from audita_check.duties.evaluate import Env
from audita_check.duties.events import Event, untimed
from audita_check.duties.truth import Truth, every, some
from audita_check.errors import quoted
from audita_check.grades.model import FALSE, TRUE, Expr, all_of, any_of, negate, threshold
from audita_check.record.statements import Message
from audita_check.registry.expressions import Binder, Node
from audita_check.slice.completions import Answers, TooOpen
from audita_check.slice.incident import Incident
from audita_check.slice.unsplit import OPEN, gate_of

Terms = list[tuple[Fraction | None, Expr]]
"""Weights that each count when their condition holds. None is a weight that the evidence does not show."""


class Variables(Protocol):
    """The slice, as the harm rule sees it."""

    incident: Incident
    answers: Answers

    def add(self, name: str, equation: Expr) -> int: ...
    def may_count(self, message: Message, harms: bool) -> Truth: ...
    def presence(self, message: Message) -> Expr: ...


class HarmCompiler:
    """S8. `harms` says whether a condition's being true works towards the harm or against it."""

    def __init__(self, slice: Variables) -> None:
        self.slice, self.incident = slice, slice.incident
        self.env: Env = {self.incident.harm.var: untimed(self.incident.report)}
        self.states: dict[tuple[str, bool], int] = {}
        self.equations: dict[tuple[str, Expr], int] = {}

    def harm(self) -> Expr:
        return self.gate(self.incident.harm.when, self.env, True)

    def gate(self, node: Node, env: Env, harms: bool) -> Expr:
        self.incident.budget.turn_to("the harm", self.incident.harm.name)
        self.incident.budget.spend(5)
        op, args = node.op, node.args
        if not node.gated:
            return gate_of(self._ask(node, [node], every, env))
        if op == "not":
            return negate(self.gate(args[0], env, not harms))
        if op in ("and", "or"):
            fixed = self._ask(node, [arg for arg in args if not arg.gated], every if op == "and" else some, env)
            if fixed == (op == "or"):
                return TRUE if fixed else FALSE
            gates = [self.gate(arg, env, harms) for arg in args if arg.gated]
            return (all_of if op == "and" else any_of)([gate_of(fixed), *gates])
        if op == "exists":
            if (bindings := self.bindings(node.data, env)) is None:
                return OPEN
            return any_of([self.selects(node.data, inner, harms) for inner in bindings])
        if op == "state":
            return self._state(node.data, harms)
        if op == "==":
            return all_of([self._compare(args[side], args[1 - side], False, env, harms) for side in (0, 1)])
        return self._compare(args[0], args[1], op == "<", env, harms)

    def _ask(self, node: Node, parts: list[Node], join: Callable[[Iterator[Truth]], Truth], env: Env) -> Truth:
        """The parts of a condition that presence cannot change make one question."""
        items = [env[var] for var in sorted({var for part in parts for var in part.free})]
        names = (quoted(item.message.name) for item in items if isinstance(item, Event))
        return self.slice.answers.ask(
            (node, *map(_identity, items)),
            lambda: join(self.incident.evaluator.value(part, env) for part in parts),
            lambda: f"whether a part of the harm rule holds of {', '.join(names)}",
        )

    def _state(self, name: str, harms: bool) -> int:
        """A state that is read both for and against the harm is one variable if its two readings are the same."""
        if (name, harms) not in self.states:
            equation = self.gate(self.incident.harm.states[name], self.env, harms)
            if (name, equation) not in self.equations:
                self.equations[name, equation] = self.slice.add(f"the state {quoted(name)}", equation)
            self.states[name, harms] = self.equations[name, equation]
        return self.states[name, harms]

    def bindings(self, binder: Binder, env: Env) -> list[Env] | None:
        """None if it ranges over a list that is unknown."""
        evaluator = self.incident.evaluator
        if binder.source == "list" and evaluator.value(binder.of, env) is None:
            self._cannot_split()
            return None
        items = evaluator.candidates(binder, env) if binder.source == "slice" else evaluator.items(binder, env)
        if binder.source == "slice":  # S9. The index gives certain matches before possible ones.
            items = sorted(items, key=lambda event: self.incident.rank[event.message])
        self.incident.budget.spend(len(items))
        return [{**env, binder.var: item} for item in items]

    def selects(self, binder: Binder, env: Env, harms: bool) -> Expr:
        if binder.source != "slice":
            return self.gate(binder.where, env, harms)
        message = env[binder.var].message
        counts = self.slice.may_count(message, harms)
        if counts is False or (where := self.gate(binder.where, env, harms)) == FALSE:
            return FALSE
        present = self.slice.presence(message)
        return all_of([present if counts else all_of([OPEN, present]), where])

    def _compare(self, low: Node, high: Node, strict: bool, env: Env, harms: bool) -> Expr:
        """`low <= high` or `low < high` as one gate, with each negative weight moved to a negated input."""
        found = self._terms(high, Fraction(1), env, harms) + self._terms(low, Fraction(-1), env, harms)
        terms = [(weight, expr) for weight, expr in found if weight is not None]
        scale = lcm(*(weight.denominator for weight, _ in terms))
        need = int(strict) - sum(int(weight * scale) for weight, _ in terms if weight < 0)
        gate = threshold(need, [(int(abs(w) * scale), expr if w > 0 else negate(expr)) for w, expr in terms if w])
        # While a term of unknown weight counts, the comparison could go either way.
        unknown = any_of(expr for weight, expr in found if weight is None)
        return gate if unknown == FALSE else any_of([all_of([unknown, OPEN]), all_of([negate(unknown), gate])])

    def _terms(self, node: Node, factor: Fraction | None, env: Env, harms: bool) -> Terms:
        """`factor` times a number."""
        if not node.gated:
            return [(_product(factor, self._number(node, env)), TRUE)]
        if node.op == "*":
            fixed, gated = sorted(node.args, key=lambda arg: arg.gated)
            return self._terms(gated, _product(factor, self._number(fixed, env)), env, harms)
        if node.op in ("+", "-"):
            second = _product(factor, Fraction(1 if node.op == "+" else -1))
            return self._terms(node.args[0], factor, env, harms) + self._terms(node.args[1], second, env, harms)
        if (bindings := self.bindings(node.data, env)) is None:
            return [(None, TRUE)]
        terms: Terms = []
        for inner in bindings:
            amount = self.incident.evaluator.value(node.args[0], inner) if node.args else Fraction(1)
            if node.data.source == "slice" and inner[node.data.var].many:  # S14. It may be any number of messages.
                amount = None
            weight = _product(factor, amount if isinstance(amount, Fraction) else None)
            if weight is None:
                counts = any_of(self.selects(node.data, inner, way) for way in (True, False))
                if counts != FALSE:
                    self._cannot_split()
                    terms.append((None, counts))
            elif weight:
                terms.append((weight, self.selects(node.data, inner, harms == (weight > 0))))
        return terms

    def _number(self, node: Node, env: Env) -> Fraction | None:
        value = self.incident.evaluator.value(node, env)
        if isinstance(value, Fraction):
            return value
        self._cannot_split()
        return None

    def _cannot_split(self) -> None:
        """V1. An unknown number or list has endlessly many completions."""
        if self.slice.answers.splits:
            raise TooOpen


def _identity(item: object) -> Hashable:
    """What makes a message, a row or a value the same in every completion."""
    if isinstance(item, Event):
        return item.message
    return id(item) if isinstance(item, dict) else item


def _product(one: Fraction | None, other: Fraction | None) -> Fraction | None:
    return None if one is None or other is None else one * other
