"""Running a tap: the subscriber's process, the record, and the loop between them."""

import multiprocessing
import secrets
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import cast

from audita_cert.adapters.mqtt.broker import Broker, address
from audita_cert.adapters.mqtt.subscriber import CaughtUp, FellBehind, Notice, Published, Ready, Recovered, serve
from audita_cert.adapters.mqtt.tap import Tap
from audita_cert.common.drafts import staged
from audita_cert.mapping.routes import SourceMapping
from audita_cert.mapping.scribe import SourceTime
from audita_cert.record.signing.clock import SlewingClock
from audita_cert.record.signing.keys import PrivateKey, trust_text
from audita_cert.record.signing.operator import Operator
from audita_cert.record.write.recorder import Recorder
from audita_check.encoding import SECOND, Json
from audita_check.errors import InputError

SEAL_SECONDS = 5
STORE_SECONDS = 0.1
"""What is heard in so long is stored in one transaction."""
LAST_PROBE_SECONDS = 2


class Feed:
    """What the subscriber has heard, in order. It returns once the broker has granted every filter."""

    def __init__(self, broker: Broker, filters: Sequence[str]) -> None:
        address(broker)
        context = multiprocessing.get_context("spawn")
        self.url, (self._pipe, theirs) = broker.url, context.Pipe()
        self._process = context.Process(target=serve, args=(broker, filters, theirs))
        self.now = SlewingClock()
        """It agrees with the subscriber's, which starts a moment later and follows the same rule."""
        self._process.start()
        theirs.close()
        self._notices: deque[Notice] = deque()
        try:
            while (notice := self.next(STORE_SECONDS)) is None:
                pass
        except BaseException:
            self.close()
            raise
        self.ready = cast(Ready, notice)

    def next(self, seconds: float) -> Notice | None:
        try:
            if not self._notices and self._pipe.poll(seconds):
                self._notices += self._pipe.recv()
        except (EOFError, OSError):
            raise InputError("the process that reads from the broker has ended", "start the tap again") from None
        notice = self._notices.popleft() if self._notices else None
        if isinstance(notice, InputError):
            raise notice
        return notice

    def acknowledge(self, receipts: list[tuple[int, int]]) -> None:
        with suppress(OSError):  # `next` says so.
            self._pipe.send(receipts)

    def close(self) -> None:
        with suppress(OSError):
            self._pipe.send(None)
        self._process.join(LAST_PROBE_SECONDS)
        self._process.kill()
        self._pipe.close()


class Listener:
    """Hands the feed to the tap. The broker is told of a message only once that is stored."""

    def __init__(self, feed: Feed, tap: Tap) -> None:
        self.feed, self.tap = feed, tap
        self.longest_lag = 0
        """From a message's arrival until it was stored."""
        self._receipts: list[tuple[int, int]] = []
        self._oldest: int | None = None
        self._stored = self._sealed = time.monotonic()

    def listen(self, stopped: Callable[[], bool], most: float) -> None:
        """Record until `most` messages are heard, or until all that came before it was `stopped` is recorded."""
        try:
            while not stopped() and self.tap.heard < most:
                self._step(most)
            self.catch_up(most)
        except InputError:
            with suppress(InputError):  # It may be the recorder that was lost.
                self._close()
            raise
        self._close()

    def catch_up(self, most: float) -> None:
        """Go on until the tap can vouch for the present. Give up at a message too many, or if the broker is slow."""
        self._store()
        now = self.feed.now()
        deadline = now + LAST_PROBE_SECONDS * SECOND
        while self.tap.since < now:
            full, notice = self.tap.heard >= most, self._step(most)
            if isinstance(notice, Published) and (full or notice.arrived > deadline):
                return
            if notice is None and self.feed.now() > deadline:
                return

    def _step(self, most: float) -> Notice | None:
        # A broker that is waiting for receipts sends little more.
        notice = self.feed.next(0 if self._receipts else STORE_SECONDS)
        match notice:
            case Published(topic, payload, arrived, receipt) if self.tap.heard < most:
                self.tap.hear(topic, payload, arrived)
                self._oldest = self._oldest or arrived
                self._receipts += [receipt] if receipt else []
            case CaughtUp(since):
                self.tap.caught_up(since)
            case FellBehind(since):
                self.tap.fell_behind(since)
            case Recovered(at):
                self.tap.recovered(at)
        if notice is None or time.monotonic() - self._stored >= STORE_SECONDS:
            self._store()
        return notice

    def _store(self) -> None:
        self.tap.flush()
        self._stored = time.monotonic()
        if self._oldest is not None:
            self.longest_lag, self._oldest = max(self.longest_lag, self.feed.now() - self._oldest), None
        if self._receipts:
            self.feed.acknowledge(self._receipts)
            self._receipts = []
        # A recorder in a process of its own seals by itself.
        if isinstance(self.tap.log, Recorder) and self._stored - self._sealed >= SEAL_SECONDS:
            self.tap.log.seal()
            self._sealed = self._stored

    def _close(self) -> None:
        self._store()
        self.tap.close()


@contextmanager
def tap_into_new_record(
    path: Path, registry: Json, mapping: SourceMapping, feed: Feed, warn: Callable[[str], None]
) -> Iterator[Tap]:
    """Start a record and its trust file, and seal it as the block ends. As with an import, no key outlasts that."""
    origin, clock = f"tap/{secrets.token_hex(8)}", SourceTime(feed.ready.began)
    operator, terms = PrivateKey(), {"source": feed.url, "mapping": mapping.digest}
    with ExitStack() as stack:
        with staged(Path(f"{path}.trust"), replace=False) as draft:
            log = Recorder.create(path, origin, PrivateKey(), operator, clock=clock, imported=terms)
            stack.enter_context(log)
            draft.write_bytes(trust_text(log.trust).encode())
        stack.callback(log.seal)
        revision = Operator(log, operator, clock=clock).revise(registry)
        yield Tap(log, operator, mapping, revision, clock, since=feed.ready.since, warn=warn)
