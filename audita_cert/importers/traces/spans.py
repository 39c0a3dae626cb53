"""A span, whatever file it came from, and the spellings of its ids and times."""

import base64
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal

from audita_check.encoding import SECOND, Json

_HEX = re.compile(r"(0x)?([0-9a-f]+)", re.IGNORECASE)
_BASE64 = re.compile(r"[\w+/-]{11}=|[\w+/-]{22}==", re.ASCII)
_EPOCH = re.compile(r"[0-9]{1,20}(\.[0-9]{1,20})?(e\+?[0-9]{1,2})?", re.IGNORECASE)
_FRACTION = re.compile(r"(?<=:\d\d)[.,](\d+)")
_LATEST = 8 * 10**18
"""In the year 2223. A record holds no time beyond 2^63 nanoseconds."""


@dataclass(eq=False)
class Span:
    trace: str
    id: str
    parent: str
    """Empty for a root."""
    name: str
    start: int
    end: int
    """In nanoseconds since 1970."""
    attributes: dict[str, Json]
    events: list[tuple[str, dict[str, Json]]]
    """The name and attributes of each."""
    service: str
    error: str | None
    """What the span says of its failure, if it failed."""
    dropped: bool
    """The exporter says that it left out attributes or events."""
    timed: bool = True
    """Otherwise the source has no times, and `start` and `end` give only an order."""


def identifier(value: Json, digits: int = 16) -> str:
    """An id as lower-case hex, from hex, `0x` hex, base64 or an integer. Any other id stays as it is."""
    text = "" if value is None else str(value).strip()
    if type(value) is int or (text.isascii() and text.isdigit() and digits < len(text) <= 39 and len(text) != 32):
        # Some languages print the upper half of the range as negative.
        text = f"{int(text) % 16**digits if int(text) < 0 else int(text):0{digits}x}"
    elif _BASE64.fullmatch(text):
        text = base64.urlsafe_b64decode(text.replace("+", "-").replace("/", "_")).hex()
    elif match := _HEX.fullmatch(text):
        lost_zeros = match[1] or len(match[2]) >= digits - 3
        text = match[2].lower().zfill(digits if lost_zeros else 0)
    return text if text.strip("0") else ""


def instant(value: Json) -> int | None:
    """Nanoseconds since 1970, from ISO 8601 text, a pair of seconds and nanoseconds, or a count.

    A count is in seconds, milliseconds, microseconds or nanoseconds: whichever puts it after 1973. Text with no zone
    is taken as UTC.
    """
    if isinstance(value, dict):
        value = [value.get("seconds"), value.get("nanos", 0)]
    if isinstance(value, list) and len(value) == 2 and all(re.fullmatch("[0-9]{1,19}", str(part)) for part in value):
        time = int(value[0]) * SECOND + int(value[1])
    elif _EPOCH.fullmatch(text := str(value).strip()):
        count = Decimal(text)
        time = int(count * next((scale for scale in (SECOND, 10**6, 10**3) if count * scale < 10**20), 1))
    else:
        fraction = _FRACTION.search(text)
        try:
            moment = datetime.fromisoformat(_FRACTION.sub("", text).upper().removesuffix(" UTC"))
            seconds = int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
        except (ValueError, OverflowError):
            return None
        time = seconds * SECOND + (int(fraction[1][:9].ljust(9, "0")) if fraction else 0)
    return time if 0 <= time < _LATEST else None
