"""Whether a message that is merely sent again undoes an omitted safeguard, so that the omission is no cause of a harm.

The harm holds of an *earlier* message, and the required one would have prevented it. Then the same message is sent
*later*, after the deadline, with nothing new received. If that is lawful, and the harm now holds with the required
message or without it, then whoever omitted it is off the hook.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import z3

from audita_check.registry.declarations import Harm, Obligation, Registry
from audita_check.registry.expressions import binders
from audita_dsl.analysis.confirm import holds, judged, owed
from audita_dsl.analysis.encoder import Encoder
from audita_dsl.analysis.occasions import Owing, follows_history, lawful, prohibitions
from audita_dsl.analysis.runs import Run
from audita_dsl.analysis.search import solve_plainly
from audita_dsl.analysis.terms import Term, Undecided, all_of, constant, earlier
from audita_dsl.analysis.worlds import Bounded, Slot


@dataclass(frozen=True)
class Undone:
    harm: Harm
    kind: str
    """The kind of the later message."""
    role: str
    """Who sends it. If that is the duty's role, the run omits the required message. Otherwise it is sent in vain."""
    run: Run


def undone(registry: Registry, duty: Obligation, bound: int) -> Iterator[Undone]:
    """At most one way for each harm that the duty guards."""
    for harm in registry.harms.values():
        kinds = _slice_kinds(harm)
        if duty.kind not in kinds or (duty.guards is not None and harm.name not in duty.guards):
            continue
        searches = (
            _Search(Bounded(registry, (role,), size), duty, harm, kind)
            for size in sorted({1, bound})
            for kind in sorted(kinds - {duty.kind})
            for role in registry.kinds[kind].by
        )
        if found := next(filter(None, map(_Search.find, searches)), None):
            yield found


def _slice_kinds(harm: Harm) -> set[str]:
    return {binder.of for binder in binders([harm.when, *harm.states.values()]) if binder.source == "slice"}


