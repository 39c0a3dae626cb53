"""The history that can clear a party (spec/duties.md, B3).

It is the party's own word, widened by all that the recorder and the other parties say.
"""

from collections.abc import Iterator
from dataclasses import replace

from audita_check.duties.events import FIRST, LAST, LONG_AGO, NEVER, Doubt, Event, Moment, Places, between
from audita_check.duties.own_word import OwnWord
from audita_check.duties.timing import Interval, Timing
from audita_check.record.statements import Message, Said
from audita_check.record.word import Hole, Word


class EverybodysWord(OwnWord):
    """B3. The evidence is `settled` if it goes on for long enough to hold what was on its way to the recorder."""

    trusts_recorder = True

    def __init__(self, word: Word, timing: Timing, *, settled: bool) -> None:
        self.settled, self._out_of_step = settled, _out_of_step(word, timing)
        super().__init__(word, timing)

    def reads(self, said: Said) -> bool:
        return True

    def when(self, said: Said) -> Interval:
        return self.timing.widened[said]

    def _places_of(self, said: Said) -> Places:
        return Places(self._place[said], LAST if said in self._out_of_step else self._place[said])

    def _sent(self, kind: str) -> Iterator[Event]:
        yield from super()._sent(kind)
        for message in self.timing.claimed[self.holder, kind]:
            event = between(message, LONG_AGO, self.timing.mentioned[message.id])
            yield replace(event, sent=True, sure=False, doubt=Doubt.UNRECORDED)

    def _received(self, kind: str) -> Iterator[Event]:
        self.evidence.reach_recent(kind)
        return super()._received(kind)

    def _acknowledged(self, receipt: Said, message: Message) -> Event:
        """A party chooses when to sign a receipt. Unless that was prompt, the message may have been there sooner."""
        event, sent = super()._acknowledged(receipt, message), self._made(message).earliest
        prompt = event.latest.time - sent <= self.evidence.governance.latency
        if self.word.custodial or prompt or self.holder not in message.to:
            return event
        earliest = Moment(min(sent, event.earliest.time), FIRST)
        return replace(
            event, earliest=earliest, places=Places(FIRST, event.places.last), doubt=event.doubt or Doubt.TIME
        )

    def _unacknowledged(self, message: Message) -> Event | None:
        """B3. However old it is. Whoever carries an old message must carry its receipts, or leave this open."""
        if (delivered := super()._unacknowledged(message)) and delivered.sure:
            return delivered
        return self._perhaps_arrived(message)

    def _holes(self, kind: str, *, sent: bool) -> Iterator[Event]:
        yield from super()._holes(kind, sent=sent)
        for said in self._said["message" if sent else "receipt", kind]:
            if said.void:  # Or a party could hide an act by signing it wrongly.
                yield self._hole_event(kind, sent, self.when(said), Places(FIRST, LAST), Doubt.UNRECORDED)

    def _cut_reaches(self, kind: str, *, sent: bool) -> int:
        """A recent message that is not carried may have been addressed to the holder, and still be on its way."""
        on_its_way = not sent and self.evidence.lacks_recent(kind)
        return NEVER if on_its_way else super()._cut_reaches(kind, sent=sent)

    def _extent(self, hole: Hole) -> Interval:
        """When a gap ended is the party's own word, so it is as doubtful as the time of the statement that says so."""
        extent = super()._extent(hole)
        if hole.before and hole.until is not None and not self.word.custodial:
            lateness = max(0, self.when(hole.before).latest - hole.before.clock)
            return extent._replace(latest=extent.latest + lateness)
        return extent

    def ends_in_hole(self) -> bool:
        """A party whose word just ends, as a wrecked robot's does, is taken to have said no more.

        If it did, whoever acted on that has named it in a receipt. That does not hold of a custodian that went deaf,
        nor while a statement may be on its way, nor where another key signs for the party.
        """
        return self.word.custodial or self.word.lost_its_key or not self.settled

    def extension(self, start: Event, allowed: int) -> int:
        """That it was waiting is the party's own word. It may save it from a conviction, and cannot clear it."""
        return 0


def _out_of_step(word: Word, timing: Timing) -> set[Said]:
    """B3. The statements that only their author's clock puts before some later one.

    A link proves an order, since a statement holds the id of the one that it follows. Past a break in the links only
    the wider times do. Otherwise a party could date a receipt to before it took on the duty.
    """
    found: set[Said] = set()
    past_a_break, later = NEVER, None
    for said in reversed([said for said in word.statements if said.type != "heartbeat"]):
        if later is not None and not later.follows(said):
            past_a_break = timing.widened[later].earliest
        if timing.widened[said].latest > past_a_break:
            found.add(said)
        later = said
    return found
