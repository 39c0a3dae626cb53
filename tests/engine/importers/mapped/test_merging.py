"""A robot's bag and a cell's alarm log, each on its own clock, as one incident."""

import hashlib
import json
import re

import pytest

from audita_cert import InputError
from audita_check.output.text.evidence import source_in_words
from tests.engine.importers.mapped.bags import START, write_bag
from tests.support import ROOT

REGISTRY = """
registry cell
roles plc, robot, scanner
message halt by plc { id: text } delivered within 100 ms
message motion by robot { speed: m/s }
safeguard stopped by robot
message contact by scanner follows latest m: motion
duty obey_halt { when robot receives h: halt must send stopped within 1 s }
duty creep { robot must not send m: motion when m.speed > 0.3 m/s }
harm collision { reported by c: contact window 60 s when exists m: motion where not exists s: stopped where s.time < c.time }
"""  # noqa: E501
MAPPING = """
format = "audita-tap/1"
principals = { plc = "plc", amr = { role = "robot", organisation = "Acme" }, gate = "scanner" }
source = [
  { name = "robot", files = "bag*", custodian = "Acme Robotics", offset = "-30 s", tolerance = "50 ms" },
  { name = "alarms", files = "*.csv", tolerance = "0.1 s", zone = "UTC" },
]
route = [
  { source = "robot", topic = "/{robot}/drive", when = { "{/speed}" = 0 }, kind = "stopped", author = "{robot}" },
  { source = "robot", topic = "/{robot}/drive", kind = "motion", author = "{robot}", fields = { speed = "{/speed}" } },
  { source = "alarms", when = { "{text}" = "halt" }, kind = "halt", author = "plc", to = ["amr"], fields = { id = "1" } },
  { source = "alarms", when = { "{text}" = "contact" }, kind = "contact", author = "gate" },
]
"""  # noqa: E501
ALARMS = {"alarms.csv": "time;text\n2026-03-02 10:00:02,000;halt\n2026-03-02 10:00:06,000;contact\n"}
SAMPLES = ROOT.parent / "shared/fleet-data/ros2"


def driving(until, stop=99):
    return [(30 + half / 2, 0.3 if half / 2 < stop else 0) for half in range(int(2 * until) + 1)]


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_bag_and_an_alarm_log_convict_the_robot_that_drove_on(load, audita, tmp_path, storage):
    made = load(REGISTRY, MAPPING, ALARMS, [write_bag(tmp_path / "bag", driving(7), storage)])
    verdict = made.verdict()
    # As a float32, its speed is 0.30000001.
    assert (verdict["principals"]["amr"]["finding"], verdict["principals"]["amr"]["breaches"]) == (
        "culpable",
        ["obey_halt"],
    )
    assert verdict["principals"]["amr"]["organisation"] == "Acme"
    verified = audita("verify", made.path, "--trust", made.imported.trust_path).out
    assert (verified.count("its custodian declares"), "not in the record" in verified) == (3, False)
    bag, alarms = verdict["log"]["sources"]
    assert (bag["custodian"], bag["offset"], bag["tolerance"]) == ("Acme Robotics", "-30", "0.05")
    assert alarms["salted"] in source_in_words(alarms)
    assert alarms["salted"] != bag["salted"]
    assert hashlib.sha256(ALARMS["alarms.csv"].encode()).hexdigest() not in source_in_words(alarms)


def test_fast_telemetry_beside_a_coarse_alarm_log_is_decided_by_the_sample_that_is_advised(load, tmp_path):
    alarms = {"alarms.csv": ALARMS["alarms.csv"].replace(",000", "").replace(":06", ":08")}
    bag = write_bag(tmp_path / "bag", [(30 + tick / 25, 0.3) for tick in range(250)])
    [advice] = [each for each in load(REGISTRY, MAPPING, alarms, [bag]).warnings if "may follow any of" in each]
    mapping = MAPPING.replace('kind = "motion",', f'kind = "motion", {advice.partition("their route ")[2]},')
    made = load(REGISTRY, mapping, alarms, [bag])
    assert (made.imported.totals["unchanged"], made.findings()["amr"]) == (200, "culpable")


@pytest.mark.parametrize(
    "messages",
    [driving(7, stop=2.5), [*driving(3), (33.2, 0), (37, 0)], driving(2.5), driving(7)[6:]],
    ids=["in time", "late by less than the tolerances", "the bag ends too soon", "the bag begins too late"],
)
def test_the_robot_is_not_convicted_of_what_the_two_files_do_not_show(load, tmp_path, messages):
    made = load(REGISTRY, MAPPING, ALARMS, [write_bag(tmp_path / "bag", messages)])
    assert made.verdict()["principals"]["amr"]["breaches"] == []


