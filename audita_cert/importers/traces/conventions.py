"""What one span means: an agent, a call to a model, or a tool, with what went in and what came out.

Each table lists the attributes of every convention that we know, best first. A span that uses none of them gets a
generic reading by the last word of each attribute's name, and that reading never supports a breach.
"""

import re
from dataclasses import dataclass, field
from typing import Literal

from audita_cert.importers.traces.chat import Turn, conversation, tool_output
from audita_cert.importers.traces.content import as_text, broken_json, decoded, incomplete
from audita_cert.importers.traces.spans import Span
from audita_check.encoding import Json

Role = Literal["agent", "model", "tool", "other"]

_KIND = (
    *("gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind", "llm.request.type"),
    *("langfuse.observation.type", "langsmith.span.kind", "mlflow.spanType", "ai.operationId"),
)
_ROLES: dict[str, Role] = {
    **dict.fromkeys(["invoke_agent", "agent"], "agent"),
    **dict.fromkeys(["execute_tool", "tool", "retriever", "retrieval", "ai.toolcall"], "tool"),
    **dict.fromkeys(["chat", "text_completion", "completion", "generate_content", "llm", "generation"], "model"),
    **dict.fromkeys(["chat_model", "ai.generatetext.dogenerate", "ai.streamtext.dostream"], "model"),
    **dict.fromkeys(["create_agent", "embeddings", "embedding", "reranker", "evaluator", "guardrail"], "other"),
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
    "ai.response.text",
)
_ARGUMENTS = ("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "ai.toolCall.args", "tool_arguments")
_RESULT = (
    *("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "ai.toolCall.result", "tool_response"),
    "retrieval.documents",
)
_INPUT = ("input.value", "traceloop.entity.input", "langfuse.observation.input", "mlflow.spanInputs")
_OUTPUT = ("output.value", "traceloop.entity.output", "langfuse.observation.output", "mlflow.spanOutputs")
_DEFINITIONS = ("gen_ai.tool.definitions", "llm.tools", "llm.request.functions", "ai.prompt.tools")
_REQUEST = ("llm.invocation_parameters", "input.value", "gcp.vertex.agent.llm_request")
_TOKENS = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")

_ANY_INPUT = re.compile(
    r"(^|[._])(inputs?|prompts?|query|question|request|messages|args|arguments)([._](value|text|content))?$",
    re.IGNORECASE,
)
_ANY_OUTPUT = re.compile(
    r"(^|[._])(outputs?|completion|response|result|answer|reply)([._](value|text|content))?$", re.IGNORECASE
)
_NOT_CONTENT = re.compile(r"^(http|url|db|rpc|net|messaging)\.|token|usage|cost")
_HOSTED = re.compile(
    r'"type": ?"(web_search|web_fetch|file_search|code_interpreter|code_execution|mcp)'
    r'|"(google_?search\w*|code_?execution|url_?context|retrieval|web_search_options)": ?\{',
    re.IGNORECASE,
)
_PRINTED = re.compile(r"\w=[\w'\"]|\{'\w+':")
_REMEMBERED = ("previous_response_id", "conversation", "cached_content", "prompt")
_SCHEMA = ("response_format", "response_schema", "text")


@dataclass(eq=False)
class Step:
    span: Span
    role: Role
    name: str = ""
    """Of the agent or the tool."""
    agent: str = ""
    """The agent to which the span says that it belongs."""
    node: str = ""
    """The node of a graph in which it ran, which names its agent if nothing else does."""
    inputs: list[Turn] = field(default_factory=list)
    outputs: list[Turn] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """Each reason to think that a model was shown more than `inputs`."""
    call_id: str = ""
    pins: dict[str, str] = field(default_factory=dict)


def interpret(spans: list[Span]) -> list[Step]:
    """Roles are guessed only where no span is a known agent or model, so a stray attribute cannot invent an agent."""
    read = [(span, attributes := _Attributes(span), _role(span, attributes)) for span in spans]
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


def _step(span: Span, attributes: "_Attributes", role: Role) -> Step:
    step = Step(span, role, agent=attributes.text(_AGENT), node=_graph_node(attributes))
    if step.role == "tool":
        _read_tool(step, attributes)
    elif step.role != "other":
        _read_conversation(step, attributes)
    if step.role == "agent":
        step.name = step.agent or attributes.text(("graph.node.id", "traceloop.entity.name")) or _bare(span.name)
        _read_crew_task(step, attributes)
    if model := attributes.text(_MODEL):
        step.pins["model"] = model
    if seed := attributes.text(("gen_ai.request.seed",)):
        step.pins["seed"] = seed
    return step


class _Attributes:
    """A span's attributes and those of its events, with `a.0.b` and `a.1.b` gathered into a list under `a`."""

    def __init__(self, span: Span) -> None:
        self.flat = {key: value for _, values in span.events for key, value in values.items() if "." in key}
        self.flat |= span.attributes
        self.trees: dict[str, dict[str, Json]] = {}
        self.holes: set[str] = set()
        for key, value in self.flat.items():
            if match := re.match(r"(.+?)\.(\d{1,6}\b.*)", key):
                node = self.trees.setdefault(match[1], {})
                *path, last = match[2].split(".")
                for part in path:
                    if not isinstance(node.get(part), dict):
                        node[part] = {}
                    node = node[part]
                node[last] = value

    def get(self, keys: tuple[str, ...]) -> Json:
        for key in keys:
            value = self._lists(self.trees[key], key) if key in self.trees else self.flat.get(key)
            if value is not None:
                return value
        return None

    def text(self, keys: tuple[str, ...]) -> str:
        return as_text(decoded(self.get(keys))).strip()

    def _lists(self, node: Json, key: str) -> Json:
        if not isinstance(node, dict):
            return node
        if not node or not all(re.fullmatch("[0-9]{1,6}", index) for index in node):
            return {name: self._lists(value, key) for name, value in node.items()}
        order = sorted(node, key=int)
        if int(order[-1]) >= len(order):
            self.holes.add(key)
        return [self._lists(node[index], key) for index in order]

    def guess(self, pattern: re.Pattern[str]) -> Json:
        keys = sorted(key for key in self.flat if pattern.search(key) and not _NOT_CONTENT.search(key))
        keys = [key for key in keys if pattern is _ANY_OUTPUT or not _ANY_OUTPUT.search(key.removesuffix(".messages"))]
        return max((self.flat[key] for key in keys), key=lambda value: len(as_text(value)), default=None)


def _role(span: Span, attributes: _Attributes) -> Role:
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


def _guess_role(span: Span, attributes: _Attributes) -> Role:
    """A span with an output is an agent, unless its labels, its name or its attributes' names say otherwise."""
    if attributes.guess(_ANY_OUTPUT) is None:
        return "other"
    labels = [as_text(value) for key, value in attributes.flat.items() if re.search(r"(kind|type)$", key)]
    for label in (*labels, span.name, *attributes.flat):
        words = re.findall("[a-z]+", label.lower())
        if roles := [_ROLES[word] for word in words if word in ("agent", "tool", "llm", "chat")]:
            return roles[-1]
    return "agent"


def _bare(name: str) -> str:
    """A span's name, less the words that only say what sort of span it is."""
    return re.sub(r"^(invoke_agent|execute_tool|agent|tool)[ :.]+|\.(agent|tool|_execute_core|_use|run)$", "", name)


def _graph_node(attributes: _Attributes) -> str:
    metadata = decoded(attributes.get(("metadata",)))
    metadata = metadata if isinstance(metadata, dict) else {}
    for key in ("langgraph_checkpoint_ns", "langgraph_node"):
        if value := metadata.get(key) or attributes.get((f"traceloop.association.properties.{key}",)):
            return as_text(value).partition(":")[0]
    return ""


def _from_events(span: Span, names: dict[str, str]) -> list[Turn]:
    """The GenAI convention of one span event for each message."""
    turns = []
    for name, values in span.events:
        if role := names.get(name):
            body = decoded(values.get("gen_ai.event.content", values.get("message", values)))
            message = body if isinstance(body, dict) else {"content": body}
            turns += conversation({"role": role} | message, role)
    return turns


_SENT = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_CHOSEN = {"gen_ai.choice": "assistant"}


def _read_tool(step: Step, attributes: _Attributes) -> None:
    span = step.span
    step.name = attributes.text((*_TOOL, "traceloop.entity.name")) or _bare(span.name)
    step.call_id = attributes.text(_CALL_ID)
    events = {name: values.get("content", values.get("message")) for name, values in span.events}
    arguments = (attributes.get(_ARGUMENTS + _INPUT), events.get("gen_ai.tool.message"), attributes.guess(_ANY_INPUT))
    results = (attributes.get(_RESULT + _OUTPUT), events.get("gen_ai.choice"), attributes.guess(_ANY_OUTPUT))
    step.inputs = [Turn("user", as_text(value)) for value in arguments if value is not None][:1]
    for value in [value for value in (*results, span.error) if value is not None][:1]:
        text, opaque = tool_output(value)
        step.outputs = [Turn("tool", text, opaque=opaque)]


def _read_conversation(step: Step, attributes: _Attributes) -> None:
    span = step.span
    prompt, completion = attributes.get(_PROMPT + _INPUT), attributes.get(_COMPLETION + _OUTPUT)
    step.inputs = conversation(prompt, "user") or _from_events(span, _SENT)
    if not step.inputs:
        step.inputs = conversation(attributes.guess(_ANY_INPUT), "user")
        step.doubts.append("its input follows no known convention" if step.inputs else "its input was not captured")
    if completion is None and not any(name in _CHOSEN for name, _ in span.events):
        completion = attributes.guess(_ANY_OUTPUT)
        step.doubts += [] if completion is None else ["its output follows no known convention"]
    if not broken_json(completion) and completion != "__REDACTED__":
        step.outputs = conversation(completion, "assistant") or _from_events(span, _CHOSEN)
    if calls := attributes.get(("ai.response.toolCalls",)):
        step.outputs += conversation({"role": "assistant", "tool_calls": calls}, "assistant")
    system = conversation(attributes.get(_SYSTEM), "system")
    step.inputs[:0] = [turn for turn in system if turn not in step.inputs]
    if step.role == "agent" and (offered := attributes.get(_DEFINITIONS)):
        step.inputs.insert(0, Turn("system", as_text(offered)))
    if step.role == "model":
        requests = [request for key in _REQUEST if isinstance(request := decoded(attributes.get((key,))), dict)]
        requests += [request["config"] for request in requests if isinstance(request.get("config"), dict)]
        tools = attributes.get(_DEFINITIONS) or next(filter(None, (request.get("tools") for request in requests)), None)
        settings = [request.get(key) for request in requests for key in (*_SCHEMA, "instructions", "system")]
        shown = "\n".join(turn.text for turn in step.inputs)
        extras = [as_text(setting) for setting in settings if setting and as_text(setting) not in shown]
        briefed = any(turn.role == "system" for turn in step.inputs)
        step.inputs += [Turn("system", text) for text in dict.fromkeys([as_text(tools), *extras]) if text]
        step.doubts += _doubts(step, attributes, requests, briefed=briefed)


def _doubts(step: Step, attributes: _Attributes, requests: list[dict[str, Json]], *, briefed: bool) -> list[str]:
    texts = [text for turn in step.inputs for text in (turn.text, *(call.arguments for call in turn.calls))]
    schemas = [value for key, value in attributes.flat.items() if key.endswith(".tool.json_schema")]
    offered = as_text([*requests, *map(decoded, schemas)]) + attributes.text(_DEFINITIONS)
    tokens = attributes.text(_TOKENS)
    roles = [turn.role for turn in step.inputs]
    remembers = attributes.get(("gen_ai.request.previous_response_id", "openai.request.previous_response_id"))
    # Text takes about four bytes a token, and hardly ever under two. Providers add a few hundred tokens of their own,
    # but with no system prompt in sight, a surplus is more likely to be one that was not captured.
    most_tokens = sum(len(text.encode()) // 2 + 10 for text in texts) + (500 if briefed else 0)
    doubts = {
        "the exporter dropped some attributes": step.span.dropped or attributes.holes & set(_PROMPT),
        "its input may be cut short or masked": any(map(incomplete, texts)),
        "a turn of its input is empty": any(turn.role in ("system", "user") and not turn.text for turn in step.inputs),
        "it handled content that is not text": any(turn.opaque for turn in step.inputs + step.outputs),
        "it had tools that run at the provider": _HOSTED.search(offered),
        "the provider held part of its input": remembers
        or any(request.get(key) for request in requests for key in _REMEMBERED),
        "the start of its conversation is not shown": roles and "user" not in roles,
        "its input is not a list of messages": _bare_text(attributes, _PROMPT, _INPUT),
        "its output may be a printed object": _PRINTED.search(_bare_text(attributes, _COMPLETION, _OUTPUT)),
        "it counted more input tokens than the trace shows": re.fullmatch("[0-9]{1,12}", tokens)
        and int(tokens) > most_tokens,
    }
    return [doubt for doubt, holds in doubts.items() if holds]


def _bare_text(attributes: _Attributes, messages: tuple[str, ...], values: tuple[str, ...]) -> str:
    """A value that is all that the span shows of one side of a conversation, if it is not JSON."""
    value = decoded(attributes.get(values))
    return value if isinstance(value, str) and attributes.get(messages) is None else ""


def _read_crew_task(step: Step, attributes: _Attributes) -> None:
    """CrewAI's agent span holds the framework's own objects as input, and the whole task as output."""
    task = decoded(attributes.get(_OUTPUT))
    if isinstance(task, dict) and "raw" in task and "description" in task:
        given = decoded(attributes.get(_INPUT))
        context = given.get("context") if isinstance(given, dict) else None
        brief = "\n".join(filter(None, map(as_text, [task["description"], task.get("expected_output"), context])))
        step.inputs = conversation(task.get("messages"), "user") or [Turn("user", brief)]
        step.outputs = [Turn("assistant", as_text(task["raw"]))]
