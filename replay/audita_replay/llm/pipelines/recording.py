"""Running a pipeline live, with each message signed by its author."""

import json
import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from audita_check.errors import InputError, quoted
from audita_replay.llm.pipelines.steps import Design, Failed, Fields, Inputs, Made, Step, as_signed, perform
from audita_replay.llm.stacks.stack import NoOutput, Stack
from audita_replay.salts import joint_salt, salt_of, salted

FORMAT = "audita-pipeline/1"
RUN = "run."
"""The start of each pin that describes the run, and not a call."""


class Signer(Protocol):
    """What is used of `audita_cert.Agent`."""

    name: str

    def acknowledge(self, message: Any) -> None: ...

    def opening(self, kind: str, fields: Fields) -> Any: ...

    def send(self, kind: str, *, to: Any, cites: Any, name: str, pins: Mapping[str, str], opening: Any) -> Any: ...


@dataclass(frozen=True)
class Transcript:
    """One live run. The first three members are by the name of the step."""

    fields: dict[str, Fields]
    sent: dict[str, Any]
    """Each message's `audita_cert.Sent`, for a report to cite."""
    failed: dict[str, str]
    """The steps whose call gave no output, and why. They sent nothing."""
    pins: dict[str, str]
    """Put these in the report of a harm. They name the run, and say which steps failed."""


def record(
    design: Design,
    agents: Mapping[str, Signer],
    stacks: Mapping[str, Stack],
    given: Inputs,
    name: str | None,
    seed: int | None,
    faults: Mapping[str, str],
) -> Transcript:
    _check(design, agents, stacks, given, faults)
    name, seed = name or secrets.token_hex(6), secrets.randbits(31) if seed is None else seed
    if type(seed) is not int or not 0 <= seed < 2**63:
        raise InputError(f"the seed of a run cannot be {quoted(str(seed))}", "give a whole number from 0 to 2**63 - 1")
    about = {"format": FORMAT, "pipeline": design.name, "version": design.version, "name": name, "seed": str(seed)}
    shared = {RUN + key: value for key, value in (about | {"faults": json.dumps(dict(faults), sort_keys=True)}).items()}
    shared[RUN + "salted"] = "true"
    salts: dict[str, str | None] = {}
    run = Transcript({}, {}, {}, {"world": design.name, RUN + "name": name})
    for step in design.steps.values():
        agent, inputs = agents[step.by], step.inputs(run.fields)
        cited = [run.sent[source] for source in inputs]
        for message in cited:
            agent.acknowledge(message)
        if not step.ready(run.fields):
            continue
        try:
            made = (
                Made(given[step.name], {})
                if step.sort == "given"
                else _live(design, step, inputs, stacks, seed, faults)
            )
        except Failed as failure:
            run.failed[step.name] = str(failure)
            shared[RUN + "failed"] = run.pins[RUN + "failed"] = " ".join(run.failed)
            continue
        if made.fields is not None:
            run.fields[step.name] = fields = as_signed(step, made.fields)
            opening = agent.opening(step.kind, made.fields)
            if {key: value for key, (_, value) in opening.items()} != fields:
                message = f"a field of the step {quoted(step.name)} would not be signed as it is"
                raise InputError(message, "give a time as a number of seconds since 1970, and no Secret")
            salts[step.name] = salt_of(opening)
            salt = joint_salt(salts[name] for name in (*inputs, step.name))  # The prompt is made of the inputs.
            readers = (other.by for other in design.steps.values() if step.name in (*other.needs, *other.wants))
            run.sent[step.name] = agent.send(
                step.kind,
                to=[reader for reader in readers if reader != step.by],
                cites=cited,
                name=f"{name}/{step.name}",
                pins={**salted(made.pins, str(salt)), **shared, RUN + "step": step.name},
                opening=opening,
            )
    return run


def _live(
    design: Design, step: Step, inputs: Inputs, stacks: Mapping[str, Stack], seed: int, faults: Mapping[str, str]
) -> Made:
    generate = stacks[step.model].generate if step.sort == "agent" else lambda _: NoOutput("a tool has no model")
    return perform(step, inputs, generate, seed, design.faults.get(faults.get(step.name, "")), seed)


def _check(
    design: Design, agents: Mapping[str, Signer], stacks: Mapping[str, Stack], given: Inputs, faults: Mapping[str, str]
) -> None:
    """Before anything is signed, since a log cannot take half a run back."""
    steps = design.steps.values()
    sources = [step.name for step in steps if step.sort == "given"]
    _among([step.by for step in steps], agents, "there is no agent for the principal", "the agents")
    _among(design.models, stacks, "there is no stack for the model", "the stacks")
    _among(sources, given, "no fields are given for the step", "those given")
    _among(given, sources, "the pipeline has no given message", "its given messages")
    _among(faults, design.steps.keys() - sources, "no fault can be put in the step", "the steps that can have one")
    _among(faults.values(), design.faults, "the pipeline declares no fault", "its faults")
    for step in steps:
        if agents[step.by].name != step.by:
            message = f"the agent for {quoted(step.by)} signs as {quoted(agents[step.by].name)}"
            raise InputError(message, "list each agent under its own name")
        if step.sort == "given":
            agents[step.by].opening(step.kind, given[step.name])


def _among(names: Collection[str], known: Collection[str], problem: str, what: str) -> None:
    for name in names:
        if name not in known:
            raise InputError(
                f"{problem} {quoted(name)}", f"{what} are: {', '.join(map(quoted, sorted(known))) or 'none'}"
            )
