"""A count or sum over a window that slides, as the difference of two running totals."""

from collections.abc import Callable
from fractions import Fraction
from math import inf
from operator import add, sub
from typing import NamedTuple

from audita_check.duties import ranges
from audita_check.duties.evaluate import Total


class Running(NamedTuple):
    """A total in parts that can be taken off again, which an infinite bound and a truth cannot."""

    picks: int = 0
    sure_picks: int = 0
    low: Fraction | int = 0
    high: Fraction | int = 0
    without_low: int = 0
    without_high: int = 0


def _parts(total: Total) -> Running:
    if total.found is False:
        return Running()
    bounds = ranges.bounds(total.amount)
    low, high = (0 if isinstance(each, float) else each for each in (bounds.low, bounds.high))
    return Running(1, total.found is True, low, high, bounds.low == -inf, bounds.high == inf)


class Sliding:
    """The running totals of one stretch of a lane. It grows at either end, as windows that overlap it are asked for."""

    def __init__(self) -> None:
        self.first = self.last = 0
        self.before = {0: Running()}
        """For each index from `first` to `last`. Only their differences mean anything."""

    def total(self, start: int, stop: int, alone: Callable[[int], Total]) -> Total:
        """Of the items from `start` up to `stop`. `alone` gives that of one, and is asked only about these."""
        if stop < self.first or start > self.last:
            self.first, self.last, self.before = start, start, {start: Running()}
        before = self.before
        for index in range(self.last, stop):
            before[index + 1] = Running._make(map(add, before[index], _parts(alone(index))))
        for index in reversed(range(start, self.first)):
            before[index] = Running._make(map(sub, before[index + 1], _parts(alone(index))))
        self.first, self.last = min(self.first, start), max(self.last, stop)
        window = Running._make(map(sub, before[stop], before[start]))
        low = -inf if window.without_low else Fraction(window.low)
        high = inf if window.without_high else Fraction(window.high)
        return Total(True if window.sure_picks else None if window.picks else False, ranges.between(low, high))
