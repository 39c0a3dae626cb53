"""spec/slice.md."""

from tests.vectors.cases.duties import BROKEN, DISPUTED, FILE, KEPT, OMITTED, dutiful, since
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
    striking,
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
    table,
    text,
    trigger,
)

PREVENTED = {"status": "unexplained", "ann": undetermined("0", "slow")}
EITHER = {"status": "open", "ann": undetermined("0..1", "slow")}
IDLE, ON_THE_PATH = {"bob": breach_only("slow")}, {"bob": undetermined("0", "slow")}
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
def rule_of_the_day():
    """After Ann's `go`, the operator seals a harm rule that is never true. The rule from before it applies."""
    log = Yard(registry()).go(speed=2).revise(101, registry(when=False), "sam").crash()
    yield from pair(log, SPEEDING, PREVENTED, "takes the report's revision")
    log = Yard(registry(when=False)).go(speed=2).revise(101, registry(), "sam").crash()
    yield from pair(log, PREVENTED, SPEEDING, "takes whichever rule explains the harm", "the other way round")
    log = Yard(registry() | {"harms": {}}).go(speed=2).revise(101, registry(), "sam").crash()
    yield from pair(log, SPEEDING, PREVENTED, "needs the harm in the earliest revision", "only the later has the harm")


@case("S1")
def harms_time():
    """Gus's deadline is at 103 s. His omission is a variable only if the harm's time is later."""
    log = guarded().alarm().crash(103, signed=107)
    yield from pair(log, LAWFUL, OMITTED, "lets the reporter's clock run ahead", "sealed at 103 s and signed at 107 s")
    log = guarded().alarm().crash(signed=103)
    yield from pair(log, DISPUTED, OMITTED, "takes the report's `TIME`", "sealed at 110 s and signed at 103 s")
    log = guarded(at=num(f"{START + 103}.0000000009")).alarm().crash()
    yield from pair(log, BROKEN, OMITTED, "does not round down", "`at` gives 0.9 ns more", start=43)
    log = Yard(registry(HALT), "ann gus sam", imported=FILE).go().alarm().crash(header=since(103))
    yield from pair(
        log, DISPUTED, OMITTED, "takes the end of an interval", "a custodian gives 103 s to 110 s", start=43
    )


@case("S2")
def fixed_range():
    """The range is from the last entry before the window to the first that is more than the grace after the report.
    The log goes on, and the certificate has no sequel, so the replays are unread."""
    log = Yard(registry()).seal(49).seal(50).go(speed=2).report().seal(115).seal(116).seal(117)
    certificate = attribution(log, {"ann": undetermined("1", "slow")}, lone(0), span=(6, 12))
    yield valid(certificate)
    for label, span in {
        "it starts too early": (5, 12),
        "it starts in the window": (7, 12),
        "it ends too early": (6, 11),
        "it ends too late": (6, 13),
    }.items():
        yield invalid(certificate | {"evidence": log.excerpt(*span)}, label)


@case("S2")
def closing_entry():
    """Gus's stop bears a time before the harm, and is the entry that ends the range. It is read like any other."""
    log = stoppable().report().stop(116, signed=109)
    yield from pair(log, EITHER, SPEEDING, "passes over that entry")


HALVES = {"ann": compliant("1/2"), "bob": culpable("slow", "1/2")}


@case("S3")
def old_citation():
    """The window is from 50 s. The report cites Ann's lawful `go`, and a fast one of Bob's from 10 s."""
    log = Yard(registry(), TWO).go(10, "bob", "old", 2).go().crash(cites="old go")
    yield from pair(log, HALVES, LAWFUL, "cuts citations at the window")


@case("S3")
def behind_an_old_message():
    """Ann's `go` cites one of Cat's, which cites Bob's fast one. That is judged, and is an ancestor only if Cat's is
    not before the window."""
    relayed = LAWFUL | {"cat": compliant("1")}
    judged, cause = relayed | ON_THE_PATH, relayed | {"bob": culpable("slow")}
    for time, right, wrong in ("49.999999999", judged, relayed), (50, cause, judged):
        log = Yard(registry(when=sent_by("ann")), "ann bob cat sam").go(10, "bob", "fast", 2)
        log.go(time, "cat", "relay", cites="fast").go(cites="relay").crash()
        yield from pair(log, right, wrong, "misjudges how far the trail is followed", f"Cat's is at {time} s")


