"""`audita tap`: record what passes through an MQTT broker."""

import argparse
import math
import signal
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from audita_cert.adapters.mqtt.mapping import TapMapping, read_mapping
from audita_cert.adapters.mqtt.subscriber import QUEUE, Broker, Subscriber
from audita_cert.adapters.mqtt.tap import Tap, listen, tap_into_new_record, vouching
from audita_cert.client.remote_log import RemoteLog
from audita_cert.commands.framework.output import note, show, warn
from audita_cert.common.files import read_text
from audita_check.errors import InputError
from audita_check.registry.declarations import read_registry
from audita_dsl import compile_registry


def run(arguments: argparse.Namespace) -> int:
    given = {name for name in ("registry", "out", "url", "key", "trust", "accept") if getattr(arguments, name)}
    if given not in ({"registry", "out"}, {"url", "key", "trust", "accept"}):
        help = "give --registry and --out, or else --url, --key, --trust and --accept"
        raise InputError("it is not clear where to record", help)
    mapping = read_mapping(arguments.mapping)
    registry = _compiled(arguments.registry, mapping) if arguments.registry else None
    password = read_text(arguments.password_file).partition("\n")[0] if arguments.password_file else None
    queue = arguments.broker_queue or QUEUE
    broker = Broker(arguments.broker, arguments.user, password, arguments.broker_ca, arguments.session, queue)
    with ExitStack() as stack:
        subscriber = stack.enter_context(closing(Subscriber(broker, dict.fromkeys(r.filter for r in mapping.routes))))
        subscriber.wait_until_ready()  # No file is made for a broker that will not have us.
        if registry:
            tap = stack.enter_context(tap_into_new_record(arguments.out, registry, mapping, subscriber, warn))
        else:
            log = RemoteLog(arguments.url, arguments.key, arguments.trust, ca=arguments.ca)
            tap = Tap(
                log, log.key, mapping, arguments.accept, since=subscriber.since, warn=warn, clock=subscriber.clock
            )
        signals: list[int] = []
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda number, _: signals.append(number))
        stack.enter_context(vouching(tap))
        subscriber.catch_up(tap)
        note(f"listening to {subscriber.url}")
        most = math.inf if arguments.count is None else arguments.count
        listen(subscriber, tap, done=lambda: bool(signals) or tap.heard >= most)
        subscriber.catch_up(tap)
    totals = {
        key: tap.counts[key] for key in ("recorded", "lost", "unmapped", "unresolved", "unknown_fields", "backlogs")
    }
    words = ", ".join(f"{total} {key.replace('_', ' ')}" for key, total in totals.items())
    show(arguments, totals, [f"Messages: {words}."])
    return 1 if totals["lost"] else 0


def _compiled(file: Path, mapping: TapMapping) -> Any:
    core = compile_registry(read_text(file), str(file))
    mapping.check(read_registry(core))
    return core
