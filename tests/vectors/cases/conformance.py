"""spec/conformance.md. Ann proposes each `go`, Gil is the gate, and Vic verifies."""

from functools import partial

from tests.vectors.catalogue import GONE, case, edited, invalid, valid
from tests.vectors.claims import FORMAT
from tests.vectors.log import commitment, hidden, opening
from tests.vectors.signing import canonical, digest
from tests.vectors.yard import FAST, HEED, SLOW, Yard, exists, field, go, kind, prohibition, table

CHECK = {"observation": "text", "confidence": "number", "floor": "number", "confirmed": "bool"}
CORE = {
    "format": "audita-registry/1",
    "name": "gated",
    "roles": ["driver", "gate", "sensor", "verifier"],
    "kinds": {
        "go": go(),
        "alarm": kind("sensor"),
        "proposal": kind("driver", {"kind": "text", "recipients": "texts", "opening": "text"}),
        "decision": kind("gate", {"allow": "bool", "reason": "text", "rule": "text", "action": "text"}),
    },
    "tables": {"gate_actions": table({"kind": "text"}, ["go"])},
    "duties": SLOW,
    "harms": {},
}
FLOORS = table({"kind": "text", "floor": "number"}, ["check", "0.9"])
VERIFIED = edited(edited(CORE, "kinds.check", kind("verifier", CHECK)), "tables.gate_floors", FLOORS)


class Gated(Yard):
    def propose(self, time=100, speed=1, *, show=None, kind="go"):
        """`show` makes the text of the proposal's opening."""
        opened = opening("go", {"speed": speed})
        self.speed, self.hash = speed, ["audita-action/1", "ann", self.revision, "go", [], [], commitment(opened)]
        return self.send(time, "ann", "proposal", kind=kind, recipients=[], opening=(show or canonical)(opened))

    def decide(self, reason="", rule="", *, time=101, gate="gil", name="decision", cites="proposal", **fields):
        action = "" if reason in ("malformed", "superseded") else digest(canonical(self.hash))
        fields = {"allow": not reason, "reason": reason, "rule": rule, "action": action} | fields
        return self.send(time, gate, "decision", name, cites=cites, **fields)

    def act(self, time=102, cites="decision", **options):
        return self.go(time, **{"speed": self.speed, "cites": cites} | options)

    def check(self, observation, confidence, confirmed, *, floor="0.9", cites="alarm", name="check"):
        fields = {"observation": observation, "confidence": confidence, "floor": floor, "confirmed": confirmed}
        return self.send(101, "vic", "check", name, cites=cites, **fields)


def gated(duties=SLOW, staff="ann gil", core=CORE, **options):
    return Gated(core | {"duties": duties}, staff, **options)


def allowed(**options):
    return gated(**options).propose().decide().act()


def watched(core=VERIFIED):
    return gated(staff="sam vic", core=core).send(100, "sam", "alarm")


def conforming(log, start=0, first=0, options=None, **counts):
    """G1 and G11."""
    claim = dict.fromkeys(("escapes", "actions", "allowed", "refused", "confirmed", "unconfirmed"), 0)
    claim |= counts | {"range": [start, len(log.entries) - 1]}
    evidence = log.excerpt(first, **options or {})
    return {"format": FORMAT, "kind": "conformance", "claim": claim, "from": start, "evidence": evidence}


def once(log, **options):
    return conforming(log, **{"actions": 1, "allowed": 1} | options)


@case("G1")
def members():
    """The certificate has exactly its members, and `from` is in the unbroken range."""
    yield invalid(once(allowed()) | {"proofs": []}, "another member")
    yield invalid(once(allowed(), start=2, first=5), "from is before the range")
    log = gated().go(1, name="escape").propose().decide().act()
    yield valid(once(log, start=7), "an escape before from is not judged")
    for label, log in {
        "a wrong decision": gated().propose(speed=2).decide(),
        "a wrong verification": watched().check("negative", 1, True),
    }.items():
        at, counts = len(log.entries) - 1, {"allowed" if "decision" in label else "confirmed": 1}
        yield invalid(conforming(log, at, **counts), f"{label} at from", "G8" if "allowed" in counts else "G10")
        yield valid(conforming(log.seal(102), at + 1), f"{label} before from")


