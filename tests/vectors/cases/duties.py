"""spec/duties.md. Unless a case says otherwise, a guard that receives an alarm must send a stop within 2 s."""

from tests.vectors.catalogue import case, pair
from tests.vectors.claims import LAWFUL, SPEEDING, breach_only, compliant, culpable, undetermined
from tests.vectors.log import START, ns
from tests.vectors.yard import (
    HALT,
    HEED,
    MOVING,
    SLOW,
    WARNED,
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
    text,
    trigger,
)

UNHEEDED, UNSURE = {"ann": culpable("heed")}, {"ann": undetermined("1")}
OMITTED = LAWFUL | {"gus": culpable("halt")}
DELIVERED = {"alarm": kind("sensor", delivered="1")}
KEPT, BROKEN, OPEN = (LAWFUL | {"gus": gus} for gus in (compliant(), breach_only("halt"), undetermined("0")))
"""Gus's findings where a stop would have prevented nothing, so that only his duty is at issue."""
DISPUTED = LAWFUL | {"gus": undetermined("0", "halt")}
"""His breach is true, and is not cleared, since its time or its recipients are in dispute (V3)."""
FILE = {"source": "a file"}


def dutiful(staff="ann gus sam", kinds=None, log=None, **terms):
    """`log` has options for the log, and `terms` are those of Gus's obligation."""
    return Yard(registry({"halt": obligation(**terms)}, MOVING, kinds=kinds), staff, **log or {}).go()


def heeding(when=WARNED, kinds=None, **options):
    """Ann must not go when this holds."""
    return Yard(registry({"heed": prohibition(when)}, kinds=kinds), **options)


def since(time):
    """The header of a custodian's statement that may have happened from this time on."""
    return {"earliest": str(ns(time))}


@case("B1")
def own_order():
    """Ann must not go once she has received an alarm. Her receipt and her `go` bear one time, so their places
    decide."""
    yield from pair(heeding().alarm(100, "ann").go().crash(), UNHEEDED, UNSURE, "leaves a tie in times open")
    log = heeding().go().alarm(100, "ann").crash()
    yield from pair(log, LAWFUL, UNHEEDED, "puts receipts first at their time", "her go comes first")


@case("B1")
def no_places():
    """A custodian wrote down Ann's receipt and her `go` with one time. Only a citation puts them in order."""
    log = heeding(imported=FILE).alarm(100, "ann").go().crash()
    yield from pair(log, UNSURE, UNHEEDED, "orders them by position", "no citation")
    log = heeding(imported=FILE).alarm(100, "ann").go(cites="alarm").crash()
    sam = {"sam": compliant("1")}
    yield from pair(log, UNHEEDED | sam, UNSURE | sam, "ignores the citation", "the go cites the alarm")


@case("B1")
def intervals():
    """A custodian says that Ann received an alarm between 70 s and 72 s. She goes at 100 s, and must wait as stated."""
    for within, right, wrong in ("30", UNHEEDED, UNSURE), ("28", UNSURE, LAWFUL), ("27.9", LAWFUL, UNSURE):
        log = heeding(exists("received", "alarm", within=within), imported=FILE).send(69, "sam", "alarm", to="ann")
        log.receive(72, "ann", "alarm", header=since(70)).go().crash()
        yield from pair(log, right, wrong, "misjudges `within` on an interval", f"{within} s")


@case("B2")
def slow_network():
    """Gus's deadline is at 103 s. His stop bears 102 s, and is recorded at 104 s."""
    yield from pair(dutiful().alarm().stop(104, signed=102).crash(), OPEN, BROKEN, "convicts on the recorder's clock")


@case("B2")
def received():
    """Ann must not go once she has received an alarm. She has when she first acknowledges it, or cites it."""
    log = heeding().send(99, "sam", "alarm").go().receive(101, "ann", "alarm").crash()
    yield from pair(log, LAWFUL, UNHEEDED, "takes sent for received", "the receipt follows her go")
    log = heeding().alarm(99, "ann").go().receive(101, "ann", "alarm").crash()
    yield from pair(log, UNHEEDED, LAWFUL, "takes the last receipt", "one before her go and one after")
    log, sam = heeding().send(99, "sam", "alarm"), {"sam": compliant("1")}
    log.acknowledged.add(("ann", "alarm"))
    log.go(cites="alarm").crash()
    yield from pair(log, UNHEEDED | sam, LAWFUL | sam, "needs a receipt", "she cites it, and has no receipt")
    log = heeding().send(99, "sam", "alarm", dropped=True).receive(99, "ann", "alarm").go().crash()
    yield from pair(log, UNSURE, UNHEEDED, "takes the receipt for the message", "the alarm is not recorded")


