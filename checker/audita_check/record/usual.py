"""A quicker way to see that a message or a receipt meets R2, where all its texts are plain ASCII, as most are.

`entries.py` states the rule. This accepts only what that accepts, and is tested against it. It refuses nothing: a
statement that it does not recognise is read there.
"""

import json
import re

from audita_check.encoding import Json

_PLAIN = r"[ !#-\[\]-~]"
"""A character that canonical JSON writes as itself. It is never a quotation mark."""
_TEXT = f'"{_PLAIN}*"'
_LABEL = f'"{_PLAIN}{{1,200}}"'
_NAME = r'"(?!@)[!#-\[\]-~]{1,128}"'
_HASH = '"[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]="'
_COUNT = "(?:0|[1-9][0-9]{0,14})"
_DIGITS = '"(?:[1-8][0-9]{18}|[1-9][0-9]{0,17}|0)"'


def _list(item: str) -> str:
    return rf"\[(?:{item}(?:,{item})*)?\]"


def _object(name: str, key: str, value: str) -> str:
    """Each member must hold two texts: `_is_sorted` counts on that."""
    return rf"(?P<{name}>\{{(?:{key}:{value}(?:,{key}:{value})*)?\}})"


def _statement(members: dict[str, str]) -> re.Pattern[str]:
    return re.compile(r"\{" + ",".join(f'"{key}":{members[key]}' for key in sorted(members)) + r"\}")


_COMMON = {
    "attempts": r"\[\]",
    "author": _LABEL,
    "clock": _DIGITS,
    "earliest": f"(?:null|{_DIGITS})",
    "format": "2",
    "journal": _LABEL,
    "kind": _NAME,
    "latest": _object("latest", f'(?:{_NAME}|"@governance"|"@hole"|"@deaf")', rf"\[{_COUNT},{_DIGITS}\]"),
    "log": _LABEL,
    "prev": f"(?:null|{_HASH})",
    "registry": _HASH,
    "seq": _COUNT,
    "waited": _DIGITS,
}
_RECEIPT = _statement(_COMMON | {"type": '"receipt"', "message": _HASH, "sender": _LABEL})
_MESSAGE = _statement(
    _COMMON
    | {
        "type": '"message"',
        "cites": _list(_HASH),
        "fields": _HASH,
        "inferred": "(?:true|false)",
        "name": f"(?:null|{_LABEL})",
        "pins": _object("pins", _TEXT, _TEXT),
        "to": _list(_LABEL),
    }
)
_DECODER = json.JSONDecoder()


def read_usual(text: str) -> Json | None:
    """The statement, or None if it is not of the usual form."""
    if not (match := _MESSAGE.fullmatch(text) or _RECEIPT.fullmatch(text)):
        return None
    statement = _DECODER.raw_decode(text)[0]
    if not _is_sorted(statement["latest"], match["latest"]):
        return None
    if statement["type"] == "receipt":
        return statement
    to, cites = statement["to"], statement["cites"]
    distinct = len(set(to)) == len(to) and len(set(cites)) == len(cites)
    return statement if distinct and _is_sorted(statement["pins"], match["pins"]) else None


def _is_sorted(members: Json, text: str) -> bool:
    """Whether an object's keys were written in order, and each once. Each member has four quotation marks."""
    return list(members) == sorted(members) and text.count('"') == 4 * len(members)
