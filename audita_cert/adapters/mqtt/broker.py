"""A connection to an MQTT broker, which never publishes."""

import re
import secrets
import socket
import ssl
import time
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from audita_check.errors import InputError

PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE = 15
QUEUE = 100
"""Mosquitto 1 queues so many messages for a subscriber by default. Other brokers are taken to do the same."""
MOSQUITTO_2_QUEUE = 1000
VERSION_TOPIC = "$SYS/broker/version"


class Broker(NamedTuple):
    url: str
    user: str | None = None
    password: str | None = None
    ca: Path | None = None
    session: str | None = None
    """With a name, the broker keeps what is published while the subscriber is away."""
    queue: int | None = None
    """How many messages it queues for a subscriber before it drops one, if the user knows."""


def connect(broker: Broker) -> Any:
    """A paho client that has asked to connect. Nothing is read until its `loop` runs."""
    try:
        from paho.mqtt.client import Client
        from paho.mqtt.enums import CallbackAPIVersion
    except ImportError:
        raise InputError("the tap needs paho-mqtt", "run: pip install 'audita-cert[mqtt]'") from None
    secure, host, port = address(broker)
    client = Client(
        CallbackAPIVersion.VERSION2,
        broker.session or "",
        clean_session=not broker.session,
        reconnect_on_failure=False,
        manual_ack=True,
    )
    if broker.user is not None:
        client.username_pw_set(broker.user, broker.password)
    try:
        if secure:
            client.tls_set_context(ssl.create_default_context(cafile=broker.ca))
        client.connect(host, port, KEEPALIVE)
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # type: ignore[union-attr]
    except (OSError, ValueError) as error:
        help = "check that it is running at that address, and any --broker-ca file"
        raise InputError(f"cannot reach the broker: {error}", help, broker.url) from None
    return client


def unused_filter() -> str:
    return f"audita/{secrets.token_hex(8)}"


def mosquitto_version(broker: Broker) -> int | None:
    """None for any other broker. It is asked apart, since some hang up on a client that may not read that topic."""
    client, deadline = connect(broker._replace(session=None)), time.monotonic() + 2
    answers: list[bytes] = []
    client.on_connect = lambda *_: client.subscribe(VERSION_TOPIC)
    client.on_subscribe = lambda *_: client.unsubscribe(unused_filter())
    client.on_message = lambda _client, _data, message: answers.append(message.payload)
    client.on_unsubscribe = lambda *_: answers.append(b"")
    while not answers and time.monotonic() < deadline and not client.loop(0.1):
        pass
    client.disconnect()
    named = re.match(rb"mosquitto version (\d{1,3})\.", answers[0]) if answers else None
    return int(named[1]) if named else None


def address(broker: Broker) -> tuple[bool, str, int]:
    try:
        url = urlsplit(broker.url)
        if url.scheme in PORTS and url.hostname and url.username is None and url.path in ("", "/"):
            if broker.ca and url.scheme != "mqtts":
                raise InputError(
                    "--broker-ca is for a broker that speaks TLS", "write its address as mqtts://HOST:PORT"
                )
            return url.scheme == "mqtts", url.hostname, url.port or PORTS[url.scheme]
    except ValueError:
        pass
    # The address is not repeated, as it may hold a password.
    raise InputError("the broker's address is not usable", "write mqtt://HOST:PORT or mqtts://HOST:PORT, with no user")
