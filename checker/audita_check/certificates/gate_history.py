"""The history in which a gate reads a prohibition: the log up to one message, on each of two clocks (G7).

A gate must rule at once, and anyone must be able to work the ruling out again from the entries before it. So it waits
for nothing, and nothing that is recorded later changes its ruling. What those entries show to be missing is unknown:

    entry 40  ann proposes a mail     latest: {inbox: 7}     her number 7 is not there, so she may have read the inbox
    entry 41  the gate refuses, with the reason `unknown`
    entry 42  ann's number 7, a receipt                      the ruling on entry 40 stays as it was

A ruling convicts nobody and clears nobody.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter, itemgetter
from typing import NamedTuple

from audita_check.budget import Budget
from audita_check.duties.evaluate import Now
from audita_check.duties.events import LONG_AGO, NEVER, Event, Moment, between
from audita_check.duties.fast import FastEvaluator
from audita_check.duties.truth import Truth, some
from audita_check.encoding import SECOND
from audita_check.record.entries import HOLE
from audita_check.record.evidence import UNRECORDED, Evidence
from audita_check.record.governance import Governance, Times
from audita_check.record.statements import Message, Said, unseen_message
from audita_check.registry.declarations import Prohibition
from audita_check.registry.expressions import HISTORY, NOW, binders

STEP = 4
"""Between the places of two entries there is room for a supposed allow, the action after it, and an arrival."""

Clock = Callable[[Times], int]


def _moment(time: int, position: int, then: int = 0) -> Moment:
    return Moment(time, STEP * position + then)


def event_at(message: Message, time: int, position: int, *, then: int = 0, sent: bool = False) -> Event:
    moment = _moment(time, position, then)
    return Event(message, moment, moment, sent=sent)


def recorded_before(evidence: Evidence, id: str, position: int) -> Message | None:
    message = evidence.messages.get(id)
    return message if message and message.position < position else None


def kinds_read(governance: Governance) -> set[str]:
    """The kinds that some prohibition looks for in its holder's history."""
    duties = (duty for revision in governance.revisions for duty in revision.registry.duties)
    searches = binders(duty.when for duty in duties if isinstance(duty, Prohibition))
    return {search.of for search in searches if search.source in HISTORY}


def _upgrade(statements: Iterable[Said]) -> Said | None:
    """G7. A party's first acceptance in format 2, if it has an earlier one in format 1.

    That journal starts with a hole. But a format-1 client went on only once a statement was recorded, so the log has
    all that the party acted on. To count the hole would make each rule that looks back past it unknown for good.
    """
    acceptances = [said for said in statements if said.type == "accept"]
    if not acceptances or acceptances[0].journal is not None:
        return None
    return next((said for said in acceptances if said.journal is not None), None)


class Number(NamedTuple):
    """How one statement names an earlier one of its author's."""

    journal: str | None
    seq: int | None
    kind: str


class Link(NamedTuple):
    """A statement says that its author said something of a kind before, which is not in the log by then."""

    kind: str
    clock: int
    named: int
    filled: int
    """The position of the statement that says so, and that of the missing one, or `NEVER`."""


class Lacking(NamedTuple):
    """What the entries before one message leave unknown about its author."""

    gaps: frozenset[tuple[str, int]]
    """Each kind of which a statement is missing, and the time on the author's clock until which that may be."""
    unmatched: frozenset[Said]
    """Its receipts for messages that are not recorded yet."""
    attempts: frozenset[Number]
    only_cited: frozenset[Event]
    """To cite a message is to say that it has arrived, receipt or not."""
    overtaken: frozenset[Event]
    """What is earlier than the message by the clock, and reached the log after it."""


class View:
    """What an expression sees of one principal, while so much is lacking."""

    def __init__(self, holder: "OnOneClock", lacking: Lacking) -> None:
        self.holder, self.evidence = holder.principal.name, holder.evidence
        revision = self.evidence.governance.revisions[0]
        events = list(lacking.only_cited)
        for said, event in holder.sent.items():
            if event in lacking.overtaken:
                continue
            is_attempt = Number(said.journal, said.seq, said.chain) in lacking.attempts
            events.append(replace(event, sure=False) if is_attempt else event)
        absent = {receipt.acknowledges for receipt in lacking.unmatched}
        arrived = (event for id, arrivals in holder.arrivals.items() if id not in absent for event in arrivals)
        events += (event for event in arrived if event not in lacking.overtaken)
        for receipt in lacking.unmatched:
            blank = unseen_message(receipt.acknowledges or "", UNRECORDED, receipt.chain, None, revision)
            events.append(replace(holder.event_of(receipt, blank), sure=False))
        for kind, until in lacking.gaps:
            for author in (self.holder, None):
                hole = between(unseen_message("", UNRECORDED, kind, author, revision), LONG_AGO, until)
                events.append(replace(hole, sent=author is not None, sure=False, many=True))
        holder.budget.spend(len(events))
        self._events: dict[tuple[str, str], list[Event]] = defaultdict(list)
        for event in sorted(events, key=attrgetter("latest")):
            self._events["sent" if event.sent else "received", event.message.kind].append(event)

    def events(self, source: str, kind: str) -> Sequence[Event]:
        return self._events[source, kind]

    def reach(self, kind: str, time: int) -> None:
        self.evidence.reach(kind, time)


