"""The sequencer: it gives each admitted statement its position, time and links, and seals the tree."""

import secrets
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self

from audita_cert.common.addresses import is_database_url
from audita_cert.common.files import StrPath, write_text
from audita_cert.record.signing.journal import file_name, state_folder
from audita_cert.record.signing.keys import PrivateKey, file_of, new_trust, sign_checkpoint, trust_text
from audita_cert.record.signing.operator import Operator
from audita_cert.record.signing.protocol import (
    DEFAULT_GRACE,
    Attendant,
    Clock,
    Cursor,
    Party,
    Refused,
    Row,
    Standing,
    Submission,
    Verified,
    owed_roles,
)
from audita_cert.record.signing.statements import well_formed
from audita_cert.record.storage.base import Kept, Storage
from audita_cert.record.storage.open import new_storage, open_storage, unlock_to_add
from audita_cert.record.storage.sealed_log import own_trust, parse_entry
from audita_cert.record.storage.tree import Frontier, LostHash, SealedTree
from audita_cert.record.write.admission import admit, authenticate, private_parts
from audita_cert.record.write.attending import Present, Taken
from audita_cert.record.write.buffer import Tail
from audita_cert.record.write.heartbeats import Keeper, Rounds
from audita_cert.record.write.startup import Unusable, check_unsealed, extending_tree, stored_entry
from audita_check.encoding import Json, b64, canonical
from audita_check.errors import InputError, Rejected
from audita_check.record.entries import (
    ENTRY_FORMAT,
    GOVERNANCE,
    HEARTBEATS,
    OUTAGE,
    OUTAGES,
    SEAL,
    SEALS,
    Entry,
    chain_of,
    heads_digest,
    read_statement,
)
from audita_check.record.governance import DEFAULT_LATENCY, Governance, Revision
from audita_check.record.notes import SIGNER, NoteKey

INSTANCE = "instance"
"""Tells a record from an earlier one in the same place, whose agents' journals are not its own."""


class Placed(NamedTuple):
    entries: list[Entry]
    resent: int
    """How many of them the log held already."""


