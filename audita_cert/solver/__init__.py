"""Finds the grades of a causal model, and writes the proof that `audita_check.grades` checks."""

from collections.abc import Callable, Sequence
from math import inf
from typing import TYPE_CHECKING

from audita_check.circuit import Circuit, flip, narrow, selectors_of
from audita_check.grades import VERSION
from audita_check.kernel import Meter
from audita_check.model import Model
from audita_check.theory import Theory
from audita_check.wire import Json

from .budget import Budget
from .causes import Cause, Causes
from .draft import Case, Clause, Draft
from .trees import Trees

if TYPE_CHECKING:
    from .bound import Bound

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

    Past the `deadline` (of `time.monotonic`), or after `effort` conflicts in the solvers, the proof gives bounds that
    may not meet. Unless the deadline strikes, the same input gives the same proof.
    """
    circuit = Circuit(model, selectors_of(model), Meter(inf))
    candidates = sorted(atom // 2 - 1 for atom in circuit.selectors & circuit.helpful if atom % 2 == 0)
    trials = circuit.trials(([flip(variable)], [0]) for variable in candidates)
    alone = [variable for variable, defeats in zip(candidates, trials, strict=True) if defeats]
    draft = Draft(Theory(model, narrow(model, circuit, alone), by_party))
    trees = Trees(draft)
    causes = Causes(trees, groups, set(alone))
    steps: list[Json] = []
    listed: list[Json] = []
    if causes.units:
        if trees.core:
            from .search import Search  # Loads the solvers, which most models never need.

            search = Search(causes, Budget(deadline, effort), progress)
            search.run()
            _enter_bounds(causes, search.root, search.bounds)
        else:
            _enter_tree(causes)
        listed = causes.listed()
        steps = draft.steps()
    return {"version": VERSION, "alone": alone, "causes": listed, "steps": steps}


def _enter_tree(causes: Causes) -> None:
    """The whole circuit is one unit."""
    trees, (unit,) = causes.trees, causes.units
    root, price = trees.draft.root, trees.price[unit]
    causes.add(Cause(price, {unit}, set()))
    root.shifts.append((price, (unit,)))
    cases = {unit: Case(unit, root.hint)}
    root.inner.append(cases[unit])
    for cost, group in zip(causes.costs, causes.groups, strict=True):
        for atom in group if cost > price else ():
            trees.descend(cases, atom)


def _enter_bounds(causes: Causes, root: "Bound", bounds: "dict[int, Bound]") -> None:
    """Give the ledger the cases for each flip that needs more than the bound that is common to all."""
    trees, draft = causes.trees, causes.trees.draft
    cases: dict[int, Case] = {}
    entered: set[Case] = set()
    refuted: set[int] = set()
    draft.splits += [root.refutation] if root.refutation else []
    for cost, group in zip(causes.costs, causes.groups, strict=True):
        for atom in group if cost > root.floor else ():
            unit = trees.place[atom][0]
            bound = bounds[unit]
            if bound.refutation:
                if unit not in refuted:
                    refuted.add(unit)
                    hints = [*([(bound.case.lit, -unit)] if len(bound.units) > 1 else []), bound.refutation]
                    draft.splits.append(Clause([-unit], hints.copy))
                    draft.splits += [(-each, trees.parent[each]) for each in trees.members(unit) if each != unit]
                continue
            if unit not in cases:
                while bound.outer and not bound.case.shifts:
                    bound = bound.outer
                if bound.case.lit == unit:
                    cases[unit] = bound.case
                else:
                    cases[unit] = Case(unit, bound.implied_by(unit, [unit]))
                    bound.case.inner.append(cases[unit])
                while bound.outer and bound.case not in entered:
                    entered.add(bound.case)
                    bound.outer.case.inner.append(bound.case)
                    bound = bound.outer
            trees.descend(cases, atom)
