"""`audita enroll`: admit a principal."""

import argparse

from audita_cert.commands.framework.governing import operator_of
from audita_cert.commands.framework.output import show
from audita_cert.record.signing.governing import enroll_in_known_roles
from audita_cert.record.signing.keys import load_public_key
from audita_check.errors import InputError, quoted


def run(arguments: argparse.Namespace) -> int:
    if (arguments.public is None) != arguments.custodian:
        raise InputError("say who signs for the principal", "give either --public KEY or --custodian")
    key = None if arguments.custodian else load_public_key(arguments.public)
    with operator_of(arguments) as operator:
        revision = enroll_in_known_roles(operator, arguments.principal, arguments.role, key, arguments.organisation)
    headline = f"Enrolled {quoted(arguments.principal)}. It must accept the revision"
    show(arguments, {"principal": arguments.principal, "revision": revision}, [headline, revision])
    return 0
