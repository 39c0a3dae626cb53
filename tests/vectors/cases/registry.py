"""spec/registry.md."""

from tests.vectors.catalogue import GONE, case, edited, invalid, pair
from tests.vectors.claims import LAWFUL, SPEEDING, attribution, culpable, lone, undetermined
from tests.vectors.log import START
from tests.vectors.yard import (
    FAST,
    HALT,
    MOVING,
    SLOW,
    SPEED,
    WARNED,
    Yard,
    count,
    each,
    exists,
    field,
    kind,
    num,
    prohibition,
    registry,
    table,
    text,
)

CORE = registry(SLOW | HALT)
WHEN, HARM = "duties.slow.when", "harms.crash.when"
MOVES = count("slice", "go")


def faults(changes):
    """The operator seals a registry with one fault. Nothing but the report follows, so the harm is unexplained."""
    for label, (path, value) in changes.items():
        core = edited(CORE if "halt" in path else registry(), path, value)
        log = Yard(core, "sam").crash(cites=())
        yield invalid(attribution(log, {"status": "unexplained"}, [], start=50), label)


def duties(conditions):
    return {name: prohibition(when) for name, when in conditions.items()}


def breaching(log, right, wrong, mistake, label=""):
    """Ann's `go` is a cause, and breaches just these duties."""
    findings = ({"ann": culpable(" ".join(names))} for names in (right, wrong))
    return pair(log, *findings, mistake, label, proofs=lone(0))


def equal(left, right):
    return ["==", left, num(right) if isinstance(right, int | str) else right]


@case("D1")
def structure():
    """Each part of a registry has exactly its members, and a duration is a whole number of nanoseconds."""
    yield from faults(
        {
            "a later format": ("format", "audita-registry/2"),
            "no tables": ("tables", GONE),
            "an unknown member of a duty": ("duties.slow.severity", "high"),
            "an unknown type of field": ("kinds.go.fields.speed.type", "float"),
            "a negative need": ("kinds.go.needs.alarm", -1),
            "a negative window": ("harms.crash.window", "-60"),
            "half a nanosecond": ("kinds.alarm.delivered", "0.0000000005"),
            "owed to a team": ("duties.halt.to", ["team", "driver"]),
            "replay is false": ("harms.crash.replay", False),
            "a row lacks a column": ("tables.limits", {"columns": {"most": {"type": "number"}}, "rows": [{}]}),
        }
    )


@case("D2")
def names():
    """Names are well formed, and all that is used is declared once, before its use."""
    state = {"name": "s", "when": True}
    yield from faults(
        {
            "a space in a name": ("name", "the yard"),
            "a name that starts with @": ("kinds.@seal", kind("sensor")),
            "an undeclared role": ("kinds.alarm.by", ["watch"]),
            "an undeclared field": (WHEN, ["<", num(1), field("m", "mass")]),
            "an undeclared harm": ("duties.slow.guards", ["fire"]),
            "a variable that is bound again": (WHEN, exists("sent", "go", var="m")),
            "a default reads the item": (WHEN, ["last", each("sent", "go"), True, ["same", "x", "m"]]),
            "a state twice": ("harms.crash.states", [state, state]),
            "a state reads itself": ("harms.crash.states", [state | {"when": ["state", "s"]}]),
        }
    )


@case("D3")
def typing():
    """An expression has a known operator, with operands of the right types."""
    yield from faults(
        {
            "an unknown operator": (WHEN, [">", SPEED, num(1)]),
            "a bare integer": (WHEN, ["<", 1, SPEED]),
            "a number as a condition": (WHEN, SPEED),
            "a text equals a number": (WHEN, ["==", text("2"), SPEED]),
            "branches of two types": (WHEN, ["if", FAST, True, num(0)]),
            "when a cited message was seen": (WHEN, exists("cited", "alarm", ["<", ["seen", "x"], ["now"]])),
        }
    )


@case("D3")
def arithmetic():
    """Numbers are exact rationals. Each duty is named for what it tries, and Ann's speed is 0.3."""
    true = {
        "sum": equal(["+", num("0.1"), num("0.2")], SPEED),
        "product": equal(["*", num("10/3"), SPEED], 1),
        "difference": ["<", ["-", SPEED, num(f"0.{1:040}")], SPEED],
        "at-most": ["<=", SPEED, num("0.3")],
        "if": equal(["if", FAST, num(1), num(2)], 2),
        "empty-and": ["and"],
    }
    log = Yard(registry(duties(true | {"less": ["<", SPEED, num("0.3")], "empty-or": ["or"]}))).go(speed="0.3").crash()
    yield from breaching(log, true, true.keys() - {"sum", "difference"}, "uses floating point")


