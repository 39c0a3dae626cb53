"""A message from long before the window may still arrive in it, unless it was acknowledged."""

import json

import pytest

from audita_cert import audit
from audita_cert.attribution.beyond import MAX_LATE_RECEIPTS
from audita_check import check, read_trust
from audita_check.record.evidence import RECENT_ENTRIES
from tests.checker.site import Site
from tests.support import EXAMPLES

ROLES = {"planner": "planner", "supervisor": "supervisor", "amr-7": "robot", "scanner": "sensor"}
FAST = {"zone": "A", "speed": 1}


def message(time, id, author, kind, fields, **more):
    return {"id": id, "time": f"2026-03-02T{time}Z", "from": author, "kind": kind, "fields": fields, **more}


@pytest.mark.parametrize(
    ("acknowledged", "finding", "reason"),
    [(True, "compliant", None), (False, "undetermined", "unacknowledged message")],
)
def test_a_warning_from_an_hour_and_many_entries_ago(audita, tmp_path, acknowledged, finding, reason):
    events = [{"principal": name, "role": role} for name, role in ROLES.items()]
    events.append(message("09:00:00", "person", "scanner", "presence", {"zone": "A", "occupied": True}, to=["planner"]))
    if acknowledged:
        events.append({"receipt": "person", "time": "2026-03-02T09:00:00.1Z", "by": "planner"})
    for number in range(RECENT_ENTRIES + 50):
        time = f"09:{1 + number // 60:02}:{number % 60:02}"
        events.append(message(time, f"scan {number}", "scanner", "presence", {"zone": "B", "occupied": False}))
    events += [
        message("10:00:00", "drive", "planner", "drive", FAST, to=["amr-7"]),
        message("10:00:01", "motion", "amr-7", "motion", FAST, cites=["drive"]),
        message("10:00:02", "contact", "scanner", "contact", {"zone": "A"}, cites=["motion"]),
    ]
    (tmp_path / "events.jsonl").write_text("\n".join(map(json.dumps, events)))
    registry = EXAMPLES / "warehouse/warehouse.duty"
    assert audita("import", "events.jsonl", "--registry", registry, "--out", "r").status == 0
    certificate = audit("r")
    verdict = check(json.dumps(certificate).encode(), read_trust((tmp_path / "r.trust").read_bytes()))
    assert (verdict["principals"]["planner"]["finding"], verdict["principals"]["planner"]["reason"]) == (
        finding,
        reason,
    )
    assert not any('"scan 10"' in entry for entry in certificate["evidence"]["entries"])


CLEAR = """registry yard
roles robot, sensor
message scan by sensor { clear: bool }
message permit by sensor
message motion by robot
message contact by sensor
duty wait { robot must not send m: motion when not held s: scan received for 2 s satisfies s.clear }
duty ask { robot must not send m: motion when not exists p: permit received }
harm hit { reported by c: contact window 5 s when exists m: motion }
"""


@pytest.mark.parametrize(("last_clear", "finding"), [(True, "compliant"), (False, "culpable")])
def test_a_long_history_is_carried_only_as_far_as_decides_a_duty(audita, tmp_path, monkeypatch, last_clear, finding):
    monkeypatch.setattr("audita_cert.attribution.lookback.SHORT_LOG", RECENT_ENTRIES)
    events = [{"principal": "amr", "role": "robot"}, {"principal": "lidar", "role": "sensor"}]

    def told(time, id, kind, **fields):
        events.append(message(time, id, "lidar", kind, fields, to=["amr"]))
        events.append({"receipt": id, "time": f"2026-03-02T{time}Z", "by": "amr"})

    told("08:00:00", "permit", "permit")
    for number in range(600):
        told(f"09:{number // 60:02}:{number % 60:02}", f"scan {number}", "scan", clear=True)
    told("10:00:00", "last", "scan", clear=last_clear)
    events += [
        message("10:00:01", "motion", "amr", "motion", {}),
        message("10:00:02", "contact", "lidar", "contact", {}, cites=["motion"]),
    ]
    (tmp_path / "events.jsonl").write_text("\n".join(map(json.dumps, events)))
    (tmp_path / "yard.duty").write_text(CLEAR)
    assert audita("import", "events.jsonl", "--registry", "yard.duty", "--out", "r").status == 0
    certificate = audit("r")
    verdict = check(json.dumps(certificate).encode(), read_trust((tmp_path / "r.trust").read_bytes()))
    assert verdict["principals"]["amr"]["finding"] == finding
    assert certificate["short"]["kinds"] == ["scan"]
    assert not any('"scan 10"' in entry for entry in certificate["evidence"]["entries"])


