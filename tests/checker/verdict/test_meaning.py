"""What a verdict means, rule by rule, on live logs."""

import json
from fractions import Fraction

import pytest

from audita_cert import InputError, audit
from tests.checker.site import CELL, CELL_STAFF, WAREHOUSE, Site, outcome, summary
from tests.engine.record.forger import STAFF


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def halt(site, time, **options):
    site.send(time, "supervisor", "halt", **{"to": "amr-7", "zone": "A", **options})


def names(items):
    return [item["name"] for item in items]


class TestDeadlines:
    def test_a_response_at_the_deadline_is_in_time(self, site):
        halt(site.moving().person(), 102.5)
        assert summary(site.contact().verdict(), "supervisor") == ("compliant", "0")

    def test_a_nanosecond_later_it_is_an_omission(self, site):
        halt(site.moving().person(), "102.500000001")
        assert summary(site.contact().verdict(), "supervisor") == ("culpable", "1")

    def test_a_deadline_at_the_harm_is_pending(self, site):
        verdict = site.moving().person().contact(102.5).verdict()
        assert summary(verdict, "supervisor") == ("compliant", "0")
        assert [case["duty"] for case in verdict["doubts"]["pending"]] == ["halt_on_entry"]

    def test_an_omission_whose_response_would_come_too_late_is_no_cause(self, site):
        assert summary(site.moving().person().contact(102.7).verdict(), "supervisor") == ("breach-only", "0")

    def test_a_reporter_cannot_make_a_deadline_pass(self, site):
        assert summary(site.moving().person().contact(102.3, signed=110).verdict(), "supervisor") == ("compliant", "0")

    def test_a_trigger_before_the_window_can_fall_due_in_it(self, tmp_path):
        site = Site(tmp_path, WAREHOUSE.replace("within 500 ms", "within 92 s")).person(10)
        assert summary(site.moving().contact().verdict(), "supervisor") == ("culpable", "1")

    def test_a_deadline_before_the_window_is_not_part_of_the_incident(self, site):
        assert summary(site.person(10).moving().contact().verdict(), "supervisor") == ("compliant", "0")


class TestTimes:
    def test_a_delayed_response_is_an_open_question(self, site):
        halt(site.moving().person(), 103, signed=102.1)
        verdict = site.contact().verdict()
        assert summary(verdict, "supervisor") == ("undetermined", "0 to 1")
        assert outcome(verdict, "supervisor") == ("undetermined", "time in dispute")
        assert (verdict["status"], verdict["principals"]["supervisor"]["breaches"]) == ("open", [])

    def test_so_is_one_delayed_past_the_report(self, site):
        halt(site.moving().person().contact(seal=None), 108, signed=102.1)
        assert summary(site.seal(120).verdict(), "supervisor")[0] == "undetermined"

    def test_silence_convicts_nobody_however_long_it_lasts(self, site):
        site.moving().person().silence("supervisor").contact(seal=10_000)
        assert outcome(site.verdict(), "supervisor") == ("undetermined", "silent")

    def test_a_word_that_goes_past_the_deadline_does(self, site):
        site.moving().person().receive(103, "supervisor", "motion")
        assert outcome(site.silence("supervisor").contact().verdict(), "supervisor") == ("culpable", None)

    @pytest.mark.parametrize(("recorded", "finding"), [(102.75, "compliant"), ("102.750000001", "undetermined")])
    def test_a_time_stands_if_it_was_recorded_within_the_latency(self, site, recorded, finding):
        halt(site.moving().person(), recorded, signed=102.5)
        assert summary(site.contact().verdict(), "supervisor")[0] == finding

    def test_a_response_from_between_the_trigger_and_its_prompt_receipt_is_in_dispute(self, site):
        site.moving().send(102, "scanner", "presence", to="supervisor", zone="A", occupied=True)
        halt(site, 102.05)
        site.receive(102.1, "supervisor", "presence")
        assert outcome(site.contact().verdict(), "supervisor") == ("undetermined", "time in dispute")

    def test_a_response_backdated_after_a_heartbeat_changes_nothing(self, site):
        halt(site.moving().person().contact(), 500, signed=102.1)
        assert summary(site.seal(600).verdict(), "supervisor")[0] == "culpable"

    def test_the_evidence_goes_back_as_far_as_the_holders_clock_looks(self, tmp_path):
        permitted = WAREHOUSE.replace("not exists d: drive cited by m", "not exists d: drive received within 5 s")
        site = Site(tmp_path, permitted)
        for time in (1, 2, 3, 4, 5):
            site.send(time, "planner-a", "drive", f"drive {time}", to="amr-7", zone="A", speed=1)
            site.receive(time, "amr-7", f"drive {time}")
        site.send(20, "planner-a", "drive", zone="B", speed=0)
        site.send(1000, "amr-7", "motion", signed=6, zone="A", speed=1)
        robot = site.contact(1001, seal=1020).verdict()["principals"]["amr-7"]
        assert (robot["finding"], robot["breaches"]) == ("undetermined", [])

    def test_a_stop_signed_before_the_harm_and_sealed_after_it(self, site):
        site.moving().send(104.5, "amr-7", "stopped", signed=103.9, zone="A")
        verdict = site.contact(105, signed=104).verdict()
        assert (verdict["completions"], summary(verdict, "amr-7")) == (2, ("compliant", "0 to 1"))


