"""The oracle gives the examples' verdicts, and the generated incidents reach every part of it."""

import ast
import json
from collections import Counter
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pytest

from tests.properties import oracle, stories
from tests.properties.incidents import RECORDER, SIGNED, Incident, Message, Receipt
from tests.properties.product import EPOCH
from tests.properties.rules import CELL, TANK, WAREHOUSE
from tests.support import EXAMPLES

INCIDENTS = 1500


def read_incident(rules, path):
    roles, events, messages, received = {}, [], {}, set()

    def receive(name, message, times):
        if name != message.author and (name, message) not in received:
            received.add((name, message))
            events.append(Receipt(name, message, times))

    for line in path.read_text(encoding="utf-8").splitlines():
        event = json.loads(line, parse_float=Decimal)
        if "principal" in event:
            roles[event["principal"]] = event["role"]
            continue
        times = ((datetime.fromisoformat(event["time"]) - EPOCH) // timedelta(milliseconds=1),) * 2
        if "receipt" in event:
            receive(event["by"], messages[event["receipt"]], times)
            continue
        cites = tuple(messages[id] for id in event.get("cites", ()))
        for cited in cites:
            receive(event["from"], cited, times)
        header = event["id"], event["from"], event["kind"]
        messages[event["id"]] = Message(*header, event["fields"], times, tuple(event.get("to", ())), cites)
        events.append(messages[event["id"]])
    return Incident(rules, roles, events, events[-1], events[0].times[RECORDER], events[-1].times[RECORDER])


@pytest.mark.parametrize("rules", [WAREHOUSE, CELL], ids=lambda rules: rules.name)
def test_the_oracle_gives_the_verdicts_of_the_examples(rules):
    folder = EXAMPLES / rules.name
    for name, expected in json.loads((folder / "expected.json").read_text(encoding="utf-8")).items():
        found = oracle.judge(read_incident(rules, folder / f"{name}.jsonl")).principals
        assert {who: {part: found[who][part] for part in expected[who]} for who in found} == expected, name


@pytest.mark.parametrize("module", ["incidents", "rules", "conduct", "causes", "oracle", "simulation", "stories"])
def test_the_oracle_imports_nothing_of_the_product(module):
    tree = ast.parse(Path(__file__).with_name(f"{module}.py").read_text(encoding="utf-8"))
    imports = [ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert imports
    imports = [line for line in imports if not line.startswith("from itertools ")]
    assert not [line for line in imports if any(word in line for word in ("audita", "product", "forgery", "trial"))]


def features(verdict):
    span, incident, completions = verdict.span, verdict.span.incident, verdict.completions
    yield "live" if incident.live else "imported"
    if span.too_soon:
        yield "too soon"
        return
    yield f"harm: {span.harm.name}"
    yield "unexplained" if verdict.unexplained else "explained" if len(completions) == 1 else "open"
    for name, each in verdict.principals.items():
        yield from (each["finding"], f"grade {each['involvement'][1]}", *each["breaches"])
        if each["by_party"] != each["involvement"]:
            yield "another grade by party"
        if each["involvement"][0] != each["involvement"][1]:
            yield "a wide interval"
        if each["finding"] == "undetermined" and not verdict.breaches[name]:
            yield "undetermined for want of a receipt"
        if each["finding"] == "breach-only" and each["involvement"][0] != "0":
            yield "involved, and not by its breach"
        if name in incident.dutiful and verdict.breaches[name]:
            yield "dutiful, and in breach on one clock"
    for completion in completions:
        yield from (f"question: {question[0]}" for question in completion.answers)
        yield from (f"variable: {variable.sort}" for variable in completion.variables)
        yield from (f"cause: {variable.sort}" for cause in completion.causes for variable in cause)
        yield from ("a witness set" for held in completion.causes.values() if held)
        producers = {v.message for v in completion.variables if v.sort == "producer"}
        for variable in (v for v in completion.variables if v.message):
            yield from (f"{variable.sort} that reads: {other.sort}" for other in variable.reads)
        for cited in (cited for message in producers for cited in message.cites if cited not in producers):
            yield "a failed effect" if cited in span.window else "a citation from outside the window"
    yield from ("a message at the edge of the window" for m in span.window if m.times[RECORDER] == span.start)
    late = span.events[span.order[incident.report] + 1 :]
    yield from ("signed before the harm, and sealed after the report" for e in late if e.times[SIGNED] < span.end)


def test_the_generated_incidents_are_varied():
    seen = Counter()
    for seed in range(INCIDENTS):
        try:
            seen.update(set(features(oracle.judge(stories.incident(seed)))))
        except oracle.TooLarge:
            seen["too large"] += 1
    print(*(f"{count / INCIDENTS:6.1%} {feature}" for feature, count in sorted(seen.items())), sep="\n")
    common = [
        *("live", "imported", "explained", "unexplained", "culpable", "breach-only", "compliant", "undetermined"),
        *(f"harm: {name}" for name in ("collision", "struck", "overflow", "fumes")),
        *(f"variable: {sort}" for sort in ("producer", "safeguard", "omission", "assumed", "state")),
        *("cause: omission", "grade 1", "grade 1/2", "another grade by party", "a failed effect"),
    ]
    occasional = [
        *(duty.name for rules in (WAREHOUSE, CELL, TANK) for duty in (*rules.prohibitions, *rules.obligations)),
        *(f"question: {sort}" for sort in ("owed", "breach", "stop", "order", "in time")),
        *("open", "grade 1/3", "a witness set", "a wide interval", "involved, and not by its breach"),
        *("undetermined for want of a receipt", "dutiful, and in breach on one clock"),
        *("producer that reads: omission", "safeguard that reads: producer", "a citation from outside the window"),
        *("a message at the edge of the window", "signed before the harm, and sealed after the report"),
    ]
    assert [feature for feature in common if seen[feature] < INCIDENTS * 0.05] == []
    assert [feature for feature in occasional if seen[feature] < 5] == []
    assert seen["too large"] < INCIDENTS * 0.01
