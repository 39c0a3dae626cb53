"""Weighted gates whose inputs all have one price, so that only their number counts."""

from bisect import bisect_left
from itertools import accumulate, combinations, islice
from typing import NamedTuple

from audita_check.grades.kernel import Fact

MAX_PAIRS = 20_000


class Quorum(NamedTuple):
    heaviest: list[int]
    """The fewest inputs that meet the need. Any input that is not light can take the place of the last."""
    light: dict[int, list[int]]
    """For each input too light for that: as many others, which meet the need with it and not without."""


def quorum(gate: Fact) -> Quorum | None:
    """None if some light input has no such set that is easy to find. That question is subset sum."""
    terms = sorted(gate.terms(), reverse=True)
    sums = [0, *accumulate(weight for weight, _ in terms)]
    count = bisect_left(sums, gate.need)
    inside, outside = terms[:count], terms[count:][::-1]
    heaviest = [lit for _, lit in inside]
    light: dict[int, list[int]] = {}
    found: list[tuple[list[int], set[int]]] = []
    for weight, lit in outside:
        if sums[count - 1] + weight >= gate.need:
            break
        # A set that served a lighter input serves this one too.
        if (others := next((others for others, taken in found if lit not in taken), None)) is None:
            spare = [term for term in outside if term[1] != lit]
            if (trade := swap(inside, spare, sums[count] - gate.need + 1, weight)) is None:
                return None
            others = [other for other in heaviest if other not in trade[0]] + trade[1]
            found.append((others, set(others)))
        light[lit] = others
    return Quorum(heaviest, light)


def swap(
    inside: list[tuple[int, int]], outside: list[tuple[int, int]], least: int, window: int
) -> tuple[list[int], list[int]] | None:
    """Inputs to take out and as many to put in, so that the sum falls by `least` or by less than `window` more."""
    for size in (1, 2, 3):
        leaving, entering = (
            sorted(
                (sum(w for w, _ in some), [lit for _, lit in some])
                for some in islice(combinations(side, size), MAX_PAIRS)
            )
            for side in (inside[::-1], outside[::-1])
        )
        for weight, lits in leaving:
            place = bisect_left(entering, weight - least - window + 1, key=lambda each: each[0])
            if place < len(entering) and entering[place][0] <= weight - least:
                return lits, entering[place][1]
    return None
