import base64
import json
from datetime import UTC, datetime

import pytest

from audita_cert.importers.traces import is_trace
from audita_cert.importers.traces.spans import identifier, instant
from audita_check.errors import InputError
from tests.engine.importers.traces.builder import START, Trace, messages_of, refund, says, user
from tests.support import EXAMPLES


def b64(id):
    return id and base64.b64encode(bytes.fromhex(id)).decode()


def iso(time):
    return f"{datetime.fromtimestamp(time // 10**9, UTC):%Y-%m-%dT%H:%M:%S}.{time % 10**9:09}Z"


def otlp(span, spell=str):
    return {
        "traceId": spell(span["trace_id"]),
        "spanId": spell(span["span_id"]),
        "parentSpanId": spell(span["parent_span_id"] or ""),
        "name": span["name"],
        "startTimeUnixNano": str(span["start_time"]),
        "endTimeUnixNano": str(span["end_time"]),
        "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in span["attributes"].items()],
    }


def batch(spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(map(otlp, spans))}]}]}


def console(span):
    return {
        "name": span["name"],
        "context": {"trace_id": f"0x{span['trace_id']}", "span_id": f"0x{span['span_id']}"},
        "parent_id": span["parent_span_id"] and f"0x{span['parent_span_id']}",
        "start_time": iso(span["start_time"]),
        "end_time": iso(span["end_time"]),
        "attributes": span["attributes"],
    }


def integers(span):
    return span | {key: int(span[key] or "0", 16) for key in ("trace_id", "span_id", "parent_span_id")}


def micros(span):
    return span["start_time"] // 1000, (span["end_time"] - span["start_time"]) // 1000


def jaeger(span):
    return dict(
        zip(("startTime", "duration"), micros(span), strict=True),
        traceID=span["trace_id"],
        spanID=span["span_id"],
        operationName=span["name"],
        references=[{"refType": "CHILD_OF", "spanID": span["parent_span_id"]}],
        tags=[{"key": key, "type": "string", "value": value} for key, value in span["attributes"].items()],
    )


def zipkin(span):
    ids = {"traceId": span["trace_id"], "id": span["span_id"], "parentId": span["parent_span_id"]}
    return dict(zip(("timestamp", "duration"), micros(span), strict=True), tags=span["attributes"], **ids)


CONTAINERS = {
    "reversed": lambda spans: spans[::-1],
    "repeated": lambda spans: spans * 3,
    "exported early and again": lambda spans: [span | {"end_time": 0, "attributes": {}} for span in spans] + spans,
    "lines": lambda spans: "\r\n\r\n".join(map(json.dumps, spans)),
    "integer ids": lambda spans: list(map(integers, spans)),
    "otlp": batch,
    "otlp lines, overlapping": lambda spans: "\n".join(json.dumps(batch(spans[n:])) for n in range(len(spans))),
    "tempo": lambda spans: {"batches": [{"instrumentationLibrarySpans": [{"spans": [otlp(s, b64) for s in spans]}]}]},
    "console": lambda spans: "\n".join(json.dumps(console(span), indent=4) for span in spans),
    "jaeger": lambda spans: {"data": [{"traceID": spans[0]["trace_id"], "spans": list(map(jaeger, spans))}]},
    "zipkin": lambda spans: list(map(zipkin, spans)),
}


def essence(content):
    return [(m.id, m.time, m.author, m.kind, m.fields, m.to, m.cites) for m in messages_of(content)]


@pytest.mark.parametrize("name", CONTAINERS)
def test_every_container_gives_the_same_messages(name):
    spans = refund().spans
    content = CONTAINERS[name](spans)
    assert is_trace((content if isinstance(content, str) else json.dumps(content)).encode())
    assert essence(content) == essence(spans)


@pytest.mark.parametrize(
    "spelling", ["00f067aa0ba902b7", "0x00F067AA0BA902B7", "0xf067aa0ba902b7", "APBnqgupArc=", 67667974448284343]
)
def test_ids(spelling):
    assert identifier(spelling) == "00f067aa0ba902b7"


def test_an_id_of_sixteen_decimal_digits_is_hex():
    assert identifier("1000000000000001") == "1000000000000001"


@pytest.mark.parametrize(
    "spelling",
    [
        START + 500_000_000,
        str(START + 500_000_000),
        1772445600.5,
        1772445600500,
        1772445600500000,
        [1772445600, 500_000_000],
        "2026-03-02T10:00:00.5Z",
        "2026-03-02 11:00:00,500+01:00",
    ],
)
def test_times(spelling):
    assert instant(spelling) == START + 500_000_000


def test_nanoseconds_survive():
    assert instant(START + 1) == instant("2026-03-02T10:00:00.000000001Z") == START + 1


def test_an_event_file_is_not_a_trace():
    assert not any(is_trace(path.read_bytes()) for path in EXAMPLES.glob("warehouse/*.jsonl"))
    assert not is_trace(b'{"from": "a", "kind": "k", "time": "t", "fields": {"span_id": "1"}}')


def changed(**members):
    spans = refund().spans
    return [spans[0] | members, *spans[1:]]


def plain(attributes):
    trace = Trace()
    trace.span("GET /", None, attributes)
    return trace.spans


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(refund().spans, indent=1)[:900], "not valid JSON"),
        ("[" * 100_000, "nests too deeply"),
        ({"resourceSpans": []}, "holds no spans"),
        (changed(span_id=None), "has no id"),
        (changed(start_time="soon"), '"soon", which cannot be read'),
        (changed(end_time=START - 1), "ends before it starts"),
        (changed(parent_span_id=refund().spans[1]["span_id"]), "form a loop"),
        (refund().spans + changed(attributes={"gen_ai.agent.name": "other"}), "appears twice"),
        (plain({"http.method": "GET"}), 'attributes are "http.method"'),
        (plain({"gen_ai.operation.name": "chat"}), "content capture seems to be off"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_bad_input_names_its_cause(content, message):
    with pytest.raises(InputError, match=message) as caught:
        messages_of(content)
    assert "trace.json" in caught.value.where


def test_text_that_no_record_can_hold_is_made_safe():
    trace = Trace()
    trace.model(trace.agent("two\nlines \ud83d" + "x" * 300), [user("half \ud83d")], says("\x1b[2J"))
    request, reply, _ = messages_of(trace.spans)
    assert request.fields["text"] == "half ?"
    assert reply.author.startswith("two lines ?x")
    assert len(reply.author) <= 200
