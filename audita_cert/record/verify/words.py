"""The gaps in a whole log: holes in each party's word, and messages that are named and never recorded.

Statements are recorded in whatever order they arrive, so nothing is a gap until the whole log has been read.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from audita_check.encoding import Json
from audita_check.errors import quoted
from audita_check.record.entries import HOLE
from audita_check.record.governance import Governance, Stamp, Times
from audita_check.record.statements import Said

_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -32000;
    CREATE TABLE seen (id TEXT PRIMARY KEY, position, is_message) WITHOUT ROWID;
    CREATE TABLE awaited (id TEXT, position, author, verb);
    CREATE TABLE said (
        author, journal, seq, numbered, clock, position, type, id, prev, key, skipped, restart,
        PRIMARY KEY (author, journal, seq, numbered, clock, position)
    ) WITHOUT ROWID;
"""
"""In `said`, format 1 has the journal ''. A heartbeat sorts before the statement whose number it shows."""


class Gap(NamedTuple):
    position: int
    """Of the entry that shows it."""
    author: str
    reason: str


class WordIndex:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def position(self, id: str) -> int | None:
        """Where a statement was certified."""
        row = self._db.execute("SELECT position FROM seen WHERE id = ?", (id,)).fetchone()
        return row[0] if row else None

    def add(self, statement: Json, id: str, position: int, said: Said | None) -> None:
        self._db.execute("INSERT INTO seen VALUES (?, ?, ?)", (id, position, statement["type"] == "message"))
        if said is None or said.seq is None:
            return
        author, skipped = statement["author"], said.latest[HOLE].seq if HOLE in said.latest else None
        place = author, said.journal or "", said.seq, said.type != "heartbeat", said.clock, position
        rest = said.type, id, said.prev, said.key, skipped, said.number and said.number.restart
        self._db.execute("INSERT INTO said VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (*place, *rest))
        named = [("acknowledges", said.acknowledges)] if said.acknowledges else []
        named += [(verb, other) for verb in ("cites", "saw") for other in statement.get(verb, ())]
        for verb, other in named:
            if self._db.execute("SELECT 1 FROM seen WHERE id = ? AND is_message", (other,)).fetchone() is None:
                self._db.execute("INSERT INTO awaited VALUES (?, ?, ?, ?)", (other, position, author, verb))

    def twin(self, author: str, said: Said) -> int | None:
        """Q5. The position of an earlier statement to which its author gave the same number, under the same key."""
        if (number := said.number) is None:
            return None
        sql = """SELECT min(position) FROM said WHERE author = ? AND journal = ? AND seq = ? AND numbered
            AND position < ? AND restart IS ? AND key IS ? AND (journal != '' OR type = 'message')"""
        values = author, number.journal or "", number.seq, said.stamp.position, number.restart, said.key
        position: int | None = self._db.execute(sql, values).fetchone()[0]
        return position

    def gaps(self, governance: Governance) -> Iterator[Gap]:
        yield from self._holes(governance)
        sql = "SELECT * FROM awaited WHERE NOT EXISTS (SELECT 1 FROM seen WHERE seen.id = awaited.id AND is_message)"
        for id, position, author, verb in self._db.execute(sql):
            yield Gap(position, author, f"{quoted(author)} {verb} the message {id}, which is not in the record")

    def _holes(self, governance: Governance) -> Iterator[Gap]:
        """R14, R15. A later handover can bring a key into the word, so keys too are judged only at the end."""
        latest: dict[tuple[str, str], Said] = {}
        beginnings: dict[str, list[int]] = defaultdict(list)
        declared: dict[str, int] = {}
        rows = self._db.execute("SELECT * FROM said ORDER BY author, journal, seq, numbered, clock, position")
        for author, journal, seq, _, clock, position, type, id, prev, key, skipped, _ in rows:
            stamp = Stamp(position, Times(0, clock))
            said = Said(type, "", id, stamp, key, seq=seq, prev=prev, journal=journal or None)
            principal, before = governance.principals[author], latest.get((author, journal))
            if not principal.speaks_with(key):
                yield _hole(position, author, "it is signed under a key to which no key of its own handed over")
                continue
            if before is None and seq == 0 and not principal.replayer:  # Plans have a sequence of their own.
                beginnings[author].append(position)
            if key is None and _only_skips(before, said):
                declared.setdefault(author, position)
            elif reason := _break(before, said, skipped):
                yield _hole(position, author, reason)
            latest[author, journal] = said
        for author, position in declared.items():
            yield _hole(
                position, author, "its custodian declares holes, from here on, for what the source may have missed"
            )
        for author, positions in beginnings.items():
            for position in sorted(positions)[1:]:
                yield _hole(position, author, "it starts a new journal, and nothing says when the last one ended")


def _hole(position: int, author: str, reason: str) -> Gap:
    return Gap(position, author, f"a hole in the word of {quoted(author)}: {reason}")


def _only_skips(before: Said | None, said: Said) -> bool:
    """Whether numbers lie between two statements, and the link shows that none of them was used."""
    if said.journal is None or before is None:
        return said.journal is not None and said.prev is None and bool(said.seq)
    numbered = before.type != "heartbeat"
    return said.prev == (before.id if numbered else before.prev) and (said.seq or 0) > (before.seq or 0) + numbered


def _break(before: Said | None, said: Said, skipped: int | None) -> str:
    """Why a statement does not follow the one before it in its journal, if it does not."""
    if said.follows(before) if before else (said.seq, said.prev) == (0, None):
        return "its clock goes back" if before and said.clock < before.clock else ""
    first = 0 if before is None else (before.seq or 0) + (before.type != "heartbeat")
    last = (said.seq or 0) - 1
    if last < first:
        return f"its statement {said.seq} does not follow the one before it"
    if skipped == last and (before is None or first == last):
        return "it says that it lost its journal, or was not listening, before this statement"
    numbers = f"statement {first} is" if first == last else f"statements {first} to {last} are"
    return f"its {numbers} not in the record"
