"""Reading users' text files, and writing outputs whole or not at all."""

import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path

import webencodings

from audita_cert.common.drafts import staged
from audita_cert.common.sizes import LOG, MOST_PIPED, TYPED, Size
from audita_check.encoding import MAX_FILE_BYTES, Json, canonical
from audita_check.errors import InputError

CERTIFICATE_START = b'{\n"format":"audita-certificate/'
EQUIVOCATION = b'\n"kind":"equivocation"'
RECORD_START = b"SQLite format 3\0"
_MISTAKEN = {
    RECORD_START: ("a record", "check the order of the arguments; `audita log` lists a record"),
    CERTIFICATE_START: ("a certificate", "`audita-check` reads one, and with --duties prints its duties"),
}


StrPath = str | os.PathLike[str]


def read_text(path: Path, size: Size = TYPED) -> str:
    if is_record(path):  # That is a better reason than its size.
        decode_text(RECORD_START, str(path))
    return decode_text(read_bytes(path, size), str(path))


def require_size(path: Path, size: Size) -> None:
    if path.is_file() and path.stat().st_size > size.most:
        raise size.exceeded(str(path))


def read_bytes(path: Path, size: Size = LOG) -> bytes:
    try:
        require_size(path, size)
        if path.is_file():
            return path.read_bytes()
        if size.most > MOST_PIPED:
            size = Size(MOST_PIPED, "a pipe", "save it to a file, and give that")
        with path.open("rb") as pipe:
            if len(data := pipe.read(size.most + 1)) > size.most:
                raise size.exceeded(str(path))
        return data
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", "check the path", str(path)) from None


def decode_text(data: bytes, source: str) -> str:
    """The text of a file saved as UTF-8, or as UTF-16 with a byte order mark, with LF line ends."""
    for start, (what, help) in _MISTAKEN.items():
        if data[:64].replace(b"\r", b"").startswith(start):
            raise InputError(f"this is {what}, which does not belong here", help, source)
    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("the file is not UTF-8 text", "save it again as UTF-8", f"{source}:{line}") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def is_record(path: Path) -> bool:
    """Only the start is read. A file that cannot be read is no record: its reader then says what is wrong."""
    with suppress(OSError):
        if path.is_file():  # A pipe can be read only once.
            with path.open("rb") as file:
                return file.read(len(RECORD_START)) == RECORD_START
    return False


def temporary_folder_is_full() -> InputError:
    return InputError(
        "the temporary folder is full", "make room there, or set TMPDIR to another", tempfile.gettempdir()
    )


def write_text(path: Path, text: str, *, replace: bool = True) -> None:
    with staged(path, replace=replace) as draft:
        draft.write_bytes(text.encode())


def certificate_text(certificate: Json) -> str:
    """One spelling for each certificate: format and kind first, then sorted keys, with a line per item of a list."""
    first = {"format": 0, "kind": 1, "claim": 2}
    keys = sorted(certificate, key=lambda key: (first.get(key, 3), key))
    return "{\n" + ",\n".join(f"{json.dumps(key)}:{_lines(certificate[key], 2)}" for key in keys) + "\n}\n"


def _lines(value: Json, depth: int) -> str:
    if depth and isinstance(value, dict) and value:
        parts = (f"{canonical(key)}:{_lines(value[key], depth - 1)}" for key in sorted(value))
        return "{\n" + ",\n".join(parts) + "\n}"
    if depth and isinstance(value, list) and value:
        return "[\n" + ",\n".join(_lines(item, depth - 1) for item in value) + "\n]"
    return canonical(value)


def check_output(path: Path, starts: tuple[bytes, ...] = (CERTIFICATE_START,), what: str = "a certificate") -> None:
    """An output may take the place of an earlier one of its kind, and of no other file: that could be evidence."""
    other = "choose another name for the output"
    try:
        if not path.parent.is_dir() or path.is_dir():
            raise InputError("cannot write the file", "give a file name in a folder that exists", str(path))
        base, _, ending = path.name.rpartition("-")
        if ending in ("journal", "wal", "shm") and base and path.with_name(base).exists():
            raise InputError("SQLite would take that name for its own, and remove the file", other, str(path))
        if not path.exists():
            return
        if not path.is_file():  # Writing would put a file in the place of the device or the pipe.
            raise InputError("cannot write the file: it is not an ordinary one", other, str(path))
        with path.open("rb") as file:
            start = file.read(256).replace(b"\r", b"")
    except OSError as error:
        raise InputError(f"cannot write the file: {error.strerror}", other, str(path)) from None
    if start and not start.startswith(starts):
        raise InputError(f"the file exists and is not {what}", other, str(path))
    if start.startswith(CERTIFICATE_START) and EQUIVOCATION in start:
        raise InputError("the file is the proof of an equivocation, which may be the only one", other, str(path))


def write_certificate(path: str | os.PathLike[str], certificate: Json) -> None:
    """Write a certificate whole or not at all, and over no file but another certificate."""
    check_output(Path(path))
    if (size := len((text := certificate_text(certificate)).encode())) > MAX_FILE_BYTES:
        raise InputError(
            f"the certificate would take {size >> 20} MiB, and the checker reads {MAX_FILE_BYTES >> 20}",
            "leave out the longest fields with --withhold-field, or give the harm a shorter window with --standard",
            str(path),
        )
    write_text(Path(path), text)
