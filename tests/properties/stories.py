"""Small, varied incidents under each registry. A seed fixes the whole incident."""

from decimal import Decimal
from random import Random

from tests.properties.rules import CELL, TANK, WAREHOUSE
from tests.properties.simulation import Simulation


def cast(rng, **choices):
    return {f"{role}-{n}": role for role, counts in choices.items() for n in range(1, rng.choice(counts) + 1)}


def warehouse(rng, live, weather):
    roles = cast(rng, dispatcher=[1], planner=[1, 2, 2, 3], supervisor=[1, 1, 2], robot=[1, 1, 2], sensor=[1])
    s, pick = Simulation(rng, WAREHOUSE, roles, -80_000, live, weather), rng.choice
    planners, robots = s.holding("planner"), s.holding("robot")

    def zone():
        return pick("AAAAAAAB")

    def speed():
        return Decimal(pick(["0.3", "0.8", "1", "1", "1", "1", "1", "1.2"]))

    for _ in range(pick([1, 1, 2])):
        time = pick([-60_001, -60_000, -70_000]) if s.chance(0.15) else s.moment(-4000, -3000)
        s.say(time, "dispatcher", "order", {"zone": zone(), "limit": speed()}, s.some(planners))
    for _ in range(pick([0, 1, 1, 1, 2])):
        time = pick([s.moment(-3000, -100)] * 4 + [s.moment(-12_600, -11_800), s.moment(-60_800, -60_200)])
        to = s.some(planners, 0.5) + s.some(s.holding("supervisor"))
        s.say(time, "sensor", "presence", {"zone": zone(), "occupied": s.chance(0.85)}, to)
    for _ in range(pick([1, 2, 2, 3, 4])):
        cites = {"order": pick([0, 1, 1, 1, 2]), "drive": pick([0, 0, 0, 1]), "presence": pick([0] * 7 + [1])}
        s.say(s.moment(-2500, -1700), "planner", "drive", {"zone": zone(), "speed": speed()}, s.some(robots), cites)
    for _ in range(pick([1, 1, 2, 2, 3])):
        cites = {"drive": pick([0, 1, 1, 2, 2, 3, 4]), "stopped": pick([0] * 5 + [1])}
        s.say(s.moment(-1800, -100), "robot", "motion", {"zone": zone(), "speed": speed()}, (), cites)
    if s.chance(0.3):
        s.say(s.moment(-2000, 200), "supervisor", "halt", {"zone": zone()}, s.some(robots), {"motion": pick([0, 1])})
    if s.chance(0.25):
        cites = {pick(["drive", "motion", "order"]): 1}
        s.say(s.moment(-2000, 200), "robot", "stopped", {"zone": zone()}, (), cites)
    if s.chance(0.1):
        s.say(s.moment(-1500, 500), "sensor", "contact", {"zone": zone()}, (), {"motion": 1})
    s.say(0, "sensor", "contact", {"zone": "A"}, (), {"motion": pick([1, 2, 3])}, reports=True)
    return s.play()


def cell(rng, live, weather):
    roles = cast(rng, scheduler=[1, 2], supervisor=[1, 1, 2], robot=[1, 2], sensor=[1])
    s, pick = Simulation(rng, CELL, roles, -90_000_000, live, weather), rng.choice
    robots = s.holding("robot")

    def place():
        return {"cell": pick("1111112")}

    def anytime():
        return pick([s.moment(-4000, -500)] * 4 + [s.moment(-601_300, -599_800), s.moment(-86_400_200, -86_400_000)])

    for _ in range(pick([0, 1, 1, 2])):
        s.say(anytime(), "sensor", "entry", place(), s.some(s.holding("supervisor")))
    for _ in range(pick([0, 0, 1, 2])):
        s.say(anytime(), "supervisor", "halt", place(), s.some(robots))
    for _ in range(pick([0, 0, 1, 2])):
        s.say(anytime(), "supervisor", "release", place(), s.some(robots), {"halt": pick([0, 1])})
    for _ in range(pick([1, 1, 2])):
        s.say(anytime(), "scheduler", "start", place(), s.some(robots), {"start": pick([0, 0, 1])})
    for _ in range(pick([1, 2, 2, 3])):
        cites = {"start": pick([0, 1, 1, 2]), "release": pick([0, 0, 1]), "motion": pick([0, 0, 0, 1])}
        s.say(s.moment(-2000, 0), "robot", "motion", place(), (), cites)
    s.say(0, "sensor", "injury", {"cell": "1"}, (), {"motion": pick([1, 2, 3])}, reports=True)
    return s.play()


def tank(rng, live, weather):
    roles = cast(rng, chemist=[1, 2, 3], controller=[1, 2], pump=[1, 2], marshal=[1], gauge=[1])
    s, pick = Simulation(rng, TANK, roles, rng.choice([-6000, -10_000]), live, weather), rng.choice
    pumps = s.holding("pump")

    def which(**fields):
        return {"tank": pick("AAAAAAAAAB"), **fields}

    for _ in range(pick([1, 2, 3, 3])):
        s.say(s.moment(-4100, -2800), "chemist", "approval", which(), s.some(s.holding("controller"), 0.3))
    for _ in range(pick([0, 1, 1, 2])):
        time = pick([s.moment(-2800, -200)] * 5 + [s.moment(-4600, -4000)])
        s.say(time, "gauge", "reading", which(high=s.chance(0.85)), ["marshal-1"])
        if s.chance(0.25):
            s.say(time + s.moment(-1100, 400) if time > -3000 else time, "chemist", "waiver", which(), ["marshal-1"])
    for _ in range(pick([1, 1, 2])):
        cites = {"approval": pick([1, 2, 3, 3]), "reading": pick([0, 1])}
        s.say(s.moment(-2700, -2000), "controller", "dose", which(litres=pick([2, 3, 3, 3])), s.some(pumps, 0.3), cites)
    for _ in range(pick([1, 2, 2, 2, 3, 3])):
        s.say(s.moment(-2000, -400), "pump", "flow", which(litres=pick([1, 2, 3, 3])), (), {"dose": pick([0, 1, 1, 2])})
    for _ in range(pick([0, 0, 1, 2])):
        cites = {pick(["flow", "flow", "dose"]): 1, "drain": pick([0, 0, 1])}
        s.say(s.moment(-900, 0), "pump", "drain", which(litres=pick([1, 1, 2])), (), cites)
    if s.chance(0.2):
        s.say(s.moment(-2600, -200), "marshal", "alarm", which(), s.some(pumps))
    if s.chance(0.3):
        s.say(s.moment(-2600, -200), "marshal", "all_clear", which(), s.some(pumps))
    cites = {"flow": pick([2, 3, 3]), "drain": pick([0, 0, 0, 1])}
    kind, fields = pick([("spill", {"ago": pick([0, 0, 200, 500, -300])}), ("smell", {})])
    s.say(0, "gauge", kind, {"tank": "A", **fields}, (), cites, reports=True)
    return s.play()


def incident(seed, weather=None):
    """With no weather given, two incidents in five are imported and the rest live. None if no report gets through."""
    rng = Random(seed)
    live = weather is not None or rng.random() < 0.6
    if weather is None:
        weather = rng.choice([0, 1, 1, 2, 2, 3]) if live else 0
    return rng.choice([warehouse, warehouse, cell, tank, tank])(rng, live, weather)
