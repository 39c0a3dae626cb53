"""Outputs that appear whole or not at all, even if the process is killed.

Each is written in a hidden folder beside its place, which its writer holds locked:

    .audita-1a2b3c4d.part/lock
    .audita-1a2b3c4d.part/drafts/NAME     with whatever else writing it takes, such as SQLite's journal

The system frees the lock of a writer that dies. The next to write in that folder clears up after it.
"""

import filecmp
import os
import secrets
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from audita_cert.common.durable import sync_name, sync_path
from audita_check.errors import InputError

LOCKING_SECONDS = 60
"""A folder that has no drafts may be one whose writer is about to lock it, unless it is older than this."""


@contextmanager
def staged(path: Path, *, replace: bool, beside: Sequence[str] = ()) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` only if the block ends well, and then durably.

    For each suffix in `beside`, the block also writes a small file at that path with the suffix. They appear with it.
    """
    folder = path.parent / f".audita-{secrets.token_hex(4)}.part"
    draft, others = folder / "drafts" / path.name, [Path(f"{path}{suffix}") for suffix in beside]
    try:
        with _own(folder):
            _clear_up(folder)
            _require_free([] if replace else [path, *others])
            draft.touch()
            yield draft
            for each in (path, *others):
                sync_path(draft.with_name(each.name))
            _require_free([] if replace else [path, *others])
            _put_in_place(draft, path, others)
    except OSError as error:
        help = "check that the folder exists, is writable and has room"
        raise InputError(f"cannot write the file: {error.strerror}", help, str(path)) from None
    except InputError as error:
        if (error.where or "").startswith(str(folder)):  # The user has never heard of the draft.
            raise InputError(error.message, error.help, str(path)) from None
        raise


def _require_free(paths: Sequence[Path]) -> None:
    for path in filter(os.path.lexists, paths):
        raise InputError("the file already exists", "choose another name, or move the old file away", str(path))


def _put_in_place(draft: Path, path: Path, others: Sequence[Path]) -> None:
    """The others go first. For as long as `last` holds the draft, their copies say which to take back."""
    if others:
        for name in ("last", "copies"):
            draft.parent.with_name(name).mkdir()
        last = draft.replace(draft.parent.with_name("last") / draft.name)
        for other in others:
            shutil.copy(draft.with_name(other.name), draft.parent.with_name("copies"))
            draft.with_name(other.name).replace(other)
        draft = last
    draft.replace(path)
    sync_name(path)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    from filelock import FileLock  # It is slow to load, and many commands write nothing.

    with FileLock(folder / "lock", timeout=0):
        yield


@contextmanager
def _own(folder: Path) -> Iterator[None]:
    folder.mkdir(0o700)
    try:
        with ExitStack() as stack:
            with suppress(OSError, NotImplementedError):  # Where nobody can lock, nobody clears up.
                stack.enter_context(_locked(folder))
            (folder / "drafts").mkdir()
            try:
                yield
            finally:
                _take_back(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _take_back(folder: Path) -> None:
    """Remove the files that were put in place for a draft that never followed them."""
    with suppress(OSError):
        if any((folder / "last").iterdir()):
            for copy in (folder / "copies").iterdir():
                if (placed := folder.with_name(copy.name)).is_file() and filecmp.cmp(copy, placed, shallow=False):
                    placed.unlink()


def _clear_up(own: Path) -> None:
    """After this user's writers that died in the same folder."""
    for folder in own.parent.glob(".audita-????????.part"):
        with suppress(OSError, NotImplementedError):  # `Timeout` is one, and shows that the writer lives.
            about = folder.lstat()
            begun = (folder / "drafts").exists() or about.st_mtime < time.time() - LOCKING_SECONDS
            if folder != own and begun and not folder.is_symlink() and about.st_uid == own.stat().st_uid:
                with _locked(folder):
                    _take_back(folder)
                shutil.rmtree(folder)
