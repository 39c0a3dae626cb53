"""`audita archive`: a range of a log, in a file that verifies alone."""

import argparse

from audita_cert.commands.framework.output import show
from audita_cert.record.copies.archive import write_archive
from audita_cert.record.copies.summaries import copied_json, copied_lines


def run(arguments: argparse.Namespace) -> int:
    most = 2**62 if arguments.to is None else arguments.to + 1
    first, result = write_archive(arguments.record, arguments.out, arguments.after, most)
    headline = f"Wrote and verified entries {first} to {result.size - 1} in {arguments.out}."
    show(arguments, copied_json(result, first), [headline, *copied_lines(result)])
    return int(result.faulty)
