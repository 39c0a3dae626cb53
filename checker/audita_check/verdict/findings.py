"""From evidence to what must be proved, and from proofs to each principal's finding (spec/verdict.md)."""

from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

from audita_check.budget import proof_budget
from audita_check.duties.breaches import Case, cases, holders
from audita_check.encoding import Json, expect, members
from audita_check.errors import Rejected
from audita_check.grades.check import check_grades
from audita_check.grades.model import Grade, Model, owners
from audita_check.record.evidence import Evidence
from audita_check.slice.builder import Slice
from audita_check.slice.completions import MAX_COMPLETIONS, TooOpen, complete
from audita_check.slice.incident import Incident, check_range, find_report, unsettled, window
from audita_check.verdict.results import Finding

Group = frozenset[int]
ZERO = Grade(Fraction(0), Fraction(0))


class Problem(NamedTuple):
    """A model, and the groups of its variables whose grades a certificate must prove."""

    model: Model
    groups: tuple[Group, ...]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Problem) and self._shape() == other._shape()

    def __hash__(self) -> int:
        return hash(self._shape())

    def _shape(self) -> object:
        """C4. What the variables are called makes no difference."""
        return tuple((each.equation, each.owner) for each in self.model.variables), self.model.outcome, self.groups

    @property
    def party_groups(self) -> tuple[Group, ...]:
        """V4. Counting by party changes nothing unless some party has two variables."""
        owned = tuple(owners(self.model).values())
        return owned if any(len(group) > 1 for group in owned) else ()


class Stake(NamedTuple):
    """A principal's variables in one slice: all, the breaches, and those that may be breaches."""

    own: Group = frozenset()
    breaches: Group = frozenset()
    suspected: Group = frozenset()


class Graded(NamedTuple):
    """A stake with its proved grades."""

    slice: Slice
    own: Grade = ZERO
    breaches: Grade = ZERO
    suspected: Grade = ZERO
    by_party: Grade = ZERO


class Analysis:
    """Everything about an incident that needs no proof."""

    def __init__(self, evidence: Evidence, position: int, harm: str) -> None:
        self.evidence = evidence
        self.report, self.harm = find_report(evidence, position, harm)
        self.window = window(evidence, self.report, self.harm)
        self.principals = sorted(
            name
            for name, principal in evidence.governance.principals.items()
            if principal.roles and principal.keys[0][0].position < position
        )
        self.sequel = evidence if evidence.last == evidence.checkpoint.size - 1 else None
        """Evidence that holds every plan and result up to the checkpoint (Y4)."""
        self.slices: list[Slice] = []
        self.cases: dict[str, list[Case]] = defaultdict(list)
        self.unheard: dict[str, list[Case]] = defaultdict(list)
        """The further breaches that each principal would have, had it received all that was sent to it."""
        self.incomplete: str | None = None
        if evidence.gaps:
            self.incomplete = "a whole entry is missing"
        elif self.window is None:
            self.incomplete = "the field that gives the time of the harm is missing"
        else:
            check_range(evidence, self.report, self.window[0])
            self.incomplete = unsettled(evidence, self.report)
            if not self.incomplete:
                self._examine(Incident(evidence, self.report, self.harm, *self.window))
        self.stakes = [self._stakes(slice) for slice in self.slices]
        self.posed = [
            Problem(slice.model, tuple(dict.fromkeys(group for stake in stakes.values() for group in stake if group)))
            for slice, stakes in zip(self.slices, self.stakes, strict=True)
        ]
        self.problems = list(
            dict.fromkeys(p for p, slice in zip(self.posed, self.slices, strict=True) if slice.explained)
        )

    def _examine(self, incident: Incident) -> None:
        for case in incident.cases:
            self.cases[case.holder].append(case)
        try:
            self.slices = complete(lambda answers: Slice(incident, answers))
        except TooOpen:
            self.incomplete = f"what is missing could be filled in more than {MAX_COMPLETIONS} ways"
        if names := {name for name, _ in incident.unread}:
            certain = {case.key for case in incident.cases if case.breached}
            hearing = holders(incident.evidence, incident.budget, incident.unread)
            span = incident.span._replace(messages=[m for m in incident.span.messages if m.author in names])
            for case in cases({name: hearing[name] for name in sorted(names)}, span):
                if case.breached is not False and case.key not in certain:
                    self.unheard[case.holder].append(case)

    def guards(self, case: Case) -> bool:
        return case.duty.guards is None or self.harm.name in case.duty.guards

    def _stakes(self, slice: Slice) -> dict[str, Stake]:
        """An omission that is a variable is a breach in this completion, whether or not it is in all."""
        breaches: dict[str, set[int]] = defaultdict(set)
        suspected: dict[str, set[int]] = defaultdict(set)
        for message, index in slice.index.items():
            unsent = slice.incident.unsent.get(message)
            for case in [unsent.case] if unsent else slice.incident.judged[message]:
                if slice.variables[index].owner is not None and case.breached is not False and self.guards(case):
                    suspected[case.holder].add(index)
                    if case.breached or unsent:
                        breaches[case.holder].add(index)
        return {
            name: Stake(own, frozenset(breaches[name]), frozenset(suspected[name]))
            for name, own in owners(slice.model).items()
        }

    @property
    def status(self) -> str:
        if self.incomplete:
            return "incomplete"
        if not any(slice.explained for slice in self.slices):
            return "unexplained"
        return "explained" if len(self.slices) == 1 else "open"


