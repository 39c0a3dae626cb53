"""Merging: filling the gaps in one copy of a record from another party's copy."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from audita_cert.common.addresses import is_database_url
from audita_cert.common.files import StrPath
from audita_cert.record.read.equivocation import author_proofs, fork_between, proves
from audita_cert.record.storage.base import Storage
from audita_cert.record.storage.open import open_storage
from audita_cert.record.storage.sealed_log import (
    SealedLog,
    checked_opening,
    latest_checkpoint,
    own_trust,
    parse_entry,
    statement_of,
)
from audita_cert.record.storage.tree import LostHash, SealedTree, is_perfect
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.record.trust import Trust


@dataclass
class Merged:
    size: int = 0
    """How many entries are sealed afterwards."""
    entries: int = 0
    fields: int = 0
    """Messages whose fields were filled in."""
    hashes: int = 0
    left_shredded: int = 0
    still_missing: int = 0
    forked: bool = False
    """If so, nothing was changed."""
    proofs: list[Json] = field(default_factory=list)


def merge(
    path: StrPath,
    other: StrPath,
    trust: Trust | None = None,
    *,
    restore_shredded: bool = False,
    vault: StrPath | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Merged:
    """Take from `other` whatever this copy lacks and the recorder's checkpoint vouches for, in one transaction."""
    with open_storage(path, writable=True, vault=vault) as store, open_storage(other) as source:
        if not any(map(is_database_url, (path, other))) and Path(path).samefile(other):
            raise InputError("both names are of one file", "give another party's copy second", source.where)
        origin, trust = store.about("origin"), trust or own_trust(store)
        if (latest := latest_checkpoint(source, origin, trust)) is None:
            message = f"the file holds no checkpoint of {quoted(origin)} that a trusted recorder signed"
            raise InputError(
                message, "give a sealed copy of the same log; each import is a log of its own", source.where
            )
        with store.transaction():
            theirs = SealedLog(source, *latest)
            mine = SealedLog(store, *own) if (own := latest_checkpoint(store, origin, trust)) else None
            small, large = (theirs, mine) if mine and mine.size >= theirs.size else (mine, theirs)
            here = mine or SealedLog(store, *latest)
            tree = _joint_tree(large, here, theirs)
            try:
                fork = fork_between(small.note, small.checkpoint, large.note, tree) if small else None
            except LostHash:
                message = "between them, the copies have lost too many tree hashes to show that they are one history"
                raise InputError(message, "use a more complete copy", source.where) from None
            if fork:
                proofs = [fork] if proves(fork, trust) else []
                return Merged(here.size, forked=True, proofs=[*proofs, *author_proofs(here, theirs, trust)])
            result = _fill(here, theirs, tree, mine.size if mine else 0, restore_shredded, progress)
            if large is theirs:
                store.put_checkpoint(theirs.note)
            return result


def _joint_tree(larger: SealedLog, mine: SealedLog, theirs: SealedLog) -> SealedTree:
    def either(one: SealedLog, other: SealedLog) -> Callable[[int, int], bytes | None]:
        return lambda start, end: one.row_leaf(start, end) or other.row_leaf(start, end)

    sources = mine.store.hash, theirs.store.hash, either(theirs, mine), either(mine, theirs)
    return SealedTree(larger.size, larger.checkpoint.root, *sources, theirs.stored_leaf, mine.stored_leaf)


def _fill(
    mine: SealedLog,
    theirs: SealedLog,
    tree: SealedTree,
    sealed: int,
    restore_shredded: bool,
    progress: Callable[[int, int], None],
) -> Merged:
    store, result, any_lost = mine.store, Merged(tree.size), False
    for start, end, hash, opened in tree.nodes():
        progress(start, tree.size)
        if is_perfect(start, end) and (stored := store.hash(start, end)) != hash:
            if end - start == 1 and start >= sealed and stored is not None and stored == mine.row_leaf(start, end):
                message = f"the unsealed entry {start} in this copy is not the one that the other copy seals"
                raise InputError(message, "keep this copy as evidence, and merge it into the other", store.where)
            store.put_hash(start, end, hash)
            result.hashes += 1
        if opened:
            continue
        text = (mine.text(start, hash) or theirs.text(start, hash)) if end - start == 1 else None
        if (entry := parse_entry(text or "")) is None or entry.position != start:
            result.still_missing, any_lost = result.still_missing + end - start, True
            continue
        statement = statement_of(entry)
        if store.entry(start) != text:
            store.put_entry(entry, statement)
            result.entries += 1
        if "fields" in statement:
            _fill_fields(store, theirs.store, start, statement, restore_shredded, result)

    def in_place(item: str) -> bool:
        entry = parse_entry(item)
        return entry is not None and store.entry(entry.position) == item

    store.withdraw(in_place)
    if not any_lost:  # Otherwise the indexes are all that is known of the lost entries.
        _index_afresh(store)
    return result


def _index_afresh(store: Storage) -> None:
    store.clear_indexes()
    for position, text in store.entries(0, store.size() - 1):
        if (entry := parse_entry(text)) and entry.position == position:
            store.index(entry, statement_of(entry))


def _fill_fields(
    store: Storage, source: Storage, position: int, statement: Json, restore: bool, result: Merged
) -> None:
    def whole(opening: Json | None) -> bool:
        return opening is not None and all(type(part) is list for part in opening.values())

    if whole(own := checked_opening(store, position, statement)):
        return
    if store.is_shredded(position) and not restore:
        result.left_shredded += 1
        return
    joined = checked_opening(source, position, statement)
    if joined is not None:
        joined |= {name: part for name, part in (own or {}).items() if type(part) is list}
        if joined != own:
            store.put_opening(position, joined)
            result.fields += 1
    result.still_missing += not whole(joined)
