"""`audita import`: an event file, a trace or a chat log becomes a sealed record."""

import argparse

from audita_cert.commands.framework.output import counted, show, warn
from audita_cert.importers.file import import_file


def run(arguments: argparse.Namespace) -> int:
    result = import_file(arguments.file, arguments.out, arguments.registry, arguments.complaint)
    for warning in result.warnings:
        warn(warning)
    record, trust = str(arguments.out), str(result.trust_path)
    counts = {"principals": result.principals, "messages": result.messages, "entries": result.entries}
    headline = f"Imported {counted(result.messages, 'message')} among {counted(result.principals, 'principal')}"
    lines = [f"{headline}: {result.entries} entries.", f"  record      {record}", f"  trust file  {trust}"]
    show(arguments, {"record": record, "trust": trust} | counts, lines)
    return 0
