"""A checked verdict in plain words. Whatever a party wrote appears only in quotation marks, and never starts a line."""

from audita_check.encoding import Json
from audita_check.output.text.incident import incident_lines
from audita_check.output.text.other_kinds import conformance_lines, equivocation_lines, model_lines

_INNOCENT_CAUSES = {
    "E1": "A copy that was cut short, or saved again by an editor, has this result too: get a fresh one.",
    "T5": "An out-of-date trust file has this result too: make sure of yours.",
}


def _rejection_lines(verdict: Json) -> list[str]:
    lines = [
        "This case is INVALID: it was changed or wrongly made. Ask its auditor for the certificate alone."
        if verdict["rule"].startswith("Z")
        else "This certificate is INVALID, and proves nothing.",
        f"It breaks rule {verdict['rule']}: {verdict['reason']}.",
    ]
    return lines + [_INNOCENT_CAUSES[rule] for rule in _INNOCENT_CAUSES if rule == verdict["rule"]]


def verdict_lines(verdict: Json) -> list[str]:
    if verdict.get("valid") is False:
        return _rejection_lines(verdict)
    kinds = {"model": model_lines, "conformance": conformance_lines, "equivocation": equivocation_lines}
    return list(kinds.get(verdict["kind"], incident_lines)(verdict))
