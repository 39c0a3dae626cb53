"""A second opinion: Z3 finds the cheapest causes from the formula that pySMT writes, by the definition alone.

It shares nothing with the default search: no circuit, no narrowing, no trees and no sums.
"""

import time
from collections.abc import Sequence
from typing import NamedTuple

import z3

from audita_cert.attribution.smt import smtlib
from audita_check.errors import InputError
from audita_check.grades.model import Model


class Cause(NamedTuple):
    cost: int
    flipped: list[int]
    held: list[int]


class SmtSearch:
    def __init__(self, model: Model, *, by_party: bool, deadline: float | None) -> None:
        self.deadline, self.context = deadline, z3.Context()
        self.solver = z3.Solver(ctx=self.context)
        self.solver.set(ctrl_c=False)
        self.solver.from_string(smtlib(model))
        self.holds = {number: z3.Bool(f"hold{number}", self.context) for number in range(len(model.variables))}
        self.flips: dict[int, z3.BoolRef] = {}
        payers: dict[int | str, list[z3.BoolRef]] = {}
        for number, variable in enumerate(model.variables):
            if variable.owner is not None:
                self.flips[number] = z3.Bool(f"flip{number}", self.context)
                payers.setdefault(variable.owner if by_party else number, []).append(self.flips[number])
        self.paid = [*map(self._any, payers.values()), *self.holds.values()]
        """What counts towards the cost."""
        self.causes: list[Cause] = []

    def cheapest(self, group: frozenset[int]) -> Cause | None:
        """Ask for a cheaper intervention until there is none. Each answer is a cause, or has one inside it."""
        while True:
            best = min((cause for cause in self.causes if not group.isdisjoint(cause.flipped)), default=None)
            cheaper = [z3.AtMost(*self.paid, best.cost - 1)] if best else []
            if (found := self._ask(self._any([self.flips[each] for each in sorted(group)]), *cheaper)) is None:
                return best
            while smaller := self._ask(z3.Not(self._all_of(found)), z3.Not(self._beyond(found))):
                found = smaller
            self.causes.append(found)
            self.solver.add(z3.Not(z3.And(self._all_of(found), self._beyond(found))))

    def _any(self, terms: list[z3.BoolRef]) -> z3.BoolRef:
        return z3.Or(*terms, self.context)

    def _all_of(self, cause: Cause) -> z3.BoolRef:
        return z3.And(*(self.flips[each] for each in cause.flipped), self.context)

    def _beyond(self, cause: Cause) -> z3.BoolRef:
        inside = set(cause.flipped)
        return self._any([term for each, term in self.flips.items() if each not in inside])

    def _ask(self, *conditions: z3.BoolRef) -> Cause | None:
        """An intervention that defeats the outcome and meets the conditions."""
        if self.deadline is not None:
            self.solver.set(timeout=int(min(max(self.deadline - time.monotonic(), 0) * 1000 + 1, 2**32 - 2)))
        status = self.solver.check(*conditions)
        if status == z3.unknown or (self.deadline is not None and time.monotonic() > self.deadline):
            help = "allow a longer --timeout, or leave out --search z3: the default search proves bounds"
            raise InputError("Z3 did not finish, so there is no second opinion", help)
        if status == z3.unsat:
            return None
        model = self.solver.model()

        def is_on(term: z3.BoolRef) -> bool:
            return bool(z3.is_true(model.eval(term, model_completion=True)))

        flipped, held = ([each for each, term in terms.items() if is_on(term)] for terms in (self.flips, self.holds))
        return Cause(sum(map(is_on, self.paid)), flipped, held)


def cheapest_causes(
    model: Model, groups: Sequence[frozenset[int]], *, by_party: bool, deadline: float | None
) -> list[Cause | None]:
    search = SmtSearch(model, by_party=by_party, deadline=deadline)
    return [search.cheapest(group) for group in groups]
