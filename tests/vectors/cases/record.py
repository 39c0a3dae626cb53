"""spec/record.md."""

import json

from tests.vectors.catalogue import GONE, case, edited, invalid, pair, valid
from tests.vectors.claims import INCOMPLETE, LAWFUL, SPEEDING, attribution, breach_only, culpable, lone, undetermined
from tests.vectors.log import hidden, ns, opening
from tests.vectors.signing import b64, canonical, dsse, private, public
from tests.vectors.yard import HEED, MOVING, Yard, exists, guarded, kind, prohibition, registry, speeding

IGNORED, VOID, COUNTED = LAWFUL, {"ann": undetermined("1")}, {"ann": breach_only("slow", "1")}
"""Ann's findings when a second, fast `go` in her name is suspect, when it is void too, and when it is certified."""
BASE = attribution(speeding(), SPEEDING, lone(0))


def suspect(*positions):
    return {"suspect": [{"position": position} for position in positions]}


def stray(log, header=None, *, text=None, signed=None, **options):
    """Seal a fast `go` of Ann's at 105 s. `text` and `signed` make its text and its signature."""
    opened = opening("stray", {"speed": 2})
    statement = log.at(105).message("ann", "go", None, opened) | (header or {})
    statement = {key: value for key, value in statement.items() if value is not GONE}
    text = (text or canonical)(statement)
    position = log.put(statement, text=text, signed=signed and signed(dsse(text)), **options).position
    log.openings[position] = opened
    return position


def strayed(label, header=None, log=None, right=IGNORED, **options):
    """The pair for a fault that leaves such a message suspect."""
    log = log or Yard(registry()).go()
    says = suspect(stray(log, header, **options))
    yield from pair(log.crash(), right, COUNTED, "certifies the fast `go`", label, says=says, proofs=lone(0))


def governed(change):
    """The usual incident, after a change to the governance."""
    log = Yard(registry())
    change(log)
    return attribution(log.go(speed=2).crash(), SPEEDING, lone(0))


@case("R1")
def entry():
    """An entry has nine parts, and the last runs to the end."""
    log = Yard(registry()).go(speed=2, header={"name": "go  on then"}).crash()
    yield valid(attribution(log, SPEEDING, lone(0)), "spaces in the statement")
    yield invalid(governed(lambda log: log.seal(60, format="audita-entry/3")), "a later format")
    yield invalid(governed(lambda log: log.seal(60, signature=None)), "eight parts")


@case("R1")
def false_seal():
    """A seal has the signature `-`. With any other it is an ill-formed statement, and is suspect."""
    yield valid(governed(lambda log: log.seal(60, signature=b64(bytes(64)))), says=suspect(6))


@case("R2")
def statement():
    """A statement is canonical, has exactly the members of its type, and is signed in its DSSE encoding."""
    log = Yard(registry()).go()
    stray(log)
    yield valid(attribution(log.crash(), COUNTED, lone(0)), "no fault", says=suspect())
    yield from strayed("a space", text=lambda statement: canonical(statement).replace(",", ", ", 1))
    yield from strayed("another member", {"urgent": True})
    yield from strayed("no pins", {"pins": GONE})
    yield from strayed("no journal", {"journal": GONE})
    yield from strayed("a later format", {"format": 3})
    yield from strayed("a clock in latest that is a number", {"latest": {"go": [1, 100]}})
    yield from strayed("a recipient twice", {"to": ["sam", "sam"]})
    yield from strayed("a control character in the name", {"name": "go\u0085"})
    yield from strayed("the bare text is signed", signed=lambda data: private("ann").sign(data.split(b" ", 4)[4]))


@case("R3")
def signer():
    """A statement names this log, and is signed by the key that its author holds at that position."""
    yield from strayed("another log", {"log": "test.invalid/other"})
    yield from strayed("the key of the operator", key="operator")
    log = Yard(registry()).go().hand_over(101, "ann", "ann again")
    yield from strayed("a key that was handed on", log=log, key="ann")
    yield from strayed("a key that was revoked", log=Yard(registry()).go().revoke(101, "ann"))
    yield from strayed("an author who is not enrolled", {"author": "eve"}, key="eve")


