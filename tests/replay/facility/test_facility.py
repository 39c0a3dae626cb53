"""The simulator's physics, and the engine's verdicts on it beside two oracles."""

import csv
import json
import subprocess
import sys
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audita_cert import Recorder, replay
from audita_cert.replays.scenes import scene_of
from audita_replay import CannotReplay, Intervention
from audita_replay.facility.families import FAMILIES, HARMS, draw
from audita_replay.facility.layout import Aisle, Body, Layout, Robot, read_layout
from audita_replay.facility.plant import REPORTS, Changes, Step, execute
from audita_replay.facility.world import Facility
from bench import facility_oracles as oracles
from tests.engine.replays.support import Incident, findings
from tests.support import EXAMPLES, ROOT, third_party


def aisle(body, field=0):
    return Layout(200, [Aisle("A", "scanner", [], Robot("amr", 0, 100, 200, field, ["planner"]), body)])


def drive(speed, author="planner"):
    return Step("drive", 0, author, "drive", {"zone": "A", "speed": speed}, ("amr",))


def halt(tick):
    return Step("halt", tick, "supervisor", "halt", {"zone": "A"}, ("amr",))


STANDING = Body(True, 5000, 0, 0, 0, 0)


def test_the_time_and_place_of_a_collision_follow_from_the_kinematics():
    # The robot starts at tick 1, covers 550 mm in the ten ticks up to 1 m/s, and touches at 4500 mm.
    report = execute(aisle(STANDING), [drive(1000)]).report
    assert (report.kind, report.tick, report.fields["position"]) == ("contact", 11 + 40, 4550)


def test_a_halt_prevents_the_harm_only_if_there_is_room_to_brake():
    speeds = {tick: execute(aisle(STANDING), [drive(1000), halt(tick)]).report for tick in range(40, 52)}
    assert [tick for tick, report in speeds.items() if report is None] == list(range(40, 48))
    assert speeds[48].fields["speed"] < speeds[51].fields["speed"] == 1000


@pytest.mark.parametrize(
    ("layout", "script", "kind"),
    [
        (aisle(STANDING), [drive(300)], None),
        (aisle(STANDING), [drive(1000, "stranger")], None),
        (aisle(STANDING, field=2000), [drive(1000)], None),
        (aisle(STANDING, field=520), [drive(1000)], "contact"),
        (aisle(STANDING._replace(offset=800, rests=800)), [drive(1000)], "close_pass"),
        (aisle(STANDING._replace(offset=1100, rests=1100)), [drive(1000)], None),
        (aisle(STANDING._replace(person=False)), [drive(1000)], "spill"),
        (aisle(STANDING._replace(offset=1500, speed=1000, departs=80)), [drive(1000)], None),
    ],
)
def test_the_harm_depends_on_speed_distance_and_protection(layout, script, kind):
    report = execute(layout, script).report
    assert (report and report.kind) == kind


@given(st.sampled_from(list(FAMILIES)), st.integers(0, 10**9), st.sampled_from(HARMS))
def test_every_draw_ends_in_its_harm_and_the_oracles_agree(family, seed, harm):
    drawn = draw(family, seed, harm)
    sent, report = execute(drawn.layout, drawn.script)
    assert (report.kind, report.fields["zone"]) == (REPORTS[harm], "A")
    assert read_layout(drawn.layout.text()) == drawn.layout
    assert oracles.by_physics(drawn, sent) == oracles.by_implicants(drawn, sent)


def test_a_held_message_is_sent_as_recorded_though_what_it_cites_is_withheld():
    drawn = draw("delegation", 1)
    sent = execute(drawn.layout, drawn.script).sent
    withheld = frozenset(["order-A-1"])
    assert execute(drawn.layout, drawn.script, Changes(withheld)).report is None
    for held in (step for step in sent if step.fields["zone"] == "A" and step.kind in ("drive", "motion")):
        assert execute(drawn.layout, drawn.script, Changes(withheld, forced=(held,))).report == sent[-1]


@pytest.mark.parametrize("family", FAMILIES)
def test_the_verdict_is_the_oracles_and_replay_confirms_each_cause(tmp_path, family):
    incident = Incident(tmp_path, family, 11)
    causes = replay(incident.path)
    verdict = incident.verdict()
    involvement, responsibility = oracles.by_physics(incident.draw, incident.sent)
    assert {name: list(map(Fraction, one["involvement"])) for name, one in verdict["principals"].items()} == {
        name: [grade, grade] for name, grade in involvement.items()
    }
    assert findings(verdict) == {name for name, grade in responsibility.items() if grade}
    assert bool(findings(verdict)) == (family != "accident")
    assert ({cause["outcome"] for cause in causes}, verdict["replay"]) == ({"confirmed"}, "attested")


@pytest.mark.parametrize("offset", [-1, 1])
def test_the_verdict_is_the_same_if_the_seal_falls_just_either_side_of_the_grace(tmp_path, monkeypatch, offset):
    """`simulate` seals as the grace ends. Every party has a heartbeat at the report, so nothing turns on that."""
    create = Recorder.create

    def shifted(*arguments, grace, **options):
        return create(*arguments, grace=grace + offset, **options)

    (tmp_path / "exact").mkdir()
    exact = Incident(tmp_path / "exact", "omission", 11).certificate()["claim"]
    monkeypatch.setattr(Recorder, "create", shifted)
    claim = Incident(tmp_path, "omission", 11).certificate()["claim"]
    assert (claim["status"], claim["principals"]) == ("explained", exact["principals"])


def test_a_command_that_nobody_acted_on_stays_unconsumed(tmp_path):
    incident = Incident(tmp_path, "inert-twin", 11)
    auditor, world = incident.auditor(), Facility({})
    checkpoint = world.restore(scene_of(auditor.base, auditor.analysis, world.reads))
    for place in checkpoint.layout.aisles:
        place.robot.obeys.extend(incident.draw.roles)
    motion = next(step for step in incident.sent if step.name == incident.sent[-1].cites[0])
    assert world.run(checkpoint, Intervention(frozenset([incident.id(motion.cites[0])])), None).harm is False


@pytest.mark.parametrize(
    "text",
    ["", "[]", '["audita-facility/2",1,[]]', '["audita-facility/1",1000000000,[]]', '["audita-facility/1",5,[[1]]]'],
)
def test_a_malformed_layout_is_refused(text):
    with pytest.raises(CannotReplay):
        read_layout(text)


def test_each_accident_record_is_mapped_to_a_family():
    with third_party("accidents/osha.csv").open() as records, (EXAMPLES / "facility/accidents.csv").open() as mapping:
        rows = list(csv.DictReader(mapping))
        assert [row["id"] for row in rows] == [row["id"] for row in csv.DictReader(records)]
    assert {row["family"] for row in rows} <= FAMILIES.keys()


@pytest.mark.system
def test_the_benchmark_runs(tmp_path):
    command = [sys.executable, ROOT / "bench/facility.py", "--draws", "1", "--out", tmp_path / "results.json"]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    missed = [line for line in finished.stdout.splitlines() if line.startswith("MISSED")]
    assert all("midpoint" in line for line in missed), missed  # That target is a mean, and one draw has none.
    assert json.loads((tmp_path / "results.json").read_text())["forgeries"]["unsigned"]["framed"] == 1
