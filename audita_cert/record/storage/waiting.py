"""The messages that an addressee acknowledged late or never, so that an audit need not read a whole log to find them.

The table `waiting` has a row for each. One more row says for how many entries it was kept without a break. Where that
is not all of them, as in a record that an earlier release wrote, the entries are read instead.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from audita_check.encoding import Json, canonical
from audita_check.record.entries import statement_id
from audita_check.record.evidence import RECENT_ENTRIES

NO_RECEIPT = 2**62


class Tables(Protocol):
    def run(self, sql: str, *values: object) -> list[Any]: ...
    def run_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None: ...
    def waits_covered(self) -> int: ...


class Log(Tables, Protocol):
    def entries(self, first: int, last: int, *, containing: str = "") -> Iterator[tuple[int, str]]: ...


class Wait(NamedTuple):
    reader: str
    kind: str
    receipt: int
    message: int
    """The last two are positions."""

    @property
    def is_short(self) -> bool:
        """Such a wait is not kept: a certificate carries so many entries before its range in any case (R12)."""
        return self.receipt - self.message <= RECENT_ENTRIES


class Waits:
    """Takes statements in log order."""

    def __init__(self) -> None:
        self._open: dict[tuple[str, str, str], int] = {}
        self._long: list[Wait] = []

    def take(self, position: int, statement: Json, id: str) -> bool:
        """False for a receipt that ends no wait among those taken."""
        author = statement.get("author")
        if statement["type"] == "message":
            for reader in statement["to"]:
                if reader != author:
                    self._open[reader, statement["kind"], id] = position
        elif statement["type"] == "receipt":
            if (message := self._open.pop((author, statement["kind"], statement["message"]), None)) is None:
                return False
            if not (wait := Wait(author, statement["kind"], position, message)).is_short:
                self._long.append(wait)
        return True

    def kept(self) -> list[Wait]:
        unended = (Wait(reader, kind, NO_RECEIPT, message) for (reader, kind, _), message in self._open.items())
        return [*self._long, *unended]


def note(store: Tables, first: int, statements: Sequence[tuple[Json | None, str]], with_id: str) -> None:
    """Take in consecutive entries, each as its statement and id. `with_id` is the SQL that finds a message."""
    if first != store.waits_covered():
        store.run("DELETE FROM waiting WHERE reader = ''")
        return
    waits, receipts = Waits(), []
    for position, (statement, id) in enumerate(statements, first):
        if statement and not waits.take(position, statement, id):
            receipts.append((position, statement["author"], statement["kind"], *[statement["message"]] * 2))
    ended = f"reader = ? AND kind = ? AND receipt = {NO_RECEIPT} AND message IN ({with_id})"
    store.run_many(f"DELETE FROM waiting WHERE message + {RECENT_ENTRIES} >= ? AND {ended}", receipts)
    store.run_many(f"UPDATE waiting SET receipt = ? WHERE {ended}", receipts)
    store.run("DELETE FROM waiting WHERE reader = ''")
    rows = [*waits.kept(), ("", "", 0, first + len(statements))]
    store.run_many("INSERT INTO waiting VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", rows)


def from_entries(store: Log, stop: int, kind: str | None = None) -> list[Wait]:
    """What the table would hold if the log ended before `stop`. This reads every entry up to there."""
    waits = Waits()
    for position, text in store.entries(0, stop - 1, containing='"kind":' + (canonical(kind) if kind else "")):
        with suppress(ValueError, RecursionError, KeyError, TypeError, AttributeError):  # For `audita verify` to list.
            waits.take(position, json.loads(signed := text.split(" ", 8)[-1]), statement_id(signed))
    return waits.kept()


def waiting_at(store: Log, stop: int, kind: str, readers: Collection[str], most: int) -> Iterable[int]:
    """For each reader, the latest `most` messages that still wait at `stop`. A short wait may be left out."""
    if store.waits_covered() >= stop + RECENT_ENTRIES:  # `left_out` checks no later wait.
        sql = "SELECT message FROM waiting WHERE reader = ? AND kind = ? AND receipt >= ? AND message < ?"
        sql += " ORDER BY message DESC LIMIT ?"
        rows = (row for reader in readers for row in store.run(sql, reader, kind, stop, stop, most))
        return [message for (message,) in rows if type(message) is int and message >= 0]
    found: dict[str, list[int]] = {reader: [] for reader in readers}
    for wait in from_entries(store, stop, kind):
        if wait.kind == kind and wait.receipt == NO_RECEIPT and wait.reader in found:
            found[wait.reader].append(wait.message)
    return [message for messages in found.values() for message in messages[-most:]]


def left_out(store: Log, size: int) -> list[Wait]:
    """The long waits among the first `size` entries that the table would hide from an audit."""
    if not (stop := min(size, store.waits_covered())):
        return []
    sql = "SELECT 1 FROM waiting WHERE reader = ? AND kind = ? AND receipt IN (?, ?) AND message = ?"
    waits = (wait for wait in from_entries(store, stop) if wait.message + RECENT_ENTRIES < stop)
    ended_later = "SELECT reader, kind, message FROM waiting WHERE receipt >= ? AND receipt < ?"
    absent = [
        wait for wait in waits if not store.run(sql, wait.reader, wait.kind, wait.receipt, NO_RECEIPT, wait.message)
    ]
    later = set(map(tuple, store.run(ended_later, stop, NO_RECEIPT)))  # A recorder may be adding to the log.
    return [wait for wait in absent if (wait.reader, wait.kind, wait.message) not in later]
