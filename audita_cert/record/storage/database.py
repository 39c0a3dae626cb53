"""The few things that a record needs of an SQL database. `sqlite.py` and `postgres.py` supply them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

LOCK_SECONDS = 60


class Database(ABC):
    """One connection. A transaction belongs to one thread at a time, and to one process."""

    where: str
    """Safe to print."""
    writable: bool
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
