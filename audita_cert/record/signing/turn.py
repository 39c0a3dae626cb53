"""Whose turn it is to sign, among the threads of one agent."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from audita_cert.record.signing.clock import Stopwatch


class Turn:
    """A thread takes it for as long as it signs. Only a gated action holds it while it waits for an answer."""

    def __init__(self, waits: Stopwatch) -> None:
        self._waits, self._lock = waits, threading.RLock()
        self._holds: list[int] = []
        """The threads that hold it, or are about to."""

    @contextmanager
    def held(self) -> Iterator[None]:
        self._holds.append(threading.get_ident())
        try:
            with self.taken():
                yield
        finally:
            self._holds.remove(threading.get_ident())

    @contextmanager
    def taken(self) -> Iterator[None]:
        """To be kept out by a holder is to wait for the recorder, as that holder does."""
        if not self._lock.acquire(blocking=False):
            with self._waits if set(self._holds) - {threading.get_ident()} else nullcontext():
                self._lock.acquire()
        try:
            yield
        finally:
            self._lock.release()
