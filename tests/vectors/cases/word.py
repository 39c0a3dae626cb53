"""spec/word.md."""

from tests.vectors.cases.duties import BROKEN, FILE, KEPT, OPEN, UNHEEDED, UNSURE, dutiful, heeding, since
from tests.vectors.cases.record import suspect
from tests.vectors.catalogue import case, pair
from tests.vectors.claims import LAWFUL, SPEEDING, undetermined
from tests.vectors.yard import HALT, MOVING, Yard, count, exists, kind, num, obligation, registry, trigger

NOTES = {"note": kind("guard")}


@case("R14")
def another_key():
    """The operator rotates Ann's key, she signs no handover, and the new key speeds."""
    log = Yard(registry()).rotate(90, "ann").go(speed=2).crash()
    yield from pair(log, UNSURE, SPEEDING, "takes the operator's choice of key for her word")
    log = Yard(registry(), "sam").join(0, "ann", custodian=True).rotate(1, "ann").go(speed=2).crash()
    yield from pair(log, SPEEDING, UNSURE, "counts only a key of the enrolment", "it is the first that she has had")
    log = Yard(registry()).go().rotate(101, "ann").crash()
    yield from pair(log, UNSURE, LAWFUL, "lets her word just end", "she went lawfully before it, and it signs nothing")


@case("R14")
def handover():
    """Ann speeds under a new key. It is of her word only if her last key handed over to it."""
    log = Yard(registry()).hand_over(90, "ann", "ann again").go(speed=2).crash()
    yield from pair(log, SPEEDING, UNSURE, "ignores handovers", "she hands over")
    log = Yard(registry()).hand_over(90, "ann", "ann again").rotate(91, "ann").go(speed=2).crash()
    yield from pair(log, SPEEDING, UNSURE, "lets the rotation undo it", "the operator then rotates to that key")
    log = Yard(registry()).rotate(90, "ann").hand_over(91, "ann", "ann again", by="ann").go(speed=2).crash()
    yield from pair(log, SPEEDING, UNSURE, "wants the current key to sign", "the operator rotated first")
    log = Yard(registry()).rotate(90, "ann").hand_over(91, "ann", "third").go(speed=2).crash()
    yield from pair(log, UNSURE, SPEEDING, "takes any handover", "the operator's key hands over", says=suspect())
    for label, log, key in [
        ("the operator's key hands over to itself", Yard(registry()), "ann again"),
        ("she has had another key in between", Yard(registry()).rotate(89, "ann", "between"), "ann"),
        ("her key was revoked before it signed", Yard(registry()).revoke(89, "ann"), "ann"),
    ]:
        log.rotate(90, "ann").hand_over(91, "ann", "ann again", by=key).go(speed=2).crash()
        yield from pair(log, UNSURE, SPEEDING, "certifies it", label, says=suspect(log["handover"].position))


@case("R15")
def dropped():
    """Gus's deadline is at 103 s, and the log has no stop. His heartbeat names a statement that the recorder dropped:
    a stop at 102 s, or as stated."""
    yield from pair(
        dutiful().alarm().stop(dropped=True).crash(), OPEN, BROKEN, "takes what is shown for his whole word"
    )
    log = dutiful(kinds=NOTES).alarm().send(102, "gus", "note", dropped=True).crash()
    yield from pair(log, BROKEN, OPEN, "makes any gap a hole for every kind", "a note")
    log = dutiful().alarm().accept(102, "gus", dropped=True).crash()
    yield from pair(log, OPEN, BROKEN, "looks only at the kind", "an acceptance")
    log = dutiful().stop(100, dropped=True).alarm().crash()
    yield from pair(log, BROKEN, OPEN, "lets a hole run on to the next statement", "a stop before the alarm was sent")


@case("R15")
def lost_acceptance():
    """Gus must send a stop every 40 s, until at 5 s he accepts a revision that lifts that. The recorder drops this
    acceptance, and takes the one with which he repeats it at 109 s."""
    for label in "nothing else", "a handover":
        log = Yard(registry({"halt": obligation(trigger=None, within="40")}, MOVING), "ann gus sam")
        log.revise(5, registry({}, MOVING)).accept(5, "gus", dropped=True)
        if label == "a handover":
            log.hand_over(6, "gus", "gus again")
        log.go().accept(109, "gus").crash()
        yield from pair(log, OPEN, BROKEN, "ends the hole at the lost acceptance", f"he signs {label} in between")


