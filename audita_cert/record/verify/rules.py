"""The checker's rules for sealed entries (R3 to R6, R10, R11), applied to a whole log in one pass.

The checker holds an excerpt in memory. This keeps what it must remember of a log in a temporary file instead.
"""

import sqlite3
from typing import NamedTuple

from audita_check.encoding import Json
from audita_check.errors import Rejected, quoted
from audita_check.record.entries import Entry, read_statement, statement_id
from audita_check.record.governance import Governance
from audita_check.record.order import (
    Cursor,
    Flaw,
    Step,
    check_order,
    citation_flaw,
    cursor_after,
    receipt_flaw,
    step,
)
from audita_check.record.trust import Trust

_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -32000;
    CREATE TABLE seen (id TEXT PRIMARY KEY, position, author, kind) WITHOUT ROWID;
    CREATE TABLE numbered (author TEXT, seq INTEGER, position, PRIMARY KEY (author, seq)) WITHOUT ROWID;
    CREATE TABLE receipts (message INTEGER, author TEXT, PRIMARY KEY (message, author)) WITHOUT ROWID;
"""


class Seen(NamedTuple):
    """A statement that was certified."""

    position: int
    author: str
    kind: str
    """Both are empty unless it is a message."""


class Judge:
    def __init__(self, origin: str, trust: Trust) -> None:
        self.governance = Governance(origin, trust)
        self._cursors: dict[str, Cursor] = {}
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def seen(self, id: str) -> Seen | None:
        row = self._db.execute("SELECT position, author, kind FROM seen WHERE id = ?", (id,)).fetchone()
        return Seen(*row) if row else None

    def message(self, id: str) -> Seen | None:
        return seen if (seen := self.seen(id)) and seen.kind else None

    def acknowledged(self, author: str, id: str) -> bool:
        sql = "SELECT 1 FROM receipts WHERE message = (SELECT position FROM seen WHERE id = ?) AND author = ?"
        return self._db.execute(sql, (id, author)).fetchone() is not None

    def numbered(self, author: str, seq: int) -> int | None:
        """The position of an author's certified message with this sequence number."""
        row = self._db.execute("SELECT position FROM numbered WHERE author = ? AND seq = ?", (author, seq)).fetchone()
        return row[0] if row else None

    def check(self, entry: Entry) -> Json:
        """Return the statement of an entry that may come next. Raise `Rejected` if it is suspect."""
        statement = read_statement(entry.statement)
        if earlier := self.seen(statement_id(entry.statement)):
            raise Rejected("R10", f"it replays the statement in entry {earlier.position}")
        self.governance.check_signature(statement, entry.statement, entry.signature)
        if "author" in statement:
            self.governance.check_authored(statement, entry)
        if "kind" in statement:
            check_order(statement, self._cursors.get(statement["author"], Cursor()), self)
        return statement

    def take(self, statement: Json, entry: Entry) -> list[str]:
        """Remember a checked statement, and say what it shows to be missing. R4 may still reject it."""
        id, gaps = statement_id(entry.statement), []
        if "kind" in statement:
            gaps = self._follow(statement, id)
            gaps += (
                self._take_receipt(statement) if statement["type"] == "receipt" else self._follow_citations(statement)
            )
        else:
            self.governance.apply(statement, entry)
        author, kind = (statement["author"], statement["kind"]) if statement["type"] == "message" else ("", "")
        self._db.execute("INSERT INTO seen VALUES (?, ?, ?, ?)", (id, entry.position, author, kind))
        if statement["type"] == "message":
            self._db.execute("INSERT INTO numbered VALUES (?, ?, ?)", (author, statement["seq"], entry.position))
        return gaps

    def _follow(self, statement: Json, id: str) -> list[str]:
        author, seq = statement["author"], statement["seq"]
        cursor = self._cursors.get(author, Cursor())
        self._cursors[author] = cursor_after(statement, id)
        if step(cursor, statement) is Step.FOLLOWS:
            return []
        if seq == cursor.seq:
            return [f"{quoted(author)} signed it after a statement that the record does not hold"]
        numbers = f"statement {cursor.seq} is" if seq == cursor.seq + 1 else f"statements {cursor.seq} to {seq - 1} are"
        return [f"it is number {seq} of {quoted(author)}, whose {numbers} not in the record"]

    def _take_receipt(self, statement: Json) -> list[str]:
        author, id = statement["author"], statement["message"]
        if receipt_flaw(statement, self) is Flaw.NO_MESSAGE:
            what = f"the {quoted(statement['kind'])} message {id}"
            return [f"{quoted(author)} acknowledges {what}, which is not in the record"]
        self._db.execute("REPLACE INTO receipts SELECT position, ? FROM seen WHERE id = ?", (author, id))
        return []

    def _follow_citations(self, statement: Json) -> list[str]:
        author, gaps = statement["author"], []
        for id in statement.get("cites", ()):
            if not citation_flaw(author, id, self):
                continue
            if (message := self.message(id)) is None:
                gaps.append(f"{quoted(author)} cites the message {id}, which is not in the record")
            else:
                gaps.append(f"{quoted(author)} cites entry {message.position}, and its receipt is not in the record")
        return gaps
