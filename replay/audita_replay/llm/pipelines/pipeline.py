"""A pipeline is declared once. The same functions then run live, and again in each replay."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from audita_check.errors import InputError, quoted
from audita_replay.llm.pipelines.recording import Signer, Transcript, record
from audita_replay.llm.pipelines.steps import Act, Design, Fault, Fields, Harm, Inputs, Step
from audita_replay.llm.pipelines.world import PipelineWorld
from audita_replay.llm.stacks.stack import Stack
from audita_replay.protocol import World

A = TypeVar("A", bound=Act)
T = TypeVar("T", bound=Callable[[Inputs], Fields | None])
F = TypeVar("F", bound=Fault)
H = TypeVar("H", bound=Harm)


class Pipeline:
    """Steps that each send one message, in the order in which they are declared.

    A step sees only the messages that it names, and its message cites them all. It does not run without all that it
    `needs`, and runs with any of those that it `wants`. `by` is a principal, and `kind` is by default the step's name.
    """

    def __init__(self, name: str, *, version: str = "1") -> None:
        self._design = Design(_checked(name), str(version))

    def given(self, name: str, *, by: str, kind: str | None = None) -> None:
        """Declare a message whose fields come from outside, such as a user's question."""
        self._add(Step(name, by, kind or name, "given"))

    def step(
        self,
        name: str,
        *,
        by: str,
        kind: str | None = None,
        needs: Sequence[str] = (),
        wants: Sequence[str] = (),
        model: str = "",
    ) -> Callable[[A], A]:
        """Declare `function(inputs, ask)`, which returns its message's fields, or None to send nothing.

        It may call `ask` once, and must depend on nothing else and change nothing. `model` names one of several stacks.
        """

        def declare(function: A) -> A:
            stack = model and _checked(model)
            self._add(Step(name, by, kind or name, "agent", function, _names(needs), _names(wants), stack))
            return function

        return declare

    def tool(
        self,
        name: str,
        *,
        by: str,
        kind: str | None = None,
        needs: Sequence[str] = (),
        wants: Sequence[str] = (),
        pure: bool = False,
    ) -> Callable[[T], T]:
        """Declare `function(inputs)`, which may act on the world. A replay calls it only if it is `pure`."""

        def declare(function: T) -> T:
            sort: Any = "pure tool" if pure else "tool"
            self._add(
                Step(name, by, kind or name, sort, lambda inputs, _: function(inputs), _names(needs), _names(wants))
            )
            return function

        return declare

    def harm(self, name: str, *, report: str) -> Callable[[H], H]:
        """Declare `function(sent, report)`, which says whether a run ended in the registry's harm of this name.

        `report` is the kind that reports it. The function gets the fields of the recorded report.
        """

        def declare(function: H) -> H:
            _unused(name, self._design.harms, "harm")
            self._design.harms[name] = report, function
            return function

        return declare

    def fault(self, name: str) -> Callable[[F], F]:
        """Declare `function(fields, inputs, random)`, which spoils a step's fields, or returns None to silence it."""

        def declare(function: F) -> F:
            _unused(_checked(name), self._design.faults, "fault")
            self._design.faults[name] = function
            return function

        return declare

    def record(
        self,
        agents: Mapping[str, Signer],
        stack: Stack | Mapping[str, Stack],
        given: Inputs,
        *,
        name: str | None = None,
        seed: int | None = None,
        faults: Mapping[str, str] | None = None,
    ) -> Transcript:
        """Run it live. `agents` has an `audita_cert.Agent` for each principal, and each signs its own messages.

        The messages are named NAME/STEP. `faults` gives some steps a declared fault, which every message discloses.
        """
        stacks = stack if isinstance(stack, Mapping) else dict.fromkeys(self._design.models, stack)
        return record(self._design, agents, stacks, given, name, seed, faults or {})

    def world(self, options: Mapping[str, str]) -> World:
        """What `audita replay --world MODULE:PIPELINE.world` loads."""
        return PipelineWorld(self._design, options)

    def _add(self, step: Step) -> None:
        steps = self._design.steps
        _unused(_checked(step.name), steps, "step")
        for name in (*step.needs, *step.wants):
            if name not in steps:
                message = f"the step {quoted(step.name)} reads {quoted(name)}, which is not an earlier step"
                raise InputError(message, "check the name, and declare the steps in the order in which they run")
        steps[step.name] = step


def _names(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _checked(name: str) -> str:
    if not (isinstance(name, str) and re.fullmatch(r"[\w-]{1,60}", name)):
        raise InputError(f"{quoted(str(name))} cannot be a name in a pipeline", "use up to 60 letters, digits, _ and -")
    return name


def _unused(name: str, declared: Mapping[str, object], what: str) -> None:
    if name in declared:
        raise InputError(f"the {what} {quoted(name)} is declared twice", "give each its own name")
