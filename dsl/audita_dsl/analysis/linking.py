"""What a registry's links do to a log in which messages cite nothing."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import z3

from audita_check.budget import evaluation_budget
from audita_check.duties.evaluate import Evaluator
from audita_check.duties.events import untimed
from audita_check.registry.declarations import Harm, Link, Prohibition, Registry
from audita_check.registry.expressions import Node
from audita_check.slice.window import Pool
from audita_dsl.analysis.confirm import judged
from audita_dsl.analysis.encoder import Encoder
from audita_dsl.analysis.occasions import follows_history, forbids
from audita_dsl.analysis.questions import Clause, Posed, Question
from audita_dsl.analysis.runs import Run
from audita_dsl.analysis.search import solve_plainly
from audita_dsl.analysis.terms import Term, constant
from audita_dsl.analysis.worlds import Bounded


def without_links(registry: Registry) -> Registry:
    """What a duty means for a party that cites all that it acts on."""
    return replace(registry, kinds={name: kind._replace(links=()) for name, kind in registry.kinds.items()})


def can_follow(registry: Registry, kind: str, number: int) -> Question:
    link: Link = registry.kinds[kind].links[number]
    search = link.search.data

    def pose(encoder: Encoder) -> Posed:
        slots = {search.var: encoder.world.single(link.kind), link.source: encoder.world.single(kind)}
        earlier, later = slots.values()
        facts = [earlier.present, later.present, earlier.time <= later.time, encoder.term(search.where, dict(slots))]
        facts += [later.time - earlier.time <= constant(search.within)] if search.within is not None else []

        def confirm(run: Run, _: Term) -> bool:
            sent = run.sketch()[1]
            env = {var: untimed(sent[run.sendings[slot]]) for var, slot in slots.items()}
            return Evaluator(Pool(), evaluation_budget()).value(search.where, env) is True

        return facts, confirm

    return Question(registry, (), pose, [Clause(search.where, registry.core["kinds"][kind]["links"][number]["where"])])


class Shielded(NamedTuple):
    kind: str
    """The kind to which the link leads."""
    run: Run
    """Its last message breaches the duty for want of a citation, and would be convicted but for the link."""


def shielded(registry: Registry, duty: Prohibition, bound: int) -> Iterator[Shielded]:
    """A link is nobody's word. So where one applies, a duty that demands a citation convicts nobody."""
    for kind in dict.fromkeys(link.kind for link in registry.kinds[duty.kind].links):
        for size in sorted({1, bound}):
            world = Bounded(registry, (duty.role,), size)
            message, encoder = world.single(duty.kind), Encoder(world)
            facts = [follows_history(encoder, message), message.own, z3.Not(forbids(encoder, duty, message))]
            if not (read := [slot for slot in message.citations if slot.kind == kind]):
                break
            uncited = world.variant(struck={(message, slot) for slot in read})
            facts += [forbids(Encoder(uncited), duty, message), world.holder != constant("")]
            if (model := solve_plainly(world, facts, world.slots())) is None:
                continue
            run = Run(world, model, world.slots())
            run.sendings[message].cites = [each for each in run.sendings[message].cites if each.kind != kind]
            if judged(run, duty, message) is None:
                yield Shielded(kind, run)
                break


def linked_from(registry: Registry, kind: str) -> set[str]:
    """The kinds to which a chain of links leads."""
    found = list(dict.fromkeys(link.kind for link in registry.kinds[kind].links))
    for each in found:
        found += dict.fromkeys(link.kind for link in registry.kinds[each].links if link.kind not in found)
    return set(found)


def needed(harm: Harm, node: Node) -> Iterator[str]:
    """The kinds without one of which a harm's rule is false."""
    if node.op == "state":
        yield from needed(harm, harm.states[node.data])
    elif node.op == "and":
        for part in node.args:
            yield from needed(harm, part)
    elif node.op == "exists":
        yield from [node.data.of] * (node.data.source == "slice")
        yield from needed(harm, node.data.where)
