"""A proof under construction. Most of what a search derives is never used, so nothing is numbered until the end."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from audita_check.budget import proof_budget
from audita_check.encoding import Json
from audita_check.grades.kernel import TRUE_LITERAL, Fact
from audita_check.grades.theory import Theory

_AMPLE = 2**62

Given: TypeAlias = tuple[int, ...]
"""A fact that the checker states by itself, named by its literals."""


@dataclass(eq=False, slots=True)
class Rival:
    """A copy of the circuit with some flips dropped, which no cause that has one of them defeats."""

    step: list[Json]
    atoms: range
    defeat: int


@dataclass(eq=False, slots=True)
class Clause:
    """A clause that follows from its hints by unit propagation. The hints are worked out only if it is used."""

    lits: Sequence[int]
    hints: Callable[[], Sequence["Reason"]]
    rival: Rival | None = None


@dataclass(eq=False, slots=True)
class Sum:
    """An inequality that follows from multiples of other facts, and of what the literals in `meanings` mean."""

    claim: Fact
    meanings: Sequence[tuple[int, int]]
    parts: Sequence[tuple[int, "Reason"]] = ()
    scale: int = 1

    @property
    def lits(self) -> Sequence[int]:
        return self.claim.lits


Reason: TypeAlias = Given | Clause | Sum


@dataclass(eq=False, slots=True)
class Case:
    """A case of the ledger. `hint` shows that it implies the case around it."""

    lit: int
    hint: Reason
    shifts: list[tuple[int, Reason]] = field(default_factory=list)
    inner: list["Case"] = field(default_factory=list)


class Draft:
    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self.atoms = theory.kernel.atoms
        self.gates = theory.circuit.gates | {atom: Fact(own) for atom, own in theory.parties.items() if len(own) > 1}
        self.rivals: dict[int, Rival] = {}
        self.root = Case(TRUE_LITERAL, (TRUE_LITERAL,))
        self.cores: list[Clause] = []
        self.splits: list[Reason] = []

    def define(self, gate: Fact) -> int:
        self.atoms += 1
        self.gates[self.atoms] = gate
        return self.atoms

    def meaning(self, lit: int) -> Fact:
        """What holds when this literal of a gate is true."""
        return self.gates[lit] if lit > 0 else self.gates[-lit].opposite()

    def statement(self, lit: int) -> list[tuple[int, Given]]:
        """Multiples of the checker's facts that add up to: this literal implies its meaning."""
        gate = self.meaning(lit)
        if gate.need == gate.total():
            return [(weight, (-lit, other)) for weight, other in gate.terms()]
        return [(1, (-lit, *gate.lits))]

    def rival(self, flips: Iterable[int], holds: Iterable[int] | None = None) -> Rival:
        """The rival without these flips, or if `holds` is given, with only these flips and those held."""
        first, named, held = self.atoms + 1, sorted(flips), None if holds is None else sorted(holds)
        _, defeat = self.theory.rival(named, held, self.define)
        rival = Rival(
            ["without", named] if held is None else ["only", named, held], range(first, self.atoms + 1), defeat
        )
        self.rivals |= dict.fromkeys(rival.atoms, rival)
        return rival

    def steps(self, most: float) -> list[Json]:
        """The steps that the cores, the splits and the ledger need, and no others. This uses up the draft.

        If they would take the checker more work than `most`, the last of the ledger is left out. That loosens bounds.
        """
        writer = _Writer(self, most)
        steps = writer.steps
        for core in self.cores:
            steps.append(["core", writer.fact(core)])
        splits = writer.affordable(self.splits)
        stack: list[Case | None] = [self.root]
        while stack:
            if (case := stack.pop()) is None:
                steps.append(["close"])
            elif hint := writer.affordable([case.hint]):
                steps.append(["open", writer.lit(case.lit), *hint])
                if facts := writer.affordable([reason for _, reason in case.shifts]):
                    steps.append(["shift", facts, _plain([times for times, _ in case.shifts[: len(facts)]])])
                stack += [None, *reversed(case.inner)]
        return [*steps, ["split", splits]] if splits else steps


def _plain(weights: Sequence[int] | None) -> list[int]:
    return list(weights) if weights and max(weights) > 1 else []


