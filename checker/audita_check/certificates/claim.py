"""What a certificate must claim (C3, M11). This is the only JSON on which a verdict depends that the checker writes."""

from collections.abc import Mapping

from audita_check.certificates.results import (
    Attribution,
    BlameShift,
    Conformance,
    Exoneration,
    IncidentResult,
    ModelGrades,
)
from audita_check.encoding import Json
from audita_check.verdict.results import Assessment


def claim_of(result: IncidentResult | ModelGrades | Conformance) -> dict[str, Json]:
    """An equivocation has no claim, as its evidence says everything."""
    match result:
        case Attribution():
            return {"status": result.analysis.status, "principals": _principals(result.principals)}
        case Exoneration():
            return {
                "status": result.analysis.status,
                "principal": result.principal,
                "ground": result.ground.value,
                "principals": _principals(result.principals),
            }
        case BlameShift():
            return {
                "victim": result.victim,
                "coalition": list(result.coalition),
                "involvement": result.involvement.spelled(),
                "reference": result.reference.spelled(),
                "reference_has_harm": result.reference_has_harm,
                "shifted_by": list(result.shifted_by),
                "minimal": result.minimal,
            }
        case ModelGrades():
            grades = result.grades.items()
            exact = {owner: str(grade.low) for owner, grade in grades if grade.low == grade.high}
            bounds = {owner: [str(grade.low), str(grade.high)] for owner, grade in grades if owner not in exact}
            return {"model": result.digest, "grades": exact, "bounds": bounds, "tight": not bounds}
        case Conformance():
            return {
                "escapes": 0,
                "actions": result.actions,
                "allowed": result.allowed,
                "refused": result.refused,
                "confirmed": result.confirmed,
                "unconfirmed": result.unconfirmed,
                "range": [result.first, result.evidence.last],
            }


def _principals(principals: Mapping[str, Assessment]) -> Json:
    return {
        name: {
            "involvement": assessment.involvement.spelled(),
            "by_party": assessment.by_party.spelled(),
            "breaches": list(assessment.breaches),
            "finding": assessment.finding.value,
            **({"own_act": assessment.own_act.spelled()} if assessment.own_act else {}),
        }
        for name, assessment in principals.items()
    }
