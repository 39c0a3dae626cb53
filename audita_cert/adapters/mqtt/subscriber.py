"""Drains a broker and stamps each message, in a process of its own, so that recording never holds it up.

MQTT tells a subscriber neither how late a message is, nor that one was dropped. So it *probes*: it asks the broker to
end a subscription that does not exist, which changes nothing and must be answered. The answer travels behind all that
the broker has sent. The broker holds more back only if its window of unacknowledged messages is full. If it was not,
the probe is *clear*: the broker had nothing waiting. So:

- a message was published after the last clear probe was sent, and before it is read;
- a broker drops only from a full queue. With fewer messages between clear probes than that holds, none is lost.
"""

import re
import signal
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import Queue
from typing import Any, NamedTuple

from audita_cert.adapters.mqtt.broker import (
    KEEPALIVE,
    MOSQUITTO_2_QUEUE,
    QUEUE,
    Broker,
    connect,
    mosquitto_version,
    unused_filter,
)
from audita_cert.record.signing.clock import SlewingClock
from audita_check.errors import InputError, quoted

PROBE_SECONDS = 0.01
"""A message's time is known to within about twice this, and the round trip to the broker."""
WIDEST_WINDOW = 20
"""Mosquitto's. A broker that answers out of turn could make its own seem wider than it is."""
LAST_NUMBER = 65_535
MOST_PARCELS = 30_000
PARCEL = 100
"""With so many parcels waiting to be recorded, some minutes of traffic, the subscriber stops reading."""
_RELEASE = re.compile(r"Received PUBREL \(Mid: (\d+)\)")


class Ready(NamedTuple):
    began: int
    since: int
    """No message that is to come was published before this time."""


class Published(NamedTuple):
    topic: str
    payload: bytes
    arrived: int
    receipt: tuple[int, int] | None
    """What to send back once it is stored, if the broker is waiting for that."""


class CaughtUp(NamedTuple):
    time: int


class FellBehind(NamedTuple):
    since: int


class Recovered(NamedTuple):
    time: int


Notice = Ready | Published | CaughtUp | FellBehind | Recovered | InputError


def serve(broker: Broker, filters: Sequence[str], pipe: Connection) -> None:
    """Send parcels of notices down the pipe, and take receipts from it, until it gives None or is closed."""
    for number in (signal.SIGINT, signal.SIGTERM):  # The tap decides when it has heard enough.
        signal.signal(number, signal.SIG_IGN)
    parcels: Queue[list[Notice]] = Queue(MOST_PARCELS)
    threading.Thread(target=_post, args=(parcels, pipe), daemon=True).start()
    subscriber = None
    with suppress(EOFError, OSError):
        try:
            subscriber = Subscriber(broker, filters)
            while True:
                parcels.put(subscriber.read())
                while pipe.poll():
                    subscriber.acknowledge(_receipts(pipe))
        except InputError as error:
            parcels.put([*(subscriber.notices if subscriber else []), error])
            while True:
                _receipts(pipe)
    if subscriber:
        subscriber.close()


def _receipts(pipe: Connection) -> list[tuple[int, int]]:
    receipts: list[tuple[int, int]] | None = pipe.recv()
    if receipts is None:
        raise EOFError
    return receipts


def _post(parcels: "Queue[list[Notice]]", pipe: Connection) -> None:
    while True:
        if parcel := parcels.get():
            with suppress(OSError):  # The tap has gone, which the other thread is about to find.
                pipe.send(parcel)


