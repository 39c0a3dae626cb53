"""Sparing the second reading of a prohibition changes no case."""

import json

from audita_check import read_trust
from audita_check.certificates.check import analyse
from audita_check.duties.alike import Alike
from tests.support import ROOT

VECTORS = ROOT / "spec/vectors"


def cases(vector):
    certificate, trust = ((VECTORS / vector[key]).read_bytes() for key in ("certificate", "trust"))
    found = analyse(json.loads(certificate), read_trust(trust)).cases.values()
    return [(case.holder, case.duty.name, case.breached, case.doubt) for each in found for case in each]


def test_the_vectors_of_the_two_readings_have_the_same_cases_either_way(monkeypatch):
    listed = json.loads((VECTORS / "manifest.json").read_text())["vectors"]
    vectors = [each for each in listed if each["tests"] in ("B2", "B3", "B4", "B9") and each["expect"] == "valid"]
    answers, at = set(), Alike.at
    monkeypatch.setattr(Alike, "at", lambda *given: answers.add(answer := at(*given)) or answer)
    spared = list(map(cases, vectors))
    assert answers == {True, False}
    monkeypatch.setattr(Alike, "at", lambda *_: False)
    assert list(map(cases, vectors)) == spared
