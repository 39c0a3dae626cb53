"""What the plain evaluator calls true or false is so in every concrete history that fits, found by brute force.

The oracle below reads the core JSON, and knows only histories in which every message, time and order is settled. The
histories that fit are all those on whole seconds, in which a hole hides up to two of a few drawn messages.
"""

import operator
import random
from collections import Counter
from fractions import Fraction
from itertools import islice, product
from typing import NamedTuple

from audita_check.budget import evaluation_budget
from audita_check.duties.evaluate import Evaluator
from audita_check.duties.ranges import Range
from audita_check.encoding import SECOND
from tests.checker.duties.histories import VALUES, node_of, random_fields, random_history, random_search
from tests.dsl.generate import BASE, CASES

MOST_FITS = 1500
ROWS = [{"k": row["k"], "n": Fraction(row["n"])} for row in BASE["tables"]["limits"]["rows"]]
PLAIN = {
    "not": operator.not_,
    "and": lambda *parts: all(parts),
    "or": lambda *parts: any(parts),
    "if": lambda test, then, otherwise: then if test else otherwise,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "+": operator.add,
    "-": operator.sub,
    "starts": str.startswith,
    "ends": str.endswith,
    "contains": operator.contains,
    "lower": str.lower,
    "in": lambda item, items: item in items,
    "texts": lambda *items: items,
}


class Fact(NamedTuple):
    """A message that the holder really sent or received. Times are in seconds."""

    event: object
    """What the evaluator was told of it."""
    id: str
    fields: dict
    cites: tuple
    time: int
    seen: int = 0
    order: int = 0


def meaning(expression, past, bound):
    """The value of a core expression. `bound["m"]` is the message being judged, and `past` is all before it."""
    match expression:
        case bool():
            return expression
        case ["number", digits]:
            return Fraction(digits)
        case ["text", text]:
            return text
        case ["var", name]:
            return bound[name]
        case ["field", name, key]:
            return (bound[name].fields if isinstance(bound[name], Fact) else bound[name])[key]
        case ["now"]:
            return bound["m"].seen
        case ["seen" | "time" as which, name]:
            return getattr(bound[name], which)
        case ["before", one, other]:
            return bound[one].order < bound[other].order
        case ["same", one, other]:
            return bound[one].id == bound[other].id
        case ["cites", one, other]:
            return bound[other].id in bound[one].cites
        case [op, dict(binder), *rest]:
            each = [bound | {binder["var"]: item} for item in items_of(binder, past, bound)]
            each = [inner for inner in each if meaning(binder["where"], past, inner)]
            if op in ("exists", "count"):
                return bool(each) if op == "exists" else len(each)
            values = [meaning(rest[0], past, inner) for inner in each]
            if op == "sum":
                return sum(values)
            return meaning(rest[1], past, bound) if not values else max(values) if op == "max" else values[-1]
    return PLAIN[expression[0]](*(meaning(part, past, bound) for part in expression[1:]))


def items_of(binder, past, bound):
    if binder["from"] == "table":
        return ROWS
    if binder["from"] == "list":
        return meaning(binder["of"], past, bound)
    facts = [fact for fact in past if fact.event.message.kind == binder["of"]]
    if binder["from"] == "cited":
        return [fact for id in bound["m"].cites for fact in facts if fact.id == id]
    return [
        fact
        for fact in facts
        if fact.event.sent == (binder["from"] == "sent")
        and ("within" not in binder or bound["m"].seen - fact.seen <= int(binder["within"]))
        and ("after" not in binder or fact.order > bound[binder["after"]].order)
    ]


