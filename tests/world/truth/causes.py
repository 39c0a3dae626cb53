"""What led to a report, and what was a cause of the harm: what it would not have happened without."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

from tests.world.truth.conduct import arising, forbidding
from tests.world.truth.history import Event, Message
from tests.world.truth.meaning import Item, View, milliseconds


def ancestors(message):
    found = set(message.because)
    return found.union(*map(ancestors, found))


@dataclass
class Harm:
    """One report, with all that happened around it."""

    registry: dict
    name: str
    report: Message
    messages: list
    histories: dict
    stops: dict
    """For some kinds, the kind of activity that sending one ends. A robot that has stopped reports no more motion."""

    @property
    def rule(self):
        return self.registry["harms"][self.name]

    @property
    def start(self):
        """How far back the registry says to look."""
        return max(self.report.at, self.report.time) - milliseconds(self.rule["window"])

    @cached_property
    def path(self):
        """All that led to the report, in order."""
        behind = ancestors(self.report)
        return [each for each in self.messages if each in behind]

    @cached_property
    def safeguards(self):
        kinds = self.registry["kinds"]
        return [
            each
            for each in self.messages
            if kinds[each.kind]["safeguard"] and each.passed_on and self.start <= each.at < self.report.at
        ]

    @cached_property
    def effective(self):
        """The part of the path that did what the registry says such a message does, within the harm's window."""
        found = [self.report]
        for message in reversed(self.path):
            if any(message in each.because and self._is_current(each) for each in found):
                results = [each for each in found if message in ancestors(each)]
                if any(self._brings_about(message, result) for result in results):
                    found.append(message)
        return found[:0:-1]

    def _is_current(self, message):
        return message.at >= self.start or self.registry["kinds"][message.kind].get("standing")

    def _brings_about(self, message, result):
        if (effect := self.registry["kinds"][message.kind]["effect"]) is None:
            return True
        names = {effect["source"]: Item(message), effect["var"]: Item(result)}
        return result.kind == effect["kind"] and View(self.registry).value(effect["where"], names)

    def happens(self, without=(), supplied=(), physically=False):
        """Whether there is harm without some messages and with some others. Each safeguard stays as it was."""
        present = []
        for message in self.effective:
            ended = physically and self._ended(message, supplied)
            if message not in without and self._has_grounds(message, present) and not ended:
                present += [] if self._held_back(message, supplied) else [message]
        extra = [each for each in (*self.safeguards, *supplied) if each not in present]
        seen = View(self.registry, present=(*present, *extra), states=self.rule["states"])
        return seen.value(self.rule["when"], {self.rule["var"]: Item(self.report)})

    def _has_grounds(self, message, present):
        needs = self.registry["kinds"][message.kind]["needs"]
        for kind in {each.kind for each in message.because}:
            grounds = [each for each in message.because if each.kind == kind and each in self.effective]
            if sum(each in present for each in grounds) < min(needs.get(kind, len(grounds)), len(grounds)):
                return False
        return True

    def _held_back(self, message, supplied):
        """Its author, who kept its duties in sending it, would have been forbidden to."""
        history = self.histories.get(message.author)
        event = history and next((each for each in history.events if each.message is message), None)
        if not event or forbidding(history, event.registry, message, event.at):
            return False
        told = [self._told(history, each) for each in supplied if message.author in each.to]
        return any(forbidding(each, event.registry, message, event.at) for each, _ in told)

    def _ended(self, message, supplied):
        return any(
            self.stops.get(stop.kind) == message.kind
            and stop.author == message.author
            and stop.fields.items() <= message.fields.items()
            and all(each.at < stop.at for each in message.because)
            and any(self._began(earlier, message, stop) for earlier in self.messages)
            for stop in supplied
        )

    def _began(self, earlier, message, stop):
        same = (earlier.author, earlier.kind, earlier.because) == (message.author, message.kind, message.because)
        return same and earlier.at < stop.at < message.at

    def _told(self, history, message):
        """The party's history, had the message reached it at once."""
        term = next((each for each in reversed(history.terms) if each.at <= message.at), history.terms[0])
        cast = {name: each.role for name, each in self.histories.items()}
        event = Event(message, False, message.at, term.registry, colleagues=cast)
        return replace(history, events=sorted([*history.events, event], key=lambda each: each.at)), event

    def sequel(self, message):
        """An unsent message, and what others would have had to send on getting it, each at its last moment."""
        if message.at >= self.report.at:
            return []
        found = [message]
        for who in message.to:
            history, event = self._told(self.histories[who], message)
            for owed in arising(history, event):
                deadline = owed.since + owed.within
                if not (owed.excused(history, owed.since) or owed.excused(history, deadline)):
                    found += self.sequel(owed.required(history, deadline, owed.to))
        return found

    def caused_by(self, breach):
        """Whether the breach is part of a least set, of one act or two, without which there is no harm."""
        if not self.happens():
            return False
        if breach.missing:
            return breach.at >= self.start and not self.happens(supplied=self.sequel(breach.missing))
        if not self.happens(without=[breach.message]):
            return True
        idle = [each for each in self.effective if self.happens(without=[each])]
        return any(breach.message in pair and not self.happens(without=pair) for pair in combinations(idle, 2))

    def touched_by(self, breach):
        """Whether the forbidden message led to the report, or the missing one concerns somebody whose message did."""
        if breach.message:
            return breach.message in self.path
        concerned = {who for each in self.sequel(breach.missing) for who in (each.author, *each.to)}
        return any(each.author in concerned for each in self.path)

    def follows_from(self, breach, margin):
        """Whether the breach led to the report. The missing message would have helped even if `margin` late."""
        if breach.message:
            return breach.message in self.path
        late = replace(breach.missing, at=breach.at + margin, time=breach.missing.time + margin)
        prevented = (not self.happens(supplied=self.sequel(each), physically=True) for each in (breach.missing, late))
        return breach.at >= self.start + margin and self.happens() and all(prevented)
