"""One occasion of a duty, in terms: what makes it arise, what meets it, and what breaches it (spec/duties.md)."""

import z3

from audita_check.registry.declarations import Obligation, Prohibition, Registry
from audita_check.registry.expressions import NOW
from audita_dsl.analysis.encoder import Encoder, Env, Now
from audita_dsl.analysis.terms import FALSE, TRUE, Moment, Term, all_of, any_of, constant
from audita_dsl.analysis.worlds import RECIPIENTS, Bounded, Slot, Unsent
from audita_dsl.compilation import START


def forbids(encoder: Encoder, duty: Prohibition, message: Slot) -> Term:
    return encoder.term(duty.when, {duty.var: message, NOW: Now(message.seen, message)})


def prohibitions(registry: Registry, role: str) -> list[Prohibition]:
    return [duty for duty in registry.duties if isinstance(duty, Prohibition) and duty.role == role]


def lawful(encoder: Encoder, duties: list[Prohibition], slots: list[Slot]) -> Term:
    """None of these messages that the holder sent breaches any of these duties."""
    return all_of(
        z3.Not(z3.And(slot.present, slot.own, forbids(encoder, duty, slot)))
        for slot in slots
        for duty in duties
        if duty.kind == slot.kind
    )


def follows_history(encoder: Encoder, slot: Slot) -> Term:
    """The message is there. In a bounded world it is also the first thing that is seen after the history."""
    world = encoder.world
    return z3.And(slot.present, slot.seen.time == world.horizon.time) if isinstance(world, Bounded) else slot.present


class Owing:
    """An obligation, from the moment at which its time starts to run."""

    def __init__(self, encoder: Encoder, duty: Obligation) -> None:
        self.encoder, self.duty, world = encoder, duty, encoder.world
        self.trigger = world.single(duty.trigger.kind) if duty.trigger else None
        self.env: Env = {}
        if duty.trigger and self.trigger:
            self.begins = self.trigger.seen
            self.env = {duty.trigger.var: self.trigger, NOW: Now(self.begins)}
            held = self.trigger.own if duty.trigger.source == "sent" else z3.Not(self.trigger.own)
            self.arises = all_of([follows_history(encoder, self.trigger), held, self.triggered(encoder)])
        elif isinstance(world, Bounded):
            # A recurring obligation needs its message in every period, so any period after the history will serve.
            self.begins = Moment(z3.Real("begins"), world.horizon.rank)
            self.arises = z3.And(
                world.horizon.time >= START, self.begins.time == world.horizon.time + constant(1) / 1000
            )
        else:
            self.begins, self.arises = Moment(z3.Real("begins"), z3.Int("first rank")), TRUE
        self.env.setdefault(NOW, Now(self.begins))
        self.deadline = self.begins.time + constant(duty.within)
        self.fields = {key: encoder.term(node, self.env) for key, node in duty.fields.items()}
        self.recipient = None if duty.to is None or isinstance(duty.to, str) else encoder.term(duty.to, self.env)

    def triggered(self, encoder: Encoder) -> Term:
        return encoder.term(self.duty.trigger.where, self.env) if self.duty.trigger else TRUE

    def excused(self, chosen: bool = False) -> Term:
        """`unless` holds at the start or at the deadline. `chosen` leaves the open fields to the holder."""
        duty, world = self.duty, self.encoder.world
        if duty.unless.data is False:
            return FALSE
        free = world.spare(duty.kind)
        free.chosen = chosen
        answers = []
        for moment in (Moment(self.begins.time, self.begins.rank + 1), Moment(self.deadline, world.last_rank())):
            required = Unsent(world.holder, moment, self.fields, self.trigger, free)
            answers.append(self.encoder.term(duty.unless, self.env | {duty.var: required, NOW: Now(moment, required)}))
        return any_of(answers)

    def response(self) -> Slot:
        world = self.encoder.world
        if not isinstance(world, Bounded):
            return world.single(self.duty.kind)
        move = world.move(self.duty.kind)
        move.values |= self.fields
        return move

    def met_by(self, response: Slot) -> Term:
        encoder = self.encoder
        timely = [response.present, response.own, response.time >= self.begins.time, response.time <= self.deadline]
        fields = [encoder.equal(encoder.field(response, key), value) for key, value in self.fields.items()]
        to = [] if self.recipient is None else [encoder.among(self.recipient, encoder.field(response, RECIPIENTS))]
        return all_of([*timely, *fields, *to, encoder.term(self.duty.where, self.env | {self.duty.var: response})])
