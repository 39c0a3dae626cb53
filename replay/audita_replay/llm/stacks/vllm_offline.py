"""A vLLM engine inside this process, on one device, with everything off that makes a reply depend on earlier ones."""

import contextlib
import os
import platform
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from audita_check.errors import InputError
from audita_replay.llm.stacks.batching import ProbedStack, Scored
from audita_replay.llm.stacks.options import Options, library, summary
from audita_replay.llm.stacks.stack import NoOutput, Request
from audita_replay.llm.stacks.weights import Prompter, file_pins, locate, model_name, too_long

_ENGINE = {
    "seed": 0,
    "tensor_parallel_size": 1,
    "enforce_eager": True,
    "enable_prefix_caching": False,
    "generation_config": "vllm",  # Otherwise the model's own file would cap `max_tokens`.
    "load_format": "safetensors",
    "trust_remote_code": False,
}
_QUIET = {
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "VLLM_LOGGING_LEVEL": "WARNING",
    "VLLM_LOGGING_STREAM": "ext://sys.stderr",
}


class VllmOffline(ProbedStack):
    exclusive = True  # Each engine takes most of the device's memory.

    def __init__(self, model: str, options: Mapping[str, str]) -> None:
        given = Options("vllm", options, ("revision", "dtype", "context", "memory", "batch", *Prompter.OPTIONS))
        dtype = given.choice("dtype", ("auto", "bfloat16", "float16", "float32"))
        self._context = given.whole("context", 4096, 512, 2**24)
        memory = given.number("memory", 0.9, 1)
        batch = given.whole("batch", 1, 1, 256)
        self._torch = torch = library("torch", "vllm")
        os.environ.update({**_QUIET, **os.environ, "VLLM_ENABLE_V1_MULTIPROCESSING": "0"})
        if torch.cuda.is_available() and torch.cuda.get_device_capability() >= (8, 0):
            os.environ.setdefault("VLLM_BATCH_INVARIANT", "1")  # On any other device, it makes each request fail.
        self._vllm = library("vllm", "vllm")
        folder = locate(model, given.text("revision"), "vllm")
        files = file_pins(folder)
        try:
            tokenizer = library("transformers", "vllm").AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            self._prompter = Prompter(tokenizer, given)
            with _callers_random_state(torch):
                self._engine = self._vllm.LLM(
                    str(folder), dtype=dtype, max_model_len=self._context, gpu_memory_utilization=memory, **_ENGINE
                )
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"vLLM did not start: {summary(error)}", remedy_for(error)) from None
        self.scope = self._prompter.scope
        self.pins = {
            "stack": "vllm",
            "model": model_name(model),
            **files,
            **self._prompter.pins,
            **{
                name: str(library(name, "vllm").__version__) for name in ("vllm", "torch", "transformers", "tokenizers")
            },
            **self._device_pins(),
            "dtype": str(self._engine.llm_engine.model_config.dtype).removeprefix("torch."),
            "context": str(self._context),
            "engine": " ".join(f"{name}={value}" for name, value in _ENGINE.items()),
            "environment": switches(os.environ),
        }
        try:
            self._probe(batch, "check the variables VLLM_*, or use the stack `transformers`")
        except InputError:
            self.close()
            raise

    def _device_pins(self) -> dict[str, str]:
        torch = self._torch
        kind = library("vllm.platforms", "vllm").current_platform.device_type
        if kind == "cuda":
            return {"device": f"cuda {torch.cuda.get_device_name()}", "cuda": str(torch.version.cuda)}
        host = f"{platform.machine()} {torch.backends.cpu.get_cpu_capability()}"
        return {"device": f"{kind} {host}", "threads": str(torch.get_num_threads())}

    def _run(self, requests: Sequence[Request], scored: bool) -> list[Scored]:
        # One bad request would fail its whole batch, and could leave the others queued to join the next.
        prepared = [self._prepare(request, scored) for request in requests]
        sound = [item for item in prepared if not isinstance(item, NoOutput)]
        try:
            prompts, settings = [prompt for prompt, _ in sound], [setting for _, setting in sound]
            results = iter(self._engine.generate(prompts, settings, use_tqdm=False) if sound else ())
        except Exception as error:
            self.close()  # What it still holds could share a batch with later calls.
            return [Scored(NoOutput(f"vLLM failed: {summary(error)}"))] * len(requests)
        return [
            Scored(item) if isinstance(item, NoOutput) else self._read(request, next(results))
            for request, item in zip(requests, prepared, strict=True)
        ]

    def _prepare(self, request: Request, scored: bool) -> tuple[dict[str, list[int]], Any] | NoOutput:
        if self._engine is None:
            return NoOutput("the vLLM engine was closed, or stopped after a failure")
        try:
            prompt = self._prompter.tokens(request)
            settings = self._vllm.SamplingParams(
                **request.sampling, stop=list(request.stop), n=1, logprobs=0 if scored else None
            )
        except Exception as error:
            return NoOutput(f"vLLM refused the request: {summary(error)}")
        return too_long(request, prompt, self._context) or ({"prompt_token_ids": prompt}, settings)

    def _read(self, request: Request, result: Any) -> Scored:
        (output,) = result.outputs
        if output.finish_reason not in ("stop", "length"):
            return Scored(NoOutput(f"vLLM ended the reply with {output.finish_reason}"))
        reply = self._decoded(request, output.text, output.finish_reason, (result.prompt_token_ids, output.token_ids))
        steps = zip(output.token_ids, output.logprobs or (), strict=False)
        return Scored(reply, tuple(step[token].logprob for token, step in steps))

    def close(self) -> None:
        engine, self._engine = self._engine, None
        if engine is not None:
            with contextlib.suppress(Exception):  # An engine that has failed may fail again.
                engine.llm_engine.engine_core.shutdown()


def remedy_for(error: BaseException) -> str:
    if re.search(r"batch.invarian", str(error), re.IGNORECASE):
        return (
            "vLLM has no batch invariance for this architecture: set VLLM_BATCH_INVARIANT=0, both to record and to "
            "replay, and leave `batch` at 1"
        )
    return "check the device, and lower `context` or `memory`; without a GPU, use the stack `transformers`"


def switches(environment: Mapping[str, str]) -> str:
    """vLLM's variables that can change a result. Only small numbers and backends' names pass, so no secret or path."""
    unrelated = re.compile(r"KEY|SECRET|PASS|TOKEN$|PORT$|LOG|USAGE|TRACK|TIMEOUT|KVCACHE_SPACE")
    return " ".join(
        f"{name}={value}"
        for name, value in sorted(environment.items())
        if name.startswith("VLLM_")
        and not unrelated.search(name)
        and re.fullmatch(r"\w{1,40}" if name.endswith("_BACKEND") else r"(?i)[0-9]{1,6}|true|false", value)
    )


@contextlib.contextmanager
def _callers_random_state(torch: Any) -> Iterator[None]:
    """An engine that starts in this process reseeds every global generator."""
    states = random.getstate(), np.random.get_state(), torch.get_rng_state()
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
        torch.set_rng_state(states[2])
