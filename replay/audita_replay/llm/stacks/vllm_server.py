"""A vLLM server that nobody else is using. It gives token ids and its version; the rest is its operator's word."""

import json
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from audita_check.errors import InputError, quoted
from audita_replay.llm.stacks.batching import ProbedStack, Scored
from audita_replay.llm.stacks.endpoint import Endpoint, Failure
from audita_replay.llm.stacks.hosted import DIALECTS, complete
from audita_replay.llm.stacks.options import Options
from audita_replay.llm.stacks.stack import NoOutput, Request
from audita_replay.llm.stacks.weights import file_pins, locate

_STATISTICAL = "or replay statistically, with the stack `openai` and dialect=vllm"
_RESTART = f"serve with --no-enable-prefix-caching --generation-config vllm and no other client, {_STATISTICAL}"


class VllmServer(ProbedStack):
    exclusive = True  # The server would batch their requests, and no probe allowed that.

    def __init__(self, model: str, options: Mapping[str, str]) -> None:
        given = Options("vllm-server", options, (*Endpoint.OPTIONS, "weights", "revision", "device", "dtype", "batch"))
        self._model, self._endpoint = model, Endpoint(given)
        self.scope = self._endpoint.url
        batch = given.whole("batch", 1, 1, 256)
        help = f"a server does not tell what it runs: give its `weights`, `device` and `dtype`, {_STATISTICAL}"
        weights, device, dtype = (given.required(name, help) for name in ("weights", "device", "dtype"))
        served = self._describe()
        declared = {
            **file_pins(locate(weights, given.text("revision"), "transformers")),
            "device": device,
            "dtype": dtype,
        }
        self.pins = {"stack": "vllm-server", "model": model, **served, **declared, "declared": " ".join(declared)}
        self._fingerprint: str | None = None
        self._probe(batch, _RESTART)
        # It hashes the model's path among much else, so as a pin it would tie a record to one folder.
        self.scope += f" {self._fingerprint}"

    def _describe(self) -> dict[str, str]:
        try:
            version = json.loads(self._endpoint.get("/version", beside=True))["version"]
            lengths = {card["id"]: card["max_model_len"] for card in json.loads(self._endpoint.get("/models"))["data"]}
            if not re.fullmatch(r"[0-9][\w.+-]{0,60}", version):
                raise ValueError
            context = str(int(lengths[self._model])) if self._model in lengths else None
        except (Failure, ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(
                str(error) if isinstance(error, Failure) else f"{self._endpoint.host} does not answer as vLLM does",
                "check `url`, which ends in /v1, and `key_env`; for any other kind of server, use the stack `openai`",
            ) from None
        if context is None:
            names = ", ".join(quoted(str(name)) for name in list(lengths)[:10])
            raise InputError(f"the server has no model {quoted(self._model)}", f"it serves {names}")
        return {"vllm": version, "context": context, "prefix_caching": self._prefix_caching()}

    def _prefix_caching(self) -> str:
        """It is on by default, and makes a reply depend on earlier requests. The metrics may be turned off."""
        try:
            metrics = self._endpoint.get("/metrics", beside=True)
        except Failure:
            return "unknown"
        if b'enable_prefix_caching="True"' in metrics:
            raise InputError("the server caches prefixes, so it cannot be pinned", _RESTART)
        return "off" if b'enable_prefix_caching="False"' in metrics else "unknown"

    def _run(self, requests: Sequence[Request], scored: bool) -> list[Scored]:
        if len(requests) == 1:
            return [self._call(requests[0], scored)]
        with ThreadPoolExecutor(len(requests)) as pool:
            return list(pool.map(lambda request: self._call(request, scored), requests))

    def _call(self, request: Request, scored: bool) -> Scored:
        try:
            text, finish, observed, calls, answer = complete(
                self._endpoint, self._model, DIALECTS["vllm"], request, return_token_ids=True, logprobs=scored
            )
        except Failure as failure:
            return Scored(NoOutput(str(failure)))
        if self._fingerprint is None:
            self._fingerprint = observed["fingerprint"]
        if observed["fingerprint"] != self._fingerprint:
            change = f"from {quoted(self._fingerprint)} to {quoted(observed['fingerprint'])}"
            return Scored(NoOutput(f"the server's fingerprint changed {change}, so its pins no longer hold"))
        try:
            choice = answer["choices"][0]
            tokens = answer["prompt_token_ids"], choice["token_ids"]
            scores = tuple(step["logprob"] for step in choice["logprobs"]["content"]) if scored else ()
            if not all(ids and type(ids) is list and all(type(token) is int for token in ids) for ids in tokens):
                raise TypeError
        except (KeyError, TypeError):
            return Scored(NoOutput(f"{self._endpoint.host} gave no token ids, or no log-probabilities"))
        if finish == "length" and len(tokens[1]) < request.max_tokens:
            return Scored(
                NoOutput("the server cut the reply short of `max_tokens`: serve with --generation-config vllm")
            )
        return Scored(self.reply(request, text, finish, tokens, calls=calls), scores)
