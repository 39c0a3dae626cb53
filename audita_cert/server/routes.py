"""The recorder's HTTP routes. docs/service.md lists them."""

import asyncio
import gc
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress

from aiohttp import web
from aiohttp.typedefs import Handler

from audita_cert.client.credentials import Readers
from audita_cert.client.limits import BODY_SECONDS, MAX_HELD_BYTES, Limits
from audita_cert.record.copies.sources import OutOfRange, StoredSource
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.protocol import Refused
from audita_cert.record.storage.tree import LostHash
from audita_cert.record.write.recorder import Recorder
from audita_cert.server.access import Denied, Door, require_small
from audita_cert.server.bodies import read_heartbeat, read_submissions
from audita_cert.server.group_commit import Request, Sequencer
from audita_cert.server.hosting import Listener
from audita_cert.server.metrics import Metrics
from audita_cert.server.offers import MAX_HEARTBEAT_BYTES, Offers
from audita_cert.server.sealer import ATTEMPTS, Sealer
from audita_cert.server.shares import Share
from audita_cert.server.signature_pool import Verifiers
from audita_cert.server.witness_client import WITNESS_SECONDS, WitnessLink
from audita_check.encoding import Json, b64, natural, unb64
from audita_check.errors import InputError, Rejected, quoted
from audita_check.record.entries import ENTRY_FORMAT, ENTRY_FORMATS, LABEL
from audita_check.record.governance import Revision

COLLECT_AFTER = 50_000
"""A batch makes many objects and no cycles, so frequent collections would find nothing."""


