"""The keys that encrypt fields at rest: one for each position, in a file that is kept apart from the record.

The file is a header of 64 bytes, then 32 bytes for each position. Keys are made ahead of their use, so that a commit
seldom has to write here. A destroyed key is all zeros, and then no copy of the ciphertext can be read.
"""

import hashlib
import os
import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import FileIO
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from audita_cert.common.durable import sync
from audita_cert.common.versions import refuse_later
from audita_cert.record.signing.keys import require_private, write_private
from audita_check.encoding import b64, unb64
from audita_check.errors import InputError, Rejected

FORMAT = b"audita-vault/1 "
ENCRYPTED = "audita-encrypted/1 "
HEADER_BYTES, KEY_BYTES, NONCE_BYTES = 64, 32, 12
KEYS_AHEAD = 8192
DESTROYED = bytes(KEY_BYTES)
IF_LOST = "If it is lost, `audita fetch` what is left into a new record, and `audita merge` a mirror's copy into that"


class Vault:
    """Callers that write hold the record's write lock, which is what lets several processes share one vault."""

    def __init__(self, path: Path, *, writable: bool = False) -> None:
        self.where, self._path, self._writable = str(path), path.absolute(), writable
        self._lock = threading.RLock()
        self._file, self.id = self._open()

    def _open(self) -> tuple[FileIO, str]:
        with self._access():
            require_private(self._path)
            file = FileIO(self._path, "r+" if self._writable else "r")
            header = file.read(HEADER_BYTES)
        if len(header) != HEADER_BYTES or not header.startswith(FORMAT) or not header.isascii():
            file.close()
            refuse_later(header.decode(errors="replace"), FORMAT.decode().strip(), self.where)
            raise InputError("the file is not a vault", "give the one that `audita serve` made", self.where)
        return file, header.removeprefix(FORMAT).decode().strip()

    def _reopen(self) -> None:
        """The file may have been removed or replaced. And on NFS, only opening it shows what other machines wrote."""
        file, id = self._open()
        if id != self.id:
            file.close()
            raise InputError("the vault was replaced by that of another record", "put its own back", self.where)
        self._file.close()
        self._file = file

    @staticmethod
    def new_id() -> str:
        return secrets.token_hex(24)

    @staticmethod
    def create(path: Path, id: str) -> None:
        write_private(path, FORMAT + id.encode() + b"\n")

    def close(self) -> None:
        self._file.close()

    def extent(self) -> str:
        """How many keys there are, and a digest of the last. Copies that grew apart, or were left behind, differ."""
        with self._access():
            held = self._held()
            return f"{held} {self._digest(held - 1)}" if held else ""

    def require(self, extent: str) -> None:
        """Refuse to change any file but one that once had this extent, which is the record's note of its vault."""
        count, _, digest = extent.partition(" ")
        with self._access():
            self._reopen()
            last = int(count) - 1 if count.isascii() and count.isdigit() else -1
            if last >= self._held() or (last >= 0 and self._digest(last) != digest and not self.is_destroyed(last)):
                raise self.out_of_date()

    def out_of_date(self) -> InputError:
        help = f"give the very file that the recorders share, and no copy of it. {IF_LOST}"
        return InputError("this copy of the vault lacks keys that the record uses", help, self.where)

    def encrypt(self, texts: Sequence[tuple[int, str]]) -> list[tuple[int, str]]:
        """Each text under the key of its position. The keys are durable on return."""
        results = []
        with self._access():
            for position, text in texts:
                nonce = secrets.token_bytes(NONCE_BYTES)
                self._make_keys_past(position)
                cipher = ChaCha20Poly1305(self._key(position) or self._replace_key(position))
                data = nonce + cipher.encrypt(nonce, text.encode(), self._context(position))
                results.append((position, ENCRYPTED + b64(data)))
            if results:  # Even keys that were there already: their maker may have died before it synced them.
                sync(self._file.fileno())
        return results

    def decrypt(self, position: int, text: str) -> str | None:
        """None if the key is destroyed, or the text was not encrypted under it."""
        with self._access():
            if len(self._read(position)) < KEY_BYTES:
                self._reopen()
            key = self._key(position)
        if key is None:
            return None
        try:
            data = unb64(text.removeprefix(ENCRYPTED))
            plain = ChaCha20Poly1305(key).decrypt(data[:NONCE_BYTES], data[NONCE_BYTES:], self._context(position))
            return plain.decode()
        except (Rejected, InvalidTag, ValueError):
            return None

    def is_destroyed(self, position: int) -> bool:
        with self._access():
            return self._read(position) == DESTROYED

    def destroy(self, position: int) -> None:
        with self._access():
            if self._key(position):
                self._write(position, DESTROYED)
            # Even if it was zeros already: whoever wrote them may have died before it synced them.
            sync(self._file.fileno())

    def _context(self, position: int) -> bytes:
        return f"{ENCRYPTED}{self.id} {position}".encode()

    def _read(self, position: int) -> bytes:
        self._file.seek(HEADER_BYTES + KEY_BYTES * position)
        return self._file.read(KEY_BYTES)

    def _key(self, position: int) -> bytes | None:
        key = self._read(position)
        return key if len(key) == KEY_BYTES and key != DESTROYED else None

    def _held(self) -> int:
        return (self._file.seek(0, os.SEEK_END) - HEADER_BYTES) // KEY_BYTES

    def _digest(self, position: int) -> str:
        return hashlib.sha256(self._context(position) + self._read(position)).hexdigest()

    def _make_keys_past(self, position: int) -> None:
        """The last key stays unused, so that it can mark the extent. A hole would read as destroyed keys."""
        while (held := self._held()) <= position + 1:
            self._write(held, secrets.token_bytes(KEY_BYTES * KEYS_AHEAD))

    def _replace_key(self, position: int) -> bytes:
        self._write(position, key := secrets.token_bytes(KEY_BYTES))
        return key

    def _write(self, position: int, data: bytes) -> None:
        self._file.seek(HEADER_BYTES + KEY_BYTES * position)
        while data:
            data = data[self._file.write(data) :]

    @contextmanager
    def _access(self) -> Iterator[None]:
        try:
            with self._lock:  # A read and a write are each a seek and then a call.
                yield
        except OSError as error:
            help = "check that the file is there, is accessible and has room"
            raise InputError(f"cannot use the vault: {error.strerror}", help, self.where) from None
