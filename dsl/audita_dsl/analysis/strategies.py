"""From one way out of one trap to a strategy that answers many: each choice becomes a term of what is given."""

from collections.abc import Iterator
from fractions import Fraction

import z3

from audita_dsl.analysis.terms import Term, constant, value_in

_COMPARISONS = (z3.Z3_OP_LE, z3.Z3_OP_LT, z3.Z3_OP_GE, z3.Z3_OP_GT, z3.Z3_OP_EQ, z3.Z3_OP_DISTINCT)


def generalise(goal: Term, model: Term, chosen: list[Term], given: list[Term]) -> Term:
    """`goal` with a term in the place of each chosen unknown. It stays true in the model."""
    texts = {value_in(model, term): term for term in given if z3.is_string(term)}
    values = [(term, value_in(model, term)) for term in chosen if not z3.is_real(term)]
    goal = z3.simplify(z3.substitute(goal, *((term, texts.get(value, constant(value))) for term, value in values)))
    for number in filter(z3.is_real, chosen):
        general = z3.substitute(goal, (number, _stand_in(number, goal, model)))
        goal = general if value_in(model, general) else z3.substitute(goal, (number, constant(value_in(model, number))))
    return goal


def _stand_in(number: Term, goal: Term, model: Term) -> Term:
    """A point at which a comparison turns, or one between two such points, as Ferrante and Rackoff choose them."""
    value, turns = value_in(model, number), dict[Fraction, Term]()
    for left, right in _comparisons(goal):
        at_zero, at_one = (z3.substitute(left - right, (number, constant(point))) for point in (0, 1))
        if slope := value_in(model, at_one - at_zero):
            turn = at_zero * constant(-1 / slope)
            turns.setdefault(value_in(model, turn), turn)
    if value in turns or not turns:
        return turns.get(value, constant(value))
    below = max((turn for turn in turns if turn < value), default=None)
    above = min((turn for turn in turns if turn > value), default=None)
    if below is not None and above is not None:
        return (turns[below] + turns[above]) / 2
    return turns[min(turns)] - 1 if below is None else turns[below] + 1


def _comparisons(goal: Term) -> Iterator[list[Term]]:
    waiting, visited = [goal], set()
    while waiting:
        if (term := waiting.pop()).get_id() not in visited:
            visited.add(term.get_id())
            waiting += (parts := term.children())
            if len(parts) == 2 and term.decl().kind() in _COMPARISONS and z3.is_real(parts[0]):
                yield parts