class _Search:
    """The world's holder is the author of the earlier and the later message."""

    def __init__(self, world: Bounded, duty: Obligation, harm: Harm, kind: str) -> None:
        self.world, self.duty, self.harm, [self.role] = world, duty, harm, world.roles
        self.facts: list[Term] = [world.holder != constant("")]
        self.earlier = world.pool(kind, "sent")[0]
        self.owing = Owing(Encoder(world), duty) if self.role == duty.role else None
        self.required = self.omitted_by_holder(self.owing) if self.owing else self.omitted_by_another()
        # A later message of the omitter's own is a cause in its place, if it breaches a duty that guards this harm.
        held = prohibitions(world.registry, self.role)
        self.held = [each for each in held if not self.owing or each.guards is None or harm.name in each.guards]
        read = {binder.of for binder in binders(each.when for each in self.held if each.kind == kind)}
        self.moves = [world.move(other) for other in sorted(read - {kind, duty.kind}) if self.can_move(other)]
        self.later = world.move(kind)
        self.report = world.single(harm.kind)

    def can_move(self, kind: str) -> bool:
        """The holder may prepare the later message with one of each other kind that its prohibitions read."""
        return kind in self.world.registry.kinds and self.world.may_send(kind)

    def omitted_by_holder(self, owing: Owing) -> Slot:
        required = owing.response()
        self.facts += [owing.arises, z3.Not(owing.excused()), owing.met_by(required), required.time == owing.deadline]
        return required

    def omitted_by_another(self) -> Slot:
        """What triggers the other party is not modelled, so only the fields that are constants are fixed."""
        encoder, required = Encoder(self.world), self.world.single(self.duty.kind)
        self.facts += [follows_history(encoder, required), z3.Not(required.own), required.time == required.seen.time]
        for key, node in self.duty.fields.items():
            if node.op == "const":
                self.facts.append(encoder.equal(encoder.field(required, key), encoder.term(node, {})))
        return required

    @property
    def told(self) -> bool:
        """Whether the author of the later message would have received the required one."""
        to = self.duty.to
        return self.owing is None and (to == self.role if isinstance(to, str) else to is not None)

    def find(self) -> Undone | None:
        world, required = self.world, self.required
        known = world if self.told else world.variant(hides=lambda slot: slot is required)
        self.facts.append(lawful(Encoder(known), self.held, [self.earlier, *self.moves, self.later]))
        for kind in _slice_kinds(self.harm):
            world.pool(kind, "slice")
        added = (self.earlier, required, *self.moves, self.later, self.report)
        rest = [slot for slot in world.slots() if slot not in added]
        before, after = [*rest, self.earlier], [*rest, *self.moves, self.later]
        slices = [(before, True), ([*before, required], False), (after, True), ([*after, required], True)]
        self.facts += [self.harmful(slots) == harmful for slots, harmful in slices]
        self.facts += [self.sent_again(), self.in_order(), self.in_window()]
        if (model := solve_plainly(world, self.facts, world.slots())) is None:
            return None
        confirmed = all(
            holds(Run(world, model, [*slots, self.report]), self.harm, self.harm.when, self.report) is harmful
            for slots, harmful in slices
        )
        if not (confirmed and self.confirmed(model)):
            raise Undecided("the checker's evaluator did not confirm the solver's example")
        return Undone(self.harm, self.later.kind, self.role, self.example(model, after))

    def harmful(self, slots: list[Slot]) -> Term:
        world = self.world.variant(report=self.report, slice=slots)
        return Encoder(world, self.harm.states).term(self.harm.when, {self.harm.var: self.report})

    def sent_again(self) -> Term:
        """The later message has the citations and fields of the earlier. A field that is a time moves on with it."""
        world, encoder, first, again = self.world, Encoder(self.world), self.earlier, self.later
        facts = [first.present, first.own, again.present]
        for key in dict.fromkeys([*first.values, *again.values]):
            value = world.value(first, key)
            moved = value + again.time - first.time if key.type == "time" else value
            facts.append(encoder.equal(world.value(again, key), moved))
        for cited in dict.fromkeys([*first.citations, *again.citations]):
            if cited not in self.moves:
                facts.append(world.cites(again, cited) == world.cites(first, cited))
        return all_of(facts)

    def in_order(self) -> Term:
        moments = [slot.seen for slot in (self.required, *self.moves, self.later, self.report)]
        report = [self.report.present, self.report.time == self.report.seen.time]
        return all_of([*map(earlier, moments, moments[1:]), self.required.time < self.later.time, *report])

    def in_window(self) -> Term:
        harm, report = self.harm, self.report
        end = Encoder(self.world).term(harm.at, {harm.var: report}) if harm.at else report.time
        start = end - constant(harm.window)
        # What set off the obligation may be older than the window, and so may the message that is sent again.
        recent = [slot for slot in self.world.slots() if slot.kind in _slice_kinds(harm) and slot is not self.earlier]
        inside = [z3.Implies(slot.present, z3.And(start <= slot.time, slot.time <= end)) for slot in recent]
        return all_of([end <= report.time, *inside])

    def confirmed(self, model: Term) -> bool:
        slots = [slot for slot in self.world.slots()[:-1] if self.told or slot is not self.required]
        run = Run(self.world, model, slots)
        own = [slot for slot in (self.earlier, *self.moves, self.later) if slot in run.sendings]
        if any(judged(run, duty, slot) is not False for slot in own for duty in self.held if duty.kind == slot.kind):
            return False
        return self.owing is None or ((case := owed(run, model, self.owing)) is not None and not case.met)

    def example(self, model: Term, after: list[Slot]) -> Run:
        slots = [slot for slot in self.world.slots() if not (self.owing and slot is self.required)]
        run = Run(self.world, model, slots, unseen=[self.report] if self.told else [self.report, self.required])
        cited = [slot for slot in after if slot in run.sendings and slot.kind in _slice_kinds(self.harm)]
        run.sendings[self.report].cites = [run.sendings[slot] for slot in cited]
        return run
