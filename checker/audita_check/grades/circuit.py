"""A causal model as a circuit that says whether an intervention defeats the outcome (spec/proofs.md).

Its inputs are selectors, which flip or hold a variable. Each gate says that some part of the model has changed.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from heapq import heappop, heappush
from math import gcd
from operator import and_

from audita_check.budget import Budget
from audita_check.grades.kernel import ATOM_WORK, FALSE_LITERAL, TERM_WORK, TRUE_LITERAL, Fact
from audita_check.grades.model import Expr, Model, Not

COLUMNS = 4096
ROUNDS = 3


def flip(variable: int) -> int:
    return 2 * variable + 2


def hold(variable: int) -> int:
    return 2 * variable + 3


def simplify(need: int, terms: Iterable[tuple[int, int]]) -> Fact | int:
    """P4: a gate with no constant and no atom twice, or the literal that it comes down to."""
    multiples: dict[int, int] = {}
    for weight, lit in terms:
        if lit < 0:
            need, weight, lit = need - weight, -weight, -lit
        multiples[lit] = multiples.get(lit, 0) + weight
    need -= multiples.pop(TRUE_LITERAL, 0) + sum(weight for weight in multiples.values() if weight < 0)
    lits = [atom if weight > 0 else -atom for atom, weight in multiples.items() if weight]
    weights = [min(abs(weight), need) for weight in multiples.values() if weight]
    if need <= 0 or need > sum(weights):
        return TRUE_LITERAL if need <= 0 else FALSE_LITERAL
    if len(lits) == 1:
        return lits[0]
    if sum(weights) - min(weights) < need:
        return Fact(lits, None, len(lits))
    unit = gcd(*weights)
    return Fact(lits, [weight // unit for weight in weights] if max(weights) > unit else None, -(-need // unit))


class Circuit:
    """P5: the model, with only the selectors in `allowed`."""

    def __init__(self, model: Model, allowed: set[int], budget: Budget) -> None:
        self.budget = budget
        self.atoms = 2 * len(model.variables) + 1
        self.gates: dict[int, Fact] = {}
        self.variables: list[tuple[bool, int]] = []
        """The actual value of each variable, and the literal that says it has changed."""
        for index, variable in enumerate(model.variables):
            actual, changed = self._expression(variable.equation)
            if changed != FALSE_LITERAL and hold(index) in allowed:
                changed = self._gate(2, [(1, changed), (1, -hold(index))])
            if flip(index) in allowed:
                changed = flip(index) if changed == FALSE_LITERAL else self._gate(1, [(1, changed), (1, flip(index))])
            self.variables.append((actual, changed))
        self.occurred, self.defeat = self.variables[model.outcome]

        # P6: one pass from the outcome backwards finds who reads each atom, and which literals help to defeat it.
        self.readers: dict[int, list[int]] = {abs(self.defeat): []}
        self.helpful = {self.defeat}
        for atom, gate in reversed(self.gates.items()):
            if atom in self.readers:
                for lit in gate.lits:
                    self.readers.setdefault(abs(lit), []).append(atom if lit > 0 else -atom)
                if atom in self.helpful:
                    self.helpful.update(gate.lits)
                if -atom in self.helpful:
                    self.helpful.update([-lit for lit in gate.lits])
        self.gates = {atom: gate for atom, gate in self.gates.items() if atom in self.readers}
        self.selectors = allowed & self.readers.keys()
        self.holds = {atom for atom in self.selectors if atom % 2}
        self.flips = self.selectors - self.holds

    def _expression(self, expr: Expr) -> tuple[bool, int]:
        if isinstance(expr, int):
            return self.variables[expr]
        if isinstance(expr, Not):
            actual, changed = self._expression(expr.operand)
            return not actual, changed
        if not expr.inputs:
            return expr.need <= 0, FALSE_LITERAL
        inputs = [(weight, *self._expression(operand)) for weight, operand in expr.inputs]
        actual = sum(weight for weight, value, _ in inputs if value) >= expr.need
        need = sum(weight for weight, _, _ in inputs) - expr.need + 1 if actual else expr.need
        return actual, self._gate(need, [(weight, lit if value == actual else -lit) for weight, value, lit in inputs])

    def _gate(self, need: int, terms: list[tuple[int, int]]) -> int:
        self.budget.spend(ATOM_WORK + TERM_WORK * len(terms))
        gate = simplify(need, terms)
        if isinstance(gate, int):
            return gate
        self.atoms += 1
        self.gates[self.atoms] = gate
        return self.atoms

    def copy(self, replaced: dict[int, int], define: Callable[[Fact], int], *, blank: bool) -> int:
        """P11: the literal for defeat in a copy with some selectors replaced. If `blank`, the others are off.

        Only what a replacement reaches is visited. All else is shared, or if `blank` is false, as nothing has changed.
        """
        lits: dict[int, int] = {}

        def new(lit: int) -> int:
            return lits.get(lit) or ((FALSE_LITERAL if lit > 0 else TRUE_LITERAL) if blank else lit)

        queue, seen = sorted(replaced), set(replaced)
        while queue:
            if old := self.gates.get(atom := heappop(queue)):
                self.budget.spend(TERM_WORK + 4 * len(old.lits))
                # Unless `blank`, a variable is held if it was held or would have kept its value anyway.
                terms = [(w, atom if -lit in self.holds and not blank else new(lit)) for w, lit in old.terms()]
                gate = atom if terms == list(old.terms()) else simplify(old.need, terms)
                lit = gate if isinstance(gate, int) else define(gate)
            else:
                lit = replaced[atom]
            if lit != new(atom):
                lits[atom], lits[-atom] = lit, -lit
                for reader in set(map(abs, self.readers[atom])) - seen:
                    seen.add(reader)
                    heappush(queue, reader)
        return FALSE_LITERAL if self.defeat == FALSE_LITERAL else new(self.defeat)

    def trials(
        self, runs: Iterable[tuple[Sequence[int], Sequence[int]]], cores: Sequence[Sequence[int]] | None = None
    ) -> Iterator[bool]:
        """P7: for each run (selectors, omitted), and each atom in `omitted`, whether the other selectors defeat.

        With `cores`, the trial is hopeful: negated atoms count as true, and each core must have a true literal. If that
        fails, so does every subset of the flips, whatever is held.
        Thousands of trials share one pass over the circuit, each in its own bit of an integer.
        """
        values: dict[int, int] = {}
        width = 0
        for selectors, omitted in runs:
            for start in range(0, len(omitted), COLUMNS):
                part = omitted[start : start + COLUMNS]
                self.budget.spend(4 * len(selectors))
                columns = (1 << len(part)) - 1 << width
                for atom in selectors:
                    values[atom] = values.get(atom, 0) | columns
                for atom in part:
                    values[atom] = values.get(atom, 0) & ~(1 << width)
                    width += 1
                if width >= COLUMNS:
                    yield from self._evaluate(values, width, cores)
                    values, width = {}, 0
        if width:
            yield from self._evaluate(values, width, cores)

    def _evaluate(self, values: dict[int, int], width: int, cores: Sequence[Sequence[int]] | None) -> Iterator[bool]:
        ones = values[TRUE_LITERAL] = (1 << width) - 1

        def value(lit: int) -> int:
            return values.get(lit, 0) if lit > 0 else ones ^ values.get(-lit, 0) if cores is None else ones

        def holds(gate: Fact) -> int:
            # Most inputs of a wide gate are the same in every column. Only the others have to be counted.
            self.budget.spend(4 + 4 * len(gate.lits))
            need, total, varying = gate.need, 0, []
            for weight, lit in gate.terms():
                if (bits := value(lit)) == ones:
                    need -= weight
                elif bits:
                    total += weight
                    varying.append((weight, bits))
            if not 0 < need <= total:
                return ones if need <= 0 else 0
            if need == total:
                return reduce(and_, (bits for _, bits in varying))
            # A binary counter in each column, set so that it overflows on reaching `need`.
            size, result = (need - 1).bit_length(), 0
            self.budget.spend((1 + len(varying)) * size * (4 + size // 16))
            digits = [ones * (-need >> place & 1) for place in range(size)]
            for weight, bits in varying:
                carry = 0
                for place, digit in enumerate(digits):
                    added = bits if weight >> place & 1 else 0
                    digits[place], carry = digit ^ added ^ carry, digit & added | carry & (digit ^ added)
                result |= bits if weight >= need else carry
            return result

        for atom, gate in self.gates.items():
            values[atom] = holds(gate)
        defeated = reduce(and_, (holds(Fact(core)) for core in cores or ()), value(self.defeat))
        return (bit == "1" for bit in reversed(f"{defeated:0{width}b}"))


def selectors_of(model: Model) -> set[int]:
    """Every selector: any variable may be held, and a candidate may be flipped."""
    flips = {flip(index) for index, variable in enumerate(model.variables) if variable.owner is not None}
    return flips | {hold(index) for index in range(len(model.variables))}


def narrow(model: Model, circuit: Circuit, alone: Iterable[int]) -> Circuit:
    """P6: leave out the flips that are causes on their own, and the selectors that can never help."""
    excluded = set(map(flip, alone))
    for _ in range(ROUNDS):
        useful = (circuit.selectors & circuit.helpful) - excluded
        if useful == circuit.selectors:
            break
        circuit = Circuit(model, useful, circuit.budget)
    return circuit
