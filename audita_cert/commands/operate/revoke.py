"""`audita revoke`: withdraw a principal's key."""

import argparse

from audita_cert.commands.framework.governing import operator_of
from audita_cert.commands.framework.output import show
from audita_check.errors import quoted


def run(arguments: argparse.Namespace) -> int:
    with operator_of(arguments) as operator:
        operator.revoke(arguments.principal)
    words = f"From now on, no key signs for {quoted(arguments.principal)}."
    show(arguments, {"principal": arguments.principal}, [words])
    return 0
