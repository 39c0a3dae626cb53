"""Clauses for gates, each with the reason why it holds. Counting gates become totalizers."""

from bisect import bisect_left
from collections.abc import Sequence

from audita_cert.solver.proof import Draft, Reason, Sum
from audita_check.encoding import MAX_INTEGER
from audita_check.grades.kernel import FALSE_LITERAL, TRUE_LITERAL, Fact

MAX_PAIRS = 1_000_000
"""A weighted gate whose totalizer would pair more sums than this is explained on demand instead."""


class Counter:
    """A node of a totalizer: literals that say how much the weights of its true inputs add up to."""

    def __init__(self, encoder: "Encoder", terms: Sequence[tuple[int, int]]) -> None:
        self.encoder = encoder
        self.weights = [weight for weight, _ in terms]
        self.lits = [lit for _, lit in terms]
        self.halves: tuple[Counter, ...] = ()
        self.sums: Sequence[int] = [0, self.weights[0]]
        self._outputs: dict[int, int] = {}
        if len(terms) > 1:
            left, right = self.halves = (
                Counter(encoder, terms[: len(terms) // 2]),
                Counter(encoder, terms[len(terms) // 2 :]),
            )
            if max(self.weights) == 1:
                self.sums = range(len(terms) + 1)
            elif len(left.sums) * len(right.sums) > MAX_PAIRS:
                raise OverflowError
            else:
                self.sums = sorted({a + b for a in left.sums for b in right.sums})

    def at_least(self, need: int, *, weakest: bool = False) -> int:
        """Thresholds between two sums say the same, so only the highest and the `weakest` are used.

        A proof by adding inequalities cannot tell that they say the same, and needs the one or the other.
        """
        if not 0 < need <= self.sums[-1]:
            return TRUE_LITERAL if need <= 0 else FALSE_LITERAL
        if not self.halves:
            return self.lits[0]
        place = bisect_left(self.sums, need)
        need = self.sums[place - 1] + 1 if weakest else self.sums[place]
        if need not in self._outputs:
            weights = self.weights if max(self.weights) > 1 else None
            atom = self._outputs[need] = self.encoder.draft.define(Fact(self.lits, weights, need))
            self.encoder.counters[atom] = self
        return self._outputs[need]


class Encoder:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.counters: dict[int, Counter | None] = {}
        self._clauses: dict[int, list[Reason] | None] = {}

    def clauses(self, lit: int) -> list[Reason] | None:
        """Clauses by which a literal implies its meaning, or None if there would be too many."""
        if lit not in self._clauses:
            self._clauses[lit] = self._encode(lit)
        return self._clauses[lit]

    def _encode(self, lit: int) -> list[Reason] | None:
        meaning = self.draft.meaning(lit)
        if abs(lit) not in self.counters:
            if meaning.need in (1, meaning.total()):
                return [given for _, given in self.draft.statement(lit)]
            try:
                terms = sorted(self.draft.gates[abs(lit)].terms(), key=lambda term: -term[0])
                self.counters[abs(lit)] = Counter(self, terms) if meaning.total() <= MAX_INTEGER else None
            except OverflowError:
                self.counters[abs(lit)] = None
        if (counter := self.counters[abs(lit)]) is None:
            return None

        left, right = counter.halves
        need, clauses = self.draft.gates[abs(lit)].need, []
        # Only sums on the left that leave the outcome open matter, and the nearest on either side of them.
        first, last = bisect_left(left.sums, need - right.sums[-1]), bisect_left(left.sums, need)
        for amount in left.sums[max(first - 1, 0) : last + 1]:
            if lit > 0:  # The left has more than this, or the right has the rest.
                sides = left.at_least(amount + 1, weakest=True), right.at_least(need - amount, weakest=True)
            else:
                sides = -left.at_least(amount), -right.at_least(need - amount)
            if TRUE_LITERAL not in sides:
                lits = [side for side in sides if side != FALSE_LITERAL]
                defined = [
                    (1, -side)
                    for side, half in zip(sides, counter.halves, strict=True)
                    if half.halves and side != FALSE_LITERAL
                ]
                clauses.append(Sum(Fact([-lit, *lits]), [(1, lit), *defined]))
        return [*clauses]

    def explain(self, lit: int, false: set[int]) -> Reason | None:
        """If these false literals break what `lit` means, a short clause that they break."""
        meaning = self.draft.meaning(lit)
        spare, blamed = meaning.total() - meaning.need, [-lit]
        for weight, other in sorted(meaning.terms(), reverse=True):
            if other in false:
                blamed.append(other)
                if (spare := spare - weight) < 0:
                    return Sum(Fact(blamed), [(1, lit)])
        return None
