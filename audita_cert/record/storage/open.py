"""Opening a record wherever it is kept: in a SQLite file, or at a PostgreSQL URL."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from audita_cert.common.addresses import is_database_url, refuse_other_addresses
from audita_cert.common.drafts import staged
from audita_cert.common.files import StrPath
from audita_cert.record.signing.keys import trust_text
from audita_cert.record.storage.base import Storage
from audita_cert.record.storage.encryption import new_vault, start_encrypting
from audita_cert.record.storage.sqlite import Store
from audita_check.errors import InputError
from audita_check.record.trust import Trust

if TYPE_CHECKING:
    from audita_cert.record.storage.postgres import PostgresStore


def _postgres(url: StrPath, writable: bool) -> "PostgresStore":
    try:
        from audita_cert.record.storage.postgres import PostgresStore
    except ImportError:
        raise InputError("PostgreSQL needs psycopg", "install Audita with the extra `postgres`") from None
    return PostgresStore(os.fspath(url), writable=writable)


def is_taken(location: StrPath) -> bool:
    """Whether there is a file at this path, or a record's tables at this URL."""
    if not is_database_url(location):
        return Path(location).exists()
    with _postgres(location, False) as database:
        return database.has_tables()


def open_storage(location: StrPath, *, writable: bool = False, vault: StrPath | None = None) -> Storage:
    refuse_other_addresses(location)
    database = _postgres(location, writable) if is_database_url(location) else None
    store = database or Store(Path(location), writable=writable)
    try:
        if database:
            database.require_record()
        if vault is not None:
            store.use_vault(Path(vault))
    except BaseException:
        store.close()
        raise
    return store


def unlock_to_add(store: Storage, vault: StrPath | None, key_file: Path | None = None) -> None:
    """Make a record that was opened with no vault ready to take new fields. A database takes none unencrypted."""
    if not isinstance(store, Store):
        start_encrypting(store, vault, key_file)
    elif vault is not None:
        store.use_vault(Path(vault))
    if store.about("vault"):
        with store.transaction():
            store.vault_to_change()  # To refuse a missing or outdated vault now, and not at the first message.


@contextmanager
def new_storage(
    location: StrPath, origin: str, trust: Trust, vault: StrPath | None = None, key_file: Path | None = None
) -> Iterator[Storage]:
    """An empty record, which comes to exist only if the block ends well. So does a new vault."""
    with _creating(location) as store:
        store.set_about("origin", origin)
        store.set_about("trust", trust_text(trust))
        encrypted = vault is not None or is_database_url(location)
        with new_vault(store, vault, key_file) if encrypted else nullcontext():
            yield store


@contextmanager
def _creating(location: StrPath) -> Iterator[Storage]:
    refuse_other_addresses(location)
    if is_database_url(location):
        with _postgres(location, True) as database, database.creating():
            yield database
    else:
        draft = staged(Path(location), replace=False)
        with draft as path, Store(path, writable=True, new=True) as store, store.transaction():
            store.where = os.fspath(location)
            yield store
