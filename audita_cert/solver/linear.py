"""Lower bounds on the cost of a cause from adding inequalities, where clauses would have to count.

"Half of the purchases must go" and "a purchase goes only if it or its order is flipped" add up to one inequality over
the flips, in which an order weighs as much as all its purchases. The heaviest flips then say how few can be enough.
"""

from collections import defaultdict
from fractions import Fraction
from math import gcd
from typing import NamedTuple

from audita_cert.solver.lower_bound import Bound
from audita_cert.solver.proof import Case, Clause, Draft, Reason, Sum
from audita_cert.solver.trees import Trees
from audita_check.encoding import MAX_INTEGER
from audita_check.grades.kernel import TRUE_LITERAL, Fact

MAX_TERMS = 500_000
"""The most that may be written out on the way down. That is a fiftieth of what the checker will read."""


class Linear(NamedTuple):
    """In every cause, the weights of the units that change add up to `need`."""

    weights: dict[int, int]
    need: int
    reason: Reason


def counts(gate: Fact) -> bool:
    return gate.need not in (1, gate.total())


class _Sum:
    """An inequality, and the multiples of facts that add up to it."""

    def __init__(self, weights: dict[int, int], need: int, reason: Reason) -> None:
        self.weights, self.need = defaultdict(int, weights), need
        self.parts: list[tuple[int, Reason]] = [(1, reason)]
        self.written = 0

    def replace(self, atom: int, times: int, by: Fact, parts: list[tuple[int, Reason]]) -> None:
        """`parts` add up to: the atom implies `by`. So `times` the terms of that are at least the atom's term."""
        del self.weights[atom]
        for weight, lit in by.terms():
            self.weights[lit] += times * weight
        self.parts += [(times * multiple, reason) for multiple, reason in parts]

    def saturate(self) -> Linear:
        """No term need weigh more than the need. Without this, a gate that many read would count many times."""
        weights = {atom: min(weight, self.need) for atom, weight in self.weights.items()}
        reason = Sum(Fact([*weights], [*weights.values()], self.need), [], self.parts)
        self.weights, self.parts = defaultdict(int, weights), [(1, reason)]
        self.written += len(weights)
        return Linear(weights, self.need, reason)

    def scale(self, factor: int) -> None:
        weights, need, reason = self.saturate()
        self.weights = defaultdict(int, {atom: factor * weight for atom, weight in weights.items()})
        self.need, self.parts = factor * need, [(factor, reason)]


