"""From an excerpt of a log to the evidence that it proves (spec/record.md).

This establishes authorship and order, and that nothing sealed in the range is left out. It cannot show that the
recorder sealed everything that was sent.
"""

from collections.abc import Iterable
from itertools import repeat
from typing import Any

from audita_check.budget import watched
from audita_check.encoding import Json, digest, expect, expect_list, members, unb64
from audita_check.errors import Rejected, quoted
from audita_check.record.entries import (
    OUTAGE,
    OUTAGES,
    Entry,
    heads_digest,
    read_entry,
)
from audita_check.record.entry_reader import EntryReader
from audita_check.record.evidence import Cut, Evidence, Short, Suspect
from audita_check.record.governance import Governance
from audita_check.record.lacking import Lacking, Tallied, check_unbroken, count_said, read_tallied
from audita_check.record.merkle import check_inclusion, leaf_hash
from audita_check.record.runs import Signed, signed_entries
from audita_check.record.tally import NOBODY, Key, Tally, read_tally
from audita_check.record.trust import Checkpoint, Trust, open_checkpoint

MAX_ENTRIES = 1_000_000


def open_evidence(excerpt: Json, trust: Trust, *, vouching: bool = True, may_lack: bool = False) -> Evidence:
    """Without `vouching` (R3), each statement needs a good signature of its own.

    Only a caller that reads what is `lacking` (R20) may say that the excerpt `may_lack` some of its range.
    """
    required = "checkpoint", "range", "entries", "proof", "heads", "fields", "offered"
    members(excerpt, required, "R7", "the evidence", optional=["shredded", *["tallies"] * may_lack])
    checkpoint = open_checkpoint(expect(excerpt["checkpoint"], str, "R7", "the checkpoint"), trust)
    entries = _sealed_entries(excerpt, checkpoint)
    span = expect_list(excerpt["range"], int, "R7", "the range")
    if len(span) != 2 or span[0] > span[1]:
        raise Rejected("R7", "the range is a first position and a last one")
    tallied = read_tallied(excerpt, span[0], span[1])
    check_unbroken(entries, span[0], span[1], tallied)
    evidence = Evidence(checkpoint, Governance(checkpoint.origin, trust), span[0], span[1])
    evidence.openings = expect(excerpt["fields"], dict, "R9", "the fields")
    evidence.shredded = frozenset(expect_list(excerpt.get("shredded", []), int, "R9", "the shredded positions"))
    reader = EntryReader(evidence, evidence.openings)
    evidence.lost = [position for position, entry in entries.items() if entry is None]
    held = [entry for entry in entries.values() if entry]
    pairs: Iterable[tuple[Entry, Signed | None]]
    pairs = signed_entries(held, evidence.governance) if vouching else zip(held, repeat(None))
    for entry, signed in watched("Checking entries", pairs, len(held)):
        reader.read(entry, signed)
    for message in evidence.messages.values():
        evidence.note_links(message)
    if not evidence.governance.revisions:
        raise Rejected("R4", "the evidence holds no registry that the operator in your trust file signed")
    if not evidence.lost:
        _follow_chains(evidence, entries, excerpt["heads"])
        if tallied:
            _count_on(evidence, entries, tallied)
    if len(offered := expect_list(excerpt["offered"], str, "R13", "the offered items")) > MAX_ENTRIES:
        raise Rejected("E6", f"the evidence offers more than {MAX_ENTRIES} items")
    for item in offered:
        evidence.suspects.append(Suspect(None, digest(item), reader.explain_offered(item, entries)))
    return evidence


def read_short(short: Json, evidence: Evidence) -> Short:
    members(short, ("kinds", "end"), "R18", "what the evidence lacks")
    kinds = expect_list(short["kinds"], str, "R18", "the kinds that are carried short")
    if kinds != sorted(evidence.cuts.keys() & set(kinds)):
        raise Rejected("R18", "the kinds that are carried short are not a sorted list of chains that are cut")
    return Short(frozenset(kinds), expect(short["end"], bool, "R18", "whether the range ends short"))


