"""From the bytes of a file to spans or chats. Each module reads one format, and this one finds out which it is."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from audita_cert.importers.traces.content import decoded, pick
from audita_cert.importers.traces.formats import chats, foreign, otel, platforms
from audita_cert.importers.traces.formats.documents import EXPORT, documents, first_object
from audita_cert.importers.traces.spans import Span
from audita_cert.importers.traces.steps import Step
from audita_check.encoding import Json
from audita_check.errors import InputError

_EVENT_FIRST = re.compile(rb'\{\s*"(principal|from|receipt|tolerance)"\s*:')
_EVENT_KEYS = {"principal", "from", "receipt", "tolerance", "kind", "time"}
_SIGN = re.compile(
    rb'"(span_?id|context.span_id|trace_?id|resource_?spans|batches|run_type|observations|content|parts)\\?"\s*:', re.I
)


class Contents(NamedTuple):
    spans: list[Span]
    """Each once, in order of time."""
    chats: list[list[Step]]
    """The steps of each conversation. A file with spans has none."""


def is_trace(data: bytes, *, expected: bool = False) -> bool:
    """Whether a file is meant as a trace or a chat log, even a damaged one, and not as an event file.

    One that shows no sign of either is a trace if that was `expected`.
    """
    if foreign.is_packed(data):
        return True
    if _EVENT_FIRST.match(data):  # This spares a long log its decoding.
        return False
    first = first_object(data)
    if first.keys() & {"principal", "from", "receipt", "tolerance"} or (first and first.keys() <= _EVENT_KEYS):
        return False
    return expected or _SIGN.search(data.replace(b"\0", b"")) is not None or foreign.named(first) is not None


def read_file(data: bytes, source: str) -> Contents:
    spans: dict[tuple[str, str], Span] = {}
    try:
        found = list(documents(data, source))
        for where, document in found:
            for row in _rows(document, ""):
                span = otel.span(row, where)
                key = span.trace, span.id
                spans[key] = otel.merged(spans[key], span, where) if key in spans else span
        logs = [] if spans else chats.read([document for _, document in found], source)
    except RecursionError:
        raise InputError("the JSON nests too deeply", EXPORT, source) from None
    if not spans and not logs:
        for _, document in found[:1]:
            foreign.refuse(document, source)
        raise InputError("the file holds no spans, and no list of chat messages", EXPORT, source)
    return Contents(sorted(spans.values(), key=lambda span: (span.start, -span.end, span.trace, span.id)), logs)


def _rows(node: Json, service: str) -> Iterator[dict[str, Json]]:
    """Each span, in the form that `otel.span` reads, however deep a container or a query's result has put it."""
    if isinstance(node, list):
        for item in node:
            yield from _rows(item, service)
    elif isinstance(node, dict):
        if foreign.named(node):
            return
        service = otel.service(node) or service
        if row := platforms.row(node) or (node if otel.is_span(node) else None):
            if not platforms.is_pending(row):
                yield {"service_name": service} | row
            yield from _rows(pick(node, "children", "child_spans", "child_runs"), service)
        else:
            parts = platforms.table(node) or otel.with_processes(node) or node.values()
            yield from _rows([decoded(part) if otel.spells_a_span(part) else part for part in parts], service)
