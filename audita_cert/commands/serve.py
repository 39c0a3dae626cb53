"""`audita serve` and `audita witness`: the two servers."""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audita_cert.service.limits import DEFAULT_RATE, DEFAULT_WAITING, Limits
from audita_check.errors import InputError, Rejected, quoted

if TYPE_CHECKING:
    from audita_cert.service.hosting import Listener

RECORDER_PORT, WITNESS_PORT = 8740, 8741


def seconds(text: str) -> float:
    if not (math.isfinite(value := float(text)) and 0 < value <= 10**7):
        raise ValueError(text)
    return value


def count(text: str) -> int:
    if not 0 < (value := int(text)) < 2**53:
        raise ValueError(text)
    return value


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "serve",
        help="run the recorder of a log, over HTTP",
        description="Run the recorder of a log. It alone holds the log's key, and acknowledges only what is durable.",
        epilog="example: audita serve line.record --new --key recorder.key --trust line.trust --readers readers.txt",
    )
    add = parser.add_argument
    add("record", metavar="RECORD", help="a record file, or a postgresql:// URL")
    add("--key", type=Path, required=True, metavar="FILE", help="the recorder's private key")
    add("--trust", type=Path, metavar="FILE", help="the log's public keys: needed with --new, and to change them")
    add("--new", action="store_true", help="start the log; give this only the first time")
    add("--readers", type=Path, metavar="FILE", help="public keys that may read, one on each line (default: none)")
    add("--witness", action="append", default=[], metavar="URL", help="a witness to ask; may be repeated")
    add("--ca", type=Path, metavar="FILE", help="the certificates that vouch for the witnesses' TLS")
    add("--vault", type=Path, metavar="FILE", help="encrypt fields with the keys in this file, which --new makes")
    add("--seal-every", type=seconds, default=5.0, metavar="SECONDS", help="how often to seal (default: 5)")
    rate = f"statements a second for each key (default: {DEFAULT_RATE})"
    add("--rate", type=count, default=DEFAULT_RATE, metavar="N", help=rate)
    waiting = f"requests held at once (default: {DEFAULT_WAITING})"
    add("--waiting", type=count, default=DEFAULT_WAITING, metavar="N", help=waiting)
    _add_address(parser, RECORDER_PORT)
    parser.set_defaults(run=run_serve)

    parser = commands.add_parser(
        "witness",
        help="cosign logs' checkpoints, so that they cannot fork unseen",
        description="Run a C2SP witness. It cosigns a checkpoint only if that extends the last one that it cosigned.",
        epilog="example: audita witness witness.state --name insurer.example --key witness.key --trust line.trust",
    )
    add = parser.add_argument
    add("state", type=Path, metavar="STATE", help="the file that holds what it last cosigned; made if absent")
    add("--name", required=True, help="its name in trust files")
    add("--key", type=Path, required=True, metavar="FILE", help="its private key")
    add(
        "--trust",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="follow this file's logs; may be repeated",
    )
    add("--log", action="append", default=[], metavar="VKEY", help="follow the log with this C2SP verifier key")
    _add_address(parser, WITNESS_PORT)
    parser.set_defaults(run=run_witness)


def _add_address(parser: argparse.ArgumentParser, port: int) -> None:
    add = parser.add_argument_group("listening").add_argument
    add("--host", default="127.0.0.1", help="the address (default: 127.0.0.1)")
    add("--port", type=int, default=port, help=f"0 picks a free one (default: {port})")
    add("--tls-cert", type=Path, metavar="FILE", help="serve HTTPS with this PEM certificate chain")
    add("--tls-key", type=Path, metavar="FILE", help="the certificate's private key")
    add("--plain-http", action="store_true", help="allow an address beyond loopback without TLS")


def _listen(arguments: argparse.Namespace) -> "Listener":
    try:
        from audita_cert.service.hosting import Address, Listener, log_to_stderr
    except ImportError:
        raise InputError("a server needs aiohttp", "install Audita with the extra `server`") from None

    log_to_stderr()
    return Listener(
        Address(arguments.host, arguments.port, arguments.tls_cert, arguments.tls_key, arguments.plain_http)
    )


def run_serve(arguments: argparse.Namespace) -> int:
    import asyncio

    from audita_cert.record.keys import PrivateKey, load_trust
    from audita_cert.record.recorder import Recorder
    from audita_cert.service.credentials import Readers
    from audita_cert.service.setup import prepare
    from audita_cert.service.witness_link import WitnessLink

    key, readers = PrivateKey.load(arguments.key), Readers(arguments.readers)
    trust = load_trust(arguments.trust) if arguments.trust else None
    witnesses = [WitnessLink(url, arguments.ca) for url in arguments.witness]
    with (listener := _listen(arguments)).socket:
        from audita_cert.service.server import Service

        prepare(arguments.record, key, trust, len(witnesses), new=arguments.new, vault=arguments.vault)
        with Recorder(arguments.record, key, vault=arguments.vault) as recorder:
            limits = Limits(arguments.rate, arguments.waiting)
            asyncio.run(Service(recorder, key, readers, witnesses, arguments.seal_every, limits).run(listener))
    return 0


def run_witness(arguments: argparse.Namespace) -> int:
    import asyncio
    from contextlib import closing

    from audita_cert.record.keys import PrivateKey, load_trust, witness_key
    from audita_check.notes import SIGNER, read_key

    key, trusts = PrivateKey.load(arguments.key), [load_trust(path) for path in arguments.trust]
    own = witness_key(arguments.name, key.public)
    for path, trust in zip(arguments.trust, trusts, strict=True):
        if other := next((k for k in trust.witnesses if (k.name == own.name) != (k.public == own.public)), None):
            message = f"the name and the key do not go together as they do for the witness {quoted(other.name)}"
            raise InputError(message, "check --name and --key", str(path))
    try:
        logs = [*map(read_key, arguments.log), *(each for trust in trusts for each in trust.recorders)]
    except Rejected as fault:
        raise InputError(fault.reason, "copy it from the log's `recorder` line") from None
    if not logs or any(each.type != SIGNER for each in logs):
        raise InputError("the witness needs the key of a log to follow", "give --trust FILE or --log VKEY")
    with (listener := _listen(arguments)).socket:
        from audita_cert.service.witness import Witness

        with closing(Witness(arguments.state, arguments.name, key, logs)) as witness:
            asyncio.run(witness.run(listener))
    return 0
