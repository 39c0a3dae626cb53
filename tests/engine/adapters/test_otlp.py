"""Spans from OpenTelemetry's own exporter, through `audita serve`, to a verdict."""

import gzip
import json
from pathlib import Path

import pytest

from audita_cert.adapters.spans import DECLARATION
from tests.engine.server.rig import Rig

pytestmark = pytest.mark.system

TOKEN = "a-token-for-this-test"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def export(url, answers):
    """A trace for each answer, all in one batch. Returns the ids of each trace and of its span."""
    from opentelemetry.exporter.otlp.proto.http import Compression
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SpanExportResult

    def said(role, text):
        return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])

    tracer, spans = TracerProvider().get_tracer("test"), []
    for answer in answers:
        attributes = {"gen_ai.operation.name": "chat", "gen_ai.agent.name": "clerk"}
        attributes["gen_ai.input.messages"] = said("user", "What is my balance?")
        spans.append(
            tracer.start_span("chat", attributes=attributes | {"gen_ai.output.messages": said("assistant", answer)})
        )
        spans[-1].end()
    exporter = OTLPSpanExporter(f"{url}/v1/traces", headers=BEARER, compression=Compression.Gzip, timeout=120)
    assert exporter.export(spans) is SpanExportResult.SUCCESS
    return [(f"{span.context.trace_id:032x}", f"{span.context.span_id:016x}") for span in spans]


def test_spans_stay_sealed_until_one_trace_is_asked_for(tmp_path, audita):
    Path("token").write_text(f"\ufeff{TOKEN}\r\n")
    with Rig(tmp_path) as rig:
        key = rig.key("collector")
        flags = "--otlp-key", tmp_path / "collector.key", "--otlp-token-file", tmp_path / "token"
        rig.start(*flags, registry=f"registry traces\nroles collector\n{DECLARATION}")

        def status(body, headers=BEARER):
            return rig.server.request("/v1/traces", body, headers)[0]

        assert status(b"{}") == 503
        rig.operator.enroll("collector", "collector", key.public)
        assert [status(b"{}", headers) for headers in ({}, {"Authorization": "Bearer wrong"}, BEARER)] == [
            401,
            401,
            200,
        ]
        nameless = b'{"resourceSpans": [{"scopeSpans": [{"spans": [{}]}]}]}'
        bad = [b"[1]", b'{"resourceLogs": []}', b"\n\xff\xff", nameless, gzip.compress(b"{}")[:-4], b"[" * 10**5]
        assert [status(body) for body in bad] == [400] * len(bad)
        assert status(gzip.compress(b" " * 10**7)) == 413
        (trace, span), (other, _) = export(rig.server.url, ["Your balance is $4,721.35.", "Somebody else's secret."])
        assert rig.server.stop() == 0
    found = json.loads(audita("spans", "live.record", span, "--out", "trace.jsonl", "--trust", "trust", "--json").out)
    assert (found["trace"], found["spans"]) == (trace, 1)
    assert "secret" not in Path("trace.jsonl").read_text()
    assert audita("import", "trace.jsonl", "--complaint", span, "--out", "incident.record").status == 0
    verdict = json.loads(audita("audit", "incident.record", "--out", "cert.json", "--json").out)
    assert verdict["principals"]["clerk"]["finding"] == "culpable"
    assert audita("spans", "live.record", other, "--out", "other.jsonl").status == 0
    assert "0 sealed traces" in audita("spans", "live.record", "beef", "--out", "none.jsonl").err