@case("B2")
def second_receipt():
    """Ann must wait 10 s after an alarm. It is sent at 60 s, and she acknowledges it at 100 s and goes. A receipt of
    hers for some alarm is missing."""
    for label, time, right, wrong in (
        ("it may be for this one", 60, UNSURE, UNHEEDED),
        ("it is older", 55, UNHEEDED, UNSURE),
    ):
        log = heeding(exists("received", "alarm", within="10")).send(55, "sam", "alarm", "old")
        if time == 55:
            log.receive(55, "ann", "old", dropped=True).send(60, "sam", "alarm", to="ann")
        else:
            log.send(60, "sam", "alarm", to="ann").receive(60, "ann", "alarm", dropped=True)
        log.receive(100, "ann", "alarm").go().crash()
        yield from pair(log, right, wrong, "misjudges whether a receipt is the first", label)


@case("B3")
def late_receipt():
    """Gus acknowledges at 104 s an alarm that was sent to him at 101 s, and stops at 105 s."""
    log = dutiful().send(101, "sam", "alarm", to="gus").receive(104, "gus", "alarm").stop(105).crash()
    yield from pair(log, OPEN, KEPT, "clears him on his own receipt")
    log = dutiful().send(101, "sam", "alarm").receive(104, "gus", "alarm").stop(105).crash()
    yield from pair(log, KEPT, OPEN, "widens every arrival", "it was not addressed to him")


@case("B3")
def out_of_step():
    """Gus sends no stop, and dates his receipt for the alarm to before he accepted the duty."""
    log = dutiful().send(101, "sam", "alarm", to="gus").receive(101, "gus", "alarm", signed=-100).crash()
    yield from pair(log, OPEN, KEPT, "lets his clock order his statements")


@case("B3")
def latency():
    """What is recorded or acknowledged within the latency of 0.25 s keeps its time. Gus stops at his deadline."""
    for late, right, wrong in ("25", KEPT, OPEN), ("250000001", OPEN, KEPT):
        log = dutiful().alarm().stop(f"103.{late}", signed=103).crash()
        yield from pair(log, right, wrong, "misjudges what is prompt", f"the stop is recorded 0.{late} s late")
        log = dutiful().send(101, "sam", "alarm", to="gus").receive(f"101.{late}", "gus", "alarm").stop(f"103.{late}")
        yield from pair(log.crash(), right, wrong, "misjudges what is prompt", f"the receipt is 0.{late} s late")


@case("B3")
def existed_by_then():
    """Gus's stop bears 102 s, and is recorded at 108 s. Something that holds its id was recorded at 102 s."""
    log = dutiful().alarm().stop(to="ann", dropped=True).receive(102, "ann", "stop").record(108, "stop").crash()
    yield from pair(log, KEPT, OPEN, "bounds a statement only by its own recording", "Ann's receipt")
    log = dutiful().alarm().stop(dropped=True).receive(102, "gus", "go").record(108, "stop").crash()
    yield from pair(log, KEPT, OPEN, "bounds a statement only by its own recording", "his next statement")


@case("B3")
def post_dated():
    """Ann may go only from 100 s, and her `go` bears that time. Sam's receipt for it bears 98 s."""
    log = heeding(["<", ["now"], num(START + 100)]).go().receive(100, "sam", "go", signed=98).crash()
    yield from pair(log, UNSURE, LAWFUL, "does not read the times of receipts")


@case("B3")
def unacknowledged():
    """A party that does not acknowledge a message is neither convicted by it nor cleared."""
    log = dutiful().send(101, "sam", "alarm", to="gus").crash()
    yield from pair(log, OPEN, KEPT, "lets silence clear him", "Gus has no receipt")
    log = dutiful().send(101, "sam", "alarm", to="gus").stop().crash()
    yield from pair(log, OPEN, KEPT, "takes it to have arrived at once", "it may have come after his stop")
    log = dutiful().send(108, "sam", "alarm", to="gus").crash()
    yield from pair(log, KEPT, OPEN, "holds any silence against him", "it could not yet have fallen due")
    log = heeding().send(1, "sam", "alarm", to="ann").seal(2).go().crash()
    yield from pair(log, UNSURE, LAWFUL, "forgets old messages", "one to Ann, long before the window")
    log = Yard(registry(SLOW | HEED)).send(99, "sam", "alarm", to="ann").go(speed=2).crash()
    yield from pair(log, SPEEDING, {"ann": undetermined("1", "slow")}, "lets it shield her", "Ann is culpable anyway")


