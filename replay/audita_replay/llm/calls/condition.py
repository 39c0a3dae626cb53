"""When a new output counts as the recorded one. A sampled model seldom repeats itself word for word."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from audita_check.errors import InputError, quoted
from audita_replay.llm.stacks.turns import ToolCall


@dataclass(frozen=True)
class Condition:
    call: ToolCall | None
    """The output must call this one's tool, with the same values for `arguments`."""
    arguments: tuple[str, ...] = ()
    contains: str = ""
    """The text of the reply, or the arguments of that call, must hold this, in any case."""
    start: int = 0
    """Where those words are in the recorded output."""

    @classmethod
    def like(cls, text: str, call: ToolCall | None, arguments: Sequence[str] = (), contains: str = "") -> Self:
        """For a recorded reply or call. By default every argument of a call counts that is not free text."""
        values = (call and call.values) or {}
        if call is None and (arguments or not contains):
            help = "say what marks it with --contains TEXT, or choose a call to a tool with --tool NAME"
            raise InputError("the output is a text, which no model will repeat word for word", help)
        for name in (name for name in arguments if name not in values):
            help = f"it has {', '.join(map(quoted, values)) or 'none'}"
            raise InputError(f"the recorded call has no argument {quoted(name)}", help)
        if not (arguments or contains):
            arguments = [name for name, value in values.items() if not _is_prose(value)] or list(values)
        if (start := _words_of(text, call).find(contains.casefold())) < 0:
            raise InputError(f"the recorded output does not contain {quoted(contains)}", "copy the words from it")
        return cls(call, tuple(arguments), contains, start)

    def holds(self, text: str, calls: Sequence[ToolCall]) -> bool:
        if self.call is None:
            return self.contains.casefold() in _words_of(text, None)
        wanted = self.call.values or {}
        return any(
            call.name == self.call.name
            and all((call.values or {}).get(name) == wanted[name] for name in self.arguments)
            and self.contains.casefold() in _words_of(text, call)
            for call in calls
        )

    def __str__(self) -> str:
        """It is sealed for all to read, so it holds no value from the record: words are given by their place."""
        same = f", with the same {', '.join(self.arguments)}" if self.arguments else ""
        place = f"{self.start + 1} to {self.start + len(self.contains.casefold())}"
        whole = "arguments' values" if self.call else "reply"
        holding = f", holding characters {place} of the recorded {whole}" if self.contains else ""
        return f"{'a call to the same tool' if self.call else 'a reply'}{same}{holding}"


def _words_of(text: str, call: ToolCall | None) -> str:
    """In one case: the values of a call's arguments, or else a reply without its reasoning."""
    if call is None:
        return text.rpartition("</think>")[2].casefold()
    return " ".join(map(str, (call.values or {"": call.arguments}).values())).casefold()


def _is_prose(value: Any) -> bool:
    return isinstance(value, str) and len(value.split()) > 1
