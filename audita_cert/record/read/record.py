"""A record opened for reading: finding its messages, and cutting excerpts of it."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import chain
from types import MappingProxyType
from typing import NamedTuple, Self

from audita_cert.common.files import StrPath
from audita_cert.common.spelling import suggest
from audita_cert.common.values import is_text
from audita_cert.record.read.excerpt import Reads, cut_excerpt
from audita_cert.record.signing.protocol import POSITION
from audita_cert.record.storage.base import MERGE
from audita_cert.record.storage.open import open_storage
from audita_cert.record.storage.sealed_log import (
    SealedLog,
    authentic,
    checked_opening,
    latest_checkpoint,
    own_trust,
    parse_entry,
    statement_of,
)
from audita_check.encoding import Json, canonical, parse
from audita_check.errors import InputError, Rejected, quoted
from audita_check.record.entries import GOVERNANCE, Entry
from audita_check.record.trust import Trust

SUGGESTED_FROM = 5000
LISTED = 10
ID = re.compile(r"[A-Za-z0-9+/]{43}=")


class _Name(NamedTuple):
    author: str | None
    name: str


class Record:
    """What the latest checkpoint seals, as it stood when the file was opened. Nothing is written.

    Without `trust` it uses the public keys in the file. That finds damage, and shows nothing about who wrote the file.
    """

    def __init__(self, path: StrPath, trust: Trust | None = None, *, vault: StrPath | None = None) -> None:
        store = open_storage(path, vault=vault)
        try:
            self.origin, self.trust = store.about("origin"), trust or own_trust(store)
            if (latest := latest_checkpoint(store, self.origin, self.trust)) is None:
                help = "have the recorder seal it, or use `audita merge`; a trust file must be this log's own"
                raise InputError("the record has no checkpoint that a trusted recorder signed", help, store.where)
        except BaseException:
            store.close()
            raise
        self.sealed = SealedLog(store, *latest)
        self.checkpoint, self.size = self.sealed.note, self.sealed.size

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.sealed.store.close()

    def entry(self, position: int) -> Entry | None:
        """The sealed entry at a position, or None if it is lost."""
        return self.sealed.entry(position)

    def fields(self, position: int) -> dict[str, Json]:
        """Those fields of a message that are stored as they were signed. Numbers are decimal strings."""
        entry = self.entry(position)
        opening = checked_opening(self.sealed.store, position, statement_of(entry)) if entry else None
        return {name: part[1] for name, part in (opening or {}).items() if type(part) is list}

    def annotations(self, position: int) -> dict[str, str]:
        """The free text that was left beside a message, by label. Nothing signs or seals it: it is not evidence."""
        with suppress(Rejected):
            if type(texts := parse(self.sealed.store.annotations(position) or "{}")) is dict:
                return {label: text for label, text in texts.items() if type(text) is str}
        return {}

    def find(self, reference: str) -> int:
        """The position of a message, from its name, `AUTHOR:NAME`, its id, or `#` and its position.

        Any party can give its message another's name, so a reference that fits several is refused.
        """
        log = self.sealed
        if not is_text(reference):
            hints, found = [], []
        elif match := POSITION.fullmatch(reference):
            hints = [int(match[1])]
            found = self._authentic(filter(None, map(self.entry, hints)))
        elif ID.fullmatch(reference) and (same := self._authentic(log.with_ids({reference}, self.size - 1))):
            return same[0]
        else:
            found, hints = self._named(reference)
            if len(rivals := sorted({*found, *hints})) > 1:
                raise self._ambiguous(reference, rivals)
            hints += log.store.with_id(reference)
        if found:
            return found[0]
        for position in hints:
            if 0 <= position < self.size and self.entry(position) is None:
                raise log.lost(f"the message {quoted(reference)}")
        if any(self.size <= position < log.store.size() for position in hints):
            raise InputError(f"{quoted(reference)} is not sealed yet", "have the recorder seal it", log.store.where)
        names = (statement_of(entry).get("name") for entry in log.span(self.size - SUGGESTED_FROM, self.size))
        help = suggest(reference, filter(None, names), "named messages") + " (`audita log` lists the entries)"
        raise InputError(f"the record holds no message {quoted(reference)}", help, log.store.where)

    def _named(self, reference: str) -> tuple[list[int], list[int]]:
        """The sealed messages that a name may mean, and those that it may mean which are lost or not yet sealed."""
        store = self.sealed.store
        splits = (index for index, character in enumerate(reference) if character == ":")
        readings = [_Name(None, reference), *(_Name(reference[:index], reference[index + 1 :]) for index in splits)]

        def fits(entry: Entry | None) -> bool:
            statement = statement_of(entry) if entry else {}
            return any(name == statement.get("name") and by in (None, statement["author"]) for by, name in readings)

        hinted = {position: self.entry(position) for each in readings for position in store.with_name(each.name)}
        found = self._authentic(entry for _, entry in sorted(hinted.items()) if entry and fits(entry))
        if not found:
            searches = (self.sealed.search(f'"name":{canonical(each.name)}', self.size - 1) for each in readings)
            found = self._authentic(sorted(set(filter(fits, chain.from_iterable(searches)))))
        rows = {position: parse_entry(store.entry(position) or "") for position, entry in hinted.items() if not entry}
        return found, [position for position, row in rows.items() if row is None or fits(row)]

    def _ambiguous(self, reference: str, positions: list[int]) -> InputError:
        def described(position: int) -> str:
            if (entry := self.entry(position)) is None:
                return f"'#{position}' ({'lost' if position < self.size else 'not sealed yet'})"
            statement = statement_of(entry)
            return f"'#{position}' ({statement['kind']} from {quoted(statement['author'])})"

        listed = f"{'..., ' * (len(positions) > LISTED)}{', '.join(map(described, positions[-LISTED:]))}"
        message = f"{quoted(reference)} may mean any of {len(positions)} messages"
        return InputError(message, f"write AUTHOR:NAME, or give the position: {listed}", self.sealed.store.where)

    def messages(self, kind: str) -> list[int]:
        """The positions of the surviving messages of a kind. It is an error if there were some and none survives."""
        log, last = self.sealed, self.size - 1
        end = self.entry(last)
        heads = log.heads(end) if end else None
        entries: list[Entry] = []
        position = (heads or {}).get(kind)
        later = self.size
        while position is not None and position < later and (entry := self.entry(position)):
            entries.append(entry)
            later, position = position, entry.link
        if heads is not None and position is None:
            return self._authentic(reversed(entries))
        found = self._authentic(e for e in log.search(f'"kind":{canonical(kind)}', last) if e.chain == kind)
        if not found and (position is not None or kind in log.store.heads(last)):
            message = f"every {quoted(kind)} message is missing from this copy of the record"
            raise InputError(message, MERGE, log.store.where)
        return found

    def last_before(self, time: int) -> int | None:
        """The last surviving entry whose time, on the recorder's clock, is before `time`."""
        boundary = self._boundary(0, time)
        return boundary - 1 if boundary else None

    def first_from(self, position: int, time: int) -> int | None:
        """The first surviving entry at or after `position` whose time is at least `time`."""
        entry = next(self.sealed.span(self._boundary(position, time), self.size), None)
        return entry.position if entry else None

    def excerpt(
        self,
        first: int,
        last: int,
        *,
        since: Mapping[str, int] = MappingProxyType({}),
        reads: Reads | None = None,
        withhold: Collection[int] = (),
    ) -> Json:
        """The evidence for a range, as `open_evidence` takes it.

        Beside the range it holds the governance up to `last`, each chain in `since` back to its first entry that is
        not after that time, the messages that the range cites or that a carried receipt acknowledges, and the
        original of any resent statement. It shows the (kind, field) pairs in `reads`, or all of them, except at the
        positions in `withhold`.
        """
        with self.sealed.store.transaction(write=False):
            return cut_excerpt(self.sealed, first, last, since, reads, withhold)

    def _boundary(self, first: int, time: int) -> int:
        """The first position from which no surviving entry is before `time`."""

        def reached(position: int) -> bool:
            entry = next(self.sealed.span(position, self.size), None)
            return entry is None or entry.time >= time

        return bisect_left(range(self.size), True, lo=min(max(first, 0), self.size), key=reached)

    def _authentic(self, entries: Iterable[Entry]) -> list[int]:
        """Of some sealed entries in log order, the messages that their authors signed, each at its first position."""
        messages = [entry for entry in entries if statement_of(entry).get("type") == "message"]
        if not messages:
            return []
        found: dict[str, int] = {}
        for entry in authentic(
            self.origin, self.trust, sorted({*self.sealed.governance(messages[-1].position), *messages})
        ):
            if entry.chain != GOVERNANCE:
                found.setdefault(entry.statement, entry.position)
        return list(found.values())


def opened(record: Record | StrPath) -> AbstractContextManager[Record]:
    """A record for the length of a block. One that the caller had open stays open."""
    return nullcontext(record) if isinstance(record, Record) else Record(record)
