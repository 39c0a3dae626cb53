"""The ground on which one principal is cleared (spec/certificates.md)."""

from audita_check.errors import Rejected, quoted
from audita_check.verdict.findings import Analysis


def ground(analysis: Analysis, name: str, finding: str) -> str:
    """C6. The strongest ground that holds, given the principal's proved finding."""
    if finding not in ("compliant", "breach-only"):
        raise Rejected("C6", f"{quoted(name)} cannot be cleared, because its finding is {finding}")
    breaches = [case for case in analysis.cases[name] if case.breached is not False and analysis.guards(case)]
    if not breaches:
        return "no-breach"
    ancestors = set(analysis.slices[0].incident.ancestors)
    acted_on = [case.message for case in breaches if case.required is None and case.message in ancestors]
    for message in acted_on:
        if message and not all(message in slice.producers for slice in analysis.slices):
            raise Rejected(
                "C6",
                f"{quoted(name)} cannot be cleared: the report descends from its breach {quoted(message.name)}, "
                "which only a failed effect keeps out of the model",
            )
    return "no-cause" if acted_on or any(case.required for case in breaches) else "no-production-path"
