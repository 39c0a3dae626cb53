"""Logs for tests: an honest one on a clock that the test moves, a dishonest recorder, and edits to a stored file."""

import json
import sqlite3
from contextlib import closing, contextmanager
from functools import cache

from audita_cert import Agent, Operator, PrivateKey, Record, Recorder
from audita_cert.common.values import parse_time
from audita_cert.record.signing.keys import sign_checkpoint
from audita_cert.record.signing.protocol import Submission
from audita_cert.record.signing.statements import sign
from audita_cert.record.storage.sqlite import Store
from audita_cert.record.storage.tree import fold
from audita_check.encoding import SECOND
from audita_check.errors import Rejected
from audita_check.record.entries import (
    GOVERNANCE,
    SEAL,
    SEALS,
    Entry,
    chain_of,
    heads_digest,
    read_entry,
    read_statement,
)
from audita_check.record.excerpt import open_evidence
from audita_dsl import compile_registry
from tests.support import EXAMPLES

START = parse_time("2026-03-02T10:00:00Z")
EVENT_FILES = sorted(path for name in ("cell", "warehouse") for path in (EXAMPLES / name).glob("*.jsonl"))
STAFF = {
    "dispatch": "dispatcher",
    "planner-a": "planner",
    "planner-b": "planner",
    "supervisor": "supervisor",
    "amr-7": "robot",
    "scanner": "sensor",
}


@cache
def warehouse():
    path = EXAMPLES / "warehouse" / "warehouse.duty"
    return compile_registry(path.read_text(encoding="utf-8"), str(path))


class Clock:
    """Stands still until the test sets or advances it."""

    def __init__(self, now=START):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += round(seconds * SECOND)


class World:
    """A live log in which each principal has its own key and has accepted the registry. `world[name]` is its agent.

    Everyone reads `world.clock`; for skew, set an agent's `clock` to another callable.
    """

    def __init__(self, path, registry=None, staff=STAFF, *, origin="test.example/log", **options):
        self.path, self.clock = path, Clock()
        self.recorder_key, self.operator_key = PrivateKey(), PrivateKey()
        self.log = Recorder.create(path, origin, self.recorder_key, self.operator_key, clock=self.clock, **options)
        self.trust = self.log.trust
        self.operator = Operator(self.log, self.operator_key, clock=self.clock)
        self.agents = {}
        with self.log.batch():
            self.revision = self.operator.revise(registry or warehouse())
            for name, roles in staff.items():
                self.join(name, roles)

    def __getitem__(self, name):
        return self.agents[name]

    def join(self, name, roles):
        key = PrivateKey()
        self.operator.enroll(name, roles, key.public)
        self.agents[name] = Agent(self.log, name, key, clock=self.clock)
        self.agents[name].accept(self.revision)
        return self.agents[name]

    def forger(self, path=None):
        """The same recorder turned dishonest, on this file or on a copy of it."""
        return Forger(path or self.path, self.recorder_key, self.clock)

    def evidence(self, path=None):
        """What the checker makes of the whole sealed log."""
        with Record(path or self.path) as record:
            return open_evidence(record.excerpt(0, record.size - 1), self.trust)


def altered(submission, key, **members):
    """The submission with some members of its statement changed, signed with any key."""
    return sign(json.loads(submission.statement) | members, key, submission.opening)


