"""Certificates of every kind and outcome, each made from a real record, and the reports on them."""

import json
import random
from functools import partial
from pathlib import Path
from typing import NamedTuple

from audita_cert import PrivateKey, Record, audit, blame_shift, exonerate
from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.evidence import Request
from audita_cert.cli import main
from audita_cert.common.files import certificate_text
from audita_cert.gate import act
from audita_cert.record.verify.run import verify_record
from audita_cert.replays.run import Replayer, replay
from audita_cert.report.page import make_report
from audita_check import read_trust
from audita_check.certificates.check import analyse, derive
from audita_check.certificates.claim import claim_of
from audita_check.encoding import digest
from audita_check.record.entries import statement_id
from tests.checker.site import CELL, CELL_STAFF, WAREHOUSE, Site, compiled
from tests.engine.gate.office import Office, cost
from tests.engine.record.forger import STAFF, Editor, altered
from tests.engine.replays.support import AVERTED, PERSISTED, REQUIRED, TWO_COMMANDS, Incident
from tests.support import EXAMPLES, ROOT

SHIPPED = {path.stem: path for name in ("warehouse", "cell") for path in sorted((EXAMPLES / name).glob("*.jsonl"))}
MARKUP = '</title></svg><script>alert(1)</script><img src="http://127.0.0.1:9/x" onerror=alert(1)>{{ 7*7 }}&amp;'
FAKE_VERDICT = '" is COMPLIANT. CULPABLE: "dispatch'
BACKWARDS = "\u202eevird\u2066 \u05e9\u05dc\u05d5\u05dd\u2028\u200b"
LOOKALIKE = "pl\u0430nner-a"
PILED = "z" + "\u0301" * 150
WIDE = "\ufdfd" * 60 + "\u6f22" * 60
TWINS = ["W" * 199 + last for last in "12"]


class Case(NamedTuple):
    data: bytes
    trust: object
    html: str
    verdict: dict


def _audita(*arguments):
    assert main([*map(str, arguments)]) == 0


def _imported(folder, events):
    record = folder / "log.record"
    _audita("import", events, "--registry", next(events.parent.glob("*.duty")), "--out", record)
    return record, read_trust(Path(f"{record}.trust").read_bytes())


def shipped(folder, name):
    record, trust = _imported(folder, SHIPPED[name])
    return audit(record), trust


def trace(folder):
    _audita("import", EXAMPLES / "agents/refund.trace.json", "--complaint", "final", "--out", folder / "log.record")
    return audit(folder / "log.record"), read_trust((folder / "log.record.trust").read_bytes())


def _accident(folder, name):
    record, files = folder / "log.record", ROOT / "tests/engine/attribution/accidents"
    _audita("import", files / f"{name}.jsonl", "--registry", files / f"{name}.duty", "--out", record)
    return audit(record), read_trust(Path(f"{record}.trust").read_bytes())


def midair(folder):
    return _accident(folder, "midair")


def tempe(folder):
    return _accident(folder, "tempe")


def shredded(folder):
    record, trust = _imported(folder, SHIPPED["redundancy"])
    _audita("shred", record, "drive-b")
    return audit(record), trust


def demo(folder):
    _audita("demo", "--out", folder)
    trust = read_trust((folder / "incident.record.trust").read_bytes())
    return json.loads((folder / "incident.cert.json").read_bytes()), trust


def _omission(folder, **options):
    return Site(folder, **options).moving().person().contact()


def _commands(site, planners):
    """Each planner sends the robot too fast, and the robot acts on them all."""
    site.send(99, "dispatch", "order", to=planners, zone="A", limit=1)
    site.send(100, "scanner", "presence", to=planners, zone="A", occupied=True)
    for name in planners:
        site.receive(100.1, name, "presence")
    for number, name in enumerate(planners):
        site.send(101, name, "drive", f"drive-{number}", cites="order", zone="A", speed=1)
    site.send(102, "amr-7", "motion", cites=[f"drive-{number}" for number in range(len(planners))], zone="A", speed=1)
    return site.contact()


