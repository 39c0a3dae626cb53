"""Alarm logs as people save them give the messages of the clean file, or an error that names the cause."""

import random
import re

import pytest

from audita_cert import InputError

REGISTRY = """
registry cell
roles plc, robot, scanner
message halt by plc { zone: text } delivered within 100 ms
message motion by robot { zone: text, speed: m/s }
safeguard stopped by robot { zone: text }
message contact by scanner { zone: text } follows latest m: motion where m.zone == zone
duty obey_halt { when robot receives h: halt where h.zone == "Süd" must send stopped { zone: h.zone } within 1 s }
harm collision { reported by c: contact window 60 s when exists m: motion where not exists s: stopped }
"""
MAPPING = """
format = "audita-tap/1"
principals = { PLC-1 = "plc", amr = "robot", gate = "scanner" }
[source]
time = "{Date} {Time}"
zone = "Europe/Berlin"
[[route]]
when = { "{Event}" = "Halt" }
kind = "halt"
author = "{Device}"
to = ["amr"]
fields.zone = "{Zone}"
[[route]]
when = { "{Event}" = "Move" }
kind = "motion"
author = "{Device}"
fields = { zone = "{Zone}", speed = { from = "{Speed (km/h)}", unit = "km/h" } }
[[route]]
when = { "{Event}" = "Stop" }
kind = "stopped"
author = "{Device}"
fields.zone = "{Zone}"
[[route]]
when = { "{Event}" = "Contact" }
kind = "contact"
author = "{Device}"
fields.zone = "{Zone}"
"""
HEADER = "Date,Time,Device,Event,Zone,Speed (km/h)"
ROWS = [
    *(f"2026-03-02,11:00:0{second}.250,amr,Move,Süd,4.5" for second in range(3)),
    "2026-03-02,11:00:03.000,PLC-1,Halt,Süd,",
    *(f"2026-03-02,11:00:0{second}.250,amr,Move,Süd,3.6" for second in range(4, 8)),
    "2026-03-02,11:00:08.000,gate,Contact,Süd,",
]


def table(rows, header=HEADER):
    return "\n".join([header, *rows]) + "\n"


