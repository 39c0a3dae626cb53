"""Proof that a recorder or an author signed two histories (spec/equivocation.md)."""

from collections.abc import Iterator
from typing import NamedTuple

from audita_check.certificates.results import (
    AuthorEquivocation,
    BrokenAcknowledgement,
    Equivocation,
    RecorderEquivocation,
)
from audita_check.encoding import Json, expect, expect_list, members, unb64
from audita_check.errors import Rejected
from audita_check.record.acknowledgement import open_acknowledgement
from audita_check.record.evidence import Evidence
from audita_check.record.excerpt import open_evidence
from audita_check.record.merkle import check_consistency, check_inclusion
from audita_check.record.notes import open_note
from audita_check.record.statements import Number, Said
from audita_check.record.trust import Trust, open_checkpoint

_COMMON = ("format", "kind", "party")


def check_equivocation(certificate: Json, trust: Trust) -> Equivocation:
    party = expect(certificate.get("party"), str, "Q1", "the party")
    if party == "recorder" and "acknowledgement" in certificate:
        own = ("acknowledgement", "checkpoint", "position", "leaf", "proof")
        members(certificate, (*_COMMON, *own), "Q1", "the certificate")
        return _acknowledgement(certificate, trust)
    if party == "recorder":
        members(certificate, (*_COMMON, "checkpoints", "prefix", "proof"), "Q1", "the certificate")
        _two_sides(expect_list(certificate["checkpoints"], str, "Q1", "the checkpoints"))
        return _recorder(certificate, trust)
    if party == "author":
        members(certificate, (*_COMMON, "evidence"), "Q1", "the certificate")
        _two_sides(expect_list(certificate["evidence"], dict, "Q1", "the evidence"))
        return _author(certificate, trust)
    raise Rejected("Q1", "an equivocation is a recorder's or an author's")


def _two_sides(sides: list[Json]) -> None:
    if len(sides) != 2:
        raise Rejected("Q1", "an equivocation has exactly two sides")


def _recorder(certificate: Json, trust: Trust) -> RecorderEquivocation:
    # Q2. No quorum is asked for: honest witnesses cosign only one of two histories.
    notes = certificate["checkpoints"]
    small, large = (open_checkpoint(note, trust, witnessed=False) for note in notes)
    first, second = (open_note(note, trust.recorders)[1] for note in notes)
    keys = [key for key in first if key in second and key.name == small.origin == large.origin]
    if not keys:
        raise Rejected("Q2", "one recorder key must have signed both checkpoints, for one log")
    prefix, proof = unb64(certificate["prefix"], 32), expect(certificate["proof"], list, "Q3", "the proof")
    check_consistency(small.size, prefix, large.size, large.root, [unb64(hash, 32) for hash in proof])
    if prefix == small.root:
        raise Rejected("Q3", "the larger checkpoint extends the smaller: they are one history")
    return RecorderEquivocation(small.origin, keys[0].public, (small.size, large.size))


def _acknowledgement(certificate: Json, trust: Trust) -> BrokenAcknowledgement:
    """Q6. One key said that an entry was durable at a position, and sealed another there.

    A checkpoint that ends before the position shows nothing: it may be an earlier one, or the entry not yet sealed.
    """
    note = expect(certificate["checkpoint"], str, "Q1", "the checkpoint")
    checkpoint = open_checkpoint(note, trust, witnessed=False)
    signed = expect(certificate["acknowledgement"], str, "Q1", "the acknowledgement")
    acknowledgement = open_acknowledgement(signed, checkpoint.origin, trust)
    keys = [key for key in open_note(note, trust.recorders)[1] if key in acknowledgement.signers]
    if not keys:
        raise Rejected("Q6", "one recorder key must have signed both the acknowledgement and the checkpoint")
    position, sealed = expect(certificate["position"], int, "Q1", "the position"), unb64(certificate["leaf"], 32)
    if not 0 <= position < checkpoint.size:
        raise Rejected("Q6", "the checkpoint does not cover the position")
    proof = [unb64(hash, 32) for hash in expect(certificate["proof"], list, "T6", "the inclusion proof")]
    check_inclusion(checkpoint.size, checkpoint.root, {position: sealed}, proof)
    if not any(leaf.position == position and leaf.hash != sealed for leaf in acknowledgement.leaves):
        raise Rejected("Q6", "the acknowledgement gives no other entry for that position than the one that is sealed")
    return BrokenAcknowledgement(checkpoint.origin, keys[0].public, position, checkpoint.size)


class Slot(NamedTuple):
    """Q5. An honest author signs one statement for each."""

    log: str
    author: str
    key: bytes
    number: Number


def slots(evidence: Evidence) -> Iterator[tuple[Slot, Said]]:
    """Q4. Each statement that could be one side of an author's equivocation.

    Sealing ties a signature to a position. Without that, whoever stole a retired key could sign a second.
    """
    if evidence.lost:
        return
    for author, statements in evidence.said.items():
        # Neither the custodian's key nor one that the operator chose shows anything about the author.
        own_keys = evidence.governance.principals[author].own_keys
        for said in statements:
            if not said.void and said.key is not None and said.key in own_keys and (number := said.number):
                yield Slot(evidence.checkpoint.origin, author, said.key, number), said


def _side(excerpt: Json, trust: Trust) -> tuple[Slot, Said]:
    evidence = open_evidence(excerpt, trust, vouching=False)
    for slot, said in slots(evidence):
        if said.stamp.position == evidence.last:
            return slot, said
    raise Rejected("Q4", "each side must lose no entry, and end in a numbered statement under its author's own key")


def _author(certificate: Json, trust: Trust) -> AuthorEquivocation:
    (slot, one), (other_slot, other) = (_side(side, trust) for side in certificate["evidence"])
    if slot != other_slot or one.id == other.id:
        raise Rejected("Q5", "these are not two statements with one log, author, key, journal and sequence number")
    positions = one.stamp.position, other.stamp.position
    return AuthorEquivocation(slot.log, slot.author, slot.key, slot.number.seq, positions)