@case("B3")
def ends_early():
    """Bob's word ends long before the crash, as a wrecked robot's may. He is cleared unless others name a later
    `go`."""
    log = Yard(registry(), "ann bob sam").go(60, "bob", "last")
    doubted = LAWFUL | {"bob": undetermined("0")}
    yield from pair(log.go().crash(), LAWFUL, doubted, "keeps the hole after every word", "nobody does")
    log = Yard(registry(), "ann bob sam").go(60, "bob", "last").go(99, "bob", "later", dropped=True)
    log.receive(99, "sam", "later").go().crash()
    yield from pair(log, doubted, LAWFUL, "ignores receipts for what is not recorded", "Sam acknowledges one")
    log = Yard(registry(), "ann bob gus sam").go(60, "bob", "last").go(99, "bob", "later", dropped=True)
    log.receive(99, "gus", "later", header={"sender": "sam"}).receive(99, "sam", "later").go().crash()
    yield from pair(log, doubted, LAWFUL, "reads only the first receipt", "Sam does, after Gus gave it another author")


@case("B4")
def delivered():
    """Ann must not go once she has received an alarm. One is sent at 90 s, is delivered within 1 s, and is never
    acknowledged. A custodian speaks for her."""

    def going(time, **options):
        return heeding(kinds=DELIVERED, **options).send(90, "sam", "alarm", to="ann").go(time).crash()

    yield from pair(going(100, imported=FILE), UNHEEDED, UNSURE, "always needs a receipt")
    yield from pair(going(91, imported=FILE), UNSURE, UNHEEDED, "orders a tie", "she goes at 91 s")
    yield from pair(going("91.1", imported=FILE), UNHEEDED, UNSURE, "adds the grace", "she goes at 91.1 s")
    yield from pair(going(100), UNSURE, UNHEEDED, "convicts on the sender's word", "she has her own key instead")
    for until, right, wrong in (89, UNHEEDED, UNSURE), (95, UNSURE, UNHEEDED):
        log = heeding(kinds=DELIVERED, imported=FILE).send(90, "sam", "alarm", to="ann")
        log.skip(until, "ann", "@deaf")
        yield from pair(log.go(100).crash(), right, wrong, "misreads `@deaf`", f"she is out of reach until {until} s")
    log = heeding(kinds=DELIVERED, imported=FILE).send(90, "sam", "alarm", to="ann").skip(100, "ann", "@deaf").go(100)
    log.skip(103, "ann", "@deaf").receive(104, "ann", "alarm", header={"earliest": str(ns(90))})
    yield from pair(log.crash(), UNSURE, UNHEEDED, "forgets `@deaf`", "she answers once she is back in reach")


@case("B4")
def may_have_arrived():
    """Ann, who has her own key, may go only once she has received an alarm. One was sent to her, with no receipt."""
    for label, kinds, right, wrong in (
        ("delivered", DELIVERED, UNSURE, UNHEEDED),
        ("not delivered", {}, UNHEEDED, UNSURE),
    ):
        log = heeding(["not", WARNED], kinds).send(90, "sam", "alarm", to="ann").go().crash()
        yield from pair(log, right, wrong, "misjudges what is in her own word", f"its kind is {label}")


@case("B4")
def unseen_arrival():
    """Ann may go only once she has received an alarm. An imported file has one, and says nothing of its arrival."""
    for label, to, right, wrong in ("to her", "ann", UNSURE, UNHEEDED), ("to nobody", (), UNHEEDED, UNSURE):
        log = heeding(["not", WARNED], imported=FILE).send(90, "sam", "alarm", to=to).go().crash()
        yield from pair(log, right, wrong, "misjudges what a custodian's silence shows", f"it is addressed {label}")


@case("B4")
def inferred():
    """Ann must wait 5 s after an alarm. It is sent at 90 s, and a custodian infers her receipt from her `go` at 100
    s."""
    sam = {"sam": compliant("1")}
    for label, kinds, right, wrong in ("at any time", {}, UNSURE, UNHEEDED), ("within 1 s", DELIVERED, LAWFUL, UNSURE):
        for format, header in (2, since(90)), (1, None):
            log = heeding(exists("received", "alarm", within="5"), kinds, imported=FILE, format=format)
            log.send(90, "sam", "alarm", to="ann").receive(100, "ann", "alarm", header=header).go(cites="alarm").crash()
            about = f"it arrives {label}, in format {format}"
            yield from pair(log, right | sam, wrong | sam, "misjudges when it arrived", about)


