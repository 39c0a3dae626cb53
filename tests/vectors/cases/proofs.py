"""spec/proofs.md. Every proof here was worked out from that page, with no solver."""

from tests.vectors.cases.models import EITHER, HALVES, ROCKS, SUZY_CAUSE, SUZY_STEPS, THROWS, TWO, graded, model
from tests.vectors.catalogue import GONE, case, edited, invalid, pair, valid
from tests.vectors.claims import compliant, proof
from tests.vectors.yard import Yard, registry

MASKED = model(["and", ["or", "a", "b"], ["or", "a", ["not", ["and", "a", "b"]]]])
"""Only both flips defeat it, though in a hopeful trial that of `a` is enough. No literal is private.

    gate                 facts
     8: both 2, 4         2 (-8, 2)        3 (-8, 4)     4 (8, -2, -4)
     9: either 2, 4       5 (-9, 2, 4)     6 (9, -2)     7 (9, -4)
    10: both 2, -9        8 (-10, 2)       9 (-10, -9)  10 (10, -2, 9)
    11: either 8, 10     11 (-11, 8, 10)  12 (11, -8)   13 (11, -10)       1 (11)
"""
CHAINED = model(["and", "a", ["or", "b", "c"]], "a b c")
"""With `a` set aside, its facts are those of `EITHER`, with the atoms 4, 6 and 10 for 2, 4 and 8."""


def halves(*steps):
    """`HALVES`, with further steps after its own."""
    return edited(HALVES, "proof.steps", [*TWO, *steps])


def either(*steps, **grades):
    return graded(EITHER, proof([], [[0, 1]], steps), **grades)


def rocks(*steps, billy="0..1/2"):
    return graded(ROCKS, proof([], [SUZY_CAUSE], [*SUZY_STEPS, *steps]), suzy="1/2", billy=billy)


@case("P1")
def shape():
    """A proof has four members, and its sets of variables are positions in rising order."""
    yield valid(graded(EITHER, proof(), a="0..1", b="0..1"), "the empty proof")
    for label, (path, value) in {
        "a later version": ("version", 2),
        "true as the version": ("version", True),
        "no steps": ("steps", GONE),
        "flips out of order": ("causes.0.flip", [1, 0]),
        "a flip twice": ("causes.0.flip", [0, 0, 1]),
        "a position past the last": ("causes.0.hold", [3]),
        "a cause with no hold": ("causes.0.hold", GONE),
    }.items():
        yield invalid(edited(HALVES, f"proof.{path}", value), label)


@case("P3")
def atoms():
    """With three variables, the outcome among them, the flips are atoms 2 and 4 and the first gate is atom 8."""
    yield valid(halves(["clause", [8], [1]], ["clause", [4], [1, 3]]))
    yield invalid(halves(["clause", [6], [1]]), "the outcome is not counted", "P13")
    yield invalid(halves(["without", [3]]), "flips are the odd atoms", "P11")


@case("P4")
def no_new_atom():
    """A gate that comes down to one literal makes no atom, and constants are folded away. Defeat is still atom 8."""
    source = model(["or", ["and", "a", True], ["or", "b", "b"], False])
    for defeat in (8, 10):
        certificate = graded(source, proof([], [[0, 1]], [*TWO, ["clause", [defeat], [1]]]), a="1/2", b="1/2")
        yield valid(certificate) if defeat == 8 else invalid(certificate, "each gate has an atom", "P10")


@case("P4")
def common_divisor():
    """Three weights of 2 with need 3 become weights of 1 with need 2, rounded up. No proof can show need 3."""
    source, causes = model(["atleast", 4, *"aabbcc"], "a b c"), [[0, 1], [1, 2]]
    for times, grade in (2, "1/2"), (3, "1/3"):
        steps = [["open", 1, 0], ["shift", [2, 1], [1, times]], ["close"]]
        if times == 2:
            yield valid(graded(source, proof([], causes, steps), **dict.fromkeys("abc", grade)))
        else:
            steps.insert(0, ["sum", 3, [2, 4, 6], [], 1, [2, 1], [1, 3]])
            yield invalid(graded(source, proof([], [], steps), **dict.fromkeys("abc", f"0..{grade}")), "need 3", "P14")