def read_scope(certificate: Json, evidence: Evidence) -> frozenset[str] | None:
    if ("scope" in certificate) != ("tallies" in certificate["evidence"]):
        raise Rejected("S15", "a certificate has a scope if its evidence names tallies, and not otherwise")
    if "scope" not in certificate:
        return None
    names = expect_list(certificate["scope"], str, "S15", "the scope")
    if names != sorted(evidence.governance.principals.keys() & set(names)):
        raise Rejected("S15", "the scope is not a sorted list of principals")
    return frozenset(names)


def _count_on(evidence: Evidence, entries: dict[int, Entry | None], tallied: Tallied) -> None:
    """R20. Count the carried entries as the recorder counted all. The difference is what is left out."""
    governance, (opening, closing) = evidence.governance, tallied
    tally = Tally() if opening < 0 else read_tally(entries.get(opening))
    signed = ((party, said) for party, word in evidence.said.items() for said in word if not said.void)
    for party, said in sorted(signed, key=lambda each: each[1].stamp.position):
        if opening < said.stamp.position < closing:
            count_said(tally, governance, party, said, evidence.messages)
    for position in evidence.outages:
        if opening < position < closing:
            tally.count(governance, position, Key(NOBODY, OUTAGES), len(OUTAGE))
    newcomers = {name for name, each in governance.principals.items() if each.keys[0][0].position > opening}
    evidence.lacking = Lacking(tally, read_tally(entries.get(closing)), newcomers, tallied)
    # Whatever is missing after the opening tally is a hole of its own (S15), so no chain counts as cut there.
    if opening < 0:
        evidence.cuts = {}
    elif opening < evidence.first:
        time = evidence.times[opening]
        evidence.cuts = {
            chain: Cut(min(cut.position, opening), min(cut.time, time)) for chain, cut in evidence.cuts.items()
        }


def _sealed_entries(excerpt: Json, checkpoint: Checkpoint) -> dict[int, Entry | None]:
    """R7. Each item is an entry, or the position and leaf hash of one that is lost."""
    items = expect(excerpt["entries"], list, "R7", "the entries")
    if len(items) > MAX_ENTRIES:
        raise Rejected("E6", f"the evidence has more than {MAX_ENTRIES} entries")
    entries: dict[int, Entry | None] = {}
    entry: Entry | None
    leaves, previous = {}, -1
    for item in items:
        match item:
            case str():
                entry = read_entry(item)
                position, leaf = entry.position, leaf_hash(item.encode())
            case [position, hash] if type(position) is int:
                entry, leaf = None, unb64(hash, 32)
            case _:
                raise Rejected("R7", "an item of the evidence is an entry, or a position with a leaf hash")
        if position <= previous:
            raise Rejected("R7", "the entries are not in log order")
        entries[position], leaves[position], previous = entry, leaf, position
    proof = [unb64(hash, 32) for hash in expect(excerpt["proof"], list, "T6", "the inclusion proof")]
    check_inclusion(checkpoint.size, checkpoint.root, leaves, proof)
    return entries


def _follow_chains(evidence: Evidence, entries: dict[int, Any], heads: Json) -> None:
    """R12. The first entry of the range commits to the latest entry of each kind, which links to the one before."""
    expect_list(list(expect(heads, dict, "R12", "the heads").values()), int, "R12", "the heads")
    if heads_digest(heads) != entries[evidence.first].heads:
        raise Rejected("R12", "the heads are not those that the first entry of the range commits to")
    for chain, position in heads.items():
        time, later = evidence.times[evidence.first], evidence.first + 1
        while position in entries:
            if entries[position].chain != chain or position >= later:
                raise Rejected("R12", f"the recorder's links for {quoted(chain)} are broken")
            time, later, position = entries[position].time, position, entries[position].link
        if position is not None:
            evidence.cuts[chain] = Cut(position, time)
