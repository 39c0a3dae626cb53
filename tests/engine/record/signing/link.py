"""A network between an agent and a recorder in this process, which the test can cut or slow."""

import json

from audita_cert import Agent, PrivateKey, Unavailable
from audita_cert.record.signing.protocol import Attendant
from audita_check.record.entries import read_entry
from audita_check.record.word import Word

HALT = {"zone": "A"}


class Link:
    def __init__(self, world):
        self.world, self.up, self.delay = world, True, 0

    def __getattr__(self, name):
        return getattr(self.world.log, name)

    def attend(self, party):
        return Attendant()

    def append(self, *submissions):
        self._cross()
        return self.world.log.append(*submissions)

    def offer(self, heartbeat):
        self._cross()
        self.world.log.offer(heartbeat)

    def _cross(self):
        self.world.clock.advance(self.delay)
        if not self.up:
            raise Unavailable("the link is cut", "wait")


def linked(world, name="remote", role="supervisor", **options):
    """A new principal behind a link."""
    world.operator.enroll(name, role, (key := PrivateKey()).public)
    agent = Agent(Link(world), name, key, clock=world.clock, **options)
    agent.accept(world.revision)
    return agent


def restarted(world, agent, **options):
    return Agent(agent.log, agent.name, agent.key, clock=world.clock, **options)


def recorded(log, author, type=None):
    """An author's statements, in log order."""
    found, position = [], 0
    while rows := log.entries(position):
        found += [json.loads(read_entry(row.entry).statement) for row in rows]
        position += len(rows)
    return [each for each in found if each.get("author") == author and type in (None, each["type"])]


def word(world, name):
    """The word as the checker reads it."""
    world.log.seal()
    evidence = world.evidence()
    assert evidence.suspects == []
    return Word(evidence.governance.principals[name], evidence)


def holes(world, name, kind="halt"):
    return word(world, name).gaps(kind, trusting_recorder=False)
