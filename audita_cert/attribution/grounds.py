"""The fields by which each rule is settled. The evaluator asks for more on its way, and some are a bystander's.

This only proposes what to keep open. Whether it is enough is for the checker's own code to say.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from audita_check.budget import Budget
from audita_check.duties.breaches import Case, Holder
from audita_check.duties.evaluate import Env, Evaluator, Now
from audita_check.duties.events import Doubt, precedes
from audita_check.duties.fast import FastEvaluator
from audita_check.duties.links import Search
from audita_check.errors import Rejected
from audita_check.output.account.deciding import deciding_picks, viewed
from audita_check.output.at_issue import STEPS, Fields, Opened, Readings
from audita_check.record.statements import Message
from audita_check.registry.declarations import Duty, Link, Obligation, Prohibition, Trigger
from audita_check.registry.expressions import FOLDS, HISTORY, NOW, Binder, Node
from audita_check.slice.incident import Incident


def grounds(incident: Incident, asked: set[Opened]) -> Fields:
    """A rule that searches a long history again for every message keeps all that it asked for."""
    cases, searches = defaultdict[Duty, list[Case]](list), defaultdict[Link, list[Search]](list)
    for case in incident.cases:
        cases[case.duty].append(case)
    for search in incident.trail.links.searches:
        searches[search.link].append(search)
    found, revisions = Fields(), incident.evidence.governance.revisions
    for duty in dict.fromkeys(duty for revision in revisions for duty in revision.registry.duties):
        if isinstance(duty, Prohibition):
            _add_prohibition(found, duty, cases[duty], incident, asked)
        elif isinstance(duty, Obligation):
            _add_obligation(found, duty, cases[duty], incident, asked)
    for link, each in searches.items():
        _add_link(found, link, each, asked)
    return found


def _budget() -> Budget:
    return Budget("E6", STEPS, "the grounds take too long")


def _add_prohibition(
    found: Fields, duty: Prohibition, cases: list[Case], incident: Incident, asked: set[Opened]
) -> None:
    readings = Readings(duty, incident.holders, _budget())
    try:
        for case in cases:
            for scope, env in readings.of(case):
                found.of_messages |= _Tracer(scope, asked).of(duty.when, env)
            if case.message and case.doubt is Doubt.TIME:  # Or a closed field would be given as the reason.
                found.of_messages.update((case.message, name) for name in case.message.asked)
    except Rejected:
        found.add_reads([duty.when])


def _add_obligation(found: Fields, duty: Obligation, cases: list[Case], incident: Incident, asked: set[Opened]) -> None:
    """One that was met rests on the messages with the fields that it asked for, and on no others."""
    sent, triggers = incident.trail.links.of_kind(duty.kind), list[Message]()
    if duty.trigger:
        try:
            budget = _budget()
            for holder in incident.holders.values():
                if duty.role in holder.principal.roles:
                    triggers += _sift(found, duty.trigger, holder, budget, asked)
        except Rejected:
            triggers = incident.trail.links.of_kind(duty.trigger.kind)
        if not triggers:
            return
    wanted = {(case.holder, *map(case.required.fields.get, duty.fields)) for case in cases if case.required}
    responses = [
        message
        for message in sent
        if (message.author, *map(message.fields.get, duty.fields)) in wanted
        or not incident.evidence.examines(message.author)  # S15. It has no cases, and its omissions are still sought.
    ]
    found.add_occasion(duty, triggers)
    found.add_response(duty, responses, triggers)


def _sift(found: Fields, trigger: Trigger, holder: Holder, budget: Budget, asked: set[Opened]) -> list[Message]:
    """The messages that may have set off an obligation. Of each other one, add what shows that it did not."""
    scope, triggers = FastEvaluator(holder.wide, budget, links=holder.in_wide.links), []
    for event in holder.wide.events(trigger.source, trigger.kind):
        env = {trigger.var: event, NOW: Now(event)}
        if event.message.asked and scope.value(trigger.where, env) is False:
            found.of_messages |= _Tracer(scope, asked).of(trigger.where, env)
        else:
            triggers.append(event.message)
    return triggers


def _add_link(found: Fields, link: Link, searches: list[Search], asked: set[Opened]) -> None:
    """A link to the latest message rests on that one and on those since."""
    budget, scopes = _budget(), dict[object, Evaluator]()
    node = Node("count", "number", data=link.search.data) if link.every else link.search
    try:
        budget.spend(sum(len(search.history.events("received", link.kind)) for search in searches))  # Give up early.
        for search in searches:
            if search.history not in scopes:
                scopes[search.history] = FastEvaluator(search.history, budget)
            found.of_messages |= _Tracer(scopes[search.history], asked).of(node, search.env)
    except Rejected:
        found.add_reads([node])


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
        searched = list(self._searched(node, [pick.item for pick in picks if pick.sure], env))
        for item in searched:
            found |= self.of(binder.where, env | {binder.var: item})
        if node.op == "last" and binder.source in HISTORY:  # Of several that are alike, only one was picked.
            picks = list(self.scope.picks(binder, searched, env))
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
