"""`audita spans`: take one trace out of the spans that a recorder has kept."""

import argparse

from audita_cert.adapters.spans import extract
from audita_cert.commands.framework.output import counted, show, typed
from audita_cert.record.read.record import Record
from audita_check.files import load_trust


def run(arguments: argparse.Namespace) -> int:
    trust = load_trust(arguments.trust) if arguments.trust else None
    with Record(arguments.record, trust, vault=arguments.vault) as record:
        found = extract(record, arguments.id, arguments.out)
    complaint = "final" if arguments.id.lower() == found.trace else arguments.id
    next = typed("audita", "import", arguments.out, "--complaint", complaint, "--out", "incident.record")
    lines = [
        f"Wrote {counted(found.spans, 'span')} of the trace {found.trace}, as they were sealed. Next:",
        f"  {next}",
    ]
    show(arguments, found._asdict(), lines)
    return 0
