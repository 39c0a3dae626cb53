"""The one interface to a language model: a request, its reply or the lack of one, and the pins that describe both.

Pins are texts, because they go into a message's signed header. They hold no key, and no path of a file or URL.
"""

import importlib
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from audita_check.errors import InputError, quoted
from audita_replay.llm.stacks.turns import Tool, ToolCall, calls_in, calls_of, json_object, message_of
from audita_replay.llm.stacks.turns import Turn as Turn
from audita_replay.salts import CALL_PINS, PINS_FORMAT, digest_of

STACKS = {
    "transformers": ("transformers_stack", "TransformersStack"),
    "vllm": ("vllm_offline", "VllmOffline"),
    "vllm-server": ("vllm_server", "VllmServer"),
    "openai": ("hosted", "HostedStack"),
}

# Each sampling field, with its type and its least and greatest value.
_SAMPLING: dict[str, tuple[type, float, float]] = {
    "seed": (int, 0, 2**31 - 1),
    "max_tokens": (int, 1, 2**31 - 1),
    "temperature": (float, 0, 2),
    "top_p": (float, 1e-6, 1),
    "top_k": (int, 0, 2**31 - 1),
    "min_p": (float, 0, 1),
    "repetition_penalty": (float, 1e-6, 2),
    "presence_penalty": (float, -2, 2),
    "frequency_penalty": (float, -2, 2),
}


@dataclass(frozen=True)
class Request:
    """One chat completion. No field is left to a server's default, and the defaults here filter nothing."""

    turns: tuple[Turn, ...]
    seed: int
    max_tokens: int = 256
    temperature: float = 0.0
    """0 takes the likeliest token."""
    top_p: float = 1.0
    top_k: int = 0
    """0 is off."""
    min_p: float = 0.0
    repetition_penalty: float = 1.0
    presence_penalty: float = 0.0
    frequency_penalty: float = 0.0
    stop: tuple[str, ...] = ()
    """The reply ends before the first of these."""
    tools: tuple[Tool, ...] = ()
    """Those that the model may call. A stack never runs one."""

    def __post_init__(self) -> None:
        for name, (kind, least, most) in _SAMPLING.items():
            value = getattr(self, name)
            if type(value) not in (int, kind) or not least <= value <= most:
                what = "a whole number" if kind is int else "a number"
                raise InputError(f"`{name}` cannot be {quoted(str(value))}", f"give {what} from {least} to {most}")
            object.__setattr__(self, name, kind(value) + 0)  # So that 1 and 1.0, and 0.0 and -0.0, have one pin.
        if not isinstance(self.turns, tuple | list) or not self.turns or not all(map(_is_turn, self.turns)):
            raise InputError(
                "a request needs turns, each with a role and a text",
                'write (Turn("user", "..."),); the roles are system, user and assistant',
            )
        if not isinstance(self.stop, tuple | list) or not all(is_text(text) and text for text in self.stop):
            raise InputError("`stop` is not a sequence of texts", 'write stop=("END",), with no empty text')
        if not isinstance(self.tools, tuple | list) or not all(map(_is_tool, self.tools)):
            raise InputError("`tools` is not a sequence of tools", "write Tool(name, description, schema as JSON text)")
        turns = (turn if isinstance(turn, Turn) else Turn(*turn) for turn in self.turns)
        object.__setattr__(self, "turns", tuple(turns))
        object.__setattr__(self, "tools", tuple(self.tools))
        object.__setattr__(self, "stop", tuple(self.stop))

    @property
    def chat(self) -> list[dict[str, str]]:
        """The turns, as servers take them."""
        return [message_of(turn, template=False) for turn in self.turns]

    @property
    def sampling(self) -> dict[str, float]:
        """The numeric fields, by name."""
        return {name: getattr(self, name) for name in _SAMPLING}

    @property
    def pins(self) -> dict[str, str]:
        """Every sampling field, and the digest of the turns. Equal pins mean equal requests."""
        sampling = {name: repr(value) for name, value in self.sampling.items()}
        plain = not (self.tools or any(map(calls_of, self.turns)))
        prompt = self.turns if plain else {"chat": self.chat, "tools": self.tools}
        return {**sampling, "stop": json.dumps(self.stop), "prompt": digest_of(prompt)}


@dataclass(frozen=True)
class Reply:
    """What a model answered, and all that it takes to ask again."""

    text: str
    finish: Literal["stop", "length"]
    """`length` means that `max_tokens` cut it short."""
    token_ids: tuple[int, ...] | None
    """None where the stack does not tell them."""
    pins: Mapping[str, str]
    """The stack's, the request's and the output's. Anyone can read a header, so they are `salted` when signed."""
    calls: tuple[ToolCall, ...] = ()
    """The tools that it called."""


@dataclass(frozen=True)
class NoOutput:
    """A call that failed. It says nothing about what the model would have answered, so it is never "no harm"."""

    reason: str


Outcome = Reply | NoOutput


