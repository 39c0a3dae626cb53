"""The messages that a question ranges over.

An `Endless` world has any number of them and allows more than a real log does, so what is impossible there is
impossible. A `Bounded` world has a few, each of which could be sent, so what happens there is an example.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from copy import copy
from dataclasses import dataclass, field

import z3

from audita_check.registry.declarations import Registry
from audita_check.registry.expressions import LISTS, Field
from audita_dsl.analysis.terms import FALSE, SORTS, TRUE, Items, Moment, Term, all_of, constant, earlier
from audita_dsl.compilation import START

RECIPIENTS = Field("@to", "texts", "")
LAST_RANK = 10**9


@dataclass(eq=False)
class Slot:
    """A message that may or may not be there."""

    kind: str
    index: Term
    author: Term
    time: Term
    seen: Moment
    present: Term
    own: Term
    """Whether the holder sent it."""
    chosen: bool = False
    """Whether it is one of the holder's moves, and not part of what the holder is faced with."""
    values: dict[Field, Term] = field(default_factory=dict)
    citations: dict["Slot", Term] = field(default_factory=dict)
    unknowns: list[Term] = field(default_factory=list)


@dataclass(eq=False)
class Unsent:
    """The message that an obligation requires, as `unless` sees it. It cites the trigger and nothing else."""

    author: Term
    seen: Moment
    values: dict[Field, Term]
    trigger: Slot | None
    free: Slot
    """Stands in for each field that the obligation does not fix."""

    @property
    def time(self) -> Term:
        return self.seen.time


class World(ABC):
    def __init__(self, registry: Registry, roles: Collection[str]) -> None:
        """The holder has `roles`. The rule of a harm has no holder, and so none."""
        self.registry, self.roles = registry, roles
        self.holder = z3.String("holder")

    def may_send(self, kind: str) -> bool:
        return any(role in self.roles for role in self.registry.kinds[kind].by)

    def _slot(self, kind: str, index: Term, flag: Term, author: Term, time: Term, seen: Moment) -> Slot:
        own = author == self.holder if self.may_send(kind) else FALSE
        timely = z3.If(own, time == seen.time, z3.And(time <= seen.time, author != self.holder))
        return Slot(kind, index, author, time, seen, z3.And(flag, timely), own)

    @abstractmethod
    def single(self, kind: str) -> Slot:
        """One more message, for the question to speak of. It also counts among those of its kind."""

    def spare(self, kind: str) -> Slot:
        """A message that is never sent. It only lends its fields to an `Unsent`."""
        return self.single(kind)

    @abstractmethod
    def value(self, slot: Slot, key: Field) -> Term: ...

    @abstractmethod
    def cites(self, slot: Slot, cited: Slot) -> Term: ...

    @abstractmethod
    def last_rank(self) -> Term:
        """The rank of a deadline."""


class Endless(World):
    def __init__(self, registry: Registry, roles: Collection[str]) -> None:
        super().__init__(registry, roles)
        self.singles = 0

    def member(self, kind: str, index: Term) -> Slot:
        def read(name: str, sort: Term) -> Term:
            return z3.Function(f"{kind} @{name}", z3.IntSort(), sort)(index)

        seen = Moment(read("seen", z3.RealSort()), read("rank", z3.IntSort()))
        flag, author, time = read("held", SORTS["bool"]), read("author", SORTS["text"]), read("time", SORTS["time"])
        return self._slot(kind, index, flag, author, time, seen)

    def single(self, kind: str) -> Slot:
        self.singles += 1
        return self.member(kind, z3.Int(f"single {self.singles}"))

    def value(self, slot: Slot, key: Field) -> Term:
        name, integer = f"{slot.kind} {key.name}", z3.IntSort()
        if key.type not in LISTS:
            return z3.Function(name, integer, SORTS[key.type])(slot.index)
        length = z3.Function(f"{name} length", integer, integer)(slot.index)
        item = z3.Function(name, integer, integer, SORTS[LISTS[key.type]])
        return Items(lambda index: z3.And(index >= 0, index < length), lambda index: item(slot.index, index), None)

    def cites(self, slot: Slot, cited: Slot) -> Term:
        relation = z3.Function(f"{slot.kind} cites {cited.kind}", z3.IntSort(), z3.IntSort(), z3.BoolSort())
        facts = [relation(slot.index, cited.index), slot.index != cited.index if slot.kind == cited.kind else TRUE]
        if self.roles:  # Times are taken to be true, so nothing is cited before it is sent and seen.
            facts += [cited.time <= slot.time, z3.Implies(slot.own, earlier(cited.seen, slot.seen))]
        return all_of(facts)

    def last_rank(self) -> Term:
        return z3.Int("last rank")


