"""From a world's options to its stacks, each behind the cache."""

import re
from collections.abc import Mapping, Sequence
from importlib.metadata import EntryPoint
from pathlib import Path

from audita_check.errors import InputError, quoted
from audita_replay.llm.stacks.cache import CachedStack
from audita_replay.llm.stacks.stack import STACKS, Stack, open_stack

_EXAMPLE = "--option stack=transformers --option model=HuggingFaceTB/SmolLM2-135M-Instruct"


def open_stacks(models: Sequence[str], options: Mapping[str, str]) -> dict[str, CachedStack]:
    """A model with options of its own, as in `judge.stack`, takes only those. The others share the plain options."""
    groups: dict[str, dict[str, str]] = {"": {}}
    for key, value in options.items():
        model, _, name = key.rpartition(".")
        if model and model not in models:
            raise InputError(f"no step of the pipeline has the model {quoted(model, 20)}", "check each --option")
        groups.setdefault(model, {})[name] = value
    cache = groups[""].pop("cache", None)
    opened: dict[str, CachedStack] = {}
    for group in sorted({model if model in groups else "" for model in models}):
        given = dict(groups[group])
        if "stack" not in given:
            lacking = f"the model {quoted(group)}" if group else "the replay"
            raise InputError(f"{lacking} has no stack", f"name the one that was recorded, as in {_EXAMPLE}")
        stack = any_stack(given.pop("stack"), given.pop("model", ""), given)
        opened[group] = CachedStack(stack, Path(cache).expanduser() if cache else None)
    return {model: opened[model if model in groups else ""] for model in models}


def any_stack(name: str, model: str, options: Mapping[str, str]) -> Stack:
    """One of the built-in stacks, or the user's own as MODULE:CLASS."""
    if name in STACKS or not re.fullmatch(r"\w+(\.\w+)*:\w+(\.\w+)*", name):
        return open_stack(name, model, options)
    try:
        factory = EntryPoint(name, name, "").load()
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(f"cannot load the stack {quoted(name)}: {error}", "put its module on PYTHONPATH") from None
    if not isinstance(stack := factory(model, options), Stack):
        raise InputError(f"{quoted(name)} is not a stack", "name a subclass of audita_replay.llm.Stack")
    return stack
