"""The spans in a file: a flat list, OTLP as JSON or JSON Lines, Tempo, Jaeger, Zipkin, or console output."""

import json
import re
from collections.abc import Iterator

from audita_cert.importers.traces.spans import Span, identifier, instant
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted

_LISTS = (
    *("resourceSpans", "resource_spans", "batches"),
    *("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "instrumentation_library_spans"),
    *("spans", "traces", "trace", "data", "result"),
)
_ID = ("span_id", "spanId", "spanID", "SpanId", "SpanID", "context.span_id")
_TRACE = ("trace_id", "traceId", "traceID", "TraceId", "TraceID", "context.trace_id")
_PARENT = ("parent_span_id", "parentSpanId", "parentSpanID", "ParentSpanId", "parent_id", "parentId")
_START = ("start_time", "startTimeUnixNano", "start_time_unix_nano", "startTime", "StartTime", "timestamp")
_END = ("end_time", "endTimeUnixNano", "end_time_unix_nano", "endTime", "EndTime")
_DROPPED = ("droppedAttributesCount", "dropped_attributes_count", "droppedEventsCount", "dropped_events_count")
_SIGN = re.compile(rf'(?<!\\)"({"|".join(map(re.escape, [*_ID, *_TRACE, *_LISTS[:3]]))})"\s*:')
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder(strict=False)
_EXPORT = "export the trace again as OTLP JSON, or as a JSON list of spans"


def looks_like_trace(text: str) -> bool:
    """Whether a file is meant as a trace, even a damaged one, and not as an event file."""
    text = text.lstrip("\ufeff \t\r\n")
    try:
        first = _DECODER.raw_decode(text.partition("\n")[0])[0]
    except (ValueError, RecursionError):
        first = None
    if isinstance(first, dict) and ("principal" in first or "from" in first):
        return False
    return text.startswith(("[", "{")) and _SIGN.search(text) is not None


def read_spans(text: str, source: str) -> list[Span]:
    """Every span once, in order of time."""
    spans: dict[tuple[str, str], Span] = {}
    try:
        for line, document in _documents(text, source):
            for raw, service in _walk(document, ""):
                span = _span(raw, service, where := f"{source}:{line}")
                key = span.trace, span.id
                spans[key] = _merged(spans[key], span, where) if key in spans else span
    except RecursionError:
        raise InputError("the JSON nests too deeply", _EXPORT, source) from None
    if not spans:
        raise InputError("the file holds no spans", _EXPORT, source)
    return sorted(spans.values(), key=lambda span: (span.start, -span.end, span.trace, span.id))


def _documents(text: str, source: str) -> Iterator[tuple[int, Json]]:
    """JSON values that follow one another, each with its first line."""
    position, counted, line = 0, 0, 1
    while (space := _SPACE.match(text, position)) and (position := space.end()) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        try:
            document, position = _DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            reason = f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
            raise InputError(reason, f"the file may be cut short: {_EXPORT}", f"{source}:{error.lineno}") from None
        except ValueError:
            raise InputError("a number is too long to read", _EXPORT, f"{source}:{line}") from None
        yield line, document


def _walk(node: Json, service: str) -> Iterator[tuple[dict[str, Json], str]]:
    if isinstance(node, list):
        for item in node:
            yield from _walk(item, service)
    elif isinstance(node, dict):
        service = str(_attributes(_part(node, "resource", "attributes")).get("service.name", service))
        inside = [node[key] for key in _LISTS if isinstance(node.get(key), list | dict)]
        if _first(node, _ID + _START + _END) is not None and not (inside and _first(node, _ID) is None):
            yield node, service
            inside = [node.get("children"), node.get("child_spans")]
        yield from _walk(inside, service) if any(inside) else ()


def _part(node: Json, *path: str) -> Json:
    for key in path:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def _first(raw: dict[str, Json], keys: tuple[str, ...]) -> Json:
    found = (node.get(key) for node in (raw, raw.get("context")) if isinstance(node, dict) for key in keys)
    return next((value for value in found if value not in (None, "")), None)


def _span(raw: dict[str, Json], service: str, where: str) -> Span:
    name = str(_first(raw, ("name", "operationName", "Name")) or "")
    id = identifier(_first(raw, (*_ID, "id")))
    if not id:
        raise InputError(f"the span {quoted(name)} has no id", "each span needs a `span_id` or `spanId`", where)
    start = _time(raw, _START, id, where)
    if _first(raw, _END) is not None:
        end = _time(raw, _END, id, where) or start  # OTLP writes 0 for a span that has not ended.
    else:
        micros = raw.get("duration")  # Jaeger and Zipkin.
        end = instant([0, start + 1000 * micros]) or start if type(micros) is int else start
    if end < start:
        raise InputError(f"span {id} ends before it starts", "correct its times, or remove the span", where)
    attributes = _attributes(_first(raw, ("attributes", "Attributes", "tags")))
    attributes |= {key.removeprefix("attributes."): raw[key] for key in raw if key.startswith("attributes.")}
    events = [
        (str(event.get("name") or event.get("event_name") or ""), _attributes(event.get("attributes")))
        for event in _objects(_first(raw, ("events", "span_events")))
    ]
    parents = [link.get("spanID") for link in _objects(raw.get("references"))]
    parent = _first(raw, _PARENT) or _part(raw, "parentSpanContext", "spanId") or next(iter(parents), None)
    service = service or str(_part(raw, "localEndpoint", "serviceName") or "")
    trace = identifier(_first(raw, _TRACE), 32)
    dropped = any(raw.get(key) not in (None, 0, "0") for key in _DROPPED)
    return Span(trace, id, identifier(parent), name, start, end, attributes, events, service, _failure(raw), dropped)


def _time(raw: dict[str, Json], keys: tuple[str, ...], id: str, where: str) -> int:
    value = _first(raw, keys)
    if (time := instant(value)) is None:
        problem = f"no `{keys[0]}`" if value is None else f"the time {quoted(str(value))}, which cannot be read"
        raise InputError(f"span {id} has {problem}", "give times as nanoseconds since 1970, or in ISO 8601", where)
    return time


def _failure(raw: dict[str, Json]) -> str | None:
    code = _part(raw, "status", "code") or _part(raw, "status", "status_code") or raw.get("status_code")
    if code != 2 and "ERROR" not in str(code).upper():
        return None
    return str(_part(raw, "status", "message") or _part(raw, "status", "description") or "error")


def _objects(value: Json) -> list[dict[str, Json]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _attributes(value: Json) -> dict[str, Json]:
    """From an object, which may be nested or written as JSON text, or from OTLP's list of keys and typed values."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except ValueError:
            return {}
    if not isinstance(value, dict):
        value = {str(item.get("key")): _value(item.get("value")) for item in _objects(value)}
    flat = dict(value)
    for key, item in value.items():
        if isinstance(item, dict) and "." not in key:
            flat |= _dotted(key, item)
    return {key: item for key, item in flat.items() if item is not None}


def _dotted(prefix: str, node: dict[str, Json]) -> dict[str, Json]:
    flat = {}
    for key, item in node.items():
        flat[f"{prefix}.{key}"] = item
        if isinstance(item, dict):
            flat |= _dotted(f"{prefix}.{key}", item)
    return flat


def _value(typed: Json) -> Json:
    if not isinstance(typed, dict):
        return typed
    for key, value in typed.items():
        if value is None:
            continue
        if key in ("arrayValue", "array_value"):
            return [_value(item) for item in _objects(_part(value, "values"))]
        if key in ("kvlistValue", "kvlist_value"):
            return {str(item.get("key")): _value(item.get("value")) for item in _objects(_part(value, "values"))}
        return value
    return None


def _merged(first: Span, second: Span, where: str) -> Span:
    """One span from two copies, of which one may have been exported before the span ended."""
    early, late = sorted([first, second], key=lambda span: (span.end, len(span.attributes)))
    for key in early.attributes.keys() & late.attributes.keys() if early.end == late.end else ():
        if str(early.attributes[key]) != str(late.attributes[key]):
            help = "remove the copy that is wrong: the importer does not choose between them"
            raise InputError(f"span {late.id} appears twice, with different values of {quoted(key)}", help, where)
    late.attributes = early.attributes | late.attributes
    late.events = max(late.events, early.events, key=len)
    late.parent = late.parent or early.parent
    return late
