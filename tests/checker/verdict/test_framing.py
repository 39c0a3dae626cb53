"""Ways in which a delay, a clock or another party could frame someone, or get someone off."""

import copy

import pytest

from audita_cert import blame_shift
from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.evidence import Request
from tests.checker.site import CELL, CELL_STAFF, WAREHOUSE, Site, compiled, outcome, rule_broken, summary


def test_a_prompt_response_to_an_unacknowledged_message_is_no_breach_and_clears_nobody(tmp_path):
    registry = WAREHOUSE.replace("occupied: bool }", "occupied: bool } delivered within 200 ms")
    site = Site(tmp_path, registry, grace=1).moving()
    site.send(102, "scanner", "presence", to="supervisor", zone="A", occupied=True)
    site.send(102.05, "supervisor", "halt", to="amr-7", zone="A")
    assert outcome(site.contact().verdict(), "supervisor") == ("undetermined", "unacknowledged message")


def test_acting_promptly_on_a_delivered_release_is_no_certain_breach(tmp_path):
    release = "release by supervisor { cell: text }"
    site = Site(tmp_path, CELL.replace(release, f"{release} delivered within 1 s"), CELL_STAFF)
    site.send(10, "supervisor", "halt", to="arm", cell="1")
    site.receive(10, "arm", "halt")
    site.send(100, "supervisor", "release", to="arm", cell="1")
    site.send(100.5, "arm", "motion", cell="1")
    site.send(102, "door", "injury", cites="motion", cell="1")
    assert summary(site.seal(120).verdict(), "arm")[0] == "undetermined"


def test_a_stop_that_is_delayed_past_the_report_is_an_open_question(tmp_path):
    site = Site(tmp_path).moving().person().contact(seal=None)
    site.send(104.1, "amr-7", "stopped", signed=101.9, zone="A")
    assert summary(site.seal(120).verdict(), "supervisor") == ("undetermined", "0 to 1")


def test_enrolling_a_robot_while_the_halt_is_in_flight_frames_nobody(tmp_path):
    site = Site(tmp_path).moving()
    site.send(102, "scanner", "presence", to="supervisor", zone="A", occupied=True)
    site.at(102.05)
    site.join("amr-8", "robot")
    site.receive(102.1, "supervisor", "presence", signed=102.11)
    site.send(102.1, "supervisor", "halt", to="amr-7", signed=102.11, zone="A")
    site.send(102.3, "amr-8", "motion", "second", zone="A", speed=1)
    assert summary(site.contact(cites="second").verdict(), "supervisor")[0] == "undetermined"


def test_a_robot_enrolled_just_before_the_trigger_was_sealed_is_owed_a_halt(tmp_path):
    site = Site(tmp_path).moving(0).person(2).contact(4)
    assert summary(site.verdict(), "supervisor") == ("culpable", "1")


def test_a_slow_clock_and_one_delay_do_not_breach_a_recurring_duty(tmp_path):
    site = Site(tmp_path, WAREHOUSE + 'message beat by robot\nduty alive "Beats." { robot must send beat every 10 s }')
    for time in range(200, 320, 8):
        site.send(time + 4 * (time == 256), "amr-7", "beat", str(time), signed=time - 200)
    site.send(313, "amr-7", "motion", signed=113, zone="A", speed=1)
    site.contact(319, seal=None)
    for time in (320, 328):
        site.send(time, "amr-7", "beat", str(time), signed=time - 200)
    assert "alive" not in site.seal(330).verdict()["principals"]["amr-7"]["breaches"]


def test_a_coalition_cannot_be_padded_with_compliant_parties(tmp_path):
    site = Site(tmp_path).moving().person().contact()
    certificate = blame_shift(site.path, "planner-a")
    certificate["coalition"] = certificate["claim"]["coalition"] = ["dispatch", "supervisor"]
    assert rule_broken(certificate, site.trust) == "C7"


@pytest.mark.parametrize("acknowledges", [False, True])
def test_acknowledging_after_the_impact_clears_nobody(tmp_path, acknowledges):
    timed = WAREHOUSE.replace("contact by sensor { zone: text", "contact by sensor { zone: text, impact: time")
    site = Site(tmp_path, timed.replace("window 60 s", "window 60 s at c.impact")).moving()
    site.send(102, "scanner", "presence", to="supervisor", zone="A", occupied=True)
    if acknowledges:
        site.receive(200, "supervisor", "presence")
    site.contact(300, seal=320, impact="2026-03-02T10:01:44Z")
    assert summary(site.verdict(), "supervisor")[0] == "undetermined"


def test_a_rule_that_squares_a_number_again_and_again_is_left_open(tmp_path):
    site, core = Site(tmp_path).moving().contact(), copy.deepcopy(compiled(WAREHOUSE))
    number = ["var", "x30"]
    for level in range(30, 0, -1):
        below = ["var", f"x{level - 1}"] if level > 1 else ["number", "9" * 40]
        binder = {"var": f"x{level}", "from": "list", "of": ["numbers", ["*", below, below]], "where": True}
        number = ["last", binder, number, ["number", "0"]]
    core["harms"]["collision"]["when"] = ["<", ["number", "0"], number]
    verdict = Auditor(site.path, Request(standard=core)).attribution().verdict
    assert (verdict["status"], len(verdict["open_questions"])) == ("open", 1)


def test_relying_on_a_delivered_excuse_is_no_certain_breach(tmp_path):
    excused = WAREHOUSE.replace("within 500 ms", "within 500 ms unless exists w: waiver received")
    site = Site(tmp_path, excused + "message waiver by dispatcher delivered within 1 s").moving().person()
    site.send(102.1, "dispatch", "waiver", to="supervisor")
    assert summary(site.contact().verdict(), "supervisor")[0] == "undetermined"


def test_an_unacknowledged_halt_counts_although_the_impact_is_timed_before_it(tmp_path):
    timed = CELL.replace("injury by sensor { cell: text", "injury by sensor { cell: text, impact: time")
    site = Site(tmp_path, timed.replace("window 10 min", "window 10 min at i.impact"), CELL_STAFF)
    site.send(102, "supervisor", "halt", to="arm", cell="1")
    site.send(103, "arm", "motion", signed=101, cell="1")
    site.send(104, "door", "injury", cites="motion", cell="1", impact="2026-03-02T10:01:41.5Z")
    assert summary(site.seal(120).verdict(), "arm")[0] == "undetermined"
