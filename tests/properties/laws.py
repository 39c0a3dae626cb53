"""What must hold of verdicts. Each law tries one case, and returns tags that say what it was: none if it had none."""

import copy
import json
from dataclasses import replace
from fractions import Fraction

from audita_cert import InputError, NotProvable
from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.evidence import Request
from audita_cert.record.storage.sqlite import Store
from audita_check.encoding import canonical, digest
from audita_check.record.entries import GOVERNANCE, Entry, field_digest
from tests.properties import forgery, product, stories
from tests.properties.conduct import Conduct, Span
from tests.properties.forgery import sql
from tests.properties.incidents import RECORDER, Message, Receipt
from tests.properties.trial import Trial

ILL_TYPED = [None, "false", "0.10", "1e9", 0, 1, True, False, [], ["A"], {"A": "A"}]


def agrees_with_the_oracle(trial, rng):
    if (expected := trial.expected) is None:
        return set()
    found, status = trial.whole.findings, trial.whole.verdict["status"]
    wanted = copy.deepcopy(expected.principals)
    for name in expected.may_abstain:
        if found[name]["finding"] == "undetermined":
            wanted[name]["finding"] = "undetermined"
    assert found == wanted
    # The oracle also asks questions that make no difference, so it may have several completions where there is one.
    allowed = ["explained"] if len(expected.completions) == 1 else ["explained", "open"]
    assert status in (
        ["incomplete"] if expected.span.too_soon else ["unexplained"] if expected.unexplained else allowed
    )
    assert trial.whole.verdict["imported"] == (not trial.incident.live)
    return {"live" if trial.incident.live else "imported", status, *(each["finding"] for each in found.values())}


def never_accuses_the_dutiful(trial, rng):
    """Once on the trial's incident, if its clocks differ. Otherwise on a fresh one in the worst weather, where the
    others may also sign ill-typed fields, with the recorder's help, and the auditor picks the report and withholds.
    In half of those the operator also upsets things."""
    incident = trial.incident
    if incident.dutiful and "dutiful" not in trial.notes and any(len(set(e.times)) > 1 for e in incident.events):
        trial.notes["dutiful"] = True
        return _unaccused(incident, trial.whole.findings, []) | {"shared incident"}
    if (incident := _stormy(rng)) is None:
        return set()
    tags, ill_will = {"fresh incident", *(upset.type for upset in incident.upsets)}, rng.choice([0, 0.2])

    def spoil(message, fields):
        if message.author in incident.dutiful or not fields or rng.random() >= ill_will:
            return fields
        name, value = rng.choice(sorted(fields)), rng.choice(ILL_TYPED)
        if type(value) is type(message[name]) and type(value) is not int:
            tags.add("absent field")
            return {other: fields[other] for other in fields if other != name}
        tags.add("ill-typed field")
        return fields | {name: value}

    if not incident.dutiful:
        return set()
    forgery.seal(forgery.signed_by_hand(incident, rng, spoil), path := trial.scratch())
    incident.report = rng.choice([message for message in incident.messages if message.kind in incident.rules.harms])
    share = rng.choice([0, 0, 0.1, 0.4])
    withheld = [message.id for message in incident.messages if rng.random() < share]
    audited = product.audited(path, forgery.TRUST, incident, withheld)
    assert audited.verdict["suspect"] == [], incident
    return tags | _unaccused(incident, audited.findings, withheld)


def _stormy(rng):
    """Of a few incidents, the first in which a dutiful party is in breach on one clock, or but for an upset."""
    weather = rng.choice([3, 4])
    for _ in range(3):
        incident = stories.incident(rng.getrandbits(48), weather)
        if incident and any(Conduct(Span(incident), name).breaches() for name in incident.dutiful):
            break
    return incident


