"""Independent tree-shaped modules of the circuit, which dynamic programming grades with no search.

A tree is a flip, or a counting gate whose inputs are all trees that nothing else reads. A *unit* is a largest tree, or
a selector that is in none. To the rest of the circuit a unit is one input, with the price of changing it.
"""

from collections.abc import Iterator

from audita_check.kernel import Fact

from .draft import Case, Draft, Reason, Sum


class Trees:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        circuit = draft.theory.circuit
        # Flips that share a price with others of their party are no trees: their costs do not add up.
        self.price = {atom: 1 for atom, own in draft.theory.parties.items() if len(own) == 1}
        """The fewest flips that change each tree."""
        self.parent: dict[int, int] = {}
        self.surcharge: dict[int, int] = {}
        """How much more than its price the parent costs, if this input must be among those that change."""
        self._choices: dict[int, tuple[list[int], list[int]]] = {}
        self._turn: dict[int, int] = {}
        for atom, gate in circuit.gates.items():
            if not gate.weights and all(lit in self.price and len(circuit.readers[lit]) == 1 for lit in gate.lits):
                self._add(atom, gate)
        self.units = sorted((circuit.selectors | self.price.keys()) - self.parent.keys())
        self.core = {atom: gate for atom, gate in circuit.gates.items() if atom not in self.price}
        """The gates above the units."""
        self.place = {unit: (unit, 0) for unit in self.units}
        """The unit that each atom is in, and the sum of the surcharges on its way there."""
        self._fork: dict[int, tuple[int, int]] = {}
        """The next gate on each atom's way that needs more than one input, and the input by which it is reached."""
        for atom, parent in reversed(self.parent.items()):
            if circuit.gates[parent].need > 1:
                self._fork[atom] = atom, parent
            elif parent in self._fork:
                self._fork[atom] = self._fork[parent]
            unit, extra = self.place[parent]
            self.place[atom] = unit, extra + self.surcharge[atom]

    def _add(self, atom: int, gate: Fact) -> None:
        """Move the weight of the inputs up to the gate, leaving each its surcharge."""
        prices = [self.price[lit] for lit in gate.lits]
        cheapest = sorted(prices)[: gate.need]
        price, dearest = sum(cheapest), cheapest[-1]
        self.price[atom] = price
        for lit in gate.lits:
            self.parent[lit], self.surcharge[lit] = atom, max(self.price[lit] - dearest, 0)
        sure = [lit for lit in gate.lits if self.price[lit] < dearest]
        self._choices[atom] = sure, [lit for lit in gate.lits if self.price[lit] == dearest]
        shifts = self.draft.root.shifts
        if gate.need == len(gate.lits):
            shifts += [(self.price[lit], (-atom, lit)) for lit in gate.lits]
        elif not sure:
            shifts.append((dearest, (-atom, *gate.lits)))
        else:
            claim = Fact([-atom, *gate.lits], [price, *(min(each, dearest) for each in prices)], price)
            shifts.append((1, Sum(claim, [(dearest, atom)])))

    def members(self, unit: int) -> Iterator[int]:
        """The atoms of a unit, each before its inputs."""
        stack = [unit]
        while stack:
            yield (atom := stack.pop())
            if atom in self._choices:
                stack += self.draft.gates[atom].lits

    def flips(self, unit: int) -> list[int]:
        return [atom for atom in self.members(unit) if atom not in self._choices]

    def stays(self, unit: int) -> list[Reason]:
        """Hints that show that a unit is unchanged, once all its flips are off."""
        gates = [atom for atom in self.members(unit) if atom in self._choices]
        return [self.draft.statement(atom)[0][1] for atom in reversed(gates)]

    def change(self, unit: int, through: int | None = None) -> list[int]:
        """A cheapest set of flips that changes the unit, and needs the flip `through`.

        Inputs of equal price take turns, so that a few sets cover them all.
        """
        flips, stack = [], [unit if through is None else through]
        while through in self._fork:
            through, gate = self._fork[through]
            stack += self._choose(gate, through)
            through = gate
        while stack:
            if (atom := stack.pop()) in self._choices:
                stack += self._choose(atom, None)
            else:
                flips.append(atom)
        return flips

    def _choose(self, gate: int, given: int | None) -> list[int]:
        """The cheapest inputs that change a gate, together with the one that is given."""
        sure, tied = self._choices[gate]
        chosen = dict.fromkeys(sure if given is None else [*sure, given])
        turn = self._turn.get(gate, 0)
        while len(chosen) < self.draft.gates[gate].need:
            chosen[tied[turn % len(tied)]] = None
            turn += 1
        self._turn[gate] = turn
        return [lit for lit in chosen if lit != given]

    def descend(self, cases: dict[int, Case], flip: int) -> None:
        """Open a case for each atom between a flip and its unit, which already has one, to collect the surcharges."""
        inner: list[Case] = []
        while flip not in cases:
            cases[flip] = Case(flip, (-flip, self.parent[flip]), inner=inner)
            inner, flip = [cases[flip]], self.parent[flip]
        cases[flip].inner += inner
