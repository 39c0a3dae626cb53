"""A record in a SQLite file."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from audita_cert.common.durable import SQLITE_FULL_SYNC
from audita_cert.record.storage.base import Storage
from audita_cert.record.storage.database import LOCK_SECONDS
from audita_cert.record.storage.indexes import SHORT_ID
from audita_check.errors import InputError

APPLICATION_ID = int.from_bytes(b"AUDT")
VERSIONS = (1, 2)
"""A record has the second from its first format-2 entry on."""

_TABLES = {
    "about": "(key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    "entries": "(position INTEGER PRIMARY KEY, entry TEXT NOT NULL)",
    "openings": "(position INTEGER PRIMARY KEY, opening TEXT NOT NULL)",
    "annotations": "(position INTEGER PRIMARY KEY, annotations TEXT NOT NULL)",
    "hashes": "(stop INTEGER, width INTEGER, hash BLOB NOT NULL, PRIMARY KEY (stop, width)) WITHOUT ROWID",
    "checkpoints": "(note TEXT NOT NULL)",
    "offered": "(item TEXT NOT NULL)",
    "shredded": "(position INTEGER PRIMARY KEY)",
    "chains": "(chain TEXT, position INTEGER, PRIMARY KEY (chain, position)) WITHOUT ROWID",
    "messages": "(position INTEGER PRIMARY KEY, id TEXT NOT NULL, name TEXT)",
    "receipts": "(message INTEGER, author TEXT, position INTEGER, PRIMARY KEY (message, author)) WITHOUT ROWID",
    "early": "(id TEXT, author TEXT, position INTEGER, PRIMARY KEY (id, author)) WITHOUT ROWID",
    "numbers": "(author TEXT, number INT, id TEXT, position INT, PRIMARY KEY (author, number, id)) WITHOUT ROWID",
    "waiting": (
        "(reader TEXT, kind TEXT, receipt INT, message INT, PRIMARY KEY (reader, kind, receipt, message)) WITHOUT ROWID"
    ),
    "heartbeats": "(author TEXT PRIMARY KEY, statement TEXT, signature TEXT, clock INTEGER, recorded INTEGER)",
    "authors": "(name TEXT PRIMARY KEY, seq INTEGER NOT NULL, id TEXT NOT NULL, clock INTEGER NOT NULL) WITHOUT ROWID",
}
_STATED_SIZE = "CAST(substr(note, instr(note, char(10)) + 1) AS INTEGER)"
_INDEXES = {
    "checkpoints_by_size": f"checkpoints ({_STATED_SIZE})",
    "messages_by_id": f"messages ({SHORT_ID})",
    "messages_by_name": "messages (name) WHERE name IS NOT NULL",
}


class Store(Storage):
    _FIND = "instr"
    _STATED_SIZE = _STATED_SIZE

    def __init__(self, path: Path, *, writable: bool = False, new: bool = False) -> None:
        self.where, self.writable = str(path), writable
        self._lock = threading.RLock()
        self._depth = 0
        if not path.is_file():
            raise InputError("there is no such record", "check the path; `audita import` makes a record", self.where)
        try:
            # Even a reader opens for writing where it may, so that SQLite can undo a commit that a crash cut short.
            uri = f"{path.resolve().as_uri()}?mode=rw"
            self._db = sqlite3.connect(
                uri, timeout=LOCK_SECONDS, isolation_level=None, check_same_thread=False, uri=True
            )
        except sqlite3.Error as error:
            raise self._failure(error) from None
        self._db.text_factory = lambda data: data.decode(errors="replace")
        try:
            self._prepare(writable, new)
        except BaseException:
            self.close()
            raise

    def _prepare(self, writable: bool, new: bool) -> None:
        self.run(SQLITE_FULL_SYNC)  # A reader too may write, to undo a commit.
        self.run("PRAGMA trusted_schema = OFF")
        if new:
            self.run(f"PRAGMA application_id = {APPLICATION_ID}")
            self.run(f"PRAGMA user_version = {VERSIONS[0]}")
        if self._value("PRAGMA application_id") != APPLICATION_ID:
            raise self._not_a_record()
        if (version := self._value("PRAGMA user_version")) not in VERSIONS:
            message = f"the record is in version {version} of the file format, and this program reads {VERSIONS[-1]}"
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

    def require_second_version(self) -> None:
        if self._value("PRAGMA user_version") != VERSIONS[1]:
            self.run(f"PRAGMA user_version = {VERSIONS[1]}")

    def close(self) -> None:
        with self._lock:
            self._db.close()
            super().close()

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
        elif name in ("SQLITE_FULL", "SQLITE_IOERR_WRITE"):
            help = "make room on its disk, and in the temporary folder, which TMPDIR names"
        elif name.startswith("SQLITE_BUSY"):
            help = "another program is using it: try again when it has finished"
        return InputError(f"cannot use the record: {error}", help, self.where)

    def run(self, sql: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                return self._connection().execute(sql, values).fetchall()
        except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite's own messages can quote damaged bytes.
            raise self._failure(error) from None

    def run_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        try:
            if rows:
                with self._lock:
                    self._connection().executemany(sql, rows)
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise self._failure(error) from None

    def _connection(self) -> sqlite3.Connection:
        """After some failures SQLite rolls back by itself. What followed would then be committed piece by piece."""
        if self._depth and not self._db.in_transaction:
            raise sqlite3.OperationalError("an earlier failure undid the transaction")
        return self._db

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        with self._lock:
            nested = self._depth > 0
            self.run("SAVEPOINT part" if nested else "BEGIN IMMEDIATE" if write else "BEGIN")
            self._depth += 1
            try:
                yield
                self.run("RELEASE part" if nested else "COMMIT")
            except BaseException:
                with suppress(InputError):
                    for step in ("ROLLBACK TO part", "RELEASE part") if nested else ("ROLLBACK",):
                        self.run(step)
                raise
            finally:
                self._depth -= 1

    def size(self) -> int:
        return self._value("SELECT stop FROM hashes WHERE typeof(stop) = 'integer' ORDER BY stop DESC LIMIT 1") or 0

    def shred(self, position: int) -> list[str]:
        super().shred(position)
        # Deleting zeroes the row. Rewriting the file also removes copies that moving rows between pages left behind.
        # Copies of ciphertext need no such care.
        if not self.vault:
            self.run("VACUUM")
        return []
