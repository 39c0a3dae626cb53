"""Who did what: the steps of one trace, gathered into the runs of its agents."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from audita_cert.importers.traces.steps import Step
from audita_check.errors import InputError


@dataclass(eq=False)
class Run:
    """One invocation of an agent."""

    agent: str
    step: Step | None
    """Its own span, if it has one."""
    inside: Step | None
    """The nearest agent or tool whose span encloses it."""
    models: list[Step] = field(default_factory=list)
    tools: list[Step] = field(default_factory=list)


class Tree:
    """The spans of one trace. A span whose parent is missing is a root."""

    def __init__(self, steps: list[Step], source: str) -> None:
        self.steps = steps
        by_id = {step.span.id: step for step in steps}
        self.parent = {step: by_id.get(step.span.parent) for step in steps}
        self.children: dict[Step | None, list[Step]] = defaultdict(list)
        for step in steps:
            self.children[self.parent[step]].append(step)
        if lost := set(steps) - set(self.below(None)):
            id = min(step.span.id for step in lost)
            raise InputError(f"the parents of span {id} form a loop", "correct the parent ids", source)

    def above(self, step: Step) -> Iterator[Step]:
        while (parent := self.parent[step]) is not None:
            yield (step := parent)

    def below(self, step: Step | None) -> Iterator[Step]:
        pending = list(self.children[step])
        while pending:
            yield (child := pending.pop())
            pending += self.children[child]


def fold(name: str) -> str:
    """`helm-agent` and `Helm_Agent` are spellings of one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


def find_runs(tree: Tree) -> list[Run]:
    """Time is never used to assign a step: if an agent's span is lost, its words must not fall to its caller."""
    runs: dict[tuple[Step | str, str], Run] = {}
    named = any(step.role == "agent" or step.agent for step in tree.steps)

    def enclosing(step: Step) -> Step | None:
        return next((outer for outer in tree.above(step) if outer.role in ("agent", "tool")), None)

    def place(step: Step) -> tuple[Step | str, str]:
        """What encloses the step, and the name of its agent."""
        outer = enclosing(step)
        within = takewhile(lambda other: other is not outer, [step, *tree.above(step)])
        own = next((other.agent for other in within if other.agent), "")
        if outer is not None:
            name = own if own and fold(own) != fold(outer.name) else outer.name
            if not own and step.role == "model" and step.span.service not in ("", outer.span.service):
                name = step.span.service if _has_own_model(tree, outer) else name  # Otherwise it is a proxy.
            caller = enclosing(outer)
            inherited = outer.role == "tool" and caller is not None and fold(name) == fold(caller.name)
            return outer, outer.name if inherited else name
        root = [step, *tree.above(step)][-1].span
        stand_in = f"unnamed agent {(root.parent or root.id)[:8]}" if named else step.span.service or "agent"
        return f"{root.parent} {step.span.service}", own or step.node or stand_in

    for step in tree.steps:
        if step.role == "agent":
            runs[step, step.name] = Run(step.name or f"unnamed agent {step.span.id[:8]}", step, enclosing(step))
    for step in _model_calls(tree):
        key = place(step)
        runs.setdefault(key, Run(key[1], None, enclosing(step))).models.append(step)
    for step in tree.steps:
        if step.role == "tool":
            key, outer = place(step), enclosing(step)
            if key in runs or outer is None or outer.role == "agent":  # Otherwise it is a detail of another tool.
                runs.setdefault(key, Run(key[1], None, outer)).tools.append(step)
    for run in runs.values():
        outer = run.inside
        if outer is not None and outer.role == "agent" and fold(outer.name) == fold(run.agent):
            runs[outer, outer.name].agent = run.agent  # A gateway's span around the agent's own.
    _part_services(list(runs.values()))
    return list(runs.values())


def _part_services(runs: list[Run]) -> None:
    """Two services may each have an agent called `assistant`, and those are two parties."""
    homes = {run: (run.step or run.models[0]).span.service for run in runs if run.models}
    services: dict[str, set[str]] = defaultdict(set)
    for run, service in homes.items():
        services[run.agent] |= {service} - {""}
    for run, service in homes.items():
        if len(services[run.agent]) > 1 and service:
            run.agent = f"{run.agent} ({service})"


def _has_own_model(tree: Tree, outer: Step) -> bool:
    """Whether an agent calls a model from its own service. A tool that calls out to another counts as doing so."""
    inner = (step for step in tree.below(outer) if step.span.service == outer.span.service and step.role == "model")
    return outer.role == "tool" or any(not any(other.role == "model" for other in tree.below(step)) for step in inner)


def _model_calls(tree: Tree) -> list[Step]:
    """Several libraries may each record one call, span within span. Keep the innermost that shows as much as any."""
    chains: dict[Step, list[Step]] = {}
    for step in tree.steps:
        if step.role == "model":
            chains[step] = []
            for outer in tree.above(step):
                if outer.role in ("agent", "tool"):
                    break
                chains[step] += [outer] if outer.role == "model" else []

    def shown(step: Step) -> int:
        return bool(step.inputs) + bool(step.outputs)

    best = [step for step, chain in chains.items() if all(shown(step) >= shown(outer) for outer in chain)]
    wrappers = {outer for step in best for outer in chains[step]}
    return [step for step in best if step not in wrappers]
