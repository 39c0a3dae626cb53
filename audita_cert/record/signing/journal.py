"""A party's journal: each statement that it signed, written down before it leaves, and what became of it."""

import hashlib
import re
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_state_path

from audita_cert.common.files import StrPath
from audita_cert.record.signing.journal_file import JournalFile, Line
from audita_cert.record.signing.ledger import Ledger, Terms, submission_of
from audita_cert.record.signing.protocol import Submission
from audita_check.encoding import Json
from audita_check.errors import InputError
from audita_check.record.entries import Entry, read_entry, statement_id

LINES_IN_MEMORY = 50_000
MOST_BYTES = 16 * 2**20
"""A file that holds so much more than it must makes way for a new one."""


class Acknowledgement(NamedTuple):
    note: str
    """The recorder's signed word that these entries are durable."""
    entries: list[Entry]
    """Those of them that hold a statement of this journal."""


class Contents(NamedTuple):
    origin: str
    author: str
    statements: list[Submission]
    """In the order of signing, with the heartbeats that are kept. Only one that was never recorded has its fields."""
    acknowledgements: list[Acknowledgement]


def file_name(label: str, *identity: str) -> str:
    """A name that a person can recognise, that is safe on any system, and that differs for each identity."""
    digest = hashlib.sha256("\n".join([label, *identity]).encode(errors="replace")).hexdigest()
    return f"{re.sub(r'[^A-Za-z0-9-]+', '_', label)[:40]}-{digest[:16]}"


def state_folder(origin: str, *identity: str) -> Path:
    """The folder for one log's journals, among the user's own files."""
    return user_state_path("audita", appauthor=False) / "journals" / file_name(origin, *identity)


