"""JSON over HTTP to the server that the user named: deadlines, bounded retries, and a key that goes nowhere else."""

import email.utils
import http.client
import ipaddress
import json
import os
import random
import threading
import time
import urllib.parse
import urllib.request
from concurrent.futures import Future
from email.message import Message
from time import sleep
from typing import Any, NamedTuple

from audita_check.errors import InputError, quoted
from audita_replay.llm.stacks.options import Options

_MOST_BYTES = 32 << 20
_FIRST_WAIT, _LONGEST_BACKOFF = 0.5, 8.0


class Failure(Exception):
    """A request that got no usable answer. The text holds no key. `status` is None if the server gave none."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


class _Response(NamedTuple):
    status: int
    headers: Message
    body: bytes


class Endpoint:
    OPTIONS = ("url", "key_env", "timeout", "retries", "max_wait")

    def __init__(self, options: Options) -> None:
        help = "give the server's base address, such as url=http://127.0.0.1:8000/v1"
        self.url = options.required("url", help).rstrip("/")
        try:
            parts = urllib.parse.urlsplit(self.url)
            usable = parts.scheme in ("http", "https") and parts.port != 0 and _is_token(self.url)
        except ValueError:
            usable = False
        if not usable or not parts.hostname:
            raise options.refuse("url", help)
        if any(mark in self.url for mark in "@?#"):
            raise options.refuse("url", "leave out any user, password and query; name a key's variable in `key_env`")
        self.host = parts.hostname
        self._key = _read_key(options)
        if self._key and parts.scheme == "http" and not _is_loopback(self.host):
            raise options.refuse("url", "a key is sent only over https, or to this machine")
        self._timeout = options.number("timeout", 120, 86400)
        self._retries = options.whole("retries", 4, 0, 20)
        self._max_wait = options.number("max_wait", 120, 86400)
        self._not_before = 0.0
        # With no handler for redirects or errors, every status comes back as it is, and no second address is visited.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.HTTPHandler())
        self._opener.add_handler(urllib.request.HTTPSHandler())
        if parts.scheme == "https" and not _is_loopback(self.host):  # A proxy sees only the encrypted stream.
            self._opener.add_handler(urllib.request.ProxyHandler())

    def post(self, path: str, body: object) -> Any:
        """The server's JSON, after as many tries as are allowed and worth making. Each sends the same bytes."""
        data = json.dumps(body).encode()
        tries = 0
        while True:
            self._wait_as_asked()
            tries += 1
            asked = None
            try:
                response = self._exchange(self.url + path, data)
            except Failure as error:
                failure, worth_retrying = error, error.status is None
            else:
                if response.status == 200:
                    return self._parse(response.body)
                failure, worth_retrying = self._refusal(response), _is_passing(response)
                if worth_retrying and (asked := _asked_wait(response.headers)) is not None:
                    self._not_before = max(self._not_before, time.monotonic() + asked)
            if not worth_retrying or tries > self._retries:
                raise Failure(f"{failure} (tried {tries} times)", failure.status) if tries > 1 else failure
            if asked is None:
                backoff = min(_FIRST_WAIT * 2 ** (tries - 1), _LONGEST_BACKOFF, self._max_wait)
                sleep(backoff * random.SystemRandom().uniform(0.75, 1))

    def get(self, path: str, *, beside: bool = False) -> bytes:
        """One try. `beside` is for a path that lies beside `/v1` and not under it."""
        response = self._exchange((self.url.removesuffix("/v1") if beside else self.url) + path, None)
        if response.status != 200:
            raise self._refusal(response)
        return response.body

    def holds_key(self, text: str) -> bool:
        # Local servers are often given a word for a key, such as EMPTY, which is no secret and which a model may say.
        return len(self._key) >= 12 and self._key in text

    def _wait_as_asked(self) -> None:
        """A server's Retry-After holds for later calls too."""
        wait = self._not_before - time.monotonic()
        if wait > self._max_wait:
            raise Failure(f"{self.host} asked for a wait of {wait:.0f} s, which is longer than `max_wait`", 429)
        if wait > 0:
            sleep(wait)

    def _exchange(self, url: str, data: bytes | None) -> _Response:
        """A socket's time-out starts again with every byte, so the deadline is kept by waiting on a thread."""
        answer: Future[_Response] = Future()

        def fetch() -> None:
            try:
                answer.set_result(self._fetch(url, data))
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=fetch, daemon=True).start()
        try:
            return answer.result(self._timeout)
        except (OSError, http.client.HTTPException, ValueError) as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, TimeoutError):
                reason = f"{self.host} did not answer within {self._timeout:g} s"
            else:
                reason = f"no answer from {self.host}: {self._shown(str(cause))}"
        raise Failure(reason)  # Outside the handler, so that no traceback carries what the server sent.

    def _fetch(self, url: str, data: bytes | None) -> _Response:
        request = urllib.request.Request(url, data, {"Content-Type": "application/json", "User-Agent": "audita"})
        if self._key:
            request.add_unredirected_header("Authorization", f"Bearer {self._key}")
        deadline = time.monotonic() + self._timeout
        with self._opener.open(request, timeout=self._timeout) as response:
            body = bytearray()
            while piece := response.read1(1 << 16):
                body += piece
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(body) > _MOST_BYTES:
                    raise Failure(f"{self.host} sent more than {_MOST_BYTES} bytes", response.status)
            if response.length:
                raise ConnectionError("the connection closed in the middle of the answer")
            return _Response(response.status, response.headers, bytes(body))

    def _parse(self, body: bytes) -> Any:
        try:
            return json.loads(body)
        except (ValueError, RecursionError):
            raise Failure(f"{self.host} answered with something other than JSON", 200) from None

    def _refusal(self, response: _Response) -> Failure:
        if response.status in (401, 403):
            detail = "it refused the key, or wants one"  # Its own words often quote part of the key.
        elif 300 <= response.status < 400:
            detail = "a redirect, which is never followed"
        elif _is_out_of_quota(response):
            detail = "the account's quota is used up"
        else:
            detail = self._shown(str(_error_of(response).get("message", "no reason given")))
        return Failure(f"{self.host} answered {response.status}: {detail}", response.status)

    def _shown(self, text: str) -> str:
        """A server's words, without any that holds a piece of the key."""
        size = min(6, len(self._key))
        pieces = {self._key[at : at + size] for at in range(len(self._key) - size + 1)} if self._key else set()
        words = ("[key]" if any(piece in word for piece in pieces) else word for word in text[:2000].split())
        return quoted(" ".join(words), 300)


