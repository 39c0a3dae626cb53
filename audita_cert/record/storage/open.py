"""Opening a record wherever it is kept: in a SQLite file, or at a PostgreSQL URL."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from audita_cert.common.addresses import is_database_url, refuse_other_addresses
from audita_cert.common.files import StrPath, staged
from audita_cert.record.signing.keys import trust_text
from audita_cert.record.storage.base import Storage
from audita_cert.record.storage.sqlite import Store
from audita_cert.record.storage.vault import Vault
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
            if not (id := store.about("vault")):
                help = "leave out --vault: encryption is chosen when a log starts"
                raise InputError("the fields of this record are not encrypted", help, store.where)
            store.vault = Vault(Path(vault), writable=writable)
            if store.vault.id != id:
                raise InputError("this is the vault of another record", "give this record's own", store.vault.where)
    except BaseException:
        store.close()
        raise
    return store


@contextmanager
def new_storage(location: StrPath, origin: str, trust: Trust, vault: StrPath | None = None) -> Iterator[Storage]:
    """An empty record, which comes to exist only if the block ends well. So does a new vault."""
    made = None
    try:
        with _creating(location) as store:
            store.set_about("origin", origin)
            store.set_about("trust", trust_text(trust))
            if vault is not None:
                Vault.create(Path(vault))
                store.vault = Vault(made := Path(vault), writable=True)
                store.set_about("vault", store.vault.id)
            yield store
    except InputError:
        if made:
            made.unlink()
        raise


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
