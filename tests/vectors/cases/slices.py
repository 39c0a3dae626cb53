"""spec/slice.md."""

from tests.vectors.cases.duties import OMITTED
from tests.vectors.cases.record import BASE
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
    proof,
    undetermined,
)
from tests.vectors.log import START
from tests.vectors.yard import (
    EFFECT,
    HALT,
    MOVING,
    SLOW,
    STOPPED,
    Yard,
    count,
    each,
    exists,
    field,
    go,
    guarded,
    kind,
    num,
    obligation,
    prohibition,
    registry,
    sent_by,
    speeding,
    stop,
    text,
    trigger,
)

PREVENTED = {"status": "unexplained", "ann": undetermined("0", "slow")}
IDLE = {"bob": breach_only("slow")}
TWO = "ann bob sam"


def stoppable(**options):
    return Yard(registry(**options), "ann gus sam").go(speed=2)


@case("S1")
def report():
    """The report is a certified message of the harm's kind."""
    yield invalid(BASE | {"report": 6}, "a message of another kind")
    yield invalid(BASE | {"harm": "fire"}, "an undeclared harm")
    log = Yard(registry()).go(speed=2).receive(110, "sam", "go")
    log.named["crash"] = log.put(log.message("sam", "crash", "crash", {}, cites="go"), key="ann")
    yield invalid(attribution(log.seal(120), SPEEDING, lone(0)), "a forged report")


@case("S1")
def harms_time():
    """Gus's deadline is at 103 s. It has passed only if the harm's time is later."""
    log = guarded().alarm().crash(103, signed=107)
    yield from pair(log, LAWFUL, OMITTED, "lets the reporter's clock run ahead", "sealed at 103 s and signed at 107 s")
    log = guarded().alarm().crash(signed=103)
    yield from pair(log, LAWFUL, OMITTED, "takes the report's `TIME`", "sealed at 110 s and signed at 103 s")
    log = guarded(at=num(f"{START + 103}.0000000009")).alarm().crash()
    yield from pair(log, LAWFUL, OMITTED, "does not round down", "`at` gives 0.9 ns more", start=43)


@case("S2")
def fixed_range():
    """The range is from the last entry before the window to the first that is the grace after the report."""
    log = Yard(registry()).seal(49).seal(50).go(speed=2).report().seal(114).seal(115).seal(116)
    certificate = attribution(log, {"ann": undetermined("1", "slow")}, lone(0), span=(6, 12))
    yield valid(certificate, "the replays after it are unread")
    for label, span in {
        "it starts too early": (5, 12),
        "it starts in the window": (7, 12),
        "it ends too early": (6, 11),
        "it ends too late": (6, 13),
    }.items():
        yield invalid(certificate | {"evidence": log.excerpt(*span)}, label)


@case("S2")
def closing_entry():
    """Gus's stop was signed before the harm and sealed after the report. It counts unless it ends the range."""
    log = stoppable().report().stop(115, signed=109)
    yield from pair(log, SPEEDING, {"status": "open", "ann": undetermined("0..1", "slow")}, "reads that entry too")


@case("S3")
def in_the_window():
    """The window is from 50 s to the harm. The report cites Ann's `go` and Bob's fast one."""
    halves = {"ann": compliant("1/2"), "bob": culpable("slow", "1/2")}
    log = Yard(registry(), TWO).go("49.999999999", "bob", "old", 2).go().crash(cites="old go")
    yield from pair(log, LAWFUL, halves, "follows citations out of the window", "Bob's is just before it")
    log = Yard(registry(), TWO).go(50, "bob", "old", 2).go().crash(cites="old go")
    yield from pair(log, halves, LAWFUL, "leaves out the bound", "Bob's is at its start")
    log = Yard(registry(at=num(START + 105)), TWO).go().go(106, "bob", "late", 2).crash(cites="go late")
    yield from pair(log, LAWFUL, halves, "trusts the citation", "Bob's is after `at`", start=45)
    log = Yard(registry(), TWO).go().go(106, "bob", "late", 2).crash(cites="go late", signed=105)
    yield from pair(log, halves, LAWFUL, "trusts the clock", "Bob's is after the report's clock")
    log = Yard(registry(at=num(START + 105)), TWO).go().go(106, "bob", "late", 2, signed=105).crash(cites="go late")
    yield from pair(log, halves, LAWFUL, "asks both clocks", "Bob's is signed at `at` and sealed after it", start=45)


