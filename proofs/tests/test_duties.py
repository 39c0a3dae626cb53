"""The Python evaluator gives what the proved one does, on random registries and logs."""

import os
from collections import Counter
from random import Random

from audita_check.duties import Span, cases, holders
from audita_check.evaluate import Budget, Instant, Seen
from audita_check.expressions import NOW, Context
from audita_check.registry import Obligation

from . import export, logs, registries

LOGS = int(os.environ.get("AUDITA_CASES", "120"))
OPERATORS = {
    *("number", "text", "numbers", "texts", "var", "field", "author", "to", "time", "seen", "same", "cites", "before"),
    *("holder", "now", "not", "and", "or", "if", "==", "<", "<=", "+", "-", "*", "starts", "ends", "contains", "lower"),
    *("in", "exists", "count", "sum", "max", "last"),
}


def test_every_duty_has_the_same_breaches(lean, tmp_path):
    seen = Counter()
    for seed in range(LOGS):
        rng = Random(seed)
        evidence = logs.evidence(rng, tmp_path / str(seed))
        last = evidence.times[evidence.last]
        start, end = rng.choice([0, 0, 9]) * logs.TICK, last - rng.choice([0, 0, 1, 6]) * logs.TICK
        window = [message for message in evidence.messages.values() if start <= message.times[0] <= end]
        found = cases(holders(evidence, Budget()), Span(start, end, window, evidence.last))
        ours = Counter((c.holder, *[*export.case_name(evidence, c).values()][:4], c.breached) for c in found)
        answer = lean("cases", **export.log(evidence), start=start, stop=end, window=[m.id for m in window])
        proved = Counter(map(tuple, answer))
        assert not ours - proved, f"seed {seed}"
        # Python lists no obligation that did not arise, and no period after one that was met.
        assert all(period and breached is False for *_, period, breached in proved - ours), f"seed {seed}"
        seen.update((_sort(case.duty), case.breached) for case in found)
    print(f"{LOGS} logs, {seen.total()} cases: {dict(seen)}")
    assert len(seen) == 3 * 3
    assert min(seen.values()) >= LOGS // 4


def _sort(duty):
    return ("triggered" if duty.trigger else "recurring") if isinstance(duty, Obligation) else "prohibition"


def test_every_expression_has_the_same_value(lean, tmp_path):
    known, unknown = Counter(), Counter()
    for seed in range(LOGS):
        rng = Random(f"values {seed}")
        evidence = logs.evidence(rng, tmp_path / str(seed))
        messages, everyone = list(evidence.messages.values()), holders(evidence, Budget())
        probes, ours = [], []
        for _ in range(12 if messages else 0):
            term = registries.place_of_message(rng).term(rng.choice(["bool", "number", *registries.TYPES]), 3)
            # One node serves several messages, as a duty's does, so that what it remembers is tested too.
            first = rng.choice(messages)
            node = _read(term, first)
            for number, message in enumerate(messages):
                if (message.kind, message.revision) == (first.kind, first.revision):
                    probes.append({"message": number, "term": term})
                    ours.append([_value(scope, node, message) for scope in everyone[message.author].scopes])
        for probe, our, proved in zip(probes, ours, lean("values", **export.log(evidence), probes=probes), strict=True):
            assert our == proved, f"seed {seed}: {probe}"
            (unknown if our[0] is None else known)[type(probe["term"]) is list and probe["term"][0]] += 1
    print(f"{LOGS} logs, {known.total()} known and {unknown.total()} unknown values")
    assert known.keys() >= OPERATORS - {"var"}  # That one stands only inside a binder.
    assert unknown.keys() >= {"field", "and", "or", "if", "==", "exists", "count", "sum", "max", "last"}


def _read(term, message):
    registry = message.revision.registry
    kinds = {name: kind.fields for name, kind in registry.kinds.items()}
    context = Context(kinds, registry.tables, set(), (*registries.HISTORY, "cited"), in_duty=True)
    return context.bind("m", "held", message.kind).read(term)


def _value(scope, node, message):
    moment, cited = (
        (message.times[scope.clock], message.position),
        [scope.evidence.messages[id] for id in message.cites],
    )
    return export.value(scope.value(node, {"m": Seen(moment, message), NOW: Instant(moment, cited)}))
