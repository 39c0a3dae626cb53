"""The fields on which something that is still open may turn (spec/verdict.md, V5).

A verdict names those of them that it lacks. Any other field it may lack in silence, so that can stay closed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from audita_check.budget import Budget
from audita_check.duties.breaches import Case, Holder
from audita_check.duties.evaluate import Env, Evaluator, Now
from audita_check.duties.fast import FastEvaluator
from audita_check.duties.ranges import Range
from audita_check.errors import Rejected
from audita_check.output.account.deciding import deciding_picks, judging
from audita_check.record.statements import Message
from audita_check.registry.declarations import Duty, Obligation, Prohibition, Registry
from audita_check.registry.expressions import FOLDS, NOW, Node, operands
from audita_check.registry.reads import received_kinds
from audita_check.slice.incident import Incident
from audita_check.verdict.analysis import Analysis

STEPS = 200_000
"""For each rule. If it takes more to tell which messages matter, all are taken to."""
Opened = tuple[Message, str]
"""A field of one message."""


class Fields:
    """Some fields of single messages, and some of every message of a kind."""

    def __init__(self) -> None:
        self.of_messages, self.of_kinds = set[Opened](), set[tuple[str, str]]()

    def __contains__(self, field: Opened) -> bool:
        return field in self.of_messages or (field[0].kind, field[1]) in self.of_kinds

    def add_reads(
        self,
        nodes: Iterable[Node],
        among: Mapping[str, Collection[Message]] | None = None,
        others: Collection[Message] | None = None,
    ) -> None:
        """What these expressions read. Some variables stand only for messages `among`, and the rest for `others`."""
        for var, kind, name in set(_reads(nodes)):
            if (messages := (among or {}).get(var, others)) is None:
                self.of_kinds.add((kind, name))
            else:
                self.of_messages.update((message, name) for message in messages if message.kind == kind)

    def add_response(self, duty: Obligation, responses: Collection[Message], triggers: Collection[Message]) -> None:
        """What it takes to tell whether these messages meet an obligation."""
        self.of_messages.update((message, field.name) for message in responses for field in duty.fields)
        self.add_reads([duty.where], {duty.var: responses} | ({duty.trigger.var: triggers} if duty.trigger else {}))

    def add_occasion(self, duty: Obligation, triggers: Collection[Message]) -> None:
        """What it takes to tell what these messages oblige their holders to."""
        nodes = [duty.unless, *duty.fields.values(), *([duty.to] if isinstance(duty.to, Node) else [])]
        if duty.trigger:
            self.add_reads([*nodes, duty.trigger.where], {duty.trigger.var: triggers})
        else:
            self.add_reads(nodes)
        self.add_response(duty, (), triggers)


def _reads(nodes: Iterable[Node]) -> Iterator[tuple[str, str, str]]:
    for node in nodes:
        if node.op == "field":
            yield node.args[0].data, node.args[0].type, node.data.name
        yield from _reads(operands(node))


def at_issue(analysis: Analysis) -> Fields:
    found = Fields()
    registries = dict.fromkeys(revision.registry for revision in analysis.evidence.governance.revisions)
    if not analysis.slices:
        found.of_kinds = {field for registry in registries for field in registry.reads}
        return found
    incident, cases = analysis.slices[0].incident, defaultdict[Duty, list[Case]](list)
    for case in dict.fromkeys([*incident.cases, *(unsent.case for unsent in incident.unsent.values())]):
        cases[case.duty].append(case)
    questions = analysis.unsplit or len(analysis.slices) > 1
    for duty, occasions in cases.items():
        if isinstance(duty, Obligation):
            _add_obligation(found, duty, occasions, incident)
        elif isinstance(duty, Prohibition):
            _add_prohibition(found, duty, [case for case in occasions if case.breached is None], incident)
            if questions:
                _add_supposed(found, duty, incident)
    for search in incident.trail.links.searches:
        if unsure := [pick.item.message for pick in search.picks if not pick.sure]:
            binder, source = search.link.search.data, search.link.source
            found.add_reads([binder.where], {source: [search.env[source].message], binder.var: unsure})
    _add_model(found, registries, incident)
    return found


def _add_supposed(found: Fields, duty: Prohibition, incident: Incident) -> None:
    """S7 reads a prohibition again, as if an unsent message had reached the author of one on the trail."""
    kinds, evidence = received_kinds(duty), incident.evidence
    told = {name for name, owed in incident.addressed.items() if any(each.message.kind in kinds for each in owed)}
    if judged := {
        each for each in (*incident.upstream, *incident.rank) if each.author in told and each.kind == duty.kind
    }:
        authors = {message.author for message in judged}
        sent = [message for message in evidence.messages.values() if message.author in authors]
        ids = {said.acknowledges for name in authors for said in evidence.said.get(name, ())}
        ids.update(id for message in sent for id in message.named)
        had = (each for each in evidence.messages.values() if each.id in ids or not authors.isdisjoint(each.to))
        found.add_reads([duty.when], {duty.var: judged}, {*sent, *had, *incident.upstream})


def _add_model(found: Fields, registries: Iterable[Registry], incident: Incident) -> None:
    """A harm rule and an effect read only the messages that have a place in the model."""
    rules = Fields()
    for registry in registries:
        rules.add_reads(kind.effect.where for kind in registry.kinds.values() if kind.effect)
        if harm := registry.harms.get(incident.harm.name):
            rules.add_reads([harm.when, *harm.states.values(), *([harm.at] if harm.at else [])])
    for message in (incident.report, *incident.upstream, *incident.rank):
        found.of_messages.update((message, name) for name in message.asked if (message, name) in rules)


def _add_obligation(found: Fields, duty: Obligation, cases: list[Case], incident: Incident) -> None:
    """Once it is certainly met, no other message of the holder's matters."""
    triggers = [case.message for case in cases if case.message]
    owing = {case.holder for case in cases if not case.met or case.breached is None or duty.trigger is None}
    sent = incident.trail.links.of_kind(duty.kind)
    found.add_occasion(duty, triggers)
    found.add_response(duty, [message for message in sent if message.author in owing], triggers)


