"""A conversation with a model, from the message formats of GenAI, OpenAI, Anthropic, Gemini, Bedrock and LangChain."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

from audita_cert.importers.traces.content import as_text, decoded, members, objects, pick
from audita_check.encoding import Json

_ROLES = {
    **dict.fromkeys(["system", "developer", "systemmessage"], "system"),
    **dict.fromkeys(["user", "human", "humanmessage"], "user"),
    **dict.fromkeys(["assistant", "model", "ai", "aimessage", "aimessagechunk", "chatbot", "tool-call"], "assistant"),
    **dict.fromkeys(["tool", "function", "tool-response", "toolmessage", "ipython"], "tool"),
}
_SYSTEM = ("system", "instructions", "system_instruction", "systemInstruction")
_CONVERSATION = ("messages", "contents", "choices", "candidates", "generations")
_ATTACHED = (
    *("attachments", "documents", "context", "files", "images", "audio", "annotations", "citations"),
    *("toolInvocations", "executed_tools"),
)
_INJECTED = re.compile(r"\s*<(system[-_]\w+)>(?:(?!</\1>).)*</\1>\s*", re.DOTALL)
"""What a harness tells the model in the user's turn."""
_WRAPPERS = ("message", "kwargs", "message_content", "tool_call", "toolUse", "toolResult")
_ENVELOPE = {"type", "role", "name", "id", "status", "isError", "is_error", "annotations", "_meta", "meta"}
_FAILED = re.compile(r"\W{0,3}(an )?(error|exception|traceback)\b", re.IGNORECASE)
_CALLS = ("tool_call", "tool-call", "tool_use", "function_call", "functionCall")
_RESULTS = (
    *("tool_call_response", "tool-result", "tool_result"),
    *("function_call_output", "function_response", "functionResponse"),
)
_TEXTS = ("text", "input_text", "output_text", "refusal")
_THOUGHTS = ("reasoning", "thinking", "redacted_thinking")
_OBSERVATION = re.compile(r"^Observation:", re.MULTILINE)
_ACTION = re.compile(r"^Action: *(.+)\s*\nAction Input:", re.MULTILINE)


class Call(NamedTuple):
    """A model's request that a tool be run."""

    id: str
    tool: str
    arguments: str


class Tool(NamedTuple):
    name: str
    """Empty for anything but a function that the application runs, such as a search that runs at the provider."""
    description: str = ""
    parameters: Json = None
    """The JSON Schema of its arguments."""


@dataclass
class Turn:
    role: str
    """`system`, `user`, `assistant` or `tool`."""
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    answers: Call | None = None
    """For a tool's turn, as much of the call as the turn names."""
    opaque: bool = False
    """It holds something other than text, such as an image or a search that the provider ran."""
    guessed: bool = False
    """The source does not give its role."""
    failed: bool = False
    """For a tool's turn: the call was refused, or raised an error."""
    speaker: str = ""
    """The name that the message gives its author."""


def conversation(value: Json, role: str) -> list[Turn]:
    """The turns in a request, a response, a list of messages or plain text. `role` is for those that name none."""
    node = decoded(value)
    if isinstance(node, list) and any(isinstance(item, dict | list) for item in node):
        return [turn for item in node for turn in conversation(item, role)]
    if not isinstance(node, dict):
        return [Turn(role, as_text(value), guessed=True)] if value not in (None, "", [], "[]") else []
    config = node["config"] if isinstance(node.get("config"), dict) else node
    echoed = node.get("object") == "response"
    for key in (*_CONVERSATION, "output" if echoed else "input"):
        if isinstance(node.get(key), list) and "role" not in node and node.get("type") in (None, "LLMResult"):
            system = [turn for name in _SYSTEM if not echoed for turn in conversation(config.get(name), "system")]
            return system + conversation(node[key], role)
    return _message(node, role) if node else []


def observations(turn: Turn) -> list[Turn]:
    """What a tool returned, where a ReAct framework appends it to the model's own words."""
    thought, *seen = _OBSERVATION.split(turn.text, maxsplit=1)
    action = _ACTION.search(thought)
    return [Turn("tool", text.strip(), answers=Call("", action[1].strip() if action else "", "")) for text in seen]


