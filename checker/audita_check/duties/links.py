"""What a message follows by a link that its kind declares, where it cites nothing of that kind (spec/slice.md, S12).

A link is read like a duty's binder, so it is as sure as the times and the fields allow and no surer:

    10.0  a drive to the robot
    12.0  another, give or take 0.5 s
    12.2  the robot's motion            it follows one of the two, and which is an open question
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from audita_check.budget import Budget
from audita_check.duties.evaluate import Now, Pick, looks_back_to
from audita_check.duties.events import LAST, NEVER, Event, Moment, between, untimed
from audita_check.duties.fast import FastEvaluator
from audita_check.duties.history import EverybodysWord
from audita_check.duties.timing import Timing
from audita_check.duties.truth import Truth, some
from audita_check.record.statements import Message, unseen_message
from audita_check.registry.declarations import Link
from audita_check.registry.expressions import NOW


class Choice(NamedTuple):
    """A message follows at most one of these."""

    kind: str
    messages: list[Message]
    """Certified ones, from the latest in the log."""
    one_for_sure: bool
    hidden: bool = False
    """Whether it may instead follow one that the evidence does not show."""

    def gives(self, other: Message) -> Truth:
        if other not in self.messages:
            return None if self.hidden and not other.recorded else False
        return True if self.one_for_sure and len(self.messages) == 1 else None


class Links:
    def __init__(self, timing: Timing, budget: Budget) -> None:
        self.timing, self.budget = timing, budget
        self.read_at: dict[Message, int] = {}
        """A report that gives the harm's time follows what came before that, however much later it was written."""
        self._choices: dict[Message, list[Choice]] = {}
        self._readers: dict[str | None, tuple[_Around, FastEvaluator]] = {}
        self._by_kind: dict[str, list[Message]] = {}

    def choices(self, message: Message) -> list[Choice]:
        """For each link that applies to a message, in the registry's order."""
        if message.linked and message not in self._choices:
            links = (link for link in message.revision.registry.kind(message.kind).links if link.kind in message.linked)
            self._choices[message] = [choice for link in links for choice in self._follow(message, link)]
        return self._choices.get(message, [])

    def follows(self, message: Message, other: Message) -> Truth:
        return some(choice.gives(other) for choice in self.choices(message) if choice.kind == other.kind)

    def followed(self, message: Message, kind: str) -> list[Event]:
        """As items of a duty's `cited`, from the earliest in the log."""
        choices = [choice for choice in self.choices(message) if choice.kind == kind]
        messages = sorted({each for choice in choices for each in choice.messages}, key=attrgetter("position"))
        items = [untimed(each, sure=self.follows(message, each) is True) for each in messages]
        if any(choice.hidden for choice in choices):
            items.append(untimed(unseen_message("", "", kind, None, message.revision), sure=False, many=True))
        return items

    def of_kind(self, kind: str) -> list[Message]:
        if not self._by_kind:
            self._by_kind = defaultdict(list)
            for message in self.timing.evidence.messages.values():
                self._by_kind[message.kind].append(message)
        return self._by_kind[kind]

    def _follow(self, message: Message, link: Link) -> list[Choice]:
        author = None if message in self.read_at else message.author
        if author not in self._readers:
            around = _Around(self, author)
            self._readers[author] = around, FastEvaluator(around, self.budget)
        around, evaluator = self._readers[author]
        now, binder = around.event_of(message), link.search.data
        env = {link.source: now, NOW: Now(now)}
        since = looks_back_to(binder, env)
        if link.every:
            picks = list(evaluator.all_picks(binder, env))
        else:
            picks = list(evaluator.last_picks(link.search, env))
            since = max([since, *(pick.item.earliest.time for pick in picks if pick.sure)])
        self.timing.evidence.reach(link.kind, since)  # Or an auditor could leave out the one that it does follow.
        # If it cites a message that the evidence lacks, that may be of this kind, and the link may not apply at all.
        applies = all(id in self.timing.evidence.messages for id in message.cites)
        groups = [[pick] for pick in picks] if link.every else [picks] * bool(picks)
        choices = [_choice(link.kind, group, message, applies) for group in groups]
        return sorted(choices, key=lambda choice: [each.position for each in choice.messages])


def _choice(kind: str, picks: list[Pick], message: Message, applies: bool) -> Choice:
    shown = {pick.item.message for pick in picks if pick.item.message.recorded} - {message}
    hidden = any(not pick.item.message.recorded for pick in picks)
    one_for_sure = applies and not hidden and any(pick.sure and pick.item.message in shown for pick in picks)
    return Choice(kind, sorted(shown, key=attrgetter("position"), reverse=True), one_for_sure, hidden)


class _Around:
    """Every message of a kind, at the time when one author had it. With no author, at the time when it was made."""

    def __init__(self, links: Links, author: str | None) -> None:
        self.links, self.timing, self.holder = links, links.timing, author or ""
        self.word = None if author is None else EverybodysWord(self.timing.words[author], self.timing, settled=True)
        self._events: dict[str, list[Event]] = {}

    def event_of(self, message: Message) -> Event:
        if self.word and (event := self.word.event_of("sent", message)):
            return event
        moment = Moment(self.links.read_at[message], LAST + 1)
        return Event(message, moment, moment, sent=True)

    def events(self, source: str, kind: str) -> Sequence[Event]:
        if kind not in self._events:
            had = [*self.word.events("sent", kind), *self.word.events("received", kind)] if self.word else []
            unshown = [event for event in had if not event.message.recorded]
            known = {event.message: event for event in had}
            self.links.budget.spend(len(messages := self.links.of_kind(kind)))
            events = [*unshown, *(self._event(message, known.get(message)) for message in messages)]
            self._events[kind] = sorted(events, key=attrgetter("latest"))
        return self._events[kind]

    def _event(self, message: Message, had: Event | None) -> Event:
        if had and had.latest.time < NEVER:
            return had
        # Nothing shows it arriving. A party that signs its own receipts would have signed one, so then it may not have.
        expected = had is not None and self.word is not None and not self.word.word.custodial
        return replace(between(message, *self.timing.placed(message)), sure=not expected)

    def reach(self, kind: str, time: int) -> None:
        """`Links` asks for as much as decides the link."""
