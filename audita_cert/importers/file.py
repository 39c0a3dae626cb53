"""A user's file becomes a record, whether it holds events or a trace."""

import hashlib
from pathlib import Path

from audita_cert.common.files import decode_text, read_bytes, read_text
from audita_cert.importers import traces
from audita_cert.importers.events import read_events
from audita_cert.importers.traces import keying
from audita_cert.importers.writer import Imported, ReplayKeys, import_events
from audita_check.encoding import Json
from audita_check.errors import InputError


def import_file(
    file: Path, out: Path, duties: Path | None, complaint: str | None, keys: ReplayKeys | None = None
) -> Imported:
    """Only a trace can do without a file of `duties`, and only a trace takes a `complaint`."""
    data, source = read_bytes(file), str(file)
    warnings: list[str] = []
    hidden, timed = None, True
    if traces.is_trace(data, expected=complaint is not None):
        events, registry, warnings, timed = traces.read_trace(data, source, complaint, duties and compiled(duties))
        hidden = keying.keyed(events, registry)
    else:
        events = list(read_events(decode_text(data, source), source))
        if complaint is not None:
            help = "leave it out: in an event file the report of the harm is a message"
            raise InputError("--complaint is for traces, and this is an event file", help, source)
        if duties is None:
            raise InputError("an event file needs a registry", "add --registry with its .duty file", source)
        registry = compiled(duties)
    sha256, keyed = hashlib.sha256(data).hexdigest(), keying.FIELDS if hidden else ()
    del data  # A long log needs the room.
    imported = import_events(
        hidden or events, registry, out, source=file.name, sha256=sha256, keys=keys, keyed=keyed, untimed=not timed
    )
    return imported._replace(warnings=warnings)


def compiled(duties: Path) -> Json:
    from audita_dsl import compile_registry  # The compiler is slow to load.

    return compile_registry(read_text(duties), str(duties))
