"""An office behind a gate, on a clock that the test sets, with ways for each party to cheat."""

import json

from audita_cert import Agent, Operator, PrivateKey, Record, Recorder
from audita_cert.gate import Gate, conformance
from audita_cert.gate.decision import Decision, policy_of
from audita_cert.gate.history import History
from audita_cert.record.signing.protocol import Sent
from audita_check import check
from audita_check.certificates.gate_rules import decide
from audita_check.encoding import SECOND, canonical, parse
from audita_dsl import compile_registry
from tests.support import EXAMPLES

SOURCE = (EXAMPLES / "gate/office.duty").read_text()
OUTSIDE = {"address": "supplier@example.org", "body": "Hello."}


def cost(amount):
    return {"item": "paper", "cost": amount}


class Office:
    def __init__(self, folder, source=SOURCE, **terms):
        self.path, self.time, self.key = folder / "office.record", 1_800_000_000 * SECOND, PrivateKey()
        self.log = Recorder.create(self.path, "office.example/log", PrivateKey(), self.key, clock=self.now, **terms)
        self.trust, self.operator, self.agents = self.log.trust, Operator(self.log, self.key, clock=self.now), []
        self.revise(source)
        self.ann, self.bob = self.join("ann", "agent"), self.join("bob", "agent")
        self.box, self.checker = self.join("box", "mailbox"), self.join("checker", "verifier")
        self.warden = self.join("warden", "gate")
        self.gate = Gate(self.warden, self.trust) if "gate_actions" in source else None

    def now(self):
        return self.time

    def wait(self, seconds):
        self.time += int(seconds * SECOND)

    def revise(self, source):
        self.revision = self.operator.revise(compile_registry(source, "office.duty"))
        for agent in self.agents:
            agent.accept(self.revision)

    def join(self, name, *roles, custodial=False):
        key = self.key if custodial else PrivateKey()
        self.operator.enroll(name, roles, None if custodial else key.public)
        self.agents.append(agent := Agent(self.log, name, key, clock=self.now))
        agent.accept(self.revision)
        return agent

    def seal(self):
        """The position that the next entry will have."""
        return int(self.log.seal().split("\n")[1])

    def certify(self, **range):
        self.seal()
        return conformance(self.path, **range)

    def check(self, certificate):
        return check(json.dumps(certificate).encode(), self.trust)

    def forged(self, first=0, start=None, **options):
        """A certificate that claims zero escapes, whatever the log holds."""
        last = self.seal() - 1
        with Record(self.path) as record:
            evidence = record.excerpt(first, last, **options)
        start = first if start is None else start
        claim = dict.fromkeys(("escapes", "actions", "allowed", "refused", "confirmed", "unconfirmed"), 0)
        head = {"format": "audita-certificate/2", "kind": "conformance", "from": start}
        return head | {"claim": claim | {"range": [start, last]}, "evidence": evidence}

    def position(self, message):
        self.seal()
        with Record(self.path) as record:
            return record.find(message.id)

    def cited_by(self, message):
        position = self.position(message)
        with Record(self.path) as record:
            return parse(record.entry(position).statement)["cites"]

    def proposal(self, agent, kind, fields, change=lambda opening: opening):
        """A proposal made by hand, which no gate has seen."""
        opening = canonical(change(agent.opening(kind, fields)))
        return agent.send("proposal", {"kind": kind, "recipients": [], "opening": opening})


class Puppet:
    """A gate that allows everything, or signs what `ruling` says."""

    def __init__(self, office, signer, **ruling):
        self.office, self.signer, self.name, self.ruling = office, signer, signer.name, ruling

    def decide(self, id):
        history = History(self.office.log, self.office.trust)
        history.catch_up()
        asked = history.message(id)
        due = decide(asked, history.holder(asked), self.name, asked.revision, policy_of(asked.revision))
        ruling = due._replace(**{"allow": True, "reason": "", "rule": ""} | self.ruling)
        sent = self.signer.send("decision", ruling._asdict(), cites=[Sent(id, "proposal", asked.author)])
        return Decision(sent, *ruling, asked.revision.id)


def again(permit, **changes):
    """Send a permit's action without the client's own checks."""
    parts = {"opening": permit.opening, "to": permit.to, "cites": [*permit.cites, permit.decision.message]}
    return changes.pop("agent", permit.agent).send(changes.pop("kind", permit.kind), **parts | changes)
