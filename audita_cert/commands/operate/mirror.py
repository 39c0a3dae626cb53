"""`audita mirror`: a verified replica that follows a log."""

import argparse
import signal
import sys
import threading

from audita_cert.commands.framework.copying import open_source, show_copied, show_fork
from audita_cert.record.copies.mirror import mirror
from audita_cert.record.copies.replica import Copied, Forked
from audita_check.errors import InputError
from audita_check.files import load_trust


def run(arguments: argparse.Namespace) -> int:
    def on_growth(copied: Copied) -> None:
        show_copied(arguments, f"Mirrored {copied.added} more entries, {copied.size} in all.", copied)

    def on_trouble(error: InputError) -> None:
        print(error.describe(), file=sys.stderr, flush=True)

    trust, stop = load_trust(arguments.trust), threading.Event()
    with open_source(arguments, trust) as source:
        source.checkpoints()  # A wrong URL or key is an error now. Later, the mirror waits for the source to return.
        signal.signal(signal.SIGTERM, lambda *_: stop.set())
        try:
            sound = mirror(
                source,
                arguments.out,
                trust,
                fields=not arguments.without_fields,
                every=arguments.every,
                stop=stop,
                on_growth=on_growth,
                on_trouble=on_trouble,
            )
        except Forked as fork:
            return show_fork(arguments, fork)
    return 0 if sound else 1
