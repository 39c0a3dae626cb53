"""A passive subscriber to an MQTT broker. It never publishes."""

import ssl
import time
from collections import deque
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from audita_check.errors import InputError, quoted

PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE = 15


class Broker(NamedTuple):
    url: str
    user: str | None = None
    password: str | None = None
    ca: Path | None = None
    session: str | None = None
    """With a name, the broker keeps what is published while the subscriber is away."""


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
        client.on_message = lambda _client, _data, message: self._waiting.append(message)
        if broker.user is not None:
            client.username_pw_set(broker.user, broker.password)
        try:
            if secure:
                client.tls_set_context(ssl.create_default_context(cafile=broker.ca))
            client.connect(host, port, KEEPALIVE)
        except (OSError, ValueError) as error:
            help = "check that it is running at that address, and any --broker-ca file"
            raise InputError(f"cannot reach the broker: {error}", help, broker.url) from None

    def _connected(self, client: Any, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            self._failure = InputError(f"the broker refused the tap: {reason}", "check the user and password", self.url)
        else:
            client.subscribe([(topic, 2) for topic in self.filters])

    def _subscribed(self, _client: Any, _data: Any, _id: int, reasons: list[Any], _properties: Any) -> None:
        refused = [topic for topic, reason in zip(self.filters, reasons, strict=False) if reason.is_failure]
        if refused:
            self._failure = InputError(f"the broker refused {quoted(refused[0])}", "let the tap read it", self.url)
        self.ready = not refused

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + KEEPALIVE
        while not self.ready:
            self._read()
            if time.monotonic() > deadline:
                raise InputError("the broker did not answer in time", "check that it speaks MQTT there", self.url)

    def poll(self, hear: Callable[[str, bytes], None]) -> None:
        """Hand on the next message, if one comes soon. The broker is told only once `hear` has returned."""
        if not self._waiting:
            self._read()
        if self._waiting:
            message = self._waiting.popleft()
            if not message.retain:  # A retained message was published before the tap came, at a time unknown.
                hear(message.topic, message.payload)
            self._client.ack(message.mid, message.qos)

    def _read(self) -> None:
        status = self._client.loop(0.1)
        if self._failure:
            raise self._failure
        if status:
            # Carrying on in silence would leave a hole in the record that reads as everyone's omission.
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
