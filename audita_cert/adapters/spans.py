"""Spans that an OTLP exporter sent to the recorder, kept as sealed messages until somebody asks for one trace."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from audita_cert.common.files import write_text
from audita_cert.importers.traces.content import members, objects
from audita_cert.importers.traces.spans import identifier
from audita_cert.record.read.record import Record
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted

KIND, FIELD, TRACE = "spans", "otlp", "trace"
DECLARATION = f"message {KIND} by collector {{ {FIELD}: text }}"


def _spans(request: Json) -> Iterator[tuple[Json, Json, Json]]:
    """Each span, after the resource and the scope that hold it."""
    for resource in objects(members(request).get("resourceSpans")):
        for scope in objects(resource.get("scopeSpans")):
            yield from ((resource, scope, span) for span in objects(scope.get("spans")))


def by_trace(request: Json) -> dict[str, str]:
    """A request for each trace that it has spans of, as JSON. So one trace can be shown, or shredded, by itself."""
    if not isinstance(request, dict) or (request and not isinstance(request.get("resourceSpans"), list)):
        raise InputError("this is not an OTLP export of traces", "send an object with the list `resourceSpans`")
    traces: dict[str, dict[int, Json]] = defaultdict(dict)
    for resource, scope, span in _spans(request):
        trace = identifier(span.get("traceId"), 32)
        if not (0 < len(trace) <= 64 and trace.isalnum() and span.get("spanId")):
            raise InputError("a span has no id, or no usable `traceId`", "use an OpenTelemetry exporter")
        if id(scope) not in traces[trace]:
            traces[trace][id(scope)] = resource | {"scopeSpans": [scope | {"spans": []}]}
        traces[trace][id(scope)]["scopeSpans"][0]["spans"].append(span)
    return {trace: json.dumps({"resourceSpans": list(parts.values())}) for trace, parts in traces.items()}


class Extracted(NamedTuple):
    trace: str
    spans: int
    entries: list[int]


def extract(record: Record, id: str, out: Path) -> Extracted:
    """Write the trace that has this id, or a span with it, as it was sealed: a request on each line."""
    positions: dict[str, list[int]] = defaultdict(list)
    for position in record.messages(KIND):
        if entry := record.entry(position):
            positions[json.loads(entry.statement)["pins"].get(TRACE, "")].append(position)
    trace = identifier(id, 32)
    if trace not in positions:
        holders = [each for each, at in positions.items() if any(identifier(id) in _ids(record, n) for n in at)]
        if len(holders) != 1:
            cause = f"{len(holders)} sealed traces have {quoted(id)} as their own id or a span's"
            raise InputError(cause, "give the trace's id. If it has just arrived, wait for the next seal")
        trace = holders[0]
    lines = []
    for position in positions[trace]:
        if (text := record.fields(position).get(FIELD)) is None:
            # An agent could be convicted for what a missing span would have explained.
            raise InputError(f"the spans in entry {position} are shredded or lost", "merge a copy that has them")
        lines.append(f"{text}\n")
    write_text(out, "".join(lines), replace=False)
    return Extracted(trace, len(set[str]().union(*(_ids(record, n) for n in positions[trace]))), positions[trace])


def _ids(record: Record, position: int) -> set[str]:
    try:
        request = json.loads(record.fields(position).get(FIELD) or "{}")
    except (ValueError, RecursionError):
        return set()
    return {identifier(span.get("spanId")) for _, _, span in _spans(request)}
