"""The checker's rules for sealed entries (R3 to R6, R10, R11), applied to a whole log in one pass.

The checker holds an excerpt in memory. This keeps what it must remember of a log in a temporary file instead.
"""

import sqlite3
from typing import NamedTuple

from audita_cert.record.signing.protocol import Cursor
from audita_check.encoding import Json
from audita_check.errors import Rejected, quoted
from audita_check.record.entries import Entry, read_statement, statement_id
from audita_check.record.governance import Governance
from audita_check.record.trust import Trust

_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -32000;
    CREATE TABLE seen (id TEXT PRIMARY KEY, position, author, kind) WITHOUT ROWID;
    CREATE TABLE numbered (author TEXT, seq INTEGER, position, PRIMARY KEY (author, seq)) WITHOUT ROWID;
    CREATE TABLE receipts (message INTEGER, author TEXT, PRIMARY KEY (message, author)) WITHOUT ROWID;
"""


class Seen(NamedTuple):
    position: int
    author: str | None
    kind: str | None
    """Both are None unless the statement is a message."""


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
            cursor = self._cursors.get(statement["author"], Cursor())
            if statement["seq"] < cursor.seq or int(statement["clock"]) < cursor.clock:
                raise Rejected("R6", "it goes back in its author's own sequence or on its author's own clock")
            message = self._message(statement["message"]) if "message" in statement else None
            if message and (message.kind != statement["kind"] or message.author == statement["author"]):
                raise Rejected("R6", "it acknowledges its author's own message, or names the wrong kind")
        return statement

    def take(self, statement: Json, entry: Entry) -> list[str]:
        """Remember a checked statement, and say what it shows to be missing. R4 may still reject it."""
        id, gaps = statement_id(entry.statement), []
        if "kind" in statement:
            gaps = self._follow(statement, id) + self._refer(statement)
        else:
            self.governance.apply(statement, entry)
        author, kind = (statement["author"], statement["kind"]) if statement["type"] == "message" else (None, None)
        self._db.execute("INSERT INTO seen VALUES (?, ?, ?, ?)", (id, entry.position, author, kind))
        if author is not None:
            self._db.execute("INSERT INTO numbered VALUES (?, ?, ?)", (author, statement["seq"], entry.position))
        return gaps

    def _message(self, id: str) -> Seen | None:
        return seen if (seen := self.seen(id)) and seen.kind else None

    def _follow(self, statement: Json, id: str) -> list[str]:
        author, seq = statement["author"], statement["seq"]
        cursor, self._cursors[author] = (
            self._cursors.get(author, Cursor()),
            Cursor(seq + 1, id, int(statement["clock"])),
        )
        if (seq, statement["prev"]) == cursor[:2]:
            return []
        if seq == cursor.seq:
            return [f"{quoted(author)} signed it after a statement that the record does not hold"]
        numbers = f"statement {cursor.seq} is" if seq == cursor.seq + 1 else f"statements {cursor.seq} to {seq - 1} are"
        return [f"it is number {seq} of {quoted(author)}, whose {numbers} not in the record"]

    def _refer(self, statement: Json) -> list[str]:
        author, gaps = statement["author"], []
        receipt = statement["type"] == "receipt"
        for id in [statement["message"]] if receipt else statement.get("cites", ()):
            if (message := self._message(id)) is None:
                verb = f"acknowledges the {quoted(statement['kind'])} message" if receipt else "cites the message"
                gaps.append(f"{quoted(author)} {verb} {id}, which is not in the record")
            elif receipt:
                self._db.execute("REPLACE INTO receipts VALUES (?, ?)", (message.position, author))
            elif message.author != author:
                sql = "SELECT 1 FROM receipts WHERE message = ? AND author = ?"
                if not self._db.execute(sql, (message.position, author)).fetchone():
                    gaps.append(
                        f"{quoted(author)} cites entry {message.position}, and its receipt is not in the record"
                    )
        return gaps
