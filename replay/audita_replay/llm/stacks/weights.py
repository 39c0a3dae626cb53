"""A model's files: where they are, what they hash to, and how they turn a request into tokens."""

import contextlib
import datetime
import hashlib
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from audita_check.errors import InputError, quoted
from audita_replay.llm.stacks.options import Options, library, summary
from audita_replay.llm.stacks.stack import NoOutput, Request
from audita_replay.llm.stacks.turns import calls_of, message_of
from audita_replay.salts import digest_of

_PARTS = {
    "weights": ("*.safetensors", "*.safetensors.index.json"),
    "config": ("config.json", "generation_config.json", "adapter_config.json"),
    "tokenizer": (
        *("tokenizer*", "vocab.*", "merges.txt", "*.model", "*.tiktoken", "tekken.json"),
        *("special_tokens_map.json", "added_tokens.json", "chat_template.*"),
    ),
}
_TODAY = re.compile(r"""strftime_now\(\s*(['"])(.*?)\1\s*\)""")


def locate(model: str, revision: str | None, extra: str) -> Path:
    """The folder of that name, or else a download from the Hugging Face hub. Code and pickles are never fetched."""
    folder = Path(model)
    if folder.is_dir():
        if revision:
            raise InputError("a folder has no revisions", "leave out `revision`, or name a model of the hub", model)
        return folder
    if folder.exists() or folder.is_absolute() or model.startswith((".", "~")):
        raise InputError("there is no such folder", "name a folder with config.json and safetensors weights", model)
    hub, utils = library("huggingface_hub", extra), library("huggingface_hub.utils", extra)
    patterns = [pattern for part in _PARTS.values() for pattern in part]
    try:
        # Only a terminal gets a progress bar. Older clients turn bars off for good, and return nothing.
        with (None if sys.stderr.isatty() else utils.disable_progress_bars()) or contextlib.nullcontext():
            return Path(hub.snapshot_download(model, revision=revision, allow_patterns=patterns, ignore_patterns="*/*"))
    except Exception as error:  # The hub's client raises its own errors and those of its HTTP library.
        raise InputError(
            f"the model {quoted(model)} is not a folder and could not be downloaded: {summary(error)}",
            "check its name and `revision`, or download it yourself and name its folder",
        ) from None


def file_pins(folder: Path) -> dict[str, str]:
    """For the weights, the configuration and the tokenizer: a digest of the files' names and contents."""
    pins = {}
    for part, patterns in _PARTS.items():
        files = sorted({path for pattern in patterns for path in folder.glob(pattern) if not path.is_dir()})
        if not files:
            raise InputError(
                f"the model has no {part} file ({patterns[0]})",
                "name a model in the Hugging Face layout, with safetensors weights",
                str(folder),
            )
        with ThreadPoolExecutor(8) as pool:
            pins[part] = digest_of(dict(zip((path.name for path in files), pool.map(_hash, files), strict=True)))
    return pins


def model_name(model: str) -> str:
    """What a record calls the model. A folder's path is nobody else's business."""
    return (Path(model).name or Path.cwd().name) if Path(model).is_dir() else model


def _hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", "download the model again", str(path)) from None


def shown_variables(variables: dict[str, Any]) -> str:
    """A text may be a part of the prompt, so it is not shown. The pin `prompt_tokens` covers it."""
    shown = {name: "..." if isinstance(value, str | list | dict) else value for name, value in variables.items()}
    return json.dumps(shown, sort_keys=True)


class Prompter:
    """Applies a model's chat template, with nothing left to the day on which it runs."""

    OPTIONS = ("template", "date")

    def __init__(self, tokenizer: Any, options: Options) -> None:
        if not tokenizer.chat_template:
            raise InputError("the model has no chat template", "use an instruction-tuned model")
        self._tokenizer = tokenizer
        self._template: str = tokenizer.get_chat_template()
        try:
            self._variables = json.loads(options.text("template") or "{}")
        except ValueError:
            self._variables = None
        if not isinstance(self._variables, dict):
            raise options.refuse("template", 'give a JSON object, such as {"enable_thinking": false}')
        self.pins = {"template": shown_variables(self._variables)}
        whole = json.dumps(self._variables, sort_keys=True)
        self.scope = "" if whole == self.pins["template"] else whole
        """What a cache must know, and the pins do not show."""
        if _TODAY.search(self._template):
            help = "this model's chat template writes today's date into each prompt: fix it, as in date=2026-01-31"
            try:
                date = datetime.date.fromisoformat(options.required("date", help))
            except ValueError:
                raise options.refuse("date", help) from None
            self._template = _TODAY.sub(lambda call: repr(date.strftime(call[2])), self._template)
            self.pins["date"] = date.isoformat()

    def tokens(self, request: Request) -> list[int]:
        text = self._render(request)
        # Many templates drop what they have no place for, and the model would then answer a different request.
        names = [call.name for turn in request.turns for call in calls_of(turn)]
        if not all(name in text for name in (*names, *(tool.name for tool in request.tools))) or (
            request.tools and text == self._render(replace(request, tools=()))
        ):
            raise ValueError("the model's chat template has no place for tools")
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def _render(self, request: Request) -> str:
        settings: dict[str, Any] = {"chat_template": self._template, "add_generation_prompt": True, "tokenize": False}
        settings |= {"tools": [tool.offer for tool in request.tools]} if request.tools else {}
        chat = [message_of(turn, template=True) for turn in request.turns]
        return str(self._tokenizer.apply_chat_template(chat, **settings, **self._variables))


def too_long(request: Request, prompt: list[int], context: int | None) -> NoOutput | None:
    """Cutting the prompt or the reply to fit would answer a different request."""
    if context is None or len(prompt) + request.max_tokens <= context:
        return None
    return NoOutput(f"{len(prompt)} tokens of prompt and {request.max_tokens} of reply exceed the context of {context}")
