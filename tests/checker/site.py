"""A live log with a key for each party, and clocks that a test sets."""

import json
from decimal import Decimal
from functools import cache

import pytest

from audita_cert import Agent, PrivateKey, Unavailable, audit
from audita_cert.common.files import certificate_text
from audita_cert.record.signing.journal import Journal
from audita_cert.record.signing.protocol import Sent
from audita_check import Rejected, check
from audita_check.encoding import digest
from audita_dsl import compile_registry
from tests.engine.record.forger import STAFF, START, Clock, World
from tests.support import EXAMPLES

WAREHOUSE = (EXAMPLES / "warehouse/warehouse.duty").read_text().partition("\nscenario ")[0]
CELL = (EXAMPLES / "cell/cell.duty").read_text()
CELL_STAFF = {"plc": "scheduler", "supervisor": "supervisor", "arm": "robot", "door": "sensor"}

compiled = cache(compile_registry)


def ns(seconds):
    return START + int(Decimal(str(seconds)) * 10**9)


class Site(World):
    """Times are seconds after the site opens. `signed` is the author's clock, where that differs from the log's."""

    def __init__(self, folder, registry=WAREHOUSE, staff=STAFF, grace=10, name="site.record"):
        self.signed, self.signer, self.sent = Clock(), None, {}
        super().__init__(folder / name, compiled(registry), {}, grace=grace * 10**9)
        with self.log.batch():  # Everybody is enrolled first, so that each acceptance lists them all.
            keys = {name: PrivateKey() for name in staff}
            for name, roles in staff.items():
                self.operator.enroll(name, roles, keys[name].public)
            for name, key in keys.items():
                self.start(name, key).accept(self.revision)

    def join(self, name, roles):
        self.operator.enroll(name, roles, (key := PrivateKey()).public)
        self.start(name, key).accept(self.revision)
        return self.agents[name]

    def start(self, name, key=None, journal=None):
        """Start a party's agent, or start it again. With no journal it has lost its own."""

        def clock():
            return (self.signed if self.signer in (None, name) else self.clock).now

        if before := self.agents.get(name):
            before.beats = False
        self.agents[name] = Agent(self.log, name, key or before.key, clock=clock, journal=journal or Journal())
        return self.agents[name]

    def at(self, time, signed=None, signer=None):
        self.clock.now, self.signed.now, self.signer = ns(time), ns(time if signed is None else signed), signer

    def revise(self, time, registry, accepted_by):
        self.at(time)
        self.revision = self.operator.revise(compiled(registry))
        for principal in accepted_by:
            self.agents[principal].accept(self.revision)

    def send(self, time, author, kind, name=None, *, to=(), cites=(), signed=None, **fields):
        self.at(time, signed, author)
        fields = {key: Decimal(str(value)) if type(value) is float else value for key, value in fields.items()}
        cited = [self.sent[each] for each in ([cites] if isinstance(cites, str) else cites)]
        self.sent[name or kind] = self.agents[author].send(kind, fields, to=to, cites=cited, name=name or kind)

    def receive(self, time, holder, name, signed=None):
        self.at(time, signed, holder)
        self.agents[holder].acknowledge(self.sent[name])

    def attempt(self, time, author, kind, **fields):
        """Sign a message while the recorder cannot be reached."""

        def unreachable(*submissions):
            raise Unavailable("the recorder cannot be reached", "try again")

        with pytest.MonkeyPatch.context() as patch, pytest.raises(Unavailable):
            patch.setattr(self.log, "append", unreachable)
            self.send(time, author, kind, **fields)
        return self

    def unrecorded(self, author, kind, name):
        """A message that others can acknowledge and cite, and that never reaches the recorder."""
        self.sent[name] = Sent(digest(name), kind, author)
        return self

    def silence(self, name):
        """It signs no more heartbeats."""
        self.agents[name].beats = False
        return self

    def outage(self, time):
        self.at(time)
        self.log.mark_outage()

    def seal(self, time):
        self.at(time)
        self.log.seal()
        return self

    def check(self, certificate):
        return check(certificate_text(certificate).encode(), self.trust)

    def verdict(self, **options):
        return self.check(audit(self.path, **options))

    def moving(self, start=100):
        """A lawful order, command and motion."""
        self.send(start, "dispatch", "order", to="planner-a", zone="A", limit=1)
        self.send(start + 1, "planner-a", "drive", to="amr-7", cites="order", zone="A", speed=1)
        self.send(start + 1.2, "amr-7", "motion", cites="drive", zone="A", speed=1)
        return self

    def person(self, time=102, told="supervisor"):
        self.send(time, "scanner", "presence", to=told, zone="A", occupied=True)
        self.receive(time, told, "presence")
        return self

    def speeding(self):
        """A planner that was told of a person sends the robot too fast."""
        self.person(100, told="planner-a")
        self.send(101, "planner-a", "drive", to="amr-7", zone="A", speed=1)
        self.send(101.2, "amr-7", "motion", cites="drive", zone="A", speed=1)
        return self

    def citing_a_culprit(self, told=("planner-a", "planner-b"), cites="drive", obeyed=("drive", "second")):
        """Two planners send the robot too fast, and the second cites the first."""
        self.send(100, "scanner", "presence", to=told, zone="A", occupied=True)
        for name in told:
            self.receive(100, name, "presence")
        self.send(101, "planner-a", "drive", zone="A", speed=1)
        self.send(101, "planner-b", "drive", "second", cites=cites, zone="A", speed=1)
        self.send(101.2, "amr-7", "motion", cites=obeyed, zone="A", speed=1)
        return self

    def questions(self, count=9):
        """So many sightings of a person, with one halt that is signed in time for each and recorded too late."""
        for number in range(count):
            self.send(102, "scanner", "presence", f"person {number}", to="supervisor", zone="A", occupied=True)
            self.receive(102, "supervisor", f"person {number}")
        self.send(103, "supervisor", "halt", to="amr-7", signed=102.1, zone="A")
        return self

    def contact(self, time=104, seal=120, **options):
        self.send(time, "scanner", "contact", zone="A", **{"cites": "motion", **options})
        return self.seal(seal) if seal else self


def summary(verdict, principal):
    result = verdict["principals"][principal]
    low, high = result["involvement"]
    return result["finding"], low if low == high else f"{low} to {high}"


def outcome(verdict, principal):
    result = verdict["principals"][principal]
    return result["finding"], result["reason"]


def rule_broken(certificate, trust):
    data = certificate if isinstance(certificate, bytes) else json.dumps(certificate).encode()
    with pytest.raises(Rejected) as caught:
        check(data, trust)
    return caught.value.rule
