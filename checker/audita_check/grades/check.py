"""Checks a proof of grades from both sides, with no search (spec/proofs.md)."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from math import inf

from audita_check.budget import Budget, proof_budget
from audita_check.encoding import Json, expect, expect_list, members
from audita_check.errors import Rejected
from audita_check.grades.circuit import Circuit, flip, hold, narrow, selectors_of
from audita_check.grades.model import Grade, Model
from audita_check.grades.theory import Theory

VERSION = 1


def read_variables(value: Json, model: Model, what: str) -> tuple[int, ...]:
    if any(a >= b for a, b in pairwise([-1, *expect_list(value, int, "P1", what), len(model.variables)])):
        raise Rejected("P1", f"{what} must be positions of variables, in rising order")
    return tuple(value)


def start(model: Model, proof: Json, by_party: bool, budget: Budget) -> Theory:
    """P6 and P10: what the steps of the proof start from, once the flips that defeat on their own are set aside."""
    members(proof, ["version", "alone", "causes", "steps"], "P1", "the proof")
    if expect(proof["version"], int, "P1", "the proof's version") != VERSION:
        raise Rejected("P1", f"the proof is not of version {VERSION}")
    circuit = Circuit(model, selectors_of(model), budget)
    if not circuit.occurred:
        raise Rejected("M7", "the outcome did not occur")
    alone = read_variables(proof["alone"], model, "the lone causes")
    if not all(circuit.trials(([flip(variable)], [0]) for variable in alone)):
        raise Rejected("P20", "a variable said to be a cause on its own does not defeat the outcome")
    return Theory(model, narrow(model, circuit, alone), by_party)


def check_grades(
    model: Model, groups: Sequence[frozenset[int]], proof: Json, *, by_party: bool = False, budget: Budget | None = None
) -> list[Grade]:
    """Proved bounds on the best grade in each group. Pass one `budget` to limit the work of several proofs together."""
    theory = start(model, proof, by_party, budget or proof_budget())
    for step in expect(proof["steps"], list, "P1", "the proof's steps"):
        theory.apply(step)
    if theory.ledger.cases:
        raise Rejected("P18", "the proof ends inside a case")

    # P22: each cause shows that its variables have at least its grade.
    Cause = tuple[float, tuple[int, ...], tuple[int, ...]]
    best: dict[int, Cause] = {variable: (1, (variable,), ()) for variable in proof["alone"]}
    for flipped, held in _causes(model, theory, proof["causes"]):
        cost = len({model.variables[variable].owner for variable in flipped} if by_party else flipped) + len(held)
        for variable in flipped:
            if variable not in best or cost < best[variable][0]:
                best[variable] = cost, flipped, held

    # P23: the ledger bounds the cost of every cause that has a given flip. No cause has a flip that was narrowed away.
    floors = {atom // 2 - 1: max(theory.ledger.floor(atom), 1) for atom in theory.circuit.flips}
    floors |= dict.fromkeys(proof["alone"], 1)
    grades = []
    for group in groups:
        theory.kernel.budget.spend(4 * len(group))
        least = min((floors.get(variable, inf) for variable in group), default=inf)
        found = [best[variable] for variable in sorted(group) if variable in best]
        most, flipped, held = min(found, key=lambda cause: cause[0], default=(inf, (), ()))
        grades.append(Grade(_grade(most), _grade(least), flipped, held))
    return grades


def _grade(cost: float) -> Fraction:
    return Fraction(0) if cost == inf else Fraction(1, int(cost))


def _causes(model: Model, theory: Theory, listed: Json) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    circuit, causes = theory.circuit, []
    for item in expect(listed, list, "P1", "the proof's causes"):
        members(item, ["flip", "hold"], "P1", "a cause")
        flipped, held = (
            read_variables(item["flip"], model, "a cause"),
            read_variables(item["hold"], model, "the held variables"),
        )
        circuit.budget.spend(20 + len(flipped) + len(held))
        if not set(flipped).isdisjoint(held) or not circuit.selectors.issuperset(map(hold, held)):
            raise Rejected("P20", "a held variable is flipped too, or can never help")
        if not circuit.selectors.issuperset(map(flip, flipped)):
            raise Rejected(
                "P21", "a cause has a variable that is no candidate, can never help, or is a cause on its own"
            )
        causes.append((flipped, held))
    if not all(circuit.trials(([*map(flip, flipped), *map(hold, held)], [0]) for flipped, held in causes)):
        raise Rejected("P20", "a cause, with what it holds, does not defeat the outcome")
    flips = ([*map(flip, flipped)] for flipped, _ in causes)
    if any(circuit.trials(((atoms, atoms) for atoms in flips), theory.cores)):
        raise Rejected("P21", "a cause is not shown to be minimal")
    return causes