@case("R15")
def wrong_links():
    """Gus's deadline is at 103 s, and there is no stop. His heartbeat has the right number, and another `prev`."""
    log = dutiful().alarm()
    log.heartbeat(109, "gus", prev=log["go"].id).crash(silent="gus")
    yield from pair(log, OPEN, BROKEN, "follows only the numbers")


@case("R15")
def new_journal():
    """Gus starts without his journal. Later he receives an alarm at 101 s, and sends no stop."""

    def restarted(time, **options):
        return Yard(registry(HALT, MOVING), "ann gus sam").restart(time, "gus", **options)

    log = restarted(40).go().alarm().crash()
    yield from pair(log, BROKEN, OPEN, "gives up on a word with two journals", "at 40 s")
    log = restarted(40).go().crash()
    yield from pair(log, KEPT, OPEN, "lets the hole run on to his heartbeat", "at 40 s, and no alarm comes")
    log = restarted(40, declared=False).go().crash()
    yield from pair(log, OPEN, KEPT, "joins two journals", "at 40 s without saying so, and no alarm comes")
    log = dutiful().alarm().restart(105, "gus").crash()
    yield from pair(log, OPEN, BROKEN, "ignores `@hole`", "at 105 s, after the alarm")


@case("R15")
def tap():
    """A custodian speaks for Gus, whose deadline is at 103 s. It saw no stop, and says what it may have missed."""
    for chain, right, wrong in ("stop", OPEN, BROKEN), ("note", BROKEN, OPEN):
        log = dutiful(kinds=NOTES, log={"imported": FILE}).alarm().heartbeat(102, "gus").skip(104, "gus", chain).crash()
        yield from pair(log, right, wrong, "misjudges a declared hole", f"each {chain} from 102 s to 104 s")
    log = dutiful(log={"imported": FILE}).alarm().heartbeat(103, "gus").crash(silent="gus")
    yield from pair(log, BROKEN, OPEN, "starts the hole at the heartbeat's own time", "everything after 103 s")
    log = Yard(registry(), imported=FILE).go().crash(silent="ann")
    yield from pair(log, UNSURE, LAWFUL, "lets a custodian's word just end", "Ann's word ends with her lawful go")


@case("R15")
def adjoining():
    """A custodian may have missed alarms to Gus from 90 s on, and says so with his notes at 95 s and 100 s. One hole
    owes one stop, and only two would prevent the harm."""

    def missed(until):
        core = registry(HALT, ["and", MOVING, ["<", count("slice", "stop"), num(2)]], kinds=NOTES)
        log = Yard(core, "ann gus sam", imported=FILE).heartbeat(90, "gus")
        log.skip(until, "gus", "alarm").send(95, "gus", "note", "first")
        return log.skip(100, "gus", "alarm").send(100, "gus", "note", "second").go().crash()

    one = LAWFUL | {"status": "open", "gus": undetermined("0")}
    two = one | {"gus": undetermined("0..1/2", by_party="0..1")}
    yield from pair(missed(95), one, two, "keeps two holes that adjoin")
    yield from pair(missed(94), two, one, "joins any two holes", "the first ends at 94 s")


@case("R15")
def own_interval():
    """Ann, who has her own key, signs that her `go` may have been before the alarm. Only a custodian may do that."""
    log = heeding(exists("received", "alarm", within="1")).alarm(99, "ann").go(header=since(90)).crash()
    yield from pair(log, UNHEEDED, UNSURE, "reads her `earliest`")


def attempt_pin(label):
    return {"pins": {"@attempt": label}}


