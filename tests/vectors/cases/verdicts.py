"""spec/verdict.md."""

from tests.vectors.catalogue import case, edited, invalid, pair, valid
from tests.vectors.claims import (
    INCOMPLETE,
    LAWFUL,
    SPEEDING,
    attribution,
    breach_only,
    compliant,
    culpable,
    lone,
    undetermined,
)
from tests.vectors.yard import (
    EFFECT,
    HALT,
    HARM,
    MOVING,
    SLOW,
    Yard,
    each,
    exists,
    field,
    guarded,
    harm,
    kind,
    num,
    obligation,
    prohibition,
    registry,
    sent_by,
    speeding,
    stop,
    table,
)

HARD = {"stop": stop({"hard": "bool"})}
HARD_STOP = ["and", MOVING, ["not", exists("slice", "stop", field("x", "hard"))]]


def named(*names):
    return [{"name": name} for name in names]


@case("V1")
def open_question():
    """Gus's stop prevents the harm if it was hard, and that field is withheld. There are two completions."""
    log = Yard(registry(when=HARD_STOP, kinds=HARD), "ann gus sam").go(speed=2).stop(hard=True).withhold("stop").crash()
    right = {"status": "open", "ann": undetermined("0..1", "slow")}
    yield from pair(log, right, SPEEDING, "takes the unknown for false", says={"completions": 2})


@case("V1")
def too_many():
    """The harm rule asks one open question for each row of a table. More than 256 completions is incomplete."""
    asked = ["and", ["<", field("row", "n"), field("r", "force")], MOVING]
    when = ["and", MOVING, ["<=", num(0), ["count", each("table", "rows", asked, var="row")]]]
    for rows in (8, 9):
        tables = {"rows": table({"n": "number"}, *([str(n)] for n in range(rows)))}
        core = registry(when=when, tables=tables, kinds={"crash": kind("sensor", {"force": "number"})})
        log = Yard(core).go(speed=2).crash(force=3).withhold("crash")
        findings = [SPEEDING | {"status": "open"}, INCOMPLETE | {"ann": undetermined("0..1", "slow")}]
        if rows == 8:
            yield from pair(log, *findings, "stops at 255", "256", says={"completions": 256}, proofs=lone(0))
        else:
            yield from pair(log, *findings[::-1], "has no limit", "512", proofs=[])


@case("V1")
def unknown_number():
    """The verdict is incomplete if the harm's time, or a number that a gated expression needs, is unknown."""
    log = Yard(registry({}, ["<", num(0), ["sum", each("slice", "go"), field("x", "speed")]])).go().withhold("go")
    wrong = {"status": "unexplained"}
    yield from pair(log.crash(), INCOMPLETE, wrong, "takes it for 0", "a term of a sum", proofs=[])
    log = Yard(registry(at=field("r", "at"), kinds={"crash": kind("sensor", {"at": "time"})})).go(speed=2)
    log.crash(at=1772445710).withhold("crash")
    yield from pair(log, INCOMPLETE, SPEEDING, "uses the report's clock", "the time of the harm", proofs=[])


@case("V2")
def harmless_completion():
    """Ann's `go` had its effect if its withheld speed is the crash's. Her involvement is 0 if it had none."""
    log = Yard(registry({"never": prohibition(True)}, kinds=EFFECT)).go().withhold("go").crash(speed=1)
    right, wrong = undetermined("0..1", "never"), culpable("never")
    yield from pair(
        log, {"status": "open", "ann": right}, {"status": "open", "ann": wrong}, "drops completions with no harm"
    )


@case("V2")
def proved_bounds():
    """The proof is empty, so the interval is from 0 to 1, though the grade is 1. Nobody is culpable without proof."""
    right = {"ann": undetermined("0..1", "slow")}
    yield from pair(speeding(), right, SPEEDING, "searches for the grade itself", proofs=lone())


@case("V3")
def breach_is_no_cause():
    """Ann's lawful `go` is the cause, and her fast one is idle. Being involved and in breach is not being culpable."""
    log = Yard(registry()).go().go(101, name="fast", speed=2).crash()
    yield from pair(log, {"ann": breach_only("slow", "1")}, SPEEDING, "joins any breach to any cause")


@case("V3")
def guards():
    """The duty that Ann breached guards only another harm. It is listed, and does not make her culpable."""
    log = speeding(registry({"slow": SLOW["slow"] | {"guards": ["fire"]}}, harms={"fire": harm(True)}))
    right = {"ann": breach_only("slow", "1")}
    yield from pair(log, right, SPEEDING, "ignores `guards`", "as a cause")
    yield invalid(attribution(log, LAWFUL), "as nothing", "C3", mistake="ignores duties that guard other harms")
    log = speeding(registry({"slow": SLOW["slow"] | {"guards": ["crash"]}}))
    yield from pair(log, SPEEDING, right, "takes any `guards` as a limit", "it guards this harm instead")


