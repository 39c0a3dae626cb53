"""The first Python that the page runs. It stands in for the one library that the checker needs and a browser lacks."""

import gc
import hashlib
import json
import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from curve import commitment

ORDER = 2**252 + 27742317777372353535851937790883648493


class InvalidSignature(Exception):
    pass


class Ed25519PublicKey:
    def __init__(self, key: bytes) -> None:
        self.key = key

    @classmethod
    def from_public_bytes(cls, key: bytes) -> "Ed25519PublicKey":
        return cls(key)

    def verify(self, signature: bytes, data: bytes) -> None:
        """T1. S is below the group's order, and R is, byte for byte, the encoding of [S]B - [k]A."""
        r, s = signature[:32], int.from_bytes(signature[32:], "little")
        if len(signature) != 64 or s >= ORDER:
            raise InvalidSignature
        k = int.from_bytes(hashlib.sha512(r + self.key + data).digest(), "little") % ORDER
        if commitment(self.key.hex(), hex(s), hex(k)) != hex(int.from_bytes(r, "little")):
            raise InvalidSignature


def _provide(name: str, **members: object) -> None:
    vars(sys.modules.setdefault(name, ModuleType(name))).update(members)


_provide("cryptography.exceptions", InvalidSignature=InvalidSignature)
_provide("cryptography.hazmat.primitives.asymmetric.ed25519", Ed25519PublicKey=Ed25519PublicKey)

from audita_cert.report.desk import File, show  # noqa: E402
from audita_check.reading import COLLECT_AFTER  # noqa: E402

gc.set_threshold(COLLECT_AFTER)


def answer(files: Iterable[Any]) -> str:
    """Each file is a name and its bytes, as JavaScript holds them."""
    return json.dumps(show([File(name, data.to_bytes()) for name, data in files])._asdict())
