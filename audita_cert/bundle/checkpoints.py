"""Other checkpoints of a certificate's log, each with the proof that it is of the same history."""

from collections.abc import Sequence
from pathlib import Path

from audita_cert.common.files import read_text
from audita_cert.record.read.record import Record
from audita_check.encoding import Json, b64
from audita_check.errors import InputError, Rejected
from audita_check.reading import Reading
from audita_check.record.trust import Checkpoint, Trust, open_checkpoint


def prove_checkpoints(reading: Reading, record: Record, saved: Sequence[Path]) -> list[Json]:
    """The record's latest, and each that was saved in a file."""
    if not (reading.verified and (evidence := reading.verified.evidence) and reading.trust):
        raise InputError("this kind of certificate has no one checkpoint to go on from", "leave out --record")
    own = evidence.checkpoint
    _require_in(record, own, "the certificate's checkpoint")
    proved = []
    for note, where in [
        (record.checkpoint, "the record"),
        *((read_text(path).rstrip() + "\n", str(path)) for path in saved),
    ]:
        _require_in(record, other := _open(note, reading.trust, where), where)
        old, new = sorted((own.size, other.size))
        proof = record.sealed.tree.earlier(new).consistency(old)[1]
        proved.append({"checkpoint": note, "proof": [b64(hash) for hash in proof]})
    return proved


def _open(note: str, trust: Trust, where: str) -> Checkpoint:
    try:
        return open_checkpoint(note, trust, witnessed=False)
    except Rejected as fault:
        help = "give a checkpoint of this log, as `audita checkpoint` saves it"
        raise InputError(fault.reason, help, where) from None


def _require_in(record: Record, checkpoint: Checkpoint, what: str) -> None:
    if checkpoint.origin != record.origin:
        raise InputError(f"{what} is of another log than the record", "give the record that was audited")
    if not 0 < checkpoint.size <= record.size:
        raise InputError(f"{what} is later than the record's", "bring your copy up to date with `audita fetch`")
    if record.sealed.tree.consistency(checkpoint.size)[0] != checkpoint.root:
        help = "keep both: `audita verify RECORD --checkpoint FILE` proves a fork"
        raise InputError(f"{what} is not of the record's history", help)
