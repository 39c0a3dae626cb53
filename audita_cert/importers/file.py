"""A user's file becomes a record, whether it holds events or a trace."""

import hashlib
from pathlib import Path

from audita_cert.common.files import read_text
from audita_cert.importers import traces
from audita_cert.importers.events import read_events
from audita_cert.importers.writer import Imported, import_events
from audita_check.errors import InputError


def import_file(file: Path, out: Path, duties: Path | None, complaint: str | None) -> Imported:
    """Only a trace can do without a file of `duties`, and only a trace takes a `complaint`."""
    text = read_text(file)
    if traces.looks_like_trace(text):
        events = list(traces.read_trace(file, complaint))
    else:
        events = list(read_events(text, str(file)))
        if complaint is not None:
            help = "leave it out: in an event file the report of the harm is a message"
            raise InputError("--complaint is for traces, and this is an event file", help, str(file))
        if duties is None:
            raise InputError("an event file needs a registry", "add --registry with its .duty file", str(file))
    if duties is None:
        registry = traces.stock_registry()
    else:
        from audita_dsl import compile_registry  # The compiler is slow to load, and a stock registry needs none.

        registry = compile_registry(read_text(duties), str(duties))
    # A pipe can be read only once.
    sha256 = hashlib.sha256(file.read_bytes() if file.is_file() else text.encode()).hexdigest()
    return import_events(events, registry, out, source=file.name, sha256=sha256)
