"""Links, standing kinds and `saw`, from files and live logs to checked findings."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.checker.site import WAREHOUSE, Site, outcome

ACCIDENTS = Path(__file__).with_name("accidents")
YARD = """
registry yard
roles master, robot, warden
message permit by warden { signed: bool }
message drive by master { speed: m/s }
message motion by robot { speed: m/s }
  follows latest d: drive where motion.author in d.to
message impact by warden { robot: text, happened: time }
  follows latest m: motion where m.author == robot
duty slow { master must not send d: drive when d.speed > 1 m/s }
duty sign { warden must not send p: permit when not p.signed }
harm hit { reported by i: impact window 60 s at i.happened when exists m: motion where m.speed > 1 m/s }
"""
STAFF = {"north": "master", "south": "master", "r1": "robot", "r2": "robot", "clerk": "warden", "guard": "warden"}


def at(seconds):
    return datetime.fromtimestamp(1_700_000_000 + seconds, UTC).isoformat()


def sent(seconds, author, kind, to=(), id=None, cites=(), **fields):
    header = {"id": id, "time": at(seconds), "from": author, "kind": kind, "to": list(to), "cites": list(cites)}
    return header | {"fields": fields}


def impact(seconds, happened=None):
    return sent(seconds, "guard", "impact", robot="r1", happened=at(happened or seconds))


@pytest.fixture
def audited(audita):
    def run(events, registry):
        Path("rules.duty").write_text(registry)
        if not isinstance(events, str):
            lines = [*({"principal": name, "role": role} for name, role in STAFF.items()), *events]
            events = "\n".join(map(json.dumps, lines))
        Path("events.jsonl").write_text(events)
        assert audita("import", "events.jsonl", "--registry", "rules.duty", "--out", "log.record").status == 0
        return json.loads(audita("audit", "log.record", "--out", "cert.json", "--json").out)

    return run


def findings(verdict):
    return {name: each["finding"] for name, each in verdict["principals"].items() if each["finding"] != "compliant"}


def accident(name):
    return (ACCIDENTS / f"{name}.jsonl").read_text(), (ACCIDENTS / f"{name}.duty").read_text()


class TestALogWithNoCitations:
    def test_each_motion_follows_the_latest_drive_to_its_own_robot(self, audited):
        drives = [sent(100, "north", "drive", ["r1"], speed=2), sent(101, "south", "drive", ["r2"], speed=2)]
        motions = [sent(102, "r1", "motion", speed=2), sent(103, "r2", "motion", speed=2)]
        verdict = audited([*drives, *motions, impact(104)], YARD)
        assert findings(verdict) == {"north": "culpable", "south": "breach-only"}
        assert [(each["message"]["kind"], each["rests_on"]["author"]) for each in verdict["doubts"]["linked"]] == [
            ("motion", "north"),
            ("impact", "r1"),
        ]

    def test_a_report_that_is_written_later_follows_what_came_before_the_harm(self, audited):
        before = [sent(100, "north", "drive", ["r1"], speed=2), sent(102, "r1", "motion", speed=2)]
        after = [sent(200, "south", "drive", ["r1"], speed=2), sent(202, "r1", "motion", speed=2)]
        verdict = audited([*before, *after, impact(900, happened=104)], YARD)
        assert findings(verdict) == {"north": "culpable", "south": "breach-only"}

    def test_a_drive_at_the_very_time_of_the_motion_convicts_neither_author(self, audited):
        drives = [sent(100, "north", "drive", ["r1"], speed=2), sent(102, "south", "drive", ["r1"], speed=2)]
        verdict = audited([*drives, sent(102, "r1", "motion", speed=2), impact(104)], YARD)
        assert findings(verdict) == {"north": "undetermined", "south": "undetermined"}

    def test_links_that_point_at_each_other_make_no_cycle(self, audited):
        registry = YARD.replace("master { speed: m/s }", "master { speed: m/s } follows latest m: motion")
        events = [sent(102, "north", "drive", ["r1"], speed=2), sent(102, "r1", "motion", speed=2), impact(104)]
        assert findings(audited(events, registry)) == {"north": "undetermined"}

    def test_an_old_drive_is_carried_with_what_it_cites(self, audited):
        old = [
            sent(10, "clerk", "permit", id="p", signed=False),
            sent(20, "north", "drive", ["r1"], cites=["p"], speed=2),
        ]
        others = [sent(30 + n, "south", "drive", ["r2"], speed=1) for n in range(1200)]
        verdict = audited([*old, *others, sent(5000, "r1", "motion", speed=2), impact(5001)], YARD)
        assert findings(verdict) == {"north": "culpable", "clerk": "undetermined"}

    def test_an_unexplained_verdict_names_the_link_that_is_missing(self, audited):
        registry = YARD.replace("follows latest m: motion where m.author == robot", "")
        verdict = audited([sent(102, "r1", "motion", speed=2), impact(104)], registry)
        assert 'the registry declares no link from "impact" to "motion"' in json.dumps(verdict).replace('\\"', '"')


class TestALiveLog:
    LINKED = WAREHOUSE.replace("needs any drive", "needs any drive follows latest d: drive where motion.author in d.to")

    def uncited(self, folder):
        site = Site(folder, self.LINKED).person(100, told="planner-a")
        site.send(101, "planner-a", "drive", to="amr-7", zone="A", speed=1)
        return site

    def test_a_robot_cannot_shield_a_planner_by_citing_nothing(self, tmp_path):
        site = self.uncited(tmp_path)
        site.receive(101, "amr-7", "drive")
        site.send(101.2, "amr-7", "motion", zone="A", speed=1)
        assert outcome(site.contact().verdict(), "planner-a") == ("culpable", None)

    def test_a_planner_gains_nothing_by_a_clock_that_is_a_little_ahead(self, tmp_path):
        site = Site(tmp_path, self.LINKED).person(100, told="planner-a")
        site.send(101, "planner-a", "drive", to="amr-7", signed=101.05, zone="A", speed=1)
        site.receive(101, "amr-7", "drive")
        site.send(101.01, "amr-7", "motion", zone="A", speed=1)
        assert outcome(site.contact().verdict(), "planner-a") == ("culpable", None)

    def test_no_bystanders_receipt_undoes_a_link(self, tmp_path):
        site = self.uncited(tmp_path).unrecorded("amr-7", "drive", "phantom")
        site.receive(101, "amr-7", "drive")
        site.receive(101.1, "dispatch", "phantom")
        site.send(101.2, "amr-7", "motion", zone="A", speed=1)
        site.receive(101.3, "dispatch", "motion", signed=96)
        assert outcome(site.contact().verdict(), "planner-a") == ("culpable", None)

    def test_whoever_has_a_hole_that_may_hide_a_later_drive_is_named(self, tmp_path):
        site = self.uncited(tmp_path)
        site.receive(101, "amr-7", "drive")
        site.at(101.1)
        site.start("planner-b")
        site.send(101.2, "amr-7", "motion", zone="A", speed=1)
        planner = site.contact().verdict()["principals"]["planner-a"]
        assert (planner["finding"], planner["dispute"]["holders"]) == ("undetermined", ["planner-b"])

    def test_a_drive_that_may_never_have_arrived_convicts_nobody(self, tmp_path):
        site = self.uncited(tmp_path)
        site.send(101.2, "amr-7", "motion", zone="A", speed=1)
        assert outcome(site.contact().verdict(), "planner-a") == ("undetermined", "open question")


class TestAccidents:
    def test_a_brake_that_was_switched_off_eight_days_before(self, audited):
        verdict = audited(*accident("tempe"))
        culprits = dict.fromkeys(["developer", "state", "pedestrian"], "culpable")
        assert findings(verdict) == culprits | {"operator": "undetermined"}
        assert 'when "visible" reached it' in verdict["principals"]["operator"]["dispute"]["settled_by"]

    def test_without_standing_the_permit_behind_it_is_judged_and_is_no_cause(self, audited):
        events, registry = accident("tempe")
        found = findings(verdict := audited(events, registry.replace("standing", "")))
        assert '"config" is `standing`' in verdict["principals"]["state"]["dispute"]["settled_by"]
        assert (found["developer"], found["state"]) == ("culpable", "undetermined")

    def test_a_link_ties_a_controller_to_its_roster(self, audited):
        assert findings(audited(*accident("midair"))) == dict.fromkeys(["provider", "controller", "crew-a"], "culpable")


REJECTED_CALL = """
registry calls
roles customer, agent, backend
message say by customer { yes: bool }
message write by agent
message answer by backend { ok: bool }
message complaint by customer
duty confirm { agent must not send w: write when not latest s: say received satisfies s.yes }
harm wrong { reported by c: complaint window 1 h when exists w: write where c cites w }
scenario rejected {
  principal c: customer
  principal a: agent
  principal b: backend
  at 0 s: c delivers refusal: say { yes: false } to a
  at 1 s: a sends first: write to b citing refusal
  at 2 s: b delivers error: answer { ok: false } to a citing first
  at 3 s: c delivers consent: say { yes: true } to a
  at 4 s: a sends second: write to b citing consent %s
  at 5 s: c sends complaint citing second
  expect a is %s
}
"""


@pytest.mark.parametrize(
    ("error", "finding"), [("seeing refusal, error", "undetermined"), (", error", "culpable"), ("", "breach-only")]
)
def test_a_rejected_call_convicts_only_if_its_error_was_used(audita, error, finding):
    Path("calls.duty").write_text(REJECTED_CALL % (error, finding))
    ran = audita("duty", "test", "calls.duty")
    assert ran.status == 0, ran.out
