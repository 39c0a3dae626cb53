"""One party: a program that does one thing at a time, through a real `Agent`, and whose true history is kept."""

from collections import Counter, deque
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from audita_cert import Agent, InputError, PrivateKey, Refused, Unavailable
from tests.world.network import Link
from tests.world.scripts import FILLER, STOPS
from tests.world.timeline import nanoseconds
from tests.world.truth.conduct import arising, duties, forbidding
from tests.world.truth.history import Event, History, Message, Term
from tests.world.truth.meaning import milliseconds

FAILURES = Refused, Unavailable


def latest_of_each(messages, cue):
    """What a cue is to act on: each author's last word of each kind, on the same subject."""
    subject = {name: value for name, value in cue.fields.items() if name in ("zone", "cell", "machine")}
    latest = {
        (each.author, each.kind): each
        for each in messages
        if each.kind in cue.upon and all(each.fields.get(name, value) == value for name, value in subject.items())
    }
    return tuple(latest.values())


class Party:
    def __init__(self, world, name, role):
        self.world, self.name, self.key = world, name, PrivateKey()
        skew = world.fault_ever("skew", name)
        self.history = History(name, role, skew.amount if skew else 0)
        self.lapse = next((each for each in world.plot.lapses if each.who == name), None)
        self.colleagues, self.counts = {}, Counter()
        self._jobs, self._busy, self._signed = deque(), False, -(10**9)
        self._sending = False

    def fault(self, kind):
        return self.world.fault(kind, self.name)

    @property
    def registry(self):
        return self.history.terms[-1].registry

    # Its life

    def start(self):
        self.agent = Agent(Link(self.world, self.history), self.name, self.key, clock=lambda: nanoseconds(self._time()))

    def restart(self):
        self.do(self.start)

    @property
    def down(self):
        return self.fault("crash") or self.world.fault_so_far("destroyed", self.name)

    def do(self, job, *arguments):
        """Each job takes a millisecond, and waits for those before it."""
        self._jobs.append((job, arguments))
        if not self._busy:
            self._busy = True
            while self._jobs and not self.down:
                job, arguments = self._jobs.popleft()
                job(*arguments)
                self.world.timeline.sleep(1)
            self._busy = False

    def later(self, delay, job, *arguments):
        self.world.timeline.at(self.world.now + delay, self.do, job, *arguments)

    def _time(self):
        """The time that it signs, which never goes back."""
        stopped = self.fault("stopped clock")
        if not (self._sending and self.fault("backdating")):
            self._signed = max(self._signed, (stopped.at if stopped else self.world.now) + self.history.skew)
        return self._signed

    @property
    def _silent(self):
        return self.world.fault_so_far("silence", self.name)

    def _call(self, method, *arguments, **options):
        try:
            return method(*arguments, **options) or True
        except FAILURES:
            self.agent.resync()
            return None

    # What it is told

    def accept(self, revision, registry):
        if self._silent or self.world.revision != revision:
            return
        term, colleagues = Term(registry, self.world.now, self.history.waited), dict(self.world.enrolled)
        self._call(self.agent.accept, revision)
        if self.agent.revision.id == revision:
            self.history.terms.append(term)
            self.colleagues |= colleagues
            if len(self.history.terms) == 1:
                self._keep_recurring_duties()

    def receive(self, message):
        if any(event.message is message for event in self.history.events):
            return
        self.colleagues[message.author] = self.world.plot.cast[message.author]
        self._note(message, sent=False)
        if late := self.fault("late receipts"):
            self.later(late.amount, self._acknowledge, message)
        elif not self.fault("no receipts"):
            self._acknowledge(message)

    def _acknowledge(self, message):
        if not self._silent:
            self._call(self.agent.acknowledge, self.world.signed[message])

    def _note(self, message, sent):
        event = Event(message, sent, self.world.now, self.registry, self.history.waited, dict(self.colleagues))
        self.history.events.append(event)
        for owed in arising(self.history, event):
            self._plan_response(owed)

    # What it does

    def _plan_response(self, owed):
        to, delay = owed.to, min(owed.within // 5, 9000)
        if self.lapse and self.lapse.leaves_one_out and len(to) > 1:
            to = to[1:]
        elif self.lapse:
            delay = None if self.lapse.delay is None else owed.within + self.lapse.delay
        if delay is not None and not owed.excused(self.history, owed.since):
            self.later(delay, self._respond, owed, to)

    def _respond(self, owed, to):
        if owed.trigger not in self.world.signed:  # Its own send failed, so it sees nothing to follow up.
            return
        kind = owed.duty["kind"]
        said = {name: float(value) if isinstance(value, Fraction) else value for name, value in owed.fields.items()}
        fields = {name: (FILLER | said)[name] for name in self.registry["kinds"][kind]["fields"]}
        self.send(kind, fields, to, (owed.trigger,), reckless=False)

    def _keep_recurring_duties(self):
        for duty in duties(self.registry, self.history.role, "obligation").values():
            if not duty["trigger"]:
                self._repeat(duty)

    def _repeat(self, duty):
        within = milliseconds(duty["within"])
        self.later(within + (self.lapse.delay or within) if self.lapse else within * 4 // 5, self._again, duty)

    def _again(self, duty):
        self._repeat(duty)
        self.send(duty["kind"], {}, (), ())

    def act(self, cue):
        because = latest_of_each((each.message for each in self.history.events if not each.sent), cue)
        if (because or not cue.upon or cue.reckless) and not self._has_stopped(cue.kind, because):
            self.send(cue.kind, cue.fields, cue.to, because, cue.reckless)

    def _has_stopped(self, kind, because):
        """A robot that has stopped stays so until it is told something new."""
        sent = [each for each in self.history.events if each.sent and each.message.passed_on]
        stops = [each.at for each in sent if STOPS.get(each.message.kind) == kind]
        return stops and all(each.at < stops[-1] for each in because)

    def report(self, cue):
        """Report what can be seen on the spot, and go on until the recorder has it."""
        seen = latest_of_each((each for each in self.world.messages if each.passed_on), cue)
        seen = tuple(self._look_at(each) for each in seen)
        if (message := self.send(cue.kind, cue.fields, (), seen)) and message.passed_on:
            self.world.take_report(message)
        else:
            self.later(3000, self.report, cue)

    def report_again(self, cue, earlier):
        self._signed = max(self._signed, self.world.now + self.history.skew - earlier)
        self._time, honest = (lambda: self._signed), self._time
        message = self.send(cue.kind, cue.fields, (), ())
        self._time = honest
        if message and message.passed_on:
            self.world.take_report(message, preferred=True)

    def _look_at(self, message):
        if message.author != self.name:
            self.receive(message)
            self.world.timeline.sleep(1)
        return message

    def send(self, kind, fields, to, because, reckless=True):
        if self._silent:
            return None
        cites = () if self.fault("hidden citations") else because
        if self.fault("extra citations"):
            theirs = {each.author: each for each in self.world.messages if each.passed_on and each.author != self.name}
            cites += tuple(self._look_at(each) for each in theirs.values() if each not in cites)
        self._sending = True
        name = f"{self.name}/{kind}-{self.counts[kind] + 1}"
        message = Message(name, self.name, kind, fields, to, self.world.now, self._time(), because, cites)
        if reckless or not forbidding(self.history, self.registry, message, self.world.now):
            self.counts[kind] += 1
            self._note(message, sent=True)
            self.colleagues |= {who: self.world.plot.cast[who] for who in to}
            self._hand_over(message, self.world.name_to_grab(self) if self.fault("name grab") else name)
        self._sending = False
        return message

    def _hand_over(self, message, name):
        self.world.messages.append(message)
        cites = [self.world.signed[each] for each in message.cites]
        sent = self._call(self.agent.send, message.kind, message.fields, to=message.to, cites=cites, name=name)
        if sent:
            self.world.signed[message] = sent
            if not self.fault("keeping back"):
                self.world.pass_on(message)


class Impostor(Party):
    """The operator, acting in a party's name with a key of its own. What it does is no part of that party's history."""

    def fault(self, kind):
        return None

    def act(self, cue):
        for each in latest_of_each((each for each in self.world.messages if each.passed_on), cue):
            self._look_at(each)
        super().act(replace(cue, reckless=True))

    def take_over(self, party):
        self.counts = party.counts
        with suppress(InputError):
            self.start()
            self.accept(self.world.revision, self.world.registry)
