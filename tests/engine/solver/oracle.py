"""Grades by the definition, word for word. It shares no code with the product.

A model is a list of (equation, owner), with the outcome last. An equation is True, False, the position of an earlier
variable, ("not", equation) or ("sum", need, [(weight, equation), ...]).
"""

from fractions import Fraction
from itertools import combinations


def value(equation, values):
    if isinstance(equation, bool):
        return equation
    if isinstance(equation, int):
        return values[equation]
    if equation[0] == "not":
        return not value(equation[1], values)
    return sum(weight for weight, part in equation[2] if value(part, values)) >= equation[1]


def world(model, forced):
    values = []
    for position, (equation, _) in enumerate(model):
        values.append(forced[position] if position in forced else value(equation, values))
    return values


def subsets(items):
    return (set(subset) for size in range(len(items) + 1) for subset in combinations(items, size))


def defeats(model, flipped, held):
    actual = world(model, {})
    return not world(model, {v: not actual[v] for v in flipped} | {v: actual[v] for v in held})[-1]


def causes(model):
    """Each cause, with a smallest set of held variables."""
    actual, found = world(model, {}), []
    derived = [position for position, (equation, _) in enumerate(model) if not isinstance(equation, bool)]
    for flipped in subsets([position for position, (_, owner) in enumerate(model) if owner is not None]):
        if not any(cause <= flipped for cause, _ in found):
            for held in subsets([position for position in derived if position not in flipped]):
                if not world(model, {v: not actual[v] for v in flipped} | {v: actual[v] for v in held})[-1]:
                    found.append((flipped, held))
                    break
    return found


def cost(model, flipped, held, by_party):
    return len({model[v][1] for v in flipped} if by_party else flipped) + len(held)


def grades(model, all_causes, groups, by_party=False):
    return [
        max((Fraction(1, cost(model, x, w, by_party)) for x, w in all_causes if x & group), default=Fraction(0))
        for group in groups
    ]
