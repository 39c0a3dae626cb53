"""A tap convicts for an omission only where it heard everything. The clock and the broker's state are the test's."""

import json

import pytest

from audita_cert.adapters.mqtt.tap import Tap
from audita_cert.mapping.reading import read_mapping
from audita_cert.mapping.scribe import SourceTime
from audita_cert.record.verify.run import verify_record
from audita_check.encoding import SECOND

REGISTRY = """
registry yard
roles control, robot, scanner
message halt by control {}
message order by control { speed: number }
message motion by robot { speed: number }
message contact by scanner {}
safeguard stopped by robot { zone: text }
duty obey_halt { when robot receives h: halt must send stopped within 1 s }
duty obey_order { robot must not send m: motion when not exists o: order cited where o.speed >= m.speed }
harm collision { reported by c: contact window 5 s when exists m: motion where not exists s: stopped }
"""
MAPPING = """
format = "audita-tap/1"
principals = { master = "control", amr = "robot", door = "scanner" }
route = [
  { topic = "{robot}/halt", kind = "halt", author = "master", to = ["{robot}"], key = "halt {robot}" },
  { topic = "{robot}/order", kind = "order", author = "master", key = "order {robot}", fields = { speed = "{}" } },
  { topic = "{robot}/ack", author = "{robot}", acknowledges = "halt {robot}" },
  { topic = "{robot}/speed", kind = "motion", author = "{robot}", key = "motion", cites = ["order {robot}"], fields = { speed = "{}" } },
  { topic = "{robot}/state", kind = "stopped", author = "{robot}", when = { "{/driving}" = false }, fields = { zone = "{/zone}" } },
  { topic = "door/contact", kind = "contact", author = "door", cites = ["motion"] },
]
"""  # noqa: E501
STOPPED = {"driving": False, "zone": "A"}


class Yard:
    def __init__(self, build, folder, mapping=MAPPING, registry=REGISTRY):
        self.time = 1_800_000_000 * SECOND
        self.site = build(registry, clock=lambda: self.time)
        (folder / "yard.toml").write_text(mapping)
        self.mapping = read_mapping(folder / "yard.toml")
        self.start()

    def start(self):
        site = self.site
        self.tap = Tap(site.log, site.key, self.mapping, site.revision, SourceTime(self.time), since=self.time)

    def wait(self, seconds, *, keeping_up=True):
        for _ in range(round(seconds * 10)):
            self.time += SECOND // 10
            if keeping_up:
                self.tap.caught_up(self.time)

    def publish(self, topic, payload=None, *, keeping_up=True):
        self.wait(0.1, keeping_up=keeping_up)
        self.tap.hear(topic, json.dumps(payload).encode(), self.time)
        self.tap.flush()

    def halt(self, settling=6):
        self.wait(settling)
        for topic, payload in (("amr/order", 1), ("amr/speed", 1), ("amr/halt", None), ("amr/ack", None)):
            self.publish(topic, payload)

    def robot(self, speed=1):
        self.wait(2)
        self.publish("amr/speed", speed)
        self.publish("door/contact")
        self.wait(2)
        found = self.site.verdict()["principals"]["amr"]
        assert verify_record(self.site.path).intact
        return found["finding"], found["breaches"]


CULPABLE, OPEN = ("culpable", ["obey_halt"]), ("undetermined", [])


@pytest.fixture
def yard(build, tmp_path):
    return Yard(build, tmp_path)


def test_a_tap_that_keeps_up_convicts_a_robot_that_never_stops(yard):
    yard.halt()
    yard.publish("amr/state", {"driving": True})
    yard.publish("stranger/state", STOPPED)
    assert yard.robot() == CULPABLE


def test_a_tap_that_keeps_up_clears_a_robot_that_stops(yard):
    yard.halt()
    yard.publish("amr/state", STOPPED)
    assert yard.robot() == ("compliant", [])


def test_nobody_is_cleared_of_the_time_before_the_tap_began(yard):
    yard.halt(settling=0)
    yard.publish("amr/state", STOPPED)
    assert yard.robot() == OPEN


def test_a_stop_that_waited_in_a_backlog_is_not_late(yard):
    yard.halt()
    yard.wait(0.1)
    yard.wait(1.5, keeping_up=False)
    yard.publish("amr/state", STOPPED, keeping_up=False)
    assert yard.robot() == OPEN


