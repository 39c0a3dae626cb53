"""Running an HTTP application until a signal stops it."""

import asyncio
import logging
import signal
import socket
import ssl
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from aiohttp import web
from aiohttp.http import HttpProcessingError

from audita_cert.common.http import is_loopback
from audita_check.errors import InputError, printable

STOP_SECONDS = 15


class Address(NamedTuple):
    host: str
    port: int
    certificate: Path | None = None
    key: Path | None = None
    plain_http: bool = False
    """Whether to serve beyond loopback with no TLS."""


class Listener:
    """Made first, so that a wrong port or certificate is reported before anything is written."""

    def __init__(self, address: Address) -> None:
        self.tls = _tls(address)
        if not (self.tls or address.plain_http or is_loopback(address.host)):
            help = "give --tls-cert and --tls-key, or --plain-http if a proxy or tunnel provides TLS"
            raise InputError("beyond loopback, traffic would be open to anyone on the network", help)
        six = ":" in address.host
        try:
            self.socket = socket.create_server(address[:2], family=socket.AF_INET6 if six else socket.AF_INET)
        except (OSError, OverflowError, TypeError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            raise InputError(f"cannot listen: {cause}", "choose another --host or --port") from None
        host = f"[{address.host}]" if six else address.host
        self.url = f"{'https' if self.tls else 'http'}://{host}:{self.socket.getsockname()[1]}"

    async def serve(self, app: web.Application, meanwhile: Callable[[], Awaitable[object]] | None = None) -> None:
        """Return after SIGINT or SIGTERM, once the requests under way are answered."""
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            with suppress(NotImplementedError):
                loop.add_signal_handler(number, stop.set)
        runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, auto_decompress=False, shutdown_timeout=STOP_SECONDS
        )
        await runner.setup()
        tasks = [asyncio.ensure_future(work()) for work in (stop.wait, meanwhile) if work]
        try:
            await web.SockSite(runner, self.socket, ssl_context=self.tls, backlog=1024).start()
            print(f"listening on {self.url}", flush=True)
            for task in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
                task.result()
        finally:
            for task in tasks:
                task.cancel()
            await runner.cleanup()


def _tls(address: Address) -> ssl.SSLContext | None:
    if address.certificate is None and address.key is None:
        return None
    if address.certificate is None or address.key is None:
        raise InputError("TLS needs a certificate and its key", "give both --tls-cert and --tls-key")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(address.certificate, address.key, password="")
    except OSError as error:
        help = "give a certificate chain and its unencrypted key, as PEM files"
        raise InputError(f"cannot load the certificate: {error.strerror}", help, str(address.certificate)) from None
    return context


class _OneLine(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


def _is_ours(record: logging.LogRecord) -> bool:
    """A stranger's malformed request is answered, and is no reason for a traceback in the operator's log."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine("%(asctime)s %(levelname)s %(message)s"))
    handler.addFilter(_is_ours)
    logging.basicConfig(level=logging.INFO, handlers=[handler])
