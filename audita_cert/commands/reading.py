"""`audita log` and `checkpoint`: what a record holds."""

import argparse
import io
import json
import sys

from audita_cert.commands.options import STORED, location, shared, whole
from audita_cert.commands.output import note, show
from audita_cert.commands.parsing import Commands, command
from audita_cert.common.files import write_text


def register(commands: Commands) -> None:
    parser = command(
        commands,
        "log",
        _log,
        "list a record's sealed entries",
        "It checks them against the checkpoint. `audita verify` also checks their signatures.",
        examples=["audita log line.record", "audita log line.record --kind halt --last 500"],
    )
    parser.add_argument("record", metavar="RECORD", type=location, help=STORED)
    shared(parser, "--from", "--to")
    parser.add_argument("--last", metavar="N", type=whole, help="look only at the last N entries of those")
    parser.add_argument("--kind", metavar="KIND", help="only messages of this kind, and their receipts")
    parser.add_argument("--author", metavar="PRINCIPAL", help="only what this principal signed")
    shared(parser, "--vault")

    parser = command(
        commands,
        "checkpoint",
        _checkpoint,
        "print a record's latest signed checkpoint",
        "Whoever keeps one can later show, with `audita verify`, that a copy was cut short or rewritten.",
        examples=["audita checkpoint line.record --out monday.checkpoint"],
    )
    parser.add_argument("record", metavar="RECORD", type=location, help=STORED)
    shared(parser, "--out", required=False, help="write it to a new file")


def _log(arguments: argparse.Namespace) -> int:
    """A log can be larger than memory, so each entry is printed as it is read."""
    from audita_cert.record.read.listing import entry_line, list_entries
    from audita_cert.record.read.record import Record

    wanted = {key: getattr(arguments, key) for key in ("kind", "author") if getattr(arguments, key) is not None}
    listed = 0
    with Record(arguments.record, vault=arguments.vault) as record:
        stop = record.size if arguments.to is None else min(record.size, arguments.to + 1)
        first = arguments.first if arguments.last is None else max(arguments.first, stop - arguments.last)
        opening = f'{{"log": {json.dumps(record.origin)}, "size": {record.size}, "entries": ['
        for item in list_entries(record, min(first, stop), stop):
            if item["type"] == "lost" or all(item.get(key) == value for key, value in wanted.items()):
                print(("," if listed else opening) + json.dumps(item) if arguments.json else entry_line(item))
                listed += 1
    if arguments.json:
        print("]}" if listed else f"{opening}]}}")
    elif not listed:
        note(f"None of the {record.size} sealed entries matches.")
    return 0


def _checkpoint(arguments: argparse.Namespace) -> int:
    from audita_cert.record.read.record import Record

    with Record(arguments.record) as record:
        signed = record.checkpoint
    # A signed note must keep its bytes. Only a line that no trusted key signed could be changed by escaping.
    lines = signed.removesuffix("\n").split("\n")
    if arguments.out:
        write_text(arguments.out, signed, replace=False)
        lines = [f"Wrote the checkpoint of {record.size} entries to {arguments.out}."]
    elif isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    show(arguments, {"log": record.origin, "size": record.size, "checkpoint": signed}, lines)
    return 0
