"""Messages as they were recorded, and deadlines as they fell due. In a long incident, the dull ones are folded."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from audita_cert.report.facts import Facts
from audita_cert.report.text import clock, counted, day, fitted, tally
from audita_check.duties.breaches import Case
from audita_check.encoding import SECOND
from audita_check.output.remarks import unacknowledged
from audita_check.output.wording import listed
from audita_check.record.statements import Message
from audita_check.slice.trail import Basis

SHOWN = 20
"""The events that have a row of their own, in a timeline that is folded."""
UNFOLDED = 45
APPENDED = 3000
"""The most events that the full list holds."""
SKEW = SECOND // 100
"""The time that an author signed is shown if it differs from that of the recording by this much."""
LAST = 2**63


class Event(NamedTuple):
    time: int
    position: int
    """In the log. A deadline, and the harm, come after every entry of the same time."""
    sort: str
    """One of message, breach, unsettled and harm; or, of a deadline, met, missed, open, pending and excused."""
    party: str
    kind: str
    rank: int
    """What is folded last has the lowest rank."""
    subject: Message | Case | None = None


class Row(NamedTuple):
    sort: str
    day: str
    time: str
    entry: str
    flag: str
    text: str
    details: str = ""


class Timeline(NamedTuple):
    rows: list[Row]
    folded: int
    total: int
    appended: list[Row]


_FLAGS = {
    "breach": "BREACH",
    "unsettled": "NOT SETTLED",
    "missed": "DEADLINE MISSED",
    "open": "NOT SETTLED",
    "met": "deadline met",
    "pending": "not yet due",
    "excused": "not owed",
    "harm": "HARM",
}


def events(facts: Facts) -> list[Event]:
    analysis = facts.analysis
    key = {message for name in facts.results for message in facts.culpable_acts(name)} | facts.switches.keys()
    causal = {message for cause in facts.causes for message in cause.flipped}
    modelled = facts.modelled
    doubted = [case for cases in facts.faults.values() for case in cases]
    triggers = {case.message for case in doubted if case.required}
    holders = {case.holder for case in doubted}
    known = {message for holder, message, _ in facts.evidence.receipts if holder in holders} - modelled
    ranked: tuple[Collection[Message | None], ...] = (
        {analysis.report},
        key,
        facts.faults.keys() | triggers,
        known,
        causal,
        modelled,
    )
    found = []
    for message in facts.evidence.messages.values():
        faults = facts.faults.get(message, ())
        sort = "breach" if any(case.breached for case in faults) else "unsettled" if faults else "message"
        rank = next((rank for rank, those in enumerate(ranked) if message in those), len(ranked) + 1)
        found.append(Event(message.times.recorded, message.position, sort, message.author, message.kind, rank, message))
    decisive = {facts.unsent[message].case for message in key if message in facts.unsent}
    for case in (case for cases in facts.cases.values() for case in cases):
        if case.required:
            rank = 1 if case in decisive else len(ranked) if case.breached is False else 2
            found.append(
                Event(case.required.times.recorded, LAST, _standing(case), case.holder, case.duty.kind, rank, case)
            )
    if analysis.window and not facts.untimed:
        report = analysis.report
        position = report.position - 1 if facts.time == report.times.recorded else LAST
        found.append(Event(facts.time, position, "harm", "", "", 0))
    return sorted(found, key=lambda event: (event.time, event.position))


def _standing(case: Case) -> str:
    if case.breached is not False:
        return "missed" if case.breached else "open"
    return "met" if case.met else "pending" if case.pending else "excused"


def timeline(facts: Facts, happenings: list[Event]) -> Timeline:
    teller, count = _Teller(facts), len(happenings)
    if count <= UNFOLDED:
        return Timeline([teller.row(event) for event in happenings], 0, count, [])
    # Of two events of one rank, the one nearer the harm is kept.
    order = sorted(range(count), key=lambda at: (happenings[at].rank, abs(happenings[at].time - facts.time)))
    kept, folded = set(order[:SHOWN]), 0
    rows: list[Row] = []
    for shown, group in groupby(range(count), kept.__contains__):
        run = [happenings[at] for at in group]
        if shown or len(run) == 1:
            rows += map(teller.row, run)
        else:
            rows.append(_folded(facts, run))
            folded += len(run)
    return Timeline(rows, folded, count, [teller.row(happenings[at]) for at in sorted(order[:APPENDED])])


def _folded(facts: Facts, run: list[Event]) -> Row:
    messages = [event for event in run if isinstance(event.subject, Message)]
    parts = [f"{counted(len(messages), 'message')} ({tally(event.kind for event in messages)})"] if messages else []
    parts += [counted(deadlines, "deadline")] if (deadlines := len(run) - len(messages)) else []
    among = [
        counted(count, *nouns)
        for sorts, nouns in (
            (("breach", "missed"), ("breach", "breaches")),
            (("unsettled", "open"), ("question that is not settled", "questions that are not settled")),
        )
        if (count := sum(event.sort in sorts for event in run))
    ]
    text = f"Folded, up to {facts.when(run[-1].time)}: {listed(parts)}." + f" Among them: {listed(among)}." * bool(
        among
    )
    return Row("folded", *_dated(facts, run[0]), "", "", text)


def _dated(facts: Facts, event: Event) -> tuple[str, str]:
    return ("", facts.when(event.time)) if facts.untimed else (day(event.time), clock(event.time))


class _Teller:
    def __init__(self, facts: Facts) -> None:
        self.facts, self.names = facts, facts.names
        self.receipts: dict[Message, list[str]] = defaultdict(list)
        for holder, message, stamp in facts.evidence.receipts:
            when = "" if facts.untimed else f" at {facts.when(stamp.times.recorded)}"
            self.receipts[message].append(self.names.party(holder) + when)
        self.unread: dict[Message, list[str]] = defaultdict(list)
        for name, message in unacknowledged(facts.incident.evidence) if facts.incident else ():
            self.unread[message].append(name)

    def row(self, event: Event) -> Row:
        subject, entry, details = event.subject, "", ""
        if isinstance(subject, Message):
            to = f" to {self.names.parties(subject.to, 4)}" if subject.to else ""
            text = f"{self.facts.happened(subject)}{to}."
            entry, details = str(subject.position), " ".join(self._details(subject))
        elif subject:
            text = (
                f"The deadline for {self.names.party(subject.holder)} to send a {fitted(event.kind)} message, "
                f"under the duty {fitted(subject.duty.name)}."
            )
            details = " ".join(self._terms(subject))
        else:
            text = "The time of the harm, as reported."
        return Row(event.sort, *_dated(self.facts, event), entry, _FLAGS.get(event.sort, ""), text, details)

    def _details(self, message: Message) -> Iterator[str]:
        facts = self.facts
        if not facts.is_own(message):
            yield "Another key than the party's own signed it."
        if message is facts.analysis.report:
            yield "This is the report of the harm."
        elif facts.analysis.window and message.times.recorded < facts.analysis.window[0]:
            yield "This is before the period that the harm rule covers."
        for certain, lead in ((True, "It broke"), (None, "It is not settled whether it kept")):
            if duties := [fitted(c.duty.name) for c in facts.faults.get(message, ()) if c.breached is certain]:
                yield f"{lead} {listed(duties)}."
        if values := facts.fields(message):
            yield f"It has {values}."
        yield from self._ties(message)
        if message in self.receipts:
            yield f"Acknowledged by {listed(self.receipts[message], 3)}."
        if message in self.unread:
            yield f"Never acknowledged by {self.names.parties(self.unread[message], 4)}."
        yield from self._skew(message)

    def _ties(self, message: Message) -> Iterator[str]:
        """Only a citation is its author's word that it acted on a message."""
        facts = self.facts

        def named(messages: Sequence[Message]) -> str:
            return listed(
                [self.names.brief(m) if m.recorded else "one that is not in the evidence" for m in messages], 4
            )

        if cited := facts.evidence.cited(message):
            yield f"It {'is inferred to cite' if message.inferred else 'cites'} {named(cited)}."
        ties = facts.incident.trail.ties(message) if facts.incident and message in facts.modelled else []
        for sure, verb in ((True, "follows"), (False, "may follow")):
            if linked := [tie.message for tie in ties if tie.basis is Basis.LINK and tie.sure is sure]:
                yield f"By a link that the rules declare, and not by its author's word, it {verb} {named(linked)}."
        if seen := facts.evidence.seen(message):
            yield f"Its author only saw {named(seen)}, and may or may not have acted on that."

    def _terms(self, case: Case) -> Iterator[str]:
        if case.message:
            ran = "ran" if case.message.recorded else "may have run"
            yield f"The time {ran} from {self.names.message(case.message)}."
        if case.required and case.required.earliest != case.required.times.recorded:
            earliest = self.facts.when(case.required.earliest or 0)
            yield f"The evidence does not fix when that began, so the deadline may have been as early as {earliest}."

    def _skew(self, message: Message) -> Iterator[str]:
        if abs(message.times.recorded - message.times.signed) >= SKEW:
            yield f"The time that its author signed: {self.facts.when(message.times.signed)}."
