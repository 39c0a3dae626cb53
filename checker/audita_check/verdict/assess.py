"""Each principal's assessment: the finding that the model gives, unless replay takes it away (V2, V3, Y10)."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from types import MappingProxyType

from audita_check.grades.model import Grade
from audita_check.slice.builder import Slice
from audita_check.verdict.findings import Analysis, Graded, finding
from audita_check.verdict.replay import Replays
from audita_check.verdict.results import Assessment, Cause, Finding, Interval, Standing


def assess(analysis: Analysis, graded: dict[str, list[Graded]], replays: Replays) -> Mapping[str, Assessment]:
    """`graded` has the principals to assess, with their proved grades in each completion."""
    causes, assessments = _Causes(replays), {}
    for name, completions in graded.items():
        found, standing = finding(analysis, name, completions), None
        if found is Finding.CULPABLE:
            standing = replays.of_culprit(name, completions)
            if standing not in (Standing.ATTESTED, Standing.NOT_REPLAYED):
                found = Finding.UNDETERMINED
        assessments[name] = Assessment(
            finding=found,
            involvement=interval(each.own for each in completions),
            by_party=interval(each.by_party for each in completions),
            breaches=tuple(sorted({case.duty.name for case in analysis.cases[name] if case.breached})),
            cause=causes.best(completions, of_breach=standing is not None),
            replay=standing,
        )
    return MappingProxyType(assessments)


def interval(grades: Iterable[Grade]) -> Interval:
    """V2. An incomplete verdict has no grades, and its intervals are [0, 1]."""
    bounds = list(grades)
    low = min((each.low for each in bounds), default=Fraction(0))
    high = max((each.high for each in bounds), default=Fraction(1))
    return Interval(low, high)


def tight(graded: dict[str, list[Graded]]) -> bool:
    """Whether the proofs give exactly each grade on which a finding can rest."""
    stakes = (each for completions in graded.values() for each in completions)
    return all(grade.low == grade.high for each in stakes for grade in (each.own, each.breaches, each.suspected))


class _Causes:
    """The causes that are shown, each made once."""

    def __init__(self, replays: Replays) -> None:
        self.replays = replays
        self.made: dict[tuple[Slice, int, int], Cause] = {}

    def best(self, completions: list[Graded], *, of_breach: bool) -> Cause | None:
        """Show a culprit's breach at work, and for anyone else the cause that gives its best proved grade."""
        options = [(each, each.breaches if of_breach else each.own) for each in completions]
        if not any(grade.low for _, grade in options):
            return None
        graded, grade = max(options, key=lambda option: option[1].low)
        key = graded.slice, id(grade.cause), id(grade.witnesses)  # Parties share a long cause: do not hash it for each.
        if key not in self.made:
            standing = self.replays.of_cause(graded, grade.cause)
            self.made[key] = Cause(graded.slice, grade.cause, grade.witnesses, standing)
        return self.made[key]