@case("S3")
def after_the_harm():
    """The report cites Ann's `go`, and a fast one of Bob's from 106 s. The harm's time is 105 s."""
    log = Yard(registry(at=num(START + 105)), TWO).go().go(106, "bob", "late", 2).crash(cites="go late")
    yield from pair(log, LAWFUL | ON_THE_PATH, HALVES, "trusts the citation", "`at` gives it", start=45)
    log = Yard(registry(), TWO).go().go(106, "bob", "late", 2).crash(cites="go late", signed=105)
    yield from pair(log, HALVES, LAWFUL | ON_THE_PATH, "trusts the clock", "the report's clock gives it")
    log = Yard(registry(at=num(START + 105)), TWO).go().go(106, "bob", "late", 2, signed=105).crash(cites="go late")
    yield from pair(log, HALVES, LAWFUL | ON_THE_PATH, "needs it to be certain", "Bob's bears 105 s", start=45)


@case("S3")
def period():
    """The period runs from the window's start until the report is recorded. Nothing cites Ann's fast `go`."""
    judged = {"ann": breach_only("slow", "1")}
    log = Yard(registry()).go(49, name="early", speed=2).go().report().go(111, name="late", speed=2).seal(120)
    yield from pair(log, LAWFUL, judged, "judges every message of the range", "one before it and one after")
    log = Yard(registry()).go().report().go(111, name="late", speed=2, signed=109).seal(120)
    yield from pair(log, judged, LAWFUL, "goes by position", "made before the report and recorded after it")
    log = Yard(registry()).go().go(106, name="late", speed=2).crash(signed=105)
    yield from pair(log, judged, LAWFUL, "lets the reporter end the period", "after the time that the report bears")
    log = dutiful().alarm().crash(signed=102)
    yield from pair(log, DISPUTED, KEPT, "lets the reporter end the period", "Gus's deadline is after that time")


@case("S3")
def the_report_itself():
    """Sam's report is a message that he is forbidden to send. It is no variable, and he is not cleared."""
    log = Yard(registry({"quiet": prohibition(True, role="sensor", kind="crash")})).go().crash()
    yield from pair(log, LAWFUL | {"sam": undetermined("0", "quiet")}, LAWFUL, "does not judge the report")


@case("S4")
def failed_effect():
    """The report cites Ann's `go` and Bob's fast one, and the crash was not at Bob's speed."""
    log = Yard(registry(kinds=EFFECT), TWO).go(99, "bob", "fast", 2).go().crash(cites="fast go", speed=1)
    yield from pair(log, LAWFUL | ON_THE_PATH, HALVES, "ignores effects")


@case("S4")
def producer():
    """Only what the report descends from through producers is a producer."""
    log = Yard(registry(), TWO).go(99, "bob", "idle", 2).go().crash()
    yield from pair(log, LAWFUL | IDLE, HALVES, "takes every `go` of the window", "nothing cites Bob's")
    log = Yard(registry(kinds=EFFECT, when=exists("slice", "alarm")), TWO).send(98, "sam", "alarm")
    log.go(speed=2, cites="alarm").crash(speed=1)
    wrong = {"ann": undetermined("0", "slow"), "sam": compliant("1")}
    yield from pair(log, PREVENTED, wrong, "reaches through a failed effect", "a `go` with no effect cites the alarm")


@case("S5")
def disputed_stop():
    """Gus's stop bears 109 s, and is recorded after the report. It is an open question whether it came in time."""
    log = stoppable().report().stop(111, signed=109).seal(120)
    yield from pair(log, EITHER, SPEEDING, "reads nothing after the report")