@case("R3")
def earlier_stays():
    """Ann speeds under her second key, which is then revoked. What was sealed before a change stays valid."""
    log = Yard(registry()).hand_over(1, "ann", "ann again").go(speed=2).revoke(101, "ann").crash()
    yield from pair(log, SPEEDING, INCOMPLETE, "applies a revocation backwards", proofs=lone(0))


@case("R3")
def vouched():
    """A fast `go` in Ann's name has a bad signature. It is hers if her next message or receipt holds its id, under
    the same key and in format 2."""

    def forged(**options):
        log = Yard(registry(kinds={"note": kind("driver")}), **options).go()
        position = stray(log, key="recorder")
        log.count(json.loads(log.entries[position].split(" ", 8)[8]))
        return log, position

    def note(log, key=None, **header):
        log.add(log.at(106).message("ann", "note", None, {}) | header, key=key)
        return log

    def counted(log, label="", says=None):
        yield from pair(
            log.crash(), COUNTED, VOID, "reads its signature", label, says=says or suspect(), proofs=lone(0)
        )

    def refused(log, label, *positions):
        mistake = "takes the fast `go` as vouched for"
        yield from pair(log.crash(), VOID, COUNTED, mistake, label, says=suspect(*positions), proofs=lone(0))

    yield from counted(note(forged()[0]))
    yield from counted(note(note(forged()[0], key="recorder")), "by one that is vouched for in turn")
    yield from counted(forged()[0].alarm(106, "ann"), "by a receipt")
    for label, header in {
        "another prev": {"prev": None},
        "a number is skipped": {"seq": 4},
        "another journal": {"journal": "second"},
    }.items():
        log, position = forged()
        yield from refused(note(log, **header), label, position)
    log, position = forged()
    yield from refused(note(log.join(105, "bob")), "governance lies between", position)
    log, position = forged()
    yield from refused(log.heartbeat(106, "ann"), "only a heartbeat follows", position)
    log, position = forged()
    says, mistake = suspect(position, position + 1), "lets a forgery vouch"
    log = note(log, key="recorder").crash()
    yield from pair(log, IGNORED, COUNTED, mistake, "the next is forged too", says=says, proofs=lone(0))
    log, position = forged(format=1)
    yield from refused(note(log), "format 1", position)


@case("R4")
def governance():
    """The operator's statements are one sequence from `genesis`. A principal is enrolled once, with a fresh key."""

    def enrol(name, key, **members):
        return lambda log: log.govern(1, "enrol", principal=name, roles=[], key=b64(public(key)), **members)

    def reuse(log):
        log.enrol(1, "eve", []).rotate(1, "eve")
        enrol("mallory", "eve")(log)

    for label, change in {
        "a number is skipped": enrol("eve", "eve", seq=5),
        "a wrong predecessor": enrol("eve", "eve", prev=None),
        "a second genesis": Yard.genesis,
        "enrolled twice": enrol("ann", "eve"),
        "revoked and never enrolled": lambda log: log.revoke(1, "eve"),
        "a key that was retired": reuse,
        "the key of the recorder": enrol("eve", "recorder"),
        "in another chain": lambda log: log.add(log.statement("revoke", principal="sam"), chain="go"),
    }.items():
        yield invalid(governed(change), label)
    log = Yard().revise(0, registry()).join(0, "ann").join(0, "sam").go(speed=2).crash()
    yield invalid(attribution(log, SPEEDING, lone(0)), "no genesis")


def certified(label, header=None, log=None):
    """The pair for an oddity that leaves such a message certified."""
    log = log or Yard(registry()).go()
    stray(log, header)
    yield from pair(log.crash(), COUNTED, VOID, "refuses the fast `go`", label, says=suspect(), proofs=lone(0))


@case("R5")
def authored():
    """A message is in its kind's chain, under its author's latest accepted revision, and not far ahead of the recorder.
    One that is not is void: it neither convicts its author, nor lets her be cleared."""
    log = Yard(registry()).go()
    old = {"registry": log.revision}
    yield from strayed("a revision that she has left", old, log.revise(101, registry(), "ann sam"), VOID)
    log = Yard(registry()).go().revise(101, registry(), "sam")
    yield from strayed("a revision not accepted", {"registry": log.revision}, log, VOID)
    yield from certified("a superseded revision", log=Yard(registry()).go().revise(101, registry(), "sam"))
    yield from strayed("an undeclared kind, which no duty reads", {"kind": "fly"})
    yield from strayed("another chain", right=VOID, chain="stop")
    yield from strayed("an entry of format 1", right=VOID, format="audita-entry/1")
    yield from certified("a recipient who is not enrolled", {"to": ["eve"]})
    yield from strayed("a clock 1 ns more than the grace ahead", {"clock": str(ns(110) + 1)}, right=VOID)
    yield from certified("a clock just the grace ahead", {"clock": str(ns(110))})


