"""The transformers library on a CPU or one CUDA device: each request with a random generator of its own."""

import os
import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from audita_check.errors import InputError
from audita_replay.llm.stacks.batching import ProbedStack, Scored
from audita_replay.llm.stacks.options import Options, library, summary
from audita_replay.llm.stacks.stack import NoOutput, Request
from audita_replay.llm.stacks.weights import Prompter, file_pins, locate, model_name, too_long


class TransformersStack(ProbedStack):
    def __init__(self, model: str, options: Mapping[str, str]) -> None:
        given = Options("transformers", options, ("revision", "device", "dtype", "threads", "batch", *Prompter.OPTIONS))
        batch = given.whole("batch", 1, 1, 256)
        dtype = given.choice("dtype", ("float32", "bfloat16", "float16"))
        # Sums are split among threads, so their number changes the rounding. The default is the same on any machine.
        self._threads = given.whole("threads", 1, 1, 1024)
        self._device = given.text("device") or "cpu"
        if not re.fullmatch(r"cpu|cuda(:[0-9]{1,3})?", self._device):
            raise given.refuse("device", "write cpu, cuda, or cuda:N")
        self.exclusive = self._device != "cpu"  # Each process would load the weights into the one device.
        self._torch = torch = library("torch", "transformers")
        transformers = library("transformers", "transformers")
        device_pins = self._prepare_device()
        folder = locate(model, given.text("revision"), "transformers")
        files = file_pins(folder)
        transformers.utils.logging.disable_progress_bar()
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            loaded, report = transformers.AutoModelForCausalLM.from_pretrained(
                folder,
                dtype=getattr(torch, dtype),
                use_safetensors=True,
                trust_remote_code=False,
                output_loading_info=True,
            )
            self._model = loaded.to(self._device).eval()
        except Exception as error:
            raise InputError(
                f"cannot load the model: {summary(error)}",
                "it must be a whole causal language model that transformers knows, and fit in memory",
                model,
            ) from None
        if report["missing_keys"]:  # The library would fill them with random numbers.
            raise InputError(f"the weights lack {min(report['missing_keys'])}", "download the model again", model)
        self._prompter = Prompter(self._tokenizer, given)
        self.scope = self._prompter.scope
        # Of the model's own settings for generation, only its end tokens are kept.
        ends = self._model.generation_config.eos_token_id
        self._ends = sorted({*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id} - {None})
        self._model.generation_config = transformers.GenerationConfig(
            do_sample=False, eos_token_id=self._ends or None, pad_token_id=next(iter(self._ends), None)
        )
        self._context = getattr(self._model.config.get_text_config(), "max_position_embeddings", None)
        self.pins = {
            "stack": "transformers",
            "model": model_name(model),
            **files,
            **self._prompter.pins,
            "transformers": transformers.__version__,
            "tokenizers": library("tokenizers", "transformers").__version__,
            "torch": str(torch.__version__),
            **device_pins,
            "dtype": dtype,
            "attention": str(self._model.config._attn_implementation),
            "threads": str(self._threads),
        }
        if batch > 1:
            self._probe(batch, "leave `batch` at 1")

    def _prepare_device(self) -> dict[str, str]:
        torch = self._torch
        if self._device == "cpu":
            return {"device": f"cpu {platform.machine()} {torch.backends.cpu.get_cpu_capability()}"}
        workspace = os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats itself only with this.
        if (torch.device(self._device).index or 0) >= torch.cuda.device_count():
            raise InputError(f"torch sees no device {self._device}", "use device=cpu, or a CUDA build of torch")
        name = torch.cuda.get_device_name(self._device)
        return {"device": f"cuda {name}", "cuda": str(torch.version.cuda), "cublas_workspace": workspace}

    def _run(self, requests: Sequence[Request], scored: bool) -> list[Scored]:
        prompts = [self._prompt(request) for request in requests]
        rows = [
            Row(request, prompt) for request, prompt in zip(requests, prompts, strict=True) if isinstance(prompt, list)
        ]
        try:
            with self._settings():
                results = iter(self._generate(rows) if rows else ())
        except Exception as error:  # Such as a lack of memory.
            return [Scored(NoOutput(f"transformers failed: {summary(error)}"))] * len(requests)
        return [Scored(prompt) if isinstance(prompt, NoOutput) else next(results) for prompt in prompts]

    def _prompt(self, request: Request) -> list[int] | NoOutput:
        if self._model is None:
            return NoOutput("the stack was closed")
        try:
            prompt = self._prompter.tokens(request)
        except Exception as error:  # Such as a template that refuses the turns.
            return NoOutput(f"transformers failed: {summary(error)}")
        return too_long(request, prompt, self._context) or prompt

    def _generate(self, rows: list["Row"]) -> list[Scored]:
        """Shorter prompts are padded on the left, so that every reply starts in the same column."""
        torch, width = self._torch, max(len(row.prompt) for row in rows)

        def padded(lists: list[list[int]]) -> Any:
            return torch.tensor([[0] * (width - len(each)) + each for each in lists], device=self._device)

        def draw(ids: Any, scores: Any) -> Any:
            pairs = zip(rows, ids.split(1), scores.split(1), strict=True)
            return torch.cat([row.draw(own[:, width - len(row.prompt) :], score) for row, own, score in pairs])

        def stopped(ids: Any, scores: Any, **_: object) -> Any:
            for row, token in zip(rows, ids[:, -1].tolist(), strict=True):
                if row.finish is None:
                    row.output.append(token)
                    if token in self._ends or (
                        row.request.stop and _first_stop(self._text(row), row.request) is not None
                    ):
                        row.finish = "stop"
                    elif len(row.output) == row.request.max_tokens:
                        row.finish = "length"
            return torch.tensor([row.finish is not None for row in rows], device=ids.device)

        self._model.generate(
            padded([row.prompt for row in rows]),
            attention_mask=padded([[1] * len(row.prompt) for row in rows]),
            max_new_tokens=max(row.request.max_tokens for row in rows),
            logits_processor=[draw],
            stopping_criteria=[stopped],
        )
        return [self._scored(row) for row in rows]

    def _text(self, row: "Row") -> str:
        return str(self._tokenizer.decode(row.output, skip_special_tokens=True))

    def _scored(self, row: "Row") -> Scored:
        text = self._text(row)
        cut = text[: _first_stop(text, row.request)]
        return Scored(
            self._decoded(row.request, cut, row.finish or "length", (row.prompt, row.output)), tuple(row.scores)
        )

    @contextmanager
    def _settings(self) -> Iterator[None]:
        """Hold the process's settings at their pinned values for one call, and put the caller's back."""
        torch = self._torch
        threads, precision = torch.get_num_threads(), torch.get_float32_matmul_precision()
        strict, warn = (
            torch.are_deterministic_algorithms_enabled(),
            torch.is_deterministic_algorithms_warn_only_enabled(),
        )
        torch.set_num_threads(self._threads)
        torch.set_float32_matmul_precision("highest")
        torch.use_deterministic_algorithms(True)
        try:
            with torch.inference_mode(), torch.autocast(self._device.partition(":")[0], enabled=False):
                yield
        finally:
            torch.set_num_threads(threads)
            torch.set_float32_matmul_precision(precision)
            torch.use_deterministic_algorithms(strict, warn_only=warn)

    def close(self) -> None:
        self._model = None


