"""Replies kept by their request and their stack's pins, so that no call is made twice and a long replay resumes.

The file is an SQLite database. Each reply is committed as it arrives, so a kill loses only the calls in flight.
"""

import json
import os
import sqlite3
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from audita_check.errors import InputError
from audita_replay.llm.stacks.stack import Outcome, Reply, Request, Stack
from audita_replay.llm.stacks.turns import ToolCall
from audita_replay.salts import PINS_FORMAT, digest_of

_APPLICATION = int.from_bytes(b"AuCc")
_VERSION = 1
_TABLE = """CREATE TABLE calls (
    stack TEXT NOT NULL, request TEXT NOT NULL, reply TEXT NOT NULL, digest TEXT NOT NULL, PRIMARY KEY (stack, request)
)"""
_ELSEWHERE = "name a new file for the cache; the calls will be made again"
_CREATING = threading.Lock()  # Closing a file drops the locks that any thread's connection holds on it.


class CachedStack(Stack):
    """Answers a repeated request from a file, or from memory if there is no `path`. It keeps no failure."""

    def __init__(self, stack: Stack, path: str | os.PathLike[str] | None = None) -> None:
        self.pinned, self.pins, self.scope = stack.pinned, stack.pins, stack.scope
        self.exclusive = stack.exclusive
        self.made = 0
        """How many calls went to the model."""
        self.reused = 0
        """How many did not."""
        self._stack = stack
        self._path = path
        self._stack_key = digest_of([PINS_FORMAT, dict(stack.pins), stack.scope])
        self._witnessed: dict[str, Reply] = {}
        self._warnings: list[str] = []
        self._lock = threading.RLock()
        self._database: sqlite3.Connection | None = _open(Path(path)) if path else None

    @property
    def warnings(self) -> Sequence[str]:
        return [*self._stack.warnings, *self._warnings]

    def generate(self, request: Request) -> Outcome:
        return self.generate_all([request])[0]

    def generate_all(self, requests: Sequence[Request]) -> list[Outcome]:
        return self._answer(requests, stored=True)

    def fresh(self, request: Request) -> Outcome:
        """A reply that the model gave to this object, and never one from the file. A factual replay must use this.

        The file shows only what an earlier process got. "Exact" says that the stack now in use repeats the record.
        """
        return self._answer([request], stored=False)[0]

    def close(self) -> None:
        with self._lock:
            if self._database:
                self._database.close()
                self._database = None
        self._stack.close()

    def _answer(self, requests: Sequence[Request], stored: bool) -> list[Outcome]:
        keys = [digest_of(request.pins) for request in requests]
        with self._lock:
            found: dict[str, Outcome] = {}
            for key in keys:
                if reply := self._witnessed.get(key) or (self._read(key) if stored else None):
                    found[key] = reply
                    self._stack._notice(reply)
            lacking = [pair for pair in dict(zip(keys, requests, strict=True)).items() if pair[0] not in found]
            self.reused += len(keys) - len(lacking)
            for start in range(0, len(lacking), self._stack.batch):
                batch = lacking[start : start + self._stack.batch]
                outcomes = self._stack.generate_all([request for _, request in batch])
                self.made += len(batch)
                for (key, _), outcome in zip(batch, outcomes, strict=True):
                    found[key] = outcome
                    if isinstance(outcome, Reply):
                        self._keep(key, outcome)
        return [found[key] for key in keys]

    def _read(self, key: str) -> Reply | None:
        query = "SELECT reply, digest FROM calls WHERE stack = ? AND request = ?"
        for body, digest in self._execute(query, self._stack_key, key):
            if isinstance(body, str) and digest == digest_of([self._stack_key, key, body]):
                text, finish, ids, pins, *calls = json.loads(body)
                tokens = None if ids is None else tuple(ids)
                return Reply(text, finish, tokens, pins, tuple(ToolCall(*call) for call in calls))
            self._warn("the cache held a damaged reply, so that call was made again")
        return None

    def _keep(self, key: str, reply: Reply) -> None:
        self._witnessed[key] = reply
        if self.pinned and self._read(key) not in (None, reply):
            # Something that the pins do not show has changed, so the other replies may not be this stack's either.
            self._execute("DELETE FROM calls WHERE stack = ?", self._stack_key)
            self._warn("the model contradicted a cached reply, so all that were cached under its pins were dropped")
        body = json.dumps([reply.text, reply.finish, reply.token_ids, dict(reply.pins), *reply.calls])
        digest = digest_of([self._stack_key, key, body])
        self._execute("INSERT OR REPLACE INTO calls VALUES (?, ?, ?, ?)", self._stack_key, key, body, digest)

    def _execute(self, query: str, *values: str) -> list[Any]:
        """A file that fails midway, as on a full disk, costs the ability to resume and never a reply."""
        if not self._database:
            return []
        try:
            return self._database.execute(query, values).fetchall()
        except sqlite3.Error as error:
            self._warn(f"the cache {self._path} failed ({error}), so later calls are not saved")
            self._database.close()
            self._database = None
            return []

    def _warn(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.append(text)


def _open(path: Path) -> sqlite3.Connection:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _CREATING:
            if not path.exists():  # It will hold what models said, which a record may be keeping from its readers.
                path.touch(0o600)
        if path.stat().st_size == 1:  # SQLite takes such a file for an empty one, and would write over it.
            raise InputError("cannot use this file as a cache of model calls", _ELSEWHERE, str(path))
        database = sqlite3.connect(path.resolve(), timeout=60, isolation_level=None, check_same_thread=False)
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"cannot open the cache: {error}", "name a file that you may write", str(path)) from None
    database.text_factory = lambda data: data.decode(errors="replace")  # The digest finds the damage.
    try:
        _prepare(database, path)
    except BaseException:
        database.close()
        raise
    return database


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    try:
        database.execute("PRAGMA fullfsync = ON")  # Without it, a commit on macOS may not survive a power cut.
        database.execute("BEGIN IMMEDIATE")
        application, version, tables = database.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if (application, version, tables) == (0, 0, 0):
            database.execute(f"PRAGMA application_id = {_APPLICATION}")
            database.execute(f"PRAGMA user_version = {_VERSION}")
            database.execute(_TABLE)
        elif application != _APPLICATION:
            raise InputError("this database is not a cache of model calls", _ELSEWHERE, str(path))
        elif version != _VERSION:
            raise InputError(
                f"the cache has version {version}, and this Audita reads {_VERSION}", _ELSEWHERE, str(path)
            )
        database.execute("COMMIT")
    except sqlite3.Error as error:
        raise InputError(f"cannot use this file as a cache of model calls: {error}", _ELSEWHERE, str(path)) from None
