"""One step of a pipeline, and the one way to run it, which recording and replay share."""

import copy
import math
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, NamedTuple, NoReturn, Protocol

from audita_check.encoding import spell
from audita_check.errors import InputError, quoted
from audita_replay.llm.stacks.options import summary
from audita_replay.llm.stacks.stack import NoOutput, Outcome, Request, Turn, answered, seed_for

Fields = Mapping[str, Any]
"""A message's fields. A step reads them as they are signed, so a number is a decimal string."""
Inputs = Mapping[str, Fields]
"""Messages, by the name of the step that sent them. One that was not sent is absent."""


class Ask(Protocol):
    """A step's way to its model, live and in a replay. A step may call it once."""

    def __call__(self, prompt: str | Sequence[tuple[str, str]], /, **sampling: Any) -> str:
        """The model's reply to a text, or to (role, text) turns. `sampling` is any field of `Request` but the seed."""


Act = Callable[[Inputs, Ask], Fields | None]
Fault = Callable[[Fields, Inputs, random.Random], Fields | None]
Harm = Callable[[Inputs, Fields], bool]


@dataclass(frozen=True)
class Step:
    name: str
    by: str
    kind: str
    sort: Literal["given", "agent", "pure tool", "tool"]
    act: Act | None = None
    needs: tuple[str, ...] = ()
    wants: tuple[str, ...] = ()
    model: str = ""

    def inputs(self, sent: Inputs) -> dict[str, Fields]:
        return {name: sent[name] for name in (*self.needs, *self.wants) if name in sent}

    def ready(self, sent: Inputs) -> bool:
        return all(name in sent for name in self.needs)


@dataclass
class Design:
    """All that a pipeline declares. The steps are in the order in which they run."""

    name: str
    version: str
    steps: dict[str, Step] = field(default_factory=dict)
    faults: dict[str, Fault] = field(default_factory=dict)
    harms: dict[str, tuple[str, Harm]] = field(default_factory=dict)
    """By name, the kind that reports it and the test for it."""

    @property
    def models(self) -> list[str]:
        return sorted({step.model for step in self.steps.values() if step.sort == "agent"})


class Failed(Exception):
    """A call to a model or a tool gave no output. The text says why."""


class Made(NamedTuple):
    fields: Fields | None
    """None if the step sends nothing."""
    pins: Mapping[str, str]
    """Those of its call, if it made one."""


def perform(
    step: Step, inputs: Inputs, generate: Callable[[Request], Outcome], seed: int, fault: Fault | None, fault_seed: int
) -> Made:
    """Run a step and then its fault, or raise `Failed`. The two seeds are those of a whole run."""
    outcomes: list[Outcome] = []

    def ask(prompt: str | Sequence[tuple[str, str]], /, **sampling: Any) -> str:
        if outcomes:
            raise InputError(f"the step {quoted(step.name)} asks its model twice", "give each call a step of its own")
        if "seed" in sampling:
            raise InputError(f"the step {quoted(step.name)} sets a seed", "leave it out: it comes from the run's seed")
        if "tools" in sampling:
            raise InputError(f"the step {quoted(step.name)} offers tools", "declare each as a `tool` of the pipeline")
        turns: Any = (Turn("user", prompt),) if isinstance(prompt, str) else tuple(prompt)
        request = Request(turns, seed_for(seed, step.name), **sampling)
        try:
            outcome = answered(generate(request))
        except Exception as error:
            outcome = NoOutput(f"the stack raised {summary(error)}")
        outcomes.append(outcome)
        if isinstance(outcome, NoOutput):
            raise Failed(outcome.reason)
        return outcome.text

    try:
        fields = step.act(copy.deepcopy(inputs), ask) if step.act else None
    except Exception as error:
        if step.sort == "agent":
            raise
        raise Failed(f"the tool raised {summary(error)}") from error
    if outcomes and isinstance(outcomes[0], NoOutput):  # The step caught the failure, and that must not hide it.
        raise Failed(outcomes[0].reason)
    if fault and fields is not None:
        fields = fault(fields, copy.deepcopy(inputs), random.Random(seed_for(fault_seed, step.name, "fault")))
    return Made(fields, getattr(outcomes[0], "pins", {}) if outcomes else {})


def as_signed(step: Step, fields: object) -> dict[str, Any]:
    """What later steps read must be the same live as in a replay, which has only the signed form."""

    def refuse(problem: str) -> NoReturn:
        help = "give a dict of texts, numbers, booleans and lists; a time is a number of seconds since 1970"
        raise InputError(f"the step {quoted(step.name)} gave {problem}", help)

    def signed(value: object) -> object:
        if isinstance(value, str | bool):
            return value
        if isinstance(value, list | tuple):
            return list(map(signed, value))
        if isinstance(value, int | Fraction) or (isinstance(value, float | Decimal) and math.isfinite(value)):
            return spell(Fraction(str(value) if isinstance(value, float) else value))
        refuse(f"a field that cannot be signed, of the type {type(value).__name__}")

    if not isinstance(fields, Mapping):
        refuse(f"a {type(fields).__name__} in place of its fields")
    return {name: signed(value) for name, value in fields.items()}
