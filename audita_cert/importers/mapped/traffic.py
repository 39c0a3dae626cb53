"""The reader of MQTT traffic that `mosquitto_sub -F %j` or `-F %J` has saved."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import webencodings

from audita_cert.common.files import read_bytes
from audita_cert.common.progress import stage
from audita_cert.importers.mapped.entries import Contents, Entry, Warn
from audita_cert.mapping.reading import located
from audita_cert.mapping.routes import Source
from audita_cert.mapping.times import Reading, Style, read_time
from audita_cert.mapping.values import JSON, decode_payload
from audita_check.errors import InputError

NOT_JSON = object()
"""The `raw` of an entry that stands for the empty line which `-F %J` writes for a payload that is not JSON."""
_BETWEEN = re.compile(r"[\s\ufeff\x1a,\[\]]*+")
_REFUSED = re.compile(r"Error: Message payload is not valid JSON on topic (.+)\.")
_COMMENTARY = re.compile(r"#|//|```|Timed out|Subscribed \(|Client \S+ (sending|received) (?!CONNECT|CONNACK)")
"""Any other text, such as an error or a second connection, may mean that something was missed."""
_SAVE = "save the traffic with: mosquitto_sub -F %j -q 1 -t '#'"


class _Item(NamedTuple):
    line: int
    offset: int
    value: Any
    """A message, the text of a line that is none, or `NOT_JSON`."""


def read_traffic(path: Path, name: str, source: Source, warn: Warn) -> Contents:
    # With -F %j a binary payload is written as it is, so a byte that is not UTF-8 spoils only its own message.
    text = webencodings.decode(read_bytes(path), "utf-8")[0].replace("\r\n", "\n").replace("\r", "\n")
    entries: list[Entry] = []
    untimed: list[Entry] = []
    retained, embeds_json = 0, False
    show, lines = stage("Reading lines"), text.count("\n") + 1
    for line, offset, value in _items(text):
        place = f"{name}:{line}"
        if show:
            show(line, lines)
        if isinstance(value, dict):
            with located(f"{path}:{line}"):
                at = _time(value, source)
            embeds_json |= isinstance(value.get("payload"), dict | list)
            if value.get("retain") in (1, "1", "true"):  # It was published before the capture, at a time unknown.
                retained += 1
                # A broker sends these to whoever has just subscribed, so the capture may have been broken off.
                untimed += [Entry(place, None, None, at)] * (not any(map(_is_unknown, untimed)))
                continue
            if entries:  # These came at some time since the message before.
                since = entries[-1].at.time
                entries += (each._replace(at=at, early=max(0, at.time - since)) for each in untimed)
                for each in list(filter(_is_unknown, untimed))[:1]:
                    warn(f"{each.place} shows a break in the capture, so what was published about then is left open")
            entries.append(Entry(place, value["topic"], offset, at))
            untimed = []
        elif value is NOT_JSON:
            untimed.append(Entry(place, None, NOT_JSON, Reading(0, 1)))
        elif not _COMMENTARY.match(value):
            untimed.append(
                Entry(place, refused[1] if (refused := _REFUSED.match(value)) else None, None, Reading(0, 1))
            )
    if untimed and _is_unknown(untimed[-1]):
        warn(f"{untimed[-1].place} shows a break, so the capture is taken to end before it")
    if retained:
        warn(f"{name}: {retained} retained messages are left out, since nothing says when they were published")
    entries = [entry for entry in entries if embeds_json or entry.raw is not NOT_JSON]
    return Contents(entries, lambda offset: None if offset is None else _payload(JSON.raw_decode(text, offset)[0]))


def _is_unknown(entry: Entry) -> bool:
    return entry.topic is None and entry.raw is None


def _items(text: str) -> Iterator[_Item]:
    """A message may run over several lines, as with --pretty."""
    offset, line = 0, 1
    while (start := _BETWEEN.match(text, offset).end()) < len(text):  # type: ignore[union-attr]
        line += (breaks := text.count("\n", offset, start))
        if breaks > 1:
            yield _Item(line - 1, start, NOT_JSON)
        try:
            value, offset = JSON.raw_decode(text, start) if text[start] == "{" else (None, start)
        except (ValueError, ArithmeticError, RecursionError):
            value = None
        if value is None:
            offset = end if (end := text.find("\n", start)) >= 0 else len(text)
            value = text[start:offset]
        yield _Item(line, start, value)
        line += text.count("\n", start, offset)


def _time(message: dict[str, Any], source: Source) -> Reading:
    if not isinstance(message.get("topic"), str) or message.get("tst") is None:
        raise InputError('the message lacks its "topic", or its time in "tst"', _SAVE)
    return read_time(message["tst"], Style(zone=source.style.zone))


def _payload(message: dict[str, Any]) -> Any:
    """-F %j gives the payload's bytes as text, and -F %J gives what they say. Its length tells which this is."""
    payload, length = message.get("payload"), message.get("payloadlen")
    if payload is None:
        return "" if length == 0 else None
    if not isinstance(payload, str):
        return payload
    if "\ufffd" in payload:
        return None
    size = len(payload.encode(errors="replace"))
    if isinstance(length, int) and length > size and not payload.lstrip().startswith(("{", "[")):
        return payload if length >= size + len('""') else None
    return decode_payload(payload)
