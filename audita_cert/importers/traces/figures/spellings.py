"""The figures in a text, read two ways: generously for whoever received it, and strictly for whoever stated it."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from audita_cert.importers.traces.content import cut_short, leaves
from audita_cert.importers.traces.figures.number_words import SCALES, spelled_numbers
from audita_cert.importers.traces.figures.scripts import UNSPACED, east_asian_numbers, in_digits, is_english, scaled

MAX_DIGITS = 30
_BOUND: int = 10**MAX_DIGITS
LARGEST_COUNT = 12
"""A bare whole number up to this may be a count of things that were received, so it is not taken as stated."""

_LATEX_SEPARATOR = re.compile(r"(?<=\d)(?:\{([.,])\}|([.,])\\!|\\[,;: ]|~)(?=\d)")
_LATEX_POWER = re.compile(r"(?<=\d) ?(?:\\times|\\cdot|[x*\u00d7·]) ?10\^\{?([-+]?\d+)\}?")
_SUPERSCRIPTS = re.compile("[⁰¹²³⁴-⁹⁺⁻]+")
_SCALE = rf"(?: ?(?P<scale>(?i:{'|'.join(SCALES)})\b|(?:[kKMBT]|bn|mn|m)\b|[万億亿千]))?"
_SUFFIXES = {"k": 3, "K": 3, "m": 6, "M": 6, "mn": 6, "B": 9, "bn": 9, "T": 12, "千": 3, "万": 4, "億": 8, "亿": 8}
_PERCENT = re.compile(r" ?(%|per ?cent)", re.IGNORECASE)

_RECEIVED = re.compile(rf"(?P<digits>\.?[0-9]+(?:[.,'_ ][0-9]+)*)(?:[eE](?P<power>[-+]?[0-9]{{1,2}})\b)?{_SCALE}")
_FRACTION = re.compile(r"(?:\b([0-9]{1,9}) )?\b([0-9]{1,9})(?: ?/ ?|\}\{)([1-9][0-9]{0,8})\b")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|(?:\\x|%)([0-9a-fA-F]{2})")
_HEX = re.compile(r"\b0x[0-9a-fA-F]{1,16}\b")

_STATED = re.compile(rf"(?P<digits>[0-9]+(?:[.,][0-9]+)*){_SCALE}")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b"
_NOT_PROSE = re.compile(
    "|".join(
        [
            r"\A.*^Final Answer:|<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)",  # thoughts before the reply
            r"```.*?(?:```|\Z)|`[^`\n]*`",  # code
            r"(?<!\S)\S*?(?:://|www\.|\w@\w)\S*|\]\([^)\s]*\)|</?[a-z][^<>\n]*>|&#\d+;",  # addresses and markup
            r"\x1b\[[\d;]*[a-z]",  # colours in a terminal
            r"^[ \t>*_+•-]*(?:#+[ *_]*[\d.]+|\(?\d+(?:\.\d+)*[.):][*_]*(?=[ \t]+\S))",  # numbering
            r"^[ \t>*_+•-]*\d+(?:\.\d+)+[ *_]+(?=(?-i:[A-Z][a-z]))",
            r"^[ \t]*\|[ *]*\d{1,3}[ .*]*\|",  # the number of a table's row
            r"(?<!\\)\[\^?[\d, -]+\]|【[^】\n]*】|\(\d{1,3}\)",  # references
            rf"\b\d\d?\.? (?:of )?{_MONTH}|\b{_MONTH}\.? \d\d?(?:(?:,| and| to| or) \d\d?)*\b",
            r"\b\d\d?(?:\.?\d\d)? ?(?:[ap]\.?m\b|o'clock|uhr\b|utc\b|gmt\b)",
            r"[_^]\{[^{}\n]*\}",  # indices and exponents
            r"[第제] \d+|\d+ [年月日時时分秒号號番년월일시분초번]",  # ordinals, dates and times in East Asia
        ]
    ),
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_MONEY = r"[$€£¥₹₩₽₺₪¢]|\b(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR)\b"
_MONEY_BEFORE = re.compile(rf"(?:{_MONEY}) ?-?\Z")
_MONEY_AFTER = re.compile(rf" ?(?:{_MONEY}|(?i:dollars?|euros?|рубл\w*|zł|kr)\b|[美日欧]?[円圓元块塊원]|ドル|달러|บาท)")
_IN_A_NAME = re.compile(r"(?:[A-Za-z][-_]?|[0-9][-:/])\Z")
_JOINED_BEFORE = re.compile(r"(?:[\w.#^§/\\'+]|\w[-:]|\d[ ,]|\d\) |\d ?[-/] ?[$€£]?)\Z")
_JOINED_AFTER = re.compile(r"\w|[-:/'.]\w|[-/][$€£]| ?[-/] ?[$€£]?\d| \d|\+(?!\d)|[.]{3}|\*+\d|\^")
_UNIT = re.compile(r" ?(?:[mk\u03bcn]?[gsmlLWV]|[KMGT]i?B|kWh|mph|cm|min|h|°[CF]?)(?![-/.']?\w)")
_PER = re.compile(r"/[A-Za-z]+\b(?![/.]\w)")
_HEDGE = re.compile(
    r"(?:[~≈<>≤≥±]|\\(?:approx|sim|pm|[lg]eq?)|\b(?:about|around|approx\w*|roughly|nearly|almost|circa|ca|some|over|under"
    r"|above|below|than|least|most|up to|close to|between|say|e\.g|such as|like|example|instance"
    r"|etwa|rund|ungefähr|environ|près de|aproximadamente|unos|(?:cerca|alrededor) de|ongeveer|około|около|примерно)"
    r"|[約约약]|およそ|大概|ประมาณ)\W{0,6}\Z",
    re.IGNORECASE,
)
_HEDGE_AFTER = re.compile(r" ?[円圓元块塊원%]? ?(?:左右|前後|程度|くらい|ぐらい|ほど|以上|以下|余|多|정도|쯤|가량)")
_NAMED = re.compile(
    r"(?:\b[A-Z][\w&]*\.?|\b(?i:step|item|option|section|chapter|page|pp?|line|row|figure|table|version|port|code|status"
    r"|error|no|rule|part|phase|day|week|top|first|last|next|base)\.?) \Z"
)
_SMALLER_UNITS: list[tuple[re.Pattern[str], tuple[int, ...]]] = [
    *(
        (re.compile(rf" ?{prefix}i?B\b", re.IGNORECASE), tuple(base**n for base in (1000, 1024) for n in range(1, top)))
        for top, prefix in enumerate("KMGT", start=2)
    ),
    (re.compile(r" ?(?:s|secs?|seconds?|km|kg|kW|kWh)\b"), (1000,)),
    (re.compile(r" ?(?:h|hours?|min|minutes?)\b"), (60, 3600)),
]


class Reading(NamedTuple):
    """A value that a stated figure may mean, and how far from it a number that was rounded to it may lie."""

    value: Fraction
    slack: Fraction


class Figure(NamedTuple):
    value: Fraction
    """Its plainest reading, without a sign."""
    readings: tuple[Reading, ...]
    items: tuple[Fraction, ...] = ()
    """The numbers in it, if it could be a list with no spaces, such as `100,200`."""
    certain: bool = True
    """Whether we know the language well enough to say that it is a quantity, and that this is its value."""

    def among(self, numbers: Sequence[Fraction]) -> bool:
        """Whether one of these sorted numbers is the figure, in some reading, or rounds to it."""
        for value, slack in self.readings:
            position = bisect_left(numbers, value)
            if any(abs(number - value) < slack for number in numbers[max(position - 1, 0) : position + 1]):
                return True
        return False


@lru_cache(maxsize=4096)
def received_figures(text: str) -> frozenset[Fraction]:
    """Every number that a reader could take from the text, without signs."""
    text = "\n".join(leaves(text, keys=True))
    if (unescaped := _ESCAPE.sub(lambda match: chr(int(match[match.lastindex or 0], 16)), text)) != text:
        text += "\n" + unescaped
    text = plain(text)
    found = spelled_numbers(text) | east_asian_numbers(text)
    found |= {Fraction(int(digits, 16)) for digits in _HEX.findall(text)}
    for whole, above, below in _FRACTION.findall(text):
        part = round(Fraction(int(above), int(below)), 12)
        found |= {part, part + int(whole or 0)}
    for match in _RECEIVED.finditer(text):
        factors = {Fraction(1), Fraction(10) ** int(match["power"] or 0), Fraction(_scale(match))}
        if _PERCENT.match(text, match.end()):
            factors.add(Fraction(1, 100))
        found |= {value * factor for value in _every_reading(match["digits"]) for factor in factors}
    return frozenset(filter(_recordable, found))


def stated_figures(text: str) -> list[Figure]:
    """The figures that the text puts forward as quantities, or may, once each."""
    if cut_short(text):
        text = text.rstrip("0123456789.,… \n")
    prose = _NOT_PROSE.sub("\ufffc", _spaced(in_digits(plain("\n".join(leaves(text))))))
    english = is_english(prose)
    figures = (_figure(prose, match, english=english) for match in _STATED.finditer(prose))
    return list(dict.fromkeys(figure for figure in figures if figure and _recordable(figure.value)))


@lru_cache(maxsize=4096)
def numerals(text: str) -> tuple[Fraction, ...]:
    """Each number in digits, in order and in its plainest reading. A percentage is also a share, a rise and a fall."""
    found = []
    for value, match in _numbers(text):
        found.append(value)
        if _PERCENT.match(match.string, match.end()):
            found += [value / 100, 1 + value / 100, abs(1 - value / 100)]
    return tuple(found)


def quantities(text: str) -> list[Fraction]:
    """The numbers that could be added up: those in words, and those in digits that are no part of a name or a date."""
    free = [
        value
        for value, match in _numbers(text)
        if not _IN_A_NAME.search(match.string, max(match.start() - 2, 0), match.start())
        and not _PERCENT.match(match.string, match.end())
    ]
    return free + sorted(spelled_numbers(text))


def _numbers(text: str) -> Iterator[tuple[Fraction, re.Match[str]]]:
    for match in _STATED.finditer(in_digits(plain("\n".join(leaves(text))))):
        for value, _ in islice(_spellings(match["digits"]), 1):
            yield value * _scale(match) if (match["scale"] or "").lower() in SCALES else value, match


def _spaced(text: str) -> str:
    """A space between digits and the letters of a script that writes none."""
    return re.sub(f"(?<=[{UNSPACED}])(?=[0-9])|(?<=[0-9])(?=[{UNSPACED}])", " ", text)


def plain(text: str) -> str:
    """One spelling for digits, spaces, dashes and LaTeX's separators."""
    if not text.isascii():
        text = _SUPERSCRIPTS.sub(r"^\g<0>", text)
        text = unicodedata.normalize("NFKC", re.sub("[¼-¾⅐-⅞]", r" \g<0>", text))
        text = re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), text)
        text = re.sub("[\u2010-\u2015\u2212]", "-", text).translate({0x2044: "/", 0x2019: "'", 0x66B: ".", 0x66C: ","})
    text = _LATEX_SEPARATOR.sub(lambda match: match[1] or match[2] or " ", text)
    return _LATEX_POWER.sub(r"e\1", text).replace("\\%", "%").replace("\\$", "$")


