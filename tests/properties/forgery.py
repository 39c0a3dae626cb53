"""What dishonest parties can make: statements that no client would sign, and logs that no recorder would seal."""

import heapq
import json
import sqlite3
from contextlib import closing
from decimal import Decimal
from typing import NamedTuple

from audita_cert.record.signing.keys import sign_checkpoint, trust_text
from audita_cert.record.signing.protocol import Submission
from audita_cert.record.signing.statements import sign
from audita_cert.record.storage.sqlite import Store
from audita_cert.record.storage.tree import fold
from audita_check.encoding import b64
from audita_check.record.entries import GOVERNANCE, SEAL, SEALS, Entry, commitment, heads_digest, read_entry
from audita_check.record.notes import SIGNER, NoteKey
from audita_check.record.trust import Trust
from tests.properties.incidents import RECORDER, SIGNED, Message, Upset
from tests.properties.product import MILLISECOND, ORIGIN, key, nanoseconds, registry

TRUST = Trust(*((NoteKey(ORIGIN, SIGNER, key(name).public),) for name in ("recorder", "operator")))


class Item(NamedTuple):
    """An entry that has no position yet."""

    time: int
    chain: str
    submission: Submission
    indexed: bool = True


def sql(path, statement, *values):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        return db.execute(statement, values).fetchall()


def entries_of(path):
    return [read_entry(text) for (text,) in sql(path, "SELECT entry FROM entries ORDER BY position")]


def items_of(path):
    openings = {position: json.loads(text) for position, text in sql(path, "SELECT * FROM openings")}
    return [
        Item(e.time, e.chain, Submission(e.statement, e.signature, openings.get(e.position)), e.chain != SEALS)
        for e in entries_of(path)
    ]


def seal(items, path, trust=TRUST):
    """Write a record that holds whatever it is given. Return its entries, and a trust that names our recorder."""
    origin, heads, entries = trust.operators[0].name, {}, []
    trust = Trust((NoteKey(origin, SIGNER, key("recorder").public),), trust.operators)
    path.touch()
    with closing(Store(path, writable=True, new=True)) as store, store.transaction():
        store.set_about("origin", origin)
        store.set_about("trust", trust_text(trust))
        for position, (time, chain, (statement, signature, opening, *_), indexed) in enumerate(items):
            links = heads.get(GOVERNANCE), chain, heads.get(chain)
            heads[chain] = position
            entries.append(Entry(position, time, *links, heads_digest(heads), signature, statement))
            store.append(entries[-1], json.loads(statement) if indexed else None, opening)
        store.put_checkpoint(sign_checkpoint(origin, len(items), fold(store.hash, 0, len(items)), key("recorder")))
    return entries, trust


