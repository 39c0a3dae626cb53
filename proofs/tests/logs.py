"""Random evidence, in the form that the checker has once it has verified a log. Nothing here is signed.

Each party keeps a journal with true links. Then statements are dropped, recorded late, made void, signed with a key
that is not of the word, or given a clock that runs against their numbers.
"""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from fractions import Fraction

from audita_check.record.entries import DEAF, GOVERNANCE, HOLE
from audita_check.record.evidence import UNRECORDED, Evidence
from audita_check.record.governance import Governance, Principal, Revision, Stamp, Times
from audita_check.record.statements import Earlier, Message, Said, unseen_message
from audita_check.record.trust import Checkpoint, Trust
from audita_check.registry.declarations import read_registry, read_value

from .registries import DURATIONS, KINDS, NAMES, ROLES, registry, value

TICK = 500_000_000
"""Everything happens on a coarse grid, so that ties and exact deadlines are common."""
START = 4 * TICK
ORIGIN = "lean.example/log"


@dataclass
class Party:
    principal: Principal
    key: bytes | None
    journal: str | None
    revision: Revision | None = None
    seq: int = 0
    prev: str | None = None
    latest: dict = field(default_factory=dict)
    attempts: tuple = ()
    waited: int = 0
    restart: str = "first"


def evidence(rng, make_registry=registry, faults=(0, 0.03, 0.1), length=(10, 45)):
    """It ends with a message that cites some recent ones, which can serve as the report of a harm."""
    story = _Story(rng, make_registry, rng.choice(faults))
    for _ in range(rng.randrange(*length)):
        story.step()
    story.finish()
    return story.recorded()


