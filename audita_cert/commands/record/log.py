"""`audita log`: the entries that a record holds."""

import argparse
import json

from audita_cert.commands.framework.output import note
from audita_cert.record.read.listing import entry_line, select_entries
from audita_cert.record.read.record import Record


def run(arguments: argparse.Namespace) -> int:
    """A log can be larger than memory, so each entry is printed as it is read."""
    wanted = {key: getattr(arguments, key) for key in ("kind", "author") if getattr(arguments, key) is not None}
    listed = 0
    with Record(arguments.record, vault=arguments.vault) as record:
        opening = f'{{"log": {json.dumps(record.origin)}, "size": {record.size}, "entries": ['
        for item in select_entries(record, arguments.first, arguments.to, arguments.last, wanted):
            print(("," if listed else opening) + json.dumps(item) if arguments.json else entry_line(item))
            listed += 1
    if arguments.json:
        print("]}" if listed else f"{opening}]}}")
    elif not listed:
        note(f"None of the {record.size} sealed entries matches.")
    return 0