def linearize(trees: Trees) -> Linear | None:
    """Replace each gate by its inputs, from the outcome down. None if no gate counts, or the sum grows too large."""
    draft, limit = trees.draft, MAX_INTEGER // (2 * max(trees.price.values(), default=1))
    if not any(map(counts, trees.core.values())) or any(gate.need > limit for gate in trees.core.values()):
        return None
    first: dict[object, int] = {}
    twins = {atom: first.setdefault((gate.need, *sorted(gate.terms())), atom) for atom, gate in trees.core.items()}
    top = trees.defeat
    total = _Sum({top: 1}, 1, (top,) if top == draft.theory.circuit.defeat else trees.links.claim([top]))
    for atom in reversed(trees.core):
        if atom not in total.weights:
            continue
        gate, parts = _positive(draft, atom)
        if (twin := twins[atom]) != atom and gate.need > 1:  # Many agents may each take the same vote.
            gate, parts = Fact([twin]), [(1, Sum(Fact([-atom, twin]), [(1, atom), (1, -twin)]))]
        if total.weights[atom] > (total.need if gate.need > 1 else limit):
            total.saturate()
        # The gate's need should divide its weight. Where the numbers may grow no more, rounding up loses a little.
        if (factor := min(gate.need // gcd(gate.need, total.weights[atom]), limit // total.need)) > 1:
            total.scale(factor)
        total.replace(atom, -(-total.weights[atom] // gate.need), gate, parts)
        if total.written > MAX_TERMS:
            return None
    found = total.saturate()
    return found if sum(found.weights.values()) >= found.need else None


def _positive(draft: Draft, atom: int) -> tuple[Fact, list[tuple[int, Reason]]]:
    """What a gate needs of its other inputs even if all the negated ones are true, and why."""
    gate = draft.gates[atom]
    if min(gate.lits) > 0:
        return gate, [*draft.statement(atom)]
    need = gate.need - sum(weight for weight, lit in gate.terms() if lit < 0)
    lits, weights = [lit for lit in gate.lits if lit > 0], [min(w, need) for w, lit in gate.terms() if lit > 0]
    return Fact(lits, weights, need), [(1, Sum(Fact([-atom, *lits], [need, *weights], need), [(1, atom)]))]


class Knapsack:
    """The least cost of meeting the need, if part of an item could be had for part of its price.

    An item is what a cause pays for: a unit, or by party an owner of several. The bound takes the items that give the
    most weight for their price, and the last of these is the *pivot*. With equal prices nothing is lost by the parts.
    """

    def __init__(self, trees: Trees, linear: Linear, item_of: dict[int, int], outer: Bound) -> None:
        self.draft, self.item_of, self.outer = trees.draft, item_of, outer
        total = _Sum(*linear)
        for unit, weight in linear.weights.items():
            if (item := item_of[unit]) != unit:
                total.replace(unit, weight, Fact([item]), [(1, (item, -unit))])
        weights, need, self.reason = total.saturate()
        self.prices = {item: trees.price.get(item, 1) for item in item_of.values()}
        self.items = sorted(self.prices, key=lambda item: -Fraction(weights.get(item, 0), self.prices[item]))
        """The best value first."""
        lacking = need
        for pivot in self.items:
            if (lacking := lacking - weights[pivot]) <= 0:
                break
        self.weight, self.price = weights[pivot], self.prices[pivot]
        # These are costs times the pivot's weight, which makes them whole numbers.
        self.waste = {item: self.weight * self.prices[item] - self.price * weights.get(item, 0) for item in self.items}
        """How much more an item costs than its weight would at the pivot's rate."""
        self.least = self.price * need + sum(waste for waste in self.waste.values() if waste < 0)

        self.common = self._bound(Case(TRUE_LITERAL, (TRUE_LITERAL,)), self._floor(0), [])
        classes: dict[int, list[int]] = defaultdict(list)
        for unit, item in item_of.items():
            classes[self._floor(max(self.waste[item], 0))].append(unit)
        self.bounds = dict.fromkeys(classes.pop(self._floor(0), ()), self.common)
        """For each unit, a bound on the causes that have it. Units with the same bound share one argument."""
        for floor, units in classes.items():
            self.bounds |= dict.fromkeys(units, self._with_one_of(units, floor))

    def _floor(self, waste: int) -> int:
        return -(-(self.least + waste) // self.weight)

    def _with_one_of(self, units: list[int], floor: int) -> Bound:
        some, items = self.draft.define(Fact(units)), list(dict.fromkeys(self.item_of[unit] for unit in units))
        paid: list[Reason] = [(self.item_of[unit], -unit) for unit in units if self.item_of[unit] != unit]
        one = Clause([-some, *items], lambda: [*paid, (-some, *units)])
        bound = self._bound(Case(some, (TRUE_LITERAL,)), floor, [(min(map(self.waste.__getitem__, items)), one)])
        bound.units = units
        return bound

    def _bound(self, case: Case, floor: int, parts: list[tuple[int, Reason]]) -> Bound:
        claim = Fact([-case.lit, *self.prices], [floor, *self.prices.values()], floor)
        case.shifts.append((1, Sum(claim, [], [(self.price, self.reason), *parts], self.weight)))
        bound = Bound(self.outer.encoder, {}, case)
        bound.floor, bound.outer = floor, self.outer
        return bound
