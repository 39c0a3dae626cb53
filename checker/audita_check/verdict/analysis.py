"""From evidence to the models whose grades a certificate must prove (spec/verdict.md, V1)."""

from collections import defaultdict
from typing import NamedTuple

from audita_check.duties.breaches import Case
from audita_check.grades.model import Model, owners
from audita_check.record.evidence import Evidence
from audita_check.slice.builder import Slice
from audita_check.slice.completions import NoAnswers, TooOpen, complete
from audita_check.slice.incident import Incident
from audita_check.slice.scope import check_scope
from audita_check.slice.trail import Basis
from audita_check.slice.window import Window, check_range, find_report, window
from audita_check.verdict.influence import Settled

Group = frozenset[int]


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


class Analysis:
    """Everything about an incident that needs no proof."""

    def __init__(self, evidence: Evidence, position: int, harm: str) -> None:
        self.evidence = evidence
        self.report, self.harm, self.revision = find_report(evidence, position, harm)
        self.window = window(self.report, self.harm)
        self.principals = sorted(
            name
            for name, principal in evidence.governance.principals.items()
            if principal.roles and principal.keys[0][0].position < position
        )
        self.sequel = evidence if evidence.last == evidence.checkpoint.size - 1 else None
        """Evidence that holds every plan and result up to the checkpoint (Y4)."""
        self.settled: Settled = {}
        self.slices: list[Slice] = []
        self.cases: dict[str, list[Case]] = defaultdict(list)
        self.incomplete: str | None = None
        if evidence.lost:
            self.incomplete = "a whole entry is missing"
        elif self.window is None:
            self.incomplete = "the field that gives the time of the harm is missing"
        else:
            check_range(evidence, self.report, self.window.start)
            incident = Incident(evidence, self.report, self.harm, self.window)
            self.incomplete = incident.unsettled
            if not self.incomplete:
                self._examine(incident)
        self._pose()

    def settle(self, settled: Settled) -> None:
        """Y12. List the completions again, now that replays have answered some questions."""
        self.settled = settled
        if self.slices:
            self._complete(self.slices[0].incident)
            self._pose()

    def _pose(self) -> None:
        self.stakes = [self._stakes(slice) for slice in self.slices]
        self.posed = [
            Problem(slice.model, tuple(dict.fromkeys(group for stake in stakes.values() for group in stake if group)))
            for slice, stakes in zip(self.slices, self.stakes, strict=True)
        ]
        explained = (problem for problem, slice in zip(self.posed, self.slices, strict=True) if slice.explained)
        self.problems = [] if self.unsplit else list(dict.fromkeys(explained))
        self.unknown = {
            message: names
            for message in self.evidence.messages.values()
            if message.asked and (names := {*message.asked} - {field.name for field in message.fields})
        }
        """V5. The fields that were asked for in vain. They are noted now, since descriptions go on to ask for more."""

    def _examine(self, incident: Incident) -> None:
        for case in incident.cases:
            self.cases[case.holder].append(case)
        self._complete(incident)
        if self.evidence.scope is not None:
            check_scope(incident, {message for slice in self.slices for message in slice.index})

    def _complete(self, incident: Incident) -> None:
        known = [((Basis.SAW, *pair), answer) for pair, answer in self.settled.items()]
        try:
            if incident.trail.unmodelled:
                raise TooOpen
            self.slices = complete(lambda answers: Slice(incident, answers), known)
        except TooOpen:
            self.slices = [Slice(incident, NoAnswers(known))]

    @property
    def examined(self) -> list[str]:
        return list(filter(self.evidence.examines, self.principals))

    @property
    def unsplit(self) -> bool:
        """V10. Whether the open questions are too many, so that there is one slice, in which they all stay open."""
        return bool(self.slices) and not self.slices[0].answers.splits

    @property
    def period(self) -> Window | None:
        """S3. What `compliant` speaks of. A log says nothing of the time before it began."""
        began = self.evidence.times.get(0, 0)
        return self.window and Window(max(self.window.start, began), self.report.times.recorded)

    def guards(self, case: Case) -> bool:
        return case.duty.guards is None or self.harm.name in case.duty.guards

    def _stakes(self, slice: Slice) -> dict[str, Stake]:
        breaches: dict[str, set[int]] = defaultdict(set)
        suspected: dict[str, set[int]] = defaultdict(set)
        for message, index in slice.index.items():
            unsent = slice.incident.unsent.get(message)
            for case in [unsent.case] if unsent else slice.incident.judged[message]:
                if slice.variables[index].owner is not None and case.breached is not False and self.guards(case):
                    suspected[case.holder].add(index)
                    if case.breached and (unsent or slice.producers[message]):
                        breaches[case.holder].add(index)
        return {
            name: Stake(own, frozenset(breaches[name]), frozenset(suspected[name]))
            for name, own in owners(slice.model).items()
        }

    @property
    def status(self) -> str:
        if self.incomplete:
            return "incomplete"
        if all(slice.explained is False for slice in self.slices):
            return "unexplained"
        return "explained" if len(self.slices) == 1 and not self.unsplit else "open"
