"""Parts from which a test writes a plot by hand."""

from tests.world.plot import REPORTER, Cue, Fault, Lapse, Plot

REGISTRY = """registry aisle
roles dispatcher, planner, supervisor, robot, sensor
message presence by sensor { zone: text, occupied: bool }
message halt by supervisor { zone: text }
message contact by sensor { zone: text }
message drive by planner { zone: text, speed: m/s }
message motion by robot { zone: text, speed: m/s } needs any drive
safeguard stopped by robot { zone: text }
duty creep { planner must not send d: drive when exists p: presence received within 10 s where p.occupied }
duty halt { when supervisor receives p: presence must send halt { zone: p.zone } to robot within 500 ms }
duty stop { when robot receives h: halt must send stopped { zone: h.zone } within 200 ms }
harm collision { reported by c: contact window 60 s
  when exists m: motion where not exists s: stopped where s.author == m.author }
"""
ROLES = {"dispatch": "dispatcher", "scanner": "sensor", REPORTER: "sensor"}
FAST, PERSON = {"zone": "A", "speed": 1}, {"zone": "A", "occupied": True}

TOLD_PLANNER = Cue(13_000, "scanner", "presence", PERSON, ("planner",))
DRIVE = Cue(14_000, "planner", "drive", FAST, ("robot",), reckless=True)
MOTION = Cue(15_000, "robot", "motion", FAST, upon=("drive",), reckless=True)
TOLD_SUPERVISOR = Cue(16_000, "scanner", "presence", PERSON, ("supervisor",))


def plot(*parts, registry=REGISTRY, report=20_000, imported=None):
    """The cast is everyone whom the cues, lapses and faults name. Most are named after their role."""
    cues, lapses, faults = (tuple(each for each in parts if isinstance(each, sort)) for sort in (Cue, Lapse, Fault))
    names = [REPORTER, *(each.who for each in parts if each.who), *(who for cue in cues for who in cue.to)]
    cast = {name: ROLES.get(name, name.removesuffix("-b")) for name in names}
    contact = Cue(report, REPORTER, "contact", {"zone": "A"}, upon=("motion",))
    return Plot(registry, cast, contact, cues, lapses, faults, imported)
