"""Exoneration and blame-shift certificates."""

import pytest

from audita_cert import NotProvable, audit, blame_shift, exonerate
from tests.checker.site import WAREHOUSE, Site, rule_broken, summary
from tests.engine.record.forger import STAFF


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def rival_command(site, *, cited, speed=1):
    """planner-b breaches, beside a lawful command from planner-a that the robot acts on."""
    site.person(100, told="planner-b")
    site.send(101, "planner-a", "drive", zone="A", speed=1)
    site.send(101, "planner-b", "drive", "rival", zone="A", speed=speed)
    site.send(102, "amr-7", "motion", cites=["drive", "rival"] if cited else "drive", zone="A", speed=1)
    return site.contact()


class TestExoneration:
    def ground(self, site, principal):
        verdict = site.check(exonerate(site.path, principal))
        assert (verdict["kind"], list(verdict["principals"])) == ("exoneration", [principal])
        return verdict["ground"]

    def test_no_breach_clears_even_a_party_that_is_involved(self, site):
        assert self.ground(site.moving().person().contact(), "planner-a") == "no-breach"

    def test_no_production_path(self, site):
        assert self.ground(rival_command(site, cited=False), "planner-b") == "no-production-path"

    def test_a_breach_that_was_acted_on_is_not_cleared_though_it_is_in_no_cause(self, tmp_path):
        site = rival_command(Site(tmp_path, WAREHOUSE.replace("needs any drive", "ignores drive")), cited=True)
        with pytest.raises(NotProvable, match="breach on the path"):
            exonerate(site.path, "planner-b")

    def test_an_omission_that_is_part_of_no_cause(self, site):
        assert self.ground(site.moving().person().contact(102.6), "supervisor") == "no-cause"

    def test_a_failed_effect_is_no_ground(self, site):
        verdict = rival_command(site, cited=True, speed=0.9).verdict()
        assert summary(verdict, "planner-b") == ("undetermined", "0")
        assert [item["name"] for item in verdict["doubts"]["cut_by_effect"]] == ["rival"]
        with pytest.raises(NotProvable, match="breach on the path"):
            exonerate(site.path, "planner-b")

    @pytest.mark.parametrize("withhold", [[], ["presence"], ["motion"], ["contact"]])
    def test_withholding_never_clears_a_culprit(self, site, withhold):
        with pytest.raises(NotProvable, match=r"culpable|undetermined"):
            exonerate(site.moving().person().contact().path, "supervisor", withhold=withhold)

    def test_the_checker_refuses_to_clear_a_culprit_or_to_take_a_better_ground(self, site):
        certificate = exonerate(site.moving().person().contact().path, "planner-a")
        assert rule_broken(certificate | {"principal": "supervisor"}, site.trust) == "C6"
        certificate["claim"]["ground"] = "no-production-path"
        assert rule_broken(certificate, site.trust) == "C3"


class TestBlameShift:
    def framed(self, site, attackers=("planner-b",)):
        """Harmful commands that cite the victim's compliant order."""
        site.send(100, "dispatch", "order", zone="A", limit=0.3)
        for name in attackers:
            site.send(101, name, "drive", name, cites="order", zone="A", speed=1)
        site.send(102, "amr-7", "motion", cites=attackers, zone="A", speed=1)
        return site.contact()

    def test_a_harmful_command_that_cites_the_victim(self, site):
        assert summary(self.framed(site).verdict(), "dispatch") == ("compliant", "1")
        verdict = site.check(blame_shift(site.path, "dispatch"))
        assert (verdict["involvement"], verdict["reference"]) == (["1", "1"], ["0", "0"])
        assert (verdict["shifted_by"], verdict["reference_has_harm"]) == (["planner-b"], False)

    def test_a_coalition_that_withholds_a_safeguard(self, tmp_path):
        site = Site(tmp_path, staff=STAFF | {"deputy": "supervisor"}).moving().person()
        site.receive(102, "deputy", "presence")
        verdict = site.check(blame_shift(site.contact().path, "planner-a"))
        assert (verdict["involvement"], verdict["reference"]) == (["1", "1"], ["0", "0"])
        assert verdict["coalition"] == ["deputy", "supervisor"]
        assert (len(verdict["switches"]), len(verdict["held"]), verdict["minimal"]) == (1, 1, True)

    def test_a_reference_that_still_has_the_harm(self, site):
        site.send(100, "dispatch", "order", zone="A", limit=0.3)
        site.send(101, "planner-b", "drive", cites="order", zone="A", speed=1)
        site.send(101, "planner-a", "drive", "lawful", zone="A", speed=1)
        site.send(102, "amr-7", "motion", cites=["drive", "lawful"], zone="A", speed=1)
        verdict = site.check(blame_shift(site.contact().path, "dispatch"))
        assert (verdict["involvement"], verdict["reference"]) == (["1/2", "1/2"], ["0", "0"])
        assert verdict["reference_has_harm"]
        with pytest.raises(NotProvable, match="would be 1"):
            blame_shift(site.path, "planner-a")

    def test_a_large_coalition_is_checked_one_switch_at_a_time(self, tmp_path):
        attackers = [f"p{n}" for n in range(9)]
        site = self.framed(Site(tmp_path, staff=STAFF | dict.fromkeys(attackers, "planner")), attackers)
        verdict = site.check(blame_shift(site.path, "dispatch"))
        assert (verdict["shifted_by"], verdict["minimal"]) == (attackers, False)
        with pytest.raises(NotProvable):
            blame_shift(site.path, "dispatch", coalition=attackers[1:])

    def test_a_party_in_breach_is_no_victim(self, site):
        with pytest.raises(NotProvable, match="compliant"):
            blame_shift(self.framed(site).path, "planner-b")

    def test_the_checker_refuses_too_few_switches_too_many_and_a_compliant_partys(self, tmp_path):
        both = self.framed(Site(tmp_path), ["planner-a", "planner-b"])
        certificate = blame_shift(both.path, "dispatch")
        assert certificate["switches"] == [1, 2]
        actual, without_first, _ = certificate["proofs"]
        assert rule_broken(certificate | {"switches": [1], "proofs": [without_first, actual]}, both.trust) == "C8"
        assert rule_broken(certificate | {"switches": [1, 2, 3]}, both.trust) == "C8"
        assert rule_broken(certificate | {"victim": "planner-a", "coalition": ["planner-b"]}, both.trust) == "C7"
        either = Site(tmp_path, staff=STAFF | {"deputy": "supervisor"}, name="either").moving().person()
        either.receive(102, "deputy", "presence")
        certificate = blame_shift(either.contact().path, "planner-a")
        variables = audit(either.path)["proofs"][0]["grades"]["alone"]
        assert rule_broken(certificate | {"switches": variables[-2:]}, either.trust) == "C8"
