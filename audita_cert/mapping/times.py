"""Times as sources write them: in any format, with or without a zone, and no finer than their clock ticks."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from audita_cert.common.values import EPOCH, describe_value
from audita_cert.mapping.values import Cell, Unreadable, as_number
from audita_check.encoding import SECOND
from audita_check.errors import InputError, quoted

MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86400 * SECOND
UNITS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": SECOND, "min": MINUTE, "h": HOUR}
PRESENT_AGE = range(946_684_800 * SECOND, 7_258_118_400 * SECOND)
"""From 2000 to 2200. A number of seconds falls in it in no other unit. An earlier clock was never set."""

_DURATION = re.compile(rf"([+-]?[0-9]{{1,12}}(?:\.[0-9]{{1,9}})?) ?({'|'.join(UNITS)})")
_OFFSET = re.compile(r"(?:UTC|GMT|Z)?(?:([+-])(\d\d?)(?::?([0-5]\d))?)?", re.I)
_FRACTION = re.compile(r"((?<![\d:])\d\d?:\d\d:\d\d|T\d\d:\d\d:\d\d)[.,:](\d+)")
_WRITTEN = re.compile(
    r"(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{1,4}),?[T_ ]\s*(\d\d?):(\d\d)(?::(\d\d))?\s*([AP]M)?\s*([A-Z]*(?:[+-][\d:]+)?)",
    re.ASCII | re.I,
)
_NAMED_MONTH = re.compile(
    r"(?:(?P<day>\d\d?)[- ])?(?P<month>[A-Za-z]{3})[a-z]*[- ](?(day)|(?P<late>\d\d?),? )(?P<year>\d{4})"
)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_FORMAT_HELP = 'give its format under [source], as in time_format = "%d/%m/%Y %H:%M:%S"'


class Style(NamedTuple):
    """What a mapping says about how times are written."""

    format: str = ""
    """A `strptime` format, or the unit of a number."""
    zone: tzinfo | None = None


class Reading(NamedTuple):
    time: int
    tick: int
    """The unit of its last digit."""
    repeat: int = 0
    """In the hour that comes twice as the clocks go back, how much later it may be."""


def read_duration(text: Any, what: str) -> int:
    """A number alone is refused, since a log's times may as well be thought of in seconds as in milliseconds."""
    if not isinstance(text, str) or not (match := _DURATION.fullmatch(text.strip())):
        message = f"{quoted(what)} holds {describe_value(text)}, which is not a length of time"
        raise InputError(message, f'write it like "0.3 s", in one of the units {", ".join(UNITS)}')
    return int(Fraction(match[1]) * UNITS[match[2]])


def read_zone(name: str) -> tzinfo:
    with suppress(ValueError, ZoneInfoNotFoundError, OSError):
        return _fixed_zone(name) or ZoneInfo(name)
    raise InputError(f"there is no time zone {quoted(name)}", 'write it like "Europe/Berlin", "UTC" or "+01:00"')


def _fixed_zone(text: str) -> tzinfo | None:
    """mosquitto_sub writes local time with both a Z and its offset, as in 11:00:00Z+0100."""
    if not text or not (match := _OFFSET.fullmatch(text)):
        return None
    sign, hours, minutes = match.groups("0")
    return timezone(timedelta(hours=int(hours), minutes=int(minutes)) * (-1 if sign == "-" else 1))


def read_time(value: Any, style: Style) -> Reading:
    if isinstance(value, dict):
        return _stamp(value)
    if isinstance(value, str) and style.format not in UNITS and (style.format or ":" in value):
        return _written(" ".join(unicodedata.normalize("NFKC", value).split()), style)
    try:
        # Nobody writes a time with its thousands set off.
        number = Decimal(as_number(value.replace(",", ".") if isinstance(value, Cell) else value))
    except Unreadable:
        raise _no_time(value) from None
    return _counted(number, style.format)


def _no_time(value: Any) -> Unreadable:
    return Unreadable(f"{describe_value(value)} is not a date and time", _FORMAT_HELP)


