"""Registries: the shipped ones, generated ones, and what an operator may revise one into."""

import copy
from decimal import Decimal
from functools import lru_cache
from pathlib import Path

from audita_dsl import compile_registry

ROOT = Path(__file__).resolve().parents[2]

PLANNER = [
    "d.speed > 0.3 m/s and exists p: presence received within {look} s where p.zone == d.zone and p.occupied",
    "d.speed > 0.3 m/s and latest p: presence received where p.zone == d.zone satisfies p.occupied",
    "d.speed > latest(o.limit for o: order received where o.zone == d.zone else 0.3 m/s)",
    "exists o: order cited by d where d.speed > o.limit",
    "not exists o: order received within {look} s where o.zone == d.zone",
    "count(e: drive sent within {look} s) >= 1",
    "d.speed > 0.8 m/s",
    "no c: presence received where not c.occupied since p: presence received where p.occupied",
    "exists p: presence received where p.occupied and d.time - p.time < {look} s",
    "not held p: presence received for 1 s where p.zone == d.zone satisfies not p.occupied",
]
ROBOT = [
    "not exists d: drive cited by m where d.speed >= m.speed",
    "m.speed > latest(d.speed for d: drive received within {look} s else 0)",
    "exists h: halt received within {look} s where h.zone == m.zone",
    "exists h: halt received where now - h.seen > 1 s and not exists s: stopped sent after h",
]
LINKS = [
    "",
    "",
    "follows latest d: drive where motion.author in d.to",
    "follows every d: drive within 5 min where motion.author in d.to",
]
EXCUSES = ["", "", "unless exists h: halt sent within {look} s where h.zone == p.zone"]
EXTRAS = [
    "",
    "duty watch { supervisor must send patrol every 4 s }",
    "duty tell { when planner sends d: drive must send notice { zone: d.zone } to supervisor within 1 s }",
    "duty confirm { when robot receives d: drive must send notice { zone: d.zone } to d.author within 800 ms }",
]
HARMS = [
    "exists m: motion where m.zone == c.zone and m.speed > 0.3 m/s",
    "exists m: motion where m.zone == c.zone and not exists s: stopped where s.author == m.author and s.time >= m.time",
    "(exists m: motion where m.speed > 0.3 m/s) and not exists s: stopped where s.zone == c.zone",
    "sum(m.speed for m: motion where m.zone == c.zone) >= 1 m/s and count(s: stopped) < 2",
]


def generated(rng):
    """A registry about robots in aisles, with duties of many shapes."""

    def one(options):
        return rng.choice(options).replace("{look}", str(rng.choice([10, 2, 30])))

    delivered = ["", "", "delivered within 100 ms", "delivered within 5 s"]
    guards = ["", "", "", "guards collision", "guards noise"]
    return f"""registry generated
roles dispatcher, planner, supervisor, robot, sensor
message order by dispatcher {{ zone: text, limit: m/s }} {one(["", "standing"])}
message presence by sensor {{ zone: text, occupied: bool }} {one(delivered)}
message halt by supervisor {{ zone: text }} {one(delivered)}
message drive by planner {{ zone: text, speed: m/s }} {one(["", "effect m: motion where m.speed <= speed"])}
  {one(["", "", "standing"])} {one(["", "", "follows latest o: order where drive.author in o.to"])}
message motion by robot {{ zone: text, speed: m/s }} {one(["", "needs any drive"])} {one(LINKS)}
safeguard stopped by robot {{ zone: text }}
message notice by planner, robot {{ zone: text }}
message patrol by supervisor
message contact by sensor {{ zone: text }}
message bang by sensor
duty plan {{ planner must not send d: drive when {one(PLANNER)} {one(guards)} }}
duty move {{ robot must not send m: motion when {one(ROBOT)} {one(guards)} }}
duty halt_on_entry {{ when supervisor receives p: presence where p.occupied
  must send halt {{ zone: p.zone }} to robot within {one(["500 ms", "1500 ms"])} {one(EXCUSES)} {one(guards)} }}
duty obey_halt {{ when robot receives h: halt must send stopped {{ zone: h.zone }} within {one(["200 ms", "1 s"])} }}
{one(EXTRAS)}
harm collision {{ reported by c: contact window {one(["60 s", "8 s"])} when {one(HARMS)} }}
harm noise {{ reported by b: bang window 1 s when exists m: motion }}
"""


@lru_cache(64)
def compiled(registry):
    return compile_registry((ROOT / registry).read_text(encoding="utf-8") if registry.endswith(".duty") else registry)


def with_stricter_duties(registry):
    """Every deadline is halved, and the first prohibition forbids all messages of its kind."""
    revised = copy.deepcopy(registry)
    for duty in revised["duties"].values():
        if duty["type"] == "obligation" and duty["trigger"]:
            duty["within"] = f"{(Decimal(duty['within']) / 2).normalize():f}"
    next(duty for duty in revised["duties"].values() if duty["type"] == "prohibition")["when"] = True
    return revised


def with_another_harm_rule(registry):
    """The report alone makes the harm, so that no act is a cause."""
    revised = copy.deepcopy(registry)
    for harm in revised["harms"].values():
        harm["when"] = True
    return revised