def _add_prohibition(found: Fields, duty: Prohibition, open: list[Case], incident: Incident) -> None:
    readings = Readings(duty, incident.holders, Budget("E6", STEPS, "the open cases take too long"))
    try:
        for case in open:
            for scope, env in readings.of(case):
                found.of_messages.update(_unknown(scope, duty.when, env))
    except Rejected:
        found.add_reads([duty.when])


class Readings:
    """The ways in which a prohibition was read, for reading it again on a budget of its own."""

    def __init__(self, duty: Prohibition, holders: Mapping[str, Holder], budget: Budget) -> None:
        self.duty, self.holders, self.budget = duty, holders, budget
        self.scopes: dict[str, tuple[Evaluator, Evaluator]] = {}

    def of(self, case: Case) -> Iterator[tuple[Evaluator, Env]]:
        """A breach is shown in its holder's own word, a duty that was kept in everybody's, and an open case in both."""
        holder, var = self.holders[case.holder], self.duty.var
        if case.holder not in self.scopes:
            wide = FastEvaluator(holder.wide, self.budget, links=holder.in_wide.links)
            self.scopes[case.holder] = FastEvaluator(holder.own, self.budget), wide
        in_own, in_wide = self.scopes[case.holder]
        if case.unseen:
            yield in_wide, {var: case.unseen, NOW: Now(case.unseen, None)}
        if case.message is None:
            return
        if case.breached is not False and (env := judging(holder.own, self.duty, case.message)):
            yield in_own, env
            if sooner := holder.own.but_for_the_gate(env[var]):
                yield in_own, {var: sooner, NOW: env[NOW]._replace(event=sooner)}
        if not case.breached and (env := judging(holder.wide, self.duty, case.message)):
            yield in_wide, env


def _unknown(scope: Evaluator, node: Node, env: Env) -> Iterator[Opened]:
    """D8. A part whose value is known has it whatever is withheld, so nothing turns on what that part lacks."""
    if (value := scope.value(node, env)) is not None and type(value) is not Range:
        return
    if node.op == "field":
        yield env[node.args[0].data].message, node.data.name
    elif node.op not in FOLDS:
        for part in node.args:
            yield from _unknown(scope, part, env)
    else:
        binder = node.data
        for part in (*node.args[1:], *([binder.of] if binder.source == "list" else [])):
            yield from _unknown(scope, part, env)
        # The quick evaluator gives only one of several latest items that are alike, and each may lack a field.
        for pick in Evaluator.last_picks(scope, node, env) if node.op == "last" else deciding_picks(scope, node, env):
            for part in (binder.where, *node.args[:1]):
                yield from _unknown(scope, part, env | {binder.var: pick.item})
