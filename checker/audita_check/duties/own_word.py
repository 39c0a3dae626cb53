"""The history that can convict a party (spec/duties.md, B2 and B4).

It holds what the party signed, and nothing that another could add or take away. `everybodys_word.py` widens it.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import NamedTuple

from audita_check.duties.acquaintance import Acquaintance
from audita_check.duties.events import FIRST, LAST, LONG_AGO, NEVER, Doubt, Event, Moment, Places, between
from audita_check.duties.timing import Interval, Timing, as_signed
from audita_check.encoding import SECOND
from audita_check.record.entries import DEAF
from audita_check.record.governance import Revision
from audita_check.record.statements import DECISION, PROPOSAL, Message, Said, unseen_message
from audita_check.record.word import Hole, Word

STEP = 4
"""The distance between the places of two statements. It leaves room for just after one, a hole, and just before."""
HIDDEN = "(in a hole of its word)"
UNTOLD = "(not in the evidence)"


class Tenure(NamedTuple):
    """B5. A party holds a revision's duties from when it accepts it until it accepts another."""

    acceptance: Said
    revision: Revision
    began: Event
    ended: Event | None


class OwnWord:
    """B2."""

    trusts_recorder = False

    def __init__(self, word: Word, timing: Timing) -> None:
        self.word, self.timing, self.evidence = word, timing, timing.evidence
        self.holder = word.principal.name
        self._place = {said: STEP * index for index, said in enumerate(word.statements)}
        self._said: dict[tuple[str, str], list[Said]] = defaultdict(list)
        for said in word.statements:
            self._said[said.type, said.chain].append(said)
        self._events: dict[tuple[str, str], list[Event]] = {}
        self._by_message: dict[Message, Event] = {}
        self._waits: tuple[list[Said], list[int], list[int]] | None = None
        self._gaps: dict[str, list[Hole]] = {}
        self._out_of_reach: tuple[list[int], list[int]] | None = None
        self.tenures = self._tenures()

    def events(self, source: str, kind: str) -> list[Event]:
        if (source, kind) not in self._events:
            found = self._sent(kind) if source == "sent" else self._received(kind)
            events = sorted([*found, *self._holes(kind, sent=source == "sent")], key=attrgetter("latest"))
            self._events[source, kind] = events
            self._by_message.update((event.message, event) for event in events)
        return self._events[source, kind]

    def event_of(self, source: str, message: Message) -> Event | None:
        self.events(source, message.kind)
        return self._by_message.get(message)

    def reach(self, kind: str, time: int) -> None:
        self.evidence.reach(kind, time)

    def reads(self, said: Said) -> bool:
        """Whether a statement is in this history at all."""
        return self.word.owns(said)

    def when(self, said: Said) -> Interval:
        return as_signed(said)

    def _event(self, said: Said, message: Message, *, sent: bool = False) -> Event:
        earliest, latest = self.when(said)
        doubt = Doubt.TIME if earliest != latest else None
        if self.word.custodial:  # The order in which a custodian wrote things down shows nothing.
            return Event(message, Moment(earliest, FIRST), Moment(latest, LAST), sent=sent, doubt=doubt)
        place = self._place[said]
        event = Event(message, Moment(earliest, place), Moment(latest, place), self._places_of(said), sent, doubt=doubt)
        return event if self.word.owns(said) else replace(event, sure=False, doubt=Doubt.OTHER_KEY)

    def _places_of(self, said: Said) -> Places:
        return Places(self._place[said], self._place[said])

    @property
    def place_of_end(self) -> int:
        return self._place[self.word.end] if self.word.end else LAST

    def _gaps_of(self, kind: str) -> list[Hole]:
        if kind not in self._gaps:
            self._gaps[kind] = self.word.gaps(kind, trusting_recorder=self.trusts_recorder)
        return self._gaps[kind]

    def _tenures(self) -> list[Tenure]:
        firsts: dict[Revision, Tenure] = {}
        for said in self.word.statements:
            if said.type == "accept" and said.revision and not said.void and self.reads(said):
                event = self._event(said, unseen_message("", "", "", self.holder, said.revision))
                if self.word.custodial:  # It accepts before it writes down anything of that time.
                    event = replace(event, earliest=Moment(said.clock, FIRST - 1), latest=Moment(said.clock, FIRST - 1))
                firsts.setdefault(said.revision, Tenure(said, said.revision, event, None))
        # B5. In the order of the revisions. By its own clock a party could end a tenure before it began.
        tenures = pairwise([*sorted(firsts.values(), key=lambda each: each.revision.sealed.position), None])
        return [one._replace(ended=next and next.began) for one, next in tenures if one]

    def _sent(self, kind: str) -> Iterator[Event]:
        messages = [said for said in self._said["message", kind] if not said.void and self.reads(said)]
        unconfirmed = self._may_be_attempts(messages, kind)
        for said in messages:
            event = self._event(said, self.evidence.messages[said.id], sent=True)
            doubt = Doubt.SILENT if said in unconfirmed else Doubt.ATTEMPT if self.word.is_attempt(said) else None
            yield replace(event, sure=False, doubt=doubt) if doubt else event

    def _may_be_attempts(self, messages: list[Said], kind: str) -> set[Said]:
        """R17. A hole may have said it of the last message before it, and of any whose send was then still waiting."""
        found: set[Said] = set()
        for hole in () if self.word.custodial else self._gaps_of(kind):
            if hole.after is None or hole.after.journal is None:
                continue
            count = bisect_right(messages, self._place[hole.after], key=self._place.__getitem__)
            for said in (messages[index] for index in reversed(range(count))):
                last = messages[count - 1]
                unblocked = (last.clock - last.waited) - (said.clock - said.waited)
                if said in found or unblocked > self.evidence.governance.latency:
                    break
                found.add(said)
        return found

    def _received(self, kind: str) -> Iterator[Event]:
        arrived: dict[str, Event] = {}
        for said in self._said["receipt", kind]:
            id = said.acknowledges or ""
            if id in arrived or said.void or not self.reads(said) or said.revision is None:
                continue
            message = self.evidence.messages.get(id)
            if message is None or message.kind != kind:
                blank = unseen_message(id, UNTOLD, kind, None, said.revision)
                arrived[id] = replace(self._event(said, blank), sure=False, doubt=Doubt.UNRECORDED)
            elif message.author != self.holder:
                arrived[id] = self._acknowledged(said, message)
        for said, message in self._cited_by_holder(kind):
            if message.id not in arrived and self.evidence.shows_receipts(message, self.holder):
                arrived[message.id] = self._only_cited(said, message)
        yield from arrived.values()
        for message in self.timing.addressed[self.holder, kind]:
            if message.id not in arrived and (event := self._unacknowledged(message)):
                yield event

    def _cited_by_holder(self, kind: str) -> Iterator[tuple[Said, Message]]:
        for said in self.word.statements:
            if said.type == "message" and not said.void and self.reads(said):
                for id in self.evidence.messages[said.id].named:
                    cited = self.evidence.messages.get(id)
                    if cited and cited.kind == kind and cited.author != self.holder:
                        yield said, cited

    def _acknowledged(self, receipt: Said, message: Message) -> Event:
        event = self._event(receipt, message)
        if not self.word.custodial:
            return self._perhaps_again(receipt, event)
        if not self._is_inferred(receipt, message):
            return event
        # B4. The custodian saw no arrival. It came between the sending and the citing, and no later than agreed.
        sent = self._made(message)
        earliest, latest = min(sent.earliest, event.earliest.time), event.latest.time
        delay = self._delivery(message)
        if delay is not None and self._back_in_reach(Interval(sent.earliest, sent.latest + delay)) is None:
            latest = min(latest, sent.latest + delay)
        doubt = Doubt.TIME if earliest != latest else None
        return Event(message, Moment(earliest, FIRST), Moment(latest, LAST), doubt=doubt)

    def _perhaps_again(self, receipt: Said, event: Event) -> Event:
        """B2. A hole may hide an earlier receipt for the same message. Then this one says only "by now"."""
        if receipt.journal is None:
            return event
        holes = self._gaps_of(receipt.chain)
        count = bisect_right(holes, self._place[receipt], key=lambda hole: self._place[hole.before or receipt])
        behind = max(0, receipt.stamp.times.recorded - receipt.clock)  # At most, on the holder's clock.
        made = self._made(event.message).earliest - behind
        if not count or self._extent(holes[count - 1]).latest < made:
            return event
        earliest = Moment(min(made, event.earliest.time), FIRST)
        return replace(event, earliest=earliest, places=Places(FIRST, event.places.last), doubt=Doubt.SILENT)

    def _is_inferred(self, receipt: Said, message: Message) -> bool:
        """A format-1 custodian did not say so. It signed such a receipt directly before the citing message."""
        if receipt.journal is not None:
            return receipt.earliest is not None and receipt.earliest <= self.timing.made(message).earliest
        statements = self.word.statements
        for index in range(self._place[receipt] // STEP, len(statements)):
            if statements[index].clock != receipt.clock:
                break
            if citing := self.evidence.messages.get(statements[index].id):
                return message.id in citing.cites
        return False

    def _only_cited(self, citing: Said, message: Message) -> Event:
        """To cite a message is to say that it had arrived, though not when."""
        cite = self._event(citing, message)
        latest = cite.latest._replace(place=cite.latest.place - 1)
        places = Places(FIRST, cite.places.last - 1)
        return Event(message, Moment(LONG_AGO, FIRST), latest, places, sure=cite.sure, doubt=Doubt.UNACKNOWLEDGED)

    def _delivery(self, message: Message) -> int | None:
        delay = message.revision.registry.kind(message.kind).delivered
        return None if delay is None else int(delay * SECOND)

    def _unacknowledged(self, message: Message) -> Event | None:
        """B4. What a party's own word has of a message that is addressed to it, and has no receipt."""
        delay = self._delivery(message) if self.evidence.shows_receipts(message, self.holder) else None
        sent = self._made(message)
        if self.word.custodial:
            if delay is None or message.revision.id not in self.word.principal.accepted:
                return self._perhaps_arrived(message)  # That a custodian saw no arrival does not show there was none.
            if (back := self._back_in_reach(Interval(sent.earliest, sent.latest + delay))) is not None:
                late = between(message, sent.earliest, max(sent.latest, back) + delay)
                return replace(late, sure=False, doubt=Doubt.UNACKNOWLEDGED)
            return replace(between(message, sent.earliest, sent.latest + delay), doubt=Doubt.TIME if delay else None)
        if delay is None:
            return None
        # A sender can record a message and keep it back, so this can excuse the party and never convict it.
        skew = self.evidence.governance.grace
        event = between(message, sent.earliest - skew, sent.latest + delay + skew)
        return replace(event, sure=False, doubt=Doubt.UNACKNOWLEDGED)

    def _back_in_reach(self, delivery: Interval) -> int | None:
        """B4. A robot that had lost its radio link never got the pause, whatever time was agreed for its delivery.

        None if the holder was within reach throughout. Otherwise, when the last hole that overlaps the delivery ends.
        """
        if self._out_of_reach is None:
            holes = (hole for hole in self._gaps_of(DEAF) if hole.before and hole.before.journal is not None)
            extents = sorted(map(self._extent, holes))
            self._out_of_reach = [each.earliest for each in extents], list(accumulate((e.latest for e in extents), max))
        starts, ends = self._out_of_reach
        begun = bisect_right(starts, delivery.latest)
        return ends[begun - 1] if begun and ends[begun - 1] >= delivery.earliest else None

    def _perhaps_arrived(self, message: Message) -> Event:
        event = between(message, self._made(message).earliest, NEVER)
        return replace(event, sure=False, doubt=Doubt.UNACKNOWLEDGED)

    def _holes(self, kind: str, *, sent: bool) -> Iterator[Event]:
        for hole in self._gaps_of(kind):
            yield self._hole_event(kind, sent, self._extent(hole), self._places(hole), Doubt.SILENT)
        if kind in self.evidence.short.kinds:
            before_cut = Interval(LONG_AGO, self._cut_reaches(kind, sent=sent))
            yield self._hole_event(kind, sent, before_cut, Places(FIRST, LAST), Doubt.NOT_CARRIED)
        if self._is_left_out(kind, sent=sent):
            yield self._hole_event(kind, sent, Interval(LONG_AGO, NEVER), Places(FIRST, LAST), Doubt.LEFT_OUT)
        if self.ends_in_hole():
            end = Hole(self.word.end, None)
            extent = self._extent(end)
            if self.word.is_old_import:
                last = self.evidence.times[self.evidence.last]
                extent = Interval(last if self.evidence.short.end else last + 1, NEVER)
            doubt = Doubt.OTHER_KEY if self.word.lost_its_key else Doubt.SILENT
            yield self._hole_event(kind, sent, extent, self._places(end), doubt)

    def _is_left_out(self, kind: str, *, sent: bool) -> bool:
        """S15. Whether the recorder's tallies show that the evidence may lack something of this history."""
        lacking = self.evidence.lacking
        if not sent and (self.holder in lacking.words or (kind in lacking.chains and self._names_the_unknown)):
            return True  # To name a message is to have had it (B2), and no link in a word shows that one is missing.
        if not self.trusts_recorder and not self.word.custodial:
            return False  # Its own links show its other gaps, and nothing else that others said is in its word.
        return lacking.of_word(self.holder) or (not sent and lacking.mail(self.holder, kind) > 0)

    @cached_property
    def _names_the_unknown(self) -> bool:
        """Whether it cited or saw something that has neither an entry nor its receipt."""
        messages, receipts = self.evidence.messages, {said.acknowledges for said in self.word.statements}
        own = (messages[said.id] for said in self.word.statements if said.id in messages)
        named = (id for message in own if self.evidence.is_counted(message) for id in message.named)
        return any(id not in messages and id not in receipts for id in named)

    def _made(self, message: Message) -> Interval:
        """S15. An odd receipt that is left out may show that a message was sent sooner than its author says."""
        made = self.timing.made(message)
        in_doubt = (
            self.evidence.lacking.odd_receipts(message.author) and not self.timing.words[message.author].custodial
        )
        return made._replace(earliest=LONG_AGO) if in_doubt else made

    def _cut_reaches(self, kind: str, *, sent: bool) -> int:
        """R18. The latest time at which the holder may have seen a message of a kind that is not carried."""
        return self.evidence.cuts[kind].time + self.evidence.lag(kind)

    def ends_in_hole(self) -> bool:
        return True

    def _extent(self, hole: Hole) -> Interval:
        earliest = LONG_AGO if hole.after is None else self.when(hole.after).earliest
        if hole.after and hole.after.type == "heartbeat" and self.word.custodial:
            earliest += 1  # R15. A custodian's heartbeat speaks for all that happened at its time.
        latest = NEVER if hole.before is None else self.when(hole.before).latest
        return Interval(earliest, max(earliest, latest if hole.until is None else hole.until))

    def _places(self, hole: Hole) -> Places:
        if self.word.custodial:
            return Places(FIRST, LAST)
        first = FIRST if hole.after is None else self._place[hole.after] + STEP // 2
        return Places(first, LAST if hole.before is None else self._places_of(hole.before).last - STEP // 2)

    def _hole_event(self, kind: str, sent: bool, extent: Interval, places: Places, doubt: Doubt) -> Event:
        message = unseen_message("", HIDDEN, kind, self.holder if sent else None, self.evidence.governance.revisions[0])
        earliest, latest = Moment(extent.earliest, places.first), Moment(extent.latest, places.last)
        return Event(message, earliest, latest, places, sent, sure=False, many=True, doubt=doubt)

    @cached_property
    def acquaintance(self) -> Acquaintance:
        return Acquaintance(self.word, self._place)

    @cached_property
    def waits_unsaid_until(self) -> int:
        """B7. A format-1 client blocked on the recorder at every statement, and could not sign for how long."""
        first_format = () if self.word.custodial else (said for said in self.word.statements if said.journal is None)
        return max((said.clock for said in first_format), default=LONG_AGO)

    def extension(self, start: Event, allowed: int) -> int:
        """B7. By how much a period is longer, since it stands still while the holder waits for the recorder."""
        statements, waited, free = self._waiting()
        if not statements or not waited[-1]:
            return 0
        index = max(0, bisect_right(statements, start.latest.time, key=attrgetter("clock")) - 1)
        so_far = waited[index] if statements[index].clock <= start.latest.time else 0
        beyond = bisect_right(free, start.latest.time - so_far + allowed)
        return max(0, waited[min(beyond, len(waited) - 1)] - so_far)

    def but_for_the_gate(self, action: Event) -> Event | None:
        """B9. When an action that answers a gate's decision would have been signed, had its holder not had to wait."""
        if self.word.custodial or not (proposals := self._said["message", PROPOSAL]):
            return None
        asked = bisect_right(proposals, action.places.first - 1, key=self._place.__getitem__)
        decisions = [each for each in self.evidence.cited(action.message) if each.kind == DECISION or not each.recorded]
        if not asked or not decisions:
            return None
        # It may have several proposals in flight. The decision names the one that it answers.
        named = (self._proposals.get(id) for decision in decisions for id in decision.cites)
        proposal = min([proposals[asked - 1], *filter(None, named)], key=self._place.__getitem__)
        # A decision that is not recorded may answer any of them.
        answered = all(each.recorded for each in decisions)
        first, last = (proposal, proposal) if answered else (proposals[0], proposals[asked - 1])
        said = self.word.statements[action.places.first // STEP]
        most, least = (max(0, min(said.waited - each.waited, said.clock - each.clock)) for each in (first, last))
        if not most:
            return None
        places = Places(self._place[first] + 1, action.places.first - 1)
        earliest, latest = Moment(said.clock - most, places.first), Moment(said.clock - min(least, most), places.last)
        return Event(action.message, earliest, latest, places, sent=True)

    @cached_property
    def _proposals(self) -> dict[str, Said]:
        return {said.id: said for said in self._said["message", PROPOSAL]}

    def _waiting(self) -> tuple[list[Said], list[int], list[int]]:
        """Its statements, how long it had waited by each, and its clock at each without that time."""
        if self._waits is None:
            statements = [said for said in self.word.statements if self.word.owns(said)]
            steps = (min(max(0, b.waited - a.waited), b.clock - a.clock) for a, b in pairwise(statements))
            waited = list(accumulate(steps, initial=0))
            self._waits = (
                statements,
                waited,
                [said.clock - wait for said, wait in zip(statements, waited, strict=False)],
            )
        return self._waits
