"""Values as sources spell them: JSON payloads, the cells of a table, and the numbers and truths in either."""

import json
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from audita_cert.common.values import describe_value
from audita_check.errors import InputError, quoted

Number = int | Decimal
_PLAIN = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?")
_EITHER_WAY = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
"""One thousand and more to some readers, and a little over one to others."""
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9][0-9]{0,2}(?:[,\s'\u2019][0-9]{3})+(?:\.[0-9]*)?"),
    ",": re.compile(r"[+-]?[1-9][0-9]{0,2}(?:[.\s'\u2019][0-9]{3})+(?:,[0-9]*)?"),
}
_TRUTHS = {
    **dict.fromkeys(("true", "1", "yes", "y", "on", "wahr", "ja", "vrai", "oui", "verdadero", "vero", "waar"), True),
    **dict.fromkeys(("false", "0", "no", "n", "off", "falsch", "nein", "faux", "non", "falso", "onwaar"), False),
}


class Unreadable(InputError):
    """One value of one message cannot be used. The rest of the source still can."""


class Absent(Unreadable):
    """A message lacks what a template asks for."""


class Cell(str):
    """The text of a table's cell. It has no type of its own, and its letter case means nothing."""

    decimal: str | None = None
    """The table's decimal mark, where that is known."""


class Row(dict[str, Any]):
    """A row of a table, by the `column_key` of each heading. It has no item for an empty cell."""


def folded(text: str) -> str:
    """Without letter case, spacing, and the wide forms that East Asian systems write."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def column_key(heading: str) -> str:
    """Letter case and spacing do not tell columns apart, and `a.b` is the column that the pointer /a/b means."""
    return re.sub("[ _]", "", folded(heading)).replace(".", "/").removeprefix("/")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A member that is given twice, with two values, has neither."""
    members = dict(pairs)
    if len(members) < len(pairs):
        members |= {key: None for key, value in pairs if value != members[key]}
    return members


JSON = json.JSONDecoder(object_pairs_hook=_unique, parse_float=Decimal, parse_constant=lambda _: None, strict=False)


def decode_payload(payload: bytes | str) -> Any:
    """JSON with exact numbers, or else the text itself, or else nothing."""
    try:
        text = payload if isinstance(payload, str) else payload.decode()
    except UnicodeDecodeError:
        return None
    try:
        return JSON.decode(text.removeprefix("\ufeff"))
    except (ValueError, ArithmeticError, RecursionError):
        return text


def _with_mark(text: str, mark: str) -> Decimal | None:
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    if _GROUPED[mark].fullmatch(text):
        text = re.sub(rf"[^0-9+\-{mark}]", "", text)
    if mark == ",":
        text = text.translate(str.maketrans(",.", ".,"))
    return Decimal(text) if _PLAIN.fullmatch(text) else None


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that these cells show to be decimal marks: 1,5 shows one, and 1,500 does not."""
    marks: set[str] = set()
    for cell in cells:
        readings = [mark for mark in ".," if _with_mark(cell, mark) is not None]
        if len(readings) == 1:
            marks.update(readings)
    return marks


def as_number(value: Any) -> Number:
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        return value
    if isinstance(value, Cell):
        if value.decimal is None and _EITHER_WAY.fullmatch(folded(value)):
            help = 'say which it is under [source], with decimal = "." or decimal = ","'
            raise InputError(f"in {quoted(value)} the mark may set off decimals or thousands", help)
        for mark in (value.decimal or "") + ".,":
            if (number := _with_mark(value, mark)) is not None:
                return number
    elif isinstance(value, str) and _PLAIN.fullmatch(value.strip()):
        return Decimal(value)
    raise Unreadable(f"{describe_value(value)} is not a number", "correct the mapping, or the source")


def as_truth(value: Any) -> bool:
    if isinstance(value, int | Decimal) and value in (0, 1):
        return bool(value)
    if isinstance(value, str) and (truth := _TRUTHS.get(folded(value))) is not None:
        return truth
    help = 'list its spellings in the field\'s `values`, as in values = { "came" = true, "went" = false }'
    raise Unreadable(f"{describe_value(value)} is neither true nor false", help)


def as_text(value: Any) -> str:
    """An identifier in a payload is often a number."""
    if isinstance(value, dict | list):
        raise Unreadable(f"{describe_value(value)} is not one value", "point at a text or a number")
    return value if isinstance(value, str) else str(value).lower() if isinstance(value, bool) else str(value)
