"""HTTP for clients, from the standard library. It follows no redirect and uses no proxy."""

import http.client
import ipaddress
import os
import ssl
import threading
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from audita_cert.common.files import StrPath
from audita_check.errors import InputError, quoted

MAX_ANSWER_BYTES = 2**27


class Unreachable(Exception):
    """No whole answer came. Unless `sent` is false, the server may have acted on the request."""

    def __init__(self, cause: str, sent: bool) -> None:
        super().__init__(cause)
        self.sent = sent


class Answer(NamedTuple):
    status: int
    body: bytes


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Transport:
    """Keeps its connections open. Any number of threads may use it."""

    def __init__(self, url: str, ca: StrPath | None = None, most_bytes: int = MAX_ANSWER_BYTES) -> None:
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
        try:
            self._tls = ssl.create_default_context(cafile=ca and os.fspath(ca)) if parts.scheme == "https" else None
        except OSError as error:
            raise InputError(f"cannot read the certificates: {error}", "give a PEM file", str(ca)) from None
        self._idle: list[http.client.HTTPConnection] = []
        self._lock = threading.Lock()

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def request(
        self, method: str, path: str, body: bytes | None, timeout: float, headers: Mapping[str, str] | None = None
    ) -> Answer:
        connection = self._connection(timeout)
        try:
            connection.sock.settimeout(timeout)
            connection.request(method, self._prefix + path, body, headers or {})
            response = connection.getresponse()
            data = response.read(self._most_bytes)
            if not response.isclosed() and response.length != 0:
                raise http.client.HTTPException("the answer is cut short or too long")
            response.close()
        except BaseException as error:
            connection.close()
            if isinstance(error, OSError | http.client.HTTPException):
                self.close()  # If the server went away, the other connections are dead too.
                raise Unreachable(str(error) or type(error).__name__, sent=True) from None
            raise
        if connection.sock is not None:
            with self._lock:
                self._idle.append(connection)
        return Answer(response.status, data)

    def _connection(self, timeout: float) -> http.client.HTTPConnection:
        with self._lock:
            if self._idle:
                return self._idle.pop()
        connection = (
            http.client.HTTPSConnection(self._host, self._port, timeout=timeout, context=self._tls)
            if self._tls
            else http.client.HTTPConnection(self._host, self._port, timeout=timeout)
        )
        try:
            connection.connect()
        except ssl.SSLCertVerificationError as error:
            help = "give the certificate of its authority with --ca, and use the host name that it was issued for"
            cause = f"the server's certificate is not trusted: {error.verify_message}"
            raise InputError(cause, help, self.url) from None
        except (OSError, UnicodeError) as error:
            raise Unreachable(getattr(error, "strerror", None) or str(error), sent=False) from None
        return connection