def contents(event, history, chance):
    """Each list of messages that an event may stand for."""
    message = event.message
    if event.many:
        ids = [each.message.id for each in history.all if each.sure]
        drawn = [
            Fact(event, f"{id(event)} {n}", random_fields(chance), tuple(chance.sample(ids, min(n, len(ids)))), 9 + n)
            for n in range(3)
        ]
        return [[], [drawn[0]], [drawn[1]], drawn[::2]]
    known = {key.name: [value] for key, value in message.fields.items()}
    choices = {name: known.get(name, values) for name, values in VALUES.items()}
    filled = [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
    present = [[Fact(event, message.id, fields, message.cites, message.times.signed // SECOND)] for fields in filled]
    return present if event.sure else [[], *present]


def must_precede(one, other):
    """The holder's statements are in order. Nobody cites a message before it has seen it."""
    cited = one.id in other.cites and (one.event.sent or other.event.sent)
    return one.event.places.last < other.event.places.first or cited


def arrangements(facts, since, until, order=0):
    """Each way to give the facts an order, and times that do not go back."""
    if not facts:
        yield []
    for fact in facts:
        rest = [other for other in facts if other is not fact]
        if any(must_precede(other, fact) for other in rest):
            continue
        earliest, latest = fact.event.earliest.time // SECOND, fact.event.latest.time // SECOND
        for seen in range(max(since, earliest), min(until, latest) + 1):
            time = fact.time if fact.event.message.earliest is None else seen
            placed = fact._replace(seen=seen, time=time, order=order)
            yield from ([placed, *later] for later in arrangements(rest, seen, until, order + 1))


def fits(history, chance):
    """A time without a bound goes to 3 s beyond the others, which is further than any `within` reaches."""
    times = [moment.time // SECOND for event in history.all for moment in (event.earliest, event.latest)]
    times = [time for time in times if 0 < time < 100]
    for parts in product(*(contents(event, history, chance) for event in history.all)):
        yield from arrangements([fact for part in parts for fact in part], min(times) - 3, max(times) + 3)


def admits(claimed, actual):
    return claimed.low <= actual <= claimed.high if isinstance(claimed, Range) else claimed == actual


def test_what_the_evaluator_settles_is_so_in_every_history_that_fits():
    seen = Counter()
    for seed in range(2 * CASES):
        chance = random.Random(seed)
        history = random_history(chance, chance.choice([3, 4, 4, 5]), chance.choice([0.2, 0.35]))
        concrete = list(islice(fits(history, chance), MOST_FITS + 1))
        if len(concrete) > MOST_FITS:
            continue
        seen["histories"] += 1
        evaluator = Evaluator(history, evaluation_budget())
        for expression in [random_search(chance) for _ in range(12)]:
            node = node_of(expression)
            for event in history.events("sent", "p"):
                claimed = evaluator.value(node, history.judging(event))
                seen["open" if claimed is None else "range" if isinstance(claimed, Range) else "settled"] += 1
                judged = [(facts, fact) for facts in concrete for fact in facts if fact.event is event]
                for facts, fact in judged if claimed is not None else ():
                    actual = meaning(expression, facts[: fact.order], {"m": fact})
                    assert admits(claimed, actual), (seed, expression, claimed, actual, fact, facts)
                    seen["comparisons"] += 1
    print(seen)
    assert seen["histories"] > CASES
    assert seen["settled"] > 2 * seen["open"] > 0
    assert seen["range"] > 0


def test_a_history_without_doubt_leaves_nothing_open():
    """Or an evaluator that never settled anything would pass the test above."""
    for seed in range(CASES):
        chance = random.Random(seed)
        while (history := random_history(chance, 12, 0)).all[0].places.first != 0:
            continue  # In a custodian's history, equal times have no order.
        [facts] = fits(history, chance)
        for expression in [random_search(chance) for _ in range(5)]:
            node, evaluator = node_of(expression), Evaluator(history, evaluation_budget())
            for fact in facts:
                if fact.event in history.events("sent", "p"):
                    claimed = evaluator.value(node, history.judging(fact.event))
                    assert claimed == meaning(expression, facts[: fact.order], {"m": fact}), (seed, expression)
