"""One model call as a world. It calls no tool, and its "harm" is that the model gives the recorded output again."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from audita_check.errors import InputError, quoted
from audita_replay.llm.calls.condition import Condition
from audita_replay.llm.stacks.opening import open_stacks
from audita_replay.llm.stacks.stack import NoOutput, Outcome, Request, answered
from audita_replay.llm.stacks.turns import Calling, Tool, ToolResult, Turn
from audita_replay.protocol import Actuation, Intervention, Run, Scene

NAME = "one model call"
LEFT_OUT = "(no content)"
"""A turn keeps its place, since a server refuses a call with no answer, and some templates need roles to alternate."""
_SAMPLING = {"temperature": "1", "top_p": "1", "max_tokens": "1024"}
_SAME = [Actuation("output", "model", {})]


@dataclass(frozen=True)
class Prompt:
    turns: tuple[Turn, ...]
    sources: tuple[frozenset[str], ...]
    """For each turn, the ids of the messages behind it."""
    tools: tuple[Tool, ...] = ()

    def without(self, ids: Collection[str]) -> tuple[Turn, ...]:
        pairs = zip(self.turns, self.sources, strict=True)
        return tuple(turn if behind.isdisjoint(ids) else _blank(turn) for turn, behind in pairs)


def _blank(turn: Turn) -> Turn:
    if isinstance(turn, Calling):
        return Calling("", tuple(call._replace(arguments="{}") for call in turn.calls))
    return ToolResult(LEFT_OUT, turn.call) if isinstance(turn, ToolResult) else Turn(turn.role, LEFT_OUT)


class CallWorld:
    """`options` name the stack, as for a pipeline, and may give `temperature`, `top_p` and `max_tokens`."""

    reads = ()
    exclusive = True

    def __init__(self, prompt: Prompt, condition: Condition, options: Mapping[str, str]) -> None:
        sampling = {name: options.get(name, default) for name, default in _SAMPLING.items()}
        try:
            self._request = Request(
                prompt.turns,
                0,
                int(sampling["max_tokens"]),
                float(sampling["temperature"]),
                float(sampling["top_p"]),
                tools=prompt.tools,
            )
        except ValueError:
            help = "give numbers, as in --option temperature=0.7 --option max_tokens=500"
            raise InputError(f"cannot read {', '.join(map(quoted, _SAMPLING))}", help) from None
        self._prompt, self._condition = prompt, condition
        self.stack = open_stacks([""], {key: value for key, value in options.items() if key not in _SAMPLING})[""]
        # The call's own seed is not known, so only greedy decoding can repeat it.
        self.pinned = self.stack.pinned and self._request.temperature == 0
        self.pins = {**self.stack.pins, **sampling, "condition": str(condition)}

    def restore(self, scene: Scene) -> None:
        pass

    def recorded(self, checkpoint: None) -> Sequence[Actuation]:
        return _SAME

    def run(self, checkpoint: None, intervention: Intervention, seed: int | None) -> Run:
        return self.run_all(checkpoint, intervention, [seed])[0]

    def run_all(self, checkpoint: None, intervention: Intervention, seeds: Sequence[int | None]) -> list[Run]:
        turns = self._prompt.without(intervention.withheld)
        requests = [replace(self._request, turns=turns, seed=seed or 0) for seed in seeds]
        return [self._judge(answered(outcome)) for outcome in self.stack.generate_all(requests)]

    def _judge(self, outcome: Outcome) -> Run:
        if isinstance(outcome, NoOutput):
            return Run(None, note=outcome.reason)
        if self._condition.holds(outcome.text, outcome.calls):
            return Run(True, _SAME, "; ".join(self.stack.warnings))
        if outcome.finish == "length":  # It may have been about to.
            return Run(None, note="the reply was cut short: raise it with --option max_tokens=N")
        return Run(False, [], "; ".join(self.stack.warnings))

    def cost(self, checkpoint: None, intervention: Intervention) -> Mapping[str, int]:
        return {"model calls": 1}
