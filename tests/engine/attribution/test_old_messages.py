"""A message from long before the window may still arrive in it, unless it was acknowledged."""

import json

import pytest

from audita_cert import audit
from audita_check import check, read_trust
from audita_check.record.evidence import RECENT_ENTRIES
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
