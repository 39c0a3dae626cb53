"""`audita gate`: decide on actions before they happen."""

import argparse

from audita_cert.client.client import Client
from audita_cert.gate.decision import Gate
from audita_cert.gate.server import serve
from audita_cert.server.hosting import Address, Listener, log_to_stderr


def run(arguments: argparse.Namespace) -> int:
    log_to_stderr()
    # Plain HTTP is allowed on any address, since a gate takes no credential and signs its answers.
    listener = Listener(Address(arguments.host, arguments.port, plain_http=True))
    signer = arguments.name, arguments.key, arguments.trust
    options = {"accept": arguments.accept, "journal": arguments.journal, "ca": arguments.ca}
    with listener.socket, Client(arguments.url, *signer, **options) as client:
        serve(Gate(client, client.log.trust), listener)
    return 0
