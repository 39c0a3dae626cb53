"""spec/duties.md. Unless a case says otherwise, a guard that receives an alarm must send a stop within 2 s."""

from tests.vectors.catalogue import case, invalid, pair
from tests.vectors.claims import LAWFUL, SPEEDING, attribution, breach_only, compliant, culpable, lone, undetermined
from tests.vectors.log import START
from tests.vectors.yard import (
    HALT,
    HEED,
    MOVING,
    SLOW,
    Yard,
    each,
    exists,
    field,
    guarded,
    kind,
    num,
    obligation,
    prohibition,
    registry,
    stop,
    trigger,
)

UNHEEDED, UNSURE = {"ann": culpable("heed")}, {"ann": undetermined("1")}
OMITTED = LAWFUL | {"gus": culpable("halt")}
DELIVERED = {"alarm": kind("sensor", delivered="1")}
KEPT, BROKEN, OPEN = (LAWFUL | {"gus": gus} for gus in (compliant(), breach_only("halt"), undetermined("0")))
"""Gus's findings where a stop would have prevented nothing, so that only his duty is at issue."""


def dutiful(staff="ann gus sam", kinds=None, **terms):
    return guarded(obligation(**terms), staff, MOVING, kinds=kinds)


@case("B1")
def received():
    """Ann must not go once she has received an alarm. She receives it at her first receipt."""
    log = Yard(registry(HEED)).send(99, "sam", "alarm").go().receive(101, "ann", "alarm").crash()
    yield from pair(log, LAWFUL, UNHEEDED, "takes sent for received", "the receipt follows her go")
    log = Yard(registry(HEED)).alarm(100, "ann").go().receive(101, "ann", "alarm").crash()
    yield from pair(log, UNHEEDED, LAWFUL, "takes the last receipt", "one before her go and one after")


@case("B1")
def delivered():
    """Ann must not go once she has received an alarm. One is sealed at 90 s, is delivered within 1 s, and is never
    acknowledged. It is due at 91 s on the recorder's clock, and at 96 s on hers."""

    def going(time):
        return Yard(registry(HEED, kinds=DELIVERED)).send(90, "sam", "alarm", to="ann").go(time).crash()

    yield from pair(going(96), UNHEEDED, UNSURE, "always needs a receipt", "she goes at 96 s")
    yield from pair(
        going("95.999999999"), UNSURE, UNHEEDED, "adds no grace on the signed clock", "she goes just before"
    )
    log = Yard(registry(HEED, kinds=DELIVERED), "sam").enrol(1, "ann").send(90, "sam", "alarm", to="ann")
    log.accept(91, "ann").go().crash()
    yield from pair(log, UNSURE, UNHEEDED, "presumes what she had not agreed to", "she accepts the revision afterwards")


@case("B1")
def may_have_arrived():
    """Ann may go only once she has received an alarm. One of a delivered kind was sent to her before she accepted the
    revision. She has no receipt for it, and it may have reached her."""
    core = registry({"heed": prohibition(["not", exists("received", "alarm")])}, kinds=DELIVERED)
    log = Yard(core, "sam").enrol(1, "ann").send(90, "sam", "alarm", to="ann").accept(91, "ann").go().crash()
    yield from pair(log, UNSURE, UNHEEDED, "leaves it out of the wary reading")


@case("B2")
def held():
    """A principal holds only the duties of its roles, in the revisions that it accepted."""
    log = Yard(registry(kinds={"go": kind("driver guard", {"speed": "number"})}), "gus sam").go(100, "gus", speed=2)
    right, wrong = {"gus": compliant("1")}, {"gus": culpable("slow")}
    yield from pair(log.crash(), right, wrong, "binds whoever sends the kind", "a guard goes fast")
    log = Yard(registry({}), "ann gus sam").alarm(90).revise(91, registry(HALT), "ann sam").go().crash()
    yield from pair(log, LAWFUL, OMITTED, "binds everyone to the revision in force", "Gus never accepts the duty")
    log = guarded(staff="ann sam").enrol(100, "gus").send(101, "sam", "alarm", to="gus").crash()
    yield from pair(log, LAWFUL, OPEN, "binds whoever is enrolled", "Gus accepts nothing")


