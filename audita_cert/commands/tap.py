"""`audita tap`: record what passes through an MQTT broker."""

import argparse
import json
import math
import signal
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audita_cert.files import read_text
from audita_check.errors import InputError, printable

if TYPE_CHECKING:
    from audita_cert.adapters.mapping import TapMapping
    from audita_cert.adapters.mqtt import Subscriber
    from audita_cert.adapters.tap import Tap
    from audita_cert.record.recorder import Recorder

EXAMPLE = """examples:
  audita tap fleet.toml --broker mqtt://127.0.0.1:1883 --registry fleet.duty --out fleet.record
  audita tap fleet.toml --broker mqtts://broker.example --url URL --key operator.key --trust trust --accept ID"""
SEAL_SECONDS = 5


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "tap",
        help="record an MQTT broker's traffic, without touching it",
        description="Subscribe to an MQTT broker and record what it carries, until stopped. It never publishes.\n"
        "The custodian signs in the publishers' names, and each verdict says so. Exits 1 if a message was lost.",
        epilog=EXAMPLE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("mapping", metavar="MAPPING.toml", type=Path, help="which topics are which kinds")
    parser.add_argument("--broker", metavar="URL", required=True, help="mqtt://HOST:PORT, or mqtts:// for TLS")
    parser.add_argument("--broker-ca", metavar="FILE", type=Path, help="the certificates that vouch for its TLS")
    parser.add_argument("--user", metavar="NAME", help="the tap's account at the broker")
    parser.add_argument("--password-file", metavar="FILE", type=Path, help="its password, on the first line")
    parser.add_argument("--session", metavar="NAME", help="have the broker keep messages while the tap is away")
    parser.add_argument("--count", metavar="N", type=int, default=math.inf, help="stop after this many messages")
    parser.add_argument("--json", action="store_true", help="print the totals as JSON")
    own = parser.add_argument_group("into a new record")
    own.add_argument("--registry", metavar="R.duty", type=Path)
    own.add_argument("--out", metavar="RECORD", type=Path, help="also writes RECORD.trust")
    live = parser.add_argument_group("or into a running recorder")
    live.add_argument("--url", help="the recorder")
    live.add_argument("--key", metavar="FILE", type=Path, help="the operator's private key")
    live.add_argument("--trust", metavar="FILE", type=Path)
    live.add_argument("--ca", metavar="FILE", type=Path, help="the certificates that vouch for the recorder's TLS")
    live.add_argument("--accept", metavar="ID", help="the registry revision to accept in the publishers' names")
    parser.set_defaults(run=run_tap)


def run_tap(arguments: argparse.Namespace) -> int:
    from audita_cert.adapters.mapping import read_mapping
    from audita_cert.adapters.mqtt import Broker, Subscriber

    given = {name for name in ("registry", "out", "url", "key", "trust", "accept") if getattr(arguments, name)}
    if given not in ({"registry", "out"}, {"url", "key", "trust", "accept"}):
        help = "give --registry and --out, or else --url, --key, --trust and --accept"
        raise InputError("it is not clear where to record", help)
    mapping = read_mapping(arguments.mapping)
    registry = _compiled(arguments.registry, mapping) if arguments.registry else None
    password = read_text(arguments.password_file).partition("\n")[0] if arguments.password_file else None
    broker = Broker(arguments.broker, arguments.user, password, arguments.broker_ca, arguments.session)
    with ExitStack() as stack:
        subscriber = stack.enter_context(closing(Subscriber(broker, dict.fromkeys(r.filter for r in mapping.routes))))
        subscriber.wait_until_ready()  # No file is made for a broker that will not have us.
        own, tap = _new_record(arguments, mapping, registry, stack) if registry else (None, _live(arguments, mapping))
        _listen(subscriber, tap, own, arguments.count)
    totals = {key: tap.counts[key] for key in ("recorded", "lost", "unmapped", "unresolved", "unknown_fields")}
    words = ", ".join(f"{count} {key.replace('_', ' ')}" for key, count in totals.items())
    print(json.dumps(totals) if arguments.json else f"Messages: {words}.")
    return 1 if totals["lost"] else 0


def _warn(text: str) -> None:
    print(f"warning: {printable(text)}", file=sys.stderr, flush=True)


def _compiled(path: Path, mapping: "TapMapping") -> Any:
    from audita_check.registry import read_registry
    from audita_dsl import compile_registry

    core = compile_registry(read_text(path), str(path))
    mapping.check(read_registry(core))
    return core


def _new_record(
    arguments: argparse.Namespace, mapping: "TapMapping", registry: Any, stack: ExitStack
) -> tuple["Recorder", "Tap"]:
    """As with an import, the keys last only as long as the command."""
    import secrets

    from audita_cert.adapters.tap import Tap
    from audita_cert.files import staged
    from audita_cert.record.clients import Operator
    from audita_cert.record.keys import PrivateKey, trust_text
    from audita_cert.record.recorder import Recorder

    key, terms = PrivateKey(), {"source": arguments.broker, "mapping": mapping.digest}
    with staged(Path(f"{arguments.out}.trust"), replace=False) as draft:
        log = Recorder.create(arguments.out, f"tap/{secrets.token_hex(8)}", PrivateKey(), key, imported=terms)
        stack.enter_context(log)
        draft.write_bytes(trust_text(log.trust).encode())
    stack.callback(log.seal)
    return log, Tap(log, key, mapping, Operator(log, key).revise(registry), partial=True, warn=_warn)


def _live(arguments: argparse.Namespace, mapping: "TapMapping") -> "Tap":
    from audita_cert.adapters.tap import Tap
    from audita_cert.service.remote import RemoteLog

    log = RemoteLog(arguments.url, arguments.key, arguments.trust, ca=arguments.ca)
    return Tap(log, log.key, mapping, arguments.accept, warn=_warn)


def _listen(subscriber: "Subscriber", tap: "Tap", own: "Recorder | None", most: float) -> None:
    """A signal ends the loop between two messages, never inside one."""
    stops: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: stops.append(number))
    print(f"listening to {printable(subscriber.url)}", file=sys.stderr, flush=True)
    sealed = time.monotonic()
    while not stops and tap.heard < most:
        subscriber.poll(tap.hear)
        if own and time.monotonic() - sealed >= SEAL_SECONDS:
            own.seal()
            sealed = time.monotonic()
