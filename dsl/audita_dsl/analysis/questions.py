"""Whether something can happen: an example that the evaluator confirms, or a proof for logs of any length."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import z3

from audita_check.encoding import Json
from audita_check.registry.declarations import Harm, Obligation, Prohibition, Registry
from audita_check.registry.expressions import Node
from audita_dsl.analysis.confirm import holds, judged, owed
from audita_dsl.analysis.encoder import Encoder
from audita_dsl.analysis.occasions import Owing, follows_history, forbids
from audita_dsl.analysis.runs import Run
from audita_dsl.analysis.search import refuted, solve_plainly
from audita_dsl.analysis.terms import Term, Undecided, constant
from audita_dsl.analysis.worlds import Bounded, Endless

Posed = tuple[list[Term], Callable[[Run, Term], bool]]
"""What must hold, and how to confirm a model of it."""


class Clause(NamedTuple):
    node: Node
    core: Json
    """The same clause in the core registry, by which its place in the source is found."""
    negated: bool = False


@dataclass(frozen=True)
class Question:
    registry: Registry
    roles: tuple[str, ...]
    pose: Callable[[Encoder], Posed]
    clauses: list[Clause]
    states: dict[str, Node] | None = None

    def example(self, bound: int) -> Run | None:
        world = Bounded(self.registry, self.roles, bound)
        facts, confirm = self.pose(Encoder(world, self.states))
        model = solve_plainly(world, [*facts, world.holder != constant("")], world.slots())
        if model is None:
            return None
        if not confirm(run := Run(world, model, world.slots()), model):
            raise Undecided("the checker's evaluator did not confirm the solver's example")
        return run

    def impossible(self, dropped: Collection[Node] = ()) -> bool:
        encoder = Encoder(Endless(self.registry, self.roles), self.states, dropped)
        try:
            return refuted([*self.pose(encoder)[0], *encoder.axioms])
        except Undecided:
            return False

    def answer(self, bound: int) -> Run | list[Clause]:
        """An example, or the clauses that cannot hold together. Raises `Undecided` if there is neither."""
        doubt = Undecided(f"there is no example with up to {bound} messages of each kind, and no proof of none")
        for size in sorted({1, min(2, bound), min(4, bound), bound}):
            try:
                if run := self.example(size):
                    return run
            except Undecided as reason:
                doubt = reason
            if size == 1 and self.impossible():
                return list(self._needed(self.clauses, set()))
        raise doubt

    def _needed(self, clauses: list[Clause], dropped: set[Node]) -> Iterator[Clause]:
        """Drop each clause that the proof can do without, and look inside the others."""
        for clause in clauses:
            node, core = clause.node, clause.core
            if clause.negated:
                yield clause
            elif self.impossible(dropped | {node}):
                dropped.add(node)
            elif node.op == "and":
                yield from self._needed(list(map(Clause, node.args, core[1:])), dropped)
            elif node.op == "exists":
                yield from list(self._needed([Clause(node.data.where, core[1]["where"])], dropped)) or [clause]
            else:
                yield clause

    def for_any_roles(self) -> "Question":
        return replace(self, roles=tuple(dict.fromkeys([*self.roles, *self.registry.roles])))


def can_be_judged(registry: Registry, duty: Prohibition, breached: bool) -> Question:
    def pose(encoder: Encoder) -> Posed:
        message = encoder.world.single(duty.kind)
        facts = [follows_history(encoder, message), message.own, forbids(encoder, duty, message) == breached]
        return facts, lambda run, _: judged(run, duty, message) is breached

    clause = Clause(duty.when, registry.core["duties"][duty.name]["when"], not breached)
    return Question(registry, (duty.role,), pose, [clause])


def can_be_breached(registry: Registry, duty: Obligation) -> Question:
    def pose(encoder: Encoder) -> Posed:
        owing = Owing(encoder, duty)

        def confirm(run: Run, model: Term) -> bool:
            if (case := owed(run, model, owing)) and case.breached is None and duty.unless.data is not False:
                raise Undecided("`unless` reads a field that the duty does not fix, so an omission is left open")
            return case is not None and case.breached is True

        return [owing.arises, z3.Not(owing.excused())], confirm

    core = registry.core["duties"][duty.name]
    clauses = _trigger(registry, duty)
    question = Question(registry, (duty.role,), pose, clauses)
    if duty.unless.data is False:
        return question
    return replace(question, clauses=[*clauses, Clause(duty.unless, core["unless"], negated=True)])


def can_be_met(registry: Registry, duty: Obligation) -> Question:
    def pose(encoder: Encoder) -> Posed:
        owing = Owing(encoder, duty)
        response = owing.response()

        def confirm(run: Run, model: Term) -> bool:
            return (case := owed(run, model, owing, response)) is not None and case.met

        return [owing.arises, owing.met_by(response)], confirm

    where = Clause(duty.where, registry.core["duties"][duty.name]["where"])
    return Question(registry, (duty.role,), pose, [*_trigger(registry, duty), where])


def _trigger(registry: Registry, duty: Obligation) -> list[Clause]:
    return [Clause(duty.trigger.where, registry.core["duties"][duty.name]["trigger"]["where"])] if duty.trigger else []


def can_hold(registry: Registry, harm: Harm, clause: Clause) -> Question:
    """The rule of a harm, or one of its states."""

    def pose(encoder: Encoder) -> Posed:
        world = encoder.world
        report = world.single(harm.kind)
        env = {harm.var: report}
        facts = [encoder.term(clause.node, env)]
        if isinstance(world, Bounded):
            end = encoder.term(harm.at, env) if harm.at else report.time
            facts += [follows_history(encoder, report), report.time == report.seen.time, end <= report.time]
            for slot in world.slots()[:-1]:
                facts.append(
                    z3.Implies(slot.present, z3.And(end - constant(harm.window) <= slot.time, slot.time <= end))
                )
        return facts, lambda run, _: holds(run, harm, clause.node, report)

    return Question(registry, (), pose, [clause], harm.states)
