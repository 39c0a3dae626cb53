"""`audita verify`, `log`, `checkpoint`, `shred` and `merge`: the commands that look after a record."""

import argparse
import itertools
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audita_check.errors import InputError, printable, quoted

if TYPE_CHECKING:
    from audita_check.trust import Trust


def register(commands: Any) -> None:
    def add(name: str, help: str, more: str, example: str) -> Any:
        description = f"{help[0].upper()}{help[1:]}. {more}"
        parser = commands.add_parser(name, help=help, description=description, epilog=f"example: {example}")
        parser.add_argument("record", metavar="RECORD", help="a record file, or a postgresql:// URL")
        if name != "checkpoint":
            parser.add_argument("--vault", type=Path, metavar="FILE", help="the keys of its encrypted fields")
        parser.add_argument("--json", action="store_true", help="print the result as JSON")
        return parser

    trust = "the keys that you trust (default: those in the record)"
    parser = add(
        "verify",
        "sort a record's entries into certified, suspect and missing",
        "It also checks an archive. Exits 1 unless the record is intact.",
        "audita verify line.record --trust line.trust --checkpoint monday.checkpoint",
    )
    parser.add_argument("--trust", type=Path, metavar="FILE", help=trust)
    held = "a checkpoint that you hold, to show a fork or a cut tail; may be repeated"
    parser.add_argument("--checkpoint", type=Path, action="append", default=[], metavar="FILE", help=held)
    parser.add_argument("--proof", type=Path, metavar="FILE", help="where to write the proof of an equivocation")
    kept = "a client's file of acknowledgements, to show a lost or rewritten entry; may be repeated"
    parser.add_argument("--acknowledgements", type=Path, action="append", default=[], metavar="FILE", help=kept)
    parser.set_defaults(run=run_verify)

    parser = add(
        "log",
        "list a record's sealed entries",
        "It checks them against the checkpoint; `audita verify` also checks their signatures.",
        "audita log line.record --kind halt --last 500",
    )
    parser.add_argument("--from", dest="first", type=int, default=0, metavar="POSITION", help="start at this entry")
    parser.add_argument("--last", type=int, metavar="N", help="look only at the last N entries")
    parser.add_argument("--kind", help="only messages of this kind, and their receipts")
    parser.add_argument("--author", metavar="PRINCIPAL", help="only what this principal signed")
    parser.set_defaults(run=run_log)

    parser = add(
        "checkpoint",
        "print a record's latest signed checkpoint",
        "Whoever keeps one can later show that a copy was cut short or rewritten.",
        "audita checkpoint line.record --out monday.checkpoint",
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="write it to a new file")
    parser.set_defaults(run=run_checkpoint)

    parser = add(
        "shred",
        "destroy one message's fields for good",
        "Its signed header stays, and so does the seal. Other copies and earlier certificates are not touched.",
        "audita shred line.record drive-b",
    )
    parser.add_argument("id", metavar="ID", help="the message's name, its id, or '#POSITION'")
    parser.set_defaults(run=run_shred)

    parser = add(
        "merge",
        "fill a record's gaps from another party's copy",
        "Only what verifies is taken. If the copies are two histories, it writes the proof and exits 1.",
        "audita merge line.record insurer.record",
    )
    parser.add_argument("other", metavar="COPY", help="another copy of the same log, which is only read")
    parser.add_argument("--trust", type=Path, metavar="FILE", help=trust)
    parser.add_argument("--restore-shredded", action="store_true", help="also bring back fields shredded in RECORD")
    where = "where to write the proof of a fork (default: RECORD.fork.json)"
    parser.add_argument("--proof", type=Path, metavar="FILE", help=where)
    parser.set_defaults(run=run_merge)


def _trust(path: Path | None) -> "Trust | None":
    from audita_cert.record.keys import load_trust

    return None if path is None else load_trust(path)


def fork_path(record: str) -> Path:
    from audita_cert.record.locations import is_database_url

    return Path(f"{'log' if is_database_url(record) else record}.fork.json")


def write_proofs(path: Path, proofs: Sequence[Any]) -> list[str]:
    """The first goes to `path`, and the others beside it, numbered. No other file is replaced."""
    from audita_cert.files import certificate_text, write_text

    def is_free(target: Path, text: str) -> bool:
        if target.is_file() and target.stat().st_size == len(text.encode()):
            return target.read_bytes() == text.encode()
        return not target.exists()

    numbered = (path.parent / f"{path.stem}-{number}{path.suffix}" for number in itertools.count(2))
    targets, written = itertools.chain([path], numbered), []
    for text in map(certificate_text, proofs):
        write_text(target := next(target for target in targets if is_free(target, text)), text)
        written.append(str(target))
    return written


def print_proofs(paths: Sequence[str]) -> None:
    for path in paths:
        print(f"Wrote the proof of an equivocation to {printable(path)}. `audita-check` checks it.")