class OnOneClock:
    """One principal. Only its statements of the kinds that are read count, since a certificate carries no others."""

    def __init__(
        self, evidence: Evidence, holder: str, addressed: Iterable[Message], budget: Budget, clock: Clock
    ) -> None:
        self.evidence, self.budget, self._clock = evidence, budget, clock
        self.principal, self.kinds = evidence.governance.principals[holder], kinds_read(evidence.governance)
        self._said = {said.id: said for said in evidence.said.get(holder, []) if not said.void}
        read = [said for said in self._said.values() if said.chain in self.kinds]
        self._positions = {
            (Number(said.journal, said.seq, said.chain), said.clock): said.stamp.position for said in reversed(read)
        }
        self._upgrade = _upgrade(self._said.values())
        self._links = [link for said in read for link in self._missing(said, said.chain)]
        self._listing = [said for said in read if said.attempts]
        self._evaluators: dict[Lacking, FastEvaluator] = {}
        self._early: list[Said] = []
        """Each receipt that was recorded before its message, or without it."""
        self.sent: dict[Said, Event] = {}
        self.arrivals: dict[str, list[Event]] = {}
        """By id. Each receipt counts, since a certificate need not go back far enough to show which was the first."""
        self._recorded: dict[Event, Moment] = {}
        """When each of those happened on the recorder's clock, which alone decides what a ruling may read."""
        for said in read:
            if said.acknowledges:
                self._take_receipt(said, said.acknowledges)
            elif said.type == "message":
                self.sent[said] = self._keep(said, evidence.messages[said.id])
        for message in addressed:
            self._take_delivery(message)
        self._overtaken = list(self._out_of_order())

    def event_of(self, said: Said, message: Message) -> Event:
        return event_at(message, self._clock(said.stamp.times), said.stamp.position, sent=said.type == "message")

    def _keep(self, said: Said, message: Message) -> Event:
        event = self.event_of(said, message)
        self._recorded[event] = _moment(said.stamp.times.recorded, said.stamp.position)
        return event

    def _out_of_order(self) -> Iterator[Event]:
        """Each event that is earlier, by the clock, than some statement of the principal's that was recorded first."""
        stamps = deque(sorted(said.stamp for said in self._said.values()))
        latest = _moment(LONG_AGO, 0)
        for event, recorded in sorted(self._recorded.items(), key=itemgetter(1)):
            while stamps and _moment(stamps[0].times.recorded, stamps[0].position) < recorded:
                position, times = stamps.popleft()
                latest = max(latest, _moment(self._clock(times), position))
            if event.latest < latest:
                yield event

    def _take_receipt(self, receipt: Said, id: str) -> None:
        if not recorded_before(self.evidence, id, receipt.stamp.position):
            self._early.append(receipt)
        message = self.evidence.messages.get(id)
        if message and message.kind == receipt.chain and message.author != self.principal.name:
            self.arrivals.setdefault(id, []).append(self._keep(receipt, message))

    def _take_delivery(self, message: Message) -> None:
        delay = message.revision.registry.kind(message.kind).delivered
        accepted = self.principal.accepted.get(message.revision.id)
        if delay is not None and accepted and accepted.position < message.position:
            due = event_at(message, message.times.recorded + int(delay * SECOND), message.position)
            sooner = [arrival for arrival in self.arrivals.get(message.id, []) if self._recorded[arrival] < due.latest]
            self._recorded[due] = due.latest
            self.arrivals[message.id] = sooner or [due]

    def _missing(self, said: Said, kind: str) -> Iterator[Link]:
        upgrade = self._upgrade
        is_first_journal = upgrade and upgrade.journal == said.journal and upgrade.stamp < said.stamp
        for chain in said.latest.keys() & ({kind} if is_first_journal else {kind, HOLE}):
            earlier = said.latest[chain]
            filled = self._positions.get((Number(said.journal, earlier.seq, chain), earlier.clock), NEVER)
            if filled >= said.stamp.position:
                yield Link(kind, min(earlier.clock, said.clock), said.stamp.position, filled)

    def lacking(self, message: Message) -> Lacking:
        """G7. It follows from the message itself and the entries before it, and from nothing else."""
        said, position = self._said[message.id], message.position
        self.budget.spend(
            len(self._links) + len(self._listing) + len(self._early) + len(self._overtaken) + len(self.kinds)
        )
        gaps: dict[str, int] = {}
        for link in (*self._links, *(link for kind in self.kinds for link in self._missing(said, kind))):
            if link.named <= position <= link.filled:
                gaps[link.kind] = max(gaps.get(link.kind, LONG_AGO), link.clock)
        receipts = (receipt for receipt in self._early if receipt.stamp.position < position)
        unmatched = {each for each in receipts if not recorded_before(self.evidence, each.acknowledges or "", position)}
        listing = (each for each in self._listing if each.stamp.position < position)
        attempts = {Number(each.journal, seq, each.chain) for each in listing for seq in each.attempts}
        attempts |= {Number(said.journal, seq, kind) for seq in said.attempts for kind in self.kinds}
        cited = frozenset(self._only_cited(message))
        recorded, now = _moment(message.times.recorded, position), _moment(self._clock(message.times), position)
        overtaken = {each for each in self._overtaken if each.latest < now and self._recorded[each] > recorded}
        return Lacking(frozenset(gaps.items()), frozenset(unmatched), frozenset(attempts), cited, frozenset(overtaken))

    def _only_cited(self, message: Message) -> Iterator[Event]:
        for cited in self.cited(message):
            if cited.kind in self.kinds and cited.author != message.author:
                recorded = _moment(message.times.recorded, message.position)
                if not any(self._recorded[arrival] < recorded for arrival in self.arrivals.get(cited.id, [])):
                    self.evidence.reach(cited.kind, LONG_AGO)  # Or the receipt might only have been left out.
                    yield event_at(cited, self._clock(message.times), message.position, then=-1)

    def cited(self, message: Message) -> list[Message]:
        """Of a message that was not recorded before this one, nothing is known, not even its kind."""
        return [
            recorded_before(self.evidence, id, message.position)
            or unseen_message(id, UNRECORDED, "", None, message.revision)
            for id in message.cites
        ]

    def _evaluator(self, message: Message) -> FastEvaluator:
        """For reading a prohibition where one of the principal's messages stands."""
        if (lacking := self.lacking(message)) not in self._evaluators:
            self._evaluators[lacking] = FastEvaluator(View(self, lacking), self.budget)
        return self._evaluators[lacking]

    def forbids(self, duty: Prohibition, action: Message) -> Truth:
        """Whether a prohibition is true of one of its recorded messages, where that stands."""
        said = self._said[action.id]
        event = self.sent.get(said) or self.event_of(said, action)
        truth: Truth = self._evaluator(action).value(duty.when, {duty.var: event, NOW: Now(event, self.cited(action))})
        return truth

    def would_forbid(self, duty: Prohibition, proposal: Message, allow: Message, action: Message) -> Truth:
        """The same for a proposed action, if its allow came at once and it followed at once."""
        time, position = self._clock(proposal.times), proposal.position
        now = event_at(action, time, position, then=2, sent=True)
        evaluator = self._evaluator(proposal).supposing(event_at(allow, time, position, then=1))
        truth: Truth = evaluator.value(duty.when, {duty.var: now, NOW: Now(now, [*self.cited(proposal), allow])})
        return truth