def _read_key(options: Options) -> str:
    """No variable is read unless the user names it, so one provider's key cannot go to another by default."""
    variable = options.text("key_env")
    if variable is None:
        return ""
    key = os.environ.get(variable, "").strip() if variable.isidentifier() else ""
    if not key:
        raise InputError(
            "the environment variable that `key_env` names is not set",
            "put the key in a variable, and give that variable's name, as in key_env=OPENAI_API_KEY",
        )
    if not _is_token(key):
        raise InputError("the key holds a space or a character that HTTP cannot carry", "copy the key again")
    return key


def _is_token(text: str) -> bool:
    return text.isascii() and text.isprintable() and " " not in text


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _error_of(response: _Response) -> dict[str, Any]:
    try:
        error = json.loads(response.body)["error"]
    except (ValueError, RecursionError, KeyError, TypeError):
        return {}
    return error if isinstance(error, dict) else {"message": error}


def _is_out_of_quota(response: _Response) -> bool:
    error = _error_of(response)
    return "insufficient_quota" in (error.get("code"), error.get("type"))


def _is_passing(response: _Response) -> bool:
    """Whether the same request may succeed later."""
    if response.headers.get("x-should-retry") == "false" or _is_out_of_quota(response):
        return False
    return response.status in (408, 409, 429) or response.status >= 500


def _asked_wait(headers: Message) -> float | None:
    """The seconds that the server asks for, which it may give in milliseconds, in seconds or as a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            wait = float(headers.get(name, "")) * unit
        except ValueError:
            continue
        if 0 <= wait < float("inf"):
            return wait
    try:
        date = email.utils.parsedate_tz(headers.get("retry-after", ""))
        return max(0, email.utils.mktime_tz(date) - time.time()) if date else None
    except (ValueError, OverflowError):
        return None