@pytest.mark.parametrize(("begins", "finding"), [(None, "compliant"), ("09:59:30", "breach-only")])
def test_a_file_is_judged_only_from_when_it_begins_and_the_verdict_says_so(audita, tmp_path, begins, finding):
    events = [{"principal": "amr", "role": "robot"}, {"principal": "lidar", "role": "sensor"}]
    events += [{"begins": f"2026-03-02T{begins}Z"}] * bool(begins)
    events += [
        message("10:00:00", "scan", "lidar", "scan", {"clear": True}),
        message("10:00:01", "motion", "amr", "motion", {}),
        message("10:00:02", "contact", "lidar", "contact", {}, cites=["motion"]),
    ]
    (tmp_path / "events.jsonl").write_text("\n".join(map(json.dumps, events)))
    (tmp_path / "yard.duty").write_text(CLEAR.replace("5 s", "60 s") + "duty look { sensor must send scan every 9 s }")
    assert audita("import", "events.jsonl", "--registry", "yard.duty", "--out", "r").status == 0
    verdict = json.loads(audita("audit", "r", "--out", "c", "--json").out)
    assert verdict["principals"]["lidar"]["finding"] == finding
    assert verdict["incident"]["period"][0] == f"2026-03-02T{begins or '10:00:00'}Z"


def test_a_message_whose_fields_are_withheld_is_open_for_that_reason(audita):
    events, registry = (EXAMPLES / "warehouse" / name for name in ("redundancy.jsonl", "warehouse.duty"))
    audita("import", events, "--registry", registry, "--out", "r")
    verdict = json.loads(audita("audit", "r", "--out", "c", "--withhold", "drive-b", "--json").out)
    assert verdict["principals"]["planner-b"]["reason"] == "fields not shown"


def test_a_report_that_comes_months_later_does_not_multiply_a_recurring_duty(audita, tmp_path):
    registry = CLEAR.replace("contact by sensor", "contact by sensor { happened: time }")
    registry = (
        registry.replace("window 5 s", "window 5 s at c.happened") + "duty look { sensor must send scan every 9 s }"
    )
    report = message("", "contact", "lidar", "contact", {"happened": "2026-03-02T10:00:02Z"}, cites=["motion"])
    events = [{"principal": "amr", "role": "robot"}, {"principal": "lidar", "role": "sensor"}]
    events += [message("10:00:01", "motion", "amr", "motion", {}), report | {"time": "2026-12-02T10:00:00Z"}]
    (tmp_path / "events.jsonl").write_text("\n".join(map(json.dumps, events)))
    (tmp_path / "yard.duty").write_text(registry)
    assert audita("import", "events.jsonl", "--registry", "yard.duty", "--out", "r").status == 0
    found = json.loads(audita("audit", "r", "--out", "c", "--json").out)["principals"]
    assert (found["amr"]["finding"], found["lidar"]["finding"]) == ("culpable", "breach-only")


PRE_EMPTING = """registry yard
roles driver, sensor
message go by driver { speed: number }
message crash by sensor { }
duty slow { driver must not send g: go when g.speed > 1 }
harm crash {
  reported by c: crash
  window 1 min
  when (exists g: go where g.speed > 1) and not exists g: go where g.speed > 5
}"""


def test_a_culprit_gains_nothing_by_citing_what_was_never_recorded_where_one_act_can_pre_empt_another(tmp_path):
    site = Site(tmp_path, PRE_EMPTING, {"ann": "driver", "bob": "driver", "sam": "sensor"})
    site.send(10, "bob", "go", "old", speed=1)
    site.seal(20).seal(100).unrecorded("sam", "crash", "made up")
    site.send(200, "ann", "go", cites="made up", speed=2)
    site.send(201, "sam", "crash", cites="go")
    assert site.seal(202).seal(220).verdict()["principals"]["ann"]["finding"] == "culpable"


def test_a_party_that_only_acknowledges_after_the_report_does_not_bring_in_the_rest_of_the_log(tmp_path):
    site = Site(tmp_path, PRE_EMPTING, {"ann": "driver", "bob": "driver", "sam": "sensor"}).silence("bob")
    site.send(200, "ann", "go", speed=2)
    site.send(201, "sam", "crash", cites="go")
    with site.seal(202).seal(220).log.batch():
        for time in range(300, 300 + 2 * MAX_LATE_RECEIPTS):
            site.send(time, "ann", "go", str(time), to="bob", speed=1)
            site.receive(time, "bob", str(time))
    entries = audit(site.seal(500).path)["evidence"]["entries"]
    assert sum('"type":"receipt"' in entry and '"author":"bob"' in entry for entry in entries) == MAX_LATE_RECEIPTS
