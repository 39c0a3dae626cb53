"""The newest entries of a log, in memory in front of its storage, so that a batch takes a few writes and few reads."""

from audita_cert.record.signing.protocol import Cursor, Row
from audita_cert.record.storage.base import Node, Storage
from audita_cert.record.storage.indexes import Indexed, last_number
from audita_cert.record.storage.sealed_log import parse_entry, statement_of
from audita_cert.record.storage.tree import Frontier
from audita_check.encoding import Json, canonical
from audita_check.record.entries import Entry, statement_id
from audita_check.record.merkle import leaf_hash

MOST_NAMESAKES = 2000
"""To refuse a repeated name is a courtesy. It must not let a party that floods one name stall whoever else uses it."""


class Tail:
    """It holds only while nobody else writes and nothing is rolled back. After either, make a new one."""

    def __init__(self, store: Storage, frontier: Frontier) -> None:
        self._store, self.frontier = store, frontier
        self._rows: list[Row] = []
        self._indexed: list[Indexed] = []
        self._nodes: list[Node] = []
        self._names: set[tuple[str, str]] = set()
        self._by_id: dict[str, Entry] = {}
        """These five are not yet written."""
        self._cursors: dict[str, tuple[int, str | None, int | str]] = {}
        self._unused: dict[str, int] = {}

    def add(self, item: Indexed, row: Row) -> None:
        entry, statement, id = item
        self._rows.append(row)
        self._indexed.append(item)
        self._nodes += self.frontier.add(leaf_hash(row.entry.encode()))
        if statement is None or "author" not in statement:
            return
        author, self._by_id[id] = statement["author"], entry
        if "format" in statement and (number := last_number(statement)) >= self.unused(author):
            self._unused[author] = number + 1
        if "kind" in statement and statement["seq"] >= (self._cursors.get(author) or self.cursor(author))[0]:
            self._cursors[author] = statement["seq"] + 1, id, statement["clock"]
        if statement.get("name") is not None:
            self._names.add((author, statement["name"]))

    def write(self) -> None:
        self._store.extend(self._rows, self._indexed, self._nodes)
        self._rows, self._indexed, self._nodes, self._names, self._by_id = [], [], [], set(), {}

    def cursor(self, author: str) -> Cursor:
        if author not in self._cursors:
            self._cursors[author] = self._store.cursor(author)
        seq, prev, clock = self._cursors[author]
        return Cursor(seq, prev, int(clock))

    def unused(self, author: str) -> int:
        """The least number above all that the log shows an author to have used in format 2."""
        if author not in self._unused:
            self._unused[author] = self._store.unused(author)
        return self._unused[author]

    def holding(self, statement: Json, id: str) -> Entry | None:
        """The entry that already holds a party's format-2 statement."""
        if id in self._by_id or last_number(statement) >= self.unused(statement["author"]):
            return self._by_id.get(id)
        position = self._store.numbered(statement["author"], last_number(statement), id)
        entry = None if position is None else parse_entry(self._store.entry(position) or "")
        return entry if entry and statement_id(entry.statement) == id else None

    def is_taken(self, author: str, name: str) -> bool:
        """A name belongs to its author. Otherwise one party could have another's message refused."""
        if (author, name) in self._names:
            return True
        for position in self._store.last_with_name(name, MOST_NAMESAKES):
            entry = parse_entry(self._store.entry(position) or "")
            by_author = entry and f'"author":{canonical(author)},' in entry.statement.partition('"cites":')[0]
            if entry and by_author and statement_of(entry).get("author") == author:
                return True
        return False
