"""The sequencer: it gives each admitted statement its position, time and links, and seals the tree."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from audita_cert.common.files import StrPath, write_text
from audita_cert.record.signing.keys import PrivateKey, file_of, new_trust, sign_checkpoint, trust_text
from audita_cert.record.signing.protocol import DEFAULT_GRACE, Clock, Row, Standing, Submission, Verified
from audita_cert.record.signing.signers import Operator
from audita_cert.record.storage.base import Storage
from audita_cert.record.storage.open import new_storage, open_storage, unlock_to_add
from audita_cert.record.storage.sealed_log import own_trust, parse_entry
from audita_cert.record.storage.tree import Frontier, LostHash, SealedTree
from audita_cert.record.write.admission import admit, read_submission
from audita_cert.record.write.buffer import Tail
from audita_cert.record.write.outages import tolerance
from audita_cert.record.write.startup import Unusable, check_unsealed, extending_tree, stored_entry
from audita_check.encoding import Json, canonical
from audita_check.errors import InputError, Rejected
from audita_check.record.entries import (
    GOVERNANCE,
    OUTAGE,
    OUTAGES,
    SEAL,
    SEALS,
    Entry,
    chain_of,
    heads_digest,
    read_statement,
)
from audita_check.record.governance import Governance, Revision
from audita_check.record.notes import SIGNER, NoteKey
from audita_check.record.order import Cursor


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

    def _open(self, store: Storage, key: PrivateKey, clock: Clock, vault: StrPath | None = None) -> None:
        self.clock, self._key, self._store = clock, key, store
        self._timed = False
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
        imported: Mapping[str, str] | None = None,
        witnesses: Sequence[NoteKey] = (),
        quorum: int = 0,
        vault: StrPath | None = None,
    ) -> Self:
        """Start a log named `origin` in a new place. The operator's key signs the first entry, and is not kept."""
        trust = new_trust(origin, [key.public], [operator.public], witnesses, quorum)
        with new_storage(path, origin, trust, vault, file_of(key)) as store:
            log = cls.__new__(cls)
            log._open(store, key, clock)
            Operator(log, operator, clock=clock).begin(grace, imported)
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
        with self._store.transaction():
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

    def append(self, *submissions: Submission) -> list[Entry]:
        """Store all of the submissions, or raise `Refused` and store none."""
        return self.append_verified(submissions, {})

    def append_verified(self, submissions: Sequence[Submission], verified: Verified) -> list[Entry]:
        """The same, for a server that has checked some of the signatures ahead of time."""
        entries = []
        with self.batch():
            for submission in submissions:
                statement = read_submission(submission)
                entry = self._next(chain_of(statement), submission.signature, submission.statement)
                row = admit(statement, entry, submission, self._governance, self._tail, verified)
                self._take(entry, statement, row)
                entries.append(entry)
        return entries

    def recorded(self, *submissions: Submission) -> list[Entry]:
        """The entries that already hold these signed statements, up to the first that the log lacks."""
        entries: list[Entry] = []
        with self._current():
            for submission in submissions:
                candidates = self._candidates(read_submission(submission), submission.id)
                same = (submission.signature, submission.statement)
                if (
                    entry := next((each for each in candidates if (each.signature, each.statement) == same), None)
                ) is None:
                    break
                entries.append(entry)
        return entries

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

    def seal(self) -> str:
        """Add an entry that shows the time, then sign and store a checkpoint of the whole log, and return it."""
        with self.batch():
            return self._mark(self._next(SEALS, "-", SEAL))

    def mark_outage(self) -> None:
        """Record that statements may have been lost, or held up beyond the grace, since the last entry.

        Call it before anything else on coming back. A verdict whose range holds the mark is incomplete.
        """
        with self.batch():
            if self._size:
                self._mark(self._entry(self._now(), OUTAGES, "-", OUTAGE))

    def watch_for_outages(self) -> None:
        """From now on, mark an outage after any long silence. Seal at least every half of the grace, and every 5 s."""
        self._timed = True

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
            signed = (revision for revision in reversed(governance.revisions) if revision.id in enrolled.accepted)
            return Standing(self._store.cursor(principal), enrolled.enrolment, next(signed, None), governance.operators)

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
        now = self._now()  # Read once, so that no pause can fall between the test and the entry.
        if self._timed and self._size and now - self._time > tolerance(self._governance.grace).silence:
            self._mark(self._entry(now, OUTAGES, "-", OUTAGE))
        return self._entry(now, chain, signature, statement)

    def _entry(self, now: int, chain: str, signature: str, statement: str) -> Entry:
        heads = self._heads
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
