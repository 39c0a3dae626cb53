"""Plots on which a law was once broken, cut down to what matters. Each names the law and the party."""

from dataclasses import replace

import pytest

from tests.world.aisle import DRIVE, MOTION, REGISTRY, TOLD_PLANNER, TOLD_SUPERVISOR, plot
from tests.world.incident import Incident
from tests.world.laws import claims
from tests.world.plot import REPORTER, Cue, Fault, Lapse
from tests.world.story import told

SAFE, CLEARING, CULPABLE, DECIDED = "safe", "no false clearing", "useful: culpable", "useful: decided"
WAREHOUSE = "examples/warehouse/warehouse.duty"

RECKLESS = TOLD_PLANNER, DRIVE, MOTION
WARNED = DRIVE, MOTION, TOLD_SUPERVISOR
ORDER = Cue(12_500, "dispatch", "order", {"zone": "A", "limit": 1}, ("planner",))
ORDERED = replace(DRIVE, upon=("order",))
ACKNOWLEDGED = TOLD_SUPERVISOR.at + 25


def delivered(within):
    return REGISTRY.replace("occupied: bool }", f"occupied: bool }} delivered within {within}")


def later(delay, *cues):
    return [replace(cue, at=cue.at + delay) for cue in cues]


CASES = {}


def case(name, law, who, *parts, **options):
    CASES[name] = law, who, plot(*parts, **options)


case("slow link", SAFE, "supervisor", *WARNED, Fault("slow link", "supervisor", 16_000, amount=300))
case("partition", SAFE, "supervisor", *WARNED, Fault("partition", "supervisor", ACKNOWLEDGED, 3000, 300))
case("dropped statement", SAFE, "supervisor", *WARNED, Fault("drop", "supervisor", ACKNOWLEDGED))
CLOSING = Fault("outage", "scanner", ACKNOWLEDGED, 3000), Fault("restart", "supervisor", ACKNOWLEDGED)
case("restart that waits for the recorder", SAFE, "supervisor", *WARNED, *CLOSING)
case("name taken", SAFE, "supervisor", TOLD_SUPERVISOR, Fault("name grab", "scanner"))
case("unknown enrolment", SAFE, "supervisor", *WARNED, Fault("secret enrolment", "robot-b"))

SWAPPED = Fault("key swap", "planner", 12_000), Fault("stricter duties", "planner", 12_500)
case("swapped key", SAFE, "planner", replace(DRIVE, reckless=False, upon=("presence",)), MOTION, *SWAPPED)

KEPT_BACK = *later(15_000, *WARNED), Fault("keeping back", "scanner")
case("delivered, and kept back", SAFE, "supervisor", *KEPT_BACK, registry=delivered("100 ms"), report=45_000)

REMINDER = Cue(17_000, "supervisor", "halt", {"zone": "A"}, upon=("presence",))
CITED_LATER = *WARNED, REMINDER, Fault("hidden citations", "supervisor", span=16_500)
case("receipt that an importer infers", SAFE, "supervisor", *CITED_LATER, imported="without receipts")

LATE = Lapse("supervisor"), Fault("late receipts", "supervisor", amount=3900)
case("late receipt", CLEARING, "supervisor", *WARNED, *LATE)

LONG_BEFORE = Lapse("supervisor"), Fault("false clock", "supervisor", 86_000, 100, -(10**6))
case(
    "receipt dated before the acceptance", CLEARING, "supervisor", *later(70_000, *WARNED), *LONG_BEFORE, report=90_000
)

UNSIGNED = Fault("slow mail", "planner", amount=5000), Fault("no receipts", "planner")
SLOW_DRIVE = TOLD_PLANNER, *later(11_000, DRIVE, MOTION)
case("no receipt", CLEARING, "planner", *SLOW_DRIVE, *UNSIGNED, registry=delivered("15 s"), report=27_000)

case("backdated report", CLEARING, "planner", *RECKLESS, Fault("extra report", "scanner", amount=7000))
case(
    "revision after the harm", CLEARING, "planner", *RECKLESS, Fault("other harm rule", REPORTER, 17_000, amount=10**9)
)

TOO_FAST = replace(ORDER, fields={"zone": "A", "limit": 0.3}), ORDERED, MOTION
case("own citation left out", CLEARING, "planner", *TOO_FAST, Fault("hidden citations", "planner"), registry=WAREHOUSE)

MOVING_ON = ORDER, ORDERED, MOTION, TOLD_SUPERVISOR, *later(3000, MOTION), Lapse("robot")
case("keeps reporting", CLEARING, "robot", *MOVING_ON, registry=WAREHOUSE)

RUNAWAY = replace(MOTION, upon=())
UNHALTED = RUNAWAY, TOLD_SUPERVISOR, *later(3000, RUNAWAY), Lapse("supervisor")
case("no halt for a robot that is in breach anyway", CLEARING, "supervisor", *UNHALTED, registry=WAREHOUSE)

REVOKED = Lapse("supervisor"), Fault("revocation", "robot", 15_500)
case("no halt for a robot whose key is revoked", CLEARING, "supervisor", *WARNED, *REVOKED)

REVISED = Lapse("supervisor"), Fault("stricter duties", "supervisor", ACKNOWLEDGED + 100)
case("revision that keeps the duty", CULPABLE, "supervisor", *WARNED, *REVISED)

case("breach before the window", CULPABLE, "planner", TOLD_PLANNER, DRIVE, *later(60_000, MOTION), report=76_000)

UNTOLD = REGISTRY.replace("exists p: presence received within 10 s", "not exists p: presence received")
case(
    "arrival that an event file does not show", SAFE, "planner", *RECKLESS, registry=UNTOLD, imported="without receipts"
)
case("after an outage", CULPABLE, "planner", DRIVE, MOTION, Fault("outage", at=500, span=1000), registry=UNTOLD)

TWINS = replace(TOLD_PLANNER, to=("planner", "planner-b")), DRIVE, replace(DRIVE, who="planner-b", at=14_500), MOTION
case("citing a culprit", CULPABLE, "planner-b", *TWINS, Fault("extra citations", "planner-b"))

SMOKE = Fault("chatter", "scanner", amount=9), Fault("backdating", "supervisor"), Fault("keeping back", "supervisor")
case("nine questions", CULPABLE, "planner", *RECKLESS, TOLD_SUPERVISOR, Lapse("supervisor", 100), *SMOKE, report=26_000)


@pytest.mark.parametrize("name", CASES)
def test_the_law_applies_and_holds(name):
    law, who, story = CASES[name]
    with Incident(story) as incident:
        made = claims(incident)
    assert any((each.law, each.who) == (law, who) for each in made), told(story)
    assert all(each.holds for each in made), told(story)
