"""The facility as a world for replay. It knows the layout and the messages, and nothing of how they were drawn."""

import random
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from audita_check.errors import quoted
from audita_replay.facility.layout import FORMAT, LARGEST, TICK, Layout, read_layout
from audita_replay.facility.plant import REACTIVE, REPORTS, Changes, Step, execute
from audita_replay.protocol import Actuation, CannotReplay, Intervention, Message, Run, Scene

NAME = "facility"
FIELDS = {
    "order": ("zone", "limit"),
    "drive": ("zone", "speed"),
    "presence": ("zone", "robot"),
    **dict.fromkeys(("halt", "release", "mute", "stopped"), ("zone",)),
    **dict.fromkeys(("motion", *REPORTS.values()), ("zone", "speed", "position")),
}
_NUMBERS = ("speed", "limit", "position")


class Checkpoint(NamedTuple):
    layout: Layout
    start: int
    steps: dict[str, Step]
    """The recorded messages by id, with the report last."""


class Facility:
    """With the option `scatter` it is not pinned: each body rests up to that many millimetres further out."""

    reads = tuple(FIELDS)

    def __init__(self, options: Mapping[str, str]) -> None:
        scatter = options.get("scatter", "0")
        if options.keys() - {"scatter"} or not (scatter.isascii() and scatter.isdigit() and len(scatter) < 6):
            raise CannotReplay("its only option is scatter, a whole number of millimetres")
        self.scatter = int(scatter)
        self.pinned, self.pins = not self.scatter, {"simulator": FORMAT, "scatter": str(self.scatter)}

    def restore(self, scene: Scene) -> Checkpoint:
        layouts = [index for index, message in enumerate(scene.messages) if message.kind == "layout"]
        if not layouts:
            raise CannotReplay("the evidence holds no layout of the facility")
        layout, *messages = (*scene.messages[layouts[-1] :], scene.report)
        checkpoint = Checkpoint(read_layout(layout.pins.get("checkpoint", "")), layout.time, {})
        for message in messages:
            checkpoint.steps[message.id] = _step(message, checkpoint)
        return checkpoint

    def recorded(self, checkpoint: Checkpoint) -> Sequence[Actuation]:
        return _actuations(list(checkpoint.steps.values()))

    def run(self, checkpoint: Checkpoint, intervention: Intervention, seed: int | None) -> Run:
        steps = checkpoint.steps
        if not steps.keys() >= {*intervention.withheld, *intervention.replaced, *intervention.held}:
            raise CannotReplay("a message of the cause is older than the layout")
        if intervention.held_absent:
            raise CannotReplay("the facility cannot keep a robot from answering")
        cited = {name for step in steps.values() for name in step.cites}
        changes = Changes(
            frozenset(steps[id].name for id in intervention.withheld),
            {steps[id].name: _typed(fields) for id, fields in intervention.replaced.items()},
            (
                *(step for id, step in steps.items() if id in intervention.held),
                *(_step(message, checkpoint) for message in intervention.supplied),
            ),
            frozenset(step.name for step in steps.values() if step.kind == "drive" and step.name not in cited),
        )
        script = (step for step in steps.values() if step.kind not in REACTIVE)
        sent, report = execute(self._scattered(checkpoint.layout, seed), script, changes)
        recorded = next(reversed(steps.values()))
        if report and (report.kind, report.author) != (recorded.kind, recorded.author):
            return Run(None, _actuations(sent), f"another harm ended the run: a {report.kind}")
        return Run(report is not None, _actuations(sent))

    def _scattered(self, layout: Layout, seed: int | None) -> Layout:
        if not self.scatter:
            return layout
        aisles, chance = [], random.Random(seed).random
        for aisle in layout.aisles:
            body = aisle.body and aisle.body._replace(rests=aisle.body.rests + int(chance() * self.scatter))
            aisles.append(aisle._replace(body=body))
        return layout._replace(aisles=aisles)

    def cost(self, checkpoint: Checkpoint, intervention: Intervention) -> Mapping[str, int]:
        return {"simulated seconds": checkpoint.layout.ticks // 10}


def _typed(fields: Mapping[str, Any]) -> dict[str, Any]:
    for key, value in fields.items():
        number = type(value) is str and value.isascii() and value.isdigit() and int(value) <= 10 * LARGEST
        if not (number if key in _NUMBERS else type(value) is str):
            raise CannotReplay(f"the facility cannot use this value of {quoted(key)}: {quoted(str(value))}")
    return {key: int(value) if key in _NUMBERS else value for key, value in fields.items()}


def _fields(message: Message) -> dict[str, Any]:
    for key in FIELDS.get(message.kind, ()):
        if key not in message.fields:
            raise CannotReplay(f"the field {quoted(key)} of {quoted(message.name)} is not shown")
    return _typed({key: message.fields[key] for key in FIELDS.get(message.kind, ())})


def _step(message: Message, checkpoint: Checkpoint) -> Step:
    tick = (message.time - checkpoint.start) // TICK
    cites = tuple(checkpoint.steps[id].name for id in message.cites if id in checkpoint.steps)
    return Step(message.name, tick, message.author, message.kind, _fields(message), message.to, cites)


def _actuations(steps: list[Step]) -> list[Actuation]:
    """Each with its time and with what it acted on."""
    return [
        Actuation(
            step.kind,
            step.author,
            {"tick": str(step.tick), "cites": " ".join(step.cites)} | {k: str(v) for k, v in step.fields.items()},
        )
        for step in steps
        if step.kind in REACTIVE
    ]
