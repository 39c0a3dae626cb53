"""What the events of a journal add up to: where a party's word stands, and what it has still to deliver."""

import json
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from audita_cert.record.signing.journal_file import Line, Span
from audita_cert.record.signing.protocol import Submission
from audita_check.encoding import Json
from audita_check.record.entries import chain_of
from audita_check.record.governance import Revision, Stamp, Times
from audita_check.registry.declarations import read_registry

RECENT_RECEIPTS = 50_000
SHORT_ID = 22
"""So many characters of an id, which is 132 bits, are enough to know it again."""


class State(StrEnum):
    """Of a statement that is not known to be recorded."""

    AWAITED = "awaited"
    """A caller waits for it, and will act only if it is recorded."""
    HELD = "held"
    """A caller has it, to append when it chooses."""
    FREE = "free"
    """It is delivered as soon as can be."""
    REFUSED = "refused"
    """The recorder cannot take it now. It is tried again from time to time, and holds up no other."""


@dataclass(slots=True)
class Pending:
    submission: Submission
    state: State
    type: str
    chain: str
    seq: int
    span: Span | None


class Terms(NamedTuple):
    """Whose journal it is, and what that party must know of the log in order to sign with the recorder away."""

    origin: str
    author: str
    enrolment: str
    roles: list[str]
    custodial: bool


@dataclass
class Position:
    """What the party's next statement must say."""

    label: str | None = None
    seq: int = 0
    prev: str | None = None
    latest: dict[str, list[Json]] = field(default_factory=dict)
    attempts: list[list[Json]] = field(default_factory=list)
    """The number and kind of each attempt that is still to be listed."""
    clock: int = 0
    waited: int = 0
    holders: dict[str, list[str]] | None = None
    """What its latest acceptance listed, or None if this journal has none."""
    retired: list[str] = field(default_factory=list)
    """The public keys that it has handed over from."""


@dataclass(frozen=True)
class Accepted:
    event: Json

    @cached_property
    def revision(self) -> Revision:
        position, recorded, signed = self.event["sealed"]
        stamp = Stamp(position, Times(recorded, signed))
        return Revision(self.event["id"], read_registry(self.event["registry"]), stamp)


def revision_event(revision: Revision) -> Json:
    sealed = [revision.sealed.position, *revision.sealed.times]
    return {"id": revision.id, "registry": revision.registry.core, "sealed": sealed}


def submission_of(line: Line) -> Submission:
    event: Json = line.event
    return Submission(event["statement"], event["signature"], *(line.private or ()))