def _unaccused(incident, found, withheld):
    dutiful = incident.dutiful & found.keys()
    assert incident.dutiful - dutiful <= {upset.principal for upset in incident.upsets if upset.type == "enrol"}
    for name in dutiful:
        assert found[name]["finding"] in ("compliant", "undetermined"), (name, withheld, incident)
        assert found[name]["breaches"] == [], (name, withheld, incident)
    tags = {"withheld"} if withheld else set()
    tags |= {"dutiful and involved" for name in dutiful if found[name]["involvement"][1] != "0"}
    return tags | {"another is culpable" for each in found.values() if each["finding"] == "culpable"}


def ignores_what_is_injected(trial, rng):
    before, items, live = trial.whole, forgery.items_of(trial.path), trial.incident.live
    first = next(n for n, item in enumerate(items) if item.chain != GOVERNANCE)
    places = sorted(rng.sample(range(first, len(items)), rng.choice([1, 1, 2, 3])))
    made = {at: forgery.counterfeit(rng, items, at, live, trial.auditor.analysis.window[0]) for at in places}
    route = rng.choice(["sealed", "stored", "offered"])
    assert before.verdict["suspect"] == []
    if route == "sealed":
        for at in reversed(places):
            items.insert(at, made[at][1])
        entries, trust = forgery.seal(items, path := trial.scratch(), trial.trust)
        after = product.audited(path, trust, trial.incident)
        evidence, planted = after.certificate["evidence"], [entries[at + n] for n, at in enumerate(places)]
        assert after.certificate["claim"] == before.certificate["claim"], planted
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
            after = product.audited(_stored_with(trial, rng, entries, injected), trial.trust, trial.incident)
        else:
            evidence = before.certificate["evidence"] | {"offered": sorted(injected)}
            after = product.checked(before.certificate | {"evidence": evidence}, trial.trust)
        assert after.verdict | {"suspect": []} == before.verdict
    assert sorted(each["digest"] for each in after.verdict["suspect"]) == sorted(map(digest, injected))
    return {route, *(sort for sort, _ in made.values())} if injected else set()


def _in_place_of(entry, item):
    statement, signature, *_ = item.submission
    return Entry(entry.position, item.time, entry.governance, item.chain, entry.link, entry.heads, signature, statement)


def _stored_with(trial, rng, entries, injected):
    """A copy of the record with some rows exchanged, and each text beside the log, after it, or in an entry's row."""
    path, rows = trial.copy(), {entry.position: str(entry) for entry in entries}
    carried = [p for p, text in rows.items() if text in trial.whole.certificate["evidence"]["entries"]]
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


def assert_no_stronger(after, before):
    """Less evidence, or a worse proof, may only widen an interval, drop a breach or leave a finding undetermined."""
    for name, now in after.items():
        was = before[name]
        for part in ("involvement", "by_party"):
            (low, high), (old_low, old_high) = (map(Fraction, each[part]) for each in (now, was))
            assert low <= old_low and old_high <= high, (name, was, now)
        assert set(now["breaches"]) <= set(was["breaches"]), (name, was, now)
        assert now["finding"] in (was["finding"], "undetermined"), (name, was, now)


