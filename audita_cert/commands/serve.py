"""`audita serve`: the recorder, as a process of its own."""

import argparse

from audita_cert.client.limits import DEFAULT_RATE, DEFAULT_WAITING, Limits
from audita_cert.commands.listening import add_address, listen
from audita_cert.commands.options import STORED, count, location, path, period, shared
from audita_cert.commands.parsing import Commands, command

PORT = 8740


def register(commands: Commands) -> None:
    parser = command(
        commands,
        "serve",
        _run,
        "run the recorder of a log, over HTTP",
        "It alone holds the log's key, and acknowledges only what is durable.",
        examples=["audita serve line.record --new --key recorder.key --trust line.trust --readers readers.txt"],
        result=False,
    )
    option = parser.add_argument
    option("record", metavar="RECORD", type=location, help=STORED)
    shared(parser, "--key", required=True, help="the recorder's private key")
    shared(parser, "--trust", help="the log's public keys: needed with --new, and to change them")
    option("--new", action="store_true", help="start the log; give this only the first time")
    option("--readers", metavar="FILE", type=path, help="public keys that may read, one on each line (default: none)")
    option(
        "--witness-url",
        metavar="URL",
        action="append",
        default=[],
        help="a witness to ask; may be repeated",
    )
    shared(parser, "--ca", help="the certificates that vouch for the witnesses' TLS")
    shared(parser, "--vault", help="encrypt fields with the keys in this file, which --new makes")
    often = "how often to seal (default: 5; sooner if the log's grace needs it)"
    option("--seal-every", metavar="SECONDS", type=period, default=5.0, help=often)
    rate = f"statements a second for each key (default: {DEFAULT_RATE})"
    option("--rate", metavar="N", type=count, default=DEFAULT_RATE, help=rate)
    waiting = f"requests held at once (default: {DEFAULT_WAITING})"
    option("--waiting", metavar="N", type=count, default=DEFAULT_WAITING, help=waiting)
    add_address(parser, PORT)


def _run(arguments: argparse.Namespace) -> int:
    import asyncio

    from audita_cert.client.credentials import Readers
    from audita_cert.record.signing.keys import PrivateKey, load_trust
    from audita_cert.record.write.recorder import Recorder
    from audita_cert.server.setup import prepare
    from audita_cert.server.witness_client import WitnessLink

    key, readers = PrivateKey.load(arguments.key), Readers(arguments.readers)
    trust = load_trust(arguments.trust) if arguments.trust else None
    witnesses = [WitnessLink(url, arguments.ca) for url in arguments.witness_url]
    with (listener := listen(arguments)).socket:
        from audita_cert.server.routes import Service

        prepare(arguments.record, key, trust, len(witnesses), new=arguments.new, vault=arguments.vault)
        with Recorder(arguments.record, key, vault=arguments.vault) as recorder:
            limits = Limits(arguments.rate, arguments.waiting)
            asyncio.run(Service(recorder, key, readers, witnesses, arguments.seal_every, limits).run(listener))
    return 0
