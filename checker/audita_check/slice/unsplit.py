"""Causes in a model whose open questions are too many to split on (spec/verdict.md, V10).

Each question is an unknown input, and the model is read in three-valued logic. What is certain there is so in every
completion. So nobody can deny the others a verdict by raising questions that have nothing to do with their acts.
"""

from collections.abc import Collection

from audita_check.budget import Budget
from audita_check.duties.truth import Truth, opposite
from audita_check.grades.model import FALSE, TRUE, Expr, Model, Not

OPEN = 0
"""In such a model, the variable that stands wherever a question does. Each reading of it is unknown by itself."""


def gate_of(truth: Truth) -> Expr:
    if truth is None:
        return OPEN
    return TRUE if truth else FALSE


def open_values(model: Model, fixed: dict[int, Truth] | None = None, maybe: list[Truth] | None = None) -> list[Truth]:
    """Each variable's value, where some are `fixed`. With `maybe`, any other may also be held at its value there."""
    fixed, values = {**(fixed or {}), OPEN: None}, list[Truth]()
    for index, variable in enumerate(model.variables):
        if index in fixed:
            values.append(fixed[index])
        else:
            value = _holds(variable.equation, values)
            values.append(value if maybe is None or maybe[index] == value else None)
    return values


def _holds(expr: Expr, values: list[Truth]) -> Truth:
    if isinstance(expr, int):
        return values[expr]
    if isinstance(expr, Not):
        return opposite(_holds(expr.operand, values))
    truths = [(weight, _holds(operand, values)) for weight, operand in expr.inputs]
    if sum(weight for weight, truth in truths if truth) >= expr.need:
        return True
    return None if sum(weight for weight, truth in truths if truth is not False) >= expr.need else False


def is_certain_cause(model: Model, flipped: Collection[int], held: Collection[int], budget: Budget) -> bool:
    """V10. The harm certainly holds, flipping these certainly defeats it, and no smaller part of them may."""
    budget.spend((2 + len(flipped)) * _size(model))
    actual = open_values(model)
    if actual[model.outcome] is not True or any(actual[index] is None for index in (*flipped, *held)):
        return False
    intervention = {index: actual[index] for index in held} | {index: not actual[index] for index in flipped}
    if open_values(model, intervention)[model.outcome] is not False:
        return False
    # Every smaller part leaves some variable out. Let each of the others be flipped or not, and anything be held.
    for left_out in flipped if len(flipped) > 1 else ():
        others: dict[int, Truth] = {index: None for index in flipped if index != left_out}
        if open_values(model, others, maybe=actual)[model.outcome] is not True:
            return False
    return True


def _size(model: Model) -> int:
    size, waiting = 0, [variable.equation for variable in model.variables]
    while waiting:
        size += 1
        if isinstance(expr := waiting.pop(), Not):
            waiting.append(expr.operand)
        elif not isinstance(expr, int):
            waiting += [operand for _, operand in expr.inputs]
    return size
