"""The files that a person names on the command line."""

from os import PathLike
from pathlib import Path, PurePath

from audita_check.case import COPY_MARK, TRUST_COPY
from audita_check.encoding import MAX_FILE_BYTES
from audita_check.errors import InputError
from audita_check.record.trust import Trust, read_trust


def read_file(path: Path) -> bytes:
    """At most one byte more than E6 allows, so that a file which never ends cannot fill the memory."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", "check the path", str(path)) from None


def load_trust(path: str | PathLike[str]) -> Trust:
    """Every command and client reads a trust file through this, so that none takes the copy from a case (Z5)."""
    return own_trust(read_file(Path(path)), Path(path))


def is_enclosed(data: bytes, path: PurePath) -> bool:
    """Z5. Whether it is the copy from a case. Whoever packed that may have left out its mark."""
    return data.startswith(COPY_MARK) or path.name.lower() == TRUST_COPY


def own_trust(data: bytes, path: PurePath) -> Trust:
    if is_enclosed(data, path):
        help = "get the trust file from the log's operator or a witness: anyone can invent a log, with keys to match"
        raise InputError("this is the auditor's copy of a trust file, which shows nothing", help, str(path))
    return read_trust(data, str(path))