@case("P5")
def changes():
    """Billy's hit is actually false and his throw true, so its gate reads the negation of his flip."""
    yield valid(rocks(["clause", [-13, -4], [5]], ["clause", [-14, -9], [9]]))
    yield invalid(rocks(["clause", [-13, 4], [5]]), "the input is not negated", "P13")
    yield invalid(rocks(["clause", [-14, 9], [9]]), "the hold is not negated", "P13")


@case("P6")
def narrowing():
    """The flip of a lone cause is left out, and the circuit is built anew, so its only gate is atom 10."""
    for defeat in (10, 12):
        steps = [*TWO, ["clause", [defeat], [1]]]
        certificate = graded(CHAINED, proof([0], [[1, 2]], steps), a="1", b="1/2", c="1/2")
        yield valid(certificate) if defeat == 10 else invalid(certificate, "the first circuit's atoms", "P10")


@case("P6")
def unhelpful():
    """Flipping b can only keep the outcome true, so narrowing proves its grade 0 with no step."""
    source = model(["and", "c", ["or", "a", ["not", "b"]]], "a b c")
    yield valid(graded(source, proof([2]), a="0..1", b="0", c="1"))
    mistake = "keeps selectors that are not helpful"
    yield invalid(graded(source, proof([2]), a="0..1", b="0..1", c="1"), by="M11", mistake=mistake)


@case("P7")
def hopeful():
    """Flipping a alone succeeds when negative literals count as true. Only a core shows the pair to be minimal."""
    derived = [["clause", [-10], [8, 9, 6]], ["clause", [8], [1, 14, 11]]]
    bound = [["open", 1, 0], ["shift", [2, 3, 15], [1, 1, 2]], ["close"]]
    yield valid(graded(MASKED, proof([], [[0, 1]], [*derived, ["core", 15], *bound]), a="1/2", b="1/2"))
    certificate = graded(MASKED, proof([], [[0, 1]], derived + bound), a="1/2", b="1/2")
    yield invalid(certificate, "no core", "P21", mistake="tests minimality by plain trials")


@case("P8")
def definition():
    """The facts of a gate come first for its negation, and then for the gate."""
    yield valid(halves(["clause", [-8, 2], [2]], ["clause", [-8, 4], [3]], ["clause", [8, -2, -4], [4]]))
    yield invalid(halves(["clause", [8, -2, -4], [2]]), "the other order", "P13")


@case("P9")
def step():
    """A step has a known name and the parts of that name."""
    for label, bad in {
        "an unknown name": ["assume", [-2]],
        "not a list": "close",
        "a part too many": ["core", 1, 1],
        "true as a literal": ["clause", [True], [0]],
        "a need of 0": ["gate", 0, [2], []],
        "a need above the total": ["gate", 2, [2], []],
        "too few weights": ["gate", 1, [2, 4], [1]],
        "a scale of 0": ["sum", 1, [8], [], 0, [1], []],
        "a negative multiple": ["sum", 1, [8], [], 1, [1, 0], [1, -1]],
    }.items():
        yield invalid(halves(bad), label)


@case("P10")
def existing():
    """A step names only atoms and facts that exist. A flip that two gates read gives no fact of the third sort."""
    yield valid(halves(["clause", [-2, 8], [5]], ["clause", [-4, 8], [6]]), "private flips")
    yield invalid(graded(MASKED, proof(steps=[["clause", [-2, 8], [14]]]), a="0..1", b="0..1"), "a shared flip")
    yield invalid(halves(["clause", [8], [7]]), "the fact that is being added")
    yield invalid(halves(["clause", [8, 9], [1]]), "the next atom")
    yield invalid(halves(["clause", [8, 0], [1]]), "atom 0")
    yield invalid(halves(["split", [-1]]), "a negative fact")


