"""A verified copy of a log, which grows from one signed checkpoint to the next and never takes a second history."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from audita_cert.common.addresses import is_database_url
from audita_cert.common.files import StrPath
from audita_cert.record.copies.sources import Source
from audita_cert.record.read.equivocation import fork_between, fork_certificate, proves
from audita_cert.record.signing.keys import only_origin
from audita_cert.record.signing.protocol import Row
from audita_cert.record.storage.base import MERGE, Storage
from audita_cert.record.storage.open import is_taken, new_storage, open_storage, unlock_to_add
from audita_cert.record.storage.sealed_log import SealedLog, checkpoint_of, latest_checkpoint
from audita_cert.record.storage.tree import LostHash
from audita_cert.record.verify.result import Finding
from audita_cert.record.verify.stream import StreamVerifier
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.record.trust import Checkpoint, Trust

COPIED = "copied"
"""Set in a record that began as a copy, whose original may have gone on since."""


class Forked(Exception):
    """The recorder signed two histories, and the copy is as it was."""

    def __init__(self, certificate: Json) -> None:
        super().__init__("the log forked")
        self.certificate = certificate


class Unproven(InputError):
    """The source does not bear out a checkpoint that its recorder signed, and there is no proof of a fork either."""

    def __init__(self, cause: str, where: str) -> None:
        super().__init__(cause, "keep this copy as it is, and ask the log's operator why", where)


@dataclass
class Copied:
    size: int
    """Of the checkpoint."""
    cosigners: list[str]
    added: int = 0
    faults: list[Finding] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    @property
    def faulty(self) -> bool:
        return bool(self.faults or self.counts["altered"])


@contextmanager
def open_replica(path: StrPath, trust: Trust) -> Iterator["Replica"]:
    """A copy that is not there yet comes to exist only if the block ends well."""
    exists = is_taken(path)
    with open_storage(path, writable=True) if exists else new_storage(path, only_origin(trust), trust) as store:
        replica = Replica(store, trust)
        if not exists:
            store.set_about(COPIED, "yes")
        if is_database_url(path) and not store.about("vault"):
            unlock_to_add(store, None)
        yield replica


class Replica:
    def __init__(self, store: Storage, trust: Trust) -> None:
        self._store, self._trust, self.origin = store, trust, only_origin(trust)
        self._verifier: StreamVerifier | None = None
        if (origin := store.about("origin")) != self.origin:
            raise InputError(f"this is a record of another log, {quoted(origin)}", "choose another name", store.where)

    def advance(self, source: Source, note: str, *, fields: bool = True) -> Copied:
        """Take in a checkpoint, and the entries up to it. What a recorder sealed is kept even if it has faults."""
        checkpoint = self.open(source, note)
        result = Copied(checkpoint.size, [key.name for key in checkpoint.cosigned])
        with self._holding() as held:
            if held:
                self._check(held, note, checkpoint, source)
            if held is None or checkpoint.size > held.size:
                self._extend(held, checkpoint, source, fields, result)
            self._keep(note, checkpoint)
        return result

    def compare(self, source: Source, latest: str) -> None:
        """Raise unless the source's latest checkpoint extends this copy. Nothing is taken in."""
        checkpoint = self.open(source, latest)
        with self._holding() as held:
            if held:
                self._check(held, latest, checkpoint, source)
                if checkpoint.size < held.size and source.is_live:
                    cause = f"the log has gone back to {checkpoint.size} entries, and this copy has {held.size}"
                    raise Unproven(cause, source.where)

    def open(self, source: Source, note: str) -> Checkpoint:
        if (checkpoint := checkpoint_of(note, self.origin, self._trust)) is None:
            message = f"no recorder in the trust file signed this checkpoint of {quoted(self.origin)}"
            raise InputError(message, "check that the trust file is this log's", source.where)
        return checkpoint

    @contextmanager
    def _holding(self) -> Iterator[SealedLog | None]:
        """A transaction, with what the copy holds so far."""
        store = self._store
        try:
            with store.transaction():
                held = SealedLog(store, *own) if (own := latest_checkpoint(store, self.origin, self._trust)) else None
                if store.size() != (held.size if held else 0):
                    help = "give a copy that `audita fetch` or `audita mirror` made, or a new name"
                    raise InputError("this record has entries that no trusted checkpoint seals", help, store.where)
                yield held
        except BaseException as error:
            self._verifier = None
            if isinstance(error, LostHash):
                raise InputError("this copy or its source has lost a hash of the tree", MERGE, store.where) from None
            raise

    def _check(self, held: SealedLog, note: str, checkpoint: Checkpoint, source: Source) -> None:
        """Raise if the two are shown to be different histories."""
        if checkpoint.size <= held.size:
            certificate = fork_between(note, checkpoint, held.note, held.tree)
        else:
            prefix, proof = source.consistency(held.size, checkpoint.size)
            certificate = None if prefix == held.checkpoint.root else fork_certificate(held.note, note, prefix, proof)
        if certificate and proves(certificate, self._trust):
            raise Forked(certificate)
        if certificate:
            raise Unproven("its checkpoint does not agree with this copy", source.where)

    def _extend(
        self, held: SealedLog | None, checkpoint: Checkpoint, source: Source, fields: bool, result: Copied
    ) -> None:
        first = held.size if held else 0
        if self._verifier is None or self._verifier.frontier.size != first:
            self._verifier = self._resume(held)
        verifier = self._verifier
        verifier.faults, verifier.counts = result.faults, result.counts
        while (size := verifier.frontier.size) < checkpoint.size:
            if not (page := source.entries(size, checkpoint.size)[: checkpoint.size - size]):
                raise Unproven(f"it does not give entry {size}, which its checkpoint seals", source.where)
            taken = [verifier.take(row if fields else Row(row.entry)) for row in page]
            nodes = (node for _, _, completed in taken for node in completed)
            self._store.extend([row for row, _, _ in taken], [indexed for _, indexed, _ in taken], nodes)
        if verifier.frontier.root() != checkpoint.root:
            raise Unproven("its entries are not those that its checkpoint seals", source.where)
        result.added = checkpoint.size - first

    def _resume(self, held: SealedLog | None) -> StreamVerifier:
        verifier = StreamVerifier(self.origin, self._trust)
        if held:
            if (last := held.entry(held.size - 1)) is None:
                raise held.lost(f"entry {held.size - 1}")
            heads, governance = self._store.heads(last.position), held.governance(last.position)
            verifier.resume(held.tree.frontier(held.size), heads, last, governance)
        return verifier

    def _keep(self, note: str, checkpoint: Checkpoint) -> None:
        """Of each size, the note with the most cosignatures."""
        old = next(self._store.checkpoints(checkpoint.size), "")
        if (same := checkpoint_of(old, self.origin, self._trust)) is None or same.size != checkpoint.size:
            self._store.put_checkpoint(note)
        elif len(checkpoint.cosigned) > len(same.cosigned):
            self._store.replace_checkpoint(checkpoint.size, old, note)