def _recordable(value: Fraction) -> bool:
    return value < _BOUND and _BOUND % value.denominator == 0


def _scale(match: re.Match[str]) -> int:
    word = match["scale"] or ""
    return SCALES.get(word.lower()) or int(10 ** _SUFFIXES.get(word, 0))


def _spellings(digits: str) -> Iterator[tuple[Fraction, int]]:
    """The value and number of decimals, with a point and then with a comma as the decimal mark, where that is valid."""
    for point, group in (".", "[,'_ ]"), (",", "[.'_ ]"):
        pattern = rf"([0-9]*|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}})(?:\{point}([0-9]+))?"
        if len(digits) <= 2 * MAX_DIGITS and (match := re.fullmatch(pattern, digits)):
            decimals = (match[2] or "")[:MAX_DIGITS]
            yield Fraction(int(re.sub("[^0-9]", "", match[1]) + decimals), 10 ** len(decimals)), len(decimals)


def _every_reading(digits: str) -> set[Fraction]:
    """A run such as `1,234.5 6` may be one number or several, so read every stretch of up to seven of its groups."""
    pieces = re.split("([^0-9])", digits)
    found = set()
    for first in range(0, len(pieces), 2):
        for last in range(first, min(first + 14, len(pieces)), 2):
            if stretch := "".join(pieces[first : last + 1]):
                if last == first:
                    with suppress(ValueError):  # Thousands of digits.
                        found.add(Fraction(int(stretch)))
                else:
                    found |= {value for value, _ in _spellings(stretch)}
    return found


