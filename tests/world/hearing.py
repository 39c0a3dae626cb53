"""Asks the product what it finds."""

import contextlib
import io
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from audita_cert import NotProvable, audit, exonerate
from audita_cert.cli import main
from audita_check import check, read_trust
from tests.world.registries import ROOT
from tests.world.timeline import EPOCH


class Hearing:
    """The audit of a world's report, as a court's checker reads it."""

    def __init__(self, world):
        if world.plot.imported:
            self._record, self._trust = _imported(world)
            self._request = {"incident": world.report.name}
        else:
            self._record, self._trust = world.path, world.trust
            hidden = [sent.id for each, sent in world.signed.items() if world.fault_ever("withholding", each.author)]
            withheld = [id for id in hidden if id in world.recorded]
            self._request = {"incident": world.signed[world.report].id, "withhold": withheld}
        self.verdict = self._checked(audit(self._record, **self._request))
        self.principals = self.verdict["principals"]

    def _checked(self, certificate):
        return check(json.dumps(certificate).encode(), self._trust)

    def exonerates(self, name):
        try:
            self._checked(exonerate(self._record, name, **self._request))
        except NotProvable:
            return False
        return True


def event_file(world):
    """What a faithful observer would have logged."""

    def time(event):
        return (datetime.fromtimestamp(EPOCH // 10**9, UTC) + timedelta(milliseconds=event.at)).isoformat()

    lines = [{"principal": name, "role": role} for name, role in world.plot.cast.items()]
    events = [(name, event) for name, party in world.parties.items() for event in party.history.events]
    for name, event in sorted(events, key=lambda pair: pair[1].at):
        message = event.message
        if event.sent:
            line = {"id": message.name, "time": time(event), "from": name, "kind": message.kind}
            lines.append(line | {"fields": message.fields, "to": message.to, "cites": [c.name for c in message.cites]})
        elif world.plot.imported == "with receipts":
            lines.append({"receipt": message.name, "time": time(event), "by": name})
    return "\n".join(map(json.dumps, lines))


def _imported(world):
    events, registry, record = (world.path.with_name(name) for name in ("events.jsonl", "site.duty", "imported"))
    events.write_text(event_file(world))
    if world.plot.shipped:
        registry = ROOT / world.plot.registry
    else:
        registry.write_text(world.plot.registry)
    with contextlib.redirect_stdout(said := io.StringIO()), contextlib.redirect_stderr(said):
        status = main(["import", str(events), "--registry", str(registry), "--out", str(record)])
    assert status == 0, said.getvalue()
    return record, read_trust(Path(f"{record}.trust").read_bytes())
