"""Saved MQTT traffic, with the VDA 5050 starter. What the real mosquitto_sub writes is in test_mosquitto.py."""

import json
import re

import pytest

from tests import fleet
from tests.support import ROOT

REGISTRY, MAPPING = fleet.REGISTRY.read_text(), fleet.MAPPING.read_text()
SAMPLES = ROOT.parent / "shared/fleet-data/vda5050"
IGNORED, UNSENT = (fleet.incident(culprit, robots=1, period=0.5) for culprit in ("amr-1", "master"))


@pytest.fixture
def findings(load):
    def run(lines):
        found = load(REGISTRY, MAPPING, {"traffic.txt": "".join(lines)}).findings()
        return found["amr-1"], found["master"]

    return run


def test_each_culprit_is_found(findings):
    assert findings(fleet.capture(IGNORED)) == ("culpable", "compliant")
    assert findings(fleet.capture(UNSENT)) == ("compliant", "culpable")


def test_a_master_that_pauses_at_once_is_cleared(findings):
    messages = [(1.02 if topic == "instantActions" else at, robot, topic, body) for at, robot, topic, body in IGNORED]
    assert findings(fleet.capture(sorted(messages, key=lambda each: each[0]))) == ("culpable", "compliant")


def test_a_capture_that_begins_after_the_order_still_convicts(findings):
    assert findings(fleet.capture(IGNORED)[4:])[0] == "culpable"


def paused_before_the_capture():
    """The first presence in it is a repeat, and master control had answered the one before."""
    return fleet.capture([each for each in IGNORED if each[0] > 1.5])


def test_a_capture_that_begins_after_the_pause_neither_blames_the_master_nor_clears_the_robot(load):
    made = load(REGISTRY, MAPPING, {"a": "".join(paused_before_the_capture())})
    assert [made.findings()[name] for name in ("amr-1", "master")] == ["undetermined"] * 2
    assert any("repeats_within" in warning for warning in made.warnings)


@pytest.mark.parametrize(("repeats", "finding"), [("0.5 s", "culpable"), ("2 s", "undetermined")])
def test_a_first_value_is_a_change_once_a_repeat_would_have_been_heard(load, repeats, finding):
    mapping = MAPPING.replace('# repeats_within = "2 s"', f'repeats_within = "{repeats}"')
    lines = fleet.capture([each for each in UNSENT if each[3].get("occupied") is not False])
    assert load(REGISTRY, mapping, {"a": "".join(lines)}).findings()["master"] == finding


@pytest.mark.parametrize(
    "spoil",
    [
        lambda line: "garbage\n" if "presence" in line and "10:00:01" in line else line,
        lambda line: line.replace("true", '"n/a"') if "presence" in line and "10:00:02" in line else line,
        lambda line: line.replace("zone", "area") if "presence" in line and "10:00:01" in line else line,
    ],
    ids=["the change is lost", "a repeat cannot be read", "the change names no zone"],
)
def test_a_repeat_that_looks_like_a_change_obliges_no_second_pause(findings, spoil):
    assert findings(map(spoil, LINES))[1] == "undetermined"


def test_a_change_between_two_files_is_not_dated_by_the_second(load):
    files = {"a": "".join(fleet.capture([each for each in IGNORED if each[0] < 0.9]))}
    files["b"] = "".join(paused_before_the_capture())
    assert load(REGISTRY, MAPPING + '[source]\ntolerance = "0 s"', files).findings()["master"] == "undetermined"


def test_a_resume_from_before_the_robot_was_heard_does_not_lift_a_later_pause(findings):
    resume = 0.01, "amr-1", "instantActions", fleet.actions("stopPause")
    assert findings(fleet.capture([IGNORED[0], resume, *IGNORED[2:]]))[0] == "culpable"


def test_a_robot_cannot_lift_a_pause_by_saying_later_that_it_has_none(findings):
    """Its second state, which is the first after the pause, says that it is not paused."""
    messages = [each for each in IGNORED if each[2] != "state" or not 0.1 < each[0] < 3.5]
    assert findings(fleet.capture(messages))[0] == "culpable"


def test_a_pause_that_the_capture_lost_convicts_nobody(findings):
    """The next instant action shows it, by its number, long after the accident."""
    before, after = ((at, "amr-1", "instantActions", fleet.actions("stateRequest")) for at in (0, 60))
    lines = fleet.capture([before, *IGNORED, after])
    assert "culpable" not in findings(line for line in lines if "startPause" not in line)


