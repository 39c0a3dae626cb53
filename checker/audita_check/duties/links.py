"""What a message follows by a link that its kind declares, where it cites nothing of that kind (spec/slice.md, S12).

A link is read like a duty's binder, so it is as sure as the times and the fields allow and no surer:

    10.0  a drive to the robot
    12.0  another, give or take 0.5 s
    12.2  the robot's motion            it follows one of the two, and which is an open question
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from audita_check.budget import Budget
from audita_check.duties.evaluate import Env, History, Now, Pick, looks_back_to
from audita_check.duties.events import FIRST, LAST, NEVER, Event, Moment, Places, between, untimed
from audita_check.duties.everybodys_word import EverybodysWord
from audita_check.duties.fast import FastEvaluator
from audita_check.duties.own_word import OwnWord
from audita_check.duties.timing import Interval, Timing, as_signed
from audita_check.duties.truth import Truth, at_most_open, some
from audita_check.record.governance import Revision
from audita_check.record.statements import Message, Said, unseen_message
from audita_check.record.word import Word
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
    hiding: tuple[str, ...] = ()
    """Whose words may hide that. They must be examined (S16)."""

    def gives(self, other: Message) -> Truth:
        if other not in self.messages:
            return None if self.hidden and not other.recorded else False
        return True if self.one_for_sure and len(self.messages) == 1 else None


class Search(NamedTuple):
    """V5. How a link was read for one message. This is only reported, and decides nothing."""

    link: Link
    history: History
    env: Env
    picks: list[Pick]


class Links:
    def __init__(self, timing: Timing, budget: Budget, on_their_way: Collection[str] = ()) -> None:
        """`on_their_way` names the principals whose latest statements may not be recorded yet (S10)."""
        self.timing, self.budget, self._on_their_way = timing, budget, on_their_way
        self.searches: list[Search] = []
        self._holes: dict[str, list[Event]] = {}
        self._choices: dict[Message, list[Choice]] = {}
        self._readers: dict[str | None, tuple[_Around, FastEvaluator]] = {}
        self._by_kind: dict[str, list[Message]] = {}

    def choices(self, message: Message) -> list[Choice]:
        """For each link that applies to a message, in the registry's order."""
        if message.linked and message not in self._choices:
            self._choices[message] = self.under(message.revision, message)
        return self._choices.get(message, [])

    def under(self, revision: Revision, message: Message, at: Interval | None = None) -> list[Choice]:
        """A report that gives the harm's time follows what came before that, however much later it was written."""
        links = (link for link in revision.registry.kind(message.kind).links if link.kind in message.linked)
        return [choice for link in links for choice in self._follow(message, link, at)]

    def settle(self, message: Message, choices: list[Choice]) -> None:
        """A report's links need not be those of its own revision."""
        self._choices[message] = choices

    def hiders(self) -> set[str]:
        """Those whose holes have left some link open so far."""
        return {name for choices in self._choices.values() for choice in choices for name in choice.hiding}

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

    def holes(self, kind: str) -> list[Event]:
        """Where the word of anybody who may send a kind lacks some. A later message may have been sent there."""
        if kind not in self._holes:
            revisions = self.timing.evidence.governance.revisions
            roles = {role for revision in revisions for role in revision.registry.kind(kind).by}
            senders = (word for word in self.timing.words.values() if roles.intersection(word.principal.roles))
            sent = (self._on_everybodys_word(word).events("sent", kind) for word in senders)
            # A hole's places are in its author's word, and mean nothing in the follower's.
            holes = (between(e.message, e.earliest.time, e.latest.time) for events in sent for e in events if e.many)
            self._holes[kind] = [replace(hole, sure=False, many=True) for hole in holes]
        return self._holes[kind]

    def _on_everybodys_word(self, word: Word) -> EverybodysWord:
        return EverybodysWord(word, self.timing, settled=word.principal.name not in self._on_their_way)

    def _follow(self, message: Message, link: Link, at: Interval | None) -> list[Choice]:
        self.budget.turn_to("a link of the kind", message.kind)
        author = None if at else message.author
        if author not in self._readers:
            around = _Around(self, author)
            self._readers[author] = around, FastEvaluator(around, self.budget)
        around, evaluator = self._readers[author]
        now, binder = around.event_of(message, at), link.search.data
        env = {link.source: now, NOW: Now(now)}
        since = looks_back_to(binder, env)
        if link.every:
            picks = list(evaluator.all_picks(binder, env))
        else:
            picks = list(evaluator.last_picks(link.search, env))
            since = max([since, *(pick.item.earliest.time for pick in picks if pick.sure)])
        self.searches.append(Search(link, around, env, picks))
        self.timing.evidence.reach(link.kind, since)  # Or an auditor could leave out the one that it does follow.
        # If it cites a message that the evidence lacks, that may be of this kind, and the link may not apply at all.
        applies = all(id in self.timing.evidence.messages for id in message.cites)
        groups = [[pick] for pick in picks] if link.every else [picks] * bool(picks)
        choices = [_choice(link.kind, group, message, applies) for group in groups]
        return sorted(choices, key=lambda choice: [each.position for each in choice.messages])


