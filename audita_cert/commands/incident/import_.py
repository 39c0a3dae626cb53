"""`audita import`: an event file or an OpenTelemetry trace becomes a sealed record."""

import argparse
import hashlib
from pathlib import Path

from audita_cert.commands.framework.output import counted, show
from audita_cert.common.files import read_text
from audita_cert.importers import traces
from audita_cert.importers.events import read_events
from audita_cert.importers.writer import import_events
from audita_check.errors import InputError


def run(arguments: argparse.Namespace) -> int:
    file: Path = arguments.file
    text = read_text(file)
    if traces.looks_like_trace(text):
        events = list(traces.read_trace(file, arguments.complaint))
    else:
        events = list(read_events(text, str(file)))
        if arguments.complaint is not None:
            help = "leave it out: in an event file the report of the harm is a message"
            raise InputError("--complaint is for traces, and this is an event file", help, str(file))
        if arguments.registry is None:
            raise InputError("an event file needs a registry", "add --registry with its .duty file", str(file))
    if arguments.registry is None:
        registry = traces.stock_registry()
    else:
        from audita_dsl import compile_registry  # The compiler is slow to load, and a stock registry needs none.

        registry = compile_registry(read_text(arguments.registry), str(arguments.registry))
    # A pipe can be read only once.
    sha256 = hashlib.sha256(file.read_bytes() if file.is_file() else text.encode()).hexdigest()
    result = import_events(events, registry, arguments.out, source=file.name, sha256=sha256)
    record, trust = str(arguments.out), str(result.trust_path)
    counts = {"principals": result.principals, "messages": result.messages, "entries": result.entries}
    headline = f"Imported {counted(result.messages, 'message')} among {counted(result.principals, 'principal')}"
    lines = [f"{headline}: {result.entries} entries.", f"  record      {record}", f"  trust file  {trust}"]
    show(arguments, {"record": record, "trust": trust} | counts, lines)
    return 0
