"""The files that a person names on the command line."""

from pathlib import Path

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


def load_trust(path: Path) -> Trust:
    return read_trust(read_file(path), str(path))
