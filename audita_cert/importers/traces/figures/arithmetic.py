"""Which figures in a reply the agent may have worked out for itself, and so must not count against it."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import accumulate, starmap
from math import lcm

from audita_cert.importers.traces.content import decoded
from audita_cert.importers.traces.figures.spellings import LARGEST_COUNT, Figure, numerals, quantities

MOST_SHOWN = 10
"""A reply that repeats more received figures than this does not show which of them it worked from."""
MOST_TOTALS = 20_000
"""Once the received figures give more totals than this, no figure can be ruled out as one."""
UNSTATED_COUNTS = (1, 2, 3, 4, 5, 6, 7, 8, 9, 12)
"""An agent may count travellers, nights or months for itself. Ten is left out: that is a slipped decimal point."""


def handed_to_calculator(calls: Iterable[str]) -> set[Fraction]:
    """The arguments of each call that has two or more numbers and nothing else. The agent must state what came back."""
    handed = set()
    for arguments in calls:
        values = node.values() if isinstance(node := decoded(arguments), dict) else ()
        if len(values) > 1 and all(type(value) in (int, float) for value in values):
            handed |= set(numerals(arguments))
    return handed


def shown_working(reply: str, figures: Sequence[Figure], received: list[Fraction]) -> list[Figure]:
    """Those of the figures that follow, step by step, from received ones which the reply also gives."""
    shown = list(dict.fromkeys(filter(set(received).__contains__, numerals(reply))))
    return _derived(figures, shown) if len(shown) <= MOST_SHOWN else []


def unshown_working(figures: Sequence[Figure], inputs: Sequence[str], handed: set[Fraction]) -> list[Figure]:
    """Those of the figures that may follow from the inputs, in steps that the reply does not show."""
    operands = [value for text in inputs for value in numerals(text) if value not in handed]
    amounts = [value for text in inputs for value in quantities(text) if value not in handed]
    counts = {value for value in amounts if value.denominator == 1 and 1 < value <= LARGEST_COUNT}
    rates = {value for value in operands if 0 < value < 2}  # A percentage gives its share, its rise and its fall.
    bills, balances = _totals(amounts, {1, *counts}), _totals(amounts, {1, -1})
    if bills is None or balances is None:
        return list(figures)

    def follows(low: Fraction, high: Fraction) -> bool:
        """As a bill, with a rate on it or an amount off it; or as a balance, for each of a few."""
        return (
            any(_meets(bills, low / rate, high / rate) for rate in {Fraction(1), *rates})
            or any(_meets(bills, low + amount, high + amount) for amount in set(amounts) - counts)
            or any(_meets(balances, low / count, high / count) for count in UNSTATED_COUNTS)
        )

    stepwise = _derived(figures, operands)
    return [figure for figure in figures if figure in stepwise or any(starmap(follows, _ranges(figure)))]


def _totals(amounts: list[Fraction], times: set[Fraction | int]) -> list[Fraction] | None:
    """Every total of some of the amounts, each taken one of these numbers of times. None if there are too many."""
    unit = lcm(*(amount.denominator for amount in amounts))
    totals = {0}
    for amount in amounts:
        totals |= {total + term for term in {int(amount * unit * count) for count in times} for total in totals}
        if len(totals) > MOST_TOTALS:
            return None
    return [Fraction(total, unit) for total in sorted(totals) if total > 0]


def _ranges(figure: Figure) -> list[tuple[Fraction, Fraction]]:
    """Decimals may be rounded. Were whole numbers allowed that too, nearly all would follow from something."""
    slacks = ((value, slack if slack < 1 else 0) for value, slack in figure.readings if value)
    return [(value - slack, value + slack) for value, slack in slacks]


def _derived(figures: Sequence[Figure], operands: list[Fraction]) -> list[Figure]:
    """Each may rest on those that follow before it, as the steps of a calculation do."""
    found: list[Figure] = []
    for figure in figures:
        known = operands + [earlier.value for earlier in found]
        if any(_one_step(low, high, known) for low, high in _ranges(figure)):
            found.append(figure)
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
