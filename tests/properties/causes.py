"""The causes in a model, by trying every set of candidates against every set of held variables."""

from fractions import Fraction
from itertools import combinations

MOST_CANDIDATES = 9


def value(equation, true):
    match equation:
        case int():
            return equation in true
        case (operand,):
            return not value(operand, true)
        case need, inputs:
            return sum(weight for weight, each in inputs if value(each, true)) >= need


def causes(model):
    """Map each cause to the fewest variables that must be held with it. None if the search would take too long."""
    actual = set()
    for at, variable in enumerate(model.variables):
        actual |= {at} if value(variable.equation, actual) else set()

    def fewest_held(flipped, start=0, true=frozenset()):
        for at in range(start, len(model.variables)):
            was = at in actual
            now = not was if at in flipped else value(model.variables[at].equation, true)
            # Holding a variable changes nothing unless its equation would move it.
            if now != was and at not in flipped:
                free = fewest_held(flipped, at + 1, true | {at} if now else true)
                if free == 0:
                    return 0
                held = fewest_held(flipped, at + 1, true | {at} if was else true)
                return min((size for size in (free, None if held is None else held + 1) if size), default=None)
            if now:
                true |= {at}
        return None if model.outcome in true else 0

    found, candidates = {}, [at for at, variable in enumerate(model.variables) if variable.owner]
    if len(candidates) > MOST_CANDIDATES:
        return None
    for size in range(1, len(candidates) + 1) if model.outcome in actual else ():
        for flipped in map(frozenset, combinations(candidates, size)):
            if not any(smaller < flipped for smaller in found) and (held := fewest_held(flipped)) is not None:
                found[flipped] = held
    return found


def searched(trial):
    """Each completion with its causes. Nothing if they are not listed, or are too many or too large."""
    analysis = trial.auditor.analysis
    found = {each: causes(each.model) for each in analysis.slices if len(analysis.slices) <= 8}
    return {} if analysis.unsplit or None in found.values() else found


def grades_as_exhaustive_search_does(trial, rng):
    if not (completions := searched(trial)):
        return set()

    def grade(name, model, found):
        owned = (cause for cause in found if any(model.variables[at].owner == name for at in cause))
        return max((Fraction(1, len(cause) + found[cause]) for cause in owned), default=0)

    for name, each in trial.findings.items():
        grades = [grade(name, completion.model, found) for completion, found in completions.items()]
        assert each["involvement"] == [str(min(grades)), str(max(grades))], name
    return {trial.verdict["status"], *(f"grade {each['involvement'][1]}" for each in trial.findings.values())}
