"""spec/model.md."""

from tests.vectors.catalogue import GONE, case, edited, invalid, valid
from tests.vectors.claims import FORMAT, proof
from tests.vectors.signing import canonical, digest


def variable(name, equation=True, owner=None):
    return {"name": name, "equation": equation} | ({"owner": owner} if owner else {})


def model(outcome, candidates="a b", *others):
    """Each candidate is true, and is its own owner."""
    return {"variables": [*(variable(name, owner=name) for name in candidates.split()), *others], "outcome": outcome}


def graded(source, proved, **grades):
    """M10 and M11. Bounds are two grades joined by `..`."""
    bounds = {owner: grade.split("..") for owner, grade in grades.items() if ".." in grade}
    claim = {"model": digest(canonical(source)), "grades": {o: g for o, g in grades.items() if o not in bounds}}
    claim |= {"bounds": bounds, "tight": not bounds}
    return {"format": FORMAT, "kind": "model", "claim": claim, "model": source, "proof": proved}


EITHER = model(["or", "a", "b"])
"""The example of spec/proofs.md, which lists its facts."""
TWO = [["open", 1, 0], ["shift", [2, 3, 1], [1, 1, 2]], ["close"]]
HALVES = graded(EITHER, proof([], [[0, 1]], TWO), a="1/2", b="1/2")

ROCKS = model(
    "shatters",
    "suzy billy",
    variable("suzy hits", "suzy"),
    variable("billy hits", ["and", "billy", ["not", "suzy hits"]]),
    variable("shatters", ["or", "suzy hits", "billy hits"]),
)
"""Narrowed, its selectors are 2, 4, 7 and 9. Its gates each need both of their literals.

    gate          facts
    12: 2, -7     2 (-12, 2)    3 (-12, -7)    4 (12, -2, 7)      14 (-2, 12)
    13: -4, 12    5 (-13, -4)   6 (-13, 12)    7 (13, 4, -12)
    14: 13, -9    8 (-14, 13)   9 (-14, -9)   10 (14, -13, 9)
    15: 12, -14  11 (-15, 12)  12 (-15, -14)  13 (15, -12, 14)     1 (15)
"""
SUZY_CAUSE = ([0], [3])
SUZY_STEPS = [
    ["clause", [2], [1, 11, 2]],  # Fact 15.
    ["clause", [4, 9], [1, 11, 12, 7, 10]],  # Fact 16.
    ["open", 1, 0],
    ["shift", [15, 16], []],
    ["close"],
]
BILLY_STEPS = [["only", [2], [9]], ["clause", [-4], [15, 17]], ["split", [18]]]
THROWS = graded(ROCKS, proof([], [SUZY_CAUSE], SUZY_STEPS + BILLY_STEPS), suzy="1/2", billy="0")


def of_a(source):
    """A certificate that is right if `a`, at position 0, is the one candidate and is a cause."""
    return graded(source, proof([0]), a="1")


ONE = model("a", "a")


@case("M1")
def model_file():
    """A model file has `variables`, `outcome` and perhaps `format`."""
    yield valid(of_a(ONE), "no format")
    yield valid(of_a(ONE | {"format": "audita-model/1"}), "this format")
    yield invalid(of_a(ONE | {"format": "audita-model/2"}), "a later format")
    yield invalid(of_a(ONE | {"title": "x"}), "another member")
    yield invalid(of_a(edited(ONE, "outcome", GONE)), "no outcome")


@case("M2")
def variable_shape():
    """A variable has a distinct name of 1 to 200 characters, an equation, and perhaps an owner."""
    yield valid(of_a(model("a", "a", variable("\U0001f916" * 200))), "200 characters beyond the first plane")
    for label, other in {
        "201 characters": variable("x" * 201),
        "an empty name": variable(""),
        "a name twice": variable("a"),
        "a null owner": variable("b") | {"owner": None},
        "no equation": {"name": "b"},
    }.items():
        yield invalid(of_a(model("a", "a", other)), label)


