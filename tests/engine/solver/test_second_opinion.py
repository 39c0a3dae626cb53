"""`--search z3` finds from the SMT formula the grades that the default search finds."""

import json
import random

import pytest

from audita_cert.attribution import smt_search
from audita_cert.attribution.searching import Searcher
from audita_cert.attribution.smt import smtlib
from audita_cert.cli import main
from audita_check.errors import InputError
from audita_check.grades.check import check_grades
from tests.engine.solver import oracle
from tests.engine.solver.generate import random_groups, random_model, to_product
from tests.support import EXAMPLES

INCIDENTS = [
    *(
        f"{name}/{each.name} --registry {name}/{name}.duty"
        for name in ("warehouse", "cell")
        for each in sorted(EXAMPLES.glob(f"{name}/*.jsonl"))
    ),
    "agents/refund.trace.json --complaint final",
    "injection/chat.json --complaint final",
    "hall/amr7.mcap hall/alarms.csv --mapping hall/hall.toml --registry hall/hall.duty",
]
MODELS = ["models/rock-throwing.json", "models/cooling.xml --failed grid,diesel-a,pump-b"]
EITHER = to_product([(True, "a"), (True, "b"), (("sum", 1, [(1, 0), (1, 1)]), None)])


def same_claim(folder, *command):
    claims = []
    for search in ("default", "z3"):
        assert main([*map(str, command), "--search", search, "--out", str(folder / search)]) == 0
        claims.append(json.loads((folder / search).read_text())["claim"])
    assert claims[0] == claims[1]


@pytest.mark.system
@pytest.mark.parametrize("source", INCIDENTS, ids=lambda source: source.split()[0])
def test_each_example_incident(source, tmp_path, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    assert main(["import", *source.split(), "--out", str(tmp_path / "record")]) == 0
    same_claim(tmp_path, "audit", tmp_path / "record")


@pytest.mark.parametrize("source", MODELS, ids=lambda source: source.split()[0])
def test_each_example_model(source, tmp_path, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    same_claim(tmp_path, "solve", *source.split())


@pytest.mark.parametrize("seed", range(20))
def test_its_grades_are_those_of_exhaustive_search(seed):
    model, by_party = random_model(chance := random.Random(seed)), seed % 3 == 0
    groups, product = random_groups(chance, model), to_product(model)
    grades = check_grades(
        product, groups, Searcher(z3=True).prove(product, groups, by_party=by_party), by_party=by_party
    )
    truths = oracle.grades(model, oracle.causes(model), groups, by_party)
    assert [grade[:2] for grade in grades] == list(zip(truths, truths, strict=True))


def test_a_disagreement_is_an_error(monkeypatch):
    monkeypatch.setattr(
        smt_search, "smtlib", lambda model: smtlib(model).replace("(assert defeated)", "(assert flip0)")
    )
    with pytest.raises(InputError, match='Z3 gives "a" the grade 1, and the default search proves 1/2 to 1/2'):
        Searcher(z3=True).prove(EITHER, [frozenset([0])])


def test_an_unfinished_search_is_no_second_opinion():
    with pytest.raises(InputError, match="Z3 did not finish"):
        Searcher(0, z3=True).prove(EITHER, [frozenset([0])])
