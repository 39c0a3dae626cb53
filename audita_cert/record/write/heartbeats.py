"""When the heartbeats that a recorder keeps outside the log enter it.

Only a report makes anybody's silence matter, so a report starts a *round*. A round records each party's latest
heartbeat, and later its first from after the report, however late that comes. Rounds are rationed: otherwise a flood of
reports would add two entries for every party with each one. A report that finds the ration spent waits for the next
round, which is at most half of the grace away.
"""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

from audita_cert.record.signing.protocol import DEFAULT_GRACE
from audita_cert.record.storage.base import Kept, Storage
from audita_check.encoding import SECOND
from audita_check.record.governance import Governance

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


class Keeper:
    """Use it under the storage's write lock. `record` puts a heartbeat in the log, if it still can and still tells."""

    def __init__(self, store: Storage, record: Callable[[Kept], None], ask: Callable[[], None]) -> None:
        """`ask` has the agents in this process offer one."""
        self._store, self._record, self._ask = store, record, ask
        self._asking = False

    def note_report(self, time: int) -> None:
        rounds = Rounds.load(self._store)
        # Reports that share a time, as on a simulated clock, still need a round each.
        rounds._replace(reported=time, served=min(rounds.served, time - 1)).save(self._store)

    def serve_round(self, now: int, grace: int) -> None:
        if self._asking or not (rounds := Rounds.load(self._store)).is_due(now, grace):
            return
        rounds.started(now, grace).save(self._store)
        self._asking = True
        try:
            self._ask()
        finally:
            self._asking = False
        self.record(self._store.kept())

    def keep(self, offered: Sequence[Kept], now: int, governance: Governance) -> None:
        """Each takes the place of its author's last, and is recorded if it is its first since a report."""
        self.serve_round(now, governance.grace)
        latest = {kept.author: kept for kept in self._store.kept([kept.author for kept in offered])}
        for kept in offered:
            if (before := latest.get(kept.author)) is None:
                latest[kept.author] = kept
            elif kept.clock >= before.clock or before.clock > now:  # Or else it was overtaken on its way.
                latest[kept.author] = kept._replace(recorded=before.recorded)
        self._store.keep(list(latest.values()))
        if self._asking:
            return
        reported = Rounds.load(self._store).served
        for kept in latest.values():
            joined = next(iter(governance.principals[kept.author].accepted.values())).times.recorded
            if max(kept.recorded, joined) <= reported < kept.clock:
                self.record([kept])

    def record(self, heartbeats: Sequence[Kept]) -> None:
        for kept in heartbeats:
            self._record(kept)
        self._store.keep([kept._replace(recorded=kept.clock) for kept in heartbeats])
