"""What a record keeps, in any SQL database. It stores and looks up; it decides nothing, and nothing in it is believed.

`entries`, `openings`, `hashes` and `checkpoints` are the record. `chains`, `messages`, `receipts`, `early`, `numbers`,
`waiting` and `authors` only make look-ups fast, and follow from the entries. `annotations` and `heartbeats` are outside
the record: nothing seals them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple, Self

from audita_cert.record.signing.protocol import Cursor, Row
from audita_cert.record.storage import waiting
from audita_cert.record.storage.tree import completed
from audita_cert.record.storage.vault import ENCRYPTED, Vault
from audita_check.encoding import Json, canonical
from audita_check.errors import InputError
from audita_check.record.entries import ENTRY_FORMATS, Entry, statement_id
from audita_check.record.merkle import leaf_hash

LOCK_SECONDS = 60
PAGE_ROWS = 1000
PAGE_CHARACTERS = 2**22
MOST_SOUGHT = 100
SHORT_ENTRY = 4096
MERGE = "fill the gap from another party's copy with `audita merge`; `audita verify` lists all the damage"

PRIVATE_TABLES = {"openings": "opening", "annotations": "annotations"}
"""The tables that shredding must reach, each with its column. No other holds a field, a salt or an annotation."""
VAULT_EXTENT = "vault-extent"

SHORT_ID = "substr(id, 1, 8)"
"""Ids are random, so their index is the one that every commit writes all over. A prefix keeps it small."""
_HAS_ID = f"{SHORT_ID} = substr(?, 1, 8) AND id || '' = ?"
"""Given a plain `id = ?`, SQLite would put the value in place of `id` throughout, and so miss the index."""
SHORT_NUMBERED = 22
"""So much of an id tells apart the statements that one author signed under one number."""

Node = tuple[int, int, bytes]


class Indexed(NamedTuple):
    """What the look-ups need of one entry."""

    entry: Entry
    statement: Json | None
    id: str


class Kept(NamedTuple):
    """A party's latest heartbeat."""

    author: str
    statement: str
    signature: str
    clock: int
    recorded: int
    """The clock of its latest heartbeat that a round put in the log, or -1."""


def last_number(statement: Json) -> int:
    """The last number that a format-2 statement shows to be used. A heartbeat has the next one."""
    number: int = statement["seq"] - (statement["type"] == "heartbeat")
    return number


