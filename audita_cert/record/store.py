"""The SQLite file of a record. It stores and looks up; it decides nothing, and nothing in it is believed.

`entries`, `openings`, `hashes` and `checkpoints` are the record. `chains`, `messages`, `receipts` and `authors` only
make look-ups fast, and follow from the entries.
"""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from audita_cert.record.tree import completed
from audita_check.entries import ENTRY_FORMAT, Entry, statement_id
from audita_check.errors import InputError
from audita_check.merkle import leaf_hash
from audita_check.wire import Json, canonical

APPLICATION_ID = int.from_bytes(b"AUDT")
VERSION = 1
LOCK_SECONDS = 60
PAGE_ROWS = 1000
MERGE = "fill the gap from another party's copy with `audita merge`; `audita verify` lists all the damage"

_TABLES = {
    "about": "(key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    "entries": "(position INTEGER PRIMARY KEY, entry TEXT NOT NULL)",
    "openings": "(position INTEGER PRIMARY KEY, opening TEXT NOT NULL)",
    "hashes": "(stop INTEGER, width INTEGER, hash BLOB NOT NULL, PRIMARY KEY (stop, width)) WITHOUT ROWID",
    "checkpoints": "(note TEXT NOT NULL)",
    "offered": "(item TEXT NOT NULL)",
    "shredded": "(position INTEGER PRIMARY KEY)",
    "chains": "(chain TEXT, position INTEGER, PRIMARY KEY (chain, position)) WITHOUT ROWID",
    "messages": "(position INTEGER PRIMARY KEY, id TEXT NOT NULL, name TEXT)",
    "receipts": "(message TEXT, author TEXT, PRIMARY KEY (message, author)) WITHOUT ROWID",
    "authors": "(name TEXT PRIMARY KEY, seq INTEGER NOT NULL, id TEXT NOT NULL, clock INTEGER NOT NULL) WITHOUT ROWID",
}
_STATED_SIZE = "CAST(substr(note, instr(note, char(10)) + 1) AS INTEGER)"
_INDEXES = {
    "checkpoints_by_size": f"checkpoints ({_STATED_SIZE})",
    "messages_by_id": "messages (id)",
    "messages_by_name": "messages (name) WHERE name IS NOT NULL",
}


class Cursor(NamedTuple):
    """Where a signer's own sequence stands: what its next statement must say, and the least clock it may show."""

    seq: int = 0
    prev: str | None = None
    clock: int = 0


