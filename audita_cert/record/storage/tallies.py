"""Counting a log's entries for its tallies (spec/scope.md, R19), as its recorder does and as a verifier does again."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from audita_cert.record.storage.indexes import Indexed
from audita_cert.record.storage.sealed_log import SealedLog, statement_of
from audita_check.encoding import Json, canonical
from audita_check.record.entries import OUTAGE, OUTAGES, Entry, statement_id
from audita_check.record.governance import Governance, Times
from audita_check.record.tally import NOBODY, Key, Original, Tally, odd_for

Find = Callable[[str], Iterable[int]]
"""The positions that may hold the statement with an id. They are hints, and each is checked."""
_Sent = tuple[int, str, str]
"""When a message was recorded, its author, and the time that it signed."""
_key = lru_cache(2**14)(Key)


class Counted(NamedTuple):
    position: int
    key: Key
    size: int
    to: list[str]
    odd_for: str | None


class Counting:
    """Goes through some entries in log order. The recorder admitted them, so their form is not checked again."""

    def __init__(self, log: SealedLog, governance: Governance, find: Find) -> None:
        self._log, self._governance, self._find = log, governance, find
        self._messages: dict[str, _Sent] = {}

    def each(self, entries: Iterable[Entry]) -> Iterator[Counted]:
        return (Counted(*each) for each in self._each(map(_read, entries)))

    def _each(self, items: Iterable[Indexed]) -> Iterator[tuple[int, Key, int, list[str], str | None]]:
        for item in items:
            entry, statement, _ = item
            if statement is None:
                if entry.statement == OUTAGE:
                    yield entry.position, Key(NOBODY, OUTAGES), len(entry.statement), [], None
            elif "author" in statement:
                key = _key(statement["author"], entry.chain)
                yield entry.position, key, len(entry.statement), statement.get("to", []), self._odd_for(*item)

    def add(self, tally: Tally, entries: Iterable[Entry]) -> Tally:
        return self.add_read(tally, map(_read, entries))

    def add_read(self, tally: Tally, items: Iterable[Indexed]) -> Tally:
        for position, key, size, to, odd in self._each(items):
            tally.count(self._governance, position, key, size, to)
            if odd is not None:
                tally.note_odd(odd, position)
        return tally

    def _odd_for(self, entry: Entry, statement: Json, id: str) -> str | None:
        if statement["type"] == "message":
            self._messages[id] = entry.time, statement["author"], statement["clock"]
        if statement["type"] != "receipt":
            return None
        found = self._messages.get(id := statement["message"]) or self._older(id, entry.position)
        original = found and Original(found[1], Times(found[0], int(found[2])))
        return odd_for(self._governance, entry.position, int(statement["clock"]), statement.get("sender"), original)

    def _older(self, id: str, before: int) -> _Sent | None:
        for entry in filter(None, map(self._log.entry, (each for each in self._find(id) if each < before))):
            if statement_id(entry.statement) == id and (statement := statement_of(entry)).get("type") == "message":
                self._messages[id] = entry.time, statement["author"], statement["clock"]
                return self._messages[id]
        return None


def _read(entry: Entry) -> Indexed:
    return Indexed(entry, None if entry.is_mark else json.loads(entry.statement), statement_id(entry.statement))


def tally_text(tally: Tally) -> str:
    sizes = {"by": _by_party(tally.by), "to": _by_party(tally.to)}
    return canonical({"type": "tally", "since": tally.since, "odd": tally.odd, **sizes})


def _by_party(sizes: Counter[Key]) -> Json:
    parties: dict[str, dict[str, int]] = defaultdict(dict)
    for (party, chain), size in sizes.items():
        parties[party][chain] = size
    return dict(parties)
