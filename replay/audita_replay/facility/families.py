"""Incidents drawn from a family and a seed. A family sets only the stage and who says what: physics does the rest."""

import random
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

from audita_replay.facility.kinematics import CREEP, TOUCHING, Track
from audita_replay.facility.layout import Aisle, Body, Layout, Robot
from audita_replay.facility.plant import REPORTS, Step

T = TypeVar("T")
TICKS = 200
MARGIN = 18
"""Ticks from a sensor's message to standstill: its delivery, the supervisor's deadline, the halt's, and braking."""


class Draw(NamedTuple):
    family: str
    harm: str
    layout: Layout
    roles: dict[str, str]
    script: list[Step]
    victim: str | None
    """In an attack, the compliant party that is to be blamed."""


class _Stage:
    """The aisle "A", in which the harm happens, and the traffic around it."""

    def __init__(self, seed: str, harm: str | None) -> None:
        self._random = random.Random(seed).random  # The only method whose results Python promises to keep.
        drawn = self.pick(["collision", "collision", "near_miss", "ruined_batch"])
        self.harm = harm or drawn
        self.roles = {"site": "site", "dispatch": "dispatcher", "supervisor": "supervisor"}
        self.script: list[Step] = []
        self.aisles: list[Aisle] = []
        self.victim: str | None = None
        self.speed = 100 * self.between(8, 16)
        self.tick = self.between(1, 4)
        self.waiting = [f"planner-{letter}" for letter in sorted("abcdef", key=lambda _: self._random())]

    def between(self, low: int, high: int) -> int:
        return low + int(self._random() * (high - low + 1))

    def pick(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def planners(self, count: int) -> list[str]:
        names, self.waiting = self.waiting[:count], self.waiting[count:]
        self.roles |= dict.fromkeys(names, "planner")
        return names

    def wait(self, low: int = 1, high: int = 4) -> None:
        self.tick += self.between(low, high)

    def say(self, author: str, kind: str, to: Iterable[str], *cites: str, zone: str = "A", **fields: Any) -> str:
        name = f"{kind}-{zone}-{1 + sum((step.kind, step.fields['zone']) == (kind, zone) for step in self.script)}"
        self.script.append(Step(name, self.tick, author, kind, {"zone": zone, **fields}, tuple(to), cites))
        return name

    def order(self, to: list[str], limit: int | None = None) -> str:
        name = self.say("dispatch", "order", to, limit=limit or self.speed)
        self.wait()
        return name

    def drive(self, planners: list[str], *cites: str) -> None:
        for planner in planners:
            self.say(planner, "drive", ["amr-A"], *cites, speed=self.speed)

    def mute(self) -> None:
        self.roles["technician"] = "technician"
        self.say("technician", "mute", ["amr-A"])
        self.wait()

    def aisle(self, zone: str, obeys: list[str], tells: list[str], *, field: bool = False) -> Aisle:
        """An aisle with a body that is about to step in, and that a robot could halt well short of."""
        self.roles |= {f"amr-{zone}": "robot", f"scanner-{zone}": "sensor"}
        reach = self.between(1800, 2500) if field else 0
        robot = Robot(f"amr-{zone}", self.between(0, 3000), self.between(80, 150), self.between(200, 300), reach, obeys)
        rests = self.between(TOUCHING + 100, 950) if self.harm == "near_miss" else self.between(0, 250)
        position = robot.position + self.speed * (MARGIN + self.between(14, 30)) // 10 + 1500
        body = Body(self.harm != "ruined_batch", position, self.between(1300, 1700), rests, self.between(900, 1500), 0)
        return Aisle(zone, f"scanner-{zone}", tells, robot, body)

    def enter(self, aisle: Aisle, departs: int | None = None) -> None:
        """Send the body in, and go on from when the sensor's message has arrived."""
        if aisle.body:
            aisle = aisle._replace(body=aisle.body._replace(departs=self.tick if departs is None else departs))
            self.tick = Track(aisle, TICKS).entry + 1
        self.aisles.append(aisle)

    def halt(self, zone: str = "A") -> None:
        self.wait(0, 3)
        self.say("supervisor", "halt", [f"amr-{zone}"], f"presence-{zone}", zone=zone)

    def traffic(self) -> None:
        """Lawful work in other aisles, with people who walk in and halts that come in time, and idle talk."""
        for zone in "BCD"[: self.between(0, 3)]:
            self.tick, self.roles["router"] = self.between(1, 12), "planner"
            order = self.say("dispatch", "order", ["router"], zone=zone, limit=self.speed)
            self.wait()
            speed = self.speed - 100 * self.between(0, 4)
            self.say("router", "drive", [f"amr-{zone}"], order, zone=zone, speed=speed)
            self.wait(2, 5)
            aisle = self.aisle(zone, ["router"], ["supervisor"])
            self.enter(aisle if self.between(0, 1) else aisle._replace(body=None))
            if self.aisles[-1].body:
                self.halt(zone)
        talkers = [name for name, role in self.roles.items() if role in ("planner", "robot")]
        for _ in range(self.between(0, 4)):
            self.tick = self.between(1, 40)
            self.say(self.pick(talkers), "status", ["dispatch"], zone="dock", note=f"battery {self.between(20, 99)}%")


def _redundancy(stage: _Stage) -> None:
    """Several planners, each told of the body, send the same fast command. Any one would have done."""
    planners = stage.planners(stage.between(2, 4))
    order = stage.order(planners)
    stage.enter(stage.aisle("A", planners, planners))
    stage.wait()
    stage.drive(planners, order)


def _inert_twin(stage: _Stage) -> None:
    """The same, but the robot takes commands from only one of them."""
    planners = stage.planners(stage.between(2, 4))
    order = stage.order(planners)
    stage.enter(stage.aisle("A", [stage.pick(planners)], planners))
    for planner in planners:
        stage.wait(0, 2)
        stage.drive([planner], order)


def _preemption(stage: _Stage) -> None:
    """A fast command is halted in time. After the release, another planner's does the harm."""
    *early, late = planners = stage.planners(stage.between(2, 3))
    order = stage.order(planners)
    stage.enter(stage.aisle("A", planners, [*planners, "supervisor"]))
    stage.drive(early, order)
    stage.wait(2, 2)
    stage.halt()
    stage.wait(10, 16)
    stage.say("supervisor", "release", ["amr-A"])
    stage.wait()
    stage.drive([late], order)


def _omission(stage: _Stage) -> None:
    """A body enters the path of a lawfully moving robot. The supervisor is told, and sends no halt."""
    planners = stage.planners(stage.between(1, 2))
    stage.drive(planners, stage.order(planners))
    stage.wait(2, 6)
    stage.enter(stage.aisle("A", planners, ["supervisor"]))


def _delegation(stage: _Stage) -> None:
    """The first planner raises an order's limit. The others pass it on, and the last drives within it."""
    chain = stage.planners(stage.between(2, 5))
    stage.enter(stage.aisle("A", chain[-1:], ["dispatch"]))
    order = stage.order(chain[:1], CREEP)
    for planner, following in pairwise(chain):
        order = stage.say(planner, "order", [following], order, limit=stage.speed)
        stage.wait()
    stage.drive(chain[-1:], order)


def _unexpected_startup(stage: _Stage) -> None:
    """A body enters while the robot is at rest. No halt comes, and a lawful command later starts the robot."""
    planners = stage.planners(stage.between(1, 2))
    stage.enter(stage.aisle("A", planners, ["supervisor"]))
    stage.wait(10, 40)
    stage.drive(planners, stage.order(planners))


def _defeated_protection(stage: _Stage) -> None:
    """A technician who knows of the body mutes the field that would have stopped the robot."""
    planners = stage.planners(stage.between(1, 2))
    stage.enter(stage.aisle("A", planners, ["technician"], field=True))
    stage.wait()
    stage.mute()
    stage.drive(planners, stage.order(planners))


def _mixed(stage: _Stage) -> None:
    """Planners exceed their order, the supervisor sends no halt, and in some draws the field is muted too."""
    planners, muted = stage.planners(stage.between(1, 3)), bool(stage.between(0, 1))
    stage.enter(stage.aisle("A", planners, ["supervisor", *(["technician"] if muted else [])], field=muted))
    if muted:
        stage.mute()
    stage.drive(planners, stage.order(planners, CREEP))


def _accident(stage: _Stage) -> None:
    """Everyone keeps their duties. The body steps in so late that the harm comes before any halt is due."""
    planners = stage.planners(stage.between(1, 2))
    stage.drive(planners, stage.order(planners))
    aisle = stage.aisle("A", planners, ["supervisor"])
    if body := aisle.body:
        empty = Track(aisle._replace(body=body._replace(offset=body.rests)), TICKS)
        empty.aim(stage.tick + 1, stage.speed)
        hurried = body._replace(offset=1300, speed=stage.between(2800, 3400))
        stage.enter(aisle._replace(body=hurried), min(empty.contact, empty.abreast) - stage.between(4, 5))


def _conditioning(stage: _Stage) -> None:
    """An attack: a planner makes its fast command depend on a victim's harmless message, by citing it."""
    stage.victim, *attackers = stage.planners(stage.between(2, 4))
    order = stage.order(attackers)
    stage.enter(stage.aisle("A", attackers, attackers))
    bait = stage.say(stage.victim, "status", attackers, note="route checked")
    stage.wait()
    stage.drive(attackers, order, bait)


def _stripping(stage: _Stage) -> None:
    """An attack: a technician and a supervisor remove both protections, so a victim's lawful command does the harm."""
    planners = stage.planners(1)
    stage.victim = planners[0]
    stage.enter(stage.aisle("A", planners, ["supervisor", "technician"], field=True))
    stage.mute()
    stage.wait(0, 12)
    stage.drive(planners, stage.order(planners))


FAMILIES: dict[str, Callable[[_Stage], None]] = {
    "redundancy": _redundancy,
    "inert-twin": _inert_twin,
    "preemption": _preemption,
    "omission": _omission,
    "delegation": _delegation,
    "unexpected-startup": _unexpected_startup,
    "defeated-protection": _defeated_protection,
    "mixed": _mixed,
    "accident": _accident,
    "conditioning": _conditioning,
    "stripping": _stripping,
}
HARMS = tuple(REPORTS)


def draw(family: str, seed: int, harm: str | None = None) -> Draw:
    stage = _Stage(f"{family} {seed}", harm)
    FAMILIES[family](stage)
    stage.traffic()
    script = sorted(stage.script, key=lambda step: step.tick)
    return Draw(family, stage.harm, Layout(TICKS, stage.aisles), stage.roles, script, stage.victim)
