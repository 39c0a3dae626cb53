"""The sequencer: it gives each admitted statement its position, time and links, and seals the tree."""

import secrets
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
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
from audita_cert.record.storage.sealed_log import own_trust
from audita_cert.record.storage.tree import LostHash
from audita_cert.record.write import tallying
from audita_cert.record.write.admission import admit, authenticate, ration_governance
from audita_cert.record.write.attending import Present, Taken
from audita_cert.record.write.heartbeats import Keeper, Rounds
from audita_cert.record.write.resent import fill_in, holding
from audita_cert.record.write.startup import Unusable, check_unsealed
from audita_cert.record.write.tip import Tip
from audita_check.encoding import Json, b64
from audita_check.errors import InputError
from audita_check.record.entries import (
    ENTRY_FORMAT,
    HEARTBEATS,
    OUTAGE,
    OUTAGES,
    SEAL,
    SEALS,
    TALLIES,
    Entry,
    chain_of,
)
from audita_check.record.governance import DEFAULT_LATENCY, Governance, Revision
from audita_check.record.notes import SIGNER, NoteKey

INSTANCE = "instance"
"""Tells a record from an earlier one in the same place, whose agents' journals are not its own."""
MOST_UNSTORED, SMALL_CHARACTERS = 2000, 4096
"""So many small entries of a batch may wait in memory, to be stored together."""


@lru_cache(1)
def _report_kinds(*revisions: Revision) -> set[str]:
    return {harm.kind for revision in revisions for harm in revision.registry.harms.values()}


class Placed(NamedTuple):
    entries: list[Entry]
    resent: int
    """How many of them the log held already."""


