"""Each construct, compiled and then run by the checker, against its meaning written plainly in Python."""

from fractions import Fraction
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audita_check.duties.evaluate import Evaluator
from audita_check.duties.fast import FastEvaluator
from audita_dsl import compile_registry
from tests.dsl.registries import forbidding, judged


class Event(NamedTuple):
    index: int
    seen: int
    kind: str
    zone: str
    n: int
    ok: bool
    age: int


def events_of(steps):
    times = accumulate(step[0] for step in steps)
    return [Event(index, 100 + time, *step[1:]) for index, (time, step) in enumerate(zip(times, steps, strict=True))]


STEP = st.tuples(
    st.integers(0, 2),
    st.sampled_from(["order", "undo", "act", "order"]),
    st.sampled_from("AAB"),
    st.integers(-2, 2),
    st.booleans(),
    st.integers(0, 3),
)
TRACES = st.lists(STEP, min_size=6, max_size=16).map(events_of)


class Plain(FastEvaluator):
    """What a holder needs of the fast evaluator, with every value from the plain one."""

    total, last_picks = Evaluator.total, Evaluator.last_picks


def run(core, trace, withheld=(), evaluator=None):
    def fields(e):
        known = {"zone": e.zone, "n": Fraction(e.n)} | ({} if e.kind == "undo" else {"ok": e.ok})
        return {} if e.index in withheld else known

    return judged(core, [(e.seen, e.kind, fields(e), e.age) for e in trace], evaluator)[0]


def here(kind, m, past):
    return [e for e in past if e.kind == kind and e.zone == m.zone]


def since(m, past):
    return any(all(u.index < o.index for u in here("undo", m, past)) for o in here("order", m, past))


def held(m, past):
    orders = here("order", m, past)
    old = [o for o in orders if o.seen <= m.seen - 2]
    return bool(old) and all(o.ok for o in orders if o.index >= old[-1].index)


ORDERS = "o: order received where o.zone == m.zone"
MEANINGS = {
    f"no u: undo received where u.zone == m.zone since {ORDERS}": since,
    "held o: order received for 2 s where o.zone == m.zone satisfies o.ok": held,
    f"every {ORDERS} satisfies o.ok": lambda m, past: all(o.ok for o in here("order", m, past)),
    f"latest {ORDERS} satisfies o.ok": lambda m, past: any(o.ok for o in here("order", m, past)[-1:]),
    f"latest(o.n for {ORDERS} else 1) > m.n": lambda m, past: [1, *(o.n for o in here("order", m, past))][-1] > m.n,
    f"min(o.n for {ORDERS} else 1) >= m.n": lambda m, p: min((o.n for o in here("order", m, p)), default=1) >= m.n,
    f"max(o.n for {ORDERS} else -1) <= m.n": lambda m, p: max((o.n for o in here("order", m, p)), default=-1) <= m.n,
    "sum(x.n for x: act sent where x.zone == m.zone) > 0": lambda m, p: sum(x.n for x in here("act", m, p)) > 0,
    "count(o: order received within 2000 ms) != 1": lambda m, past: (
        sum(e.kind == "order" and m.seen - e.seen <= 2 for e in past) != 1
    ),
    "exists o: order received where now - o.time > 0.05 min": lambda m, past: any(
        e.kind == "order" and m.seen - (e.seen - e.age) > 3 for e in past
    ),
    "m.ok implies abs(m.n) > 1": lambda m, past: not m.ok or abs(m.n) > 1,
    "(if m.ok then min(m.n, 1) else max(-m.n, 0)) / 2 * 4 == 2": lambda m, past: (
        (min(m.n, 1) if m.ok else max(-m.n, 0)) == 1
    ),
    "m.ok or m.n > 0 and not m.n - 1 - 1 in [0, 5]": lambda m, past: m.ok or (m.n > 0 and m.n != 2),
}


@cache
def compiled(text):
    return compile_registry(forbidding(text))


@given(trace=TRACES)
def test_each_construct_means_what_the_reference_says(trace):
    for text, meaning in MEANINGS.items():
        expected = [meaning(m, trace[: m.index]) for m in trace if m.kind == "act"]
        assert run(compiled(text), trace) == expected, text


def unanswered(link, after=""):
    return f"exists {ORDERS} and not exists u: undo received {after} where {link}"


PAIRED = [
    unanswered("u.zone == m.zone and u.time > o.time"),
    unanswered("u.zone == o.zone and u.time >= o.time"),
    unanswered("u.zone == m.zone and o.n + m.n > u.n"),
    unanswered("u.seen <= o.seen"),
    unanswered("u.zone == o.zone", "after o"),
    unanswered("o before u and u.n > 0"),
    f"every {ORDERS} and o.ok satisfies exists u: undo received where u.time > o.time",
    unanswered("u.n == o.n and u.time > o.time"),
    unanswered("u.time > o.time or u.n > 0"),
    unanswered("u.time > o.time", "after o"),
    unanswered("u.n * o.n > 0"),
    unanswered("u.n > o.n and u.time > o.time"),
    unanswered("u before o"),
]


@given(trace=TRACES, withheld=st.sets(st.integers(0, 15), max_size=3))
def test_pairing_messages_gives_the_same_answers_without_shortcuts(trace, withheld):
    quick = [run(compiled(text), trace, withheld) for text in PAIRED]
    assert [run(compiled(text), trace, withheld, Plain) for text in PAIRED] == quick


def steps(core, rounds, evaluator=None):
    cycle = [("order", {"zone": "A", "ok": True}), ("undo", {"zone": "A"}), ("act", {"zone": "A"})]
    return judged(core, [(at, *cycle[at % 3]) for at in range(3 * rounds)], evaluator)[1]


@pytest.mark.parametrize("text", [PAIRED[0], PAIRED[1], PAIRED[4], *list(MEANINGS)[:4]])
def test_work_grows_in_step_with_the_log(text):
    assert steps(compiled(text), 200) <= 11 * steps(compiled(text), 20)


def test_without_shortcuts_it_would_not():
    assert steps(compiled(PAIRED[0]), 50, Plain) > 50 * steps(compiled(PAIRED[0]), 5, Plain)