def signed_by_hand(incident, rng, spoil=lambda message, fields: fields):
    """The log of an incident, signed without the client. `spoil(message, fields)` may change what is signed."""
    items, latest, ids, keys, enrolments = [], {}, {}, {}, {}

    def add(signer, type, times, opening=None, **members):
        statement = {"type": type, "log": ORIGIN, "clock": str(nanoseconds(times[SIGNED])), **members}
        if type != "accept":
            statement["seq"], statement["prev"] = latest.get(signer, (0, None))
        submission = sign(statement, key(keys.get(signer, signer)), opening)
        if type != "accept":
            latest[signer] = statement["seq"] + 1, submission.id
        items.append(Item(nanoseconds(times[RECORDER]), members.get("kind", GOVERNANCE), submission))
        return submission.id

    def govern(type, name, times):
        if type == "registry":
            ids["revision"] = add("operator", type, times, registry=registry(incident.rules))
        elif type == "accept":
            add(name, type, times, author=name, enrolment=enrolments[name], registry=ids["revision"])
        elif type == "revoke":
            add("operator", type, times, principal=name)
        elif type == "rotate":
            keys[name] = f"{name} anew"
            add("operator", type, times, principal=name, key=b64(key(keys[name]).public))
        else:
            roles, public = [incident.roles[name]], b64(key(name).public)
            enrolments[name] = add("operator", type, times, principal=name, roles=roles, key=public)

    outset = incident.begins, incident.begins
    add("operator", "genesis", outset, grace=str(incident.grace * MILLISECOND), imported=None)
    govern("registry", None, outset)
    late = {upset.principal for upset in incident.upsets if upset.type == "enrol"}
    for name in (name for name in incident.roles if name not in late):
        govern("enrol", name, outset)
        govern("accept", name, outset)
    for event in heapq.merge(incident.upsets, incident.events, key=lambda event: event.times[RECORDER]):
        if isinstance(event, Upset):
            govern(event.type, event.principal, event.times)
            continue
        header = {"author": event.author, "registry": ids["revision"]}
        if not isinstance(event, Message):
            add(event.author, "receipt", event.times, message=ids[event.message], kind=event.message.kind, **header)
            continue
        fields = {name: str(value) if type(value) in (int, Decimal) else value for name, value in event.fields.items()}
        opening = {name: [b64(rng.randbytes(16)), value] for name, value in spoil(event, fields).items()}
        header |= {"kind": event.kind, "name": event.id, "to": list(event.to), "inferred": False, "pins": {}}
        header |= {"cites": [ids[cited] for cited in event.cites], "fields": commitment(opening)}
        ids[event] = add(event.author, "message", event.times, opening, **header)
    return [*items, Item(nanoseconds(incident.ends), SEALS, Submission(SEAL, "-"), False)]


def counterfeit(rng, items, at, live, start):
    """Something that must not count, to go in just before `items[at]`. Return what sort it is, and the item.

    Only an author's own key can make one that is out of order, and that shows only beside a statement from `start` on.
    """
    statements = [(n, item, json.loads(item.submission.statement)) for n, item in enumerate(items) if item.indexed]
    earlier = [each for each in statements if each[0] < at]
    # One that is modelled on the next true statement is in sequence, so that only its own fault can give it away.
    _, model, statement = next((s for s in statements if s[0] >= at and "kind" in s[2]), None) or rng.choice(earlier)
    author, opening = statement.get("author", "operator"), model.submission.opening
    statement = statement | {"clock": str(int(statement["clock"]) + 1)}
    spoken = [s for _, item, s in earlier if s.get("author") == author and "kind" in s and item.time >= start]
    sort = rng.choice(["forged", "altered", "governance", "replayed", "junk", *["cross-log", "reordered"] * live])
    if sort == "replayed":
        _, model, _ = rng.choice([each for each in earlier if "kind" in each[2]] * 3 + earlier)
        submission = model.submission
    elif sort == "altered":
        submission = sign(statement, key("stranger"), opening)._replace(signature=model.submission.signature)
    elif sort == "governance":
        last = [each for each in earlier if "author" not in each[2]][-1]
        order = {"type": "revoke", "log": statement["log"], "clock": statement["clock"], "principal": author}
        order |= {"seq": last[2]["seq"] + 1, "prev": last[1].submission.id}
        model, submission = last[1], sign(order, key(rng.choice(["stranger", "recorder", "sensor-1"])))
    elif sort == "cross-log":
        submission = sign(statement | {"log": "plant.example/line-4"}, key(author), opening)
    elif sort == "reordered" and spoken and "kind" in statement:
        stale = rng.choice(spoken)
        submission = sign(statement | {"seq": stale["seq"], "prev": stale["prev"]}, key(author), opening)
    elif sort == "junk":
        submission = Submission(rng.choice(["{}", "[", '{"type":"message"}', "\x1b[2J culpable"]), b64(bytes(64)))
    else:
        sort, submission = "forged", sign(statement, key(rng.choice(["stranger", "recorder"])), opening)
    time = rng.choice([items[at - 1].time, items[at].time, (items[at - 1].time + items[at].time) // 2])
    return sort, Item(time, model.chain, submission, False)
