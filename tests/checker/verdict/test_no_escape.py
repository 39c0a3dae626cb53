"""No false clearing, and no gain: what a culprit may try, and beside it the innocent party that is still cleared."""

import pytest

from audita_cert import NotProvable, exonerate
from tests.checker.site import WAREHOUSE, Site, outcome, summary
from tests.engine.record.forger import STAFF

CULPABLE, COMPLIANT = ("culpable", None), ("compliant", None)


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def refuses_to_clear(site, name, why, **options):
    with pytest.raises(NotProvable, match=why):
        exonerate(site.path, name, **options)


@pytest.mark.parametrize(("permitted", "expected"), [(False, CULPABLE), (True, COMPLIANT)])
def test_an_old_outage_does_not_excuse_a_missing_permit(tmp_path, permitted, expected):
    registry = """registry works
        roles worker, office, sensor
        message permit by office
        message cut by worker
        message fire by sensor
        duty need_permit { worker must not send c: cut when not exists p: permit received }
        harm blaze { reported by f: fire window 60 s when exists c: cut }"""
    site = Site(tmp_path, registry, {name: name for name in ("worker", "office", "sensor")})
    site.outage(11)
    if permitted:
        site.send(20, "office", "permit", to="worker")
        site.receive(20, "worker", "permit")
    site.send(3600, "worker", "cut")
    site.send(3600, "sensor", "fire", cites="cut")
    assert outcome(site.seal(3615).verdict(), "worker") == expected


def test_a_friend_cannot_end_the_period_early_by_backdating_a_report(tmp_path):
    site = Site(tmp_path, staff=STAFF | {"friend": "sensor"}).speeding().contact(seal=None)
    site.send(104, "friend", "contact", "early", signed=100.5, zone="A")
    assert outcome(site.seal(120).verdict(incident="contact"), "planner-a") == CULPABLE
    early = site.verdict(incident="early")
    assert outcome(early, "planner-a") == ("undetermined", "unexplained harm")
    assert early["incident"]["period"][1] == "2026-03-02T10:01:44Z"
    refuses_to_clear(site, "planner-a", "unexplained", incident="early")
    refuses_to_clear(site, "planner-b", "does not explain", incident="early")


@pytest.mark.parametrize(("acted_on", "expected"), [("old", CULPABLE), ("new", COMPLIANT)])
def test_a_breach_before_the_window_counts_if_the_harm_descends_from_it(site, acted_on, expected):
    site.person(21, told="planner-a").send(22, "planner-a", "drive", "old", to="amr-7", zone="A", speed=1)
    site.send(81, "planner-a", "drive", "new", to="amr-7", zone="A", speed=1)
    site.send(82, "amr-7", "motion", cites=acted_on, zone="A", speed=1)
    assert outcome(site.contact(83).verdict(), "planner-a") == expected


@pytest.mark.parametrize(("obeys", "expected"), [(False, CULPABLE), (True, COMPLIANT)])
def test_a_robot_cannot_undo_its_omitted_stop_by_reporting_more_motion(site, obeys, expected):
    site.moving().person().send(102.1, "supervisor", "halt", to="amr-7", zone="A")
    site.receive(102.1, "amr-7", "halt")
    if obeys:
        site.send(102.2, "amr-7", "stopped", zone="A")
    else:
        site.send(103.9, "amr-7", "motion", "later", cites="drive", zone="A", speed=1)
    assert outcome(site.contact(cites="motion" if obeys else "later").verdict(), "amr-7") == expected


class TestReceipts:
    def test_signing_one_just_before_the_report_does_not_clear(self, site):
        site.moving(60).send(62, "scanner", "presence", to="supervisor", zone="A", occupied=True)
        site.receive(103.9, "supervisor", "presence")
        assert outcome(site.contact().verdict(), "supervisor") == ("undetermined", "time in dispute")
        refuses_to_clear(site, "supervisor", "time in dispute")

    def test_a_prompt_one_just_before_the_report_does(self, site):
        assert outcome(site.moving().person(103.9).contact().verdict(), "supervisor") == COMPLIANT

    @pytest.mark.parametrize(
        ("acknowledged", "expected"),
        [(None, ("undetermined", "unacknowledged message")), (26, CULPABLE), (21.1, COMPLIANT)],
    )
    def test_hiding_one_does_not_clear(self, tmp_path, acknowledged, expected):
        """The drive is forbidden only if the presence arrived in the 10 s before it: at neither end of its 15 s."""
        site = Site(tmp_path, WAREHOUSE.replace("occupied: bool }", "occupied: bool } delivered within 15 s"))
        site.send(21, "scanner", "presence", to="planner-a", zone="A", occupied=True)
        if acknowledged:
            site.receive(acknowledged, "planner-a", "presence")
        site.send(33, "planner-a", "drive", to="amr-7", zone="A", speed=1)
        site.send(34, "amr-7", "motion", cites="drive", zone="A", speed=1)
        assert outcome(site.contact(34).verdict(), "planner-a") == expected


