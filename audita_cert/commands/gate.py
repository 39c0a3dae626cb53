"""`audita gate`: decide on actions before they happen."""

import argparse
import signal
from contextlib import suppress

from audita_cert.commands.options import shared
from audita_cert.commands.parsing import Commands, command

PORT = 8742


def register(commands: Commands) -> None:
    parser = command(
        commands,
        "gate",
        _run,
        "run a gate, which allows or refuses proposed actions",
        "It rules on each by the sealed prohibitions, and records the ruling. "
        "Its key must be enrolled, and be among the recorder's readers.",
        examples=["audita gate warden --url http://127.0.0.1:8740 --key warden.key --trust line.trust --accept ID"],
        result=False,
    )
    parser.add_argument("name", metavar="NAME", help="the name under which the gate is enrolled")
    shared(parser, "--url", "--trust", required=True)
    shared(parser, "--key", required=True, help="the gate's private key")
    shared(parser, "--accept", required=True, help="the registry revision that you agree to enforce")
    shared(parser, "--ca", "--host")
    shared(parser, "--port", default=PORT)


def _run(arguments: argparse.Namespace) -> int:
    from audita_cert.client.client import Client
    from audita_cert.gate.decision import Gate
    from audita_cert.gate.remote import GateServer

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
