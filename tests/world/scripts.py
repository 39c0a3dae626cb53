"""Small incidents under each registry, before anything goes wrong with the network, the log or anyone's honesty."""

from tests.world.plot import REPORTER, Cue, Plot
from tests.world.registries import generated

BEGIN = 12_000
"""By now everyone has joined."""
FILLER = {"value": "41", "confidence": 1}
"""What a response says where its duty leaves a field open."""
STOPS = {"stopped": "motion"}


def chance(rng, percent):
    """False on the simplest draw, so that a failure shrinks towards an uneventful world."""
    return rng.randrange(100) >= 100 - percent


class Script:
    def __init__(self, rng, cast):
        self.rng, self.cast, self.now, self.cues = rng, cast, BEGIN, []
        self.pause(0, 0, 15_000, 70_000)

    def holders(self, role):
        return tuple(name for name, its in self.cast.items() if its == role and name != REPORTER)

    def pause(self, *options):
        self.now += self.rng.choice(options or (700, 60, 300, 1300, 2600)) + self.rng.randrange(40)

    def cue(self, who, kind, fields, to=(), upon=(), reckless=0):
        self.pause()
        self.cues.append(Cue(self.now, who, kind, fields, to, upon, chance(self.rng, reckless)))

    def plot(self, registry, kind, fields, upon):
        self.pause(2500, 400, 1200, 4000)
        return Plot(registry, self.cast, Cue(self.now, REPORTER, kind, fields, upon=(upon,)), tuple(self.cues))


def aisle(rng, registry, supervised=True):
    """Planners drive robots through a zone that a person enters."""
    cast = {"planner": "planner", "robot": "robot", "scanner": "sensor", REPORTER: "sensor"}
    cast |= {"dispatch": "dispatcher", "supervisor": "supervisor"} if supervised else {}
    cast |= rng.choice([{}, {}, {"planner-b": "planner"}, {"robot-b": "robot"}])
    script, zone = Script(rng, cast), "A" if supervised else "hall"
    planners, robots = script.holders("planner"), script.holders("robot")

    def person(to):
        script.cue("scanner", "presence", {"zone": zone, "occupied": not chance(rng, 12)}, to)

    if supervised and not chance(rng, 10):
        script.cue("dispatch", "order", {"zone": zone, "limit": rng.choice([1, 0.3])}, planners)
    for _ in range(rng.choice([0, 1, 1, 2])):
        person(planners)
    for planner in planners:
        upon = rng.choice([("order",), ("order", "drive")]) if supervised else ()
        others = tuple(other for other in planners if other > planner)
        script.cue(planner, "drive", {"zone": zone, "speed": rng.choice([1, 1, 1, 0.5])}, robots + others, upon, 85)
    if chance(rng, 5):
        script.pause(61_000, 9_000)
    motion = {"zone": zone, "speed": rng.choice([1, 1, 1, 0.5, 0.5, 1.2])}
    for robot in robots:
        script.cue(robot, "motion", motion, upon=("drive",), reckless=85)
    if not chance(rng, 35):
        if supervised:
            person(("supervisor",))
            if chance(rng, 15):
                script.cue("supervisor", "halt", {"zone": zone}, robots, ("presence",))
        else:
            script.cue("scanner", "obstacle", {}, robots)
        if registry.endswith(".duty") and chance(rng, 25):
            script.pause(1500)
            script.cue("robot", "motion", motion, upon=("drive",), reckless=85)
    return script.plot(registry, "contact", {"zone": zone}, "motion")


def cell(rng):
    """A robot starts up in a cell that a worker has entered."""
    cast = {
        "scheduler": "scheduler",
        "supervisor": "supervisor",
        "robot": "robot",
        "gate": "sensor",
        REPORTER: "sensor",
    }
    script, here = Script(rng, cast | rng.choice([{}, {"robot-b": "robot"}])), {"cell": "7"}
    script.cue("gate", "entry", here, ("supervisor",))
    script.pause(1500, 1500, 100, 100, 70_000)
    if chance(rng, 30):
        script.cue("supervisor", "release", here, script.holders("robot"))
    script.cue("scheduler", "start", here, ("robot",))
    script.cue("robot", "motion", here, upon=("start",), reckless=60)
    return script.plot("examples/cell/cell.duty", "injury", here, "motion")


def fleet(rng):
    cast = {"control": "control", "robot": "robot", "scanner": "scanner", REPORTER: "robot"}
    script, fast = Script(rng, cast), {"zone": "A", "speed": 1}
    for _ in range(rng.choice([1, 2, 3])):
        script.cue("scanner", "presence", {"zone": "A", "occupied": not chance(rng, 30)}, ("control",))
    script.cue("control", "order", fast, ("robot",), reckless=85)
    script.cue("robot", "motion", fast, upon=("order",))
    return script.plot("examples/fleet/fleet.duty", "contact", {"zone": "A"}, "motion")


def lockout(rng):
    """A press is restarted, perhaps under somebody's lock."""
    cast = {"fitter": "worker", "desk": "operator", "press": "machine", REPORTER: "monitor"}
    script, press = Script(rng, cast), {"machine": "press"}
    locks = [press | {"isolator": each} for each in ("mains", "air") if not chance(rng, 15)]
    for lock in locks:
        script.cue("fitter", "lock", lock, ("desk",))
    if not chance(rng, 20):
        script.cue("fitter", "verified", press)
    script.cue("fitter", "service", press, reckless=70)
    for lock in locks if chance(rng, 35) else ():
        script.cue("fitter", "unlock", lock, ("desk",))
    script.pause(100, 100, 70_000)
    script.cue("desk", "restart", press, ("press",), reckless=85)
    script.cue("press", "running", press, upon=("restart",))
    return script.plot("dsl/audita_dsl/starters/lockout.duty", "injury", press, "running")


def pipeline(rng):
    """Three solvers answer, and an aggregator picks a wrong answer."""
    cast = {"lead": "coordinator", "judge": "aggregator", REPORTER: "grader"} | dict.fromkeys("abc", "solver")
    script, about = Script(rng, cast), {"question": "q"}
    script.cue("lead", "question", {"id": "q"}, script.holders("solver"))
    for solver in script.holders("solver"):
        answer = about | {"value": rng.choice(["41", "42"]), "confidence": rng.choice([1, 1, 1, 99])}
        script.cue(solver, "answer", answer, ("judge",), ("question",), 50)
    script.cue("judge", "final", about | {"value": "41"}, upon=("answer",), reckless=85)
    script.pause(100, 100, 62_000)
    return script.plot("dsl/audita_dsl/starters/pipeline.duty", "complaint", about | {"correct": "42"}, "final")


def warehouse(rng):
    return aisle(rng, "examples/warehouse/warehouse.duty")


def robots(rng):
    return aisle(rng, "dsl/audita_dsl/starters/robots.duty", supervised=False)


def made_up(rng):
    return aisle(rng, generated(rng))


SCRIPTS = [*[warehouse] * 5, *[made_up] * 7, robots, cell, cell, fleet, lockout, pipeline]