@case("B3")
def own_revision():
    """A message is judged by the revision that it names."""
    log = Yard(registry({})).go(speed=2).revise(101, registry(), "ann sam").crash()
    yield from pair(log, LAWFUL, SPEEDING, "judges by the report's revision", "the limit comes later")
    log = Yard(registry()).go(speed=2).revise(101, registry({}), "ann sam").crash()
    yield from pair(log, SPEEDING, LAWFUL, "judges by the report's revision", "the limit is lifted later")


@case("B3")
def of_the_window():
    """Ann went fast before the window, and again after the report. Neither is judged."""
    log = Yard(registry()).go(49, name="early", speed=2).go().report().go(111, name="late", speed=2).seal(120)
    yield from pair(log, LAWFUL, {"ann": breach_only("slow", "1")}, "judges every message of the range")


@case("B3")
def own_kind():
    """Drivers must never send an alarm. That says nothing about Ann's `go`."""
    core = registry({"heed": prohibition(True, kind="alarm")}, kinds={"alarm": kind("driver")})
    yield from pair(Yard(core).go().crash(), LAWFUL, UNHEEDED, "applies a prohibition to every kind")


@case("B4")
def two_clocks():
    """Gus's deadline is at 103 s. If only one clock has his stop in time, the breach is unknown."""
    log = dutiful().alarm().stop(104, signed=102).crash()
    yield from pair(log, OPEN, BROKEN, "reads only the recorder's clock", "the network delayed it")
    log = dutiful().alarm().stop(102, signed=104).crash()
    yield from pair(log, OPEN, KEPT, "clears on either clock", "his own clock has it late")


@case("B4")
def wary():
    """An alarm is sealed at 70 s, is delivered within 1 s, and has no receipt. It may have reached Ann from 65 s
    on the recorder's clock, and from 60 s on hers. She goes at 100 s."""

    def heeding(when):
        return Yard(registry({"heed": prohibition(when)}, kinds=DELIVERED)).send(70, "sam", "alarm", to="ann")

    log = heeding(exists("received", "alarm", within="40")).go().crash()
    yield from pair(log, UNHEEDED, UNSURE, "leaves all unknown that reads it", "she must wait 40 s")
    log = heeding(exists("received", "alarm", within="39")).go().crash()
    yield from pair(log, UNSURE, UNHEEDED, "takes it as received when due", "she must wait 39 s")
    log = heeding(exists("received", "alarm", ["<", num(START), ["seen", "x"]])).go().crash()
    yield from pair(log, UNSURE, UNHEEDED, "gives `seen` a value", "the duty reads when it was seen")
    for time, right, wrong in (76, UNHEEDED, UNSURE), (77, UNSURE, UNHEEDED):
        log = heeding(exists("received", "alarm", within="39")).receive(time, "ann", "alarm").go().crash()
        yield from pair(log, right, wrong, "misjudges when a receipt is timely", f"39 s, with a receipt at {time} s")
    log = heeding(exists("received", "alarm", ["before", "x", "m"])).go().crash()
    yield from pair(log, UNHEEDED, UNSURE, "leaves every `before` unknown", "it certainly came before her go")


@case("B4")
def unknown_order():
    """Ann must not go if the last alarm that she received is on. One that is on is sealed at 91 s, after one that is
    off. She acknowledges neither, so if they are close they may have arrived in either order."""
    duty = prohibition(["last", each("received", "alarm"), field("x", "on"), False])
    for time, right, wrong in (90, UNSURE, UNHEEDED), (70, UNHEEDED, UNSURE):
        log = Yard(registry({"heed": duty}, kinds={"alarm": kind("sensor", {"on": "bool"}, delivered="1")}))
        log.send(time, "sam", "alarm", "off", to="ann", on=False).send(91, "sam", "alarm", "on", to="ann", on=True)
        yield from pair(log.go().crash(), right, wrong, "misjudges which orders are possible", f"off at {time} s")


