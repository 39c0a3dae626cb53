"""The entries that a record's latest checkpoint seals, read from a file that anyone may have edited.

Every entry is checked against the checkpoint. The file's indexes are hints: where one fails, the rows are searched.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import combinations, islice, permutations

from audita_cert.record.storage.base import MERGE, Storage
from audita_cert.record.storage.tree import LostHash, SealedTree
from audita_check.encoding import Json, parse
from audita_check.errors import InputError, Rejected
from audita_check.record.entries import (
    GOVERNANCE,
    Entry,
    chain_of,
    commitment,
    heads_digest,
    read_entry,
    read_statement,
    statement_id,
)
from audita_check.record.governance import Governance
from audita_check.record.merkle import check_inclusion, leaf_hash
from audita_check.record.trust import Checkpoint, Trust, open_checkpoint, read_trust

MAX_GUESSES = 100_000


def own_trust(store: Storage) -> Trust:
    try:
        return read_trust(store.about("trust").encode())
    except InputError:
        raise InputError("the record's own public keys are damaged", "use another party's copy", store.where) from None


def checkpoint_of(note: str, origin: str, trust: Trust) -> Checkpoint | None:
    """The checkpoint, if the recorder of this log signed it."""
    with suppress(Rejected):
        checkpoint = open_checkpoint(note, trust, witnessed=False)
        if checkpoint.origin == origin and checkpoint.size:
            return checkpoint
    return None


def latest_checkpoint(store: Storage, origin: str, trust: Trust) -> tuple[str, Checkpoint] | None:
    for note in store.checkpoints():
        if checkpoint := checkpoint_of(note, origin, trust):
            return note, checkpoint
    return None


def witnessed_checkpoint(store: Storage, origin: str, trust: Trust, most: int = 2**62) -> tuple[str, Checkpoint] | None:
    """The latest, of at most `most` entries, that the quorum of witnesses cosigned."""
    for note in store.checkpoints(most):
        if note.count("\n\u2014 ") > trust.quorum:
            checkpoint = checkpoint_of(note, origin, trust)
            if checkpoint and len(checkpoint.cosigned) >= trust.quorum:
                return note, checkpoint
    return None


def parse_entry(text: str) -> Entry | None:
    try:
        return read_entry(text)
    except Rejected:
        return None


def statement_of(entry: Entry) -> Json:
    """The entry's statement, or an empty object for a seal or anything malformed."""
    try:
        return read_statement(entry.statement)
    except Rejected:
        return {}


def checked_opening(store: Storage, position: int, statement: Json) -> Json | None:
    """The stored fields of a message, if they are those that its author signed."""
    with suppress(Rejected):
        if (text := store.opening(position)) and commitment(opening := parse(text)) == statement.get("fields"):
            return opening
    return None


def authenticate(entry: Entry, governance: Governance) -> Json:
    """The statement of an entry that meets R3 to R5. If it is governance, it is applied."""
    statement = read_statement(entry.statement)
    governance.check_signature(statement, entry.statement, entry.signature)
    if chain_of(statement) != GOVERNANCE:
        governance.check_authored(statement, entry)
    else:
        governance.apply(statement, entry)
    return statement


def authentic(origin: str, trust: Trust, entries: Iterable[Entry]) -> Iterator[Entry]:
    """Those that meet R3 to R5, of some entries in log order that include all the governance."""
    governance = Governance(origin, trust)
    for entry in entries:
        try:
            authenticate(entry, governance)
        except Rejected:
            continue
        yield entry