@case("R5")
def role():
    """A driver sends a `stop`, which only a guard may send. It is suspect, and prevents nothing."""
    log = Yard(registry()).go(speed=2).stop(guard="ann").crash()
    wrong = {"status": "unexplained", "ann": undetermined("0", "slow")}
    yield from pair(log, SPEEDING, wrong, "ignores who may send a kind", says=suspect(log["stop"].position))


@case("R5")
def acceptance():
    """A principal names its own enrolment. It may accept a revision again, and never goes back to an earlier one."""
    yield valid(governed(lambda log: log.accept(1, "ann")), "a second time", says=suspect())
    log = Yard(registry(), "bob sam").enrol(1, "ann").go(driver="bob")
    says = suspect(log.put(log.acceptance("ann", enrolment=log.enrolments["bob"].id)).position, stray(log))
    right = {"bob": LAWFUL["ann"]}
    wrong = right | {"ann": breach_only("slow")}
    yield from pair(log.crash(), right, wrong, "takes it as accepted", "another's enrolment", says=says)
    log = Yard(registry({}))
    lax = log.revision
    says = suspect(log.revise(1, registry(), "ann sam").put(log.acceptance("ann", registry=lax)).position)
    log.go(speed=2).crash()
    yield from pair(log, SPEEDING, LAWFUL, "lets her go back", "an earlier revision", says=says, proofs=lone(0))


@case("R6")
def any_order():
    """The order of recording is the network's doing. Ann's `go` is recorded after the report that cites it."""
    log = Yard(registry()).go(speed=2, dropped=True).report().record(111, "go").seal(120)
    yield from pair(log, SPEEDING, INCOMPLETE, "wants a message before its receipt", says=suspect(), proofs=lone(0))


@case("R6")
def unrecorded():
    """The report cites a `go` that is not in the log. It may or may not exist, and its receipt says that it is
    Ann's."""
    log = Yard(registry()).go(speed=2, dropped=True).crash()
    right = {"status": "open", "ann": undetermined("0..1")}
    yield from pair(log, right, INCOMPLETE, "gives up on the verdict", says={"completions": 2}, proofs=lone(0))


@case("R6")
def receipt():
    """A receipt counts for a message only if it gives its kind. This one does not, so Ann has not received the
    alarm."""
    log = Yard(registry(HEED)).send(99, "sam", "alarm").receive(99, "ann", "alarm", header={"kind": "stop"})
    yield from pair(log.go().crash(), LAWFUL, {"ann": culpable("heed")}, "does not look at the kind", says=suspect())
    log = (
        Yard(registry({"echo": prohibition(exists("received", "go"))})).go(99, name="first").receive(99, "ann", "first")
    )
    yield from pair(log.go().crash(), LAWFUL, {"ann": culpable("echo")}, "counts it", "a receipt for her own message")


@case("R7")
def unbroken():
    """The entries are in order, and hold the whole range."""
    log = Yard(registry(), "ann gus sam").go(speed=2).stop().crash()
    yield invalid(attribution(log, SPEEDING, lone(0), without="stop"), "the stop that clears Ann is left out")
    for label, (path, change) in {
        "two are swapped": ("entries", lambda entries: [*entries[:-2], entries[-1], entries[-2]]),
        "one is there twice": ("entries", lambda entries: [*entries, entries[-1]]),
        "the range ends before it starts": ("range", lambda ends: ends[::-1]),
        "the range has three ends": ("range", lambda ends: [*ends, ends[-1]]),
        "one is a number": ("entries.-1", 9),
        "no list of offered items": ("offered", GONE),
    }.items():
        yield invalid(edited(BASE, f"evidence.{path}", change), label)


