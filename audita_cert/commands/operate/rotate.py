"""`audita rotate`: give a principal a new key."""

import argparse

from audita_cert.commands.framework.governing import operator_of
from audita_cert.commands.framework.output import show
from audita_cert.record.signing.keys import load_public_key
from audita_check.errors import quoted


def run(arguments: argparse.Namespace) -> int:
    key = load_public_key(arguments.public)
    with operator_of(arguments) as operator:
        operator.rotate(arguments.principal, key)
    words = f"From now on, only the new key signs for {quoted(arguments.principal)}."
    show(arguments, {"principal": arguments.principal}, [words])
    return 0
