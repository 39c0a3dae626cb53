"""`audita exonerate`: one principal is not culpable."""

import argparse

from audita_cert.commands.framework.certifying import certify


def run(arguments: argparse.Namespace) -> int:
    return certify(arguments, lambda auditor: auditor.exoneration(arguments.principal), arguments.principal)
