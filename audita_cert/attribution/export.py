"""An incident's slices, written out for other tools. No certificate depends on these files."""

from audita_check.encoding import Json
from audita_check.grades.model import Expr, Not
from audita_check.record.statements import Message
from audita_check.slice.builder import Slice
from audita_check.verdict.analysis import Analysis

FORMAT = "audita-slice/1"


def slices_json(analysis: Analysis, advisory: bool) -> Json:
    return {
        "format": FORMAT,
        "advisory": advisory,
        "status": analysis.status,
        "completions": [_completion(slice) for slice in analysis.slices],
    }


def slices_smtlib(analysis: Analysis, advisory: bool) -> str:
    """One script, with a section for each completion."""
    from audita_cert.attribution.smt import smtlib

    head = "; Audita slice\n" + ("; ADVISORY: these duties were not sealed in the log.\n" if advisory else "")
    if analysis.incomplete:
        return f"{head}; There is no slice: {analysis.incomplete}.\n"
    sections = (
        f"; Completion {number} of {len(analysis.slices)}\n{smtlib(slice.model)}"
        for number, slice in enumerate(analysis.slices, 1)
    )
    return head + "(reset)\n".join(sections)


def _completion(slice: Slice) -> Json:
    messages = {index: message for message, index in slice.index.items()}
    return {
        "answers": [
            {"question": question, "answer": answer}
            for question, answer in zip(slice.answers.questions, slice.answers.given.values(), strict=True)
        ],
        "harm": slice.explained,
        "outcome": slice.model.outcome,
        "variables": [
            {
                "name": variable.name,
                "sort": "harm" if index == slice.model.outcome else _sort(slice, messages.get(index)),
                "owner": variable.owner,
                "equation": _equation(variable.equation),
            }
            for index, variable in enumerate(slice.model.variables)
        ],
    }


def _sort(slice: Slice, message: Message | None) -> str:
    if message is None:
        return "state"
    if unsent := slice.incident.unsent.get(message):
        return "assumed" if unsent.trigger else "omission"
    return "producer" if message in slice.producers else "safeguard"


def _equation(expr: Expr) -> Json:
    if isinstance(expr, int):
        return expr
    if isinstance(expr, Not):
        return {"not": _equation(expr.operand)}
    return {"need": str(expr.need), "inputs": [[str(weight), _equation(operand)] for weight, operand in expr.inputs]}
