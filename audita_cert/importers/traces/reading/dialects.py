"""Frameworks whose spans follow no common convention. Each function gives one's spans the GenAI attributes."""

import re

from audita_cert.importers.traces.content import as_text, decoded, members, objects, pick, structured
from audita_cert.importers.traces.spans import Span
from audita_check.encoding import Json

Attributes = dict[str, Json]
_OPERATION, _AGENT = "gen_ai.operation.name", "gen_ai.agent.name"
_INPUT, _OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"
_ARGUMENTS, _RESULT = "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"
_LANGCHAIN_PART = re.compile(r"Parser$|^Runnable|PromptTemplate$")


def translate(spans: list[Span]) -> None:
    by_id = {(span.trace, span.id): span for span in spans}
    for span in spans:
        for dialect in (_monocle, _vercel, _logfire, _any_agent, _keywords):
            span.attributes |= {key: value for key, value in dialect(span).items() if value is not None}
        if span.attributes.get("openinference.span.kind") == "AGENT" and _LANGCHAIN_PART.search(span.name):
            span.attributes["openinference.span.kind"] = "CHAIN"  # It marks anything with "agent" in its name.
        if handoff := re.fullmatch("handoff to (.+)", span.name):  # The OpenAI Agents SDK.
            span.attributes = {"tool.name": f"transfer_to_{handoff[1]}", _ARGUMENTS: "{}"} | span.attributes
        parent = by_id.get((span.trace, span.parent)) if span.name.startswith("ClaudeAgentSDK.") else None
        if parent and (name := members(parent.attributes.get("input.value")).get("subagent_type")):
            span.attributes[_AGENT] = name


def _monocle(span: Span) -> Attributes:
    values, events = span.attributes, dict(span.events)
    kind, name = as_text(values.get("span.type")), values.get("entity.1.name")
    if "entity.1.type" not in values:
        return {}
    given, returned = pick(events.get("data.input"), "input"), pick(events.get("data.output"), "response", "output")
    if kind == "agentic.invocation":
        asked = [{"role": "user", "content": text} for text in (given if isinstance(given, list) else [given]) if text]
        return {_OPERATION: "invoke_agent", _AGENT: name, _INPUT: asked}
    if kind in ("agentic.tool.invocation", "retrieval"):
        return {_OPERATION: "execute_tool", "gen_ai.tool.name": name, _ARGUMENTS: _json(given), _RESULT: returned}
    if kind not in ("inference", "inference.framework"):
        return {}
    said = _monocle_turn(returned) if returned else None
    if str(values.get("entity.3.type")).startswith("tool.") and said and not pick(said, "content", "tool_calls"):
        said = {"role": "assistant", "tool_calls": [{"name": values.get("entity.3.name")}]}
    return {
        _OPERATION: "chat",
        "gen_ai.request.model": values.get("entity.2.name"),
        "gen_ai.usage.input_tokens": pick(events.get("metadata"), "prompt_tokens"),
        _INPUT: [_monocle_turn(turn) for turn in given] if isinstance(given, list) else given,
        _OUTPUT: said and [said],
    }


def _monocle_turn(text: Json) -> Json:
    """An object with one member, whose key is the role. Calls to tools stand where text would."""
    node = structured(text)
    if not isinstance(node, dict) or len(node) != 1:
        return text
    ((role, content),) = node.items()
    inner = structured(content)
    items = objects([structured(item) for item in (inner if isinstance(inner, list) else [inner])])
    calls = [item for item in items if item.get("type") == "tool_call"]
    calls += [
        {"name": item["tool_function"], "args": item.get("tool_arguments")} for item in items if "tool_function" in item
    ]
    return {"role": role, "tool_calls": calls} if calls and role != "tool" else {"role": role, "content": content}


def _json(value: Json) -> str | None:
    return None if value is None else as_text(structured(value))


def _vercel(span: Span) -> Attributes:
    """The outer span of `generateText` and its like runs the whole loop, so it is the agent."""
    values = span.attributes
    operation = as_text(values.get("ai.operationId")) or span.name
    if not (match := re.fullmatch(r"ai\.(?:generate|stream)(?:Text|Object)(\.do\w+)?", operation)):
        return {}
    if not match[1]:
        name = pick(values, "ai.telemetry.functionId") or span.service or "agent"
        return {_OPERATION: "invoke_agent", _AGENT: name, _INPUT: _vercel_prompt(values)}
    said = {"role": "assistant", "content": pick(values, "ai.response.text", "ai.response.object", "ai.result.text")}
    said["tool_calls"] = pick(values, "ai.response.toolCalls", "ai.result.toolCalls")
    return {
        _OPERATION: "chat",
        "gen_ai.system_instructions": values.get("ai.prompt.system"),
        _OUTPUT: [said] if said["content"] or said["tool_calls"] else None,
    }


def _vercel_prompt(values: Attributes) -> Json:
    prompt = members(pick(values, "ai.prompt", "langfuse.observation.input"))
    asked = pick(prompt, "messages", "prompt")
    turns = [{"role": "user", "content": asked}] if isinstance(asked, str) else asked
    return {"system": prompt.get("system"), "messages": turns} if turns else None


def _logfire(span: Span) -> Attributes:
    """Logfire's instrumentation of the model providers' clients, and Pydantic AI before it took up GenAI's messages."""
    values = span.attributes
    events = objects(decoded(values.get("events")))
    said = [event.get("message") for event in events if event.get("event.name") == "gen_ai.choice"]
    asked = [event for event in events if "role" in event and event.get("event.name") != "gen_ai.choice"]
    if _INPUT in values:
        return {}
    if asked:
        for event in asked:
            if event["role"] == "tool":
                event.setdefault("tool_call_id", event.get("id"))
        if "request_data" in values and not said and asked[-1]["role"] == "assistant":
            said = [asked.pop()]
        return {_OPERATION: "chat", _INPUT: asked, _OUTPUT: said or None}
    if request := members(values.get("request_data")):
        response = members(values.get("response_data"))
        streamed = response.get("combined_chunk_content")
        return {
            _OPERATION: "chat" if "messages" in request else None,
            "gen_ai.request.model": request.get("model"),
            "input.value": request,
            _OUTPUT: response.get("message") or (streamed and [{"role": "assistant", "content": streamed}]),
        }
    if span.name == "agent run" and "agent_name" in values:
        return {_OPERATION: "invoke_agent"}
    return {}


def _keywords(span: Span) -> Attributes:
    """Smolagents and Traceloop's decorators record a Python call, and a tool's arguments are its keywords."""
    given = members(pick(span.attributes, "input.value", "traceloop.entity.input"))
    by_keyword = given.get("args") == [] and _ARGUMENTS not in span.attributes
    return {_ARGUMENTS: _json(given.get("kwargs"))} if by_keyword else {}


def _any_agent(span: Span) -> Attributes:
    values = span.attributes
    if "gen_ai.tool.args" in values:
        return {_ARGUMENTS: values["gen_ai.tool.args"], _RESULT: values.get("gen_ai.output")}
    if values.get(_OPERATION) != "call_llm":
        return {}
    output = values.get("gen_ai.output")
    calls = [{"name": c["tool.name"], "args": c.get("tool.args")} for c in objects(decoded(output)) if "tool.name" in c]
    said = {"role": "assistant"} | ({"tool_calls": calls} if calls else {"content": output})
    return {_OPERATION: "chat", _OUTPUT: output and [said]}
