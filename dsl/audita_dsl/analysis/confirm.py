"""The checker's own evaluator has the last word on every example that the solver finds."""

from collections import defaultdict
from typing import Any

from audita_check.budget import evaluation_budget
from audita_check.duties.breaches import Case
from audita_check.duties.evaluate import Env, Evaluator
from audita_check.duties.events import untimed
from audita_check.registry.declarations import Harm, Obligation, Prohibition
from audita_check.registry.expressions import Node
from audita_check.slice.window import Pool
from audita_dsl.analysis.occasions import Owing
from audita_dsl.analysis.runs import Run, nanoseconds
from audita_dsl.analysis.terms import Term, value_in
from audita_dsl.analysis.worlds import Slot
from audita_dsl.evaluation.occasions import tally


def judged(run: Run, duty: Prohibition, slot: Slot) -> bool | None:
    """Whether the message breaches the prohibition."""
    sketch, sent = run.sketch()
    message = sent[run.sendings[slot]]
    found = tally(sketch.evidence, message.times.recorded).cases[duty.name]
    return next((case.breached for case in found if case.message is message), None)


def owed(run: Run, model: Term, owing: Owing, response: Slot | None = None) -> Case | None:
    """The occasion of the obligation, once its deadline has passed. It first enrols and addresses the recipients."""
    duty: Obligation = owing.duty
    if owing.recipient is not None:
        run.principals.setdefault(value_in(model, owing.recipient), [duty.role])
    if isinstance(duty.to, str) and response in run.sendings:
        to = run.sendings[response].to
        to += [name for name, roles in run.everyone().items() if duty.to in roles and name not in (run.holder, *to)]
    sketch, sent = run.sketch()
    deadline = nanoseconds(value_in(model, owing.deadline))
    sketch.wait_until(deadline + 1)
    trigger = sent[run.sendings[owing.trigger]] if owing.trigger else None
    found = tally(sketch.evidence, deadline).cases[duty.name]
    return next((case for case in found if case.holder == run.holder and case.message is trigger), None)


class _HarmScope(Evaluator):
    states: dict[str, Node]

    def value(self, node: Node, env: Env) -> Any:
        return self.value(self.states[node.data], env) if node.op == "state" else super().value(node, env)


def holds(run: Run, harm: Harm, rule: Node, report: Slot) -> bool:
    """Whether a part of the harm rule holds when the report cites every other message, so that all are present."""
    last = run.sendings[report]
    last.cites = [sending for sending in run.sendings.values() if sending is not last]
    _, sent = run.sketch()
    pools = defaultdict(list)
    for sending in last.cites:
        pools[sending.kind].append(untimed(sent[sending]))
    scope = _HarmScope(Pool(pools), evaluation_budget())
    scope.states = harm.states
    return scope.value(rule, {harm.var: untimed(sent[last])}) is True
