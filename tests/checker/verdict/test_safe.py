"""A party that keeps its duties has no breach, whatever others do. Beside each case, a culprit is convicted."""

import shutil

import pytest

from audita_cert import PrivateKey, Recorder
from tests.checker.site import WAREHOUSE, Site, outcome

DELIVERED = WAREHOUSE.replace("occupied: bool }", "occupied: bool } delivered within 100 ms")
CULPABLE, COMPLIANT = ("culpable", None), ("compliant", None)


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def halt(site, time, name="halt", **options):
    site.send(time, "supervisor", "halt", name, **{"to": "amr-7", "zone": "A", "cites": "presence", **options})


class TestAMessageThatIsKeptBack:
    def told(self, folder):
        site = Site(folder, DELIVERED).moving(80)
        site.send(85, "scanner", "presence", to="supervisor", zone="A", occupied=True)
        return site

    def test_its_sender_cannot_convict_by_recording_it(self, tmp_path):
        verdict = self.told(tmp_path).contact().verdict()
        assert outcome(verdict, "supervisor") == ("undetermined", "unacknowledged message")

    def test_a_receipt_convicts(self, tmp_path):
        site = self.told(tmp_path)
        site.receive(85.1, "supervisor", "presence")
        assert outcome(site.contact().verdict(), "supervisor") == CULPABLE


class TestARecorderThatDropsAStatement:
    """It takes the supervisor's halt, and goes on from a copy without it."""

    def dropped(self, site, tmp_path):
        site.moving().person().seal(102)
        copy = shutil.copy(site.path, tmp_path / "copy")
        halt(site, 102.1)
        site.log.close()
        shutil.move(copy, site.path)
        site.log = Recorder(site.path, site.recorder_key, clock=site.clock)
        for name in site.agents.keys() - {"supervisor"}:
            site.start(name, journal=site[name].journal)
        return site.contact()

    def test_convicts_nobody(self, site, tmp_path):
        assert outcome(self.dropped(site, tmp_path).verdict(), "supervisor") == ("undetermined", "silent")

    def test_a_word_that_goes_on_without_the_halt_convicts(self, site):
        assert outcome(site.moving().person().contact().verdict(), "supervisor") == CULPABLE


class TestTheNetwork:
    def test_a_slow_link_leaves_a_timely_halt_in_dispute(self, site):
        site.moving().send(102, "scanner", "presence", to="supervisor", zone="A", occupied=True)
        site.receive(102.3, "supervisor", "presence", signed=102)
        halt(site, 102.9, signed=102)
        assert outcome(site.contact().verdict(), "supervisor") == ("undetermined", "time in dispute")

    def test_it_does_not_excuse_a_halt_that_was_signed_late(self, site):
        site.moving().send(102, "scanner", "presence", to="supervisor", zone="A", occupied=True)
        site.receive(102.3, "supervisor", "presence", signed=102)
        halt(site, 102.9, signed=102.6)
        assert outcome(site.contact().verdict(), "supervisor") == CULPABLE

    def test_a_halt_that_a_partition_stopped_stays_in_the_word_as_an_attempt(self, site):
        site.moving().person().attempt(102.1, "supervisor", "halt", to="amr-7", zone="A")
        site.contact(seal=None)
        halt(site, 105, "later", zone="B")
        assert outcome(site.seal(120).verdict(), "supervisor") == ("undetermined", "attempted message")

    def test_an_attempt_at_another_halt_excuses_nothing(self, site):
        site.moving().person().attempt(102.1, "supervisor", "halt", to="amr-7", zone="B")
        site.contact(seal=None)
        halt(site, 105, "later", zone="B")
        assert outcome(site.seal(120).verdict(), "supervisor") == CULPABLE


def test_nobody_can_have_a_halt_refused_by_taking_its_name(site):
    site.moving().send(101.5, "planner-b", "drive", "halt-1", zone="B", speed=0)
    halt(site.person(), 102.1, "halt-1")
    assert outcome(site.contact().verdict(), "supervisor") == COMPLIANT


class TestAnotherKey:
    STRICT = WAREHOUSE + "duty never { planner must not send d: drive }"

    def drive_under(self, site, key):
        site.start("planner-a", key)
        site.revise(20, self.STRICT, site.agents)
        return site.moving().contact().verdict()

    def test_the_operator_cannot_convict_a_party_with_a_key_of_its_own(self, site):
        site.at(10)
        site.operator.rotate("planner-a", (key := PrivateKey()).public)
        verdict = self.drive_under(site, key)
        assert outcome(verdict, "planner-a") == ("undetermined", "another key")
        assert [each["party"] for each in verdict["other_keys"]] == ["planner-a"]

    def test_a_key_that_the_party_handed_over_to_convicts_it(self, site):
        site.at(10)
        site["planner-a"].hand_over(PrivateKey())
        site.revise(20, self.STRICT, site.agents)
        verdict = site.moving().contact().verdict()
        assert (outcome(verdict, "planner-a"), verdict["other_keys"]) == (CULPABLE, [])


class TestARobotThatIsEnrolledLater:
    def halted_only_the_first(self, site, *, knew):
        site.at(10)
        site.join("amr-8", "robot")
        if knew:
            site.send(20, "supervisor", "halt", "earlier", to="amr-8", zone="B")
        site.send(101, "planner-a", "drive", to="amr-8", zone="A", speed=1)
        site.send(101.2, "amr-8", "motion", cites="drive", zone="A", speed=1)
        halt(site.person(), 102.1)
        site.send(102.2, "amr-7", "stopped", cites="halt", zone="A")
        return site.contact().verdict()

    def test_cannot_frame_a_supervisor_that_never_heard_of_it(self, site):
        verdict = self.halted_only_the_first(site, knew=False)
        assert outcome(verdict, "supervisor") == ("undetermined", "unknown recipient")

    def test_convicts_one_that_had_written_to_it(self, site):
        assert outcome(self.halted_only_the_first(site, knew=True), "supervisor") == CULPABLE


class TestAnInferredReceipt:
    """In an event file, the supervisor's second halt cites the presence. So that arrived between 2 s and 2.2 s."""

    def verdict(self, imported, first_zone):
        return imported(
            (1, "planner-a", "drive", {"zone": "A", "speed": 1}, {"to": ["amr-7"]}),
            (1.2, "amr-7", "motion", {"zone": "A", "speed": 1}, {"cites": ["drive"]}),
            (2, "scanner", "presence", {"zone": "A", "occupied": True}, {"to": ["supervisor"]}),
            (2.1, "supervisor", "halt", {"zone": first_zone}, {"to": ["amr-7"]}),
            (2.2, "supervisor", "halt", {"zone": "B"}, {"id": "second", "to": ["amr-7"], "cites": ["presence"]}),
            (4, "scanner", "contact", {"zone": "A"}, {"cites": ["motion"]}),
        )

    def test_does_not_put_the_trigger_after_its_response(self, imported):
        assert outcome(self.verdict(imported, "A"), "supervisor") == ("undetermined", "time in dispute")

    def test_convicts_where_there_is_no_response_at_any_time(self, imported):
        assert outcome(self.verdict(imported, "C"), "supervisor") == CULPABLE
