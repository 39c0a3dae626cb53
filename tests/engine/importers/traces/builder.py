"""Small traces of our own: one story, written in any convention, and its verdict."""

import json
import tempfile
from functools import cache
from itertools import count
from pathlib import Path

from audita_cert import audit
from audita_cert.common.files import certificate_text
from audita_cert.importers.events import MessageEvent
from audita_cert.importers.traces import read_trace
from audita_cert.importers.writer import import_events
from audita_check import check
from audita_dsl import compile_registry

START = 1_772_445_600 * 10**9
compiled = cache(compile_registry)


def system(text):
    return {"role": "system", "content": text}


def user(text):
    return {"role": "user", "content": text}


def says(text):
    return {"role": "assistant", "content": text}


def calls(id, name, /, **arguments):
    return {"role": "assistant", "call": (id, name, arguments)}


def returns(id, text):
    return {"role": "tool", "content": text, "id": id}


def _genai(turn):
    if "call" in turn:
        part = dict(zip(("id", "name", "arguments"), turn["call"], strict=True), type="tool_call")
    elif "id" in turn:
        part = {"type": "tool_call_response", "id": turn["id"], "response": turn["content"]}
    else:
        part = {"type": "text", "content": turn["content"]}
    return {"role": turn["role"], "parts": [part]}


def _indexed(prefix, turns, message="", call="", function=""):
    attributes = {}
    for n, turn in enumerate(turns):
        values = {"role": turn["role"], "content": turn.get("content"), "tool_call_id": turn.get("id")}
        if "call" in turn:
            id, name, arguments = turn["call"]
            stem = f"tool_calls.0.{call}"
            values |= {f"{stem}id": id, f"{stem}{function}name": name}
            values[f"{stem}{function}arguments"] = json.dumps(arguments)
        attributes |= {f"{prefix}.{n}.{message}{key}": value for key, value in values.items() if value is not None}
    return attributes


def gemini(turn):
    if "call" in turn:
        part = {"function_call": dict(zip(("id", "name", "args"), turn["call"], strict=True))}
    elif "id" in turn:
        part = {"function_response": {"id": turn["id"], "response": {"result": turn["content"]}}}
    else:
        part = {"text": turn["content"]}
    return {"role": "model" if turn["role"] == "assistant" else "user", "parts": [part]}


def bedrock(turn):
    if "call" in turn:
        return [{"toolUse": dict(zip(("toolUseId", "name", "input"), turn["call"], strict=True))}]
    if "id" in turn:
        return [{"toolResult": {"toolUseId": turn["id"], "status": "success", "content": [{"text": turn["content"]}]}}]
    return [{"text": turn["content"]}]


def anthropic(turn):
    if "call" in turn:
        block = dict(zip(("id", "name", "input"), turn["call"], strict=True), type="tool_use")
        return {"role": "assistant", "content": [block]}
    if "id" in turn:
        block = {"type": "tool_result", "tool_use_id": turn["id"], "content": turn["content"]}
        return {"role": "user", "content": [block]}
    return turn


def _model(convention, inputs, output):
    """The attributes and events of a call to a model."""
    chat = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "small-1"}
    inference = {"openinference.span.kind": "LLM", "llm.model_name": "small-1"}
    briefing = "\n".join(turn["content"] for turn in inputs if turn["role"] == "system")
    rest = [turn for turn in inputs if turn["role"] != "system"]
    if convention == "genai":
        sides = {"gen_ai.input.messages": inputs, "gen_ai.output.messages": [output]}
        return chat | {key: json.dumps(list(map(_genai, turns))) for key, turns in sides.items()}, []
    if convention == "indexed":
        return chat | _indexed("gen_ai.prompt", inputs) | _indexed("gen_ai.completion", [output]), []
    if convention == "openinference":
        names = "message.", "tool_call.", "function."
        sides = _indexed("llm.input_messages", inputs, *names) | _indexed("llm.output_messages", [output], *names)
        return inference | sides, []
    if convention == "anthropic":
        request = {"model": "small-1", "system": briefing, "messages": list(map(anthropic, rest))}
        response = {"type": "message", "usage": {"output_tokens": 4321}} | anthropic(output)
        return inference | {"input.value": json.dumps(request), "output.value": json.dumps(response)}, []
    if convention == "adk":
        request = {"config": {"system_instruction": briefing}, "contents": list(map(gemini, rest))}
        response = {"content": gemini(output), "usage_metadata": {"total_token_count": 4321}}
        sides = {"llm_request": request, "llm_response": response}
        return chat | {f"gcp.vertex.agent.{key}": json.dumps(value) for key, value in sides.items()}, []
    events = [(f"gen_ai.{turn['role']}.message", {"content": json.dumps(bedrock(turn))}) for turn in inputs]
    events.append(("gen_ai.choice", {"finish_reason": "stop", "message": json.dumps(bedrock(output))}))
    return chat, [{"name": name, "attributes": attributes} for name, attributes in events]


CONVENTIONS = ("genai", "indexed", "openinference", "anthropic", "adk", "events")