@case("P10")
def party_gate():
    """By party, an owner's two flips get gate 9, whose facts are 7 to 9. The plain proof has no such gate."""
    log = Yard(registry()).go(name="one").go(name="two").crash(cites="one two")
    proofs = [{"grades": HALVES["proof"], "by_party": proof([], [[0, 1]], [["clause", [9], [1, 2, 8]]])}]
    right, wrong = {"ann": compliant("1/2", by_party="1")}, {"ann": compliant("1/2", by_party="1/2..1")}
    yield from pair(log, right, wrong, "counts flips in a proof by party", proofs=proofs)


@case("P11")
def rival():
    """No cause has Billy's flip, since the rest defeats without it."""
    without = ["without", [4]], ["clause", [-4], [23, 1, 11, 12, 18, 22]], ["split", [24]]
    yield valid(rocks(*without, billy="0"), "without")
    yield valid(THROWS, "only")
    yield invalid(rocks(["without", [9]]), "a hold is dropped")
    yield invalid(rocks(["only", [2], [4]]), "a flip is held")
    yield invalid(rocks(["only", [2], [11]]), "a hold that was narrowed away")
    yield invalid(rocks(["only", [2], []], ["clause", [-4], [15, 17]]), "the rival holds nothing", "P13")


@case("P12")
def new_gate():
    """`gate` makes an atom even for one literal, and says nothing about whether it is true."""
    yield valid(halves(["gate", 1, [2], []], ["clause", [9], [1, 2, 8]]))
    yield invalid(halves(["gate", 1, [-2], []], ["clause", [9], [1, 2, 8]]), "a false gate is taken as a fact", "P13")
    weighted = ["gate", 3, [2, -4, 8], [2, 1, 1]]
    yield valid(halves(weighted, ["sum", 1, [9], [], 1, [8, 2, 1], [1, 2, 3]]), "a gate with weights")


@case("P13")
def propagation():
    """Each listed fact leaves exactly one literal open, until one leaves none."""
    yield valid(halves(["clause", [2], [1, 2, 999]]), "a further fact is not read")
    yield invalid(halves(["clause", [2], [4, 1, 2]]), "two literals are open")
    yield invalid(halves(["clause", [2], [1]]), "the list runs out")
    yield invalid(halves(["clause", [], [1, 2, 3, 4]]), "the empty clause")


@case("P14")
def sum_of_facts():
    """Both flips are on, by twice fact 1 with facts 2 and 3. The floor must be above 0."""
    bound = ["open", 1, 0], ["shift", [7], []], ["close"]
    yield valid(either(["sum", 2, [2, 4], [], 1, [2, 3, 1], [1, 1, 2]], *bound, a="1/2", b="1/2"))
    yield invalid(either(["sum", 2, [2, 4], [], 1, [2, 3, 1], []], *bound, a="1/2", b="1/2"), "a floor of 0")
    yield valid(halves(["clause", [2, 2], [1, 2]], ["sum", 1, [2], [], 1, [7], []]), "a literal that is left out")


@case("P15")
def core():
    """A core has only flips and gates of the circuit, not negated."""
    yield valid(halves(["core", 1]))
    yield valid(rocks(["core", 15]), "a flip")
    yield invalid(halves(["core", 2]), "a negated gate")
    yield invalid(halves(["core", 0]), "atom 1")
    yield invalid(rocks(["core", 16]), "a hold")
    yield invalid(halves(["gate", 1, [2], []], ["clause", [9], [1, 2, 8]], ["core", 9]), "a gate made by a step")


@case("P16")
def cost():
    """The cost counts holds as well as flips, and the bound of literal 1 serves for every literal."""
    yield valid(rocks())
    mistake = "does not pass the bound of literal 1 on to a flip"
    yield invalid(edited(rocks(), "claim.bounds.billy", ["0", "1"]), by="M11", mistake=mistake)


@case("P17")
def cases():
    """A case implies the one around it, and its own multiple moves to the constant."""
    inner = ["shift", [5, 3], []], ["close"]
    yield valid(either(["open", 2, 0], *inner, a="1/2", b="1/2..1"), "a flip")
    yield valid(either(["open", 8, 0], ["open", 2, 5], *inner, ["close"], a="1/2", b="1/2..1"), "inside another")
    yield invalid(halves(["open", 2, 0], ["open", 4, 0], ["close"], ["close"]), "fact 0 inside a case")
    yield invalid(halves(["open", 2, 0], ["open", 4, 6], ["close"], ["close"]), "a fact about another case")


