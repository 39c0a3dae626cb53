"""The two ends of the relay: stdio or streamable HTTP towards the agent, and either towards the server."""

import logging
import os
import secrets
import shutil
import signal
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import anyio
import uvicorn
from anyio.abc import TaskGroup, TaskStatus
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER, StreamableHTTPServerTransport
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from mcp.shared._httpx_utils import create_mcp_http_client
from mcp.shared.message import SessionMessage
from mcp_types import INVALID_REQUEST
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Message, Receive, Scope, Send

from audita_cert.adapters.mcp.ledger import Ledger
from audita_cert.adapters.mcp.logs import Parties
from audita_cert.adapters.mcp.relay import Relay, Streams
from audita_cert.common.http import is_loopback
from audita_check.errors import InputError, quoted

IDLE_SECONDS = 30 * 60
MOST_SESSIONS = 64
STOP_SECONDS = 2
_HOSTS = ["127.0.0.1:*", "localhost:*"]
LOCAL = TransportSecuritySettings(allowed_hosts=_HOSTS, allowed_origins=[f"http://{host}" for host in _HOSTS])
"""Keeps out a web page that the user has open, which could otherwise reach loopback under a name of its own."""

log = logging.getLogger("audita")


@dataclass(frozen=True)
class Server:
    """The MCP server: a command that is started for each session, or a URL."""

    command: list[str]
    url: str | None = None
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url):
            raise InputError("it is not clear which server is meant", "give its command after `--`, or --server-url")
        if self.command and not shutil.which(self.command[0]):
            raise InputError(f"there is no program {quoted(self.command[0])}", "check the server's command")
        address = urlsplit(self.url or "")
        if self.url and (address.scheme not in ("http", "https") or not address.hostname):
            raise InputError("the server's address is not usable", "write it as https://HOST/mcp")
        if self.token and not (address.scheme == "https" or is_loopback(address.hostname or "")):
            raise InputError("a token is for a server on https:// or on loopback", "correct --server-url")

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[Streams]:
        if self.url is None:
            # The agent gave the proxy the environment that it meant for the server.
            program = StdioServerParameters(command=self.command[0], args=self.command[1:], env=dict(os.environ))
            async with stdio_client(program) as streams:
                yield streams
        else:
            client = create_mcp_http_client({"Authorization": f"Bearer {self.token}"} if self.token else None)
            options = {"max_sse_event_size": None, "keep_open_on_network_error": True}
            async with client, streamable_http_client(self.url, http_client=client, **options) as streams:  # type: ignore[arg-type]
                yield streams


async def over_stdio(parties: Parties, server: Server, stop: Callable[[bool], None]) -> None:
    """Serve the agent that started this process. `stop` is told whether the server left first.

    Nothing can interrupt the thread that reads stdin, so `stop` may have to end the process.
    """
    async with stdio_server() as agent:
        async with server.connected() as upstream:
            relay = Relay(Ledger(parties), agent, upstream, sessions=server.url is not None)
            await _until_signalled(relay.run)
        stop(relay.server_left)


async def _until_signalled(work: Callable[[], Awaitable[None]]) -> None:
    async with anyio.create_task_group() as tasks:

        async def watch() -> None:
            with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
                await anext(signals)
            tasks.cancel_scope.cancel()

        tasks.start_soon(watch)
        await work()
        tasks.cancel_scope.cancel()


async def over_http(parties: Parties, server: Server, listener: socket.socket) -> None:
    """Return after SIGINT or SIGTERM."""
    async with anyio.create_task_group() as tasks:
        sessions = _Sessions(parties, server, tasks)
        config = uvicorn.Config(
            sessions, interface="asgi3", lifespan="off", ws="none", log_config=None, access_log=False
        )
        config.timeout_graceful_shutdown = STOP_SECONDS
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)  # uvicorn raises the signal again once it has stopped.
        await uvicorn.Server(config).serve([listener])
        tasks.cancel_scope.cancel()


class _Sessions:
    """Each session has a connection to the server, and a conversation in the log, of its own."""

    def __init__(self, parties: Parties, server: Server, tasks: TaskGroup) -> None:
        self._parties, self._server, self._tasks = parties, server, tasks
        self._open: dict[str, StreamableHTTPServerTransport] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        if refused := await TransportSecurityMiddleware(LOCAL).validate_request(request):
            await refused(scope, receive, send)
        elif (id := request.headers.get(MCP_SESSION_ID_HEADER)) in self._open:
            await self._open[id].handle_request(scope, receive, send)
        elif id is not None or len(self._open) >= MOST_SESSIONS:
            status, text = (404, "Session not found") if id is not None else (503, "Too many open sessions")
            error = {"jsonrpc": "2.0", "id": None, "error": {"code": INVALID_REQUEST, "message": text}}
            await JSONResponse(error, status)(scope, receive, send)
        else:
            await self._begin(scope, receive, send)

    async def _begin(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The transport turns away a first request that is not `initialize`."""
        id, statuses = secrets.token_hex(16), []

        async def sending(message: Message) -> None:
            statuses.append(message.get("status"))
            await send(message)

        self._open[id] = transport = StreamableHTTPServerTransport(
            id, security_settings=LOCAL, idle_timeout=IDLE_SECONDS
        )
        await self._tasks.start(self._run, id, transport)
        try:
            await transport.handle_request(scope, receive, sending)
        finally:
            if 200 not in statuses:
                with anyio.CancelScope(shield=True):
                    await transport.terminate()

    async def _run(self, id: str, transport: StreamableHTTPServerTransport, *, task_status: TaskStatus[None]) -> None:
        try:
            async with transport.connect() as agent:
                task_status.started()
                with transport.idle_scope or anyio.CancelScope():
                    first = await anext(
                        aiter(agent[0]), None
                    )  # No server is started for a request that is turned away.
                    if isinstance(first, SessionMessage):
                        async with self._server.connected() as upstream:
                            await Relay(Ledger(self._parties), agent, upstream, sessions=True).run(first)
        except* anyio.ClosedResourceError:  # The request was turned away.
            pass
        except* Exception as errors:  # The other sessions go on.
            log.warning("a session ended: %r", errors.exceptions)
        finally:
            del self._open[id]
            with anyio.CancelScope(shield=True):
                await transport.terminate()
