"""From an excerpt of a log to the statements that it proves (spec/record.md).

This establishes authorship and order, and that nothing sealed in the range is left out. It cannot show that the
recorder sealed everything that was sent.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from audita_check.encoding import SECOND, Json, digest, expect, expect_list, members, unb64
from audita_check.errors import Rejected, quoted
from audita_check.record.entries import (
    GOVERNANCE,
    OUTAGE,
    REPLAYS,
    Entry,
    commitment,
    heads_digest,
    read_entry,
    read_statement,
    statement_id,
)
from audita_check.record.governance import Governance, Revision, Stamp
from audita_check.record.merkle import check_inclusion, leaf_hash
from audita_check.record.order import (
    Cursor,
    Flaw,
    Step,
    check_order,
    citation_flaw,
    cursor_after,
    receipt_flaw,
    step,
)
from audita_check.record.trust import Checkpoint, Trust, open_checkpoint
from audita_check.registry.declarations import read_value
from audita_check.registry.expressions import Field

MAX_ENTRIES = 1_000_000


@dataclass(eq=False, slots=True)
class Message:
    id: str
    name: str
    position: int
    times: tuple[int, int]
    """On the recorder's clock and on the author's."""
    author: str
    kind: str
    to: tuple[str, ...]
    cites: tuple[str, ...]
    fields: dict[Field, Any]
    """Only those that are known."""
    revision: Revision
    inferred: bool = False


class Receipt(NamedTuple):
    holder: str
    message: Message
    stamp: Stamp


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


class Gap(NamedTuple):
    what: str
    author: str | None = None
    cited_by: str | None = None


class ShortChain(Rejected):
    """A duty looks further back than the excerpt goes."""

    def __init__(self, kind: str, time: int) -> None:
        super().__init__("R12", f"a duty reads earlier {quoted(kind)} messages than the certificate carries")
        self.kind, self.time = kind, time


@dataclass(eq=False)
class Evidence:
    """In the checker, only `open_evidence` makes one. Everything in `messages` and `receipts` is certified."""

    checkpoint: Checkpoint
    governance: Governance
    first: int
    last: int
    """The unbroken range."""
    times: dict[int, int] = field(default_factory=dict)
    messages: dict[str, Message] = field(default_factory=dict)
    """By id, in log order."""
    receipts: list[Receipt] = field(default_factory=list)
    replays: list[Sealed] = field(default_factory=list)
    clocks: dict[str, int] = field(default_factory=dict)
    """The latest time that each principal signed."""
    since: dict[str, int] = field(default_factory=dict)
    """For each chain that is not carried whole, the time after which it is."""
    suspects: list[Suspect] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    """Whole entries that are missing."""
    outages: list[int] = field(default_factory=list)
    """Each position before which the recorder says that it was not listening."""

    @property
    def resumed(self) -> int | None:
        """When the latest outage ended."""
        return self.times[self.outages[-1]] if self.outages else None

    def lag(self, kind: str) -> int:
        """The most that a message of a kind can count as seen after its `TIME`, on either clock."""
        delay = max(revision.registry.kind(kind).delivered or 0 for revision in self.governance.revisions)
        return self.governance.grace + int(delay * SECOND)

    def reach(self, kind: str, time: int) -> None:
        """R12. Require every entry of a kind that, on either clock, could count as seen from `time` on."""
        if kind in self.since and (needed := time - self.lag(kind)) <= self.since[kind]:
            raise ShortChain(kind, needed)


def open_evidence(excerpt: Json, trust: Trust) -> Evidence:
    members(excerpt, ("checkpoint", "range", "entries", "proof", "heads", "fields", "offered"), "R7", "the evidence")
    checkpoint = open_checkpoint(expect(excerpt["checkpoint"], str, "R7", "the checkpoint"), trust)
    entries = _sealed_entries(excerpt, checkpoint)
    span = expect_list(excerpt["range"], int, "R7", "the range")
    if len(span) != 2 or span[0] > span[1] or span[1] != max(entries):
        raise Rejected("R7", "the range must end at the last entry that is carried")
    if sum(position >= span[0] for position in entries) != span[1] - span[0] + 1:
        raise Rejected("R7", "an entry inside the range is left out")
    evidence = Evidence(checkpoint, Governance(checkpoint.origin, trust), span[0], span[1])
    reader = EntryReader(evidence, expect(excerpt["fields"], dict, "R9", "the fields"))
    for position, entry in entries.items():
        if entry is None:
            evidence.gaps.append(Gap(f"entry {position}"))
        else:
            reader.read(entry)
    if not evidence.governance.revisions:
        raise Rejected("R4", "the evidence holds no registry that the operator in your trust file signed")
    if not evidence.gaps:
        _follow_chains(evidence, entries, excerpt["heads"])
    if len(offered := expect_list(excerpt["offered"], str, "R13", "the offered items")) > MAX_ENTRIES:
        raise Rejected("E6", f"the evidence offers more than {MAX_ENTRIES} items")
    for item in offered:
        evidence.suspects.append(Suspect(None, digest(item), reader.explain_offered(item, entries)))
    return evidence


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
            evidence.since[chain] = time


class EntryReader:
    """Takes entries in log order, and sorts them into certified and suspect."""

    def __init__(self, evidence: Evidence, openings: dict[str, Json]) -> None:
        self.evidence, self.governance, self.openings = evidence, evidence.governance, openings
        self.time = 0
        self.in_force: int | None = None
        self.ids: set[str] = set()
        self.cursors: dict[str, Cursor] = {}
        self.latest: dict[str, int] = {}
        """The position of each author's latest statement."""
        self.receipted: set[tuple[str, str]] = set()

    def message(self, id: str) -> Message | None:
        return self.evidence.messages.get(id)

    def acknowledged(self, author: str, id: str) -> bool:
        return (author, id) in self.receipted

    def cursor(self, author: str) -> Cursor:
        return self.cursors.get(author, Cursor())

    def read(self, entry: Entry) -> None:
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
        try:
            statement, id = self.unseen(entry)
            self.governance.check_signature(statement, entry.statement, entry.signature)
            if "author" in statement:
                self.governance.check_authored(statement, entry)
            if "kind" in statement:
                check_order(statement, self.cursor(statement["author"]), self)
        except Rejected as fault:
            # R10. A bad entry is the recorder's doing. It must not stop an audit, or enter one.
            self.evidence.suspects.append(Suspect(entry.position, digest(str(entry)), fault.reason))
            return
        self.ids.add(id)
        if "kind" in statement:
            self.certify(statement, id, entry)
        else:
            self.governance.apply(statement, entry)

    def unseen(self, entry: Entry) -> tuple[Json, str]:
        statement, id = read_statement(entry.statement), statement_id(entry.statement)
        if id in self.ids:
            raise Rejected("R10", "it repeats a statement that is sealed elsewhere in the log")
        return statement, id

    def certify(self, statement: Json, id: str, entry: Entry) -> None:
        evidence, author = self.evidence, statement["author"]
        stamp = Stamp(entry.position, (entry.time, int(statement["clock"])))
        # R11. Where the range holds an author's previous statement, this one must follow it directly.
        if self.latest.get(author, 0) >= evidence.first and step(self.cursor(author), statement) is Step.GAP:
            evidence.gaps.append(Gap(f"a statement that came before entry {entry.position}", author))
        self.cursors[author] = cursor_after(statement, id)
        self.latest[author] = entry.position
        evidence.clocks[author] = int(statement["clock"])
        if entry.chain == REPLAYS:
            evidence.replays.append(Sealed(id, statement, entry))
            return
        if statement["type"] == "receipt":
            self.take_receipt(statement, entry, stamp)
            return
        if entry.position >= evidence.first:
            self.follow_citations(statement)
        evidence.messages[id] = Message(
            id,
            statement["name"] or f"#{entry.position}",
            *stamp,
            author,
            statement["kind"],
            tuple(statement["to"]),
            tuple(statement["cites"]),
            self.open_fields(statement, entry.position),
            self.governance.revisions[-1],
            statement["inferred"],
        )

    def take_receipt(self, statement: Json, entry: Entry, stamp: Stamp) -> None:
        author, id = statement["author"], statement["message"]
        if receipt_flaw(statement, self) is Flaw.NO_MESSAGE:
            self.evidence.gaps.append(Gap(f"the {quoted(entry.chain)} message {id}", None, author))
        elif not self.acknowledged(author, id):  # Only the first receipt says when it arrived.
            self.receipted.add((author, id))
            self.evidence.receipts.append(Receipt(author, self.evidence.messages[id], stamp))

    def follow_citations(self, statement: Json) -> None:
        """R11. The receipt for a message from before the range may be before the range too, and so is not missing."""
        evidence, author = self.evidence, statement["author"]
        for cited in statement["cites"]:
            flaw = citation_flaw(author, cited, self)
            if flaw is Flaw.NO_MESSAGE:
                evidence.gaps.append(Gap(f"the message {cited}", None, author))
            elif flaw is Flaw.NO_RECEIPT and evidence.messages[cited].position >= evidence.first:
                evidence.gaps.append(Gap(f"the receipt for {quoted(evidence.messages[cited].name)}", author, author))

    def open_fields(self, statement: Json, position: int) -> dict[Field, Any]:
        opening = self.openings.get(str(position))
        if opening is None:
            return {}
        if commitment(opening) != statement["fields"]:
            raise Rejected("R9", f"the fields shown for entry {position} are not those that its author signed")
        fields = {}
        for name, declared in self.governance.revisions[-1].registry.kinds[statement["kind"]].fields.items():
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