def check_proofs(problems: list[Problem], proofs: Json) -> list[Json]:
    if len(expect(proofs, list, "C4", "the proofs")) != len(problems):
        raise Rejected("C4", f"the evidence gives {len(problems)} models, and there are proofs for {len(proofs)}")
    return list(proofs)


def grade(analysis: Analysis, proofs: Json) -> dict[str, list[Graded]]:
    """C4. Check one proof for each distinct model, and give each principal its grades in each completion."""
    plain: dict[Problem, dict[Group, Grade]] = {}
    by_party: dict[Problem, dict[Group, Grade]] = {}
    budget = proof_budget()
    for problem, proof in zip(analysis.problems, check_proofs(analysis.problems, proofs), strict=True):
        parties = problem.party_groups
        members(proof, ["grades", *(["by_party"] if parties else [])], "C4", "the proof for a model")
        plain[problem] = by_party[problem] = dict(
            zip(problem.groups, check_grades(*problem, proof["grades"], budget=budget), strict=True)
        )
        if parties:
            grades = check_grades(problem.model, parties, proof["by_party"], by_party=True, budget=budget)
            by_party[problem] = dict(zip(parties, grades, strict=True))
    graded: dict[str, list[Graded]] = {name: [] for name in analysis.principals}
    for slice, stakes, problem in zip(analysis.slices, analysis.stakes, analysis.posed, strict=True):
        grades_of, party_grades = plain.get(problem, {}), by_party.get(problem, {})
        for name, each in graded.items():
            stake = stakes.get(name, Stake())
            own, breaches, suspected = (grades_of.get(group, ZERO) for group in stake)
            party = party_grades.get(stake.own, ZERO)
            party = party._replace(low=max(party.low, own.low))  # No cause costs more by party.
            each.append(Graded(slice, own, breaches, suspected, party))
    return graded


def finding(analysis: Analysis, name: str, graded: list[Graded]) -> Finding:
    """V3. A finding rests only on the side of each bound that is proved."""
    if analysis.incomplete:
        return Finding.UNDETERMINED
    if all(each.breaches.low > 0 for each in graded):
        return Finding.CULPABLE
    if analysis.unheard[name]:
        return Finding.UNDETERMINED
    if all(case.breached is False for case in analysis.cases[name]):
        return Finding.COMPLIANT
    harmless = all(each.slice.explained and each.suspected.high == 0 for each in graded)
    if harmless and any(case.breached for case in analysis.cases[name]):
        return Finding.BREACH_ONLY
    return Finding.UNDETERMINED
