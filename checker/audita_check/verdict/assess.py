"""Each principal's assessment: the finding that the model gives, and what replay makes of that (V2, V3, Y10)."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from types import MappingProxyType

from audita_check.duties.events import Doubt
from audita_check.grades.model import Grade
from audita_check.slice.builder import Citation, Slice
from audita_check.verdict.analysis import Analysis, Group, Stake
from audita_check.verdict.findings import finding, may_bear_on_harm
from audita_check.verdict.grading import Graded, Struck
from audita_check.verdict.replay import Replays
from audita_check.verdict.results import Assessment, Cause, Finding, Interval, Obstacle, Standing

_WITHDRAWN = {
    Standing.REFUTED: Obstacle.REFUTED,
    Standing.UNCONFIRMED: Obstacle.UNCONFIRMED,
    Standing.UNREAD: Obstacle.UNREAD,
}


def assess(
    analysis: Analysis, graded: dict[str, list[Graded]], struck: Struck, replays: Replays
) -> Mapping[str, Assessment]:
    """`graded` has the principals to assess, with their proved grades in each completion."""
    causes, assessments, broken = _Causes(replays), {}, broken_model(analysis, replays)
    for name, completions in graded.items():
        found, standing = finding(analysis, name, completions, broken), None
        if found is Finding.CULPABLE:
            standing = replays.of_culprit(name, completions)
            found = _WITHDRAWN.get(standing, found)
        elif replays.convicts(name):
            found, standing = Finding.CULPABLE, Standing.ATTESTED
        citations = tuple(sorted(struck.get(name, ())))
        assessments[name] = Assessment(
            finding=found if isinstance(found, Finding) else Finding.UNDETERMINED,
            involvement=interval(each.own for each in completions),
            by_party=interval(each.by_party for each in completions),
            breaches=tuple(sorted({case.duty.name for case in analysis.cases[name] if case.breached})),
            cause=causes.best(name, completions, citations, of_breach=standing is not None),
            replay=standing,
            reason=None if isinstance(found, Finding) else found,
            if_breached=_if_breached(analysis, name, completions, broken) if isinstance(found, Doubt) else None,
            own_act=interval(each.own_act for each in completions) if name in struck else None,
            struck=citations,
        )
    return MappingProxyType(assessments)


def broken_model(analysis: Analysis, replays: Replays) -> Obstacle | None:
    """V3. A model that does not explain the harm, or may have been shown wrong, cannot say what was no cause of it."""
    if analysis.status == "unexplained":
        return Obstacle.UNEXPLAINED
    if analysis.sequel is None:
        return Obstacle.UNREAD
    return Obstacle.REFUTED if replays.refuted else None


def _if_breached(analysis: Analysis, name: str, completions: list[Graded], broken: Obstacle | None) -> Finding:
    """V12. This tells a reader what is at stake. It is no finding."""
    if any(each.suspected.low > 0 for each in completions) and not broken:
        return Finding.CULPABLE
    doubtful = (case for case in analysis.cases[name] if case.breached is not False)
    harmless = not broken and not any(may_bear_on_harm(analysis, case) for case in doubtful)
    return Finding.BREACH_ONLY if harmless else Finding.UNDETERMINED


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
        self.made: dict[tuple[Slice, int, int, tuple[Citation, ...]], Cause] = {}
        self.found: dict[tuple[Slice, tuple[int, ...], tuple[int, ...]], Cause] = {}

    def best(
        self, name: str, completions: list[Graded], struck: tuple[Citation, ...], *, of_breach: bool
    ) -> Cause | None:
        """Y11. The cause that the proofs give, unless replay bears out another in its place."""
        proved, replays = self._proved(completions, struck, of_breach=of_breach), self.replays
        if not replays.refuted or (proved and proved.replay is not Standing.REFUTED and not of_breach):
            return proved
        for slice, stakes in zip(replays.analysis.slices, replays.analysis.stakes, strict=True):
            stake = stakes.get(name, Stake())
            if fits := replays.attesting(slice, stake.breaches if of_breach else stake.own).values():
                fit = min(fits, key=lambda fit: len(fit.flipped) + len(fit.held))
                if proved and (Group(proved.flipped), Group(proved.held)) == (fit.flipped, fit.held):
                    return proved
                flipped, held = tuple(sorted(fit.flipped)), tuple(sorted(fit.held))
                found = Cause(slice, flipped, held, replays.of_cause(slice, fit.flipped, fit.held), found=True)
                return self.found.setdefault((slice, flipped, held), found)
        return proved

    def _proved(self, completions: list[Graded], struck: tuple[Citation, ...], *, of_breach: bool) -> Cause | None:
        """Show a culprit's breach at work, and for anyone else the cause that gives its best proved grade."""
        options = [(each, each.breaches if of_breach else each.own) for each in completions]
        if of_breach and not any(grade.low for _, grade in options):
            options = [(each, each.own_act) for each in completions]
        else:
            struck = ()
        if not any(grade.low for _, grade in options):
            return None
        graded, grade = max(options, key=lambda option: option[1].low)
        # Parties share a long cause: do not hash it for each.
        key = graded.slice, id(grade.cause), id(grade.witnesses), struck
        if key not in self.made:
            standing = self.replays.of_cause(graded.slice, Group(grade.cause), Group(grade.witnesses))
            if struck and standing is Standing.REFUTED:  # No world is asked to strike out a citation.
                standing = Standing.NOT_REPLAYED
            self.made[key] = Cause(graded.slice, grade.cause, grade.witnesses, standing, struck)
        return self.made[key]
