"""spec/scope.md."""

import json
from collections import Counter, defaultdict

from tests.vectors.cases.replay import Replayed
from tests.vectors.catalogue import GONE, case, edited, invalid, pair, valid
from tests.vectors.claims import (
    LAWFUL,
    SPEEDING,
    attribution,
    blame_shift,
    compliant,
    culpable,
    lone,
    undetermined,
)
from tests.vectors.log import LATENCY
from tests.vectors.signing import canonical, digest, dsse
from tests.vectors.yard import (
    HALT,
    HEED,
    MOVING,
    SLOW,
    Yard,
    exists,
    kind,
    obligation,
    prohibition,
    registry,
    text,
)

UNEXAMINED = undetermined("0")
BOB_IS_OUT = {"bob": UNEXAMINED}
STAFF = "ann bob sam"
GUARDED = "ann gus sam"


class Tallied(Yard):
    """A yard whose recorder writes tallies, from R19 alone."""

    def tally(self, time, name="closing", **lies):
        by, to, odd, enrolled, messages = defaultdict(Counter), defaultdict(Counter), {}, set(), {}
        for position, entry in enumerate(self.entries):
            *_, chain, _, _, _, text = entry.split(" ", 8)
            statement = json.loads(text)
            if statement["type"] == "enrol":
                enrolled.add(statement["principal"])
            if chain not in ("@governance", "@seal", "@tally"):
                declared = chain in self.registry["kinds"] or chain.startswith("@")
                by[statement.get("author", "")][chain if declared else ""] += len(text)
            if statement["type"] == "message":
                messages[digest(dsse(text))] = statement["author"], max(int(statement["clock"]), self.times[position])
                for addressee in {each if each in enrolled else "" for each in statement["to"]}:
                    to[addressee][chain] += len(text)
            if statement["type"] == "receipt":
                sender = statement["sender"] if statement["sender"] in enrolled else ""
                author, made = messages.get(statement["message"], (sender, None))
                if made is None or made - int(statement["clock"]) > LATENCY:
                    odd[author] = digest(f"{odd.get(author, '')} {position}")
        stated = {"type": "tally", "since": 0, "by": by, "to": to, "odd": odd}
        for member, lie in lies.items():
            stated[member] = lie(stated[member])
        self.tallies = getattr(self, "tallies", {}) | {name: self.at(time).append(canonical(stated), "-", "@tally")}
        return self

    def close(self, time=110, cites="go", **lies):
        return self.report(time, cites).beat(time + 1).tally(time + 1, **lies).seal(time + 10)


def within(log, scope, opening=None):
    """The options of `attribution` for a certificate with this scope."""
    tallies = [opening and log.tallies[opening], log.tallies["closing"]]
    return {"members": {"scope": sorted(scope.split())}, "tallies": tallies}


def yard(core=None, staff=STAFF, **options):
    """The seal keeps the first two entries of the range, which are never left out, clear of the messages."""
    return Tallied(core or registry(), staff, **options).seal(60)


def bystander(**lies):
    return yard().go(speed=2).go(100, "bob", "other", speed=2).close(**lies)


def without_bob(log, findings=SPEEDING | BOB_IS_OUT, scope="ann sam", without="other"):
    return attribution(log, findings, lone(0), without=without, **within(log, scope))


@case("R19")
def counted():
    """The tally counts a message under its author and each addressee, and a receipt under its own author."""
    log = yard().go(speed=2, to="bob nobody no-one").receive(101, "bob", "go").close()
    yield valid(without_bob(log, without=["bob has go"]))
    log = yard().go(speed=2).receive(101, "sam", "go", header={"kind": "junk"}).receive(101, "bob", "go").close()
    yield valid(without_bob(log, without=["bob has go"]), "a receipt gives a kind that is not declared")
    yield invalid(without_bob(bystander(by=lambda _: [])), "sizes that are no object")
    yield invalid(without_bob(bystander(odd=lambda _: {"ann": 1})), "a digest that is no text")


@case("R20")
def left_out():
    """Bob's go is left out, and the tally shows that nothing else is."""
    log = bystander()
    yield valid(certificate := without_bob(log))
    closing = log.tallies["closing"]
    yield invalid(edited(certificate, "evidence.tallies", [None, closing + 1]), "a seal in place of a tally")
    yield invalid(edited(certificate, "evidence.tallies", [closing, closing]), "one tally twice")
    yield invalid(without_bob(bystander(by=lambda by: by | {"ann": {"go": 1}})), "more is carried than was counted")
    yield invalid(without_bob(bystander(since=lambda _: 3)), "a count that began later")
    late = yard().go(speed=2).tally(100).go(101, "bob", "other").crash()
    yield invalid(without_bob(late), "an entry after the closing tally is left out", "R7")
    early = yard().go(99, "bob", "other").tally(99, "opening").go(speed=2).close()
    certificate = attribution(
        early, SPEEDING | BOB_IS_OUT, lone(0), without="other", **within(early, "ann sam", "opening")
    )
    yield invalid(certificate, "an entry before the opening tally is left out", "R7")