class Ledger:
    def __init__(self) -> None:
        self.terms: Terms | None = None
        self.position = Position()
        self.accepted: Accepted | None = None
        self.pending: dict[str, Pending] = {}
        """By id, in the order of signing."""
        self.heartbeat: Submission | None = None
        self.inode: int | None = None
        """Of the file, when it was last known not to be an old copy."""
        self.damaged = False
        """Whether a line that cannot be read may have held the latest statement."""
        self.carried_over: list[Span] = []
        """Where the file before this one held the private parts of what was pending."""
        self._receipts: dict[str, None] = {}

    @property
    def revision(self) -> Revision | None:
        """The latest that the party accepted."""
        return self.accepted.revision if self.accepted else None

    def has_acknowledged(self, id: str) -> bool:
        """To ask is to keep it in mind, so a message that is cited again and again never gets a second receipt."""
        if known := id[:SHORT_ID] in self._receipts:
            self._receipts[id[:SHORT_ID]] = self._receipts.pop(id[:SHORT_ID])
        return known

    def pending_handover(self, key: str) -> str | None:
        """The id of a handover to this key that is signed and not recorded."""
        handovers = ((id, each.submission) for id, each in self.pending.items() if each.type == "handover")
        return next((id for id, submission in handovers if json.loads(submission.statement)["key"] == key), None)

    def apply(self, line: Line, signed: Submission | None = None) -> None:
        """`signed` is the line's statement, if this process has just signed it."""
        position = self.position
        match line.event:
            case None | {"event": "lost"}:
                self.damaged = True
            case {"event": "terms", "terms": terms}:
                self.terms = Terms(**terms)
            case {
                "event": "begin",
                "label": label,
                "seq": seq,
                "latest": latest,
                "revision": revision,
                "holders": holders,
            }:
                self.position = Position(label, seq, latest=dict(latest), holders=holders, retired=position.retired)
                self.accepted, self.damaged = revision and Accepted(revision), False
            case {"event": "signed"}:
                self._advance(self._hold(line, signed), line.event)
            case {"event": "carried"}:
                self._hold(line)
            case {"event": "heartbeat", "statement": text}:
                if self.heartbeat is None or text != self.heartbeat.statement:
                    self.heartbeat = submission_of(line)
                    self._note_time(json.loads(text))
            case {"event": "attempt", "seq": seq, "kind": kind}:
                if [seq, kind] not in position.attempts:
                    position.attempts.append([seq, kind])
            case {"event": "state", "id": id, "state": state}:
                if id in self.pending:
                    self.pending[id].state = State(state)
                    if (self.pending[id].type, state) == ("accept", State.REFUSED):
                        position.holders = None  # So that it can accept again.
            case {"event": "recorded" | "withdrawn", "ids": ids}:
                for id in ids:
                    self.pending.pop(id, None)
            case {"event": "waited", "total": total}:
                position.waited = max(position.waited, total)
            case {"event": "home", "inode": inode}:
                self.inode = inode
            case {"event": "other log"}:
                self.position, self.accepted, self.heartbeat = Position(), None, None
                self.pending, self._receipts = {}, {}
            case {"event": "retired", "keys": keys}:
                position.retired = keys
            case {"event": "summary", "position": summary, "revision": revision, "receipts": ids, "erase": spans}:
                self.position, self.accepted = Position(**summary), revision and Accepted(revision)
                self._receipts, self.carried_over = dict.fromkeys(ids), [Span(*span) for span in spans]

    def _hold(self, line: Line, signed: Submission | None = None) -> Json:
        event: Json = line.event
        submission = signed or submission_of(line)
        statement = submission.known.parsed if submission.known else json.loads(event["statement"])
        about = statement["type"], chain_of(statement), statement["seq"]
        self.pending[event["id"]] = Pending(submission, State(event["state"]), *about, line.span)
        return statement

    def _note_time(self, statement: Json) -> None:
        position = self.position
        if statement["journal"] == position.label and statement["seq"] >= position.seq:
            if statement["seq"] > position.seq:  # It skipped a number for the kinds that its custodian never sees.
                position.seq, position.latest = statement["seq"], dict(statement["latest"])
            position.clock = max(position.clock, int(statement["clock"]))
            position.waited = max(position.waited, int(statement["waited"]))

    def _advance(self, statement: Json, event: Json) -> None:
        if statement["type"] == "heartbeat":
            self._note_time(statement)
            return
        position, chain = self.position, chain_of(statement)
        position.label, position.seq, position.prev = statement["journal"], statement["seq"] + 1, event["id"]
        position.clock, position.waited = int(statement["clock"]), int(statement["waited"])
        position.latest = statement["latest"] | {chain: [statement["seq"], statement["clock"]]}
        position.attempts = [[seq, kind] for seq, kind in position.attempts if kind != chain]
        if statement["type"] == "accept":
            position.holders, self.accepted = statement["holders"], Accepted(event["revision"])
        elif statement["type"] == "receipt":
            self._receipts[statement["message"][:SHORT_ID]] = None
            if len(self._receipts) > RECENT_RECEIPTS + RECENT_RECEIPTS // 10:
                self._receipts = dict.fromkeys(list(self._receipts)[-RECENT_RECEIPTS:])
        self.damaged = False

    def summary(self) -> list[Line]:
        """The fewest lines that add up to the same."""
        spans = [pending.span for pending in self.pending.values() if pending.span]
        summary = {"event": "summary", "position": asdict(self.position), "receipts": list(self._receipts)}
        lines = [
            Line({"event": "terms", "terms": self.terms._asdict() if self.terms else None}),
            Line(summary | {"revision": self.accepted and self.accepted.event, "erase": spans}),
        ]
        for id, pending in self.pending.items():
            lines.append(signed_line(pending.submission, pending.state, event="carried", id=id))
        return lines


def signed_line(submission: Submission, state: State, **more: Json) -> Line:
    event = {"event": "signed", "id": submission.id, "state": state.value}
    event |= {"statement": submission.statement, "signature": submission.signature}
    annotations = dict(submission.annotations) if submission.annotations else None
    return Line(event | more, None if submission.opening is None else [submission.opening, annotations])