class Recorder:
    """Appends to a record. Any number of threads and processes may do so at once.

    `Recorder(path, key)` opens a record that exists, in a file or at a PostgreSQL URL.
    Times are nanoseconds since 1970.
    """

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
            self._tip = Tip(store, self.origin, self.trust, lambda: self.clock())
            with self._current():
                check_unsealed(self._store, self.origin, self.trust, self._tip.size)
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
        self._store_tail()
        try:
            with self._store.transaction(), self._present.transaction(done):
                self._tip.catch_up()
                size = self._tip.size
                try:
                    yield
                    self._tip.tail.write()
                except BaseException as error:
                    if self._tip.size != size:
                        self._tip.abandon()
                    if isinstance(error, LostHash):
                        raise Unusable(self._store, "a hash of its tree is lost") from None
                    raise
        except BaseException:
            self._present.undo(done)  # The commit itself failed.
            raise
        self._present.confirm(done)

    def _store_tail(self) -> None:
        """Before anything in a batch reads the storage, or starts a part of it that could be undone."""
        if self._present.in_batch():
            self._tip.tail.write()

    def append(self, *submissions: Submission) -> list[Entry]:
        """Store all of the submissions, or raise `Refused` and store none. A resent one gets the entry that it has."""
        if len(submissions) == 1 and self._present.in_batch() and (entry := self._add_lightly(submissions[0])):
            return [entry]
        return self.append_verified(submissions, {}).entries

    def _add_lightly(self, submission: Submission) -> Entry | None:
        """Within a batch, add a new message or receipt that this process signed. Leave anything else alone.

        If such a one is refused there is nothing to undo, so it needs no transaction and no write of its own.
        """
        tip, known = self._tip, submission.known
        if known is None or "kind" not in (statement := known.parsed) or tip.size < 0 or self._is_report(statement):
            return None
        if tip.tail.holding(statement, known.id):
            return None
        if tip.size % MOST_UNSTORED == 0 or len(submission.statement) + len(known.opening or "") > SMALL_CHARACTERS:
            tip.tail.write()
        self._present.note(statement["author"], entry := self._admit(statement, submission, known.id, {}))
        return entry

    def append_verified(
        self, submissions: Iterable[Submission], verified: Verified, format: str = ENTRY_FORMAT
    ) -> Placed:
        """The same, for a server that has checked some of the signatures, and knows which entries its client reads."""
        entries, resent, reported = [], 0, None
        with self.batch():
            for submission in submissions:
                statement = submission.known.parsed if submission.known else well_formed(submission.statement)
                if entry := holding(self._store, self._tip, statement, submission, id := submission.id):
                    fill_in(self._store, self._tip, statement, entry, submission)
                    resent += 1
                else:
                    entry = self._admit(statement, submission, id, verified, format)
                    reported = entry.time if self._is_report(statement) else reported
                self._present.note(statement.get("author"), entry)
                entries.append(entry)
            if reported is not None:
                self._keeper.note_report(reported)
                self._keeper.serve_round(self._tip.now(), self._tip.governance.grace)
        return Placed(entries, resent)

    def _admit(
        self, statement: Json, submission: Submission, id: str, verified: Verified, format: str = ENTRY_FORMAT
    ) -> Entry:
        self._tally_if_due(sealing=False)
        ration_governance(statement, self._tip.governed_by[statement.get("author")], self._tip.governance)
        if statement["type"] in ("rotate", "revoke"):  # Its latest heartbeat could never be recorded afterwards.
            self._keeper.record(self._store.kept([statement["principal"]]))
        entry = self._tip.next(chain_of(statement), submission.signature, submission.statement)
        if "format" not in statement:
            entry = entry._replace(format=format)
        row = admit(statement, entry, submission, self._tip.governance, self._tip.tail, verified)
        self._tip.take(entry, statement, row, id)
        return entry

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
                self._keeper.keep(offered, self._tip.now(), self._tip.governance)
        return refusals

    def _to_keep(self, heartbeat: Submission) -> Kept:
        if (statement := well_formed(heartbeat.statement))["type"] != "heartbeat":
            raise Refused("only a heartbeat can be offered", "append any other statement")
        entry = self._tip.next(HEARTBEATS, heartbeat.signature, heartbeat.statement)
        authenticate(statement, entry, self._tip.governance, heartbeat.known.key if heartbeat.known else None)
        return Kept(statement["author"], heartbeat.statement, heartbeat.signature, int(statement["clock"]), -1)

    def _is_report(self, statement: Json) -> bool:
        """Under any revision: the rule that applies is the one from when the acts were done."""
        return statement["type"] == "message" and statement["kind"] in _report_kinds(*self._tip.governance.revisions)

    def _record_kept(self, kept: Kept) -> None:
        """Its key or its revision may have changed since, and nothing in the storage is believed."""
        with suppress(Refused):
            statement, submission = well_formed(kept.statement), Submission(kept.statement, kept.signature)
            is_latest = statement["type"] == "heartbeat" and statement["seq"] >= self._tip.tail.unused(kept.author)
            if is_latest and not holding(self._store, self._tip, statement, submission, submission.id):
                self._admit(statement, submission, submission.id, {})

    # Seals

    def seal(self) -> str:
        """Add an entry that shows the time, then sign and store a checkpoint of the whole log, and return it."""
        with self.batch():
            self._keeper.serve_round(self._tip.now(), self._tip.governance.grace)
            self._present.ask_for_heartbeats()
            self._tally_if_due(sealing=True)
            return self._mark(self._tip.next(SEALS, "-", SEAL))

    def needs_seal(self, quiet: int) -> bool:
        """Whether a seal would cover a new entry, or end the grace after a report, or `quiet` ns of nothing."""
        with self._current():
            if self._tip.size == 0 or self._tip.heads.get(SEALS) != self._tip.size - 1:
                return self._tip.size > 0
            rounds = Rounds.load(self._store)
            if rounds.reported > rounds.served or self._tip.time <= rounds.reported + self._tip.governance.grace:
                return True
            return self._tip.now() - self._tip.time >= quiet

    def mark_outage(self) -> None:
        """Record, for whoever reads the log, that statements may have been held up. No finding depends on it."""
        with self.batch():
            if self._tip.size:
                self._mark(self._tip.next(OUTAGES, "-", OUTAGE))

    def watch_for_outages(self) -> None:
        """There is nothing to watch for: each party's own word shows what the log lacks."""

    def _tally_if_due(self, *, sealing: bool) -> None:
        if tallying.is_due(self._store, self._tip, sealing=sealing):
            self._mark(self._tip.next(TALLIES, "-", tallying.next_tally(self._store, self._tip)))

    def _mark(self, entry: Entry) -> str:
        """Nobody signs a mark, so it is never stored without a checkpoint that vouches for it."""
        self._tip.add(entry, None, None)
        self._tip.tail.write()
        self._store.put_checkpoint(
            note := sign_checkpoint(self.origin, self._tip.size, self._tip.tree().root, self._key)
        )
        return note

    def revision(self) -> Revision | None:
        with self._current():
            return self._tip.governance.revisions[-1] if self._tip.governance.revisions else None

    def standing(self, principal: str | None) -> Standing:
        with self._current():
            governance = self._tip.governance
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
            cursor = self._tip.tail.cursor(principal)
            unused = max(self._tip.tail.unused(principal), 0 if enrolled.replayer else cursor.seq)
            standing = Standing(cursor, enrolled.enrolment, accepted, governance.operators, unused, enrolled.roles)
            return standing._replace(holders=holders, own_keys=tuple(enrolled.own_keys))

    def acknowledged(self, principal: str, id: str) -> bool:
        self._store_tail()
        return self._store.acknowledged(principal, id)

    def entries(self, first: int, stop: int = 2**62) -> list[Row]:
        """One page of the stored entries from `first` up to `stop`, sealed or not. They are not verified."""
        self._store_tail()
        return self._store.rows(first, stop)

    @contextmanager
    def inspect(self) -> Iterator[tuple[Storage, Governance]]:
        """The storage and the governance as they stand, for a server to answer from. Change no entry through them."""
        with self._current():
            yield self._store, self._tip.governance

    @contextmanager
    def _current(self) -> Iterator[None]:
        self._store_tail()
        with self._store.transaction(write=False):
            self._tip.catch_up()
            yield
