"""Z3's part: it finds causes and what they hold. Nothing that it says is believed without a proof."""

from collections.abc import Container, Iterable
from math import inf

import z3

from audita_cert.solver.budget import Budget, Exhausted
from audita_cert.solver.trees import Trees
from audita_check.grades.kernel import Fact

STEPS_PER_CONFLICT = 1000
"""Z3 counts its work in finer steps than CaDiCaL's conflicts."""
MAX_WEIGHT = 2**31 - 1


def _term(gate: Fact, lits: list[str]) -> str:
    if gate.need in (1, gate.total()):
        return f"({'or' if gate.need == 1 else 'and'} {' '.join(lits)})"
    weights = [weight for weight, _ in gate.terms()]
    if gate.total() <= MAX_WEIGHT:
        return f"((_ pbge {gate.need} {' '.join(map(str, weights))}) {' '.join(lits)})"
    terms = (f"(ite {lit} {weight} 0)" for weight, lit in zip(weights, lits, strict=True))
    return f"(>= (+ {' '.join(terms)}) {gate.need})"


def _formula(trees: Trees, flips: list[int]) -> str:
    """Two copies of the circuit: `a` defeats the outcome, and `b` is its rival without the units marked `d`."""

    def name(copy: str, lit: int) -> str:
        return f"{copy}{lit}" if lit > 0 else f"(not {copy}{-lit})"

    circuit = trees.draft.theory.circuit
    constants = ["needed", *(f"a{unit}" for unit in trees.units), *(f"d{unit}" for unit in flips)]
    lets = [f"(b{unit} (and a{unit} (not d{unit})))" for unit in flips]
    for atom, gate in trees.core.items():
        lets.append(f"(a{atom} {_term(gate, [name('a', lit) for lit in gate.lits])})")
        rival = [f"a{atom}" if -lit in circuit.holds else name("b", lit) for lit in gate.lits]
        lets.append(f"(b{atom} {_term(gate, rival)})")
    body = f"(and a{trees.defeat} (=> needed (not b{trees.defeat})))"
    declarations = "".join(f"(declare-const {constant} Bool)" for constant in constants)
    return f"{declarations}(assert {''.join(f'(let ({let}) ' for let in lets)}{body}{')' * len(lets)})"


class Finder:
    def __init__(self, trees: Trees, flips: list[int], budget: Budget) -> None:
        self._flips, self._budget = flips, budget
        self._context = z3.Context()
        small = all(gate.total() <= MAX_WEIGHT for gate in trees.core.values())
        self._solver = z3.SolverFor("QF_FD" if small else "QF_LIA", ctx=self._context)
        self._solver.set(ctrl_c=False)
        self._solver.from_string(_formula(trees, flips))
        self._terms: dict[tuple[str, bool], z3.BoolRef] = {}
        self._units = {unit: z3.Bool(f"a{unit}", self._context).decl() for unit in trees.units}
        self._taken = 0

    def _literal(self, name: str, value: bool) -> z3.BoolRef:
        if (name, value) not in self._terms:
            atom = z3.Bool(name, self._context)
            self._terms[name, value] = atom if value else z3.Not(atom)
        return self._terms[name, value]

    def _check(self, assumed: Iterable[tuple[str, bool]], most: float) -> set[int] | None:
        """The units of a solution, or None if there is none. More than `most` conflicts raise TimeoutError."""
        budget = self._budget
        budget.spend(1)
        steps, seconds = min(most, budget.effort - budget.spent + 1) * STEPS_PER_CONFLICT, budget.seconds()
        self._solver.set(rlimit=int(min(steps, 2**32 - 1)) if steps < inf else 0)
        if seconds < inf:
            self._solver.set(timeout=int(min(max(seconds, 0) * 1000 + 1, 2**32 - 2)))
        # Solver.check would check the type of each assumption again, which takes longer than solving.
        terms = [self._literal(*each).ast for each in assumed]
        array = (z3.Ast * len(terms))(*terms)
        status = z3.Z3_solver_check_assumptions(self._context.ref(), self._solver.solver, len(terms), array)
        taken = self._solver.statistics().get_key_value("rlimit count") // STEPS_PER_CONFLICT
        budget.spent, self._taken = budget.spent + taken - self._taken, taken
        if status == z3.Z3_L_UNDEF:
            raise TimeoutError if most < inf else Exhausted
        return self._true_units() if status == z3.Z3_L_TRUE else None

    def _true_units(self) -> set[int]:
        # `model[constant]` would wrap each value in a Python object, which takes several times as long.
        context, model, found = self._context.ref(), self._solver.model(), set()
        for unit, constant in self._units.items():
            value = z3.Z3_model_get_const_interp(context, model.model, constant.ast)  # Null if it does not matter.
            if value and z3.Z3_get_bool_value(context, value) == z3.Z3_L_TRUE:
                found.add(unit)
        return found

    def needing(self, wanted: Container[int], most: int) -> set[int] | None:
        """An intervention that defeats the outcome, and would not without its flips among `wanted`."""
        return self._check([("needed", True), *((f"d{unit}", unit in wanted) for unit in self._flips)], most)

    def within(self, flips: Container[int]) -> set[int] | None:
        """An intervention that defeats the outcome with some of these flips, whatever it holds."""
        return self._check(
            [("needed", False), *((f"a{unit}", False) for unit in self._flips if unit not in flips)], inf
        )

    def exclude_supersets(self, flips: set[int]) -> None:
        """`needing` will offer no intervention that has all of these flips, and more."""
        inside = " ".join(f"a{unit}" for unit in sorted(flips))
        outside = " ".join(f"a{unit}" for unit in self._flips if unit not in flips)
        self._solver.from_string(f"(assert (not (and needed {inside} (or false {outside}))))")