@case("R16")
def one_attempt():
    """In a format-1 log Gus receives an alarm at 101 s, and sends no stop. He sends notes at 100 s and 105 s, with one
    `@attempt` or as stated."""

    def noting(*pins):
        log = dutiful(kinds=NOTES, log={"format": 1}).send(100, "gus", "note", header=pins[0]).alarm()
        return log.send(105, "gus", "note", "later", header=pins[1]).crash()

    yield from pair(noting(attempt_pin("a"), attempt_pin("a")), BROKEN, OPEN, "finds no format-1 word whole")
    yield from pair(noting(attempt_pin("a"), attempt_pin("b")), OPEN, BROKEN, "follows only the numbers", "with two")
    yield from pair(noting(None, None), OPEN, BROKEN, "takes two absent pins for one", "with none")


@case("R16")
def first_format():
    """A format-1 log is audited by today's rules. To clear a party, the recorder's order is trusted."""
    yield from pair(Yard(registry(), format=1).go(speed=2).crash(), SPEEDING, UNSURE, "doubts it all", "Ann speeds")
    log = dutiful(log={"format": 1}).alarm().stop().crash()
    yield from pair(log, KEPT, OPEN, "needs `@attempt` to clear him", "Gus stops in time")
    log = Yard(registry(), format=1).go(98, name="first").go(99, name="hidden", dropped=True).go().crash()
    yield from pair(log, UNSURE, LAWFUL, "does not follow the numbers", "one of Ann's is dropped in the range")


@case("R16")
def old_import():
    """A format-1 import has no heartbeats, and is whole. Gus's deadline is at 103 s, and there is no stop."""
    old = {"imported": FILE, "format": 1}
    yield from pair(dutiful(log=old).alarm().crash(), BROKEN, OPEN, "ends his word at his last statement")
    log = dutiful(log=old).alarm().outage(104).crash()
    yield from pair(log, OPEN, BROKEN, "ignores outages", "the tap was away until 104 s")
    log = Yard(registry(HALT, MOVING), "ann gus sam", **old).outage(40).seal(41).go().alarm().crash()
    yield from pair(log, BROKEN, OPEN, "lets any outage excuse him", "the tap was away until 40 s")


@case("R16")
def mixed():
    """A log goes on from format 1 to format 2. Gus receives an alarm at 101 s, and sends no stop."""
    log = Yard(registry(HALT, MOVING), "ann gus sam", format=1).stop(30).upgrade(40).go().alarm().crash()
    yield from pair(log, BROKEN, OPEN, "reads the whole log as format 1", "it changes at 40 s")
    log = dutiful(log={"format": 1}).alarm().upgrade(105).crash()
    yield from pair(log, OPEN, BROKEN, "lets a heartbeat speak for the time before its journal", "it changes at 105 s")


@case("R17")
def attempt():
    """Gus signs a stop in time, and his heartbeat says that sending it failed."""
    yield from pair(dutiful().alarm().stop().fail("stop").crash(), OPEN, KEPT, "counts it as sent")
    log = Yard(registry()).go(speed=2).fail("go").heartbeat(101, "ann").crash()
    yield from pair(log, SPEEDING, UNSURE, "lets an attempt excuse a prohibition", "Ann's fast go is one instead")


@case("R17")
def failed_together():
    """Gus signs two stops, the second after his deadline. His next, which could list both as attempts, is
    dropped."""
    for label, waited, right, wrong in ("he was waiting for the first", 2, OPEN, KEPT), ("he was not", 0, KEPT, OPEN):
        log = (
            dutiful().alarm().stop().wait("gus", waited).stop(104, name="second").stop(105, name="third", dropped=True)
        )
        yield from pair(log.crash(), right, wrong, "misjudges which may be attempts", label)


@case("R17")
def may_be_one():
    """Gus must follow each note with a stop within 2 s. He sends a note at 101 s, and no stop. His next note, at 108 s,
    could have said that the first was an attempt."""
    for label, dropped, right, wrong in ("dropped", True, OPEN, BROKEN), ("recorded", False, BROKEN, OPEN):
        log = dutiful(kinds=NOTES, trigger=trigger("note", source="sent")).send(101, "gus", "note")
        log.send(108, "gus", "note", "next", dropped=dropped).crash()
        yield from pair(log, right, wrong, "misjudges what a hole may have said", f"it is {label}")