@case("B5")
def own_word_decides():
    """Gus's deadline is at 103 s. His stop is recorded at 102 s, and bears 104 s."""
    yield from pair(dutiful().alarm().stop(102, signed=104).crash(), BROKEN, OPEN, "needs both histories to convict")


@case("B5")
def held():
    """A principal holds only the duties of its roles, in the revisions that it accepted, until it accepts another."""
    log = Yard(registry(kinds={"go": kind("driver guard", {"speed": "number"})}), "gus sam").go(100, "gus", speed=2)
    right, wrong = {"gus": compliant("1")}, {"gus": culpable("slow")}
    yield from pair(log.crash(), right, wrong, "binds whoever sends the kind", "a guard goes fast")
    log = Yard(registry({}), "ann gus sam").revise(90, registry(HALT), "ann sam").go().alarm().crash()
    yield from pair(log, LAWFUL, OMITTED, "binds everyone to the revision in force", "Gus never accepts the duty")
    log = guarded(staff="ann sam").enrol(100, "gus").send(101, "sam", "alarm", to="gus").crash()
    yield from pair(log, LAWFUL, OPEN, "binds whoever is enrolled", "Gus accepts nothing")
    log = dutiful().revise(100, registry({}, MOVING), "sam").alarm().heartbeat(109, "gus").crash()
    yield from pair(log, BROKEN, KEPT, "lets the operator end a tenure", "Gus does not accept its lifting")


@case("B6")
def arises():
    """Gus receives an alarm at 101 s, and his heartbeat at 111 s shows that he sent no stop."""
    yield from pair(guarded().alarm().crash(), OMITTED, LAWFUL, "sees no breach in an omission")


@case("B6")
def occasions():
    """An obligation arises for a trigger that meets its condition, and comes within the tenure."""
    loud = {"alarm": kind("sensor", {"loud": "bool"})}
    log = dutiful(kinds=loud, trigger=trigger(where=field("t", "loud"))).alarm(loud=False).crash()
    yield from pair(log, KEPT, BROKEN, "ignores the trigger's `where`", "the alarm is not loud")
    for label, time, right, wrong in ("due as the window starts", 48, BROKEN, KEPT), ("due before", 47, KEPT, BROKEN):
        log = Yard(registry(HALT, MOVING), "ann gus sam").alarm(time).go().crash()
        yield from pair(log, right, wrong, "takes another span", label)
    log = Yard(registry({}, MOVING), "ann gus sam").alarm(90).revise(91, registry(HALT, MOVING), "ann gus sam")
    yield from pair(log.go().crash(), KEPT, BROKEN, "applies a duty backwards", "before he accepted the duty")
    log = dutiful().revise(100, registry({}, MOVING), "gus sam").alarm().crash()
    yield from pair(log, KEPT, OPEN, "keeps a superseded duty", "after he accepted its lifting")
    log = dutiful(trigger=trigger("stop", source="sent")).stop().crash()
    yield from pair(log, BROKEN, KEPT, "lets a trigger answer itself", "his own stop obliges another")
    log = dutiful(kinds={"stop": stop({"limit": "number"})}, fields={"limit": num("1/3")}).alarm().stop(limit="0.333")
    yield from pair(log.crash(), OPEN, BROKEN, "holds him to it", "it demands a third, which no field can hold")


@case("B7")
def fell_silent():
    """Gus's deadline is at 103 s, and there is no stop. His word ends with a heartbeat at 102 s, or as stated."""

    def ending(time):
        return dutiful().alarm().heartbeat(time, "gus").crash(silent="gus")

    yield from pair(ending(102), OPEN, BROKEN, "convicts on the log's silence")
    yield from pair(ending(103), OPEN, BROKEN, "leaves out the bound", "at the deadline")
    yield from pair(ending("103.000000001"), BROKEN, OPEN, "wants his word whole up to the report", "just after it")


