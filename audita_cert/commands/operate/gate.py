"""`audita gate`: decide on actions before they happen."""

import argparse
import signal
from contextlib import suppress

from audita_cert.client.client import Client
from audita_cert.gate.decision import Gate
from audita_cert.gate.remote import GateServer


def run(arguments: argparse.Namespace) -> int:
    signer = arguments.name, arguments.key, arguments.trust
    with (
        Client(arguments.url, *signer, accept=arguments.accept, ca=arguments.ca) as client,
        GateServer(Gate(client, client.log.trust), arguments.host, arguments.port) as server,
        suppress(KeyboardInterrupt),
    ):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        print(f"listening on {server.url}", flush=True)
        server.serve_forever()
    return 0