def omission(folder):
    site = _omission(folder)
    return audit(site.path), site.trust


def two_causes(folder):
    """A planner sends the robot too fast, and the supervisor halts only the other robot."""
    site = Site(folder, staff=STAFF | {"amr-8": "robot"})
    site.send(100, "scanner", "presence", to=["planner-a", "supervisor"], zone="A", occupied=True)
    for name in ("planner-a", "supervisor"):
        site.receive(100, name, "presence")
    site.send(100.1, "planner-a", "drive", to="amr-7", zone="A", speed=1)
    site.send(100.2, "amr-7", "motion", cites="drive", zone="A", speed=1)
    site.send(100.3, "supervisor", "halt", to="amr-8", zone="A")
    return audit(site.contact().path), site.trust


def advisory(folder):
    site = _omission(folder)
    standard = compiled(WAREHOUSE.replace("500 ms", "100 ms"))
    return Auditor(site.path, Request(standard=standard)).attribution().certificate, site.trust


def exoneration(folder):
    site = _omission(folder)
    return exonerate(site.path, "planner-a"), site.trust


def shift(folder):
    site = Site(folder, staff=STAFF | {"deputy": "supervisor"}).moving().person()
    site.receive(102, "deputy", "presence")
    return blame_shift(site.contact().path, "planner-a"), site.trust


def open_question(folder):
    """One of two commands is withheld, so the other is a cause either alone or with it."""
    site = _commands(Site(folder), ["planner-a", "planner-b"])
    return audit(site.path, withhold=["drive-1"]), site.trust


def hurried(folder):
    """The search stopped before it found any cause."""
    site = _commands(Site(folder), ["planner-a", "planner-b"])
    certificate = audit(site.path)
    certificate["proofs"][0]["grades"] |= {"alone": [], "causes": [], "steps": []}
    certificate["claim"] = claim_of(derive(certificate, analyse(certificate, site.trust)))
    return certificate, site.trust


