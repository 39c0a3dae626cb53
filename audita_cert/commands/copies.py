"""`audita fetch`, `mirror` and `archive`: verified copies of a log."""

import argparse
import json
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audita_cert.commands.records import fork_path, print_proofs, write_proofs
from audita_cert.commands.serve import count, seconds
from audita_check.errors import InputError, describe, printable

if TYPE_CHECKING:
    from audita_cert.record.replica import Copied, Forked
    from audita_cert.record.sources import Source
    from audita_check.trust import Trust

READ_SECONDS = 30


def register(commands: Any) -> None:
    def add(name: str, help: str, more: str, source: str, example: str) -> Any:
        description = f"{help[0].upper()}{help[1:]}. {more}"
        epilog = f"example: audita {name} https://recorder.example:8740 {example} --key reader.key --trust line.trust"
        parser = commands.add_parser(name, help=help, description=description, epilog=epilog)
        option = parser.add_argument
        option("source", metavar="SOURCE", help=source)
        option("--out", required=True, metavar="RECORD", help="a new file, or an earlier copy to bring up to date")
        option("--trust", type=Path, required=True, metavar="FILE", help="the log's trust file")
        option("--key", type=Path, metavar="FILE", help="a reader's private key, for a recorder's URL")
        option("--ca", type=Path, metavar="FILE", help="the certificates that vouch for the recorder's TLS")
        option("--vault", type=Path, metavar="FILE", help="the keys of a stored source whose fields are encrypted")
        option("--without-fields", action="store_true", help="copy no fields and no annotations")
        option(
            "--proof", type=Path, metavar="FILE", help="where to write the proof of a fork (default: RECORD.fork.json)"
        )
        option("--json", action="store_true", help="print the result as JSON")
        return parser

    parser = add(
        "fetch",
        "copy a log, up to its latest cosigned checkpoint, to a record file for an audit",
        "Exits 1 if the recorder broke its rules or forked.",
        "a recorder's URL, a postgresql:// URL, a record file or an archive",
        "--out line.record --seal",
    )
    parser.add_argument("--seal", action="store_true", help="have the recorder seal first")
    parser.add_argument("--unwitnessed", action="store_true", help="go up to the latest checkpoint, cosigned or not")
    parser.set_defaults(run=run_fetch)

    parser = add(
        "mirror",
        "keep a verified replica of a log, and prove a fork if one shows",
        "It runs until it is stopped, or exits 1 at a fork.",
        "a recorder's URL, or a postgresql:// URL",
        "--out replica.record",
    )
    parser.add_argument("--every", type=seconds, default=5.0, metavar="SECONDS", help="how often to look (default: 5)")
    parser.set_defaults(run=run_mirror)

    parser = commands.add_parser(
        "archive",
        help="write the entries between two checkpoints to a file that verifies alone",
        description="Write a cold archive. `audita verify` checks one, and `audita fetch` restores from them in order.",
        epilog="example: audita archive line.record --after march.archive --out april.archive",
    )
    option = parser.add_argument
    option("record", metavar="RECORD", help="a record file, or a postgresql:// URL; it is only read")
    option("--out", type=Path, required=True, metavar="FILE", help="a new file")
    option("--after", type=Path, metavar="ARCHIVE", help="start where this archive ends (default: at entry 0)")
    option("--to", type=count, default=2**62, metavar="N", help="end at the last checkpoint of at most N entries")
    option("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(run=run_archive)


@contextmanager
def _source(arguments: argparse.Namespace, trust: "Trust") -> Iterator["Source"]:
    from audita_cert.record.archive import Archive, is_archive
    from audita_cert.record.locations import open_storage
    from audita_cert.record.sources import StoredSource
    from audita_cert.service.remote import RemoteLog

    place, seal = arguments.source, getattr(arguments, "seal", False)
    if place.lower().startswith(("http://", "https://")):
        if arguments.key is None:
            raise InputError("a recorder is read only with a reader's key", "give --key FILE")
        with RemoteLog(place, arguments.key, trust, ca=arguments.ca, timeout=READ_SECONDS) as log:
            if seal:
                log.seal()
            yield log
    elif seal:
        raise InputError("only a running recorder can seal", "give its URL, or leave out --seal")
    elif Path(place).exists() and Path(arguments.out).exists() and Path(place).samefile(arguments.out):
        raise InputError("both names are of one file", "choose another name for --out", place)
    elif is_archive(place):
        with Archive(Path(place), trust, arguments.vault, locked_is_error=not arguments.without_fields) as archive:
            yield archive
    else:
        with open_storage(place, vault=arguments.vault) as store:
            yield StoredSource(store, trust, decrypt=not arguments.without_fields)


def _forked(arguments: argparse.Namespace, fork: "Forked") -> int:
    written = write_proofs(arguments.proof or fork_path(arguments.out), [fork.certificate])
    if arguments.json:
        print(json.dumps({"forked": True, "proofs": written}))
    else:
        print("FORK: the recorder signed two histories of this log. The copy keeps the one that it had.")
        print_proofs(written)
    return 1


def _show(arguments: argparse.Namespace, headline: str, result: "Copied", first: int) -> int:
    from audita_cert.record.listing import copied_json, copied_lines

    print(json.dumps(copied_json(result, first)) if arguments.json else "\n".join([headline, *copied_lines(result)]))
    sys.stdout.flush()
    return int(result.faulty)


def run_fetch(arguments: argparse.Namespace) -> int:
    from audita_cert.record.keys import load_trust
    from audita_cert.record.replica import Forked, open_replica

    trust = load_trust(arguments.trust)
    with _source(arguments, trust) as source:
        latest, witnessed = source.checkpoints()
        if latest is None:
            help = "check the trust file; a new log begins with `audita revise`, and --seal seals it at once"
            raise InputError("there is no checkpoint that a trusted recorder signed", help, source.where)
        try:
            with open_replica(arguments.out, trust) as replica:
                note = latest if arguments.unwitnessed else witnessed or latest
                replica.compare(source, latest)
                if len(replica.open(source, note).cosigned) < trust.quorum and not arguments.unwitnessed:
                    message = f"no checkpoint has the {trust.quorum} cosignature(s) that your trust file asks for"
                    raise InputError(message, "wait for the witnesses, or give --unwitnessed", source.where)
                result = replica.advance(source, note, fields=not arguments.without_fields)
        except Forked as fork:
            return _forked(arguments, fork)
    if not arguments.json and note.partition("\n\n")[0] != latest.partition("\n\n")[0]:
        print("Later entries are sealed and not yet cosigned, so they are left out.", file=sys.stderr)
    headline = f"Copied {result.added} entries. The checkpoint seals {result.size}."
    return _show(arguments, headline, result, result.size - result.added)


def run_mirror(arguments: argparse.Namespace) -> int:
    from audita_cert.record.keys import load_trust
    from audita_cert.record.replica import Forked, Unproven, open_replica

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
                    for note in dict.fromkeys(note for note in (witnessed, latest) if note and note not in seen):
                        result = replica.advance(source, note, fields=not arguments.without_fields)
                        if result.added:
                            headline = f"Mirrored {result.added} more entries, {result.size} in all."
                            status |= _show(arguments, headline, result, result.size - result.added)
                    seen, trouble = {latest, witnessed}, ""
                except Forked as fork:
                    return _forked(arguments, fork)
                except InputError as error:
                    status |= isinstance(error, Unproven)
                    if str(error) != trouble:
                        print(describe(error), file=sys.stderr, flush=True)
                    trouble = str(error)
                stop.wait(arguments.every)
    return status


def run_archive(arguments: argparse.Namespace) -> int:
    from audita_cert.record.archive import write_archive

    first, result = write_archive(arguments.record, arguments.out, arguments.after, arguments.to)
    headline = f"Wrote and verified entries {first} to {result.size - 1} in {printable(str(arguments.out))}."
    return _show(arguments, headline, result, first)
