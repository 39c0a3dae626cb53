"""HTTP for clients, on urllib3. It follows no redirect, uses no proxy and sends each request once."""

import ipaddress
import os
import ssl
from collections.abc import Mapping
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPSConnection
from urllib3.exceptions import (
    ClosedPoolError,
    ConnectTimeoutError,
    HTTPError,
    LocationValueError,
    NewConnectionError,
    ProtocolError,
)

from audita_cert.common.files import StrPath
from audita_check.errors import InputError, quoted

MAX_ANSWER_BYTES = 2**27
KEPT_CONNECTIONS = 128
_NEVER_SENT = (NewConnectionError, ConnectTimeoutError, LocationValueError, ClosedPoolError)


class Unreachable(Exception):
    """No whole answer came. Unless `sent` is false, the server may have acted on the request."""

    def __init__(self, cause: str, sent: bool) -> None:
        super().__init__(cause)
        self.sent = sent


class Answer(NamedTuple):
    status: int
    body: bytes
    headers: Mapping[str, str]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class _TlsConnection(HTTPSConnection):
    def connect(self) -> None:
        """urllib3 reports a failed handshake as it does a failed answer, though no request has left yet."""
        try:
            super().connect()
        except OSError as error:
            raise NewConnectionError(self, "the TLS handshake failed") from error


class _TlsPool(HTTPSConnectionPool):
    ConnectionCls = _TlsConnection


class Transport:
    """Keeps its connections open. Any number of threads may use it.

    `ca` says whom to trust for https: a PEM file, a context that is ready for use, or None for the system's list.
    """

    def __init__(
        self, url: str, ca: StrPath | ssl.SSLContext | None = None, most_bytes: int = MAX_ANSWER_BYTES
    ) -> None:
        self._most_bytes = most_bytes
        try:
            parts = urlsplit(url)
            self._host, self._port = parts.hostname or "", parts.port
            plain = url.isascii() and url.isprintable() and " " not in url and not (parts.username or parts.query)
        except ValueError:
            plain = False
        if not (plain and parts.scheme in ("http", "https") and self._host):
            shown = "that" if "@" in url else quoted(url)
            raise InputError(f"{shown} is not the URL of a server", "write it like http://127.0.0.1:8740")
        self.url, self._prefix = url.rstrip("/"), parts.path.rstrip("/")
        self._tls = _context(ca) if parts.scheme == "https" else None
        self._pool = self._new_pool()

    def _new_pool(self) -> HTTPConnectionPool:
        if self._tls is None:
            return HTTPConnectionPool(self._host, self._port, maxsize=KEPT_CONNECTIONS)
        # Left alone, urllib3 would check the host's name even where the caller's context says not to.
        name: Literal[False] | None = None if self._tls.check_hostname else False
        return _TlsPool(self._host, self._port, maxsize=KEPT_CONNECTIONS, ssl_context=self._tls, assert_hostname=name)

    def close(self) -> None:
        """Close the connections. A later request opens a new one."""
        old, self._pool = self._pool, self._new_pool()
        old.close()

    def request(
        self, method: str, path: str, body: bytes | None, timeout: float, headers: Mapping[str, str] | None = None
    ) -> Answer:
        try:
            with self._pool.urlopen(
                method,
                self._prefix + path or "/",
                body,
                headers,
                timeout=timeout,
                retries=False,
                redirect=False,
                preload_content=False,
                decode_content=False,  # A compressed body could grow past the limit.
            ) as response:
                data = response.read(self._most_bytes)
                if response.read(1):  # This also raises if the answer was cut short.
                    raise ProtocolError("the answer is too long")
                return Answer(response.status, data, response.headers)
        except HTTPError as error:
            cause, sent = _first_cause(error), not isinstance(error, _NEVER_SENT)
        if isinstance(cause, ssl.SSLCertVerificationError):
            help = "give the certificate of its authority with --ca, and use the host name that it was issued for"
            raise InputError(f"the server's certificate is not trusted: {cause.verify_message}", help, self.url)
        if sent:
            self.close()  # If the server went away, the other connections are dead too.
        raise Unreachable(getattr(cause, "strerror", None) or str(cause) or type(cause).__name__, sent)


def _context(ca: StrPath | ssl.SSLContext | None) -> ssl.SSLContext:
    if isinstance(ca, ssl.SSLContext):
        return ca
    try:
        return ssl.create_default_context(cafile=ca and os.fspath(ca))
    except OSError as error:
        raise InputError(f"cannot read the certificates: {error}", "give a PEM file", str(ca)) from None


def _first_cause(error: BaseException) -> BaseException:
    """The system's own error, which says more to a user than those that urllib3 wraps it in."""
    inner = [each for each in (error.__cause__, *error.args) if isinstance(each, BaseException)]
    return _first_cause(inner[0]) if inner and isinstance(error, HTTPError) else error
