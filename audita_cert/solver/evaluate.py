"""The gates above the units, evaluated again only where a change reaches."""

from collections.abc import Iterable
from heapq import heappop, heappush

from audita_cert.solver.budget import Budget
from audita_cert.solver.trees import Trees

VISITS_PER_CONFLICT = 500


class Simulator:
    """If `hopeful`, negated inputs count as true: what fails then fails with fewer flips, whatever is held."""

    def __init__(self, trees: Trees, budget: Budget, *, hopeful: bool) -> None:
        self._budget, self._visits = budget, 0
        self._defeat = trees.defeat
        self._readers: dict[int, list[tuple[int, int]]] = {}
        self._short: dict[int, int] = {}
        """How much each gate lacks of what it needs."""
        for atom, gate in trees.core.items():
            self._short[atom] = gate.need - sum(weight for weight, lit in gate.terms() if lit < 0)
            for weight, lit in gate.terms():
                if lit > 0 or not hopeful:
                    self._readers.setdefault(abs(lit), []).append((atom, weight if lit > 0 else -weight))
        self._true: set[int] = set()
        self._on: set[int] = set()
        self._toggle([atom for atom, short in self._short.items() if short <= 0])

    def _toggle(self, atoms: Iterable[int]) -> bool:
        true, short, queue = self._true, self._short, sorted(atoms)
        while queue:
            atom = heappop(queue)
            if atom in short and (short[atom] <= 0) == (atom in true):
                continue
            true ^= {atom}
            sign = 1 if atom in true else -1
            self._visits += 4 + len(readers := self._readers.get(atom, ()))
            for reader, weight in readers:
                short[reader] -= sign * weight
                if (short[reader] <= 0) != (reader in true):
                    heappush(queue, reader)
        self._budget.spent += self._visits // VISITS_PER_CONFLICT
        self._visits %= VISITS_PER_CONFLICT
        return self._defeat in true

    def defeats(self, units: set[int]) -> bool:
        changed, self._on = self._on ^ units, set(units)
        return self._toggle(changed)

    def switch(self, unit: int) -> bool:
        """Turn one unit on or off, and say whether the outcome is then defeated."""
        self._on ^= {unit}
        return self._toggle([unit])

    def is_covered(self, unit: int) -> bool:
        """Whether each gate that reads the unit has what it needs without it."""
        counted = unit in self._true
        return all(self._short[gate] + weight * counted <= 0 for gate, weight in self._readers.get(unit, ()))

    def idle(self, units: set[int], holds: set[int]) -> set[int]:
        """The holds that change nothing when added to these units."""
        self.defeats(units)
        return {hold for hold in holds if self._readers[hold][0][0] not in self._true}

    def spare(self, units: set[int], among: Iterable[int]) -> list[int]:
        """Those that the units can do without, each on its own."""
        self.defeats(units)
        return [unit for unit in among if (self._toggle([unit]), self._toggle([unit]))[0]]

    def shrink(self, units: set[int], order: Iterable[int]) -> set[int]:
        """Drop units in this order, wherever the rest still defeat."""
        self.defeats(units)
        for unit in order:
            if self._toggle([unit]):
                self._on.remove(unit)
            else:
                self._toggle([unit])
        return set(self._on)