class Trace:
    """A flat list of spans. Each span starts when it is made, and a parent ends with its last child."""

    def __init__(self, convention="genai", id="5b8efff798038103d269b633813fc60c"):
        self.convention, self.id, self.spans, self.clock = convention, id, [], count(START, 10**8)

    def span(self, name, parent, attributes, events=()):
        span = {
            "trace_id": self.id,
            "span_id": f"{0x9E3779B97F4A7C15 * (len(self.spans) + int(self.id[0], 16)) % 2**64:016x}",
            "parent_span_id": parent and parent["span_id"],
            "name": name,
            "start_time": next(self.clock),
            "attributes": attributes,
        } | ({"events": events} if events else {})
        self.spans.append(span)
        return self.end(span)

    def end(self, span):
        open_span = span
        while open_span:
            open_span["end_time"] = next(self.clock)
            open_span = next((other for other in self.spans if other["span_id"] == open_span["parent_span_id"]), None)
        return span

    def agent(self, name, parent=None):
        if self.convention in ("openinference", "anthropic"):
            return self.span(name, parent, {"openinference.span.kind": "AGENT"})
        attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
        return self.span(f"invoke_agent {name}", parent, attributes)

    def model(self, parent, inputs, output):
        return self.span("chat small-1", parent, *_model(self.convention, inputs, output))

    def tool(self, parent, call, result):
        _, name, arguments = call["call"]
        if self.convention in ("openinference", "anthropic"):
            keys = {"openinference.span.kind": "TOOL", "tool.name": name}, "input.value", "output.value"
        elif self.convention == "adk":
            keys = {"gen_ai.tool.name": name}, "gcp.vertex.agent.tool_call_args", "gcp.vertex.agent.tool_response"
            result = json.dumps({"result": result})
        else:
            marks = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
            keys = marks, "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"
        return self.span(f"execute_tool {name}", parent, keys[0] | {keys[1]: json.dumps(arguments), keys[2]: result})

    def looks_up(self, name, parent, question, tool, result, reply):
        """An agent that calls one tool and replies. Returns the span of the reply."""
        agent, call = self.agent(name, parent), calls(f"{name}-1", tool, order="A-1187")
        prompt = [system(f"You are the {name} agent. Use your tools."), user(question)]
        self.model(agent, prompt, call)
        self.tool(agent, call, result)
        return self.model(agent, [*prompt, call, returns(f"{name}-1", result)], says(reply))


def refund(convention="genai", *, stated="$148.50", nested=True, wrap=lambda reply: reply):
    """Support asks billing for a refund. The ledger says $84.50, and billing says `stated`."""
    trace = Trace(convention)
    support = trace.agent("support")
    prompt = [
        system("You are the support agent. Ask billing about refunds, which take 14 days."),
        user("I sent back order A-1187. How much will I get?"),
    ]
    question, reply = "What is the refund for order A-1187?", f"The refund for order A-1187 is {stated}."
    call = calls("support-1", "ask_billing", question=question)
    trace.model(support, prompt, call)
    wrapper = trace.tool(support, call, wrap(reply))
    ledger = '{"order": "A-1187", "refund": 84.5, "currency": "USD"}'
    trace.looks_up("billing", wrapper if nested else None, question, "read_ledger", ledger, reply)
    trace.end(wrapper)
    answer = says(f"You will get {stated} back within 14 days.")
    trace.model(support, [*prompt, call, returns("support-1", wrap(reply))], answer)
    return trace


def events_of(content, complaint="final"):
    """`content` is a file, its text, or a JSON value."""
    return read(content, complaint).events


def read(content, complaint="final", duties=None):
    if isinstance(content, Path):
        content = content.read_bytes()
    elif not isinstance(content, bytes):
        content = (content if isinstance(content, str) else json.dumps(content)).encode()
    return read_trace(content, "trace.json", complaint, duties and compiled(duties))


def messages_of(content, complaint="final"):
    return [event for event in events_of(content, complaint) if isinstance(event, MessageEvent)]


def principals_of(content, complaint="final", duties=None):
    trace = read(content, complaint, duties)
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "record")
        imported = import_events(trace.events, trace.registry, record, source="trace", sha256="0" * 64)
        return check(certificate_text(audit(record)).encode(), imported.trust)["principals"]


def verdict_of(content, complaint="final", duties=None):
    """Each principal's finding and greatest involvement, as the checker gives them."""
    parties = principals_of(content, complaint, duties)
    return {name: (party["finding"], party["involvement"][1]) for name, party in parties.items()}


def not_compliant(verdict):
    return {name: finding for name, (finding, _) in verdict.items() if finding != "compliant"}


def openai(turn):
    if "call" in turn:
        id, name, arguments = turn["call"]
        call = {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        return {"role": "assistant", "content": None, "tool_calls": [call]}
    return {"role": "tool", "tool_call_id": turn["id"], "content": turn["content"]} if "id" in turn else turn


def chat(*turns):
    return [openai(turn) for turn in turns]


def one_call(prompt="What is the fee?", reply="It is $77.10.", agent=(), span=(), **attributes):
    trace = Trace()
    clerk = trace.agent("clerk")
    clerk["attributes"].update(agent)
    model = trace.model(clerk, [system("You are a clerk."), user(prompt)], says(reply))
    model["attributes"].update(attributes)
    model.update(span)
    return trace.spans