def _slack(value: Fraction, decimals: int) -> Fraction:
    """One unit in the last place. Zeros that end a whole number may stand for rounding, by up to a twentieth."""
    if decimals or not value:
        return Fraction(1, 10**decimals)
    zeros = len(str(value)) - len(str(value).rstrip("0"))
    return max(Fraction(1), min(Fraction(10**zeros), value / 20))


def _figure(prose: str, match: re.Match[str], *, english: bool) -> Figure | None:
    digits, (start, end) = match["digits"], match.span()
    before, after = prose[max(start - 40, 0) : start], prose[end : end + 40]
    spellings = list(_spellings(digits))
    money = bool(_MONEY_BEFORE.search(before) or _MONEY_AFTER.match(after))
    percent, unit = bool(_PERCENT.match(after)), bool(_UNIT.match(after))
    lead = _MONEY_BEFORE.sub("", before)
    if not spellings or re.match("0[0-9]", digits) or _HEDGE.search(lead) or _JOINED_BEFORE.search(before):
        return None
    if _HEDGE_AFTER.match(after) or (_JOINED_AFTER.match(after) and not (unit or (money and _PER.match(after)))):
        return None
    value, decimals = spellings[0]
    if not (money or percent or unit or match["scale"]):
        computed = before.rstrip(" *").endswith("=")
        usual = digits.isdigit() and (value <= LARGEST_COUNT or value == 100 or 1900 <= value <= 2100)
        if (english and _NAMED.search(before)) or (usual and not computed):
            return None
    if percent and value in (0, 100):
        return None
    scale = _scale(match)  # A table may give `1.2 billion` as 1.2, or as 1200 under "in millions".
    factors = [Fraction(scale), *(Fraction(size) for size in (1, 10**3, 10**6, 10**9) if size < scale)]
    factors += [Fraction(1, 100)] if percent else [Fraction(100)] if money and decimals == 2 else []
    factors += [Fraction(size) for pattern, sizes in _SMALLER_UNITS if pattern.match(after) for size in sizes]
    readings = [
        Reading(number * factor, _slack(number, places) * factor) for number, places in spellings for factor in factors
    ]
    items = tuple(map(Fraction, digits.split(","))) if re.fullmatch(r"(\d+(\.\d+)?,)+\d+(\.\d+)?", digits) else ()
    certain_scale = (match["scale"] or "").lower() in SCALES or money
    # In another language, a bare number may be a date or a label, and the word after one may be its scale.
    certain = english or bool(percent or unit or _MONEY_AFTER.match(after)) or (money and not scaled(after))
    value *= factors[0] if certain_scale else 1
    return Figure(value, tuple(dict.fromkeys(readings)), () if money else items, certain)