@pytest.mark.parametrize("topics", [None, ("/amr/drive", "/other")])
def test_a_stop_is_not_omitted_if_no_file_could_show_it(load, tmp_path, topics):
    mapping = MAPPING.replace('topic = "/{robot}/drive", when', 'topic = "/{robot}/brake", when')
    made = load(REGISTRY, mapping, ALARMS, [write_bag(tmp_path / "bag", driving(7), topics=topics)] if topics else [])
    assert made.verdict()["principals"]["amr"]["breaches"] == []
    assert any('no file could show a "stopped" from "amr"' in warning for warning in made.warnings)


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_reset_in_a_bag_is_not_sorted_away(load, tmp_path, storage):
    bag = write_bag(tmp_path / "bag", [*driving(3), (-900, 0), (-899, 0)], storage)
    with pytest.raises(InputError, match=r"bag#\d+: the clock seems to have been reset"):
        load(REGISTRY, MAPPING, ALARMS, [bag])


@pytest.mark.parametrize("storage", ["MCAP by MESSAGE", "MCAP by FILE", "SQLITE3 by FILE", "ROS 1"])
def test_other_sorts_of_bag(load, tmp_path, storage):
    bag = write_bag(tmp_path / ("bag 1" + ".bag" * (storage == "ROS 1")), driving(1, stop=1), storage)
    assert [message[1:3] for message in load(REGISTRY, MAPPING, paths=[bag]).messages()] == [
        *[("motion", {"speed": "0.3"})] * 2,
        ("stopped", {}),
    ]


def test_files_that_share_a_clock_can_share_a_source(load, tmp_path):
    mapping = re.sub(r"source = \[.*?\n\]", 'source = { tolerance = "0 s", zone = "UTC" }', MAPPING, flags=re.S)
    mapping = re.sub(r'source = "\w+", ', "", mapping)
    for until, finding in ((7, "culpable"), (2.5, "undetermined")):
        bag = write_bag(tmp_path / f"bag{until}", [(second - 30, speed) for second, speed in driving(until)])
        assert load(REGISTRY, mapping, ALARMS, [bag]).findings()["amr"] == finding


def test_each_of_several_files_must_declare_its_tolerance(load, tmp_path):
    with pytest.raises(InputError, match=r"alarms\.csv: there are several files"):
        load(REGISTRY, MAPPING.replace('tolerance = "0.1 s", ', ""), ALARMS, [write_bag(tmp_path / "bag", driving(1))])


def json_mcap(path):
    from mcap.writer import Writer

    with path.open("wb") as file:
        (writer := Writer(file, chunk_size=100)).start()
        channel = writer.register_channel("/amr/drive", "json", 0)
        for second, speed in driving(20):
            time = START + int(second * 1e9)
            writer.add_message(channel, time, json.dumps({"speed": speed}).encode(), time)
        writer.finish()
    return path.read_bytes()