@case("B7")
def response():
    """A response comes after the trigger and by the deadline, with the required fields."""
    yield from pair(dutiful().alarm().stop(103).crash(), KEPT, BROKEN, "leaves out the bound", "at the deadline")
    log = dutiful().alarm().stop("103.000000001").crash()
    yield from pair(log, BROKEN, KEPT, "rounds times", "1 ns after it")
    log = dutiful().stop(101).alarm().crash()
    yield from pair(log, BROKEN, KEPT, "does not break ties by position", "just before the alarm was sent")
    log = dutiful().send(101, "sam", "alarm", to="gus").stop("101.1").receive("101.2", "gus", "alarm").crash()
    yield from pair(log, OPEN, BROKEN, "starts at the receipt", "after it was sent and before his receipt")
    log = dutiful(kinds={"stop": stop({"hard": "bool"})}, fields={"hard": True}).alarm().stop(hard=False).crash()
    yield from pair(log, BROKEN, KEPT, "ignores the fields", "a wrong field")
    yield from pair(log.withhold("stop"), OPEN, BROKEN, "takes an unknown field for a wrong one", "a withheld field")
    log = dutiful(where=["cites", "m", "t"]).alarm().stop().crash()
    yield from pair(log, BROKEN, KEPT, "ignores `where`", "it must cite the alarm and does not")


@case("B7")
def not_owed():
    """Nothing is owed if the deadline is not before the report is recorded, or if `unless` holds at either end."""
    yield from pair(dutiful().alarm(108).crash(), KEPT, BROKEN, "includes the span's end", "due at the report's time")
    log = dutiful(unless=exists("received", "go")).alarm().receive(103, "gus", "go").crash()
    yield from pair(log, KEPT, BROKEN, "reads `unless` at the trigger only", "excused at the deadline")
    log = dutiful(unless=exists("received", "go", within="1")).receive(100, "gus", "go").alarm().crash()
    yield from pair(log, KEPT, BROKEN, "reads `unless` at the deadline only", "excused at the trigger")


@case("B7")
def new_tenure():
    """Gus's deadline is at 103 s, and he sends no stop. He accepts a revision with no such duty."""
    for time, right, wrong in (102, OPEN, KEPT), (104, BROKEN, OPEN):
        log = dutiful().alarm().revise(time, registry({}, MOVING), "gus sam").crash()
        yield from pair(log, right, wrong, "misjudges what a revision lifts", f"at {time} s")


@case("B7")
def kept_by_a_revision():
    """Gus's deadline is at 103 s, and he sends no stop. At 102 s he accepts a revision that has the duty too."""
    for label, terms, right, wrong in (
        ("unchanged", {}, BROKEN, OPEN),
        ("with less time", {"within": "1"}, BROKEN, OPEN),
        ("with more time", {"within": "3"}, OPEN, BROKEN),
        ("with an excuse", {"unless": WARNED}, OPEN, BROKEN),
    ):
        log = dutiful().alarm().revise(102, registry(SLOW | {"halt": obligation(**terms)}, MOVING), "gus sam").crash()
        yield from pair(log, right, wrong, "misjudges what a revision keeps", label)


@case("B7")
def waiting():
    """Gus's deadline is at 103 s, and he stops at 106 s. His word says that he was blocked on the recorder
    meanwhile."""
    for seconds, right, wrong in (3, OPEN, KEPT), ("2.9", BROKEN, OPEN):
        log = dutiful().alarm().wait("gus", seconds).stop(106).crash()
        yield from pair(log, right, wrong, "misjudges what waiting excuses", f"for {seconds} s")
    log = dutiful().alarm().heartbeat(104, "gus").wait("gus", 60).stop(106).crash()
    yield from pair(log, BROKEN, OPEN, "counts any wait", "only after the deadline")


@case("B7")
def waiting_in_format_1():
    """Gus's deadline is at 103 s. His stop at 106 s lies between two messages with one `@attempt`."""
    pin = {"pins": {"@attempt": "a"}}
    log = dutiful(log={"format": 1}).stop(100, name="before", header=pin).alarm().stop(106, header=pin).crash()
    yield from pair(log, OPEN, BROKEN, "takes a format-1 party never to have waited")


@case("B8")
def never_heard_of():
    """The stop is owed to every driver. Bob is enrolled after Gus accepted, and Gus tells only Ann."""

    def enlarged():
        return Yard(registry({"halt": obligation(to=["role", "driver"])}, MOVING), "ann gus sam").join(50, "bob")

    yield from pair(enlarged().go().alarm().stop(to="ann").crash(), OPEN, BROKEN, "expects Gus to know")
    log = enlarged().accept(51, "gus").go().alarm().stop(to="ann").crash()
    yield from pair(log, BROKEN, OPEN, "reads only his first acceptance", "he has accepted again and listed Bob")
    log = enlarged().go(60, "bob", "idle").receive(60, "gus", "idle").go().alarm().stop(to="ann").crash()
    yield from pair(log, BROKEN, OPEN, "reads only acceptances", "he has had a message from Bob")
    log = Yard(enlarged().registry, "gus sam").join(50, "ann").go().alarm().crash()
    yield from pair(log, BROKEN, OPEN, "lets ignorance excuse silence", "he knows no driver, and tells nobody")


