"""Random logs, written by the real recorder and verified by the real checker."""

from decimal import Decimal

from audita_cert import Agent, Operator, PrivateKey, Record, Recorder
from audita_check.record.evidence import open_evidence

from .registries import FIELDS, KINDS, NAMES, ROLES, registry, value

TICK = 500_000_000
"""Everything happens on a coarse grid, so that ties and exact deadlines are common."""


def verified(path, play, clock, grace=0):
    """The evidence of a log that `play` writes, given the recorder and the operator."""
    key = PrivateKey()
    with Recorder.create(path, "lean.example/log", PrivateKey(), key, clock=clock, grace=grace) as log, log.batch():
        play(log, Operator(log, key, clock=clock))
        log.seal()
    with Record(path) as record:
        opened = open_evidence(record.excerpt(0, record.size - 1), record.trust)
    assert not opened.suspects
    assert not opened.gaps
    return opened


def evidence(rng, path):
    """Some fields are withheld, one by one, and some logs are taken to have had an early outage."""
    grace = rng.choice([0, 1, 2]) * TICK
    story = _Story(rng, grace)
    opened = verified(path, story.play, story.now, grace)
    if rng.random() < 0.2:
        opened.outages.append(rng.randrange(opened.last // 2))
    hidden = rng.choice([0, 0.1, 0.4])
    for message in opened.messages.values():
        message.fields = {field: shown for field, shown in message.fields.items() if rng.random() >= hidden}
    return opened


def _given(rng, type):
    given = value(rng, type)
    if type == "time":
        return f"1970-01-01T00:00:0{rng.randrange(10)}Z"
    return Decimal(given) if type == "number" else [*map(Decimal, given)] if type == "numbers" else given


class _Story:
    def __init__(self, rng, grace):
        self.rng, self.time = rng, 4 * TICK
        self.skews = rng.choice([[0], [0], [0, 0, 0, -TICK, grace], [-3 * TICK, 0, grace]])
        self.agents, self.enrolled, self.sent = {}, [], []

    def now(self):
        return self.time

    def signed(self):
        return self.time + self.rng.choice(self.skews)

    def play(self, log, operator):
        rng = self.rng
        revision = operator.revise(registry(rng))
        for _ in range(rng.randrange(10, 45)):
            self.time += rng.choice([0, 0, 0, 1, 1, 2]) * TICK
            name, luck = rng.choice(NAMES), rng.random()
            if name not in self.agents:
                self.give_key(log, operator, name)
            elif luck < 0.025:
                revision = operator.revise(registry(rng))
            elif luck < 0.04:
                self.give_key(log, operator, name)
            elif luck < 0.055:
                operator.revoke(name)
                del self.agents[name]
            else:
                self.agents[name].accept(revision)
                self.speak(self.agents[name])
        self.time += rng.choice([0, 2, 10]) * TICK

    def give_key(self, log, operator, name):
        key = PrivateKey()
        if name in self.enrolled:
            operator.rotate(name, key.public)
        else:
            operator.enroll(name, self.rng.sample(ROLES, self.rng.choice([1, 2])), key.public)
            self.enrolled.append(name)
        self.agents[name] = Agent(log, name, key, clock=self.signed)

    def speak(self, agent):
        rng, recent = self.rng, self.sent[-5:]
        if recent and rng.random() < 0.3:
            agent.acknowledge(rng.choice(recent))
            return
        fields = {name: _given(rng, type) for name, type in FIELDS.items()}
        to = [name for name in self.enrolled if rng.random() < 0.6]
        self.sent.append(agent.send(rng.choice(KINDS), fields, to=to, cites=[m for m in recent if rng.random() < 0.25]))