@case("S4")
def producer():
    """Only what the report descends from is a producer, and only if it had its effect."""
    halves = {"ann": compliant("1/2"), "bob": culpable("slow", "1/2")}
    log = Yard(registry(), TWO).go(99, "bob", "idle", 2).go().crash()
    yield from pair(log, LAWFUL | IDLE, halves, "takes every `go` of the window", "nothing cites Bob's")
    log = Yard(registry(kinds=EFFECT), TWO).go(99, "bob", "fast", 2).go().crash(cites="fast go", speed=1)
    yield from pair(log, LAWFUL | IDLE, halves, "ignores effects", "the crash was not at Bob's speed")
    log = Yard(registry(kinds=EFFECT, when=exists("slice", "alarm")), TWO).send(98, "sam", "alarm")
    log.go(speed=2, cites="alarm").crash(speed=1)
    wrong = {"ann": breach_only("slow"), "sam": compliant("1")}
    yield from pair(log, PREVENTED, wrong, "reaches through a failed effect", "only such a `go` cites the alarm")


@case("S5")
def safeguard():
    """A stop that nothing cites still counts against the harm, if it came in time."""
    either = {"status": "open", "ann": undetermined("0..1", "slow")}
    yield from pair(stoppable().stop().crash(), PREVENTED, SPEEDING, "takes only producers", "in time")
    log = stoppable().report().stop(111, signed=109).seal(120)
    yield from pair(log, either, SPEEDING, "reads nothing after the report", "signed in time and sealed late")
    log = stoppable().report().stop(111, signed=110).seal(120)
    yield from pair(log, SPEEDING, either, "takes any stop in the range", "signed at the harm's time")
    yield from pair(
        stoppable().stop(110).crash(), PREVENTED, either, "leaves out the bound", "sealed at the harm's time"
    )
    log = Yard(registry(), "ann gus sam").stop(49).go(speed=2).crash()
    yield from pair(log, SPEEDING, PREVENTED, "takes any stop that is carried", "before the window")
    log = stoppable(kinds={"stop": kind("guard")}).stop().crash()
    yield from pair(log, SPEEDING, PREVENTED, "ignores `safeguard`", "its kind is no safeguard")


RELAYED = {
    "relay": obligation(kind="relay", to=["role", "guard"]),
    "halt": obligation(trigger=trigger("relay"), within="3"),
}


@case("S6")
def assumed():
    """Gus did not relay the alarm by 2 s after it. Gwen would have had to stop within 3 s more."""
    cause, idle = LAWFUL | {"gus": culpable("relay")}, LAWFUL | {"gus": breach_only("relay")}
    for label, time, right, wrong in ("by 109 s", 104, cause, idle), ("by 110 s, the harm's time", 105, idle, cause):
        log = Yard(registry(RELAYED, kinds={"relay": kind("guard")}), "ann gus gwen sam").go().alarm(time).crash()
        yield from pair(log, right, wrong, "assumes no response" if time == 104 else "ignores its deadline", label)


@case("S6")
def perhaps_omitted():
    """Gus must relay a loud alarm, and whether this one was loud is withheld. If he owed nothing, there is no omission,
    and Gwen is assumed to send nothing. So he is involved in one completion of two."""
    duties = RELAYED | {"relay": RELAYED["relay"] | {"trigger": trigger(where=field("t", "loud"))}}
    kinds = {"relay": kind("guard"), "alarm": kind("sensor", {"loud": "bool"})}
    log = Yard(registry(duties, kinds=kinds), "ann gus gwen sam").go().alarm(loud=True).withhold("alarm").crash()
    right, wrong = (LAWFUL | {"status": "open", "gus": undetermined(grade)} for grade in ("0..1", "1"))
    yield from pair(log, right, wrong, "keeps the omission in every completion", says={"completions": 2})


@case("S6")
def omitted_fields():
    """Only a hard stop prevents the harm. The omitted stop has the required fields, and no others."""
    options = {"when": ["and", MOVING, ["not", exists("slice", "stop", field("x", "hard"))]]}
    options["kinds"] = {"stop": stop({"hard": "bool"})}
    log = guarded(obligation(fields={"hard": False}), **options).alarm().crash()
    yield from pair(log, LAWFUL | {"gus": breach_only("halt")}, OMITTED, "lets any omission count", "a soft one is due")
    right = LAWFUL | {"status": "open", "gus": undetermined("0..1", "halt")}
    yield from pair(guarded(**options).alarm().crash(), right, OMITTED, "fills the field in", "any is due")


