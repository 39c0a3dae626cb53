"""Digests by which a value, or one item of it, is known again after a reducer or a checkpoint has handled it."""

import dataclasses
import json
from collections.abc import Mapping, Set
from contextlib import suppress
from typing import Any, NamedTuple

from langchain_core.messages import BaseMessage, RemoveMessage, convert_to_messages
from langgraph.types import Overwrite
from pydantic import BaseModel

from audita_check.encoding import digest

INEXACT = "~"
"""Starts the fingerprint of a value that is not JSON, which a checkpointer may give back in another form."""
_OVERWRITE = "__overwrite__"


class Item(NamedTuple):
    slot: str
    """A chat message's id or a dictionary's key, under which a later write can replace the item. It may be empty."""
    mark: str
    """Empty for a `RemoveMessage`."""


def fingerprint(value: object) -> str | None:
    for prefix, default in (("", None), (INEXACT, _plain)):
        with suppress(TypeError, ValueError):
            return prefix + digest(json.dumps(value, sort_keys=True, default=default))
    return None


def _plain(value: Any) -> object:
    if isinstance(value, BaseMessage):
        return _said(value)
    if isinstance(value, BaseModel):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Set):
        return sorted(map(repr, value))
    raise TypeError


def _said(message: BaseMessage) -> object:
    """Without its id, which a reducer may only now be about to give it."""
    calls = [[call["id"], call["name"], call["args"]] for call in getattr(message, "tool_calls", ())]
    kind = message.type.lower().removesuffix("messagechunk")
    return [kind, message.content, calls, getattr(message, "tool_call_id", "")]


def item(value: Any, slot: str = "") -> Item:
    """`add_messages` makes a chat message of a text, a pair or a dictionary, so each is marked as that message."""
    if isinstance(value, tuple | dict):
        with suppress(ValueError, TypeError, KeyError, AttributeError, NotImplementedError):
            (value,) = convert_to_messages([value])
    if isinstance(value, RemoveMessage):
        return Item(value.id or "", "")
    if isinstance(value, BaseMessage):
        slot, value = slot or value.id or "", _said(value)
    elif isinstance(value, str):
        value = ["human", value, [], ""]
    return Item(slot, (fingerprint(value) or type(value).__name__)[:20])


def shape(value: object) -> str:
    """The kind of collection, or nothing for a single value."""
    kinds = {"list": list, "tuple": tuple, "set": Set, "dict": Mapping}
    return next((name for name, kind in kinds.items() if isinstance(value, kind)), "")


def items(value: Any) -> list[Item]:
    if isinstance(value, Mapping):
        return [item([repr(key), part], repr(key)) for key, part in value.items()]
    return [item(part) for part in value] if shape(value) else []


def overwritten(value: Any) -> tuple[bool, Any]:
    """Whether a write goes round its key's reducer, in any of the three spellings of that, and the value written."""
    if isinstance(value, Overwrite):
        return True, value.value
    if isinstance(value, dict) and value.keys() == {_OVERWRITE}:
        return True, value[_OVERWRITE]
    if isinstance(value, dict) and value.get("type") == _OVERWRITE and "value" in value:
        return True, value["value"]
    return False, value