class _Story:
    def __init__(self, rng, make_registry, fault_rate):
        self.rng, self.make_registry, self.fault_rate = rng, make_registry, fault_rate
        self.time, self.signed, self.sent = START, [], []
        self.governance = governance = Governance(ORIGIN, Trust((), ()))
        governance.grace, governance.latency = rng.choice([0, 1, 2]) * TICK, rng.choice([0, TICK // 2, TICK])
        custodial = rng.random() < 0.25
        governance.imported = {} if custodial and rng.random() < 0.7 else None
        first_format = rng.random() < (0.4 if custodial else 0.15)
        self.revise()
        self.parties = [self.enrol(name, custodial or rng.random() < 0.05, first_format) for name in NAMES]
        for party in self.parties:
            self.accept(party)

    def fault(self, weight=1):
        return self.rng.random() < self.fault_rate * weight

    def stamp(self):
        return Stamp(0, Times(self.time, self.time))

    def revise(self):
        revisions = self.governance.revisions
        core, sealed = self.make_registry(self.rng), self.stamp()._replace(position=len(revisions))
        if revisions and self.rng.random() < 0.5:  # It keeps some of the duties, with more time or less.
            core = deepcopy(revisions[-1].registry.core)
            for duty in core["duties"].values():
                if "within" in duty and self.rng.random() < 0.5:
                    duty["within"] = self.rng.choice(DURATIONS)
        revisions.append(Revision(f"r{len(revisions)}", read_registry(core), sealed))
        self.governance.by_id[revisions[-1].id] = revisions[-1]

    def enrol(self, name, custodial, first_format):
        key, roles = None if custodial else name.encode(), self.rng.sample(ROLES, self.rng.choice([1, 2]))
        since = self.time + (self.rng.randrange(9) * TICK if self.fault(2) else 0)
        keys = [(Stamp(0, Times(since, since)), (key or b"custodian",))]
        principal = Principal(name, roles, "", keys, own_keys=[key] if key else [])
        self.governance.principals[name] = principal
        for role in roles:
            self.governance.roles.setdefault(role, []).append(principal)
        return Party(principal, key, None if first_format else f"{name} 0")

    def step(self):
        rng = self.rng
        self.time += rng.choice([0, 0, 0, 1, 1, 2]) * TICK
        party, luck = rng.choice(self.parties), rng.random()
        self.mishap(party)
        if luck < 0.02:
            self.revise()
        elif party.revision is not self.governance.revisions[-1] or luck < 0.04:
            self.accept(party)
        elif luck < 0.07 and party.journal:
            self.sign(party, "handover", GOVERNANCE)
        elif luck < 0.17:
            self.heartbeat(party)
        elif luck < 0.4 and self.sent:
            self.acknowledge(party, rng.choice(self.sent[-5:]))
        else:
            self.send(party, rng.choice(KINDS), [each.id for each in self.sent[-5:] if rng.random() < 0.25])

    def mishap(self, party):
        """The party waits for the recorder, loses its journal or skips a number, or the operator changes its key."""
        rng, keys = self.rng, party.principal.keys
        if self.fault(2):
            party.waited += rng.choice([1, 2, 9]) * TICK
        if self.fault(0.5):
            party.journal, party.prev = f"{party.principal.name} {len(self.signed)}", None
            party.latest = {} if self.fault(3) else {HOLE: Earlier(party.seq, self.time - rng.choice([0, 0, 3]) * TICK)}
            party.seq += 1
        if self.fault(0.5):
            party.restart = f"at {party.seq}"
            if party.journal:
                party.latest = party.latest | {rng.choice([HOLE, DEAF, *KINDS]): Earlier(party.seq, self.time - TICK)}
                party.seq += 1
        if self.fault(0.3) and keys[-1][0].times.recorded <= self.time:
            keys.append((self.stamp(), rng.choice([(), (b"another",)])))
            party.key = party.key and rng.choice([party.key, b"another"])

    def sign(self, party, type, chain, **members):
        rng, numbered = self.rng, type != "heartbeat" and (party.journal is not None or type != "accept")
        clock = self.time + (rng.choice([-3 * TICK, -TICK, self.governance.grace]) if self.fault() else 0)
        recorded = self.time + (rng.choice([1, 2, 6]) * TICK if self.fault(2) else 0)
        said = Said(type, chain, f"s{len(self.signed)}", Stamp(0, Times(recorded, clock)), party.key, party.revision)
        said = replace(said, void=self.fault(0.3), journal=party.journal, **members)
        if party.journal or numbered:
            said.seq, said.prev = party.seq, party.prev
        if party.journal:
            said.latest, said.attempts, said.waited = party.latest, party.attempts, party.waited
            if party.key is None and type in ("message", "receipt") and rng.random() < 0.3:
                said.earliest = clock - rng.choice([0, 1, 4]) * TICK
        elif type == "message":
            said.restart = party.restart
        if numbered:
            party.latest = party.latest | {chain: Earlier(party.seq, clock)}
            party.seq, party.prev = party.seq + 1, said.id
        # The first acceptance always arrives, or most parties would hold no duty.
        dropped = self.fault(3 if type == "accept" else 1) and not (type == "accept" and self.time == START)
        self.signed.append((None if dropped else party.principal, said))
        return said

    def accept(self, party):
        party.revision, roles = self.governance.revisions[-1], self.governance.roles
        known = {role: [each.name for each in held if self.rng.random() < 0.5] for role, held in roles.items()}
        self.sign(party, "accept", GOVERNANCE, holders=known if party.journal else {})

    def heartbeat(self, party):
        if party.journal:
            self.sign(party, "heartbeat", "@heartbeat")

    def acknowledge(self, party, message):
        kind = self.rng.choice(KINDS) if self.fault() else message.kind
        sender = self.rng.choice(NAMES) if self.fault() else message.author
        self.sign(party, "receipt", kind, acknowledges=message.id, sender=sender if party.journal else None)

    def send(self, party, kind, cites):
        rng, revision, author = self.rng, party.revision, party.principal.name
        said, to = self.sign(party, "message", kind), tuple(name for name in NAMES if rng.random() < 0.5)
        declared = revision.registry.kinds[kind].fields.values()
        fields = {each: _value(rng, each.type) for each in declared if not self.fault(2)}
        message = Message(said.id, said.id, 0, said.stamp.times, author, kind, to, tuple(cites), fields, revision)
        saw = tuple(each.id for each in self.sent[-5:] if each.id not in cites and rng.random() < 0.08)
        self.sent.append(replace(message, earliest=said.earliest, saw=saw))
        if self.fault():
            party.attempts = (*party.attempts, said.seq)
        for other in self.parties:
            if other.principal.name in to and other is not party and rng.random() < 0.6:
                self.acknowledge(other, message)

    def finish(self):
        self.time += self.rng.choice([0, 2, 10]) * TICK
        for party in self.parties:
            if not self.fault(3):
                self.heartbeat(party)
        self.time = max(self.time, *(said.stamp.times.recorded for _, said in self.signed))
        self.fault_rate = 0
        self.send(self.parties[-1], KINDS[0], [each.id for each in self.sent[-5:] if self.rng.random() < 0.6])
        self.time += self.governance.grace + TICK
        for party in self.parties:
            self.heartbeat(party)

    def recorded(self):
        kept = sorted((pair for pair in self.signed if pair[0]), key=lambda pair: pair[1].stamp.times.recorded)
        # The range ends at the first entry after the grace period. Later heartbeats are carried beyond it.
        last = 1 + sum(said.stamp.times.recorded < self.time for _, said in kept)
        evidence = Evidence(
            Checkpoint(ORIGIN, last + 1, b"", {}), self.governance, 0, last, {0: START, last: self.time}
        )
        sent = {message.id: message for message in self.sent}
        for position, (principal, said) in enumerate(kept, 1):
            said.stamp = said.stamp._replace(position=position)
            evidence.times[position] = said.stamp.times.recorded
            evidence.said.setdefault(principal.name, []).append(said)
            if said.type == "accept" and not said.void:
                principal.accepted.setdefault(said.revision.id, said.stamp)
            if said.type == "message" and not said.void:
                evidence.messages[said.id] = replace(sent[said.id], position=position)
        for _, said in kept:
            if (id := said.acknowledges) and not said.void and id not in evidence.messages:
                claimed = unseen_message(id, UNRECORDED, said.chain, said.sender, said.revision)
                evidence.unrecorded.setdefault(id, claimed)
        if self.rng.random() < 0.2:
            evidence.outages.append(self.rng.randrange(last // 2))
        return evidence


def _value(rng, type):
    return Fraction(rng.randrange(10)) if type == "time" else read_value(type, value(rng, type))
