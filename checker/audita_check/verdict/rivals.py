"""What must be tried in the world to show that a party did not merely stand by (spec/replay.md, Y13).

Flip Ann's act, and Bob's may do the harm in its place. His then looks needed. But if the harm goes when hers alone is
flipped and what it led to is held, his is in no minimal cause (M8). Each such smaller intervention is a rival.
"""

from collections.abc import Iterator
from itertools import combinations

from audita_check.grades.model import Expr, Model, Not
from audita_check.verdict.analysis import Group


def rivals(model: Model, rest: Group) -> Iterator[tuple[Group, Group]]:
    """Each part of `rest` to flip, with each choice of its followers to hold. They may be very many: stop early."""
    for flipped in _subsets(rest, least=1):
        for held in _subsets(followers(model, flipped)):
            yield flipped, held


def followers(model: Model, flipped: Group) -> Group:
    """The variables but the harm that read one of these, directly or not. To hold any other changes nothing."""
    reached = set(flipped)
    for index, variable in enumerate(model.variables):
        if index != model.outcome and _reads(variable.equation, reached):
            reached.add(index)
    return Group(reached - flipped)


def _reads(expr: Expr, variables: set[int]) -> bool:
    if isinstance(expr, int):
        return expr in variables
    if isinstance(expr, Not):
        return _reads(expr.operand, variables)
    return any(_reads(operand, variables) for _, operand in expr.inputs)


def _subsets(group: Group, least: int = 0) -> Iterator[Group]:
    members = sorted(group)
    return (Group(chosen) for size in range(least, len(members) + 1) for chosen in combinations(members, size))
