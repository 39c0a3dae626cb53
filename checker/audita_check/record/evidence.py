"""From an excerpt of a log to the statements that it proves (spec/record.md).

This establishes authorship and order, and that nothing sealed in the range is left out. It cannot show that the
recorder sealed everything that was sent.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, NamedTuple

from audita_check.budget import watched
from audita_check.encoding import SECOND, Json, digest, expect, expect_list, members, unb64
from audita_check.errors import Rejected, quoted
from audita_check.record.entries import (
    GOVERNANCE,
    OUTAGE,
    OUTAGES,
    REPLAYS,
    Entry,
    commitment,
    heads_digest,
    read_entry,
    read_statement,
    statement_id,
)
from audita_check.record.governance import Governance, Revision
from audita_check.record.lacking import Lacking, Tallied, check_unbroken, count_said, read_tallied
from audita_check.record.merkle import check_inclusion, leaf_hash
from audita_check.record.runs import Signed, signed_entries
from audita_check.record.statements import Message, Receipt, Said, read_said, unseen_message
from audita_check.record.tally import NOBODY, Key, Tally, read_tally
from audita_check.record.trust import Checkpoint, Trust, open_checkpoint
from audita_check.registry.declarations import read_value
from audita_check.registry.expressions import Field

MAX_ENTRIES = 1_000_000
RECENT_ENTRIES = 500
UNRECORDED = "(not in the evidence)"


class Sealed(NamedTuple):
    """A plan or a result."""

    id: str
    statement: Json
    entry: Entry


class Suspect(NamedTuple):
    position: int | None
    """None for an item that was offered and is not sealed."""
    digest: str
    reason: str


class ShortChain(Rejected):
    """A duty looks further back than the excerpt goes."""

    def __init__(self, kind: str, time: int) -> None:
        super().__init__("R12", f"a duty reads earlier {quoted(kind)} messages than the certificate carries")
        self.kind, self.time = kind, time


class Cut(NamedTuple):
    """Where the evidence stops following a chain back."""

    position: int
    """The latest entry of the chain that is not carried."""
    time: int
    """The chain is whole after this."""


class Short(NamedTuple):
    """R18. What a certificate declares that its evidence lacks. Anything may have been said there."""

    kinds: frozenset[str] = frozenset()
    """Those that are not carried as far back as R12 asks."""
    end: bool = False
    """Whether the range stops as the grace period ends, and so may leave out entries of that very time."""


@dataclass(eq=False)
class Evidence:
    """In the checker, only `open_evidence` makes one. Everything in `messages` is certified."""

    checkpoint: Checkpoint
    governance: Governance
    first: int
    last: int
    """The range, which is unbroken but for what is `lacking`. Entries before and after it may be carried too."""
    times: dict[int, int] = field(default_factory=dict)
    messages: dict[str, Message] = field(default_factory=dict)
    """By id, in log order."""
    said: dict[str, list[Said]] = field(default_factory=dict)
    """By author, in log order."""
    unrecorded: dict[str, Message] = field(default_factory=dict)
    """R6. By id, each message that a receipt names and that the evidence lacks. It may or may not exist."""
    replays: list[Sealed] = field(default_factory=list)
    cuts: dict[str, Cut] = field(default_factory=dict)
    """For each chain that is not carried whole."""
    short: Short = field(default_factory=Short)
    lacking: Lacking = field(default_factory=lambda: Lacking(Tally(), Tally()))
    scope: frozenset[str] | None = None
    """S15. The principals that are examined, or None if all are."""
    suspects: list[Suspect] = field(default_factory=list)
    lost: list[int] = field(default_factory=list)
    """R11. The positions of entries that were sealed, and are given only by their hash."""
    outages: list[int] = field(default_factory=list)
    """Each position before which the recorder says that it was not listening."""
    openings: dict[str, Json] = field(default_factory=dict)
    shredded: frozenset[int] = frozenset()
    """R9. The positions whose fields the auditor says were destroyed. Nothing proves that, and nothing rests on it."""

    @property
    def receipts(self) -> list[Receipt]:
        """Each principal's first receipt for each certified message of another, in log order."""
        found: dict[tuple[str, Message], Receipt] = {}
        for holder, statements in self.said.items():
            for said in statements:
                message = self.messages.get(said.acknowledges or "")
                if message and not said.void and message.kind == said.chain and message.author != holder:
                    found.setdefault((holder, message), Receipt(holder, message, said.stamp))
        return sorted(found.values(), key=lambda receipt: receipt.stamp.position)

    def cited(self, message: Message) -> list[Message]:
        return self._look_up(message.cites, message)

    def seen(self, message: Message) -> list[Message]:
        """What a message only saw."""
        return self._look_up(message.saw, message) if message.saw else []

    def _look_up(self, ids: tuple[str, ...], message: Message) -> list[Message]:
        """Where no receipt names an unrecorded message, not even its kind is known."""
        for id in ids:
            if id not in self.messages and id not in self.unrecorded:
                self.unrecorded[id] = unseen_message(id, UNRECORDED, "", None, message.revision)
        return [self.messages.get(id) or self.unrecorded[id] for id in ids]

    def note_links(self, message: Message, *revisions: Revision) -> None:
        """S12. A link applies only where the author did not say for itself which message it acted on."""
        if links := [
            link for each in (message.revision, *revisions) for link in each.registry.kind(message.kind).links
        ]:
            said = {self.messages[id].kind for id in message.cites if id in self.messages}
            message.linked = tuple(dict.fromkeys(link.kind for link in links if link.kind not in said))

    def examines(self, party: str) -> bool:
        return self.scope is None or party in self.scope

    def is_counted(self, message: Message) -> bool:
        """S15. Whether it is in the range, or after the opening tally. What an older one names need not be carried."""
        return message.position > min(self.lacking.opening, self.first - 1)

    def shows_receipts(self, message: Message, holder: str) -> bool:
        """Whether a party's receipt for a message would be in the evidence: receipts are in the chain of its kind."""
        if holder in self.lacking.words:
            return False
        return message.kind not in self.cuts or message.position > self.cuts[message.kind].position

    def reach(self, kind: str, time: int) -> None:
        """R12. Require every entry of a kind that could count as seen from `time` on."""
        if kind in self.cuts and kind not in self.short.kinds:
            needed = time - self.lag(kind)
            if needed <= self.cuts[kind].time:
                raise ShortChain(kind, needed)

    def lag(self, kind: str) -> int:
        """The most by which a message of a kind can count as seen after it was recorded."""
        delay = max(revision.registry.kind(kind).delivered or 0 for revision in self.governance.revisions)
        return self.governance.grace + int(delay * SECOND)

    def lacks_recent(self, kind: str) -> bool:
        return kind in self.cuts and self.cuts[kind].position >= self.first - RECENT_ENTRIES

    def reach_recent(self, kind: str) -> None:
        """R12. Require the entries of a kind from just before the range: a message among them may be on its way."""
        if self.lacks_recent(kind) and kind not in self.short.kinds:
            raise ShortChain(kind, self.cuts[kind].time)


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


