"""Private keys and their files, signed checkpoints, and the text of a trust file."""

import os
import secrets
from pathlib import Path
from typing import Self

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from audita_cert.files import read_text, staged
from audita_check.errors import InputError, Rejected
from audita_check.notes import SIGNER, NoteKey
from audita_check.trust import FORMAT as TRUST_FORMAT
from audita_check.trust import Trust
from audita_check.wire import b64, unb64

KEY_FORMAT = "audita-private-key/1"
StrPath = str | os.PathLike[str]


class PrivateKey:
    """An Ed25519 key. `PrivateKey()` makes a new one; `public` is the 32 bytes to hand to others."""

    def __init__(self, seed: bytes | None = None) -> None:
        self._key = Ed25519PrivateKey.from_private_bytes(secrets.token_bytes(32) if seed is None else seed)
        self.public = self._key.public_key().public_bytes_raw()

    def __repr__(self) -> str:
        return f"<PrivateKey for {b64(self.public)}>"

    def sign(self, data: bytes) -> bytes:
        return self._key.sign(data)

    def save(self, path: StrPath) -> None:
        """Write a new file that only its owner can read."""
        with staged(Path(path), replace=False) as draft:
            # Made afresh: someone who opened the empty draft could go on reading it after a change of mode.
            draft.unlink()
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(f"{KEY_FORMAT} {b64(self._key.private_bytes_raw())} {b64(self.public)}\n".encode())
                file.flush()
                os.fsync(file.fileno())

    @classmethod
    def load(cls, path: StrPath) -> Self:
        words, where = read_text(Path(path)).split(), str(path)
        if os.name == "posix" and Path(path).stat().st_mode & 0o077:
            raise InputError("other users have access to this private key", "run `chmod 600` on the file", where)
        try:
            if len(words) == 3 and words[0] == KEY_FORMAT and b64((key := cls(unb64(words[1], 32))).public) == words[2]:
                return key
        except Rejected:
            pass  # Its message would quote the secret.
        raise InputError(f"the file is not an intact {KEY_FORMAT} file", "restore it, or rotate to a new key", where)


def sign_note(text: str, name: str, key: PrivateKey) -> str:
    """A C2SP signed note. `text` ends with a line end."""
    return f"{text}\n\u2014 {name} {b64(NoteKey(name, SIGNER, key.public).id + key.sign(text.encode()))}\n"


def sign_checkpoint(origin: str, size: int, root: bytes, key: PrivateKey) -> str:
    return sign_note(f"{origin}\n{size}\n{b64(root)}\n", origin, key)


def trust_text(trust: Trust) -> str:
    """The file that `audita-check --trust` reads."""
    lines = [f"format {TRUST_FORMAT}"]
    for word, keys in (("recorder", trust.recorders), ("operator", trust.operators), ("witness", trust.witnesses)):
        lines += [f"{word} {key}" for key in keys]
    if trust.witnesses or trust.quorum:
        lines.append(f"quorum {trust.quorum}")
    return "\n".join(lines) + "\n"
