"""Where a copy of a log can come from: a recorder's URL, its storage, another copy, or an archive."""

from typing import Protocol

from audita_cert.record.signing.protocol import Checkpoints, Row
from audita_cert.record.storage.base import Storage
from audita_cert.record.storage.sealed_log import latest_checkpoint, witnessed_checkpoint
from audita_cert.record.storage.tree import SealedTree, stored_tree
from audita_check.errors import InputError
from audita_check.record.trust import Trust


class OutOfRange(InputError):
    pass


class Source(Protocol):
    """Nothing that it gives is believed."""

    where: str
    is_live: bool
    """Whether it should have the latest checkpoint that there is."""

    def checkpoints(self) -> Checkpoints: ...

    def entries(self, first: int, stop: int) -> list[Row]:
        """Some of the entries from `first` on, with none left out. Empty only if it lacks the first."""

    def consistency(self, old: int, size: int) -> tuple[bytes, list[bytes]]:
        """The root of the first `old` entries, and its consistency proof in the tree of `size`."""


class StoredSource:
    is_live = False

    def __init__(self, store: Storage, trust: Trust, *, decrypt: bool = True) -> None:
        self.where, self._store, self._trust, self._decrypt = store.where, store, trust, decrypt

    def checkpoints(self) -> Checkpoints:
        origin = self._store.about("origin")
        found = (find(self._store, origin, self._trust) for find in (latest_checkpoint, witnessed_checkpoint))
        return Checkpoints(*(pair[0] if pair else None for pair in found))

    def entries(self, first: int, stop: int) -> list[Row]:
        return self._store.rows(first, stop, decrypt=self._decrypt)

    def consistency(self, old: int, size: int) -> tuple[bytes, list[bytes]]:
        return self._tree(old - 1, size).consistency(old)

    def audit_path(self, position: int, size: int) -> list[bytes]:
        return self._tree(position, size).audit_path(position)

    def _tree(self, position: int, size: int) -> SealedTree:
        if not 0 <= position < size <= self._store.size():
            raise OutOfRange("the log has no such proof", "ask within the size of a checkpoint")
        return stored_tree(self._store.hash, size)
