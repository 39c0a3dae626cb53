"""The oracle, part 2: causes, by trying every set of candidates against every set of held variables."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations


@dataclass(eq=False)
class Variable:
    sort: str
    equation: Callable  # of the frozen set of earlier variables that are true
    owner: str | None = None
    message: object = None
    reads: tuple = ()


def actual_values(variables):
    true = frozenset()
    for variable in variables:
        if variable.equation(true):
            true |= {variable}
    return true


def causes(variables, harm):
    """Map each cause to the size of its smallest witness set. `variables` are in causal order."""
    actual = actual_values(variables)

    def fewest_held(flipped, index=0, true=frozenset()):
        for at in range(index, len(variables)):
            variable = variables[at]
            was = variable in actual
            value = not was if variable in flipped else bool(variable.equation(true))
            # Holding a variable changes nothing unless its equation would move it.
            if value != was and variable not in flipped:
                free = fewest_held(flipped, at + 1, true | {variable} if value else true)
                if free == 0:
                    return 0
                held = fewest_held(flipped, at + 1, true | {variable} if was else true)
                return min((size for size in (free, None if held is None else held + 1) if size), default=None)
            if value:
                true |= {variable}
        return None if harm(true) else 0

    found = {}
    candidates = [variable for variable in variables if variable.owner]
    for size in range(1, len(candidates) + 1):
        for flipped in map(frozenset, combinations(candidates, size)):
            if not any(smaller < flipped for smaller in found) and (held := fewest_held(flipped)) is not None:
                found[flipped] = held
    return found
