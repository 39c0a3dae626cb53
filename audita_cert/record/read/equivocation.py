"""Making the certificates that prove an equivocation (spec/equivocation.md)."""

from collections.abc import Iterator
from contextlib import suppress

from audita_cert.record.read.excerpt import cut_excerpt
from audita_cert.record.storage.sealed_log import SealedLog, statement_of
from audita_cert.record.storage.tree import LostHash, SealedTree
from audita_check.certificates.check import CERTIFICATE_FORMAT
from audita_check.certificates.equivocation import check_equivocation
from audita_check.encoding import Json, b64
from audita_check.errors import InputError, Rejected
from audita_check.record.acknowledgement import Acknowledgement, Leaf
from audita_check.record.entries import statement_id
from audita_check.record.statements import Number, Said, read_said
from audita_check.record.trust import Checkpoint, Trust

_HEADER = {"format": CERTIFICATE_FORMAT, "kind": "equivocation"}


def proves(certificate: Json, trust: Trust) -> bool:
    try:
        check_equivocation(certificate, trust)
    except Rejected:
        return False
    return True


def fork_between(note: str, checkpoint: Checkpoint, larger_note: str, larger: SealedTree) -> Json | None:
    """The certificate against the recorder, unless the larger tree extends the checkpoint. May raise `LostHash`."""
    prefix, proof = larger.consistency(checkpoint.size)
    return None if prefix == checkpoint.root else fork_certificate(note, larger_note, prefix, proof)


def fork_certificate(note: str, larger_note: str, prefix: bytes, proof: list[bytes]) -> Json:
    sides = {"checkpoints": [note, larger_note], "prefix": b64(prefix), "proof": [b64(hash) for hash in proof]}
    return _HEADER | {"party": "recorder"} | sides


def acknowledgement_proof(log: SealedLog, acknowledgement: Acknowledgement, trust: Trust) -> Json | None:
    """The certificate against the recorder, if the log seals another entry in the place of one that it acknowledged."""
    for position, hash in acknowledgement.leaves:
        with suppress(LostHash):
            if position < log.size and (sealed := log.tree.leaf(position)) != hash:
                proof = log.tree.inclusion([position])
                certificate = acknowledgement_certificate(acknowledgement, log.note, Leaf(position, sealed), proof)
                return certificate if proves(certificate, trust) else None
    return None


def acknowledgement_certificate(acknowledgement: Acknowledgement, note: str, sealed: Leaf, proof: list[bytes]) -> Json:
    sides = {"party": "recorder", "acknowledgement": acknowledgement.note, "checkpoint": note}
    return _HEADER | sides | {"position": sealed.position, "leaf": b64(sealed.hash), "proof": list(map(b64, proof))}


def author_proof(one: SealedLog, here: int, other: SealedLog, there: int, trust: Trust) -> Json | None:
    """The certificate against the author of two sealed statements, if the checker accepts it."""
    try:
        sides = [cut_excerpt(log, at, at, {}, (), ()) | {"offered": []} for log, at in ((one, here), (other, there))]
    except InputError:
        return None
    certificate = _HEADER | {"party": "author", "evidence": sides}
    return certificate if proves(certificate, trust) else None


def author_proofs(one: SealedLog, other: SealedLog, trust: Trust) -> Iterator[Json]:
    """A certificate against each author that signed different statements with one number in two histories."""
    pairs = zip(one.tree.leaves(), other.tree.leaves(), strict=False)
    parting = next((mine[0] for mine, theirs in pairs if mine != theirs), 0)

    def numbered(log: SealedLog) -> Iterator[tuple[str, Number, Said]]:
        for entry in log.span(parting, log.size):
            if "author" in (statement := statement_of(entry)):
                said = read_said(statement, statement_id(entry.statement), entry, None, None)
                if said.number:
                    yield statement["author"], said.number, said

    mine = {(author, number): (said.stamp.position, said.id) for author, number, said in numbered(one)}
    convicted = set()
    for author, number, said in numbered(other):
        here, id = mine.get((author, number), (0, said.id))
        if id == said.id or author in convicted:
            continue
        if proof := author_proof(one, here, other, said.stamp.position, trust):
            convicted.add(author)
            yield proof
