"""The flips with which a replay saw the harm go (spec/replay.md, Y9). Nothing larger than one of them is a cause (M8).

This can only take a finding away. So no key, alpha or report is asked for, and the rest of a plan need not fit the
model: a reporter could cite less, or an auditor withhold a field, so that it did not.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from audita_check.verdict.analysis import Group
from audita_check.verdict.plans import Acts, Plan, outcome

NEARLY_ALL = Fraction(9, 10)

Named = Mapping[str, Group]
"""The variables that each canonical reference (Y2) names in one completion."""


class Averted(NamedTuple):
    """An arm in which the harm went."""

    plan: Plan
    flipped: Group
    held: Group


def variables(acts: Acts, named: Named) -> Group:
    return Group().union(*(named.get(act, ()) for act in acts))


def averted(plan: Plan, named: Named) -> Iterator[Averted]:
    for acts, gone in zip((plan.cause - plan.restored, plan.cause), _harm_went(plan), strict=True):
        if gone and acts and named.keys() >= acts:
            yield Averted(plan, variables(acts, named), variables(plan.held, named))


def _harm_went(plan: Plan) -> tuple[bool, bool]:
    """In the first arm, and in the second, whatever became of the other."""
    statement, first, second = plan.sealed.statement, False, False

    def harmless(counts: list[int]) -> bool:
        return bool(sum(counts) == statement["runs"] and counts[1] >= NEARLY_ALL * statement["runs"])

    for result in plan.results:
        # A world that does not repeat the incident says nothing of it.
        if result["differs"] is None and (result["factual"][0] or plan.restored != plan.cause):
            first |= harmless(result["factual"])
            second |= harmless(result["flipped"]) or outcome(statement, result) == "confirmed"
    return first, second
