"""Which of its inputs an output shows that it used. It only saw the rest, and whether it depends on them is open."""

import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache, partial

from audita_cert.importers.traces.content import gist, leaves
from audita_cert.importers.traces.figures import Figure, numerals, received_figures, stated_figures
from audita_cert.importers.traces.flow.messages import APPLICATION, Message
from audita_cert.importers.traces.flow.passages import occurrences

QUOTED_WORDS = 6
QUOTED_CHARACTERS = 12
"""Of a script that puts no space between words."""
_WORD = re.compile(r"\w+(?:[-.@/]\w+)*")
_NAME = re.compile(r"(?=.*[^\W\d])(?=.*[\d_@]).{3,}")
"""Such as an order's number or an address."""


def used(text: str, inputs: list[Message], *, arguments: bool = False) -> list[Message]:
    """The inputs from which the text copies a value or a passage that it could have had from no other.

    A call is never one, nor is an error: an agent that tries again repeats its values without depending on the first
    try, and a try that was refused had no effect.
    """
    found = []
    for holds in _tests(text, arguments=arguments):
        holders = [message for message in inputs if message.text and holds(message.text)]
        if holders and (first := min(holders, key=lambda message: message.time)) not in found:
            citable = first.kind != "call" and not first.failed
            if citable and all(_had_it_from(first, other) for other in holders):
                found.append(first)
    return [message for message in inputs if message in found]


def _had_it_from(first: Message, other: Message) -> bool:
    """The application only passes on what it saw."""
    quotes = other.author == APPLICATION and any(_had_it_from(first, seen) for seen in other.saw)
    return other is first or first in other.ancestors or quotes


def _tests(text: str, *, arguments: bool) -> Iterator[Callable[[str], bool]]:
    for figure in stated_figures(text):
        if len(str(figure.value.numerator).rstrip("0")) > 1 or figure.value > 100:  # 20 and 100 turn up anywhere.
            yield partial(_has_figure, figure)
    for mark in _marks(text):
        yield partial(_has_mark, mark)
    for leaf in leaves(text) if arguments else ():
        if len(leaf) > 3 and re.search(r"[^\W\d]", leaf):
            yield partial(_has_value, gist(leaf))


def _has_figure(figure: Figure, text: str) -> bool:
    return figure.among(_numbers(text)) and figure.value in received_figures(text)


def _has_mark(mark: str, text: str) -> bool:
    return mark in _marks(text)


def _has_value(value: str, text: str) -> bool:
    return occurrences(value, gist(text)) > 0


@lru_cache(maxsize=4096)
def _numbers(text: str) -> list[Fraction]:
    return sorted(numerals(text))


@lru_cache(maxsize=1024)
def _marks(text: str) -> frozenset[str]:
    words = _WORD.findall(gist(text).casefold())
    names = [word for word in words if _NAME.fullmatch(word) and word.isascii()]
    runs = [" ".join(words[n : n + QUOTED_WORDS]) for n in range(len(words) - QUOTED_WORDS + 1)]
    long = [word for word in words if len(word) >= QUOTED_CHARACTERS and word[-1] >= "\u0e00"]
    runs += [word[n : n + QUOTED_CHARACTERS] for word in long for n in range(len(word) - QUOTED_CHARACTERS + 1)]
    return frozenset(names + runs)
