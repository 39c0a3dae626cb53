"""Figures outside English: the forms that we read, and the signs of those that we may have misread."""
# ruff: noqa: RUF001

import re
import unicodedata
from collections.abc import Iterator
from fractions import Fraction

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, whose words touch the digits beside them."""

_DIGITS = {digit: value for row in ("〇一二三四五六七八九", "零壹贰叁肆伍陆柒捌玖") for value, digit in enumerate(row)}
_DIGITS |= {digit: value for value, digit in enumerate("영일이삼사오육칠팔구")} | {"两": 2, "兩": 2, "壱": 1, "弐": 2}
_POWERS = {
    sign: 10**power
    for power, signs in {1: "十拾십", 2: "百佰백", 3: "千仟천", 4: "万萬만", 8: "億亿억", 12: "兆조"}.items()
    for sign in signs
}
_PIECE = rf"[0-9]{{1,12}}(?:,[0-9]{{3}}){{0,4}}(?:\.[0-9]{{1,9}})?|[{''.join([*_DIGITS, *_POWERS])}]"
_RUN = re.compile(rf"(?:{_PIECE})(?:(?:(?<=[{''.join(_POWERS)}]) )?(?:{_PIECE})){{0,24}}")
_CURRENCY = re.compile(" ?[円圓元块塊원]")

_LARGE_WORDS = re.compile(
    r"zehn|zwanzig|drei(?:ß|ss)ig|(?:vier|fünf|sech|sieb|acht|neun)zig|hundert|tausend"  # German
    r"|(?:der|veer|vijf|zes|zeven|acht|negen|twin|tach)(?:tien|tig)|honderd|duizend"  # Dutch
    r"|\b(?:treize|quatorze|quinze|dix|vingt|trente|quarante|cinquante|soixante|mille\b)"  # French
    r"|\b(?:trece|catorce|dieci|veint|treinta|cuarenta|cincuenta|se[st]{1,2}[ae]nta|ochenta|noventa|cien\b|mil\b)"
    r"|[cz]i?ent[oa]s\b|\bcien?to\b|quin[ih]?entos|\b(?:treze|dez[aeo]|vinte|trinta|quarenta|cinquenta|oitenta|cem\b)"
    r"|dici\b|\b(?:dici[ao]|venti(?!l)|trent[aou]|quarant[aou]|cinquant|sessant|settant|ottant|novant)|cento|mila\b"
    r"|tjugo|tyve|tjue|(?:tret|fyr|fem|sex|sjut|åt|nit)t[io]o?n?\b|hundr[ae]\b|hundrede|tusen|tusind|halvtreds"
    r"|dzieś|dzies|naście|dwieście|[ćye](?:set|sta)\b(?<!eset)|tysi[ąę]c|\bsto\b|[ai]cet\b|desát|náct|tisíc|\bstě\b"
    r"|kymmen|toista|sata|tuhat|száz|\bezer|húsz|harminc|zeci\b|sprezece|\bsut[ăe]\b|\bmi[ei]\b"
    r"|yirmi|otuz|kırk|\belli\b|altmış|yetmiş|seksen|doksan|\byüz\b|(?:iki|üç|dört|beş|altı|yedi|kiz|kuz|on) ?bin\b"
    r"|puluh|belas\b|ratus\b|ribu\b|juta\b|mươi|mười|trăm|nghìn|ngàn|triệu|\b(?:elfu|mia|hazaa?r|sau)\b"
    r"|дцат|дцят|десят|сорок|девяност|\bсто\b|двест|двіст|[ие]ста\b|с[оі]т\b|т[ыи]сяч|хиляд|\bтыс\b|мл(?:н|рд)|[иі]л[лья]"
    r"|mil+[ij]+[oóõ]+[en](?!s?\b)|millones|millón|milh[ãõ]|mil+[ij]ard|\b(?:mio|mrd|mln|tsd|tys)\b",
    re.IGNORECASE,
)
"""Stems of the numbers above twelve in the languages of Europe, and in Turkish, Malay, Vietnamese and Swahili."""
_KNOWN_LETTERS = ("LATIN", "CYRILLIC", "CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH", "MODIFIER")
_MARKS = ("COMBINING", "VARIATION")
_NATIVE_WORDS = re.compile(
    "열|스물|스무|서른|마흔|쉰|예순|일흔|여든|아흔|じゅう|[ひびぴ]ゃく|[せぜま]ん(?:えん|円)|ジュウ|[ヒビピ]ャク"
)
"""Korean's own tens, and Japanese numbers in kana."""
_ENGLISH = re.compile(r"\b(?:the|and|of|to|is|are|you|your|it|for|with|that|this|what|how|not|by|be|from|at)\b", re.I)
_WORD = re.compile(r"[^\W\d_]{2,}")
_SPLIT = re.compile(r"([0-9]{1,9})(?=( ?[^\W\d_]{1,12}\.?(?: \w{1,3})? ?| ?[$€£¥₹] ?)([0-9]{1,9}))")


