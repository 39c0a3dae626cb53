"""`audita tap`: record what passes through an MQTT broker."""

import argparse
import math
import signal
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audita_cert.commands.options import path, shared, whole
from audita_cert.commands.output import note, show, warn
from audita_cert.commands.parsing import Commands, command
from audita_cert.common.files import read_text, staged
from audita_check.errors import InputError

if TYPE_CHECKING:
    from audita_cert.adapters.mqtt.mapping import TapMapping
    from audita_cert.adapters.mqtt.subscriber import Subscriber
    from audita_cert.adapters.mqtt.tap import Tap
    from audita_cert.record.write.recorder import Recorder


SEAL_SECONDS = 5


def register(commands: Commands) -> None:
    parser = command(
        commands,
        "tap",
        _run,
        "record an MQTT broker's traffic, without touching it",
        "It runs until it is stopped, and never publishes. "
        "The custodian signs in the publishers' names, and each verdict says so.",
        examples=[
            "audita tap fleet.toml --broker mqtt://127.0.0.1:1883 --registry fleet.duty --out fleet.record",
            "audita tap fleet.toml --broker mqtts://broker.example --url http://127.0.0.1:8740"
            " --key operator.key --trust line.trust --accept ID",
        ],
        no="a message was lost",
    )
    option = parser.add_argument
    option("mapping", metavar="MAPPING", type=path, help="a TOML file that says which topics are which kinds")
    option("--broker", metavar="URL", required=True, help="mqtt://HOST:PORT, or mqtts:// for TLS")
    option("--broker-ca", metavar="FILE", type=path, help="the certificates that vouch for the broker's TLS")
    option("--user", metavar="NAME", help="the tap's account at the broker")
    option("--password-file", metavar="FILE", type=path, help="its password, on the first line")
    option("--session", metavar="NAME", help="have the broker keep messages while the tap is away")
    option("--count", metavar="N", type=whole, help="stop after this many messages")
    own = parser.add_argument_group("into a new record")
    shared(own, "--registry")
    shared(own, "--out", metavar="RECORD", required=False, help="a new file; it also writes RECORD.trust")
    live = parser.add_argument_group("or into a running recorder")
    shared(live, "--url", "--trust", "--ca")
    shared(live, "--key", help="the operator's private key")
    shared(live, "--accept", help="the registry revision to accept in the publishers' names")


def _run(arguments: argparse.Namespace) -> int:
    from audita_cert.adapters.mqtt.mapping import read_mapping
    from audita_cert.adapters.mqtt.subscriber import Broker, Subscriber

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
        _listen(subscriber, tap, own, math.inf if arguments.count is None else arguments.count)
    totals = {key: tap.counts[key] for key in ("recorded", "lost", "unmapped", "unresolved", "unknown_fields")}
    words = ", ".join(f"{total} {key.replace('_', ' ')}" for key, total in totals.items())
    show(arguments, totals, [f"Messages: {words}."])
    return 1 if totals["lost"] else 0


def _compiled(file: Path, mapping: "TapMapping") -> Any:
    from audita_check.registry.declarations import read_registry
    from audita_dsl import compile_registry

    core = compile_registry(read_text(file), str(file))
    mapping.check(read_registry(core))
    return core


def _new_record(
    arguments: argparse.Namespace, mapping: "TapMapping", registry: Any, stack: ExitStack
) -> tuple["Recorder", "Tap"]:
    """As with an import, the keys last only as long as the command."""
    import secrets

    from audita_cert.adapters.mqtt.tap import Tap
    from audita_cert.record.signing.keys import PrivateKey, trust_text
    from audita_cert.record.signing.signers import Operator
    from audita_cert.record.write.recorder import Recorder

    key, terms = PrivateKey(), {"source": arguments.broker, "mapping": mapping.digest}
    with staged(Path(f"{arguments.out}.trust"), replace=False) as draft:
        log = Recorder.create(arguments.out, f"tap/{secrets.token_hex(8)}", PrivateKey(), key, imported=terms)
        stack.enter_context(log)
        draft.write_bytes(trust_text(log.trust).encode())
    stack.callback(log.seal)
    log.watch_for_outages()
    return log, Tap(log, key, mapping, Operator(log, key).revise(registry), partial=True, warn=warn)


def _live(arguments: argparse.Namespace, mapping: "TapMapping") -> "Tap":
    from audita_cert.adapters.mqtt.tap import Tap
    from audita_cert.client.remote_log import RemoteLog

    log = RemoteLog(arguments.url, arguments.key, arguments.trust, ca=arguments.ca)
    return Tap(log, log.key, mapping, arguments.accept, warn=warn)


def _listen(subscriber: "Subscriber", tap: "Tap", own: "Recorder | None", most: float) -> None:
    """A signal ends the loop between two messages, never inside one."""
    stops: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: stops.append(number))
    note(f"listening to {subscriber.url}")
    sealed = time.monotonic()
    while not stops and tap.heard < most:
        try:
            subscriber.poll(tap.hear)
        except InputError:
            with suppress(InputError):  # It may be the recorder that was lost.
                tap.log.mark_outage()
            raise
        if own and time.monotonic() - sealed >= SEAL_SECONDS:
            own.seal()
            sealed = time.monotonic()
