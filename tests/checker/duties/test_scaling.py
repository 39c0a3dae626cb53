"""The work of evaluating duties is linear in the log, and the shortcuts that make it so change no answer."""

import random
from dataclasses import replace
from itertools import product

import pytest

from audita_check.budget import evaluation_budget
from audita_check.duties import shortcuts
from audita_check.duties.breaches import holders
from audita_check.registry.declarations import read_registry
from audita_dsl import compile_registry
from bench.duties import TARGET, WORKLOADS, evaluate, generate, subjects
from tests.dsl.generate import CASES, SOURCE, Conditions, condition, forbidding, random_log


@pytest.mark.parametrize("many", [False, True], ids=["few keys", "many keys"])
@pytest.mark.parametrize("workload", WORKLOADS)
def test_ten_times_the_messages_take_about_ten_times_the_steps(workload, many):
    """Steps are counted, not timed. On logs this short, a five-minute window is still filling, hence the slack."""
    core, parts = subjects(workload)
    short, long = (generate(workload, core, size, many) for size in (300, 3000))
    for name, part in parts.items():
        assert evaluate(long, part)[1] <= 1.5 * TARGET * evaluate(short, part)[1], name


def answers(core, seed):
    """Each message's verdict. Some logs are also judged with a message supposed, which must leave no trace."""
    chance = random.Random(seed)
    evidence = random_log(chance, read_registry(core), 30, unknown=0.05 * (seed % 2))
    everyone, messages = holders(evidence, evaluation_budget()), list(evidence.messages.values())
    found = []
    for message in messages:
        supposed = replace(chance.choice(messages), id="supposed", position=-1)
        for extra in [None] if seed % 3 else [supposed, None]:
            found += [(message.id, case.breached) for case in everyone[message.author].judge(message, extra)]
    return found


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
    for search in searches:
        when = f"latest z: p received satisfies {search}" if "after z" in search else search
        yield compile_registry(f"{SOURCE}duty rule {{ actor must not send m: p when {when} }}")


def test_shortcuts_change_no_answer(monkeypatch):
    cores = [forbidding(make(random.Random(seed))) for seed in range(CASES) for make in (condition, nested)]
    cores += [*by_hand()] * 4
    quick = [answers(core, seed) for seed, core in enumerate(cores)]
    monkeypatch.setattr(shortcuts, "_plan", lambda _: shortcuts.Plan([]))
    for seed, core in enumerate(cores):
        assert answers(core, seed) == quick[seed], core["duties"]
    assert {breached for each in quick for _, breached in each} == {True, False, None}