class _Writer:
    """Writes each step after those that it rests on. It runs the checker's own definitions to learn their numbers."""

    def __init__(self, draft: Draft, most: float) -> None:
        self.draft, self.most = draft, most
        self.kernel = draft.theory.kernel
        self.steps: list[Json] = []
        self.names = {lit: lit for atom in range(1, self.kernel.atoms + 1) for lit in (atom, -atom)}
        self.given = {tuple(fact.lits): number for number, fact in enumerate(self.kernel.facts)}
        self.numbers: dict[Reason, int] = {}
        self.written: set[Rival] = set()
        self.budget = self.kernel.budget = draft.theory.circuit.budget = proof_budget(_AMPLE)

    def affordable(self, reasons: Iterable[Reason]) -> list[int]:
        """The numbers of as many of these facts as the checker has work left for. After one that fails, none."""
        numbers = []
        for reason in reasons:
            before = len(self.steps)
            if _AMPLE - self.budget.left <= self.most:
                number = self.fact(reason)
            if _AMPLE - self.budget.left > self.most:
                del self.steps[before:]
                break
            numbers.append(number)
        return numbers

    def _introduce(self, step: list[Json], atoms: Iterable[int]) -> None:
        first = len(self.kernel.facts)
        for name, atom in enumerate(atoms, self.kernel.atoms + 1):
            self.names[atom], self.names[-atom] = name, -name
        self.draft.theory.apply(step)
        self.steps.append(step)
        for number, fact in enumerate(self.kernel.facts[first:], first):
            self.given[tuple(fact.lits)] = number

    def _rival(self, rival: Rival) -> None:
        if rival not in self.written:
            self.written.add(rival)
            self._introduce(rival.step, rival.atoms)

    def lit(self, lit: int) -> int:
        stack = [abs(lit)]
        while lit not in self.names:
            atom = stack[-1]
            gate = self.draft.gates[atom]
            if atom in self.names:
                stack.pop()
            elif atom in self.draft.rivals:
                self._rival(self.draft.rivals[atom])
            elif missing := [abs(other) for other in gate.lits if other not in self.names]:
                stack += missing
            else:
                self._introduce(["gate", gate.need, self._lits(gate.lits), _plain(gate.weights)], [atom])
        return self.names[lit]

    def _lits(self, lits: Iterable[int]) -> list[int]:
        return [self.names.get(lit) or self.lit(lit) for lit in lits]

    def _enter(self, reason: Clause | Sum) -> tuple[Clause | Sum, list[int], Sequence[Reason], Iterator[Reason]]:
        if isinstance(reason, Clause):
            if reason.rival:
                self._rival(reason.rival)
            hints = reason.hints()
            return reason, [], hints, iter(hints)
        parts = [*reason.parts]
        for times, lit in reason.meanings:
            parts += [(times * weight, given) for weight, given in self.draft.statement(lit)]
        hints = [part for _, part in parts]
        return reason, [times for times, _ in parts], hints, iter(hints)

    def _given(self, given: Given) -> None:
        lits = tuple(self._lits(given))
        self.numbers[given] = self.given[lits]

    def fact(self, goal: Reason) -> int:
        numbers = self.numbers
        if isinstance(goal, tuple):
            self._given(goal)
        stack = [] if isinstance(goal, tuple) or goal in numbers else [self._enter(goal)]
        while stack:
            reason, multiples, hints, waiting = stack[-1]
            for hint in waiting:
                if hint in numbers:
                    continue
                if isinstance(hint, tuple):
                    self._given(hint)
                else:
                    stack.append(self._enter(hint))
                    break
            else:
                stack.pop()
                lits, facts = self._lits(reason.lits), [numbers[hint] for hint in hints]
                if isinstance(reason, Clause):
                    self.steps.append(["clause", lits, facts])
                else:
                    need, weights = reason.claim.need, _plain(reason.claim.weights)
                    self.steps.append(["sum", need, lits, weights, reason.scale, facts, _plain(multiples)])
                self.budget.spend(30 + 2 * len(lits) + sum([3 + len(self.kernel.facts[fact].lits) for fact in facts]))
                numbers[reason] = len(self.kernel.facts)
                self.kernel.facts.append(Fact(lits))
        return numbers[goal]