@case("B8")
def off_the_list():
    """The stop is owed to every driver, and Gus tells only Ann. His first acceptance lists Bob, and not his next."""
    for label, time in ("before the alarm", 90), ("after it", "101.5"):
        log = Yard(registry({"halt": obligation(to=["role", "driver"])}, MOVING), "ann bob gus sam").go(80)
        log = log.alarm() if time != 90 else log
        log.add(log.at(time).acceptance("gus", holders={"driver": ["ann"]}), "gus accepts again")
        log = log.alarm() if time == 90 else log
        yield from pair(log.stop(to="ann").crash(), OPEN, BROKEN, "reads every acceptance", label)


@case("B7")
def excuse_reads_recipients():
    """Gus need not stop the drivers unless Bob is one of them. The operator enrols Bob without his knowing."""
    unless = ["not", ["in", text("bob"), ["to", "m"]]]
    log = Yard(registry({"halt": obligation(to=["role", "driver"], unless=unless)}, MOVING), "ann gus sam")
    yield from pair(log.join(50, "bob").go().alarm().crash(), OPEN, BROKEN, "lets the roster decide an excuse")


@case("B8")
def recipients():
    """The stop is owed to those whom `to` gives. Unless it says otherwise, that is every driver, and Gus tells Ann."""
    log = dutiful("ann bob gus sam", to=["role", "driver"]).alarm().stop(to="ann").crash()
    yield from pair(log, BROKEN, KEPT, "lets one recipient do for all", "his acceptance lists Bob too")
    log = dutiful("ann bob gus sam", to=["role", "driver"]).alarm().stop(to="ann").stop(name="too", to="bob").crash()
    yield from pair(log, KEPT, BROKEN, "wants one message for all", "two stops share the recipients")
    log = dutiful(to=["role", "driver"]).alarm().join("101.5", "bob").stop(to="ann").crash()
    yield from pair(log, KEPT, OPEN, "reads the role at the deadline", "Bob is enrolled after the trigger")
    log = dutiful("ann bob gus sam", to=["role", "driver"]).revoke(100, "bob").alarm().stop(to="ann").crash()
    yield from pair(log, KEPT, BROKEN, "ignores revocations", "Bob is revoked before it")
    log = dutiful(to=["role", "guard"]).alarm().stop().crash()
    yield from pair(log, KEPT, BROKEN, "owes the message to its own holder", "it is owed to guards, and he is alone")
    named = {"alarm": kind("sensor", {"who": "text"})}
    log = dutiful(kinds=named, to=["principal", field("t", "who")]).alarm(who="ann").stop(to="sam")
    yield from pair(log.crash(), BROKEN, KEPT, "ignores `to`", "the alarm names Ann, and he tells Sam")
    yield from pair(log.withhold("alarm"), OPEN, KEPT, "lets any response do", "whom the alarm names is withheld")
    log = dutiful(to=["principal", text("eve")]).alarm().crash()
    yield from pair(log, OPEN, BROKEN, "holds him to it", "it is owed to a stranger")


@case("B9")
def hidden_in_a_hole():
    """Ann's lawful `go` names an earlier one that never reached the log, and that may have been too fast."""
    log = Yard(registry()).go(99, name="hidden", dropped=True).go().crash()
    yield from pair(log, UNSURE, LAWFUL, "judges only what is recorded")
    log = Yard(registry()).go(49, name="hidden", dropped=True).go().crash()
    yield from pair(log, LAWFUL, UNSURE, "judges holes of any age", "it was before the window")


@case("B9")
def own_revision():
    """A message is judged by the revision that it names, and by the prohibitions on its kind."""
    log = Yard(registry({})).go(speed=2).revise(101, registry(), "ann sam").crash()
    yield from pair(log, LAWFUL, SPEEDING, "judges by the report's revision", "the limit comes later")
    log = Yard(registry()).go(speed=2).revise(101, registry({}), "ann sam").crash()
    yield from pair(log, SPEEDING, LAWFUL, "judges by the report's revision", "the limit is lifted later")
    core = registry({"heed": prohibition(True, kind="alarm")}, kinds={"alarm": kind("driver")})
    yield from pair(Yard(core).go().crash(), LAWFUL, UNHEEDED, "applies it to every kind", "only alarms are forbidden")


