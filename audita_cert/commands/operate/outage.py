"""`audita outage`: mark that statements may have been held up."""

import argparse

from audita_cert.commands.framework.governing import connect
from audita_cert.commands.framework.output import show


def run(arguments: argparse.Namespace) -> int:
    with connect(arguments) as log:
        log.mark_outage()
    show(arguments, {"marked": True}, ["The outage is marked."])
    return 0