class EntryReader:
    """Takes entries in log order, and sorts them into certified and suspect."""

    def __init__(self, evidence: Evidence, openings: dict[str, Json]) -> None:
        self.evidence, self.governance, self.openings = evidence, evidence.governance, openings
        self.time = 0
        self.in_force: int | None = None
        self.ids: set[str] = set()

    def read(self, entry: Entry, signed: Signed | None = None) -> None:
        if entry.governance != self.in_force:
            raise Rejected("R8", f"entry {entry.position} names a governance entry that the evidence does not show")
        if entry.time < self.time:
            raise Rejected("R8", f"the recorder's clock runs backwards at entry {entry.position}")
        self.time = self.evidence.times[entry.position] = entry.time
        if entry.chain == GOVERNANCE:
            self.in_force = entry.position
        if entry.is_mark:
            if entry.statement == OUTAGE:
                self.evidence.outages.append(entry.position)
            return
        said = None
        try:
            statement, id = self.unseen(entry, signed)
            if signed is None:
                self.governance.check_signature(statement, entry.statement, entry.signature)
            if "author" in statement:
                said = self.note(statement, id, entry)
                self.governance.check_authored(statement, entry)
        except Rejected as fault:
            # R10. A bad entry is the recorder's doing. It must not stop an audit, or enter one.
            self.evidence.suspects.append(Suspect(entry.position, digest(str(entry)), fault.reason))
            if said:
                said.void = True
            return
        self.ids.add(id)
        if said is None or entry.chain == GOVERNANCE:
            self.governance.apply(statement, entry)
        elif entry.chain == REPLAYS:
            self.evidence.replays.append(Sealed(id, statement, entry))
        elif said.type == "message":
            self.take_message(statement, said)
        elif said.type == "receipt":
            self.take_receipt(statement)

    def unseen(self, entry: Entry, signed: Signed | None = None) -> tuple[Json, str]:
        statement, id = signed or (read_statement(entry.statement), statement_id(entry.statement))
        if id in self.ids:
            raise Rejected("R10", "it repeats a statement that is sealed elsewhere in the log")
        return statement, id

    def note(self, statement: Json, id: str, entry: Entry) -> Said:
        """R6. The order of recording is the network's doing, so a statement is taken wherever it stands."""
        key = self.governance.own_signer(statement)
        said = read_said(statement, id, entry, key, self.governance.by_id.get(statement.get("registry")))
        self.evidence.said.setdefault(statement["author"], []).append(said)
        return said

    def take_message(self, statement: Json, said: Said) -> None:
        position, revision = said.stamp.position, self.governance.by_id[statement["registry"]]
        self.evidence.unrecorded.pop(said.id, None)
        self.evidence.messages[said.id] = Message(
            said.id,
            statement["name"] or f"#{position}",
            position,
            said.stamp.times,
            statement["author"],
            statement["kind"],
            tuple(statement["to"]),
            tuple(statement["cites"]),
            self.open_fields(statement, position, revision),
            revision,
            statement["inferred"],
            said.earliest,
            saw=tuple(statement.get("saw", ())),
            pins=statement["pins"],
        )

    def take_receipt(self, statement: Json) -> None:
        id, revision = statement["message"], self.governance.by_id[statement["registry"]]
        if id not in self.evidence.messages and id not in self.evidence.unrecorded:
            sender = statement.get("sender") if statement.get("sender") in self.governance.principals else None
            self.evidence.unrecorded[id] = unseen_message(id, UNRECORDED, statement["kind"], sender, revision)

    def open_fields(self, statement: Json, position: int, revision: Revision) -> dict[Field, Any]:
        opening = self.openings.get(str(position))
        if opening is None:
            return {}
        if commitment(opening) != statement["fields"]:
            raise Rejected("R9", f"the fields shown for entry {position} are not those that its author signed")
        fields = {}
        for name, declared in revision.registry.kinds[statement["kind"]].fields.items():
            if type(opening.get(name)) is list:
                with suppress(Rejected):  # D8. An author that signs an ill-typed value leaves it unknown.
                    fields[declared] = read_value(declared.type, opening[name][1])
        return fields

    def explain_offered(self, item: str, entries: dict[int, Entry | None]) -> str:
        """R13. Nothing that is only offered enters a verdict, whatever it says."""
        try:
            entry = read_entry(item)
            sealed = entries.get(entry.position) == entry
            if not sealed and self.unseen(entry)[0]["log"] != self.governance.origin:
                return "it was signed for another log"
        except Rejected as fault:
            return fault.reason
        if sealed:
            raise Rejected("R13", f"entry {entry.position} is sealed, and is also offered as suspect")
        if entries.get(entry.position):
            return f"the log holds another entry at position {entry.position}"
        return "nothing shows that it is in the log"
