"""The fields by which each prohibition is settled. The evaluator asks for more on its way, and some are a bystander's.

This only proposes what to keep open. Whether it is enough is for the checker's own code to say.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from audita_check.budget import Budget
from audita_check.duties.breaches import Case, Holder
from audita_check.duties.evaluate import Env, Evaluator
from audita_check.duties.events import precedes
from audita_check.duties.fast import FastEvaluator
from audita_check.errors import Rejected
from audita_check.output.account.deciding import deciding_picks, judging, viewed
from audita_check.record.statements import Message
from audita_check.registry.declarations import Prohibition
from audita_check.registry.expressions import FOLDS, HISTORY, Binder, Node, operands
from audita_check.verdict.analysis import Analysis

STEPS = 200_000
"""For each duty. One that searches a long history again for every message keeps all that it asked for."""
Opened = tuple[Message, str]
"""A field of one message."""


def grounds(analysis: Analysis, asked: set[Opened]) -> set[Opened]:
    cases: dict[Prohibition, list[Case]] = {}
    for case in (case for each in analysis.cases.values() for case in each if case.breached is not None):
        if isinstance(case.duty, Prohibition):
            cases.setdefault(case.duty, []).append(case)
    found, before = set[Opened](), {message: message.asked for message in analysis.evidence.messages.values()}
    for duty, settled in cases.items():
        try:
            found |= set(_of_duty(duty, settled, analysis.slices[0].incident.holders, asked))
        except Rejected:
            read = set(_reads(duty.when))
            found |= {(message, name) for message, name in asked if (message.kind, name) in read}
    for message, names in before.items():  # What was asked for here must not be opened in a later certificate.
        message.asked = names
    return found


def _of_duty(duty: Prohibition, cases: list[Case], holders: dict[str, Holder], asked: set[Opened]) -> Iterator[Opened]:
    """A breach is read in its holder's own word, and a duty that was kept in everybody's."""
    budget, scopes = Budget("E6", STEPS, "the grounds take too long"), dict[object, Evaluator]()
    for case in cases:
        holder = holders[case.holder]
        history, links = (holder.own, None) if case.breached else (holder.wide, holder.in_wide.links)
        if history not in scopes:
            scopes[history] = FastEvaluator(history, budget, links=links)
        if case.message and (env := judging(history, duty, case.message)):
            yield from _Tracer(scopes[history], asked).of(duty.when, env)


def _reads(node: Node) -> Iterator[tuple[str, str]]:
    if node.op == "field":
        yield node.args[0].type, node.data.name
    for operand in operands(node):
        yield from _reads(operand)


class _Tracer:
    def __init__(self, scope: Evaluator, asked: set[Opened]) -> None:
        self.scope, self.asked = scope, asked

    def of(self, node: Node, env: Env) -> set[Opened]:
        self.scope.budget.spend(1)
        if node.op == "field":
            return {(env[node.args[0].data].message, node.data.name)}
        if node.op in FOLDS:
            return self._search(node, env)
        parts: Iterable[Node] = node.args
        if node.op in ("and", "or"):
            if enough := [part for part in parts if self.scope.value(part, env) is (node.op == "or")]:
                return min((self.of(part, env) for part in enough), key=self._cost)
        elif node.op == "if" and (test := self.scope.value(node.args[0], env)) is not None:
            parts = node.args[0], node.args[1 if test else 2]
        return {field for part in parts for field in self.of(part, env)}

    def _cost(self, fields: set[Opened]) -> tuple[int, int]:
        """Of several parts that each settle a condition, the one that gives least away."""
        values = (value for message, name in fields for field, value in message.fields.items() if field.name == name)
        return len(fields - self.asked), sum(len(value) if isinstance(value, str | tuple) else 1 for value in values)

    def _search(self, node: Node, env: Env) -> set[Opened]:
        binder: Binder = node.data
        found = self.of(binder.of, env) if binder.source == "list" else set()
        picks = deciding_picks(self.scope, node, env)
        for item in self._searched(node, [pick.item for pick in picks if pick.sure], env):
            found |= self.of(binder.where, env | {binder.var: item})
        for item, _ in picks if node.args else ():
            found |= self.of(node.args[0], env | {binder.var: item})
        for default in node.args[1:] if not any(pick.sure for pick in picks) else ():
            found |= self.of(default, env)
        return found

    def _searched(self, node: Node, sure: list[Any], env: Env) -> Iterable[Any]:
        """The items of which it matters whether they fit. One shows that some exists, and the latest hides the rest."""
        if sure and node.op == "exists":
            return sure
        items = viewed(self.scope, node.data, env)
        if node.op == "last" and node.data.source in HISTORY:
            return [item for item in items if not any(precedes(item, later) for later in sure)]
        return items
