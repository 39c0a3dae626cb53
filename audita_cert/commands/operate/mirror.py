"""`audita mirror`: a verified replica that follows a log."""

import argparse
import signal
import sys
import threading

from audita_cert.commands.framework.copying import open_source, show_copied, show_fork
from audita_cert.record.copies.replica import Forked, Unproven, open_replica
from audita_cert.record.signing.keys import load_trust
from audita_check.errors import InputError


def run(arguments: argparse.Namespace) -> int:
    trust, stop, status = load_trust(arguments.trust), threading.Event(), 0
    with open_source(arguments, trust) as source:
        source.checkpoints()  # A wrong URL or key is an error now. Later, the mirror waits for the source to return.
        with open_replica(arguments.out, trust):
            signal.signal(signal.SIGTERM, lambda *_: stop.set())
        with open_replica(arguments.out, trust) as replica:
            seen, trouble = set[str | None](), ""
            while not stop.is_set():
                try:
                    latest, witnessed = source.checkpoints()
                    if latest and latest not in seen:
                        replica.compare(source, latest)
                    for signed in dict.fromkeys(
                        signed for signed in (witnessed, latest) if signed and signed not in seen
                    ):
                        result = replica.advance(source, signed, fields=not arguments.without_fields)
                        if result.added:
                            headline = f"Mirrored {result.added} more entries, {result.size} in all."
                            status |= show_copied(arguments, headline, result)
                    seen, trouble = {latest, witnessed}, ""
                except Forked as fork:
                    return show_fork(arguments, fork)
                except InputError as error:
                    status |= isinstance(error, Unproven)
                    if str(error) != trouble:
                        print(error.describe(), file=sys.stderr, flush=True)
                    trouble = str(error)
                stop.wait(arguments.every)
    return status
