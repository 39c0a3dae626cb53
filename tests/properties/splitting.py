"""To say one thing in several messages changes nobody's finding or grade."""

import json

from audita_cert import audit
from tests.properties.trial import findings
from tests.world.hearing import checked, event_lines, imported

COMMANDS = "order", "drive", "start", "restart"
"""No shipped duty counts these, and no harm rule or safeguard reads them."""


def keeps_grades_on_splitting(trial, rng):
    world = trial.incident.world
    commands = [each for each in trial.incident.harm.path if each.kind in COMMANDS]
    if not commands or not world.plot.shipped or world.impostors or not all(each.passed_on for each in world.messages):
        return set()
    lines, name = event_lines(world, receipts=True), rng.choice(commands).name
    at = next(at for at, line in enumerate(lines) if line.get("id") == name)
    chunks = [lines[at] | {"id": f"{name}/{n}", "to": []} for n in range(rng.choice([1, 2, 4]))]
    last = lines[at] | {"cites": [*lines[at]["cites"], *(each["id"] for each in chunks)]}
    whole, split = (_findings(trial, each) for each in (lines, [*lines[:at], *chunks, last, *lines[at + 1 :]]))
    assert split == whole, json.dumps(last)
    return {"split", f"author is {whole[last['from']]['finding']}"}


def _findings(trial, lines):
    world = trial.incident.world
    record, trust = imported(world.plot, lines, trial.scratch())
    return findings(checked(audit(record, incident=world.report.name), trust))