@case("B9")
def slow_gate():
    """Ann may go for 5 s after an alarm. She gets one at 90 s, proposes at once, and goes on the decision at 100 s."""
    kinds = {"proposal": kind("driver"), "decision": kind("sensor")}
    sam = {"sam": compliant("1")}
    for waited, right, wrong in (6, UNSURE, UNHEEDED), (4, UNHEEDED, UNSURE):
        log = (
            heeding(["not", exists("received", "alarm", within="5")], kinds)
            .alarm(90, "ann")
            .send(90, "ann", "proposal")
        )
        log.wait("ann", waited).send(100, "sam", "decision").go(cites="decision").crash()
        yield from pair(log, right | sam, wrong | sam, "misjudges what waiting excuses", f"she waited for {waited} s")


@case("B9")
def false_receipt():
    """Ann's `go` must cite an alarm of Sam's, and does. The alarm never reached the log. Before her own receipt for it,
    Bob signs one that says something else of it."""
    licensed = exists("cited", "alarm", ["==", ["author", "x"], text("sam")])
    for label, lie, named in ("kind", {"kind": "crash"}, "sam"), ("author", {"sender": "gus"}, "gus"):
        log = heeding(["not", licensed], staff="ann bob gus sam").send(98, "sam", "alarm", to="ann", dropped=True)
        log.receive(98, "bob", "alarm", header=lie).go(cites="alarm").crash()
        others = {"status": "open", named: compliant("0..1")}
        yield from pair(log, others | UNSURE, others | UNHEEDED, "lets Bob's receipt convict her", f"another {label}")


def beating(*times, **options):
    log = Yard(registry({"halt": obligation(trigger=None, within="40")}, **options), "ann gus sam")
    for time in times:
        log.stop(time)
    return log


@case("B10")
def recurs():
    """Gus must send a stop at least every 40 s. The window is from 50 s to 110 s, so his time first runs from 10 s. He
    stops at 45 s and 86 s, or as stated."""
    for label, times, right, wrong, mistake in [
        ("", (45, 86), BROKEN, KEPT, "counts fixed periods"),
        ("at 45 s and 85 s", (45, 85), KEPT, BROKEN, "counts from his acceptance"),
        ("at 51 s and 85 s", (51, 85), BROKEN, KEPT, "waits for a first message"),
    ]:
        yield from pair(beating(*times, when=MOVING).go().crash(), right, wrong, mistake, label)
    log = beating(45, when=MOVING).revise(80, registry({}, MOVING), "ann gus sam").go().crash()
    yield from pair(log, KEPT, OPEN, "lets it outlive its tenure", "at 45 s, and at 80 s he accepts its lifting")


@case("B10")
def out_of_phase():
    """Gus must stop every 40 s unless he had an alarm in the last 3 s. He last stopped at 1 s, so his true deadlines
    are 41 s and 81 s. The window is from 50 s, so those that are read are 50 s and 90 s."""

    def log(*alarms):
        duty = obligation(trigger=None, within="40", unless=exists("received", "alarm", within="3"))
        log = Yard(registry({"halt": duty}, MOVING), "ann gus sam").stop(1)
        for time in alarms:
            log.alarm(time)
        return log.go().crash()

    mistake = "reads `unless` at the window's edge"
    says = {"principals": {"gus": {"reason": "deadline unknown"}}}
    yield from pair(log(40), OPEN, BROKEN, mistake, "an alarm at 40 s excused him", says=says)
    yield from pair(log(49), OPEN, KEPT, mistake, "an alarm at 49 s did not")
    yield from pair(log(), BROKEN, OPEN, "leaves every such period open", "there was no alarm")


@case("B10")
def newcomer():
    """Gus must send the drivers a stop every 40 s. He stops at 1 s, and Bob joins at 3 s. The stop at 30 s is not owed
    to Bob, though he is a driver at 10 s, to which the start is moved."""
    duty = obligation(trigger=None, within="40", to=["role", "driver"])
    log = Yard(registry({"halt": duty}, MOVING), "ann gus sam").stop(1, to="ann").join(3, "bob")
    log.go(4, "bob", "hello", to="gus").receive(4, "gus", "hello").stop(30, to="ann")
    log.stop(65, to="ann bob").stop(99, to="ann bob").go().crash()
    yield from pair(log, OPEN, BROKEN, "counts recipients at the moved start")


