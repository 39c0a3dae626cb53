"""The cheapest causes found so far, and what each group of variables still needs."""

from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple

from audita_cert.solver.trees import Trees
from audita_check.encoding import Json
from audita_check.grades.circuit import flip


class Cause(NamedTuple):
    """A cause, in units."""

    cost: int
    flips: set[int]
    holds: set[int]


class Causes:
    def __init__(self, trees: Trees, groups: Sequence[frozenset[int]], alone: set[int]) -> None:
        self.trees = trees
        distinct = [sorted(group) for group in dict.fromkeys(groups) if alone.isdisjoint(group)]
        self.groups = [[flip(variable) for variable in group if flip(variable) in trees.place] for group in distinct]
        """The flips that could matter, of each group that has no lone cause."""
        self.costs: list[float] = [inf] * len(self.groups)
        """The cheapest known cause for each group."""
        self.best: dict[int, Cause] = {}
        """The cheapest known cause for each unit."""
        self._extras: dict[int, dict[int, int]] = {}
        for number, group in enumerate(self.groups):
            for unit, extra in map(trees.place.__getitem__, group):
                extras = self._extras.setdefault(unit, {})
                extras[number] = min(extras.get(number, extra), extra)
        self.units = sorted(self._extras)
        self._party = {atom: party for party, own in trees.draft.theory.parties.items() for atom in own}

    def cost(self, flips: set[int], holds: set[int]) -> int:
        parties = {self._party.get(unit, unit) for unit in flips}
        return sum(self.trees.price.get(party, 1) for party in parties) + len(holds)

    def target(self, unit: int) -> float:
        """No cause with this unit improves any grade, unless it costs less than this."""
        return max((self.costs[group] - extra for group, extra in self._extras.get(unit, {}).items()), default=0)

    def add(self, cause: Cause) -> None:
        for unit in cause.flips:
            if unit not in self.best or cause.cost < self.best[unit].cost:
                self.best[unit] = cause
                for group, extra in self._extras.get(unit, {}).items():
                    self.costs[group] = min(self.costs[group], cause.cost + extra)

    def listed(self) -> list[Json]:
        """A short list of causes that gives every group its cost."""
        trees, listed = self.trees, []
        shown: dict[int, float] = {}
        for cost, group in zip(self.costs, self.groups, strict=True):
            if cost == inf or any(shown.get(atom) == cost for atom in group):
                continue
            for atom in group:
                unit, extra = trees.place[atom]
                if (cause := self.best.get(unit)) and cause.cost + extra == cost:
                    flips = [
                        each
                        for part in sorted(cause.flips)
                        for each in trees.change(part, atom if part == unit else None)
                    ]
                    shown |= {each: min(shown.get(each, inf), cost) for each in flips}
                    listed.append({"flip": _variables(flips), "hold": _variables(cause.holds)})
                    break
        return listed


def _variables(selectors: Iterable[int]) -> list[int]:
    return sorted(atom // 2 - 1 for atom in selectors)
