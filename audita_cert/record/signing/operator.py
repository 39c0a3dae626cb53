"""The signer of a log's governance."""

import time
from collections.abc import Mapping

from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.protocol import Clock, Log, Submission
from audita_cert.record.signing.statements import Names, distinct, sign
from audita_check.encoding import Json, b64
from audita_check.record.governance import DEFAULT_LATENCY


class Operator:
    """Signs the governance of a log. Each method returns once the recorder has stored the statement."""

    def __init__(self, log: Log, key: PrivateKey, *, clock: Clock = time.time_ns) -> None:
        self.log, self.key, self.clock = log, key, clock

    def sign(self, type: str, **members: Json) -> Submission:
        """Sign the operator's next statement, without submitting it."""
        seq, prev, _ = self.log.standing(None).cursor
        common = {"type": type, "log": self.log.origin, "clock": str(self.clock()), "seq": seq, "prev": prev}
        return sign(common | members, self.key)

    def _submit(self, type: str, **members: Json) -> str:
        self.log.append(submission := self.sign(type, **members))
        return submission.id

    def begin(self, grace: int, imported: Mapping[str, str] | None = None, latency: int = DEFAULT_LATENCY) -> None:
        """Sign the first entry of a log. `grace` and `latency` are in nanoseconds."""
        terms = None if imported is None else dict(imported)
        self._submit("genesis", format=2, grace=str(grace), latency=str(latency), imported=terms)

    def revise(self, registry: Json) -> str:
        """Put a core registry in force, and return the id of the revision, which each agent must then accept."""
        return self._submit("registry", registry=registry)

    def enroll(self, principal: str, roles: Names, key: bytes | None, *, organisation: str | None = None) -> None:
        """`key` is the principal's public key. With None, the operator signs in its name, as custodian."""
        named = {} if organisation is None else {"organisation": organisation}
        self._submit(
            "enrol", principal=principal, roles=distinct(roles), key=None if key is None else b64(key), **named
        )

    def rotate(self, principal: str, key: bytes) -> None:
        """From the next position on, only the new key signs for the principal. Its earlier entries stand.

        What the new key signs is a hole in the principal's word, until its earlier key hands over to it.
        """
        self._submit("rotate", principal=principal, key=b64(key))

    def revoke(self, principal: str) -> None:
        """From the next position on, no key signs for the principal, until a rotation gives it one."""
        self._submit("revoke", principal=principal)
