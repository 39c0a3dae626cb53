"""A live log with a key for each party, and clocks that a test sets."""

import json
from decimal import Decimal
from functools import cache

import pytest

from audita_cert import audit
from audita_cert.common.files import certificate_text
from audita_check import Rejected, check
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
        self.signed, self.sent = Clock(), {}
        super().__init__(folder / name, compiled(registry), staff, grace=grace * 10**9)

    def join(self, name, roles):
        super().join(name, roles).clock = self.signed

    def at(self, time, signed=None):
        self.clock.now, self.signed.now = ns(time), ns(time if signed is None else signed)

    def revise(self, time, registry, accepted_by):
        self.at(time)
        self.revision = self.operator.revise(compiled(registry))
        for principal in accepted_by:
            self.agents[principal].accept(self.revision)

    def send(self, time, author, kind, name=None, *, to=(), cites=(), signed=None, **fields):
        self.at(time, signed)
        fields = {key: Decimal(str(value)) if type(value) is float else value for key, value in fields.items()}
        cited = [self.sent[each] for each in ([cites] if isinstance(cites, str) else cites)]
        self.sent[name or kind] = self.agents[author].send(kind, fields, to=to, cites=cited, name=name or kind)

    def receive(self, time, holder, name, signed=None):
        self.at(time, signed)
        self.agents[holder].acknowledge(self.sent[name])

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

    def contact(self, time=104, seal=120, **options):
        self.send(time, "scanner", "contact", zone="A", **{"cites": "motion", **options})
        return self.seal(seal) if seal else self


def summary(verdict, principal):
    result = verdict["principals"][principal]
    low, high = result["involvement"]
    return result["finding"], low if low == high else f"{low} to {high}"


def rule_broken(certificate, trust):
    data = certificate if isinstance(certificate, bytes) else json.dumps(certificate).encode()
    with pytest.raises(Rejected) as caught:
        check(data, trust)
    return caught.value.rule
