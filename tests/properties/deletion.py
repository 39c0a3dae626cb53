"""Less evidence never gives a stronger verdict."""

import json
from contextlib import closing

from audita_cert import InputError, NotProvable
from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.evidence import Request
from audita_cert.record.storage.sqlite import Store
from audita_check.encoding import canonical
from audita_check.record.entries import GOVERNANCE, field_digest, statement_id
from tests.properties.forgery import entries_of, sql
from tests.properties.trial import assert_no_stronger, findings
from tests.world.hearing import checked


def only_widens_on_deletion(trial, rng):
    """Delete twice, and compare each verdict with the one before."""
    path, withheld, before, tags = trial.copy(), [], trial.findings, set()
    culprits = [name for name, each in before.items() if each["finding"] == "culpable"]
    for _ in range(2):
        way, lost = _delete(trial, path, withheld, rng)
        try:
            auditor = Auditor(path, Request(trial.report, withhold=withheld))
        except InputError:
            assert lost in (trial.report, *withheld)
            break
        verdict = checked(auditor.attribution().certificate, trial.trust)
        found = findings(verdict)
        assert found.keys() == before.keys()
        assert_no_stronger(found, before)
        for name in culprits:
            try:
                auditor.exoneration(name)
            except NotProvable:
                tags.add(f"culprit is {found[name]['finding']}")
            else:
                raise AssertionError(f"{name} is culpable, and was cleared")
        tags |= {way, verdict["status"], "as before" if found == before else "widened"}
        if verdict["status"] == "incomplete":
            break
        before = found
    return tags


def _delete(trial, path, withheld, rng):
    """Return how, and the id of the statement if a whole entry went."""
    openings = sql(path, "SELECT * FROM openings WHERE opening != '{}'")
    way = rng.choice(["withheld", "withheld", "shredded", "one field", "one field", "entry"]) if openings else "entry"
    if way == "withheld":
        withheld.append(rng.choice(trial.message_ids))
    elif way == "shredded":
        with closing(Store(path, writable=True)) as store:
            store.shred(rng.choice(openings)[0])
    elif way == "one field":
        position, text = rng.choice(openings)
        opening = json.loads(text)
        if type(opening[name := rng.choice(sorted(opening))]) is list:
            opening[name] = field_digest(name, *opening[name])
        sql(path, "REPLACE INTO openings VALUES (?, ?)", position, canonical(opening))
    else:
        lost = rng.choice([entry for entry in entries_of(path) if entry.chain != GOVERNANCE])
        sql(path, "DELETE FROM entries WHERE position = ?", lost.position)
        return way, statement_id(lost.statement)
    return way, None
