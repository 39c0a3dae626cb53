"""Checking the signatures of large requests in other processes, while the one sequencer does what must be in order.

A result says only that some key signed some text. Admission still decides whether that key may sign, and checks for
itself whatever has no result. A helper ends when its pipe closes, so none outlives the recorder.

Every signature is checked, though a run's last vouches for the rest: a reader may be shown any one entry alone.
libsodium checks in half the time of the checker's library, and accepts nothing that the checker would refuse.
"""

import asyncio
import marshal
import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

from nacl.bindings import crypto_sign_open
from nacl.exceptions import BadSignatureError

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
        self._idle: asyncio.Queue[_Helper] = asyncio.Queue()
        self._helpers = [_Helper() for _ in range(MOST_HELPERS if (os.cpu_count() or 1) > MOST_HELPERS else 1)]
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
            work = asyncio.get_running_loop().run_in_executor(None, helper.check, claims)
            work.add_done_callback(lambda _: self._idle.put_nowait(helper))  # Not before, even if it is dropped.
            results = await asyncio.shield(work)
        return {claim[1:]: claim[0] for claim, holds in zip(claims, results, strict=False) if holds}

    def close(self) -> None:
        for helper in self._helpers:
            helper.stop()


class _Helper:
    _process: subprocess.Popen[bytes] | None = None

    def check(self, claims: list[tuple[bytes, str, str]]) -> bytes:
        """A byte for each claim, or none at all if the process failed. The next call then starts another."""
        with suppress(OSError, ValueError):
            if self._process is None:
                command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
                self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)
            if (requests := self._process.stdin) and (answers := self._process.stdout):
                requests.write(len(data := marshal.dumps(claims)).to_bytes(8) + data)
                requests.flush()
                if len(results := answers.read(len(claims))) == len(claims):
                    return results
        self.stop()
        return b""

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()


def _holds(key: bytes, signature: str, statement: str) -> bool:
    try:
        crypto_sign_open(unb64(signature, 64) + signed_bytes(statement), key)
    except (Rejected, BadSignatureError):
        return False
    return True


def _check(claims: list[tuple[bytes, str, str]]) -> bytes:
    return bytes(_holds(*claim) for claim in claims)


def _help() -> None:
    with suppress(EOFError, BrokenPipeError):
        while size := int.from_bytes(sys.stdin.buffer.read(8)):
            results = _check(marshal.loads(sys.stdin.buffer.read(size)))
            while results:
                results = results[os.write(sys.stdout.fileno(), results) :]


if __name__ == "__main__":
    _help()
