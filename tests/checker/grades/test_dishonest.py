"""A prover that lies is rejected for the right rule, and no edit of a proof gives a false bound."""

import copy
import json
import random
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audita_cert.solver import prove_grades
from audita_check import check
from audita_check.budget import proof_budget
from audita_check.certificates.claim import claim_of
from audita_check.certificates.model import grade_model
from audita_check.errors import Rejected
from audita_check.grades.check import check_grades
from audita_check.grades.circuit import flip, hold
from audita_check.grades.model import owners
from audita_check.grades.model_file import read_model
from bench import families
from tests.engine.solver import oracle
from tests.engine.solver.generate import random_model, to_product
from tests.support import EXAMPLES

ROCKS = json.loads((EXAMPLES / "models/rock-throwing.json").read_text())
SUZY, BILLY, BILLY_HITS = 0, 1, 3


def certify(source):
    model = read_model(source)
    proof = prove_grades(model, list(owners(model).values()))
    claim = claim_of(grade_model(source, model, proof))
    return {"format": "audita-certificate/1", "kind": "model", "claim": claim, "model": source, "proof": proof}


def broken_rule(certificate):
    with pytest.raises(Rejected) as caught:
        check(json.dumps(certificate).encode())
    return caught.value.rule


@pytest.fixture
def rocks():
    certificate = certify(copy.deepcopy(ROCKS))
    assert check(json.dumps(certificate).encode())["grades"] == {"suzy": "1/2", "billy": "0"}
    return certificate


@pytest.mark.parametrize("grades", [{"suzy": "1"}, {"suzy": "1/3"}, {"suzy": "0"}, {"billy": "1/2"}, {"eve": "1"}])
def test_a_claim_that_the_proof_does_not_give(rocks, grades):
    rocks["claim"]["grades"] |= grades
    assert broken_rule(rocks) == "M11"


def test_a_grade_too_high_by_leaving_out_what_is_held(rocks):
    rocks["claim"]["grades"]["suzy"] = "1"
    rocks["proof"]["causes"] = [{"flip": [SUZY], "hold": []}]
    assert broken_rule(rocks) == "P20"
    rocks["proof"] |= {"alone": [SUZY], "causes": [], "steps": []}
    assert broken_rule(rocks) == "P20"


def test_a_grade_too_low_by_overcharging_in_the_ledger():
    certificate = certify(families.redundancy(2)[0])
    certificate["claim"]["grades"] = {"x0": "0", "x1": "0"}
    certificate["proof"] |= {"causes": [], "steps": [["clause", [-1], [1, 2, 3]]]}
    assert broken_rule(certificate) == "P13"
    certificate["proof"]["steps"] = [["sum", 3, [2, 4, 8, -1], [1, 1, 1, 1], 1, [2, 3], []]]
    assert broken_rule(certificate) == "P14"
    certificate["proof"]["steps"] = [["open", 1, 0], ["shift", [2, 3, 1], [9, 9, 18]], ["close"]]
    assert broken_rule(certificate) == "M11"


def test_a_cause_that_is_not_minimal(rocks):
    rocks["claim"]["grades"]["billy"] = "1/2"
    rocks["proof"]["causes"].append({"flip": [SUZY, BILLY], "hold": []})
    assert broken_rule(rocks) == "P21"


def test_a_cause_that_is_minimal_only_against_dropping_one():
    """Flipping a alone defeats, and so does flipping all three, but no pair does."""
    a_only, all_three = ["and", ["not", "a"], "b", "c"], ["and", ["not", "a"], ["not", "b"], ["not", "c"]]
    variables = [{"name": name, "equation": True, "owner": name} for name in "abc"]
    certificate = certify({"variables": variables, "outcome": ["not", ["or", a_only, all_three]]})
    certificate["proof"] |= {"alone": [], "causes": [{"flip": [0, 1, 2], "hold": []}], "steps": []}
    assert broken_rule(certificate) == "P21"


def test_a_truncated_proof(rocks):
    steps = rocks["proof"]["steps"]
    rules = {broken_rule(rocks | {"proof": rocks["proof"] | {"steps": steps[:size]}}) for size in range(len(steps))}
    assert rules == {"P18", "M11"}


def test_a_swapped_model(rocks):
    rocks["model"]["variables"][SUZY]["owner"] = "eve"
    assert broken_rule(rocks) == "M11"


