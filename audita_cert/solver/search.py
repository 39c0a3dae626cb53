"""The search over the part of a circuit that is no tree.

Under a count or a sum, the heaviest units give causes and added inequalities give bounds, which mostly meet. Z3 finds
some cause for each unit that still has none. CaDiCaL then raises a lower bound until it meets a cause, narrows the case
to the units that are left, and goes on from there.
"""

from collections.abc import Container
from contextlib import suppress
from functools import cached_property, partial
from heapq import nsmallest
from math import inf
from typing import NamedTuple

from audita_cert.solver.budget import Budget, Exhausted
from audita_cert.solver.cadical import Prover
from audita_cert.solver.causes import Cause, Causes
from audita_cert.solver.encoding import Encoder
from audita_cert.solver.evaluate import Simulator
from audita_cert.solver.linear import Knapsack, linearize
from audita_cert.solver.lower_bound import Bound
from audita_cert.solver.packing import Packer
from audita_cert.solver.proof import Case, Clause, Rival
from audita_cert.solver.z3_causes import Finder
from audita_check.grades.kernel import TRUE_LITERAL

PACKINGS = 12
PACKING_EFFORT = 20_000
"""Past this, packing is only for groups that have no cause yet."""
SURVEY_CALLS = 200
SURVEY_WORK = 100_000
"""The survey also stops once its calls, times the size of the circuit, come to this."""
SURVEY_CONFLICTS = 5000
PATIENCE = 20_000
"""The effort without progress after which the units in a case are bounded apart."""
BLOCKER_EFFORT = 100
FEW_BLOCKERS = 8


class Blocker(NamedTuple):
    """A cause, which shows that no larger set of flips around it is one."""

    flips: set[int]
    holds: set[int]
    rival: Rival


