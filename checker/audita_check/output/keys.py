"""Fingerprints: what two people read out to each other, to know that they hold the same keys."""

import hashlib
from textwrap import wrap

from audita_check.record.trust import Trust

DIGITS = 40


def fingerprint(data: bytes) -> str:
    return " ".join(wrap(hashlib.sha256(data).hexdigest()[:DIGITS], 4))


def trust_fingerprint(trust: Trust) -> str:
    """T4. It is the same whatever the file's comments, line ends and order."""
    roles = {"recorder": trust.recorders, "operator": trust.operators, "witness": trust.witnesses}
    lines = [f"{role} {key}\n".encode() for role, keys in roles.items() for key in keys]
    return fingerprint(b"".join(sorted([*lines, f"quorum {trust.quorum}\n".encode()])))
