"""An incident's slices, written out for other tools. No certificate depends on these files."""

from audita_check.encoding import Json
from audita_check.grades.model import Expr, Not
from audita_check.record.statements import Message
from audita_check.slice.builder import Slice
from audita_check.slice.unsplit import OPEN
from audita_check.verdict.analysis import Analysis

FORMAT = "audita-slice/1"


def slices_json(analysis: Analysis, advisory: bool) -> Json:
    return {
        "format": FORMAT,
        "advisory": advisory,
        "status": analysis.status,
        **({"open_questions": analysis.slices[0].answers.questions} if analysis.unsplit else {}),
        "completions": [_completion(slice) for slice in analysis.slices],
    }


def slices_smtlib(analysis: Analysis, advisory: bool) -> str:
    """One script, with a section for each completion."""
    from audita_cert.attribution.smt import smtlib

    head = "; Audita slice\n" + ("; ADVISORY: these duties were not sealed in the log.\n" if advisory else "")
    if analysis.incomplete:
        return f"{head}; There is no slice: {analysis.incomplete}.\n"
    if analysis.unsplit:
        return f"{head}; There is no completion to write: the open questions are too many. --slice has the model.\n"
    sections = (
        f"; Completion {number} of {len(analysis.slices)}\n{smtlib(slice.model)}"
        for number, slice in enumerate(analysis.slices, 1)
    )
    return head + "(reset)\n".join(sections)


def _completion(slice: Slice) -> Json:
    messages = {index: message for message, index in slice.index.items()}
    questions = slice.answers.questions if slice.answers.splits else []
    return {
        "answers": [
            {"question": question, "answer": answer}
            for question, answer in zip(questions, slice.answers.given.values(), strict=True)
        ],
        "harm": slice.explained,
        "outcome": slice.model.outcome,
        "variables": [
            {
                "name": variable.name,
                "sort": _sort(slice, index, messages.get(index)),
                "owner": variable.owner,
                "equation": _equation(variable.equation),
            }
            for index, variable in enumerate(slice.model.variables)
        ],
    }


def _sort(slice: Slice, index: int, message: Message | None) -> str:
    if index == slice.model.outcome:
        return "harm"
    if index == OPEN and not slice.answers.splits:
        return "open"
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
