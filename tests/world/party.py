"""One party: a program that follows its cues and meets its obligations, and whose true history is kept."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction

from audita_cert import Sent
from audita_check.encoding import digest
from tests.world.process import Process
from tests.world.scripts import FILLER, STOPS
from tests.world.truth.conduct import arising, duties, forbidding
from tests.world.truth.history import Event, History, Message, Term
from tests.world.truth.meaning import milliseconds


def latest_of_each(messages, cue):
    """What a cue is to act on: each author's last word of each kind, on the same subject."""
    subject = {name: value for name, value in cue.fields.items() if name in ("zone", "cell", "machine")}
    latest = {
        (each.author, each.kind): each
        for each in messages
        if each.kind in cue.upon and all(each.fields.get(name, value) == value for name, value in subject.items())
    }
    return tuple(latest.values())


class Party(Process):
    def __init__(self, world, name, role):
        super().__init__(world, name)
        self.history = History(name, role, self.skew)
        self.lapse = next((each for each in world.plot.lapses if each.who == name), None)
        self.colleagues, self.counts = {}, Counter()
        self._last_moment = self._last_signed = 0

    @property
    def registry(self):
        return self.history.terms[-1].registry

    def _take_a_moment(self):
        """No two things happen to a party in one millisecond. Return False if it was killed meanwhile."""
        agent = self.agent
        while self._last_moment == self.world.now:
            self.world.timeline.sleep(1)
        self._last_moment = self.world.now
        return self.running and self.agent is agent

    def start_again(self):
        if self.running or self.world.is_down(self.name):
            return
        self.start()
        registry = self.world.registries[self.agent.revision.id]
        if registry is not self.registry:  # Its last acceptance was lost with its journal.
            self.history.terms.append(Term(registry, self.world.now, self.waited))
        self.do(lambda: None)

    def restart(self):
        self.call(self.agent.close)
        self.kill()
        self.world.occurred.add("restart")
        self.start_again()

    def fall_silent(self, closing):
        if closing and self.running:
            self.agent.close()

    # What it is told

    def accept(self, revision):
        if self._take_a_moment() and not self.silent and self.world.revision == revision:
            if self.history.terms and self.agent.revision.id == revision:
                return
            self.history.terms.append(Term(self.world.registries[revision], self.world.now, self.waited))
            self.colleagues |= self.world.enrolled
            if len(self.history.terms) == 1:
                self._keep_recurring_duties()
            self.call(self.agent.accept, revision)

    def receive(self, message):
        if not self._take_a_moment() or any(event.message is message for event in self.history.events):
            return
        self.colleagues[message.author] = self.world.plot.cast[message.author]
        self._note(message, sent=False)
        if late := self.fault("late receipts"):
            self.later(late.amount, self._acknowledge, message)
        elif not self.fault("no receipts"):
            self._acknowledge(message)

    def _acknowledge(self, message):
        if not self.silent:
            self._last_signed = self.time()
            self.agent.acknowledge(self.world.signed[message])

    def _note(self, message, sent):
        event = Event(message, sent, self.world.now, self.registry, self.waited, dict(self.colleagues))
        self.history.events.append(event)
        for owed in arising(self.history, event):
            self._plan_response(owed)

    def _look_at(self, messages):
        """Take in messages that were not addressed to it."""
        for message in messages:
            if message.author != self.name:
                self.receive(message)
        return tuple(messages)

    # Its obligations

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

    # Its cues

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
        if self.world.report is None:
            self.later(9000, self.report, cue)
            seen = self._look_at(latest_of_each(self.world.passed_on, cue))
            self.world.take_report(self.send(cue.kind, cue.fields, (), seen, wait=True))

    def report_again(self, cue, earlier):
        self.world.take_report(self.send(cue.kind, cue.fields, (), (), wait=True, earlier=earlier), preferred=True)

    def send(self, kind, fields, to, because, reckless=True, wait=False, earlier=0):
        saw = because if because and self.fault("vague citations") else ()
        cites = () if saw or (because and self.fault("hidden citations")) else because
        if self.fault("extra citations"):
            theirs = {each.author: each for each in self.world.passed_on if each.author != self.name}
            cites += self._look_at([each for each in theirs.values() if each not in cites])
        heard = {each.message for each in self.history.events}
        if self.fault("long prompt"):
            saw += tuple(e.message for e in self.history.events if not e.sent and e.message not in (*cites, *saw))
        saw = tuple(each for each in saw if each not in cites)
        if (
            not self._take_a_moment()
            or self.silent
            or any(e not in heard and e.author != self.name for e in (*cites, *saw))
        ):
            return None
        time = self._last_signed if self.fault("backdating") and self._last_signed else self.time() - earlier
        name = f"{self.name}/{kind}-{self.counts[kind] + 1}"
        owned = dict.fromkeys([*cites, *(each for each in because if each in saw), *self._linked(kind, because, cites)])
        message = Message(
            name, self.name, kind, fields, to, self.world.now, time, because, (*owned,), False, cites, saw
        )
        if not reckless and forbidding(self.history, self.registry, message, self.world.now):
            return None
        self.counts[kind] += 1
        self._note(message, sent=True)
        self.colleagues |= {who: self.world.plot.cast[who] for who in to}
        self._hand_over(message, wait or not self.fault("no waiting"))
        return message

    def _linked(self, kind, because, cites):
        """The generated links are true of these programs: each acts on what was last addressed to it."""
        for link in self.registry["kinds"][kind].get("links", ()):
            grounds = [each for each in because if each.kind == link["kind"]]
            if grounds and not any(each.kind == link["kind"] for each in cites):
                self.world.occurred.add("link")
                yield from grounds if link["every"] else grounds[-1:]

    def _hand_over(self, message, wait):
        self.world.messages.append(message)
        name = self.world.name_to_grab(self) if self.fault("name grab") else message.name
        cites, saw = ([self.world.signed[each] for each in named] for named in (message.written, message.saw))
        cites += [self._invented(*self._somebody_else(message))] if self.fault("false citations") else []
        # The time is pretended only while it signs, which is over by the time anything else can run.
        self.pretended = self._last_signed = message.time
        self.world.timeline.next(setattr, self, "pretended", None)
        sent = self.call(
            self.agent.send, message.kind, message.fields, to=message.to, cites=cites, saw=saw, name=name, wait=wait
        )
        self.pretended = None
        if sent:
            self.world.signed[message] = sent
            message.kept_back = bool(self.fault("keeping back"))
            if not message.kept_back:
                self.world.pass_on(message)
        else:
            self.world.occurred.add("attempt")

    # Its lies

    def sign_false_receipts(self):
        for who, role in self.world.plot.cast.items():
            for kind in (kind for kind, its in self.registry["kinds"].items() if role in its["by"]):
                if who != self.name and not self.silent:
                    self.agent.acknowledge(self._invented(kind, who))
                    self.world.occurred.add("false receipts")

    def _somebody_else(self, message):
        """A kind and an author from whom it might have had its orders."""
        last = (message, *(each for each in self.world.passed_on if each.author != self.name), *message.because)[-1]
        return last.kind, last.author

    def _invented(self, kind, author):
        return Sent(digest(f"{self.name} says that {author} sent {kind} by {self.world.now}"), kind, author)


class Impostor(Party):
    """The operator, acting in a party's name with a key of its own. What it does is no part of that party's history."""

    def fault(self, kind):
        return None

    def act(self, cue):
        self._look_at(latest_of_each(self.world.passed_on, cue))
        super().act(replace(cue, reckless=True))

    def _hand_over(self, message, wait):
        self.world.occurred.add("key swap")
        super()._hand_over(message, wait)

    def take_over(self, party):
        self.counts, self.history.terms = party.counts, party.history.terms[-1:]
        self.journal = self.world.path.with_name(f"impostor-{id(self)}.journal")
        self.start()
        self.do(self.accept, self.world.revision)