def test_bounds_passed_off_as_grades(rocks):
    rocks["proof"]["steps"] = []
    assert broken_rule(rocks) == "M11"
    rocks["claim"] |= {"grades": {}, "bounds": {"suzy": ["1/2", "1"], "billy": ["0", "1"]}}
    assert broken_rule(rocks) == "M11"
    rocks["claim"]["tight"] = False
    assert check(json.dumps(rocks).encode())["grades"] == {}


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        ({"version": 2}, "P1"),
        ({"version": True}, "P1"),
        ({"alone": [9]}, "P1"),
        ({"alone": [-1]}, "P1"),
        ({"causes": [{"flip": [0, 0], "hold": [3]}]}, "P1"),
        ({"causes": [{"flip": [], "hold": [BILLY_HITS]}]}, "P20"),
        ({"causes": [{"flip": [2], "hold": [BILLY_HITS]}]}, "P21"),
        ({"alone": [4]}, "P20"),
        ({"steps": ["close"]}, "P9"),
        ({"steps": [["assume", [-2]]]}, "P9"),
        ({"steps": [["clause", [True], [0]]]}, "P9"),
        ({"steps": [["gate", 0, [2], []]]}, "P9"),
        ({"steps": [["gate", 2, [2], []]]}, "P9"),
        ({"steps": [["sum", 1, [2], [], -1, [0], []]]}, "P9"),
        ({"steps": [["open", 1, 0], ["shift", [1], [-1]], ["close"]]}, "P9"),
        ({"steps": [["gate", 1, [999], []]]}, "P10"),
        ({"steps": [["clause", [0], [0]]]}, "P10"),
        ({"steps": [["clause", [2], [-1]]]}, "P10"),
        ({"steps": [["without", [hold(BILLY_HITS)]]]}, "P11"),
        ({"steps": [["only", [], [flip(SUZY)]]]}, "P11"),
        ({"steps": [["core", 0]]}, "P15"),
        ({"steps": [["open", flip(BILLY), 0], ["open", flip(SUZY), 0]]}, "P17"),
        ({"steps": [["shift", [1], []]]}, "P18"),
        ({"steps": [["close"]]}, "P18"),
    ],
    ids=str,
)
def test_each_rule_of_a_proof(rocks, change, rule):
    rocks["proof"] |= change
    assert broken_rule(rocks) == rule


def test_a_short_proof_cannot_ask_for_unbounded_work():
    model = read_model(families.redundancy(300)[0])
    proof = {"version": 1, "alone": [], "causes": [], "steps": [["only", [], []]] * 1000}
    with pytest.raises(Rejected, match="P2:"):
        check_grades(model, [], proof, budget=proof_budget(1_000_000))


def mutate(chance, proof):
    lists, stack = [], list(proof.values())
    while stack:
        if isinstance(node := stack.pop(), list | dict):
            stack += node.values() if isinstance(node, dict) else node
            lists += [node] * (isinstance(node, list))
    target = chance.choice(lists)
    place = chance.randrange(len(target) + 1)
    old = target[place] if place < len(target) else 0
    near = [old + 1, old - 1, -old, old * 9, old + 2] if type(old) is int else [copy.deepcopy(old)]
    junk = chance.choice([None, "open", [], {}, True, 2**53 - 1, 1.5])
    target[place : place + chance.randint(0, 1)] = chance.choice([[], [junk], *([value] for value in near)])


def invent(chance, proof, atoms):
    """A step that is well formed, and often valid, but that no honest prover would take."""

    def some(*span):
        return [chance.randint(*span) for _ in range(chance.randint(0, 3))]

    fact, selectors = chance.randint(0, 25), sorted({2 * atom for atom in some(1, 4)})
    lits = [atom * chance.choice([1, -1]) for atom in some(1, atoms)]
    proof["steps"] += chance.choice(
        [
            [["without", selectors]],
            [["only", selectors, []]],
            [["core", fact]],
            [["split", some(0, 40)]],
            [["clause", lits, some(0, 40)]],
            [["sum", chance.randint(1, 2), lits, [], chance.randint(1, 3), some(0, 40), []]],
            [["open", chance.choice([1, *lits]), 0], ["shift", some(0, 40), []], ["close"]],
        ]
    )


@given(st.integers(0, 2**48).map(random.Random))
def test_whatever_is_accepted_is_true(chance):
    model = random_model(chance)
    groups = [frozenset([position]) for position, (_, owner) in enumerate(model) if owner is not None]
    by_party, product = chance.random() < 0.3, to_product(model)
    truths = oracle.grades(model, oracle.causes(model), groups, by_party)
    proof = prove_grades(product, groups, by_party=by_party)
    for _ in range(60):
        edited = copy.deepcopy(proof)
        if chance.random() < 0.5:
            mutate(chance, edited)
        else:
            invent(chance, edited, 2 * len(model) + 8)
        try:
            grades = check_grades(product, groups, edited, by_party=by_party)
        except Rejected:
            continue
        assert all(grade.low <= truth <= grade.high <= Fraction(1) for grade, truth in zip(grades, truths, strict=True))
        proof = edited