class Subscriber:
    def __init__(self, broker: Broker, filters: Sequence[str]) -> None:
        self.notices: list[Notice] = []
        self._broker, self._filters, self._mosquitto = broker, filters, mosquitto_version(broker)
        self._queue = broker.queue or (MOSQUITTO_2_QUEUE if self._mosquitto == 2 else QUEUE)
        self._numbered: tuple[int, int] | None = None
        """The number of the last message that had one, and the time after which that was published."""
        self._clock, self._unused_filter = SlewingClock(), unused_filter()
        self._since = self._before = self._clock()
        """When the last clear probe was sent, and the one before it."""
        self._count = self._count_before = 0
        """How many messages have come since the answer to the last, and between the two answers."""
        self._behind = self._ready = False
        self._probed: int | None = None
        """When the probe that is unanswered was sent."""
        self._unacknowledged = self._in_window = 0
        """The second is how many messages were unacknowledged when the broker took the probe."""
        self._window = 1
        """The broker's is at least this."""
        self._failure: InputError | None = None
        self._client = client = connect(broker)
        client.on_connect, client.on_subscribe = self._connected, self._subscribed
        client.on_message, client.on_unsubscribe = self._heard, self._answered
        deadline = time.monotonic() + KEEPALIVE
        while not self._ready:
            self._loop(PROBE_SECONDS)
            if time.monotonic() > deadline:
                raise InputError("the broker did not answer in time", "check that it speaks MQTT there", broker.url)

    def _connected(self, client: Any, _data: Any, flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            message = f"the broker refused the tap: {reason}"
            self._failure = InputError(message, "check the user and password", self._broker.url)
            return
        if flags.session_present:  # Nothing says how long the broker has kept what it now sends.
            self._since = self._before = 0
            client.on_log = self._complete_old_delivery
        # At QoS 2, paho confirms a message before it hands it over. At QoS 1 it leaves that to its caller.
        client.subscribe([(topic, 1) for topic in self._filters])

    def _complete_old_delivery(self, client: Any, _data: Any, _level: int, text: str) -> None:
        """A session may hold deliveries of QoS 2 that were cut off, and that would fill the broker's window for good.

        paho neither answers nor reports them, except in its log.
        """
        if release := _RELEASE.match(text):
            self._in_window += WIDEST_WINDOW + 1
            client.ack(int(release[1]), 2)

    def _subscribed(self, _client: Any, _data: Any, _id: int, reasons: list[Any], _properties: Any) -> None:
        for topic in (topic for topic, reason in zip(self._filters, reasons, strict=False) if reason.is_failure):
            self._failure = InputError(f"the broker refused {quoted(topic)}", "let the tap read it", self._broker.url)
        if not self._failure:
            self._ready = True
            self.notices.insert(0, Ready(self._clock(), self._since))

    def _heard(self, _client: Any, _data: Any, message: Any) -> None:
        self._count += 1
        # The answer to a probe may itself have waited in the queue, with messages on both sides of it.
        if self._count + self._count_before >= self._queue:
            self._fall_behind(self._before)
        # Mosquitto numbers a message of QoS 1 before it drops it. That shows a queue shorter than was thought.
        if self._mosquitto and message.qos:
            if self._numbered and message.mid != self._numbered[0] % LAST_NUMBER + 1:
                self._fall_behind(self._numbered[1])
            self._numbered = message.mid, self._since
        self._in_window += bool(message.qos)
        # A retained message was published before the tap came, at a time unknown.
        keep = not message.retain
        waits = keep and message.qos == 1 and bool(self._broker.session)
        self._unacknowledged += waits
        if keep:
            receipt = (message.mid, message.qos) if waits else None
            self.notices.append(Published(message.topic, message.payload, self._clock(), receipt))
        if message.qos == 1 and not waits:
            self._client.ack(message.mid, message.qos)

    def _fall_behind(self, since: int) -> None:
        if not self._behind:
            self._behind = True
            self.notices.append(FellBehind(since))

    def _answered(self, *_: Any) -> None:
        if self._probed is None:
            return
        sent, self._probed = self._probed, None
        if self._in_window >= self._window:
            if self._in_window <= WIDEST_WINDOW:
                self._window = self._in_window
            return
        if self._behind:
            self._behind, self._count, self._numbered = False, 0, None
            self.notices.append(Recovered(self._clock()))
        self._before, self._since, self._count_before, self._count = self._since, sent, self._count, 0
        self.notices.append(CaughtUp(sent))

    def read(self) -> list[Notice]:
        """What has come in about the time between two probes."""
        if self._probed is None:
            self._probed, self._in_window = self._clock(), self._unacknowledged
            self._client.unsubscribe(self._unused_filter)
        deadline = time.monotonic() + PROBE_SECONDS
        while (left := deadline - time.monotonic()) > 0 and len(self.notices) < PARCEL:
            self._loop(left)
        notices, self.notices = self.notices, []
        return notices

    def acknowledge(self, receipts: Sequence[tuple[int, int]]) -> None:
        self._unacknowledged -= len(receipts)
        for receipt in receipts:
            self._client.ack(*receipt)

    def _loop(self, seconds: float) -> None:
        status = self._client.loop(seconds)
        if self._failure:
            raise self._failure
        if status:
            help = "start the tap again; with --session, the broker keeps what is published meanwhile"
            raise InputError("the connection to the broker was lost", help, self._broker.url)

    def close(self) -> None:
        self._client.disconnect()
