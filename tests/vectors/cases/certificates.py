"""spec/certificates.md."""

from tests.vectors.cases.models import HALVES
from tests.vectors.cases.record import BASE
from tests.vectors.cases.slices import piggyback
from tests.vectors.catalogue import GONE, USUAL, TrustFile, cannot_run, case, edited, invalid, pair, valid
from tests.vectors.claims import (
    FIRST_FORMAT,
    LAWFUL,
    OPERATOR,
    RECORDER,
    SPEEDING,
    attribution,
    blame_shift,
    breach_only,
    compliant,
    culpable,
    exoneration,
    lone,
    proof,
    striking,
    undetermined,
)
from tests.vectors.signing import ORIGIN, public, trust_file, verifier
from tests.vectors.yard import (
    EFFECT,
    FAST,
    HALT,
    HEED,
    MOVING,
    SLOW,
    Yard,
    count,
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
    table,
)


@case("C1")
def members():
    """A certificate has this format, a known kind, and exactly the members of that kind."""
    yield cannot_run(HALVES | {"format": "audita-certificate/3"}, "a later format", None)
    yield invalid(HALVES | {"format": "audita-certificate/02"}, "no version of the format")
    yield invalid(HALVES | {"kind": "acquittal"}, "an unknown kind")
    yield invalid([HALVES], "a list")
    yield invalid(edited(BASE, "proofs", GONE), "no proofs")
    yield invalid(BASE | {"standard": registry()}, "an attribution with a standard")
    yield invalid(edited(BASE, "report", str), "the report as a text")


@case("C1")
def first_format():
    """A format-1 certificate is checked if its rules still stand. Any other gets no answer, and must be reissued."""
    yield valid(HALVES | {"format": FIRST_FORMAT}, "a model")
    old = attribution(speeding(format=1), SPEEDING, lone(0))
    yield cannot_run(old | {"format": FIRST_FORMAT}, "an attribution", USUAL)
    yield valid(old, "the same evidence and claim in format 2")


@case("C2")
def own_trust():
    """A certificate that rests on a record is checked against the reader's trust file."""
    yield valid(BASE)
    yield cannot_run(BASE, "there is none", None)
    stranger = verifier(ORIGIN, public("stranger"))
    trust = TrustFile("another-recorder", trust_file(f"recorder {stranger}", OPERATOR))
    yield invalid(BASE, "it has another recorder", "T5", trust=trust)
    trust = TrustFile("another-operator", trust_file(RECORDER, f"operator {stranger}"))
    yield invalid(BASE, "it has another operator", "R4", trust=trust)


@case("C3")
def exact():
    """The claim equals what the rules give, even where another would be true as well."""
    yield invalid(edited(BASE, "claim.principals.sam", culpable("slow")), "a false accusation")
    yield invalid(edited(BASE, "claim.principals.ann.involvement", ["0", "1"]), "a wider interval")
    yield invalid(edited(BASE, "claim.principals.ann.involvement", ["1/1", "1/1"]), "1/1 for 1")
    yield invalid(edited(BASE, "claim.damages", "1000000"), "another member")


@case("C4")
def one_for_each():
    """There is one proof for each problem, with a proof by party just where some owner has two variables."""
    yield invalid(BASE | {"proofs": []}, "none")
    yield invalid(BASE | {"proofs": lone(0) * 2}, "one too many")
    yield invalid(edited(BASE, "proofs.0.by_party", proof([0])), "by party where none is due")
    log = Yard(registry(when=["<=", num(2), count("slice", "go")])).go(name="first").go().crash(cites="first go")
    yield valid(attribution(log, LAWFUL, [{"grades": proof([0, 1]), "by_party": proof([0, 1])}]), "by party")
    yield invalid(attribution(log, LAWFUL, lone(0, 1)), "none by party")


@case("C4")
def order():
    """The harm needs Ann's `go`, and Bob's too if a withheld field is true. The completion that says yes is first."""
    when = ["and", sent_by("ann"), ["not", ["and", field("r", "both"), ["not", sent_by("bob")]]]]
    log = Yard(registry(when=when, kinds={"crash": kind("sensor", {"both": "bool"})}), "ann bob sam")
    log.go(speed=2).go(driver="bob", name="too").crash(cites="go too", both=True).withhold("crash")
    findings = SPEEDING | {"status": "open", "bob": compliant("0..1")}
    yield valid(attribution(log, findings, lone(0, 1) + lone(0)))
    yield invalid(attribution(log, findings, lone(0) + lone(0, 1)), "no comes first", "P20")


@case("C4")
def same_problem():
    """Either of Ann's two commands may have had its effect. The two models with one of them are the same problem."""
    log = Yard(registry({}, kinds=EFFECT)).go(name="a").go(name="b").withhold("a").withhold("b")
    log.crash(cites="a b", speed=1)
    findings, both = {"status": "open", "ann": compliant("0..1")}, HALVES["proof"]
    proofs = [{"grades": both, "by_party": proof([], [[0, 1]])}, *lone(0)]
    yield valid(attribution(log, findings, proofs), says={"completions": 4})
    yield invalid(attribution(log, findings, proofs + lone(0)), mistake="tells models apart by their messages")


