"""What one span means: an agent, a call to a model, or a tool, with what went in and what came out.

Each table lists the attributes of every convention that we know, best first. A span that uses none of them gets a
generic reading by the last word of each attribute's name, and that reading never supports a breach.
"""

import re

from audita_cert.importers.traces.chat import Tool, Turn, conversation, tool_output, tools
from audita_cert.importers.traces.content import as_text, broken_json, decoded, members, pick
from audita_cert.importers.traces.pairing import is_paired
from audita_cert.importers.traces.reading import wholeness
from audita_cert.importers.traces.reading.attributes import ANY_INPUT, ANY_OUTPUT, Attributes
from audita_cert.importers.traces.reading.dialects import translate
from audita_cert.importers.traces.reading.surroundings import read_surroundings
from audita_cert.importers.traces.spans import Span
from audita_cert.importers.traces.steps import Role, Step
from audita_check.encoding import Json

_KIND = (
    *("gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind", "llm.request.type"),
    *("langfuse.observation.type", "langsmith.span.kind", "mlflow.spanType", "ai.operationId"),
)
_ROLES: dict[str, Role] = {
    **dict.fromkeys(["invoke_agent", "agent"], "agent"),
    **dict.fromkeys(["execute_tool", "tool", "retriever", "retrieval", "ai.toolcall"], "tool"),
    **dict.fromkeys(["chat", "text_completion", "completion", "generate_content", "llm", "generation"], "model"),
    "chat_model": "model",
    **dict.fromkeys(
        ["create_agent", "embeddings", "embedding", "reranker", "evaluator", "guardrail", "parser"], "other"
    ),
}
_AGENT = ("gen_ai.agent.name", "agent.name", "agent_name")
_TOOL = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
_CALL_ID = ("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id")
_MODEL = ("gen_ai.response.model", "llm.model_name", "gen_ai.request.model", "ai.model.id")
_SYSTEM = ("gen_ai.system_instructions", "gen_ai.system_prompt", "system_prompt")
_PROMPT = (
    *("gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt", "gcp.vertex.agent.llm_request"),
    *("llm.prompts", "ai.prompt.messages"),
)
_COMPLETION = (
    *("gen_ai.output.messages", "llm.output_messages", "gen_ai.completion", "gcp.vertex.agent.llm_response"),
)
_ARGUMENTS = ("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "ai.toolCall.args", "tool_arguments")
_RESULT = (
    *("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "ai.toolCall.result", "tool_response"),
    "retrieval.documents",
)
_INPUT = ("input.value", "traceloop.entity.input", "langfuse.observation.input", "mlflow.spanInputs")
_OUTPUT = ("output.value", "traceloop.entity.output", "langfuse.observation.output", "mlflow.spanOutputs")
_DEFINITIONS = ("gen_ai.tool.definitions", "llm.tools", "llm.request.functions", "ai.prompt.tools")
_REQUEST = ("llm.invocation_parameters", *_INPUT, "gcp.vertex.agent.llm_request")
_TOKENS = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")

_PRINTED = re.compile(r"\w=[\w'\"]|\{'\w+':")
_CONVERSATION = ("gen_ai.conversation.id", "session.id")


def interpret(spans: list[Span]) -> list[Step]:
    """Roles are guessed only where no span is a known agent or model, so a stray attribute cannot invent an agent."""
    translate(spans)
    read = [(span, attributes := Attributes(span), _role(span, attributes)) for span in spans]
    if not any(role in ("agent", "model") for _, _, role in read):
        read = [(span, values, _guess_role(span, values) if role == "other" else role) for span, values, role in read]
    steps = [_step(*parts) for parts in read]
    for step in _clipped(steps):
        step.doubts.append("the exporter seems to cut attributes at a fixed length")
    return steps


def _clipped(steps: list[Step]) -> list[Step]:
    """If different values tie for the longest in the file, that length is a limit. The steps with such a value."""
    values = [(step, value) for step in steps for value in step.span.attributes.values() if isinstance(value, str)]
    limit = max((len(value) for _, value in values), default=0)
    longest = {value for _, value in values if len(value) == limit and not isinstance(decoded(value), dict | list)}
    return list(dict.fromkeys(step for step, value in values if value in longest)) if len(longest) > 1 else []


def _step(span: Span, attributes: Attributes, role: Role) -> Step:
    step = Step(
        span,
        role,
        agent=attributes.text(_AGENT),
        node=_metadata(attributes, "lc_agent_name") or _graph_node(attributes),
    )
    step.conversation = _metadata(attributes, "thread_id") or attributes.text(_CONVERSATION)
    if step.role == "tool":
        _read_tool(step, attributes)
    elif step.role != "other":
        _read_conversation(step, attributes)
    else:
        step.nearby = [as_text(attributes.get(_INPUT))]
    if step.role == "agent":
        step.name = step.agent or attributes.text(("graph.node.id", "traceloop.entity.name")) or _bare(span.name)
        _read_crew_task(step, attributes)
    if model := attributes.text(_MODEL):
        step.pins["model"] = model
    if seed := attributes.text(("gen_ai.request.seed",)):
        step.pins["seed"] = seed
    return step


def _role(span: Span, attributes: Attributes) -> Role:
    kinds = [kind for key in _KIND if (kind := attributes.text((key,)).lower())]
    kinds += re.findall("^(invoke_agent|execute_tool) ", span.name)
    if attributes.text(_TOOL) == "(merged tools)":
        return "other"  # ADK repeats the results of parallel calls in one more span.
    if "agent" in kinds and _graph_node(attributes) and not attributes.get(_AGENT):
        return "other"  # In a graph, any function with "agent" in its name is labelled as one.
    if known := [_ROLES[kind] for kind in kinds if kind in _ROLES]:
        return known[0]
    if attributes.get(_TOOL):
        return "tool"
    talks = attributes.get(_PROMPT + _COMPLETION) not in (None, "{}") or any(name in _CHOSEN for name, _ in span.events)
    return "model" if talks and (attributes.get(_MODEL) or not kinds) else "other"


def _guess_role(span: Span, attributes: Attributes) -> Role:
    """A span with an output is an agent, unless its labels, its name or its attributes' names say otherwise."""
    if attributes.guess(ANY_OUTPUT) is None:
        return "other"
    labels = [as_text(value) for key, value in attributes.flat.items() if re.search(r"(kind|type)$", key)]
    for label in (*labels, span.name, *attributes.flat):
        words = re.findall("[a-z]+", label.lower())
        if roles := [_ROLES[word] for word in words if word in ("agent", "tool", "llm", "chat")]:
            return roles[-1]
    return "agent"


def _bare(name: str) -> str:
    """A span's name, less the words that only say what sort of span it is."""
    name = re.sub(r"^(?:agent_run|invoke_agent) \[(.+)\]$", r"\1", name)
    return re.sub(r"^(invoke_agent|execute_tool|agent|tool)[ :.]+|\.(agent|tool|_execute_core|_use|run)$", "", name)


def _metadata(attributes: Attributes, *keys: str) -> str:
    """What LangChain passes to its tracers, wherever one of them puts it."""
    prefixes = ("traceloop.association.properties", "langsmith.metadata")
    flat = attributes.get(tuple(f"{prefix}.{key}" for key in keys for prefix in prefixes))
    return as_text(pick(members(attributes.get(("metadata",))), *keys) or flat)


def _graph_node(attributes: Attributes) -> str:
    return _metadata(attributes, "langgraph_checkpoint_ns", "langgraph_node").partition(":")[0]


def _from_events(span: Span, names: dict[str, str]) -> list[Turn]:
    """The GenAI convention of one span event for each message."""
    turns = []
    for name, values in span.events:
        if role := names.get(name):
            body = decoded(values.get("gen_ai.event.content", values.get("message", values)))
            message = body if isinstance(body, dict) else {"content": body}
            message |= {"tool_call_id": message["id"]} if role == "tool" and "id" in message else {}
            turns += conversation({"role": role} | message, role)
    return turns


_SENT = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_CHOSEN = {"gen_ai.choice": "assistant"}


def _read_tool(step: Step, attributes: Attributes) -> None:
    span = step.span
    step.name = attributes.text((*_TOOL, "traceloop.entity.name")) or _bare(span.name)
    step.call_id = attributes.text(_CALL_ID)
    events = {name: values.get("content", values.get("message")) for name, values in span.events}
    arguments = (attributes.get(_ARGUMENTS + _INPUT), events.get("gen_ai.tool.message"), attributes.guess(ANY_INPUT))
    results = (attributes.get(_RESULT + _OUTPUT), events.get("gen_ai.choice"), attributes.guess(ANY_OUTPUT))
    step.inputs = [Turn("user", as_text(value)) for value in arguments if value is not None][:1]
    step.outputs = [tool_output(value) for value in (*results, span.error) if value is not None][:1]
    for turn in step.outputs:
        turn.failed |= span.error is not None
    schema = members(attributes.get(("tool.parameters", "gen_ai.tool.json_schema")))
    step.tools = [Tool(step.name, parameters=schema)] if "properties" in schema else []


def _read_conversation(step: Step, attributes: Attributes) -> None:
    span, completion = step.span, attributes.get(_COMPLETION + _OUTPUT)
    # A span may spell its prompt twice, and lose a turn in one of them.
    copies = [conversation(attributes.get(keys), "user") for keys in (_PROMPT, _INPUT)] + [_from_events(span, _SENT)]
    step.inputs = next(filter(None, copies), [])
    if step.role == "model":
        step.inputs = max([step.inputs, *filter(_is_sound, copies)], key=_substance)
    if not step.inputs and (guessed := conversation(attributes.guess(ANY_INPUT), "user")):
        step.inputs = guessed
        step.doubts.append("its input follows no known convention")
    if completion is None and not any(name in _CHOSEN for name, _ in span.events):
        completion = attributes.guess(ANY_OUTPUT)
        step.doubts += [] if completion is None else ["its output follows no known convention"]
    if not broken_json(completion) and completion != "__REDACTED__":
        step.outputs = conversation(completion, "assistant") or _from_events(span, _CHOSEN)
    echoed = members(attributes.get(_OUTPUT))
    echoed = echoed if echoed.get("object") == "response" else {}
    system = conversation(attributes.get(_SYSTEM) or echoed.get("instructions"), "system")
    step.inputs[:0] = [turn for turn in system if turn.text not in (other.text for other in step.inputs)]
    if step.role == "model":
        _read_request(step, attributes, echoed)
    elif offered := attributes.get(_DEFINITIONS):
        step.inputs.insert(0, Turn("system", as_text(offered)))
        step.tools = tools(offered)


def _is_sound(turns: list[Turn]) -> bool:
    return is_paired(turns) and not any(turn.guessed and turn.role != "system" for turn in turns)


def _substance(turns: list[Turn]) -> int:
    return sum(bool(turn.text) + len(turn.calls) for turn in turns if turn.role != "system")


def _read_request(step: Step, attributes: Attributes, echoed: dict[str, Json]) -> None:
    requests = [members(attributes.get((key,))) for key in _REQUEST]
    requests = [request for request in requests if "role" not in request]
    requests += [members(request.get(key)) for request in requests for key in ("config", "model_kwargs", "extra_body")]
    offers = [attributes.get(_DEFINITIONS), *(pick(request, "tools", "functions") for request in [*requests, echoed])]
    offers += [pick(members(attributes.get(("model_request_parameters",))), "function_tools")]  # Pydantic AI.
    found = [tool for offer in offers for tool in tools(offer)]
    step.tools = list({tool.name: tool for tool in reversed(found)}.values())[::-1]
    requests.append({key: echoed.get(key) for key in ("previous_response_id", "conversation", "prompt")})
    step.doubts += wholeness.of_span(step, attributes.flat, requests, attributes.text(_TOKENS))
    if attributes.holes & set(_PROMPT):
        step.doubts.append("the exporter dropped some attributes")
    if _PRINTED.search(_bare_text(attributes, _COMPLETION, _OUTPUT)):
        step.doubts.append("its output may be a printed object")
    read_surroundings(step)


def _bare_text(attributes: Attributes, messages: tuple[str, ...], values: tuple[str, ...]) -> str:
    """A value that is all that the span shows of one side of a conversation, if it is not JSON."""
    value = decoded(attributes.get(values))
    return value if isinstance(value, str) and attributes.get(messages) is None else ""


def _read_crew_task(step: Step, attributes: Attributes) -> None:
    """CrewAI's agent span holds the framework's own objects as input, and the whole task as output."""
    task = decoded(attributes.get(_OUTPUT))
    if isinstance(task, dict) and "raw" in task and "description" in task:
        given = decoded(attributes.get(_INPUT))
        context = given.get("context") if isinstance(given, dict) else None
        brief = "\n".join(filter(None, map(as_text, [task["description"], task.get("expected_output"), context])))
        step.inputs = conversation(task.get("messages"), "user") or [Turn("user", brief)]
        step.outputs = [Turn("assistant", as_text(task["raw"]))]
