"""Finding a pipeline's run in the evidence of an incident, and reading an intervention as changes to its steps."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple, NoReturn

from audita_check.errors import quoted
from audita_replay.llm.pipelines.recording import FORMAT, RUN
from audita_replay.llm.pipelines.steps import Design, Fields
from audita_replay.llm.stacks.turns import json_object
from audita_replay.llm.stacks.weights import shown_variables
from audita_replay.protocol import CannotReplay, Intervention, Message, Scene
from audita_replay.salts import joint_salt, salted


class Shown(dict[str, Any]):
    """Fields from evidence. Reading one that is withheld stops the run, which then has no output."""

    def __missing__(self, name: str) -> NoReturn:
        raise CannotReplay(f"the pipeline reads the field {quoted(name)}, which the evidence does not show")


class Recorded(NamedTuple):
    scene: Scene
    messages: dict[str, Message]
    """By step, in the order of the steps."""
    seed: int
    faults: dict[str, str]
    failed: frozenset[str]
    salts: dict[str, str]
    """By step, the salt of its call's pins. A run that the first release recorded has none."""

    @property
    def fields(self) -> dict[str, Fields]:
        return {name: Shown(message.fields) for name, message in self.messages.items()}

    def call(self, step: str) -> dict[str, str]:
        """The pins of a step's call to its model."""
        pins = self.messages[step].pins if step in self.messages else {}
        call = {key: value for key, value in pins.items() if not key.startswith((RUN, "@"))}
        # The first release pinned the texts too.
        variables = json_object(call.get("template", "")) if step not in self.salts else None
        return call | {"template": shown_variables(variables)} if variables and "weights" in call else call

    def as_pinned(self, step: str, pins: Mapping[str, str]) -> Mapping[str, str]:
        """The pins of a new call, as this step would have signed them."""
        return salted(pins, self.salts[step]) if step in self.salts else pins


def restore(design: Design, scene: Scene) -> Recorded:
    if scene.harm not in design.harms:
        raise CannotReplay(f"the pipeline declares no harm {quoted(scene.harm)}")
    messages = _messages(design, scene, _run_name(scene))
    for key, own in (("format", FORMAT), ("pipeline", design.name), ("version", design.version)):
        if (pinned := _agreed(messages, key)) != own:
            raise CannotReplay(
                f'the pin "{RUN}{key}" is {quoted(pinned)} in the record and {quoted(own)} in the replay'
            )
    for name, message in messages.items():
        step = design.steps[name]
        read = {messages[source].id for source in (*step.needs, *step.wants) if source in messages}
        if message.kind != step.kind or set(message.cites) != read or not all(need in messages for need in step.needs):
            raise CannotReplay(
                f"{quoted(message.name)} has another kind or other citations than its step would give it"
            )
    seed = _agreed(messages, "seed")
    if not (seed.isascii() and seed.isdigit() and len(seed) < 20):
        raise CannotReplay(f'the pin "{RUN}seed" is not a seed')
    failures = (message.pins.get(RUN + "failed", "") for message in (*messages.values(), scene.report))
    failed = frozenset(" ".join(failures).split()) - messages.keys()
    salts = _salts(design, messages) if _agreed(messages, "salted") else {}
    return Recorded(scene, messages, int(seed), _faults(design, _agreed(messages, "faults")), failed, salts)


def _salts(design: Design, messages: Mapping[str, Message]) -> dict[str, str]:
    salts = {}
    for name in (name for name, message in messages.items() if "prompt" in message.pins):
        sources = [messages[each] for each in (*design.steps[name].inputs({each: {} for each in messages}), name)]
        if (salt := joint_salt(source.salt for source in sources)) is None:
            hidden = next(source.name for source in sources if source.salt is None)
            raise CannotReplay(f"the evidence does not show every field of {quoted(hidden)}, which a call depends on")
        salts[name] = salt
    return salts


def _run_name(scene: Scene) -> str:
    key = RUN + "name"
    cited = {
        message.pins[key] for message in scene.messages if message.id in scene.report.cites and key in message.pins
    }
    names = {scene.report.pins[key]} if key in scene.report.pins else cited
    if len(names) != 1:
        raise CannotReplay("the report must have the pins of a run's transcript, or cite the messages of just one run")
    return names.pop()


def _messages(design: Design, scene: Scene, run: str) -> dict[str, Message]:
    """Anyone can sign any pin, so a message counts as a step's only if that step's principal wrote it."""
    found: dict[str, Message] = {}
    for message in scene.messages:
        step = design.steps.get(message.pins.get(RUN + "step", ""))
        mine = step and step.by == message.author and message.pins.get(RUN + "name") == run
        if step and mine and found.setdefault(step.name, message) is not message:
            raise CannotReplay(f"the run {quoted(run)} has two messages for the step {quoted(step.name)}")
    if not found:
        raise CannotReplay(f"the evidence holds no message that this pipeline sent in the run {quoted(run)}")
    return {name: found[name] for name in design.steps if name in found}


def _agreed(messages: Mapping[str, Message], key: str) -> str:
    values = {message.pins.get(RUN + key, "") for message in messages.values()}
    if len(values) > 1:
        raise CannotReplay(f'the messages of the run disagree about the pin "{RUN}{key}"')
    return values.pop()


def _faults(design: Design, text: str) -> dict[str, str]:
    try:
        faults = json.loads(text)
    except (ValueError, RecursionError):
        faults = None
    if type(faults) is not dict or not all(type(fault) is str and fault in design.faults for fault in faults.values()):
        raise CannotReplay(f"the run discloses faults that the pipeline does not declare: {quoted(text)}")
    return faults


class Changes(NamedTuple):
    """An intervention, by step."""

    flipped: dict[str, Fields | None]
    """What a step sends in place of its recorded message."""
    supplied: dict[str, Fields]
    """The fields that a duty required of a step."""
    held: frozenset[str]


def changes_of(design: Design, recorded: Recorded, intervention: Intervention) -> Changes:
    names = {message.id: name for name, message in recorded.messages.items()}
    if not names.keys() >= {*intervention.withheld, *intervention.replaced, *intervention.held}:
        raise CannotReplay("a message of the cause is not part of the pipeline's run")

    strangers = {message.id for message in recorded.scene.messages} - names.keys()

    def owing(message: Message) -> str:
        if strangers.intersection(message.cites):
            raise CannotReplay(f"{quoted(message.name)} was owed outside the pipeline's run")
        steps = [step.name for step in design.steps.values() if (step.by, step.kind) == (message.author, message.kind)]
        if len(steps := [name for name in steps if name not in recorded.messages] or steps) != 1:
            raise CannotReplay(f"no one step of {quoted(message.author)} would have sent {quoted(message.name)}")
        return steps[0]

    flipped: dict[str, Fields | None] = {names[id]: None for id in intervention.withheld}
    for id, fields in intervention.replaced.items():
        flipped[names[id]] = Shown({**recorded.messages[names[id]].fields, **fields})
    supplied = {owing(message): message.fields for message in intervention.supplied}
    held = frozenset((*(names[id] for id in intervention.held), *map(owing, intervention.held_absent)))
    if len(supplied) < len(intervention.supplied) or held & supplied.keys():
        raise CannotReplay("the cause asks two things of one step, which sends only one message")
    return Changes(flipped, supplied, held)