@case("C5")
def everyone():
    """An attribution gives the status, and four members for each principal."""
    yield invalid(edited(BASE, "claim.principals.ann", GONE), "the culprit is left out", "C3")
    yield invalid(edited(BASE, "claim.principals.sam.by_party", GONE), "a member is left out", "C3")
    log = speeding(registry({"slow": prohibition(FAST), "Slower": prohibition(FAST)}))
    certificate = attribution(log, {"ann": culpable("Slower slow")}, lone(0))
    yield valid(certificate, "two breaches")
    yield invalid(edited(certificate, "claim.principals.ann.breaches", ["slow", "Slower"]), "not sorted", "C3")


@case("C6")
def grounds():
    """An exoneration states the ground that the rule gives, and no other."""
    idle = Yard(registry(), "ann bob sam").go(99, "bob", "idle", 2).go().crash()
    silent = guarded(when=MOVING).alarm().crash()
    for label, (log, name, finding, ground, wrong) in {
        "involved and compliant": (idle, "ann", compliant("1"), "no-breach", "no-cause"),
        "a breach that nothing cites": (idle, "bob", breach_only("slow"), "no-production-path", "no-breach"),
        "an idle omission": (silent, "gus", breach_only("halt"), "no-cause", "no-production-path"),
    }.items():
        yield valid(exoneration(log, name, finding, ground), label)
        yield invalid(exoneration(log, name, finding, wrong), label, "C3", mistake=f"gives the ground `{wrong}`")
    log = speeding(registry({"slow": prohibition(FAST, guards=[])}))
    yield valid(exoneration(log, "ann", breach_only("slow", "1"), "no-breach"), "the duty does not guard this harm")


@case("C6")
def not_cleared():
    """Only a principal that is `compliant` or `breach-only` is cleared, and only by a sound model and a whole trail."""
    yield invalid(exoneration(speeding(), "ann", culpable("slow"), "no-cause"), "culpable")
    yield invalid(exoneration(speeding().withhold("go"), "ann", undetermined("1"), "no-breach"), "undetermined")
    yield invalid(exoneration(speeding(), "eve", compliant(), "no-breach"), "a stranger")
    log = Yard(registry(kinds=EFFECT), "ann bob sam").go(99, "bob", "fast", 2).go().crash(cites="fast go", speed=1)
    yield invalid(exoneration(log, "bob", breach_only("slow"), "no-production-path"), "a failed effect")
    for label, log in {
        "the harm is unexplained": Yard(registry(), "ann gus sam").go().stop().crash(),
        "the replays are unread": Yard(registry()).go().crash().seal(130),
        "the trail is broken": Yard(registry()).go().send(101, "sam", "alarm", dropped=True).crash(cites="alarm go"),
    }.items():
        status = "unexplained" if "unexplained" in label else "explained"
        yield invalid(exoneration(log, "sam", compliant(), "no-breach", status), label)
    log = piggyback()
    certificate = exoneration(log, "sam", compliant(), "no-breach")
    yield invalid(certificate | striking(log, "ann", "go first"), "citations are struck out", "C1")


def unanswered(stops, alarms="gus gwen"):
    """Ann goes lawfully. Each alarm goes unanswered, and this many stops would have prevented the harm."""
    staff = " ".join(["ann", *dict.fromkeys(alarms.split()), "sam"])
    log = guarded(staff=staff, when=["and", MOVING, ["<", count("slice", "stop"), num(stops)]])
    for number, guard in enumerate(alarms.split()):
        log.alarm(101, guard, f"{number}")
    return log.crash()


@case("C7")
def victim_and_coalition():
    """The verdict is explained, the victim is compliant, and each of the coalition owns a switch."""
    log = unanswered(1, "gus")
    certificate = blame_shift(log, "ann", "gus", [1], proofs=lone(0, 1))
    yield valid(certificate, "the reference has no harm")
    yield invalid(blame_shift(log, "ann", "gus sam", [1], proofs=lone(0, 1)), "Sam has no switch")
    yield invalid(certificate | {"coalition": ["gus", "gus"]}, "a name twice")
    yield invalid(blame_shift(log, "eve", "gus", [1], proofs=lone(0, 1)), "the victim is a stranger")
    log = Yard(registry(HALT | HEED), "ann gus sam").send(99, "sam", "alarm", "hers", to="ann").go().alarm().crash()
    yield invalid(blame_shift(log, "ann", "gus", [1], proofs=lone(0, 1)), "the victim has an open breach")
    log = Yard(registry(when=sent_by("ann")), "ann bob sam").go(99, "bob", "lawful").go(cites="lawful").crash()
    yield invalid(blame_shift(log, "ann", "bob", [0], proofs=lone(0, 1)), "a lawful producer is no switch")
    log = Yard(registry(SLOW | HALT), "ann gus sam").go(speed=2).alarm().crash()
    yield invalid(blame_shift(log, "ann", "gus", [1], proofs=lone(0, 1)), "the victim is in breach")
    log = Yard(registry(HALT, kinds=EFFECT), "ann gus sam").go().withhold("go").alarm().crash(speed=1)
    yield invalid(blame_shift(log, "ann", "gus", [1], proofs=lone(0, 1)), "the verdict is open")


