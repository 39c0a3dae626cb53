"""`audita checkpoint`: a record's latest signed checkpoint."""

import argparse
import io
import sys

from audita_cert.commands.framework.output import show
from audita_cert.common.files import write_text
from audita_cert.record.read.record import Record


def run(arguments: argparse.Namespace) -> int:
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
