"""Which figures in a reply the agent may have worked out for itself, and so must not count against it."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import accumulate

from audita_cert.importers.traces.content import decoded
from audita_cert.importers.traces.figures import Figure, numerals

MOST_OPERANDS = 200
"""Only this many of the latest figures that an agent received are tried."""
MOST_SHOWN = 10
"""A reply that repeats more received figures than this does not show which of them it worked from."""


def calculated(
    reply: str, unreceived: Sequence[Figure], inputs: Iterable[str], calls: Iterable[str]
) -> list[Fraction] | None:
    """Those of the unreceived figures that follow from received ones which the reply also gives.

    None if the others all follow from received ones too: that may be arithmetic, or it may be chance.
    What the agent handed to a calculator is left out, since it then answers for stating what that returned.
    """
    handed = {value for arguments in calls if _is_calculation(arguments) for value in numerals(arguments)}
    received = [value for text in inputs for value in numerals(text) if value not in handed]
    shown = list(dict.fromkeys(filter(set(received).__contains__, numerals(reply))))
    certain = _derived(unreceived, shown) if len(shown) <= MOST_SHOWN else []
    if len(certain) < len(unreceived) == len(_derived(unreceived, [*received[-MOST_OPERANDS:], *shown])):
        return None
    return sorted(set(certain))


def _is_calculation(arguments: str) -> bool:
    """Whether the arguments of a call are two or more numbers, and nothing else."""
    values = node.values() if isinstance(node := decoded(arguments), dict) else ()
    return len(values) > 1 and all(type(value) in (int, float) for value in values)


def _derived(figures: Sequence[Figure], operands: list[Fraction]) -> list[Fraction]:
    """Each may rest on those that follow before it, as the steps of a calculation do."""
    found: list[Fraction] = []
    for figure in figures:
        # Decimals may be rounded. Were whole numbers allowed that too, nearly all would follow from something.
        readings = ((value, slack if slack < 1 else 0) for value, slack in figure.readings if value)
        if any(_one_step(value - slack, value + slack, operands + found) for value, slack in readings):
            found.append(figure.value)
    return found


def _one_step(low: Fraction, high: Fraction, operands: list[Fraction]) -> bool:
    """Whether a sum, difference, product or quotient of two operands, or the total of a run of them, is in a range."""
    ordered, totals = sorted(set(operands)), list(accumulate(operands, initial=Fraction(0)))
    return any(_meets(totals, total + low, total + high) for total in totals) or any(
        _meets(ordered, *wanted)
        for one in filter(None, ordered)
        for wanted in (
            (low - one, high - one),
            (low + one, high + one),
            (low / one, high / one),
            (low * one, high * one),
        )
    )


def _meets(ordered: list[Fraction], low: Fraction, high: Fraction) -> bool:
    place = bisect_left(ordered, low)
    return any(value == low == high or low < value < high for value in ordered[place : place + 2])