@case("B4")
def lost_in_an_outage():
    """Ann may go only if she has received an alarm lately, and she goes at 100 s with none. An outage that ended at
    40 s may have lost one that she saw up to 45 s."""

    def waiting(within):
        core = registry({"heed": prohibition(["not", exists("received", "alarm", within=within)])})
        return Yard(core).outage(40).seal(41).go().crash()

    yield from pair(waiting("55"), UNSURE, UNHEEDED, "sees only outages in the range", "lately is 55 s")
    yield from pair(waiting("54"), UNHEEDED, UNSURE, "lets any outage excuse her", "lately is 54 s")
    yield invalid(attribution(waiting("55"), UNHEEDED, lone(0), without=[6]), "the outage is left out", "R12")


@case("B5")
def arises():
    """An obligation arises for a trigger that meets its condition, and counts from when that was seen."""
    loud = {"alarm": kind("sensor", {"loud": "bool"})}
    log = dutiful(kinds=loud, trigger=trigger(where=field("t", "loud"))).alarm(loud=False).crash()
    yield from pair(log, KEPT, BROKEN, "ignores the trigger's `where`", "the alarm is not loud")
    log = dutiful().send(101, "sam", "alarm", to="gus").receive(104, "gus", "alarm").stop(105).crash()
    yield from pair(log, KEPT, BROKEN, "counts from the sending", "a late receipt")
    for label, time, right, wrong in ("due as the window starts", 48, BROKEN, KEPT), ("due before", 47, KEPT, BROKEN):
        log = Yard(registry(HALT, MOVING), "ann gus sam").alarm(time).go().crash()
        yield from pair(log, right, wrong, "takes another span", label)
    log = Yard(registry({}, MOVING), "ann gus sam").alarm(90).revise(91, registry(HALT, MOVING), "ann gus sam")
    yield from pair(log.go().crash(), KEPT, BROKEN, "applies a duty backwards", "before he accepted the duty")
    log = dutiful().revise(100, registry({}, MOVING), "gus sam").alarm().crash()
    yield from pair(log, KEPT, OPEN, "keeps a superseded duty", "after it was lifted")
    log = dutiful(trigger=trigger("stop", source="sent")).stop().crash()
    yield from pair(log, BROKEN, KEPT, "lets a trigger answer itself", "his own stop obliges another")


@case("B5")
def recipients():
    """The stop is owed to those whom `to` gives. Unless it says otherwise, that is every driver, and Gus tells Ann."""
    log = dutiful("ann bob gus sam", to=["role", "driver"]).alarm().stop(to="ann").crash()
    yield from pair(log, BROKEN, KEPT, "lets one recipient do for all", "Bob is a driver too")
    log = dutiful(to=["role", "driver"]).alarm().join("101.5", "bob").stop(to="ann").crash()
    yield from pair(log, KEPT, BROKEN, "reads the role at the deadline", "Bob is enrolled after the trigger")
    log = dutiful(to=["role", "driver"]).send(100, "sam", "alarm").join(101, "bob").receive(101, "gus", "alarm")
    yield from pair(log.stop(to="ann").crash(), OPEN, BROKEN, "expects Gus to know", "Bob is enrolled just before it")
    log = dutiful(to=["role", "guard"]).alarm().stop().crash()
    yield from pair(
        log, KEPT, BROKEN, "owes the message to its own holder", "it is owed to guards, and he is the only one"
    )
    named = {"alarm": kind("sensor", {"who": "text"})}
    log = dutiful(kinds=named, to=["principal", field("t", "who")]).alarm(who="ann").stop(to="sam")
    yield from pair(log.crash(), BROKEN, KEPT, "ignores `to`", "the alarm names Ann, and he tells Sam")
    yield from pair(log.withhold("alarm"), OPEN, KEPT, "lets any response do", "whom the alarm names is withheld")


@case("B5")
def impossible():
    """No message can go to a stranger, or hold the number 1/3. Such a demand is unknown, and convicts nobody."""
    log = dutiful(to=["principal", ["text", "eve"]]).alarm().crash()
    yield from pair(log, OPEN, BROKEN, "holds him to it", "a stranger")
    log = dutiful(kinds={"stop": stop({"limit": "number"})}, fields={"limit": num("1/3")}).alarm().stop(limit="0.333")
    yield from pair(log.crash(), OPEN, BROKEN, "holds him to it", "a third")