def _verify_archive(arguments: argparse.Namespace) -> int:
    from audita_cert.progress import progress_bar
    from audita_cert.record.archive import Damaged, verify_archive
    from audita_cert.record.listing import copied_json, copied_lines

    if (trust := _trust(arguments.trust)) is None or arguments.checkpoint or arguments.acknowledgements:
        help = "give --trust FILE; to compare it with anything else, restore it with `audita fetch`"
        raise InputError("an archive is checked against a trust file, and only that", help, arguments.record)
    try:
        with progress_bar("verifying") as progress:
            first, result = verify_archive(Path(arguments.record), trust, arguments.vault, progress)
    except Damaged as fault:
        as_json = json.dumps({"intact": False, "reason": fault.message})
        print(as_json if arguments.json else f"NOT INTACT: {printable(fault.message)}.")
        return 1
    intact = not result.faulty and not result.counts["absent"]
    if arguments.json:
        print(json.dumps(copied_json(result, first) | {"intact": intact}))
    else:
        print(f"{'INTACT' if intact else 'NOT INTACT'}: the archive holds entries {first} to {result.size - 1}.")
        print("".join(f"{line}\n" for line in copied_lines(result)), end="")
    return 0 if intact else 1


def run_verify(arguments: argparse.Namespace) -> int:
    from audita_cert.files import read_text
    from audita_cert.progress import progress_bar
    from audita_cert.record.archive import is_archive
    from audita_cert.record.listing import verification_json, verification_lines
    from audita_cert.record.verify import verify_record

    if is_archive(arguments.record):
        return _verify_archive(arguments)
    trust = _trust(arguments.trust)
    held = {
        str(path): "".join(f"{line.strip()}\n" for line in read_text(path).strip().split("\n"))
        for path in arguments.checkpoint
    }
    with progress_bar("verifying") as progress:
        report = verify_record(
            arguments.record, trust, held, progress, vault=arguments.vault, acknowledgements=arguments.acknowledgements
        )
    written = write_proofs(arguments.proof, report.proofs) if arguments.proof else []
    if arguments.json:
        print(json.dumps(verification_json(report) | {"equivocations": len(report.proofs), "proofs": written}))
    else:
        print("\n".join(verification_lines(report, held=bool(held))).rstrip())
        print_proofs(written)
        if report.proofs and not written:
            print("An equivocation can be proved. Give --proof FILE to write the proof.")
    return 0 if report.intact else 1


def run_log(arguments: argparse.Namespace) -> int:
    from audita_cert.record.listing import entry_line, list_entries
    from audita_cert.record.reading import Record

    wanted = {key: getattr(arguments, key) for key in ("kind", "author") if getattr(arguments, key) is not None}
    count = 0
    with Record(arguments.record, vault=arguments.vault) as record:
        first = arguments.first if arguments.last is None else max(arguments.first, record.size - arguments.last)
        for item in list_entries(record, first, record.size):
            if item["type"] == "lost" or all(item.get(key) == value for key, value in wanted.items()):
                print(("," if count else "[") + json.dumps(item) if arguments.json else entry_line(item))
                count += 1
    if arguments.json:
        print("]" if count else "[]")
    elif not count:
        print(f"None of the {record.size} sealed entries matches.", file=sys.stderr)
    return 0


def run_checkpoint(arguments: argparse.Namespace) -> int:
    from audita_cert.files import write_text
    from audita_cert.record.reading import Record

    with Record(arguments.record) as record:
        note = record.checkpoint
    if arguments.out:
        write_text(arguments.out, note, replace=False)
    if arguments.json:
        print(json.dumps({"log": record.origin, "size": record.size, "checkpoint": note}))
    elif arguments.out:
        print(f"Wrote the checkpoint of {record.size} entries to {printable(str(arguments.out))}.")
    else:
        # A signed note must keep its bytes. Only a line that no trusted key signed could be unprintable.
        print("\n".join(map(printable, note.split("\n"))), end="")
    return 0


def run_shred(arguments: argparse.Namespace) -> int:
    from audita_cert.record.upkeep import shred

    position = shred(arguments.record, arguments.id, vault=arguments.vault)
    if arguments.json:
        print(json.dumps({"shredded": position}))
    else:
        print(
            f"Destroyed the fields of {quoted(arguments.id)} (entry {position}). Its signed header and the seal stand."
        )
        if arguments.vault:
            print("Its key is destroyed, so no backup or archive of the ciphertext can be read with this vault.")
        print("Other copies, backups, imported files and earlier certificates still hold what they held.")
    return 0


def run_merge(arguments: argparse.Namespace) -> int:
    from audita_cert.progress import progress_bar
    from audita_cert.record.upkeep import merge

    trust = _trust(arguments.trust)
    with progress_bar("merging") as progress:
        restore = arguments.restore_shredded
        result = merge(
            arguments.record, arguments.other, trust, restore_shredded=restore, vault=arguments.vault, progress=progress
        )
    written = write_proofs(arguments.proof or fork_path(arguments.record), result.proofs)
    if arguments.json:
        print(json.dumps(vars(result) | {"proofs": written}))
    elif result.forked:
        print("FORK: the two copies are different histories of one log. Nothing was merged; keep both.")
        print_proofs(written)
    else:
        print(f"Merged. The record now seals {result.size} entries.")
        for label, count in (
            ("entries filled in", result.entries),
            ("messages whose fields were filled in", result.fields),
            ("tree hashes filled in", result.hashes),
            ("entries that are incomplete in both copies", result.still_missing),
        ):
            print(f"  {label}: {count}")
        if result.left_shredded:
            print(f"  messages left shredded: {result.left_shredded} (--restore-shredded would bring them back)")
    return 1 if result.forked else 0
