"""Plays a story out among dutiful and careless parties, over a network, and gives the log that results."""

import heapq
from itertools import count
from math import inf

from tests.properties.conduct import Held, Past
from tests.properties.incidents import RECORDER, SIGNED, Incident, Message, Receipt, Upset


class Party:
    def __init__(self, role, dutiful, skew, delays, lies):
        self.role, self.dutiful, self.skew, self.delays, self.lies = role, dutiful, skew, delays, lies
        self.held = []
        self.silent = set()  # what was delivered to it, and that it acts on with no receipt
        self.times = None  # of its last statement
        self.barred = (
            inf,
            inf,
        )  # what reaches the log from the first time on, and was signed before the second, is refused
        self.enrolled = -inf


class Simulation:
    """True time is 0 at the report.

    `weather` is how unruly the clocks and the network are, from 0 to 2. At 3 the careless parties turn hostile: they
    lie about the time, cite whatever they like, and hold up the others' statements for as long as the grace allows.
    At 4 the operator also changes a key or the registry in the thick of it, or enrols a party late.
    """

    def __init__(self, rng, rules, roles, begins, live, weather):
        self.rng, self.rules, self.roles, self.begins, self.live = rng, rules, roles, begins, live
        self.hostile = weather >= 3
        self.grace = rng.choice([500, 1000, 2000]) if live else 0
        self.parties = {name: self._party(role, min(weather, 3)) for name, role in roles.items()}
        self.events, self.queue, self.ticket, self.report = [], [], count(), None
        self.upsets = self._upset() if weather == 4 else ()
        for name, party in self.parties.items():
            for duty in rules.obligations:
                if duty.role == party.role and not duty.trigger:
                    self._keep_sending(name, duty)

    def _party(self, role, weather):
        rng, dutiful = self.rng, self.chance(0.55 if self.hostile else 0.3)
        skew = rng.choice([-self.grace, -300, -100, -1, 1, 100, 300, self.grace]) if self.chance(weather / 6) else 0
        delays = [0, rng.choice([1, 100, 300]), rng.choice([0, 400, self.grace])] if self.chance(weather / 4) else [0]
        if self.hostile and dutiful and self.chance(0.8):
            delays = [0, self.grace]
        lies = [0, -5000, -700, -200, 200, 5000] if self.hostile and not dutiful and self.chance(0.5) else [0]
        return Party(role, dutiful, skew, delays, lies)

    def _upset(self):
        rng, time = self.rng, self.moment(-4000, 300)
        type, name = rng.choice(["enrol", "rotate", "revoke", "registry"]), rng.choice(list(self.parties))
        upsets = [Upset(type, name, (time, time))]
        if type in ("rotate", "revoke"):
            self.parties[name].barred = time, time if type == "rotate" else inf
        if type == "enrol":
            self.parties[name].enrolled = time
        for each in {"enrol": [name], "registry": self.parties}.get(type, ()):
            party, ready = self.parties[each], time + rng.choice([0, 0, 100, 600, 3500])
            party.barred = time if type == "registry" else -inf, ready
            upsets.append(Upset("accept", each, (ready, ready + party.skew)))
        return tuple(sorted(upsets, key=lambda upset: upset.times[RECORDER]))

    def chance(self, probability):
        return self.rng.random() < probability

    def holding(self, *roles):
        return [name for name, role in self.roles.items() if role in roles]

    def some(self, names, probability=0.8):
        return [name for name in names if self.chance(probability)]

    def moment(self, earliest, latest):
        """Mostly on a coarse grid, so that ties and exact boundaries are common, and otherwise just off it."""
        return self.rng.randrange(earliest, latest + 1, 100) + self.rng.choice([0] * 8 + [-1, 1])

    def say(self, time, author, kind, fields, to=(), cites=None, reports=False):
        """Plan a message. `author` is a name or a role, and `cites` how many messages of each kind it may act on."""
        author = author if author in self.roles else self.rng.choice(self.holding(author))
        self._plan(time, self._speak, author, kind, fields, tuple(to), cites or {}, reports)

    def _plan(self, time, action, *arguments):
        heapq.heappush(self.queue, (time, self.rng.random(), next(self.ticket), action, arguments))

    def _keep_sending(self, name, duty):
        party = self.parties[name]
        slack = [0, 0, 0, -1, -500] if party.dutiful else [0, 1, 500, 2000, 4000, 9000]
        time = self.begins + self.rng.randrange(0, duty.within - max(party.skew, 0), 100)
        while time < 3000:
            self.say(time, name, duty.kind, {})
            time += duty.within + self.rng.choice(slack)

    def _stamp(self, now, name, earliest):
        """A party's statements reach the recorder in order, within the grace, and after what they acknowledge.

        None if the recorder refuses this one. The party then takes it as not made, and does not try again.
        """
        party = self.parties[name]
        recorded, signed = party.times or (self.begins, self.begins)
        recorded = max(recorded, earliest, now + self.rng.choice(party.delays))
        if party.barred[0] <= recorded and now < party.barred[1]:
            return None
        party.times = recorded, max(signed, min(now + party.skew + self.rng.choice(party.lies), recorded + self.grace))
        return party.times

    def _speak(self, now, author, kind, fields, to, wanted, reports):
        cites = []
        for cited_kind, most in wanted.items():
            earlier = [e for e in self.events if isinstance(e, Message) and e.kind == cited_kind]
            cites += self.rng.sample(earlier, min(most, len(earlier)))
        if self.hostile and not self.parties[author].dutiful:
            cites += self.some([e for e in self.events if isinstance(e, Message) and e not in cites], 0.1)
        message = self._send(now, author, kind, fields, to, cites)
        if reports:
            self.report = message

    def _send(self, now, author, kind, fields, to, cites):
        party = self.parties[author]
        cites = [cited for cited in cites if cited not in party.silent]
        for cited in cites:
            self._receive(now, author, cited)
        cites = [cited for cited in cites if cited not in party.silent and self._holds(author, cited)]
        to = tuple(name for name in to if name != author and self.parties[name].enrolled <= now)
        message = Message(f"{kind}-{len(self.events)}", author, kind, fields, None, to, tuple(cites))
        past = Past(party.held, now + party.skew, SIGNED)
        if party.dutiful and any(d.kind == kind and d.when(message, past) for d in self.rules.prohibitions):
            return None
        message.times = self._stamp(now, author, now)
        if message.times is None:
            return None
        party.held.append(Held(message.times[SIGNED], len(party.held), message, True))
        self.events.append(message)
        for name in to:
            if kind in self.rules.delivered and self.chance(0.4):
                sealed = message.times[RECORDER]
                arrives = self.rng.choice([now, sealed, sealed + self.rules.delivered[kind] - 1])
                self._plan(arrives, self._receive, name, message, True)
            elif self.parties[name].dutiful and kind in self.rules.delivered:
                self._plan(now + self.rng.choice([0, self.rules.delivered[kind] - 1]), self._receive, name, message)
            elif self.chance(0.85):
                self._plan(now + self.rng.choice([0, 0, 0, 100, 100, 200, 900]), self._receive, name, message)
        return message

    def _holds(self, name, message):
        return any(held.message is message for held in self.parties[name].held)

    def _receive(self, now, name, message, silently=False):
        party = self.parties[name]
        if self._holds(name, message):
            return
        if times := not silently and self._stamp(now, name, message.times[RECORDER]):
            self.events.append(Receipt(name, message, times))
        elif message.kind in self.rules.delivered:
            party.silent.add(message)
        else:
            return
        party.held.append(Held(now + party.skew, len(party.held), message, False))
        for duty in self.rules.obligations:
            if duty.role == party.role and duty.trigger == message.kind and duty.where(message):
                self._respond(now, name, duty, message)

    def _respond(self, now, name, duty, trigger):
        party, fields, to = self.parties[name], duty.fields(trigger), self.holding(duty.to)
        to = [each for each in to if self.parties[each].enrolled <= now]
        cites, lags = self.some([trigger]), [0, 100, duty.within]
        if party.dutiful and duty.unless(trigger, Past(party.held, now + party.skew, SIGNED)):
            return
        if not party.dutiful:
            if self.chance(0.5):
                return
            lags += [duty.within + 1, duty.within + 100, duty.within + 1000]
            to = self.some(to)
            if self.chance(0.1):
                fields |= {name: "elsewhere" for name, value in fields.items() if isinstance(value, str)}
        shares = [[one] for one in to] if to and self.chance(0.2) else [to]
        for share in shares:
            self._plan(now + self.rng.choice(lags), self._send, name, duty.kind, fields, share, cites)

    def play(self):
        while self.queue:
            now, _, _, action, arguments = heapq.heappop(self.queue)
            action(now, *arguments)
        if self.report is None:
            return None
        events = sorted(self.events, key=lambda event: event.times[RECORDER])
        # An auditor may hold a checkpoint from just after the report, with responses still on their way.
        hasty = not self.live or self.chance(0.15 if self.rules.safeguards else 0.9)
        ends = self.report.times[RECORDER] + self.rng.choice([*[0, 100] * hasty, self.grace, self.grace, 2500])
        events = [event for event in events if event.times[RECORDER] <= ends]
        if not self.live:
            self.begins, ends = events[0].times[RECORDER], events[-1].times[RECORDER]
        roles = {name: role for name, role in self.roles.items() if self.parties[name].enrolled <= ends}
        dutiful = frozenset(name for name in roles if self.parties[name].dutiful)
        upsets = tuple(upset for upset in self.upsets if upset.times[RECORDER] <= ends)
        span = self.begins, ends
        return Incident(self.rules, roles, events, self.report, *span, self.live, self.grace, dutiful, upsets)
