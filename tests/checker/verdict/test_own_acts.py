"""A breach is its author's own act: it counts if it is in a cause with that author's citations struck out (V11)."""

import copy

import pytest

from audita_cert import NotProvable, audit, exonerate
from audita_check.certificates.check import analyse, derive
from audita_check.certificates.claim import claim_of
from tests.checker.site import Site, outcome, rule_broken, summary


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("own")).citing_a_culprit().contact()
    site.honest = audit(site.path)
    return site


@pytest.fixture
def forged(site):
    return copy.deepcopy(site.honest)


def pair(site, citing, cited):
    return [site.sent[citing].id, site.sent[cited].id]


def test_citing_another_culprit_clears_nobody(site):
    verdict = site.check(site.honest)
    second = verdict["principals"]["planner-b"]
    assert summary(verdict, "planner-a") == ("culpable", "1")
    assert (second["finding"], second["involvement"], second["own_act"]) == ("culpable", ["0", "0"], ["1/2", "1/2"])
    assert site.honest["struck"] == {"planner-b": [pair(site, "second", "drive")]}
    with pytest.raises(NotProvable):
        exonerate(site.path, "planner-b")


def test_a_lawful_command_that_cites_a_culprit_is_no_fault(tmp_path):
    verdict = Site(tmp_path).citing_a_culprit(told=["planner-a"]).contact().verdict()
    assert (summary(verdict, "planner-b"), verdict["principals"]["planner-b"]["own_act"]) == (("compliant", "0"), None)


def test_a_breach_that_nothing_acted_on_stays_harmless(tmp_path):
    verdict = Site(tmp_path).citing_a_culprit(obeyed=["drive"]).contact().verdict()
    assert summary(verdict, "planner-b") == ("breach-only", "0")


def test_an_auditor_that_strikes_nothing_does_not_clear_it(site, forged):
    del forged["struck"], forged["proofs"][1:]
    assert rule_broken(forged, site.trust) == "C3"
    forged["claim"] = claim_of(derive(forged, analyse(forged, site.trust)))
    assert outcome(site.check(forged), "planner-b") == ("undetermined", "breach on the path")


@pytest.mark.parametrize(
    "forge",
    [
        pytest.param(lambda site, own: {"planner-b": [pair(site, "motion", "drive")]}, id="another party's citation"),
        pytest.param(lambda site, own: {"planner-a": [own]}, id="under another's name"),
        pytest.param(lambda site, own: {"planner-b": [pair(site, "second", "motion")]}, id="one that was never made"),
        pytest.param(lambda site, own: {"planner-b": [own[::-1]]}, id="backwards"),
        pytest.param(lambda site, own: {"planner-b": [own, own]}, id="twice"),
        pytest.param(lambda site, own: {"planner-b": []}, id="none"),
        pytest.param(lambda site, own: {"stranger": []}, id="a stranger"),
        pytest.param(lambda site, own: {"planner-b": [[*own, own[0]]]}, id="three ids"),
        pytest.param(lambda site, own: {"planner-b": [[own[0], 1]]}, id="a number"),
        pytest.param(lambda site, own: {"planner-b": own}, id="no pairs"),
        pytest.param(lambda site, own: [own], id="no names"),
    ],
)
def test_forged_struck_citations(site, forged, forge):
    forged["struck"] = forge(site, pair(site, "second", "drive"))
    assert rule_broken(forged, site.trust) == "V11"


def test_the_struck_model_needs_a_proof_of_its_own(site, forged):
    assert rule_broken(forged | {"proofs": forged["proofs"][:1]}, site.trust) == "C4"
    del forged["struck"]
    assert rule_broken(forged, site.trust) == "C4"


def test_its_grade_is_part_of_the_claim(site, forged):
    forged["claim"]["principals"]["planner-b"]["own_act"] = ["1", "1"]
    assert rule_broken(forged, site.trust) == "C3"


def test_striking_a_compliant_partys_citation_cannot_convict_it(site, forged):
    forged["struck"]["amr-7"] = [pair(site, "motion", "second")]
    forged["claim"] = claim_of(derive(forged, analyse(forged, site.trust)))
    assert outcome(site.check(forged), "amr-7") == ("compliant", None)


def test_an_exoneration_cannot_carry_any(site):
    certificate = exonerate(site.path, "amr-7") | {"struck": site.honest["struck"]}
    assert rule_broken(certificate, site.trust) == "C1"