@case("G2")
def declared():
    """The registry declares what is gated, and the kinds that a gate uses."""
    for label, (core, path, value) in {
        "no table of actions": (CORE, "tables.gate_actions", GONE),
        "proposals are gated": (CORE, "tables.gate_actions.rows.0.kind", "proposal"),
        "a decision lacks a field": (CORE, "kinds.decision.fields.rule", GONE),
        "an undeclared action": (CORE, "tables.gate_actions.rows.0.kind", "fly"),
        "a second column": (CORE, "tables.gate_actions", table({"kind": "text", "note": "text"}, ["go", ""])),
        "a floor of 0": (VERIFIED, "tables.gate_floors.rows.0.floor", "0"),
        "two floors for one kind": (VERIFIED, "tables.gate_floors.rows", lambda rows: rows * 2),
        "a confidence with a unit": (VERIFIED, "kinds.check.fields.confidence.unit", "%"),
    }.items():
        yield invalid(conforming(gated(staff=(), core=edited(core, path, value))), label)


@case("G3")
def whole():
    """Nothing is missing, suspect or offered, and the log is not imported. An outage mark decides nothing."""
    log = gated().go(name="escape")
    yield invalid(conforming(log, options={"lost": "escape"}), "an escape is given as lost")
    log = gated()
    log.put(log.message("ann", "go", "escape", {}), key="gil")
    yield invalid(conforming(log), "an entry is suspect")
    log = gated(staff="sam")
    log.add(log.message("sam", "alarm", "forged", {}), key="recorder")
    yield invalid(conforming(log.send(1, "sam", "alarm")), "a bad signature, though the next statement follows it")
    yield invalid(conforming(gated(), options={"offered": ["anything"]}), "an item is offered")
    yield valid(conforming(gated().outage(50)), "an outage")
    yield invalid(conforming(gated(imported={})), "imported")


@case("G4")
def in_range():
    """The unbroken range reaches back to the proposal behind each judged action."""
    log = allowed()
    start, proposal = log["go"].position, log["proposal"].position
    yield valid(conforming(log, start, proposal, actions=1))
    yield invalid(conforming(log, start, proposal + 1, actions=1), "it starts just after the proposal")
    log = gated(HEED, "ann gil sam").alarm(1, "ann").seal(2).propose().decide().act()
    start, without = log["proposal"].position, {"without": ["alarm", "ann has alarm"]}
    yield invalid(once(log, start=start, first=start, options=without), "an old alarm is left out", "R12")


@case("G5")
def separate():
    """A gate or a verifier can neither propose nor act, and has a key of its own."""
    log = gated(staff="ann").join(0, "gil", "driver gate").propose().decide().act()
    yield invalid(once(log), "the gate is a driver too")
    log = gated(staff="ann").join(0, "gil", custodian=True).propose().decide().act()
    yield invalid(once(log), "the custodian signs for the gate")
    log = gated(staff="sam", core=VERIFIED).join(0, "vic", "driver verifier").send(100, "sam", "alarm")
    yield invalid(conforming(log.check("positive", 1, True), confirmed=1), "the verifier is a driver too")
    yield invalid(once(gated().rotate(50, "gil").propose().decide().act()), "the operator gave the gate another key")