def _stamp(value: dict[str, Any]) -> Reading:
    """A time as ROS 2, ROS 1 or Foxglove gives it."""
    for whole, part in (("sec", "nanosec"), ("secs", "nsecs"), ("sec", "nsec")):
        if type(value.get(whole)) is int and type(value.get(part)) is int:
            return Reading(value[whole] * SECOND + value[part], 1)
    raise _no_time(value)


def _counted(number: Decimal, unit: str) -> Reading:
    if not (number.is_finite() and -40 < number.adjusted() < 20):
        raise Unreadable("the time is beyond all range", "point `time` at the right value")
    scales = [UNITS[unit]] if unit in UNITS else [UNITS[each] for each in ("s", "ms", "us", "ns")]
    for scale in scales:
        if (time := int(Fraction(number) * scale)) in PRESENT_AGE or unit in UNITS:
            return Reading(time, max(1, int(scale * Fraction(10) ** int(number.as_tuple().exponent))))
    help = 'give its unit under [source], as in time_format = "s", and in `epoch` the time from which it counts'
    raise Unreadable(f"the number {number} is not a time since 1970, in seconds, milliseconds or a finer unit", help)


def _written(text: str, style: Style) -> Reading:
    digits = match[2][:9] if (match := _FRACTION.search(text)) else ""
    bare = _FRACTION.sub(r"\1", text, 1)
    try:
        moment, tick = _by_format(bare, style.format) or _by_shape(bare, text, style.format)
    except ValueError as error:
        raise Unreadable(f"{quoted(text)} is not a date and time: {error}", _FORMAT_HELP) from None
    if moment.tzinfo is None:
        if style.zone is None:
            help = 'say under [source] where its clock was, as in zone = "Europe/Berlin" or zone = "UTC"'
            raise Unreadable(f"the time {quoted(text)} is a local time, with no time zone", help)
        moment = moment.replace(tzinfo=style.zone)
    first, second = ((moment.replace(fold=fold) - EPOCH) // timedelta(microseconds=1) * 1000 for fold in (0, 1))
    if second < first:
        help = 'if that clock does not follow summer time, give its offset instead, as in zone = "+01:00"'
        raise Unreadable(f"there was no {quoted(text)} in {style.zone}, where the clocks went forward then", help)
    return Reading(first + int(digits.ljust(9, "0")), 10 ** (9 - len(digits)) if digits else tick, second - first)


def _by_format(bare: str, format: str) -> tuple[datetime, int] | None:
    """A fraction of a second is read apart, since a spreadsheet may drop it or write it after a comma."""
    whole = re.sub(r"(?<=:%S)[.,:]%f", "", format)
    if format:
        with suppress(ValueError, re.error):
            moment = datetime.strptime(bare, whole)
            if "%f" in whole:  # Its last digits are taken to be the fraction.
                return moment, 10 ** (9 - min(6, len(re.split(r"\D", bare)[-1]) or 3))
            return moment, SECOND if "%S" in whole or "%X" in whole else MINUTE
    return None


def _by_shape(bare: str, text: str, format: str) -> tuple[datetime, int]:
    """Only a shape that has one meaning: the year first, the month by name, or day.month.year."""
    if (named := _NAMED_MONTH.match(bare)) and (name := named["month"].lower()) in _MONTHS:
        bare = f"{named['year']}-{_MONTHS.index(name) + 1}-{named['day'] or named['late']}{bare[named.end() :]}"
    if not (match := _WRITTEN.fullmatch(bare)):
        raise ValueError(f"it does not have the format {quoted(format)}" if format else "its format is not a known one")
    first, mark, month, last, hour, minute, second, half, zone = match.groups("")
    if len(first) != 4 and not (mark == "." and len(last) == 4):
        cause = f"does not have the format {quoted(format)}" if format else "may have the day or the month first"
        raise Unreadable(f"the time {quoted(text)} {cause}", _FORMAT_HELP)
    if (fixed := _fixed_zone(zone)) is None and zone:
        raise Unreadable(f"the zone of {quoted(text)} is an abbreviation", "end `time_format` with it, and give `zone`")
    year, day = (first, last) if len(first) == 4 else (last, first)
    hours = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour)
    moment = datetime(int(year), int(month), int(day), hours, int(minute), int(second or 0), tzinfo=fixed)
    return moment, SECOND if second else MINUTE