def test_an_mcap_file_that_the_accident_cut_short_is_read_as_far_as_it_goes(load, tmp_path):
    whole = json_mcap(tmp_path / "whole")
    made = load(REGISTRY, MAPPING, {"bag.mcap": whole[: len(whole) // 2], **ALARMS})
    assert (made.findings()["amr"], "cut short" in made.warnings[0]) == ("culpable", True)
    with pytest.raises(InputError, match="the bag cannot be read"):
        load(REGISTRY, MAPPING, {"bag.mcap": whole[:400] + bytes(40) + whole[440:], **ALARMS})


@pytest.mark.skipif(not SAMPLES.exists(), reason="the bags of rosbag2 are not here")
@pytest.mark.parametrize("name", ["mcap", "mcap/talker.mcap", "mcap/metadata.yaml", "sqlite3", "sqlite3/talker.db3"])
def test_the_bags_that_ros_2_itself_wrote(load, name):
    mapping = """
    format = "audita-tap/1"
    principals = { talker = "plc" }
    route = [{ topic = "/rosout", kind = "halt", author = "talker", time = "{/stamp}", fields = { id = "{/msg}" } }]
    """
    made = load(REGISTRY, mapping, paths=[SAMPLES / f"talker-{name}"])
    assert [fields["id"] for _, _, fields, *_ in made.messages()] == [
        f"Publishing: 'Hello, world! {n}'" for n in range(10)
    ]
    assert made.imported.totals["unmapped"] == 10


def events(*lines):
    return "\n".join(json.dumps(line) for line in lines)


def at(second, **event):
    return {"time": f"2026-03-02T10:00:{second:06.3f}Z", **event}


@pytest.mark.parametrize(("tolerance", "breaches"), [("0 s", ["obey_halt"]), ("0.3 s", [])])
def test_event_files_merge_and_each_has_its_own_tolerance(audita, tmp_path, tolerance, breaches):
    """The robot's clock is 0.3 s ahead."""
    files = {
        "cell.duty": REGISTRY,
        "cell.jsonl": events(
            *({"principal": name, "role": role} for name, role in [("plc", "plc"), ("gate", "scanner")]),
            {"tolerance": "0 s"},
            at(2, id="halt", kind="halt", to=["amr"], fields={"id": "1"}, **{"from": "plc"}),
            at(3.25, kind="contact", cites=["move"], **{"from": "gate"}),
        ),
        "robot.jsonl": events(
            *({"principal": "amr", "role": "robot"}, {"tolerance": tolerance}),
            at(1, id="move", kind="motion", fields={"speed": 0.3}, **{"from": "amr"}),
            at(3.3, kind="stopped", cites=["halt"], **{"from": "amr"}),
        ),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert audita("import", "cell.jsonl", "robot.jsonl", "--registry", "cell.duty", "--out", "x").status == 0
    assert (
        json.loads(audita("audit", "x", "--out", "x.json", "--json").out)["principals"]["amr"]["breaches"] == breaches
    )


def test_a_report_that_is_added_by_hand_does_not_vouch_for_the_robot(load, tmp_path):
    mapping = MAPPING.replace("source = [", 'source = [\n  { name = "notes", files = "*.jsonl", tolerance = "0 s" },')
    alarms = {"alarms.csv": ALARMS["alarms.csv"].rpartition("2026")[0]}
    notes = {"notes.jsonl": events(at(6, kind="contact", **{"from": "gate"}))}
    for until, finding in ((7, "culpable"), (2.5, "undetermined")):
        made = load(REGISTRY, mapping, alarms | notes, [write_bag(tmp_path / f"bag{until}", driving(until))])
        assert made.findings()["amr"] == finding


KEYED = """
registry keyed
roles plc, robot, scanner
message order by plc { limit: number }
message motion by robot { speed: number }
message contact by scanner follows latest m: motion
duty keep { robot must not send m: motion when not exists o: order cited where o.limit >= m.speed }
harm collision { reported by c: contact window 60 s when exists m: motion }
"""
ROUTES = """
format = "audita-tap/1"
principals = { plc = "plc", amr = "robot", gate = "scanner" }
source = { tolerance = "0.2 s" }
route = [
  { when = { "{what}" = "order" }, kind = "order", author = "plc", key = "order", fields = { limit = "{value}" } },
  { when = { "{what}" = "move" }, kind = "motion", author = "amr", cites = ["order"], fields = { speed = "{value}" } },
  { kind = "contact", author = "gate" },
]
"""


@pytest.mark.parametrize(
    ("orders", "finding"),
    [([(1, 1)], "culpable"), ([(5.1, 1)], "culpable"), ([(1, 1), (5.1, 2)], "undetermined"), ([], "undetermined")],
    ids=["too fast", "its only order bears a later time", "it may have had the second order", "before the file"],
)
def test_a_key_means_one_message_only_if_the_clocks_leave_no_other(load, orders, finding):
    rows = sorted([*((at, "order", limit) for at, limit in orders), (5, "move", 2), (6, "contact", 0), (9, "move", 0)])
    table = "time,what,value\n" + "".join(f"2026-03-02T10:00:{at:06.3f}Z,{what},{value}\n" for at, what, value in rows)
    assert load(KEYED, ROUTES, {"a.csv": table}).findings()["amr"] == finding


def test_a_file_that_ends_within_its_tolerance_of_the_report_may_lack_the_motion_that_it_follows(load):
    rows = ((1, "order", 1), (5, "move", 2), (6, "contact", 0))
    table = "time,what,value\n" + "".join(f"2026-03-02T10:00:0{at}Z,{what},{value}\n" for at, what, value in rows)
    assert load(KEYED, ROUTES, {"a.csv": table}).findings()["amr"] == "undetermined"
