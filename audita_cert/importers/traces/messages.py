"""The messages that a trace implies, before they are written as a record's events."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from audita_cert.importers.traces.content import gist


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
    tool: str = ""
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

    def send(self, author: Party, kind: str, text: str | None, cites: list[Message], *, main: bool = False) -> Message:
        """A span's `main` output takes the span's id as its name."""
        stem = self.span if main else f"{self.span}.{kind}"
        self._names[stem] += 1
        id = stem if self._names[stem] == 1 else f"{stem}-{self._names[stem]}"
        self.receive(author, cites)
        self.entries.append(message := Message(id, self.now, author, kind, text, list(dict.fromkeys(cites))))
        return message

    def receive(self, holder: Party, messages: list[Message]) -> None:
        for message in messages:
            if message.author != holder and (holder, message) not in self._receipts:
                self._receipts[holder, message] = receipt = Receipt(self.now, holder, message)
                self.entries.append(receipt)
                if message.complete:
                    message.kind = "reply"

    def retract(self, holder: Party, message: Message) -> None:
        """The message turns out not to have been for this holder."""
        if receipt := self._receipts.pop((holder, message), None):
            self.entries.remove(receipt)
