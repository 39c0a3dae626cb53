"""Enters into the draft just the cases that the groups' grades need."""

from audita_cert.solver.causes import Causes
from audita_cert.solver.lower_bound import Bound
from audita_cert.solver.proof import Case, Clause


def enter(causes: Causes, root: Bound, bounds: dict[int, Bound]) -> None:
    """Each flip needs a bound as high as the cost of its dearest group. The root's bound is common to all."""
    trees, draft = causes.trees, causes.trees.draft
    if root.refutation:
        draft.splits.append(root.refutation)
        return
    cases: dict[int, Case] = {}
    entered: set[Case] = set()
    _attach(root, entered)
    refuted: set[int] = set()
    needs: dict[int, float] = {}
    for cost, group in zip(causes.costs, causes.groups, strict=True):
        needs |= {atom: cost for atom in group if cost > needs.get(atom, root.floor)}
    for atom, cost in needs.items():
        unit = trees.place[atom][0]
        bound = bounds[unit]
        if not bound.refutation:
            if unit not in cases:
                cases[unit] = _case(unit, bound, entered)
            trees.descend(cases, atom, cost - bound.floor)
        elif unit not in refuted:
            refuted.add(unit)
            hints = [*([(bound.case.lit, -unit)] if len(bound.units) > 1 else []), bound.refutation]
            draft.splits.append(Clause([-unit], hints.copy))
            draft.splits += [trees.step(each) for each in trees.members(unit) if each != unit]


def _case(unit: int, bound: Bound, entered: set[Case]) -> Case:
    """The case that a unit has changed, inside those that its bound rests on."""
    bound = bound.paid()
    case = bound.case
    if case.lit != unit:
        bound.case.inner.append(case := Case(unit, bound.implied_by(unit, [unit])))
    _attach(bound, entered)
    return case


def _attach(bound: Bound, entered: set[Case]) -> None:
    while bound.outer and bound.case not in entered:
        entered.add(bound.case)
        bound.outer.case.inner.append(bound.case)
        bound = bound.outer
