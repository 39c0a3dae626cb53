"""When the heartbeats that a recorder keeps outside the log enter it.

Only a report makes anybody's silence matter, so a report starts a *round*. A round records each party's latest
heartbeat, and later its first from after the report, however late that comes. Rounds are rationed: otherwise a flood of
reports would add two entries for every party with each one. A report that finds the ration spent waits for the next
round, which is at most half of the grace away.
"""

import json
from typing import NamedTuple, Self

from audita_cert.record.signing.protocol import DEFAULT_GRACE
from audita_cert.record.storage.base import Storage
from audita_check.encoding import SECOND

ROUNDS = "heartbeat-rounds"
BURST = 4
"""So many rounds may follow one another at once."""


def _spacing(grace: int) -> int:
    return min(max(grace, SECOND), DEFAULT_GRACE) // 2


class Rounds(NamedTuple):
    """It is kept in the storage, which several recorder processes may share. Times are the recorder's."""

    reported: int = -1
    """When the latest report was recorded."""
    served: int = -1
    """The same for the latest report that has had its round."""
    paid_until: int = 0
    """Each round moves this on by one spacing."""

    @classmethod
    def load(cls, store: Storage) -> Self:
        try:
            return cls(*map(int, json.loads(store.about(ROUNDS) or "[]")))
        except (ValueError, TypeError, OverflowError):  # Anyone may have edited the file, and this is only a hint.
            return cls()

    def save(self, store: Storage) -> None:
        store.set_about(ROUNDS, json.dumps(self))

    def is_due(self, now: int, grace: int) -> bool:
        return self.reported > self.served and self.paid_until - now <= (BURST - 1) * _spacing(grace)

    def started(self, now: int, grace: int) -> Self:
        return self._replace(served=self.reported, paid_until=max(self.paid_until, now) + _spacing(grace))
