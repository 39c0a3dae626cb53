"""Whether a holder gets out of a duty by leaving out a citation, which costs it nothing and which nobody can check.

Citing less is no escape where the holder has another ground for its act, such as a later order that allows it. So the
message must also be lawful with those grounds taken away.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import z3

from audita_check.registry.declarations import Duty, Obligation, Prohibition, Registry
from audita_check.registry.expressions import binders
from audita_dsl.analysis.confirm import judged, owed
from audita_dsl.analysis.encoder import Encoder
from audita_dsl.analysis.occasions import Owing, follows_history, forbids, lawful, prohibitions
from audita_dsl.analysis.runs import Run
from audita_dsl.analysis.search import solve, solve_plainly
from audita_dsl.analysis.terms import Term, Undecided, all_of, constant
from audita_dsl.analysis.worlds import Bounded, Slot


@dataclass(frozen=True)
class LeftOut:
    kind: str
    """The kind of the message that the holder need not cite."""
    run: Run
    """The duty binds the holder in this run, through a citation in its last step."""
    citation: str
    """The label of that citation."""


def left_out(registry: Registry, duty: Duty, bound: int) -> Iterator[LeftOut]:
    """One escape for each kind that the holder gains by not citing."""
    if isinstance(duty, Obligation) and not (duty.trigger and duty.trigger.source == "sent"):
        return
    found: set[str] = set()
    for size in sorted({1, bound}):
        search = _Search(Bounded(registry, (duty.role,), size), duty)
        for cited in search.read:
            if cited.kind not in found and (escape := search.without(cited)):
                found.add(cited.kind)
                yield escape
        if not search.read:
            return


class _Search:
    """`message` is the one that a prohibition judges, or with which the holder triggers an obligation."""

    def __init__(self, world: Bounded, duty: Duty) -> None:
        self.world, self.duty, encoder = world, duty, Encoder(world)
        self.owing = Owing(encoder, duty) if isinstance(duty, Obligation) else None
        self.message = self.owing.trigger if self.owing and self.owing.trigger else world.single(duty.kind)
        self.bound = [follows_history(encoder, self.message), self.message.own, self.binds(world)]
        self.bound += [z3.Not(self.owing.excused())] if self.owing else []
        self.read = list(self.message.citations)
        """The messages of which the duty asks whether they are cited."""
        self.held = [each for each in prohibitions(world.registry, duty.role) if each.kind == self.message.kind]

    def binds(self, world: Bounded) -> Term:
        if isinstance(self.duty, Prohibition):
            return forbids(Encoder(world), self.duty, self.message)
        return self.owing.triggered(Encoder(world)) if self.owing else constant(False)

    def free(self, world: Bounded, held: list[Prohibition]) -> Term:
        return all_of([z3.Not(self.binds(world)), lawful(Encoder(world), held, [self.message])])

    def without(self, cited: Slot) -> LeftOut | None:
        world, kind = self.world, cited.kind
        concerned = [duty for duty in self.held if any(binder.of == kind for binder in binders([duty.when]))]
        # Where this kind binds even uncited, whatever overrides it is a ground. Where it does not, a message of another
        # kind only meets a separate requirement, and stays.
        heeded = self.heeded_uncited(kind, concerned)
        less = world.variant(struck={(self.message, cited)})
        groundless = less.variant(hides=lambda slot: slot is not cited and (heeded or slot.kind == kind))
        facts = [*self.bound, self.free(less, self.held), self.free(groundless, concerned)]
        if (model := solve_plainly(world, [*facts, world.holder != constant("")], world.slots())) is None:
            return None
        run, escaped = Run(world, model, world.slots()), Run(world, model, world.slots())
        escaped.sendings[self.message].cites.remove(escaped.sendings[cited])
        breaches = any(judged(escaped, duty, self.message) is not False for duty in self.held)
        if breaches or not self.confirmed(run, model) or self.confirmed(escaped, model):
            raise Undecided("the checker's evaluator did not confirm the solver's example")
        return LeftOut(kind, run, run.sendings[cited].name)

    def heeded_uncited(self, kind: str, concerned: list[Prohibition]) -> bool:
        """Whether messages of a kind can make a difference although none is cited."""
        uncited = self.world.variant(struck={(self.message, slot) for slot in self.world.pool(kind, "received")})
        absent = self.world.variant(hides=lambda slot: slot.kind == kind)
        differs = self.free(uncited, concerned) != self.free(absent, concerned)
        return solve([follows_history(Encoder(self.world), self.message), self.message.own, differs]) is not None

    def confirmed(self, run: Run, model: Term) -> bool:
        if isinstance(self.duty, Prohibition):
            return judged(run, self.duty, self.message) is True
        return self.owing is not None and owed(run, model, self.owing) is not None