@pytest.mark.parametrize("spoil", [lambda line: line[:90] + "\n", lambda _: RETAINED], ids=["damaged", "begun again"])
def test_a_break_in_the_capture_may_hide_the_pause(findings, spoil):
    lines = (spoil(line) if "startPause" in line else line for line in fleet.capture(IGNORED))
    assert "culpable" not in findings(lines)


def test_a_presence_that_is_repeated_after_a_break_obliges_no_second_pause(findings):
    lines = fleet.capture(IGNORED)
    repeat = next(index for index, line in enumerate(lines) if "presence" in line and "10:00:03" in line)
    assert findings([*lines[:repeat], "garbage\n", *lines[repeat:]])[1] == "undetermined"


@pytest.mark.parametrize("will", [[], [(4, "amr-1", "connection", {"connectionState": "CONNECTIONBROKEN"})]])
def test_a_robot_that_has_lost_the_broker_is_not_said_to_ignore_the_pause(findings, will):
    messages = [each for each in IGNORED if each[2] != "state" or each[0] < 1.2]
    assert findings(fleet.capture(sorted([*messages, *will], key=lambda each: each[0])))[0] == "undetermined"


def as_text(line):
    message = json.loads(line)
    return json.dumps(message | {"payload": json.dumps(message["payload"])}) + "\n"


def as_row(line):
    message = json.loads(line)
    return '{tst},{topic},"{0}"\n'.format(json.dumps(message["payload"]).replace('"', '""'), **message)


LINES = fleet.capture(IGNORED)
RETAINED = fleet.saved(fleet.START, "site/gate/contact", {"robot": "amr-1"}).replace('"retain":0', '"retain":1')
SAME = {
    "-F %j": "".join(map(as_text, LINES)),
    "--pretty": "".join(json.dumps(json.loads(line), indent=2) + "\n" for line in LINES),
    "a table of topics and payloads": "Timestamp,Topic,Payload\n" + "".join(map(as_row, LINES)),
    "PowerShell": "".join(LINES).replace("\n", "\r\n").encode("utf-16"),
    "local time": re.sub(r'"tst":"(.{11})10(.*?)Z\+0000', r'"tst":"\g<1>11\2Z+0100', "".join(LINES)),
    "retained, empty lines and a cut end": "".join([RETAINED, *LINES[:9], "\n\n", *LINES[9:], LINES[0][:50]]),
    "a binary payload": "".join(map(as_text, LINES)).encode()
    + as_text(LINES[-1]).encode()[:60].replace(b"uagv", b"\xff"),
    "delivered twice": "".join([*LINES[:12], LINES[11], *LINES[12:]]),
    "milliseconds": re.sub(
        r'"timestamp":"2026-03-02T10:00:(..)\.(...)Z"', rf'"timestamp":{fleet.START // 100}\1\2', "".join(LINES)
    ),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_traffic_as_people_save_it_gives_the_same_messages(load, content):
    clean = load(REGISTRY, MAPPING, {"a": "".join(LINES)}).messages()
    assert len(clean) == 20
    assert load(REGISTRY, MAPPING, {"a": content}).messages() == clean


@pytest.mark.parametrize("year", ["1970", "2031"])
def test_a_robot_whose_clock_is_years_out_is_still_convicted(findings, year):
    assert findings(line.replace('"timestamp":"2026', f'"timestamp":"{year}') for line in LINES)[0] == "culpable"


@pytest.mark.skipif(not SAMPLES.exists(), reason="the samples of openTCS are not here")
def test_the_starter_reads_the_samples_of_opentcs_as_they_stand(load):
    lines = []
    for second, sample in enumerate(sorted(SAMPLES.glob("*.approved.txt"))):
        name = sample.name[0].lower() + sample.name[1:].partition("Test")[0]
        lines.append(
            fleet.saved(fleet.START + second, f"uagv/v2/m/serial-number/{name}", json.loads(sample.read_text()))
        )
    made = load(REGISTRY, MAPPING, {"a": "".join(lines)})
    assert [made.imported.totals[each] for each in ("lost", "unmapped", "unknown_fields")] == [0, 0, 0]
    moving = {"order": "some-order", "node": "some-node"}
    assert [message[1:3] for message in made.messages()] == [
        ("connection", {"state": "ONLINE"}),
        ("action", {"type": "some-action-type"}),
        ("action", {"type": "some-other-action-type"}),
        ("order", {"order": "some-order-id", "update": "0", "limit": "123"}),
        ("order", {"order": "some-order-id", "update": "0", "limit": "299792458"}),
        ("unpaused", {}),
        ("motion", moving | {"vx": "0.1", "vy": "0.3", "x": "2.1", "y": "5.4"}),
        ("motion", moving | {"vx": None, "vy": "0", "x": None, "y": None}),
    ]
