"""Making what was written survive a power cut.

On macOS, `fsync` only hands the data to the drive, which may keep it in its cache. F_FULLFSYNC empties that cache.
"""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl

SQLITE_FULL_SYNC = "PRAGMA fullfsync = ON"
"""For every connection, and before its first write. Whatever `synchronous` says, SQLite leaves this off."""

_UNSUPPORTED = (errno.ENOTSUP, errno.EINVAL, errno.ENOTTY)


def sync(descriptor: int) -> None:
    """Return once an open file's contents are on the disk."""
    if sys.platform != "win32" and (full_sync := getattr(fcntl, "F_FULLFSYNC", None)) is not None:
        try:
            fcntl.fcntl(descriptor, full_sync)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:  # A network share may offer no more than `fsync`.
                raise
        else:
            return
    os.fsync(descriptor)


def sync_path(path: Path) -> None:
    # Windows syncs only what is open for writing. Elsewhere that would fail on a folder, or on a read-only file.
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        sync(descriptor)
    finally:
        os.close(descriptor)


def sync_name(path: Path) -> None:
    """Make a file's name in its folder durable, where the system can."""
    with suppress(OSError):
        sync_path(path.parent)
