"""Making the certificates that prove an equivocation (spec/equivocation.md)."""

from collections.abc import Iterator

from audita_cert.record.read.excerpt import cut_excerpt
from audita_cert.record.storage.sealed_log import SealedLog, statement_of
from audita_cert.record.storage.tree import SealedTree
from audita_check.certificates.equivocation import check_equivocation
from audita_check.encoding import Json, b64
from audita_check.errors import InputError, Rejected
from audita_check.record.trust import Checkpoint, Trust

_HEADER = {"format": "audita-certificate/1", "kind": "equivocation"}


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


def author_proof(one: SealedLog, here: int, other: SealedLog, there: int, trust: Trust) -> Json | None:
    """The certificate against the author of two sealed messages, if the checker accepts it."""
    try:
        sides = [cut_excerpt(log, at, at, {}, (), ()) | {"offered": []} for log, at in ((one, here), (other, there))]
    except InputError:
        return None
    certificate = _HEADER | {"party": "author", "evidence": sides}
    return certificate if proves(certificate, trust) else None


def author_proofs(one: SealedLog, other: SealedLog, trust: Trust) -> Iterator[Json]:
    """A certificate against each author that signed different messages with one number in two histories."""
    pairs = zip(one.tree.leaves(), other.tree.leaves(), strict=False)
    parting = next((mine[0] for mine, theirs in pairs if mine != theirs), 0)

    def messages(log: SealedLog) -> Iterator[tuple[tuple[str, int], int, str]]:
        for entry in log.span(parting, log.size):
            if (statement := statement_of(entry)).get("type") == "message":
                yield (statement["author"], statement["seq"]), entry.position, entry.statement

    numbered = {number: (position, text) for number, position, text in messages(one)}
    convicted = set()
    for number, there, text in messages(other):
        here, own = numbered.get(number, (0, text))
        if own != text and number[0] not in convicted and (proof := author_proof(one, here, other, there, trust)):
            convicted.add(number[0])
            yield proof
