"""What each arm of a plan shows by itself: that the harm went, or that it stayed (spec/replay.md, Y9).

This can only take a finding away. So no key, alpha or report is asked for: a reporter could cite less, or an auditor
withhold a field, so that a plan no longer counted.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from audita_check.encoding import Json
from audita_check.verdict.analysis import Group
from audita_check.verdict.plans import Acts, Plan, outcome

NEARLY_ALL = Fraction(9, 10)
HARM, NO_HARM = 0, 1
"""Places in an arm's counts."""

Named = Mapping[str, Group]
"""The variables that each canonical reference (Y2) names in one completion."""


class Arm(NamedTuple):
    flipped: Group
    held: Group


class Each(NamedTuple):
    """Something that is so of the first arm, or of the second."""

    first: bool
    second: bool


def variables(acts: Acts, named: Named) -> Group:
    return Group().union(*(named.get(act, ()) for act in acts))


def averted(plan: Plan, named: Named) -> Iterator[Arm]:
    """The arms in which the harm went. The rest of the plan need not fit the model."""
    for acts, gone in zip((plan.cause - plan.restored, plan.cause), _harm_went(plan), strict=True):
        if gone and acts and named.keys() >= acts:
            yield Arm(variables(acts, named), variables(plan.held, named))


def _harm_went(plan: Plan) -> Each:
    first, second = False, False
    for result, confirms in _telling(plan):
        harmless = _nearly_all(plan, result, NO_HARM)
        # A rare harm is absent from most runs of any arm. It went only if the other arm does not say otherwise.
        first |= harmless.first and not confirms
        second |= confirms or (harmless.second and (plan.partial or not harmless.first))
    return Each(first, second)


def harm_stayed(plan: Plan) -> Each:
    first, second = False, False
    for result, confirms in _telling(plan):
        harmful = _nearly_all(plan, result, HARM)
        first |= harmful.first
        second |= harmful.second and not confirms
    return Each(first, second)


def _telling(plan: Plan) -> Iterator[tuple[Json, bool]]:
    """Each result, and whether it confirms. A world that does not repeat the incident says nothing of it."""
    for result in plan.results:
        if result["differs"] is None and (result["factual"][HARM] or plan.partial):
            yield result, outcome(plan.sealed.statement, result) == "confirmed"


def _nearly_all(plan: Plan, result: Json, ending: int) -> Each:
    runs = plan.sealed.statement["runs"]
    return Each(
        *(sum(result[arm]) == runs and result[arm][ending] >= NEARLY_ALL * runs for arm in ("factual", "flipped"))
    )
