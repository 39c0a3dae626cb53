"""What dishonest parties can make: statements that no client would sign, and logs that no recorder would seal."""

import json
import sqlite3
from contextlib import closing
from typing import NamedTuple

from audita_cert.record.signing.keys import PrivateKey, sign_checkpoint, trust_text
from audita_cert.record.signing.protocol import Submission
from audita_cert.record.signing.statements import sign
from audita_cert.record.storage.sqlite import Store
from audita_cert.record.storage.tree import fold
from audita_check.encoding import b64
from audita_check.record.entries import GOVERNANCE, Entry, heads_digest, read_entry
from audita_check.record.notes import SIGNER, NoteKey
from audita_check.record.trust import Trust
from tests.world.plot import REPORTER

RECORDER, STRANGER = PrivateKey(), PrivateKey()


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
        Item(e.time, e.chain, Submission(e.statement, e.signature, openings.get(e.position)), not e.is_mark)
        for e in entries_of(path)
    ]


def seal(items, path, trust, recorder=RECORDER):
    """Write a record that holds whatever it is given. Return its entries, and a trust that names its recorder."""
    origin, heads, entries = trust.operators[0].name, {}, []
    trust = Trust((NoteKey(origin, SIGNER, recorder.public),), trust.operators)
    path.touch()
    with closing(Store(path, writable=True, new=True)) as store, store.transaction():
        store.set_about("origin", origin)
        store.set_about("trust", trust_text(trust))
        for position, (time, chain, (statement, signature, opening, *_), indexed) in enumerate(items):
            links = heads.get(GOVERNANCE), chain, heads.get(chain)
            heads[chain] = position
            entries.append(Entry(position, time, *links, heads_digest(heads), signature, statement))
            store.append(entries[-1], json.loads(statement) if indexed else None, opening)
        store.put_checkpoint(sign_checkpoint(origin, len(items), fold(store.hash, 0, len(items)), recorder))
    return entries, trust


def counterfeit(rng, items, at, trial):
    """Something that must not count, to go in just before `items[at]`. Return what sort it is, and the item."""
    statements = [(n, item, json.loads(item.submission.statement)) for n, item in enumerate(items) if item.indexed]
    earlier = [each for each in statements if each[0] < at]
    # One that is modelled on the next true statement is in sequence, so that only its own fault can give it away.
    _, model, statement = next((s for s in statements if s[0] >= at and "kind" in s[2]), None) or rng.choice(earlier)
    author, opening = statement.get("author", "operator"), model.submission.opening
    statement = statement | {"clock": str(int(statement["clock"]) + 1)}
    party = trial.incident.world.parties.get(author) if trial.live else None
    sort = rng.choice(["forged", "altered", "governance", "replayed", "junk", *["cross-log"] * bool(party)])
    if sort == "replayed":
        _, model, _ = rng.choice([each for each in earlier if "kind" in each[2]] * 3 + earlier)
        submission = model.submission
    elif sort == "altered":
        submission = sign(statement, STRANGER, opening)._replace(signature=model.submission.signature)
    elif sort == "governance":
        last = [each for each in earlier if "author" not in each[2]][-1]
        order = {"type": "revoke", "log": statement["log"], "clock": statement["clock"], "principal": author}
        order |= {"seq": last[2]["seq"] + 1, "prev": last[1].submission.id}
        model, submission = (
            last[1],
            sign(order, rng.choice([STRANGER, RECORDER, trial.incident.world.parties[REPORTER].key])),
        )
    elif sort == "cross-log":
        submission = sign(statement | {"log": "plant.example/line-4"}, party.key, opening)
    elif sort == "junk":
        submission = Submission(rng.choice(["{}", "[", '{"type":"message"}', "\x1b[2J culpable"]), b64(bytes(64)))
    else:
        sort, submission = "forged", sign(statement, rng.choice([STRANGER, RECORDER]), opening)
    time = rng.choice([items[at - 1].time, items[at].time, (items[at - 1].time + items[at].time) // 2])
    return sort, Item(time, model.chain, submission, False)
