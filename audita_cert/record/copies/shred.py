"""Shredding: destroying one message's fields and annotations in a record, under a seal that still stands."""

from typing import NamedTuple

from audita_cert.common.files import StrPath
from audita_cert.record.read.record import Record
from audita_cert.record.storage.open import open_storage


class Shredded(NamedTuple):
    position: int
    vault: str | None
    """The file in which its key was destroyed."""
    remains: list[str]
    """The places in the record's storage that may still hold the fields, which are destroyed only if there is none."""


def shred(path: StrPath, reference: str, *, vault: StrPath | None = None) -> Shredded:
    """Remove a message's fields, their salts and its annotations. It is safe to do again."""
    with Record(path) as record:
        position = record.find(reference)
    with open_storage(path, writable=True, vault=vault) as store:
        remains = store.shred(position)
        return Shredded(position, store.vault.where if store.vault else None, remains)
