"""Whether others can leave a holder with no way to meet an obligation and keep its prohibitions.

It is a game. The others choose a history that ends in the trigger, and then fall silent. The holder chooses its
response. Each escape that the holder finds is ruled out, as a strategy, before the others choose again.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import z3

from audita_check.encoding import Json
from audita_check.registry.declarations import Obligation, Prohibition, Registry
from audita_dsl.analysis.confirm import judged, owed
from audita_dsl.analysis.encoder import Encoder
from audita_dsl.analysis.occasions import Owing, lawful, prohibitions
from audita_dsl.analysis.runs import Run
from audita_dsl.analysis.search import solve, solve_plainly
from audita_dsl.analysis.strategies import generalise
from audita_dsl.analysis.terms import Items, Term, Undecided, all_of, constant, earlier, value_in
from audita_dsl.analysis.worlds import Bounded, Slot

MAX_ROUNDS = 40


@dataclass(frozen=True)
class Conflict:
    prohibitions: list[Prohibition]
    """None of them can be left out. There are none if the obligation cannot be met at all."""
    run: Run
    """The history, and a response that meets the obligation if there is one."""
    certain: bool
    """False if the holder might escape with more messages, longer lists or other capitals than the search gives it."""


def conflicts(registry: Registry, duty: Obligation, bound: int) -> Iterator[Conflict]:
    held = prohibitions(registry, duty.role)
    rivals = [other for other in held if other.kind == duty.kind]
    if (duty.trigger and duty.trigger.source == "sent") or (not rivals and duty.where.data is True):
        return
    for size in sorted({1, bound}):
        game = _Game(Bounded(registry, (duty.role,), size), duty, rivals, held)
        while conflict := game.play(rivals):
            yield conflict
            if not conflict.prohibitions:
                return
            rivals = [other for other in rivals if other not in conflict.prohibitions]


class _Game:
    def __init__(self, world: Bounded, duty: Obligation, rivals: list[Prohibition], held: list[Prohibition]) -> None:
        self.world, encoder = world, Encoder(world)
        self.owing = Owing(encoder, duty)
        cores = [world.registry.core["duties"][each.name] for each in (duty, *rivals)]
        kinds = sorted({kind for kind in _own_kinds(cores) if world.may_send(kind)})
        self.moves = [*map(world.move, kinds), self.owing.response()]
        moments = [self.owing.begins, *(move.seen for move in self.moves)]
        self.in_order = all_of([*map(earlier, moments, moments[1:]), moments[-1].time <= self.owing.deadline])
        self.met = self.owing.met_by(self.moves[-1])
        self.relieved = z3.Or(self.met, self.owing.excused(chosen=True))
        self.lawful = {rival: lawful(encoder, [rival], self.moves) for rival in rivals}
        self.setting = [self.owing.arises, world.holder != constant("")]
        self.lowers = encoder.lowers
        checked: list[Slot] = []
        # What the holder did earlier was lawful. To say so may bring in further kinds.
        while slots := [slot for slot in self.history() if slot not in checked]:
            self.setting.append(lawful(encoder, held, slots))
            checked += slots

    def history(self) -> list[Slot]:
        return [slot for slot in self.world.slots() if not slot.chosen]

    def escape(self, rivals: list[Prohibition]) -> Term:
        return all_of([self.in_order, self.relieved, *(self.lawful[rival] for rival in rivals)])

    def play(self, rivals: list[Prohibition]) -> Conflict | None:
        facts, escape = list(self.setting), self.escape(rivals)
        chosen = [unknown for slot in (*self.moves, *self.world.spares) for unknown in slot.unknowns]
        for _ in range(MAX_ROUNDS):
            if (trap := solve(facts)) is None:
                return None
            if (way := solve([escape, *self.pinned(trap)])) is None:
                trap = solve_plainly(self.world, facts, self.history())
                if (way := solve([escape, *self.pinned(trap)])) is None:
                    return self.conflict(trap, rivals)
            facts.append(z3.Not(generalise(escape, way, chosen, self.given())))
        raise Undecided(f"the search did not settle in {MAX_ROUNDS} rounds")

    def given(self) -> list[Term]:
        unknowns = [unknown for slot in self.history() for unknown in slot.unknowns]
        return [self.world.holder, self.world.horizon.time, self.owing.begins.time, *unknowns]

    def pinned(self, model: Term) -> list[Term]:
        return [term == constant(value_in(model, term)) for term in self.given()]

    def conflict(self, trap: Term, rivals: list[Prohibition]) -> Conflict:
        pinned, needed, response = self.pinned(trap), rivals, self.moves[-1]
        for rival in rivals:
            if solve([self.escape(fewer := [other for other in needed if other is not rival]), *pinned]) is None:
                needed = fewer
        run = Run(self.world, trap, self.history())
        confirmed = (case := owed(run, trap, self.owing)) is not None and case.breached is True
        facts = [self.in_order, self.met, *pinned, *(z3.Not(move.present) for move in self.moves[:-1])]
        if reply := solve_plainly(self.world, facts, [response]):
            run = Run(self.world, reply, self.world.slots())
            confirmed &= (case := owed(run, reply, self.owing, response)) is not None and case.met
            confirmed &= any(judged(run, rival, response) for rival in needed)
        if not confirmed:
            raise Undecided("the checker's evaluator did not confirm the solver's example")
        free = [value for key, value in response.values.items() if key not in self.owing.fields]
        roomy = any(isinstance(value, Items) or (self.lowers and z3.is_string(value)) for value in free)
        cores = [self.world.registry.core["duties"][each.name] for each in (self.owing.duty, *needed)]
        return Conflict(needed, run, certain=not roomy and not any(map(self.world.may_send, _own_kinds(cores))))


def _own_kinds(core: Json) -> Iterator[str]:
    """The kinds of which some binder may read the holder's own messages."""
    if isinstance(core, dict) and core.get("from") in ("sent", "cited") and "of" in core:
        yield core["of"]
    for part in core.values() if isinstance(core, dict) else core if isinstance(core, list) else ():
        yield from _own_kinds(part)
