"""A lower bound on the cost of a cause, raised one core at a time (the OLL method of MaxSAT solvers)."""

from dataclasses import dataclass
from math import inf

from audita_cert.solver.encoding import Counter, Encoder
from audita_cert.solver.proof import Case, Clause, Reason, Sum
from audita_check.grades.kernel import TRUE_LITERAL, Fact


@dataclass(eq=False)
class _Tally:
    """A core that has paid for one true literal. Each further one costs `weight`."""

    lits: list[int]
    weight: int
    case: Case
    position: int
    """Where its fact stands among the shifts of the case."""
    counter: Counter | None = None
    reached: int = 1

    def output(self, encoder: Encoder, count: int) -> int:
        """The literal for `count` true literals. The case's shift grows to give it its weight."""
        self.counter = self.counter or Counter(encoder, [(1, lit) for lit in self.lits])
        if count > self.reached:
            self.reached = count
            outputs = [-self.counter.at_least(each) for each in range(2, count + 1)]
            claim = Fact([-self.case.lit, *self.lits, *outputs], [count] + [1] * (len(self.lits) + count - 1), count)
            earlier = self.case.shifts[self.position][1]
            self.case.shifts[self.position] = (
                self.weight,
                Sum(claim, [(1, -outputs[-1])], [(count - 1, earlier)], count),
            )
        return self.counter.at_least(count)


class Bound:
    """A cause with one of `units` costs at least `floor` plus the weights of the true literals in `soft`."""

    def __init__(self, encoder: Encoder, soft: dict[int, int], case: Case) -> None:
        self.encoder, self.soft, self.case = encoder, soft, case
        self.floor: float = 0
        self.units: list[int] = []
        self.outer: Bound | None = None
        self.refutation: Reason | None = None
        """Set, with an infinite floor, when no cause has one of the units."""
        self._outputs: dict[int, tuple[_Tally, int]] = {}
        self._delayed: list[tuple[_Tally, int]] = []

    def implied_by(self, lit: int, units: list[int]) -> Reason:
        """Why `lit`, which says that one of these units is in the cause, implies this case."""
        case = self.case.lit
        if case == TRUE_LITERAL:
            return (TRUE_LITERAL,)
        if len(units) == 1:
            return case, -lit
        return Clause([-lit, case], lambda: [*((case, -unit) for unit in units), (-lit, *units)])

    def paid(self) -> "Bound":
        """The innermost bound that has cores of its own. One without adds nothing to the bound around it."""
        bound = self
        while bound.outer and not bound.case.shifts:
            bound = bound.outer
        return bound

    def narrowed(self, units: list[int]) -> "Bound":
        lit = units[0] if len(units) == 1 else self.encoder.draft.define(Fact(units))
        inner = Bound(self.encoder, dict(self.soft), Case(lit, self.implied_by(lit, units)))
        inner.units, inner.outer, inner.floor = units, self, self.floor + inner.soft.pop(lit, 0)
        inner._outputs, inner._delayed = dict(self._outputs), list(self._delayed)
        return inner

    def assumptions(self) -> list[int]:
        """The case, at no more than the floor. Dear literals come first, since their cores are worth more."""
        return [self.case.lit, *(-lit for lit in sorted(self.soft, key=self.soft.__getitem__, reverse=True))]

    def pay(self, core: Clause) -> None:
        lits = [lit for lit in core.lits if lit != -self.case.lit]
        if not lits:
            self.floor, self.refutation = inf, core
            return
        weight = min(self.soft[lit] for lit in lits)
        self.floor += weight
        for lit in lits:
            self.soft[lit] -= weight
            if not self.soft[lit]:
                del self.soft[lit]
                if lit in self._outputs:
                    tally, count = self._outputs.pop(lit)
                    self._delayed.append((tally, count + 1))
        self._delayed.append((_Tally(lits, weight, self.case, len(self.case.shifts)), 2))
        self.case.shifts.append((weight, core))

    def relax(self) -> bool:
        """Start to count the cores found so far. Waiting until no others are left keeps them small."""
        delayed, self._delayed = [(tally, count) for tally, count in self._delayed if count <= len(tally.lits)], []
        for tally, count in delayed:
            lit = tally.output(self.encoder, count)
            self.soft[lit], self._outputs[lit] = tally.weight, (tally, count)
        return bool(delayed)
