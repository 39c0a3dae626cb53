"""Random registries for the yard of the vectors, with all that a slice reads: links, effects, needs and harm rules."""

from tests.vectors.yard import (
    FAST,
    HARM,
    MOVING,
    STOPPED,
    WARNED,
    count,
    each,
    exists,
    field,
    kind,
    num,
    obligation,
    prohibition,
    registry,
    table,
    text,
    trigger,
)

SENDERS = {"go": "driver", "stop": "guard", "relay": "guard driver", "alarm": "sensor", "crash": "sensor"}
SENDERS |= {"proposal": "driver", "decision": "guard"}
ACTS = ["go", "go", "go", "stop", "relay", "alarm", "alarm"]
FIELDS = {"speed": "number", "marks": "numbers", "happened": "time"}
LIMITS = {"limits": table({"speed": "number"}, ["1"], ["2"])}


def _pairing(rng, kinds):
    same = ["==", field("a", "speed"), field("b", "speed")]
    return {"source": "a", "var": "b", "kind": rng.choice(kinds), "where": rng.choice([True, True, same])}


def _link(rng):
    within = rng.choice([None, None, "3", "15"])
    return _pairing(rng, ACTS) | {"within": within, "every": bool(within) and rng.random() < 0.4}


def _kind(rng, name, linked):
    members = {"safeguard": name == "stop" or rng.random() < 0.05}
    if name != "crash" and rng.random() < 0.2:
        members["effect"] = _pairing(rng, ["crash", "crash", "go"])
    if rng.random() < 0.2:
        members["needs"] = {rng.choice(ACTS): rng.randrange(3)}
    if rng.random() < 0.2:
        members["delivered"] = rng.choice(["0", "1"])
    if rng.random() < 0.2:
        members["standing"] = True
    if rng.random() < linked * (2 if name == "crash" else 1):
        members["links"] = [_link(rng) for _ in range(rng.choice([1, 1, 2]))]
    return kind(SENDERS[name], FIELDS, **members)


def _duties(rng):
    def obliged(**members):
        to = rng.choice([None, ["role", "driver"], ["role", "guard"], ["principal", text(rng.choice(["ann", "gwen"]))]])
        terms = {"to": to, "within": rng.choice(["1", "2", "4"]), "unless": rng.choice([False] * 3 + [stopped])}
        terms["fields"] = rng.choice([{}, {}, {"speed": num(2)}, {"speed": field("t", "speed")}])
        return obligation(**terms | members)

    stopped = exists("received", "stop", within="10")
    pool = {
        "slow": prohibition(FAST),
        "heed": prohibition(WARNED),
        "obey": prohibition(rng.choice([stopped, exists("received", "relay")])),
        "unbidden": prohibition(["not", exists("cited", rng.choice(ACTS))]),
        "follows": prohibition(["<", ["last", each("cited", "go"), field("x", "speed"), num(9)], field("m", "speed")]),
        "answered": prohibition(exists("received", "go", exists("received", "alarm", ["cites", "x", "y"], "y"))),
        "false-alarm": prohibition(FAST, role="sensor", kind="alarm"),
        "halt": obliged(),
        "warn": obliged(kind="relay"),
        "pass": obliged(trigger=trigger("relay"), kind=rng.choice(["stop", "stop", "relay"])),
        "tell": obliged(role="driver", kind="relay", trigger=trigger("go", source="sent")),
        "patrol": obliged(trigger=None, fields={}, within=rng.choice(["8", "40"]), kind=rng.choice(["stop", "relay"])),
    }
    names = {"slow", *rng.sample(sorted(pool), rng.randrange(5))}
    return {name: pool[name] | {"guards": rng.choice([None] * 5 + [[]])} for name in sorted(names)}


def _plain(rng, bound):
    var = rng.choice(bound)
    speed = field(var, "speed")
    tests = [True, ["<", num(1), speed], ["<=", speed, field("r", "speed")]]
    return rng.choice(tests if var == "row" else [*tests, ["cites", "r", var], ["<", ["time", var], ["time", "r"]]])


def _binder(rng, bound, depth, states):
    var = f"x{len(bound)}"
    if "row" not in bound and depth and rng.random() < 0.1:
        return each("table", "limits", _condition(rng, [*bound, "row"], depth - 1, states), "row")
    if depth and rng.random() < 0.05:
        return each("list", field("r", "marks"), _condition(rng, bound, depth - 1, states), f"item{depth}")
    nested = depth and rng.random() < 0.25
    where = _condition(rng, [*bound, var], depth - 1, states) if nested else _plain(rng, [var])
    return each("slice", rng.choice([*ACTS, "stop"]), where, var)


def _amount(rng, bound, depth, states):
    binder = _binder(rng, bound, depth, states)
    weight = field(binder["var"], "speed") if binder["from"] != "list" else num(1)
    total = rng.choice([["count", binder], ["sum", binder, weight], ["sum", binder, ["-", num(1.5), weight]]])
    scaled = ["*", rng.choice([num("1/3"), num(-2), field("r", "speed")]), total]
    return rng.choice([total, total, scaled, [rng.choice("+-"), total, count("slice", rng.choice(ACTS), var="z")]])


def _condition(rng, bound, depth, states):
    form = rng.choice(["exists", "exists", "compare", *(["and", "or", "not"] if depth else []), *states])
    if form == "exists":
        return ["exists", _binder(rng, bound, depth, states)]
    if form == "compare":
        sides = [_amount(rng, bound, depth, states), rng.choice([num(1), num(1), num(2.5), field("r", "speed")])]
        return [rng.choice(["<", "<=", "<=", "=="]), *sides[:: rng.choice([1, -1, -1])]]
    if form == "not":
        return ["not", _condition(rng, bound, depth - 1, states)]
    if form in states:
        return ["state", form]
    operands = [_condition(rng, bound, depth - 1, states) for _ in range(2)]
    return [form, *operands, *[_plain(rng, bound)] * (rng.random() < 0.3)]


def random_registry(rng):
    linked = rng.choice([0, 0, 0.15, 0.4])
    states = [{"name": "state", "when": _condition(rng, ["r"], 1, [])}] * (rng.random() < 0.3)
    other = _condition(rng, ["r"], 2, [state["name"] for state in states])
    when = rng.choice([HARM, MOVING, ["and", MOVING, other], ["or", HARM, other], ["or", other, ["not", STOPPED]]])
    members = {"states": states, "window": rng.choice(["60", "60", "12"])}
    members["at"] = field("r", "happened") if rng.random() < 0.25 else None
    members |= {"replay": True} if rng.random() < 0.1 else {}
    kinds = {name: _kind(rng, name, linked) for name in SENDERS}
    return registry(_duties(rng), when, kinds=kinds, tables=LIMITS, **members)
