"""The JSON documents in a file, which may be gzipped, and may be OTLP's protobuf."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress

from audita_cert.common.files import decode_text
from audita_cert.common.sizes import MOST_PIPED, Size
from audita_cert.importers.traces.content import RepeatedKey, unique
from audita_cert.importers.traces.formats import foreign
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted

EXPORT = "export the trace again as OTLP JSON, or in another format that docs/traces.md lists"
MOST_UNPACKED = Size(MOST_PIPED, "a packed trace", "unpack it, or export only the trace in question")

_FILLER = re.compile(r"(?:[\s\ufeff\x1a\x1e,]|(?:#|//|```).*)*+")
"""What may stand between documents: blank space, commas, comments and code fences."""
_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=unique)


def documents(data: bytes, source: str) -> Iterator[tuple[str, Json]]:
    """Each with its place in the file."""
    if data.startswith(foreign.GZIP):
        data = _unpacked(data, source)
    if foreign.is_protobuf(data):
        yield from ((source, request) for request in _protobuf(data, source))
        return
    foreign.refuse_bytes(data, source)
    text = decode_text(data, source)
    position, counted, line = 0, 0, 1
    while (position := _skip(text, position)) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        where = f"{source}:{line}"
        try:
            document, position = _DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            reason = f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
            cause = "the file may be cut short" if error.pos >= len(text.rstrip()) or "Unterm" in reason else "mend it"
            raise InputError(reason, f"{cause}, or {EXPORT}", f"{source}:{error.lineno}") from None
        except RepeatedKey as error:
            raise repeated_key(str(error), where) from None
        except ValueError:
            raise InputError("a number is too long to read", EXPORT, where) from None
        yield where, document


def repeated_key(key: str, where: str) -> InputError:
    message = f"the key {quoted(key)} appears twice in one object, with different values"
    return InputError(message, "keep the one that is meant: the importer does not choose between them", where)


def first_object(data: bytes) -> dict[str, Json]:
    """The object with which a file, or the list in it, starts. It is empty if there is none that can be read."""
    with suppress(InputError, ValueError, RecursionError):
        text = decode_text(data, "")
        start = _skip(text, 0)
        start = _skip(text, start + 1) if text.startswith("[", start) else start
        if isinstance(first := json.JSONDecoder(strict=False).raw_decode(text, start)[0], dict):
            return first
    return {}


def _skip(text: str, position: int) -> int:
    filler = _FILLER.match(text, position)
    return filler.end() if filler else position


def _unpacked(data: bytes, source: str) -> bytes:
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MOST_UNPACKED.most + 1)
    except (OSError, EOFError, zlib.error):
        raise InputError("the gzip file is damaged or cut short", "copy or export it again", source) from None
    if len(unpacked) > MOST_UNPACKED.most:
        raise MOST_UNPACKED.exceeded(source, "unpacks to more than")
    return unpacked


def _protobuf(data: bytes, source: str) -> Iterator[Json]:
    """One request, or several that each follow their length, as the Collector's file exporter writes them."""
    try:
        from google.protobuf.json_format import MessageToDict
        from google.protobuf.message import DecodeError
        from opentelemetry.proto.trace.v1.trace_pb2 import TracesData
    except ImportError:
        help = "run `pip install 'audita-cert[otlp]'`, or export the trace as OTLP JSON"
        raise InputError("this is OTLP as protobuf, which needs the extra `otlp`", help, source) from None
    damaged = InputError("the protobuf is cut short, or is not of OTLP traces", EXPORT, source)
    position = 0
    while position < len(data):
        start, end = position, len(data)
        if data[0] == 0:
            start, end = position + 4, position + 4 + int.from_bytes(data[position : position + 4])
        if (position := end) > len(data):
            raise damaged
        try:
            yield MessageToDict(TracesData.FromString(data[start:end]))
        except DecodeError:
            raise damaged from None
