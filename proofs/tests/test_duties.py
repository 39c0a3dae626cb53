"""The Python evaluator gives what the proved one does, on random registries and logs."""

import os
from collections import Counter
from random import Random

import pytest

from audita_cert import Agent, PrivateKey
from audita_check.budget import evaluation_budget
from audita_check.duties.breaches import Span, cases, holders
from audita_check.duties.evaluate import Instant, Scope, Seen
from audita_check.registry.declarations import Obligation
from audita_check.registry.expressions import NOW, Context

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
        window = [message for message in evidence.messages.values() if start <= message.times.recorded <= end]
        found = _same_cases(lean, evidence, Span(start, end, window, evidence.last), f"seed {seed}")
        seen.update((_sort(case.duty), case.breached) for case in found)
    print(f"{LOGS} logs, {seen.total()} cases: {dict(seen)}")
    assert len(seen) == 3 * 3
    assert min(seen.values()) >= LOGS // 4


def _same_cases(lean, evidence, span, label):
    found = cases(holders(evidence, evaluation_budget()), span)
    ours = Counter((case.holder, *[*export.case_name(evidence, case).values()][:4], case.breached) for case in found)
    window = [message.id for message in span.messages]
    proved = Counter(map(tuple, lean("cases", **export.log(evidence), start=span.start, stop=span.end, window=window)))
    assert not ours - proved, label
    # Python lists no obligation that did not arise, and no period after one is over.
    assert all(period and breached is False for *_, period, breached in proved - ours), label
    return found


def _sort(duty):
    return ("triggered" if duty.trigger else "recurring") if isinstance(duty, Obligation) else "prohibition"


TO_WHOEVER_IS_NAMED = {
    "trigger": {"var": "t", "from": "sent", "kind": "call", "where": ["not", ["field", "t", "ok"]]},
    "kind": "reply",
    "to": ["principal", ["field", "t", "who"]],
    "unless": ["in", ["text", "bob"], ["to", "m"]],
}
STARTED_ON_ONE_CLOCK = {"where": ["or", ["field", "m", "ok"], ["<", ["time", "m"], ["number", "5"]]]}


@pytest.mark.parametrize(
    ("terms", "hidden", "whole"), [(TO_WHOEVER_IS_NAMED, "who", [True]), (STARTED_ON_ONE_CLOCK, "ok", [None])]
)
def test_withholding_a_field_settles_nothing(lean, tmp_path, terms, hidden, whole):
    """Two corners that random logs seldom reach."""
    duty = {"type": "obligation", "text": "", "role": "pilot", "guards": None, "var": "m", "kind": "call"}
    duty |= {"trigger": None, "fields": {}, "where": True, "to": None, "within": "2", "unless": False} | terms
    times = [0, 0]

    def play(log, operator):
        revision, key = operator.revise(registries.registry(Random(0)) | {"duties": {"only": duty}}), PrivateKey()
        operator.enroll("ann", "pilot", key.public)
        operator.enroll("bob", "tower", PrivateKey().public)
        ann = Agent(log, "ann", key, clock=lambda: times[1] * logs.TICK)
        ann.accept(revision)
        for times[:], ok in [((10, 1), False), ((14, 14), True)]:
            ann.send("call", {"ok": ok, "who": "ann", "size": 0, "at": "1970-01-01T00:00:00Z", "tags": [], "sizes": []})
        times[0] = 40

    evidence = logs.verified(tmp_path / "record", play, lambda: times[0] * logs.TICK)
    first, span = next(iter(evidence.messages.values())), Span(0, 30 * logs.TICK, [], evidence.last)
    assert [case.breached for case in _same_cases(lean, evidence, span, "whole") if case.message is first] == whole
    first.fields = {field: shown for field, shown in first.fields.items() if field.name != hidden}
    assert [case.breached for case in _same_cases(lean, evidence, span, "withheld") if case.message is first] == [None]


def test_every_expression_has_the_same_value(lean, tmp_path):
    known, unknown = Counter(), Counter()
    for seed in range(LOGS):
        rng = Random(f"values {seed}")
        evidence = logs.evidence(rng, tmp_path / str(seed))
        messages, everyone = list(evidence.messages.values()), holders(evidence, evaluation_budget())
        probes, ours = [], []
        for _ in range(24 if messages else 0):
            place, sort = registries.place_of_message(rng), rng.choice(["bool", "number", *registries.TYPES])
            term = place.search() if rng.random() < 0.3 else place.term(sort, rng.choice([0, 1, 3, 3, 3]))
            # One node serves several messages, as a duty's does, so that what it remembers is tested too.
            first = rng.choice(messages)
            node = _read(term, first)
            for number, message in enumerate(messages):
                if (message.kind, message.revision) == (first.kind, first.revision):
                    probes.append({"message": number, "term": term})
                    holder = everyone[message.author]
                    scopes = holder.scopes + (holder.wary or holder.scopes)
                    ours.append([_value(scope, node, message) for scope in scopes])
        for probe, our, proved in zip(probes, ours, lean("values", **export.log(evidence), probes=probes), strict=True):
            assert our == proved, f"seed {seed}: {probe}"
            (unknown if our[0] is None else known)[type(probe["term"]) is list and probe["term"][0]] += 1
    print(f"{LOGS} logs, {known.total()} known and {unknown.total()} unknown values")
    assert known.keys() >= OPERATORS - {"var"}  # That one stands only inside a binder.
    assert unknown.keys() >= {"field", "and", "or", "if", "==", "exists", "count", "sum", "max", "last"}


def test_a_wary_value_holds_whenever_the_messages_arrived(tmp_path):
    """Lean does not prove this. Each presumed message is given a time of arrival, and the plain reading is made."""
    seen = Counter()
    for seed in range(LOGS):
        rng = Random(f"arrivals {seed}")
        evidence = logs.evidence(rng, tmp_path / str(seed))
        everyone = holders(evidence, evaluation_budget())
        for message in evidence.messages.values():
            for wary in everyone[message.author].wary:
                worlds = [_arrived(wary, rng) for _ in range(6)]
                for _ in range(4):
                    place = registries.place_of_message(rng)
                    node = _read(place.search() if rng.random() < 0.7 else place.term("number", 3), message)
                    known, found = _value(wary, node, message), [_value(world, node, message) for world in worlds]
                    assert known is None or all(each == known for each in found), f"seed {seed}"
                    seen["known" if known is not None else "same" if found.count(found[0]) == 6 else "varies"] += 1
    print(dict(seen))
    assert min(seen["known"], seen["varies"]) >= LOGS // 4


def _arrived(wary, rng):
    def arrival(seen):
        if not seen.earliest:
            return seen
        between = (
            rng.randrange(max(seen.earliest[0], -9 * logs.TICK), seen.moment[0] + 1, logs.TICK // 2),
            rng.uniform(0, 60),
        )
        moment = rng.choice(
            [max(seen.earliest, (-9 * logs.TICK, 0)), seen.moment, max(seen.earliest, min(between, seen.moment))]
        )
        return Seen(moment, seen.message)

    pools = {key: [seen for seen in pool if seen.sure or rng.random() < 0.5] for key, pool in wary.pools.items()}
    pools = {key: sorted(map(arrival, pool), key=lambda seen: seen.moment) for key, pool in pools.items()}
    return Scope(wary.evidence, evaluation_budget(), wary.clock, pools, wary.holder)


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
