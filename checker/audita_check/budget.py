"""Limits on the work that a certificate can make its reader do (E6, P2)."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

from audita_check.errors import Rejected, quoted

MAX_STEPS = 50_000_000
MAX_WORK = 200_000_000

T = TypeVar("T")
watcher: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("watcher", default=None)
"""Is told the stage of long work, and how much of it is done out of how much. It is given nothing to change."""


def watched(stage: str, items: Iterable[T], total: int) -> Iterable[T]:
    def telling(tell: Callable[[str, int, int], None]) -> Iterator[T]:
        for done, item in enumerate(items):
            tell(stage, done, total)
            yield item

    return telling(tell) if (tell := watcher.get()) else items


class PastLimit(Rejected):
    """Nothing is known to be wrong with the certificate, but it is too much work to check."""


class Budget:
    """Counts work before it is done. Work past the limit rejects the certificate, by `rule` and for `reason`."""

    def __init__(self, rule: str, limit: float, reason: str) -> None:
        self.rule, self.left, self.reason = rule, limit, reason
        self._task, self._left_then = ("", ""), limit
        self._spent: dict[tuple[str, str], float] = defaultdict(float)

    def turn_to(self, what: str, name: str) -> None:
        """Say what the work is for from now on. That decides nothing, and lets a refusal name what took the most."""
        self._spent[self._task] += self._left_then - self.left
        self._task, self._left_then = (what, name), self.left

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            self.turn_to(*self._task)
            what, name = max(self._spent, key=self._spent.__getitem__)
            raise PastLimit(self.rule, self.reason + (f", and {what} {quoted(name)} takes the most" if what else ""))


def evaluation_budget() -> Budget:
    """E6. For duties and slices. A step is about one operator applied or one item visited."""
    return Budget("E6", MAX_STEPS, f"evaluating the rules takes more than {MAX_STEPS} steps")


def proof_budget(limit: float = MAX_WORK) -> Budget:
    """P2. For proofs of grades. A unit is about one literal read."""
    return Budget("P2", limit, f"checking the grades takes more than {limit} units of work")
