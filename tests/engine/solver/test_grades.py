"""Proved grades equal those of the definition."""

import json
import random
import time
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audita_cert import solver
from audita_cert.solver import prove_grades, search
from audita_check.budget import MAX_WORK
from audita_check.encoding import parse
from audita_check.grades.check import check_grades
from audita_check.grades.model import owners
from audita_check.grades.model_file import read_model
from bench import families
from tests.engine.solver import oracle
from tests.engine.solver.generate import random_groups, random_model, to_product

SEEDS = st.integers(0, 2**48).map(random.Random)


def graded(model, groups, by_party=False, **options):
    proof = prove_grades(model, groups, by_party=by_party, **options)
    return check_grades(model, groups, parse(json.dumps(proof)), by_party=by_party)


def agrees_with_the_oracle(chance, tight=True, **options):
    model = random_model(chance)
    groups, causes = random_groups(chance, model), oracle.causes(model)
    for by_party in (False, True):
        truths = oracle.grades(model, causes, groups, by_party)
        grades = graded(to_product(model), groups, by_party, **options)
        for group, grade, truth in zip(groups, grades, truths, strict=True):
            assert grade.low == truth == grade.high if tight else grade.low <= truth <= grade.high
            if grade.low:
                assert group & set(grade.cause)
                assert set(grade.cause) in [cause for cause, _ in causes]
                assert oracle.defeats(model, grade.cause, grade.witnesses)
                assert grade.low == Fraction(1, oracle.cost(model, grade.cause, grade.witnesses, by_party))


@given(SEEDS)
def test_grades_are_exact(chance):
    agrees_with_the_oracle(chance)


@given(SEEDS, st.integers(0, 12))
def test_a_search_cut_short_gives_bounds_that_hold_the_grade(chance, effort):
    agrees_with_the_oracle(chance, tight=False, effort=effort)


@pytest.mark.parametrize("work", [0, 100])
@pytest.mark.parametrize("part", ["STEPS", "TRIALS"])
def test_a_proof_too_long_to_check_is_cut_down_to_bounds(part, work, monkeypatch):
    monkeypatch.setattr(solver, part, work / MAX_WORK)
    for seed in range(20):
        agrees_with_the_oracle(random.Random(seed), tight=False)
    model = read_model(families.backups(9)[0])
    assert any(grade.low < grade.high for grade in graded(model, list(owners(model).values())))


@pytest.mark.parametrize("setting", ["PATIENCE", "SURVEY_CALLS"])
def test_the_paths_for_hard_models_are_exact_too(setting, monkeypatch):
    monkeypatch.setattr(search, setting, 0)
    for seed in range(60):
        agrees_with_the_oracle(random.Random(seed))


@pytest.mark.parametrize(
    "family",
    [
        *(family(size) for family in families.FAMILIES.values() for size in (2, 7, 60)),
        families.redundancy(4200),
        families.chain(4200),
        families.vote(201),
        families.tree(700, owners=700, seed=3),
    ],
    ids=lambda family: str(len(family[0]["variables"])),
)
def test_families(family):
    model = read_model(family[0])
    groups = owners(model)
    grades = graded(model, list(groups.values()))
    assert {owner: str(grade.low) for owner, grade in zip(groups, grades, strict=True)} == family[1]
    assert all(grade.low == grade.high for grade in grades)


def test_repeating_a_command_dilutes_the_grade_but_not_the_grade_by_party():
    model = to_product([*[(True, "culprit")] * 5, (True, "other"), (("sum", 1, [(1, n) for n in range(6)]), None)])
    assert graded(model, [frozenset(range(5))])[0].low == Fraction(1, 6)
    assert graded(model, [frozenset(range(5))], by_party=True)[0].low == Fraction(1, 2)


def test_a_deadline_that_has_passed_gives_bounds():
    model = read_model(families.backups(20)[0])
    first, *_ = graded(model, list(owners(model).values()), deadline=time.monotonic())
    assert first.low < Fraction(1, 20) < first.high


def test_a_deadline_that_does_not_strike_changes_nothing():
    model = read_model(families.backups(12)[0])
    groups = list(owners(model).values())
    assert prove_grades(model, groups) == prove_grades(model, groups, deadline=time.monotonic() + 3600)
