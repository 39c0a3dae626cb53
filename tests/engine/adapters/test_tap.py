"""The mapping file, and what the tap makes of each publication. The broker's part is in test_mosquitto.py."""

import json
import re
import time

import pytest

from audita_cert import InputError, Operator, PrivateKey
from audita_cert.adapters.mqtt.tap import Tap, live_part
from audita_cert.mapping.plan import Plan
from audita_cert.mapping.reading import read_mapping
from audita_cert.mapping.scribe import SourceTime
from audita_check.registry.declarations import read_registry
from audita_dsl import compile_registry
from tests.support import EXAMPLES, run

MAPPING, REGISTRY = EXAMPLES / "fleet/fleet.toml", EXAMPLES / "fleet/fleet.duty"
ORDER = {"orderId": 17, "scanId": "s1", "maxSpeed": 1.2, "nodes": [{"zone": "A"}], "timestamp": "2020-01-01T00:00:00Z"}
ACCIDENT = [
    ("site/scanner/door/A", {"scanId": "s1", "occupied": True}),
    ("site/robot/amr-7/order", ORDER),
    ("site/robot/amr-7/accepted", 17),
    ("site/robot/amr-8/state", {"zone": "B", "velocity": 2}),
    ("site/robot/amr-7/state", {"orderId": 17, "zone": "A", "velocity": 1.1, "bumper": False}),
    ("site/robot/amr-7/state", {"zone": "A", "velocity": 0, "bumper": True}),
]
FINDINGS = {"master": "culpable", "amr-7": "compliant", "amr-8": "compliant", "door": "compliant"}


def tapped(site, publications, **options):
    tap = Tap(site.log, site.key, read_mapping(MAPPING), site.revision, SourceTime(time.time_ns()), **options)
    for topic, payload in publications:
        tap.caught_up(time.time_ns())
        tap.hear(topic, payload if isinstance(payload, bytes) else json.dumps(payload).encode(), time.time_ns())
    tap.caught_up(time.time_ns())
    tap.close()
    return tap


def counts(tap):
    return {name: total for name, total in tap.tally.totals().items() if total}


def test_an_accident_is_attributed_and_the_verdict_says_who_signed(build):
    site, warnings = build(REGISTRY.read_text()), []
    assert counts(tapped(site, [*ACCIDENT, ("site/other", 1)], warn=warnings.append)) == {"recorded": 6, "unmapped": 1}
    assert any('"site/other" meets no route' in warning for warning in warnings)
    order = site.messages()[1]
    assert (order["values"], order["to"], order["inferred"]) == ({"zone": "A", "speed": "1.2"}, ["amr-7"], True)
    verdict = site.verdict()
    assert verdict["imported"]
    assert {name: each["finding"] for name, each in verdict["principals"].items()} == FINDINGS


@pytest.mark.parametrize(
    ("topic", "payload"),
    [
        ("site/robot/stranger/state", {"zone": "A", "velocity": 1}),
        ("site/robot/door/state", {"zone": "A", "velocity": 1}),
        *(("site/robot/amr-7/state", payload) for payload in (b"\xff", b"", b"[" * 100_000)),
    ],
    ids=range(5),
)
def test_what_cannot_be_recorded_is_reported_and_the_tap_goes_on(build, topic, payload):
    warnings = []
    tap = tapped(build(REGISTRY.read_text()), [(topic, payload), ACCIDENT[0]], warn=warnings.append)
    assert counts(tap) == {"lost": 1, "recorded": 1}
    assert "NOT RECORDED" in warnings[0]


@pytest.mark.parametrize("velocity", ['"fast"', "NaN", "1e999999999", '1, "velocity": 2', "[1]"])
def test_a_field_that_cannot_be_read_is_unknown_and_the_rest_is_recorded(build, velocity):
    site, warnings = build(REGISTRY.read_text()), []
    state = f'{{"zone": "A", "velocity": {velocity}}}'.encode()
    assert counts(tapped(site, [("site/robot/amr-7/state", state)], warn=warnings.append))["unknown_fields"] == 1
    assert (site.messages()[0]["values"], '"speed"' in warnings[0]) == ({"zone": "A", "speed": None}, True)


