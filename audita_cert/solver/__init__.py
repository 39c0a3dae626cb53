"""Finds the grades of a causal model, and writes the proof that `audita_check.grades.check` checks.

1. Set aside the flips that are causes on their own, and narrow the circuit as the checker will.
2. Rewrite it to have large trees (regroup), and grade those by dynamic programming (trees, weights).
3. Search what is left above the trees (search), with Z3 (finder) and CaDiCaL (prover, bound).
4. Keep the causes (causes) and cases (ledger) that the groups need, and write out the steps that they rest on (draft).
"""

from collections.abc import Callable, Sequence
from math import inf

from audita_cert.solver.budget import Budget
from audita_cert.solver.causes import Cause, Causes
from audita_cert.solver.encoding import Encoder
from audita_cert.solver.ledger import enter
from audita_cert.solver.lower_bound import Bound
from audita_cert.solver.proof import Clause, Draft, Reason
from audita_cert.solver.trees import Trees
from audita_check.budget import proof_budget
from audita_check.encoding import Json
from audita_check.grades.check import VERSION
from audita_check.grades.circuit import Circuit, flip, narrow, selectors_of
from audita_check.grades.model import Model
from audita_check.grades.theory import Theory

__all__ = ["prove_grades"]


def prove_grades(
    model: Model,
    groups: Sequence[frozenset[int]],
    *,
    by_party: bool = False,
    deadline: float | None = None,
    effort: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Json:
    """A proof of the best grade in each group of candidates.

    Past the `deadline` (of `time.monotonic`), or once the `effort` is spent, the proof gives bounds that may not meet.
    A second of search is about 10,000 of effort. Unless the deadline strikes, the same input gives the same proof.
    """
    circuit = Circuit(model, selectors_of(model), proof_budget(inf))
    candidates = sorted(atom // 2 - 1 for atom in circuit.selectors & circuit.helpful if atom % 2 == 0)
    trials = circuit.trials(([flip(variable)], [0]) for variable in candidates)
    alone = [variable for variable, defeats in zip(candidates, trials, strict=True) if defeats]
    draft = Draft(Theory(model, narrow(model, circuit, alone), by_party))
    causes = Causes(Trees(draft), groups, set(alone))
    listed: list[Json] = []
    if causes.units:
        listed = _grade(causes, Budget(deadline, effort, progress))
    if any(not causes.trees.absorbed.isdisjoint(map(flip, group)) for group in groups):
        _refute_absorbed(causes.trees)
    causes.trees.links.prove()
    steps = draft.steps() if causes.units or draft.splits else []
    return {"version": VERSION, "alone": alone, "causes": listed, "steps": steps}


def _grade(causes: Causes, budget: Budget) -> list[Json]:
    """Find the causes and the bounds, enter the bounds into the draft, and list the causes."""
    trees, draft = causes.trees, causes.trees.draft
    if trees.core:
        from audita_cert.solver.search import Search  # Loads the solvers, which most models never need.

        search = Search(causes, budget)
        search.run()
        enter(causes, search.root, search.bounds)
        return search.minimal(causes.listed())
    unit, root = trees.defeat, Bound(Encoder(draft), {}, draft.root)
    root.floor = price = trees.price[unit]
    draft.root.shifts.append((price, (unit,) if unit == draft.theory.circuit.defeat else trees.links.claim([unit])))
    causes.add(Cause(price, {unit}, set()))
    enter(causes, root, {unit: root})
    return causes.listed()


def _refute_absorbed(trees: Trees) -> None:
    """The outcome is defeated just as well without them, so no cause has one."""
    rival = trees.draft.rival(trees.absorbed)
    same = trees.links.claim([rival.defeat])
    for atom in sorted(trees.absorbed):
        hints: list[Reason] = [same, (-atom, -rival.defeat)]
        trees.draft.splits.append(Clause([-atom], hints.copy, rival))