@case("S7")
def needs():
    """Ann's `go` cites an alarm of Sam's and one of Sue's."""
    for label, needed, grade, wrong in ("it needs all", {}, "1", "1/2"), ("one", 1, "1/2", "1"), ("none", 0, "0", "1"):
        log = Yard(registry({}, kinds={"go": go(needs={} if needed == {} else {"alarm": needed})})).join(
            0, "sue", "sensor"
        )
        log.send(98, "sam", "alarm").send(99, "sue", "alarm", "too").go(cites="alarm too").crash()
        findings = (LAWFUL | dict.fromkeys(("sam", "sue"), compliant(each)) for each in (grade, wrong))
        yield from pair(log, *findings, "misreads `needs`", label)


@case("S7")
def would_have_stopped():
    """Ann must not go once she has received a stop. Gus owed her one by 93 s. The harm is her `go` alone."""
    duties = SLOW | {"halt": obligation(to=["role", "driver"]), "obey": prohibition(exists("received", "stop"))}
    idle = {"gus": breach_only("halt")}
    for label, time, speed, right, wrong, mistake in [
        ("she goes at 93 s", 93, 1, OMITTED, LAWFUL | idle, "does not assume that others comply"),
        ("she goes at 92 s", 92, 1, LAWFUL | idle, OMITTED, "ignores when it was due"),
        ("she speeds anyway", 93, 2, SPEEDING | idle, OMITTED | SPEEDING, "assumes that a breacher would obey"),
    ]:
        log = Yard(registry(duties, MOVING), "ann gus sam").alarm(91).go(time, speed=speed).crash()
        yield from pair(log, right, wrong, mistake, label)
    duties["halt"] = obligation(to=["role", "driver"], trigger=trigger(where=field("t", "loud")))
    log = Yard(registry(duties, MOVING, kinds={"alarm": kind("sensor", {"loud": "bool"})}), "ann gus sam")
    log.alarm(91, loud=True).withhold("alarm").go().crash()
    right = LAWFUL | {"status": "open", "gus": undetermined("0..1")}
    yield from pair(log, right, OMITTED, "does not ask whether it was owed", "it may not have been owed")


@case("S8")
def only_against():
    """A safeguard that nothing cites never helps the harm, and the report is no item of the slice."""
    log = stoppable(when=["and", MOVING, STOPPED]).stop().crash()
    yield from pair(log, PREVENTED, SPEEDING, "selects it everywhere", "the harm needs a stop")
    log = stoppable(when=["<", count("slice", "stop"), count("slice", "go")]).stop().crash()
    yield from pair(log, PREVENTED, SPEEDING, "counts only `not` as a negation", "the lesser side of a comparison")
    log = speeding(registry(when=["and", MOVING, exists("slice", "crash")]))
    yield from pair(log, PREVENTED, SPEEDING, "selects the report", "the harm needs a crash")


@case("S8")
def weighted():
    """The harm needs speeds that add up to more than 2.5. Ann's is 2, and Bob's and Cat's are each 0.75."""
    when = ["<", num("2.5"), ["sum", each("slice", "go"), field("x", "speed")]]
    log = (
        Yard(registry(when=when), "ann bob cat sam").go(speed=2).go(100, "bob", "b", "0.75").go(100, "cat", "c", "0.75")
    )
    right, wrong = (SPEEDING | dict.fromkeys(("bob", "cat"), compliant(grade)) for grade in ("1/2", "0"))
    yield from pair(log.crash(cites="go b c"), right, wrong, "does not weigh the terms")


@case("S8")
def linear():
    """The harm needs twice the number of `go`s, less the stops, to equal 1. Ann goes, and Gus stops. A stop that
    nothing cites counts only in the comparison that it works against, so the two sides are then not equal."""
    when = ["==", ["-", ["*", num(2), count("slice", "go")], count("slice", "stop")], num(1)]
    explained = SPEEDING | {"gus": compliant("1")}
    log = stoppable(when=when).stop().crash(cites="go stop")
    yield from pair(log, explained, PREVENTED, "drops the factor or the sign", "the report cites the stop")
    yield from pair(stoppable(when=when).stop().crash(), PREVENTED, SPEEDING, "reads `==` as one place", "nothing does")


@case("S8")
def state():
    """Ann's `go` does the harm, and Bob's would have without it. Only as a state can `backup` be held as a witness."""
    backup = ["and", sent_by("bob"), ["not", sent_by("ann")]]
    preempted = {"ann": culpable("slow", "1/2"), "bob": compliant()}
    joint = preempted | {"bob": compliant("1/2")}
    core = registry(when=["or", sent_by("ann"), ["state", "backup"]], states=[{"name": "backup", "when": backup}])
    log = Yard(core, TWO).go(speed=2).go(100, "bob", "b").crash(cites="go b")
    yield from pair(log, preempted, joint, "writes a state out in place")


