"""Checking the signatures of large requests in other processes, while the one sequencer does what must be in order.

A result says only that some key signed some text. Admission still decides whether that key may sign, and checks for
itself whatever has no result.

Every signature is checked, though a run's last vouches for the rest: a reader may be shown any one entry alone.
libsodium checks in half the time of the checker's library, and accepts nothing that the checker would refuse.
"""

import asyncio
import os
import re
from collections.abc import Mapping, Sequence

from nacl.bindings import crypto_sign_open
from nacl.exceptions import BadSignatureError

from audita_cert.common.worker import Worker, serve
from audita_cert.record.signing.protocol import Submission, Verified
from audita_check.encoding import unb64
from audita_check.errors import Rejected
from audita_check.record.entries import signed_bytes

LEAST_STATEMENTS, LEAST_CHARACTERS = 32, 2**18
"""For less, the detour costs more than it saves."""
MOST_HELPERS = 2
"""Two keep up with the sequencer."""
COFACTORED = (
    unb64("O2onvM62pC1io6jQKm8Nc2UyFXcd4kOmOsBIoYtZ2ik="),
    "ravWPyzwQpyC3Np/wVToY2Uf3held1VGFu50gq+XeWXBBc4CkFVbKFlcad6omsQ0NGRRgBNt0rvTw3h/JXRlDA==",
    "",
)
"""A signature that is off by a point of small order. The checker refuses it. A libsodium that took it is not used."""
_AUTHOR = re.compile(r'\{(?:"attempts":\[[0-9,]*\],)?"author":"([^"\\]*)"')


class Verifiers:
    def __init__(self) -> None:
        self._usable = _check([COFACTORED]) == b"\0"
        self._idle: asyncio.Queue[Worker] = asyncio.Queue()
        self._helpers = [Worker(__name__) for _ in range(MOST_HELPERS if (os.cpu_count() or 1) > MOST_HELPERS else 1)]
        for helper in self._helpers:
            self._idle.put_nowait(helper)

    async def check(self, submissions: Sequence[Submission], keys: Mapping[str, bytes]) -> Verified:
        if not self._usable:
            return {}
        authors = (_AUTHOR.match(each.statement) for each in submissions)
        claims = [
            (key, each.signature, each.statement)
            for each, author in zip(submissions, authors, strict=True)
            if author and (key := keys.get(author[1]))
        ]
        if len(claims) < LEAST_STATEMENTS and sum(len(claim[2]) for claim in claims) < LEAST_CHARACTERS:
            results = _check(claims)
        else:
            helper = await self._idle.get()
            work = asyncio.get_running_loop().run_in_executor(None, _ask, helper, claims)
            work.add_done_callback(lambda _: self._idle.put_nowait(helper))  # Not before, even if it is dropped.
            results = await asyncio.shield(work)
        return {claim[1:]: claim[0] for claim, holds in zip(claims, results, strict=False) if holds}

    def close(self) -> None:
        for helper in self._helpers:
            helper.stop()


def _ask(helper: Worker, claims: list[tuple[bytes, str, str]]) -> bytes:
    """A byte for each claim, or none at all if the process failed."""
    helper.ask(claims)
    return helper.answer() or b""


def _holds(key: bytes, signature: str, statement: str) -> bool:
    try:
        crypto_sign_open(unb64(signature, 64) + signed_bytes(statement), key)
    except (Rejected, BadSignatureError):
        return False
    return True


def _check(claims: list[tuple[bytes, str, str]]) -> bytes:
    return bytes(_holds(*claim) for claim in claims)


if __name__ == "__main__":
    serve(_check)
