"""Where the recorder and the witness listen."""

import argparse

from audita_cert.server.hosting import Address, Listener, log_to_stderr


def listen(arguments: argparse.Namespace) -> Listener:
    log_to_stderr()
    return Listener(
        Address(arguments.host, arguments.port, arguments.tls_cert, arguments.tls_key, arguments.plain_http)
    )
