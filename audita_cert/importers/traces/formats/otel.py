"""One span, as OpenTelemetry's exporters write it: OTLP, Tempo, Jaeger, Zipkin, Phoenix, or console output."""

import re

from audita_cert.importers.traces.content import RepeatedKey, as_text, decoded, members, objects, pick, unique
from audita_cert.importers.traces.formats.documents import repeated_key
from audita_cert.importers.traces.spans import Span, identifier, instant
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted

_ID = ("span_id", "spanId", "spanID", "SpanId", "SpanID", "context.span_id")
_TRACE = ("trace_id", "traceId", "traceID", "TraceId", "TraceID", "context.trace_id")
_PARENT = ("parent_span_id", "parentSpanId", "parentSpanID", "ParentSpanId", "parent_id", "parentId")
_START = ("start_time", "startTimeUnixNano", "start_time_unix_nano", "startTime", "StartTime", "timestamp")
_END = ("end_time", "endTimeUnixNano", "end_time_unix_nano", "endTime", "EndTime")
_DROPPED = re.compile(r"(otel\.)?dropped_?(attributes|events)_?count", re.IGNORECASE)
_SPELT = re.compile(r'\s*\{.*?(?<!\\)"span_?id"\s*:', re.IGNORECASE | re.DOTALL)


def is_span(node: dict[str, Json]) -> bool:
    """One that lacks its id or its time still is, so that it gives an error and is not passed over."""
    named, timed = _first(node, _ID) is not None, _first(node, _START + _END) is not None
    holds = any(isinstance(node.get(key), list | dict) for key in ("spans", "observations", "trace", "data", "runs"))
    content = node.keys() & {"attributes", "Attributes", "tags"}
    if "role" in node or "message" in node or "body" in node:
        return bool(named and timed and content and pick(node, "name"))  # A chat's message, or a log record.
    return bool((named and (timed or content)) or (timed and _first(node, _TRACE) and not holds and _is_row(node)))


def _is_row(node: dict[str, Json]) -> bool:
    return bool(node.keys() & {"attributes", "tags", "duration", "annotations"})


def spells_a_span(value: Json) -> bool:
    """A log query gives each span as the text of one column."""
    return isinstance(value, str) and _SPELT.match(value) is not None


def service(node: dict[str, Json]) -> str:
    """The service that a resource, a Jaeger process or a Zipkin endpoint names."""
    try:
        resource = _attributes(_part(node, "resource", "attributes") or _part(node, "resource"))
    except RepeatedKey:
        return ""
    return as_text(resource.get("service.name") or pick(pick(node, "process", "localEndpoint"), "serviceName"))


def with_processes(node: dict[str, Json]) -> list[Json]:
    """Jaeger lists the services of a trace apart from its spans."""
    processes = members(node.get("processes"))
    spans = objects(node.get("spans")) if processes else []
    return [{"process": processes.get(as_text(span.get("processID")))} | span for span in spans]


def _part(node: Json, *path: str) -> Json:
    for key in path:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def _first(raw: dict[str, Json], keys: tuple[str, ...]) -> Json:
    found = (node.get(key) for node in (raw, raw.get("context")) if isinstance(node, dict) for key in keys)
    return next((value for value in found if value not in (None, "")), None)


def span(raw: dict[str, Json], where: str) -> Span:
    try:
        return _span(raw, where)
    except RepeatedKey as error:
        raise repeated_key(str(error), where) from None


def _span(raw: dict[str, Json], where: str) -> Span:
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
    columns = {key.removeprefix("attributes."): raw[key] for key in raw if key.startswith("attributes.")}  # Phoenix.
    attributes |= _attributes(columns)
    if kind := raw.get("span_kind"):
        attributes.setdefault("openinference.span.kind", kind)
    written = objects(_first(raw, ("events", "span_events", "logs", "annotations")))
    events = list(map(_event, written))
    counts = [item for part in (raw, attributes, *written, *(values for _, values in events)) for item in part.items()]
    dropped = any(_DROPPED.fullmatch(key) and count not in (None, 0, "0") for key, count in counts)
    parents = [link.get("spanID") for link in objects(raw.get("references"))]
    parent = _first(raw, _PARENT) or pick(pick(raw, "parentSpanContext", "parent"), "spanId", "span_id")
    parent = identifier(parent or next(iter(parents), None))
    owner = as_text(raw.get("service_name"))
    owner = "" if owner.startswith("unknown_service") else owner
    trace, error = identifier(_first(raw, _TRACE), 32), _failure(raw, attributes)
    return Span(trace, id, parent, name, start, end, attributes, events, owner, error, dropped)


def _event(raw: dict[str, Json]) -> tuple[str, dict[str, Json]]:
    if "fields" in raw:  # Jaeger.
        values = _attributes(raw["fields"])
        return as_text(values.pop("event", None) or values.pop("message", None)), values
    if isinstance(text := raw.get("value"), str):  # Zipkin: `{"name": {...}}`, `"name": {...}` or `name|{...}|0`.
        if not (match := re.fullmatch(r'\{?\s*"?([^":|{]+)"?\s*[:|]\s*(\{.*\})(?:\|(\d+))?\s*', text, re.DOTALL)):
            return text, {}
        body = match[2][:-1] if text.startswith("{") else match[2]
        lost = match[3] if members(body) or body.strip() == "{}" else 1
        return match[1], _attributes(body) | {"dropped_attributes_count": lost}
    return as_text(pick(raw, "name", "event_name")), _attributes(raw.get("attributes"))


def _time(raw: dict[str, Json], keys: tuple[str, ...], id: str, where: str) -> int:
    value = _first(raw, keys)
    if (time := instant(value)) is None:
        problem = f"no `{keys[0]}`" if value is None else f"the time {quoted(str(value))}, which cannot be read"
        raise InputError(f"span {id} has {problem}", "give times as nanoseconds since 1970, or in ISO 8601", where)
    return time


def _failure(raw: dict[str, Json], attributes: dict[str, Json]) -> str | None:
    status = raw.get("status")
    code = pick(status, "code", "status_code") or raw.get("status_code") or attributes.get("otel.status_code")
    if code != 2 and "ERROR" not in str(code).upper():
        return None
    said = pick(status, "message", "description") or raw.get("status_message")
    return str(said or pick(attributes, "otel.status_description", "error") or "error")


def _attributes(value: Json) -> dict[str, Json]:
    """From an object, which may be nested or written as JSON text, or from OTLP's list of keys and typed values."""
    if not isinstance(value := decoded(value), dict):
        value = _pairs(value)
    flat = dict(value)
    for key, item in value.items():
        if isinstance(item, dict) and "." not in key and key != "metadata":
            flat |= _dotted(key, item)
    return {key: item for key, item in flat.items() if item is not None}


def _pairs(items: Json) -> dict[str, Json]:
    return unique([(str(item.get("key")), _value(item.get("value"))) for item in objects(items)])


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
            return [_value(item) for item in objects(_part(value, "values"))]
        if key in ("kvlistValue", "kvlist_value"):
            return _pairs(_part(value, "values"))
        return value
    return None


def merged(first: Span, second: Span, where: str) -> Span:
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
