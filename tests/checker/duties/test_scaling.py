"""The work of evaluating duties is linear in the log, and the shortcuts that make it so change no answer."""

import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import product

import pytest

from audita_check.budget import MAX_STEPS, evaluation_budget
from audita_check.duties.breaches import as_received
from audita_check.duties.evaluate import Evaluator
from audita_check.duties.events import NEVER, between
from audita_check.duties.fast import FastEvaluator
from audita_check.duties.ranges import Range
from audita_check.encoding import SECOND
from audita_check.record.governance import Times
from audita_check.record.statements import Message
from audita_dsl import compile_registry
from bench.duties import TARGET, WORKLOADS, evaluate, generate, subjects
from tests.checker.duties.histories import FIELDS, History, node_of, random_history, random_search
from tests.dsl.generate import CASES, SOURCE, Conditions


@pytest.mark.parametrize("doubt", [0, 0.02], ids=["prompt receipts", "late and lost receipts"])
@pytest.mark.parametrize("many", [False, True], ids=["few keys", "many keys"])
@pytest.mark.parametrize("workload", WORKLOADS)
def test_ten_times_the_messages_take_about_ten_times_the_steps(workload, many, doubt):
    """Steps are counted, not timed. The pause lets the short log fill a window of some minutes."""
    core, parts = subjects(workload)
    short, long = (generate(workload, core, size, many, doubt, pause=20) for size in (300, 3000))
    for name, part in parts.items():
        assert evaluate(long, part)[1] <= 1.5 * TARGET * evaluate(short, part)[1], name


def test_lost_messages_that_pass_the_same_test_are_read_as_one():
    """Each lost position names a zone of its own, and all that the duty asks is whether that is narrow."""
    core, parts = subjects("catalogue/robots")
    short, long = (generate("catalogue/robots", core, size, many=True, doubt=0.1, pause=20) for size in (300, 3000))
    assert evaluate(long, parts["slow_when_narrow"])[1] <= 1.5 * TARGET * evaluate(short, parts["slow_when_narrow"])[1]


@pytest.mark.parametrize("blur", [0, 0.5], ids=["exact times", "intervals"])
@pytest.mark.parametrize("fold", ["count(x: p sent {})", "sum(x.n for x: p sent {})"])
def test_a_sliding_count_or_sum_takes_no_more_steps_for_a_longer_window(fold, blur):
    """A message comes every 100 ms. Its time is known to within `blur` seconds."""
    acts = []
    for number in range(500):
        time, fields = number * SECOND // 10, {FIELDS["n"]: Fraction(number % 7), FIELDS["f"]: number % 3 > 0}
        message = Message(f"#{number}", "", number, Times(time, time), "", "p", (), (), fields, None)
        acts.append(replace(between(message, time, time + int(blur * SECOND)), sent=True))
    history, steps = History(acts), {}
    for window in (3, 25):
        when = fold.format(f"within {window} s where x.f")
        core = compile_registry(f"{SOURCE}duty rule {{ actor must not send m: p when {when} > 0 }}")
        node, fast = node_of(core["duties"]["rule"]["when"][2]), FastEvaluator(history, budget := evaluation_budget())
        values = [fast.value(node, history.judging(act)) for act in acts]
        assert values[-1] == Evaluator(history, evaluation_budget()).value(node, history.judging(acts[-1])) != 0
        steps[window] = MAX_STEPS - budget.left
    assert steps[25] < 1.5 * steps[3] < 150 * len(acts)


def nested(chance):
    """A search of the history that holds a further one, as in "a lock with no later unlock"."""
    make = Conditions(chance)
    outer, scope = make.binder({"m": "held"}, 1)
    inner, _ = make.binder({outer["var"]: "held"} if scope[outer["var"]] == "held" else scope, 1)
    part = chance.choice([["not", ["exists", inner]], ["exists", inner], ["<", ["count", inner], ["number", "2"]]])
    return ["exists", outer | {"where": ["and", outer["where"], part]}]