@case("B6")
def response():
    """A response comes after the trigger and by the deadline, with the required fields."""
    yield from pair(guarded().alarm().crash(), OMITTED, LAWFUL, "sees no breach in silence", "there is none")
    yield from pair(dutiful().alarm().stop(103).crash(), KEPT, BROKEN, "leaves out the bound", "at the deadline")
    log = dutiful().alarm().stop("103.000000001").crash()
    yield from pair(log, BROKEN, KEPT, "rounds times", "1 ns after it")
    log = dutiful().stop(101).alarm().crash()
    yield from pair(log, BROKEN, KEPT, "does not break ties by position", "just before the trigger")
    log = dutiful(kinds={"stop": stop({"hard": "bool"})}, fields={"hard": True}).alarm().stop(hard=False).crash()
    yield from pair(log, BROKEN, KEPT, "ignores the fields", "a wrong field")
    yield from pair(log.withhold("stop"), OPEN, BROKEN, "takes an unknown field for a wrong one", "a withheld field")
    log = dutiful(where=["cites", "m", "t"]).alarm().stop().crash()
    yield from pair(log, BROKEN, KEPT, "ignores `where`", "it must cite the alarm and does not")
    log = dutiful("ann bob gus sam", to=["role", "driver"]).alarm().stop(to="ann").stop(name="too", to="bob").crash()
    yield from pair(log, KEPT, BROKEN, "wants one message for all", "two share the recipients")


@case("B6")
def not_owed():
    """Nothing is owed if the deadline is not before the harm, or if `unless` holds at either end."""
    yield from pair(guarded().alarm(108).crash(), LAWFUL, OMITTED, "includes the span's end", "due at the harm's time")
    log = dutiful(unless=exists("received", "go")).alarm().receive(103, "gus", "go").crash()
    yield from pair(log, KEPT, BROKEN, "reads `unless` at the trigger only", "excused at the deadline")
    log = dutiful(unless=exists("received", "go", within="1")).receive(100, "gus", "go").alarm().crash()
    yield from pair(log, KEPT, BROKEN, "reads `unless` at the deadline only", "excused at the trigger")


@case("B6")
def presumed_trigger():
    """The alarm is sealed at 101 s, is delivered within 1 s, and is never acknowledged. Gus stops at 100 s. It may have
    reached him before it reached the log, so his stop may answer it."""
    log = dutiful(kinds=DELIVERED).stop(100).send(101, "sam", "alarm", to="gus").crash(111)
    yield from pair(log, OPEN, BROKEN, "has no wary reading")
    log = guarded(kinds=DELIVERED).send(101, "sam", "alarm", to="gus").crash(111)
    yield from pair(log, OMITTED, OPEN, "lets silence excuse him", "he never stops")


@case("B7")
def kept_from_recording():
    """Gus's deadline is at 103 s, and there is no stop. The operator may have kept it out of the log."""
    log = dutiful().alarm().rotate(108, "gus").crash()
    yield from pair(log, OPEN, BROKEN, "ignores changes of key", "his key is rotated at 108 s")
    log = dutiful().alarm().rotate("108.000000001", "gus").crash()
    yield from pair(log, BROKEN, OPEN, "takes any change of key as an excuse", "it is rotated just after")
    log = dutiful().alarm()
    log.revise(108, log.registry, "sam").crash()
    yield from pair(log, OPEN, BROKEN, "ignores revisions", "the revision is superseded at 108 s")
    log = dutiful().alarm()
    log.revise(109, log.registry, "sam").crash()
    yield from pair(log, BROKEN, OPEN, "takes any revision as an excuse", "it is superseded at 109 s")


@case("B7")
def after_an_outage():
    """Gus must stop within 10 s of an alarm, and there is no stop. An outage ended at 40 s, before the range."""
    for time, right, wrong in (45, OPEN, BROKEN), (46, BROKEN, OPEN):
        log = Yard(registry({"halt": obligation(within="10")}, MOVING), "ann gus sam").outage(40).alarm(time).go()
        yield from pair(log.crash(), right, wrong, "misjudges which periods it touches", f"the alarm is at {time} s")


