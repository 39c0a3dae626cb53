"""Counting a log's entries for its tallies (spec/scope.md, R19), as its recorder does and as a verifier does again."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from audita_cert.record.storage.sealed_log import SealedLog, statement_of
from audita_check.encoding import Json, canonical
from audita_check.record.entries import OUTAGE, OUTAGES, Entry, statement_id
from audita_check.record.governance import Governance, Times
from audita_check.record.tally import NOBODY, Key, Original, Tally, odd_for

Find = Callable[[str], Iterable[int]]
"""The positions that may hold the statement with an id. They are hints, and each is checked."""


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
        self._messages: dict[str, Original] = {}

    def each(self, entries: Iterable[Entry]) -> Iterator[Counted]:
        for entry in entries:
            size = len(entry.statement)
            if entry.is_mark:
                if entry.statement == OUTAGE:
                    yield Counted(entry.position, Key(NOBODY, OUTAGES), size, [], None)
            elif "author" in (statement := json.loads(entry.statement)):
                key = Key(statement["author"], entry.chain)
                yield Counted(entry.position, key, size, statement.get("to", []), self._odd_for(entry, statement))

    def add(self, tally: Tally, entries: Iterable[Entry]) -> Tally:
        for each in self.each(entries):
            tally.count(self._governance, each.position, each.key, each.size, each.to)
            if each.odd_for is not None:
                tally.note_odd(each.odd_for, each.position)
        return tally

    def _odd_for(self, entry: Entry, statement: Json) -> str | None:
        if statement["type"] == "message":
            self._messages[statement_id(entry.statement)] = _original(entry, statement)
        if statement["type"] != "receipt":
            return None
        original = self._messages.get(id := statement["message"]) or self._older(id, entry.position)
        return odd_for(self._governance, entry.position, int(statement["clock"]), statement.get("sender"), original)

    def _older(self, id: str, before: int) -> Original | None:
        for entry in filter(None, map(self._log.entry, (each for each in self._find(id) if each < before))):
            if statement_id(entry.statement) == id and (statement := statement_of(entry)).get("type") == "message":
                self._messages[id] = _original(entry, statement)
                return self._messages[id]
        return None


def _original(entry: Entry, message: Json) -> Original:
    return Original(message["author"], Times(entry.time, int(message["clock"])))


def tally_text(tally: Tally) -> str:
    sizes = {"by": _by_party(tally.by), "to": _by_party(tally.to)}
    return canonical({"type": "tally", "since": tally.since, "odd": tally.odd, **sizes})


def _by_party(sizes: Counter[Key]) -> Json:
    parties: dict[str, dict[str, int]] = defaultdict(dict)
    for (party, chain), size in sizes.items():
        parties[party][chain] = size
    return dict(parties)
