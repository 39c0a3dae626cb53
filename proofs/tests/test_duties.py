"""The Python builds the same histories as the Lean definitions, and reads the same values and breaches in them."""

import json
import os
from collections import Counter
from random import Random
from typing import NamedTuple

from audita_check.budget import evaluation_budget
from audita_check.duties.breaches import Holder, Span, cases
from audita_check.duties.evaluate import Evaluator, Now
from audita_check.duties.links import Links
from audita_check.duties.timing import Timing
from audita_check.record.evidence import Evidence
from audita_check.registry.declarations import Obligation
from audita_check.registry.expressions import HISTORY, NOW, Context

from . import export, logs, registries

LOGS = 3 * int(os.environ.get("AUDITA_CASES", "120"))
OPERATORS = {
    *("number", "text", "numbers", "texts", "var", "field", "author", "to", "time", "seen", "same", "cites", "before"),
    *("holder", "now", "not", "and", "or", "if", "==", "<", "<=", "+", "-", "*", "starts", "ends", "contains", "lower"),
    *("in", "exists", "count", "sum", "max", "last"),
}


class Audit(NamedTuple):
    evidence: Evidence
    span: Span
    holders: dict
    request: dict


def _audit(rng, linked=0):
    evidence = logs.evidence(rng)
    for message in evidence.messages.values():
        message.linked = tuple(kind for kind in registries.KINDS if linked and rng.random() < linked)
    start, end = rng.choice([0, 0, 9]) * logs.TICK, evidence.times[evidence.last] - rng.choice([0, 1, 6]) * logs.TICK
    judged = [message for message in evidence.messages.values() if start <= message.times.recorded <= end]
    span = Span(start, end, judged + [each for each in evidence.unrecorded.values() if rng.random() < 0.5])
    span = span._replace(any_age=rng.random() < 0.2)
    unsettled, timing = [name for name in registries.NAMES if rng.random() < 0.2], Timing(evidence, until=end)
    links = Links(timing, evaluation_budget())
    holders = {name: Holder(name, links, settled=name not in unsettled) for name in timing.words}
    return Audit(evidence, span, holders, export.audit(evidence, span, unsettled))


def _in_any_order(items):
    return Counter(json.dumps(item, sort_keys=True) for item in items)


def _assert_same(ours, proved, label):
    ours, proved = _in_any_order(ours), _in_any_order(proved)
    assert not ours - proved and not proved - ours, f"{label}\nPython: {ours - proved}\nLean: {proved - ours}"


def test_both_histories_are_the_same(lean):
    seen = Counter()
    for seed in range(LOGS):
        audit = _audit(Random(f"histories {seed}"))
        revisions = audit.evidence.governance.revisions
        for holder, both in zip(audit.holders.values(), lean("histories", **audit.request), strict=True):
            for history, proved in zip((holder.own, holder.wide), both, strict=True):
                label = f"seed {seed}: {type(history).__name__} of {holder.name}"
                events = [each for way in HISTORY for kind in registries.KINDS for each in history.events(way, kind)]
                _assert_same(map(export.event, events), proved["events"], label)
                tenures = [
                    [revisions.index(each.revision), export.event(each.began), each.ended and export.event(each.ended)]
                    for each in history.tenures
                ]
                assert tenures == proved["tenures"], label
                seen.update(each.doubt for each in events)
    print(f"{LOGS} logs, {seen.total()} events: {dict(seen)}")
    assert len(seen) == 7  # No doubt, and each that an event can have.
    assert min(seen.values()) >= LOGS // 4


def test_every_duty_has_the_same_breaches(lean):
    seen = Counter()
    for seed in range(LOGS):
        audit = _audit(Random(seed))
        found = cases(audit.holders, audit.span)
        _assert_same(map(export.case, found), lean("cases", **audit.request), f"seed {seed}")
        seen.update((_sort(case.duty), case.breached) for case in found)
    print(f"{LOGS} logs, {seen.total()} cases: {dict(seen)}")
    assert len(seen) == 3 * 3
    assert min(seen.values()) >= LOGS // 4


def _sort(duty):
    return ("triggered" if duty.trigger else "recurring") if isinstance(duty, Obligation) else "prohibition"


def test_every_expression_has_the_same_value(lean):
    """In both histories, by the plain evaluator and by the fast one."""
    known, ranged, unknown = Counter(), Counter(), Counter()
    for seed in range(LOGS // 2):
        rng = Random(f"values {seed}")
        audit, probes, ours = _audit(rng, linked=0.1), [], []
        messages = list(audit.evidence.messages.values())
        for holder in audit.holders.values():
            holder.in_wide.links = None  # What a link gives is not defined in Lean, where it is always unknown.
        for _ in range(24):
            place, sort = registries.place_of_message(rng), rng.choice(["bool", "number", *registries.TYPES])
            term = place.search() if rng.random() < 0.3 else place.term(sort, rng.choice([0, 1, 3, 3, 3]))
            # One node serves several messages, as a duty's does, so that what it remembers is tested too.
            first = rng.choice(messages)
            node = _read(term, first)
            for message in messages:
                if (message.kind, message.revision) == (first.kind, first.revision):
                    probes.append({"message": message.id, "term": term})
                    ours.append([*_values(audit.holders[message.author], node, message)])
        for probe, our, proved in zip(probes, ours, lean("values", **audit.request, probes=probes), strict=True):
            assert our == [(each, each) for each in proved], f"seed {seed}: {probe}"
            for each in proved:
                counts = unknown if each is None else ranged if isinstance(each, dict) else known
                counts[type(probe["term"]) is list and probe["term"][0]] += 1
    print(f"{known.total()} known values, {ranged.total()} ranges and {unknown.total()} unknown")
    assert known.keys() >= OPERATORS - {"var"}  # That one stands only inside a binder.
    assert ranged.keys() >= {"now", "time", "+", "-", "*", "count", "sum", "max", "last"}
    assert unknown.keys() >= {"field", "and", "or", "if", "==", "exists", "sum", "max", "last"}


def _read(term, message):
    registry = message.revision.registry
    kinds = {name: kind.fields for name, kind in registry.kinds.items()}
    context = Context(kinds, registry.tables, set(), (*HISTORY, "cited"), in_duty=True)
    return context.bind("m", "held", message.kind).read(term)


def _values(holder, node, message):
    for history, fast in ((holder.own, holder.in_own), (holder.wide, holder.in_wide)):
        if event := history.event_of("sent", message):
            env = {"m": event, NOW: Now(event, holder.evidence.cited(message), holder.evidence.seen(message))}
            yield tuple(export.value(each.value(node, env)) for each in (Evaluator(history, evaluation_budget()), fast))
