"""A passive subscriber to an MQTT broker. It never publishes.

MQTT tells a subscriber neither how late a message is, nor that one was dropped. So it *probes*: it asks the broker to
end a subscription that does not exist, which changes nothing and must be answered. The answer travels behind whatever
the broker has for the subscriber. If no message comes before it, the broker's queue was empty. So:

- a message was published after the last such probe was sent, and before it is read;
- a broker drops only from a full queue. With fewer messages between two such probes than its queue holds, none is lost.
"""

import secrets
import socket
import ssl
import time
from collections import deque
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlsplit

from audita_cert.record.signing.clock import SlewingClock
from audita_check.errors import InputError, quoted

PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE = 15
QUEUE = 100
"""Mosquitto 1 queues so many messages for a subscriber by default, and Mosquitto 2 ten times as many."""
IDLE_SECONDS = 0.02
"""Between probes, while nothing is published. A message's time is known to within about this."""
QUIET_PROBES = 2
"""A message of QoS 2 is handed over one round trip after it comes, so it can pass one probe unseen."""


class Broker(NamedTuple):
    url: str
    user: str | None = None
    password: str | None = None
    ca: Path | None = None
    session: str | None = None
    """With a name, the broker keeps what is published while the subscriber is away."""
    queue: int = QUEUE


class Listener(Protocol):
    def hear(self, topic: str, payload: bytes) -> None: ...
    def caught_up(self, time: int) -> None: ...
    def fell_behind(self) -> None: ...


class Subscriber:
    """Connects at once. `ready` turns true when the broker has granted every filter."""

    def __init__(self, broker: Broker, filters: Collection[str]) -> None:
        try:
            from paho.mqtt.client import Client
            from paho.mqtt.enums import CallbackAPIVersion
        except ImportError:
            raise InputError("the tap needs paho-mqtt", "run: pip install 'audita-cert[mqtt]'") from None
        secure, host, port = _address(broker)
        self.url, self.filters, self.ready = broker.url, list(filters), False
        self.clock = SlewingClock()
        self.since = self.clock()
        """No message that is still to come was published before this time."""
        self._queue = broker.queue
        self._backlog = 0
        """How many messages have come since the broker's queue was last empty."""
        self._unused_filter = f"audita/{secrets.token_hex(8)}"
        self._unanswered = False
        self._quiet: list[int] = []
        """When each probe was sent, of those in a row that no message has followed."""
        self._idle = False
        self._failure: InputError | None = None
        self._waiting: deque[Any] = deque()
        self._client = client = Client(
            CallbackAPIVersion.VERSION2,
            broker.session or "",
            clean_session=not broker.session,
            reconnect_on_failure=False,
            manual_ack=True,
        )
        client.on_connect, client.on_subscribe = self._connected, self._subscribed
        client.on_unsubscribe = self._answered
        client.on_message = lambda _client, _data, message: self._waiting.append(message)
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

    def _connected(self, client: Any, _data: Any, flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            self._failure = InputError(f"the broker refused the tap: {reason}", "check the user and password", self.url)
        else:
            if flags.session_present:  # Nothing says how long the broker has kept what it now sends.
                self.since = 0
            client.subscribe([(topic, 2) for topic in self.filters])

    def _subscribed(self, _client: Any, _data: Any, _id: int, reasons: list[Any], _properties: Any) -> None:
        refused = [topic for topic, reason in zip(self.filters, reasons, strict=False) if reason.is_failure]
        if refused:
            self._failure = InputError(f"the broker refused {quoted(refused[0])}", "let the tap read it", self.url)
        self.ready = not refused

    def _answered(self, *_: Any) -> None:
        self._unanswered = False

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + KEEPALIVE
        while not self.ready:
            self._read()
            if time.monotonic() > deadline:
                raise InputError("the broker did not answer in time", "check that it speaks MQTT there", self.url)

    def poll(self, listener: Listener) -> None:
        """Hand on the next message, if one comes soon, or else go on probing."""
        if not self._waiting:
            self._probe(listener)
        if self._waiting:
            self._hand_on(self._waiting.popleft(), listener)

    def catch_up(self, listener: Listener) -> None:
        """Probe once more, without taking another message. This gives up if one comes, or the broker is slow."""
        began, deadline = self.clock(), time.monotonic() + 1
        while not self._waiting and self.since < began and time.monotonic() < deadline:
            self._probe(listener)

    def _hand_on(self, message: Any, listener: Listener) -> None:
        """The broker is told only once the listener has returned."""
        self._quiet.clear()
        self._idle = False
        self._backlog += 1
        if self._backlog == self._queue:
            listener.fell_behind()
        if not message.retain:  # A retained message was published before the tap came, at a time unknown.
            listener.hear(message.topic, message.payload)
        self._client.ack(message.mid, message.qos)

    def _probe(self, listener: Listener) -> None:
        """Every message so far is acknowledged by now, so the broker holds none back for that reason."""
        if not self._unanswered and not self._idle:
            self._quiet.append(self.clock())
            self._unanswered = True
            self._client.unsubscribe(self._unused_filter)
        self._idle = False
        self._read()
        if len(self._quiet) == QUIET_PROBES and not self._unanswered and not self._waiting:
            self.since, self._backlog, self._idle = self._quiet[0], 0, True
            self._quiet.clear()
            listener.caught_up(self.since)

    def _read(self) -> None:
        status = self._client.loop(IDLE_SECONDS)
        if self._failure:
            raise self._failure
        if status:
            help = "start the tap again; with --session, the broker keeps what is published meanwhile"
            raise InputError("the connection to the broker was lost", help, self.url)

    def close(self) -> None:
        self._client.disconnect()


def _address(broker: Broker) -> tuple[bool, str, int]:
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
