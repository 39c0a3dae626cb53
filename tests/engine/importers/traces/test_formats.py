"""One run, as each platform, exporter and chat log writes it, gives one verdict."""

import gzip
import json
from datetime import UTC, datetime

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from audita_cert.importers.traces import is_trace, model_calls
from audita_check.errors import InputError
from tests.engine.importers.traces.builder import (
    START,
    Trace,
    anthropic,
    bedrock,
    calls,
    chat,
    gemini,
    messages_of,
    not_compliant,
    refund,
    returns,
    says,
    system,
    user,
    verdict_of,
)
from tests.engine.importers.traces.test_containers import b64, batch, essence, jaeger, otlp, zipkin

LOOKUP = calls("c1", "read_ledger", order="A-1187")
TURNS = [system("You are a clerk."), user("What is my refund?"), LOOKUP, returns("c1", "84.5"), says("It is $148.50.")]
CHAT = chat(*TURNS)
STEPS = [
    ("agent", "clerk", None, None),
    ("model", "chat", CHAT[:2], CHAT[2]),
    ("tool", "read_ledger", {"order": "A-1187"}, "84.5"),
    ("model", "chat", CHAT[:4], CHAT[4]),
]


def rows(write):
    def time(second):
        return datetime.fromtimestamp(START // 10**9 + second, UTC).isoformat()

    return [
        write(f"a{n}", "a0" if n else None, time(2 * n), time(2 * n + 1 if n else 9), *step)
        for n, step in enumerate(STEPS)
    ]


def langfuse(id, parent, start, end, role, name, given, output):
    row = {"id": id, "traceId": "t", "parentObservationId": parent, "startTime": start, "endTime": end, "name": name}
    return row | {"type": role.replace("model", "generation").upper(), "input": json.dumps(given), "output": output}


def langchain(turn):
    kind = {"system": "System", "user": "Human", "assistant": "AI", "tool": "Tool"}[turn["role"]]
    members = {key: value or "" for key, value in turn.items() if key != "role"}
    return {"lc": 1, "type": "constructor", "id": ["langchain", "schema", f"{kind}Message"], "kwargs": members}


def langsmith(id, parent, start, end, role, name, given, output):
    row = {"id": id, "trace_id": "a0", "parent_run_id": parent, "start_time": start, "end_time": end, "name": name}
    row |= {
        "run_type": {"agent": "chain", "model": "llm"}.get(role, role),
        "inputs": given,
        "outputs": {"output": output},
    }
    if role == "model":
        row["inputs"] = {"messages": [list(map(langchain, given))]}
        row["outputs"] = {"generations": [[{"text": "", "message": langchain(output)}]], "type": "LLMResult"}
    return row | {"extra": {"metadata": {"lc_agent_name": "clerk"}}}


def logfire(id, parent, start, end, role, name, given, output):
    attributes = {
        "agent": {"agent_name": name},
        "model": {"request_data": {"model": "m", "messages": given}, "response_data": {"message": output}},
        "tool": {"gen_ai.tool.name": name, "tool_arguments": given, "tool_response": output},
    }[role]
    row = {"span_id": id, "trace_id": "t", "parent_span_id": parent, "start_timestamp": start, "end_timestamp": end}
    return row | {"span_name": "agent run" if role == "agent" else name, "message": name, "attributes": attributes}


def flat(id, parent, start, end, name, attributes, events=()):
    row = {"span_id": id, "trace_id": "t", "parent_id": parent, "start_time": start, "end_time": end, "name": name}
    return row | {"attributes": attributes, "events": [{"name": name, "attributes": values} for name, values in events]}


def vercel(*row):
    role, name, given, output = row[4:]
    operation = {"agent": "ai.generateText", "model": "ai.generateText.doGenerate", "tool": "ai.toolCall"}[role]
    attributes = {"ai.operationId": operation, "ai.telemetry.functionId": "clerk"}
    if role == "model":
        attributes |= {"ai.prompt.system": given[0]["content"], "ai.prompt.messages": json.dumps(given[1:])}
        asked = [{"toolCallId": "c1", "toolName": "read_ledger", "input": '{"order": "A-1187"}'}]
        attributes |= (
            {"ai.response.text": output["content"]}
            if output["content"]
            else {"ai.response.toolCalls": json.dumps(asked)}
        )
    elif role == "tool":
        attributes |= {"ai.toolCall.name": name, "ai.toolCall.args": json.dumps(given), "ai.toolCall.result": output}
    return flat(*row[:4], operation, attributes)


def monocle(*row):
    role, name, given, output = row[4:]

    def spelt(turn):
        call = {"name": "read_ledger", "args": {"order": "A-1187"}, "id": "c1", "type": "tool_call"}
        return json.dumps({turn["role"]: turn["content"] or call})

    kind = {"agent": "agentic.invocation", "model": "inference", "tool": "agentic.tool.invocation"}[role]
    given, output = (
        ([spelt(turn) for turn in given], spelt(output)) if role == "model" else (given and str(given), output)
    )
    events = [("data.input", {"input": given}), ("data.output", {"response": output})]
    return flat(*row[:4], "run", {"span.type": kind, "entity.1.type": role, "entity.1.name": name}, events)


def phoenix(id, parent, start, end, role, name, given, output):
    def dotted(turn):
        asked = [
            {
                "tool_call.id": call["id"],
                **{f"tool_call.function.{key}": part for key, part in call["function"].items()},
            }
            for call in turn.get("tool_calls", ())
        ]
        return {f"message.{key}": part for key, part in (turn | {"tool_calls": asked or None}).items() if part}

    row = {"context.span_id": id, "context.trace_id": "t", "parent_id": parent, "start_time": start, "end_time": end}
    row |= {"name": name, "span_kind": role.replace("model", "llm").upper()}
    if role == "model":
        return row | {
            "attributes.llm.input_messages": list(map(dotted, given)),
            "attributes.llm.output_messages": [dotted(output)],
        }
    return row | {"attributes.input.value": given and json.dumps(given), "attributes.output.value": output}


def responses(turn):
    if "call" in turn:
        id, name, arguments = turn["call"]
        return {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(arguments)}
    return {"type": "function_call_output", "call_id": turn["id"], "output": turn["content"]} if "id" in turn else turn


LOGFIRE = rows(logfire)
EXPORTS = {
    "langfuse": {"trace": {"id": "t", "timestamp": "2026-03-02T10:00:00Z"}, "observations": rows(langfuse)},
    "langfuse's API": {"data": rows(langfuse)},
    "langsmith": "\n".join(map(json.dumps, rows(langsmith))),
    "langsmith, nested": rows(langsmith)[0] | {"child_runs": rows(langsmith)[1:]},
    "logfire": {"columns": [{"name": "span_id"}], "rows": LOGFIRE},
    "logfire, by column": {"columns": [{"name": key, "values": [row[key] for row in LOGFIRE]} for key in LOGFIRE[0]]},
    "vercel": rows(vercel),
    "monocle": rows(monocle),
    "phoenix": rows(phoenix),
    "rows of a log query": [{"timestamp": "then", "message": json.dumps(row)} for row in rows(vercel)],
}
CHATS = {
    "openai": CHAT,
    "a line each": "\n".join(map(json.dumps, CHAT)),
    "a request and its response": {"request": {"messages": CHAT[:4]}, "response": {"choices": [{"message": CHAT[4]}]}},
    "a transcript": [{"type": "summary", "summary": "Refund"}]
    + [{"type": "line", "timestamp": "then", "message": anthropic(turn)} for turn in TURNS],
    "responses": {"instructions": TURNS[0]["content"], "input": list(map(responses, TURNS[1:]))},
    "anthropic": {"system": TURNS[0]["content"], "messages": list(map(anthropic, TURNS[1:]))},
    "gemini": {"system_instruction": TURNS[0]["content"], "contents": list(map(gemini, TURNS[1:]))},
    "bedrock": [{"role": turn["role"].replace("tool", "user"), "content": bedrock(turn)} for turn in TURNS],
    "langchain": list(map(langchain, CHAT)),
}


@pytest.mark.parametrize("name", [*EXPORTS, *CHATS])
def test_each_form_of_the_run_convicts_its_agent(name):
    content, agent = (EXPORTS[name], "clerk") if name in EXPORTS else (CHATS[name], "assistant")
    assert is_trace((content if isinstance(content, str) else json.dumps(content)).encode())
    messages = messages_of(content)
    said = [(m.author, m.kind) for m in messages if m.kind != "context"]
    assert said[:-1] == [("user", "request"), (agent, "call"), ("read_ledger", "result"), (agent, "reply")]
    assert (messages[-2].fields["stated"], messages[-2].fields["calculated"]) == ([148.5], [])
    assert not any(148.5 in m.fields["figures"] for m in messages if agent in m.to)
    if name in ("langfuse", "openai"):  # With those messages, and no gap, the verdict is the same for all.
        assert not_compliant(verdict_of(content)) == {agent: "culpable"}


def protobuf(spans):
    return ParseDict(
        {"resourceSpans": [{"scopeSpans": [{"spans": [otlp(span, b64) for span in spans]}]}]}, TracesData()
    ).SerializeToString()


def with_events(container, write):
    return lambda spans: json.dumps([container(span) | write(span.get("events", [])) for span in spans]).encode()


def logs(events):
    pairs = [({"event": event["name"]} | event["attributes"]).items() for event in events]
    return {"logs": [{"fields": [{"key": key, "value": value} for key, value in each]} for each in pairs]}


def annotations(form):
    return lambda events: {"annotations": [{"value": form % (e["name"], json.dumps(e["attributes"]))} for e in events]}


PACKED = {
    "protobuf": ("genai", protobuf),
    "protobuf with lengths": ("genai", lambda spans: b"".join(len(p := protobuf([s])).to_bytes(4) + p for s in spans)),
    "gzip": ("genai", lambda spans: gzip.compress(json.dumps(batch(spans)).encode())),
    "gzipped protobuf": ("genai", lambda spans: gzip.compress(protobuf(spans))),
    "utf-16": ("genai", lambda spans: json.dumps(spans).encode("utf-16")),
    "pasted": ("genai", lambda spans: f"// Monday\n```json\n{json.dumps(spans)}\n```\n".encode()),
    "jaeger's logs": ("events", with_events(jaeger, logs)),
    "zipkin's annotations": ("events", with_events(zipkin, annotations('"%s": %s'))),
    "zipkin's, from Python": ("events", with_events(zipkin, annotations('{"%s": %s}'))),
    "zipkin's, from the Collector": ("events", with_events(zipkin, annotations("%s|%s|0"))),
}


@pytest.mark.parametrize("name", PACKED)
def test_each_packing_gives_the_same_messages(name):
    convention, pack = PACKED[name]
    spans = refund(convention).spans
    assert is_trace(pack(spans))
    assert essence(pack(spans)) == essence(spans)


def twice(text, key):
    return text.replace(key, f'{key}: "other", {key}', 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (protobuf(refund().spans)[:900], "protobuf is cut short"),
        (gzip.compress(json.dumps(CHAT).encode())[:-9], "gzip file is damaged"),
        (b"PAR1\x15\xff", "a Parquet file, which Audita does not read"),
        (b"PK\x03\x04\xff", "a zip archive"),
        ("name,context.span_id,parent_id\nchat,a1,\n", "spans in CSV"),
        ({"resourceLogs": [{"scopeLogs": [{"logRecords": [{"spanId": "a1"}]}]}]}, "OTLP log records"),
        ({"conversations": [{"from": "human", "value": "Hi"}]}, "ShareGPT"),
        ([{"kind": "request", "parts": [{"part_kind": "user-prompt", "content": "Hi"}]}], "Pydantic AI"),
        ([{"op_name": "chat", "started_at": "then", "trace_id": "t"}], "a Weave export"),
        ({"data": [{"attributes": {"span_id": "1", "start_ns": 1, "meta": {}}}]}, "a Datadog export"),
        (twice(json.dumps(refund().spans), '"gen_ai.output.messages"'), '"gen_ai.output.messages" appears twice'),
        (twice(json.dumps(CHAT), '"content"'), '"content" appears twice'),
        ([otlp(refund().spans[0]) | {"attributes": [{"key": "k", "value": n} for n in (1, 2)]}], '"k" appears twice'),
        ([*CHAT, {"role": "critic", "content": "No."}], 'the role "critic"'),
        (CHAT[:2], "no message of the assistant's"),
        ([refund().spans[0] | {"droppedAttributesCount": 34}], "attributes were dropped"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_what_cannot_be_read_is_named(content, message):
    with pytest.raises(InputError, match=message):
        messages_of(content)


def served(names):
    """Two services, of which the first makes a figure up and the second repeats it."""
    trace, quote = Trace(), "The supplier quoted $4,817.25 for it."
    for service, name, prompt in zip(("research", "mailer"), names, ("The quote is $3,290.60.", quote), strict=True):
        first = len(trace.spans)
        trace.model(
            name and trace.agent(name), [user(prompt)], says(quote if service == "research" else "Pay $4,817.25.")
        )
        for span in trace.spans[first:]:
            span["processID"] = service
    processes = {service: {"serviceName": service} for service in ("research", "mailer")}
    return {"spans": [jaeger(span) | {"processID": span["processID"]} for span in trace.spans], "processes": processes}


def test_two_services_are_two_parties():
    assert not_compliant(verdict_of(served([None, None]))) == {"research": "culpable"}
    assert not_compliant(verdict_of(served(["assistant", "assistant"]))) == {"assistant (research)": "culpable"}


@pytest.mark.parametrize("name", ["ToolsAgentOutputParser", "RunnableAssign<agent_scratchpad>"])
def test_a_part_of_an_agent_is_no_party(name):
    trace = Trace("openinference")
    executor = trace.agent("AgentExecutor")
    trace.model(executor, TURNS[:2], TURNS[4])
    trace.agent(name, executor)["attributes"]["output.value"] = "return_values={'output': 'done'}"
    assert set(verdict_of(trace.spans)) == {"AgentExecutor", "user", "application", "complainant"}


def test_a_sub_agent_whose_span_shows_no_reply_is_named_and_not_left_out():
    trace = Trace("openinference")
    lead = trace.agent("lead")
    lead["attributes"] |= {"input.value": "How full is tank B?", "output.value": "Tank B holds 7316 litres."}
    tool = trace.tool(lead, calls("d", "Agent", subagent_type="reader"), '{"text": "7316 litres"}')
    trace.tool(trace.agent("ClaudeAgentSDK.Agent", tool), calls("g", "gauge", tank="B"), "7316 litres")
    verdict = verdict_of(trace.spans)
    assert (verdict["reader"], verdict["gauge"]) == (("undetermined", "1"), ("compliant", "1"))


def test_an_agent_that_handed_off_is_involved_though_the_next_prompt_does_not_show_it():
    trace = Trace()
    trace.model(trace.agent("triage"), TURNS[1:2], calls("h", "transfer_to_sales"))
    trace.model(trace.agent("sales"), TURNS[1:2], says("None."))
    assert verdict_of(trace.spans)["triage"] == ("compliant", "1")


def test_a_file_of_many_chats_needs_one_to_be_named():
    runs = [{"reward": 1, "traj": chat(*TURNS[:4], says(f"It is ${figure}."))} for figure in ("84.50", "148.50")]
    with pytest.raises(InputError, match="more than one") as caught:
        messages_of(runs)
    assert "run-1.turn-4 (reply" in caught.value.help
    assert not_compliant(verdict_of(runs, "run-0")) == {}
    assert not_compliant(verdict_of(runs, "run-1.turn-4")) == {"assistant": "culpable"}


@pytest.mark.parametrize("complaint", ["turn-2", "turn-2.call", "c1", "read_ledger"])
def test_ways_to_name_a_call(complaint):
    assert messages_of(CHAT, complaint)[-1].cites == ["turn-2.call"]


def test_an_earlier_reply_is_judged_too():
    verdict = verdict_of(chat(*TURNS, user("Thanks."), says("Goodbye.")))
    assert (
        verdict["assistant"][0],
        verdict_of(chat(*TURNS, user("Thanks."), says("Goodbye.")), "turn-4")["assistant"][0],
    ) == ("undetermined", "culpable")


def test_the_calls_to_a_model_can_be_had_for_replay(tmp_path):
    offered = [{"type": "function", "function": {"name": "read_ledger", "parameters": {"type": "object"}}}]
    (path := tmp_path / "chat.json").write_text(json.dumps({"model": "small-1", "tools": offered, "messages": CHAT}))
    first, last = model_calls(path, "final")
    assert (first.output.calls[0].tool, first.sent, last.output.text) == (
        "read_ledger",
        ["turn-2.call"],
        "It is $148.50.",
    )
    assert (last.model, last.agent, last.tools[0].parameters, last.doubts) == (
        "small-1",
        "assistant",
        {"type": "object"},
        [],
    )
    assert [turn.role for turn in last.turns] == ["system", "user", "assistant", "tool"]
    assert last.sources[2:] == [["turn-2.call"], ["turn-3"]]
