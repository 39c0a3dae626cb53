"""`audita fetch`: a verified copy of a log."""

import argparse

from audita_cert.commands.framework.copying import open_source, show_copied, show_fork
from audita_cert.commands.framework.output import note
from audita_cert.record.copies.mirror import fetch
from audita_cert.record.copies.replica import Forked
from audita_check.files import load_trust


def run(arguments: argparse.Namespace) -> int:
    trust = load_trust(arguments.trust)
    with open_source(arguments, trust) as source:
        try:
            copied, behind = fetch(
                source, arguments.out, trust, unwitnessed=arguments.unwitnessed, fields=not arguments.without_fields
            )
        except Forked as fork:
            return show_fork(arguments, fork)
    if behind:
        note("Later entries are sealed and not yet cosigned, so they are left out.")
    show_copied(arguments, f"Copied {copied.added} entries. The checkpoint seals {copied.size}.", copied)
    return int(copied.faulty)
