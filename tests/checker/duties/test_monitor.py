"""Past-time duties agree with reelay, a monitor for metric temporal logic that shares nothing with Audita.

At each second the holder receives one reading of `p` and `q`, and then acts. The duty forbids acting when a formula
holds, so its breaches must be the steps at which the monitor says true.
"""

import random

import pytest

from audita_check.encoding import SECOND
from audita_check.registry.declarations import read_registry
from audita_dsl import compile_registry
from audita_dsl.evaluation.memory_log import Sketch
from audita_dsl.evaluation.occasions import tally
from tests.dsl.generate import CASES

reelay = pytest.importorskip("reelay", reason="reelay has no wheel for this platform")

HEADER = """
registry monitored
roles actor, sensor
message r by sensor { p: bool, q: bool }
message act by actor
duty rule { actor must not send m: act when %s }
"""
BOUNDS = [(0, 1), (0, 2), (0, 5), (1, 3), (2, 2), (3, 7)]
"""Never [0:0], which reelay reads as no bound."""


def forms():
    """Each is a condition in the duty language, and the same in reelay's."""
    yield "exists x: r received where x.p", "once {p}"
    yield "every x: r received satisfies x.p", "historically {p}"
    yield "latest x: r received satisfies x.p", "{p}"
    yield "no x: r received where (not x.p) since y: r received where y.q", "{p} since {q}"
    for low, high in BOUNDS:
        span, aged = f"[{low}:{high}]", f"now - y.seen >= {low} s"
        yield f"exists y: r received within {high} s where {aged} and y.p", f"once{span} {{p}}"
        yield f"every y: r received within {high} s where {aged} satisfies y.p", f"historically{span} {{p}}"
        since = f"no x: r received where (not x.p) since y: r received within {high} s where {aged} and y.q"
        yield since, f"{{p}} since{span} {{q}}"
    for period in (1, 2, 5):
        # Unlike `historically`, `held` is false until there are readings for the whole period.
        held = f"held x: r received for {period} s satisfies x.p"
        yield held, f"(historically[0:{period}] {{p}}) and (once[{period}:{period}] {{p}})"


def formula(chance, depth):
    """A nested formula: as reelay writes it, and as a function from a reading's variable to a condition on it."""
    op = chance.choice(["not", "and", "or", "once", "historically", "since", "since"]) if depth else "atom"
    if op == "atom":
        atom = chance.choice("pq")
        return f"{{{atom}}}", lambda at: f"{at}.{atom}"
    (first, a), (second, b) = formula(chance, depth - 1), formula(chance, chance.randrange(depth))
    if op == "not":
        return f"(not {first})", lambda at: f"(not {a(at)})"
    if op in ("and", "or"):
        return f"({first} {op} {second})", lambda at: f"({a(at)} {op} {b(at)})"
    bound = chance.choice([None, None, *BOUNDS])

    def condition(at):
        y, z = f"{at}y", f"{at}z"
        past = f"{y}: r received where {at}.seen - {y}.seen >= {bound[0] if bound else 0} s"
        past += f" and {at}.seen - {y}.seen <= {bound[1]} s" if bound else ""
        if op == "since":
            unbroken = f"every {z}: r received after {y} where not {at} before {z} satisfies {a(z)}"
            return f"(exists {past} and {b(y)} and {unbroken})"
        return f"(exists {past} and {a(y)})" if op == "once" else f"(every {past} satisfies {a(y)})"

    span = f"[{bound[0]}:{bound[1]}]" if bound else ""
    return f"({first} since{span} {second})" if op == "since" else f"({op}{span} {first})", condition


def compare(condition, pattern, chance, traces, length):
    registry, seen = read_registry(compile_registry(HEADER % condition)), set()
    for _ in range(traces):
        rates = {name: chance.choice([0.1, 0.5, 0.9]) for name in "pq"}
        trace = [{name: chance.random() < rate for name, rate in rates.items()} for _ in range(length)]
        monitor = reelay.discrete_timed_monitor(pattern=pattern, condense=False)
        expected = [monitor.update(step)["value"] for step in trace]
        sketch = Sketch(registry, {"me": ["actor"], "probe": ["sensor"]})
        for second, step in enumerate(trace):
            sketch.receive(second * SECOND, "me", sketch.send(second * SECOND, "probe", "r", step, ["me"]))
            sketch.send(second * SECOND, "me", "act", {})
        assert [case.breached for case in tally(sketch.evidence).cases["rule"]] == expected, (pattern, trace)
        seen |= set(expected)
    return seen


@pytest.mark.parametrize(("condition", "pattern"), list(forms()), ids=[pattern for _, pattern in forms()])
def test_each_form_agrees(condition, pattern):
    assert compare(condition, pattern, random.Random(pattern), max(8, CASES // 6), 25) == {True, False}


def test_nested_formulas_agree():
    mixed = 0
    for seed in range(CASES):
        pattern, condition = formula(chance := random.Random(seed), chance.choice([1, 2, 2, 3]))
        mixed += len(compare(f"latest x: r received satisfies {condition('x')}", pattern, chance, 1, 12)) == 2
    assert mixed > CASES // 4
