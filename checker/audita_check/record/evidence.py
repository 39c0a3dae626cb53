"""What verified evidence holds, and what it lacks (spec/record.md). `excerpt.py` verifies it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from audita_check.encoding import SECOND, Json
from audita_check.errors import Rejected, quoted
from audita_check.record.entries import (
    Entry,
)
from audita_check.record.governance import Governance, Revision
from audita_check.record.lacking import Lacking
from audita_check.record.statements import Message, Receipt, Said, unseen_message
from audita_check.record.tally import Tally
from audita_check.record.trust import Checkpoint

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
