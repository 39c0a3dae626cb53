"""Independent tree-shaped modules of the circuit, which dynamic programming grades with no search.

A tree is a flip, or a gate whose inputs are all trees that nothing else reads. A *unit* is a largest tree, or a
selector that is in none. To the rest of the circuit a unit is one input, with the price of changing it.
"""

from collections import Counter
from collections.abc import Iterator

from audita_cert.solver.links import Links
from audita_cert.solver.proof import Case, Clause, Draft, Reason, Sum
from audita_cert.solver.regroup import regroup
from audita_cert.solver.weights import Quorum, quorum
from audita_check.encoding import MAX_INTEGER
from audita_check.grades.kernel import Fact


class Trees:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.links = Links(draft)
        # Flips that share a price with others of their party are no trees: their costs do not add up.
        self.price = {atom: 1 for atom, own in draft.theory.parties.items() if len(own) == 1}
        """The fewest flips that change each tree."""
        self.parent: dict[int, int] = {}
        self._surcharge: dict[int, int] = {}
        """How much more than its price the parent costs, if this input must be among those that change."""
        self._choices: dict[int, tuple[list[int], list[int]]] = {}
        """The inputs of a counting gate that every cheapest choice has, and those that tie for the other places."""
        self._quorums: dict[int, Quorum] = {}
        self._collect: dict[int, list[tuple[int, Reason]]] = {}
        self._turn: dict[int, int] = {}

        self.gates, self.defeat = regroup(draft, set(self.price))
        reads = Counter(abs(lit) for gate in self.gates.values() for lit in gate.lits) + Counter([self.defeat])
        for atom, gate in self.gates.items():
            if all(lit in self.price and reads[lit] == 1 for lit in gate.lits):
                (self._add_weighted if gate.weights else self._add)(atom, gate)
        self.core = {atom: gate for atom, gate in self.gates.items() if atom not in self.price}
        """The gates above the units."""
        self.units = sorted(atom for atom in reads if atom > 1 and atom not in self.core and atom not in self.parent)
        self.absorbed = draft.theory.circuit.flips - reads.keys()
        """Flips that the rewriting shows to make no difference."""

        self.place = {unit: (unit, 0) for unit in self.units}
        """The unit that each atom is in, and the sum of the surcharges on its way there."""
        self._fork: dict[int, tuple[int, int]] = {}
        """The next gate on each atom's way that needs more than one input, and the input by which it is reached."""
        self._rise: dict[int, int] = {}
        """The next atom on each atom's way that has a surcharge, or else its unit."""
        for atom, parent in reversed(self.parent.items()):
            self._rise[atom] = parent if self._surcharge.get(parent, 1) else self._rise[parent]
            unit, extra = self.place[parent]
            self.place[atom] = unit, extra + self._surcharge[atom]
            if self.gates[parent].need > 1:
                self._fork[atom] = atom, parent
            elif parent in self._fork:
                self._fork[atom] = self._fork[parent]

    def _add(self, atom: int, gate: Fact) -> None:
        """In the ledger, move the weight of the inputs up to the gate, and leave each its surcharge."""
        prices = [self.price[lit] for lit in gate.lits]
        cheapest = sorted(prices)[: gate.need]
        price, dearest = sum(cheapest), cheapest[-1]
        self.price[atom] = price
        for lit in gate.lits:
            self.parent[lit], self._surcharge[lit] = atom, max(self.price[lit] - dearest, 0)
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

    def _add_weighted(self, atom: int, gate: Fact) -> None:
        """The gate needs `count` inputs, and one more if a light one is among them."""
        price, *others = {self.price[lit] for lit in gate.lits}
        if others or gate.total() > MAX_INTEGER or (found := quorum(gate)) is None:
            return
        self._quorums[atom], count, light = found, len(found.heaviest), list(found.light)
        self.price[atom] = price * count
        for lit in gate.lits:
            self.parent[lit], self._surcharge[lit] = atom, price * (lit in found.light)

        def claim(need: int, *unless: tuple[int, int]) -> Fact:
            return Fact(
                [*(lit for _, lit in unless), *gate.lits], [*(w for w, _ in unless), *[1] * len(gate.lits)], need
            )

        weights = {lit: weight for weight, lit in gate.terms()}
        last = weights[found.heaviest[-1]]
        reason = Sum(claim(count, (count, -atom)), [(1, atom)], scale=last)
        if light:
            some = self.draft.define(Fact(light))
            ways = [self.step(lit) for lit in light]
            rises = Clause([-some, atom], lambda: [*ways, (-some, *light)])
            meanings = [(1, atom), (last - weights[light[-1]], some)]
            more = Sum(claim(count + 1, (count + 1, -some)), meanings, [(gate.need, rises)], last)
            reason = Sum(claim(count + 1, (count, -atom), (1, -some)), [], [(count, reason), (1, more)], count + 1)
            self._collect |= {lit: [(price, (some, -lit))] for lit in light}
        self.draft.root.shifts.append((price, reason))

    def members(self, tree: int) -> Iterator[int]:
        """The atoms of a tree, each before its inputs."""
        stack = [tree]
        while stack:
            yield (atom := stack.pop())
            if atom in self.gates:
                stack += self.gates[atom].lits

    def flips(self, tree: int) -> list[int]:
        return [atom for atom in self.members(tree) if atom not in self.gates]

    def stays(self, tree: int, defeat: int) -> list[Reason]:
        """Hints that show a tree unchanged, if `defeat` is true in a rival that drops its flips."""
        gates = [self.draft.statement(atom)[0][1] for atom in self.members(tree) if atom in self.gates]
        return [*((-flip, -defeat) for flip in self.flips(tree)), *reversed(gates)]

    def step(self, atom: int) -> Reason:
        """Why an atom of a tree implies its parent, in a cause."""
        parent, theory = self.parent[atom], self.draft.theory
        if atom in theory.trees and theory.circuit.readers[atom] == [parent]:
            return -atom, parent
        if self.gates[parent].need == 1:
            return Clause([-atom, parent], lambda: [(parent, -atom)])
        link = self.links.needed(parent, lambda: self.flips(parent))
        return Clause([-atom, parent], lambda: [link, *self.stays(atom, link.lits[0])])

    def change(self, unit: int, through: int | None = None) -> list[int]:
        """A cheapest set of flips that changes the unit, and needs the flip `through`."""
        flips, stack = [], [unit if through is None else through]
        while through in self._fork:
            through, gate = self._fork[through]
            stack += self._choose(gate, through)
            through = gate
        while stack:
            if (atom := stack.pop()) in self.gates:
                stack += self._choose(atom, None)
            else:
                flips.append(atom)
        return flips

    def _choose(self, gate: int, given: int | None) -> list[int]:
        """The cheapest inputs that change a gate, together with the one that is given."""
        if gate in self._quorums:
            heaviest, light = self._quorums[gate]
            if given is None or given in heaviest:
                return [lit for lit in heaviest if lit != given]
            return light.get(given, heaviest[:-1])
        # Inputs that tie take turns, so that a few causes cover them all.
        sure, tied = self._choices[gate]
        chosen = dict.fromkeys(sure if given is None else [*sure, given])
        turn = self._turn.get(gate, 0)
        while len(chosen) < self.gates[gate].need:
            chosen[tied[turn % len(tied)]] = None
            turn += 1
        self._turn[gate] = turn
        return [lit for lit in chosen if lit != given]

    def descend(self, cases: dict[int, Case], flip: int, extra: float) -> None:
        """Open the cases from its unit down to a flip, which collect the surcharges. It needs `extra` of them."""
        top = flip
        while top in self._rise and self.place[self._rise[top]][1] >= extra:
            top = self._rise[top]
        inner: list[Case] = []
        if top != flip and top not in self.draft.theory.trees:
            # Each step in a rewritten tree may take a rival. One is enough for all below the last surcharge.
            link = self.links.needed(top, lambda: self.flips(top))
            inner.append(Case(flip, Clause([-flip, top], lambda: [link, (-flip, -link.lits[0])])))
        atom = top if inner else flip
        while atom not in cases:
            cases[atom] = Case(atom, self.step(atom), self._collect.get(atom, []), inner)
            inner, atom = [cases[atom]], self.parent[atom]
        cases[atom].inner += inner