class Search:
    def __init__(self, causes: Causes, budget: Budget) -> None:
        self.causes, self.budget = causes, budget
        self.trees = trees = causes.trees
        self.draft, theory = trees.draft, trees.draft.theory
        self.encoder = Encoder(self.draft)
        self.holds = theory.circuit.holds.intersection(trees.units)
        self.flips = [unit for unit in trees.units if unit not in self.holds]
        self.monotone = all(lit > 0 for gate in trees.core.values() for lit in gate.lits)
        self.exact = Simulator(trees, budget, hopeful=False)
        self.hopeful = self.exact if self.monotone else Simulator(trees, budget, hopeful=True)
        self.blockers: list[Blocker] = []
        soft = {unit: trees.price.get(unit, 1) for unit in trees.units if unit in trees.price or unit in self.holds}
        soft |= {party: 1 for party, own in theory.parties.items() if len(own) > 1}
        self.root = Bound(self.encoder, soft, self.draft.root)
        self.packer: Packer | None = None
        if linear := linearize(trees):
            # Sums and cores each use up the cost in their own way, so each argues in a case of its own.
            shared, self.root = self.root, Bound(self.encoder, dict(soft), Case(TRUE_LITERAL, (TRUE_LITERAL,)))
            self.root.outer = shared
            knapsack = Knapsack(trees, linear, {unit: causes.party.get(unit, unit) for unit in self.flips}, shared)
            self.packer = Packer(linear, knapsack, self.exact, budget)
        self.bounds = dict.fromkeys(causes.units, self.root)
        """The best bound from cores, for each unit."""

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.trees, self.flips, self.budget)

    def _prover(self) -> Prover:
        theory = self.draft.theory
        prover = Prover(self.encoder, self.budget, self.trees.units, self._opaque)
        readers = ((atom, theory.circuit.readers[atom]) for atom in self._opaque)
        prover.add((-atom, gates[0]) for atom, gates in readers if len(gates) == 1 and gates[0] > 0)
        return prover

    @cached_property
    def _opaque(self) -> list[int]:
        """The largest parts of units that are trees in the checker's circuit too. No lemma needs to look inside."""
        real = self.trees.place.keys() & self.draft.theory.trees
        return sorted(atom for atom in real if self.trees.parent.get(atom) not in real)

    def run(self, decisive: Container[frozenset[int]]) -> None:
        """Search until the effort is spent, and then until each decisive group has a cause or is shown to have none."""
        self.budget.settled = 0, len(self.bounds)
        with suppress(Exhausted):
            self._search()
            return
        self.causes.want_only(decisive)
        self.budget.effort = inf
        with suppress(Exhausted):
            self._search()

    def _search(self) -> None:
        """Bound all units together; where that stalls, those of each group; and where that stalls, each alone."""
        if self.packer:
            self._pack(self.packer)
        with suppress(TimeoutError):
            self._survey()
        bound = self._settle(self.root, self.causes.units, PATIENCE)
        for group in sorted(self.causes.groups, key=len, reverse=True):
            units = sorted({self.trees.place[atom][0] for atom in group})
            inner = self._settle(bound, units, PATIENCE) if len(units) > 1 else bound
            for unit in units:
                self._settle(inner, [unit], inf)

    def common(self) -> Bound:
        """The best bound on all causes."""
        by_sum = self.packer.knapsack.common if self.packer else self.root
        return by_sum if by_sum.floor > self.root.floor else self.root

    def best(self, unit: int) -> Bound:
        """The best bound on the causes that have this unit."""
        by_cores = self.bounds[unit]
        by_sum = self.packer.knapsack.bounds[unit] if self.packer else by_cores
        return by_sum if by_sum.floor > by_cores.floor else by_cores

    def _pending(self, units: list[int]) -> list[int]:
        return [unit for unit in units if self.best(unit).floor < self.causes.target(unit)]

    def _pack(self, packer: Packer) -> None:
        """The groups take turns to try their most promising units, until a cause meets their bound."""
        limit, promising = self.budget.spent + PACKING_EFFORT, []
        for group in self.causes.groups:
            places = map(self.trees.place.__getitem__, group)
            hopes = {(self.best(unit).floor + extra, -packer.weights.get(unit, 0), unit) for unit, extra in places}
            promising.append(nsmallest(PACKINGS, hopes))
        for turn in range(PACKINGS):
            for number, tries in enumerate(promising):
                for hope, _, unit in tries[turn : turn + 1]:
                    worthwhile = self.budget.spent < limit or self.causes.costs[number] == inf
                    if worthwhile and hope < self.causes.goal(number) and (found := packer.needing(unit)):
                        self._note(found, unit)

    def _note(self, packed: set[int], wanted: int) -> None:
        cost = self.causes.cost(packed, set())
        if self.monotone and cost == self.common().floor and packed <= self.trees.price.keys():
            self.causes.add(Cause(cost, packed, set()))  # A cause within it would cost less than any can.
        else:
            self._cause_within(packed, {wanted})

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
            # With all held that has not changed, no flip is kept merely to do the work of holding.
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
        self.causes.add(Cause(self.causes.cost(flips, holds), flips, holds))
        return flips, holds

    def _settle(self, bound: Bound, units: list[int], patience: float) -> Bound:
        """Bound the pending units in one case, and narrow it as they are settled, for as long as that goes well."""
        if not self._pending(units):
            return bound
        with self._prover() as prover:
            if units is self.causes.units:
                self._raise(prover, bound, inf)
            while units := self._pending(units):
                bound = bound.paid()
                bound = bound if units == bound.units else bound.narrowed(units)
                self.bounds |= dict.fromkeys(units, bound)
                if not self._raise(prover, bound, patience):
                    break
        return bound

    def _exclude(self, prover: Prover, rival: Rival, units: list[int]) -> None:
        prover.add(
            Clause([-unit, -rival.defeat], partial(self.trees.stays, unit, rival.defeat), rival) for unit in units
        )

    def _blocker(self, flips: set[int], holds: set[int]) -> Rival:
        return self.draft.rival([atom for unit in flips for atom in self.trees.flips(unit)], holds)

    def _block(self, prover: Prover, blocker: Blocker, wanted: set[int]) -> None:
        """Rule out the prover's solution, which is no cause, by the cause that lies within it."""
        flips, holds, rival = blocker
        self._exclude(prover, rival, [unit for unit in self.flips if unit not in flips])
        if len(self.blockers) > FEW_BLOCKERS:
            # Holding the same may serve many other sets of flips, so try that with all but the spare ones.
            spare = wanted if flips.isdisjoint(wanted) else prover.true - self.holds - flips
            self._exclude(prover, self._blocker(set(self.flips) - spare, holds), sorted(spare))
        self.budget.spend(BLOCKER_EFFORT)

    def _raise(self, prover: Prover, bound: Bound, patience: float) -> bool:
        """Raise the bound until it settles one of its units. False if that takes more effort than `patience`."""
        if self.budget.progress:
            self.budget.settled = len(self.bounds) - len(self._pending(self.causes.units)), len(self.bounds)
        wanted, units = set(bound.units), bound.units or self.causes.units
        limit, has_rival = self.budget.spent + patience, not bound.units
        goal = min(map(self.causes.target, self._pending(units)), default=0)
        while bound.floor < goal:
            if self.budget.spent > limit:
                return False
            # With no cause known, the first question is whether there is one, at any cost.
            blind = goal == inf
            if (core := prover.core([bound.case.lit] if blind else bound.assumptions())) is not None:
                bound.pay(prover.refutation(core))
            elif not blind and bound.relax():
                continue
            elif not has_rival and self.hopeful.defeats(prover.true - wanted):
                has_rival = True
                dropped = (atom for unit in bound.units for atom in self.trees.flips(unit))
                self._exclude(prover, self.draft.rival(dropped), bound.units)
            else:
                found = prover.true - self.holds
                if not (blocker := next((each for each in self.blockers if each.flips < found), None)):
                    flips, holds = self._cause_within(prover.true, wanted)
                    if not wanted:
                        break
                    goal = min(map(self.causes.target, units))
                    if bound.floor >= goal or (blind and goal < inf):
                        continue
                    self.blockers.append(blocker := Blocker(flips, holds, self._blocker(flips, holds)))
                self._block(prover, blocker, wanted)
        return True
