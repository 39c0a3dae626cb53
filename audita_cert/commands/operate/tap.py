"""`audita tap`: record what passes through an MQTT broker."""

import argparse
import math
import signal
from contextlib import ExitStack, closing

from audita_cert.adapters.mqtt.broker import Broker
from audita_cert.adapters.mqtt.listening import Feed, Listener, tap_into_new_record
from audita_cert.adapters.mqtt.tap import Tap, live_part
from audita_cert.client.remote_log import RemoteLog
from audita_cert.commands.framework.output import note, show, totals_in_words, warn
from audita_cert.common.files import read_text
from audita_cert.mapping.plan import Plan
from audita_cert.mapping.reading import read_mapping
from audita_cert.mapping.scribe import SourceTime
from audita_check.encoding import SECOND
from audita_check.errors import InputError
from audita_check.registry.declarations import read_registry
from audita_dsl import compile_registry


def run(arguments: argparse.Namespace) -> int:
    given = {name for name in ("registry", "out", "url", "key", "trust", "accept") if getattr(arguments, name)}
    if given not in ({"registry", "out"}, {"url", "key", "trust", "accept"}):
        help = "give --registry and --out, or else --url, --key, --trust and --accept"
        raise InputError("it is not clear where to record", help)
    mapping, registry = live_part(read_mapping(arguments.mapping)), None
    if arguments.registry:
        registry = compile_registry(read_text(arguments.registry), str(arguments.registry))
        Plan(mapping, read_registry(registry))  # No file is made for a faulty mapping, or a broker that refuses.
    password = read_text(arguments.password_file).partition("\n")[0] if arguments.password_file else None
    access = arguments.user, password, arguments.broker_ca, arguments.session, arguments.broker_queue
    with ExitStack() as stack:
        filters = list(dict.fromkeys(route.filter for route in mapping.routes))
        feed = stack.enter_context(closing(Feed(Broker(arguments.broker, *access), filters)))
        if registry:
            tap = stack.enter_context(tap_into_new_record(arguments.out, registry, mapping, feed, warn))
        else:
            log = RemoteLog(arguments.url, arguments.key, arguments.trust, ca=arguments.ca)
            clock = SourceTime(feed.ready.began)
            tap = Tap(log, log.key, mapping, arguments.accept, clock, since=feed.ready.since, warn=warn)
        signals: list[int] = []
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda number, _: signals.append(number))
        note(f"listening to {feed.url}")
        listener = Listener(feed, tap)
        listener.listen(lambda: bool(signals), math.inf if arguments.count is None else arguments.count)
    totals, lag = tap.tally.totals("backlogs"), round(listener.longest_lag / SECOND, 3)
    show(
        arguments, totals | {"longest_lag": lag}, [totals_in_words(totals), f"The longest wait to be stored: {lag} s."]
    )
    return 1 if totals["lost"] else 0
