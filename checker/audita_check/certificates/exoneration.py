"""The ground on which one principal is cleared (spec/certificates.md)."""

from audita_check.certificates.results import Ground
from audita_check.errors import Rejected, quoted
from audita_check.verdict.analysis import Analysis
from audita_check.verdict.results import Assessment, Finding, Obstacle

_BROKEN = {
    Obstacle.UNEXPLAINED: "the record does not explain the harm",
    Obstacle.REFUTED: "a replay refuted the model of this harm",
    Obstacle.UNREAD: "the replays could not be read, and one may have refuted the model",
}


def ground(analysis: Analysis, name: str, assessment: Assessment, broken: Obstacle | None) -> Ground:
    """C6. The strongest ground that holds, given the principal's proved finding."""
    refusal = f"{quoted(name)} cannot be cleared, because"
    if assessment.finding not in (Finding.COMPLIANT, Finding.BREACH_ONLY):
        reason = f" ({assessment.reason})" if assessment.reason else ""
        raise Rejected("C6", f"{refusal} its finding is {assessment.finding}{reason}")
    # `compliant` speaks of a period. To clear a party of the harm, the way by which that came about must be known.
    if broken:
        raise Rejected("C6", f"{refusal} {_BROKEN[broken]}")
    if analysis.slices[0].incident.trail.broken:
        raise Rejected("C6", f"{refusal} the report descends from a message that is not in the evidence")
    breaches = [case for case in analysis.cases[name] if case.breached is not False and analysis.guards(case)]
    if not breaches:
        return Ground.NO_BREACH
    return Ground.NO_CAUSE if any(case.required for case in breaches) else Ground.NO_PRODUCTION_PATH
