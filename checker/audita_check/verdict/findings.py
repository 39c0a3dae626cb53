"""Each principal's finding, and the reason for it where that is `undetermined` (spec/verdict.md, V3)."""

from audita_check.duties.breaches import Case
from audita_check.duties.events import Doubt
from audita_check.registry.declarations import Obligation
from audita_check.verdict.analysis import Analysis
from audita_check.verdict.grading import Graded
from audita_check.verdict.results import Finding, Obstacle, Reason


def is_culpable(graded: list[Graded]) -> bool:
    """In every completion, a certain breach of its own is proved to be part of a cause."""
    return bool(graded) and all(each.breaches.low > 0 or each.own_act.low > 0 for each in graded)


def finding(analysis: Analysis, name: str, graded: list[Graded], broken: Obstacle | None) -> Finding | Reason:
    """The finding, or why there is none. `broken` says why the model can clear nobody, if it cannot."""
    cases = analysis.cases[name]
    if analysis.incomplete:
        return Obstacle.INCOMPLETE
    if not analysis.evidence.examines(name):
        return Obstacle.NOT_EXAMINED
    if is_culpable(graded):
        return Finding.CULPABLE
    if all(case.breached is False for case in cases):
        return Finding.COMPLIANT  # This needs no model.
    if not any(case.breached for case in cases):
        return gravest_doubt(cases)
    if broken or not all(each.slice.explained for each in graded):
        return broken or Obstacle.OPEN_QUESTION
    connected = [case for case in cases if case.breached is not False and may_bear_on_harm(analysis, case)]
    if not connected:
        return Finding.BREACH_ONLY
    if not any(case.breached for case in connected):
        return gravest_doubt(connected)
    if any(each.breaches.low < each.breaches.high for each in graded) and not analysis.unsplit:
        return Obstacle.NOT_PROVED
    if any(each.breaches.high or each.own_act.high for each in graded):
        return Obstacle.OPEN_QUESTION
    return Obstacle.ON_THE_PATH


def may_bear_on_harm(analysis: Analysis, case: Case) -> bool:
    """Whether a breach, or what may be one, has any path to the harm.

    A grade of 0 does not clear it. Its author chose what to cite, and an `effect` is only the registry's guess.
    """
    incident = analysis.slices[0].incident
    if not analysis.guards(case):
        return False
    if case.required is None:
        return incident.trail.broken or case.message in incident.upstream or case.message is incident.report
    # The model has an omission as its holder's own word gives it. If that is disputed, it may have mattered more.
    if case.breached and not case.undisputed:
        return True
    if case in incident.near_the_harm:  # Or a reporter could clear it by signing an early time.
        return True
    if case in incident.may_have_stopped or _concerns_the_revoked(analysis, case):
        return True
    omission = incident.omissions.get(case)
    return any(omission in slice.index for slice in analysis.slices)


def _concerns_the_revoked(analysis: Analysis, case: Case) -> bool:
    """A party whose key is revoked is owed nothing (B8), and may act all the same. So revoking must clear nobody."""
    if not isinstance(case.duty, Obligation) or not isinstance(case.duty.to, str):
        return False
    holders = analysis.evidence.governance.roles.get(case.duty.to, [])
    revoked = {each.name for each in holders if each.name not in case.owed and not all(keys for _, keys in each.keys)}
    return bool(revoked) and any(message.author in revoked for message in analysis.slices[0].incident.upstream)


def gravest_doubt(cases: list[Case]) -> Doubt:
    doubts = {case.doubt for case in cases if case.breached is None}
    return next(doubt for doubt in Doubt if doubt in doubts)
