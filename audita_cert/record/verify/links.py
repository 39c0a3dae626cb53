"""The recorder's own part of each entry: its links, its digest of the heads, and its clock (R1, R8, R12)."""

from bisect import bisect_right
from collections.abc import Mapping

from audita_check.errors import quoted
from audita_check.record.entries import GOVERNANCE, Entry, heads_digest


class Links:
    """Takes entries in log order: from the first, or from after one that left these heads and this time."""

    def __init__(self, heads: Mapping[str, int] | None = None, time: int = 0) -> None:
        self.lost_governance: int | None = None
        """The first lost position that a later entry names as a governance entry."""
        self._heads = dict(heads or {})
        self._time = time
        self._lost: list[range] = []
        self._heads_in_doubt = False
        """Whether a lost entry may be the head of some chain."""

    @property
    def has_lost(self) -> bool:
        return bool(self._lost)

    def lose(self, start: int, end: int) -> None:
        """Pass over entries that cannot be read. The recorder is not blamed for a link that leads into them."""
        if self._lost and self._lost[-1].stop == start:
            start = self._lost.pop().start
        self._lost.append(range(start, end))
        self._heads_in_doubt = True

    def take(self, entry: Entry) -> list[str]:
        """Move past the next entry, and say what the recorder got wrong in it."""
        faults = []
        for chain, stated in ((GOVERNANCE, entry.governance), (entry.chain, entry.link)):
            if stated is not None and self._is_lost(stated) and stated > self._heads.get(chain, -1):
                self._heads[chain] = stated
                if chain == GOVERNANCE and self.lost_governance is None:
                    self.lost_governance = stated
            if stated != self._heads.get(chain):
                faults.append(f"the recorder's link does not name the latest {quoted(chain)} entry")
        self._heads[entry.chain] = entry.position
        if heads_digest(self._heads) == entry.heads:
            self._heads_in_doubt = False
        elif not self._heads_in_doubt:
            faults.append("the recorder's digest of the latest entry of each kind is false")
        if entry.time < self._time:
            faults.append("the recorder's clock runs backwards")
        self._time = entry.time
        return list(dict.fromkeys(faults))  # Both links of a governance entry are to one chain.

    def _is_lost(self, position: int) -> bool:
        index = bisect_right(self._lost, position, key=lambda span: span.start)
        return index > 0 and position in self._lost[index - 1]
