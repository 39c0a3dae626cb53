"""The messages that a trace implies, before they are written as a record's events."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from audita_cert.importers.traces.content import gist

Hidden = Literal["requests", "results", "outputs", "context", "anything"]


class Party(NamedTuple):
    role: str
    name: str


USER = Party("user", "user")
APPLICATION = Party("application", "application")
"""The program around the agents. It writes system prompts, and puts one party's words into another's prompt."""
COMPLAINANT = Party("complainant", "complainant")


@dataclass(eq=False)
class Message:
    id: str
    time: int
    author: Party
    kind: str
    """One of the kinds of the stock registry."""
    text: str | None
    """None if the trace does not show it."""
    cites: list["Message"] = field(default_factory=list)
    saw: list["Message"] = field(default_factory=list)
    """What its author had before it, and may or may not have used."""
    tool: str = ""
    """That it calls, or whose call it answers."""
    arguments: str | None = None
    """Of the call that it answers."""
    failed: bool = False
    ancestors: set["Message"] = field(default_factory=set)
    """What it cites, what those cite, and so on."""
    hides: set[Hidden] = field(default_factory=set)
    """What its receiver may have had, or sent, that the trace shows only as this message or not at all."""
    nearby: list[str] = field(default_factory=list)
    """What the model that wrote it may also have been shown."""
    pins: dict[str, str] = field(default_factory=dict)
    complete: bool = False
    """A model put it out and called no tool. Such a note becomes a reply once it reaches another party."""

    @cached_property
    def gist(self) -> str:
        return gist(self.text or "")

    def reveal(self, text: str) -> None:
        """Take the text from another place in the trace."""
        self.text, self.gist = text, gist(text)


class Receipt(NamedTuple):
    time: int
    holder: Party
    message: Message


class Log:
    """Messages and receipts, in order. `now` and `span` say where the reading of the trace has got to."""

    def __init__(self) -> None:
        self.entries: list[Message | Receipt] = []
        self.now, self.span = 0, ""
        self._receipts: dict[tuple[Party, Message], Receipt] = {}
        self._names = Counter[str]()
        self._latest = -1

    def _tick(self) -> int:
        """A record gives equal times no order, and the turns of a prompt have one. So each takes a nanosecond."""
        self._latest = max(self.now, self._latest + 1)
        return self._latest

    def send(
        self,
        author: Party,
        kind: str,
        text: str | None,
        cites: list[Message],
        saw: Sequence[Message] = (),
        *,
        main: bool = False,
    ) -> Message:
        """A span's `main` output takes the span's id as its name."""
        stem = self.span if main else f"{self.span}.{kind}"
        self._names[stem] += 1
        id = stem if self._names[stem] == 1 else f"{stem}-{self._names[stem]}"
        self.receive(author, [*saw, *cites])
        rest = [message for message in dict.fromkeys(saw) if message not in cites]
        message = Message(id, self._tick(), author, kind, text, list(dict.fromkeys(cites)), rest)
        message.ancestors = {older for cited in cites for older in (cited, *cited.ancestors)}
        self.entries.append(message)
        return message

    def receive(self, holder: Party, messages: list[Message]) -> None:
        for message in messages:
            if message.author != holder and (holder, message) not in self._receipts:
                self._receipts[holder, message] = receipt = Receipt(self._tick(), holder, message)
                self.entries.append(receipt)
                if message.complete:
                    message.kind = "reply"

    def retract(self, holder: Party, message: Message) -> None:
        """The message turns out not to have been for this holder."""
        if receipt := self._receipts.pop((holder, message), None):
            self.entries.remove(receipt)