@case("B10")
def due_just_before():
    """Gus must stop every 40 s. The harm is a `go` with no stop in the 15 s before the report, at 110 s. He last
    stopped at 9 s, so his true deadlines are 89 s and 129 s. But that stop is too old to count from."""
    recent = exists("slice", "stop", ["<=", ["-", ["time", "r"], num(15)], ["time", "x"]])
    log = beating(9, when=["and", MOVING, ["not", recent]]).go().crash()
    right = LAWFUL | {"status": "open", "gus": undetermined("0..1", "halt")}
    yield from pair(log, right, BROKEN, "takes the moved deadlines for the true ones")


@case("B10")
def read_at_the_true_start():
    """Gus's stop counts only if it is not 30 s to 35 s after his last. He stops at 1, 41, 71 and 99 s."""
    late = ["-", ["time", "m"], ["now"]]
    duty = obligation(trigger=None, within="40", where=["or", ["<=", late, num(30)], ["<=", num(35), late]])
    log = Yard(registry({"halt": duty}, MOVING), "ann gus sam").stop(1).stop(41).stop(71).stop(99).go().crash()
    yield from pair(log, OPEN, BROKEN, "reads `now` at the moved start")


@case("B10")
def due_before_the_window():
    """Gus must stop every 40 s, and last did at 5 s. The harm is a `go` with no stop in the 10 s before the report,
    which is the whole window. His true deadlines are 85 s and 125 s."""
    recent = exists("slice", "stop", ["<=", ["-", ["time", "r"], num(10)], ["time", "x"]])
    log = beating(5, when=["and", MOVING, ["not", recent]], window="10").go(109).crash()
    right = LAWFUL | {"status": "open", "gus": undetermined("0..1", "halt")}
    yield from pair(log, right, right | {"gus": culpable("halt")}, "times the first omission at the window's start")


@case("B10")
def answered_before_the_window():
    """Sam must alarm the guards every 40 s, and last did at 5 s. Gus would have stopped within 2 s of each. The harm is
    a `go` with no stop in the 10 s before the report, which is the whole window."""
    recent = exists("slice", "stop", ["<=", ["-", ["time", "r"], num(10)], ["time", "x"]])
    beat = obligation(trigger=None, within="40", role="sensor", kind="alarm", to=["role", "guard"])
    core = registry({"beat": beat, "halt": obligation()}, ["and", MOVING, ["not", recent]], window="10")
    log = Yard(core, "ann gus sam").alarm(5).stop(6).go(109).crash()
    right = LAWFUL | {"status": "open", "sam": undetermined("0..1", "beat")}
    yield from pair(log, right, right | {"sam": culpable("beat")}, "times the assumed stop at the window's start")


@case("B10")
def excused_until_the_end():
    """Gus need not stop until he has a `go` of Bob's, which comes 4 s after the report."""
    excuse = ["not", exists("received", "go", ["==", ["author", "x"], text("bob")])]
    duty = obligation(trigger=None, within="40", unless=excuse)
    log = Yard(registry({"halt": duty}, MOVING), "ann bob gus sam").go().report().beat()
    log.go(114, "bob", "later", to="gus").receive(114, "gus", "later").seal(120)
    yield from pair(log, KEPT, OPEN, "wants an excuse after the report")


@case("B10")
def before_his_tenure():
    """Gus stops at 20 s. At 80 s he accepts the duty to stop every 40 s. The operator then gives him another key, with
    which it signs the same acceptance and dates it 10 s."""
    duty = registry({"halt": obligation(trigger=None, within="40")}, MOVING)
    log = Yard(registry({}, MOVING), "ann gus sam").revise(5, duty).stop(20).accept(80, "gus").go().report().beat()
    log.rotate(112, "gus").add(log.at(112, 10).acceptance("gus"))
    yield from pair(log.seal(120), OPEN, DISPUTED, "counts from a message that was sent before he accepted")


@case("B10")
def of_no_known_age():
    """Gus stops at 45 s and 85 s. Ann acknowledges another stop of his, which is not recorded and may be of any age."""
    log = beating(45, 85, when=MOVING).stop(86, name="unrecorded", dropped=True).receive(86, "ann", "unrecorded")
    yield from pair(log.go().crash(), OPEN, BROKEN, "counts periods from the beginning of time")


@case("B10")
def each_period():
    """Gus must send a stop every 40 s, and never does. The periods that end at 50 s and 90 s are two omissions.
    Whether a third fell due by 110 s is open, since the start is moved."""
    log = beating(when=["and", MOVING, ["<", ["count", each("slice", "stop")], num(2)]]).go().crash()
    right = LAWFUL | {"status": "open", "gus": culpable("halt", "1/2", by_party="1")}
    yield from pair(log, right, LAWFUL | {"gus": undetermined("0", "halt")}, "lets it fall due only once")