class Forger:
    """A recorder that checks nothing. Do not go on using the honest one on the same file afterwards."""

    def __init__(self, path, key, clock):
        self.path, self.key, self.clock, self._store = path, key, clock, None

    @contextmanager
    def at_work(self):
        """All that it does in the block is one transaction, which does not wait for the disk."""
        if self._store:
            yield self._store
            return
        with Store(self.path, writable=True) as self._store:
            self._store.run("PRAGMA synchronous = OFF")
            try:
                with self._store.transaction():
                    yield self._store
            finally:
                self._store = None

    def record(self, submissions):
        """Append them, and seal."""
        with self.at_work():
            for submission in submissions:
                self.append(submission)
            self.seal()

    def append(self, submission, **lies):
        """Store any submission as the next entry. `lies` replace parts of the `Entry`: time, link, heads, chain..."""
        try:
            statement = read_statement(submission.statement)
        except Rejected:
            statement = None
        with self.at_work() as store:
            position = store.size()
            heads = store.heads(position)
            chain = lies.pop("chain", chain_of(statement) if statement else "malformed")
            digest = heads_digest(heads | {chain: position})
            parts = heads.get(GOVERNANCE), chain, heads.get(chain), digest, submission.signature, submission.statement
            entry = Entry(position, self.clock(), *parts)._replace(**lies)
            store.append(entry, statement, submission.opening)
        return entry

    def seal(self):
        with self.at_work() as store:
            size = self.append(Submission(SEAL, "-"), chain=SEALS).position + 1
            note = sign_checkpoint(store.about("origin"), size, fold(store.hash, 0, size), self.key)
            store.put_checkpoint(note)
        return note


class Editor:
    """Whoever stores the file: it holds no key, and can change any row."""

    def __init__(self, path):
        self.path = path

    def sql(self, statement, *values, secure_delete=True):
        with closing(sqlite3.connect(self.path)) as db, db:
            db.execute("PRAGMA synchronous = OFF")
            db.execute(f"PRAGMA secure_delete = {secure_delete}")
            return db.execute(statement, values).fetchall()

    def entry(self, position):
        return read_entry(self.sql("SELECT entry FROM entries WHERE position = ?", position)[0][0])

    def delete(self, position, *, indexes=True):
        """Remove an entry and its fields. The tree's hashes stay."""
        for table in ("entries", "openings", *(("chains", "messages") if indexes else ())):
            self.sql(f"DELETE FROM {table} WHERE position = ?", position)

    def delete_fields(self, position):
        self.sql("DELETE FROM openings WHERE position = ?", position)

    def edit_field(self, position, name, value):
        opening = json.loads(self.sql("SELECT opening FROM openings WHERE position = ?", position)[0][0])
        opening[name][1] = value
        self.sql("UPDATE openings SET opening = ? WHERE position = ?", json.dumps(opening), position)

    def overwrite(self, position, item):
        self.sql("REPLACE INTO entries VALUES (?, ?)", position, str(item))

    def swap(self, one, other):
        first, second = self.entry(one), self.entry(other)
        self.overwrite(one, second)
        self.overwrite(other, first)

    def inject(self, item):
        """Add an entry, or any text, in a new row after the last."""
        self.sql("INSERT INTO entries (entry) VALUES (?)", str(item))

    def cut(self, size, *, checkpoints=True):
        """Leave the first `size` entries, and with `checkpoints`, no trace of the rest."""
        for table in ("entries", "openings", "chains", "messages"):
            self.sql(f"DELETE FROM {table} WHERE position >= ?", size)
        self.sql("DELETE FROM hashes WHERE stop > ?", size)
        for (note,) in self.sql("SELECT note FROM checkpoints") if checkpoints else ():
            if int(note.split("\n")[1]) > size:
                self.sql("DELETE FROM checkpoints WHERE note = ?", note)


ACCIDENT_SIZE = 30


def accident(world):
    """A robot is driven into an occupied zone. Seals the log, and returns the messages by name.

    The report is entry 22. A heartbeat from each party follows it, and then the seal.
    """
    sent = {}

    def send(name, author, kind, fields, to=(), cites=()):
        world.clock.advance(0.25)
        sent[name] = world[author].send(kind, {"zone": "A"} | fields, to=to, cites=[sent[c] for c in cites], name=name)

    with world.log.batch():
        send("order", "dispatch", "order", {"limit": 1}, ["planner-a", "planner-b"])
        send("drive", "planner-a", "drive", {"speed": 1}, "amr-7", ["order"])
        send("motion", "amr-7", "motion", {"speed": 1}, cites=["drive"])
        send("person", "scanner", "presence", {"occupied": True}, "supervisor")
        world["supervisor"].acknowledge(sent["person"])
        world.clock.advance(1)
        send("contact", "scanner", "contact", {}, cites=["motion"])
        world.log.seal()
    return sent
