"""`audita answer`: record a party's journal late, so that it can settle its case."""

import argparse
from collections.abc import Iterator

from audita_cert.answering.delivery import Answered, check_log, deliver, opened_acknowledgements
from audita_cert.answering.served import proof_from_recorder
from audita_cert.answering.stored import answer_in_storage, proof_in_storage
from audita_cert.client.remote_log import RemoteLog
from audita_cert.commands.framework.forks import fork_path, proof_lines, write_proofs
from audita_cert.commands.framework.output import counted, note, show, warn
from audita_cert.common.addresses import is_web_url
from audita_cert.record.read.listing import entry_item, entry_line
from audita_cert.record.signing.journal import Contents, Journal
from audita_cert.record.signing.keys import key_beside
from audita_cert.record.signing.protocol import Refused
from audita_cert.record.storage.open import open_storage
from audita_cert.record.storage.sealed_log import own_trust
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.files import load_trust
from audita_check.record.trust import open_checkpoint

LISTED = 20
PATIENCE_SECONDS = 30


def run(arguments: argparse.Namespace) -> int:
    journal = Journal(arguments.journal).read()
    result, written = (_served if is_web_url(arguments.record) else _stored)(arguments, journal)
    # A heartbeat is refused once its key or its revision is superseded, and a later statement then says more.
    refused = [each for each in result.refused if each.statement["type"] != "heartbeat"]
    summary = {
        "author": journal.author,
        "added": [entry_item(entry) for entry in result.added],
        "already_recorded": len(result.held),
        "refused": [{"type": one["type"], "seq": one["seq"], "reason": reason} for one, reason in refused],
        "size": result.size,
        "proofs": written,
    }
    show(arguments, summary, _lines(summary))
    if result.added:
        note("The next audit carries what bears on its incident.")
    return 1 if written or refused else 0


def _stored(arguments: argparse.Namespace, journal: Contents) -> tuple[Answered, list[str]]:
    if arguments.key or arguments.reader_key or arguments.ca:
        raise InputError("--key, --reader-key and --ca go with a recorder's URL", "a record needs --recorder-key")
    with open_storage(arguments.record) as store:
        check_log(journal, store.about("origin"))
        trust = load_trust(arguments.trust) if arguments.trust else own_trust(store)
        proof = proof_in_storage(store, opened_acknowledgements(journal, trust, arguments.acknowledgements), trust)
    written = _write(arguments, proof)
    try:
        key = key_beside(arguments.record, "recorder", arguments.recorder_key, "or give the running recorder's URL")
        result = answer_in_storage(arguments.record, journal, key, arguments.vault)
    except InputError as error:
        if not written:
            raise
        warn(f"nothing was recorded: {error}")  # A recorder that broke its word is unlikely to lend its key.
        return Answered(), written
    if trust.quorum and result.added:
        note("No witness has cosigned the new checkpoint. A running recorder has its next one cosigned.")
    return result, written


def _served(arguments: argparse.Namespace, journal: Contents) -> tuple[Answered, list[str]]:
    if arguments.recorder_key or arguments.vault:
        raise InputError("--recorder-key and --vault go with a record", "a recorder's URL needs --key and --trust")
    if not (arguments.key and arguments.trust):
        raise InputError("a recorder's URL needs --key and --trust", "give the party's key or the operator's")
    trust = load_trust(arguments.trust)

    def connect(key: str) -> RemoteLog:
        return RemoteLog(arguments.record, key, trust, ca=arguments.ca, timeout=PATIENCE_SECONDS)

    with connect(arguments.key) as log, connect(arguments.reader_key or arguments.key) as reader:
        check_log(journal, log.origin)
        acknowledgements = opened_acknowledgements(journal, trust, arguments.acknowledgements)
        log.standing(journal.author)  # A key that may not sign is an error, and no refusal of each statement.
        result = deliver(log, journal, log.size())
        try:
            sealed = reader.seal()
        except Refused as refusal:
            warn(f"the recorder will seal in its own time, and its acknowledgements were not checked: {refusal}")
            note(" help: give --reader-key FILE")
            return result, []
        checkpoint = open_checkpoint(sealed, trust, witnessed=False)
        result.size = checkpoint.size
        return result, _write(arguments, proof_from_recorder(reader, sealed, checkpoint, acknowledgements, result))


def _write(arguments: argparse.Namespace, proof: Json | None) -> list[str]:
    return write_proofs(arguments.proof or fork_path(arguments.record), [proof] if proof else [])


def _lines(summary: Json) -> Iterator[str]:
    added, held, author = summary["added"], summary["already_recorded"], quoted(summary["author"])
    yield f"Recorded {counted(len(added), 'statement')} of {author}. The log held {held} already."
    yield from map(entry_line, added[:LISTED])
    if len(added) > LISTED:
        yield f"  and {len(added) - LISTED} more; --json lists them"
    for each in summary["refused"][:LISTED]:
        yield f"REFUSED: its {each['type']} number {each['seq']} stays a hole in its word: {each['reason']}"
    if len(summary["refused"]) > LISTED:
        yield f"  and {len(summary['refused']) - LISTED} more; --json lists them"
    if summary["size"] is not None:
        yield f"The checkpoint seals {summary['size']} entries."
    if summary["proofs"]:
        yield "FORK: the recorder acknowledged an entry, and sealed another in its place."
    yield from proof_lines(summary["proofs"])