@case("B7")
def slow_clock():
    """Gus must stop every 40 s, first by 40 s. His one stop is sealed at 85 s, and signed at 30 s."""
    log = Yard(registry({"halt": obligation(trigger=None, within="40")}, MOVING), "ann gus sam")
    log.stop(85, signed=30).go(86).report(88).seal(100)
    yield from pair(log, OPEN, BROKEN, "counts a period that his clock has not reached")


@case("B7")
def on_its_way():
    """Gus's deadline is at 103 s, and the log ends with the report, at 105 s or as stated. No kind is a safeguard."""
    plain = {"stop": kind("guard")}
    log = dutiful(kinds=plain).alarm().report(105)
    yield from pair(log, OPEN, BROKEN, "takes the checkpoint for the whole story", "he has signed nothing since")
    log = dutiful(kinds=plain).alarm().receive(103, "gus", "go").report(108)
    yield from pair(log, OPEN, BROKEN, "leaves out a bound", "he signs at the deadline, and it ends at 108 s")
    log = dutiful(kinds=plain).alarm().receive(104, "gus", "go").report(105)
    yield from pair(log, BROKEN, OPEN, "always waits for the grace", "he has moved on")


@case("B8")
def recurs():
    """Gus must send a stop at least every 40 s. The window is from 50 s to 110 s, so his time first runs from 10 s."""

    def beating(*times):
        log = Yard(registry({"halt": obligation(trigger=None, within="40")}, MOVING), "ann gus sam")
        for time in times:
            log.stop(time)
        return log.go().crash()

    yield from pair(beating(45, 85), KEPT, BROKEN, "counts from his acceptance", "at 45 s and 85 s")
    yield from pair(beating(45, 86), BROKEN, KEPT, "counts fixed periods", "at 45 s and 86 s")
    yield from pair(beating(51, 85), BROKEN, KEPT, "waits for a first message", "at 51 s and 85 s")


@case("B8")
def each_period():
    """Gus must send a stop every 40 s, and never does. The periods that end at 50 s and 90 s are two omissions."""
    when = ["and", MOVING, ["<", ["count", each("slice", "stop")], num(2)]]
    log = guarded(obligation(trigger=None, within="40"), when=when).crash()
    right = LAWFUL | {"gus": culpable("halt", "1/2", by_party="1")}
    yield from pair(log, right, BROKEN, "lets the obligation fall due only once")
    log = Yard(log.registry, "ann gus sam").revoke(30, "gus").go().crash()
    yield from pair(log, OPEN | {"status": "open"}, right, "goes on after a revocation", "his key is revoked at 30 s")


@case("B9")
def unacknowledged():
    """A party that does not acknowledge a message is neither convicted by it nor cleared."""
    log = guarded().send(101, "sam", "alarm", to="gus").crash()
    yield from pair(log, OPEN, LAWFUL, "lets silence clear him", "Gus has no receipt")
    log = guarded().send(101, "sam", "alarm", to="gus").report().receive(111, "gus", "alarm").seal(120)
    yield from pair(log, OPEN, LAWFUL, "counts any receipt", "his receipt follows the report")
    log = dutiful().send(101, "sam", "alarm", to="gus").stop().crash()
    yield from pair(log, KEPT, OPEN, "holds any silence against him", "he stops in time anyway")
    log = Yard(registry(SLOW | HEED)).send(99, "sam", "alarm", to="ann").go(speed=2).crash()
    yield from pair(log, SPEEDING, {"ann": undetermined("1", "slow")}, "lets it shield her", "Ann is culpable anyway")
    log = Yard(registry(SLOW)).send(99, "sam", "alarm", to="ann").go().go(101, name="idle", speed=2).crash()
    right, wrong = {"ann": breach_only("slow", "1")}, {"ann": undetermined("1", "slow")}
    yield from pair(log, right, wrong, "counts a breach that she has anyway as a further one", "her breach is the same")


@case("B9")
def receipt_after_the_harm():
    """The harm was at 105 s, and is reported at 110 s. Gus's receipt at 106 s does not clear him."""
    log = guarded(at=num(START + 105)).send(101, "sam", "alarm", to="gus").receive(106, "gus", "alarm").crash()
    yield from pair(log, OPEN, LAWFUL, "counts every receipt before the report", start=45)
