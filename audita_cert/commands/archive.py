"""`audita archive`: a range of a log, in a file that verifies alone."""

import argparse

from audita_cert.commands.options import STORED, location, path, shared
from audita_cert.commands.output import show
from audita_cert.commands.parsing import Commands, command


def register(commands: Commands) -> None:
    parser = command(
        commands,
        "archive",
        _run,
        "write part of a log to a file that verifies alone",
        "`audita verify` checks an archive, and `audita fetch` restores a record from them, in order.",
        examples=["audita archive line.record --after march.archive --out april.archive"],
        no="the recorder broke its rules in that part",
    )
    parser.add_argument("record", metavar="RECORD", type=location, help=STORED)
    shared(parser, "--out")
    parser.add_argument(
        "--after", metavar="ARCHIVE", type=path, help="start where this archive ends (default: at entry 0)"
    )
    shared(parser, "--to", help="end at the last cosigned checkpoint that seals no entry after this one")


def _run(arguments: argparse.Namespace) -> int:
    from audita_cert.record.copies.archive import write_archive
    from audita_cert.record.copies.summaries import copied_json, copied_lines

    most = 2**62 if arguments.to is None else arguments.to + 1
    first, result = write_archive(arguments.record, arguments.out, arguments.after, most)
    headline = f"Wrote and verified entries {first} to {result.size - 1} in {arguments.out}."
    show(arguments, copied_json(result, first), [headline, *copied_lines(result)])
    return int(result.faulty)
