"""Asks the product what it finds."""

import contextlib
import io
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from audita_cert import NotProvable, Record
from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.evidence import Request
from audita_cert.cli import main
from audita_check import check, read_trust
from audita_check.record.entries import statement_id
from tests.world.registries import ROOT
from tests.world.timeline import EPOCH


class Hearing:
    """The audit of a world's report, as a court's checker reads it."""

    def __init__(self, world, recorded):
        if world.plot.imported:
            lines = event_lines(world, receipts=world.plot.imported == "with receipts")
            self.record, self.trust = imported(world.plot, lines, world.path.with_name("imported"))
            request = Request(world.report.name)
        else:
            self.record, self.trust = world.path, world.trust
            withheld = [world.signed[each].id for each in recorded if world.fault_ever("withholding", each.author)]
            world.occurred.update(["withholding"] * bool(withheld))
            request = Request(world.signed[world.report].id, withhold=withheld)
        self.auditor = Auditor(self.record, request)
        self.certificate = self.auditor.attribution().certificate
        self.verdict = checked(self.certificate, self.trust)
        self.principals = self.verdict["principals"]

    def exonerates(self, name):
        try:
            checked(self.auditor.exoneration(name).certificate, self.trust)
        except NotProvable:
            return False
        return True


def checked(certificate, trust):
    return check(json.dumps(certificate).encode(), trust)


def _run(*words, statuses=(0,)):
    with contextlib.redirect_stdout(said := io.StringIO()), contextlib.redirect_stderr(said):
        status = main(list(map(str, words)))
    assert status in statuses, said.getvalue()


def take_late_answers(world):
    """The command exits 1 if a statement is refused, as one under a revoked key is."""
    answering = [party for party in world.parties.values() if world.fault_ever("late answer", party.name)]
    if answering:
        world.key.save(f"{world.path}.recorder.key")
    for party in (each for each in answering if each.journal.exists()):
        before = len(_statements(world))
        _run("answer", world.path, party.journal, statuses=(0, 1))
        world.occurred.update(["late answer"] * (len(_statements(world)) > before))


def _statements(world):
    with Record(world.path) as record:
        return {statement_id(entry.statement) for entry in record.sealed.span(0, record.size)}


def recorded_messages(world):
    """Of those whose call returned, the ones that the log holds."""
    logged = _statements(world)
    found = [message for message, sent in world.signed.items() if sent.id in logged]
    world.occurred.update("unrecorded act" for each in world.passed_on if each not in found)
    return found


def event_lines(world, *, receipts):
    """What a faithful observer would have logged."""

    def time(event):
        return (datetime.fromtimestamp(EPOCH // 10**9, UTC) + timedelta(milliseconds=event.at)).isoformat()

    lines = [{"principal": name, "role": role} for name, role in world.plot.cast.items()]
    accepted = (party.history.terms[0] for party in world.parties.values() if party.history.terms)
    lines.append({"begins": time(min(accepted, key=lambda term: term.at))})
    events = [(name, event) for name, party in world.parties.items() for event in party.history.events]
    for name, event in sorted(events, key=lambda pair: pair[1].at):
        message = event.message
        if event.sent:
            line = {"id": message.name, "time": time(event), "from": name, "kind": message.kind}
            lines.append(
                line | {"fields": message.fields, "to": message.to, "cites": [c.name for c in message.written]}
            )
        elif receipts:
            lines.append({"receipt": message.name, "time": time(event), "by": name})
    return lines


def imported(plot, lines, record):
    events, registry = record.with_suffix(".jsonl"), record.with_suffix(".duty")
    events.write_text("\n".join(map(json.dumps, lines)))
    if plot.shipped:
        registry = ROOT / plot.registry
    else:
        registry.write_text(plot.registry)
    _run("import", events, "--registry", registry, "--out", record)
    return record, read_trust(Path(f"{record}.trust").read_bytes())
