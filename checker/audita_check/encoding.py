"""Encodings (spec/encoding.md). Every value has one spelling, so no two readers can see different content."""

import binascii
import hashlib
import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from fractions import Fraction
from typing import Any, NoReturn, TypeAlias, TypeVar

from audita_check.errors import Rejected, quoted

Json: TypeAlias = Any
T = TypeVar("T")

MAX_FILE_BYTES = 512 * 2**20
MAX_DEPTH = 100
MAX_INTEGER = 2**53 - 1
NAME = re.compile(r"[^\x00-\x20\x7f-\xa0@][^\x00-\x20\x7f-\xa0]{0,127}")
"""Kinds, fields, roles and the other names of a registry."""
SECOND = 10**9

_NATURAL = re.compile(r"0|[1-9][0-9]{0,18}")
_DECIMAL = re.compile(r"(?!-0$)-?(0|[1-9][0-9]{0,39})(\.[0-9]{0,39}[1-9])?")
_RATIO = re.compile(r"-?[1-9][0-9]{0,39}/[1-9][0-9]{0,39}")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_NESTING = frozenset([dict, list])
_KINDS = {dict: "an object", list: "a list", str: "text", int: "an integer", bool: "true or false"}


def _unique(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    result = dict(pairs)
    if len(result) != len(pairs):
        raise Rejected("E2", "a JSON object has the same key twice")
    return result


def _no_float(text: str) -> NoReturn:
    raise Rejected("E3", f"the JSON number {quoted(text)} is not an integer")


def _integer(text: str) -> int:
    if len(text) > 17 or text == "-0" or abs(value := int(text)) > MAX_INTEGER:
        raise Rejected("E3", f"the JSON number {quoted(text)} is not an integer within 2^53")
    return value


_DECODER = json.JSONDecoder(
    object_pairs_hook=_unique, parse_float=_no_float, parse_constant=_no_float, parse_int=_integer
)
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True, check_circular=False)


def parse(data: bytes | str) -> Json:
    """Read strict JSON: UTF-8, no repeated key, no float, bounded in size and depth."""
    if len(data) > MAX_FILE_BYTES:
        raise Rejected("E6", f"the file is larger than {MAX_FILE_BYTES} bytes")
    try:
        text = data if isinstance(data, str) else data.decode("utf-8-sig")
        value = _DECODER.decode(text)
        if _SURROGATE.search(text):
            _ENCODER.encode(value).encode()  # Fails on half a surrogate pair.
    except ValueError as error:
        raise Rejected("E1", f"not JSON in UTF-8: {error}") from None
    except RecursionError:
        raise Rejected("E6", f"JSON nests deeper than {MAX_DEPTH} levels") from None
    if text.count("[") + text.count("{") > MAX_DEPTH:
        _check_depth(value)
    return value


def _check_depth(value: Json) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        inside = (node.values() if type(node) is dict else node for node in level if type(node) in _NESTING)
        level = [child for children in inside for child in children if type(child) in _NESTING]
        if not level:
            return
    raise Rejected("E6", f"JSON nests deeper than {MAX_DEPTH} levels")


def canonical(value: Json) -> str:
    """The RFC 8785 form of a value that holds no floats."""
    text = _ENCODER.encode(value)
    if text.isascii() or max(text) <= "\uffff":
        return text
    # Keys sort by UTF-16 code unit, which differs from Python's order only above U+FFFF.
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: key.encode("utf-16-be"))
        return "{" + ",".join(f"{_ENCODER.encode(key)}:{canonical(value[key])}" for key in keys) + "}"
    return "[" + ",".join(map(canonical, value)) + "]" if isinstance(value, list | tuple) else text


def expect(value: Json, kind: type[T], rule: str, what: str) -> T:
    """Require exactly this JSON type: `true` is not an integer."""
    if type(value) is not kind:
        raise Rejected(rule, f"{what} must be {_KINDS[kind]}")
    return value


def expect_list(value: Json, kind: type[T], rule: str, what: str) -> list[T]:
    if type(value) is not list or any(type(item) is not kind for item in value):
        raise Rejected(rule, f"{what} must be a list in which each item is {_KINDS[kind]}")
    return value


def members(value: Json, required: Iterable[str], rule: str, what: str, optional: Iterable[str] = ()) -> Json:
    """Require an object with these keys and no others."""
    keys, needed = expect(value, dict, rule, what).keys(), set(required)
    if keys != needed:
        for key in sorted(needed - keys):
            raise Rejected(rule, f"{what} lacks {quoted(key)}")
        for key in sorted(keys - needed - set(optional)):
            raise Rejected(rule, f"{what} has an unknown member {quoted(key)}")
    return value


def b64(data: bytes) -> str:
    return binascii.b2a_base64(data, newline=False).decode()


def unb64(text: Json, size: int | None = None) -> bytes:
    try:
        data = binascii.a2b_base64(expect(text, str, "E4", "a base64 value"))
    except ValueError:
        data = b""
    if b64(data) != text or size not in (None, len(data)):
        raise Rejected("E4", f"{quoted(text)} is not canonical base64" + (f" of {size} bytes" if size else ""))
    return data


def digest(text: str) -> str:
    """SHA-256 of the UTF-8 bytes, in base64."""
    return b64(hashlib.sha256(text.encode()).digest())


def natural(text: Json) -> int:
    """A count, an index or a time in nanoseconds, written as digits."""
    if type(text) is not str or not _NATURAL.fullmatch(text) or (value := int(text)) >= 2**63:
        raise Rejected("E5", f"{quoted(str(text))} is not a whole number below 2^63 in plain digits")
    return value


def number(text: Json, *, ratio: bool = False) -> Fraction:
    """An exact decimal, or where `ratio` allows it, a fraction in lowest terms that no decimal equals."""
    if type(text) is str:
        if _DECIMAL.fullmatch(text):
            whole, _, decimals = text.partition(".")
            return Fraction(int(whole + decimals), 10 ** len(decimals))
        if ratio and _RATIO.fullmatch(text) and spell(Fraction(text)) == text:
            return Fraction(text)
    raise Rejected("E5", f"{quoted(str(text))} is not an exact number in its shortest form")


def spell(value: Fraction) -> str:
    """The text that `number` reads as this value."""
    if value.denominator == 1:
        return str(value.numerator)
    if 10**40 % value.denominator:
        return f"{value.numerator}/{value.denominator}"
    whole, part = divmod(abs(value.numerator) * 10**40 // value.denominator, 10**40)
    return f"{'-' if value < 0 else ''}{whole}.{part:040}".rstrip("0")


def timestamp(nanoseconds: int) -> str:
    seconds, part = divmod(min(nanoseconds, 2**63), SECOND)
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S}.{part:09}".rstrip("0").rstrip(".") + "Z"
