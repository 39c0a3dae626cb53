"""The turns of a conversation, the tools that it offers, and the calls to them in a reply."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any, Literal, NamedTuple, Self

_MARKUP = re.compile(r"<\|?tool_calls?\b|<function\b|\[TOOL_CALLS\]")


class Tool(NamedTuple):
    """A function that the model may call."""

    name: str
    description: str = ""
    parameters: str = '{"type": "object", "properties": {}}'
    """The JSON Schema of its arguments, as JSON text."""

    @property
    def offer(self) -> dict[str, Any]:
        """As chat templates and servers take it."""
        function = {"name": self.name, "description": self.description, "parameters": json.loads(self.parameters)}
        return {"type": "function", "function": function}


class ToolCall(NamedTuple):
    name: str
    arguments: str
    """A JSON object, as text."""
    id: str = ""

    @property
    def values(self) -> dict[str, Any] | None:
        """The arguments, or None if the model did not write a JSON object."""
        return json_object(self.arguments or "{}")


class Turn(NamedTuple):
    """One part of a conversation."""

    role: Literal["system", "user", "assistant"]
    content: str


class _ToolTurn(Turn):
    """To a stack that knows no tools it is a plain turn. `Request.chat` gives all of it."""

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.content, *vars(self).values()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ToolTurn) and self.__getnewargs__() == other.__getnewargs__()

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.__getnewargs__())


class Calling(_ToolTurn):
    """A turn in which the assistant calls tools."""

    calls: tuple[ToolCall, ...]

    def __new__(cls, content: str, calls: Iterable[ToolCall]) -> Self:
        turn = tuple.__new__(cls, ("assistant", content))
        turn.calls = tuple(calls)
        return turn


class ToolResult(_ToolTurn):
    """A turn in which a tool answers a call."""

    call: ToolCall

    def __new__(cls, content: str, call: ToolCall) -> Self:
        turn = tuple.__new__(cls, ("user", content))
        turn.call = call
        return turn


def calls_of(turn: object) -> tuple[ToolCall, ...]:
    return turn.calls if isinstance(turn, Calling) else (turn.call,) if isinstance(turn, ToolResult) else ()


def message_of(turn: Turn, *, template: bool) -> dict[str, Any]:
    """A server takes the arguments of a call as text. A chat `template` takes them decoded, and may name the tool."""
    if isinstance(turn, ToolResult):
        named = {"name": turn.call.name} if template else {}
        return {"role": "tool", "tool_call_id": turn.call.id, "content": turn.content, **named}
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": (call.values or {}) if template else call.arguments},
        }
        for call in calls_of(turn)
    ]
    return {"role": turn.role, "content": turn.content, **({"tool_calls": calls} if calls else {})}


def json_object(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def calls_in(text: str, offered: Collection[Tool]) -> tuple[ToolCall, ...] | None:
    """The calls that a local model wrote as JSON, as Llama and Qwen do. None if it wrote one in another form."""
    answer, names = text.rpartition("</think>")[2], {tool.name for tool in offered}
    calls = tuple(
        ToolCall(value["name"], arguments if isinstance(arguments, str) else json.dumps(arguments))
        for value in _objects(answer)
        if isinstance(value.get("name"), str) and value["name"] in names
        for arguments in [value.get("arguments", value.get("parameters", {}))]
    )
    # Decoding drops a model's special tokens, so a call in another form may show only as a name and its arguments.
    written = any(re.search(rf"\b{re.escape(name)}\s*[({{]", answer) for name in names)
    return None if not calls and (written or _MARKUP.search(answer)) else calls


def _objects(text: str) -> Iterator[dict[str, Any]]:
    start, decoder = 0, json.JSONDecoder()
    while (start := text.find("{", start)) >= 0:
        try:
            value, start = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            start += 1
        else:
            yield value
