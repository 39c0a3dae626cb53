"""The keys that encrypt fields at rest: one for each position, in a file that is kept apart from the record.

The file is a header of 64 bytes, then 32 bytes for each position. Keys are made ahead of their use, so that a commit
seldom has to write here. A destroyed key is all zeros, and then no copy of the ciphertext can be read.
"""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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


class Vault:
    """Callers that write hold the record's write lock, which is what lets several processes share one vault."""

    def __init__(self, path: Path, *, writable: bool = False) -> None:
        self.where = str(path)
        with self._access():
            require_private(path)
            self._file = path.open("r+b" if writable else "rb", buffering=0)
            header = self._file.read(HEADER_BYTES)
        if len(header) != HEADER_BYTES or not header.startswith(FORMAT) or not header.isascii():
            self.close()
            refuse_later(header.decode(errors="replace"), FORMAT.decode().strip(), self.where)
            raise InputError("the file is not a vault", "give the one that `audita serve --vault` made", self.where)
        self.id = header.removeprefix(FORMAT).decode().strip()

    @staticmethod
    def create(path: Path) -> None:
        write_private(path, FORMAT + secrets.token_hex(24).encode() + b"\n")

    def close(self) -> None:
        self._file.close()

    def encrypt(self, texts: Sequence[tuple[int, str]]) -> list[tuple[int, str]]:
        """Each text under the key of its position. The keys are durable on return."""
        results = []
        with self._access():
            for position, text in texts:
                nonce = secrets.token_bytes(NONCE_BYTES)
                cipher = ChaCha20Poly1305(self._key(position) or self._make_key(position))
                data = nonce + cipher.encrypt(nonce, text.encode(), self._context(position))
                results.append((position, ENCRYPTED + b64(data)))
            if results:  # Even keys that were there already: their maker may have died before it synced them.
                sync(self._file.fileno())
        return results

    def decrypt(self, position: int, text: str) -> str | None:
        """None if the key is destroyed, or the text was not encrypted under it."""
        with self._access():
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
                sync(self._file.fileno())

    def _context(self, position: int) -> bytes:
        return f"{ENCRYPTED}{self.id} {position}".encode()

    def _read(self, position: int) -> bytes:
        self._file.seek(HEADER_BYTES + KEY_BYTES * position)
        return self._file.read(KEY_BYTES)

    def _key(self, position: int) -> bytes | None:
        key = self._read(position)
        return key if len(key) == KEY_BYTES and key != DESTROYED else None

    def _make_key(self, position: int) -> bytes:
        held = (self._file.seek(0, os.SEEK_END) - HEADER_BYTES) // KEY_BYTES
        keys = secrets.token_bytes(KEY_BYTES * (KEYS_AHEAD if position >= held else 1))
        self._write(position, keys)
        return keys[:KEY_BYTES]

    def _write(self, position: int, data: bytes) -> None:
        self._file.seek(HEADER_BYTES + KEY_BYTES * position)
        while data:
            data = data[self._file.write(data) :]

    @contextmanager
    def _access(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            help = "check that the file is there, is accessible and has room"
            raise InputError(f"cannot use the vault: {error.strerror}", help, self.where) from None