class Bounded(World):
    """Up to `bound` messages of each kind, all seen before the single ones, and up to `bound` items in each list."""

    def __init__(self, registry: Registry, roles: Collection[str], bound: int) -> None:
        super().__init__(registry, roles)
        self.bound = bound
        self.history: dict[str, list[Slot]] = {}
        self.singles: list[Slot] = []
        self.spares: list[Slot] = []
        self.horizon = Moment(z3.Real("horizon"), LAST_RANK // 2)
        """The end of the history."""
        self.struck: Collection[tuple[Slot, Slot]] = ()
        self.hides: Callable[[Slot], bool] = lambda slot: False
        self.report: Slot | None = None
        self.slice: list[Slot] | None = None

    def variant(
        self,
        struck: Collection[tuple[Slot, Slot]] = (),
        hides: Callable[[Slot], bool] | None = None,
        report: Slot | None = None,
        slice: list[Slot] | None = None,
    ) -> "Bounded":
        """The same messages, over the same unknowns, so that one question can compare two ways that things might go.

        In each `struck` pair the first does not cite the second. No binder finds what `hides` picks. A harm rule reads
        only `slice`, all of which `report` cites.
        """
        other = copy(self)
        other.struck, other.hides = {*self.struck, *struck}, hides or self.hides
        other.report, other.slice = report, slice
        return other

    def pool(self, kind: str, source: str) -> list[Slot]:
        """The messages of a kind, in the order in which they are seen. A report is no part of its own slice."""
        if source == "slice" and self.slice is not None:
            return [slot for slot in self.slice if slot.kind == kind]
        if kind not in self.history:
            rank = 2 * self.bound * len(self.history)
            slots = self.history[kind] = []
            for number in range(self.bound):
                slot = self._made(kind, rank + 2 * number)
                follows = [slots[-1].present, earlier(slots[-1].seen, slot.seen)] if slots else []
                slot.present = all_of([slot.present, earlier(slot.seen, self.horizon), *follows])
                slots.append(slot)
        singles = [slot for slot in self.singles if slot.kind == kind and source != "slice"]
        return [slot for slot in self.history[kind] + singles if not self.hides(slot)]

    def slots(self) -> list[Slot]:
        return [*(slot for slots in self.history.values() for slot in slots), *self.singles]

    def _made(self, kind: str, rank: int) -> Slot:
        unknowns = [z3.Const(f"{rank} @{name}", SORTS[name]) for name in ("bool", "text", "time", "number")]
        flag, author, time, seen = unknowns
        possible = z3.And(flag, author != constant(""), time >= START)
        slot = self._slot(kind, rank, possible, author, time, Moment(seen, rank))
        slot.unknowns += unknowns
        return slot

    def single(self, kind: str) -> Slot:
        self.singles.append(self._made(kind, self.horizon.rank + 2 + 2 * len(self.singles)))
        return self.singles[-1]

    def move(self, kind: str) -> Slot:
        """A message that the holder may choose to send, after all the single ones so far."""
        rank = self.horizon.rank + 2 + 2 * len(self.singles)
        flag, time = z3.Bool(f"{rank} @bool"), z3.Real(f"{rank} @time")
        self.singles.append(Slot(kind, rank, self.holder, time, Moment(time, rank), flag, TRUE, chosen=True))
        self.singles[-1].unknowns += [flag, time]
        return self.singles[-1]

    def spare(self, kind: str) -> Slot:
        self.spares.append(self._made(kind, -2 - len(self.spares)))
        return self.spares[-1]

    def value(self, slot: Slot, key: Field) -> Term:
        if key not in slot.values:
            name = f"{slot.index} {key.name}"
            if key.type in LISTS:
                flags = [z3.Bool(f"{name} has {n}") for n in range(self.bound)]
                items = [z3.Const(f"{name} {n}", SORTS[LISTS[key.type]]) for n in range(self.bound)]
                slot.unknowns += [*flags, *items]
                slot.values[key] = Items(
                    lambda n: all_of(flags[: n + 1]) if n < self.bound else FALSE,
                    lambda n: items[min(n, self.bound - 1)],
                    self.bound,
                )
            else:
                slot.values[key] = z3.Const(name, SORTS[key.type])
                slot.unknowns.append(slot.values[key])
        return slot.values[key]

    def cites(self, slot: Slot, cited: Slot) -> Term:
        if slot is self.report and slot is not cited:
            return TRUE
        if slot is cited or (cited.chosen and not slot.chosen) or (slot, cited) in self.struck:
            return FALSE
        if cited not in slot.citations:
            slot.unknowns.append(flag := z3.Bool(f"{slot.index} cites {cited.index}"))
            sent = Moment(slot.time, slot.index)
            known = z3.If(slot.own, earlier(cited.seen, sent), earlier(Moment(cited.time, cited.index), sent))
            slot.citations[cited] = z3.And(flag, cited.present, known)
        return slot.citations[cited]

    def last_rank(self) -> Term:
        return LAST_RANK