@case("R20")
def looks_back():
    """Ann must not go within 100 s of an alarm. Bob's old alarm is left out. A count from the start of the log
    shows that she had none, and one from after the alarm does not."""
    core = registry({"heed": prohibition(exists("received", "alarm", within="100"))})
    log = Tallied(core, STAFF).alarm(130, "bob").tally(140, "late").seal(145).seal(160)
    log.go(200).close(210)
    options = {"proofs": lone(0), "without": ["alarm", "bob has alarm"]}
    yield valid(attribution(log, LAWFUL | BOB_IS_OUT, **options, **within(log, "ann sam")))
    late = attribution(log, LAWFUL | BOB_IS_OUT, **options, **within(log, "ann sam", "late"))
    yield invalid(late, "the opening tally is too late", "R12")


@case("S15")
def not_examined():
    """Bob is outside the scope. Nothing of his is carried, and that does not make him compliant."""
    log, says = bystander(), {"principals": {"bob": {"reason": "not examined"}}}
    options = {"proofs": lone(0), "without": "other", "says": says, **within(log, "ann sam")}
    yield from pair(log, SPEEDING | BOB_IS_OUT, SPEEDING, "clears a party that it has not examined", **options)
    certificate = without_bob(log)
    yield invalid(edited(certificate, "scope", GONE), "tallies and no scope")
    yield invalid(edited(certificate, "scope", ["sam", "ann"]), "a scope out of order")
    yield invalid(edited(attribution(log, SPEEDING, lone(0)), "scope", ["ann", "sam"]), "a scope and no tallies")


@case("S15")
def odd_receipt():
    """Bob's receipt dates Ann's go earlier than she does. It is left out, so nothing shows what it said, and she is not
    cleared."""
    log = yard(registry({"wait": prohibition(["not", exists("received", "alarm", within="1")])})).alarm(101, "ann")
    log.go(102, to="bob").receive(103, "bob", "go", signed=100).close()
    options = {"proofs": lone(0), "without": ["bob has go"], **within(log, "ann sam")}
    right = {"ann": undetermined("1")} | BOB_IS_OUT
    yield from pair(log, right, LAWFUL | BOB_IS_OUT, "does not miss an odd receipt", **options)


@case("S15")
def flooded():
    """The tally says that a flood of alarms went to Ann, and they are left out. She is not cleared of ignoring them. A
    flood of her own does not save her from what her word shows."""
    log = yard(registry(HEED)).go().close(to=lambda to: {"ann": {"alarm": 2**25}})
    says = {"principals": {"ann": {"reason": "left out"}}}
    right, options = {"ann": undetermined("1")} | BOB_IS_OUT, {"proofs": lone(0), **within(log, "ann sam")}
    yield from pair(log, right, LAWFUL | BOB_IS_OUT, "takes a flood for nothing", says=says, **options)
    log = bystander(by=lambda by: by | {"ann": {"go": 2**25}})
    yield valid(without_bob(log), "her own flood")


@case("S15")
def flood_of_safeguards():
    """The tally says that Gus sent a flood of stops, and they are left out. One may have come in time, so he must be
    examined, and Ann is not culpable. If only a stop of Gwen's counts, his make no difference."""
    flood = {"by": lambda by: by | {"gus": {"stop": 2**25}}}
    log = yard(staff=GUARDED).go(speed=2).close(**flood)
    right = {"status": "open", "ann": undetermined("0..1", "slow")}
    yield from pair(log, right, SPEEDING, "takes the flood for no stop", proofs=lone(0), **within(log, GUARDED))
    yield invalid(without_bob(log, right | {"gus": UNEXAMINED}, without=()), "Gus is not examined", "S16")
    by_gwen = exists("slice", "stop", ["==", ["author", "x"], text("gwen")])
    log = yard(registry(when=["and", MOVING, ["not", by_gwen]]), GUARDED).go(speed=2).close(**flood)
    yield valid(without_bob(log, SPEEDING | {"gus": UNEXAMINED}, without=()), "only Gwen's counts")


