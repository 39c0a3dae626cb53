"""Whether a text may give a figure in words. Only a language that we recognise can show that it does not."""
# ruff: noqa: RUF001

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache
from importlib.resources import files
from itertools import accumulate

from unicode_rbnf import RbnfEngine
from unicode_rbnf.engine import RbnfError

from audita_cert.importers.traces.content import leaves
from audita_cert.importers.traces.figures.scripts import UNSPACED

_SENTENCE_END = re.compile(r"[.!?:;]\s|\n")
_PROSE_WORD = re.compile(rf"(?<![^\s(\"«*])[^\W\d_{UNSPACED}](?:[^\W\d_]|[\u0300-\u036f'’-])*(?![^\s.,!?:;)\"»*])")
_ENGLISH_ENDING = re.compile(r"[a-z]{3}(?:ed|ing|tion|sion|ly|ment|ness|able|ous|ful|ity)s?\Z")
WORDS_FOR_EACH_SIGN = 8
"""A sentence is in a language if so many of its words have among them one that is common in it."""
SHORTEST_STEM = 5
"""A shorter word for a number would be found at the start of many others."""


@cache
def _common_words() -> dict[str, frozenset[str]]:
    """For each language whose numbers we read or know by their stems."""
    blocks = (files(__package__) / "common_words.txt").read_text("utf-8").split("\n# ")[1:]
    return {name: frozenset(words) for name, *words in map(str.split, blocks)}


@lru_cache(maxsize=4096)
def has_unknown_language(text: str) -> bool:
    """Whether a sentence is in no language that we recognise. Two words may be a label, unless they are all of it."""
    sentences = [part for leaf in leaves(text) for part in _SENTENCE_END.split(leaf)]
    fewest = 2 if sentences == [text] else 3
    for sentence in sentences:
        words = _PROSE_WORD.findall(sentence)
        # A capital within a sentence marks a name, and a name is in no language.
        small = [word for n, word in enumerate(words) if word.islower() or (n == 0 and word.istitle())]
        if len(small) >= fewest and not _recognised([word.lower() for word in words], small):
            return True
    return False


def _recognised(words: list[str], small: list[str]) -> bool:
    """A word of two letters is common in many languages, so it is half a sign."""
    for language, common in _common_words().items():
        signs = [word for word in words if word in common]
        if language == "English":
            if not all(word.replace("’", "").isascii() or word.istitle() for word in small):
                continue
            stems = (re.sub(r"['’]\w+\Z|(?<=\w{3})s\Z", "", word) for word in words if word not in common)
            signs += [stem for stem in stems if stem in common or _ENGLISH_ENDING.search(stem)]
        if sum(1 if len(word) > 2 else 0.5 for word in signs) >= max(1, len(small) / WORDS_FOR_EACH_SIGN):
            return True
    return False


def spelled_in(texts: Iterable[str], values: Iterable[Fraction]) -> set[Fraction]:
    """The values whose whole part, or count of thousands or millions, stands in the texts in words of any language.

    This finds one that stands alone, or within a sentence of another language. The words are those of Unicode's CLDR.
    """
    words = [word for text in texts for word in _folded(text)]
    letters, starts, single = "".join(words), set(accumulate(map(len, words), initial=0)), set(words)
    single -= _common_words()["English"]

    def stands(spelling: str) -> bool:
        """Languages differ in their spaces and hyphens, and may change a word's last letter."""
        if len(spelling) < SHORTEST_STEM:
            return spelling in single
        stem = spelling[:-1] if len(spelling) > SHORTEST_STEM + 1 else spelling
        return any(match.start() in starts for match in re.finditer(f"(?={re.escape(stem)})", letters))

    return {value for value in values if any(stands(each) for whole in _wholes(value) for each in _spellings(whole))}


def _wholes(value: Fraction) -> Iterator[int]:
    yield (whole := int(value))
    while whole and whole % 1000 == 0:
        yield (whole := whole // 1000)


def _spellings(number: int) -> set[str]:
    found: set[str] = set()
    for engine in _engines():
        with suppress(RbnfError, ValueError):  # A language may have no words for so large a number.
            found |= {"".join(_folded(text)) for text in engine.format_number(number).text_by_ruleset.values()}
    return found


@cache
def _engines() -> list[RbnfEngine]:
    """English is left out, since its words are read."""
    return [RbnfEngine.for_language(name) for name in RbnfEngine.get_supported_languages() if name[:2] != "en"]


def _folded(text: str) -> list[str]:
    """Its words, without capitals or accents."""
    bare = "".join(char for char in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(char))
    return re.findall(r"[^\W\d_]+", bare)