class SealedLog:
    def __init__(self, store: Storage, note: str, checkpoint: Checkpoint) -> None:
        self.store, self.note, self.checkpoint, self.size = store, note, checkpoint, checkpoint.size
        self.tree = SealedTree(checkpoint.size, checkpoint.root, store.hash, self.stored_leaf, self.row_leaf)

    def stored_leaf(self, start: int, end: int) -> bytes | None:
        return self.store.hash(start, end) if end - start == 1 else None

    def row_leaf(self, start: int, end: int) -> bytes | None:
        if end - start > 1:
            return None
        text = self.store.entry(start)
        return self.store.hash(start, end) if text is None else leaf_hash(text.encode())

    def lost(self, what: str) -> InputError:
        return InputError(f"{what} is missing from this copy of the record", MERGE, self.store.where)

    @cached_property
    def _strays(self) -> dict[bytes, str]:
        """By leaf hash, everything that is not in the row that it names."""
        texts = (*self.store.misplaced(self.size), *self.store.outside(self.size))
        return {leaf_hash(text.encode()): text for text in texts}

    def text(self, position: int, leaf: bytes) -> str | None:
        """The bytes with this leaf hash, wherever the file holds them."""
        text = self.store.entry(position)
        return text if text is not None and leaf_hash(text.encode()) == leaf else self._strays.get(leaf)

    def entry(self, position: int, leaf: bytes | None = None) -> Entry | None:
        """The sealed entry, unless it is lost, cannot be tied to the checkpoint, or is not an entry for its place."""
        try:
            text = self.text(position, leaf or self.tree.leaf(position)) if 0 <= position < self.size else None
        except LostHash:
            return None
        entry = parse_entry(text or "")
        return entry if entry and entry.position == position else None

    def span(self, first: int, stop: int) -> Iterator[Entry]:
        """The surviving entries from `first` up to `stop`."""
        for start, end, hash in self.tree.leaves(first, stop):
            if end - start == 1 and (entry := self.entry(start, hash)):
                yield entry

    def intact(self, first: int, stop: int) -> list[Entry]:
        """The same as `span`, but faster, if every row there holds its own entry. Otherwise nothing."""
        return self._in_place(range(first, stop), dict(self.store.entries(first, stop - 1)))

    def intact_among(self, positions: Sequence[int]) -> list[Entry]:
        """The same for any positions, in order."""
        return self._in_place(positions, {position: self.store.entry(position) or "" for position in positions})

    def _in_place(self, positions: Sequence[int], rows: dict[int, str]) -> list[Entry]:
        with suppress(Rejected, LostHash):
            leaves = {position: leaf_hash(text.encode()) for position, text in rows.items()}
            check_inclusion(self.size, self.checkpoint.root, leaves, self.tree.inclusion(positions))
            entries = list(map(read_entry, rows.values()))
            if [entry.position for entry in entries] == list(positions):
                return entries
        return []

    def is_sealed(self, text: str) -> bool:
        entry = parse_entry(text)
        return entry is not None and self.entry(entry.position) == entry

    def search(self, fragment: str, last: int) -> Iterator[Entry]:
        """In order, the sealed entries up to `last` that contain some text. This reads every row."""
        rows = (text for _, text in self.store.entries(0, self.size - 1, containing=fragment))
        strays = (text for text in self._strays.values() if fragment in text)
        claimed = {entry.position for texts in (rows, strays) for entry in map(parse_entry, texts) if entry}
        for position in sorted(claimed):
            if position <= last and (entry := self.entry(position)) and fragment in str(entry):
                yield entry

    def with_ids(self, ids: Collection[str], last: int) -> list[Entry]:
        """The sealed entries up to `last` whose statements have these ids."""

        def matching(positions: Iterable[int]) -> list[Entry]:
            entries = (self.entry(position) for position in sorted(set(positions)) if position <= last)
            return [entry for entry in entries if entry and statement_id(entry.statement) in ids]

        found = matching(position for id in ids for position in self.store.with_id(id))
        if len({entry.statement for entry in found}) == len(ids):
            return found
        rows = (text for _, text in self.store.entries(0, self.size - 1))
        claims = (entry for texts in (rows, self._strays.values()) for entry in map(parse_entry, texts) if entry)
        return matching(entry.position for entry in claims if statement_id(entry.statement) in ids)

    def governance(self, last: int) -> list[Entry]:
        """Every governance entry up to `last`, in order."""
        entries = []
        entry = next(filter(None, map(self.entry, range(last, -1, -1))), None)
        if entry is None:
            raise self.lost("governance entry 0")
        if entry.chain == GOVERNANCE:
            entries.append(entry)
        while (position := entry.governance) is not None and position < entry.position:
            if (entry := self.entry(position)) is None:
                raise self.lost(f"governance entry {position}, or a tree hash beside it,")
            entries.append(entry)
        return entries[::-1]

    def heads(self, at: Entry) -> dict[str, int] | None:
        """The heads that an entry commits to, unless too much is lost to find them."""
        if heads_digest(hinted := self.store.heads(at.position)) == at.heads:
            return hinted
        heads, chains, explained = {}, set(), set()
        for entry in self.span(0, self.size):
            chains.add(entry.chain)
            # A lost entry is known to be in a chain if the next entry of that chain survives.
            for position in (entry.link, entry.position):
                if position is not None and position <= at.position:
                    heads[entry.chain] = position
                    explained.add(position)
        lost = list(islice((p for p in range(at.position, -1, -1) if p not in explained), MAX_GUESSES))
        names = sorted(chains | hinted.keys() | self._declared_kinds(at.position))
        return next((guess for guess in _guesses(heads, lost, names) if heads_digest(guess) == at.heads), None)

    def _declared_kinds(self, last: int) -> set[str]:
        registries = (statement_of(entry).get("registry") for entry in self.governance(last))
        declared = (registry.get("kinds") for registry in registries if type(registry) is dict)
        return {kind for kinds in declared if type(kinds) is dict for kind in kinds}


def _guesses(heads: dict[str, int], lost: list[int], chains: list[str]) -> Iterator[dict[str, int]]:
    """The ways in which a few lost entries could each be the head of some chain."""

    def every() -> Iterator[dict[str, int]]:
        for count in range(min(len(lost), len(chains)) + 1):
            for positions in combinations(lost, count):
                for names in permutations(chains, count):
                    yield heads | dict(zip(names, positions, strict=True))

    return islice(every(), MAX_GUESSES)
