"""Counts and sums over acts that share their causes: graded by adding inequalities, with no search by clauses."""

import random
from collections import Counter
from fractions import Fraction

import pytest

from audita_cert.solver import prove_grades, search
from audita_check.grades.check import check_grades
from audita_check.grades.model import owners
from audita_check.grades.model_file import read_model
from bench import sums
from tests.engine.solver import oracle
from tests.engine.solver.generate import random_groups, to_product


@pytest.fixture
def no_clauses(monkeypatch):
    """Whatever sums and packing leave open stays open."""
    monkeypatch.setattr(search.Search, "_survey", lambda self: None)
    monkeypatch.setattr(search.Search, "_settle", lambda self, bound, *_: bound)


def layered(chance):
    """Acts that need, repeat or vote on earlier ones, some with the same equation, under a sum."""
    parties, heaviest = chance.choice([2, 4, 99]), chance.choice([1, 1, 4, 1000, 10**14])

    def gate(among, least, most):
        inputs = chance.sample(among, min(len(among), chance.randint(least, most)))
        terms = [(chance.randint(1, heaviest), ("not", n) if chance.random() < 0.07 else n) for n in inputs]
        return "sum", chance.randint(1, sum(weight for weight, _ in terms)), terms

    equations = [True] * chance.randint(2, 4)
    for position in range(len(equations), chance.randint(6, 9)):
        equations.append(chance.choice([equations[-1], gate(range(position), 1, 1), gate(range(position), 1, 4)]))
    model = [(each, f"p{chance.randrange(parties)}" if chance.random() < 0.9 else None) for each in equations]
    return [*model, (gate(range(2, len(model)), 4, 7), None)]


def compared(seeds):
    """Each proved range, with the grade by exhaustive search."""
    for seed in seeds:
        model = layered(chance := random.Random(seed))
        if oracle.world(model, {})[-1]:
            groups, causes, product = random_groups(chance, model), oracle.causes(model), to_product(model)
            for by_party in (False, True):
                proof = prove_grades(product, groups, by_party=by_party)
                grades = check_grades(product, groups, proof, by_party=by_party)
                yield from zip(grades, oracle.grades(model, causes, groups, by_party), strict=True)


def test_sums_alone_give_true_bounds_and_often_exact_ones(no_clauses):
    exact = Counter()
    for grade, truth in compared(range(150)):
        assert grade.low <= truth <= grade.high
        exact[grade.low == grade.high] += 0 < truth < 1
    assert exact[True] > exact[False] > 0


def test_the_search_settles_what_sums_leave_open():
    assert all(grade.low == truth == grade.high for grade, truth in compared(range(150, 200)))


def graded(source, **options):
    model = read_model(source)
    groups = owners(model)
    proof = prove_grades(model, list(groups.values()), **options)
    return dict(zip(groups, check_grades(model, list(groups.values()), proof), strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_purchases_on_shared_orders(no_clauses, seed):
    """The largest orders are the cheapest cause. A purchase is in one only beside orders that fall one short."""
    source = sums.count(400, seed)
    sizes = sorted(Counter(each["equation"][1] for each in source["variables"][40:]).values(), reverse=True)
    orders = next(n for n in range(40) if sum(sizes[:n]) > 200)
    with_a_purchase = orders if sum(sizes[: orders - 1]) == 200 else orders + 1
    for owner, grade in graded(source).items():
        assert grade.low == grade.high == Fraction(1, with_a_purchase if owner.startswith("agent") else orders)


@pytest.mark.parametrize("size", [20, 31])
def test_a_debate(no_clauses, size):
    assert {grade[:2] for grade in graded(sums.debate(size)).values()} == {(Fraction(1, size - size // 2),) * 2}


def test_past_its_effort_the_search_goes_on_only_to_learn_whether_a_decisive_group_has_a_cause():
    source = sums.count(200, approved=True)
    decisive = owners(read_model(source))["agent 3"]
    assert {grade.low for grade in graded(source, effort=0).values()} == {0}
    grade = graded(source, effort=0, decisive=[decisive])["agent 3"]
    assert 0 < grade.low < grade.high < 1
