"""Every durable write asks macOS to empty the drive's cache. Only that system call is stood in for."""

import errno
import os

import pytest

from audita_cert import InputError, PrivateKey
from audita_cert.record.storage.open import new_storage, open_storage
from tests.engine.server.rig import DRIVE, Rig
from tests.engine.server.test_witness import opened

fcntl = pytest.importorskip("fcntl")
F_FULLFSYNC = 51


@pytest.fixture
def macos(monkeypatch):
    """Takes a function, and has it answer each F_FULLFSYNC."""
    real = fcntl.fcntl

    def answer_with(full_sync):
        def call(descriptor, command, *more):
            return full_sync(descriptor) if command == F_FULLFSYNC else real(descriptor, command, *more)

        monkeypatch.setattr(fcntl, "F_FULLFSYNC", F_FULLFSYNC, raising=False)
        monkeypatch.setattr(fcntl, "fcntl", call)

    return answer_with


@pytest.fixture
def is_durable(macos):
    """Whether a file was fully synced as it now stands, and so was its folder with the file's name in it."""
    contents, names = {}, {}

    def full_sync(descriptor):
        inode = os.fstat(descriptor).st_ino
        try:
            names[inode] = os.listdir(descriptor)  # noqa: PTH208
        except NotADirectoryError:
            contents[inode] = os.fstat(descriptor).st_size, os.fstat(descriptor).st_mtime_ns

    def is_durable(path):
        now = path.stat()
        synced = contents.pop(now.st_ino, None) == (now.st_size, now.st_mtime_ns)
        return synced and path.name in names.get(path.parent.stat().st_ino, [])

    macos(full_sync)
    return is_durable


def test_the_record_and_the_state_of_a_witness(world, tmp_path):
    for writable in (True, False):
        with open_storage(world.path, writable=writable) as store:
            assert store.run("PRAGMA fullfsync") == [(1,)]
    with opened(tmp_path / "state") as witness:
        assert witness._db.execute("PRAGMA fullfsync").fetchall() == [(1,)]


def test_the_files_that_commands_write(world, sent, is_durable, audita, tmp_path):
    for *command, names in (
        ("keygen", "key", ["key", "key.pub"]),
        ("archive", world.path, "--out", "archive", ["archive"]),
        ("checkpoint", world.path, "--out", "checkpoint", ["checkpoint"]),
        ("audit", world.path, "--out", "certificate", ["certificate"]),
    ):
        assert audita(*command).status == 0
        assert [name for name in names if not is_durable(tmp_path / name)] == []


def test_making_and_destroying_a_key_in_a_vault(world, is_durable, tmp_path):
    with new_storage(tmp_path / "encrypted", world.log.origin, world.trust, vault := tmp_path / "vault") as store:
        assert is_durable(vault)
        store.put_opening(3, {})
        assert is_durable(vault)
        store.shred(3)
        assert is_durable(vault)


def test_acknowledgements(is_durable, tmp_path):
    (kept := tmp_path / "client" / "acknowledgements").parent.mkdir()
    with Rig(tmp_path) as rig:
        rig.start().join("planner", "planner", acknowledgements=kept).send("drive", DRIVE)
    assert is_durable(kept)


def test_a_failed_sync_is_an_error_unless_the_file_system_lacks_the_call(macos, tmp_path):
    def failing(code):
        def full_sync(descriptor):
            raise OSError(code, os.strerror(code))

        return full_sync

    macos(failing(errno.EIO))
    with pytest.raises(InputError, match="cannot write"):
        PrivateKey().save(tmp_path / "key")
    assert list(tmp_path.iterdir()) == []
    macos(failing(errno.ENOTSUP))
    PrivateKey().save(tmp_path / "key")
    assert PrivateKey.load(tmp_path / "key")