@pytest.mark.parametrize(("delay", "expected"), [(0.5, []), (1.5, ["obey_halt"])])
@pytest.mark.parametrize("gap", ["restart", "overflow"])
def test_a_gap_excuses_only_what_fell_due_after_it_began(yard, gap, delay, expected):
    yard.halt()
    yard.wait(delay)
    if gap == "restart":
        yard.tap.close()
        yard.wait(0.3, keeping_up=False)
        yard.start()
    else:
        yard.tap.fell_behind(yard.time)
        yard.wait(0.3, keeping_up=False)
        yard.tap.recovered(yard.time)
    yard.publish("amr/order", 1)
    assert yard.robot()[1] == expected


@pytest.mark.parametrize("payload", [{"driving": "n/a", "zone": "A"}, {}, "STOPPED"], ids=str)
def test_a_stop_that_the_tap_could_not_map_is_not_an_omission(yard, payload):
    yard.halt()
    yard.publish("amr/state", payload)
    assert yard.robot() == OPEN


@pytest.mark.parametrize(
    "payload", [{"driving": False}, *({"driving": no, "zone": "A"} for no in ("false", 0))], ids=str
)
def test_a_stop_in_another_spelling_is_a_stop(yard, payload):
    yard.halt()
    yard.publish("amr/state", payload)
    assert yard.robot() == ("compliant", [])


COUNTED = MAPPING.replace('kind = "stopped",', 'kind = "stopped", counter = "{/n}",')


@pytest.mark.parametrize(
    ("numbers", "expected"), [((7, 8), CULPABLE), ((0, 0), CULPABLE), ((7, 9), OPEN), ((7, 0), OPEN)]
)
def test_a_counter_that_skips_opens_the_time_since_the_message_before(build, tmp_path, numbers, expected):
    """The robot's other messages and its heartbeats had vouched for that time."""
    yard = Yard(build, tmp_path, COUNTED)
    yard.halt()
    yard.publish("amr/state", {"driving": True, "n": numbers[0]})
    yard.wait(1.3)
    yard.publish("amr/speed", 1)
    yard.publish("amr/state", {"driving": True, "n": numbers[1]})
    assert yard.robot() == expected


def test_a_message_that_is_delivered_twice_is_recorded_once(build, tmp_path):
    yard = Yard(build, tmp_path, COUNTED)
    for number in (1, 2, 2, 3):
        yard.publish("amr/state", STOPPED | {"n": number})
    assert (len(yard.site.messages()), yard.tap.tally.counts["duplicates"]) == (3, 1)


def test_a_robot_that_appears_as_it_is_heard_is_judged_like_any_other(build, tmp_path):
    yard = Yard(build, tmp_path, MAPPING.replace('amr = "robot"', '"a*" = "robot"'))
    yard.halt()
    assert yard.robot() == CULPABLE


def test_a_stop_that_repeats_the_last_is_recorded_where_it_answers_a_halt(build, tmp_path):
    yard = Yard(build, tmp_path, MAPPING.replace('kind = "stopped",', 'kind = "stopped", on_change = true,'))
    for _ in range(5):
        yard.publish("amr/state", STOPPED)
    assert len(yard.site.messages()) == 1
    yard.halt()
    yard.publish("amr/state", STOPPED)
    assert yard.robot() == ("compliant", [])


def test_a_kind_that_no_route_gives_is_never_omitted(build, tmp_path):
    yard = Yard(build, tmp_path, "\n".join(line for line in MAPPING.splitlines() if '"stopped"' not in line))
    yard.halt()
    assert yard.robot() == OPEN


def test_a_robot_that_exceeds_the_order_that_the_tap_heard_is_convicted(yard):
    yard.wait(6)
    yard.publish("amr/order", 1)
    assert yard.robot(speed=2) == ("culpable", ["obey_order"])


@pytest.mark.parametrize("missed", ["before the start", "garbled", "dropped"])
def test_a_robot_may_be_obeying_an_order_that_the_tap_missed(yard, missed):
    yard.wait(6)
    if missed != "before the start":
        yard.publish("amr/order", 1)
    if missed == "garbled":
        yard.publish("amr/order", "2 m/s")
    if missed == "dropped":
        yard.tap.fell_behind(yard.time)
        yard.tap.recovered(yard.time)
    assert yard.robot(speed=2) == OPEN


@pytest.mark.parametrize("scale", [1, 1000], ids=["seconds", "milliseconds"])
def test_a_publishers_own_time_shows_a_delay_on_the_way_to_the_broker(build, tmp_path, scale):
    yard = Yard(build, tmp_path, MAPPING.replace('kind = "stopped",', 'kind = "stopped", time = "{/at}",'))
    yard.halt()
    at = (yard.time / SECOND + 0.2) * scale
    yard.wait(1.5)
    yard.publish("amr/state", STOPPED | {"at": at})
    assert yard.robot() == OPEN