class AsRecorded:
    """G7. A prohibition is kept only if it is false on both clocks.

    On its own clock alone, an agent could age a receipt by signing a later time. On the recorder's alone, a receipt
    that was delivered late would look fresh, and the gate would allow what the agent's own word shows to be a breach.
    """

    def __init__(self, evidence: Evidence, holder: str, addressed: Sequence[Message], budget: Budget) -> None:
        self.evidence, self.budget, self.principal = evidence, budget, evidence.governance.principals[holder]
        clocks: tuple[Clock, Clock] = attrgetter("recorded"), attrgetter("signed")
        self._readings = [OnOneClock(evidence, holder, addressed, budget, clock) for clock in clocks]

    def unmatched(self, message: Message) -> frozenset[Said]:
        """Its receipts, before one of its messages, for messages that were not recorded by then."""
        return self._readings[0].lacking(message).unmatched

    def prohibitions(self, message: Message) -> list[Prohibition]:
        duties = message.revision.registry.duties
        self.budget.spend(len(duties))
        held = (duty for duty in duties if duty.role in self.principal.roles and duty.kind == message.kind)
        return [duty for duty in held if isinstance(duty, Prohibition)]

    def forbids(self, duty: Prohibition, action: Message) -> Truth:
        return some(reading.forbids(duty, action) for reading in self._readings)

    def would_forbid(self, duty: Prohibition, proposal: Message, allow: Message, action: Message) -> Truth:
        return some(reading.would_forbid(duty, proposal, allow, action) for reading in self._readings)


def histories(evidence: Evidence, budget: Budget) -> dict[str, AsRecorded]:
    addressed: dict[str, list[Message]] = defaultdict(list)
    for message in evidence.messages.values():
        for name in set(message.to) - {message.author}:
            addressed[name].append(message)
    return {name: AsRecorded(evidence, name, addressed[name], budget) for name in evidence.governance.principals}
