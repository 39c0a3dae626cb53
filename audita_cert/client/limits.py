"""What one recorder process takes on. Past a limit it refuses the request whole."""

import time
from dataclasses import dataclass

MAX_STATEMENTS = 1000
MAX_BODY_BYTES = 8 * 2**20
MAX_VALUES = 250_000
"""JSON values in a request, and again in its statements. Size alone does not bound the time that they take."""
MAX_HELD_BYTES = 64 * 2**20
BODY_SECONDS = 10
DEFAULT_RATE = 20_000
DEFAULT_WAITING = 1024


@dataclass(frozen=True)
class Limits:
    rate: int = DEFAULT_RATE
    """Statements and other requests in a second, for each party."""
    waiting: int = DEFAULT_WAITING
    """Requests that have arrived and are not yet answered."""


class Allowance:
    """A token bucket that may run into debt, so that a request of any size passes once the debt is paid."""

    def __init__(self, rate: int) -> None:
        self._rate, self._tokens, self._at = rate, float(rate), time.monotonic()

    def wait(self) -> float:
        """Seconds until the next request is allowed."""
        now = time.monotonic()
        self._tokens, self._at = min(self._rate, self._tokens + (now - self._at) * self._rate), now
        return max(0.0, (1 - self._tokens) / self._rate)

    def spend(self, count: int) -> None:
        self._tokens -= count
