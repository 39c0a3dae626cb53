"""A second opinion: Z3 finds the cheapest causes from the formula that pySMT writes, by the definition alone.

It shares nothing with the default search: no circuit, no narrowing, no trees and no sums.
"""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import z3

from audita_cert.attribution.smt import smtlib
from audita_check.errors import InputError
from audita_check.grades.model import Model, owners

_ON = re.compile(r"\(define-fun (flip|hold)(\d+) \(\) Bool\s+true\)")
"""A selector that is on, in a model as SMT-LIB prints it."""


class Cause(NamedTuple):
    cost: int
    flipped: list[int]
    held: list[int]


def _any(terms: Iterable[str]) -> str:
    return f"(or false {' '.join(terms)})"


def _flips(variables: Iterable[int]) -> Iterator[str]:
    return (f"flip{number}" for number in sorted(variables))


class SmtSearch:
    """Its questions are SMT-LIB, over the selectors that the formula declares."""

    def __init__(self, model: Model, *, by_party: bool, deadline: float | None) -> None:
        self.deadline, self.solver = deadline, z3.Solver(ctx=z3.Context())
        self.solver.set(ctrl_c=False)
        self.solver.from_string(smtlib(model).replace("\n(set-logic QF_LIA)", ""))  # That logic lacks `at-most`.
        self.payer = {
            number: each.owner if by_party else number
            for number, each in enumerate(model.variables)
            if each.owner is not None
        }
        """For each candidate, what counts once towards the cost if it is flipped."""
        flips = [_any(_flips(own)) for own in owners(model).values()] if by_party else _flips(self.payer)
        self.paid = " ".join([*flips, *(f"hold{number}" for number in range(len(model.variables)))])
        self.causes: list[Cause] = []

    def cheapest(self, group: frozenset[int]) -> Cause | None:
        """Ask for a cheaper intervention until there is none. Each answer is a cause, or has one inside it."""
        wanted = _any(_flips(group))
        if alone := self._ask(f"(and {wanted} ((_ at-most 1) {self.paid}))"):  # Nothing can be cheaper.
            return alone
        while True:
            best = min((cause for cause in self.causes if not group.isdisjoint(cause.flipped)), default=None)
            cheaper = f"((_ at-most {best.cost - 1}) {self.paid})" if best else "true"
            if (found := self._ask(f"(and {wanted} {cheaper})")) is None:
                return best
            while smaller := self._ask(f"(not (or {self._all_of(found)} {self._beyond(found)}))"):
                found = smaller
            self.causes.append(found)
            self.solver.from_string(f"(assert (not (and {self._all_of(found)} {self._beyond(found)})))")

    def _all_of(self, cause: Cause) -> str:
        return f"(and true {' '.join(_flips(cause.flipped))})"

    def _beyond(self, cause: Cause) -> str:
        return _any(_flips(self.payer.keys() - cause.flipped))

    def _ask(self, condition: str) -> Cause | None:
        """An intervention that defeats the outcome and meets the condition."""
        if self.deadline is not None:
            self.solver.set(timeout=int(min(max(self.deadline - time.monotonic(), 0) * 1000 + 1, 2**32 - 2)))
        self.solver.push()
        self.solver.from_string(f"(assert {condition})")
        status = self.solver.check()
        if status == z3.unknown or (self.deadline is not None and time.monotonic() > self.deadline):
            help = "allow a longer --timeout, or leave out --search z3: the default search proves bounds"
            raise InputError("Z3 did not finish, so there is no second opinion", help)
        on = _ON.findall(self.solver.model().sexpr()) if status == z3.sat else None
        self.solver.pop()
        if on is None:
            return None
        flipped, held = (sorted(int(number) for sort, number in on if sort == each) for each in ("flip", "hold"))
        return Cause(len({self.payer[each] for each in flipped}) + len(held), flipped, held)


def cheapest_causes(
    model: Model, groups: Sequence[frozenset[int]], *, by_party: bool, deadline: float | None
) -> list[Cause | None]:
    search = SmtSearch(model, by_party=by_party, deadline=deadline)
    return [search.cheapest(group) for group in groups]