class Store:
    """One connection. A transaction belongs to one thread at a time, and to one process."""

    def __init__(self, path: Path, *, writable: bool = False, new: bool = False) -> None:
        self.where = str(path)
        self._lock = threading.RLock()
        if not path.is_file():
            raise InputError("there is no such record", "check the path; `audita import` makes a record", self.where)
        try:
            # Even a reader opens for writing where it may, so that SQLite can undo a commit that a crash cut short.
            uri = f"{path.resolve().as_uri()}?mode=rw"
            self._db = sqlite3.connect(uri, LOCK_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
        except sqlite3.Error as error:
            raise self._failure(error) from None
        self._db.text_factory = lambda data: data.decode(errors="replace")
        try:
            self._prepare(writable, new)
        except BaseException:
            self.close()
            raise

    def _prepare(self, writable: bool, new: bool) -> None:
        self.run("PRAGMA trusted_schema = OFF")
        if new:
            self.run(f"PRAGMA application_id = {APPLICATION_ID}")
            self.run(f"PRAGMA user_version = {VERSION}")
        if self._value("PRAGMA application_id") != APPLICATION_ID:
            raise self._not_a_record()
        if (version := self._value("PRAGMA user_version")) != VERSION:
            message = f"the record is in version {version} of the file format, and this program reads {VERSION}"
            raise InputError(message, "upgrade Audita", self.where)
        schema = self.run("SELECT type, lower(name), sql FROM sqlite_master")
        for type, name, sql in schema:
            altered = name in _TABLES and sql != f"CREATE TABLE {name} {_TABLES[name]}"
            if altered or (writable and type == "trigger"):
                raise InputError("the tables of the record were altered", "use another party's copy", self.where)
        absent = [name for name in _TABLES if all(name != row[1] for row in schema)]
        if not writable:
            for name in absent:  # A table that was dropped reads as one that was emptied.
                self.run(f"CREATE TEMP TABLE {name} {_TABLES[name]}")
            self.run("PRAGMA query_only = ON")
            return
        # A rollback journal keeps the record in one file, and leaves no copy of shredded fields behind.
        for pragma in ("journal_mode = DELETE", "synchronous = EXTRA", "secure_delete = ON", "cache_size = -32000"):
            self.run(f"PRAGMA {pragma}")
        if absent:
            with self.transaction():
                for name in absent:
                    self.run(f"CREATE TABLE IF NOT EXISTS {name} {_TABLES[name]}")
                for name, columns in _INDEXES.items():
                    self.run(f"CREATE INDEX IF NOT EXISTS {name} ON {columns}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _not_a_record(self) -> InputError:
        help = "give the file that `audita import` or a recorder wrote"
        return InputError("the file is not an Audita record", help, self.where)

    def _failure(self, error: Exception) -> InputError:
        name = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT" if isinstance(error, UnicodeError) else "")
        if name == "SQLITE_NOTADB":
            return self._not_a_record()
        help = "check that the file and its folder are accessible and have room"
        if name.startswith("SQLITE_CORRUPT"):
            help = "the file is damaged or cut short: use a backup, or another party's copy"
        elif name.startswith("SQLITE_BUSY"):
            help = "another program is using it: try again when it has finished"
        return InputError(f"cannot use the record: {error}", help, self.where)

    def run(self, sql: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                return self._db.execute(sql, values).fetchall()
        except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite's own messages can quote damaged bytes.
            raise self._failure(error) from None

    def _value(self, sql: str, *values: object) -> Any:
        rows = self.run(sql, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All or nothing, and durable at the end of the outermost block. A writer excludes every other writer."""
        with self._lock:
            nested = self._db.in_transaction
            self.run("SAVEPOINT part" if nested else "BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield
                self.run("RELEASE part" if nested else "COMMIT")
            except BaseException:
                with suppress(InputError):  # After some failures SQLite has rolled back by itself.
                    for step in ("ROLLBACK TO part", "RELEASE part") if nested else ("ROLLBACK",):
                        self.run(step)
                raise

    def about(self, key: str) -> str:
        return self._value("SELECT CAST(value AS TEXT) FROM about WHERE key = ?", key) or ""

    def set_about(self, key: str, value: str) -> None:
        self.run("REPLACE INTO about VALUES (?, ?)", key, value)

    # Entries

    def entry(self, position: int) -> str | None:
        text: str | None = self._value("SELECT CAST(entry AS TEXT) FROM entries WHERE position = ?", position)
        return text

    def entries(self, first: int, last: int, *, containing: str = "") -> Iterator[tuple[int, str]]:
        """Read a page at a time, so that a long pass neither fills the memory nor keeps a recorder waiting."""
        sql = (
            "SELECT position, CAST(entry AS TEXT) FROM entries WHERE position BETWEEN ? AND ? AND instr(entry, ?)"
            f" ORDER BY position LIMIT {PAGE_ROWS}"
        )
        while first <= last and (rows := self.run(sql, first, last, containing)):
            yield from rows
            first = rows[-1][0] + 1

    def outside(self, size: int) -> Iterator[str]:
        """What is stored as an entry anywhere but in the first `size` rows."""
        for first, last in ((-(2**63), -1), (size, 2**63 - 1)):
            yield from (text for _, text in self.entries(first, last))
        yield from (item for (item,) in self.run("SELECT CAST(item AS TEXT) FROM offered ORDER BY rowid"))

    def misplaced(self, size: int) -> list[str]:
        """What is stored in the first `size` rows under another position than it states. This reads them all."""
        sql = (
            "SELECT CAST(entry AS TEXT) FROM entries WHERE position BETWEEN 0 AND ?"
            " AND instr(entry, ? || position || ' ') != 1"
        )
        return [text for (text,) in self.run(sql, size - 1, f"{ENTRY_FORMAT} ")]

    def put_entry(self, entry: Entry, statement: Json | None) -> None:
        """Store an entry, and index it by its statement. Whatever else was in its row is kept as offered."""
        text = str(entry)
        if (displaced := self.entry(entry.position)) not in (None, text):
            self.offer(displaced or "")
        self.run("REPLACE INTO entries VALUES (?, ?)", entry.position, text)
        self.index(entry, statement)

    def clear_indexes(self) -> None:
        for table in ("chains", "messages", "receipts", "authors"):
            self.run(f"DELETE FROM {table}")

    def index(self, entry: Entry, statement: Json | None) -> None:
        self.run("REPLACE INTO chains VALUES (?, ?)", entry.chain, entry.position)
        if statement is None or "kind" not in statement:
            return
        id, author = statement_id(entry.statement), statement["author"]
        if statement["type"] == "message":
            self.run("REPLACE INTO messages VALUES (?, ?, ?)", entry.position, id, statement["name"])
        elif statement["type"] == "receipt":
            self.run("REPLACE INTO receipts VALUES (?, ?)", statement["message"], author)
        self.run(
            "INSERT INTO authors VALUES (?1, ?2, ?3, ?4)"
            " ON CONFLICT (name) DO UPDATE SET seq = ?2, id = ?3, clock = ?4 WHERE seq < ?2",
            *(author, statement["seq"], id, int(statement["clock"])),
        )

    def append(self, entry: Entry, statement: Json | None, opening: Json | None) -> None:
        self.put_entry(entry, statement)
        if opening is not None:
            self.put_opening(entry.position, opening)
        for node in completed(self.hash, entry.position, leaf_hash(str(entry).encode())):
            self.put_hash(*node)

    def offer(self, item: str) -> None:
        """Keep something that claims to be an entry and is not sealed."""
        self.run("INSERT INTO offered VALUES (?)", item)

    def withdraw(self, is_stored: Callable[[str], bool]) -> None:
        """Drop the offered items that turn out to be entries in their proper rows."""
        for row, item in self.run("SELECT rowid, CAST(item AS TEXT) FROM offered"):
            if is_stored(item):
                self.run("DELETE FROM offered WHERE rowid = ?", row)

    # Fields

    def opening(self, position: int) -> str | None:
        text: str | None = self._value("SELECT CAST(opening AS TEXT) FROM openings WHERE position = ?", position)
        return text

    def put_opening(self, position: int, opening: Json) -> None:
        self.run("REPLACE INTO openings VALUES (?, ?)", position, canonical(opening))
        self.run("DELETE FROM shredded WHERE position = ?", position)

    def is_shredded(self, position: int) -> bool:
        return bool(self.run("SELECT 1 FROM shredded WHERE position = ?", position))

    def shred(self, position: int) -> None:
        with self.transaction():
            self.run("DELETE FROM openings WHERE position = ?", position)
            self.run("REPLACE INTO shredded VALUES (?)", position)
        # Deleting zeroes the row. Rewriting the file also removes copies that moving rows between pages left behind.
        self.run("VACUUM")

    # The tree

    def size(self) -> int:
        """How many entries the stored tree holds, sealed or not."""
        return self._value("SELECT stop FROM hashes WHERE typeof(stop) = 'integer' ORDER BY stop DESC LIMIT 1") or 0

    def hash(self, start: int, end: int) -> bytes | None:
        hash = self._value("SELECT hash FROM hashes WHERE stop = ? AND width = ?", end, end - start)
        return hash if type(hash) is bytes and len(hash) == 32 else None

    def put_hash(self, start: int, end: int, hash: bytes) -> None:
        self.run("REPLACE INTO hashes VALUES (?, ?, ?)", end, end - start, hash)

    def checkpoints(self) -> Iterator[str]:
        """The stored notes, by the size that they state, largest first."""
        sql = f"SELECT CAST(note AS TEXT) FROM checkpoints ORDER BY {_STATED_SIZE} DESC, rowid DESC LIMIT ? OFFSET ?"
        done = 0
        while rows := self.run(sql, done + 1, done):
            yield from (note for (note,) in rows)
            done += len(rows)

    def put_checkpoint(self, note: str) -> None:
        self.run("INSERT INTO checkpoints VALUES (?)", note)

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

    def with_id(self, id: str) -> list[int]:
        return [position for (position,) in self.run("SELECT position FROM messages WHERE id = ? ORDER BY 1", id)]

    def with_name(self, name: str) -> list[int]:
        return [position for (position,) in self.run("SELECT position FROM messages WHERE name = ? ORDER BY 1", name)]

    def acknowledged(self, author: str, id: str) -> bool:
        return bool(self.run("SELECT 1 FROM receipts WHERE message = ? AND author = ?", id, author))

    def cursor(self, author: str) -> Cursor:
        rows = self.run("SELECT seq + 1, id, clock FROM authors WHERE name = ?", author)
        return Cursor(*rows[0]) if rows else Cursor()