class Recorder:
    """Appends to a record. Any number of threads and processes may do so at once.

    `Recorder(path, key)` opens a record that exists, in a file or at a PostgreSQL URL.
    Times are nanoseconds since 1970.
    """

    _governed: Entry | None
    """The latest entry that `_governance` has taken in."""
    _last: str | None
    _size: int
    _tail: Tail

    def __init__(
        self, path: StrPath, key: PrivateKey, *, clock: Clock = time.time_ns, vault: StrPath | None = None
    ) -> None:
        self._open(open_storage(path, writable=True), key, clock, vault)
        self._beside = None if is_database_url(path) else Path(f"{Path(path).resolve()}.journals")

    def _open(self, store: Storage, key: PrivateKey, clock: Clock, vault: StrPath | None = None) -> None:
        self.clock, self._key, self._store = clock, key, store
        self._present = Present()
        self._keeper = Keeper(store, self._record_kept, self._present.ask_for_heartbeats)
        try:
            self.origin, self.trust = self._store.about("origin"), own_trust(self._store)
            if NoteKey(self.origin, SIGNER, key.public) not in self.trust.recorders:
                raise InputError("this is not the record's recorder key", "use the key that created it", store.where)
            unlock_to_add(store, vault, file_of(key))
            self._forget()
            with self._current():
                check_unsealed(self._store, self.origin, self.trust, self._size)
        except BaseException:
            self.close()
            raise

    @classmethod
    def create(
        cls,
        path: StrPath,
        origin: str,
        key: PrivateKey,
        operator: PrivateKey,
        *,
        clock: Clock = time.time_ns,
        grace: int = DEFAULT_GRACE,
        latency: int = DEFAULT_LATENCY,
        imported: Mapping[str, str] | None = None,
        witnesses: Sequence[NoteKey] = (),
        quorum: int = 0,
        vault: StrPath | None = None,
    ) -> Self:
        """Start a log named `origin` in a new place. The operator's key signs the first entry, and is not kept."""
        trust = new_trust(origin, [key.public], [operator.public], witnesses, quorum)
        with new_storage(path, origin, trust, vault, file_of(key)) as store:
            store.set_about(INSTANCE, secrets.token_hex(8))
            log = cls.__new__(cls)
            log._open(store, key, clock)
            Operator(log, operator, clock=clock).begin(grace, imported, latency)
        return cls(path, key, clock=clock, vault=vault)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Entries since the last `seal` stay stored, and stay unsealed."""
        self._store.close()

    def write_trust(self, path: StrPath) -> None:
        """Write a new trust file with the log's public keys."""
        write_text(Path(path), trust_text(self.trust), replace=False)

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Make the appends in a block one transaction. None of them is durable until the block ends well."""
        done: list[Taken] = []
        try:
            with self._store.transaction(), self._present.transaction(done):
                self._catch_up()
                size = self._size
                try:
                    yield
                    self._tail.write()
                except BaseException as error:
                    if self._size != size:
                        self._size, self._tail = -1, Tail(self._store, Frontier())  # So that it is loaded afresh.
                    if isinstance(error, LostHash):
                        raise Unusable(self._store, "a hash of its tree is lost") from None
                    raise
        except BaseException:
            self._present.undo(done)  # The commit itself failed.
            raise
        self._present.confirm(done)

    def append(self, *submissions: Submission) -> list[Entry]:
        """Store all of the submissions, or raise `Refused` and store none. A resent one gets the entry that it has."""
        return self.append_verified(submissions, {}).entries

    def append_verified(
        self, submissions: Sequence[Submission], verified: Verified, format: str = ENTRY_FORMAT
    ) -> Placed:
        """The same, for a server that has checked some of the signatures, and knows which entries its client reads."""
        entries, resent, reported = [], 0, None
        with self.batch():
            for submission in submissions:
                statement = well_formed(submission.statement)
                if entry := self._holding(statement, submission):
                    self._fill_in(statement, entry, submission)
                    resent += 1
                else:
                    entry = self._admit(statement, submission, verified, format)
                    reported = entry.time if self._is_report(statement) else reported
                self._present.note(statement.get("author"), entry)
                entries.append(entry)
            if reported is not None:
                self._keeper.note_report(reported)
                self._keeper.serve_round(self._now(), self._governance.grace)
        return Placed(entries, resent)

    def _admit(self, statement: Json, submission: Submission, verified: Verified, format: str = ENTRY_FORMAT) -> Entry:
        if statement["type"] in ("rotate", "revoke"):  # Its latest heartbeat could never be recorded afterwards.
            self._keeper.record(self._store.kept([statement["principal"]]))
        entry = self._next(chain_of(statement), submission.signature, submission.statement)
        if "format" not in statement:
            entry = entry._replace(format=format)
        self._take(entry, statement, admit(statement, entry, submission, self._governance, self._tail, verified))
        return entry

    def _holding(self, statement: Json, submission: Submission) -> Entry | None:
        """The entry that already holds a statement. R10 allows no second."""
        if "journal" in statement:
            entry = self._tail.holding(statement, submission.id)
        elif self._may_be_recorded(statement):
            self._tail.write()
            candidates = self._candidates(statement, submission.id)
            entry = next((each for each in candidates if each.statement == submission.statement), None)
        else:
            return None
        if entry and entry.signature != submission.signature:
            raise Refused("the log holds this statement under another signature", "resend it as it was signed")
        return entry

    def _may_be_recorded(self, statement: Json) -> bool:
        """For any but a party's format-2 statement. Their sequences have no gaps."""
        if "author" not in statement:
            return bool(statement["seq"] < self._governance.next_seq)
        return "seq" not in statement or statement["seq"] < self._tail.cursor(statement["author"]).seq

    def _fill_in(self, statement: Json, entry: Entry, submission: Submission) -> None:
        """A message that was recorded without its fields gets them. One that was shredded never does."""
        if submission.opening is None or statement.get("registry") not in self._governance.by_id:
            return
        self._tail.write()
        if self._store.opening(entry.position) is None and not self._store.is_shredded(entry.position):
            row = private_parts(statement, entry, submission, self._governance)
            self._store.put_opening(entry.position, submission.opening)
            self._store.put_private("annotations", [(entry.position, row.annotations)] if row.annotations else [])

    def _candidates(self, statement: Json, id: str) -> Iterator[Entry]:
        def at(position: int | None) -> Entry | None:
            return None if position is None else parse_entry(self._store.entry(position) or "")

        if statement["type"] == "message":
            yield from filter(None, map(at, self._store.with_id(id)))
        elif statement["type"] == "receipt":
            yield from filter(None, [at(self._store.receipt(statement["author"], statement["message"]))])
        else:  # Governance and replays have no index. R5 bounds how far back an author's statement can lie.
            earliest = int(statement["clock"]) - self._governance.grace if "author" in statement else 0
            entry = at(self._heads.get(chain_of(statement)))
            while entry and entry.time >= earliest:
                yield entry
                entry = at(entry.link) if (entry.link or 0) < entry.position else None

    # Heartbeats

    def attend(self, party: Party) -> Attendant:
        """Have an agent in this process sign a heartbeat at each seal, and at a report."""
        return self._present.attend(party)

    def journal_folder(self) -> Path:
        """Beside the record's file, or for a database among the user's own files."""
        identity = self._store.about(INSTANCE), b64(self.trust.operators[0].public)
        if self._beside is None:
            return state_folder(self.origin, self._store.where, *identity)
        return self._beside / file_name(self.origin, *identity)

    def offer(self, heartbeat: Submission) -> None:
        """Keep a party's heartbeat in place of its last. It enters the log if it is the first since a report."""
        if refusal := self.offer_all([heartbeat])[0]:
            raise refusal

    def offer_all(self, heartbeats: Sequence[Submission]) -> list[Refused | None]:
        """The same for many at once. It returns why each one was refused, if it was."""
        refusals: list[Refused | None] = []
        offered = []
        with self.batch():
            for heartbeat in heartbeats:
                try:
                    offered.append(self._to_keep(heartbeat))
                    refusals.append(None)
                except Refused as refusal:
                    refusals.append(refusal)
            if offered:
                self._keeper.keep(offered, self._now(), self._governance)
        return refusals

    def _to_keep(self, heartbeat: Submission) -> Kept:
        if (statement := well_formed(heartbeat.statement))["type"] != "heartbeat":
            raise Refused("only a heartbeat can be offered", "append any other statement")
        authenticate(statement, self._next(HEARTBEATS, heartbeat.signature, heartbeat.statement), self._governance, {})
        return Kept(statement["author"], heartbeat.statement, heartbeat.signature, int(statement["clock"]), -1)

    def _is_report(self, statement: Json) -> bool:
        """Under any revision: the rule that applies is the one from when the acts were done."""
        harms = (harm for revision in self._governance.revisions for harm in revision.registry.harms.values())
        return statement["type"] == "message" and any(harm.kind == statement["kind"] for harm in harms)

    def _record_kept(self, kept: Kept) -> None:
        """Its key or its revision may have changed since, and nothing in the storage is believed."""
        with suppress(Refused):
            statement, submission = well_formed(kept.statement), Submission(kept.statement, kept.signature)
            is_latest = statement["type"] == "heartbeat" and statement["seq"] >= self._tail.unused(kept.author)
            if is_latest and not self._holding(statement, submission):
                self._admit(statement, submission, {})

    # Seals

    def seal(self) -> str:
        """Add an entry that shows the time, then sign and store a checkpoint of the whole log, and return it."""
        with self.batch():
            self._keeper.serve_round(self._now(), self._governance.grace)
            self._present.ask_for_heartbeats()
            return self._mark(self._next(SEALS, "-", SEAL))

    def needs_seal(self, quiet: int) -> bool:
        """Whether a seal would cover a new entry, or end the grace after a report, or `quiet` ns of nothing."""
        with self._current():
            if self._size == 0 or self._heads.get(SEALS) != self._size - 1:
                return self._size > 0
            rounds = Rounds.load(self._store)
            if rounds.reported > rounds.served or self._time <= rounds.reported + self._governance.grace:
                return True
            return self._now() - self._time >= quiet

    def mark_outage(self) -> None:
        """Record, for whoever reads the log, that statements may have been held up. No finding depends on it."""
        with self.batch():
            if self._size:
                self._mark(self._next(OUTAGES, "-", OUTAGE))

    def watch_for_outages(self) -> None:
        """There is nothing to watch for: each party's own word shows what the log lacks."""

    def _mark(self, entry: Entry) -> str:
        """Nobody signs a mark, so it is never stored without a checkpoint that vouches for it."""
        self._add(entry, None, None)
        self._tail.write()
        self._store.put_checkpoint(note := sign_checkpoint(self.origin, self._size, self._tree().root, self._key))
        return note

    def revision(self) -> Revision | None:
        with self._current():
            return self._governance.revisions[-1] if self._governance.revisions else None

    def standing(self, principal: str | None) -> Standing:
        with self._current():
            governance = self._governance
            if principal is None:
                return Standing(Cursor(governance.next_seq, governance.prev))
            if (enrolled := governance.principals.get(principal)) is None:
                return Standing(Cursor())
            accepted = governance.by_id.get(next(reversed(enrolled.accepted), ""))
            revisions = [revision for revision in (accepted, *governance.revisions[-1:]) if revision]
            owed = {role for revision in revisions for role in owed_roles(revision, enrolled.roles)}
            holders = {
                role: [each.name for each in governance.roles.get(role, ()) if each.keys[-1][1]] for role in owed
            }
            cursor = self._tail.cursor(principal)
            unused = max(self._tail.unused(principal), 0 if enrolled.replayer else cursor.seq)
            standing = Standing(cursor, enrolled.enrolment, accepted, governance.operators, unused, enrolled.roles)
            return standing._replace(holders=holders, own_keys=tuple(enrolled.own_keys))

    def acknowledged(self, principal: str, id: str) -> bool:
        return self._store.acknowledged(principal, id)

    def entries(self, first: int, stop: int = 2**62) -> list[Row]:
        """One page of the stored entries from `first` up to `stop`, sealed or not. They are not verified."""
        return self._store.rows(first, stop)

    @contextmanager
    def inspect(self) -> Iterator[tuple[Storage, Governance]]:
        """The storage and the governance as they stand, for a server to answer from. Change no entry through them."""
        with self._current():
            yield self._store, self._governance

    @contextmanager
    def _current(self) -> Iterator[None]:
        with self._store.transaction(write=False):
            self._catch_up()
            yield

    def _now(self) -> int:
        if type(now := max(self.clock(), self._time)) is not int or now >= 2**63:
            raise InputError("the recorder's clock gives no usable time", "return whole nanoseconds since 1970")
        return now

    def _next(self, chain: str, signature: str, statement: str) -> Entry:
        now, heads = self._now(), self._heads
        digest = heads_digest(heads | {chain: self._size})
        return Entry(self._size, now, heads.get(GOVERNANCE), chain, heads.get(chain), digest, signature, statement)

    def _add(self, entry: Entry, statement: Json | None, opening: Json | None) -> None:
        self._take(entry, statement, Row(str(entry), None if opening is None else canonical(opening)))

    def _take(self, entry: Entry, statement: Json | None, row: Row) -> None:
        if entry.chain == GOVERNANCE:
            self._governed = entry
        self._heads[entry.chain], self._size, self._time = entry.position, entry.position + 1, entry.time
        self._last = row.entry
        self._tail.add(entry, statement, row)

    def _forget(self) -> None:
        self._governance = Governance(self.origin, self.trust)
        self._governed = None
        self._heads: dict[str, int] = {}
        self._size, self._time = 0, 0
        self._last = None
        self._tail = Tail(self._store, Frontier())

    def _catch_up(self) -> None:
        """Bring the state in memory into line with the file, after another writer's commit or a rollback."""
        store = self._store
        self._tail.write()
        if (size := store.size()) == self._size and store.entry(size - 1) == self._last:
            return
        if self._governed is not None and store.entry(self._governed.position) != str(self._governed):
            self._forget()
        try:
            self._load(size)
        except BaseException:
            self._forget()
            raise

    def _load(self, size: int) -> None:
        if size == 0:
            self._forget()
            return
        self._size, self._heads = size, self._store.heads(size - 1)
        try:
            tree = self._tree()
            last = stored_entry(self._store, size - 1, tree)
            if heads_digest(self._heads) != last.heads:
                raise Unusable(self._store, "its index of chains is wrong")
            self._time, self._last, self._tail = last.time, str(last), Tail(self._store, tree.frontier(size))
            unseen, position = [], self._heads.get(GOVERNANCE)
            while position is not None and (self._governed is None or position > self._governed.position):
                unseen.append(stored_entry(self._store, position, tree))
                position = unseen[-1].governance
            for entry in reversed(unseen):
                statement = read_statement(entry.statement)
                self._governance.check_signature(statement, entry.statement, entry.signature)
                self._governance.apply(statement, entry)
                self._governed = entry
        except LostHash:
            raise Unusable(self._store, "a hash of its tree is lost") from None
        except Rejected as fault:
            raise Unusable(self._store, fault.reason) from None

    def _tree(self) -> SealedTree:
        return extending_tree(self._store, self.origin, self.trust, self._size)
