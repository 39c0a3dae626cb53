"""Findings by organisation, and the version that a breach pinned."""

import json
from pathlib import Path

REGISTRY = """registry yard
roles driver, sensor
message go by driver { speed: number }
message crash by sensor
duty slow { driver must not send g: go when g.speed > 1 }
harm hit { reported by c: crash window 60 s when exists g: go }
"""
PINS = {"planner.version": "2.1", "seed": "7"}
EVENTS = [
    {"principal": "ann", "role": "driver", "organisation": "Haulers Ltd"},
    {"principal": "bob", "role": "driver", "organisation": "Haulers Ltd"},
    {"principal": "sam", "role": "sensor"},
    {"id": "go", "time": "2026-03-02T10:00:00Z", "from": "ann", "kind": "go", "fields": {"speed": 2}, "pins": PINS},
    {"time": "2026-03-02T10:00:01Z", "from": "sam", "kind": "crash", "cites": ["go"]},
]


def imported(audita, events):
    Path("yard.duty").write_text(REGISTRY)
    Path("events.jsonl").write_text("\n".join(map(json.dumps, events)))
    return audita("import", "events.jsonl", "--registry", "yard.duty", "--out", "yard.record")


def test_a_verdict_gathers_findings_by_organisation_and_shows_the_version(audita):
    imported(audita, EVENTS)
    text = audita("audit", "yard.record", "--out", "cert.json").out
    assert '"Haulers Ltd": culpable: "ann"; compliant: "bob"' in text
    assert 'it was then running: "planner.version" "2.1".' in text


def test_a_principal_has_one_organisation(audita):
    ran = imported(audita, [*EVENTS, EVENTS[0] | {"organisation": "Other"}])
    assert ran.status == 2
    assert "two organisations" in ran.err
