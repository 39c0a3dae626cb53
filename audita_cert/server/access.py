"""What every request to the recorder passes first: credential, rights, rate and room."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import NamedTuple

from aiohttp import web

from audita_cert.client.credentials import LIFE_SECONDS, Readers, is_current, read_credential
from audita_cert.client.limits import MAX_BODY_BYTES, Limits
from audita_cert.server.group_commit import Sequencer
from audita_cert.server.shares import Room, Share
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


class Asker(NamedTuple):
    key: bytes
    share: Share


class Door:
    def __init__(self, sequencer: Sequencer, readers: Readers, limits: Limits) -> None:
        self._sequencer, self._readers, self._limits = sequencer, readers, limits
        self._read = lru_cache(CACHED_CREDENTIALS)(partial(read_credential, origin=sequencer.recorder.origin))
        self._room, self._strangers = Room(limits.waiting), Share(limits.rate)
        self._shares: dict[str | bytes, Share] = defaultdict(partial(Share, limits.rate))
        """A principal's by its name, and an operator's or a reader's by its key."""
        sequencer.metrics.waiting.set_function(lambda: self._room.places)

    async def signer(self, request: web.Request, *, or_reader: bool = False) -> Asker:
        """The operator, or an enrolled principal."""
        key = self._holder(request)
        if key not in self._sequencer.signers and not (or_reader and key in self._readers):
            with self.room(self._strangers):  # Another process may just have enrolled it.
                async with self._strangers.turn():
                    await self._sequencer.call(self._sequencer.refresh)
            if key not in self._sequencer.signers:
                help = "have the operator enrol it, or use the key that replaced it"
                raise Denied(403, "this key is not enrolled in the log, or was rotated or revoked", help)
        return self._within_rate(key)

    def reader(self, request: web.Request) -> Asker:
        if (key := self._holder(request)) not in self._readers:
            raise Denied(403, "this key may not read the log", "have its public key added to the --readers file")
        return self._within_rate(key)

    def share(self, key: bytes) -> Share:
        return self._shares[self._sequencer.signers.get(key) or key]

    @contextmanager
    def room(self, share: Share, size: int = 0, places: int = 1) -> Iterator[None]:
        """Hold a place for a request, and for the bytes of its body before they are read."""
        require_small(size)
        if not self._room.is_within(share, places, size):
            cause = "this party has its share of requests under way, and the recorder took nothing of this one"
            raise Denied(429, cause, "wait for their answers", 0.05)
        if not self._room.has(share, places, size):
            raise Denied(429, "the recorder is overloaded, and took nothing of this request", "try again", 0.05)
        self._room.add(share, places, size)
        try:
            yield
        finally:
            self._room.add(share, -places, -size)

    def _holder(self, request: web.Request) -> bytes:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or len(token) > 200 or (holder := self._read(token)) is None:
            help = "use Audita's client, with the trust file of this log"
            raise Denied(401, "the request has no valid credential for this log", help)
        if not is_current(holder[1]):
            help = f"set the client's clock: it must be within {LIFE_SECONDS // 2} s of the recorder's"
            raise Denied(401, "the credential is out of date", help)
        return holder[0]

    def _within_rate(self, key: bytes) -> Asker:
        share = self.share(key)
        if wait := share.allowance.wait():
            message = f"this key is past its limit of {self._limits.rate} statements a second"
            raise Denied(429, message, "slow down, or have the recorder's --rate raised", wait)
        share.allowance.spend(1)
        return Asker(key, share)


def require_small(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise Denied(413, f"the request is larger than {MAX_BODY_BYTES} bytes", "record a digest of bulky content")
