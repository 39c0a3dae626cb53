"""`audita enroll`: admit a principal."""

import argparse

from audita_cert.commands.framework.governing import operator_of
from audita_cert.commands.framework.output import show
from audita_cert.common.spelling import suggest
from audita_cert.record.signing.keys import load_public_key
from audita_check.errors import InputError, quoted
from audita_check.record.entries import REPLAYER


def run(arguments: argparse.Namespace) -> int:
    if (arguments.public is None) != arguments.custodian:
        raise InputError("say who signs for the principal", "give either --public KEY or --custodian")
    key = None if arguments.custodian else load_public_key(arguments.public)
    with operator_of(arguments) as operator:
        if (revision := operator.log.revision()) is None:
            raise InputError("the log has no registry yet", "seal one with `audita revise`")
        for role in arguments.role:
            if role not in (*revision.registry.roles, REPLAYER):
                help = suggest(role, revision.registry.roles, "roles")
                raise InputError(f"the registry in force has no role {quoted(role)}", help)
        operator.enroll(arguments.principal, arguments.role, key)
    headline = f"Enrolled {quoted(arguments.principal)}. It must accept the revision"
    show(arguments, {"principal": arguments.principal, "revision": revision.id}, [headline, revision.id])
    return 0
