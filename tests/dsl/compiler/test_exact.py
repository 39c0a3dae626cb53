"""Roots and quotients, held against decimal arithmetic with sixty digits."""

import math
import operator
import random
from decimal import Decimal, localcontext
from fractions import Fraction

import pytest

from audita_dsl import compile_registry
from tests.dsl.registries import condition, forbidding, found, judged

NUMBERS = """registry test
roles robot, boss
message act by robot { a: number, b: number, c: number }
duty rule { robot must not send m: act when %s }
"""
RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq}
FORMULAS = [
    "a / b",
    "a / b + c / b - a",
    "c * (a / b)",
    "sqrt(a * a + b * b)",
    "sqrt(a) * b - c",
    "sqrt(a) - sqrt(b)",
    "sqrt(a * a + b * b) / c",
    "c / sqrt(a * a + 1)",
    "sqrt(a + sqrt(b))",
    "abs(a / b)",
    "min(a / b, sqrt(c))",
]


def holds(text, *rows):
    events = [(n, "act", dict(zip("abc", map(Fraction, row), strict=True))) for n, row in enumerate(rows)]
    for name in "abc":
        text = (
            text.replace(f"{name} ", f"m.{name} ").replace(f"{name})", f"m.{name})").replace(f"{name},", f"m.{name},")
        )
    return judged(compile_registry(NUMBERS % text), events)[0]


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_comparison_gives_what_arithmetic_does(formula):
    chance = random.Random(formula)
    rows = [[chance.choice([-4, -3, -1, 1, 2, 3, 4, 9]) for _ in "abc"] for _ in range(40)]
    with localcontext(prec=60):
        names = {"sqrt": lambda number: max(number, Decimal(0)).sqrt()}
        values = [round(eval(formula, names | dict(zip("abc", map(Decimal, row), strict=True))), 40) for row in rows]
    for (relation, compare), bound in zip(RELATIONS.items(), (1, 2, -1, 0, 1), strict=True):
        assert holds(f"{formula} {relation} {bound}", *rows) == [compare(value, bound) for value in values], relation


def test_a_quotient_by_zero_is_endless():
    rows, values = [(5, 0, 0), (-5, 0, 0), (0, 0, 0)], [math.inf, -math.inf, math.nan]
    for formula in ("a / b", "a / b + a / b - 1"):
        for relation, compare in RELATIONS.items():
            assert holds(f"{formula} {relation} 2", *rows) == [compare(value, 2) for value in values], relation


def test_a_distance_is_sealed_as_its_square():
    x, n = ["field", "m", "n"], ["number", "9"]
    assert condition("sqrt(m.n * m.n) < 3") == ["<", ["*", x, x], n]


@pytest.mark.parametrize(("speed", "close"), [("0", False), ("0.25", False), ("0.26", True)])
def test_a_time_to_collision_keeps_its_units(speed, close):
    text = forbidding("sqrt(300 mm * 0.3 m + side * side) / m.speed < 2 s", "let side = 40 cm")
    assert judged(compile_registry(text), [(0, "act", {"speed": Fraction(speed)})])[0] == [close]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("sqrt(m.speed) < 1", "no square root"),
        ("sum(x.n / m.n for x: act sent) < 1", "only in a comparison"),
        ("sqrt(m.n) in [1, 2]", "only in a comparison"),
        (" + ".join(f"sqrt(m.n + {n})" for n in range(4)) + " < 1", "too many"),
        ("1 / m.n < 1 / (m.n + 1)", "only one thing"),
        ("sqrt(1 / m.n) < 1", "only one thing"),
    ],
)
def test_what_cannot_be_exact_is_refused(text, says):
    assert says in found(forbidding(text), "error")[0][1]


def test_a_harm_can_read_a_mean():
    mean = "sum(x.n for x: act) / count(x: act) > 2"
    assert compile_registry(forbidding("true", f"harm high {{ reported by o: order window 1 s when {mean} }}"))
