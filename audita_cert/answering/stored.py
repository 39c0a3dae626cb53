"""Answering into a record file or a database, with the recorder's key."""

from collections.abc import Sequence

from audita_cert.answering.delivery import Answered, deliver
from audita_cert.common.files import StrPath
from audita_cert.record.copies.replica import COPIED
from audita_cert.record.read.equivocation import acknowledgement_proof
from audita_cert.record.signing.journal import Contents
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.storage.base import Storage
from audita_cert.record.storage.sealed_log import SealedLog, latest_checkpoint
from audita_cert.record.write.recorder import Recorder
from audita_check.encoding import Json
from audita_check.errors import InputError
from audita_check.record.acknowledgement import Acknowledgement
from audita_check.record.trust import Trust


def proof_in_storage(store: Storage, acknowledgements: Sequence[Acknowledgement], trust: Trust) -> Json | None:
    """The proof against the recorder, from a checkpoint that it has already signed. This needs no private key.

    Without one, the record must hold every acknowledged entry. To seal an old copy would make a second history, and
    with it a proof against a recorder that did nothing wrong.
    """
    if latest := latest_checkpoint(store, store.about("origin"), trust):
        log = SealedLog(store, *latest)
        if proof := next(filter(None, (acknowledgement_proof(log, each, trust) for each in acknowledgements)), None):
            return proof
    for position, hash in (leaf for each in acknowledgements for leaf in each.leaves):
        if store.hash(position, position + 1) != hash:
            message = f"the recorder acknowledged an entry {position} that this record lacks"
            help = (
                "if this is an old copy, `audita merge` the latest one into it; if the recorder has lost the entry, "
                "give its URL, or answer once it has sealed another in that place, which is then a proof"
            )
            raise InputError(message, help, store.where)
    return None


def answer_in_storage(location: StrPath, journal: Contents, key: PrivateKey, vault: StrPath | None) -> Answered:
    with Recorder(location, key, vault=vault) as log, log.batch():
        with log.inspect() as (store, _):
            if store.about(COPIED):
                cause = "this record was fetched or mirrored, so to seal it could make a second history"
                raise InputError(cause, "give the running recorder's URL, and then fetch again", store.where)
            size, latest = store.size(), latest_checkpoint(store, log.origin, log.trust)
        result = deliver(log, journal, size)
        if result.added or latest is None or latest[1].size < size:
            log.seal()
        with log.inspect() as (store, _):
            result.size = store.size()
    return result