class Storage(ABC):
    """One connection. A transaction belongs to one thread at a time, and to one process."""

    where: str
    """Safe to print."""
    writable: bool
    vault: Vault | None = None
    _FIND: str
    """The SQL function that gives the place of one text in another, or 0."""
    _STATED_SIZE: str
    """SQL for the size that a checkpoint's note states."""

    @abstractmethod
    def run(self, sql: str, *values: object) -> list[Any]: ...

    @abstractmethod
    def run_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None: ...

    @abstractmethod
    def transaction(self, *, write: bool = True) -> AbstractContextManager[None]:
        """All or nothing, and durable at the end of the outermost block. A writer excludes every other writer."""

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

    def _value(self, sql: str, *values: object) -> Any:
        rows = self.run(sql, *values)
        return rows[0][0] if rows else None

    def _put(self, table: str, key: str, column: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            marks = ", ".join("?" * len(rows[0]))
            update = f"ON CONFLICT ({key}) DO UPDATE SET {column} = excluded.{column}"
            self.run_many(f"INSERT INTO {table} ({key}, {column}) VALUES ({marks}) {update}", rows)

    def about(self, key: str) -> str:
        return self._value("SELECT CAST(value AS TEXT) FROM about WHERE key = ?", key) or ""

    def set_about(self, key: str, value: str) -> None:
        self._put("about", "key", "value", [(key, value)])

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

    def clear_indexes(self) -> None:
        for table in ("chains", "messages", "receipts", "early", "numbers", "waiting", "authors"):
            self.run(f"DELETE FROM {table}")

    def index(self, entry: Entry, statement: Json | None) -> None:
        self._index([Indexed(entry, statement, statement_id(entry.statement))])

    def _index(self, items: Sequence[Indexed]) -> None:
        messages, receipts, numbers = [], [], []
        latest: dict[str, tuple[int, str, str]] = {}
        for entry, statement, id in items:
            if statement is not None and "journal" in statement:
                numbers.append((statement["author"], last_number(statement), id[:SHORT_NUMBERED], entry.position))
            if statement is None or "kind" not in statement:
                continue
            author, seq = statement["author"], statement["seq"]
            if statement["type"] == "message":
                messages.append((entry.position, id, statement["name"]))
            elif statement["type"] == "receipt":
                receipts.append((author, entry.position, statement["message"], statement["message"]))
            if author not in latest or latest[author][0] < seq:
                latest[author] = seq, id, statement["clock"]
        chains = [(item.entry.chain, item.entry.position) for item in items]
        self.run_many("INSERT INTO chains VALUES (?, ?) ON CONFLICT DO NOTHING", chains)
        self.run_many("INSERT INTO numbers VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", numbers)
        update = "ON CONFLICT (position) DO UPDATE SET id = excluded.id, name = excluded.name"
        self.run_many(f"INSERT INTO messages VALUES (?, ?, ?) {update}", messages)
        near = {id: position for position, id, _ in messages}  # Most receipts closely follow their message.
        found = [(near[id], author, position) for author, position, id, _ in receipts if id in near]
        self.run_many("INSERT INTO receipts VALUES (?, ?, ?) ON CONFLICT DO NOTHING", found)
        receipts = [receipt for receipt in receipts if receipt[2] not in near]
        acknowledged = f"SELECT position, ?, ? FROM messages WHERE {_HAS_ID}"
        self.run_many(f"INSERT INTO receipts {acknowledged} ON CONFLICT DO NOTHING", receipts)
        unknown = f"SELECT ?, ?, ? WHERE NOT EXISTS (SELECT 1 FROM messages WHERE {_HAS_ID})"
        early = [(id, author, position, id, id) for author, position, id, _ in receipts]
        self.run_many(f"INSERT INTO early {unknown} ON CONFLICT DO NOTHING", early)
        statements = [(item.statement, item.id) for item in items]
        waiting.note(self, items[0].entry.position, statements, f"SELECT position FROM messages WHERE {_HAS_ID}")
        self.run_many(
            "INSERT INTO authors VALUES (?, ?, ?, ?) ON CONFLICT (name) DO UPDATE"
            " SET seq = excluded.seq, id = excluded.id, clock = excluded.clock WHERE authors.seq < excluded.seq",
            [(author, seq, id, int(clock)) for author, (seq, id, clock) in latest.items()],
        )

    def offer(self, item: str) -> None:
        """Keep something that claims to be an entry and is not sealed."""
        self.run("INSERT INTO offered (item) VALUES (?)", item)

    def withdraw(self, is_stored: Callable[[str], bool]) -> None:
        """Drop the offered items that turn out to be entries in their proper rows."""
        for row, item in self.run("SELECT rowid, CAST(item AS TEXT) FROM offered"):
            if is_stored(item):
                self.run("DELETE FROM offered WHERE rowid = ?", row)

    # Fields and annotations

    def opening(self, position: int) -> str | None:
        sql = "SELECT CAST(opening AS TEXT) FROM openings WHERE position = ?"
        return self._readable(position, self._value(sql, position))

    def annotations(self, position: int) -> str | None:
        sql = "SELECT CAST(annotations AS TEXT) FROM annotations WHERE position = ?"
        return self._readable(position, self._value(sql, position))

    def put_opening(self, position: int, opening: Json) -> None:
        self.put_private("openings", [(position, canonical(opening))])
        self.run("DELETE FROM shredded WHERE position = ?", position)

    def put_private(self, table: str, texts: Sequence[tuple[int, str]]) -> None:
        if texts and (vault := self.vault_to_change()):
            texts = vault.encrypt(texts)
            if (extent := vault.extent()) != self.about(VAULT_EXTENT):
                self.set_about(VAULT_EXTENT, extent)
        self._put(table, "position", PRIVATE_TABLES[table], texts)

    def _readable(self, position: int, text: str | None) -> str | None:
        if text is not None and text.startswith(ENCRYPTED):
            if self.needs_vault():
                raise self.locked()
            if self.vault:
                return self.vault.decrypt(position, text)
        return text

    def needs_vault(self) -> bool:
        """Whether the fields are encrypted, and no vault was given or can be found."""
        return self.vault is None and bool(self.about("vault"))

    def locked(self) -> InputError:
        help = "give its --vault, or work on a copy from `audita fetch`, which takes --vault or --without-fields"
        return InputError("the fields of this record are encrypted", help, self.where)

    def use_vault(self, path: Path) -> None:
        if not (id := self.about("vault")):
            help = "leave out --vault: `audita serve` chooses whether a record is encrypted"
            raise InputError("the fields of this record are not encrypted", help, self.where)
        vault = Vault(path, writable=self.writable)
        if vault.id != id:
            vault.close()
            raise InputError("this is the vault of another record", "give this record's own", vault.where)
        self.vault = vault

    def vault_to_change(self) -> Vault | None:
        """None if the fields are not encrypted. Call it under the write lock."""
        if self.needs_vault():
            raise self.locked()
        if self.vault:
            self.vault.require(self.about(VAULT_EXTENT))
        return self.vault

    def is_shredded(self, position: int) -> bool:
        """A vault remembers even what was shredded after this copy was made."""
        if self.run("SELECT 1 FROM shredded WHERE position = ?", position):
            return True
        return not self.needs_vault() and self.vault is not None and self.vault.is_destroyed(position)

    def _mark_shredded(self, positions: Sequence[int]) -> None:
        self.run_many("INSERT INTO shredded VALUES (?) ON CONFLICT DO NOTHING", [(each,) for each in positions])

    def shred(self, position: int) -> list[str]:
        """Destroy a message's fields and annotations. Return the places in this storage that may still hold them."""
        with self.transaction():
            if vault := self.vault_to_change():
                self._require_key(vault, position)
                vault.destroy(position)
            for table in PRIVATE_TABLES:
                self.run(f"DELETE FROM {table} WHERE position = ?", position)
            self._mark_shredded([position])
        return []

    def _require_key(self, vault: Vault, position: int) -> None:
        """Where a record has no note of its vault's extent, only the ciphertext can show that the key is here."""
        if self.about(VAULT_EXTENT) or vault.is_destroyed(position):
            return
        if self.run("SELECT 1 FROM openings WHERE position = ?", position) and self.opening(position) is None:
            raise vault.out_of_date()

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

    # Look-ups

    def heads(self, position: int) -> dict[str, int]:
        """The latest entry of each chain, up to a position."""
        heads, chain = {}, ""
        following = "SELECT chain FROM chains WHERE chain > ? ORDER BY chain LIMIT 1"
        while type(name := self._value(following, chain)) is str and name > chain:
            chain = name
            head = self._value("SELECT max(position) FROM chains WHERE chain = ? AND position <= ?", chain, position)
            if type(head) is int and 0 <= head < 2**53:
                heads[chain] = head
        return heads

    def in_chain(self, chain: str, first: int, last: int, containing: Sequence[str] = ()) -> list[int]:
        """In order, the positions of a chain. With a few texts, only those whose entry may contain one of them."""
        sql = "SELECT position FROM chains {} WHERE chain = ? AND position BETWEEN ? AND ? {} ORDER BY position"
        if 0 < len(containing) <= MOST_SOUGHT:
            tests = " OR ".join([f"{self._FIND}(entry, ?) > 0"] * len(containing))
            rows = self.run(
                sql.format("JOIN entries USING (position)", f"AND ({tests})"), chain, first, last, *containing
            )
        else:
            rows = self.run(sql.format("", ""), chain, first, last)
        return [position for (position,) in rows if type(position) is int]

    def by_author(self, author: str, first: int, last: int) -> list[int]:
        """The positions of a party's format-2 statements."""
        rows = self.run(
            "SELECT position FROM numbers WHERE author = ? AND position BETWEEN ? AND ?", author, first, last
        )
        return [position for (position,) in rows if type(position) is int]

    def shortest(self, positions: Iterable[int], room: int, near: int) -> Iterator[int]:
        """As many as fit in so many characters: the short entries first, and of those the nearest to a position."""
        sql = "SELECT length(entry) FROM entries WHERE position = ?"
        sizes = {position: self._value(sql, position) or 0 for position in positions}
        for position in sorted(sizes, key=lambda each: (sizes[each] // SHORT_ENTRY, abs(each - near), each)):
            if (room := room - sizes[position]) >= 0:
                yield position

    def latest_by(self, author: str, last: int) -> int | None:
        sql = "SELECT position FROM numbers WHERE author = ? AND position <= ?"
        sql += " ORDER BY number DESC, position DESC LIMIT 1"
        return position if type(position := self._value(sql, author, last)) is int else None

    def with_id(self, id: str) -> list[int]:
        return sorted(position for (position,) in self.run(f"SELECT position FROM messages WHERE {_HAS_ID}", id, id))

    def with_name(self, name: str) -> list[int]:
        return sorted(position for (position,) in self.run("SELECT position FROM messages WHERE name = ?", name))

    def last_with_name(self, name: str, most: int) -> list[int]:
        sql = "SELECT position FROM messages WHERE name = ? ORDER BY position DESC LIMIT ?"
        return [position for (position,) in self.run(sql, name, most)]

    def receipt(self, author: str, id: str) -> int | None:
        """The position of an author's first receipt for a message."""
        if (early := self._early_receipt(author, id)) is not None:
            return early
        message = f"SELECT position FROM messages WHERE {_HAS_ID}"
        position: int | None = self._value(
            f"SELECT position FROM receipts WHERE message IN ({message}) AND author = ?", id, id, author
        )
        return position

    def _early_receipt(self, author: str, id: str) -> int | None:
        """One that was recorded before its message."""
        position: int | None = self._value("SELECT position FROM early WHERE id = ? AND author = ?", id, author)
        return position

    def waits_covered(self) -> int:
        """For how many entries, from the first, the table `waiting` was kept."""
        count = self._value("SELECT message FROM waiting WHERE reader = ''")
        return count if type(count) is int else 0

    def acknowledged(self, author: str, id: str) -> bool:
        return self.receipt(author, id) is not None

    def numbered(self, author: str, number: int, id: str) -> int | None:
        """The position of a format-2 statement, given its `last_number`."""
        sql = "SELECT position FROM numbers WHERE author = ? AND number = ? AND id = ?"
        position: int | None = self._value(sql, author, number, id[:SHORT_NUMBERED])
        return position

    def unused(self, author: str) -> int:
        last = self._value("SELECT max(number) FROM numbers WHERE author = ?", author)
        return last + 1 if type(last) is int else 0

    def kept(self, authors: Sequence[str] | None = None) -> list[Kept]:
        """The heartbeats of some parties, or of all."""
        only = "" if authors is None else f"WHERE author IN ({', '.join('?' * len(authors))})"
        rows = self.run(f"SELECT * FROM heartbeats {only} ORDER BY author", *(authors or ()))
        return [Kept(*row) for row in rows if list(map(type, row)) == [str, str, str, int, int]]

    def keep(self, heartbeats: Sequence[Kept]) -> None:
        update = ", ".join(f"{column} = excluded.{column}" for column in Kept._fields[1:])
        sql = f"INSERT INTO heartbeats VALUES (?, ?, ?, ?, ?) ON CONFLICT (author) DO UPDATE SET {update}"
        self.run_many(sql, heartbeats)

    def cursor(self, author: str) -> Cursor:
        rows = self.run("SELECT seq + 1, id, clock FROM authors WHERE name = ?", author)
        return Cursor(*rows[0]) if rows else Cursor()
