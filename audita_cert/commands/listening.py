"""Where the recorder and the witness listen."""

import argparse
from typing import TYPE_CHECKING

from audita_cert.commands.options import path, shared
from audita_cert.commands.parsing import Parser
from audita_check.errors import InputError

if TYPE_CHECKING:
    from audita_cert.server.hosting import Listener


def add_address(parser: Parser, port: int) -> None:
    group = parser.add_argument_group("listening")
    shared(group, "--host")
    shared(group, "--port", default=port)
    group.add_argument("--tls-cert", metavar="FILE", type=path, help="serve HTTPS with this PEM certificate chain")
    group.add_argument("--tls-key", metavar="FILE", type=path, help="the certificate's private key")
    group.add_argument("--plain-http", action="store_true", help="allow an address beyond loopback without TLS")


def listen(arguments: argparse.Namespace) -> "Listener":
    try:
        from audita_cert.server.hosting import Address, Listener, log_to_stderr
    except ImportError:
        raise InputError("a server needs aiohttp", "run `pip install 'audita-cert[server]'`") from None

    log_to_stderr()
    return Listener(
        Address(arguments.host, arguments.port, arguments.tls_cert, arguments.tls_key, arguments.plain_http)
    )
