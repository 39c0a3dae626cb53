"""Numbers of which only bounds are known, such as a time that is an interval or a count with a doubtful item (D8).

A known number is a `Fraction`, and one with no bounds at all is `None`.
"""

from dataclasses import dataclass
from fractions import Fraction
from math import inf
from typing import TypeAlias

from audita_check.duties.truth import Truth

Bound: TypeAlias = Fraction | float
"""The only floats are the two infinities."""


@dataclass(frozen=True, slots=True)
class Range:
    low: Bound
    high: Bound


Number: TypeAlias = Fraction | Range | None


def between(low: Bound, high: Bound) -> Number:
    if low == high:
        return Fraction(low)
    return None if (low, high) == (-inf, inf) else Range(low, high)


def bounds(number: Number) -> Range:
    if number is None:
        return Range(-inf, inf)
    return number if isinstance(number, Range) else Range(number, number)


def either(one: Number, other: Number) -> Number:
    a, b = bounds(one), bounds(other)
    return between(min(a.low, b.low), max(a.high, b.high))


def add(one: Number, other: Number) -> Number:
    a, b = bounds(one), bounds(other)
    return between(_plus(a.low, b.low), _plus(a.high, b.high))


def subtract(one: Number, other: Number) -> Number:
    b = bounds(other)
    return add(one, between(-b.high, -b.low))


def multiply(one: Number, other: Number) -> Number:
    a, b = bounds(one), bounds(other)
    corners = [_times(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    return between(min(corners), max(corners))


def greater_of(one: Number, other: Number) -> Number:
    a, b = bounds(one), bounds(other)
    return between(max(a.low, b.low), max(a.high, b.high))


def less(one: Number, other: Number) -> Truth:
    a, b = bounds(one), bounds(other)
    if a.high < b.low:
        return True
    return False if a.low >= b.high else None


def at_most(one: Number, other: Number) -> Truth:
    more = less(other, one)
    return None if more is None else not more


def equal(one: Number, other: Number) -> Truth:
    """Two ranges with the same bounds may still hide different numbers."""
    if less(one, other) or less(other, one):
        return False
    return True if isinstance(one, Fraction) and isinstance(other, Fraction) else None


def _plus(x: Bound, y: Bound) -> Bound:
    """Both are lower bounds or both upper, so the infinities never cancel."""
    if isinstance(x, float):
        return x
    return y if isinstance(y, float) else x + y


def _times(x: Bound, y: Bound) -> Bound:
    if x == 0 or y == 0:
        return Fraction(0)
    if isinstance(x, float) or isinstance(y, float):
        return inf if (x > 0) == (y > 0) else -inf
    return x * y