class Journal:
    """Any number of threads and processes may use one at once. With no path it is kept in memory."""

    def __init__(self, path: StrPath | None = None) -> None:
        self.path = None if path is None else Path(path).resolve()
        self._file = None if self.path is None else JournalFile(self.path)
        self.where = None if path is None else str(path)
        self._lines: deque[Line] = deque(maxlen=LINES_IN_MEMORY)
        self._ledger, self._lock = Ledger(), threading.RLock()
        self._open = self._unsynced = False

    @contextmanager
    def locked(self) -> Iterator[Ledger]:
        """The ledger as it stands, with nobody else writing. Never wait for the recorder in this block."""
        with self._lock:
            if self._file is None or self._open:
                yield self._ledger
                return
            with ExitStack() as stack:
                stack.enter_context(self._file.opened())
                self._catch_up(self._file)
                self._open = True
                stack.callback(setattr, self, "_open", False)
                yield self._ledger

    @contextmanager
    def as_last_read(self) -> Iterator[Ledger]:
        """The ledger, without what another process has written since. Write nothing in this block.

        To lock the file takes longer than to sign.
        """
        with self._lock:
            yield self._ledger

    def _catch_up(self, file: JournalFile) -> None:
        afresh, lines, heartbeat = file.news()
        if afresh and not lines and self._ledger.terms:
            lines = self._rewrite(file)
        if afresh:
            self._ledger = Ledger()
        for line in lines:
            self._ledger.apply(line)
        if heartbeat:
            self._ledger.apply(Line(heartbeat))
        if afresh:
            file.erase_earlier(self._ledger.carried_over)
            # After a power cut, the note that a message is recorded may have reached the disk before its erasure.
            needed = {pending.span for pending in self._ledger.pending.values()}
            file.erase(line.span for line in lines if line.span and line.span not in needed)

    def _rewrite(self, file: JournalFile) -> list[Line]:
        """The file was removed while in use. Another process may have signed in it first, so there is a hole."""
        for pending in self._ledger.pending.values():
            pending.span = None
        lines = [line._replace(span=file.append(line.event, line.private)) for line in self._ledger.summary()]
        file.append({"event": "lost"})
        return [*lines, Line(None)]

    def claim(self) -> None:
        """Note that this file is no old copy, or has broken off from what one would lack."""
        with self.locked():
            if self._file and self.may_be_a_copy():
                self.write(_home_event(self._file.inode()))

    def may_be_a_copy(self) -> bool:
        """One from a backup would use numbers again, and that would read as signing two histories."""
        with self.locked() as ledger:
            return self._file is not None and ledger.inode != self._file.inode()

    def write(self, event: Json, private: Json | None = None, signed: Submission | None = None) -> None:
        """It survives the end of the process at once, and a power cut after `sync`. `signed` is what it holds."""
        with self.locked() as ledger:
            if self._file is None:
                self._lines.append(Line(event))
            ledger.apply(Line(event, private, self._file.append(event, private) if self._file else None), signed)
            self._unsynced = True

    def sync(self) -> None:
        with self._lock:
            if self._file and self._unsynced:
                with self.locked():
                    self._file.sync()
                self._unsynced = False

    def put_heartbeat(self, heartbeat: Submission) -> None:
        """It takes the place of the last one, unless `keep_heartbeat` was called for that."""
        with self.locked() as ledger:
            if self._file:
                self._file.put_heartbeat(_heartbeat_event(heartbeat))
            ledger.apply(Line(_heartbeat_event(heartbeat)))

    def keep_heartbeat(self, heartbeat: Submission) -> None:
        with self.locked():
            self.write(_heartbeat_event(heartbeat) | {"event": "kept"})

    def settle(self, entries: Sequence[Entry], acknowledgement: str | None) -> None:
        """Note that these are recorded, and erase their fields and annotations, which no shredding reaches."""
        with self.locked() as ledger:
            ours = {id: entry for entry in entries if (id := statement_id(entry.statement)) in ledger.pending}
            if not ours:
                return
            event: dict[str, Json] = {"event": "recorded", "ids": list(ours)}
            if acknowledgement is not None:
                heads = [" ".join(str(entry).split(" ", 7)[:7]) for entry in ours.values()]
                event |= {"acknowledgement": acknowledgement, "entries": heads}
            if self._file:
                self._file.erase(span for id in ours if (span := ledger.pending[id].span))
            self.write(event)

    def trim(self) -> None:
        """Start a new file if this one is full, and drop the oldest. Nothing that is pending is ever dropped."""
        with self._lock:
            if self._file is None or self._file.size < MOST_BYTES or self._open:
                return
            with self.locked() as ledger:
                if self._file.size < MOST_BYTES + 2 * _backlog(ledger):
                    return
                self._file.renew(lambda inode: [*ledger.summary(), Line(_home_event(inode))])
            with self.locked():  # To read the new file erases what it carried over from the old one.
                pass

    def read(self) -> Contents:
        """All that it still holds. This changes nothing, and needs no key."""
        with self._lock:
            lines = list(self._file.history()) if self._file else self._in_memory()
        terms, recorded, withdrawn = None, [], set()
        signed: dict[str, Submission] = {}
        for line in lines:
            match line.event:
                case {"event": "terms", "terms": found}:
                    terms = Terms(**found)
                case {"statement": str(), "signature": str()}:
                    submission = submission_of(line)._replace(insisted=True)
                    signed[submission.id] = submission
                case {"event": "recorded", "acknowledgement": str()}:
                    recorded.append(line.event)
                case {"event": "withdrawn", "ids": ids}:
                    withdrawn.update(ids)
        if terms is None:
            raise InputError("the journal is empty", "give one that an agent has used", self.where)
        statements = [submission for id, submission in signed.items() if id not in withdrawn]
        return Contents(terms.origin, terms.author, statements, [_acknowledgement(each, signed) for each in recorded])

    def _in_memory(self) -> list[Line]:
        ledger = self._ledger
        latest = [Line(_heartbeat_event(ledger.heartbeat))] if ledger.heartbeat else []
        return [*self._lines, *ledger.summary(), *latest] if ledger.terms else []


def _backlog(ledger: Ledger) -> int:
    return sum(
        len(each.submission.statement) + (each.span.length if each.span else 0) for each in ledger.pending.values()
    )


def _home_event(inode: int) -> Json:
    return {"event": "home", "inode": inode}


def _heartbeat_event(heartbeat: Submission) -> Json:
    return {"event": "heartbeat", "statement": heartbeat.statement, "signature": heartbeat.signature}


def _acknowledgement(event: Json, signed: dict[str, Submission]) -> Acknowledgement:
    pairs = [(head, signed[id]) for id, head in zip(event["ids"], event["entries"], strict=True) if id in signed]
    entries = [read_entry(f"{head} {each.signature} {each.statement}") for head, each in pairs]
    return Acknowledgement(event["acknowledgement"], entries)