@case("P18")
def shift_and_close():
    """`shift` and `close` need an open case, and `close` restores the form."""
    yield invalid(halves(["shift", [1], []]), "shift with no case")
    yield invalid(halves(["close"]), "close with no case")
    yield invalid(halves(["open", 1, 0]), "a case is left open")
    steps = [["open", 8, 0], ["shift", [2, 3], []], ["close"], ["open", 2, 0], ["close"]]
    yield valid(graded(EITHER, proof(steps=steps), a="0..1", b="0..1"), "the form is restored")
    certificate = graded(EITHER, proof(steps=steps), a="0..1/2", b="0..1")
    yield invalid(certificate, "the form is kept", "M11", mistake="carries a closed case's form into the next")


@case("P19")
def split():
    """A split takes the least bound of a fact's other literals."""
    eight = ["open", 8, 0], ["shift", [2, 3], []], ["close"]
    yield valid(either(*eight, ["split", [5]], a="1/2", b="1/2..1"), "one literal")
    steps = proof(steps=[["clause", [-2, 11], [1]], *eight, ["split", [11, 14]]])
    yield valid(graded(MASKED, steps, a="0..1", b="0..1"), "two literals")
    yield invalid(graded(MASKED, steps, a="0..1/2", b="0..1"), "two literals", "M11", mistake="takes the greatest")


@case("P20")
def defeats():
    """Each lone cause, and each cause with what it holds, defeats the outcome."""
    yield invalid(graded(EITHER, proof([0]), a="1", b="0"), "one of two is called a lone cause")
    yield invalid(edited(THROWS, "proof.causes.0.hold", []), "the held variable is left out")
    yield invalid(edited(THROWS, "proof.causes.0.hold", [1, 3]), "a hold that is not in the circuit")
    yield invalid(edited(THROWS, "proof.causes.0.hold", [2, 3]), "a held variable that keeps the outcome")


@case("P21")
def minimal():
    """Each cause is shown to be minimal."""
    causes = [SUZY_CAUSE, [0, 1]]
    yield invalid(graded(ROCKS, proof([], causes), suzy="1/2..1", billy="1/2..1"), "both throws")
    yield invalid(graded(CHAINED, proof([0], [[0, 1, 2]]), a="1", b="1/3..1", c="1/3..1"), "it holds a lone cause")
    only_a, all_three = ["and", ["not", "a"], "b", "c"], ["and", ["not", "a"], ["not", "b"], ["not", "c"]]
    source = model(["not", ["or", only_a, all_three]], "a b c")
    yield invalid(graded(source, proof([], [[0, 1, 2]]), **dict.fromkeys("abc", "1/3..1")), "no pair defeats")


@case("P22")
def lower_bound():
    """A lower bound comes only from a cause that is listed, however high the upper bound."""
    yield valid(graded(EITHER, proof(steps=TWO), a="0..1/2", b="0..1/2"))
    mistake = "takes an upper bound for a grade"
    yield invalid(graded(EITHER, proof(steps=TWO), a="1/2", b="1/2"), by="M11", mistake=mistake)


@case("P22")
def cheapest():
    """Of the listed causes that flip a variable, the cheapest gives its lower bound."""
    source, causes = model(["or", "a", ["and", "b", ["or", "c", "d"]]], "a b c d"), [[0, 2, 3], [0, 1], [0, 2, 3]]
    yield valid(graded(source, proof([], causes), a="1/2..1", b="1/2..1", c="1/3..1", d="1/3..1"))


@case("P23")
def upper_bound():
    """One owner has both variables, and only the first is bounded. The group's bound is the greater."""
    source = edited(EITHER, "variables.1.owner", "a")
    proved = proof([], [[0, 1]], [["open", 2, 0], ["shift", [5, 3], []], ["close"]])
    yield valid(graded(source, proved, a="1/2..1"))
    yield invalid(graded(source, proved, a="1/2"), by="M11", mistake="takes the least bound in a group")
