"""Formats that people keep runs in and that we do not read. Each is named, with a way to get one that we do."""

import re

from audita_cert.importers.traces.content import objects
from audita_check.encoding import Json
from audita_check.errors import InputError

GZIP = b"\x1f\x8b"

_AS_OTLP = "export the run as OTLP, or as a JSON list of chat messages"
_BY_START = {
    b"PK\x03\x04": ("a zip archive or a spreadsheet", "unpack it, and import the JSON file in it"),
    b"\x28\xb5\x2f\xfd": ("compressed with zstd", "unpack it with `zstd -d`"),
    b"BZh9": ("compressed with bzip2", "unpack it with `bunzip2`"),
    b"\xfd7zXZ": ("compressed with xz", "unpack it with `unxz`"),
    b"PAR1": (
        "a Parquet file",
        'write its rows as JSON, such as with `to_json(orient="records", double_precision=15)`',
    ),
    b"ARROW1": ("an Arrow file", "write its rows as a JSON list"),
}
_BY_KEYS = {
    ("resourceLogs",): ("OTLP log records", "export the spans, with content on their attributes or events"),
    ("resourceMetrics",): ("OTLP metrics", "export the spans"),
    ("Segments", "Id"): ("an AWS X-Ray trace", _AS_OTLP),
    ("op_name", "started_at"): ("a Weave export", _AS_OTLP),
    ("span_attributes", "root_span_id"): ("a Braintrust export", _AS_OTLP),
    ("start_ns", "meta"): ("a Datadog export", _AS_OTLP),
    ("mapping", "current_node"): ("a ChatGPT data export", _AS_OTLP),
    ("from", "value"): ("a chat in ShareGPT's form", "give each message a `role` and a `content`"),
    ("part_kind",): ("Pydantic AI's own list of messages", "export the run's spans, with `instrument=True`"),
    ("span_data", "started_at"): ("in the OpenAI Agents SDK's own trace format", "instrument it with OpenInference"),
}
_TABLE = re.compile(rb'(?i)(?:\xef\xbb\xbf)?(?=[^\n{\[]*(?:span|trace|run)_?(?:id|type))"?[\w.]*"?[,;\t][^\n{\[]*\n')


def is_protobuf(data: bytes) -> bool:
    """OTLP starts with field 1, whose tag is also a line feed. Every span has a field 2, whose tag no text has."""
    return (data.startswith(b"\n") or (data.startswith(b"\0") and data[4:5] == b"\n")) and b"\x12" in data


def is_packed(data: bytes) -> bool:
    return data.startswith((GZIP, *_BY_START)) or is_protobuf(data)


def named(node: dict[str, Json]) -> tuple[str, str] | None:
    return next((found for keys, found in _BY_KEYS.items() if all(key in node for key in keys)), None)


def refuse_bytes(data: bytes, source: str) -> None:
    for start, (what, help) in _BY_START.items():
        if data.startswith(start):
            raise _unread(what, help, source)
    if _TABLE.match(data):
        raise _unread("a table of spans in CSV", "export them as JSON", source)


def refuse(document: Json, source: str) -> None:
    """Raises if the document, or a row of it, is in a format that we know and do not read."""
    level = [document]
    for _ in range(5):
        for node in objects(level):
            if found := named(node):
                raise _unread(*found, source)
        lists = (node.values() if isinstance(node, dict) else node for node in level if isinstance(node, dict | list))
        level = [part for parts in lists for part in parts]


def _unread(what: str, help: str, source: str) -> InputError:
    return InputError(f"this is {what}, which Audita does not read", help, source)
