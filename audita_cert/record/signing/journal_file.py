"""The file that holds a journal. It knows lines and durability, and nothing of what they mean.

    audita-journal/1 GENERATION          padded to one block
    CRC {the latest heartbeat}           padded to one block, and overwritten
    CRC {an event}                       appended, one on each line
    CRC {an event} TAB [private part]    which is overwritten with spaces once it has served

A statement costs one write and one sync. SQLite would take several syncs, or else leave a message's fields in its
write-ahead log. No descriptor stays open between calls, so one process can have thousands of journals.
"""

import json
import os
import secrets
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from audita_cert.common.durable import sync, sync_name
from audita_cert.common.versions import refuse_later
from audita_check.encoding import Json
from audita_check.errors import InputError

FORMAT = "audita-journal/1"
BLOCK = 4096
START = 2 * BLOCK
EARLIER_FILES = 3
LOCK_SECONDS = 60


class Span(NamedTuple):
    start: int
    length: int


class Line(NamedTuple):
    event: Json | None
    """None if the line is damaged."""
    private: Json | None = None
    span: Span | None = None
    """Where the private part is."""


def _encode(value: Json) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _checked(event: Json) -> bytes:
    return b"%08x %s" % (zlib.crc32(data := _encode(event)), data)


def _event(data: bytes) -> Json | None:
    return json.loads(data[9:]) if data[:9] == b"%08x " % zlib.crc32(data[9:]) else None


def _lines(data: bytes, offset: int) -> Iterator[Line]:
    """What follows the last line end is a write that a crash cut short, so nothing in it ever left."""
    for text in data.split(b"\n")[:-1]:
        public, _, rest = text.partition(b"\t")
        private, span = None, None
        if rest.strip():
            span = Span(offset + len(public) + 1, len(rest))
            with suppress(ValueError):  # It was being erased.
                private = json.loads(rest)
        yield Line(_event(public), private, span)
        offset += len(text) + 1


def _private(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)


def _write(file: FileIO, offset: int, data: bytes) -> None:
    file.seek(offset)
    while data:
        data = data[file.write(data) :]


def _erase(file: FileIO, spans: Iterable[Span]) -> None:
    for start, length in spans:
        _write(file, start, b" " * length)


def _generation(head: bytes, path: Path) -> bytes:
    refuse_later(head[:40].decode(errors="replace"), FORMAT, str(path))
    if not head.startswith(f"{FORMAT} ".encode()) or len(head) < START:
        raise InputError("the file is not an Audita journal", "give the one that an agent wrote", str(path))
    return head[:BLOCK]


class JournalFile:
    """All but `history` need `opened`, which shuts out every other process. The caller shuts out other threads."""

    _file: FileIO

    def __init__(self, path: Path) -> None:
        self.path, self._draft = path, path.with_name(f"{path.name}.new")
        self._lock = FileLock(path.with_name(f"{path.name}.lock"), LOCK_SECONDS, mode=0o600, thread_local=False)
        self._generation, self._end = b"", START

    def _earlier(self, age: int) -> Path:
        return self.path.with_name(f"{self.path.name}.{age}")

    @contextmanager
    def opened(self) -> Iterator[None]:
        try:
            with self._lock.acquire(poll_interval=0.0005):
                if not self.path.exists() or not self.path.stat().st_size:
                    self._create()
                with FileIO(self.path, "r+") as self._file:
                    yield
        except Timeout:
            raise InputError("another process holds the journal", "stop that process", str(self.path)) from None
        except OSError as error:
            self._generation = b""  # Whatever did reach the file is read afresh.
            help = "check that its folder is writable and has room, or give `journal=` another place"
            raise InputError(f"cannot keep the journal: {error.strerror}", help, str(self.path)) from None

    def _create(self) -> None:
        if not (self._draft.exists() and self._earlier(1).exists()):  # Or else a crash came in the middle of `renew`.
            self._write_draft(lambda _: [])
        self._draft.replace(self.path)
        sync_name(self.path)

    def _write_draft(self, first_lines: Callable[[int], Sequence[Line]]) -> None:
        self._draft.unlink(missing_ok=True)
        head = f"{FORMAT} {secrets.token_hex(8)}".encode().ljust(BLOCK - 1) + b"\n" + b" " * (BLOCK - 1) + b"\n"
        with FileIO(self._draft, "x", opener=_private) as file:
            lines = first_lines(os.fstat(file.fileno()).st_ino)
            _write(file, 0, head + b"".join(self._text(line.event, line.private) for line in lines))
            sync(file.fileno())

    @staticmethod
    def _text(event: Json, private: Json | None) -> bytes:
        return _checked(event) + (b"" if private is None else b"\t" + _encode(private)) + b"\n"

    def news(self) -> tuple[bool, list[Line], Json | None]:
        """Whether the file is another than last time, the lines that are new since then, and the latest heartbeat."""
        self._file.seek(0)
        head, size = self._file.read(START), os.fstat(self._file.fileno()).st_size
        if afresh := _generation(head, self.path) != self._generation or size < self._end:
            self._generation, self._end = head[:BLOCK], START
        lines = []
        if size > self._end:
            self._file.seek(self._end)
            lines = list(_lines(data := self._file.readall(), self._end))
            self._end += data.rfind(b"\n") + 1
            if self._end < size:
                _erase(self._file, [Span(self._end, size - self._end)])
                self._file.truncate(self._end)
        return afresh, lines, _event(head[BLOCK:].rstrip())

    def append(self, event: Json, private: Json | None = None) -> Span | None:
        data, start = self._text(event, private), self._end
        _write(self._file, start, data)
        self._end += len(data)
        public = data.find(b"\t") + 1
        return Span(start + public, len(data) - public - 1) if public else None

    def put_heartbeat(self, event: Json) -> None:
        if len(data := _checked(event)) < BLOCK:
            _write(self._file, BLOCK, data.ljust(BLOCK - 1))
        else:
            self.append(event)

    def erase(self, spans: Iterable[Span]) -> None:
        _erase(self._file, spans)

    def sync(self) -> None:
        sync(self._file.fileno())

    @property
    def size(self) -> int:
        return self._end

    def inode(self) -> int:
        return os.fstat(self._file.fileno()).st_ino

    def renew(self, first_lines: Callable[[int], Sequence[Line]]) -> None:
        """Go on in a new file, whose inode gives its first lines. It must then be `opened` again."""
        self._write_draft(first_lines)
        self._file.close()
        for age in range(EARLIER_FILES, 1, -1):
            with suppress(FileNotFoundError):
                self._earlier(age - 1).replace(self._earlier(age))
        self.path.replace(self._earlier(1))
        self._create()

    def erase_earlier(self, spans: Sequence[Span]) -> None:
        """Erase what was carried over from the file before this one."""
        if spans:
            with suppress(FileNotFoundError), FileIO(self._earlier(1), "r+") as file:
                _erase(file, spans)
                sync(file.fileno())

    def history(self) -> Iterator[Line]:
        """Every line that is still kept, oldest first. This writes nothing, so it works on a copy."""
        earlier = [path for age in range(EARLIER_FILES, 0, -1) if (path := self._earlier(age)).exists()]
        for path in (*earlier, self.path):
            try:
                with path.open("rb") as file:
                    _generation(head := file.read(START), path)  # First, since another file may be of any size.
                    data = file.read()
            except OSError as error:
                raise InputError(f"cannot read the journal: {error.strerror}", "check the path", str(path)) from None
            yield from _lines(data, START)
            if heartbeat := _event(head[BLOCK:].rstrip()):
                yield Line(heartbeat)
