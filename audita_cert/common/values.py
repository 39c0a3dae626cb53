"""From Python values and dates to the exact forms that are signed, and back to words for people."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from audita_cert.common.spelling import suggest
from audita_check.encoding import SECOND, Json, b64, number, spell
from audita_check.errors import InputError, Rejected, quoted
from audita_check.record.entries import SALT_BYTES
from audita_check.registry.declarations import Kind
from audita_check.registry.expressions import LISTS, Field

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TIME = re.compile(
    r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?:(:\d\d)(?:[.,](\d+))?)? ?(Z|UTC|[+-]\d\d(?::?[0-5]\d)?)?", re.ASCII | re.I
)
_USUAL_TIME = re.compile(r"([-0-9]{10}T\d\d:\d\d:\d\d)\.(\d{1,9})(Z|[+-]\d\d:\d\d)", re.ASCII)
_PLAIN_NUMBERS = {("number", Decimal), ("number", float)}
_PLAIN_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,39})(?:\.0*)?|(-?(?:0|[1-9][0-9]{0,39})\.[0-9]{0,39}[1-9])0*")
"""A number whose signed form is its own text, less any zeros after the point. Most are, and need no arithmetic."""
_WANTED = {
    "bool": ("true or false", "write true or false, without quotes"),
    "text": ("text", "put the value in quotes"),
    "number": ("a number", "write a plain number, without quotes or a unit"),
    "time": ("a time", 'write it like "2026-03-02T10:00:00Z"'),
    "texts": ("a list of text", 'write it like ["a", "b"]'),
    "numbers": ("a list of numbers", "write it like [1, 2.5]"),
}


def parse_time(text: str) -> int:
    """Nanoseconds since 1970, from an RFC 3339 date and time."""
    if usual := _USUAL_TIME.fullmatch(text):  # The lines of a log share their seconds.
        with suppress(InputError):
            return _whole_second(usual[1] + usual[3]) + int(usual[2].ljust(9, "0"))
    example = 'write it like "2026-03-02T10:00:00.250Z" or "2026-03-02T11:00:00.250+01:00"'
    if not (match := _TIME.fullmatch(text.strip())):
        raise InputError(f"{quoted(text)} is not a date and time", example)
    day, minute, second, fraction, zone = match.groups("")
    if not zone:
        raise InputError(f"the time {quoted(text)} has no time zone", "add Z for UTC, or an offset such as +01:00")
    if len(fraction.rstrip("0")) > 9:
        raise InputError(f"the time {quoted(text)} is finer than a nanosecond", "round it to nine decimals")
    try:
        moment = datetime.fromisoformat(f"{day}T{minute}{second}{zone if zone[0] in '+-' else 'Z'}")
    except ValueError as error:
        raise InputError(f"{quoted(text)} is not a date and time: {error}", example) from None
    return _nanoseconds(moment) + int(fraction[:9].ljust(9, "0"))


@lru_cache(16)
def _whole_second(text: str) -> int:
    return parse_time(text)


def _nanoseconds(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(microseconds=1) * 1000


def format_time(time: int) -> str:
    seconds, rest = divmod(time, SECOND)
    fraction = f"{rest:09}".rstrip("0").ljust(3, "0")
    return f"{EPOCH + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%S}.{fraction}Z"


def is_text(value: object) -> bool:
    """Whether this is a string that UTF-8 can hold."""
    return isinstance(value, str) and (value.isascii() or not re.search("[\ud800-\udfff]", value))


def _decimal(value: int | float | Decimal | Fraction, what: str) -> str:
    """A float counts as the shortest decimal that prints it."""
    exact = Decimal(str(value)) if isinstance(value, float) else value
    vast = isinstance(exact, Decimal) and not (exact.is_finite() and (not exact or abs(exact.adjusted()) <= 40))
    try:
        if not vast:
            number(text := spell(Fraction(exact or 0)))
            return text
    except (Rejected, ValueError):
        pass
    raise InputError(f"{what} is not a decimal with at most 40 digits on each side of the point", "round it")


def _encode(field: Field, type: str, value: object, what: str) -> Json:
    if type in LISTS and isinstance(value, list | tuple):
        return [_encode(field, LISTS[type], item, what) for item in value]
    if (type == "bool" and isinstance(value, bool)) or (type == "text" and is_text(value)):
        return value
    if type == "time" and isinstance(value, str):
        value = Fraction(parse_time(value), SECOND)
    elif type == "time" and isinstance(value, datetime) and value.utcoffset() is not None:
        value = Fraction(_nanoseconds(value), SECOND)
    numeric = type in ("number", "time") and not isinstance(value, bool)
    if numeric and isinstance(value, int | float | Decimal | Fraction):
        return _decimal(value, what)
    wanted, help = _WANTED[field.type]
    unit = f"; the registry declares it in {field.unit}" if field.unit else ""
    raise InputError(f"{what} must be {wanted}, and holds {describe_value(value)}", help + unit)


def is_signed_number(value: object) -> bool:
    """Whether the checker's `number` reads it. This takes a third of the time."""
    plain = _PLAIN_NUMBER.fullmatch(value) if type(value) is str else None
    return plain is not None and value in plain.groups()


def encode_field(kind: str, field: Field, value: object) -> Json:
    sort = field.type, type(value)
    if sort == ("bool", bool) or (sort == ("text", str) and is_text(value)):
        return value
    if sort in _PLAIN_NUMBERS and (plain := _PLAIN_NUMBER.fullmatch(str(value))):
        return plain[1] or plain[2]
    return _encode(field, field.type, value, f"the field {quoted(field.name)} of {quoted(kind)}")


def salted(values: Mapping[str, Json]) -> Json:
    """The opening of fields that are in their signed form."""
    return {key: [b64(os.urandom(SALT_BYTES)), value] for key, value in values.items()}


def describe_value(value: object) -> str:
    if isinstance(value, str):
        return f"the text {quoted(value, 40)}" if is_text(value) else "text with half of a surrogate pair"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, datetime):
        return "a date" if value.utcoffset() is not None else "a date with no time zone"
    return "a list" if isinstance(value, list | tuple) else "an object" if isinstance(value, dict) else "a number"


def make_opening(name: str, kind: Kind, values: Mapping[str, object]) -> Json:
    """Every field of a kind, in its signed form, each with a fresh salt. Only a custodian may give None: unknown."""
    for key in values:
        if key not in kind.fields:
            raise InputError(f"{quoted(name)} has no field {quoted(key)}", suggest(key, kind.fields, "fields"))
    encoded = {}
    for key, field in kind.fields.items():
        if key not in values:
            message = f"the field {quoted(key)} of {quoted(name)} is missing"
            raise InputError(message, f"add it: it is {_WANTED[field.type][0]}")
        encoded[key] = None if values[key] is None else encode_field(name, field, values[key])
    return salted(encoded)
