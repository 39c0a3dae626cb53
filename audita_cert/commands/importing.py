"""`audita import`: an event file or an OpenTelemetry trace becomes a sealed record."""

import argparse
import json
from pathlib import Path
from typing import Any

from audita_check.errors import InputError, printable

EXAMPLE = """examples:
  audita import accident.jsonl --registry warehouse.duty --out accident.record
  audita import trace.json --complaint SPAN_ID --out trace.record"""


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "import",
        help="turn an event file or an OpenTelemetry trace into a sealed record",
        description="Turn an event file or an OpenTelemetry trace into a sealed record, and write RECORD.trust.\n"
        "The importer signs in everyone's name, so each verdict on the record says that it was imported.",
        epilog=EXAMPLE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("file", type=Path, metavar="FILE", help="events as JSON Lines, or a trace")
    parser.add_argument("--registry", type=Path, metavar="R.duty", help="the duties; a trace has stock ones")
    parser.add_argument("--complaint", metavar="SPAN", help="in a trace, the span whose output is complained of")
    parser.add_argument("--out", type=Path, required=True, metavar="RECORD", help="a file that does not exist yet")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(run=run_import)


def run_import(arguments: argparse.Namespace) -> int:
    import hashlib

    from audita_cert import traces
    from audita_cert.files import read_text
    from audita_cert.record.events import read_events
    from audita_cert.record.importer import import_events

    path: Path = arguments.file
    text = read_text(path)
    if traces.looks_like_trace(text):
        events = list(traces.read_trace(path, arguments.complaint))
    else:
        events = list(read_events(text, str(path)))
        if arguments.complaint is not None:
            help = "leave it out: in an event file the report of the harm is a message"
            raise InputError("--complaint is for traces, and this is an event file", help, str(path))
        if arguments.registry is None:
            raise InputError("an event file needs a registry", "add --registry with its .duty file", str(path))
    if arguments.registry is None:
        registry = traces.stock_registry()
    else:
        from audita_dsl import compile_registry

        registry = compile_registry(read_text(arguments.registry), str(arguments.registry))
    # A pipe can be read only once.
    sha256 = hashlib.sha256(path.read_bytes() if path.is_file() else text.encode()).hexdigest()
    result = import_events(events, registry, arguments.out, source=path.name, sha256=sha256)
    record, trust = str(arguments.out), str(result.trust_path)
    if arguments.json:
        counts = {"principals": result.principals, "messages": result.messages, "entries": result.entries}
        print(json.dumps({"record": record, "trust": trust} | counts))
    else:
        print(f"Imported {result.messages} messages among {result.principals} principals: {result.entries} entries.")
        print(f"  record      {printable(record)}\n  trust file  {printable(trust)}")
    return 0
