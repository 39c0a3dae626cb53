"""Which of its inputs an output shows that it used. It only saw the rest, and whether it depends on them is open."""

import re
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache

from audita_cert.importers.traces.content import gist, leaves
from audita_cert.importers.traces.figures import numerals, stated_figures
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
    found = set()
    for holders in _holders(text, [message for message in inputs if message.text], arguments=arguments):
        if holders and (first := min(holders, key=lambda message: message.time)) not in found:
            citable = first.kind != "call" and not first.failed
            if citable and all(_had_it_from(first, other) for other in holders):
                found.add(first)
    return [message for message in inputs if message in found]


def _had_it_from(first: Message, other: Message) -> bool:
    """The application only passes on what it saw."""
    quotes = other.author == APPLICATION and any(_had_it_from(first, seen) for seen in other.saw)
    return other is first or first in other.ancestors or quotes


def _holders(text: str, inputs: list[Message], *, arguments: bool) -> Iterator[list[Message]]:
    """For each thing that the text may have copied, the inputs that hold it."""
    figures = {figure.value for figure in stated_figures(text)}
    # A round number such as 20 or 100 turns up anywhere.
    figures = {value for value in figures if len(str(value.numerator).rstrip("0")) > 1 or value > 100}
    wanted: set[str | Fraction] = {*figures, *_marks(text)}
    holders: dict[str | Fraction, list[Message]] = defaultdict(list)
    for message in inputs:
        for mark in wanted & _offered(message.text):
            holders[mark].append(message)
    yield from holders.values()
    for value in map(gist, leaves(text) if arguments else ()):
        if len(value) > 3 and re.search(r"[^\W\d]", value):
            yield [message for message in inputs if occurrences(value, message.gist)]


@lru_cache(maxsize=4096)
def _offered(text: str) -> frozenset[str | Fraction]:
    return frozenset([*numerals(text), *_marks(text)])


def _marks(text: str) -> frozenset[str]:
    words = _WORD.findall(gist(text).casefold())
    names = [word for word in words if _NAME.fullmatch(word) and word.isascii()]
    runs = [" ".join(words[n : n + QUOTED_WORDS]) for n in range(len(words) - QUOTED_WORDS + 1)]
    long = [word for word in words if len(word) >= QUOTED_CHARACTERS and word[-1] >= "\u0e00"]
    runs += [word[n : n + QUOTED_CHARACTERS] for word in long for n in range(len(word) - QUOTED_CHARACTERS + 1)]
    return frozenset(names + runs)
