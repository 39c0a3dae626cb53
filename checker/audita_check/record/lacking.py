"""What an excerpt leaves out of its range, by the recorder's tallies (spec/scope.md, R20)."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from audita_check.encoding import Json
from audita_check.errors import Rejected
from audita_check.record.governance import Governance
from audita_check.record.statements import Message, Said
from audita_check.record.tally import NOBODY, Key, Original, Tally, odd_for


class Tallied(NamedTuple):
    """R20. The positions of two tallies, between which entries may be left out."""

    opening: int
    """-1 for the start of the log."""
    closing: int


def read_tallied(excerpt: Json, first: int, last: int) -> Tallied | None:
    if "tallies" not in excerpt:
        return None
    match excerpt["tallies"]:
        case [opening, closing] if type(closing) is int and closing >= first:
            if opening is None:
                return Tallied(-1, closing)
            if type(opening) is int and 0 <= opening < min(closing, last):
                return Tallied(opening, closing)
    raise Rejected("R20", "the tallies are not two positions in order, between which some of the range lies")


def check_unbroken(entries: Collection[int], first: int, last: int, tallied: Tallied | None) -> None:
    """R7. With tallies, S2 still needs the two entries at each end."""
    stretches = [(first, last)]
    if tallied:
        stretches = [
            (first, min(max(first + 1, tallied.opening), last)),
            (max(min(last - 1, tallied.closing), first), last),
        ]
    for start, end in stretches:
        if sum(start <= position <= end for position in entries) != end - start + 1:
            raise Rejected("R7", "an entry inside the range is left out")


def count_said(tally: Tally, governance: Governance, party: str, said: Said, messages: Mapping[str, Message]) -> None:
    position = said.stamp.position
    to = messages[said.id].to if said.type == "message" else ()
    tally.count(governance, position, Key(party, said.chain), said.size, to)
    if said.acknowledges:
        message = messages.get(said.acknowledges)
        original = Original(message.author, message.times) if message and message.position < position else None
        if (doubted := odd_for(governance, position, said.clock, said.sender, original)) is not None:
            tally.note_odd(doubted, position)


class Lacking:
    """R20. What an excerpt leaves out between two tallies. One that names no tallies leaves out nothing."""

    def __init__(
        self, carried: Tally, closing: Tally, newcomers: Collection[str] = (), tallied: Tallied | None = None
    ) -> None:
        """`carried` is the opening tally, counted on over the excerpt. The `newcomers` were enrolled after it."""
        self.opening, self.closing = tallied or (-1, -1)
        if carried.since != closing.since or carried.by - closing.by or carried.to - closing.to:
            raise Rejected("R20", "the two tallies do not agree with the entries between them")
        self.by, self._to, self._newcomers = closing.by - carried.by, closing.to - carried.to, newcomers
        self._odd = {party for party, _ in carried.odd.items() ^ closing.odd.items()}
        self.chains = {key.chain for key in self.by}
        self.words: Counter[str] = Counter()
        """For each party, the size of its statements that are left out."""
        for (party, _), size in self.by.items():
            self.words[party] += size

    def mail(self, party: str, kind: str) -> int:
        """The size of the messages of a kind that are left out, and are addressed to a party or may be."""
        return sum(self._to[Key(name, kind)] for name in self._names(party))

    def odd_receipts(self, party: str) -> bool:
        return not self._odd.isdisjoint(self._names(party))

    def of_word(self, party: str) -> bool:
        """Whether anything is left out that bears on what a party said, or on when."""
        return party in self.words or self.odd_receipts(party)

    def _names(self, party: str) -> tuple[str, ...]:
        return (party, NOBODY) if party in self._newcomers else (party,)