@pytest.mark.parametrize(("limit", "expected"), [(0.3, CULPABLE), (1, COMPLIANT)])
def test_an_order_binds_a_planner_that_does_not_cite_it(site, limit, expected):
    site.send(100, "dispatch", "order", to="planner-a", zone="A", limit=limit)
    site.receive(100, "planner-a", "order")
    site.send(101, "planner-a", "drive", to="amr-7", zone="A", speed=1)
    site.send(102, "amr-7", "motion", cites="drive", zone="A", speed=1)
    assert outcome(site.contact().verdict(), "planner-a") == expected


class TestARevisedHarmRule:
    EMPTY = WAREHOUSE.partition("  when exists m: motion where m.zone == c.zone")[0] + '  when c.zone == "A"\n}\n'

    def test_after_the_act_it_clears_nobody(self, site):
        site.speeding().revise(103, self.EMPTY, ["scanner"])
        verdict = site.contact().verdict()
        assert (outcome(verdict, "planner-a"), verdict["registry"]["superseded"]) == (CULPABLE, True)

    def test_before_the_act_it_applies(self, site):
        site.revise(50, self.EMPTY, STAFF)
        verdict = site.speeding().contact().verdict()
        assert outcome(verdict, "planner-a") == ("undetermined", "breach on the path")
        assert (verdict["registry"]["revision"], verdict["registry"]["superseded"]) == (site.revision, False)


class TestAWordThatEnds:
    def test_a_robot_that_the_impact_destroyed_is_cleared(self, site):
        site.moving().silence("amr-7").person().contact()
        assert summary(site.verdict(), "amr-7") == ("compliant", "1")
        assert site.check(exonerate(site.path, "amr-7"))["ground"] == "no-breach"

    def test_but_not_one_that_was_sent_a_halt(self, site):
        site.moving().silence("amr-7").person().send(102.1, "supervisor", "halt", to="amr-7", zone="A")
        assert outcome(site.contact().verdict(), "amr-7") == ("undetermined", "unacknowledged message")

    def test_nor_one_whose_later_motion_is_acknowledged_and_never_recorded(self, site):
        site.moving().unrecorded("amr-7", "motion", "hidden")
        verdict = site.contact(cites=["motion", "hidden"]).verdict()
        assert outcome(verdict, "amr-7") == ("undetermined", "unrecorded message")
        assert verdict["trail_broken"]
        refuses_to_clear(site, "dispatch", "not in the evidence")

    def test_a_supervisor_that_falls_silent_gains_only_a_dispute(self, site):
        site.moving().person().silence("supervisor").contact()
        assert outcome(site.verdict(), "supervisor") == ("undetermined", "silent")
        refuses_to_clear(site, "supervisor", "silent")

    def test_a_certain_breach_convicts_whatever_silence_follows(self, site):
        assert outcome(site.speeding().silence("planner-a").contact().verdict(), "planner-a") == CULPABLE


@pytest.mark.parametrize(("kind", "sender"), [("motion", "nobody"), ("motion", "amr-7"), ("stopped", "amr-7")])
def test_a_culprit_gains_nothing_by_citing_a_message_that_never_was(site, kind, sender):
    site.person(100, told="planner-a").unrecorded(sender, kind, "phantom")
    site.send(101, "planner-a", "drive", to="amr-7", cites="phantom", zone="A", speed=1)
    site.send(101.2, "amr-7", "motion", cites="drive", zone="A", speed=1)
    assert outcome(site.contact().verdict(), "planner-a") == CULPABLE


@pytest.mark.parametrize(("zone", "finding"), [("A", "undetermined"), ("B", "breach-only")])
def test_a_robots_own_breach_does_not_clear_the_supervisor_whose_halt_it_would_have_had_to_obey(site, zone, finding):
    site.send(100, "planner-a", "drive", to="amr-7", zone="A", speed=1)
    site.receive(100, "amr-7", "drive")
    site.send(101, "scanner", "presence", to="supervisor", zone=zone, occupied=True)
    site.receive(101, "supervisor", "presence")
    site.send(103, "amr-7", "motion", cites="drive", zone="A", speed=1.1)
    assert outcome(site.contact().verdict(), "supervisor")[0] == finding


def test_the_verdict_names_a_party_that_is_cleared_on_a_word_that_ends_early(site):
    verdict = site.moving().silence("amr-7").contact().verdict()
    assert outcome(verdict, "amr-7") == COMPLIANT
    named = [line for line in verdict["assumed"] if "its word ends" in line]
    assert [line.split(":")[0] for line in named] == ['to clear "amr-7"']