@case("R7")
def late_answer():
    """Gus was silent after his alarm. Long after the range, his journal is recorded, with a heartbeat from 109 s."""
    log = guarded(when=MOVING).alarm().crash(silent="gus")
    log.heartbeat(500, "gus", signed=109)
    for label, beyond, gus in ("it is carried", [len(log.entries) - 1], "halt"), ("it is not", [], ""):
        certificate = attribution(log, LAWFUL | {"gus": undetermined("0", gus)}, lone(0), beyond=beyond)
        yield valid(certificate, f"{label}, and the replays are unread")


@case("R8")
def nothing_hidden():
    """Each entry names the latest governance entry, and the recorder's clock never goes back."""
    log = Yard(registry()).revoke(1, "ann").seal(2).go(speed=2).crash()
    yield invalid(attribution(log, SPEEDING, lone(0), without=[6]), "a revocation is left out")
    yield invalid(governed(lambda log: log.seal(60, governance=4)), "an entry names an older one")
    yield invalid(governed(lambda log: log.seal(61).seal(60)), "the clock goes back")


@case("R9")
def openings():
    """An opening gives the commitment that the author signed."""
    for label, (path, value) in {
        "a value is changed": ("speed.1", "3"),
        "a salt is changed": ("speed.0", b64(bytes(16))),
        "a field is dropped": ("speed", GONE),
        "a field is added": ("load", b64(bytes(32))),
    }.items():
        yield invalid(edited(BASE, f"evidence.fields.6.{path}", value), label)


@case("R9")
def not_shown():
    """A field that is given as its digest, or whose message has no opening, is unknown."""
    unknown = {"ann": undetermined("1")}
    yield from pair(speeding().withhold("go"), unknown, LAWFUL, "takes an unknown breach for none", proofs=lone(0))
    certificate = attribution(speeding(), unknown, lone(0))
    yield valid(edited(certificate, "evidence.fields", {}), "no openings")
    log = Yard(registry()).go(speed=2, note="undeclared").crash()
    log.openings[6] = hidden(log.openings[6], "note")
    yield valid(attribution(log, SPEEDING, lone(0)), "another field is hidden")


@case("R10")
def forged_revocation():
    """A revocation that the operator did not sign is suspect, and is ignored."""
    log = Yard(registry())
    log.put(log.statement("revoke", principal="ann"), key="recorder")
    yield from pair(log.go(speed=2).crash(), SPEEDING, INCOMPLETE, "obeys it", says=suspect(6), proofs=lone(0))


@case("R10")
def repeated():
    """A statement that is sealed again is suspect. It does not make the certificate invalid, as a new one would."""
    yield valid(governed(lambda log: log.put(log.enrolments["ann"].statement)), "an enrolment", says=suspect(6))
    yield valid(governed(lambda log: log.append("not JSON", "-", "go")), "and so is junk", says=suspect(6))


@case("R11")
def lost():
    """Only an entry that is given as lost makes the verdict incomplete. A gap in a word concerns its author alone."""
    log = Yard(registry()).go(speed=2).seal(101).crash()
    yield from pair(log, INCOMPLETE, SPEEDING, "does not see that an entry is missing", proofs=[], lost=[7])
    log = (
        Yard(registry(), "ann bob sam").go(98, "bob", "hidden", dropped=True).go(99, "bob", "idle").go(speed=2).crash()
    )
    right = SPEEDING | {"bob": undetermined("0")}
    yield from pair(log, right, INCOMPLETE, "lets Bob's gap shield Ann", "one of Bob's messages is dropped")


@case("R11")
def before_the_range():
    """An author's statements before the range need not be carried."""
    log = Yard(registry()).go(1, name="a").go(2, name="b").seal(3).go(speed=2).crash()
    yield from pair(log, SPEEDING, INCOMPLETE, "looks for gaps before the range", without="b", proofs=lone(0))


@case("R12")
def heads():
    """`heads` is what the range's first entry commits to, and each link leads back within its chain."""
    yield invalid(edited(BASE, "evidence.heads.alarm", 1), "a head is added")
    yield invalid(governed(lambda log: log.seal(1, link=2)), "a link to another chain")
    yield valid(governed(lambda log: log.seal(60, link=2, heads=b64(bytes(32)))), "other links are not checked")
    yield invalid(governed(lambda log: log.seal(1, link=6)), "a link to itself")


