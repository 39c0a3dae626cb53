"""Getting a record ready to be served: starting it, changing its public keys, or encrypting an earlier database."""

import logging
from pathlib import Path

from audita_cert.common.addresses import is_database_url
from audita_cert.record.signing.keys import PrivateKey, file_of, only_origin, trust_text
from audita_cert.record.storage.base import Storage
from audita_cert.record.storage.open import new_storage, open_storage, unlock_to_add
from audita_cert.record.storage.plaintext import encrypt_earlier
from audita_cert.record.storage.sealed_log import own_trust
from audita_check.encoding import b64
from audita_check.errors import InputError
from audita_check.record.notes import SIGNER, NoteKey
from audita_check.record.trust import Trust

log = logging.getLogger("audita")


def prepare(
    location: str, key: PrivateKey, trust: Trust | None, witnesses: int, *, new: bool, vault: Path | None
) -> None:
    """A log starts only when asked to. If it started wherever none was found, a wrong path would fork it."""
    if not is_database_url(location) and Path(location).exists() == new:
        if new:
            raise InputError("the file already exists", "leave out --new to go on with its log", location)
        raise InputError("there is no such record", "check the path, or give --new to start a log", location)
    if new:
        if trust is None:
            raise InputError("a new log needs its public keys", "give --trust FILE, which `audita trust` writes")
        _check(origin := only_origin(trust), trust, key, witnesses)
        with new_storage(location, origin, trust, vault, file_of(key)):
            return
    with open_storage(location, writable=True) as store:
        own = own_trust(store)
        _check(store.about("origin"), trust or own, key, witnesses)
        unlock_to_add(store, vault, file_of(key))
        if trust is not None and trust != own:
            if not ({*own.recorders} <= {*trust.recorders} and {*own.operators} <= {*trust.operators}):
                help = "keep the earlier recorder and operator lines: what those keys signed must still verify"
                raise InputError("the trust file lacks a key that this record has used", help, store.where)
            _adopt(store, trust)
        if is_database_url(location):
            for place in encrypt_earlier(store):
                log.warning("fields from before encryption may remain in %s; the next start tries again", place)


def _check(origin: str, trust: Trust, key: PrivateKey, witnesses: int) -> None:
    if NoteKey(origin, SIGNER, key.public) not in trust.recorders:
        raise InputError("this is not a recorder key of the log", "give the key of the trust file's `recorder` line")
    if witnesses < trust.quorum:
        message = f"the log needs {trust.quorum} cosignature(s) on a checkpoint, and {witnesses} witness(es) are given"
        raise InputError(message, "give the URL of each with --witness-url")


def _adopt(store: Storage, trust: Trust) -> None:
    """R4. Under a trust file that named a principal's key, the log's own governance would be invalid."""
    added = set(trust.public_keys()) - set(own_trust(store).public_keys())
    for key in added:
        if any(store.entries(0, store.size(), containing=f'"key":"{b64(key)}"')):
            raise InputError("a key in the trust file was enrolled for a principal", "make a new key", store.where)
    with store.transaction():
        store.set_about("trust", trust_text(trust))
