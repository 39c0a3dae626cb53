"""What every request to the recorder passes first: credential, rights, rate and room."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial

from aiohttp import web

from audita_cert.client.credentials import LIFE_SECONDS, Readers, is_current, read_credential
from audita_cert.client.limits import MAX_BODY_BYTES, MAX_HELD_BYTES, Allowance, Limits
from audita_cert.server.group_commit import Sequencer
from audita_check.errors import InputError

CACHED_CREDENTIALS = 2**14


class Denied(InputError):
    """An answer other than 200. With `wait`, the same request may pass after that many seconds."""

    def __init__(self, status: int, message: str, help: str, wait: float | None = None) -> None:
        super().__init__(message, help)
        self.status, self.wait = status, wait

    def response(self) -> web.Response:
        headers = {"WWW-Authenticate": "Bearer"} if self.status == 401 else {}
        body: dict[str, object] = {"error": self.message, "help": self.help}
        if self.wait is not None:
            headers["Retry-After"], body["wait_ms"] = str(math.ceil(self.wait)), math.ceil(self.wait * 1000)
        return web.json_response(body, status=self.status, headers=headers)


class Door:
    def __init__(self, sequencer: Sequencer, readers: Readers, limits: Limits) -> None:
        self._sequencer, self._readers, self._limits = sequencer, readers, limits
        self._read = lru_cache(CACHED_CREDENTIALS)(partial(read_credential, origin=sequencer.recorder.origin))
        self._allowances: dict[bytes, Allowance] = {}
        self._waiting = self._held_bytes = 0
        sequencer.metrics.waiting.set_function(lambda: self._waiting)

    async def signer(self, request: web.Request, *, or_reader: bool = False) -> bytes:
        """The key of the operator or of an enrolled principal."""
        key = self._holder(request)
        if key not in self._sequencer.signers and not (or_reader and key in self._readers):
            with self.room():
                await self._sequencer.call(self._sequencer.refresh)
            if key not in self._sequencer.signers:
                help = "have the operator enrol it, or use the key that replaced it"
                raise Denied(403, "this key is not enrolled in the log, or was rotated or revoked", help)
        return self._within_rate(key)

    def reader(self, request: web.Request) -> bytes:
        if (key := self._holder(request)) not in self._readers:
            raise Denied(403, "this key may not read the log", "have its public key added to the --readers file")
        return self._within_rate(key)

    def charge(self, key: bytes, statements: int) -> None:
        self._allowances[key].spend(statements - 1)

    @contextmanager
    def room(self, size: int = 0) -> Iterator[None]:
        """Hold a place for a request, and for the bytes of its body before they are read."""
        if size > MAX_BODY_BYTES:
            raise Denied(413, f"the request is larger than {MAX_BODY_BYTES} bytes", "record a digest of bulky content")
        if self._waiting >= self._limits.waiting or self._held_bytes + size > MAX_HELD_BYTES:
            raise Denied(429, "the recorder is overloaded, and took nothing of this request", "try again", 0.05)
        self._waiting += 1
        self._held_bytes += size
        try:
            yield
        finally:
            self._waiting -= 1
            self._held_bytes -= size

    def _holder(self, request: web.Request) -> bytes:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or len(token) > 200 or (holder := self._read(token)) is None:
            help = "use Audita's client, with the trust file of this log"
            raise Denied(401, "the request has no valid credential for this log", help)
        if not is_current(holder[1]):
            help = f"set the client's clock: it must be within {LIFE_SECONDS // 2} s of the recorder's"
            raise Denied(401, "the credential is out of date", help)
        return holder[0]

    def _within_rate(self, key: bytes) -> bytes:
        if key not in self._allowances:
            self._allowances[key] = Allowance(self._limits.rate)
        if wait := self._allowances[key].wait():
            message = f"this key is past its limit of {self._limits.rate} statements a second"
            raise Denied(429, message, "slow down, or have the recorder's --rate raised", wait)
        self._allowances[key].spend(1)
        return key