def by_hand():
    """Each of these would be wrong if a shortcut were taken too freely."""
    searches = [
        f"exists x: q {source} {limit} where x.f and not exists y: p received {inner} where y.k == x.k"
        for source, limit, inner in product(
            ["received", "sent"], ["", "after m", "after z"], ["", "within 1 s", "after x"]
        )
    ]
    searches += [
        f"exists x: q received where {key} and not exists y: p received where {link} and {order}"
        for key, link in [("x.k == m.k", "y.k == m.k"), ("x.f", "y.k == m.k"), ("x.f", "y.n < m.n and y.f")]
        for order in ["y.time > x.time", "y.n >= x.n", "y.n < x.n", "y.n > x.n + m.n"]
    ]
    searches += [
        f"{total}(x.n for x: q received where exists y: p received where y.k == x.k{default}) > 1"
        for total, default in [("sum", ""), ("max", " else 0")]
    ]
    searches += [
        f"{fold} x: q {source} within {window} s {where}) > 1"
        for fold, source, window, where in product(
            ["count(", "sum(x.n for"], ["received", "sent"], [1, 4], ["", "where x.f", "where x.n < m.n"]
        )
    ]
    for search in searches:
        when = f"latest z: p received satisfies {search}" if "after z" in search else search
        core = compile_registry(f"{SOURCE}duty rule {{ actor must not send m: p when {when} }}")
        when = core["duties"]["rule"]["when"]
        yield when[2] if when[0] == "<" else when  # The number itself shows more than a comparison with it.


def compared(expression, seed):
    """The value for each message and hole of a history. One fast evaluator gives them all, so that its caches fill.

    They are read in order, as an audit does, or shuffled. Some are also read with a message supposed, which must leave
    no trace.
    """
    chance, node = random.Random(seed), node_of(expression)
    history = random_history(chance, 40, chance.choice([0, 0.03, 0.1, 0.3]))
    fast, acts = FastEvaluator(history, evaluation_budget()), list(history.events("sent", "p"))
    for act in acts if seed % 4 else chance.sample(acts * 2, 2 * len(acts)):
        unsent = replace(chance.choice([each for each in history.all if not each.many]).message, id="supposed")
        for supposed in [None] if seed % 3 else [as_received(unsent), None]:
            plain = Evaluator(history, evaluation_budget(), supposed).value(node, history.judging(act))
            quick = (fast.supposing(supposed) if supposed else fast).value(node, history.judging(act))
            assert quick == plain, (seed, expression, act)
            yield plain


def test_the_fast_evaluator_gives_the_values_of_the_plain_one():
    expressions = [make(random.Random(seed)) for seed in range(4 * CASES) for make in (random_search, nested)]
    expressions += [*by_hand()] * (CASES // 15)
    values = [value for seed, expression in enumerate(expressions) for value in compared(expression, seed)]
    seen = Counter(value if value is None or isinstance(value, bool) else type(value) for value in values)
    assert min(seen[sort] for sort in (True, False, None, Range)) > CASES


@pytest.mark.parametrize("flags", [(True, False), (False, True)])
def test_an_unacknowledged_message_does_not_come_after_itself(flags):
    """Either of two may arrive first, so the flagged one may follow the other, and nothing flagged follows it."""

    def event(number, kind, flag, latest):
        time = number * SECOND
        message = Message(f"#{number}", "", number, Times(time, time), "", kind, (), (), {FIELDS["f"]: flag}, None)
        return between(message, time, latest)

    act = replace(event(3, "p", True, 3 * SECOND), sent=True)
    history = History([act, *(replace(event(n, "q", flag, NEVER), sure=False) for n, flag in enumerate(flags))])
    when = "count(x: q received where exists y: q received after x where y.f) > 0"
    core = compile_registry(f"{SOURCE}duty rule {{ actor must not send m: p when {when} }}")
    _, _, count = core["duties"]["rule"]["when"]
    assert FastEvaluator(history, evaluation_budget()).value(node_of(count), history.judging(act)) == Range(0, 1)
