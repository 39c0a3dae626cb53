"""Room and time, shared among those who ask, so that none can crowd another out."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Generic, TypeVar

from audita_cert.client.limits import MAX_BODY_BYTES, MAX_HELD_BYTES, Allowance

ASSURED_BYTES = 2**16
"""So much is there for each, whatever the others hold. It is ample for a stop."""
FREE_PLACES = 4
"""Nobody takes a further place unless there are more than so many free for each that it has."""
SLIGHT_SECONDS = 0.02
REST = 3
"""Whoever has held up the event loop for more than a slight time then waits so many times as long."""

T = TypeVar("T")


class Share:
    """What one asker holds and has used. It is a party's and not a key's, since a party can make new keys at will."""

    def __init__(self, rate: int) -> None:
        self.allowance = Allowance(rate)
        self.places = self.bytes = 0
        self.used = 0.0
        """Seconds of the recorder's thread. See `FairQueue`."""
        self._turn, self._rested_at = asyncio.Lock(), 0.0

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Each asker has one request at a time in such a block, so any queue within it goes round the askers."""
        async with self._turn:
            await asyncio.sleep(self._rested_at - time.monotonic())  # Even with no wait, others get a turn.
            yield

    @contextmanager
    def working(self) -> Iterator[None]:
        """For work in its turn that holds up the event loop."""
        start = time.thread_time()
        try:
            yield
        finally:
            if (seconds := time.thread_time() - start) > SLIGHT_SECONDS:
                self._rested_at = time.monotonic() + REST * seconds


class Room:
    """The requests that have arrived and are not yet answered, and their bodies."""

    def __init__(self, most: int) -> None:
        self._most = most
        self.places = self.bytes = 0

    def is_within(self, share: Share, places: int, size: int) -> bool:
        """Whether an asker may hold so much more, if there is room."""
        has_place = not (places and share.places) or FREE_PLACES * share.places < self._most - self.places
        return has_place and share.bytes + size <= MAX_BODY_BYTES + ASSURED_BYTES

    def has(self, share: Share, places: int, size: int) -> bool:
        fits = not size or self.bytes + size <= MAX_HELD_BYTES or share.bytes + size <= ASSURED_BYTES
        return fits and self.places + places <= self._most

    def add(self, share: Share, places: int, size: int) -> None:
        for holder in (self, share):
            holder.places += places
            holder.bytes += size


class FairQueue(Generic[T]):
    """Next comes the oldest item of the asker that has used the least time. Any thread may use it.

    Time that an asker left unused is not saved up: one that joins starts level with the last that was served.
    """

    def __init__(self) -> None:
        self._lock, self._level = threading.Lock(), 0.0
        self._items: dict[Share, deque[T]] = {}

    def __bool__(self) -> bool:
        return bool(self._items)

    def put(self, share: Share, item: T) -> None:
        with self._lock:
            share.used = max(share.used, self._level)
            self._items.setdefault(share, deque()).append(item)

    def withdraw(self, share: Share, item: T) -> None:
        with self._lock, suppress(KeyError, ValueError):
            self._items[share].remove(item)
            self._drop_if_empty(share)

    def take(self) -> tuple[Share, T] | None:
        with self._lock:
            if not self._items:
                return None
            share = min(self._items, key=lambda each: each.used)
            self._level, item = share.used, self._items[share].popleft()
            self._drop_if_empty(share)
            return share, item

    def charge(self, share: Share, seconds: float) -> None:
        with self._lock:
            share.used += seconds

    def _drop_if_empty(self, share: Share) -> None:
        if not self._items[share]:
            del self._items[share]