@case("M3")
def expression():
    """An expression is a name, a constant, or `not`, `or`, `and` or `atleast` with operands."""
    edges = ["and", "a", ["and"], ["not", ["or"]], ["atleast", 0], ["not", ["atleast", 2, True]]]
    yield valid(of_a(model(edges, "a")), "gates with too few inputs")
    for label, outcome in {
        "an unknown operator": ["xor", "a", False],
        "not with two operands": ["not", ["not", "a"], "a"],
        "a negative need": ["and", "a", ["atleast", -1, "a"]],
        "true as a need": ["atleast", True, "a"],
        "a number": ["and", "a", 1],
    }.items():
        yield invalid(of_a(model(outcome, "a")), label)


@case("M4")
def undeclared():
    """Every name in an expression is a variable's."""
    yield invalid(of_a(model(["or", "a", "b"], "a")), "in the outcome")
    yield invalid(of_a(model("a", "a", variable("idle", "A"))), "in an equation that nothing reads")


@case("M5")
def order():
    """The file lists c, a, b, d, and c reads b. Taking the first that is ready each time gives a, b, c, d."""
    source = {"variables": [variable("c", "b", "c"), *model("c", "a b d")["variables"]], "outcome": "c"}
    yield valid(graded(source, proof([1, 2]), a="0", b="1", c="1", d="0"))
    for label, alone in {"positions in the file": [0, 2], "positions level by level": [1, 3]}.items():
        yield invalid(graded(source, proof(alone), a="0", b="1", c="1", d="0"), label, "P20")


@case("M5")
def cycle():
    """A model has no cycle."""
    yield invalid(of_a(model("a", "a", variable("x", "y"), variable("y", "x"))), "away from the outcome")
    yield invalid(of_a(model("a", "a", variable("x", ["or", True, "x"]))), "a variable reads itself")


@case("M6")
def candidates():
    """A candidate is a variable with an owner, whether it is true or false. The weather has none."""
    source = model(["and", "rain", ["not", "cover"]], "", variable("rain"), variable("cover", False, "a"))
    yield valid(graded(source, proof([1]), a="1"))
    yield invalid(graded(source, proof([0, 1]), a="1"), "a variable with no owner is flipped", "P20")


@case("M7")
def outcome_is_false():
    """There is nothing to grade unless the outcome is true."""
    yield invalid(of_a(model(["not", "a"], "a")))


@case("M8")
def preemption():
    """Suzy's throw is a cause with one variable held, so it costs 2. Both throws together are not minimal."""
    yield valid(THROWS)
    mistake = "leaves what is held out of the cost"
    yield invalid(edited(THROWS, "claim.grades.suzy", "1"), "Suzy at 1", "M11", mistake=mistake)
    mistake = "does not ask that a cause be minimal"
    yield invalid(edited(THROWS, "claim.grades.billy", "1/2"), "Billy at 1/2", "M11", mistake=mistake)


@case("M9")
def owner_of_both():
    """One owner has both variables of the only cause. Its grade counts variables, and not owners."""
    source = edited(EITHER, "variables.1.owner", "a")
    yield valid(graded(source, HALVES["proof"], a="1/2"))
    yield invalid(graded(source, HALVES["proof"], a="1"), by="M11", mistake="grades by party")


@case("M10")
def members():
    """A model certificate has exactly five members."""
    yield invalid(edited(HALVES, "proof", GONE), "no proof")
    yield invalid(HALVES | {"harm": "crash"}, "another member")


@case("M11")
def claim():
    """The claim is exactly what the proof gives, for this model."""
    loose = graded(EITHER, proof([], [[0, 1]]), a="1/2..1", b="1/2..1")
    yield valid(loose, "bounds that do not meet")
    yield invalid(edited(loose, "claim.tight", True), "bounds called tight")
    yield invalid(edited(loose, "claim", HALVES["claim"]), "true grades that are not proved")
    yield invalid(edited(HALVES, "claim.model", THROWS["claim"]["model"]), "the digest of another model")
    yield invalid(edited(HALVES, "claim.grades.b", GONE), "an owner left out")
    yield invalid(edited(HALVES, "claim.grades.b", "0.5"), "a grade as a decimal")
