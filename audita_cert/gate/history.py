"""What a running gate knows: the log so far, read by the checker's own rules, and sorted by whom it concerns."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Protocol

from audita_check.budget import evaluation_budget
from audita_check.certificates.gate_history import AsRecorded, kinds_read
from audita_check.certificates.gate_rules import allow_of
from audita_check.encoding import Json, parse
from audita_check.errors import InputError, Rejected, quoted
from audita_check.record.entries import Entry, read_entry, read_statement, statement_id
from audita_check.record.entry_reader import EntryReader
from audita_check.record.evidence import Evidence
from audita_check.record.governance import Governance
from audita_check.record.statements import DECISION, Message
from audita_check.record.trust import Checkpoint, Trust
from audita_check.record.word import Word


class Readable(Protocol):
    origin: str

    def entries(self, first: int) -> Sequence[Any]:
        """A page of rows, each with `entry` and `opening`, whether sealed or not."""


class History:
    """Follows a log from its first entry. Signatures are checked, and the order is the recorder's word."""

    def __init__(self, log: Readable, trust: Trust) -> None:
        self.log, self.size = log, 0
        self.evidence = Evidence(Checkpoint(log.origin, 0, b"", {}), Governance(log.origin, trust), 0, 0)
        self.decisions: dict[tuple[str, tuple[str, ...]], Message] = {}
        """Each gate's first decision on each proposal."""
        self.uses: dict[Message, tuple[Message, str, bool]] = {}
        """For each message that cites a decision last: that decision, its own hash, and whether it came first."""
        self._used: set[tuple[tuple[str, ...], str]] = set()
        self._openings: dict[str, Json] = {}
        self._reader = EntryReader(self.evidence, self._openings)
        self._addressed: dict[tuple[str, str], list[Message]] = defaultdict(list)
        self._broken: str | None = None

    def catch_up(self) -> None:
        """Read to the end. Once the recorder has hidden or altered an entry, nothing more is decided on its word."""
        while self._broken is None and (rows := self.log.entries(self.size)):
            try:
                for row in rows:
                    self._take(read_entry(row.entry), row.opening)
            except Rejected as fault:
                self._broken = fault.reason
        if self._broken is not None:
            message = f"the gate cannot rely on the log from entry {self.size}: {self._broken}"
            raise InputError(message, "`audita verify` lists the damage; the trust file must be this log's own")

    def _take(self, entry: Entry, opening: str | None) -> None:
        evidence = self.evidence
        if entry.position != self.size:
            raise Rejected("R7", "the entry is missing")
        self._openings.clear()
        self._openings.update({str(entry.position): parse(opening)} if opening else {})
        self._reader.read(entry)
        # Any later suspect entry is passed over, as the checker does. It leaves a gap in its author's word alone.
        if entry.position == 0 and evidence.suspects:
            raise Rejected("R10", evidence.suspects[0].reason)
        evidence.last, self.size = entry.position, entry.position + 1
        message = evidence.messages.get(statement_id(entry.statement))
        if message and message.position == entry.position:
            self._index(message, read_statement(entry.statement)["fields"])

    def _index(self, message: Message, fields: str) -> None:
        for name in set(message.to) - {message.author}:
            self._addressed[name, message.kind].append(message)
        if message.kind == DECISION:
            self.decisions.setdefault((message.author, message.cites), message)
        decision, hash = allow_of(message, fields, self.evidence)
        if decision is not None:
            self.uses[message] = decision, hash, (decision.cites, hash) not in self._used
            self._used.add((decision.cites, hash))

    def message(self, id: str) -> Message:
        if id not in self.evidence.messages:
            raise InputError(f"the log holds no message {quoted(id)}", "record it first, then ask the gate")
        return self.evidence.messages[id]

    def holder(self, message: Message) -> AsRecorded:
        """The author of a message, with as much of its history as a prohibition can read."""
        kinds = kinds_read(self.evidence.governance)
        addressed = [each for kind in kinds for each in self._addressed[message.author, kind]]
        return AsRecorded(self.evidence, message.author, addressed, evaluation_budget())

    def first_receipt(self, message: Message, holder: str) -> str | None:
        return next((said.id for said in self.evidence.said.get(holder, []) if said.acknowledges == message.id), None)

    def is_attempt(self, message: Message) -> bool:
        """Whether its author has said that it could not send it."""
        word = Word(self.evidence.governance.principals[message.author], self.evidence)
        return any(said.id == message.id and word.is_attempt(said) for said in word.statements)
