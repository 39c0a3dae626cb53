"""Published models and industrial fault trees."""

import json

import pytest

from audita_cert.attribution.searching import Searcher
from audita_check.certificates.claim import claim_of
from audita_check.certificates.model import grade_model
from audita_check.encoding import parse
from audita_check.grades.model import owners
from audita_check.grades.model_file import read_model
from tests.support import run, third_party

MODELS = third_party("models")
EXPECTED = {
    entry["model"]: entry["grades"] for entry in map(json.loads, (MODELS / "expected.jsonl").read_text().splitlines())
}


@pytest.mark.system
@pytest.mark.parametrize("name", EXPECTED)
def test_each_is_graded_exactly_within_the_default_effort(name):
    source = parse((MODELS / name).read_bytes())
    model = read_model(source)
    result = claim_of(grade_model(source, model, Searcher().prove(model, list(owners(model).values()))))
    assert result["tight"]
    assert EXPECTED[name] in (None, result["grades"])


def test_the_ueberlingen_collision_through_both_commands_gives_the_same_bytes_twice(tmp_path):
    name = "hp-ueberlingen-preemption-2.json"
    for seed in "12":
        solved = run("audita", "solve", MODELS / name, "--out", tmp_path / seed, env={"PYTHONHASHSEED": seed})
        assert solved.returncode == 0
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()
    verdict = json.loads(run("audita-check", tmp_path / "1", "--json").stdout)
    assert (verdict["valid"], verdict["kind"], verdict["grades"]) == (True, "model", EXPECTED[name])