def _positions(log, findings, right, wrong, mistake):
    """The proofs are lone causes, so they show where each variable stands."""
    yield valid(attribution(log, findings, right))
    yield invalid(attribution(log, findings, wrong), by="P20", mistake=mistake)


@case("S9")
def log_order():
    """The report cites Ann's `go` first and Bob's second, and Bob's is earlier in the log. Ann's is variable 1."""
    log = Yard(registry({}, sent_by("ann")), TWO).go(99, "bob", "b").go().crash(cites="go b")
    yield from _positions(log, LAWFUL, lone(1), lone(0), "adds producers in order of citation")


@case("S9")
def when_first_read():
    """The variables are Ann's `go`, the state `moving`, Gus's omission, and the state `stopped`, which reads it. The
    states are declared in the other order."""
    states = [{"name": "stopped", "when": STOPPED}, {"name": "moving", "when": MOVING}]
    log = guarded(when=["and", ["state", "moving"], ["not", ["state", "stopped"]]], states=states).alarm().crash()
    yield from _positions(log, OMITTED, lone(0, 2), lone(0, 1), "adds states in the order of their declaration")


@case("S9")
def unread():
    """A constant decides an `and`, so the state in it is never read. Gus's omission is variable 1."""
    when = ["and", MOVING, ["not", ["or", ["and", ["state", "s"], False], STOPPED]]]
    log = guarded(when=when, states=[{"name": "s", "when": MOVING}]).alarm().crash()
    yield from _positions(log, OMITTED, lone(0, 1), lone(0, 2), "reads the operands from left to right")


@case("S9")
def stays():
    """A gated operand is false, but the state beside it is read, and stays. Gus's omission is variable 2."""
    when = ["and", MOVING, ["not", ["or", ["and", exists("slice", "alarm"), ["state", "s"]], STOPPED]]]
    log = guarded(when=when, states=[{"name": "s", "when": MOVING}]).alarm().crash()
    yield from _positions(log, OMITTED, lone(0, 2), lone(0, 1), "drops a variable that folding leaves unread")


@case("S9")
def omissions():
    """Gwen is enrolled before Gus, and told after him. Her omission is variable 1, and only his would have helped."""
    by_gus = exists("slice", "stop", ["==", ["author", "x"], text("gus")])
    when = ["and", MOVING, ["<", count("slice", "stop"), num(3)], ["not", by_gus]]
    log = Yard(registry(HALT, when), "ann gwen gus sam").go().alarm().alarm(102, "gwen", "again").crash()
    findings = OMITTED | {"gwen": breach_only("halt")}
    yield from _positions(log, findings, lone(0, 2), lone(0, 1), "puts omissions in order of name or of time")


@case("S9")
def cited_safeguards():
    """Gus's stop cites two notes, and needs both. The first note, which cites Ann's `go`, is variable 1. Without
    the `go` the harm would follow from the lack of a stop, unless that note is held."""
    log = Yard(registry({}, ["or", MOVING, ["not", STOPPED]], kinds={"note": stop()}), "ann gus sam").go()
    log.send(101, "gus", "note", "first", cites="go").send(101, "gus", "note", "second").stop(cites="first second")
    findings = {"ann": compliant("1/2..1")}
    certificate = attribution(log.crash(), findings, [{"grades": proof([], [([0], [1])])}])
    yield valid(certificate)
    yield invalid(edited(certificate, "proofs.0.grades.causes.0.hold", [2]), by="P20", mistake="adds the last first")


@case("S10")
def unsettled():
    """A stop that was sent before the harm may not be in the range, so nobody is found culpable."""
    log = Yard(registry()).go(speed=2).outage(105).crash()
    yield from pair(log, INCOMPLETE, SPEEDING, "takes an outage for a seal", "an outage")
    log = Yard(registry()).go(speed=2).report().seal("114.999999999")
    yield from pair(log, INCOMPLETE, SPEEDING, "takes any checkpoint", "the checkpoint is within the grace")
    for label, delivered, right, wrong in (
        ("a delivered kind", "1", INCOMPLETE, SPEEDING),
        ("no such kind", None, SPEEDING, INCOMPLETE),
    ):
        log = Yard(registry(kinds={"stop": kind("guard", delivered=delivered)})).go(speed=2).report()
        yield from pair(log, right, wrong, "misreads which kinds matter", f"an early checkpoint with {label}")
    log = Yard(registry()).outage(49).go(speed=2).crash()
    yield from pair(log, SPEEDING, INCOMPLETE, "counts an outage that ended before the window", "an earlier outage")
