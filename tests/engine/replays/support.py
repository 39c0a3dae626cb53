"""A simulated incident, and a replayer that signs whatever a test tells it to."""

import time
from functools import cache

from audita_cert import Record, Recorder
from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.evidence import Request
from audita_cert.common.files import certificate_text
from audita_cert.replays.run import Replayer, load_keys
from audita_cert.replays.simulate import facility_duties, simulate
from audita_check import check
from audita_check.encoding import digest
from audita_check.record.entries import statement_id
from audita_check.record.trust import read_trust
from audita_dsl import compile_registry

REQUIRED = ("window 30 s", "window 30 s\n  requires replay")
TWO_COMMANDS = ("m.position <= c.position", "m.position <= c.position and count(d: drive where m cites d) >= 2")
AVERTED, PERSISTED = {"flipped": [0, 1, 0]}, {"flipped": [1, 0, 0]}


@cache
def registry(*changes):
    text = facility_duties()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    return compile_registry(text)


class Incident:
    def __init__(self, folder, family, seed, *changes):
        self.path = folder / f"{family}.record"
        self.draw, self.sent = simulate(family, self.path, seed=seed, registry=registry(*changes))
        self.trust = read_trust((folder / f"{family}.record.trust").read_bytes())
        self.keys, self.clock = load_keys(self.path), time.time_ns

    def id(self, name):
        with Record(self.path) as record:
            return statement_id(record.entry(record.find(name)).statement)

    def author(self, name):
        return next(step.author for step in self.sent if step.name == name)

    def recorder(self):
        return Recorder(self.path, self.keys.recorder, clock=self.clock)

    def submit(self, type, members):
        with self.recorder() as log:
            entry = Replayer(log, "replayer", self.keys.replayer, clock=self.clock).submit(type, members)
            log.seal()
        return statement_id(entry.statement)

    def plan(self, *names, **members):
        cause = [["message", self.id(name)] for name in names]
        plan = {"report": self.id("report"), "harm": self.draw.harm, "cause": cause, "held": [], "world": "facility"}
        return self.submit("plan", plan | {"pins": {}, "reads": [], "runs": 1, "test": None} | members)

    def result(self, plan, members):
        result = {"plan": plan, "factual": [1, 0, 0], "matched": [1, 1], "differs": None, "trace": digest("")}
        return self.submit("result", result | members)

    def auditor(self, **request):
        return Auditor(self.path, Request(**request))

    def certificate(self, **request):
        return self.auditor(**request).attribution().certificate

    def check(self, certificate):
        return check(certificate_text(certificate).encode(), self.trust)

    def verdict(self, **request):
        return self.check(self.certificate(**request))


def findings(verdict, wanted="culpable"):
    return {name for name, result in verdict["principals"].items() if result["finding"] == wanted}


def outcomes(verdict):
    return [plan["outcome"] for plan in verdict["plans"]]
