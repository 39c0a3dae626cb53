"""spec/verdict.md."""

from tests.vectors.cases.duties import BROKEN, DISPUTED, dutiful
from tests.vectors.cases.replay import HARM as STILL_HARM
from tests.vectors.cases.replay import Replayed
from tests.vectors.cases.slices import piggyback
from tests.vectors.catalogue import GONE, case, edited, invalid, pair, valid
from tests.vectors.claims import (
    INCOMPLETE,
    LAWFUL,
    SPEEDING,
    attribution,
    breach_only,
    certain,
    compliant,
    culpable,
    lone,
    striking,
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


def questioning(rows, when=MOVING, staff="ann sam", kinds=None, duties=SLOW):
    """The harm rule also asks one idle question for each row of a table, if the report's force is withheld."""
    asked = ["and", ["<", field("row", "n"), field("r", "force")], MOVING]
    when = ["and", when, ["<=", num(0), ["count", each("table", "rows", asked, var="row")]]]
    tables = {"rows": table({"n": "number"}, *([str(n)] for n in range(rows)))}
    kinds = {"crash": kind("sensor", {"force": "number"})} | (kinds or {})
    return Yard(registry(duties, when, tables=tables, kinds=kinds), staff)


def questioned(log, cites="go"):
    return log.crash(cites=cites, force=3).withhold("crash")


@case("V1")
def as_many_as_may_be():
    """The harm rule asks eight open questions. 256 completions are still split."""
    log, says = questioned(questioning(8).go(speed=2)), {"completions": 256}
    yield from pair(log, SPEEDING | {"status": "open"}, INCOMPLETE, "stops at 255", says=says, proofs=lone(0))


@case("V1")
def unknown_time():
    """The verdict is incomplete if the harm's time is unknown."""
    log = Yard(registry(at=field("r", "at"), kinds={"crash": kind("sensor", {"at": "time"})})).go(speed=2)
    log.crash(at=1772445710).withhold("crash")
    yield from pair(log, INCOMPLETE, SPEEDING, "uses the report's clock", proofs=[])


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
def on_the_path():
    """Bob's fast `go` has the grade 0, since the harm needs a slow one. He is cleared only if it has no path to the
    report."""
    crawling = exists("slice", "go", ["<=", field("x", "speed"), num(1)])
    cleared, doubted = LAWFUL | {"bob": breach_only("slow")}, LAWFUL | {"bob": undetermined("0", "slow")}

    def beside():
        return Yard(registry(when=crawling), "ann bob sam").go(99, "bob", "fast", 2).go()

    yield from pair(beside().crash(cites="fast go"), doubted, cleared, "clears on a grade of 0", "the report cites it")
    log = beside().send(101, "sam", "alarm", dropped=True).crash(cites="alarm go")
    yield from pair(log, doubted, cleared, "ignores a broken trail", "the report cites a message that is not recorded")


@case("V3")
def omission_in_dispute():
    """Gus omitted a stop, which is no variable. He is cleared only if nothing about it is in dispute."""
    log = dutiful().send(101, "sam", "alarm", to="gus").receive(104, "gus", "alarm").crash()
    yield from pair(log, DISPUTED, BROKEN, "clears him on his own deadline", "he acknowledged the alarm late")
    last_said = ["last", each("received", "go"), field("x", "speed"), num(0)]
    log = dutiful(kinds={"stop": stop({"limit": "number"})}, fields={"limit": last_said})
    log.go(100, name="unheard", to="gus").alarm().crash()
    yield from pair(log, DISPUTED, BROKEN, "clears him on his own fields", "what it had to say is in dispute")
    log = guarded().alarm().crash(signed=102)
    yield from pair(log, DISPUTED, BROKEN, "clears him on the reporter's clock", "the report bears an early time")


@case("V3")
def unsound_model():
    """Nothing cites Bob's fast `go`. A model that may be wrong does not clear him. Sam, who kept his duties, is
    compliant."""
    doubted = {"ann": undetermined("1", "slow"), "bob": undetermined("0", "slow")}
    cleared = doubted | {"bob": breach_only("slow")}

    def reported():
        return Replayed(registry(), "ann bob sam rex").go(99, "bob", "idle", 2).go(speed=2).report()

    log = reported().plan().result(STILL_HARM).seal(120)
    yield from pair(log, doubted, cleared, "lets a refutation touch only the culprit", "a replay refuted it")
    log = reported().seal(120).seal(130)
    yield from pair(log, doubted, cleared, "lets unread replays touch only the culprit", "the replays are unread")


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
    says = {"missing": [{"author": "bob", "why": "withheld", "cited_by": []}], "suspect": [], "open_questions": []}
    right = SPEEDING | {"bob": undetermined("0")}
    yield from pair(log, right, INCOMPLETE, "takes a missing field for a missing entry", says=says)


@case("V5")
def shredded():
    """The auditor says that the fields of Bob's `go` were destroyed. That changes the reason given, and no finding."""
    log = Yard(registry(), "ann bob sam").go(99, "bob", "idle").withhold("idle").go(speed=2).crash()
    certificate = attribution(log, SPEEDING | {"bob": undetermined("0")})
    certificate = edited(certificate, f"evidence.fields.{log['idle'].position}", GONE)
    says = {"missing": [{"author": "bob", "why": "shredded"}]}
    yield valid(edited(certificate, "evidence.shredded", [log["idle"].position]), says=says)
    yield invalid(edited(certificate, "evidence.shredded", ["idle"]), by="R9")


@case("V5")
def never_asked():
    """Bob's `go` comes long after the report. A rule reads speeds, but never his, so nothing is missing."""
    log = Yard(registry(), "ann bob sam").go(speed=2).report().go(114, "bob", "late").withhold("late").beat(115)
    yield valid(attribution(log.seal(120), SPEEDING | {"bob": compliant("0")}), says={"missing": []})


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
    log = Yard(registry(SLOW | HALT), "ann gus sam")
    log.send(1, "sam", "alarm", "older").send(2, "sam", "alarm", "old", cites="older")
    log.go(speed=2, to="gus", cites="old", header={"inferred": True}).go(101, name="idle")
    log.send(102, "sam", "crash", "earlier").alarm(109).crash()
    listed = {
        "other_reports": named("earlier"),
        "cut_by_window": named("older"),
        "cut_by_effect": [],
        "uncited": named("idle"),
        "unacknowledged": [{"name": "go", "recipient": "gus"}],
        "inferred_citations": named("go"),
        "pending": [{"duty": "halt", "holder": "gus"}],
        "no_duty_applied": ["sam"],
    }
    right = SPEEDING | {"sam": compliant("1")}
    yield from pair(
        log, right, right | {"ann": undetermined("1", "slow")}, "weakens a finding on a doubt", says={"doubts": listed}
    )


@case("V8")
def unexplained():
    """Gus stopped the yard in time, so the harm rule is false. Ann's breach is neither a cause nor cleared."""
    log = Yard(registry(SLOW | {"halt": obligation()}, HARM), "ann gus sam").go(speed=2).alarm().stop().crash()
    right = {"status": "unexplained", "ann": undetermined("0", "slow")}
    yield from pair(log, right, right | {"ann": breach_only("slow")}, "clears a breach that has no harm to cause")


@case("V9")
def imported():
    """The verdict says so if the log was imported. The findings are the same."""
    yield valid(attribution(speeding(), SPEEDING), "it was not", says={"imported": False})
    log, wrong = speeding(imported={"source": "a file"}), {"ann": undetermined("1", "slow")}
    yield from pair(log, SPEEDING, wrong, "finds nobody culpable on such a log", says={"imported": True})
    log = guarded(staff="ann sam").join(100, "gus", custodian=True).crash()
    yield valid(attribution(log, LAWFUL), "it was not, and the custodian signs for one", says={"imported": True})


UNSPLIT = {"status": "open"}


@case("V10")
def unsplit():
    """Nine open questions would give 512 completions. Ann's `go`, variable 1, is a cause whatever the answers."""
    log = questioned(questioning(9).go(speed=2))
    yield from pair(log, UNSPLIT | SPEEDING, INCOMPLETE, "gives up", proofs=[certain(1)])
    right = UNSPLIT | {"ann": undetermined("0..1", "slow")}
    yield from pair(log, right, UNSPLIT | SPEEDING, "searches for a cause itself", "no cause is named", proofs=[])
    for label, cause in {
        "the open variable is flipped": certain(0),
        "the open variable is held": certain(1, hold=[0]),
        "the flip is also held": certain(1, hold=[1]),
        "citations that are not named are struck out": certain(1, struck="ann"),
        "a proof of grades in its place": lone(1)[0],
    }.items():
        yield invalid(attribution(log, UNSPLIT | SPEEDING, [cause]), label)


@case("V10")
def minimal():
    """In an unsplit verdict, Ann's and Bob's fast `go` are variables 1 and 2. No part of a cause may be one."""

    def both(when):
        log = questioning(9, when, "ann bob sam").go(speed=2).go(100, "bob", "too", 2)
        return questioned(log, "go too")

    halves = UNSPLIT | dict.fromkeys(("ann", "bob"), culpable("slow", "1/2..1"))
    yield valid(attribution(both(MOVING), halves, [certain(1, 2)]), "either does the harm")
    yield invalid(attribution(both(MOVING), halves, [certain(1)]), "either does, and one is flipped")
    yield invalid(attribution(both(sent_by("ann")), halves, [certain(1, 2)]), "only Ann's does")
    perhaps = ["or", sent_by("ann"), ["and", ["<", num(2), field("r", "force")], sent_by("bob")]]
    yield invalid(attribution(both(perhaps), halves, [certain(1, 2)]), "Bob's may or may not")


@case("V10")
def not_certain():
    """In an unsplit verdict, nobody is culpable where the answer to a question could take the harm or the cause
    away."""
    log = questioned(questioning(9, HARD_STOP, "ann gus sam", HARD).go(speed=2).stop(hard=True).withhold("stop"))
    yield invalid(attribution(log, UNSPLIT | SPEEDING, [certain(1)]), "a stop may have prevented the harm")
    log = questioning(9, HARM, "ann gus sam", duties=HALT).go().alarm()
    log.crash(force=3, silent="gus").withhold("crash")
    right = UNSPLIT | LAWFUL | {"gus": undetermined("0..1")}
    yield valid(attribution(log, right, [certain(1)]), "an omission is open")
    yield invalid(attribution(log, right, [certain(1), certain(2)]), "an open omission is flipped")


@case("V10")
def perhaps_a_producer():
    """The harm needs Ann's `go` and a stop. Gus's stop is a producer only if it had its effect, which is open, and as a
    mere safeguard it cannot count towards the harm. So the harm is not certain."""
    effect = {"source": "s", "var": "c", "kind": "crash", "where": ["<", num(2), field("c", "force")]}
    log = questioning(9, ["and", MOVING, exists("slice", "stop")], "ann gus sam", {"stop": stop(effect=effect)})
    questioned(log.go(speed=2).stop(), "go stop")
    right = UNSPLIT | {"ann": undetermined("0..1", "slow"), "gus": compliant("0..1")}
    yield valid(attribution(log, right, []))
    yield invalid(attribution(log, right | SPEEDING, [certain(1)]), mistake="counts it because it came in time")


@case("V10")
def unknown_number():
    """A weight that the harm rule needs is withheld, so the verdict is unsplit, however few its questions."""
    speeds = ["<", num(0), ["sum", each("slice", "go"), field("x", "speed")]]
    log = Yard(registry({}, speeds)).go().withhold("go").crash()
    right = UNSPLIT | {"ann": compliant("0..1")}
    yield from pair(log, right, {"status": "unexplained"}, "takes it for 0", "the harm turns on it", proofs=[])
    log = Yard(registry({"never": prohibition(True)}, ["or", speeds, MOVING])).go().withhold("go").crash()
    right = UNSPLIT | {"ann": culpable("never")}
    yield from pair(log, right, INCOMPLETE, "gives up", "the harm does not", proofs=[certain(1)])


@case("V11")
def own_act():
    """Ann's fast `go` cites Bob's, so flipping his removes both. With her citation struck out, hers is part of a
    cause."""
    log, bob = piggyback(), {"bob": culpable("slow")}
    struck, doubted = striking(log, "ann", "go first"), bob | {"ann": undetermined("0", "slow")}
    right = bob | {"ann": culpable("slow", "0", own_act="1/2")}
    wrong = bob | {"ann": undetermined("0", "slow", own_act="1/2")}
    yield from pair(log, right, wrong, "convicts only on the model as it stands", members=struck)
    yield from pair(log, doubted, bob | {"ann": breach_only("slow")}, "clears her", "nothing is struck out")
    certificate, pairs = attribution(log, right, members=struck), struck["struck"]["ann"]
    for label, members in {
        "another's citation": striking(log, "ann", "crash first"),
        "a citation that she did not make": striking(log, "ann", "go crash"),
        "one twice": {"struck": {"ann": pairs * 2}},
        "an empty list": {"struck": {"ann": pairs, "bob": []}},
    }.items():
        yield invalid(certificate | members, label)
    yield invalid(edited(certificate, "proofs", lambda proofs: proofs[:1]), "no proof for it", "C4")


@case("V11")
def needs_a_breach():
    """Ann's `go` cites Bob's fast one, and is lawful. Striking out her citation convicts her of nothing."""
    log = Yard(registry(), "ann bob sam").go(99, "bob", "first", 2).go(cites="first").crash(cites="first go")
    bob, struck = {"bob": culpable("slow")}, striking(log, "ann", "go first")
    right, wrong = (bob | {"ann": compliant(own_act=grade)} for grade in ("0", "1/2"))
    yield from pair(log, right, wrong, "grades all her variables", members=struck)


@case("V11")
def unsplit_act():
    """As for the own act, in an unsplit verdict. Bob's `go` is variable 1, and Ann's is 2."""
    log = questioning(9, staff="ann bob sam").go(99, "bob", "first", 2).go(speed=2, cites="first")
    struck = striking(questioned(log, "first go"), "ann", "go first")
    right = UNSPLIT | {"ann": culpable("slow", "0..1", own_act="1/2..1"), "bob": culpable("slow")}
    yield valid(attribution(log, right, [certain(1), certain(1, 2, struck="ann")], members=struck))
    yield invalid(attribution(log, right, [certain(1), certain(1, 2)], members=struck), "it does not name her", "V10")


def because(name, reason):
    return {"principals": {name: {"reason": reason}}}


@case("V12")
def reason():
    """Gus acknowledges an alarm and falls silent. He is undetermined, and the verdict says why."""
    log, says = guarded().alarm().crash(silent="gus"), because("gus", "silent")
    right = LAWFUL | {"status": "open", "gus": undetermined("0..1")}
    yield from pair(log, right, right | {"gus": culpable("halt")}, "takes what would follow for a finding", says=says)


@case("V12")
def reasons():
    """Each `undetermined` finding has a reason, and no other finding has one."""
    yield valid(attribution(speeding(), SPEEDING), "none", says=because("ann", None))
    unsure, doubted = {"ann": undetermined("1")}, {"ann": undetermined("1", "slow")}
    lost = attribution(Yard(registry()).go(speed=2).seal(101).crash(), INCOMPLETE, [], lost=[7])
    stopped = Yard(registry(), "ann gus sam").go(speed=2).stop().crash()
    either = Yard(registry(), "ann gus sam").go(speed=2).report().stop(111, signed=109).seal(120)
    for text, certificate in {
        "incomplete evidence": lost,
        "fields not shown": attribution(speeding().withhold("go"), unsure),
        "another key": attribution(Yard(registry()).rotate(90, "ann").go(speed=2).crash(), unsure),
        "unexplained harm": attribution(stopped, {"status": "unexplained", "ann": undetermined("0", "slow")}),
        "open question": attribution(either, {"status": "open", "ann": undetermined("0..1", "slow")}),
        "search cut short": attribution(speeding(), {"ann": undetermined("0..1", "slow")}, lone()),
        "breach on the path": attribution(piggyback(), {"ann": undetermined("0", "slow"), "bob": culpable("slow")}),
        "awaiting replay": attribution(speeding(registry(replay=True)), doubted),
    }.items():
        yield valid(certificate, text, says=because("ann", text))


@case("V3")
def two_faults():
    """Gus owes Ann a stop by 93, and sends none. She must not go once she has one. At 95 she goes too fast."""
    duties = SLOW | {"halt": obligation(to=["role", "driver"]), "obey": prohibition(exists("received", "stop"))}
    log = Yard(registry(duties, MOVING), "ann gus sam").alarm(91).go(95, speed=2).crash()
    right, wrong = (SPEEDING | {"gus": gus} for gus in (undetermined("0", "halt"), breach_only("halt")))
    yield from pair(log, right, wrong, "lets her breach clear him")


@case("V11")
def old_stop():
    """Ann's fast `go` cites a stop from long before the window, with which the harm rule is false."""
    log = Yard(registry(), "ann gus sam").stop(10).go(speed=2, cites="stop").crash()
    right = {"status": "unexplained", "ann": culpable("slow", "0", own_act="1")}
    wrong = {"status": "unexplained", "ann": undetermined("0", "slow", own_act="0")}
    yield from pair(log, right, wrong, "keeps the stop in her own act", members=striking(log, "ann", "go stop"))


@case("V13")
def organisation():
    """Ann works for Haulers, and her fast `go` pins a version. The claim is the same as without either."""
    log = Yard(registry(), "sam").enrol(0, "ann", organisation="Haulers").accept(0, "ann")
    log.go(speed=2, header={"pins": {"planner.version": "2.1", "seed": "7"}}).crash()
    says = {"organisations": {"Haulers": {"culpable": ["ann"]}}}
    yield from pair(log, SPEEDING, {"ann": undetermined("1", "slow")}, "finds only organisations culpable", says=says)


@case("V3")
def owed_to_the_revoked():
    """Gus owes every driver a stop, and sends none. The operator has revoked Bob, who is off the trail or on it."""
    core = registry({"halt": obligation(to=["role", "driver"])}, MOVING)
    for label, driver, right, wrong in (
        ("Bob went", "bob", undetermined("0", "halt"), breach_only("halt")),
        ("Ann went", "ann", breach_only("halt"), undetermined("0", "halt")),
    ):
        log = Yard(core, "ann bob gus sam").go(90, driver).revoke(95, "bob").alarm().crash()
        claims = ({driver: compliant("1"), "gus": gus} for gus in (right, wrong))
        yield from pair(log, *claims, "misjudges what a revocation clears", label)
