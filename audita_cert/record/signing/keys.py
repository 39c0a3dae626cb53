"""Private keys and their files, signed checkpoints, and the text of a trust file."""

import os
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from nacl.bindings import crypto_sign, crypto_sign_seed_keypair

from audita_cert.common.addresses import is_database_url
from audita_cert.common.drafts import staged
from audita_cert.common.files import StrPath, read_text
from audita_cert.common.values import is_text
from audita_cert.common.versions import refuse_later
from audita_check.encoding import b64, unb64
from audita_check.errors import InputError, Rejected, quoted
from audita_check.record.entries import LABEL
from audita_check.record.notes import COSIGNER, KEY_NAME, SIGNER, NoteKey, public_key, read_key
from audita_check.record.trust import TRUST_FORMAT, Trust, read_trust

KEY_FORMAT = "audita-private-key/1"


class PrivateKey:
    """An Ed25519 key. `PrivateKey()` makes a new one; `public` is the 32 bytes to hand to others."""

    def __init__(self, seed: bytes | None = None) -> None:
        self.public, self._key = crypto_sign_seed_keypair(secrets.token_bytes(32) if seed is None else seed)
        self._file: Path | None = None

    def __repr__(self) -> str:
        return f"<PrivateKey for {b64(self.public)}>"

    def sign(self, data: bytes) -> bytes:
        """The same bytes as from any other Ed25519 library. libsodium takes a third less time than OpenSSL."""
        return crypto_sign(data, self._key)[:64]

    def save(self, path: StrPath) -> None:
        """Write a new file that only its owner can read."""
        write_private(Path(path), f"{KEY_FORMAT} {b64(seed_of(self))} {b64(self.public)}\n".encode())

    @classmethod
    def load(cls, path: StrPath) -> Self:
        words, where = read_text(Path(path)).split(), str(path)
        require_private(Path(path))
        refuse_later(" ".join(words[:1]), KEY_FORMAT, where)
        try:
            if len(words) == 3 and words[0] == KEY_FORMAT and b64((key := cls(unb64(words[1], 32))).public) == words[2]:
                key._file = Path(path).absolute()
                return key
        except Rejected:
            pass  # Its message would quote the secret.
        raise InputError(f"the file is not an intact {KEY_FORMAT} file", "restore it, or rotate to a new key", where)


def write_key_pair(private: Path, public: Path) -> bytes:
    """Make a key, and return its public half. Both files appear, or neither."""
    if private.exists():
        raise InputError("the file already exists", "choose another name: a key is never replaced", str(private))
    key = PrivateKey()
    with staged(public, replace=False) as draft:
        draft.write_bytes(f"{b64(key.public)}\n".encode())
        key.save(private)
    return key.public


def seed_of(key: PrivateKey) -> bytes:
    return key._key[:32]


def file_of(key: PrivateKey) -> Path | None:
    """Where a key was loaded from, if anywhere."""
    return key._file


def public_key_from(text: str, where: str) -> bytes:
    """A public key in base64, as `audita keygen` prints it."""
    if text.startswith("audita-private-key/"):
        raise InputError("this is a private key, which its owner alone should hold", "give its .pub file", where)
    try:
        return public_key(unb64(text, 32))
    except Rejected:
        raise InputError("this is not a usable public key", "give what `audita keygen` printed", where) from None


def load_public_key(source: str) -> bytes:
    """From a .pub file, or from the key itself."""
    if re.fullmatch(r"[A-Za-z0-9+/]{43}=", source):
        return public_key_from(source, source)
    return public_key_from(read_text(Path(source)).strip(), source)


def witness_key(name: str, public: bytes) -> NoteKey:
    _check_name(name, "a witness", "insurer.example")
    return NoteKey(name, COSIGNER, public)


def load_witness(source: str) -> NoteKey:
    """From a C2SP verifier key, or from `NAME=KEY`."""
    with suppress(Rejected):
        if (key := read_key(source)).type == COSIGNER:
            return key
    name, _, public = source.partition("=")
    if not public:
        raise InputError(f"{quoted(source)} is not a witness", "write NAME=FILE.pub, or its C2SP verifier key")
    return witness_key(name, load_public_key(public))


def _check_name(name: str, what: str, example: str) -> None:
    if not (is_text(name) and re.fullmatch(KEY_NAME, name) and LABEL.fullmatch(name)):
        help = f"use at most 200 characters with no space or +, such as {example}"
        raise InputError(f"{quoted(name)} cannot name {what}", help)


def choose_quorum(asked: int | None, witnesses: int) -> int:
    """By default it is more than half, so that any two quorums share a witness."""
    if asked is None:
        return witnesses // 2 + 1 if witnesses else 0
    if asked > witnesses:
        raise InputError(f"a quorum of {asked} cannot be met", f"give 0 to {witnesses}, or add a --witness")
    return asked


def new_trust(
    origin: str, recorders: Sequence[bytes], operators: Sequence[bytes], witnesses: Sequence[NoteKey], quorum: int
) -> Trust:
    """The public keys of one log."""
    _check_name(origin, "a log", "plant.example/line-3")
    recording, operating = (tuple(NoteKey(origin, SIGNER, key) for key in keys) for keys in (recorders, operators))
    return read_trust(trust_text(Trust(recording, operating, tuple(witnesses), quorum)).encode(), "the keys")


def only_origin(trust: Trust) -> str:
    if len(origins := {key.name for key in trust.recorders}) != 1:
        raise InputError("the trust file names several logs", "give one that has the keys of this log alone")
    return origins.pop()


def write_private(path: Path, data: bytes) -> None:
    """Write a new file, durably, that only its owner can read."""
    with staged(path, replace=False) as draft:
        # Made afresh: someone who opened the empty draft could go on reading it after a change of mode.
        draft.unlink()
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)


def require_private(path: Path) -> None:
    if os.name == "posix" and path.stat().st_mode & 0o077:
        raise InputError("other users have access to this private key", "run `chmod 600` on the file", str(path))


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


def key_beside(record: StrPath, party: str, given: StrPath | None, otherwise: str) -> PrivateKey:
    """The key that was given, or else RECORD.PARTY.key. A database's URL names no file, and may hold a password."""
    path = Path(given) if given else None if is_database_url(record) else Path(f"{record}.{party}.key")
    if path is None or not path.exists():
        help = f"name it with --{party}-key, {otherwise}"
        raise InputError(f"there is no key here with which to sign as the {party}", help, str(path) if path else None)
    return PrivateKey.load(path)