class TestRecipients:
    def test_several_messages_can_share_the_recipients(self, tmp_path):
        site = Site(tmp_path, staff=STAFF | {"amr-8": "robot"}).moving().person()
        halt(site, 102.1, name="one")
        halt(site, 102.2, name="two", to="amr-8")
        assert summary(site.contact().verdict(), "supervisor") == ("compliant", "0")

    @pytest.mark.parametrize(("told", "finding"), [("amr-8", "culpable"), ("amr-7", "breach-only")])
    def test_an_omission_is_owed_to_those_who_were_not_told(self, tmp_path, told, finding):
        site = Site(tmp_path, staff=STAFF | {"amr-8": "robot"}).moving().person()
        halt(site, 102.1, to=told)
        assert summary(site.contact().verdict(), "supervisor")[0] == finding

    def test_nothing_is_owed_to_a_robot_enrolled_after_the_trigger(self, site):
        site.moving().person().at(102.1)
        site.join("amr-8", "robot")
        halt(site, 102.2)
        assert summary(site.contact().verdict(), "supervisor")[0] == "compliant"

    def test_withholding_the_recipient_does_not_excuse(self, tmp_path):
        named = 'must send h: halt { zone: p.zone } to p.zone within 500 ms unless "scanner" in h.to'
        registry = WAREHOUSE.replace("must send halt { zone: p.zone } to robot within 500 ms", named)
        site = Site(tmp_path, registry, {"supervisor": "supervisor", "A": "robot", "scanner": "sensor"}).person()
        site.contact(cites=())
        assert site.verdict()["principals"]["supervisor"]["breaches"] == ["halt_on_entry"]
        assert summary(site.verdict(withhold=["presence"]), "supervisor")[0] == "undetermined"


class TestDelivery:
    GUARANTEED = WAREHOUSE.replace("occupied: bool }", "occupied: bool } delivered within 100 ms")

    def test_a_sender_that_backdates_it_convicts_nobody(self, tmp_path):
        site = Site(tmp_path, self.GUARANTEED).moving()
        site.send(103.9, "scanner", "presence", to="supervisor", signed=90, zone="A", occupied=True)
        assert outcome(site.contact().verdict(), "supervisor") == ("undetermined", "unacknowledged message")

    def test_acknowledging_after_the_report_does_not_clear(self, site):
        site.moving().send(102, "scanner", "presence", to="supervisor", zone="A", occupied=True)
        site.contact(seal=None).receive(105, "supervisor", "presence")
        verdict = site.seal(120).verdict()
        assert outcome(verdict, "supervisor") == ("undetermined", "time in dispute")


class TestGovernance:
    def test_revoking_a_key_does_not_frame_its_holder(self, site):
        site.moving().person().at(102.1)
        site.operator.revoke("supervisor")
        assert summary(site.contact().verdict(), "supervisor")[0] == "undetermined"

    def test_a_revision_that_it_has_not_accepted_lifts_no_duty(self, site):
        site.moving().person().revise(102.1, WAREHOUSE.replace("60 s", "61 s"), ["scanner"])
        assert summary(site.contact().verdict(), "supervisor")[0] == "culpable"

    def test_a_message_is_judged_by_the_revision_that_its_author_signed(self, site):
        strict = WAREHOUSE.replace("d.speed > o.limit", "d.speed >= o.limit")
        site.moving().revise(102, strict, STAFF)
        assert summary(site.contact().verdict(), "planner-a") == ("compliant", "1")

    def test_a_revision_cannot_reinterpret_an_old_value(self, site):
        site.send(99, "dispatch", "order", to="planner-a", zone="A", limit=1)
        site.revise(100, WAREHOUSE.replace("limit: m/s", "limit: mm/s"), STAFF)
        site.send(101, "planner-a", "drive", cites="order", zone="A", speed=1)
        site.send(102, "amr-7", "motion", cites="drive", zone="A", speed=1)
        assert summary(site.contact().verdict(), "planner-a")[0] == "undetermined"


