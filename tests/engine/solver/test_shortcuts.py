"""The engine's shortcuts, on models built to reach them: rewriting into trees, and weighted gates."""

import random

from hypothesis import given
from hypothesis import strategies as st

from audita_cert.solver import prove_grades
from audita_check.grades.check import check_grades
from tests.engine.solver import oracle
from tests.engine.solver.generate import to_product

SEEDS = st.integers(0, 2**48).map(random.Random)


def fan(chance):
    """Messages that cite one or two earlier ones, and a harm that needs any, all or some of a few."""
    model = [(True, "p0"), (True, "p1")]
    for position in range(2, chance.randint(5, 9)):
        cited = chance.sample(range(position), chance.choice([1, 1, 1, 2]))
        equation = ("sum", chance.choice([1, len(cited)]), [(1, each) for each in cited])
        model.append((chance.choice([equation, equation, equation, True]), f"p{position}"))
    cited = {each for equation, _ in model if equation is not True for _, each in equation[2]}
    inputs = [(1, each) for each in range(len(model)) if each not in cited or chance.random() < 0.15]
    if chance.random() < 0.3:
        inputs.append((1, ("not", chance.randrange(len(model)))))
    return [*model, (("sum", chance.choice([1, 1, 1, min(2, len(inputs) - 1) or 1]), inputs), None)]


def scales(chance):
    """A sum of weights that passed a limit, alone or beside another cause."""
    weights = [chance.randint(1, chance.choice([3, 20, 1000])) for _ in range(chance.randint(3, 9))]
    total = ("sum", chance.randint(1, sum(weights)), list(zip(weights, range(len(weights)), strict=True)))
    harm = chance.choice([total, ("sum", 1, [(1, total), (1, len(weights))])])
    return [*((True, f"p{n}") for n in range(len(weights) + 1)), (harm, None)]


def is_exact(chance, model):
    if oracle.world(model, {})[-1]:
        candidates = range(len(model) - 1)
        for groups in [frozenset([n]) for n in candidates], [frozenset(chance.sample(candidates, 2)) for _ in range(2)]:
            grades = check_grades(to_product(model), groups, prove_grades(to_product(model), groups))
            truths = oracle.grades(model, oracle.causes(model), groups)
            assert [(grade.low, grade.high) for grade in grades] == list(zip(truths, truths, strict=True))


@given(SEEDS)
def test_messages_that_fan_out_and_in(chance):
    is_exact(chance, fan(chance))


@given(SEEDS)
def test_weighted_sums(chance):
    is_exact(chance, scales(chance))


def test_a_long_sum_needs_no_search():
    chance = random.Random(0)
    terms = [(chance.randint(1, 10**6), n) for n in range(200)]
    limit = sum(weight for weight, _ in terms) // 2
    model = to_product([*((True, f"p{n}") for n in range(200)), (("sum", limit, terms), None)])
    groups = [frozenset([n]) for n in range(200)]
    grades = check_grades(model, groups, prove_grades(model, groups, effort=0))
    assert all(grade.low == grade.high > 0 for grade in grades)
    assert len({grade.low for grade in grades}) == 2
