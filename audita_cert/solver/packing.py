"""Finds cheap causes under a count or a sum, by taking the heaviest units first."""

from collections.abc import Iterator

from audita_cert.solver.budget import Budget
from audita_cert.solver.evaluate import Simulator
from audita_cert.solver.linear import Knapsack, Linear
from audita_cert.solver.weights import swap

SWAPS = 3
UNITS_PER_CONFLICT = 40
FAILED_SWAP_EFFORT = 500


class Packer:
    """The weights only guide it. Whether a set defeats the outcome is always found by evaluation."""

    def __init__(self, linear: Linear, knapsack: Knapsack, simulator: Simulator, budget: Budget) -> None:
        self.weights, self.need = linear.weights, linear.need
        self.knapsack, self.simulator, self.budget = knapsack, simulator, budget
        self.members: dict[int, list[int]] = {item: [] for item in knapsack.items}
        for unit in sorted(self.weights, key=lambda unit: (-self.weights[unit], unit)):
            self.members[knapsack.item_of[unit]].append(unit)

    def _order(self, wanted: int) -> Iterator[int]:
        """What is already paid for comes first."""
        paid = self.knapsack.item_of[wanted]
        yield from (unit for unit in self.members[paid] if unit != wanted)
        yield from (unit for item, units in self.members.items() if item != paid for unit in units)

    def needing(self, wanted: int) -> set[int] | None:
        """Units that defeat the outcome with the wanted one, and not without it."""
        simulator, chosen, may_swap = self.simulator, {wanted}, wanted in self.weights
        self.budget.spend(1 + len(self.weights) // UNITS_PER_CONFLICT)
        if simulator.defeats(chosen):
            return chosen
        for unit in self._order(wanted):
            if simulator.is_covered(unit):
                continue
            if not simulator.switch(unit):
                if simulator.is_covered(wanted):
                    simulator.switch(unit)
                else:
                    chosen.add(unit)
                continue
            if self._is_needed(wanted):
                return chosen | {unit}
            simulator.switch(unit)
            if may_swap and self.knapsack.item_of[unit] == unit:
                if found := self._lightened(chosen, unit, wanted):
                    return found
                simulator.defeats(chosen)
                may_swap = False
        return None

    def _is_needed(self, unit: int) -> bool:
        still = self.simulator.switch(unit)
        self.simulator.switch(unit)
        return not still

    def _lightened(self, chosen: set[int], last: int, wanted: int) -> set[int] | None:
        """With the last unit, the wanted one is not needed. Trade some for lighter ones of that price, until it is."""
        prices, simulator, units = self.knapsack.prices, self.simulator, chosen | {last}
        alike = [(weight, unit) for unit, weight in self.weights.items() if prices.get(unit) == prices[last]]
        inside = sorted((term for term in alike if term[1] in units and term[1] != wanted), reverse=True)
        outside = sorted(term for term in alike if term[1] not in units and not simulator.is_covered(term[1]))
        excess = sum(self.weights[unit] for unit in units if unit != wanted) - self.need + 1
        for _ in range(SWAPS if excess > 0 else 0):
            if (trade := swap(inside, outside, excess, self.weights[wanted])) is None:
                self.budget.spend(min(len(outside), FAILED_SWAP_EFFORT))
                break
            traded = units.difference(trade[0]).union(trade[1])
            if simulator.defeats(traded) and self._is_needed(wanted):
                return traded
            outside = [term for term in outside if term[1] not in trade[1]]
        return None
