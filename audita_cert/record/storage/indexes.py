"""The tables that make look-ups in a record fast. They follow from the entries, and nothing in them is believed."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from audita_cert.record.signing.protocol import Cursor
from audita_cert.record.storage import waiting
from audita_cert.record.storage.database import Database
from audita_check.encoding import Json
from audita_check.record.entries import Entry, statement_id

MOST_SOUGHT = 100
SHORT_ENTRY = 4096
SHORT_ID = "substr(id, 1, 8)"
"""Ids are random, so their index is the one that every commit writes all over. A prefix keeps it small."""
_HAS_ID = f"{SHORT_ID} = substr(?, 1, 8) AND id || '' = ?"
"""Given a plain `id = ?`, SQLite would put the value in place of `id` throughout, and so miss the index."""
SHORT_NUMBERED = 22
"""So much of an id tells apart the statements that one author signed under one number."""


class Indexed(NamedTuple):
    """What the look-ups need of one entry."""

    entry: Entry
    statement: Json | None
    id: str


def last_number(statement: Json) -> int:
    """The last number that a format-2 statement shows to be used. A heartbeat has the next one."""
    number: int = statement["seq"] - (statement["type"] == "heartbeat")
    return number


class Indexes(Database):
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

    def cursor(self, author: str) -> Cursor:
        rows = self.run("SELECT seq + 1, id, clock FROM authors WHERE name = ?", author)
        return Cursor(*rows[0]) if rows else Cursor()
