"""Describing a result changes neither the result nor whether the certificate is valid."""

import json
from dataclasses import FrozenInstanceError
from fractions import Fraction

import pytest

from audita_cert import audit
from audita_check import budget, check
from audita_check.certificates.check import examine
from audita_check.output.verdict_json import verdict_json
from audita_check.verdict.results import Finding, Standing
from tests.checker.site import WAREHOUSE, Site, rule_broken


def encoded(site, **options):
    return json.dumps(audit(site.path, **options)).encode()


def test_a_result_is_typed_and_frozen(tmp_path):
    site = Site(tmp_path).moving().person().contact()
    result = examine(encoded(site), site.trust).result
    supervisor = result.principals["supervisor"]
    assert supervisor.finding is Finding.CULPABLE and supervisor.replay is Standing.NOT_REPLAYED
    assert supervisor.involvement == (Fraction(1), Fraction(1))
    assert [supervisor.cause.slice.model.variables[index].owner for index in supervisor.cause.flipped] == ["supervisor"]
    with pytest.raises(FrozenInstanceError):
        supervisor.finding = Finding.COMPLIANT
    with pytest.raises(TypeError):
        result.principals["supervisor"] = result.principals["amr-7"]


def test_explaining_a_false_harm_rule_cannot_reject_a_certificate(tmp_path, monkeypatch):
    site = Site(tmp_path).moving().person().contact(cites=())
    data = encoded(site)
    result = examine(data, site.trust).result
    steps = result.analysis.slices[0].incident.budget
    left = steps.left
    assert "descends from no" in verdict_json(result)["unexplained"]
    assert steps.left == left

    needed = budget.MAX_STEPS - left
    monkeypatch.setattr(budget, "MAX_STEPS", needed)
    assert check(data, site.trust)["status"] == "unexplained"
    monkeypatch.setattr(budget, "MAX_STEPS", needed - 1)
    assert rule_broken(data, site.trust) == "E6"


def test_explaining_a_false_harm_rule_opens_no_question(tmp_path):
    """The second part is false, so the verdict never asks about the first, whose field is withheld."""
    start = WAREHOUSE.index("when exists m: motion where m.zone == c.zone")
    rule = 'when c.zone == "A" and c.author == "nobody" and (exists m: motion)\n}\n'
    site = Site(tmp_path, WAREHOUSE[:start] + rule).moving().contact()
    verdict = check(encoded(site, withhold=["contact"]), site.trust)
    assert "nobody" in verdict["unexplained"]
    assert (verdict["completions"], verdict["open_questions"]) == (1, [])
