"""A record in a PostgreSQL database, which several recorder processes may share."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg

from audita_cert.record.storage.base import Storage
from audita_cert.record.storage.database import LOCK_SECONDS
from audita_cert.record.storage.encryption import VAULT_PATH
from audita_cert.record.storage.indexes import SHORT_ID
from audita_cert.record.storage.plaintext import BEYOND_REACH, sweep, was_plain
from audita_cert.record.storage.postgres_url import printable_url
from audita_cert.record.storage.vault import IF_LOST
from audita_check.errors import InputError, quoted

FORMATS = ("audita-postgresql/1", "audita-postgresql/2")
"""A record has the second from its first format-2 entry on."""
CONNECT_SECONDS = 5

_TEXT = 'TEXT COLLATE "C"'
_TABLES = {
    "about": "(key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "entries": "(position BIGINT PRIMARY KEY, entry TEXT NOT NULL)",
    "openings": "(position BIGINT PRIMARY KEY, opening TEXT NOT NULL)",
    "annotations": "(position BIGINT PRIMARY KEY, annotations TEXT NOT NULL)",
    "hashes": "(stop BIGINT, width BIGINT, hash BYTEA NOT NULL, PRIMARY KEY (stop, width))",
    "checkpoints": "(rowid BIGSERIAL PRIMARY KEY, note TEXT NOT NULL)",
    "offered": "(rowid BIGSERIAL PRIMARY KEY, item TEXT NOT NULL)",
    "shredded": "(position BIGINT PRIMARY KEY)",
    "chains": f"(chain {_TEXT}, position BIGINT, PRIMARY KEY (chain, position))",
    "messages": f"(position BIGINT PRIMARY KEY, id {_TEXT} NOT NULL, name {_TEXT})",
    "receipts": f"(message BIGINT, author {_TEXT}, position BIGINT NOT NULL, PRIMARY KEY (message, author))",
    "early": f"(id {_TEXT}, author {_TEXT}, position BIGINT NOT NULL, PRIMARY KEY (id, author))",
    "numbers": f"(author {_TEXT}, number BIGINT, id {_TEXT}, position BIGINT, PRIMARY KEY (author, number, id))",
    "waiting": (
        f"(reader {_TEXT}, kind {_TEXT}, receipt BIGINT, message BIGINT, PRIMARY KEY (reader, kind, receipt, message))"
    ),
    "heartbeats": f"(author {_TEXT} PRIMARY KEY, statement TEXT, signature TEXT, clock BIGINT, recorded BIGINT)",
    "authors": f"(name {_TEXT} PRIMARY KEY, seq BIGINT NOT NULL, id TEXT NOT NULL, clock BIGINT NOT NULL)",
}


class PostgresStore(Storage):
    """The tables are in the connection's current schema, so a database can hold one log in each."""

    _FIND = "strpos"
    _STATED_SIZE = "(CAST(split_part(note, chr(10), 2) AS BIGINT))"

    def __init__(self, url: str, *, writable: bool = False) -> None:
        self.where = printable_url(url)
        self._url, self.writable = url, writable
        self._lock = threading.RLock()
        self._depth = 0
        self._db = self._connect()
        self._first_version = False

    def require_record(self) -> None:
        if not self.has_tables():
            raise InputError("the database holds no record", "start one with `audita serve --new`", self.where)
        if self.about("format") not in FORMATS:
            raise InputError(f"the record is not in the format {FORMATS[-1]}", "upgrade Audita", self.where)
        from_before = self._value("SELECT to_regclass('heartbeats')") is None  # Audita 0.1.0 made it.
        self._first_version = from_before and not self.writable
        if from_before and self.writable:
            with self.transaction():
                for name in ("early", "numbers", "waiting", "heartbeats"):
                    self.run(f"CREATE TABLE IF NOT EXISTS {name} {_TABLES[name]}")

    def require_second_version(self) -> None:
        self.run("UPDATE about SET value = ? WHERE key = 'format' AND value = ?", FORMATS[1], FORMATS[0])

    @contextmanager
    def creating(self) -> Iterator[None]:
        """Make the tables, and keep them only if the block ends well."""
        if self.has_tables():
            help = "leave out --new to go on with it, or use another database or schema"
            raise InputError("the database already holds a record", help, self.where)
        if self._value("SHOW server_encoding") != "UTF8":
            raise InputError("the database is not in UTF-8", "create it with ENCODING 'UTF8'", self.where)
        with self._transaction("BEGIN"):
            for name, columns in _TABLES.items():
                self.run(f"CREATE TABLE {name} {columns}")
            self.run(f"CREATE INDEX ON checkpoints ({self._STATED_SIZE}, rowid)")
            self.run(f"CREATE INDEX ON messages ({SHORT_ID})")
            self.run("CREATE INDEX ON messages (name) WHERE name IS NOT NULL")
            self.set_about("format", FORMATS[0])
            yield

    def has_tables(self) -> bool:
        return self._value("SELECT to_regclass('about')") is not None

    def _connect(self) -> psycopg.Connection[Any]:
        try:
            db = psycopg.connect(self._url, autocommit=True, connect_timeout=CONNECT_SECONDS, client_encoding="UTF8")
        except (psycopg.Error, UnicodeError) as error:  # The latter is for a host's name that cannot be one.
            raise self._failure(error) from None
        try:
            db.execute(f"SET lock_timeout = '{LOCK_SECONDS}s'")
            # Every look-up has an index. A plan that was cached while a table was small would go on scanning it.
            db.execute("SET enable_seqscan = off; SET jit = off")
            if not self.writable:
                db.execute("SET default_transaction_read_only = on")
            elif db.execute("SHOW fsync").fetchone() != ("on",):
                db.close()
                raise InputError("the server does not make commits durable", "set fsync = on", self.where)
            elif db.execute("SHOW synchronous_commit").fetchone() in (("off",), ("local",)):
                db.execute("SET synchronous_commit = on")
        except psycopg.Error as error:
            db.close()
            raise self._failure(error) from None
        return db

    def close(self) -> None:
        with self._lock:
            self._db.close()
            super().close()

    def _failure(self, error: Exception) -> InputError:
        cause = " ".join(str(error).partition("\n")[0].split())
        help = "check that the server is running, has room and admits this user"
        return InputError(f"cannot use the database: {cause}", help, self.where)

    @contextmanager
    def _cursor(self) -> Iterator[psycopg.Cursor[Any]]:
        with self._lock:
            # Never inside a transaction: what followed would then be committed piece by piece, with no lock.
            if self._db.broken and not self._depth:
                self._db = self._connect()
            try:
                with self._db.cursor() as cursor:
                    yield cursor
            except psycopg.Error as error:
                raise self._failure(error) from None

    def run(self, sql: str, *values: object) -> list[Any]:
        with self._cursor() as cursor:
            cursor.execute(sql.replace("?", "%s"), values or None)
            return cursor.fetchall() if cursor.description else []

    def run_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            with self._cursor() as cursor:
                cursor.executemany(sql.replace("?", "%s"), rows)

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        writer = "BEGIN ISOLATION LEVEL READ COMMITTED; LOCK TABLE about IN EXCLUSIVE MODE"
        with self._transaction(writer if write else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"):
            yield

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self._lock:
            nested = self._depth > 0
            try:
                self.run("SAVEPOINT part" if nested else begin)
            except BaseException:
                if not nested:
                    with suppress(psycopg.Error):
                        self._db.rollback()
                raise
            self._depth += 1
            try:
                yield
                # COMMIT would roll such a transaction back, and report no error.
                if self._db.info.transaction_status != psycopg.pq.TransactionStatus.INTRANS:
                    raise self._failure(RuntimeError("the transaction was cut short"))
                self.run("RELEASE part" if nested else "COMMIT")
            except BaseException:
                with suppress(InputError):
                    self.run("ROLLBACK TO part; RELEASE part" if nested else "ROLLBACK")
                raise
            finally:
                self._depth -= 1

    def size(self) -> int:
        return self._value("SELECT max(stop) FROM hashes") or 0

    def _early_receipt(self, author: str, id: str) -> int | None:
        return None if self._first_version or "\0" in id else super()._early_receipt(author, id)

    def waits_covered(self) -> int:
        return 0 if self._first_version else super().waits_covered()

    def with_name(self, name: str) -> list[int]:
        return [] if "\0" in name else super().with_name(name)

    def with_id(self, id: str) -> list[int]:
        return [] if "\0" in id else super().with_id(id)

    def needs_vault(self) -> bool:
        if self.vault is None and (noted := self.about(VAULT_PATH)) and os.path.isfile(noted):  # noqa: PTH113
            self.use_vault(Path(noted))
        return super().needs_vault()

    def locked(self) -> InputError:
        if not (noted := self.about(VAULT_PATH)):
            return super().locked()
        cause = f"the fields of this record are encrypted, and its vault is not at {quoted(noted, 300)}"
        help = f"give that file with --vault, or `audita fetch` from the recorder or --without-fields. {IF_LOST}"
        return InputError(cause, help, self.where)

    def shred(self, position: int) -> list[str]:
        super().shred(position)
        return [*sweep(self), *BEYOND_REACH] if was_plain(self, position) else []
