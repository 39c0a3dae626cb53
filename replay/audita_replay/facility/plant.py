"""One run of the facility. Robots and sensors react; everyone else follows a script, if what it acts on arrives.

A message arrives one tick after it is sent. The run ends at the first harm, or when the layout's time is up.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from audita_replay.facility.kinematics import CREEP, Track
from audita_replay.facility.layout import Aisle, Layout

REPORTS = {"collision": "contact", "near_miss": "close_pass", "ruined_batch": "spill"}
REACTIVE = {"presence", "motion", "stopped", *REPORTS.values()}
"""The kinds that come out of the physics, and not out of the script."""


class Step(NamedTuple):
    """A message. It cites others by name."""

    name: str
    tick: int
    author: str
    kind: str
    fields: Mapping[str, Any]
    to: tuple[str, ...] = ()
    cites: tuple[str, ...] = ()


class Changes(NamedTuple):
    """By name. A forced step is sent whether or not what it cites arrives; an inert one is acted on by nobody."""

    withheld: frozenset[str] = frozenset()
    replaced: Mapping[str, Mapping[str, Any]] = {}
    forced: tuple[Step, ...] = ()
    inert: frozenset[str] = frozenset()


class Outcome(NamedTuple):
    sent: list[Step]
    report: Step | None
    """If there was a harm, the last of `sent`."""


@dataclass
class _Controller:
    aisle: Aisle
    track: Track
    halted: bool = False
    permits: dict[str, str] = field(default_factory=dict)
    """The release and the mute that the robot is running under."""
    motion: str | None = None


class _Plant:
    def __init__(self, layout: Layout, script: Iterable[Step], changes: Changes) -> None:
        self.ticks, self.changes = layout.ticks, changes
        self.robots = {aisle.robot.name: _Controller(aisle, Track(aisle, layout.ticks)) for aisle in layout.aisles}
        self.script = {step.name: step for step in script}
        self.forced = {step.name for step in changes.forced}
        self.due: dict[int, list[Step]] = defaultdict(list)
        for step in (self.script | {step.name: step for step in changes.forced}).values():
            self.due[step.tick].append(step)
        self.inboxes: dict[int, dict[str, list[Step]]] = defaultdict(lambda: defaultdict(list))
        self.sent: dict[str, Step] = {}

    def run(self) -> Outcome:
        tick = 0
        while tick < self.ticks:
            for robot in self.robots.values():
                if report := self._sense(robot, tick):
                    return Outcome([*self.sent.values(), report], report)
            for name, inbox in self.inboxes.pop(tick, {}).items():
                self._control(self.robots[name], tick, inbox)
            for step in self.due.pop(tick, ()):
                if step.name in self.forced:
                    self._send(step)
                elif all(name in self.sent and self.sent[name].tick < tick for name in step.cites):
                    self._send(self._adapted(step))
            tracks = (robot.track for robot in self.robots.values())
            events = (time for track in tracks for time in (track.entry, track.contact, track.abreast, track.tripped))
            tick = min((time for time in (*self.inboxes, *self.due, *events) if time > tick), default=self.ticks)
        return Outcome(list(self.sent.values()), None)

    def _adapted(self, step: Step) -> Step:
        """Whoever kept within an order's limit keeps within it when it is lowered."""
        fields = dict(step.fields)
        for order in (self.sent[name] for name in step.cites if self.sent[name].kind == "order"):
            for key in fields.keys() & {"speed", "limit"}:
                if order.name in self.script and step.fields[key] <= self.script[order.name].fields["limit"]:
                    fields[key] = min(fields[key], order.fields["limit"])
        return step._replace(fields=fields)

    def _send(self, step: Step) -> None:
        if step.name in self.changes.withheld or step.name in self.sent:
            return
        if step.name in self.changes.replaced:
            step = step._replace(fields={**step.fields, **self.changes.replaced[step.name]})
        self.sent[step.name] = step
        if step.kind in ("motion", "stopped") and (robot := self.robots.get(step.author)):
            robot.track.aim(step.tick, step.fields["speed"] if step.kind == "motion" else 0)
            robot.motion = step.name if step.kind == "motion" else robot.motion
        for name in step.to:
            if name in self.robots and step.name not in self.changes.inert:
                self.inboxes[step.tick + 1][name].append(step)

    def _react(self, step: Step) -> None:
        if step.name not in self.forced:
            self._send(step)

    def _control(self, robot: _Controller, tick: int, inbox: list[Step]) -> None:
        """A halt latches until a release. Of the drives that arrive together, the robot follows the fastest."""
        name, zone, drives = robot.aisle.robot.name, robot.aisle.zone, []
        for step in inbox:
            if step.fields.get("zone") != zone:
                continue
            if step.kind == "halt":
                robot.halted = True
                self._react(Step(f"stopped-{zone}-{tick}", tick, name, "stopped", {"zone": zone}, (), (step.name,)))
            elif step.kind in ("release", "mute"):
                robot.halted &= step.kind != "release"
                robot.permits[step.kind] = step.name
            elif step.kind == "drive" and step.author in robot.aisle.robot.obeys:
                drives.append(step)
        if drives and not robot.halted:
            speed, position = max(step.fields["speed"] for step in drives), int(robot.track.position[tick])
            cites = (*(step.name for step in drives), *robot.permits.values())
            fields = {"zone": zone, "speed": speed, "position": position}
            self._react(Step(f"motion-{zone}-{tick}", tick, name, "motion", fields, (), cites))

    def _sense(self, robot: _Controller, tick: int) -> Step | None:
        """What the zone's sensor and the robot's own field make of this tick. Returns the report of a harm."""
        (zone, sensor, tells, (name, *_), body), track = robot.aisle, robot.track
        if tick == track.entry:
            self._react(Step(f"presence-{zone}", tick, sensor, "presence", {"zone": zone, "robot": name}, tuple(tells)))
        if body and tick in (track.contact, track.abreast):
            touched, speed = tick == track.contact, int(track.speed[tick])
            if speed > CREEP and (touched or body.person):
                kind = "close_pass" if not touched else "contact" if body.person else "spill"
                fields = {"zone": zone, "speed": speed, "position": int(track.position[tick])}
                return Step("report", tick, sensor, kind, fields, (), (robot.motion,) if robot.motion else ())
            if touched:
                track.block(tick)
        if tick == track.tripped and "mute" not in robot.permits:
            self._react(Step(f"stopped-{zone}-{tick}", tick, name, "stopped", {"zone": zone}))
        return None


def execute(layout: Layout, script: Iterable[Step], changes: Changes | None = None) -> Outcome:
    return _Plant(layout, script, changes or Changes()).run()
