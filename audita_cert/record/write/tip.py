"""The end of a log, as its recorder holds it in memory: all that the next entry depends on."""

from collections import Counter

from audita_cert.record.signing.protocol import (
    Clock,
    Row,
)
from audita_cert.record.signing.statements import digest_of
from audita_cert.record.storage.base import Storage
from audita_cert.record.storage.indexes import Indexed
from audita_cert.record.storage.tree import Frontier, LostHash, SealedTree
from audita_cert.record.write.buffer import Tail
from audita_cert.record.write.startup import Unusable, extending_tree, stored_entry
from audita_check.encoding import Json, canonical
from audita_check.errors import InputError, Rejected
from audita_check.record.entries import (
    GOVERNANCE,
    TALLIES,
    Entry,
    heads_digest,
    read_statement,
    statement_id,
)
from audita_check.record.governance import Governance
from audita_check.record.trust import Trust

USUAL_ENTRY = 800
"""In characters."""


class Tip:
    """Use it within a transaction of the storage, after `catch_up`."""

    _governed: Entry | None
    """The latest entry that `governance` has taken in."""
    _last: str | None
    size: int
    tail: Tail
    untallied: int
    """About how many characters of entries follow the last tally."""
    added: list[Indexed]
    """The last of those entries, as far back as this process added them one after another."""

    def __init__(self, store: Storage, origin: str, trust: Trust, clock: Clock) -> None:
        self._store, self._origin, self._trust, self._clock = store, origin, trust, clock
        self.forget()

    def now(self) -> int:
        if type(now := max(self._clock(), self.time)) is not int or now >= 2**63:
            raise InputError("the recorder's clock gives no usable time", "return whole nanoseconds since 1970")
        return now

    def next(self, chain: str, signature: str, statement: str) -> Entry:
        now, heads = self.now(), self.heads
        digest = digest_of(heads | {chain: self.size})
        return Entry(self.size, now, heads.get(GOVERNANCE), chain, heads.get(chain), digest, signature, statement)

    def add(self, entry: Entry, statement: Json | None, opening: Json | None) -> None:
        self.take(entry, statement, Row(str(entry), None if opening is None else canonical(opening)))

    def take(self, entry: Entry, statement: Json | None, row: Row, id: str | None = None) -> None:
        if entry.chain == GOVERNANCE:
            self._take_governance(entry, statement)
        self.heads[entry.chain], self.size, self.time = entry.position, entry.position + 1, entry.time
        self._last = row.entry
        self.tail.add(item := Indexed(entry, statement, id or statement_id(entry.statement)), row)
        self.added.append(item)
        self.untallied += len(row.entry)
        if entry.chain == TALLIES:
            self.untallied, self.added = 0, []

    def _take_governance(self, entry: Entry, statement: Json) -> None:
        self._governed = entry
        self.governed_by[statement.get("author")] += len(entry.statement)

    def abandon(self) -> None:
        """What was added has been undone, so the next `catch_up` must load all afresh."""
        self.size, self.tail = -1, Tail(self._store, Frontier())

    def forget(self) -> None:
        self.governance = Governance(self._origin, self._trust)
        self._governed = None
        self.governed_by: Counter[str | None] = Counter()
        """The characters of each party's acceptances and handovers."""
        self.heads: dict[str, int] = {}
        self.size, self.time, self.untallied = 0, 0, 0
        self._last, self.added = None, []
        self.tail = Tail(self._store, Frontier())

    def catch_up(self) -> None:
        """Bring the state in memory into line with the file, after another writer's commit or a rollback."""
        store = self._store
        self.tail.write()
        if (size := store.size()) == self.size and store.entry(size - 1) == self._last:
            return
        if self._governed is not None and store.entry(self._governed.position) != str(self._governed):
            self.forget()
        try:
            self._load(size)
        except BaseException:
            self.forget()
            raise

    def _load(self, size: int) -> None:
        if size == 0:
            self.forget()
            return
        self.size, self.heads, self.added = size, self._store.heads(size - 1), []
        self.untallied = USUAL_ENTRY * (size - 1 - self.heads.get(TALLIES, -1))
        try:
            tree = self.tree()
            last = stored_entry(self._store, size - 1, tree)
            if heads_digest(self.heads) != last.heads:
                raise Unusable(self._store, "its index of chains is wrong")
            self.time, self._last, self.tail = last.time, str(last), Tail(self._store, tree.frontier(size))
            unseen, position = [], self.heads.get(GOVERNANCE)
            while position is not None and (self._governed is None or position > self._governed.position):
                unseen.append(stored_entry(self._store, position, tree))
                position = unseen[-1].governance
            for entry in reversed(unseen):
                statement = read_statement(entry.statement)
                self.governance.check_signature(statement, entry.statement, entry.signature)
                self.governance.apply(statement, entry)
                self._take_governance(entry, statement)
        except LostHash:
            raise Unusable(self._store, "a hash of its tree is lost") from None
        except Rejected as fault:
            raise Unusable(self._store, fault.reason) from None

    def tree(self) -> SealedTree:
        return extending_tree(self._store, self._origin, self._trust, self.size)
