"""What a record keeps, in any SQL database. It stores and looks up; it decides nothing, and nothing in it is believed.

`entries`, `openings`, `hashes` and `checkpoints` are the record. `annotations` and `heartbeats` are outside it: nothing
seals them. The other tables are indexes.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Self

from audita_cert.record.signing.protocol import Row
from audita_cert.record.storage.indexes import Indexed, Indexes
from audita_cert.record.storage.private_fields import PrivateFields
from audita_cert.record.storage.tree import completed
from audita_check.encoding import Json, canonical
from audita_check.record.entries import ENTRY_FORMATS, Entry, statement_id
from audita_check.record.merkle import leaf_hash

PAGE_ROWS = 1000
PAGE_CHARACTERS = 2**22
MERGE = "fill the gap from another party's copy with `audita merge`; `audita verify` lists all the damage"

Node = tuple[int, int, bytes]


class Kept(NamedTuple):
    """A party's latest heartbeat."""

    author: str
    statement: str
    signature: str
    clock: int
    recorded: int
    """The clock of its latest heartbeat that a round put in the log, or -1."""


class Storage(PrivateFields, Indexes):
    @abstractmethod
    def size(self) -> int:
        """How many entries the stored tree holds, sealed or not."""

    @abstractmethod
    def require_second_version(self) -> None:
        """Audita 0.1.0 would take a format-2 entry for damage. From now on it says that the record is too new."""

    def close(self) -> None:
        if self.vault:
            self.vault.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Entries

    def entry(self, position: int) -> str | None:
        text: str | None = self._value("SELECT CAST(entry AS TEXT) FROM entries WHERE position = ?", position)
        return text

    def entries(self, first: int, last: int, *, containing: str = "") -> Iterator[tuple[int, str]]:
        """Read a page at a time, so that a long pass neither fills the memory nor keeps a recorder waiting."""
        sql = (
            "SELECT position, CAST(entry AS TEXT) FROM entries WHERE position BETWEEN ? AND ?"
            f" AND {self._FIND}(entry, ?) > 0 ORDER BY position LIMIT {PAGE_ROWS}"
        )
        while first <= last and (rows := self.run(sql, first, last, containing)):
            yield from rows
            first = rows[-1][0] + 1

    def rows(self, first: int, stop: int, *, decrypt: bool = True) -> list[Row]:
        """One page of what is kept from `first` up to `stop`. It ends early at a position that has no entry."""
        joined = (
            "FROM entries LEFT JOIN openings USING (position) LEFT JOIN annotations USING (position)"
            " LEFT JOIN shredded USING (position) WHERE position >= ? AND position < ? ORDER BY position"
        )
        length = "length(entry) + coalesce(length(opening), 0) + coalesce(length(annotations), 0)"
        columns = "CAST(entry AS TEXT), CAST(opening AS TEXT), CAST(annotations AS TEXT), shredded.position IS NOT NULL"
        with self.transaction(write=False):
            end, room = first, PAGE_CHARACTERS
            for position, used in self.run(f"SELECT position, {length} {joined}", first, min(stop, first + PAGE_ROWS)):
                if position != end or room <= 0:
                    break
                end, room = end + 1, room - used
            found = self.run(f"SELECT {columns} {joined}", first, end)
        rows = []
        for position, (entry, opening, annotations, shredded) in enumerate(found, first):
            if decrypt:
                opening, annotations = self._readable(position, opening), self._readable(position, annotations)
            rows.append(Row(entry, opening, annotations, bool(shredded)))
        return rows

    def outside(self, size: int) -> Iterator[str]:
        """What is stored as an entry anywhere but in the first `size` rows."""
        for first, last in ((-(2**63), -1), (size, 2**63 - 1)):
            yield from (text for _, text in self.entries(first, last))
        yield from (item for (item,) in self.run("SELECT CAST(item AS TEXT) FROM offered ORDER BY rowid"))

    def misplaced(self, size: int) -> list[str]:
        """What is stored in the first `size` rows under another position than it states. This reads them all."""
        sql = "SELECT CAST(entry AS TEXT) FROM entries WHERE position BETWEEN 0 AND ?" + "".join(
            f" AND {self._FIND}(entry, '{format} ' || position || ' ') != 1" for format in ENTRY_FORMATS
        )
        return [text for (text,) in self.run(sql, size - 1)]

    def extend(self, rows: Sequence[Row], indexed: Sequence[Indexed], nodes: Iterable[Node]) -> None:
        """Store consecutive entries and their tree hashes. Whatever else was in their rows is kept as offered."""
        if not rows:
            return
        if any(item.entry.format != ENTRY_FORMATS[0] for item in indexed):
            self.require_second_version()
        first = indexed[0].entry.position
        placed = list(enumerate(rows, first))
        for position, displaced in self.entries(first, placed[-1][0]):
            if displaced != rows[position - first].entry:
                self.offer(displaced)
        self._put("entries", "position", "entry", [(position, row.entry) for position, row in placed])
        self.put_private("openings", [(p, row.opening) for p, row in placed if row.opening is not None])
        self.put_private("annotations", [(p, row.annotations) for p, row in placed if row.annotations])
        self._mark_shredded([position for position, row in placed if row.shredded])
        self._index(indexed)
        self._put("hashes", "stop, width", "hash", [(end, end - start, hash) for start, end, hash in nodes])

    def put_entry(self, entry: Entry, statement: Json | None) -> None:
        self.extend([Row(str(entry))], [Indexed(entry, statement, statement_id(entry.statement))], ())

    def append(self, entry: Entry, statement: Json | None, opening: Json | None) -> None:
        row = Row(str(entry), None if opening is None else canonical(opening))
        nodes = completed(self.hash, entry.position, leaf_hash(row.entry.encode()))
        self.extend([row], [Indexed(entry, statement, statement_id(entry.statement))], nodes)

    def offer(self, item: str) -> None:
        """Keep something that claims to be an entry and is not sealed."""
        self.run("INSERT INTO offered (item) VALUES (?)", item)

    def withdraw(self, is_stored: Callable[[str], bool]) -> None:
        """Drop the offered items that turn out to be entries in their proper rows."""
        for row, item in self.run("SELECT rowid, CAST(item AS TEXT) FROM offered"):
            if is_stored(item):
                self.run("DELETE FROM offered WHERE rowid = ?", row)

    # The tree

    def hash(self, start: int, end: int) -> bytes | None:
        hash = self._value("SELECT hash FROM hashes WHERE stop = ? AND width = ?", end, end - start)
        return hash if type(hash) is bytes and len(hash) == 32 else None

    def put_hash(self, start: int, end: int, hash: bytes) -> None:
        self._put("hashes", "stop, width", "hash", [(end, end - start, hash)])

    def checkpoints(self, most: int = 2**63 - 1) -> Iterator[str]:
        """The stored notes that state a size of at most `most`, largest first."""
        size = self._STATED_SIZE
        sql = (
            f"SELECT CAST(note AS TEXT) FROM checkpoints WHERE {size} <= ?"
            f" ORDER BY {size} DESC, rowid DESC LIMIT ? OFFSET ?"
        )
        done = 0
        while rows := self.run(sql, most, done + 1, done):
            yield from (note for (note,) in rows)
            done += len(rows)

    def put_checkpoint(self, note: str) -> None:
        self.run("INSERT INTO checkpoints (note) VALUES (?)", note)

    def replace_checkpoint(self, size: int, old: str, new: str) -> None:
        self.run(f"UPDATE checkpoints SET note = ? WHERE {self._STATED_SIZE} = ? AND note = ?", new, size, old)

    # Heartbeats

    def kept(self, authors: Sequence[str] | None = None) -> list[Kept]:
        """The heartbeats of some parties, or of all."""
        only = "" if authors is None else f"WHERE author IN ({', '.join('?' * len(authors))})"
        rows = self.run(f"SELECT * FROM heartbeats {only} ORDER BY author", *(authors or ()))
        return [Kept(*row) for row in rows if list(map(type, row)) == [str, str, str, int, int]]

    def keep(self, heartbeats: Sequence[Kept]) -> None:
        update = ", ".join(f"{column} = excluded.{column}" for column in Kept._fields[1:])
        sql = f"INSERT INTO heartbeats VALUES (?, ?, ?, ?, ?) ON CONFLICT (author) DO UPDATE SET {update}"
        self.run_many(sql, heartbeats)
