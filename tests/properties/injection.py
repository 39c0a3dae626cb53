"""A statement that its author did not sign for that place changes no verdict, and is listed as suspect."""

from audita_check.encoding import digest
from audita_check.record.entries import GOVERNANCE, Entry
from tests.properties import forgery
from tests.properties.forgery import sql
from tests.world.hearing import checked


def ignores_what_is_injected(trial, rng):
    if trial.verdict["suspect"]:
        return set()
    items = forgery.items_of(trial.path)
    first = next(n for n, item in enumerate(items) if item.chain != GOVERNANCE)
    places = sorted(rng.sample(range(first, len(items)), rng.choice([1, 1, 2])))
    made = {at: forgery.counterfeit(rng, items, at, trial) for at in places}
    route = rng.choice(["sealed", "stored", "offered"])
    if route == "sealed":
        for at in reversed(places):
            items.insert(at, made[at][1])
        entries, trust = forgery.seal(items, path := trial.scratch(), trial.trust)
        certificate, verdict = trial.audited(path, trust)
        evidence, planted = certificate["evidence"], [entries[at + n] for n, at in enumerate(places)]
        assert certificate["claim"] == trial.certificate["claim"], planted
        # A certificate speaks only of the entries that it carries.
        injected = {str(entry) for entry in planted if str(entry) in evidence["entries"]}
        start, end = evidence["range"]
        assert all(str(entry) in injected for entry in planted if start <= entry.position <= end)
    else:
        entries = forgery.entries_of(trial.path)
        injected = {str(_in_place_of(entries[at], item)) for at, (_, item) in made.items()}
        if rng.random() < 0.3:
            one, other = rng.sample(entries, 2)
            injected.add(str(one._replace(position=other.position, time=other.time)))
            made[None] = "reordered", None
        if route == "stored":
            _, verdict = trial.audited(_stored_with(trial, rng, entries, injected))
        else:
            evidence = trial.certificate["evidence"] | {"offered": sorted(injected)}
            verdict = checked(trial.certificate | {"evidence": evidence}, trial.trust)
        assert verdict | {"suspect": []} == trial.verdict
    assert sorted(each["digest"] for each in verdict["suspect"]) == sorted(map(digest, injected))
    return {route, *(sort for sort, _ in made.values())} if injected else set()


def _in_place_of(entry, item):
    statement, signature, *_ = item.submission
    return Entry(entry.position, item.time, entry.governance, item.chain, entry.link, entry.heads, signature, statement)


def _stored_with(trial, rng, entries, injected):
    """A copy of the record with some rows exchanged, and each text beside the log, after it, or in an entry's row."""
    path, rows = trial.copy(), {entry.position: str(entry) for entry in entries}
    carried = [p for p, text in rows.items() if text in trial.certificate["evidence"]["entries"]]
    one, other = rng.sample(carried, 2) if rng.random() < 0.3 else (0, 0)
    rows[one], rows[other] = rows[other], rows[one]
    for text in sorted(injected):
        way = rng.choice(["beside", "after", "in place"])
        if way == "in place":
            position = rng.choice(carried)
            rows[position], text = text, rows[position]
        if way == "beside":
            sql(path, "INSERT INTO offered VALUES (?)", text)
        else:
            rows[len(rows)] = text
    for position, text in rows.items():
        if position >= len(entries) or text != str(entries[position]):
            sql(path, "REPLACE INTO entries VALUES (?, ?)", position, text)
    return path
