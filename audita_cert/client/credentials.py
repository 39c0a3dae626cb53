"""Who is asking. A credential is a short-lived token that a party signs with its own key, so no server holds a secret.

KEY.EXPIRY.SIGNATURE
"""

import logging
import time
from pathlib import Path

from audita_cert.common.files import read_text
from audita_cert.record.signing.keys import PrivateKey, public_key_from
from audita_check.encoding import b64, natural, unb64
from audita_check.errors import InputError, Rejected
from audita_check.record.entries import signed_bytes
from audita_check.record.notes import public_key, verifies

FORMAT = "audita-credential/1"
LIFE_SECONDS = 300
"""A server allows twice this, which leaves as much room for a clock that is ahead as for one that is behind."""


def _signed(origin: str, expiry: int) -> bytes:
    return signed_bytes(f"{origin} {expiry}", FORMAT)


def make_credential(origin: str, key: PrivateKey, now: float) -> str:
    expiry = int(now) + LIFE_SECONDS
    return f"{b64(key.public)}.{expiry}.{b64(key.sign(_signed(origin, expiry)))}"


def read_credential(token: str, origin: str) -> tuple[bytes, int] | None:
    """The key that signed a token for this log, and the Unix second at which the token expires."""
    try:
        key, expiry, signature = token.split(".")
        holder = public_key(unb64(key, 32)), natural(expiry)
        return holder if verifies(holder[0], unb64(signature, 64), _signed(origin, holder[1])) else None
    except (ValueError, Rejected):
        return None


def is_current(expiry: int) -> bool:
    return 0 < expiry - time.time() <= 2 * LIFE_SECONDS


class Readers:
    """The public keys in a file, one on each line. The file is read at each use, so a change needs no restart."""

    def __init__(self, path: Path | None) -> None:
        self._path, self._text, self._keys = path, "", frozenset[bytes]()
        self._load()

    def _load(self) -> None:
        if self._path is not None and (text := read_text(self._path)) != self._text:
            lines = ((number, line.split()) for number, line in enumerate(text.split("\n"), 1))
            firsts = ((number, words[0]) for number, words in lines if words and not words[0].startswith("#"))
            self._keys = frozenset(public_key_from(word, f"{self._path}:{number}") for number, word in firsts)
            self._text = text

    def __contains__(self, key: bytes) -> bool:
        try:
            self._load()
        except InputError as error:
            logging.getLogger("audita").warning("nobody may read until this is mended: %s", error)
            return False
        return key in self._keys