class Stack(ABC):
    """A model and all that runs it. Opening one raises `InputError`; after that, a failed call is `NoOutput`."""

    pinned: bool
    """Whether equal requests should give equal tokens. Only a factual replay that matches shows that they do."""
    pins: Mapping[str, str]
    """What is the same for every call: weights, tokenizer, versions, device and settings."""
    scope: str = ""
    """What else tells it from a stack with equal pins, such as a server's URL. Only a cache uses it, in a digest."""
    exclusive: bool = False
    """Whether calls from several processes would disturb each other, so that a replay must stay in one."""
    batch: int = 1
    """How many requests `generate_all` has in flight at once."""

    @property
    def warnings(self) -> Sequence[str]:
        """What the user should be told so far, such as that a hosted model's backend changed."""
        return ()

    @abstractmethod
    def generate(self, request: Request) -> Outcome:
        """Make one call."""

    def generate_all(self, requests: Sequence[Request]) -> list[Outcome]:
        """The outcomes of independent requests, in their order."""
        return [self.generate(request) for request in requests]

    def _notice(self, reply: Reply) -> None:  # noqa: B027
        """Learn of a reply, which a cache may have kept from an earlier process."""

    def close(self) -> None:  # noqa: B027 (a stack that holds nothing has nothing to release)
        """Release the model."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def reply(
        self,
        request: Request,
        text: str,
        finish: Literal["stop", "length"],
        tokens: tuple[Sequence[int], Sequence[int]] | None = None,
        observed: Mapping[str, str] | None = None,
        calls: Sequence[ToolCall] = (),
    ) -> Reply:
        """For subclasses: a reply with all its pins. `tokens` are the ids of the prompt and of the output."""
        said = [request.turns, text, *([call.name, call.arguments] for call in calls)]
        pins = {"format": PINS_FORMAT, **self.pins, **(observed or {}), **request.pins}
        pins |= {"output": digest_of(said), "finish": finish}
        if tokens is None:
            return Reply(text, finish, None, pins, tuple(calls))
        prompt, output = list(tokens[0]), list(tokens[1])
        pins |= {"prompt_tokens": digest_of(prompt), "output_tokens": digest_of([prompt, output])}
        return Reply(text, finish, tuple(output), pins, tuple(calls))

    def _decoded(
        self, request: Request, text: str, finish: Literal["stop", "length"], tokens: tuple[list[int], list[int]]
    ) -> Outcome:
        """The reply of a model in this process, whose calls to tools are still part of its text."""
        if (calls := calls_in(text, request.tools) if request.tools else ()) is None:
            return NoOutput("the model called a tool in a form other than JSON: use a server that parses its calls")
        return self.reply(request, text, finish, tokens, calls=calls)


def answered(outcome: Outcome) -> Outcome:
    """A reasoning model may spend every token on thought. To have said nothing yet is not to have done no harm."""
    if isinstance(outcome, Reply) and outcome.finish == "length" and not outcome.calls:
        answer = outcome.text.rpartition("</think>")[2].strip()
        if not answer or answer.startswith("<think>"):
            return NoOutput("the model used up its tokens before it answered: raise `max_tokens`")
    return outcome


class Mismatch(NamedTuple):
    """A pin that differs. None means that it is absent. As text, it is a sentence for the user."""

    pin: str
    recorded: str | None
    replayed: str | None

    def __str__(self) -> str:
        recorded, replayed = ("absent" if value is None else quoted(value) for value in self[1:])
        return f"the pin {quoted(self.pin)} is {recorded} in the record and {replayed} in the replay"


def compare_pins(recorded: Mapping[str, str], replayed: Mapping[str, str]) -> list[Mismatch]:
    """Every pin of a replay that the record does not share. Settings come first, since they explain other output.

    `replayed` is a reply's pins, or a stack's before any call is made. What else the message pinned is not compared.
    """
    names = set(replayed) | ({*CALL_PINS} if "output" in replayed else set())
    if "weights" in names:
        names.discard("model")  # It tells a reader what to fetch. The same files may go by another name.
    order = sorted(names, key=lambda name: (CALL_PINS.index(name) if name in CALL_PINS else -1, name != "stack", name))
    pairs = (Mismatch(name, recorded.get(name), replayed.get(name)) for name in order)
    return [pair for pair in pairs if pair.recorded != pair.replayed]


def open_stack(name: str, model: str, options: Mapping[str, str] | None = None) -> Stack:
    """Load a model, or reach its server. All three come from the user, and never from a record."""
    if name not in STACKS:
        raise InputError(f"there is no stack {quoted(name)}", f"choose one of {', '.join(STACKS)}")
    if not model:
        raise InputError("no model is named", "name a model, such as HuggingFaceTB/SmolLM2-135M-Instruct")
    module, attribute = STACKS[name]
    stack: Stack = getattr(importlib.import_module(f"{__package__}.{module}"), attribute)(model, options or {})
    return stack


def seed_for(*parts: str | int) -> int:
    """A seed of 31 bits, which every stack takes, for the call that these parts name."""
    return int(digest_of(parts)[:8], 16) >> 1


def _is_tool(tool: object) -> bool:
    return isinstance(tool, Tool) and all(map(is_text, tool)) and json_object(tool.parameters) is not None


def _is_turn(turn: object) -> bool:
    if not all(isinstance(call, ToolCall) and all(map(is_text, call)) for call in calls_of(turn)):
        return False
    roles = ("system", "user", "assistant")
    return isinstance(turn, tuple | list) and len(turn) == 2 and turn[0] in roles and is_text(turn[1])


def is_text(value: object) -> bool:
    """Half a surrogate pair can be neither tokenized nor signed."""
    return isinstance(value, str) and not any("\ud800" <= character <= "\udfff" for character in value)
