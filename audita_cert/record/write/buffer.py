"""The newest entries of a log, in memory in front of its storage, so that a batch takes a few writes and few reads."""

from itertools import islice

from audita_cert.record.signing.protocol import Row
from audita_cert.record.storage.base import Indexed, Node, Storage
from audita_cert.record.storage.sealed_log import parse_entry, statement_of
from audita_cert.record.storage.tree import Frontier
from audita_cert.record.write.admission import Known
from audita_check.encoding import Json
from audita_check.record.entries import Entry, statement_id
from audita_check.record.merkle import leaf_hash
from audita_check.record.order import (
    Cursor,
    cursor_after,
)

RECENT_MESSAGES = 10_000


class Tail:
    """It holds only while nobody else writes and nothing is rolled back. After either, make a new one."""

    def __init__(self, store: Storage, frontier: Frontier) -> None:
        self._store, self.frontier = store, frontier
        self._rows: list[Row] = []
        self._indexed: list[Indexed] = []
        self._nodes: list[Node] = []
        self._names: set[str] = set()
        self._receipts: set[tuple[str, str]] = set()
        """These five are not yet written."""
        self._cursors: dict[str, Cursor] = {}
        self._recent: dict[str, tuple[Known, set[str]]] = {}
        """Messages that were added here, each with all who have acknowledged it."""

    def add(self, entry: Entry, statement: Json | None, row: Row) -> None:
        id = statement_id(entry.statement)
        self._rows.append(row)
        self._indexed.append(Indexed(entry, statement, id))
        self._nodes += self.frontier.add(leaf_hash(row.entry.encode()))
        if statement is None or "kind" not in statement:
            return
        author = statement["author"]
        self._cursors[author] = cursor_after(statement, id)
        if statement["type"] == "message":
            self._recent[id] = Known(author, statement["kind"], statement["name"]), set()
            self._names.add(statement["name"])
        elif statement["type"] == "receipt":
            self._receipts.add((author, statement["message"]))
            if recent := self._recent.get(statement["message"]):
                recent[1].add(author)

    def write(self) -> None:
        self._store.extend(self._rows, self._indexed, self._nodes)
        self._rows, self._indexed, self._nodes, self._names, self._receipts = [], [], [], set(), set()
        if len(self._recent) > 2 * RECENT_MESSAGES:
            self._recent = dict(islice(self._recent.items(), len(self._recent) - RECENT_MESSAGES, None))

    def cursor(self, author: str) -> Cursor:
        return self._cursors.get(author) or self._store.cursor(author)

    def message(self, id: str) -> Known | None:
        if recent := self._recent.get(id):
            return recent[0]
        for position in self._store.with_id(id):
            entry = parse_entry(self._store.entry(position) or "")
            if entry and (statement := statement_of(entry)).get("type") == "message":
                return Known(statement["author"], statement["kind"], statement["name"])
        return None

    def is_taken(self, name: str) -> bool:
        return name in self._names or bool(self._store.with_name(name))

    def acknowledged(self, author: str, id: str) -> bool:
        if recent := self._recent.get(id):
            return author in recent[1]
        return (author, id) in self._receipts or self._store.acknowledged(author, id)