class Row:
    """One request of a batch, as its reply grows."""

    def __init__(self, request: Request, prompt: list[int]) -> None:
        self.request, self.prompt, self._sampler = request, prompt, Sampler(request, len(prompt))
        self.output: list[int] = []
        self.scores: list[float] = []
        self.finish: Literal["stop", "length"] | None = None

    def draw(self, ids: Any, scores: Any) -> Any:
        shaped = self._sampler(ids, scores)
        if self.finish is None:
            self.scores.append(float(scores[0].log_softmax(0)[shaped.argmax()]))
        return shaped


class Sampler:
    """Turns each step's scores into ones whose greatest is the token drawn (the Gumbel-max method).

    The noise depends on the seed and the step alone. So no other code's use of random numbers can change a reply, and
    a counterfactual prompt meets the same noise as the factual one.
    """

    def __init__(self, request: Request, prompt_length: int) -> None:
        self._torch = library("torch", "transformers")
        steps = library("transformers", "transformers")
        self._request = request
        self._prompt_length = prompt_length
        self._generator = self._torch.Generator().manual_seed(request.seed)
        self._repetition = steps.RepetitionPenaltyLogitsProcessor(request.repetition_penalty)
        self._filters = [steps.MinPLogitsWarper(request.min_p)] if request.min_p else []
        self._filters += [steps.TopKLogitsWarper(request.top_k)] if request.top_k else []
        self._filters += [steps.TopPLogitsWarper(request.top_p)] if request.top_p < 1 else []

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        torch, request = self._torch, self._request
        ids, shaped = input_ids.cpu(), scores.cpu().double()
        if shaped.isnan().any() or shaped.isposinf().any():
            raise ArithmeticError("the model's scores overflowed; use a wider dtype")
        shaped = self._repetition(ids, shaped)
        if request.presence_penalty or request.frequency_penalty:
            counts = torch.bincount(ids[0, self._prompt_length :], minlength=shaped.shape[1]).double()
            shaped = shaped - request.frequency_penalty * counts - request.presence_penalty * counts.sign()
        if request.temperature:
            shaped = (shaped - shaped.max()) / request.temperature
            for step in self._filters:
                shaped = step(ids, shaped)
            uniform = torch.rand(shaped.shape, generator=self._generator, dtype=torch.float64, device="cpu")
            shaped = shaped - (-uniform.log()).log()
        return shaped.to(scores.device)


def _first_stop(text: str, request: Request) -> int | None:
    return min((text.index(stop) for stop in request.stop if stop in text), default=None)
