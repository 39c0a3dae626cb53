"""Ed25519 keys, and C2SP signed notes with their cosignatures (spec/trust.md)."""

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from audita_check.encoding import b64, unb64
from audita_check.errors import Rejected, quoted

SIGNER, COSIGNER = 1, 4
MAX_SIGNATURES = 100
KEY_NAME = r"[^\s+\x00-\x1f]+"

_PRIME = 2**255 - 19
_ORDER_EIGHT = 2707385501144840649318225287225658788936804267575313519463743609750303402022
_SMALL_ORDER = (0, 1, _PRIME - 1, _ORDER_EIGHT, _PRIME - _ORDER_EIGHT)


def public_key(data: bytes) -> bytes:
    """T1. Anyone can sign for a point of small order, and a second spelling of a key would pass as another key."""
    y = int.from_bytes(data, "little") % 2**255
    if len(data) != 32 or y >= _PRIME or y in _SMALL_ORDER:
        raise Rejected("T1", "an Ed25519 key is weak or not in canonical form")
    return data


def verifies(key: bytes, signature: bytes, data: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(key).verify(signature, data)
    except InvalidSignature:
        return False
    return True


class NoteKey(NamedTuple):
    name: str
    type: int
    public: bytes

    @property
    def id(self) -> bytes:
        return hashlib.sha256(self.name.encode() + b"\n" + bytes([self.type]) + self.public).digest()[:4]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{b64(bytes([self.type]) + self.public)}"


def read_key(text: str) -> NoteKey:
    """T2. Read a C2SP verifier key."""
    if match := re.fullmatch(rf"({KEY_NAME})\+[0-9a-f]{{8}}\+(.{{44}})", text):
        data = unb64(match[2], 33)
        key = NoteKey(match[1], data[0], public_key(data[1:]))
        if key.type in (SIGNER, COSIGNER) and str(key) == text:
            return key
    raise Rejected("T2", f"{quoted(text)} is not an Ed25519 verifier key with a matching id")


def open_note(note: str, keys: Iterable[NoteKey]) -> tuple[str, dict[NoteKey, int]]:
    """T3. Return the text, and those of `keys` that signed it, each with its time if it is a cosigner, or 0."""
    text, separator, signatures = note.rpartition("\n\n")
    lines = signatures.split("\n")
    if not separator or lines.pop() or len(lines) > MAX_SIGNATURES or re.search(r"[\x00-\x09\x0b-\x1f]", note):
        raise Rejected("T3", "the signed note is malformed")
    text += "\n"
    known = {(key.name, key.id): key for key in keys}
    signers = {}
    for line in lines:
        match = re.fullmatch(rf"\u2014 ({KEY_NAME}) (\S+)", line)
        if not match:
            raise Rejected("T3", "a signature line of the note is malformed")
        payload = unb64(match[2])
        key = known.get((match[1], payload[:4]))
        if key is None:
            continue
        cosigned = key.type == COSIGNER
        time = int.from_bytes(payload[4:12]) if cosigned else 0
        signed = f"cosignature/v1\ntime {time}\n{text}" if cosigned else text
        if time >= 2**63 or not verifies(key.public, payload[12 if cosigned else 4 :], signed.encode()):
            raise Rejected("T3", f"the signature of {quoted(key.name)} on the checkpoint is wrong")
        signers[key] = time
    return text, signers
