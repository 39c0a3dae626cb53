"""Answering to a running recorder. A signer's key appends, and only a reader's may seal or ask for a proof."""

from collections.abc import Sequence

from audita_cert.answering.delivery import Answered
from audita_cert.client.remote_log import RemoteLog
from audita_cert.record.read.equivocation import acknowledgement_certificate, proves
from audita_check.encoding import Json
from audita_check.record.acknowledgement import Acknowledgement, Leaf
from audita_check.record.merkle import leaf_hash, split
from audita_check.record.trust import Checkpoint


def proof_from_recorder(
    reader: RemoteLog, note: str, checkpoint: Checkpoint, acknowledgements: Sequence[Acknowledgement], result: Answered
) -> Json | None:
    """The proof against the recorder, for the first acknowledged entry in whose place the checkpoint has another."""
    confirmed = {Leaf(entry.position, leaf_hash(str(entry).encode())) for entry in (*result.held, *result.added)}
    for acknowledgement in acknowledgements:
        for position, hash in acknowledgement.leaves:
            if position >= checkpoint.size or Leaf(position, hash) in confirmed:
                continue
            for row in reader.entries(position, position + 1)[:1]:
                if (sealed := leaf_hash(row.entry.encode())) != hash:
                    path = _in_order(position, checkpoint.size, reader.audit_path(position, checkpoint.size))
                    certificate = acknowledgement_certificate(acknowledgement, note, Leaf(position, sealed), path)
                    if proves(certificate, reader.trust):
                        return certificate
    return None


def _in_order(position: int, size: int, path: list[bytes]) -> list[bytes]:
    """RFC 6962 lists a leaf's siblings from the bottom up, and T6 from left to right."""
    start, end, lefts, rights = 0, size, [], []
    for hash in reversed(path):
        if end - start > 1 and position >= (middle := split(start, end)):
            start = middle
            lefts.append(hash)
        elif end - start > 1:
            end = middle
            rights.append(hash)
    return lefts + rights[::-1]
