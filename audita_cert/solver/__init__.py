"""Finds the grades of a causal model, and writes the proof that `audita_check.grades.check` checks.

1. Set aside the flips that are causes on their own, and narrow the circuit as the checker will.
2. Rewrite it to have large trees (regroup), and grade those by dynamic programming (trees, weights).
3. Search what is left above the trees (search): by sums (linear, packing), with Z3 (z3_causes) and with CaDiCaL
   (cadical, lower_bound).
4. Keep the causes (causes) and cases (ledger) that the groups need, and write out the steps that they rest on (proof).
"""

from collections.abc import Callable, Collection, Container, Sequence
from math import inf

from audita_cert.solver.budget import Budget
from audita_cert.solver.causes import Cause, Causes
from audita_cert.solver.encoding import Encoder
from audita_cert.solver.ledger import enter
from audita_cert.solver.lower_bound import Bound
from audita_cert.solver.minimal import affordable, show_minimal
from audita_cert.solver.proof import Clause, Draft, Reason
from audita_cert.solver.trees import Trees
from audita_check.budget import MAX_WORK, proof_budget
from audita_check.encoding import Json
from audita_check.grades.check import VERSION
from audita_check.grades.circuit import Circuit, flip, narrow, selectors_of
from audita_check.grades.model import Model
from audita_check.grades.theory import Theory

__all__ = ["prove_grades"]

TRIALS, STEPS = 0.35, 0.5
"""The shares, of the work that the checker has left once it has the circuit, for trying causes and for the steps."""


def prove_grades(
    model: Model,
    groups: Sequence[frozenset[int]],
    *,
    by_party: bool = False,
    deadline: float | None = None,
    effort: int | None = None,
    decisive: Collection[frozenset[int]] = (),
    share: int = 1,
    found: list[Json] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Json:
    """A proof of the best grade in each group of candidates.

    Past the `deadline` (of `time.monotonic`), or once the `effort` is spent, the proof gives bounds that may not meet.
    Only the deadline stops it before it knows whether each `decisive` group has a cause. A second of search is about
    10,000 of effort. Unless the deadline strikes, the same input gives the same proof.

    The checker's limit on work must do for `share` such proofs. Causes that were `found` in another way are listed in
    place of the search's own.
    """
    work = proof_budget()  # A model that the checker would refuse is refused here, before any search.
    circuit = Circuit(model, selectors_of(model), work)
    candidates = sorted(atom // 2 - 1 for atom in circuit.selectors & circuit.helpful if atom % 2 == 0)
    trials = circuit.trials(([flip(variable)], [0]) for variable in candidates)
    alone = [variable for variable, defeats in zip(candidates, trials, strict=True) if defeats]
    draft = Draft(Theory(model, narrow(model, circuit, alone), by_party))
    spare, work.left = MAX_WORK // share - (MAX_WORK - work.left), inf
    causes = Causes(Trees(draft), groups, set(alone))
    listed: list[Json] = []
    if causes.units:
        listed = _grade(causes, Budget(deadline, effort, progress), decisive)
    if found is not None:
        listed = [cause for cause in found if causes.alone.isdisjoint(cause["flip"])]
    listed = affordable(draft.theory.circuit, listed, decisive, spare * TRIALS)
    show_minimal(draft, listed)
    if any(not causes.trees.absorbed.isdisjoint(map(flip, group)) for group in groups):
        _refute_absorbed(causes.trees)
    causes.trees.links.prove()
    steps = draft.steps(spare * STEPS) if causes.units or draft.splits or draft.cores else []
    return {"version": VERSION, "alone": alone, "causes": listed, "steps": steps}


def _grade(causes: Causes, budget: Budget, decisive: Container[frozenset[int]]) -> list[Json]:
    """Find the causes and the bounds, enter the bounds into the draft, and list the causes."""
    trees, draft = causes.trees, causes.trees.draft
    if trees.core:
        from audita_cert.solver.search import Search  # Loads the solvers, which most models never need.

        search = Search(causes, budget)
        search.run(decisive)
        enter(causes, search.common(), {unit: search.best(unit) for unit in causes.units})
        return causes.listed()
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
