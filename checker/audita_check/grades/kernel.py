"""The proof kernel: linear facts about Boolean atoms, and lower bounds on a cost (spec/proofs.md).

It knows nothing of causes. An atom is a positive integer, and a literal is an atom or its negative. A fact says that
the weights of its true literals add up to at least `need`, which is positive: so at least one of them is true.
"""

from collections.abc import Container, Iterator, Sequence
from math import inf
from typing import NamedTuple

from audita_check.budget import Budget
from audita_check.errors import Rejected

TRUE_LITERAL = 1
FALSE_LITERAL = -1
ATOM_WORK = 100
TERM_WORK = 20


class Fact(NamedTuple):
    lits: Sequence[int]
    weights: Sequence[int] | None = None
    """None gives each literal the weight 1."""
    need: int = 1

    def terms(self) -> Iterator[tuple[int, int]]:
        return zip(self.weights or [1] * len(self.lits), self.lits, strict=True)

    def total(self) -> int:
        return sum(self.weights) if self.weights else len(self.lits)

    def opposite(self) -> "Fact":
        """The fact that holds exactly when this one does not."""
        return Fact([-lit for lit in self.lits], self.weights, self.total() - self.need + 1)


class Form:
    """A constant plus a multiple of each atom. `floor` is the least value that it can take."""

    def __init__(self) -> None:
        self.multiples: dict[int, int] = {}
        self.floor = 0

    def subtract(self, times: int, fact: Fact, false: Container[int]) -> None:
        """Take off `times` the margin by which the fact holds, given that the literals in `false` are false."""
        multiples, floor = self.multiples, self.floor + times * fact.need
        for weight, lit in fact.terms():
            if lit not in false:
                old = multiples.get(abs(lit), 0)
                if lit > 0:
                    new = multiples[lit] = old - times * weight
                else:  # The negative of an atom has the value 1 - atom.
                    new = multiples[-lit] = old + times * weight
                    floor -= times * weight
                floor += (new if new < 0 else 0) - (old if old < 0 else 0)
        self.floor = floor


class Kernel:
    """Facts that hold in every assignment under study. Each method adds only what follows from them."""

    def __init__(self, atoms: int, budget: Budget) -> None:
        self.atoms = atoms
        self.budget = budget
        self.facts = [Fact([TRUE_LITERAL])]

    def fact(self, number: int) -> Fact:
        if not 0 <= number < len(self.facts):
            raise Rejected("P10", f"there is no fact {number}")
        self.budget.spend(len(self.facts[number].lits) + 1)
        return self.facts[number]

    def known(self, lits: Sequence[int]) -> None:
        if lits and (0 in lits or max(map(abs, lits)) > self.atoms):
            raise Rejected("P10", "a step names an atom that does not exist")

    def define(self, gate: Fact) -> int:
        """P8: a new atom that is true exactly when `gate` holds."""
        self.budget.spend(ATOM_WORK + TERM_WORK * len(gate.lits))
        self.atoms += 1
        self.explain(self.atoms, gate)
        return self.atoms

    def explain(self, atom: int, gate: Fact) -> None:
        """P8: the facts that tie an atom to its gate, in both directions."""
        for unless, (lits, weights, need) in (-atom, gate), (atom, gate.opposite()):
            if need == gate.total():
                self.facts += [Fact((unless, lit)) for lit in lits]
            elif need == 1:
                self.facts.append(Fact((unless, *lits)))
            else:
                self.facts.append(Fact((unless, *lits), (need, *(weights or [1] * len(lits))), need))

    def propagate(self, clause: Sequence[int], hints: Sequence[int]) -> None:
        """P13: if the clause were false, each hint in turn would force a literal, until one could not be met."""
        self.known(clause)
        false = set(clause)
        for hint in hints:
            left = [lit for lit in self.fact(hint).lits if lit not in false]
            if not left:
                self.facts.append(Fact(clause))
                return
            if len(left) > 1:
                break
            false.add(-left[0])
        raise Rejected("P13", "a clause does not follow from its hints")

    def combine(self, claim: Fact, scale: int, parts: Sequence[tuple[int, int]]) -> None:
        """P14: if the claim were false, these multiples of facts would add up to 0 > 0."""
        self.known(claim.lits)
        false = {lit for weight, lit in claim.terms() if weight >= claim.need}
        form = Form()
        form.subtract(scale, claim.opposite(), false)
        for times, number in parts:
            form.subtract(times, self.fact(number), false)
        if form.floor <= 0:
            raise Rejected("P14", "an inequality does not follow from the sum of its parts")
        self.facts.append(claim)


class Ledger:
    """Lower bounds on the number of `counted` atoms that are true: the cost.

    Whenever the innermost open case is true, the cost is at least `form`.
    """

    def __init__(self, kernel: Kernel, counted: Sequence[int]) -> None:
        self.kernel = kernel
        self.form = Form()
        self.form.multiples = dict.fromkeys(counted, 1)
        self.cases: list[tuple[int, list[tuple[int, Fact]]]] = []
        self.floors: dict[int, float] = {}

    def floor(self, lit: int) -> float:
        """The least cost if the literal is true: infinite if it never is."""
        return max(self.floors.get(lit, 0), self.floors.get(TRUE_LITERAL, 0))

    def open(self, case: int, hint: int) -> None:
        """P17: a case implies the case around it, so it inherits that form, in which its own atom is now 1."""
        self.kernel.known([case])
        if not set(self.kernel.fact(hint).lits) <= {-case, self.cases[-1][0] if self.cases else TRUE_LITERAL}:
            raise Rejected("P17", "a case is not shown to imply the case around it")
        taken = [(max(self.form.multiples.get(case, 0), 0), Fact([case]))]
        self.form.subtract(*taken[0], [-case])
        self.cases.append((case, taken))

    def shift(self, parts: Sequence[tuple[int, int]]) -> None:
        """P18: a true fact has a margin of 0 or more, so taking it off leaves a lower bound."""
        if not self.cases:
            raise Rejected("P18", "no case is open")
        case, taken = self.cases[-1]
        for times, number in parts:
            taken.append((times, self.kernel.fact(number)))
            self.form.subtract(*taken[-1], [-case])

    def close(self) -> None:
        """P18: record the bound, and go back to the form of the case around."""
        if not self.cases:
            raise Rejected("P18", "no case is open")
        case, taken = self.cases.pop()
        self.floors[case] = max(self.floor(case), self.form.floor)
        for times, fact in taken:
            self.form.subtract(-times, fact, [-case])

    def split(self, hint: int) -> None:
        """P19: if the first literal of a fact is false then another is true, and one of their bounds applies."""
        first, *others = self.kernel.fact(hint).lits or [FALSE_LITERAL]
        self.floors[-first] = max(self.floor(-first), min(map(self.floor, others), default=inf))