def east_asian_numbers(text: str) -> set[Fraction]:
    """`3万5800`, `三万五千八百` and `삼만 오천`. Words that follow may look like digits, so each stretch counts."""
    found = set()
    for run in () if text.isascii() else _RUN.findall(text):
        pieces = re.findall(_PIECE, run)
        for last in range(1, len(pieces) + 1):
            for first in range(last):
                found |= set(_values(pieces[first:last]))
    return found


def in_digits(text: str) -> str:
    """The text with each East Asian number in digits, if it has a digit and a scale, or is plainly money."""

    def spell(match: re.Match[str]) -> str:
        pieces = re.findall(_PIECE, match[0])
        if pieces[0][0].isascii():
            while pieces[-1] in _DIGITS:  # Such as the Korean particle 이.
                pieces.pop()
        elif len(pieces) < 2 or not _CURRENCY.match(text, match.end()):
            return match[0]
        value, *others = _values(pieces)
        if not set(pieces) & set(_POWERS) or value.denominator > 1:
            return match[0]
        return "\ufffc" if others else f"{value}{match[0].rpartition(pieces[-1])[2]}"

    return text if text.isascii() else _RUN.sub(spell, text)


def _values(pieces: list[str]) -> Iterator[Fraction]:
    """The value, and a second where one last digit may be short for the next place down: 三万五 is 35,000."""
    total, group, digits, scale = Fraction(0), Fraction(0), Fraction(0), 1
    for piece in pieces:
        if piece in _DIGITS:
            digits = digits * 10 + _DIGITS[piece]
        elif piece not in _POWERS:
            digits = Fraction(piece.replace(",", ""))
        elif (scale := _POWERS[piece]) < 10**4:
            group, digits = group + (digits or 1) * scale, Fraction(0)
        else:
            total, group, digits = total + ((group + digits) or 1) * scale, Fraction(0), Fraction(0)
    yield total + group + digits
    if scale > 10 and 0 < digits < 10 and pieces[-2] in _POWERS:
        yield total + group + digits * scale / 10


def is_english(text: str) -> bool:
    """Whether nothing suggests another language. A few words, such as a label or a name, suggest none."""
    words = _WORD.findall(text)
    if len(words) < 4:
        return all(word.isascii() for word in words)
    return len(_ENGLISH.findall(text)) * 10 >= len(words)


def scaled(text: str) -> bool:
    """Whether the text starts with a word that may multiply the number before it, and that we do not read."""
    word = re.match(r" ?([^\s\d.,;:!?]+)", text)
    return word is not None and may_spell_a_number(word[1])


def may_spell_a_number(text: str) -> bool:
    """Whether a number above twelve may stand in words that we do not read. In a script that we do not know, it may."""
    if _LARGE_WORDS.search(text) and not (is_english(text) and _ENGLISH.search(text)):
        return True
    if text.isascii():
        return False
    letters = (char for char in set(text) if unicodedata.category(char) in ("Ll", "Lu", "Lo", "Mn", "Mc"))
    unknown = "".join(char for char in letters if not _name(char).startswith(_KNOWN_LETTERS + _MARKS))
    numeric = any(unicodedata.category(char) == "Nl" or char in "廿卅点點半割" for char in set(text))
    word = bool(unknown) and re.search(f"[{unknown}]{{2}}", text)  # One letter, such as μ, is a symbol.
    return bool(word or numeric or _NATIVE_WORDS.search(text))


def _name(char: str) -> str:
    return unicodedata.name(char, "")


def split_numbers(text: str) -> set[Fraction]:
    """What `17 euros 35`, `17€35`, `3k5` and `3 lakh 50 thousand` may come to."""
    found = set()
    for whole, _, part in _SPLIT.findall(text):
        found |= {Fraction(f"{whole}.{part}"), int(whole) + Fraction(int(part), 100)}
        for power in range(len(part), 10):
            found |= {Fraction(int(whole) * 10**power + int(part) * 10**lower) for lower in (0, 3, power - len(part))}
    return found
