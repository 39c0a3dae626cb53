"""V8. Which part of the harm rule is false, where the record does not explain the harm."""

from audita_check.duties.evaluate import Env
from audita_check.duties.events import untimed
from audita_check.errors import Rejected, quoted
from audita_check.grades.model import Model, actual_values, holds
from audita_check.output.registry_text import condition
from audita_check.registry.expressions import Node
from audita_check.slice.builder import Slice
from audita_check.slice.completions import Answers, NoAnswers, TooOpen
from audita_check.slice.incident import Incident
from audita_check.verdict.analysis import Analysis


def failed_part(analysis: Analysis) -> str:
    """Follow the false harm rule down to the part that makes it false, in the first completion.

    To evaluate a part adds variables, asks questions and spends steps. So it is done on a second slice, with a budget
    of its own, which the verdict never sees. If that fails, the whole rule is given, and the verdict stands.
    """
    checked = analysis.slices[0].incident
    try:
        incident = Incident(analysis.evidence, checked.report, checked.harm, checked.window)
        scratch = Slice(incident, NoAnswers() if analysis.unsplit else Answers([], {}))
        return _explain(scratch, checked.harm.when, scratch.compiler.env)
    except (TooOpen, Rejected, RecursionError):
        return f"this is false: {condition(checked.harm.when)}"


def _explain(slice: Slice, node: Node, env: Env) -> str:
    incident = slice.incident
    if node.op == "state":
        return _explain(slice, incident.harm.states[node.data], slice.compiler.env)
    if node.op == "and":
        for part in node.args:
            gate = slice.compiler.gate(part, env, True)
            if not holds(gate, actual_values(Model(tuple(slice.variables), 0))):
                return _explain(slice, part, env)
    if node.op == "exists" and node.data.source == "slice":
        kind = node.data.of
        acted_on = [message for message in incident.ancestors if message in slice.producers and message.kind == kind]
        if not acted_on:
            return f"the report descends from no {quoted(kind)} message in the window{_missing_tie(slice, kind)}"
        last = untimed(acted_on[-1])
        inner = _explain(slice, node.data.where, {**env, node.data.var: last})
        return f"no {quoted(kind)} message meets it; for the last, {quoted(last.message.name)}, {inner}"
    return f"this is false: {condition(node)}"


def _missing_tie(slice: Slice, kind: str) -> str:
    """Where the window has such messages all the same, say what would have tied one to the report."""
    incident = slice.incident
    report = incident.report
    certified = (each for each in incident.span.messages if each.recorded)
    earlier = (each for each in certified if incident.timing.made(each).earliest <= incident.window.end)
    if not (loose := [each for each in earlier if each.kind == kind and each not in incident.upstream]):
        return ""
    found = f". The window has {len(loose)}, of which the last is {quoted(loose[-1].name)}, but "
    for message in (report, *reversed(incident.ancestors)):
        if kind in message.linked:
            return found + f"none meets the link from {quoted(message.name)} to {quoted(kind)}"
    declared = f"the registry declares no link from {quoted(report.kind)} to {quoted(kind)}"
    return found + f"the report cites none, nor does anything that it descends from, and {declared}"
