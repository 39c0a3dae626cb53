"""Grades of a causal model, established by trying every intervention."""

from collections.abc import Sequence
from fractions import Fraction

from .errors import Rejected
from .model import Grade, Model, actual_values, holds
from .wire import Json


def check_grades(model: Model, groups: Sequence[frozenset[int]], proof: Json, *, by_party: bool = False) -> list[Grade]:
    if proof != {"version": 0}:
        raise Rejected("P1", "the proof has an unknown version")
    actual = actual_values(model)
    worlds: list[tuple[list[bool], tuple[int, ...], tuple[int, ...]]] = [([], (), ())]
    for index, variable in enumerate(model.variables):
        grown = []
        for values, flipped, held in worlds:
            value = holds(variable.equation, values)
            grown.append(([*values, value], flipped, held))
            if value != actual[index]:
                grown.append(([*values, not value], flipped, (*held, index)))
            elif variable.owner is not None:
                grown.append(([*values, not value], (*flipped, index), held))
        worlds = grown
        if len(worlds) > 2**20:
            raise Rejected("P2", "the model is too large")
    defeats = sorted((len(x), len(w), x, w) for values, x, w in worlds if not values[model.outcome])
    causes: list[tuple[tuple[int, ...], tuple[int, ...]]] = []
    for _, _, x, w in defeats:
        if not any(set(other) <= set(x) for other, _ in causes):
            causes.append((x, w))
    grades = []
    for group in groups:
        best = Grade(Fraction(0), Fraction(0))
        for x, w in causes:
            grade = Fraction(1, len({model.variables[v].owner for v in x} if by_party else x) + len(w))
            if grade > best.low and not group.isdisjoint(x):
                best = Grade(grade, grade, x, w)
        grades.append(best)
    return grades