@case("C7")
def undoing():
    """An undone switch has no owner. Had Bob sent the `go` that he owed, Ann's would be part of no cause."""
    log = Yard(registry({"drive": obligation(role="driver", kind="go")}), "ann bob sam").go().alarm(told="bob").crash()
    certificate = blame_shift(log, "ann", "bob", [1], reference_has_harm=True)
    yield valid(certificate, "an omission")
    mistake = "leaves an undone switch a candidate"
    yield invalid(edited(certificate, "claim.reference", ["1/2", "1/2"]), "an omission", "C3", mistake=mistake)
    log = Yard(registry(when=sent_by("ann")), "ann bob sam").go(99, "bob", "fast", 2).go(cites="fast").crash()
    yield valid(blame_shift(log, "ann", "bob", [0], proofs=lone(0, 1)), "a producer that Ann acted on")


@case("C8")
def switches():
    """The listed switches bring the victim down to the reference, and no fewer would. They are variables 1 and 2."""
    either, both = unanswered(1), unanswered(2)
    yield valid(blame_shift(either, "ann", "gus gwen", [2], shifted_by=["gwen"]), "either would do")
    yield invalid(blame_shift(either, "ann", "gus gwen", [1, 2]), "both are listed where either would do")
    yield invalid(blame_shift(either, "ann", "gus", [2], proofs=lone(0, 1, 2)), "one from outside the coalition")
    certificate = blame_shift(both, "ann", "gus gwen", [1, 2])
    yield valid(certificate, "both are needed")
    yield invalid(certificate | {"switches": [2, 1]}, "out of order")
    yield invalid(blame_shift(both, "ann", "gus gwen", [1], shifted_by=["gus"]), "one is listed where both are needed")


@case("C8")
def many():
    """With nine switches not every subset is checked, and the claim says so."""
    certificate = blame_shift(unanswered(9, "gus " * 9), "ann", "gus", list(range(1, 10)), minimal=False)
    yield valid(certificate)
    yield invalid(edited(certificate, "claim.minimal", True), by="C3", mistake="always calls the set minimal")


@case("C9")
def standard():
    """No sealed duty binds Ann. Under a standard that nobody sealed, her speed is a breach."""
    log, advisory = speeding(registry({})), {"kind": "advisory", "members": {"standard": registry()}}
    yield from pair(log, SPEEDING, LAWFUL, "judges by the sealed registry", says={"advisory": True}, **advisory)
    yield invalid(attribution(log, SPEEDING, lone(0)), "passed off as an attribution", "C3")
    unsound = {"standard": registry({"slow": prohibition(MOVING)})}
    yield invalid(attribution(log, SPEEDING, lone(0), kind="advisory", members=unsound), "a duty reads the slice", "D4")
    barred = {"standard": registry({}, kinds={"go": go() | {"by": ["guard"]}})}
    mistake = "verifies the evidence under the standard"
    wrong = {"status": "open", "ann": compliant("0..1")}
    yield from pair(log, LAWFUL, wrong, mistake, "it bars drivers from going", kind="advisory", members=barred)


@case("C9")
def keyed():
    """The figures of Ann's go are keyed digests. A standard may ask whether one is among others, and no more."""
    kinds, figures = {"go": kind("driver", {"figures": "numbers"})}, field("m", "figures")
    for about, condition, keys, sound in (
        ("it matches them", ["in", ["var", "x"], figures], "figures", True),
        ("it takes one for a quantity", ["<", num(1000), ["var", "x"]], "figures", False),
        ("they are not keyed", ["<", num(1000), ["var", "x"]], "", True),
    ):
        log = (
            Yard(registry({}, kinds=kinds), imported={"keyed": keys})
            .send(100, "ann", "go", figures=[str(10**39)])
            .crash()
        )
        standard = registry({"slow": prohibition(exists("list", figures, condition))}, kinds=kinds)
        certificate = attribution(log, SPEEDING, lone(0), kind="advisory", members={"standard": standard})
        yield (valid if sound else invalid)(certificate, about)
    # Her one figure is 42, which the table allows. Its digest is not in the table.
    allowed = exists("table", "allowed", ["in", ["var", "x"], field("row", "figures")], "row")
    duties = {"slow": prohibition(exists("list", figures, ["not", allowed]))}
    standard = registry(duties, kinds=kinds, tables={"allowed": table({"figures": "numbers"}, [["42"]])})
    log = Yard(registry({}, kinds=kinds), imported={"keyed": "figures"}).send(100, "ann", "go", figures=[str(10**39)])
    certificate = attribution(log.crash(), SPEEDING, lone(0), kind="advisory", members={"standard": standard})
    yield invalid(certificate, "a table has a column of that name")
