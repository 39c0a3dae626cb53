"""`audita fetch` and `mirror`: verified copies of a log."""

import argparse
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from audita_cert.commands.forks import fork_path, proof_lines, write_proofs
from audita_cert.commands.options import location, period, shared
from audita_cert.commands.output import note, show
from audita_cert.commands.parsing import Commands, Parser, command
from audita_check.errors import InputError

if TYPE_CHECKING:
    from audita_cert.record.copies.replica import Copied, Forked
    from audita_cert.record.copies.sources import Source
    from audita_check.record.trust import Trust


READ_SECONDS = 30
READER = "--key reader.key --trust line.trust"


def register(commands: Commands) -> None:
    parser = command(
        commands,
        "fetch",
        _fetch,
        "make a verified copy of a log, or restore an archive",
        "It copies up to the latest cosigned checkpoint. Run it again to bring the copy up to date.",
        examples=[
            f"audita fetch https://recorder.example:8740 --seal --out copy.record {READER}",
            "audita fetch march.archive --out restored.record --trust line.trust",
        ],
        no="the recorder broke its rules or forked",
    )
    _add_source(parser, "a recorder's URL, a postgresql:// URL, a record file or an archive")
    parser.add_argument("--seal", action="store_true", help="have the recorder seal first")
    parser.add_argument("--unwitnessed", action="store_true", help="go up to the latest checkpoint, cosigned or not")

    parser = command(
        commands,
        "mirror",
        _mirror,
        "keep a verified replica of a log, and prove any fork",
        "It runs until it is stopped, or meets a fork. With --json, each report is an object on a line of its own.",
        examples=[f"audita mirror https://recorder.example:8740 --out replica.record {READER}"],
        no="the recorder broke its rules or forked",
    )
    _add_source(parser, "a recorder's URL, or a postgresql:// URL")
    parser.add_argument("--every", metavar="SECONDS", type=period, default=5.0, help="how often to look (default: 5)")
    parser.set_defaults(seal=False)


def _add_source(parser: Parser, help: str) -> None:
    parser.add_argument("source", metavar="SOURCE", type=location, help=help)
    copy = "a new file or postgresql:// URL, or an earlier copy to bring up to date"
    shared(parser, "--out", metavar="RECORD", type=location, help=copy)
    shared(parser, "--trust", required=True)
    shared(parser, "--key", help="a reader's private key, for a recorder's URL")
    shared(parser, "--ca", "--vault", "--proof")
    parser.add_argument("--without-fields", action="store_true", help="copy no fields and no annotations")


@contextmanager
def _source(arguments: argparse.Namespace, trust: "Trust") -> Iterator["Source"]:
    from audita_cert.client.remote_log import RemoteLog
    from audita_cert.record.copies.archive import Archive, is_archive
    from audita_cert.record.copies.sources import StoredSource
    from audita_cert.record.storage.open import open_storage

    place, seal = arguments.source, arguments.seal
    if place.lower().startswith(("http://", "https://")):
        if arguments.key is None:
            raise InputError("a recorder is read only with a reader's key", "give --key FILE")
        with RemoteLog(place, arguments.key, trust, ca=arguments.ca, timeout=READ_SECONDS) as log:
            if seal:
                log.seal()
            yield log
    elif seal:
        raise InputError("only a running recorder can seal", "give its URL, or leave out --seal")
    elif is_archive(place):
        with Archive(Path(place), trust, arguments.vault, locked_is_error=not arguments.without_fields) as archive:
            yield archive
    else:
        with open_storage(place, vault=arguments.vault) as store:
            yield StoredSource(store, trust, decrypt=not arguments.without_fields)


def _forked(arguments: argparse.Namespace, fork: "Forked") -> int:
    written = write_proofs(arguments.proof or fork_path(arguments.out), [fork.certificate])
    headline = "FORK: the recorder signed two histories of this log. The copy keeps the one that it had."
    show(arguments, {"forked": True, "proofs": written}, [headline, *proof_lines(written)])
    return 1


def _show(arguments: argparse.Namespace, headline: str, result: "Copied") -> int:
    from audita_cert.record.copies.summaries import copied_json, copied_lines

    show(arguments, copied_json(result, result.size - result.added), [headline, *copied_lines(result)])
    return int(result.faulty)


def _fetch(arguments: argparse.Namespace) -> int:
    from audita_cert.record.copies.replica import Forked, open_replica
    from audita_cert.record.signing.keys import load_trust

    trust = load_trust(arguments.trust)
    with _source(arguments, trust) as source:
        latest, witnessed = source.checkpoints()
        if latest is None:
            help = "check the trust file; a new log begins with `audita revise`, and --seal seals it at once"
            raise InputError("there is no checkpoint that a trusted recorder signed", help, source.where)
        try:
            with open_replica(arguments.out, trust) as replica:
                signed = latest if arguments.unwitnessed else witnessed or latest
                replica.compare(source, latest)
                if len(replica.open(source, signed).cosigned) < trust.quorum and not arguments.unwitnessed:
                    message = f"no checkpoint has the {trust.quorum} cosignature(s) that your trust file asks for"
                    raise InputError(message, "wait for the witnesses, or give --unwitnessed", source.where)
                result = replica.advance(source, signed, fields=not arguments.without_fields)
        except Forked as fork:
            return _forked(arguments, fork)
    if signed.partition("\n\n")[0] != latest.partition("\n\n")[0]:
        note("Later entries are sealed and not yet cosigned, so they are left out.")
    headline = f"Copied {result.added} entries. The checkpoint seals {result.size}."
    return _show(arguments, headline, result)


def _mirror(arguments: argparse.Namespace) -> int:
    from audita_cert.record.copies.replica import Forked, Unproven, open_replica
    from audita_cert.record.signing.keys import load_trust

    trust, stop, status = load_trust(arguments.trust), threading.Event(), 0
    with _source(arguments, trust) as source:
        source.checkpoints()  # A wrong URL or key is an error now. Later, the mirror waits for the source to return.
        with open_replica(arguments.out, trust):
            signal.signal(signal.SIGTERM, lambda *_: stop.set())
        with open_replica(arguments.out, trust) as replica:
            seen, trouble = set[str | None](), ""
            while not stop.is_set():
                try:
                    latest, witnessed = source.checkpoints()
                    if latest and latest not in seen:
                        replica.compare(source, latest)
                    for signed in dict.fromkeys(
                        signed for signed in (witnessed, latest) if signed and signed not in seen
                    ):
                        result = replica.advance(source, signed, fields=not arguments.without_fields)
                        if result.added:
                            headline = f"Mirrored {result.added} more entries, {result.size} in all."
                            status |= _show(arguments, headline, result)
                    seen, trouble = {latest, witnessed}, ""
                except Forked as fork:
                    return _forked(arguments, fork)
                except InputError as error:
                    status |= isinstance(error, Unproven)
                    if str(error) != trouble:
                        print(error.describe(), file=sys.stderr, flush=True)
                    trouble = str(error)
                stop.wait(arguments.every)
    return status
