"""Cutting from a record the evidence that a certificate carries (spec/record.md)."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from audita_cert.common.progress import steps
from audita_cert.common.values import is_text
from audita_cert.record.storage.sealed_log import SealedLog, checked_opening, parse_entry, statement_of
from audita_cert.record.storage.tree import LostHash
from audita_check.encoding import Json, b64, parse
from audita_check.errors import InputError, Rejected
from audita_check.record.entries import MAX_ENTRY_CHARACTERS, Entry, field_digest, statement_id
from audita_check.record.evidence import Evidence
from audita_check.record.excerpt import MAX_ENTRIES, open_evidence
from audita_check.record.lacking import Tallied
from audita_check.record.merkle import leaf_hash
from audita_check.record.trust import Trust

MAX_OFFERED = 10_000
MAX_OFFERED_CHARACTERS = 2**25
"""Junk in a record must not make its certificates too large to check."""

Reads = Collection[tuple[str, str]]
Carried = dict[int, Entry | None]


class Part(NamedTuple):
    """R20. What is carried of a range that is not carried whole."""

    tallied: Tallied
    positions: Collection[int]
    room: int
    """So many characters of other entries may be added, and as many again of what these refer to."""


def open_excerpt(
    log: SealedLog,
    trust: Trust,
    first: int,
    last: int,
    since: Mapping[str, int],
    reads: Reads | None,
    withhold: Collection[int] = (),
    further: Collection[int] = (),
    part: Part | None = None,
) -> tuple[Json, Evidence]:
    """An excerpt, and what the checker makes of it. In a sound record, no statement or opening is checked twice."""

    def opened(hasty: bool) -> tuple[Json, Evidence]:
        with log.store.transaction(write=False):
            excerpt = cut_excerpt(log, first, last, since, reads, withhold, further, part, hasty=hasty)
        return excerpt, open_evidence(excerpt, trust, may_lack=True)

    with suppress(InputError, Rejected):
        excerpt, evidence = opened(hasty=True)
        if all(suspect.position is None for suspect in evidence.suspects):
            return excerpt, evidence
    return opened(hasty=False)


def cut_excerpt(
    log: SealedLog,
    first: int,
    last: int,
    since: Mapping[str, int],
    reads: Reads | None,
    withhold: Collection[int],
    further: Collection[int] = (),
    part: Part | None = None,
    *,
    hasty: bool = False,
) -> Json:
    """`Record.excerpt` says what it holds. `further` gives the positions of other entries to carry.

    A `hasty` cut checks no statement's form and no opening, since `open_evidence` does both. It stands only if that
    then accepts it and finds no sealed entry suspect.
    """
    if not 0 <= first <= last < log.size:
        message = f"entries {first} to {last} are not within the {log.size} that are sealed"
        raise InputError(message, "seal the record, or use a copy with a later checkpoint", log.store.where)
    if part is None and last - first >= MAX_ENTRIES:
        message = f"entries {first} to {last} are more than the {MAX_ENTRIES} that a certificate may carry"
        raise InputError(
            message, "audit with --standard, and rules that give the harm a shorter window", log.store.where
        )
    wanted = sorted(part.positions) if part else range(first, last + 1)
    intact = log.intact_among(wanted) if part else log.intact(first, last + 1)
    carried: Carried = {entry.position: entry for entry in intact} or {p: log.entry(p) for p in wanted}
    if part:
        further = list(log.store.shortest(set(further) - carried.keys(), part.room, near=last))
    carried |= {position: log.entry(position) for position in further if position not in carried}
    carried |= {entry.position: entry for entry in log.governance(max(carried))}
    heads = _carry_chains(log, carried, first, since)
    read = _skim if hasty else statement_of
    statements = {position: read(entry) for position, entry in steps("Reading the record", carried.items()) if entry}
    for entry in () if part else _originals(log, carried, statements):
        carried[entry.position], statements[entry.position] = entry, statement_of(entry)
    end = max(carried)
    referred = log.with_ids(
        _referred_to(carried, statements, min(first, part.tallied.opening) if part else first), log.size - 1
    )
    for entry in _within_room(referred, part.room) if part else referred:
        carried[entry.position], statements[entry.position] = entry, statement_of(entry)
    for entry in _old_receipts(log, carried, statements, first):
        carried[entry.position], statements[entry.position] = entry, statement_of(entry)
    if max(carried) > end:  # Something was recorded late, and R8 needs the governance up to there.
        carried |= {entry.position: entry for entry in log.governance(max(carried))}
    positions = sorted(carried)
    try:
        entries = [str(carried[p]) if carried[p] else [p, b64(log.tree.leaf(p))] for p in positions]
        proof = log.tree.inclusion(positions)
    except LostHash as lost:
        raise log.lost(f"a tree hash within entries {lost.start} to {lost.end - 1}") from None
    hidden, in_place = set(withhold), {entry.position for entry in intact}
    messages = (p for p in steps("Reading fields", sorted(statements)) if "fields" in statements[p] and p not in hidden)
    shown = ((p, _shown(log, p, statements[p], reads, hasty)) for p in messages)
    opening, closing = part.tallied if part else (0, 0)
    return {
        **({"tallies": [None if opening < 0 else opening, closing]} if part else {}),
        "checkpoint": log.note,
        "range": [first, last],
        "entries": entries,
        "proof": [b64(hash) for hash in proof],
        "heads": heads,
        "fields": {str(position): opening for position, opening in shown if opening},
        "offered": _offered(log, {p: item for p, item in zip(positions, entries, strict=True) if p not in in_place}),
    }


def _skim(entry: Entry) -> Json:
    """Like `statement_of`, but of a message or a receipt it checks only that what a cut reads has the right type."""
    with suppress(ValueError, RecursionError):
        match statement := json.loads(entry.statement):
            case {"kind": str(), "author": str(), "clock": str(clock), "type": "message" | "receipt"} if (
                int(clock) >= 0
            ):
                lists = [statement.get(key, []) for key in ("cites", "saw", "to")]
                texts = chain([statement.get("message", "")], *lists)
                if all(type(each) is list for each in lists) and all(map(is_text, texts)):
                    return statement
    return statement_of(entry)


def _carry_chains(log: SealedLog, carried: Carried, first: int, since: Mapping[str, int]) -> dict[str, int]:
    """Add each chain back to its time, and return the heads. A lost entry ends a chain, and shows as a gap."""
    if (start := carried[first]) is None:
        return {}
    if (heads := log.heads(start)) is None:
        if (lost := next((p for p in range(first - 1, -1, -1) if log.entry(p) is None), None)) is None:
            message = f"the recorder's links in entry {first} do not match the entries before it"
            raise InputError(message, "`audita verify` shows what the recorder got wrong", log.store.where)
        carried[lost] = None
        return {}
    for kind, time in since.items():
        position = start.link if kind == start.chain else heads.get(kind)
        later = first
        while position is not None and position < later:
            entry = carried[position] = log.entry(position)
            if entry is None or entry.time <= time:
                break
            later, position = position, entry.link
    return heads


def _originals(log: SealedLog, carried: Carried, statements: Mapping[int, Json]) -> list[Entry]:
    """The earlier entries that carried ones repeat. Without them, a resent one would pass for new (R10)."""
    grace = int(statement_of(genesis).get("grace", 0)) if (genesis := carried.get(0)) else 0
    found, texts = [], set()
    earliest: dict[str, int] = {}
    for position in sorted(statements, reverse=True):
        if (later := carried[position]) is None or "kind" not in statements[position]:
            continue
        texts.add(later.statement)
        # R5. No statement is certified more than the grace before its own clock, so the search is short.
        time = int(statements[position]["clock"]) - grace
        time = earliest[later.chain] = min(time, earliest.get(later.chain, time))
        while later.link is not None and later.link < later.position and later.link not in carried:
            if (later := log.entry(later.link)) is None or later.time < time:
                break
            if later.statement in texts:
                found.append(later)
    return found


def named_by(statement: Json) -> list[str]:
    """The ids that a message cites or saw."""
    return [*statement.get("cites", ()), *statement.get("saw", ())]


def _referred_to(carried: Carried, statements: Mapping[int, Json], first: int) -> set[str]:
    """The ids that the range cites or a receipt acknowledges, and that are not yet carried."""
    ids = {id for position, statement in statements.items() if position >= first for id in named_by(statement)}
    ids |= {statement["message"] for statement in statements.values() if "message" in statement}
    return ids - {statement_id(entry.statement) for entry in carried.values() if entry}


def _within_room(entries: list[Entry], room: int) -> Iterator[Entry]:
    """The shortest first. A party acknowledges a flood like anything else, and that must not bring it all in."""
    for entry in sorted(entries, key=lambda each: len(each.statement)):
        if (room := room - len(entry.statement)) < 0:
            return
        yield entry


def _old_receipts(log: SealedLog, carried: Carried, statements: Mapping[int, Json], first: int) -> list[Entry]:
    """The receipts for the carried messages from before the range. Without one, a message may still be on its way."""
    held = {(statement["author"], statement["message"]) for statement in statements.values() if "message" in statement}
    found = []
    for position, statement in statements.items():
        if position < first and statement.get("to") and (entry := carried[position]):
            id = statement_id(entry.statement)
            readers = [name for name in statement["to"] if (name, id) not in held]
            if not readers or position in log.store.with_id(id):
                places = [log.store.receipt(name, id) for name in readers]
            else:  # The index is damaged.
                rows = log.store.entries(0, log.size - 1, containing=f'"message":"{id}"')
                claims = filter(None, (parse_entry(text) for _, text in rows))
                places = [claim.position for claim in claims if statement_of(claim).get("author") in readers]
            found += [log.entry(place) for place in places if place is not None and place < log.size]
    return [entry for entry in found if entry]


def _shown(log: SealedLog, position: int, statement: Json, reads: Reads | None, hasty: bool) -> Json | None:
    opening = _stored_opening(log, position) if hasty else checked_opening(log.store, position, statement) or {}
    for name, part in opening.items():
        if type(part) is list and len(part) == 2 and reads is not None and (statement["kind"], name) not in reads:
            opening[name] = field_digest(name, *part)
    return opening if any(type(part) is list for part in opening.values()) else None


def _stored_opening(log: SealedLog, position: int) -> Json:
    with suppress(Rejected):
        if type(opening := parse(log.store.opening(position) or "{}")) is dict:
            return opening
    return {}


def _offered(log: SealedLog, sealed: Mapping[int, object]) -> list[str]:
    """What is not sealed, among the rows of the carried entries and everything outside the checkpoint."""
    rows = ((p, text) for p, entry in sealed.items() if (text := log.store.entry(p)) is not None and text != entry)
    altered = (text for p, text in rows if leaf_hash(text.encode()) != log.tree.leaf(p))
    items: dict[str, None] = {}
    room = MAX_OFFERED_CHARACTERS
    for text in chain(altered, log.store.outside(log.size)):
        item = text[: MAX_ENTRY_CHARACTERS + 1]
        if item not in items and not log.is_sealed(item):
            if len(items) == MAX_OFFERED or (room := room - len(item)) < 0:
                break
            items[item] = None
    return sorted(items)
