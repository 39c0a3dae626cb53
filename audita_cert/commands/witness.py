"""`audita witness`: a cosigner of checkpoints."""

import argparse
from contextlib import closing

from audita_cert.commands.listening import add_address, listen
from audita_cert.commands.options import path, shared
from audita_cert.commands.parsing import Commands, command
from audita_check.errors import InputError, Rejected, quoted

PORT = 8741


def register(commands: Commands) -> None:
    parser = command(
        commands,
        "witness",
        _run,
        "cosign a log's checkpoints, so that it cannot fork unseen",
        "It speaks C2SP tlog-witness, and cosigns a checkpoint only if that extends the last one that it cosigned.",
        examples=["audita witness witness.state --name insurer.example --key witness.key --trust line.trust"],
        result=False,
    )
    option = parser.add_argument
    option("state", metavar="STATE", type=path, help="the file that holds what it last cosigned; made if absent")
    option("--name", metavar="NAME", required=True, help="its name in trust files")
    shared(parser, "--key", required=True, help="its private key")
    shared(parser, "--trust", action="append", default=[], help="follow this file's logs; may be repeated")
    follow = "follow the log with this C2SP verifier key; may be repeated"
    option("--log", metavar="VKEY", action="append", default=[], help=follow)
    add_address(parser, PORT)


def _run(arguments: argparse.Namespace) -> int:
    import asyncio

    from audita_cert.record.signing.keys import PrivateKey, load_trust, witness_key
    from audita_check.record.notes import SIGNER, read_key

    key, trusts = PrivateKey.load(arguments.key), [load_trust(file) for file in arguments.trust]
    own = witness_key(arguments.name, key.public)
    for file, trust in zip(arguments.trust, trusts, strict=True):
        if other := next((k for k in trust.witnesses if (k.name == own.name) != (k.public == own.public)), None):
            message = f"the name and the key do not go together as they do for the witness {quoted(other.name)}"
            raise InputError(message, "check --name and --key", str(file))
    try:
        logs = [*map(read_key, arguments.log), *(each for trust in trusts for each in trust.recorders)]
    except Rejected as fault:
        raise InputError(fault.reason, "copy it from the log's `recorder` line") from None
    if not logs or any(each.type != SIGNER for each in logs):
        raise InputError("the witness needs the key of a log to follow", "give --trust FILE or --log VKEY")
    with (listener := listen(arguments)).socket:
        from audita_cert.server.witness import Witness

        with closing(Witness(arguments.state, arguments.name, key, logs)) as witness:
            asyncio.run(witness.run(listener))
    return 0
