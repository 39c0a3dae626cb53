"""Shredding: destroying one message's fields and annotations in a record, under a seal that still stands."""

from audita_cert.common.files import StrPath
from audita_cert.record.read.record import Record
from audita_cert.record.storage.open import open_storage


def shred(path: StrPath, reference: str, *, vault: StrPath | None = None) -> int:
    """Destroy a message's fields and their salts in this file, and return its position. The seal stands."""
    with Record(path) as record:
        position = record.find(reference)
    with open_storage(path, writable=True, vault=vault) as store:
        store.shred(position)
    return position
