"""The ground on which one principal is cleared (spec/certificates.md)."""

from audita_check.certificates.results import Ground
from audita_check.errors import Rejected, quoted
from audita_check.verdict.findings import Analysis
from audita_check.verdict.results import Finding


def ground(analysis: Analysis, name: str, finding: Finding) -> Ground:
    """C6. The strongest ground that holds, given the principal's proved finding."""
    if finding not in (Finding.COMPLIANT, Finding.BREACH_ONLY):
        raise Rejected("C6", f"{quoted(name)} cannot be cleared, because its finding is {finding}")
    breaches = [case for case in analysis.cases[name] if case.breached is not False and analysis.guards(case)]
    if not breaches:
        return Ground.NO_BREACH
    ancestors = set(analysis.slices[0].incident.ancestors)
    acted_on = [case.message for case in breaches if case.required is None and case.message in ancestors]
    for message in acted_on:
        if message and not all(message in slice.producers for slice in analysis.slices):
            raise Rejected(
                "C6",
                f"{quoted(name)} cannot be cleared: the report descends from its breach {quoted(message.name)}, "
                "which only a failed effect keeps out of the model",
            )
    return Ground.NO_CAUSE if acted_on or any(case.required for case in breaches) else Ground.NO_PRODUCTION_PATH