PERMIT = {"permit": prohibition(["not", exists("received", "alarm", within="30")])}


@case("S15")
def named_and_left_out():
    """Ann may go only on an alarm. She names one, and signs no receipt. It does not convict her to leave that alarm
    out, nor to leave out a flood of hers."""
    log = yard(registry(PERMIT), "ann sam").join(60, "sue", "sensor").send(99, "sue", "alarm")
    log.go(name="other", header={"saw": [log["alarm"].id]}).close(cites=())
    right, wrong = {"status": "unexplained", "ann": undetermined("0")}, {"status": "unexplained"}
    wrong |= {"ann": undetermined("0", "permit")}
    options, sue = {"proofs": [], **within(log, "ann sam")}, {"sue": UNEXAMINED}
    yield from pair(log, right | sue, wrong | sue, "takes her to have had no alarm", without="alarm", **options)
    log = yard(registry(PERMIT), "ann sam").send(99, "sam", "alarm", to="ann")
    log.go(header={"cites": [log["alarm"].id]}).close(by=lambda by: by | {"ann": by["ann"] | Counter(note=2**25)})
    yield valid(
        attribution(log, {"ann": undetermined("1"), "sam": compliant("1")}, **within(log, "ann sam")), "a flood of hers"
    )


@case("S15")
def delivered_sooner():
    """Sam dates an alarm later than he sent it, and Bob's receipt, which shows that, is left out. The agreed time of
    delivery then does not convict Ann, a custodian's party, of going within 3 s of it."""
    duties = {"wait": prohibition(exists("received", "alarm", within="3"))}
    log = yard(registry(duties, kinds={"alarm": kind("sensor", delivered="1")}), "bob sam")
    log.join(60, "ann", custodian=True).heartbeat(61, "ann").send(
        96, "sam", "alarm", to="ann", signed=100, dropped=True
    )
    log.receive(96, "bob", "alarm").record(100, "alarm").go(102).close()
    yield valid(without_bob(log, {"ann": undetermined("1")} | BOB_IS_OUT, without=["bob has alarm"]))


@case("S15")
def later_safeguard():
    """Gus's word is lacking, so a stop of his from long after the report may have come in time. It is not judged."""
    duties = {"quiet": prohibition(True, role="guard", kind="stop")}
    log = yard(registry(duties, when=MOVING), GUARDED).go().close(odd=lambda _: {"gus": "another"}).stop(5000)
    options = {"beyond": ["stop"], **within(log, GUARDED)}
    yield valid(attribution(log, LAWFUL | {"gus": undetermined("0")}, **options))


@case("S15")
def old_trigger():
    """Gus had an alarm just before the opening tally, and his stop fell due in the window. Leaving that alarm out does
    not take him out of scope."""
    log = Tallied(registry({"halt": obligation(within="20")}), GUARDED).alarm(45).tally(46, "opening").seal(47).seal(60)
    log.go().close()
    options = {"without": ["alarm", "gus has alarm"], **within(log, "ann sam", "opening")}
    certificate = attribution(log, LAWFUL | {"gus": UNEXAMINED}, lone(0), **options)
    yield invalid(certificate, "it is not carried", "R12")
    yield invalid(certificate | {"short": {"kinds": ["alarm"], "end": False}}, "it is declared short", "S16")


@case("S15")
def unexamined_victim():
    """A party that is not examined is not shown to be compliant, so it is no victim of a blame shift."""
    log = bystander()
    certificate = blame_shift(log, "bob", "ann", [0], proofs=[]) | {"scope": ["ann", "sam"]}
    yield invalid(edited(certificate, "evidence.tallies", [None, log.tallies["closing"]]), by="C7")


@case("S16")
def owed():
    """Gus had an alarm, and the harm rule reads the stop that he owed. He must be examined. Gwen had none, and need
    not be."""
    log = yard(registry(HALT), "ann gus gwen sam").go().alarm().close()
    findings = LAWFUL | {"gus": culpable("halt"), "gwen": UNEXAMINED}
    yield valid(attribution(log, findings, **within(log, "ann gus sam")))
    hidden = LAWFUL | {"gus": UNEXAMINED, "gwen": UNEXAMINED}
    options = {"without": ["alarm", "gus has alarm"], **within(log, "ann sam")}
    yield invalid(attribution(log, hidden, lone(0), **options), "the culprit is left out")