class TestSlice:
    def test_a_timely_stop_leaves_the_harm_unexplained_and_withholding_it_convicts_nobody(self, tmp_path):
        site = Site(tmp_path, WAREHOUSE).moving().person()
        halt(site, 102.1)
        site.send(102.2, "amr-7", "stopped", cites="halt", zone="A")
        whole = site.contact().verdict()
        assert (whole["status"], summary(whole, "amr-7")) == ("unexplained", ("compliant", "0"))
        assert "stopped" in whole["unexplained"]
        assert summary(site.verdict(withhold=["stopped"]), "amr-7") == ("undetermined", "0 to 1")

    def test_in_an_unexplained_incident_no_breach_is_known_to_be_harmless(self, site):
        verdict = site.moving().person().contact(cites=()).verdict()
        assert summary(verdict, "supervisor") == ("undetermined", "0")
        assert verdict["principals"]["supervisor"]["breaches"] == ["halt_on_entry"]
        assert "descends from no" in verdict["unexplained"]
        assert names(verdict["doubts"]["uncited"]) == ["motion"]

    def test_a_stop_after_the_impact_prevents_nothing(self, tmp_path):
        timed = WAREHOUSE.replace("contact by sensor { zone: text", "contact by sensor { zone: text, impact: time")
        site = Site(tmp_path, timed.replace("window 60 s", "window 60 s at c.impact")).moving()
        site.send(103, "amr-7", "stopped", zone="A")
        site.contact(impact="2026-03-02T10:01:42Z")
        verdict = site.verdict()
        assert verdict["incident"]["window"][1] == "2026-03-02T10:01:42Z"
        assert (verdict["status"], summary(verdict, "amr-7")) == ("explained", ("compliant", "1"))
        hidden = site.verdict(withhold=["contact"])
        assert (hidden["status"], summary(hidden, "amr-7")) == ("incomplete", ("undetermined", "0 to 1"))

    def test_what_a_variable_cites_is_one_however_old_and_the_window_cuts_behind_it(self, site):
        site.send(1, "dispatch", "order", "older", zone="A", limit=0.5)
        site.send(2, "dispatch", "order", to="planner-a", cites="older", zone="A", limit=0.5)
        site.send(101, "planner-a", "drive", cites="order", zone="A", speed=1)
        site.send(102, "amr-7", "motion", cites="drive", zone="A", speed=1)
        verdict = site.contact().verdict()
        assert (summary(verdict, "dispatch"), summary(verdict, "planner-a")) == (("compliant", "1"), ("culpable", "1"))
        assert names(verdict["doubts"]["cut_by_window"]) == ["older"]

    def test_a_release_long_before_the_window_clears_the_robot(self, tmp_path):
        site = Site(tmp_path, CELL, CELL_STAFF)
        for time, kind in ((10, "halt"), (20, "release")):
            site.send(time, "supervisor", kind, to="arm", cell="1")
            site.receive(time, "arm", kind)
        site.send(9000, "arm", "motion", cell="1")
        site.send(9001, "door", "injury", cites="motion", cell="1")
        assert summary(site.seal(9020).verdict(), "arm") == ("compliant", "1")

    def test_a_breach_of_a_duty_that_guards_another_harm_is_not_culpable(self, tmp_path):
        other = 'harm scuff "A scuff." { reported by c: contact window 1 s when exists m: motion }'
        site = Site(tmp_path, WAREHOUSE.replace("within 500 ms", "within 500 ms guards scuff") + other)
        site.moving().person().contact()
        assert summary(site.verdict(harm="collision"), "supervisor") == ("breach-only", "1")
        with pytest.raises(InputError, match="several harms"):
            site.verdict()

    def test_sending_one_command_five_times_dilutes_involvement_and_not_the_grade_by_party(self, site):
        site.person(100, told="planner-a")
        for copy in "abcde":
            site.send(101, "planner-a", "drive", copy, zone="A", speed=1)
        site.send(102, "amr-7", "motion", cites=list("abcde"), zone="A", speed=1)
        verdict = site.contact().verdict()
        planner = verdict["principals"]["planner-a"]
        assert (planner["finding"], planner["involvement"], planner["by_party"]) == ("culpable", ["1/5"] * 2, ["1"] * 2)
        assert verdict["causes"][planner["cause"]]["owners"] == ["planner-a"]

    def test_a_relay_is_a_conduit(self, site):
        site.send(100, "planner-b", "drive", "first", zone="A", speed=1)
        site.send(101, "planner-a", "drive", cites="first", zone="A", speed=1)
        site.send(102, "amr-7", "motion", cites="drive", zone="A", speed=1)
        principals = site.contact().verdict()["principals"]
        assert [name for name, result in principals.items() if result["conduit"]] == ["planner-a"]

    def test_a_sum_becomes_a_weighted_gate_and_a_state_can_be_held(self, tmp_path):
        registry = """registry tank
            roles pump, meter
            message pour by pump { amount: number }
            message spill by meter
            harm overflow "Too much." {
              reported by s: spill
              window 1 min
              state full = sum(p.amount for p: pour) > 2.5
              state topped_up = not full and exists p: pour where p.amount == 0.5
              when full or topped_up
            }"""
        site = Site(tmp_path, registry, {"a": "pump", "b": "pump", "c": "pump", "meter": "meter"})
        for pump, amount in (("a", 3), ("b", 1), ("c", 0.5)):
            site.send(100, pump, "pour", pump, amount=amount)
        site.send(101, "meter", "spill", cites=list("abc"))
        verdict = site.seal(120).verdict()
        assert [summary(verdict, pump)[1] for pump in "abc"] == ["1/2", "0", "0"]
        assert verdict["causes"][0]["held"] == ['the state "topped_up"']