CLEAN = table(ROWS)
GERMAN = re.sub(r"2026-03-02", "02.03.2026", CLEAN.replace(",", ";").replace(".", ","))
EXPECTED = [
    *(("amr", "motion", {"zone": "Süd", "speed": "1.25"}, [], [at + 0.2495, at + 0.251]) for at in range(3)),
    ("PLC-1", "halt", {"zone": "Süd"}, ["amr"], [2.9995, 3.001]),
    *(("amr", "motion", {"zone": "Süd", "speed": "1"}, [], [at + 0.2495, at + 0.251]) for at in range(4, 8)),
    ("gate", "contact", {"zone": "Süd"}, [], [7.9995, 8.001]),
]
SAME = {
    "clean": CLEAN,
    "semicolons, decimal commas and dotted dates": GERMAN,
    "tabs in UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "a quoted decimal comma": CLEAN.replace("4.5", '"4,5"').replace("3.6", '"3,6"'),
    "a title": "sep=;\nAlarm log; cell 3, north\nExported;02.03.2026;;;;\n\n" + GERMAN,
    "empty rows, units and a total": table(["", ",,,,,km/h", *ROWS[:4], ",,,,,", *ROWS[4:], "Total,,,,,9"]),
    "two exports joined": table([*ROWS[:4], "\ufeff" + HEADER, *ROWS[4:]]),
    "capitals": CLEAN.upper(),
    "wide forms": CLEAN.translate({ord(each): ord(each) + 0xFEE0 for each in "()4amr"}),
    "NULs from a power cut": CLEAN + "\0" * 40,
    "padded cells": CLEAN.replace(",", " , "),
    "fractions dropped where they are 0": CLEAN.replace(".000", ""),
    "newest first": table(ROWS[::-1]),
    "two rows swapped": table([*ROWS[:3], ROWS[4], ROWS[3], *ROWS[5:]]),
    "shuffled": table(random.Random(1).sample(ROWS, len(ROWS))),
    "sorted by event": table(sorted(ROWS, key=lambda row: row.split(",")[3])),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_table_as_people_save_it_gives_the_same_messages(load, content):
    assert load(REGISTRY, MAPPING, {"alarms.csv": content}).messages() == EXPECTED


def test_the_robot_that_never_stops_is_culpable_and_one_that_does_is_not(load):
    assert load(REGISTRY, MAPPING, {"a.csv": CLEAN}).findings() == {
        "amr": "culpable",
        "PLC-1": "compliant",
        "gate": "compliant",
    }
    stopped = table([*ROWS[:4], "2026-03-02,11:00:03.500,AMR,stop,SÜD,", *ROWS[4:]])
    assert load(REGISTRY, MAPPING, {"a.csv": stopped}).findings()["amr"] == "compliant"


@pytest.mark.parametrize("row", ["amr,Stop.,Süd,", "a.m.r.,Stop,Süd,", "amr,,Süd,", "amr,Stop,,"])
def test_a_row_that_may_be_the_stop_convicts_nobody(load, row):
    made = load(REGISTRY, MAPPING, {"a.csv": table([*ROWS[:4], f"2026-03-02,11:00:03.500,{row}", *ROWS[4:]])})
    assert (made.findings()["amr"], "a.csv:6" in made.warnings[0]) == ("undetermined", True)


def test_a_time_to_the_second_does_not_make_a_timely_stop_late(load):
    """A halt at 3.9 and a stop at 4.8 may be written as 3 and 5."""
    rows = [*ROWS[:4], "2026-03-02,11:00:05,amr,Stop,Süd,", ROWS[-1]]
    verdict = load(REGISTRY, MAPPING, {"a.csv": re.sub(r"\.\d{3}", "", table(rows))}).verdict()
    assert verdict["principals"]["amr"]["breaches"] == []


def test_a_declared_code_page_is_read_and_a_file_that_was_saved_again_too(load):
    mapping = MAPPING.replace("[source]", '[source]\nencoding = "cp1252"')
    for content in (GERMAN.encode("cp1252"), GERMAN):
        assert load(REGISTRY, mapping, {"a.csv": content}).messages() == EXPECTED


def after_reset(old, new, first=5):
    return table([*ROWS[:first], *(row.replace(old, new) for row in ROWS[first:])])


REFUSED = {
    "code page": (GERMAN.encode("cp1252"), "a.csv:2.*no code page is declared"),
    "reset to 1970": (after_reset("2026-03-02", "1970-01-02"), "a.csv:7.*reset"),
    "reset by an hour": (after_reset("11:00", "10:00"), "a.csv:7.*reset"),
    "reset before the last row": (after_reset("11:00", "10:00", 8), "a.csv:10.*reset"),
    "reset by a minute": (after_reset("11:00", "10:59"), "a.csv:7.*reset"),
    "reset, newest first": (table(after_reset("11:00", "10:00").splitlines()[:0:-1]), "reset"),
    "reset into its own past": (table([*ROWS, *ROWS[1:]]), "a.csv:11.*reset"),
    "day or month": (CLEAN.replace("2026-03-02", "02/03/2026"), "day or the month first.*\n.*time_format"),
    "thousands or decimals": (GERMAN.replace("4,5", "4,500").replace("3,6", "3,600"), 'a.csv:2.*"4,500".*\n.*decimal'),
    "an unquoted comma": (CLEAN.replace("4.5", "4,5"), "a.csv:2.*more cells"),
    "a missing column": (CLEAN.replace("Zone", "Zones"), 'no column "Zone"\n.*did you mean "Zones"'),
    "a column twice": (table(ROWS, HEADER + ",zone"), 'two columns are called "Zone"'),
    "no time": (CLEAN.replace("11:00:03.000", ""), "a.csv:5.*no time"),
    "a time that never was": (CLEAN.replace("03-02,11", "03-29,02"), "clocks went forward"),
    "an open quote": (CLEAN.replace("Halt", '"Halt'), "a.csv:5.*not CSV"),
    "a workbook": (b"PK\x03\x04", "save the sheet as CSV"),
}


@pytest.mark.parametrize(("content", "words"), REFUSED.values(), ids=REFUSED)
def test_what_cannot_be_read_for_sure_gets_its_cause_and_a_remedy(load, content, words):
    with pytest.raises(InputError) as caught:
        load(REGISTRY, MAPPING, {"a.csv": content})
    assert re.search(words, caught.value.describe())


def test_local_time_needs_its_zone(load):
    with pytest.raises(InputError, match="local time, with no time zone"):
        load(REGISTRY, MAPPING.replace('zone = "Europe/Berlin"', ""), {"a.csv": CLEAN})


def test_a_clock_that_went_back_a_little_widens_the_times_that_it_passed_twice(load):
    rows = [*ROWS[:6], *(row.replace(":06.", ":03.").replace(":07.", ":04.") for row in ROWS[6:8]), ROWS[8]]
    widths = [round(end - start) for *_, (start, end) in load(REGISTRY, MAPPING, {"a.csv": table(rows)}).messages()]
    assert sorted(widths) == [0] * 5 + [4] * 4


def test_the_hour_that_comes_twice_may_be_either(load):
    verdict = load(REGISTRY, MAPPING, {"a.csv": CLEAN.replace("03-02,11", "10-25,02")}).verdict()
    assert verdict["principals"]["amr"]["finding"] == "undetermined"


@pytest.mark.parametrize("epoch", ["", 'epoch = "2026-03-02T10:00:00Z"'])
def test_seconds_that_count_from_the_start(load, epoch):
    mapping = MAPPING.replace('"{Date} {Time}"', f'"{{Time}}"\ntime_format = "s"\n{epoch}')
    made = load(
        REGISTRY + "duty go { robot must not send m: motion when not exists h: halt received }",
        mapping,
        {"a.csv": CLEAN.replace("11:00:00.250", "0").replace("11:00:0", "")},
    )
    assert made.messages()[1:] == EXPECTED[1:]


def test_a_row_with_a_time_for_came_and_one_for_went_gives_two_messages(load):
    mapping = """
    format = "audita-tap/1"
    principals = { amr = "robot" }
    source = { zone = "UTC", time_format = "%m/%d/%y %I:%M:%S %p" }
    route = [
      { kind = "motion", author = "amr", time = "{Came}", fields = { zone = "{Zone}", speed = 1 } },
      { kind = "stopped", author = "amr", time = "{Went}", fields = { zone = "{Zone}" } },
    ]"""
    rows = ["3/2/26 1:00:01 PM,3/2/26 1:00:09 PM,A", "3/2/26 1:00:05 PM,,B"]
    messages = load(REGISTRY, mapping, {"a.csv": table(rows, "Came,Went,Zone")}).messages()
    assert [(kind, fields["zone"], end) for _, kind, fields, _, (_, end) in messages] == [
        ("motion", "A", 2),
        ("motion", "B", 6),
        ("stopped", "A", 10),
    ]
