"""The harm rule as a circuit over the presence of messages (spec/slice.md). Field values never change."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from math import lcm
from typing import Any, Protocol

from audita_check.duties.evaluate import Env, Seen, Truth, agreed, every, some
from audita_check.errors import quoted
from audita_check.grades.model import FALSE, TRUE, Expr, all_of, any_of, negate, threshold
from audita_check.record.evidence import Message
from audita_check.registry.expressions import Binder, Node
from audita_check.slice.completions import Answers, TooOpen
from audita_check.slice.incident import Incident

Terms = list[tuple[Fraction, Expr]]


class Variables(Protocol):
    """The slice, as the harm rule sees it."""

    incident: Incident
    answers: Answers

    def add(self, name: str, equation: Expr) -> int: ...
    def may_count(self, message: Message, harms: bool) -> bool: ...
    def presence(self, message: Message) -> Expr: ...


class HarmCompiler:
    """S8. `harms` says whether a condition's being true works towards the harm or against it."""

    def __init__(self, slice: Variables) -> None:
        self.slice, self.incident = slice, slice.incident
        self.env: Env = {self.incident.harm.var: Seen((0, 0), self.incident.report)}
        self.states: dict[tuple[str, bool], int] = {}
        self.equations: dict[tuple[str, Expr], int] = {}

    def harm(self) -> Expr:
        return self.gate(self.incident.harm.when, self.env, True)

    def gate(self, node: Node, env: Env, harms: bool) -> Expr:
        self.incident.budget.spend(5)
        op, args = node.op, node.args
        if not node.gated:
            return TRUE if self._ask(node, [node], every, env) else FALSE
        if op == "not":
            return negate(self.gate(args[0], env, not harms))
        if op in ("and", "or"):
            fixed = self._ask(node, [arg for arg in args if not arg.gated], every if op == "and" else some, env)
            if fixed == (op == "or"):
                return TRUE if fixed else FALSE
            return (all_of if op == "and" else any_of)([self.gate(arg, env, harms) for arg in args if arg.gated])
        if op == "exists":
            return any_of([self.selects(node.data, inner, harms) for inner in self.bindings(node.data, env)])
        if op == "state":
            return self._state(node.data, harms)
        if op == "==":
            return all_of([self._compare(args[side], args[1 - side], False, env, harms) for side in (0, 1)])
        return self._compare(args[0], args[1], op == "<", env, harms)

    def _ask(self, node: Node, parts: list[Node], join: Callable[[Iterator[Truth]], Truth], env: Env) -> bool:
        """The parts of a condition that presence cannot change make one question."""
        items = [env[var] for var in sorted({var for part in parts for var in part.free})]
        names = [quoted(item.message.name) for item in items if isinstance(item, Seen)]
        return self.slice.answers.ask(
            (node, *(id(item) if isinstance(item, dict) else item for item in items)),
            lambda: agreed(join(scope.value(part, env) for part in parts) for scope in self.incident.scopes),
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

    def bindings(self, binder: Binder, env: Env) -> list[Env]:
        recorded, signed = (scope.candidates(binder, env)[0] for scope in self.incident.scopes)
        if recorded is None or signed is None or (binder.source != "slice" and recorded != signed):
            raise TooOpen
        self.incident.budget.spend(len(recorded) + len(signed))
        items: Sequence[Any] = recorded if recorded == signed else sorted({*recorded, *signed})
        return [{**env, binder.var: item} for item in items]

    def selects(self, binder: Binder, env: Env, harms: bool) -> Expr:
        if binder.source != "slice":
            return self.gate(binder.where, env, harms)
        message = env[binder.var].message
        if not self.slice.may_count(message, harms) or (where := self.gate(binder.where, env, harms)) == FALSE:
            return FALSE
        return all_of([self.slice.presence(message), where])

    def _compare(self, low: Node, high: Node, strict: bool, env: Env, harms: bool) -> Expr:
        """`low <= high` or `low < high` as one gate, with each negative weight moved to a negated input."""
        terms = self._terms(high, Fraction(1), env, harms) + self._terms(low, Fraction(-1), env, harms)
        scale = lcm(*(weight.denominator for weight, _ in terms))
        need = int(strict) - sum(int(weight * scale) for weight, _ in terms if weight < 0)
        return threshold(need, [(int(abs(w) * scale), expr if w > 0 else negate(expr)) for w, expr in terms if w])

    def _terms(self, node: Node, factor: Fraction, env: Env, harms: bool) -> Terms:
        """`factor` times a number, as a sum of weights that each count when their condition holds."""
        if not node.gated:
            return [(factor * self._number(node, env), TRUE)]
        if node.op == "*":
            fixed, gated = sorted(node.args, key=lambda arg: arg.gated)
            return self._terms(gated, factor * self._number(fixed, env), env, harms)
        if node.op in ("+", "-"):
            sign = 1 if node.op == "+" else -1
            return self._terms(node.args[0], factor, env, harms) + self._terms(node.args[1], sign * factor, env, harms)
        terms = []
        for inner in self.bindings(node.data, env):
            amount = agreed(scope.value(node.args[0], inner) for scope in self.incident.scopes) if node.args else 1
            if amount is None:
                if any(self.selects(node.data, inner, way) != FALSE for way in (True, False)):
                    raise TooOpen
            elif factor * amount:
                terms.append((factor * amount, self.selects(node.data, inner, harms == (factor * amount > 0))))
        return terms

    def _number(self, node: Node, env: Env) -> Fraction:
        """An unknown number has endlessly many completions."""
        value = agreed(scope.value(node, env) for scope in self.incident.scopes)
        if value is None:
            raise TooOpen
        return Fraction(value)