class TestRecurring:
    REGISTRY = WAREHOUSE + 'duty patrol "A robot pauses often." { robot must send stopped every 30 s }'

    def test_regular_messages_keep_it(self, tmp_path):
        site = Site(tmp_path, self.REGISTRY)
        for time in (30, 60, 90):
            site.send(time, "amr-7", "stopped", str(time), zone="A")
        assert summary(site.moving().contact().verdict(), "amr-7") == ("compliant", "1")

    def test_each_missed_period_is_an_omission(self, tmp_path):
        site = Site(tmp_path, self.REGISTRY)
        site.send(15, "amr-7", "stopped", zone="A")
        robot = site.moving().contact(104.5).verdict()["principals"]["amr-7"]
        assert (robot["finding"], robot["breaches"], len(robot["occasions"])) == ("breach-only", ["patrol"], 2)

    def test_a_stop_that_was_due_just_before_the_harm_is_not_lost_by_counting_from_the_window(self, tmp_path):
        site = Site(tmp_path, self.REGISTRY)
        site.send(13, "amr-7", "stopped", zone="A")  # So one is due at 103 s, between the motion and the contact.
        robot = site.moving().contact(104.5).verdict()["principals"]["amr-7"]
        assert robot["breaches"] == ["patrol"] and robot["finding"] in ("culpable", "undetermined")


class TestDisclosure:
    def test_fields_that_no_rule_reads_stay_out(self, tmp_path):
        site = Site(
            tmp_path, WAREHOUSE.replace("contact by sensor { zone: text", "contact by sensor { zone: text, who: text")
        )
        certificate = audit(site.moving().contact(who="a name to keep private").path)
        assert "private" not in json.dumps(certificate)
        assert site.check(certificate)["missing"] == []

    def test_too_many_completions_leave_the_verdict_unsplit(self, site):
        copies = list("abcdefghi")
        for copy in copies:
            site.send(101, "planner-a", "drive", copy, zone="A", speed=1)
        site.send(102, "amr-7", "motion", cites=copies, zone="A", speed=1)
        site.contact()
        assert site.verdict(withhold=copies[:3])["completions"] == 8
        verdict = site.verdict(withhold=copies)
        assert (verdict["status"], verdict["unsplit"], len(verdict["missing"])) == ("open", True, 9)
        assert outcome(verdict, "amr-7") == ("undetermined", "fields not shown")
        assert summary(verdict, "supervisor") == ("compliant", "0")

    def test_several_reports_need_a_choice(self, site):
        site.moving().contact(seal=None).contact(105, name="second")
        with pytest.raises(InputError) as error:
            site.verdict()
        assert '"contact", "second"' in error.value.help
        assert names(site.verdict(incident="second")["doubts"]["other_reports"]) == ["contact"]

    def test_a_time_limit_gives_bounds_and_never_a_guess(self, site):
        site.person(100, told="planner-a")
        for copy in "abc":
            site.send(101, "planner-a", "drive", copy, zone="A", speed=1)
        for name, cited in (("x", "ab"), ("y", "bc"), ("z", "ac")):
            site.send(102, "amr-7", "motion", name, cites=list(cited), zone="A", speed=1)
        site.contact(cites=list("xyz"))
        assert summary(site.verdict(), "planner-a") == ("culpable", "1/3")
        hurried = site.verdict(timeout=0)
        low, high = map(Fraction, hurried["principals"]["planner-a"]["involvement"])
        assert low <= Fraction(1, 3) <= high
        assert not hurried["tight"]
        assert summary(hurried, "planner-a")[0] == ("culpable" if low else "undetermined")
