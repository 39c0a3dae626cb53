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
    caveat = (
        "If it has had a key of its own, what the new key signs is a hole in its word, which leaves it undetermined,"
        " until the old key agrees with `audita hand-over`. A key that was revoked cannot agree."
    )
    show(arguments, {"principal": arguments.principal}, [words, caveat])
    return 0
