"""Proof that a recorder or an author signed two histories (spec/equivocation.md)."""

from audita_check.certificates.results import AuthorEquivocation, Equivocation, RecorderEquivocation
from audita_check.encoding import Json, expect, expect_list, members, unb64
from audita_check.errors import Rejected
from audita_check.record.entries import read_entry, read_statement
from audita_check.record.evidence import open_evidence
from audita_check.record.merkle import check_consistency
from audita_check.record.notes import open_note
from audita_check.record.trust import Trust, open_checkpoint

ATTEMPT = "@attempt"
"""The pin by which an author says that it has started again from what the log held."""


def check_equivocation(certificate: Json, trust: Trust) -> Equivocation:
    party = expect(certificate.get("party"), str, "Q1", "the party")
    own = {"recorder": ("checkpoints", "prefix", "proof"), "author": ("evidence",)}.get(party)
    if own is None:
        raise Rejected("Q1", "an equivocation is a recorder's or an author's")
    members(certificate, ("format", "kind", "party", *own), "Q1", "the certificate")
    if len(expect_list(certificate[own[0]], str if party == "recorder" else dict, "Q1", f"the {own[0]}")) != 2:
        raise Rejected("Q1", "an equivocation has exactly two sides")
    return _author(certificate, trust) if party == "author" else _recorder(certificate, trust)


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


def _sealed_message(excerpt: Json, trust: Trust) -> tuple[Json, bytes, int]:
    """Q4. Sealing ties a signature to a position. Without that, whoever stole a retired key could sign a second."""
    evidence = open_evidence(excerpt, trust)
    if all(message.position != evidence.last for message in evidence.messages.values()):
        raise Rejected("Q4", "each side must end in a certified message")
    if any(type(item) is not str for item in excerpt["entries"]):
        raise Rejected("Q4", "an entry is given as lost")
    statement = read_statement(read_entry(excerpt["entries"][-1]).statement)
    keys = evidence.governance.signers(statement)
    if keys == evidence.governance.operators:
        raise Rejected("Q4", "the custodian signed in the author's name, which shows nothing about the author")
    return statement, keys[0], evidence.last


def _author(certificate: Json, trust: Trust) -> AuthorEquivocation:
    (one, key, here), (other, other_key, there) = (_sealed_message(side, trust) for side in certificate["evidence"])
    if one == other or key != other_key or any(one[member] != other[member] for member in ("log", "author", "seq")):
        raise Rejected("Q5", "these are not two messages with one log, author, key and sequence number")
    if one["pins"].get(ATTEMPT) != other["pins"].get(ATTEMPT):
        raise Rejected("Q5", "the author declared a new attempt, as it must after a refusal or a restart")
    return AuthorEquivocation(one["log"], one["author"], key, one["seq"], (here, there))
