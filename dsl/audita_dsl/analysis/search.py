"""Calls to Z3, and the search for a model that a person can read and a log can hold."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from math import ceil, floor

import z3

from audita_dsl.analysis.terms import Items, Term, Undecided, constant, value_in
from audita_dsl.analysis.worlds import Bounded, Slot
from audita_dsl.compilation import START

EFFORT = 3_000_000
"""Z3's own count of work, for each call. Unlike a time limit, it gives the same answer on every machine."""
BACKSTOP_MS = 30_000
"""For the few procedures that do not count their work."""


def solver(facts: Iterable[Term], effort: int = EFFORT) -> Term:
    made = z3.SimpleSolver()
    made.set(rlimit=effort, timeout=BACKSTOP_MS)
    made.add(*facts)
    return made


def solve(facts: Iterable[Term]) -> Term | None:
    """A model, or None if there is none."""
    made = solver(facts)
    if (answer := made.check()) == z3.unknown:
        raise Undecided("the solver gave up")
    return made.model() if answer == z3.sat else None


def refuted(facts: Iterable[Term]) -> bool:
    return bool(solver(facts, EFFORT // 10).check() == z3.unsat)


def solve_plainly(world: Bounded, facts: list[Term], slots: list[Slot]) -> Term | None:
    """A model in which `slots` are few, with plain names and round numbers wherever the facts allow."""
    if (model := solve(facts)) is None:
        return None
    plain = _Plain(solver(facts, EFFORT // 10), model)
    for slot in reversed(slots):
        plain.prefer([z3.Not(slot.present)], otherwise=slot.present)
    plain.prefer(world.holder == constant(role) for role in world.roles)
    for slot in [slot for slot in slots if value_in(plain.model, slot.present)]:
        for citation in slot.citations.values():
            plain.prefer([z3.Not(citation)])
        names = [f"{role}{suffix}" for role in world.registry.kinds[slot.kind].by for suffix in ("", "2", "3")]
        plain.prefer(slot.author == constant(name) for name in ([] if slot.chosen else names))
        plain.round(slot.time, START)
        plain.round(slot.seen.time, START)
        for key, value in slot.values.items():
            plain.tidy(value, START if key.type == "time" else 0)
    if any(not slot.chosen for slot in slots):
        plain.round(world.horizon.time, START)
    return plain.model


class _Plain:
    """Keeps each wish that is consistent with the facts and with the wishes kept so far."""

    def __init__(self, solver: Term, model: Term) -> None:
        self.solver, self.model = solver, model

    def prefer(self, wishes: Iterable[Term], otherwise: Term | None = None) -> None:
        for wish in wishes:
            if not value_in(self.model, wish):
                if self.solver.check(wish) != z3.sat:
                    continue
                self.model = self.solver.model()
            self.solver.add(wish)
            return
        if otherwise is not None:
            self.solver.add(otherwise)

    def round(self, number: Term, origin: int) -> None:
        def options(value: Fraction) -> Iterator[Fraction]:
            yield Fraction(origin)
            yield Fraction(origin + 1)
            for scale in (1, 10, 1000, 10**6, 10**9):
                yield from (Fraction(way(value * scale), scale) for way in (floor, ceil))

        self.prefer(number == constant(option) for option in dict.fromkeys(options(value_in(self.model, number))))

    def tidy(self, value: Term, origin: int) -> None:
        if isinstance(value, Items):
            for index in range(value.most or 0):
                self.prefer([z3.Not(value.has(index))])
                if not value_in(self.model, value.has(index)):
                    return
                self.tidy(value.at(index), origin)
        elif z3.is_string(value):
            self.prefer(value == constant(text) for text in "abc")
        elif z3.is_real(value):
            self.round(value, origin)