class Service:
    def __init__(
        self,
        recorder: Recorder,
        key: PrivateKey,
        readers: Readers,
        witnesses: Sequence[WitnessLink],
        interval: float,
        limits: Limits,
    ) -> None:
        self.recorder, self.metrics = recorder, Metrics()
        self.sequencer = Sequencer(recorder, key, self.metrics)
        self.sealer = Sealer(self.sequencer, witnesses, interval)
        self.door, self.verifiers = Door(self.sequencer, readers, limits), Verifiers()
        self.offers, self._key = Offers(self.sequencer), key
        self._discarded = 0

    async def run(self, listener: Listener, posts: Mapping[str, Handler] | None = None) -> None:
        """`posts` are further routes, by their paths."""
        app = web.Application(middlewares=[self._answer])
        app.router.add_post("/v1/append", self.append)
        app.router.add_post("/v1/heartbeat", self.heartbeat)
        app.router.add_post("/v1/seal", self.seal)
        app.router.add_post("/v1/outage", self.outage)
        for name in ("standing", "acknowledged", "revision", "checkpoint", "entries", "consistency", "inclusion"):
            app.router.add_get(f"/v1/{name}", getattr(self, name))
        for path, handler in (posts or {}).items():
            app.router.add_post(path, handler)
        app.router.add_get("/health", self.health)
        app.router.add_get("/metrics", self.prometheus)
        gc.set_threshold(COLLECT_AFTER)
        try:
            await self._start()
            gc.freeze()  # No collection need look at what lasts.
            await listener.serve(app, self.sealer.run)
            await self.sealer.seal()
        finally:
            self.verifiers.close()
            await self.sequencer.close()

    async def _start(self) -> None:
        """Nobody is heard until the witnesses have answered."""
        sequencer = self.sequencer
        await sequencer.call(sequencer.refresh)
        await self.sealer.start(self._key)
        with suppress(InputError):  # On a full disk it can still be read from, and say why it takes nothing.
            await self.sealer.seal()
            await sequencer.write(sequencer.refresh)
        if sequencer.halted:  # By a witness that missed the first question.
            raise sequencer.halted

    @web.middleware
    async def _answer(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            response = await handler(request)
        except Denied as denial:
            response = denial.response()
        except Refused as refusal:
            response = Denied(422, refusal.message, refusal.help).response()
        except Rejected as fault:
            response = Denied(400, f"the request is malformed: {fault.reason}", "use Audita's client").response()
        except InputError as error:  # Where the storage is stays in the operator's log.
            response = Denied(503, f"the recorder cannot do this now: {error.message}", "tell its operator").response()
        except LostHash:
            response = Denied(503, "the recorder has lost a hash of its tree", "tell its operator").response()
        except web.HTTPException as error:
            response = Denied(error.status, error.reason.lower(), "check the URL and the method").response()
        resource = request.match_info.route.resource
        self.metrics.responses.labels(resource.canonical if resource else "other", response.status).inc()
        return response

    async def _reply(self, share: Share, job: Callable[[], Json]) -> web.Response:
        with self.door.room(share):
            async with share.turn():
                answer = await self.sequencer.call(job)
                with share.working():
                    return web.json_response(answer)

    @asynccontextmanager
    async def holding(self, request: web.Request, share: Share) -> AsyncIterator[bytes]:
        """A request's body, with room held for it. One that does not state its length takes room as it arrives."""
        with ExitStack() as held:
            held.enter_context(self.door.room(share, request.content_length or 0))
            body = bytearray()
            held.push(lambda _, error, __: self._discard(len(body)) if error else None)
            async with _arriving():
                async for part in request.content.iter_any():
                    if request.content_length is None:
                        require_small(len(body) + len(part))
                        held.enter_context(self.door.room(share, len(part), places=0))
                    body += part
            yield bytes(body)

    def _discard(self, size: int) -> None:
        """The error of a failed request holds its body in a cycle, and the collector counts objects, not bytes."""
        self._discarded += size
        if self._discarded > MAX_HELD_BYTES // 4:
            self._discarded = 0
            gc.collect()

    # For those who sign

    async def append(self, request: web.Request) -> web.Response:
        start, (_, share) = time.monotonic(), await self.door.signer(request)
        _length(request)
        async with self.holding(request, share) as body:
            async with share.turn():
                with share.working():
                    submissions = read_submissions(body)
                share.allowance.spend(len(submissions) - 1)
                verified = await self.verifiers.check(submissions, self.sequencer.keys)
            heads, note = await self.sequencer.append(share, Request(submissions, verified, _entry_format(request)))
        self.metrics.append_seconds.observe(time.monotonic() - start)
        return web.json_response({"entries": heads, "acknowledgement": note})

    async def heartbeat(self, request: web.Request) -> web.Response:
        key, share = await self.door.signer(request)
        if _length(request) > MAX_HEARTBEAT_BYTES:
            raise Denied(413, f"the heartbeat is larger than {MAX_HEARTBEAT_BYTES} bytes", "append it instead")
        async with self.holding(request, share) as body, share.turn():
            heartbeat = read_heartbeat(body)
        await self.offers.offer(heartbeat, self.sequencer.signers.get(key, ""))
        return web.json_response({})

    async def outage(self, request: web.Request) -> web.Response:
        key, share = await self.door.signer(request)
        if self.sequencer.signers.get(key, "") is not None:
            raise Denied(403, "only the operator may report an outage", "use the operator's key")
        with self.door.room(share):
            await self.sequencer.write(self.recorder.mark_outage)
        return web.json_response({})

    async def _principal(self, request: web.Request) -> tuple[Share, str | None]:
        """A principal may ask about itself, and the operator about anyone."""
        key, share = await self.door.signer(request)
        holder, principal = self.sequencer.signers.get(key, ""), request.query.get("principal")
        if holder is not None and holder != principal:
            asked = "the operator" if principal is None else quoted(principal)
            raise Denied(403, f"this key belongs to {quoted(holder)}, and not to {asked}", "check the key and name")
        if principal is not None and not LABEL.fullmatch(principal):
            raise Rejected("R2", "that is not the name of a principal")
        return share, principal

    async def standing(self, request: web.Request) -> web.Response:
        share, principal = await self._principal(request)

        def look() -> Json:
            standing = self.recorder.standing(principal)
            sequence = {"seq": standing.cursor.seq, "prev": standing.cursor.prev, "unused": standing.unused}
            enrolled = {"enrolment": standing.enrolment, "roles": standing.roles, "holders": dict(standing.holders)}
            enrolled["keys"] = list(map(b64, standing.own_keys))
            return sequence | enrolled | {"accepted": self._entry(standing.accepted, request)}

        return await self._reply(share, look)

    async def acknowledged(self, request: web.Request) -> web.Response:
        share, principal = await self._principal(request)
        id = b64(unb64(request.query.get("id", ""), 32))
        return await self._reply(share, lambda: {"acknowledged": self.recorder.acknowledged(principal or "", id)})

    async def revision(self, request: web.Request) -> web.Response:
        _, share = await self.door.signer(request, or_reader=True)
        return await self._reply(share, lambda: {"revision": self._entry(self.recorder.revision(), request)})

    def _entry(self, revision: Revision | None, request: web.Request) -> str | None:
        """A client checks the operator's signature in it, and not its hash, so it can have the format that it reads."""
        with self.recorder.inspect() as (store, _):
            text = store.entry(revision.sealed.position) if revision else None
        return text and text.replace(ENTRY_FORMAT, _entry_format(request), text.startswith(ENTRY_FORMAT))

    # For readers

    async def _read(self, request: web.Request, look: Callable[..., Json], *names: str) -> web.Response:
        def job() -> Json:
            with self.recorder.inspect() as (store, _):
                try:
                    return look(StoredSource(store, self.recorder.trust), *numbers)
                except OutOfRange as error:
                    raise Denied(400, error.message, error.help) from None

        _, share = self.door.reader(request)
        numbers = [natural(request.query.get(name, f"no {name}")) for name in names]
        return await self._reply(share, job)

    async def checkpoint(self, request: web.Request) -> web.Response:
        return await self._read(request, lambda source: source.checkpoints()._asdict())

    async def entries(self, request: web.Request) -> web.Response:
        return await self._read(request, lambda source, *span: {"rows": source.entries(*span)}, "first", "stop")

    async def consistency(self, request: web.Request) -> web.Response:
        def look(source: StoredSource, old: int, size: int) -> Json:
            prefix, proof = source.consistency(old, size)
            return {"prefix": b64(prefix), "proof": list(map(b64, proof))}

        return await self._read(request, look, "old", "size")

    async def inclusion(self, request: web.Request) -> web.Response:
        def look(source: StoredSource, position: int, size: int) -> Json:
            return {"proof": list(map(b64, source.audit_path(position, size)))}

        return await self._read(request, look, "position", "size")

    async def seal(self, request: web.Request) -> web.Response:
        with self.door.room(self.door.reader(request).share):
            return web.json_response({"checkpoint": await asyncio.shield(self.sealer.seal())})

    # For anyone

    async def health(self, _: web.Request) -> web.Response:
        metrics, fault = self.metrics, self.sequencer.halted or self.sequencer.failure
        overdue = (
            time.time() - max(metrics.sealed_at, metrics.checked_at)
            > 2 * self.sealer.interval + 2 * ATTEMPTS * WITNESS_SECONDS
        )
        status = "halted" if self.sequencer.halted else "failing" if fault else "stalled" if overdue else "ok"
        sizes = {"entries": metrics.entries, "sealed": metrics.sealed, "cosigned": metrics.cosigned}
        return web.json_response({"status": status} | sizes, status=200 if status == "ok" else 503)

    async def prometheus(self, _: web.Request) -> web.Response:
        return web.Response(body=self.metrics.text().encode(), headers={"Content-Type": "text/plain; version=0.0.4"})


def _entry_format(request: web.Request) -> str:
    """A client from Audita 0.1.0 does not say which format it reads, and takes a later entry for no answer."""
    return ENTRY_FORMAT if "format" in request.query else ENTRY_FORMATS[0]


def _length(request: web.Request) -> int:
    if request.content_length is None:
        raise Denied(411, "the request does not state its length", "send a Content-Length")
    return request.content_length


@asynccontextmanager
async def _arriving() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(BODY_SECONDS):
            yield
    except TimeoutError:
        raise Denied(408, f"the request took over {BODY_SECONDS} s to arrive", "send less at once") from None
