"""`audita witness`: a cosigner of checkpoints."""

import argparse
import asyncio
from contextlib import closing

from audita_cert.commands.framework.listening import listen
from audita_cert.record.signing.keys import PrivateKey, load_trust, witness_key
from audita_cert.server.witness import Witness
from audita_check.errors import InputError, Rejected, quoted
from audita_check.record.notes import SIGNER, read_key


def run(arguments: argparse.Namespace) -> int:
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
    listener = listen(arguments)
    with listener.socket, closing(Witness(arguments.state, arguments.name, key, logs)) as witness:
        asyncio.run(witness.run(listener))
    return 0