def only_widens_on_deletion(trial, rng):
    """Each case on one trial deletes more than the last, until nothing is left to lose."""
    whole, incident = trial.whole.findings, trial.incident
    if incident.live and rng.random() < 0.15:
        return _cut_short(trial, rng)
    path, withheld, before = trial.notes.pop("deleted", None) or (trial.copy(), [], whole)
    openings = sql(path, "SELECT * FROM openings WHERE opening != '{}'")
    way = rng.choice(["withheld", "withheld", "shredded", "one field", "one field", "entry"]) if openings else "entry"
    if way == "withheld":
        withheld += [message.id for message in rng.sample(incident.messages, rng.choice([1, 1, 2]))]
    elif way == "shredded":
        store = Store(path, writable=True)
        store.shred(rng.choice(openings)[0])
        store.close()
    elif way == "one field":
        position, text = rng.choice(openings)
        opening = json.loads(text)
        if type(opening[name := rng.choice(sorted(opening))]) is list:
            opening[name] = field_digest(name, *opening[name])
        sql(path, "REPLACE INTO openings VALUES (?, ?)", position, canonical(opening))
    else:
        lost = rng.choice([entry for entry in forgery.entries_of(path) if entry.chain != GOVERNANCE])
        sql(path, "DELETE FROM entries WHERE position = ?", lost.position)
    try:
        auditor = Auditor(path, Request(incident.report.id, withhold=withheld))
    except InputError:
        named = [canonical(name) for name in (incident.report.id, *withheld)]
        assert way == "entry" and any(f'"name":{name}' in lost.statement for name in named)
        return set()
    after = product.checked(auditor.attribution().certificate, trial.trust)
    found = after.findings
    assert found.keys() == whole.keys()
    assert_no_stronger(found, before)
    assert_no_stronger(found, trial.expected.principals if trial.expected else whole)
    tags = {way, after.verdict["status"], "as before" if found == before else "widened"}
    for name in (name for name in whole if whole[name]["finding"] == "culpable"):
        try:
            cleared = auditor.exoneration(name)
        except NotProvable:
            tags.add(f"culprit is {found[name]['finding']}")
        else:
            raise AssertionError(f"{name} is culpable, and was cleared: {cleared.verdict}")
    if after.verdict["status"] != "incomplete":
        trial.notes["deleted"] = path, withheld, found
    return tags | ({"second deletion"} if before is not whole else set())


def _cut_short(trial, rng):
    """The auditor shows an earlier checkpoint, from any time since the report."""
    incident = trial.incident
    since = incident.events[incident.events.index(incident.report) :]
    last = rng.choice([event for event in since if event.times[RECORDER] <= since[0].times[RECORDER] + incident.grace])
    events = incident.events[: incident.events.index(last) + 1]
    short = Trial(replace(incident, events=events, ends=last.times[RECORDER])).whole
    assert_no_stronger(short.findings, trial.whole.findings)
    return {"cut short", short.verdict["status"], "as before" if short.findings == trial.whole.findings else "widened"}


def _monotone(completion):
    """No flip can add to the harm: nothing that prevents it hangs on a producer, and nothing unsent feeds it."""
    guards = [v for v in completion.variables if v.message and v.message.kind in completion.span.rules.safeguards]
    if any(v.sort == "producer" or (v.sort == "safeguard" and v.reads) for v in guards):
        return False
    return completion.span.harm.name != "fumes" or all(v.sort == "safeguard" for v in guards)


def keeps_grades_on_splitting(trial, rng):
    if not trial.expected or trial.expected.unexplained or len(trial.expected.completions) > 1:
        return set()
    (completion,), rules = trial.expected.completions, trial.incident.rules
    # The harm rule would read the chunks of a motion as so many motions, and not as parts of one.
    parts = [
        v for v in completion.variables if v.sort == "producer" and v.message.kind not in completion.span.harm.reads
    ]
    if not parts or not _monotone(completion):
        return set()
    variable = rng.choice(parts)
    incident, message = copy.deepcopy((trial.incident, variable.message), {id(rules): rules})
    chunks = [replace(message, id=f"{message.id}/{n}", to=()) for n in range(rng.choice([1, 1, 2, 4]))]
    special = {kind for _, kind in rules.needs} | {duty.trigger for duty in rules.obligations}
    way = "chained" if message.kind in special else rng.choice(["chained", "side by side", "side by side"])
    events = []
    for event in incident.events:
        events += [*chunks, event] if event is message else [event]
        if way == "side by side" and isinstance(event, Receipt) and event.message is message:
            events += [replace(event, message=chunk) for chunk in chunks]
        if isinstance(event, Message) and (event is message if way == "chained" else message in event.cites):
            event.cites += tuple(chunks)
    incident.events = events
    forgery.seal(forgery.signed_by_hand(incident, rng), path := trial.scratch())
    split = product.audited(path, forgery.TRUST, incident)
    assert split.findings == trial.whole.findings, incident
    return {way, "of a cause" if any(variable in cause for cause in completion.causes) else "of no cause"} | {
        "shared grade" for each in split.findings.values() if "/" in each["involvement"][0]
    }
