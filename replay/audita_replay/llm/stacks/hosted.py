"""Any server with OpenAI's chat completions. Its seed is at best a hint, so replay against it is statistical."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, NamedTuple

from audita_check.errors import InputError, quoted
from audita_replay.llm.stacks.endpoint import Endpoint, Failure
from audita_replay.llm.stacks.options import Options
from audita_replay.llm.stacks.stack import NoOutput, Outcome, Reply, Request, Stack, answered, is_text
from audita_replay.llm.stacks.turns import ToolCall


class Dialect(NamedTuple):
    """What a kind of server calls the fields on which servers differ. They ignore or refuse names they do not know."""

    names: Mapping[str, str]
    constants: Mapping[str, object]


_OFF = {"top_k": 0, "min_p": 0, "repetition_penalty": 1}
DIALECTS = {
    "openai": Dialect({"max_tokens": "max_completion_tokens"}, {}),
    "basic": Dialect({"max_tokens": "max_tokens"}, {}),
    "llama.cpp": Dialect(
        {"max_tokens": "max_tokens", "top_k": "top_k", "min_p": "min_p", "repetition_penalty": "repeat_penalty"},
        {"cache_prompt": False},
    ),
    "vllm": Dialect({name: name for name in ("max_tokens", *_OFF)}, {"skip_special_tokens": True}),
}


class Completion(NamedTuple):
    text: str
    finish: Literal["stop", "length"]
    observed: dict[str, str]
    """The pins that the server gives with each reply."""
    calls: list[ToolCall]
    answer: Any


def complete(endpoint: Endpoint, model: str, dialect: Dialect, request: Request, **more: object) -> Completion:
    """Make one call, or raise `Failure`."""
    for name, off in _OFF.items():
        if name not in dialect.names and getattr(request, name) != off:
            raise Failure(f"this dialect cannot send `{name}`: leave it at {off}, or choose the server's `dialect`")
    standard = ("seed", "temperature", "top_p", "presence_penalty", "frequency_penalty")
    body = {"model": model, "messages": request.chat, "n": 1, "stream": False, **dialect.constants, **more}
    body |= {name: getattr(request, name) for name in standard}
    body |= {theirs: getattr(request, ours) for ours, theirs in dialect.names.items()}
    body |= {"tools": [tool.offer for tool in request.tools]} if request.tools else {}
    answer = endpoint.post("/chat/completions", body | ({"stop": request.stop} if request.stop else {}))
    try:
        (choice,) = answer["choices"]
        text, finish = choice["message"].get("content"), choice["finish_reason"]
        calls = [
            ToolCall(call["function"]["name"], call["function"]["arguments"], call.get("id") or "")
            for call in choice["message"].get("tool_calls") or ()
        ]
        observed = {"served_model": answer.get("model") or "", "fingerprint": answer.get("system_fingerprint") or ""}
    except (KeyError, TypeError, ValueError, AttributeError):
        raise Failure(f"{endpoint.host} answered with something other than one chat completion") from None
    if not all(is_text(value) and len(value) <= 500 for value in observed.values()):
        raise Failure(f"{endpoint.host} gave a model name or fingerprint that is not a short text")
    if any(endpoint.holds_key(str(value)) for value in (text, finish, calls, *observed.values())):
        raise Failure(f"the answer from {endpoint.host} holds the key, so it was discarded")
    if finish not in ("stop", "length", *(["tool_calls"] if calls else [])):  # Such as a content filter's.
        raise Failure(f"{endpoint.host} ended the reply with {quoted(str(finish))}")
    text = "" if text is None and (calls or finish == "length") else text
    if not all(map(is_text, [text, *(part for call in calls for part in call)])):
        raise Failure(f"the reply from {endpoint.host} has no text")
    return Completion(text, "length" if finish == "length" else "stop", observed, calls, answer)


class HostedStack(Stack):
    pinned = False

    def __init__(self, model: str, options: Mapping[str, str]) -> None:
        given = Options("openai", options, (*Endpoint.OPTIONS, "dialect", "batch"))
        dialect = given.choice("dialect", list(DIALECTS))
        self.batch = given.whole("batch", 1, 1, 256)
        self._model, self._dialect, self._endpoint = model, DIALECTS[dialect], Endpoint(given)
        self._backends: dict[tuple[str, str], None] = {}
        self.scope = self._endpoint.url
        self.pins = {"stack": "openai", "model": model, "host": self._endpoint.host, "dialect": dialect}
        if unsent := [name for name in _OFF if name not in self._dialect.names]:
            self.pins["unsent"] = " ".join(unsent)  # The server used its own values, whatever the request's pins say.
        try:
            self._endpoint.get("/models")
        except Failure as failure:
            # Not every server lists its models, or lets every key do so. These failures would meet each call as well.
            if failure.status is None or failure.status == 401 or 300 <= failure.status < 400:
                raise InputError(str(failure), "check `url` and `key_env`, and that the server is running") from None

    @property
    def warnings(self) -> Sequence[str]:
        if len(self._backends) < 2:
            return ()
        seen = ", then ".join(
            f"{quoted(model)} at {quoted(fingerprint)}" for model, fingerprint in list(self._backends)
        )
        return [f"the hosted model or its fingerprint changed between calls: {seen}"]

    def generate(self, request: Request) -> Outcome:
        try:
            text, finish, observed, calls, _ = complete(self._endpoint, self._model, self._dialect, request)
        except Failure as failure:
            return NoOutput(str(failure))
        reply = self.reply(request, text, finish, observed=observed, calls=calls)
        self._notice(reply)
        return answered(reply)

    def _notice(self, reply: Reply) -> None:
        self._backends[reply.pins["served_model"], reply.pins["fingerprint"]] = None

    def generate_all(self, requests: Sequence[Request]) -> list[Outcome]:
        if self.batch == 1:
            return super().generate_all(requests)
        with ThreadPoolExecutor(self.batch) as pool:
            return list(pool.map(self.generate, requests))
