"""A party's own time: the clock that it signs by, and how long it has waited for the recorder."""

import threading
import time

from audita_cert.record.signing.protocol import Clock

SLEW = 1000
"""The clock gains or loses at most one part in so many."""


def _elapsed() -> int:
    """On Linux the monotonic clock stands still while the machine is suspended, and the boot clock does not."""
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME) if hasattr(time, "CLOCK_BOOTTIME") else time.monotonic_ns()


class SlewingClock:
    """Starts at the system's time, and follows it without a step. A step could make a timely response look late."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # A pause between the two readings makes the difference too small, so the largest is the best.
        self._offset = max(time.time_ns() - _elapsed() for _ in range(3))
        self._slewed_at = _elapsed()

    def __call__(self) -> int:
        with self._lock:
            system, elapsed = time.time_ns(), _elapsed()
            most = (elapsed - self._slewed_at) // SLEW
            self._slewed_at += most * SLEW
            self._offset += max(-most, min(most, system - elapsed - self._offset))
            return elapsed + self._offset

    def lead(self) -> int:
        """How far it is ahead of the system's time."""
        return self() - time.time_ns()


class Stopwatch:
    """Runs while at least one thread is in a `with` block of it."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._inside = self._since = self._total = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._since = self._clock()
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._total += max(0, self._clock() - self._since)

    def take(self, now: int) -> int:
        """The time that it has run since this was last asked."""
        with self._lock:
            total, self._total = self._total, 0
            if self._inside and now > self._since:
                total, self._since = total + now - self._since, now
            return total