@case("V3")
def unknown_breach():
    """Ann has an idle breach, and her `go` that caused the harm may be another."""
    log = Yard(registry()).go().withhold("go").go(101, name="fast", speed=2).crash()
    wrong = {"ann": breach_only("slow", "1")}
    yield from pair(log, {"ann": undetermined("1", "slow")}, wrong, "looks only at true breaches")


@case("V3")
def covered():
    """Eve has no role, and Bob is enrolled after the report. The verdict covers neither."""
    log = Yard(registry()).enrol(1, "eve", []).go(speed=2).report().enrol(111, "bob").seal(120)
    yield from pair(log, SPEEDING, SPEEDING | {"bob": compliant()}, "covers all who are enrolled")


@case("V4")
def by_party():
    """Ann sends two commands and Bob one, and any would do. The cause has three variables and two owners."""
    log = Yard(registry(), "ann bob sam").go(name="a").go(name="b").go(driver="bob", name="c").crash(cites="a b c")
    right, wrong = (dict.fromkeys(("ann", "bob"), compliant("1/3", by_party=grade)) for grade in ("1/2", "1/3"))
    yield from pair(log, right, wrong, "counts variables")


@case("V4")
def greater_bound():
    """The proof by party lists no cause. The plain proof's lower bound serves for it."""
    log = Yard(registry()).go(name="a").go(name="b").crash(cites="a b")
    certificate = attribution(log, {"ann": compliant("1/2", by_party="1/2..1")})
    certificate = edited(certificate, "proofs.0.by_party", lone()[0]["grades"])
    yield valid(certificate)
    wrong = edited(certificate, "claim.principals.ann.by_party", ["0", "1"])
    yield invalid(wrong, by="C3", mistake="reads the proof by party alone")


@case("V5")
def withheld():
    """The speed of Bob's `go`, which a rule reads, is withheld. The verdict names it, and it does not shield Ann."""
    log = Yard(registry(), "ann bob sam").go(99, "bob", "idle").withhold("idle").go(speed=2).crash()
    says = {"missing": [{"author": "bob", "cited_by": []}], "suspect": [], "open_questions": []}
    right = SPEEDING | {"bob": undetermined("0")}
    yield from pair(log, right, INCOMPLETE, "takes a missing field for a missing entry", says=says)


@case("V6")
def conduit():
    """Ann repeats the fast `go` that Bob sent her. She is a conduit, which does not excuse her."""
    log = (
        Yard(registry(when=sent_by("ann")), "ann bob sam").go(99, "bob", "first", 2).go(speed=2, cites="first").crash()
    )
    says = {"principals": {"ann": {"conduit": True}, "bob": {"conduit": False}}}
    right = SPEEDING | {"bob": culpable("slow")}
    yield from pair(log, right, right | {"ann": breach_only("slow", "1")}, "excuses a conduit", says=says)
    log.withhold("first").withhold("go")
    unknown = dict.fromkeys(("ann", "bob"), undetermined("1"))
    yield valid(attribution(log, unknown), "both are withheld", says={"principals": {"ann": {"conduit": False}}})


@case("V7")
def doubts():
    """The verdict lists what a sceptic would ask about, and none of it changes a finding."""
    log = Yard(registry(SLOW | HALT), "ann gus sam").go(1, name="old")
    log.go(speed=2, to="gus", cites="old", header={"inferred": True}).go(101, name="idle")
    log.send(102, "sam", "crash", "earlier").alarm(109).crash()
    listed = {
        "other_reports": named("earlier"),
        "cut_by_window": named("old"),
        "cut_by_effect": [],
        "uncited": named("idle"),
        "unacknowledged": [{"name": "go", "recipient": "gus"}],
        "inferred_citations": named("go"),
        "pending": [{"duty": "halt", "holder": "gus"}],
        "no_duty_applied": ["sam"],
    }
    wrong = {"ann": undetermined("1", "slow")}
    yield from pair(log, SPEEDING, wrong, "weakens a finding on a doubt", says={"doubts": listed})


@case("V8")
def unexplained():
    """Gus stopped the yard in time, so the harm rule is false. Ann's breach is neither a cause nor cleared."""
    log = Yard(registry(SLOW | {"halt": obligation()}, HARM), "ann gus sam").go(speed=2).alarm().stop().crash()
    right = {"status": "unexplained", "ann": undetermined("0", "slow")}
    yield from pair(log, right, right | {"ann": breach_only("slow")}, "clears a breach that has no harm to cause")


@case("V9")
def imported():
    """The verdict says so if the log was imported, or if the custodian signs for anyone. The findings are the same."""
    yield valid(attribution(speeding(), SPEEDING), "neither", says={"imported": False})
    log, wrong = speeding(imported={"source": "a file"}), {"ann": undetermined("1", "slow")}
    yield from pair(log, SPEEDING, wrong, "finds nobody culpable on such a log", "imported", says={"imported": True})
    log = guarded(staff="ann sam").join(100, "gus", custodian=True).crash()
    yield valid(attribution(log, LAWFUL), "the custodian signs for one", says={"imported": True})