@case("D3")
def texts():
    """Texts are compared by code point, and `lower` changes only A to Z. Each duty is named for what it tries."""
    word = text("\u00c9Clair")
    true = {
        "lower": ["==", ["lower", word], text("\u00c9clair")],
        "starts": ["starts", word, text("\u00c9")],
        "ends": ["ends", word, text("air")],
        "contains": ["contains", word, text("Cl")],
        "in": ["in", text("sam"), ["to", "m"]],
        "holder": ["==", ["author", "m"], ["holder"]],
    }
    false = {"normal-form": ["starts", word, text("E")], "order": ["==", ["texts", word, text("")], ["texts", word]]}
    log = Yard(registry(duties(true | false))).go(to="sam").crash()
    yield from breaching(log, true, true.keys() - {"lower"}, "lowers every letter of Unicode")


def _levels(conditions):
    """Ann receives alarms of level 5 at 92 s, 7 at 94 s and 6 at 96 s. The last was sent first, and she cites it."""
    kinds, tables = {"alarm": kind("sensor", {"level": "number"})}, {"limits": table({"most": "number"}, ["1"], ["2"])}
    log = Yard(registry(duties(conditions), kinds=kinds, tables=tables))
    log.send(90, "sam", "alarm", "six", level=6).alarm(92, "ann", "five", level=5).alarm(94, "ann", "seven", level=7)
    return log.receive(96, "ann", "six").go(cites="six").crash()


@case("D3")
def binders():
    """Ann receives alarms of level 5 at 92 s, 7 at 94 s and 6 at 96 s. The last was sent first, and her `go` at 100 s
    cites it. Each duty is named for what it tries."""
    level, alarms = field("x", "level"), each("received", "alarm")
    folds = {
        "sum": equal(["sum", alarms, level], 18),
        "max": equal(["max", alarms, level, num(9)], 7),
        "last": equal(["last", alarms, level, num(9)], 6),
        "default": equal(["max", each("sent", "go"), field("x", "speed"), num(-1)], -1),
        "table": equal(["sum", each("table", "limits"), field("x", "most")], 3),
        "list": equal(["sum", each("list", ["numbers", num(2), num(2)]), ["var", "x"]], 4),
    }
    order = {
        "within": equal(count("received", "alarm", within="6"), 2),
        "after": exists("received", "alarm", equal(count("received", "alarm", var="y", after="x"), 2)),
        "before": equal(count("received", "alarm", ["before", "x", "m"]), 3),
        "cited": equal(["sum", each("cited", "alarm"), level], 6),
        "cites": equal(["sum", each("received", "alarm", ["cites", "m", "x"]), level], 6),
        "times": equal(["last", alarms, ["-", ["seen", "x"], ["time", "x"]], num(0)], 6),
        "now": equal(["now"], START + 100),
    }
    for label, true, missed, mistake in [
        ("folds", folds, "last", "takes messages in the order of sending"),
        ("order and time", order, "within", "leaves out the bound of `within`"),
    ]:
        log = _levels(true)
        yield from pair(
            log,
            {"ann": culpable(" ".join(true)), "sam": LAWFUL["ann"]},
            {"ann": culpable(" ".join(true.keys() - {missed})), "sam": LAWFUL["ann"]},
            mistake,
            label,
            proofs=lone(0, 1),
        )


@case("D4")
def places():
    """An expression reads only what its place allows."""
    yield from faults(
        {
            "a duty reads the slice": (WHEN, MOVING),
            "a harm reads a history": (HARM, WARNED),
            "a harm reads the holder": (HARM, ["==", ["holder"], text("ann")]),
            "the harm's time reads the slice": ("harms.crash.at", MOVES),
            "within on citations": (WHEN, exists("cited", "alarm", within="1")),
            "a trigger from the slice": ("duties.halt.trigger.from", "slice"),
            "a trigger reads citations": ("duties.halt.trigger.where", exists("cited", "alarm")),
            "a response's condition reads a history": ("duties.halt.where", WARNED),
        }
    )


@case("D5")
def gated():
    """What depends on the slice must be able to become a circuit."""
    yield from faults(
        {
            "a product of two counts": (HARM, ["<", num(0), ["*", MOVES, MOVES]]),
            "the condition of if": (HARM, ["if", MOVING, True, False]),
            "equality of conditions": (HARM, ["==", MOVING, True]),
            "max over the slice": (HARM, ["<", num(0), ["max", each("slice", "go"), field("x", "speed"), num(0)]]),
            "the amount of a sum": (HARM, ["<", num(0), ["sum", each("slice", "go", var="y"), MOVES]]),
        }
    )


