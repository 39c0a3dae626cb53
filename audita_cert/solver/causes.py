"""The cheapest causes found so far, and what each group of variables still needs."""

from collections.abc import Container, Iterable, Sequence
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
        self.trees, self.alone = trees, alone
        self._given = [group for group in dict.fromkeys(groups) if alone.isdisjoint(group)]
        self.groups = [[atom for atom in map(flip, sorted(group)) if atom in trees.place] for group in self._given]
        """The flips that could matter, of each group that has no lone cause."""
        self.costs: list[float] = [inf] * len(self.groups)
        """The cheapest known cause for each group."""
        self._only: set[int] | None = None
        self.best: dict[int, Cause] = {}
        """The cheapest known cause for each unit."""
        self._extras: dict[int, dict[int, int]] = {}
        for number, group in enumerate(self.groups):
            for unit, extra in map(trees.place.__getitem__, group):
                extras = self._extras.setdefault(unit, {})
                extras[number] = min(extras.get(number, extra), extra)
        self.units = sorted(self._extras)
        self.party = {atom: party for party, own in trees.draft.theory.parties.items() for atom in own}

    def cost(self, flips: set[int], holds: set[int]) -> int:
        parties = {self.party.get(unit, unit) for unit in flips}
        return sum(self.trees.price.get(party, 1) for party in parties) + len(holds)

    def want_only(self, groups: Container[frozenset[int]]) -> None:
        """From now on any cause will do for these groups, and no other group wants one."""
        self._only = {number for number, group in enumerate(self._given) if group in groups}

    def goal(self, group: int) -> float:
        """A cause is of use to the group with this number only if it costs less than this."""
        cost = self.costs[group]
        return cost if self._only is None or (cost == inf and group in self._only) else 0

    def target(self, unit: int) -> float:
        """No cause with this unit improves any grade, unless it costs less than this."""
        return max((self.goal(group) - extra for group, extra in self._extras.get(unit, {}).items()), default=0)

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
