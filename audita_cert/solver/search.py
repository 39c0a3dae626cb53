"""The search over the part of a circuit that is no tree.

Z3 first finds some cause for each unit that has one. CaDiCaL then raises a lower bound until it meets a cause,
narrows the case to the units that are left, and goes on from there.
"""

import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cached_property
from math import inf

from .bound import Bound
from .budget import Budget, Exhausted
from .causes import Cause, Causes
from .draft import Clause, Reason, Rival
from .encoding import Encoder
from .finder import Finder
from .prover import Prover
from .simulate import Simulator

SURVEY_WORK = int(os.environ.get("SW", 100_000))
"""The survey stops once its calls, times the size of the circuit, come to this."""
SURVEY_CALLS = 200
SURVEY_CONFLICTS = 5000
PATIENCE = int(os.environ.get("PAT", 20000))
"""Conflicts without progress, after which units are no longer bounded together but one by one."""
BLOCKER_EFFORT = int(os.environ.get("BE", 100))


class Search:
    def __init__(self, causes: Causes, budget: Budget, progress: Callable[[int, int], None] | None) -> None:
        self.causes, self.budget, self.progress = causes, budget, progress
        self.trees = trees = causes.trees
        self.draft, theory = trees.draft, trees.draft.theory
        self.encoder = Encoder(self.draft)
        self.holds = theory.circuit.holds
        self.flips = [unit for unit in trees.units if unit not in self.holds]
        self.monotone = all(lit > 0 for gate in trees.core.values() for lit in gate.lits)
        self.exact = Simulator(trees, hopeful=False)
        self.hopeful = self.exact if self.monotone else Simulator(trees, hopeful=True)
        self.blockers: list[tuple[set[int], set[int]]] = []
        self.rivals: dict[int, Rival] = {}
        self.stack = ExitStack()
        soft = {unit: trees.price.get(unit, 1) for unit in trees.units if unit in trees.price or unit in self.holds}
        soft |= {party: 1 for party, own in theory.parties.items() if len(own) > 1}
        self.root = Bound(self.encoder, soft, self.draft.root)
        self.bounds = dict.fromkeys(causes.units, self.root)
        """The best bound for each unit."""

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.trees, self.flips, self.budget)

    @cached_property
    def minimality(self) -> Prover:
        return self.stack.enter_context(self._prover())

    def _prover(self) -> Prover:
        prover = Prover(self.encoder, self.budget, self.trees.units)
        readers = self.draft.theory.circuit.readers
        prover.add((-unit, readers[unit][0]) for unit in self.flips if len(readers[unit]) == 1 and readers[unit][0] > 0)
        return prover

    def run(self) -> None:
        with self.stack, suppress(Exhausted):
            with suppress(TimeoutError):
                self._survey()
            bound = self._together()
            for unit in self._pending(self.causes.units):
                if self._pending([unit]):
                    with self._prover() as prover:
                        self._raise(prover, self._narrow(bound, [unit]), inf)

    def _pending(self, units: list[int]) -> list[int]:
        return [unit for unit in units if self.bounds[unit].floor < self.causes.target(unit)]

    def _report(self) -> None:
        if self.progress:
            self.progress(len(self.bounds) - len(self._pending(self.causes.units)), len(self.bounds))

    def _survey(self) -> None:
        """Find a cause for each group, however dear, so that a search cut short still shows who is a cause."""
        for _ in range(min(SURVEY_CALLS, 4 + SURVEY_WORK // (len(self.trees.core) + len(self.trees.units)))):
            wanted = {unit for unit in self.causes.units if self.causes.target(unit) == inf}
            if not wanted or (found := self.finder.needing(wanted, SURVEY_CONFLICTS)) is None:
                return
            flips, _ = self._cause_within(found, wanted)
            if flips.isdisjoint(wanted):
                self.finder.exclude_supersets(flips)

    def _cause_within(self, units: set[int], wanted: set[int]) -> tuple[set[int], set[int]]:
        """Shrink a defeating intervention to a cause, which keeps wanted units if it can, and note it."""
        price, needed = self.trees.price, set()
        while True:
            order = sorted(units - self.holds, key=lambda unit: (unit in wanted, -price.get(unit, 1), unit))
            # With all held that has not changed, no flip is kept merely to do the work of a witness.
            fewer = self.exact.shrink(units | self.exact.idle(units, self.holds), order)
            units = fewer if len(fewer - self.holds) < len(order) else units
            flips = units - self.holds
            doubtful = [] if self.monotone else self.hopeful.spare(flips, [unit for unit in order if unit in flips])
            for unit in doubtful:
                if unit not in needed and (smaller := self.finder.within(flips - {unit})) is not None:
                    units = smaller
                    break
                needed.add(unit)
            else:
                break
        holds = self.exact.shrink(units, sorted(units & self.holds)) & self.holds
        if self.causes.improves(flips, cost := self.causes.cost(flips, holds)):
            cores = [self._essential(unit, flips) for unit in doubtful]
            self.causes.add(Cause(cost, flips, holds, cores))
        return flips, holds

    def _essential(self, unit: int, flips: set[int]) -> Reason:
        """A clause that every cause meets, and that these flips meet only at this unit."""
        core = self.minimality.core([-other for other in self.flips if other == unit or other not in flips])
        if core is None:
            raise RuntimeError("Z3 and CaDiCaL disagree on whether a cause is minimal")
        return self.minimality.refutation(core)

    def _narrow(self, bound: Bound, units: list[int]) -> Bound:
        while bound.outer and not bound.case.shifts:
            bound = bound.outer
        if units != bound.units:
            bound = bound.narrowed(units)
        self.bounds |= dict.fromkeys(units, bound)
        return bound

    def _together(self) -> Bound:
        """Bound all pending units in one case, for as long as that goes well."""
        bound, units = self.root, self.causes.units
        with self._prover() as prover:
            while self._raise(prover, bound, PATIENCE if bound.outer else inf) and (units := self._pending(units)):
                bound = self._narrow(bound, units)
        return bound

    def _exclude(self, prover: Prover, rival: Rival, units: list[int]) -> None:
        def hints(unit: int) -> Callable[[], list[Reason]]:
            return lambda: [*((-flip, -rival.defeat) for flip in self.trees.flips(unit)), *self.trees.stays(unit)]

        prover.add(Clause([-unit, -rival.defeat], hints(unit), rival) for unit in units)

    def _block(self, prover: Prover, number: int) -> None:
        flips, holds = self.blockers[number]
        if number not in self.rivals:
            self.rivals[number] = self.draft.rival({each for unit in flips for each in self.trees.flips(unit)}, holds)
        self._exclude(prover, self.rivals[number], [unit for unit in self.flips if unit not in flips])

    def _raise(self, prover: Prover, bound: Bound, patience: float) -> bool:
        """Raise the bound until it settles one of its units. False if that takes more effort than `patience`."""
        self._report()
        wanted, units = set(bound.units), bound.units or self.causes.units
        limit, critical = self.budget.spent + patience, not bound.units
        goal = min(map(self.causes.target, self._pending(units)), default=0)
        while bound.floor < goal:
            if self.budget.spent > limit:
                return False
            if os.environ.get("V"):
                print(
                    len(wanted),
                    "floor",
                    bound.floor,
                    "goal",
                    goal,
                    "spent",
                    self.budget.spent,
                    "blk",
                    len(self.blockers),
                    "soft",
                    len(bound.soft),
                    "%.2f" % __import__("time").process_time(),
                )
            # With no cause known, the first question is whether there is one, at any cost.
            blind = goal == inf
            core = prover.core([bound.case.lit] if blind else bound.assumptions())
            if core is not None:
                bound.pay(prover.refutation(core))
            elif not blind and bound.relax():
                pass
            elif not critical and self.hopeful.defeats(prover.true - wanted):
                critical = True
                dropped = (flip for unit in bound.units for flip in self.trees.flips(unit))
                self._exclude(prover, self.draft.rival(dropped), bound.units)
            else:
                found = prover.true - self.holds
                known = (number for number, (flips, _) in enumerate(self.blockers) if flips < found)
                if (number := next(known, None)) is None:
                    flips, holds = self._cause_within(prover.true, wanted)
                    if not wanted:
                        return True
                    goal = min(map(self.causes.target, units))
                    if bound.floor >= goal or (blind and goal < inf):
                        continue
                    number = len(self.blockers)
                    self.blockers.append((flips, holds))
                self._block(prover, number)
                self.budget.spend(BLOCKER_EFFORT)
        return True
