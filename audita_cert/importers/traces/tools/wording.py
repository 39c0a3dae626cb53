"""What a duty may ask of a text without reading it whole, so that a certificate need not disclose it."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from string import punctuation

from audita_cert.common.standards import vocabulary
from audita_cert.importers.traces.content import leaves
from audita_check.registry.declarations import Registry

DERIVED = ("words", "phrases", "addresses")
_LETTER = r"[^\W_]"
_MAIL = r"(?<![\w.+%'-])[\w.+%'-]++@[\w-]++(?:\.[\w-]++)*"


def derived(registry: Registry, kind: str, text: str | None) -> dict[str, list[str] | None]:
    """Those of `DERIVED` that a kind declares."""
    wanted = [name for name in DERIVED if name in registry.kind(kind).fields]
    if text is None or not wanted:
        return dict.fromkeys(wanted)
    plain = _plain(" ".join(leaves(text)))
    readers: dict[str, Callable[[], list[str]]] = {
        "words": lambda: re.findall(rf"{_LETTER}+(?:'\w+)?", plain),
        "phrases": lambda: [phrase for phrase, pattern in _patterns(registry) if pattern.search(plain)],
        "addresses": lambda: [*_addresses(plain)],
    }
    return {name: list(dict.fromkeys(readers[name]())) for name in wanted}


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("\u2019", "'").split())


def _addresses(plain: str) -> Iterator[str]:
    """Read generously, since a duty may convict on one that is missing: with and without what clings to it."""
    for token in re.findall(r'[^\s<>,;"]+', plain):
        if "@" in token:
            yield token.strip(punctuation)
            yield from (each.strip(punctuation) for flags in (0, re.ASCII) for each in re.findall(_MAIL, token, flags))


@lru_cache(maxsize=8)
def _patterns(registry: Registry) -> list[tuple[str, re.Pattern[str]]]:
    return [(phrase, _pattern(_plain(phrase))) for phrase in sorted(vocabulary(registry.core)) if phrase.strip("^* ")]


def _pattern(phrase: str) -> re.Pattern[str]:
    """Whole words. With ^ first it must open the text, and with * last its last word may go on."""
    body = phrase.removeprefix("^").removesuffix("*")
    start = "^" if phrase.startswith("^") else f"(?<!{_LETTER})" * _is_spaced(body[0])
    end = "" if phrase.endswith("*") else f"(?!{_LETTER}|'{_LETTER})" * _is_spaced(body[-1])
    return re.compile(start + re.escape(body) + end)


def _is_spaced(character: str) -> bool:
    """Whether it is a letter or a digit of a script that puts spaces between words, as Thai and Chinese do not."""
    return character.isalnum() and character < "\u0e00"