@case("G6")
def proposal():
    """The action hash covers the commitment and not the name. A proposal without a sound opening is malformed."""
    log = gated().propose().decide().act(header={"name": "renamed", "pins": {"model": "m"}})
    yield valid(once(log), "a name and pins are added")
    yield invalid(once(gated().propose().decide().act(to="gil")), "a recipient is added", "G9")
    for label, options in {
        "a field is lacking": {"show": lambda opened: "{}"},
        "an ill-typed value": {"speed": "1.0"},
        "a byte order mark": {"show": lambda opened: f"\ufeff{canonical(opened)}"},
    }.items():
        yield valid(conforming(gated().propose(**options).decide("malformed"), refused=1), label)
    log = gated(core=edited(CORE, "tables.gate_actions", table({"kind": "text"}, ["go"], ["alarm"])))
    log.propose(kind="alarm", show=lambda opened: "{}").decide("malformed")
    yield valid(conforming(log, refused=1), "an action that she may not send")
    log = gated().propose(speed="1.0").decide("unknown", "slow")
    yield invalid(conforming(log, refused=1), "an ill-typed value", "G8", mistake="takes the value as unknown")


@case("G7")
def ruling():
    """The ruling is the first that applies, and depends on no entry after the proposal."""
    two = {"slow": prohibition(FAST), "never": prohibition(True)}
    yield valid(conforming(gated(two).propose(speed=2).decide("prohibited", "never"), refused=1), "the first by name")
    log = gated(two).propose(speed=2).decide("prohibited", "slow")
    yield invalid(conforming(log, refused=1), "the second by name", "G8", mistake="names any duty that is breached")
    log = gated().propose(show=lambda opened: canonical(hidden(opened))).decide("unknown", "slow")
    yield valid(conforming(log, refused=1), "the proposer hides a field")
    log = gated().propose().revise(100, CORE, "gil").decide("superseded")
    yield valid(conforming(log, refused=1), "a new revision")
    late = gated(HEED, "ann gil sam").propose().alarm(100, "ann")
    yield valid(conforming(late.decide(), allowed=1), "an alarm after the proposal")
    late = gated(HEED, "ann gil sam").propose().alarm(100, "ann").decide("prohibited", "heed")
    yield invalid(conforming(late, refused=1), "an alarm after the proposal", "G8", mistake="reads up to the decision")
    allow = [exists(source, "decision", field("x", "allow")) for source in ("received", "cited")]
    yield valid(once(allowed(duties={"ask": prohibition(["not", ["and", *allow]])})), "a duty reads the allow")
    fresh = {"fresh": prohibition(["not", exists("received", "alarm", within="5")])}
    for reason, make in (("prohibited", valid), ("", partial(invalid, by="G8", mistake="reads one clock"))):
        log = gated(fresh, "ann gil sam").send(10, "sam", "alarm").receive(99, "ann", "alarm", signed=10)
        log.propose().decide(reason, reason and "fresh")
        yield make(conforming(log, **{"refused" if reason else "allowed": 1}), "a receipt is recorded late")
    log = gated(HEED, "ann gil sam").send(99, "sam", "alarm").receive(99, "ann", "alarm", dropped=True).propose()
    yield valid(conforming(log.decide("unknown", "heed"), refused=1), "a receipt is missing")
    for label, format, reason in (("a journal is lost", 2, "unknown"), ("the first journal after format 1", 1, "")):
        log = gated(HEED, format=format).upgrade(50).accept(50, "ann").accept(50, "gil").propose()
        counts = {"refused" if reason else "allowed": 1}
        yield valid(conforming(log.decide(reason, reason and "heed"), log["proposal"].position, **counts), label)


@case("G8")
def replayed():
    """Each decision cites one proposal, and equals its ruling."""
    yield invalid(conforming(gated().propose(speed=2).decide(), allowed=1), "a wrong allow")
    yield invalid(conforming(gated().propose().decide("prohibited", "slow"), refused=1), "a wrong refusal")
    yield invalid(conforming(gated().propose().decide(cites=()), allowed=1), "it cites nothing")
    yield invalid(conforming(gated().propose().decide().withhold("decision", "rule"), allowed=1), "a field is withheld")
    loud = {"heed": prohibition(exists("received", "alarm", field("x", "loud")))}
    log = gated(loud, "ann gil sam", edited(CORE, "kinds.alarm", kind("sensor", {"loud": "bool"})))
    log.alarm(99, "ann", loud=False).withhold("alarm").propose().decide("unknown", "heed")
    yield invalid(conforming(log, refused=1), "the auditor withholds a field to make a refusal replay")
    log = gated(loud, "ann gil sam", edited(CORE, "kinds.alarm", kind("sensor", {"loud": "bool"})))
    log.alarm(99, "ann", loud=None).propose().decide("unknown", "heed")
    yield valid(conforming(log, refused=1), "a field was signed as unknown")