class Doubted(NamedTuple):
    """The links as a party with its own key is judged by them. It could have cited, so a link cannot speak for it."""

    links: Links

    def follows(self, message: Message, other: Message) -> Truth:
        return at_most_open(self.links.follows(message, other))

    def followed(self, message: Message, kind: str) -> list[Event]:
        return [replace(item, sure=False) for item in self.links.followed(message, kind)]


def _choice(kind: str, picks: list[Pick], message: Message, applies: bool) -> Choice:
    shown = {pick.item.message for pick in picks if pick.item.message.recorded} - {message}
    unshown = [pick.item.message for pick in picks if not pick.item.message.recorded]
    hidden, hiding = bool(unshown), tuple(each.author for each in unshown if each.author)
    one_for_sure = applies and not hidden and any(pick.sure and pick.item.message in shown for pick in picks)
    return Choice(kind, sorted(shown, key=attrgetter("position"), reverse=True), one_for_sure, hidden, hiding)


class _Placed(OwnWord):
    """A follower's own word, which says what it had and in what order, at times that compare with other parties'.

    Only the recorder widens those times. No third party's receipt does, or a bystander could undo a link.
    """

    def when(self, said: Said) -> Interval:
        if self.word.custodial:
            return as_signed(said)
        latest = min(said.stamp.times.recorded, self.timing.mentioned.get(said.id, NEVER))
        prompt = abs(latest - said.clock) <= self.evidence.governance.latency
        return as_signed(said) if prompt else Interval(min(said.clock, latest), latest)

    def _acknowledged(self, receipt: Said, message: Message) -> Event:
        """Or a follower that cites nothing could keep a message off the trail by acknowledging it late."""
        event, sent = super()._acknowledged(receipt, message), self.timing.placed(message).earliest
        if self.word.custodial or event.latest.time - sent <= self.evidence.governance.latency:
            return event
        earliest = min(event.earliest, Moment(sent, FIRST))
        return replace(event, earliest=earliest, places=Places(FIRST, event.places.last))


class _Around:
    """Every message of a kind that there is or may be, at the time when one follower had it."""

    def __init__(self, links: Links, follower: str | None) -> None:
        self.links, self.timing, self.holder = links, links.timing, follower or ""
        self.word = None if follower is None else _Placed(self.timing.words[follower], self.timing)
        self._events: dict[str, list[Event]] = {}

    def event_of(self, message: Message, at: Interval | None) -> Event:
        if at:
            return Event(message, Moment(at.earliest, LAST + 1), Moment(at.latest, LAST + 1), sent=True)
        own = self.word and self.word.event_of("sent", message)
        return own or replace(between(message, *self.timing.placed(message)), sent=True)

    def events(self, source: str, kind: str) -> Sequence[Event]:
        if kind not in self._events:
            had = [*self.word.events("sent", kind), *self.word.events("received", kind)] if self.word else []
            known = {event.message: event for event in had if event.sure or not event.message.recorded}
            messages = self.links.of_kind(kind)
            unshown = [event for event in known.values() if not event.message.recorded]
            unshown += [hole for hole in self.links.holes(kind) if hole.message.author != self.holder]
            self.links.budget.spend(len(messages) + len(unshown))
            events = [*unshown, *(known.get(message) or self._as_made(message) for message in messages)]
            self._events[kind] = sorted(events, key=attrgetter("latest"))
        return self._events[kind]

    def _as_made(self, message: Message) -> Event:
        """Nothing shows it arriving. A party that signs its own receipts would have signed one, so it may not have."""
        expected = self.word is not None and not self.word.word.custodial and self.holder in message.to
        return replace(between(message, *self.timing.placed(message)), sure=not expected)

    def reach(self, kind: str, time: int) -> None:
        """`Links` asks for as much as decides the link."""
