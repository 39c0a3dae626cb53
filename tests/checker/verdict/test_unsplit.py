"""Past 256 completions no question is split, and a cause counts only if it is one whatever the answers (V10)."""

import copy

import pytest

from audita_cert import NotProvable, audit, blame_shift, exonerate
from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.evidence import Request
from tests.checker.site import Site, outcome, rule_broken, summary

CULPABLE = ("culpable", None)
TANK = """registry tank
    roles pump, meter
    message pour by pump { amount: number }
    message splash by pump { wet: bool }
    message spill by meter
    duty gently { pump must not send p: pour when p.amount > 10 }
    harm overflow {
      reported by s: spill
      window 1 min
      when sum(p.amount for p: pour) > 15 and exists w: splash where w.wet
    }"""


def unsplit(site, **options):
    verdict = site.verdict(**options)
    assert verdict["unsplit"]
    return verdict


@pytest.mark.parametrize("count", [3, 9])
def test_a_party_off_the_path_cannot_deny_a_conviction_by_raising_questions(tmp_path, count):
    site = Site(tmp_path).speeding().questions(count).contact()
    verdict = site.verdict()
    assert (verdict["status"], verdict["unsplit"]) == ("open", count == 9)
    assert summary(verdict, "planner-a") == ("culpable", "1")
    assert summary(verdict, "scanner")[0] == "compliant"
    assert outcome(verdict, "supervisor") == ("undetermined", "time in dispute")


def test_a_compliant_party_is_still_exonerated_and_no_blame_shift_is_proved(tmp_path):
    site = Site(tmp_path).speeding().questions().contact()
    assert site.check(exonerate(site.path, "dispatch"))["ground"] == "no-breach"
    for issue, party in ((exonerate, "planner-a"), (exonerate, "supervisor"), (blame_shift, "dispatch")):
        with pytest.raises(NotProvable):
            issue(site.path, party)


def test_an_own_act_counts(tmp_path):
    verdict = unsplit(Site(tmp_path).citing_a_culprit().questions().contact())
    assert outcome(verdict, "planner-a") == outcome(verdict, "planner-b") == CULPABLE
    assert verdict["principals"]["planner-b"]["own_act"] == ["1/2", "1"]


def test_a_breach_with_no_path_to_the_harm_is_breach_only(tmp_path):
    verdict = unsplit(Site(tmp_path).citing_a_culprit(obeyed=["drive"]).questions().contact())
    assert summary(verdict, "planner-b") == ("breach-only", "0")


class TestUnknownAmounts:
    """Pump a pours too much, and nine splashes whose fields are withheld raise the questions."""

    def verdict(self, folder, withheld, sure_splash=True):
        site = Site(folder, TANK, {"a": "pump", "b": "pump", "meter": "meter"})
        site.send(100, "a", "pour", "much", amount=20)
        site.send(100, "b", "pour", "little", amount=1)
        splashes = [f"splash {number}" for number in range(9)]
        for name in (*splashes, *["sure"] * sure_splash):
            site.send(100, "b", "splash", name, wet=True)
        site.send(101, "meter", "spill", cites=list(site.sent))
        return unsplit(site.seal(120), withhold=[*splashes, *withheld])

    def test_known_amounts_convict(self, tmp_path):
        assert outcome(self.verdict(tmp_path, []), "a") == CULPABLE

    def test_an_unknown_one_may_have_been_enough_alone_or_have_undone_the_harm(self, tmp_path):
        verdict = self.verdict(tmp_path, ["little"])
        assert outcome(verdict, "a") == ("undetermined", "open question")
        assert outcome(verdict, "b") == ("undetermined", "fields not shown")

    def test_a_harm_that_is_not_certain_convicts_nobody(self, tmp_path):
        assert outcome(self.verdict(tmp_path, [], sure_splash=False), "a") == ("undetermined", "open question")


class TestAJointCause:
    """Either of two forbidden commands moves the robot."""

    @pytest.fixture(scope="class")
    @classmethod
    def site(cls, tmp_path_factory):
        site = Site(tmp_path_factory.mktemp("joint")).citing_a_culprit(cites=()).questions().contact()
        site.honest = audit(site.path)
        slice = Auditor(site.path, Request()).analysis.slices[0]
        site.variables = {message.name: index for message, index in slice.index.items()}
        site.variables |= {"open": 0, "harm": slice.model.outcome, "none": slice.model.outcome + 1}
        return site

    def test_convicts_both(self, site):
        verdict = site.check(site.honest)
        assert summary(verdict, "planner-a") == summary(verdict, "planner-b") == ("culpable", "1/2 to 1")

    @pytest.mark.parametrize(
        ("flip", "hold"),
        [
            pytest.param(["drive"], [], id="not enough"),
            pytest.param(["drive", "second", "motion"], [], id="not minimal"),
            pytest.param(["drive", "motion"], [], id="an idle breach beside a cause"),
            pytest.param(["drive", "second"], ["motion"], id="what is held keeps the harm"),
            pytest.param(["motion"], ["motion"], id="flipped and held"),
            pytest.param(["halt_on_entry"], [], id="an omission that is not certain"),
            pytest.param(["open"], [], id="the open questions"),
            pytest.param(["motion"], ["open"], id="the open questions held"),
            pytest.param(["harm"], [], id="the harm itself"),
            pytest.param([], [], id="nothing"),
        ],
    )
    def test_a_forged_certain_cause(self, site, flip, hold):
        forged = copy.deepcopy(site.honest)
        flipped, held = (sorted(site.variables[name] for name in names) for names in (flip, hold))
        forged["proofs"].append({"flip": flipped, "hold": held, "struck": None})
        assert rule_broken(forged, site.trust) == "V10"

    def test_a_cause_cannot_rest_on_citations_that_are_not_named(self, site):
        forged = copy.deepcopy(site.honest)
        forged["proofs"][0]["struck"] = "planner-a"
        assert rule_broken(forged, site.trust) == "V10"

    def test_a_conviction_cannot_be_claimed_without_its_cause(self, site):
        assert rule_broken(site.honest | {"proofs": []}, site.trust) == "C3"
