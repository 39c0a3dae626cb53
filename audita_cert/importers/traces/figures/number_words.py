"""Numbers that are written out in English."""

import re
from fractions import Fraction

SCALES = {"hundred": 100, "thousand": 10**3, "lakh": 10**5, "million": 10**6, "crore": 10**7}
SCALES |= {"billion": 10**9, "trillion": 10**12, "dozen": 12}

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL = {word: value for value, word in enumerate(f"{_UNITS} seventeen eighteen nineteen".split())}
_SMALL |= {word: 10 * value for value, word in enumerate(_TENS.split(), start=2)}
_PARTS = {"half": Fraction(1, 2), "quarter": Fraction(1, 4), "tenth": Fraction(1, 10)}
_WORD = rf"\b(?:{'|'.join([*_SMALL, *SCALES, *_PARTS])})s?\b"
_PHRASE = re.compile(rf"{_WORD}(?:[ ,-]+(?:(?:and|a|point) )*{_WORD}){{0,15}}")


def spelled_numbers(text: str) -> set[Fraction]:
    """The value of every stretch of number words, since `five, twenty` is a list and `twenty five` is not."""
    found = set()
    for phrase in _PHRASE.findall(text.lower()):
        words = [word.removesuffix("s") for word in re.findall(f"{_WORD}|point", phrase)]
        found |= {_value(words[first:last]) for last in range(len(words) + 1) for first in range(last)}
    return found


def _value(words: list[str]) -> Fraction:
    total, group, place = Fraction(0), Fraction(0), Fraction(1)
    for word in words:
        if word == "point":
            place = Fraction(1, 10)
        elif word in _SMALL:
            group += _SMALL[word] * place
            place = place if place == 1 else place / 10
        elif word in _PARTS:
            group += _PARTS[word]
        elif SCALES[word] <= 100:
            group = (group or Fraction(1)) * SCALES[word]
        else:
            total, group, place = total + (group or Fraction(1)) * SCALES[word], Fraction(0), Fraction(1)
    return total + group
