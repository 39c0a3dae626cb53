"""The search for a cause that is minimal in the world, where the model's first guess is wrong or has idle parts.

It only chooses what to try next. What the results come to is the checker's to say.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple, Protocol

Variables = frozenset[int]
NONE: Variables = frozenset()

FEW = 8
"""Among so few acts every combination is worth a try: flipping one more can bring a harm back."""
SMALL = 4
"""Each part of a cause of this size is tried before the cause is put forward."""


class Change(NamedTuple):
    flipped: Variables
    held: Variables = NONE


class Oracle(Protocol):
    def averts(self, change: Change) -> bool:
        """Whether the harm seems to go. It may try the world, and raises `Spent` if it must and cannot."""

    def confirms(self, change: Change, part: Variables) -> bool:
        """Whether the harm comes back, beyond chance, once this part of the change is restored."""

    def rivals(self, rest: Variables) -> Sequence[Change]:
        """Each way to flip a part of these and hold what follows (Y13). Empty if they cannot all be tried."""


class Spent(Exception):
    """No more may be tried. The text says why."""


class Search:
    """`acts` may be flipped. `below` gives, for each, what descends from it and may be held."""

    def __init__(self, oracle: Oracle, acts: Sequence[int], below: dict[int, Variables]) -> None:
        self.oracle, self.acts, self.below = oracle, acts, below
        self.causes: list[Variables] = []
        """Those known so far. Nothing that contains one is minimal."""
        self.found: list[Change] = []

    def find(self, group: Variables, guess: Change | None, *, thorough: bool) -> Change | None:
        """A minimal cause in which the acts of this group are confirmed to be needed."""
        for change in self._candidates(group, guess, thorough):
            if not self.oracle.averts(change):
                continue
            cause = self.shrink(change, group)
            if thorough and cause.flipped & group:  # Or a party that only stood by would look needed.
                cause = next(filter(self.oracle.averts, self.oracle.rivals(cause.flipped - group)), cause)
            if cause not in self.found:
                self.causes.append(cause.flipped)
                self.found.append(cause)
            if cause.flipped & group and self.oracle.confirms(cause, cause.flipped & group):
                return cause
        return None

    def shrink(self, change: Change, group: Variables = NONE) -> Change:
        """Group testing: each act that is needed costs about log2(n) tries, and the harmless ones cost no more.

        The group's acts come first, so that they stay if they can.
        """
        kept, rest = NONE, sorted(change.flipped, key=lambda act: (act not in group, act))

        def averts(flipped: Variables) -> bool:
            return bool(flipped) and self.oracle.averts(change._replace(flipped=flipped))

        while not averts(kept):  # With all of `rest` it does.
            low, high = 0, len(rest)
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (low, middle) if averts(kept.union(rest[:middle])) else (middle, high)
            kept, rest = kept | {rest[low]}, rest[:low]
        sizes = range(1, len(kept)) if len(kept) <= SMALL else ()
        parts = (frozenset(part) for size in sizes for part in combinations(sorted(kept), size))
        return change._replace(flipped=next(filter(averts, parts), kept))

    def pool(self, group: Variables) -> list[int]:
        """The acts that can share a minimal cause with one of the group."""
        return [act for act in self.acts if act in group or frozenset([act]) not in self.causes]

    def _candidates(self, group: Variables, guess: Change | None, thorough: bool) -> Iterator[Change]:
        if guess:
            yield guess
        yield from [cause for cause in self.found if cause.flipped & group]
        if not (own := group.intersection(self.acts)):
            return
        yield Change(own)
        known = None
        while known != set(self.causes):  # Each time that it averts the harm, one more cause is known.
            known = set(self.causes)
            yield Change(self._widest(own))
        if thorough and len(pool := self.pool(own)) <= FEW:
            yield from (change for change in self._every_change(pool, own) if self._is_new(change.flipped))

    def _is_new(self, flipped: Variables) -> bool:
        return not any(cause <= flipped for cause in self.causes)

    def _widest(self, own: Variables) -> Variables:
        """The group with as many other acts as hold no known cause: its own may matter only once theirs are gone."""
        widest = own
        for act in self.acts:
            if not any(act in cause and cause <= widest | {act} for cause in self.causes):
                widest |= {act}
        return widest

    def _every_change(self, pool: list[int], own: Variables) -> Iterator[Change]:
        """From the cheapest up, so that the first cause has the best grade."""
        for cost in range(1, len(pool) + 1):
            for size in range(cost, 0, -1):
                for flipped in map(frozenset, combinations(pool, size)):
                    holdable = NONE.union(*(self.below[act] for act in flipped)) - flipped
                    if flipped & own and self._is_new(flipped):
                        yield from (Change(flipped, frozenset(held)) for held in combinations(holdable, cost - size))
