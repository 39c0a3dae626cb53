"""The events that an import is made of, and the reader of event files (JSON Lines)."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import lru_cache
from sys import intern
from types import MappingProxyType
from typing import NoReturn

from audita_cert.common.progress import stage
from audita_cert.common.spelling import suggest
from audita_cert.common.values import describe_value, parse_time
from audita_check.encoding import SECOND, Json
from audita_check.errors import InputError, quoted


@dataclass(frozen=True, slots=True)
class PrincipalEvent:
    place: str
    """Where an error should point, such as a file and line."""
    name: str
    roles: Sequence[str]
    organisation: str | None = None


@dataclass(slots=True)
class MessageEvent:
    """Nothing changes one. It is not frozen only because that takes four times as long to make."""

    place: str
    id: str | None
    time: int
    """Nanoseconds since 1970."""
    author: str
    kind: str
    fields: Mapping[str, object]
    """Every field of the kind. One that the source did not capture is None, and stays unknown."""
    to: Sequence[str] = ()
    cites: Sequence[str] = ()
    inferred: bool = False
    """Whether the citations were worked out afterwards."""
    pins: Mapping[str, str] = field(default_factory=dict)
    saw: Sequence[str] = ()
    """What its author had before it, where nothing shows that it was used."""


@dataclass(frozen=True, slots=True)
class ReceiptEvent:
    place: str
    message: str
    time: int
    by: str
    missed: Sequence[str] = ()
    """The kinds of which its receiver may have sent or received more, just before, than the source shows."""


@dataclass(frozen=True, slots=True)
class ToleranceEvent:
    """Every time in the source may be wrong by so much, either way."""

    place: str
    nanoseconds: int


@dataclass(frozen=True, slots=True)
class StartEvent:
    """The source is whole from this time, and not only from its first message."""

    place: str
    time: int


Event = PrincipalEvent | MessageEvent | ReceiptEvent | ToleranceEvent | StartEvent

_KEYS = {
    "principal": (("principal",), ("role", "roles", "organisation")),
    "tolerance": (("tolerance",), ()),
    "begins": (("begins",), ()),
    "receipt": (("receipt", "time", "by"), ()),
    "message": (("time", "from", "kind"), ("id", "fields", "to", "cites", "saw", "inferred", "pins")),
}
"""For each sort of event, the keys that it must have and those that it may."""
_NO_PINS: Mapping[str, str] = MappingProxyType({})
_UNITS = {"ms": SECOND // 1000, "s": SECOND, "min": 60 * SECOND, "h": 3600 * SECOND}
_DURATION = re.compile(rf"([0-9]{{1,6}}(?:\.[0-9]{{1,9}})?) ?({'|'.join(_UNITS)})")
USUAL_CHARACTERS, MOST_CHARACTERS = 2**11, 2**24
"""In one event. The recorder would not take more in its fields."""
_FILLER = re.compile(r"(?:[\s\ufeff\x1a,\]]++|\[{1,100}+(?!\[)|(?:#|//|```).*)*+")
"""What may stand between events: blank space, comments, code fences, and the punctuation of a JSON array."""


def _unique(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    if len(value := dict(pairs)) < len(pairs):
        key = next(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)
        raise InputError(f"the key {quoted(key)} appears twice in one object", "keep the one that is meant")
    return value


def _not_finite(text: str) -> NoReturn:
    raise InputError(f"{text} is not a number that can be recorded", "give a finite number")


_DECODER = json.JSONDecoder(
    object_pairs_hook=_unique, parse_float=Decimal, parse_int=Decimal, parse_constant=_not_finite
)
_SKIMMER = json.JSONDecoder(object_pairs_hook=len, parse_float=len, parse_int=len)


def read_events(text: str, source: str) -> Iterator[Event]:
    """The events of a file. One may run over several lines."""
    offset, line, counted = 0, 1, 0
    show = stage("Reading lines")
    lines = text.count("\n") + 1 if show else 0
    while (offset := _FILLER.match(text, offset).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, offset), offset
        place = f"{source}:{line}"
        if show:
            show(line, lines)
        try:
            value, offset = _decode(text, offset, line)
            event = _event(value, place)
        except InputError as error:
            raise InputError(error.message, error.help, place) from None
        yield event


def _decode(text: str, offset: int, line: int) -> tuple[Json, int]:
    help = "write one JSON object on each line, with keys and text in straight double quotes and no comma at the end"
    try:
        try:
            value, length = _DECODER.raw_decode(text[offset : offset + USUAL_CHARACTERS])
        except json.JSONDecodeError:
            _require_short(text, offset)
            return _DECODER.raw_decode(text, offset)
        return value, offset + length
    except json.JSONDecodeError as error:
        spot = f"column {error.colno}" if error.lineno == line else f"line {error.lineno}; is a bracket left open?"
        cause = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
        raise InputError(f"the event is not valid JSON: {cause} at {spot}", help) from None
    except (RecursionError, InvalidOperation):
        raise InputError("the event nests too deeply, or holds a number beyond all range", help) from None


def _require_short(text: str, offset: int) -> None:
    """Find the end of an event with a decoder that keeps little. It is shown no more than an event may take."""
    length = USUAL_CHARACTERS
    while length < MOST_CHARACTERS:
        length = min(8 * length, MOST_CHARACTERS)
        try:
            _SKIMMER.raw_decode(text[offset : offset + length])
            return
        except json.JSONDecodeError as error:
            cut = error.pos > length - 20 or error.msg.startswith("Unterminated")
            if not cut or offset + length >= len(text):  # The real decoder says what is wrong.
                return
    help = "record a digest of bulky content, and check that its brackets and quotes are closed"
    raise InputError(f"the event is longer than {MOST_CHARACTERS} characters", help)


@lru_cache(256)
def _sort(*given: str) -> str:
    """The sort of event that has these keys."""
    sort = max(_KEYS, key=lambda sort: (sort in given, sum(key in given for keys in _KEYS[sort] for key in keys)))
    required, optional = _KEYS[sort]
    for key in given:
        if key not in (*required, *optional):
            known = (*required, *optional, *(["tolerance"] if len(given) == 1 else []))
            raise InputError(f"a {sort} has no key {quoted(key)}", suggest(key, known, "keys"))
    for key in required:
        if key not in given:
            raise InputError(f"the {sort} lacks {quoted(key)}", f"a {sort} needs {', '.join(map(quoted, required))}")
    return sort


def _event(value: Json, place: str) -> Event:
    if type(value) is not dict:
        help = "write one object, in curly brackets, on each line"
        raise InputError(f"an event is a JSON object, and this is {describe_value(value)}", help)
    sort = _sort(*value)
    if sort == "begins":
        return StartEvent(place, parse_time(_text(value, "begins")))
    if sort == "tolerance":
        return ToleranceEvent(place, _duration(value["tolerance"]))
    if sort == "principal":
        roles = [*_texts(value, "role"), *_texts(value, "roles")]
        if not roles:
            raise InputError('the principal lacks "role"', "give it one of the registry's roles, or a list of them")
        organisation = None if value.get("organisation") is None else _text(value, "organisation")
        return PrincipalEvent(place, _text(value, "principal"), roles, organisation)
    if type(value["time"]) is not str:
        raise InputError(f'"time" holds {describe_value(value["time"])}', 'write it like "2026-03-02T10:00:00.250Z"')
    time = parse_time(value["time"])
    if sort == "receipt":
        return ReceiptEvent(place, _text(value, "receipt"), time, _text(value, "by"))
    fields, pins = _optional(value, "fields", dict, "an object"), _optional(value, "pins", dict, "an object")
    for key in fields:
        if fields[key] is None:
            raise InputError(
                f"the field {quoted(key)} is null", "give it a value of the type that the registry declares"
            )
    return MessageEvent(
        place,
        None if value.get("id") is None else _text(value, "id"),
        time,
        intern(_text(value, "from")),
        intern(_text(value, "kind")),
        {intern(key): each for key, each in fields.items()},
        _texts(value, "to"),
        _texts(value, "cites"),
        _optional(value, "inferred", bool, "true or false"),
        {key: _text(pins, key) for key in pins} if pins else _NO_PINS,
        _texts(value, "saw"),
    )


def _duration(value: Json) -> int:
    """A number alone is refused, since a log's times may as well be thought of in seconds as in milliseconds."""
    if type(value) is not str or not (match := _DURATION.fullmatch(value)):
        message = f'"tolerance" holds {describe_value(value)}, which is not a length of time'
        raise InputError(message, f'write it like "0.3 s", in one of the units {", ".join(_UNITS)}')
    return math.ceil(Fraction(match[1]) * _UNITS[match[2]])


def _name(value: Json, key: str) -> str:
    """A whole number may serve as a name."""
    if type(value) is Decimal and str(value).isdigit():
        return str(value)
    if type(value) is not str:
        raise InputError(f"{quoted(key)} must hold text, and holds {describe_value(value)}", "put the text in quotes")
    return value


def _text(event: Json, key: str) -> str:
    return value if type(value := event[key]) is str else _name(value, key)


def _texts(event: Json, key: str) -> Sequence[str]:
    """A long log is held in memory, so equal names are one object, and so are all empty lists."""
    if (value := event.get(key)) is None or value == []:
        return ()
    return [intern(_name(item, key)) for item in (value if type(value) is list else [value])]


def _optional(event: Json, key: str, kind: type, wanted: str) -> Json:
    if (value := event.get(key)) is None:
        return kind()
    if type(value) is not kind:
        raise InputError(f"{quoted(key)} holds {describe_value(value)}", f"it must be {wanted}, or be left out")
    return value