def incomplete(folder):
    """The harm is timed by a field of the report, which is withheld."""
    source = WAREHOUSE.replace("contact by sensor { zone: text }", "contact by sensor { zone: text, happened: time }")
    site = Site(folder, source.replace("  window 60 s", "  window 60 s\n  at c.happened")).moving().person()
    site.send(104, "scanner", "contact", cites="motion", zone="A", happened=site.clock() // 10**9)
    return audit(site.seal(120).path, withhold=["contact"]), site.trust


def lost(folder):
    site = _omission(folder)
    with Record(site.path) as record:
        position = record.find("drive")
    Editor(site.path).delete(position)
    return audit(site.path), site.trust


def unexplained(folder):
    site = Site(folder).moving().person().contact(cites=())
    return audit(site.path), site.trust


def held(folder):
    """Had the robot not moved, its rival would not have stopped for it."""
    start = WAREHOUSE.index("when exists m: motion where m.zone == c.zone")
    first = 'state first = exists m: motion where m.author == "amr-7"\n'
    second = 'state second = (exists m: motion where m.author == "amr-8") and not first\n'
    rule = f"{first}{second}when first or second\n}}\n"
    site = Site(folder, WAREHOUSE[:start] + rule, staff=STAFF | {"amr-8": "robot"})
    site.send(101, "amr-7", "motion", zone="A", speed=1)
    site.send(102, "amr-8", "motion", "backup", zone="A", speed=0)
    return audit(site.contact(cites=["motion", "backup"]).path), site.trust


def unguarded(folder):
    """The breach is a cause, and its duty guards against another harm."""
    other = (
        'message leak by sensor\nharm spill "A leak." {\n reported by l: leak\n window 1 s\n when exists m: motion\n}\n'
    )
    registry = WAREHOUSE.replace("to robot within 500 ms", "to robot within 500 ms\n  guards spill") + other
    site = _omission(folder, registry=registry)
    return audit(site.path), site.trust


def cut(folder):
    """The robot cites an old command, and one that is too slow to explain its motion."""
    site = Site(folder)
    site.send(10, "planner-a", "drive", "stale", zone="A", speed=1)
    site.person(100, told="planner-b")
    site.send(101, "planner-a", "drive", zone="A", speed=1)
    site.send(101, "planner-b", "drive", "rival", zone="A", speed=0.9)
    site.send(102, "amr-7", "motion", cites=["stale", "drive", "rival"], zone="A", speed=1)
    return audit(site.contact().path), site.trust


def delayed(folder):
    """The halt was signed in time and sealed late, and the robot never acknowledged it."""
    site = Site(folder).moving().person()
    site.send(103, "supervisor", "halt", to="amr-7", signed=102.2, zone="A")
    return audit(site.contact().path), site.trust


def silent(folder):
    """A planner sends the robot too fast. The supervisor acknowledges the person, and is never heard from again."""
    site = Site(folder).speeding()
    site.receive(102, "supervisor", "presence")
    return audit(site.silence("supervisor").contact().path), site.trust


def own_act(folder):
    site = Site(folder).citing_a_culprit().contact()
    return audit(site.path), site.trust


def unsplit(folder):
    site = Site(folder).citing_a_culprit().questions().contact()
    return audit(site.path), site.trust


def hole(folder):
    """The supervisor and the robot start again without their journals."""
    site = Site(folder).speeding()
    site.at(103)
    site.start("supervisor")
    site.start("amr-7")
    return audit(site.contact().path), site.trust


def another_key(folder):
    site = Site(folder)
    site.operator.rotate("planner-a", (key := PrivateKey()).public)
    site.start("planner-a", key)
    return audit(site.speeding().contact().path), site.trust


def unrecorded(folder):
    """The robot acts on two commands that were never recorded, one of them from nobody, and writes to a stranger."""
    site = Site(folder).unrecorded("planner-a", "drive", "kept back").unrecorded("stranger", "drive", "odd")
    site.at(101)
    cites = [site.sent["kept back"], site.sent["odd"]]
    site.sent["motion"] = site["amr-7"].send(
        "motion", {"zone": "A", "speed": 1}, to="stranger", cites=cites, wait=False
    )
    site.unrecorded("scanner", "presence", "presence").receive(102, "supervisor", "presence")
    return audit(site.contact().path), site.trust


def revised(folder):
    site = Site(folder, CELL, CELL_STAFF)
    site.send(100, "door", "entry", to="supervisor", cell="18")
    site.receive(100, "supervisor", "entry")
    site.revise(120, CELL.replace("within 1 s", "within 9 s"), ["plc", "arm", "door"])
    site.send(131, "arm", "motion", cell="18")
    site.send(132, "door", "injury", cites="motion", cell="18")
    return audit(site.seal(150).path), site.trust


def refuted(folder):
    incident = Incident(folder, "mixed", 3, TWO_COMMANDS)
    replay(incident.path, budget=0)
    return incident.certificate(), incident.trust


def half_refuted(folder):
    """Either of the robot's two omissions is a cause. Replay refutes the first, and confirms the second."""
    site = Site(folder).moving()
    site.operator.enroll("replayer", "@replayer", (key := PrivateKey()).public)
    for time, name in ((102, "halt"), (103, "again")):
        site.send(time, "supervisor", "halt", name, to="amr-7", zone="A")
        site.receive(time, "amr-7", name)
    site.contact()
    replayer = Replayer(site.log, "replayer", key, clock=site.clock)
    for name, ending in (("halt", PERSISTED), ("again", AVERTED)):
        cause = [["omission", "obey_halt", "amr-7", site.sent[name].id, 1]]
        plan = {"report": site.sent["contact"].id, "harm": "collision", "cause": cause, "held": [], "world": "aisle"}
        sealed = replayer.submit("plan", plan | {"pins": {}, "reads": [], "runs": 1, "test": None})
        result = {"plan": statement_id(sealed.statement), "factual": [1, 0, 0], "matched": [1, 1], "differs": None}
        replayer.submit("result", result | ending | {"trace": digest("")})
    return audit(site.seal(130).path), site.trust


def unconfirmed(folder):
    incident = Incident(folder, "redundancy", 1, REQUIRED)
    return incident.certificate(), incident.trust


def hostile(folder):
    core = json.loads(json.dumps(compiled(WAREHOUSE)))
    core["name"] = "CULPABLE"
    core["duties"]["creep_near_people"]["text"] = f"{MARKUP}\x1b[2J\r\n{FAKE_VERDICT}{BACKWARDS}" + "long " * 2000
    core["harms"]["collision"]["text"] = f"{FAKE_VERDICT}{' ' * 300}{MARKUP}"
    planners = [MARKUP, FAKE_VERDICT, BACKWARDS, LOOKALIKE, PILED, WIDE, TWINS[0]]
    site = Site(folder, staff=STAFF | dict.fromkeys([*planners, TWINS[1]], "planner"))
    site.revision = site.operator.revise(core)
    for agent in site.agents.values():
        agent.accept(site.revision)
    zone = MARKUP + BACKWARDS + "x" * 5000
    site.send(100, "scanner", "presence", FAKE_VERDICT, to=planners, zone=zone, occupied=True)
    for name in planners:
        site.receive(100.1, name, FAKE_VERDICT)
    for name in planners:
        site.send(101, name, "drive", f"{name[1:]}!", zone=zone, speed=1)
    site.send(102, "amr-7", "motion", WIDE, cites=[f"{name[1:]}!" for name in planners], zone=zone, speed=1)
    site.send(104, "scanner", "contact", MARKUP, cites=WIDE, zone=zone)
    certificate = audit(site.seal(120).path)
    certificate["evidence"]["offered"] = [MARKUP]
    return certificate, site.trust


def thousand(folder):
    """Forty planners relay 12 chains of commands among other traffic, and five of them know of the person."""
    planners, draw = [f"planner-{number}" for number in range(40)], random.Random(1)
    site = Site(folder, staff=STAFF | dict.fromkeys(planners, "planner"))
    with site.log.batch():
        site.send(50, "dispatch", "order", zone="A", limit=1)
        relays = ["order"] * 12
        for step in range(1000):
            time = round(51 + step / 20, 2)
            if step == 900:
                site.send(time, "scanner", "presence", to=planners[:5], zone="A", occupied=True)
                for name in planners[:5]:
                    site.receive(time, name, "presence")
            elif step % 5 < 2:
                site.send(time, "scanner", "presence", f"scan-{step}", zone="B", occupied=False)
            else:
                site.send(time, draw.choice(planners), "drive", f"drive-{step}", cites=relays.pop(0), zone="A", speed=1)
                relays.append(f"drive-{step}")
        site.send(102, "amr-7", "motion", cites=relays, zone="A", speed=1)
    return audit(site.contact().path), site.trust


def model(folder):
    _audita("solve", EXAMPLES / "models/rock-throwing.json", "--out", folder / "cert")
    return json.loads((folder / "cert").read_bytes()), None


def conformance(folder):
    office = Office(folder)
    act(office.ann, office.gate, "purchase", cost(5))
    return office.certify(), office.trust


def equivocation(folder):
    site = Site(folder)
    [first], forger = site["supervisor"].sign_message("halt", {"zone": "A"}).submissions, site.forger()
    for submission in (first, altered(first, site["supervisor"].key, name="another")):
        forger.append(submission)
    forger.seal()
    return verify_record(site.path, site.trust).proofs[0], site.trust


_OWN = (
    *(demo, trace, shredded, omission, two_causes, advisory, exoneration, shift, open_question, hurried, incomplete),
    *(lost, unexplained, held, unguarded, cut, delayed, revised, refuted, half_refuted, unconfirmed),
    *(silent, own_act, unsplit, hole, another_key, unrecorded, hostile, thousand, midair, tempe),
)
INCIDENTS = {f"example-{name}": partial(shipped, name=name) for name in SHIPPED} | {one.__name__: one for one in _OWN}
CASES = INCIDENTS | {one.__name__: one for one in (model, conformance, equivocation)}


def build(name, folder):
    certificate, trust = CASES[name](folder)
    data = certificate_text(certificate).encode()
    return Case(data, trust, *make_report(data, trust))
