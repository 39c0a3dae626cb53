"""`audita witness`: a cosigner of checkpoints."""

import argparse
import asyncio
from contextlib import closing

from audita_cert.commands.framework.listening import listen
from audita_cert.record.signing.keys import PrivateKey, witness_key
from audita_cert.server.witness import Witness, logs_to_follow
from audita_check.files import load_trust


def run(arguments: argparse.Namespace) -> int:
    key, trusts = PrivateKey.load(arguments.key), {str(file): load_trust(file) for file in arguments.trust}
    logs = logs_to_follow(witness_key(arguments.name, key.public), trusts, arguments.log)
    listener = listen(arguments)
    with listener.socket, closing(Witness(arguments.state, arguments.name, key, logs)) as witness:
        asyncio.run(witness.run(listener))
    return 0
