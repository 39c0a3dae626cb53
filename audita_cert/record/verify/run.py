"""Verifying a whole record: what is certified, suspect or missing, and where the recorder broke its own rules."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from types import MappingProxyType

from audita_cert.common.files import StrPath
from audita_cert.record.read.equivocation import acknowledgement_proof, fork_between, proves
from audita_cert.record.signing.acknowledgements import read_kept
from audita_cert.record.storage.base import Storage
from audita_cert.record.storage.open import open_storage
from audita_cert.record.storage.sealed_log import SealedLog, checkpoint_of, own_trust
from audita_cert.record.storage.tree import LostHash
from audita_cert.record.verify.result import MAX_PROOFS, Verification
from audita_cert.record.verify.rules import StatementVerifier
from audita_cert.record.verify.scan import EntrySorter
from audita_check.errors import InputError, Rejected, quoted
from audita_check.record.acknowledgement import Leaf
from audita_check.record.trust import Checkpoint, Trust, open_checkpoint


def verify_record(
    path: StrPath,
    trust: Trust | None = None,
    held: Mapping[str, str] = MappingProxyType({}),
    progress: Callable[[int, int], None] = lambda done, total: None,
    *,
    vault: StrPath | None = None,
    acknowledgements: Iterable[Path] = (),
) -> Verification:
    """`held` maps a name to each checkpoint from elsewhere. `acknowledgements` are files that authors kept."""
    with open_storage(path, vault=vault) as store:
        report = Verification(store.about("origin"), own_keys=trust is None)
        trust = trust or own_trust(store)
        given = [(name, note, _held(name, note, report.origin, trust)) for name, note in held.items()]
        log = _readable_log(store, report.origin, trust)
        if log is None:
            report.add(
                "faults",
                None,
                "no trusted recorder signed a checkpoint of it: it is unsealed, forged, or of another log",
            )
            return report
        report.size, report.cosigners = log.size, [key.name for key in log.checkpoint.cosigned]
        with closing(StatementVerifier(report.origin, trust)) as verifier:
            EntrySorter(log, trust, verifier, report).run(progress)
        _check_checkpoints(log, trust, given, report)
        for kept in acknowledgements:
            for acknowledgement in read_kept(kept, report.origin, trust):
                _check_acknowledged(log, acknowledgement.leaves, report)
                if len(report.proofs) < MAX_PROOFS and (proof := acknowledgement_proof(log, acknowledgement, trust)):
                    report.proofs.append(proof)
        return report


def _held(name: str, note: str, origin: str, trust: Trust) -> Checkpoint:
    help = "give a checkpoint of this log, exactly as `audita checkpoint` wrote it"
    try:
        checkpoint = open_checkpoint(note, trust, witnessed=False)
    except Rejected as fault:
        raise InputError(fault.reason, help, name) from None
    if checkpoint.origin != origin or not checkpoint.size:
        raise InputError(f"the checkpoint seals no entry of the log {quoted(origin)}", help, name)
    return checkpoint


def _readable_log(store: Storage, origin: str, trust: Trust) -> SealedLog | None:
    """The log under the latest checkpoint, or under an earlier one if the latest has lost its tail."""
    latest = None
    for note in store.checkpoints():
        if (checkpoint := checkpoint_of(note, origin, trust)) and (latest is None or checkpoint.size <= store.size()):
            log = SealedLog(store, note, checkpoint)
            if log.size == 1 or next(log.tree.nodes())[3]:
                return log
            latest = latest or log
    return latest


def _check_checkpoints(
    log: SealedLog, trust: Trust, given: Iterable[tuple[str, str, Checkpoint]], report: Verification
) -> None:
    if len(log.checkpoint.cosigned) < trust.quorum:
        reason = f"{len(log.checkpoint.cosigned)} trusted witnesses cosigned the checkpoint; {trust.quorum} must"
        report.add("faults", None, reason)
    another = "another checkpoint in the file"
    stored = ((another, note, checkpoint_of(note, report.origin, trust)) for note in log.store.checkpoints())
    longest = log.size, ""
    for name, note, checkpoint in chain(given, stored):
        if checkpoint is None:
            report.add("suspect", None, "a stored checkpoint is not one that a trusted recorder signed for this log")
        elif checkpoint.size > log.size:
            longest = max(longest, (checkpoint.size, name))
        else:
            try:
                fork = fork_between(note, checkpoint, log.note, log.tree)
            except LostHash:
                report.add("faults", None, f"too many tree hashes are lost to compare the record with {name}")
                continue
            if fork:
                reason = f"this record and {name} disagree about the first {checkpoint.size} entries: the log forked"
                report.add("faults", None, reason)
                if len(report.proofs) < MAX_PROOFS and proves(fork, trust):
                    report.proofs.append(fork)
    if (size := longest[0]) > log.size:
        reason = f"{longest[1]} seals {size} entries: this copy's tail is cut off, or it is an old copy or a fork"
        report.add("missing", log.size, reason, size - log.size)


def _check_acknowledged(log: SealedLog, acknowledged: Iterable[Leaf], report: Verification) -> None:
    for position, leaf in acknowledged:
        if position >= log.size + report.counts["unsealed"]:
            report.add("missing", position, "the recorder acknowledged it: this copy is old, or its tail is cut off")
            continue
        with suppress(LostHash):  # That is listed already.
            if leaf == (log.tree.leaf(position) if position < log.size else log.stored_leaf(position, position + 1)):
                report.counts["acknowledged"] += 1
            else:
                report.add("faults", position, "the recorder acknowledged another entry here: the log was rewritten")
