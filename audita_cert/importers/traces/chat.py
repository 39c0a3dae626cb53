"""A conversation with a model, from the message formats of GenAI, OpenAI, Anthropic, Gemini, Bedrock and LangChain."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from audita_cert.importers.traces.content import as_text, decoded
from audita_check.encoding import Json

_ROLES = {
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "model", "ai", "aimessagechunk", "chatbot"], "assistant"),
    **dict.fromkeys(["tool", "function", "tool-response"], "tool"),
}
_SYSTEM = ("system", "instructions", "system_instruction", "systemInstruction")
_CONVERSATION = ("messages", "contents", "choices", "candidates", "generations")
_SETTINGS = ("model", "config", "tools")
_ATTACHED = ("attachments", "documents", "context", "files", "images", "audio", "annotations", "citations")
_WRAPPERS = ("message", "kwargs", "message_content", "tool_call", "toolUse", "toolResult")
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


def conversation(value: Json, role: str) -> list[Turn]:
    """The turns in a request, a response, a list of messages or plain text. `role` is for those that name none."""
    node = decoded(value)
    if isinstance(node, list) and any(isinstance(item, dict | list) for item in node):
        return [turn for item in node for turn in conversation(item, role)]
    if not isinstance(node, dict):
        return [Turn(role, as_text(value))] if value not in (None, "", [], "[]") else []
    config = node["config"] if isinstance(node.get("config"), dict) else node
    echoed = node.get("object") == "response"
    for key in (*_CONVERSATION, "output" if echoed else "input"):
        if isinstance(node.get(key), list) and "role" not in node and "type" not in node:
            system = [turn for name in _SYSTEM if not echoed for turn in conversation(config.get(name), "system")]
            rest = {name: node[name] for name in node if name not in (key, *_SYSTEM, *_SETTINGS)}
            rest = {name: part for name, part in rest.items() if part and isinstance(part, str | dict | list)}
            system += [Turn("system", as_text(rest))] if rest and role == "user" else []
            return system + conversation(node[key], role)
    return _message(node, role) if node else []


def observations(turn: Turn) -> list[Turn]:
    """What a tool returned, where a ReAct framework appends it to the model's own words."""
    thought, *seen = _OBSERVATION.split(turn.text, maxsplit=1)
    action = _ACTION.search(thought)
    return [Turn("tool", text.strip(), answers=Call("", action[1].strip() if action else "", "")) for text in seen]


def _pick(node: dict[str, Json], *keys: str) -> Json:
    return next((node[key] for key in keys if node.get(key) is not None), None)


def _unwrapped(node: dict[str, Json]) -> dict[str, Json]:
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
    role = _ROLES.get(as_text(_pick(node, "role", "type")).lower())
    body = [node[key] for key in ("parts", "contents", "content") if node.get(key) is not None]
    calls = decoded(node.get("tool_calls")) or []
    if role == "tool" and not any(_kind(part) in _RESULTS for content in body for part in _parts(content)):
        return [_result(node)]
    turn = Turn(role or default)
    if role is None and not (calls or "parts" in node or node.keys() <= {"content", "finish_reason", "index"}):
        parts = [node]  # A bare part, or an object that is itself the content.
        turn.role = "assistant" if _kind(node) in _CALLS else default
    else:
        parts = [part for content in body for part in _parts(content)]
        parts += [{"type": "tool_call"} | _unwrapped(call) for call in _parts(calls) if isinstance(call, dict)]
        turn.calls += [_call(node["function_call"])] if isinstance(node.get("function_call"), dict) else []
        turn.opaque = not parts and not turn.calls and any(node.get(key) for key in node.keys() - {"role", "type"})
        turn.opaque |= any(node.get(key) for key in _ATTACHED)
    results = [result for part in parts if (result := _add(turn, part))]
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
    if part.get("type") == "function" and _pick(part, "function", "name"):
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
        turn.calls.append(_call(node))
    elif kind in _TEXTS:
        text = as_text(_pick(node, "text", "content", "refusal", "value"))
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
    function = node["function"] if isinstance(node.get("function"), dict) else node
    id = _pick(node, "call_id", "toolCallId", "toolUseId", "id")
    arguments = _pick(function, "arguments", "args", "input")
    return Call(as_text(id), as_text(_pick(function, "name", "toolName")), as_text(arguments))


def _result(node: dict[str, Json]) -> Turn:
    id = _pick(node, "tool_call_id", "call_id", "tool_use_id", "toolCallId", "toolUseId", "id")
    turn = Turn("tool", answers=Call(as_text(id), as_text(_pick(node, "name", "toolName")), ""))
    value = _pick(node, "response", "result", "output", "content", "contents", "parts")
    turn.text, turn.opaque = tool_output(value)
    return turn


def tool_output(value: Json) -> tuple[str, bool]:
    """All that a tool returned, as text, and whether some of it is not text or is not there."""
    node = decoded(value)
    parts = node.get("content") if isinstance(node, dict) else node
    kinds = [_kind(part) for part in parts] if isinstance(parts, list) else []
    if (
        kinds
        and parts is node
        and all(kind in _TEXTS and part.keys() <= {"type", "text"} for kind, part in zip(kinds, parts, strict=True))
    ):
        return "\n".join(as_text(part.get("text")) for part in parts), False
    return as_text(value), value is None or any(kind and kind not in _TEXTS for kind in kinds)