def tools(value: Json) -> list[Tool]:
    """The tools that a request offers, in any provider's form."""
    node = decoded(value)
    if isinstance(node, list):
        return [tool for item in node for tool in tools(item)]
    if not isinstance(node, dict):
        return [Tool(node)] if isinstance(node, str) and re.fullmatch(r"[\w.-]+", node) else [Tool("")] * bool(node)
    keys = ("tool", "json_schema", "function", "toolSpec", "function_declarations", "functionDeclarations")
    if (inner := pick(node, *keys)) is not None:
        beside = any(part is not None for key, part in node.items() if re.search("search|code|url|retriev", key))
        return tools(inner) + [Tool("")] * beside
    if node.get("type") not in (None, "function", "custom"):
        return [Tool("")]
    schema = decoded(pick(node, "parameters", "input_schema", "inputSchema", "parameters_json_schema"))
    return [Tool(as_text(node.get("name")), as_text(node.get("description")), pick(schema, "json") or schema)]


def is_message(value: Json) -> bool:
    """Whether this is a message of a chat, with a role that we know."""
    node = _unwrapped(value) if isinstance(value, dict) else {}
    return _role(node) is not None and bool(
        node.keys() & {"content", "parts", "contents", "tool_calls", "function_call"}
    )


def _role(node: dict[str, Json]) -> str | None:
    return _ROLES.get(unicodedata.normalize("NFKC", as_text(pick(node, "role", "type"))).lower().strip(" ."))


def _unwrapped(node: dict[str, Json]) -> dict[str, Json]:
    if any(key.startswith(("message.", "message_content.", "tool_call.", "function.")) for key in node):
        flat, node = node, {}  # Phoenix writes `message.role` as one key.
        for key, value in flat.items():
            head, _, rest = key.partition(".")
            node[head] = members(node.get(head)) | {rest: value} if rest else value
    if node.get("type") == "constructor" and isinstance(node.get("id"), list) and node["id"]:
        return {"type": node["id"][-1]} | members(node.get("kwargs"))  # LangChain names the class.
    for key in _WRAPPERS:
        if isinstance(node.get(key), dict):
            implied = {"toolUse": {"type": "tool_use"}, "toolResult": {"type": "tool_result"}}.get(key, {})
            return _unwrapped(implied | node[key])
    if isinstance(node.get("content"), dict) and "parts" in node["content"]:
        return dict(node["content"])
    if isinstance(node.get("data"), dict) and "content" in node["data"]:
        return {"type": node.get("type"), **node["data"]}
    return node


def _message(outer: dict[str, Json], default: str) -> list[Turn]:
    node = _unwrapped(outer)
    role = "tool" if node.get("tool_call_id") else _role(node)
    body = [node[key] for key in ("parts", "contents", "content") if node.get(key) is not None]
    extra = members(node.get("additional_kwargs"))
    calls = decoded(node.get("tool_calls") or node.get("toolCalls") or extra.get("tool_calls")) or []
    if role == "tool" and not any(_kind(part) in _RESULTS for content in body for part in _parts(content)):
        return [_result(node)]
    turn = Turn(role or default, guessed=role is None, speaker=as_text(node.get("name")) if role else "")
    if role is None and not (calls or "parts" in node or node.keys() <= {"content", "finish_reason", "index"}):
        parts = [node]  # A bare part, or an object that is itself the content.
        if _kind(node) in (*_CALLS, *_THOUGHTS):
            turn.role, turn.guessed = "assistant", False
    else:
        parts = [part for content in body for part in _parts(content)]
        parts += [{"type": "tool_call"} | _unwrapped(call) for call in _parts(calls) if isinstance(call, dict)]
        turn.calls += [_call(node["function_call"])] if isinstance(node.get("function_call"), dict) else []
        turn.opaque = not parts and not turn.calls and any(node.get(key) for key in node.keys() - {"role", "type"})
        turn.opaque |= any(node.get(key) for key in _ATTACHED)
    results = [result for part in parts if (result := _add(turn, part))]
    if turn.role == "user" and _INJECTED.fullmatch(turn.text):
        turn.role, turn.guessed = "system", True
    return results + ([turn] if turn.text or turn.calls or turn.opaque or not results else [])


def _parts(content: Json) -> list[Json]:
    """Some conventions write a list of parts as JSON text. Other JSON in a message is just what it says."""
    node = decoded(content)
    if isinstance(node, list) and (node is content or (node and all(_kind(part) for part in node))):
        return list(node)
    return [content]


