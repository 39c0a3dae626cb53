"""How long the search for grades goes on, and which search it is."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial

from audita_cert.common.progress import Progress
from audita_cert.solver import prove_grades
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.grades.check import check_grades
from audita_check.grades.model import Model

EFFORT = 100_000
"""About ten seconds of search, counted in the solvers' own steps, so that every run stops at the same place."""
LEAST_EFFORT = 2000
"""The models of one incident share the effort, and each has at least this."""
PARTY_EFFORT = 12_000
"""Grading by party can be hard where plain grading is easy, and no finding rests on it."""


@dataclass
class Searcher:
    timeout: float | None = None
    """With one, the search takes that time in place of a fixed effort."""
    progress: Progress | None = None
    z3: bool = False
    """Whether Z3 finds the causes from the SMT formula. The default search then only has to agree."""
    share: int = 1
    """Among how many proofs the checker's limit on work is divided."""
    deadline: float | None = field(init=False)

    def __post_init__(self) -> None:
        self.deadline = None if self.timeout is None else time.monotonic() + self.timeout

    def prove(
        self,
        model: Model,
        groups: Sequence[frozenset[int]],
        *,
        by_party: bool = False,
        decisive: Collection[frozenset[int]] = (),
        models: int = 1,
        exact: bool = False,
    ) -> Json:
        """A finding turns on whether each `decisive` group has a cause. This is one of so many `models`."""
        prove = partial(prove_grades, model, groups, by_party=by_party, deadline=self.deadline, share=self.share)
        if self.z3:
            return prove(found=self._second_opinion(model, groups, prove(progress=self.progress), by_party))
        effort = None if exact or self.timeout is not None else max(EFFORT // models, LEAST_EFFORT)
        if by_party:
            effort = min(effort or PARTY_EFFORT, PARTY_EFFORT)
        return prove(effort=effort, decisive=decisive, progress=self.progress if models == 1 else None)

    def _second_opinion(
        self, model: Model, groups: Sequence[frozenset[int]], proof: Json, by_party: bool
    ) -> list[Json]:
        """Z3's cheapest cause for each group, if its grade is the one that the default search proves."""
        from audita_cert.attribution.smt_search import cheapest_causes  # pySMT and Z3 are slow to load.

        causes = cheapest_causes(model, groups, by_party=by_party, deadline=self.deadline)
        for group, cause, proved in zip(
            groups, causes, check_grades(model, groups, proof, by_party=by_party), strict=True
        ):
            if not proved.low <= (grade := Fraction(1, cause.cost) if cause else 0) <= proved.high:
                owner = quoted(model.variables[min(group)].owner or "")
                raise InputError(
                    f"Z3 gives {owner} the grade {grade}, and the default search proves {proved.low} to {proved.high}",
                    "that is a fault in Audita or in Z3: rely on neither grade, and report it with this input",
                )
        distinct = dict.fromkeys((tuple(cause.flipped), tuple(cause.held)) for cause in causes if cause)
        return [{"flip": list(flipped), "hold": list(held)} for flipped, held in distinct]
