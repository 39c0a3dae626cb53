"""Giving a record a vault. One in PostgreSQL always gets one, because nothing can be erased from a database's log.

The keys cannot be in the database, or they would be in that log too. Unless the user names a file, they go beside the
recorder's key, in a folder that its operator already keeps private and safe. The database then notes the path.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from audita_cert.common.files import StrPath
from audita_cert.record.storage.base import Storage
from audita_cert.record.storage.plaintext import PLAIN_BELOW
from audita_cert.record.storage.vault import Vault
from audita_check.errors import InputError

VAULT_PATH = "vault-path"
_FLEETING = ("/dev", "/proc", "/run", "/var/run")
"""Where containers and service managers hand a program its secrets. What is written there is gone at a restart."""
_CHOOSE = "give --vault FILE, on a disk that lasts and that every recorder of this log can reach"

log = logging.getLogger("audita")


@contextmanager
def new_vault(store: Storage, chosen: StrPath | None, key_file: Path | None) -> Iterator[None]:
    """Use it inside a transaction. The file is durable before the record names it, and is removed if the block fails.

    It stays if the commit fails, which may have taken effect all the same.
    """
    id = Vault.new_id()
    path = _default_folder(key_file) / f"audita-{id[:12]}.vault" if chosen is None else Path(chosen)
    try:
        Vault.create(path, id)
    except InputError as error:
        if chosen is not None:
            raise
        raise InputError(
            f"the log needs a vault for the keys of its fields: {error.message}", _CHOOSE, error.where
        ) from None
    try:
        store.set_about("vault", id)
        if chosen is None:
            store.set_about(VAULT_PATH, str(path))
        store.use_vault(path)
        yield
    except BaseException:
        path.unlink()
        raise
    if chosen is None:
        log.warning("the fields of %s are encrypted with keys in %s: keep that file, and back it up", store.where, path)


def _default_folder(key_file: Path | None) -> Path:
    if key_file is None:
        from platformdirs import user_data_path

        try:
            return user_data_path("audita", appauthor=False, ensure_exists=True).absolute()
        except OSError as error:
            raise InputError(f"cannot make a folder for the vault: {error.strerror}", _CHOOSE, error.filename) from None
    if any(map(key_file.is_relative_to, _FLEETING)):
        raise InputError("a vault beside this key would be lost at a restart", _CHOOSE, str(key_file))
    return key_file.parent


def start_encrypting(database: Storage, chosen: StrPath | None, key_file: Path | None) -> None:
    """Open a database's vault in order to add to it. If it has none yet, every field from now on is encrypted."""
    with database.transaction():
        if not database.about("vault"):
            with new_vault(database, chosen, key_file):
                database.set_about(PLAIN_BELOW, str(database.size()))
        elif chosen is not None:
            database.use_vault(Path(chosen))
            database.vault_to_change()
            if database.about(VAULT_PATH):  # It has moved. A shred must not go to a copy that was left behind.
                database.set_about(VAULT_PATH, str(Path(chosen).absolute()))