@case("R12")
def whole_history():
    """Ann may go only if she has ever received an alarm. She did, long before the window."""
    log = Yard(registry({"wait": prohibition(["not", exists("received", "alarm")])}))
    log.alarm(1, "ann").seal(2).go().crash()
    yield valid(attribution(log, LAWFUL, lone(0)))
    framed = attribution(log, {"ann": culpable("wait")}, lone(0), without=["alarm", "ann has alarm"])
    yield invalid(framed, "the alarm and her receipt are left out")


@case("R12")
def far_enough():
    """A duty reads Ann's own notes back 60 s from 100 s. With 5 s of grace, their chain must be whole from 35 s."""

    def noting(time, **members):
        duty = {"heed": prohibition(exists("sent", "note", within="60"))}
        log = Yard(registry(duty, kinds={"note": kind("driver", **members)})).send(1, "ann", "note", "old")
        return attribution(log.send(time, "ann", "note").seal(49).go().crash(), LAWFUL, lone(0), without="old")

    yield valid(noting("34.999999999"), "it is whole after 34.999999999 s")
    yield invalid(noting(35), "it is whole after 35 s")
    yield invalid(noting(34, delivered="1"), "delivery takes 1 s, and it is whole after 34 s")


@case("R12")
def recent():
    """A duty reads only the last second of alarms. An old one to Ann, never acknowledged, is among the 500 entries
    before the range. It may have arrived just then, so it must be carried."""
    log = Yard(registry({"heed": prohibition(exists("received", "alarm", within="1"))}))
    log.send(1, "sam", "alarm", to="ann").seal(2).go().crash()
    yield valid(attribution(log, VOID, lone(0)))
    yield invalid(attribution(log, LAWFUL, lone(0), without="alarm"), "it is left out")


@case("R12")
def trigger():
    """An alarm just before the window obliges Gus to act in it, so the chain of alarms must be carried."""
    log = Yard(guarded().registry, "ann gus sam").alarm(49).seal("49.5").go().crash()
    yield valid(attribution(log, LAWFUL | {"gus": culpable("halt")}, lone(0, 1)))
    yield invalid(attribution(log, LAWFUL, lone(0), without=["alarm", "gus has alarm"]), "it is left out")


@case("R13")
def offered():
    """A fast `go`, truly signed, is offered and is not in the log."""
    other = Yard(registry()).go()
    item = other.entries[stray(other)]
    log = Yard(registry()).go().crash()
    yield from pair(log, IGNORED, COUNTED, "judges it", says=suspect(None), offered=[item], proofs=lone(0))
    yield invalid(attribution(log, IGNORED, lone(0), offered=[log.entries[6]]), "a sealed entry is offered too")


def short(*kinds, end=False):
    return {"short": {"kinds": list(kinds), "end": end}}


@case("R18")
def short_chain():
    """Ann may go only if she has ever received an alarm, and she has. The certificate leaves out the old alarms, and
    says so. She is neither convicted nor cleared."""
    log = Yard(registry({"wait": prohibition(["not", exists("received", "alarm")])}), imported={}, format=1)
    log.alarm(1, "ann").seal(2).go().crash()
    options = {"proofs": lone(0), "without": ["alarm", "ann has alarm"]}
    wrong = {"ann": culpable("wait")}
    yield from pair(log, VOID, wrong, "takes what is carried for all", members=short("alarm"), **options)
    yield invalid(attribution(log, VOID, members=short("alarm", "go"), **options), "a chain that is not cut")
    yield invalid(attribution(log, VOID, members={"short": {"kinds": ["alarm"]}}, **options), "no end")


@case("R18")
def short_end():
    """The range may stop at an entry of the very time at which the grace ends, if the certificate says so."""
    log = Yard(registry()).go(speed=2).report().seal(114).seal(115).seal(116)
    unread, last = {"ann": undetermined("1", "slow")}, len(log.entries) - 2
    yield valid(attribution(log, unread, lone(0), members=short(end=True), span=(5, last)), "the replays are unread")
    yield invalid(attribution(log, unread, lone(0), members=short(end=True), span=(5, last - 1)), "sooner", "S2")
