"""Lemmas that tie the rewritten circuit to the checker's. They are asked for one by one, and proved together."""

from collections.abc import Callable, Iterable

from audita_cert.solver.budget import Budget
from audita_cert.solver.proof import Clause, Draft


class Links:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._needed: dict[int, Clause] = {}
        self._open: list[Clause] = []

    def claim(self, lits: list[int]) -> Clause:
        self._open.append(Clause(lits, list))
        return self._open[-1]

    def needed(self, tree: int, flips: Callable[[], Iterable[int]]) -> Clause:
        """The clause: the rival without the tree's flips defeats too, or else the tree has changed."""
        if tree not in self._needed:
            rival = self._draft.rival(flips())
            self._needed[tree] = self.claim([rival.defeat, tree])
            self._needed[tree].rival = rival
        return self._needed[tree]

    def prove(self) -> None:
        """Each is a small step in a known equality, so there is no budget."""
        if self._open:
            from audita_cert.solver.cadical import Prover
            from audita_cert.solver.encoding import Encoder

            with Prover(Encoder(self._draft), Budget(None, None), []) as prover:
                for clause in self._open:
                    clause.hints = prover.lemma([-lit for lit in clause.lits]).hints