def test_a_missing_field_is_unknown_and_convicts_nobody(build):
    site = build(REGISTRY.read_text())
    assert "lost" not in counts(tapped(site, [("site/scanner/door/A", {"scanId": "s1"}), *ACCIDENT[1:]]))
    assert site.verdict()["principals"]["master"]["finding"] == "undetermined"


def test_a_reference_to_what_it_never_heard_is_counted(build):
    assert counts(tapped(build(REGISTRY.read_text()), ACCIDENT[1:2])) == {"recorded": 1, "unresolved": 1}


def test_a_strange_recipient_or_an_absent_key_does_not_lose_the_message(build):
    order = {"maxSpeed": 1, "nodes": [{"zone": "A"}]}
    site = build(REGISTRY.read_text())
    assert counts(tapped(site, [("site/robot/stranger/order", order)])) == {"recorded": 1, "unresolved": 1}
    assert site.messages()[0]["to"] == []


def test_it_accepts_no_new_revision_and_signs_for_nobody_who_has_a_key(build):
    site = build(REGISTRY.read_text())
    tap = tapped(site, [])
    Operator(site.log, site.key).rotate("door", PrivateKey().public)
    site.revision = Operator(site.log, site.key).revise(compile_registry(REGISTRY.read_text(), "again"))
    tap.hear("site/robot/amr-8/state", b'{"zone": "B", "velocity": 2}', time.time_ns())
    tap.hear("site/scanner/door/A", b'{"occupied": true}', time.time_ns())
    tap.flush()
    assert counts(tap) == {"recorded": 1, "lost": 1}
    with pytest.raises(InputError, match="was revised"):
        tap.caught_up(time.time_ns() + 10**9)
    with pytest.raises(InputError, match='"door"'):
        tapped(site, [])


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("audita-tap/1", "audita-tap/2", "not a mapping in the format"),
        ("[principals]", "[principals", "not TOML"),
        ('"scanner"\n', '"scaner"\n', 'did you mean "scanner"'),
        ('kind = "order"', 'kind = "ordre"', 'did you mean "order"'),
        ('kind = "order"', 'knid = "order"', 'did you mean "kind"'),
        ('author = "master"', 'author = "door"', "may not send"),
        ('to = ["master"]', 'to = "master"', "a list of texts"),
        ('to = ["master"]', 'to = ["mister"]', r"not under \[principals\]"),
        (', speed = "{/maxSpeed}"', "", 'nothing gives the field "speed"'),
        ("{/maxSpeed}", "{maxSpeed}", "write {/maxSpeed}"),
        ('"{/bumper}" =', "bumper =", "reads nothing"),
        ("{robot}/accepted", "{robot}/#", "overlap"),
        ("{robot}/accepted", "r-{robot}/accepted", "not a topic filter"),
    ],
)
def test_a_faulty_mapping_gets_its_cause_and_a_remedy(tmp_path, old, new, words):
    (path := tmp_path / "fleet.toml").write_text(MAPPING.read_text().replace(old, new))
    with pytest.raises(InputError) as caught:
        Plan(live_part(read_mapping(path)), read_registry(compile_registry(REGISTRY.read_text(), "fleet.duty")))
    assert re.search(words, caught.value.describe())


def test_a_password_in_the_address_is_refused_and_not_repeated(tmp_path):
    where = "--registry", REGISTRY, "--out", tmp_path / "fleet.record"
    result = run("audita", "tap", MAPPING, "--broker", "mqtt://tap:hunter2@", *where)
    assert (result.returncode, "hunter2" in result.stderr, [*tmp_path.iterdir()]) == (2, False, [])
