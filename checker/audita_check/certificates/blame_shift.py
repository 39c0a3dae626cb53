"""Whether a coalition's breaches raised a compliant victim's involvement (spec/certificates.md)."""

from collections.abc import Collection
from itertools import combinations

from audita_check.budget import proof_budget
from audita_check.certificates.results import BlameShift
from audita_check.encoding import Json, expect, expect_list, members
from audita_check.errors import Rejected, quoted
from audita_check.grades.check import check_grades
from audita_check.grades.model import FALSE, TRUE, Grade, Model, Variable, actual_values, owners
from audita_check.verdict.analysis import Analysis, Problem
from audita_check.verdict.grading import ZERO, check_proofs
from audita_check.verdict.results import Disclosure, Interval

MAX_EXHAUSTIVE = 8


class Shift:
    """C7. What happened, beside the worlds in which some of the coalition's breaches are undone."""

    def __init__(self, analysis: Analysis, victim: str, coalition: Collection[str]) -> None:
        if victim in coalition or not {victim, *coalition} <= set(analysis.principals):
            raise Rejected("C7", "the victim and the coalition must be different principals of this record")
        if analysis.status != "explained":
            raise Rejected(
                "C7", f"the comparison needs one model that explains the harm; the verdict is {analysis.status}"
            )
        if victim not in analysis.examined or any(case.breached is not False for case in analysis.cases[victim]):
            raise Rejected("C7", f"{quoted(victim)} is not shown to be compliant")
        self.victim, self.slice = victim, analysis.slices[0]
        incident = self.slice.incident
        self.switches: dict[int, str] = {}
        """Each breach that is a variable, with its owner."""
        self.omissions = {index for message, index in self.slice.index.items() if message in incident.unsent}
        for message, index in self.slice.index.items():
            owner = self.slice.variables[index].owner
            if owner in coalition and (index in self.omissions or any(c.breached for c in incident.judged[message])):
                self.switches[index] = str(owner)

    def problem(self, undone: Collection[int]) -> Problem | None:
        """The model with these breaches undone, or None if it has no harm."""
        model = self.slice.model
        self.slice.incident.budget.spend(20 * len(model.variables))
        variables = list(model.variables)
        for index in undone:
            variables[index] = Variable(variables[index].name, TRUE if index in self.omissions else FALSE, None)
        values = actual_values(Model(tuple(variables), model.outcome))
        # A message that is never sent in this world is nobody's conduct in it.
        for index, variable in enumerate(variables):
            if not values[index] and index not in self.omissions:
                variables[index] = variable._replace(owner=None)
        model = Model(tuple(variables), model.outcome)
        return Problem(model, (owners(model).get(self.victim, frozenset()),)) if values[model.outcome] else None

    def worlds(self, chosen: list[int]) -> list[tuple[int, ...]]:
        """The reference, the chosen set, and its proper subsets: all, or for a large set those that lack one."""
        sizes = range(len(chosen)) if len(chosen) <= MAX_EXHAUSTIVE else (0, len(chosen) - 1)
        return [tuple(sorted(self.switches)), tuple(chosen), *(s for size in sizes for s in combinations(chosen, size))]


def check_shift(certificate: Json, analysis: Analysis, replays: Disclosure) -> BlameShift:
    coalition = expect_list(certificate["coalition"], str, "C7", "the coalition")
    shift = Shift(analysis, expect(certificate["victim"], str, "C7", "the victim"), coalition)
    if coalition != sorted(set(shift.switches.values())):
        raise Rejected("C7", "the coalition is not a sorted list of principals that have a breach in the model")
    chosen, proofs = certificate["switches"], certificate["proofs"]
    if not expect_list(chosen, int, "C8", "the switches") or chosen != sorted(shift.switches.keys() & set(chosen)):
        raise Rejected("C8", "the switches are not breaches of the coalition, in order")
    posed = [shift.problem(world) for world in shift.worlds(chosen)]
    problems = [problem for problem in dict.fromkeys(posed) if problem]
    grades: dict[Problem | None, Grade] = {None: ZERO}
    budget = proof_budget()
    for problem, proof in zip(problems, check_proofs(problems, proofs), strict=True):
        members(proof, ["grades"], "C4", "the proof for a model")
        grades[problem] = check_grades(*problem, proof["grades"], budget=budget)[0]
    reference, undone, *subsets = (grades[problem] for problem in posed)
    actual = subsets[0]  # The empty subset undoes nothing.
    if undone.high > reference.low:
        raise Rejected("C8", "undoing these breaches does not bring the victim's involvement down to the reference")
    if any(subset.low <= reference.high for subset in subsets):
        raise Rejected("C8", "the victim's involvement is no higher than the reference, or fewer switches would do")
    return BlameShift(
        analysis=analysis,
        replays=replays,
        victim=shift.victim,
        coalition=tuple(coalition),
        involvement=Interval(actual.low, actual.high),
        reference=Interval(reference.low, reference.high),
        reference_has_harm=posed[0] is not None,
        undone=tuple(chosen),
        held=tuple(sorted(shift.switches.keys() - set(chosen))),
        shifted_by=tuple(sorted({shift.switches[index] for index in chosen})),
        minimal=len(chosen) <= MAX_EXHAUSTIVE,
        problems=tuple(problems),
    )