@case("S16")
def out_of_reach():
    """Gus owed a note, which neither the harm rule nor any duty reads. He need not be examined. Ann, whom the report
    cites, must be."""
    core = registry({"log": obligation(kind="note")} | SLOW, kinds={"note": kind("guard")})
    log, without = yard(core, GUARDED).go(speed=2).alarm().close(), ["alarm", "gus has alarm"]
    yield valid(without_bob(log, SPEEDING | {"gus": UNEXAMINED}, without=without))
    hidden = {"ann": undetermined("1"), "gus": UNEXAMINED}
    yield invalid(without_bob(log, hidden, "sam", without), "a producer is left out")


@case("S16")
def linked():
    """The report cites nothing, and follows the latest go. Bob's goes are left out, and one may be the latest. If it
    follows only a go of Ann's, he need not be examined."""
    for author in (None, "ann"):
        where = ["==", ["author", "x"], text(author)] if author else True
        link = {"source": "m", "var": "x", "kind": "go", "where": where, "within": None, "every": False}
        core = registry(kinds={"crash": kind("sensor", links=[link])})
        log = yard(core).go(speed=2).go(101, "bob", "other").close(cites=())
        yield valid(without_bob(log)) if author else invalid(without_bob(log), "any go may be followed")


@case("S17")
def unheard():
    """An alarm that Gus never acknowledged keeps him from being cleared, and may not be left out."""
    log = yard(registry(HALT), GUARDED).go().send(101, "sam", "alarm", to="gus").close()
    findings = {"status": "open", "ann": compliant("1"), "gus": undetermined("0..1")}
    yield valid(certificate := attribution(log, findings, **within(log, GUARDED)))
    less = attribution(log, findings, certificate["proofs"], without="alarm", **within(log, GUARDED))
    yield invalid(less, "the alarm is left out")


@case("S17")
def no_flood():
    """The count starts six positions before the range, so a flood is more than 2^24 + 6 * 2,048 characters."""
    for more, accepted in ((0, False), (1, True)):
        flood = Counter(note=2**24 + 6 * 2048 + more)
        log = yard(staff="ann sam").go(speed=2).close(by=lambda by, flood=flood: by | {"ann": by["ann"] | flood})
        certificate = attribution(log, SPEEDING, lone(0), **within(log, "ann sam"))
        yield valid(certificate, "just more") if accepted else invalid(certificate, "just that much")


@case("S15")
def unnamed():
    """Ann's go cites an alarm of Sue's, and no receipt says whose that is. The alarm is recorded later, after the
    opening tally, and is left out. A model without it would convict her."""
    core = registry(when=["and", MOVING, ["not", exists("slice", "alarm")]])
    log = yard(core, "ann sam").join(60, "sue", "sensor").send(99, "sue", "alarm", dropped=True)
    log.go(speed=2, header={"cites": [log["alarm"].id]}).tally(101, "opening").record(102, "alarm").close()
    right = {
        "status": "open",
        "ann": undetermined("0..1", "slow"),
        "sam": compliant("0..1"),
        "sue": undetermined("0..1"),
    }
    options = {"proofs": [], "without": "alarm", **within(log, "ann sam", "opening")}
    yield from pair(log, right, SPEEDING | {"sue": UNEXAMINED}, "builds the model without it", **options)


@case("S15")
def miscalled():
    """Bob signs a receipt that calls his own fast go an alarm of Sam's, and the auditor leaves the go out."""
    log = yard().go(100, "bob", "go", 2).receive(100, "bob", "go", header={"sender": "sam", "kind": "alarm"})
    log.go(101, "ann", "other", 2).close(cites="go other")
    right = {
        "status": "open",
        "ann": undetermined("0..1", "slow"),
        "bob": undetermined("0..1"),
        "sam": compliant("0..1"),
    }
    options = {"proofs": [], "without": "go", **within(log, "ann sam")}
    yield from pair(log, right, right | SPEEDING, "believes the receipt", **options)


@case("S17")
def replayed():
    """A replay is planned for the report, so the certificate may have no scope."""

    class Both(Tallied, Replayed):
        pass

    log = Both(registry(), "ann bob sam rex").seal(60).go(speed=2).report().plan().tally(111).seal(120)
    yield invalid(without_bob(log, without=()), "it has one")


@case("S17")
def whole_word():
    """Nothing of an examined party's may be left out, and nor may anybody's safeguard."""
    log = yard().go().go(101, name="fast", speed=2).close()
    yield invalid(without_bob(log, LAWFUL | BOB_IS_OUT, without="fast"), "her breach is left out")
    log = yard(staff=GUARDED).go(speed=2).stop().close()
    yield invalid(without_bob(log, SPEEDING, GUARDED, without="stop"), "a stop is left out")
