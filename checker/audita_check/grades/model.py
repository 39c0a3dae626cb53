"""Causal models: Boolean variables whose equations are threshold gates (spec/model.md)."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, TypeAlias


class Not(NamedTuple):
    operand: "Expr"


class Gate(NamedTuple):
    """True when the weights of the true inputs add up to `need`. Weights are positive integers."""

    need: int
    inputs: tuple[tuple[int, "Expr"], ...]


Expr: TypeAlias = int | Not | Gate
"""An integer is the position of an earlier variable."""

TRUE = Gate(0, ())
FALSE = Gate(1, ())


class Variable(NamedTuple):
    name: str
    equation: Expr
    owner: str | None
    """Only a variable with an owner is a candidate cause. Any variable may be held."""


@dataclass(frozen=True)
class Model:
    """Each equation reads only variables before it, so a model has no cycle."""

    variables: tuple[Variable, ...]
    outcome: int


class Grade(NamedTuple):
    """Proved bounds on the best grade in a group of variables, with the cause and held variables that give `low`."""

    low: Fraction
    high: Fraction
    cause: tuple[int, ...] = ()
    witnesses: tuple[int, ...] = ()


def negate(expr: Expr) -> Expr:
    if expr in (TRUE, FALSE):
        return FALSE if expr == TRUE else TRUE
    return expr.operand if isinstance(expr, Not) else Not(expr)


def threshold(need: int, weighted: Iterable[tuple[int, Expr]]) -> Expr:
    """A gate, with its constant inputs folded away."""
    inputs = []
    for weight, expr in weighted:
        if expr == TRUE:
            need -= weight
        elif expr != FALSE:
            inputs.append((weight, expr))
    if need <= 0:
        return TRUE
    if need > sum(weight for weight, _ in inputs):
        return FALSE
    return inputs[0][1] if len(inputs) == 1 else Gate(need, tuple(inputs))


def at_least(need: int, exprs: Iterable[Expr]) -> Expr:
    return threshold(need, ((1, expr) for expr in exprs))


def any_of(exprs: Iterable[Expr]) -> Expr:
    return at_least(1, exprs)


def all_of(exprs: Iterable[Expr]) -> Expr:
    inputs = list(exprs)
    return at_least(len(inputs), inputs)


def holds(expr: Expr, values: list[bool]) -> bool:
    if isinstance(expr, int):
        return values[expr]
    if isinstance(expr, Not):
        return not holds(expr.operand, values)
    return sum(weight for weight, operand in expr.inputs if holds(operand, values)) >= expr.need


def actual_values(model: Model) -> list[bool]:
    """The value of each variable with no intervention."""
    values: list[bool] = []
    for variable in model.variables:
        values.append(holds(variable.equation, values))
    return values


def owners(model: Model) -> dict[str, frozenset[int]]:
    """M9: each owner's variables."""
    owned: dict[str, list[int]] = {}
    for position, variable in enumerate(model.variables):
        if variable.owner is not None:
            owned.setdefault(variable.owner, []).append(position)
    return {owner: frozenset(owned[owner]) for owner in sorted(owned)}
