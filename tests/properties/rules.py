"""The three registries again, in plain Python. Nothing here reads a `.duty` file or the product."""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from tests.support import EXAMPLES


@dataclass(frozen=True)
class Prohibition:
    name: str
    role: str
    kind: str
    when: Callable  # of the message, and of its author's past
    guards: str | None = None


@dataclass(frozen=True)
class Obligation:
    name: str
    role: str
    trigger: str | None  # None if it recurs
    kind: str
    within: int
    fields: Callable = lambda trigger: {}
    where: Callable = lambda trigger: True
    unless: Callable = lambda trigger, past: False
    to: str | None = None
    guards: str | None = None


@dataclass(frozen=True)
class Harm:
    name: str
    window: int
    reads: tuple
    when: Callable  # of the report, and of a scene
    at: Callable | None = None
    states: dict = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Rules:
    name: str
    source: Path
    prohibitions: tuple
    obligations: tuple
    harms: dict  # by the kind that reports each
    safeguards: tuple = ()
    effects: dict = field(default_factory=dict)
    needs: dict = field(default_factory=dict)
    delivered: dict = field(default_factory=dict)


CREEP = Decimal("0.3")


def too_fast_near_people(drive, past):
    people = past.received("presence", within=10_000)
    return drive["speed"] > CREEP and any(p["zone"] == drive["zone"] and p["occupied"] for p in people)


def collision(contact, scene):
    for motion in scene.present("motion"):
        stops = [stop for stop in scene.preventing("stopped") if stop.author == motion.author]
        dangerous = motion["zone"] == contact["zone"] and motion["speed"] > CREEP
        if dangerous and not any(scene.no_earlier(stop, motion) for stop in stops):
            return True
    return False


WAREHOUSE = Rules(
    "warehouse",
    EXAMPLES / "warehouse" / "warehouse.duty",
    prohibitions=(
        Prohibition(
            "keep_to_order",
            "planner",
            "drive",
            lambda d, _: any(o.kind == "order" and d["speed"] > o["limit"] for o in d.cites),
        ),
        Prohibition("creep_near_people", "planner", "drive", too_fast_near_people),
        Prohibition(
            "follow_command",
            "robot",
            "motion",
            lambda m, _: not any(d.kind == "drive" and d["speed"] >= m["speed"] for d in m.cites),
        ),
    ),
    obligations=(
        Obligation(
            "halt_on_entry",
            "supervisor",
            "presence",
            "halt",
            500,
            fields=lambda p: {"zone": p["zone"]},
            where=lambda p: p["occupied"],
            to="robot",
        ),
        Obligation("obey_halt", "robot", "halt", "stopped", 200, fields=lambda h: {"zone": h["zone"]}),
    ),
    harms={"contact": Harm("collision", 60_000, ("motion", "stopped"), collision)},
    safeguards=("stopped",),
    effects={"drive": lambda d, m: m.kind == "motion" and m["zone"] == d["zone"] and m["speed"] <= d["speed"]},
    needs={("motion", "drive"): 1},
)


def moves_while_halted(motion, past):
    halts = [past.time(h) for h in past.received("halt") if h["cell"] == motion["cell"]]
    releases = [past.time(r) for r in past.received("release") if r["cell"] == motion["cell"]]
    return bool(halts) and not (releases and max(releases) > max(halts))


def struck(injury, scene):
    return any(motion["cell"] == injury["cell"] for motion in scene.present("motion"))


CELL = Rules(
    "cell",
    EXAMPLES / "cell" / "cell.duty",
    prohibitions=(Prohibition("stay_halted", "robot", "motion", moves_while_halted),),
    obligations=(
        Obligation("halt_on_entry", "supervisor", "entry", "halt", 1000, lambda e: {"cell": e["cell"]}, to="robot"),
    ),
    harms={"injury": Harm("struck", 600_000, ("motion",), struck)},
)


def same_tank(messages, other):
    return [message for message in messages if message["tank"] == other["tank"]]


def litres(messages, other):
    return sum(message["litres"] for message in same_tank(messages, other))


def flows_under_alarm(flow, past):
    alarms = same_tank(past.received("alarm", within=1000), flow)
    return any(not same_tank(past.received_after("all_clear", alarm), flow) for alarm in alarms)


def overflow(spill, scene):
    filled = litres(scene.present("flow"), spill)
    return len(scene.preventing("patrol")) < 2 and (filled >= 5 or (filled >= 2 and not scene.state("relieved")))


def fumes(smell, scene):
    level = litres(scene.present("flow"), smell) - litres(scene.preventing("drain"), smell)
    return level >= 2 and len(scene.present("flow")) + len(scene.present("drain")) >= 2


TANK = Rules(
    "tank",
    Path(__file__).with_name("tank.duty"),
    prohibitions=(
        Prohibition(
            "two_approvals",
            "controller",
            "dose",
            lambda d, _: len(same_tank([a for a in d.cites if a.kind == "approval"], d)) < 2,
        ),
        Prohibition(
            "ration",
            "pump",
            "flow",
            lambda f, past: f["litres"] + litres(past.sent("flow", within=1000), f) > 4,
            guards="fumes",
        ),
        Prohibition("heed_alarm", "pump", "flow", flows_under_alarm),
    ),
    obligations=(
        Obligation(
            "raise_alarm",
            "marshal",
            "reading",
            "alarm",
            300,
            fields=lambda r: {"tank": r["tank"]},
            where=lambda r: r["high"],
            unless=lambda r, past: bool(same_tank(past.received("waiver", within=1000), r)),
            to="pump",
        ),
        Obligation(
            "drain_on_alarm",
            "pump",
            "alarm",
            "drain",
            200,
            lambda a: {"tank": a["tank"], "litres": 1},
            guards="overflow",
        ),
        Obligation("keep_watch", "marshal", None, "patrol", 3000),
    ),
    harms={
        "spill": Harm(
            "overflow",
            4000,
            ("flow", "drain", "patrol"),
            overflow,
            at=lambda spill, signed: signed - spill["ago"],
            states={"relieved": lambda spill, scene: litres(scene.preventing("drain"), spill) >= 2},
        ),
        "smell": Harm("fumes", 4000, ("flow", "drain"), fumes),
    },
    safeguards=("drain", "patrol"),
    effects={"dose": lambda d, f: f.kind == "flow" and f["tank"] == d["tank"] and f["litres"] <= d["litres"]},
    needs={("dose", "approval"): 2, ("dose", "reading"): 0},
    delivered={"alarm": 100, "all_clear": 300},
)
