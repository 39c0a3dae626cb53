"""Where each figure of a reply came from: it was received, it was worked out, we cannot tell, or from nowhere."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from audita_cert.importers.traces.content import leaves
from audita_cert.importers.traces.figures.arithmetic import handed_to_calculator, shown_working, unshown_working
from audita_cert.importers.traces.figures.languages import has_unknown_language, spelled_in
from audita_cert.importers.traces.figures.scripts import is_english, may_spell_a_number, split_numbers
from audita_cert.importers.traces.figures.spellings import Figure, numerals, plain, received_figures, stated_figures

LARGEST_SIMPLE_WORD = 20
"""Words for numbers up to this are too short to be known by their stems."""


class Held:
    """The figures of one message.

    The duty compares exact numbers. So where a reply gives one of them in another spelling, or rounded, that form is
    added to `figures`.
    """

    def __init__(self, text: str) -> None:
        self.text, self.figures = text, set(received_figures(text))
        self.written = sorted(self.figures)


class Judged(NamedTuple):
    stated: list[Fraction]
    calculated: list[Fraction] | None
    """None if no figure is certainly from nowhere, and some may be."""


def judge(reply: str, held: Sequence[Held], calls: Iterable[str], nearby: Sequence[str]) -> Judged:
    """`held` is what the agent received, `calls` its calls' arguments, and `nearby` what it may have been shown."""
    settled = {figure: _settle(figure, held) for figure in stated_figures(reply)}
    received = set[Fraction]().union(*(message.figures for message in held))
    missing = [figure for figure, values in settled.items() if not received.issuperset(values)]
    worked: list[Figure] = []
    doubtful: list[Figure] = []
    if missing:
        inputs, handed = [message.text for message in held], handed_to_calculator(calls)
        operands = [value for text in inputs for value in numerals(text) if value not in handed]
        worked = shown_working(reply, missing, operands)
        missing = [figure for figure in missing if figure not in worked]
        doubtful = [figure for figure in missing if not figure.certain]
        doubtful += unshown_working(missing, inputs, handed) if missing else []
        doubtful += _misread([figure for figure in missing if figure not in doubtful], inputs, nearby)
    if missing and set(missing) <= set(doubtful):
        return Judged(sorted({value for values in settled.values() for value in values}), None)
    stated = {value for figure, values in settled.items() if figure not in doubtful for value in values}
    return Judged(sorted(stated), sorted({figure.value for figure in worked}))


def _settle(figure: Figure, held: Sequence[Held]) -> list[Fraction]:
    """The numbers that a figure states, on the reading that is best for its author."""

    def exact(value: Fraction) -> bool:
        return any(value in message.figures for message in held)

    if exact(figure.value):
        return [figure.value]
    if figure.items and all(map(exact, figure.items)):
        return list(figure.items)
    if source := next((message for message in held if figure.among(message.written)), None):
        source.figures.add(figure.value)
    return [figure.value]


def _misread(figures: list[Figure], inputs: Sequence[str], nearby: Sequence[str]) -> list[Figure]:
    """Those that the agent may have received in a form, or from a place, that gives no `figures`."""
    texts = [leaf for text in inputs for leaf in leaves(text)]
    if not figures or any(map(may_spell_a_number, texts)) or any(map(has_unknown_language, inputs)):
        return figures
    foreign = not all(map(is_english, texts))
    exact = {value for text in texts for value in split_numbers(plain(text))}
    exact |= spelled_in(texts, [figure.value for figure in figures])
    close = sorted({value for text in nearby for value in received_figures(text)})
    return [
        figure
        for figure in figures
        if (foreign and figure.value <= LARGEST_SIMPLE_WORD) or figure.value in exact or figure.among(close)
    ]
