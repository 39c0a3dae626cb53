"""`audita blame-shift`: others' breaches raised a victim's involvement."""

import argparse

from audita_cert.commands.framework.certifying import certify


def run(arguments: argparse.Namespace) -> int:
    return certify(
        arguments, lambda auditor: auditor.blame_shift(arguments.victim, arguments.coalition), arguments.victim
    )
