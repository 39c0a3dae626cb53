"""Which message each key means. A tap takes the latest that it has heard, but two clocks may not say which that is."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from audita_cert.importers.mapped.files import File
from audita_cert.mapping.facts import Key, Missed, Said
from audita_check.duties.timing import Interval


@dataclass(eq=False, slots=True)
class Placed:
    said: Said
    file: File
    number: int
    """In order of arrival, from 1."""
    turn: tuple[int, float]
    """It is signed in this order."""

    def is_before(self, other: "Placed") -> bool:
        if self.file is other.file and self.file.contents.in_order:
            return self.number < other.number
        return self.said.when.latest < other.said.when.earliest


def bind_keys(messages: Sequence[Placed], missed: Sequence[Missed], reports: Collection[str]) -> None:
    """Give each key the number of the message that it means. One that is left with 0 means an unknown message."""
    any_case = any(not each.file.contents.in_order for each in messages)

    def spelled(key: Key) -> str:
        return key.text.casefold() if any_case else key.text

    bearers: dict[str, list[Placed]] = defaultdict(list)
    for message in messages:
        if message.said.key:
            message.said.key = Key(message.said.key.text, message.number)
            bearers[spelled(message.said.key)].append(message)
    keyed: dict[str, _Keyed] = {}

    def bound(key: Key, message: Placed) -> Key:
        if (text := spelled(key)) not in keyed:
            lost = [each.when for each in missed if any(pattern.fullmatch(text) for pattern in each.keys)]
            keyed[text] = _Keyed(bearers[text], lost)
        if (meant := keyed[text].meant_by(message, message.said.kind in reports)) is None:
            return key
        if meant.turn >= message.turn:  # It cannot have come before what it refers to.
            message.turn = meant.turn[0], meant.turn[1] + 1e-4
        return meant.said.key or key

    for message in messages:
        said = message.said
        said.cites, said.acknowledges = (
            [bound(key, message) for key in keys] for keys in (said.cites, said.acknowledges)
        )


class _Keyed:
    """The messages that have one key, in order of arrival, and the stretches in which another may have been lost."""

    def __init__(self, bearers: list[Placed], lost: list[Interval]) -> None:
        self.bearers, self.lost = bearers, lost
        self.files = {each.file for each in bearers}
        self.widest = max((each.said.when.latest - each.said.when.earliest for each in bearers), default=0)

    def meant_by(self, message: Placed, is_report: bool) -> Placed | None:
        """The only one that it can mean, or the earliest of some that say the same.

        A report is no act of a party. It may rest on the last that was certainly before it.
        """
        candidates = self._candidates(message)
        if not candidates:
            return None
        first = candidates[-1]
        if any(first.said.when.latest < gap.latest and gap.earliest <= message.said.when.latest for gap in self.lost):
            return None
        if all(_content(each.said) == _content(first.said) for each in candidates):
            return next((each for each in candidates if each.is_before(message)), first)
        return next((each for each in candidates if each.is_before(message)), None) if is_report else None

    def _candidates(self, message: Placed) -> list[Placed]:
        """From the latest: all that may have been the last before it."""
        if self.files == {message.file} and message.file.contents.in_order:
            stop = bisect_left(self.bearers, message.number, key=lambda each: each.number)
            return self.bearers[max(0, stop - 1) : stop]
        horizon = message.said.when.latest + self.widest
        found: list[Placed] = []
        sure = None
        for index in reversed(range(bisect_right(self.bearers, horizon, key=lambda each: each.said.when.latest))):
            if (each := self.bearers[index]) is message or message.is_before(each):
                continue
            if sure and each.is_before(sure):
                break
            found.append(each)
            sure = sure or (each if each.is_before(message) else None)
        return found


def _content(said: Said) -> object:
    return said.author, said.kind, said.fields, said.to
