"""`audita revise`, `enroll`, `rotate`, `revoke` and `outage`: what the operator of a live log does with its key."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from audita_cert.commands.options import path, period, shared
from audita_cert.commands.output import show
from audita_cert.commands.parsing import Commands, Parser, Run, command
from audita_check.errors import InputError, quoted

if TYPE_CHECKING:
    from audita_cert.client.remote_log import RemoteLog
    from audita_cert.record.signing.signers import Operator


def register(commands: Commands) -> None:
    def add(name: str, run: Run, summary: str, more: str, example: str) -> Parser:
        log = "--url http://127.0.0.1:8740 --key operator.key --trust line.trust"
        parser = command(
            commands, name, run, summary, more, examples=[" ".join(filter(None, ["audita", name, example, log]))]
        )
        group = parser.add_argument_group("the log")
        shared(group, "--url", "--trust", required=True)
        shared(group, "--key", required=True, help="the operator's private key")
        shared(group, "--ca")
        return parser

    more = "The first one begins the log. Agents are refused until their owners accept the new one."
    parser = add("revise", _revise, "seal a revision of the registry in a live log", more, "warehouse.duty")
    parser.add_argument("registry", metavar="REGISTRY", type=path, help="a file in the duty language")
    grace = "for a new log: how long a statement may take to arrive, and a clock may run ahead (default: 10)"
    parser.add_argument("--grace", metavar="SECONDS", type=period, help=grace)

    more, example = "Its duties begin when it accepts the registry.", "amr-7 --role robot --public amr-7.key.pub"
    parser = add("enroll", _enroll, "admit a principal to a live log", more, example)
    parser.add_argument("principal", metavar="PRINCIPAL", help="its name")
    role = "a role in the registry, or @replayer. None can be added later; may be repeated"
    parser.add_argument("--role", metavar="ROLE", action="append", required=True, help=role)
    shared(parser, "--public")
    parser.add_argument("--custodian", action="store_true", help="it has no key, and the operator signs in its name")

    more = "What it signed before stands. This also ends a revocation."
    parser = add("rotate", _rotate, "give a principal a new key", more, "amr-7 --public amr-7-new.key.pub")
    parser.add_argument("principal", metavar="PRINCIPAL", help="its name")
    shared(parser, "--public", required=True)

    parser = add("revoke", _revoke, "withdraw a principal's key", "What it signed before stands.", "amr-7")
    parser.add_argument("principal", metavar="PRINCIPAL", help="its name")

    more = "No finding is then made on an incident whose window holds the mark. It cannot be taken back."
    add("outage", _outage, "mark that statements may have been lost until now", more, "")


@contextmanager
def _log(arguments: argparse.Namespace) -> Iterator["RemoteLog"]:
    from audita_cert.client.remote_log import RemoteLog

    with RemoteLog(arguments.url, arguments.key, arguments.trust, ca=arguments.ca) as log:
        if all(log.key.public != each.public for each in log.trust.operators):
            help = "give the key of the trust file's `operator` line"
            raise InputError("this is not the operator's key", help, str(arguments.key))
        yield log


@contextmanager
def _operator(arguments: argparse.Namespace) -> Iterator["Operator"]:
    from audita_cert.record.signing.signers import Operator

    with _log(arguments) as log:
        yield Operator(log, log.key)


def _revise(arguments: argparse.Namespace) -> int:
    from audita_cert.authoring.sources import compile_file
    from audita_cert.record.write.recorder import DEFAULT_GRACE
    from audita_check.encoding import SECOND

    core = compile_file(arguments.registry).require().core
    with _operator(arguments) as operator:
        if operator.log.standing(None).cursor.seq == 0:
            operator.begin(DEFAULT_GRACE if arguments.grace is None else round(arguments.grace * SECOND))
        elif arguments.grace is not None:
            raise InputError("the grace was fixed when the log began", "leave out --grace")
        # Sealing the same rules again would only stop every agent.
        current = operator.log.revision()
        if current and current.registry.core == core:
            new, id, headline = False, current.id, "This registry is in force already, as the revision"
        else:
            new, id, headline = (
                True,
                operator.revise(core),
                "The registry is in force. Each agent must accept the revision",
            )
    show(arguments, {"revision": id, "new": new}, [headline, id])
    return 0


def _enroll(arguments: argparse.Namespace) -> int:
    from audita_cert.common.values import suggest
    from audita_cert.record.signing.keys import load_public_key
    from audita_check.record.entries import REPLAYER

    if (arguments.public is None) != arguments.custodian:
        raise InputError("say who signs for the principal", "give either --public KEY or --custodian")
    key = None if arguments.custodian else load_public_key(arguments.public)
    with _operator(arguments) as operator:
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


def _rotate(arguments: argparse.Namespace) -> int:
    from audita_cert.record.signing.keys import load_public_key

    key = load_public_key(arguments.public)
    with _operator(arguments) as operator:
        operator.rotate(arguments.principal, key)
    words = f"From now on, only the new key signs for {quoted(arguments.principal)}."
    show(arguments, {"principal": arguments.principal}, [words])
    return 0


def _revoke(arguments: argparse.Namespace) -> int:
    with _operator(arguments) as operator:
        operator.revoke(arguments.principal)
    words = f"From now on, no key signs for {quoted(arguments.principal)}."
    show(arguments, {"principal": arguments.principal}, [words])
    return 0


def _outage(arguments: argparse.Namespace) -> int:
    with _log(arguments) as log:
        log.mark_outage()
    show(arguments, {"marked": True}, ["The outage is marked. If it is not over, mark it again when it is."])
    return 0
