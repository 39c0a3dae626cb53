"""Finds causes in a model whose questions are too many to split on (spec/verdict.md, V10).

The search is greedy, and may miss a cause. That costs a conviction, and can never give one: the checker tests each.
"""

from collections.abc import Collection, Iterable

from audita_check.budget import proof_budget
from audita_check.duties.truth import Truth
from audita_check.encoding import Json
from audita_check.grades.model import Model
from audita_check.slice.builder import Citation
from audita_check.slice.unsplit import is_certain_cause, open_values
from audita_check.verdict.analysis import Analysis

MAX_TRIED = 4
"""So many of a party's variables are tried, its breaches first."""
MAX_FOR_JOINT_CAUSES = 1000
"""In a model with more variables, only a cause of one act is looked for."""


def certain_causes(analysis: Analysis, name: str, struck: Collection[Citation] = ()) -> list[Json]:
    """At most one proof for a principal: of a cause that holds a breach of its own, if any is found."""
    slice, stake = analysis.slices[0], analysis.stakes[0].get(name)
    if stake is None or (slice.explained is not True and not struck):
        return []
    model = slice.without(struck) if struck else slice.model
    certain = (index for message, index in slice.index.items() if slice.producers.get(message, True))
    flippable = sorted(index for index in certain if model.variables[index].owner is not None)
    others = () if struck else sorted(stake.own - stake.breaches)[-MAX_TRIED:]
    for index in (*sorted(stake.breaches)[-MAX_TRIED:], *others):
        if index in flippable and (cause := _cause_with(model, index, flippable)):
            return [{"flip": cause, "hold": [], "struck": name if struck else None}]
    return []


def _cause_with(model: Model, wanted: int, flippable: list[int]) -> list[int] | None:
    actual = open_values(model)

    def values(flipped: Iterable[int]) -> list[Truth]:
        return open_values(model, {index: not actual[index] for index in flipped})

    cause = [wanted]
    if values(cause)[model.outcome] is not False and len(model.variables) <= MAX_FOR_JOINT_CAUSES:
        # Flip all that can be flipped while the harm stays and the wanted act is untouched. Then drop what is idle.
        alone, helpers = values(cause), list[int]()
        for index in flippable:
            if index != wanted and alone[index] == actual[index]:
                trial = values([*helpers, index])
                if trial[model.outcome] is True and trial[wanted] == actual[wanted]:
                    helpers.append(index)
        cause += helpers
        for index in helpers:
            if values(rest := [other for other in cause if other != index])[model.outcome] is False:
                cause = rest
    return sorted(cause) if is_certain_cause(model, cause, (), proof_budget()) else None