@case("G9")
def escapes():
    """Each action has its own allow, for its own hash, and breaks no prohibition where it stands."""
    yield valid(once(allowed()))
    yield invalid(conforming(gated().go(), actions=1), "no decision")
    log = gated().propose(speed=2).decide("prohibited", "slow").act()
    yield invalid(conforming(log, actions=1, refused=1), "it was refused")
    yield invalid(once(gated().propose().decide().act(speed="0.5")), "another speed")
    yield invalid(once(gated().propose().decide().act(cites="decision proposal")), "the allow is not cited last")
    yield invalid(once(allowed().act(103), actions=2), "one allow twice")
    log = allowed().decide(time=103, name="again").act(104, "again")
    yield invalid(once(log, start=log["again"].position), "one proposal is decided twice, once before from")
    log = gated(HEED, "ann gil sam").propose().decide().alarm(101, "ann").act()
    yield invalid(once(log), "the allow went stale")
    log = gated(HEED, "ann gil sam").send(98, "sam", "alarm")
    log.acknowledged.add(("ann", "alarm"))
    log.send(99, "ann", "proposal", "earlier", cites="alarm", kind="go", recipients=[], opening="{}")
    yield invalid(once(log.propose().decide().act()), "her own word shows a breach that the gate did not see")
    log = gated().propose().decide().revise(101, CORE, "ann").act()
    yield invalid(once(log), "the allow is from an earlier revision")


@case("G10")
def verification():
    """A verification is of another's work, and is confirmed exactly when it is positive and reaches the floor."""
    log = watched().check("positive", "0.9", True).check("positive", "0.89", False, name="low")
    log.check("indeterminate", 1, False, cites="alarm check", name="correction")
    yield valid(conforming(log, confirmed=1, unconfirmed=2))
    for label, log in {
        "below the floor": watched().check("positive", "0.89", True),
        "above 1": watched().check("positive", "1.1", True),
        "a floor of its own": watched().check("positive", "0.95", True, floor="0.5"),
        "it cites nothing": watched().check("positive", 1, True, cites=()),
    }.items():
        yield invalid(conforming(log, confirmed=1), label)
    log = watched(edited(VERIFIED, "kinds.note", kind("verifier"))).send(100, "vic", "note")
    yield invalid(conforming(log.check("positive", 1, True, cites="alarm note"), confirmed=1), "it cites its own work")
    yield invalid(conforming(watched().check("positive", 1, False), unconfirmed=1), "wrongly unconfirmed")


@case("G11")
def counts():
    """The claim counts the judged messages only."""
    log = allowed()
    start = log["go"].position
    yield valid(conforming(log, start, actions=1))
    yield invalid(once(log, start=start), by="C3", mistake="counts a decision that comes before `from`")
    yield invalid(once(log, escapes=1), "an escape is claimed", "C3")


@case("G12")
def unheard():
    """The word of each party that may act shows that no action was kept out of the log."""
    yield invalid(conforming(gated().go(dropped=True).heartbeat(101, "ann")), "an action is dropped")
    log = gated().send(100, "ann", "proposal", kind="go", recipients=[], opening="{}", dropped=True)
    yield valid(conforming(log.heartbeat(101, "ann")), "another kind is dropped")
    yield invalid(conforming(gated().go(dropped=True).receive(101, "gil", "go")), "an unrecorded action has a receipt")
    yield invalid(conforming(gated().rotate(50, "ann")), "the operator gave a driver another key")
    log = gated().restart(50, "ann").heartbeat(51, "ann").propose().decide().act()
    yield invalid(once(log), "a journal is lost")
    yield valid(once(log, start=log["proposal"].position), "a journal is lost before from")