@case("S5")
def safeguard():
    """A stop that nothing cites still counts against the harm, if it came in time."""
    yield from pair(stoppable().stop().crash(), PREVENTED, SPEEDING, "takes only producers", "in time")
    log = stoppable().stop().fail("stop").heartbeat(103, "gus").crash()
    yield from pair(log, EITHER, PREVENTED, "counts an attempt as sent", "in time, and only an attempt")
    log = stoppable().report().stop(111, signed=110).seal(120)
    yield from pair(log, SPEEDING, EITHER, "takes any stop in the range", "signed at the harm's time")
    yield from pair(
        stoppable().stop(110).crash(), PREVENTED, EITHER, "leaves out the bound", "sealed at the harm's time"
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
    """Gus did not relay the alarm by 2 s after it. Gwen would have had to stop within 3 s more, by 109 s or as
    stated."""
    cause, idle = LAWFUL | {"gus": culpable("relay")}, LAWFUL | {"gus": breach_only("relay")}
    for label, time, right, wrong in ("", 104, cause, idle), ("by 110 s, the harm's time", 105, idle, cause):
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
    """Ann must not go once she has received a stop. Gus owed her one by 93 s. The harm is her `go` alone, at 93 s
    or as stated."""
    duties = SLOW | {"halt": obligation(to=["role", "driver"]), "obey": prohibition(exists("received", "stop"))}
    idle = {"gus": breach_only("halt")}
    on_path = {"gus": undetermined("0", "halt")}  # His omission is in no cause, yet it might have stopped her (V3).
    for label, time, speed, right, wrong, mistake in [
        ("", 93, 1, OMITTED, LAWFUL | idle, "does not assume that others comply"),
        ("she goes at 92 s", 92, 1, LAWFUL | idle, OMITTED, "ignores when it was due"),
        ("she speeds anyway", 93, 2, SPEEDING | on_path, OMITTED | SPEEDING, "assumes that a breacher would obey"),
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
    """A safeguard that nothing cites never helps the harm, even one that needs a stop. The report is no item of the
    slice."""
    log = stoppable(when=["and", MOVING, STOPPED]).stop().crash()
    yield from pair(log, PREVENTED, SPEEDING, "selects it everywhere")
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
    """Ann's `go` does the harm, and Bob's would have without it. Only as a state can `backup` be held."""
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
def recorded_late():
    """Ann's `go` cites Bob's, which is recorded after it. Bob's is variable 0, and Cat's, between the two, is 2."""
    log = Yard(registry({}, sent_by("ann")), "ann bob cat sam").go(99, "bob", "b", dropped=True).go(cites="b")
    log.go(101, "cat", "c").record(102, "b").crash(cites="go c")
    yield from _positions(log, LAWFUL | {"bob": compliant("1")}, lone(0, 1), lone(0, 2), "keeps to log order")


@case("S9")
def unknown_field_first():
    """Only a hard stop prevents the harm. Gus owed any stop and Gwen a hard one, and he is enrolled first. In the
    completion in which his would have been hard, his omission is variable 1 and hers is 2. The stop must also be
    hers."""
    duties = {"halt": obligation(), "hard": obligation(role="warden", fields={"hard": True})}
    kinds = {"stop": stop({"hard": "bool"}) | {"by": ["guard", "warden"]}}
    hard = exists("slice", "stop", ["==", field("x", "hard"), True])
    by_gwen = exists("slice", "stop", ["==", ["author", "x"], text("gwen")])
    log = Yard(registry(duties, ["and", MOVING, ["not", ["and", hard, by_gwen]]], kinds=kinds), "ann gus sam")
    log.join(0, "gwen", "warden").go().alarm().alarm(102, "gwen", "again").crash()
    findings = LAWFUL | {"status": "open", "gus": undetermined("0", "halt"), "gwen": culpable("hard")}
    second = lone(0, 1)
    yield from _positions(log, findings, lone(0, 2) + second, lone(0, 1) + second, "visits certain matches first")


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
    findings = OMITTED | {"gwen": undetermined("0", "halt")}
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
    """The log ends within the grace period. A stop that Gus sent before the harm may be on its way."""
    yield from pair(stoppable().report().seal(114), INCOMPLETE, SPEEDING, "takes any checkpoint")
    log = stoppable().report().seal(115)
    yield from pair(log, SPEEDING, INCOMPLETE, "leaves out the bound", "it ends just as the grace does")
    log = stoppable().report().heartbeat(110, "gus").seal(114)
    yield from pair(log, SPEEDING, INCOMPLETE, "always waits for the grace", "he has a heartbeat at the report's time")
    log = stoppable().report().heartbeat(110, "gus", signed=109).seal(114)
    yield from pair(log, INCOMPLETE, SPEEDING, "takes any heartbeat", "his heartbeat is from before it")
    log = Yard(registry(), "ann gus sam").go(speed=2).outage(105).crash()
    yield from pair(log, SPEEDING, INCOMPLETE, "lets an outage decide", "the grace has passed, and there was an outage")


@case("S10")
def on_its_way():
    """The log ends within the grace period, and no guard is enrolled. A fast `go` of Bob's may be on its way."""
    log = Yard(registry(), TWO).go(speed=2).report().seal(114)
    yield from pair(log, SPEEDING | {"bob": undetermined("0")}, SPEEDING, "lets his word just end")


def piggyback(**options):
    """Ann's fast `go` cites Bob's, and the report cites both."""
    return Yard(registry(**options), TWO).go(99, "bob", "first", 2).go(speed=2, cites="first").crash(cites="first go")


@case("S11")
def struck_out():
    """Ann's fast `go` cites Bob's. With that citation struck out, the cause is both, which are still variables 0 and
    1."""
    log, bob = piggyback(), {"bob": culpable("slow")}
    right, wrong = (bob | {"ann": culpable("slow", "0", own_act=grade)} for grade in ("1/2", "1"))
    yield from pair(log, right, wrong, "strikes out Bob's `go` itself", members=striking(log, "ann", "go first"))


def linked(where=True, within=None, every=False, of="go"):
    return [{"source": "m", "var": "x", "kind": of, "where": where, "within": within, "every": every}]


def following(*link, duties=SLOW, **options):
    """A crash follows a `go`."""
    return Yard(registry(duties, kinds={"crash": kind("sensor", links=linked(*link, **options))}), TWO)


@case("S12")
def latest():
    """The report cites nothing, and its kind follows the latest `go`. Bob's is lawful, and Ann's is fast."""
    unexplained = {"status": "unexplained", "ann": undetermined("0", "slow")}
    log = following().go(99, "bob", "first").go(speed=2).crash(cites=())
    yield from pair(log, SPEEDING, unexplained, "reads no link")
    log = following().go(99, speed=2).go(100, "bob", "second").crash(cites=())
    right = {"ann": breach_only("slow"), "bob": compliant("1")}
    yield from pair(log, right, SPEEDING, "takes the first", "Bob's is later")
    log = following().go(99, speed=2).go(100, "bob", "second").crash(cites="go")
    yield from pair(log, SPEEDING, right, "applies a link beside a citation", "Bob's is later, and hers is cited")
    log = following(["==", ["author", "x"], text("ann")]).go(99, speed=2).go(100, "bob", "second").crash(cites=())
    yield from pair(log, SPEEDING, right, "ignores the condition", "only a `go` of Ann's meets the link")
    log = following(within="9").go(speed=2).crash(cites=())
    yield from pair(log, unexplained, SPEEDING, "ignores `within`", "hers is too old")


@case("S12")
def every():
    """The report follows every `go` of the last 20 s. Ann's is fast, and Bob's is later and lawful."""
    log = following(within="20", every=True).go(99, speed=2).go(100, "bob", "second").crash(cites=())
    right = {"ann": culpable("slow", "1/2"), "bob": compliant("1/2")}
    yield from pair(log, right, {"ann": breach_only("slow"), "bob": compliant("1")}, "takes only the latest")


@case("S12")
def either():
    """Bob and Ann go at one time, so the report follows one of the two, and nothing says which."""
    log = following().go(100, "bob", "first").go(speed=2).crash(cites=())
    right = EITHER | {"bob": compliant("0..1")}
    yield from pair(log, right, SPEEDING, "breaks the tie by the order of recording")
    log = following().go(100, name="first", speed=2).go(speed=2).crash(cites=())
    wrong = {"status": "open", "ann": undetermined("0..1", "slow")}
    yield from pair(log, SPEEDING | {"status": "open"}, wrong, "lets it follow neither", "both are Ann's, and fast")


@case("S12")
def left_out():
    """The report follows the latest `go`, which is from long before the window."""
    log = following().go(10, speed=2).go(20, "bob", "second").seal(40).crash(cites=())
    right = {"bob": compliant("1")}
    yield valid(attribution(log, right))
    yield invalid(
        attribution(log, SPEEDING, proofs=lone(0), without=["second"]), "the auditor leaves out Bob's", by="R12"
    )


@case("S12")
def not_its_word():
    """A `go` follows the latest alarm, and must not cite one. Ann's cites nothing."""
    core = registry({"heed": prohibition(exists("cited", "alarm"))}, kinds={"go": go(links=linked(of="alarm"))})
    log = Yard(core).alarm(95, "ann").go().crash()
    right, wrong = ({"ann": ann, "sam": compliant("1")} for ann in (undetermined("1"), culpable("heed")))
    yield from pair(log, right, wrong, "takes a link for her word")
    yield from pair(Yard(core).go().crash(), LAWFUL, {"ann": undetermined("1")}, "never clears", "there is no alarm")


@case("S3")
def standing():
    """Long before the window Bob goes too fast, and Ann's lawful `go` cites his. The harm is hers."""

    def old(**members):
        log = Yard(registry(when=sent_by("ann"), kinds={"go": go(**members)}), TWO).go(10, "bob", "first", 2)
        return log.go(20, cites="first").crash()

    followed, cut = LAWFUL | {"bob": culpable("slow")}, LAWFUL | ON_THE_PATH
    yield from pair(old(standing=True), followed, cut, "stops at the window")
    yield from pair(old(), cut, followed, "follows every old citation", "a `go` is not standing")


@case("S13")
def only_seen():
    """Bob's `go` is fast. Ann's is lawful and only saw his, and the harm is hers."""

    def seeing(core):
        log = Yard(core, TWO).go(99, "bob", "first", 2).receive(100, "ann", "first")
        return log.go(header={"saw": [log["first"].id]}).crash()

    log, right = seeing(registry(when=sent_by("ann"))), LAWFUL | {"status": "open", "bob": undetermined("0..1", "slow")}
    yield from pair(log, right, LAWFUL | {"bob": culpable("slow")}, "takes it for a citation")
    yield from pair(log, right, LAWFUL | IDLE, "ignores it", "he is not cleared")
    log = seeing(registry({"alone": prohibition(exists("cited", "go"))}, sent_by("ann")))
    right, wrong = (
        {"status": "open", "ann": ann, "bob": compliant("0..1")} for ann in (undetermined("1"), LAWFUL["ann"])
    )
    yield from pair(log, right, wrong, "ignores it in a duty", "a `go` must not cite another")


@case("S3")
def left_off_the_trail():
    """Bob's lawful `go` cites a fast one of Ann's from long before. The auditor leaves that out, with its receipt."""
    log = Yard(registry(), TWO).go(10, name="old", speed=2).receive(10, "bob", "old").heartbeat(11, "ann").seal(20)
    log.go(100, "bob", cites="old").crash()
    right, wrong = ({"ann": ann, "bob": undetermined("1")} for ann in (undetermined("0"), compliant()))
    yield from pair(log, right, wrong, "judges only the period", without=["old", "bob has old"])


@case("S3")
def behind_what_is_left_out():
    """Bob's `go` cites an old alarm, which cites Ann's fast `go`. The auditor carries hers, and not the alarm."""
    log = Yard(registry(when=sent_by("bob")), TWO).go(10, name="old", speed=2).send(11, "sam", "alarm", cites="old")
    log.heartbeat(12, "ann").seal(20).go(100, "bob", cites="alarm").crash()
    others = {"status": "open", "bob": compliant("1"), "sam": compliant("0..1")}  # Bob's receipt names the alarm.
    right, wrong = (others | {"ann": ann} for ann in (undetermined("0"), compliant()))
    yield from pair(log, right, wrong, "doubts only holes", without=["alarm"])


@case("S3")
def pre_empted_by_what_is_left_out():
    """The report cites Ann's `go`, and an old one of Bob's. The auditor leaves out his, with its receipt."""

    def log(when):
        log = Yard(registry(when=when), TWO).go(10, "bob", "old", 2).receive(10, "sam", "old").heartbeat(11, "bob")
        return log.seal(20).go(speed=2).crash(cites="old go")

    without = ["old", "sam has old"]
    guilty = {"ann": culpable("slow"), "bob": undetermined("0")}
    anyone = {"ann": undetermined("0..1", "slow"), "bob": undetermined("0..1"), "sam": compliant("0..1")}
    pre_empted = log(["and", sent_by("ann"), ["not", sent_by("bob")]])
    yield from pair(pre_empted, anyone | {"status": "open"}, guilty, "grades without it", proofs=[], without=without)
    yield valid(attribution(log(sent_by("ann")), guilty, without=without), "no `go` works against the harm")


@case("S3")
def pre_empted_behind_a_standing_message():
    """The report cites an old alarm, which is standing and cites Bob's `go`. The auditor leaves out only the alarm."""
    when = ["and", sent_by("ann"), ["not", sent_by("bob")]]
    log = Yard(registry(when=when, kinds={"alarm": kind("sensor", standing=True)}), TWO).go(10, "bob", "old")
    log.send(11, "sam", "alarm", cites="old").seal(20).go(speed=2).crash(cites="alarm go")
    anyone = {"status": "open", "ann": undetermined("0..1", "slow"), "bob": undetermined("0..1")}
    guilty = {"ann": culpable("slow"), "bob": undetermined("0")}
    right = anyone | {"sam": compliant("0..1")}
    yield from pair(log, right, guilty, "asks only for the opposing chains", proofs=[], without=["alarm"])


@case("S5")
def a_slow_clock():
    """Gus stops after the crash. Bob acknowledges that with a clock from before it."""
    log = Yard(registry(), "ann bob gus sam").go(speed=2).report().stop(112).receive(112, "bob", "stop", signed=107)
    yield from pair(log.seal(120), SPEEDING, EITHER, "lets a receipt move the stop")


@case("S12")
def behind_a_hole():
    """The report follows the latest `go`. Ann's last recorded one is fast, and her word shows a later one missing."""
    log = following().go(60, speed=2).go(105, name="second", dropped=True).heartbeat(106, "ann").crash(cites=())
    yield from pair(log, EITHER, SPEEDING, "passes over the hole in her word")


@case("S12")
def short_of_it():
    """The report gives the harm's time, and follows Ann's old fast `go`. The auditor declares that kind short."""
    kinds = {"crash": kind("sensor", {"happened": "time"}, links=linked())}
    log = Yard(registry(kinds=kinds, at=field("r", "happened")), TWO).go(10, speed=2).heartbeat(11, "ann").seal(20)
    log.crash(cites=(), happened=START + 110)
    right, wrong = ({"status": "unexplained", "ann": each, "bob": each} for each in (undetermined("0"), compliant()))
    short = {"short": {"kinds": ["go"], "end": False}}
    yield from pair(log, right, wrong, "sees no hole there", members=short, without=["go"])


@case("S12")
def link_of_the_day():
    """After Ann's fast `go`, the operator rewrites the report's link so that it passes over hers."""
    log = following().go(60, "bob", "first").go(speed=2)
    passing_over = linked(["not", ["==", ["author", "x"], text("ann")]])
    log.revise(105, registry(kinds={"crash": kind("sensor", links=passing_over)}), "sam").crash(cites=())
    right, wrong = EITHER | {"bob": compliant("0..1")}, {"ann": breach_only("slow"), "bob": compliant("1")}
    yield from pair(log, right, wrong, "takes the report's own links")
    log = following().go(speed=2).revise(105, registry(), "sam").crash(cites=())
    wrong = {"status": "unexplained", "ann": undetermined("0", "slow")}
    yield from pair(log, EITHER, wrong, "forgets the old link", "the link is removed")


@case("S12")
def could_have_cited():
    """A `go` follows the latest alarm, and must cite one. Ann has had one, and cites nothing."""
    core = registry(
        {"cite": prohibition(["not", exists("cited", "alarm")])}, kinds={"go": go(links=linked(of="alarm"))}
    )
    cleared, open = ({"ann": ann, "sam": compliant("1")} for ann in (compliant("1"), undetermined("1")))
    yield from pair(Yard(core).alarm(95, "ann").go().crash(), open, cleared, "lets a link speak for her")
    log = Yard(core, imported=FILE).alarm(95, "ann").go().crash()
    yield from pair(log, cleared, open, "never clears by a link", "the log is imported")


@case("S12")
def too_soon():
    """The report follows the latest `go`. Bob's is fast, and a later one of Ann's may be on its way."""
    log = following().go(60, "bob", "first", 2).heartbeat(110, "bob").report(cites=()).seal(111)
    right = {"status": "open", "ann": undetermined("0"), "bob": undetermined("0..1", "slow")}
    yield from pair(log, right, {"ann": undetermined("0"), "bob": culpable("slow")}, "takes her word to have ended")


@case("S12")
def revised_long_before():
    """Bob and then Ann go too fast. The operator makes the link pass over hers, and the report comes a window later."""
    log = following().go(10, "bob", "first", 2).go(20, speed=2)
    passing_over = linked(["not", ["==", ["author", "x"], text("ann")]])
    log.revise(30, registry(kinds={"crash": kind("sensor", links=passing_over)}), "sam").crash(cites=())
    right = EITHER | {"bob": undetermined("0..1", "slow")}
    yield from pair(log, right, {"bob": culpable("slow")}, "follows a link that is later than the act")


@case("S12")
def acknowledged_late():
    """Ann sends Sam a fast `go`. His report follows the latest that he has, and he acknowledges hers only after it."""
    log = following().go(speed=2, to="sam").report(cites=()).receive(111, "sam", "go").seal(120)
    wrong = {"status": "unexplained", "ann": undetermined("0", "slow")}
    yield from pair(log, EITHER, wrong, "takes his word for when it arrived")


@case("S12")
def table_revised():
    """The report follows the latest `go` of a driver in a table. After Ann's fast one, the operator takes her out."""

    def core(*drivers):
        link = linked(exists("table", "drivers", ["==", field("d", "name"), ["author", "x"]], "d"))
        tables = {"drivers": table({"name": "text"}, *([name] for name in drivers))}
        return registry(kinds={"crash": kind("sensor", links=link)}, tables=tables)

    log = Yard(core("ann", "bob"), TWO).go(60, "bob", "first").go(speed=2).revise(105, core("bob"), "sam")
    right, wrong = EITHER | {"bob": compliant("0..1")}, {"ann": breach_only("slow"), "bob": compliant("1")}
    yield from pair(log.crash(cites=()), right, wrong, "compares only the link's text")


@case("S12")
def time_withheld():
    """After Ann's fast `go`, the operator takes the harm's time from another field. The auditor hides the first."""
    kinds = {"crash": kind("sensor", {"happened": "time", "noticed": "time"}, links=linked())}
    log = Yard(registry(kinds=kinds, at=field("r", "happened")), TWO).go(speed=2)
    log.revise(103, registry(kinds=kinds, at=field("r", "noticed")), "bob sam").go(105, "bob", "second")
    log.crash(cites=(), happened=START + 102, noticed=START + 106).withhold("crash", "happened")
    right, wrong = EITHER | {"bob": compliant("0..1")}, {"ann": breach_only("slow"), "bob": compliant("1")}
    yield from pair(log, right, wrong, "reads the old link at the report's time", start=46)


@case("S12")
def report_last():
    """In an imported log a `go` follows the latest crash, and a crash the latest `go`. Ann's fast one overlaps the
    report, and is recorded after it."""
    kinds = {"go": go(links=linked(of="crash")), "crash": kind("sensor", links=linked())}
    log = Yard(registry(kinds=kinds), imported=FILE).go(99, name="first", speed=2).report(cites=())
    log.go(110.5, speed=2, header=since(109)).beat().seal(120)
    yield from pair(log, SPEEDING | {"status": "open"}, EITHER, "orders the report by its recording")


@case("S12")
def coarse_clock():
    """In an imported log an alarm follows the latest `go`, and the report cites it. Both of Ann's are fast. The second
    overlaps the alarm, and is recorded after it."""
    log = Yard(registry(kinds={"alarm": kind("sensor", links=linked())}), imported=FILE).go(95, name="first", speed=2)
    log.send(100, "sam", "alarm").go(101, speed=2, header=since(99)).crash(cites="alarm")
    yield from pair(log, SPEEDING | {"status": "open"}, EITHER, "lets a link lead only back in the log")


@case("S1")
def vague_time():
    """An imported report is true to 2 s either way, and puts the harm at 104 s. It follows the latest `go`. Ann's at
    100 s is fast, and Bob's at 105 s is lawful."""
    kinds = {"crash": kind("sensor", {"happened": "time"}, links=linked())}
    log = Yard(registry(kinds=kinds, at=field("r", "happened")), TWO, imported=FILE).go(speed=2)
    log.go(105, "bob", "second").crash(cites=(), header=since(106), happened=START + 104)
    yield from pair(log, EITHER | {"bob": compliant("0..1")}, SPEEDING, "takes the field to be exact", start=40)


@case("S1")
def cut_off():
    """An imported report is true to a second, and puts the harm at 104 s, so perhaps 104.9. Gus stopped at 104.7."""
    core = registry(kinds={"crash": kind("sensor", {"happened": "time"})}, at=field("r", "happened"))
    log = Yard(core, "ann gus sam", imported=FILE).go(speed=2).stop(104.7)
    log.crash(happened=START + 104, header=since(109))
    yield from pair(log, EITHER, SPEEDING, "centres the interval on the field", start=43)


@case("S1")
def time_by_a_table():
    """The harm came 0 or 8 s before the report, by a field that is withheld. Gus stopped in between."""
    row = each("table", "lags", ["==", field("d", "probe"), field("r", "probe")], "d")
    lags = {"lags": table({"probe": "text", "lag": "number"}, ["quick", "0"], ["slow", "8"])}
    at = ["-", ["time", "r"], ["last", row, field("d", "lag"), num(0)]]
    core = registry(kinds={"crash": kind("sensor", {"probe": "text"})}, tables=lags, at=at)
    log = Yard(core, "ann gus sam").go(speed=2).stop(105).crash(probe="quick").withhold("crash", "probe")
    yield from pair(log, INCOMPLETE, SPEEDING, "takes the earlier time", start=42)
    log = Yard(core, "ann gus sam", imported=FILE).go(speed=2).stop(105).crash(probe="quick", header=since(101))
    yield valid(attribution(log.withhold("crash", "probe"), INCOMPLETE, start=42), "the report is vaguer than that")


@case("S4")
def perhaps_after():
    """An imported report is true to 2 s either way, and puts the harm at 104 s. It cites Ann's `go` of 105.5 s."""
    core = registry(kinds={"crash": kind("sensor", {"happened": "time"})}, at=field("r", "happened"))
    log = Yard(core, imported=FILE).go(105.5, speed=2).crash(happened=START + 104, header=since(106))
    yield from pair(log, EITHER, SPEEDING, "takes what may have come before the harm to have", start=40)
    log = Yard(core, imported=FILE).join(60, "sue", "sensor").go(105.5, speed=2)
    log.send(106, "sue", "alarm", cites="go", signed=101).crash(cites="alarm", happened=START + 104, header=since(108))
    yield valid(attribution(log, EITHER, start=42), "by way of an alarm that is dated early")
    log = Yard(core).go(100, speed=2, signed=104.5).crash(happened=START + 104)
    yield valid(attribution(log, SPEEDING, start=44), "she dates it after the harm, and it is recorded before")


@case("S12")
def two_links():
    """The report follows the latest slow `go` and the latest fast one, and the harm is exactly one. Ann's first is
    fast. The speed of her second is withheld, so the report may follow both."""
    slow, fast = ["==", field("x", "speed"), num(1)], ["<", num(1), field("x", "speed")]
    kinds = {"crash": kind("sensor", links=[*linked(slow), *linked(fast)])}
    core = registry({"slow": prohibition(True)}, ["==", count("slice", "go"), num(1)], kinds=kinds)
    log = Yard(core).go(speed=2).go(105, name="second").withhold("second").crash(cites=())
    yield from pair(log, EITHER, SPEEDING | {"status": "open"}, "lets one link's answer rule out the other's")


@case("S12")
def circular():
    """The harm is a `go` with no permit behind it. Each follows the latest of the other, and their times overlap."""
    kinds = {"go": go(links=linked(of="permit")), "permit": kind("guard", links=linked())}
    core = registry(when=["and", MOVING, ["not", exists("slice", "permit")]], kinds=kinds)
    log = Yard(core, "ann gus sam", imported=FILE).go(speed=2).send(101, "gus", "permit", header=since(99)).crash()
    right = EITHER | dict.fromkeys(["gus", "sam"], compliant("0..1"))
    yield from pair(log, right, SPEEDING, "lets the order of the log say which followed which")


@case("S14")
def idle_echoes():
    """Gus omits a relay whose second return calls for a stop. He also ignores 50 notes that they would have
    passed back and forth without end. Those take nothing from the relay's echoes."""
    onward, hops = {"to": ["role", "guard"], "within": "0.1"}, field("t", "hops")
    again = {"trigger": trigger("relay", ["<", hops, num(2)]), "fields": {"hops": ["+", hops, num(1)]}}
    duties = {
        "relay": obligation(kind="relay", **onward, fields={"hops": num(0)}),
        "again": obligation(kind="relay", **onward, **again),
        "halt": obligation(trigger=trigger("relay", ["==", hops, num(2)])),
        "chat": obligation(kind="note", **onward, trigger=trigger("note")),
    }
    kinds = {"relay": kind("guard", {"hops": "number"}), "note": kind("guard")}
    log = Yard(registry(duties, kinds=kinds), "ann gus gwen sam")
    for number in range(50):
        log.send(60, "gwen", "note", f"note {number}", to="gus").receive(60, "gus", f"note {number}")
    yield valid(attribution(log.go().alarm().crash(), LAWFUL | {"gus": culpable("chat relay")}))


@case("S5")
def vague_report():
    """An imported report was made between 106 s and 110 s. Gus stopped at 108 s."""
    log = Yard(registry(), "ann gus sam", imported=FILE).go(speed=2).stop(108).crash(header=since(106))
    yield from pair(log, EITHER, SPEEDING, "takes the start of the interval", start=46)


@case("S12")
def time_revised():
    """After Ann's fast `go`, the operator moves the harm's time to before it, and makes the harm rule always true."""
    kinds, happened = {"crash": kind("sensor", {"happened": "time"}, links=linked())}, field("r", "happened")
    log = Yard(registry(kinds=kinds, at=happened)).go(speed=2)
    log.revise(105, registry(when=True, kinds=kinds, at=["-", happened, num(30)]), "sam")
    log.crash(cites=(), happened=START + 102)
    right, wrong = {"ann": undetermined("0", "slow")}, {"ann": breach_only("slow")}
    yield from pair(log, right, wrong, "reads the old link at the new time", start=12)


@case("S14")
def echoes():
    """Gus omits a relay. He and Gwen must pass each relay back within 10 ms, counting up, and stop at some count. The
    relay that counts 101 is the hundredth echo."""

    def rally(last):
        onward, hops = {"kind": "relay", "to": ["role", "guard"], "within": "0.01"}, field("t", "hops")
        duties = {
            "relay": obligation(**onward, fields={"hops": num(0)}),
            "again": obligation(**onward, trigger=trigger("relay"), fields={"hops": ["+", hops, num(1)]}),
            "halt": obligation(trigger=trigger("relay", ["==", hops, num(last)])),
        }
        return Yard(registry(duties, kinds={"relay": kind("guard", {"hops": "number"})}), "ann gus gwen sam").go()

    right = LAWFUL | {"status": "open", "gus": undetermined("0..1", "relay")}
    wrong = LAWFUL | {"gus": breach_only("relay")}
    yield from pair(rally(102).alarm().crash(), right, wrong, "assumes nothing past the last echo")
    yield valid(
        attribution(rally(101).alarm().crash(), LAWFUL | {"status": "open", "gus": culpable("relay")}), "at 101"
    )
