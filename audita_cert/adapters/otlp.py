"""The recorder's route for OTLP over HTTP, at which an OpenTelemetry exporter can be pointed (docs/spans.md)."""

import asyncio
import hmac
import zlib
from pathlib import Path

from aiohttp import web

from audita_cert.adapters.spans import DECLARATION, FIELD, KIND, TRACE, by_trace
from audita_cert.client.limits import MAX_BODY_BYTES
from audita_cert.common.files import read_text
from audita_cert.importers.traces.formats.documents import documents
from audita_cert.importers.traces.formats.foreign import GZIP
from audita_cert.record.signing.agent import Agent
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.protocol import Refused
from audita_cert.server.access import Denied
from audita_cert.server.routes import Service
from audita_check.errors import InputError, Rejected

PATH = "/v1/traces"
PROTOBUF = "application/x-protobuf"
SHORTEST_TOKEN = 16


def read_token(file: Path) -> str:
    token = read_text(file).strip()
    if len(token) < SHORTEST_TOKEN or not (token.isascii() and token.isprintable()) or " " in token:
        cause = f"the token is not one word of at least {SHORTEST_TOKEN} ASCII characters"
        raise InputError(cause, "make one with `openssl rand -hex 24`", str(file))
    return token


class Intake:
    """It signs as the principal that is enrolled with `key`. An exporter can sign nothing, so it shows a token."""

    def __init__(self, service: Service, key: PrivateKey, token: str) -> None:
        self._service, self._key, self._token = service, key, token.encode()
        self._agent: Agent | None = None

    async def take(self, request: web.Request) -> web.Response:
        """An exporter drops its batch once this answers 200, so that is only when every span is durable."""
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(token.encode(errors="replace"), self._token):
            raise Denied(401, "the request lacks the token for spans", "send the header `Authorization: Bearer TOKEN`")
        sequencer, share = self._service.sequencer, self._service.door.share(self._key.public)
        async with self._service.holding(request, share) as body, share.turn():
            traces = await asyncio.to_thread(_read, body)
            agent = await sequencer.call(self._collector)
            if refused := await sequencer.write(lambda: self._record(agent, traces)):
                raise refused
        if request.content_type == PROTOBUF:
            return web.Response(body=b"", content_type=PROTOBUF)
        return web.json_response({})

    def _collector(self) -> Agent:
        """Until the operator has set the log up, the answer is one on which an exporter tries again."""
        sequencer, log = self._service.sequencer, self._service.recorder
        sequencer.refresh()
        name, revision = sequencer.signers.get(self._key.public), log.revision()
        if name is None or revision is None:
            raise Denied(503, "the key for spans is not enrolled", "have the operator enrol it as a `collector`")
        registry, roles = revision.registry, set(log.standing(name).roles)
        kind = registry.kinds.get(KIND)
        if (
            kind is None
            or roles.isdisjoint(kind.by)
            or [each[:2] for each in kind.fields.values()] != [(FIELD, "text")]
        ):
            raise Denied(503, "the registry has no kind in which to keep spans", f"declare `{DECLARATION}`")
        if any(duty.role in roles for duty in registry.duties):  # It accepts each revision unread.
            raise Denied(503, "the principal that keeps spans has duties", "enrol its key in a role that has none")
        if sequencer.halted:
            raise sequencer.halted.with_traceback(None)
        if self._agent is None or self._agent.name != name:
            self._agent = Agent(log, name, self._key)
        self._agent.accept(revision.id)
        return self._agent

    def _record(self, agent: Agent, traces: dict[str, str]) -> Refused | None:
        """A refusal is returned, since it is no failure of the storage."""
        try:
            for trace, text in traces.items():
                agent.send(KIND, {FIELD: text}, pins={TRACE: trace})
        except Refused as refusal:
            return refusal
        self._service.sequencer.refresh()
        return None


def _read(body: bytes) -> dict[str, str]:
    try:
        if body.startswith(GZIP):
            unpacker = zlib.decompressobj(wbits=31)
            body = unpacker.decompress(body, MAX_BODY_BYTES + 1)
            if len(body) > MAX_BODY_BYTES:
                raise Denied(413, f"the spans unpack to more than {MAX_BODY_BYTES} bytes", "export smaller batches")
            if not unpacker.eof or unpacker.unused_data or body.startswith(GZIP):
                raise zlib.error
        requests = [request for _, request in documents(body, "the request")]
        if len(requests) > 1:
            raise InputError("the request holds several exports", "send each by itself")
        return by_trace(requests[0]) if requests else {}
    except Denied:
        raise
    except InputError as error:
        raise Denied(400, error.message, error.help) from None
    except (zlib.error, RecursionError, Rejected):
        raise Denied(400, "the request is damaged, or nests too deeply", "send OTLP as protobuf or JSON") from None