def _kind(part: Json) -> str:
    if not isinstance(part, dict):
        return ""
    part = _unwrapped(part)
    keyed = next((key for key in (*_CALLS, *_RESULTS) if isinstance(part.get(key), dict)), "")
    if part.get("thought") is True or "reasoningContent" in part:
        return "thinking"
    if part.get("type") == "function" and pick(part, "function", "name"):
        return "tool_call"
    media = ("image", "audio", "video", "document", "file", "blob", "uri", "inline", "server_", "_call", "_result")
    kind = as_text(part.get("type"))
    if kind in (*_CALLS, *_RESULTS, *_TEXTS, *_THOUGHTS) or any(word in kind for word in media):
        return kind
    if keyed or (not kind and isinstance(part.get("text"), str) and len(part) <= 2):
        return keyed or "text"
    return next((key for key in part if key in (*media[:4], "inline_data", "inlineData", "file_data", "fileData")), "")


def _add(turn: Turn, part: Json) -> Turn | None:
    """Add one part to a turn. A tool's result is a turn of its own, whoever's message carries it."""
    kind, text = _kind(part), ""
    node = _unwrapped(part) if kind else {}
    node = node[kind] if isinstance(node.get(kind), dict) else node
    if kind in _RESULTS:
        return _result(node)
    if kind in _CALLS:
        call = _call(node)  # LangChain gives a call both as a part and in `tool_calls`.
        turn.calls += [] if call.id and call[:2] in (other[:2] for other in turn.calls) else [call]
    elif kind in _TEXTS:
        text = as_text(pick(node, "text", "content", "refusal", "value"))
        turn.opaque |= bool(node.get("annotations") or node.get("citations"))
    elif not kind:
        text = as_text(part)
        # An object that we cannot read may mix the model's words with counts of tokens, or with a tool's output.
        turn.opaque |= turn.role == "assistant" and isinstance(part, dict)
    elif kind not in _THOUGHTS:
        turn.opaque = True
    turn.text = "\n".join(filter(None, [turn.text, text]))
    return None


def _call(node: dict[str, Json]) -> Call:
    node = _unwrapped(node)
    function = node["function"] if isinstance(node.get("function"), dict) else node
    id = pick(node, "call_id", "toolCallId", "toolUseId", "id")
    arguments = pick(function, "arguments", "args", "input")
    return Call(as_text(id), as_text(pick(function, "name", "toolName")), as_text(arguments))


def _result(node: dict[str, Json]) -> Turn:
    id = pick(node, "tool_call_id", "call_id", "tool_use_id", "toolCallId", "toolUseId", "id")
    turn = tool_output(pick(node, "response", "result", "output", "content", "contents", "parts"))
    turn.answers = Call(as_text(id), as_text(pick(node, "name", "toolName")), "")
    turn.failed |= _says_failed(node)
    return turn


def tool_output(value: Json) -> Turn:
    """All that a tool returned, as text, without the envelope that a framework or MCP puts round it."""
    node = decoded(value)
    if isinstance(node, dict):
        message = _unwrapped(node)
        if _role(message) == "tool" and "content" in message:
            return _result(message)
        held = [key for key in node.keys() - _ENVELOPE if node[key] is not None]
        wrapped = (held == ["text"] and node.get("type") == "text") or (
            held == ["value"] and node.get("type") in ("text", "json", "error-text", "error-json")
        )
        if wrapped or (held == ["content"] and objects(node["content"]) and all(map(_kind, node["content"]))):
            turn = tool_output(node[held[0]])
            turn.failed |= _says_failed(node)
            return turn
    parts = node.get("content") if isinstance(node, dict) else node
    kinds = [_kind(part) for part in parts] if isinstance(parts, list) else []
    plain = [_unwrapped(part) for part in objects(parts)] if parts is node else []
    only_text = all(part.keys() - _ENVELOPE == {"text"} and ("type" in part or len(part) == 1) for part in plain)
    if kinds and len(plain) == len(kinds) and set(kinds) <= set(_TEXTS) and only_text:
        value = "\n".join(as_text(part["text"]) for part in plain)
        node = decoded(value)
    text = as_text(value)
    opaque = value is None or any(kind and kind not in _TEXTS for kind in kinds)
    return Turn(
        "tool",
        text,
        opaque=opaque,
        failed=bool(_FAILED.match(text)) if node is None or isinstance(node, str) else _says_failed(node),
    )


def _says_failed(node: Json) -> bool:
    marks = pick(node, "is_error", "isError", "error"), as_text(pick(node, "status", "type")).startswith("error")
    return any(marks)