@case("D6")
def values():
    """A value has the JSON form of its type."""
    yield from faults(
        {
            "a text for a Boolean": ("tables.t", table({"c": "bool"}, ["true"])),
            "a text for a list": ("tables.t", table({"c": "texts"}, ["a"])),
        }
    )


@case("D6")
def time_field():
    """A field of the type `time` is in seconds since 1970. Ann's licence ran out half a second before she went."""
    kinds = {"go": kind("driver", {"licensed": "time"})}
    log = Yard(registry(duties({"lapsed": ["<", field("m", "licensed"), ["now"]]}), kinds=kinds))
    log.send(100, "ann", "go", licensed=f"{START + 99}.5").crash()
    yield from pair(log, {"ann": culpable("lapsed")}, LAWFUL, "drops the fraction or rounds it up", proofs=lone(0))


@case("D7")
def can_be_kept():
    """A duty's role may send its kind, and an obligation leaves time to meet it."""
    yield from faults(
        {"a role that cannot send": ("duties.halt.role", "driver"), "within 0": ("duties.halt.within", "0")}
    )


@case("D8")
def unknown_field():
    """A field is unknown if its value is ill-typed, or was signed in another unit. Ann is then not convicted."""
    unknown = {"ann": undetermined("1")}
    log = Yard(registry()).go(speed="2.0").crash()
    yield from pair(log, unknown, SPEEDING, "reads the value as best it can", "ill-typed", proofs=lone(0))
    before = exists("sent", "go", ["<", num(1), field("x", "speed")])
    later = registry(
        duties({"slow": before}), kinds={"go": kind("driver", {"speed": {"type": "number", "unit": "m/s"}})}
    )
    log = Yard(registry()).go(1, name="old", speed=2).revise(2, later, "ann sam").go().crash()
    yield from pair(log, unknown, SPEEDING, "matches fields by name alone", "another unit", proofs=lone(0))


@case("D8")
def three_values():
    """Ann's speed is withheld. A duty is named for what it tries, and those that need the speed are unknown."""
    numbers = ["numbers", num(0), num(1)]
    zero_or_fast = ["or", equal(["var", "x"], 0), FAST]
    true = {
        "or": ["or", FAST, True],
        "and": ["not", ["and", FAST, False]],
        "if": ["if", True, True, FAST],
        "exists": exists("list", numbers, zero_or_fast),
        "last": equal(["last", each("list", ["numbers", num(1), num(0)], zero_or_fast), ["var", "x"], num(5)], 0),
    }
    unknown = {"excluded-middle": ["or", FAST, ["not", FAST]], "equal-branches": ["if", FAST, True, True]}
    log = Yard(registry(duties(true | unknown))).go().withhold("go").crash()
    yield from breaching(log, true, true | unknown, "takes an unknown condition for false")


@case("D8")
def ranges():
    """Ann's speed is withheld, so a binder selects 2 and perhaps 3. A number of which bounds are known still
    decides."""
    picks = each("list", ["numbers", num(2), num(3)], ["or", equal(["var", "x"], 2), FAST])
    counted, item = ["count", picks], ["var", "x"]
    true = {
        "times-zero": equal(["*", SPEED, num(0)], 0),
        "count": ["<=", num(1), counted],
        "sum": ["<", ["sum", picks, item], num(6)],
        "max": ["<=", num(2), ["max", picks, item, num(0)]],
        "last": ["<", ["last", picks, item, num(9)], num(4)],
        "last-alike": ["last", picks, True, False],
        "unequal": ["not", equal(counted, 3)],
    }
    unknown = {"count-two": ["<=", num(2), counted], "same-bounds": equal(counted, counted)}
    log = Yard(registry(duties(true | unknown))).go().withhold("go").crash()
    yield from breaching(log, true, ["last-alike"], "knows a number exactly or not at all")


@case("D8")
def holes():
    """Ann has received one alarm, and her word has a hole for alarms after it. That may hide any number of them."""
    alarms = count("received", "alarm")
    true = {"exists": WARNED, "at-least-one": ["<=", num(1), alarms]}
    last_author = ["last", each("received", "alarm"), ["author", "x"], text("")]
    unknown = {"few": ["<", alarms, num(100)], "last": ["==", last_author, text("sam")]}
    log = Yard(registry(duties(true | unknown))).alarm(90, "ann").send(91, "sam", "alarm", "second")
    log.receive(91, "ann", "second", dropped=True).go().crash()
    yield from breaching(log, true, true | {"few": True}, "takes a hole for one message")
