"""When a search must settle for bounds."""

import time
from collections.abc import Callable
from math import inf


class Exhausted(Exception):
    """The deadline has passed, or the effort is used up."""


class Budget:
    def __init__(
        self, deadline: float | None, effort: int | None, progress: Callable[[int, int], None] | None = None
    ) -> None:
        self.deadline = inf if deadline is None else deadline
        self.effort = inf if effort is None else effort
        self.progress = progress
        self.settled = 0, 1
        """How many units have their grade, out of how many."""
        self.spent = 0
        """Conflicts in the solvers, and other work counted in as many conflicts as it takes time."""

    def seconds(self) -> float:
        return self.deadline - time.monotonic()

    def spend(self, effort: int) -> None:
        self.spent += effort
        if self.progress:
            done, total = self.settled
            if self.effort < inf:  # It ends when all are settled or the effort is spent, whichever is sooner.
                done, total = max(100 * done // total, min(int(100 * self.spent // (self.effort + 1)), 100)), 100
            self.progress(done, total)
        if self.spent > self.effort or self.seconds() <= 0:
            raise Exhausted
