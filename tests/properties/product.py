"""Puts an incident through the real importer or recorder, the engine and the checker."""

import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cache
from hashlib import sha256
from typing import NamedTuple

from audita_cert import Agent, Operator, PrivateKey, Record, Recorder, audit
from audita_cert.common.files import certificate_text
from audita_cert.importers.events import read_events
from audita_cert.importers.writer import import_events
from audita_check import check
from audita_dsl import compile_registry
from tests.properties.incidents import RECORDER, SIGNED, Message

ORIGIN = "plant.example/line-3"
EPOCH = datetime(2026, 3, 2, 10, tzinfo=UTC)
MILLISECOND = 10**6
FINDINGS = ("involvement", "by_party", "breaches", "finding")


def nanoseconds(time):
    return int(EPOCH.timestamp()) * 10**9 + time * MILLISECOND


@cache
def registry(rules):
    return compile_registry(rules.source.read_text(encoding="utf-8"), rules.source.name)


@cache
def key(name):
    return PrivateKey(sha256(name.encode()).digest())


def event_file(incident):
    lines = [{"principal": name, "role": role} for name, role in incident.roles.items()]
    for event in incident.events:
        time = (EPOCH + timedelta(milliseconds=event.times[RECORDER])).isoformat()
        if isinstance(event, Message):
            fields = {name: float(v) if isinstance(v, Decimal) else v for name, v in event.fields.items()}
            line = {"id": event.id, "time": time, "from": event.author, "kind": event.kind, "fields": fields}
            lines.append(line | {"to": event.to, "cites": [cited.id for cited in event.cites]})
        else:
            lines.append({"receipt": event.message.id, "time": time, "by": event.author})
    return "\n".join(map(json.dumps, lines))


def write_record(incident, path):
    """Return the reader's trust."""
    if incident.live:
        return record_live(incident, path)
    text = event_file(incident)
    digest = sha256(text.encode()).hexdigest()
    return import_events(read_events(text, "events"), registry(incident.rules), path, source="events", sha256=digest)[0]


def record_live(incident, path):
    now = [incident.begins] * 2
    recorded, signed = (lambda clock=clock: nanoseconds(now[clock]) for clock in (RECORDER, SIGNED))
    grace = incident.grace * MILLISECOND
    with (
        Recorder.create(path, ORIGIN, key("recorder"), key("operator"), clock=recorded, grace=grace) as log,
        log.batch(),
    ):
        operator, agents, sent = Operator(log, key("operator"), clock=recorded), {}, {}
        revision = operator.revise(registry(incident.rules))
        for name, role in incident.roles.items():
            operator.enroll(name, role, key(name).public)
            agents[name] = Agent(log, name, key(name), clock=signed)
            agents[name].accept(revision)
        for event in incident.events:
            now[:], agent = event.times, agents[event.author]
            if isinstance(event, Message):
                cites = [sent[cited] for cited in event.cites]
                sent[event] = agent.send(event.kind, event.fields, to=event.to, cites=cites, name=event.id)
            else:
                agent.acknowledge(sent[event.message])
        now[RECORDER] = incident.ends
        log.seal()
    return log.trust


class Audited(NamedTuple):
    certificate: dict
    verdict: dict

    @property
    def findings(self):
        return findings(self.verdict)


def findings(verdict):
    return {name: {part: each[part] for part in FINDINGS} for name, each in verdict["principals"].items()}


def checked(certificate, trust):
    return Audited(certificate, check(certificate_text(certificate).encode(), trust))


def audited(path, trust, incident, withhold=()):
    with Record(path) as record:
        return checked(audit(record, incident=incident.report.id, withhold=withhold), trust)
