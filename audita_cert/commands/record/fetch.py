"""`audita fetch`: a verified copy of a log."""

import argparse

from audita_cert.commands.framework.copying import open_source, show_copied, show_fork
from audita_cert.commands.framework.output import note
from audita_cert.record.copies.replica import Forked, open_replica
from audita_cert.record.signing.keys import load_trust
from audita_check.errors import InputError


def run(arguments: argparse.Namespace) -> int:
    trust = load_trust(arguments.trust)
    with open_source(arguments, trust) as source:
        latest, witnessed = source.checkpoints()
        if latest is None:
            help = "check the trust file; a new log begins with `audita revise`, and --seal seals it at once"
            raise InputError("there is no checkpoint that a trusted recorder signed", help, source.where)
        try:
            with open_replica(arguments.out, trust) as replica:
                signed = latest if arguments.unwitnessed else witnessed or latest
                replica.compare(source, latest)
                if len(replica.open(source, signed).cosigned) < trust.quorum and not arguments.unwitnessed:
                    message = f"no checkpoint has the {trust.quorum} cosignature(s) that your trust file asks for"
                    raise InputError(message, "wait for the witnesses, or give --unwitnessed", source.where)
                result = replica.advance(source, signed, fields=not arguments.without_fields)
        except Forked as fork:
            return show_fork(arguments, fork)
    if signed.partition("\n\n")[0] != latest.partition("\n\n")[0]:
        note("Later entries are sealed and not yet cosigned, so they are left out.")
    headline = f"Copied {result.added} entries. The checkpoint seals {result.size}."
    return show_copied(arguments, headline, result)
