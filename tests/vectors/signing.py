"""Keys, notes and trees, written from spec/ and the RFCs. None of the product's code is used.

Every key follows from its name, so anyone can sign with it. These are test keys, and must never be trusted.
"""

import base64
import hashlib
import json
from functools import cache

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

ORIGIN = "test.invalid/log"
SIGNER, COSIGNER = 1, 4
PRIME = 2**255 - 19
ORDER = 2**252 + 27742317777372353535851937790883648493


def b64(data):
    return base64.b64encode(data).decode()


def sha256(data):
    return hashlib.sha256(data.encode() if isinstance(data, str) else data).digest()


def digest(data):
    return b64(sha256(data))


def canonical(value):
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: key.encode("utf-16-be"))
        return "{" + ",".join(f"{canonical(key)}:{canonical(value[key])}" for key in keys) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(canonical, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def dsse(text):
    return f"DSSEv1 18 audita-statement/1 {len(text.encode())} {text}".encode()


def seed(name):
    return sha256(f"audita test key {name}")


@cache
def private(name):
    return Ed25519PrivateKey.from_private_bytes(seed(name))


def public(name):
    return private(name).public_key().public_bytes_raw()


def sign_with_torsion(name, data):
    """A signature whose R has the point of order 2 added. Only the equation that is multiplied by 8 accepts it."""

    def scalar(name):
        return int.from_bytes(hashlib.sha512(seed(name)).digest()[:32], "little") & (2**254 - 8) | 2**254

    sign, y = divmod(int.from_bytes(public("nonce"), "little"), 2**255)
    point = (PRIME - y + (1 - sign) * 2**255).to_bytes(32, "little")
    challenge = int.from_bytes(hashlib.sha512(point + public(name) + data).digest(), "little")
    return point + ((scalar("nonce") + challenge * scalar(name)) % ORDER).to_bytes(32, "little")


def key_id(name, type, key):
    return sha256(f"{name}\n".encode() + bytes([type]) + key)[:4]


def verifier(name, key, type=SIGNER):
    return f"{name}+{key_id(name, type, key).hex()}+{b64(bytes([type]) + key)}"


def line(name, payload):
    return f"\u2014 {name} {b64(payload)}\n"


def signature(text, key="recorder", name=ORIGIN):
    return line(name, key_id(name, SIGNER, public(key)) + private(key).sign(text.encode()))


def cosignature(text, name, time=1772445800, *, signed=None, key=None):
    key = key or name
    signed = f"cosignature/v1\ntime {time}\n{text}" if signed is None else signed
    return line(name, key_id(name, COSIGNER, public(key)) + time.to_bytes(8) + private(key).sign(signed.encode()))


def trust_file(*lines, format="audita-trust/1"):
    warning = "# TEST KEYS. Their private halves are public. Never trust them for a real log."
    return "\n".join([f"format {format}", warning, *lines, ""])


def leaf(entry):
    return sha256(b"\0" + entry.encode())


def _half(size):
    return 2 ** ((size - 1).bit_length() - 1)


def root(leaves):
    if len(leaves) == 1:
        return leaves[0]
    half = _half(len(leaves))
    return sha256(b"\1" + root(leaves[:half]) + root(leaves[half:]))


def inclusion(leaves, carried, start=0):
    """T6."""
    if not any(start <= position < start + len(leaves) for position in carried):
        return [b64(root(leaves))]
    if len(leaves) == 1:
        return []
    half = _half(len(leaves))
    return inclusion(leaves[:half], carried, start) + inclusion(leaves[half:], carried, start + half)


def consistency(leaves, size, known=True):
    """T7: SUBPROOF of RFC 6962."""
    if size == len(leaves):
        return [] if known else [b64(root(leaves))]
    half = _half(len(leaves))
    if size <= half:
        return [*consistency(leaves[:half], size, known), b64(root(leaves[half:]))]
    return [*consistency(leaves[half:], size - half, False), b64(root(leaves[:half]))]
