"""`audita tap`: record what passes through an MQTT broker."""

import argparse
import math
import secrets
import signal
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from audita_cert.adapters.mqtt.mapping import TapMapping, read_mapping
from audita_cert.adapters.mqtt.subscriber import Broker, Subscriber
from audita_cert.adapters.mqtt.tap import Tap
from audita_cert.client.remote_log import RemoteLog
from audita_cert.commands.framework.output import note, show, warn
from audita_cert.common.files import read_text, staged
from audita_cert.record.signing.keys import PrivateKey, trust_text
from audita_cert.record.signing.signers import Operator
from audita_cert.record.write.recorder import Recorder
from audita_check.errors import InputError
from audita_check.registry.declarations import read_registry
from audita_dsl import compile_registry

SEAL_SECONDS = 5


def run(arguments: argparse.Namespace) -> int:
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


def _compiled(file: Path, mapping: TapMapping) -> Any:
    core = compile_registry(read_text(file), str(file))
    mapping.check(read_registry(core))
    return core


def _new_record(
    arguments: argparse.Namespace, mapping: TapMapping, registry: Any, stack: ExitStack
) -> tuple[Recorder, Tap]:
    """As with an import, the keys last only as long as the command."""
    key, terms = PrivateKey(), {"source": arguments.broker, "mapping": mapping.digest}
    with staged(Path(f"{arguments.out}.trust"), replace=False) as draft:
        log = Recorder.create(arguments.out, f"tap/{secrets.token_hex(8)}", PrivateKey(), key, imported=terms)
        stack.enter_context(log)
        draft.write_bytes(trust_text(log.trust).encode())
    stack.callback(log.seal)
    log.watch_for_outages()
    return log, Tap(log, key, mapping, Operator(log, key).revise(registry), partial=True, warn=warn)


def _live(arguments: argparse.Namespace, mapping: TapMapping) -> Tap:
    log = RemoteLog(arguments.url, arguments.key, arguments.trust, ca=arguments.ca)
    return Tap(log, log.key, mapping, arguments.accept, warn=warn)


def _listen(subscriber: Subscriber, tap: Tap, own: Recorder | None, most: float) -> None:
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
