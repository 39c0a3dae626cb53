"""spec/equivocation.md."""

from tests.vectors.catalogue import GONE, TrustFile, case, edited, invalid, valid
from tests.vectors.claims import FIRST_FORMAT, FORMAT, OPERATOR, RECORDER
from tests.vectors.log import Log
from tests.vectors.signing import (
    COSIGNER,
    ORIGIN,
    b64,
    consistency,
    inclusion,
    public,
    root,
    signature,
    trust_file,
    verifier,
)
from tests.vectors.yard import Yard, registry

HEADER = {"format": FORMAT, "kind": "equivocation"}
TWO_RECORDERS = TrustFile(
    "two-recorders",
    trust_file(
        RECORDER,
        OPERATOR,
        f"recorder {verifier(ORIGIN, public('new recorder'))}",
        f"recorder {verifier('test.invalid/other', public('other recorder'))}",
        f"witness {verifier('w1', public('w1'), COSIGNER)}",
        "quorum 1",
    ),
)


def seals(*times, **options):
    log = Log(**options)
    for time in times:
        log.seal(time)
    return log


def between(small, large, key="recorder"):
    leaves, size = large.leaves(), len(small.entries)
    return HEADER | {
        "party": "recorder",
        "checkpoints": [small.checkpoint(), large.checkpoint(key=key)],
        "prefix": b64(root(leaves[:size])),
        "proof": consistency(leaves, size),
    }


def forked(small, large):
    """Two histories of these sizes, which differ in the last entry of the smaller."""
    return between(seals(*range(small - 1), 99), seals(*range(large)))


def side(speed, core=None, header=None, **options):
    return Yard(core or registry(), "ann", **options).go(speed=speed, header=header)


def twice(*logs, **options):
    return HEADER | {"party": "author", "evidence": [log.excerpt(len(log.entries) - 1, **options) for log in logs]}


@case("Q1")
def members():
    """An equivocation has exactly the members for its party, and two sides."""
    certificate = forked(3, 7)
    yield invalid(certificate | {"party": "witness"}, "an unknown party")
    yield invalid(certificate | {"claim": {}}, "another member")
    yield invalid(edited(certificate, "prefix", GONE), "no prefix")
    yield invalid(edited(certificate, "checkpoints", lambda notes: [*notes, notes[1]]), "three checkpoints")


@case("Q2")
def one_key():
    """One recorder key signed both checkpoints, for one log. No witness need have cosigned."""
    says = {"party": "recorder", "log": ORIGIN, "key": b64(public("recorder"))}
    yield valid(forked(3, 7), "no cosignature", trust=TWO_RECORDERS, says=says)
    yield invalid(between(seals(9), seals(1, 2), "new recorder"), "an old key and a new", trust=TWO_RECORDERS)
    other = seals(1, 2, origin="test.invalid/other")
    yield invalid(between(seals(9), other, "other recorder"), "two logs", trust=TWO_RECORDERS)


@case("Q3")
def differs():
    """The larger history's prefix differs from the smaller history."""
    yield valid(forked(3, 3), "equal sizes", says={"sizes": [3, 3]})
    yield invalid(between(seals(0, 1, 2), seals(*range(7))), "an honest log grew")
    yield invalid(between(seals(0, 1), seals(0, 1)), "one checkpoint twice")
    yield invalid(edited(forked(3, 7), "checkpoints", lambda notes: notes[::-1]), "the larger comes first", "T7")


@case("Q4")
def sealed():
    """Each side ends in a certified statement with a number, under a key of its author's word, and has no lost
    entry."""
    says = {"party": "author", "log": ORIGIN, "author": "ann", "key": b64(public("ann")), "seq": 1}
    yield valid(twice(side(1), side(2)), says=says)
    stolen = Yard(registry(), "ann").revoke(1, "ann").go(speed=2)
    yield invalid(twice(side(1), stolen), "the key was revoked before the second")
    yield invalid(twice(side(1, imported={}), side(2, imported={})), "the custodian signed")
    logs = (Yard(registry(), "ann").rotate(1, "ann").go(speed=speed) for speed in (1, 2))
    yield invalid(twice(*logs), "a key that the operator chose signed")
    yield invalid(twice(side(1), Yard(registry(), "ann").heartbeat(99, "ann")), "one is a heartbeat")
    logs = (Yard(registry(), "ann").seal(1).go(speed=speed) for speed in (1, 2))
    yield invalid(twice(*logs, lost=[4]), "an entry is lost")
    forged = Yard(registry(), "ann")
    at = forged.add(forged.message("ann", "go", "forged", {}), key="recorder").position
    sides = [side(1).excerpt(), forged.go(name="next").excerpt(0, at, beyond="next")]
    yield invalid(HEADER | {"party": "author", "evidence": sides}, "one is only vouched for")


@case("Q5")
def same_number():
    """The two statements differ, and have the same author, key, journal and number."""
    yield valid(twice(side(1), Yard(registry(), "ann").accept(99, "ann")), "a message and an acceptance")
    yield invalid(twice(side(1), side(2, header={"journal": "another"})), "two journals")
    yield invalid(twice(side(1), side(1)), "one message twice")
    yield invalid(twice(side(1), side(1).go(101, name="next")), "two numbers")
    handed = Yard(registry(), "ann").hand_over(1, "ann", "ann again").go(speed=2)
    yield invalid(twice(side(1).go(101, name="next"), handed), "two keys")


@case("Q5")
def same_attempt():
    """In format 1, the two are messages with the same `@attempt`. Such a certificate is still checked in format 1."""

    def pinned(speed, attempt):
        return side(speed, header=attempt and {"pins": {"@attempt": attempt}}, format=1)

    yield valid(twice(pinned(1, "a"), pinned(2, "a")) | {"format": FIRST_FORMAT}, says={"author": "ann", "seq": 0})
    yield invalid(twice(pinned(1, "a"), pinned(2, "b")), "a new attempt")
    yield invalid(twice(pinned(1, "a"), pinned(2, None)), "only one has an attempt")
    yield invalid(twice(side(1, header={"seq": 1}, format=1), side(2)), "one is in format 2")


def acknowledged(promised, log, position=1, key="recorder", heading="audita acknowledgement 1"):
    """The recorder acknowledged the entry at position 1 of one log, and sealed another log."""
    text = f"{heading}\n{ORIGIN}\n1 {b64(promised.leaves()[1])}\n"
    return HEADER | {
        "party": "recorder",
        "acknowledgement": f"{text}\n{signature(text, key)}",
        "checkpoint": log.checkpoint(),
        "position": position,
        "leaf": b64(log.leaves()[position]),
        "proof": inclusion(log.leaves(), [position]),
    }


@case("Q6")
def broken_acknowledgement():
    """One recorder key acknowledged an entry at a position, and sealed another there."""
    promised, log = seals(0, 9), seals(0, 1, 2)
    certificate = acknowledged(promised, log)
    yield valid(certificate, trust=TWO_RECORDERS, says={"party": "recorder", "acknowledged": 1})
    yield invalid(acknowledged(log, log), "it sealed what it acknowledged")
    yield invalid(acknowledged(promised, log, 2), "another position")
    yield invalid(certificate | {"checkpoint": log.checkpoint(1)}, "the checkpoint ends before it")
    yield invalid(acknowledged(promised, log, key="new recorder"), "an old key and a new", trust=TWO_RECORDERS)
    yield invalid(acknowledged(promised, log, heading="audita note"), "a note of another kind", "T3")
    yield invalid(acknowledged(log, log) | {"leaf": b64(bytes(32))}, "the leaf is not the sealed one", "T6")
