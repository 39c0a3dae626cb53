"""JSON over HTTP to the server that the user named: deadlines, bounded retries, and a key that goes nowhere else."""

import ipaddress
import json
import logging
import os
import random
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from time import sleep
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass  # Only to read the user's settings, which urllib3 does not.

import urllib3
from urllib3.exceptions import HTTPError, InvalidHeader

from audita_check.errors import InputError, quoted
from audita_replay.llm.stacks.options import Options

_MOST_BYTES = 32 << 20
_FIRST_WAIT, _LONGEST_BACKOFF = 0.5, 8.0
_THREAD = "audita-endpoint"

# urllib3 logs a malformed header word for word, and a server may have put the key in one.
logging.getLogger("urllib3.connection").addFilter(lambda _: threading.current_thread().name != _THREAD)


class Failure(Exception):
    """A request that got no usable answer. The text holds no key. `status` is None if the server gave none."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


class _Response(NamedTuple):
    status: int
    headers: urllib3.HTTPHeaderDict
    body: bytes


class _Retry(urllib3.Retry):
    """Which failures are tried again, how often, and after what wait.

    `Endpoint.post` consults it between tries. urllib3's own loop would read a refusal's body with no limit, could not
    see in it that the quota is used up, and would log the server's words.
    """

    def is_passing(self, response: _Response) -> bool:
        """Whether the same request may succeed later."""
        if response.headers.get("x-should-retry") == "false" or _is_out_of_quota(response):
            return False
        return response.status in (408, 409, 429) or response.status >= 500

    def asked_wait(self, response: _Response) -> float | None:
        """The seconds that the server asks for, which it may give in milliseconds, in seconds or as a date."""
        for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):  # urllib3 knows only whole seconds.
            with suppress(ValueError):
                if 0 <= (wait := float(response.headers.get(name, "")) * unit) < float("inf"):
                    return wait
        with suppress(InvalidHeader, ValueError, OverflowError):
            return self.parse_retry_after(response.headers.get("retry-after", ""))
        return None

    def get_backoff_time(self) -> float:
        """urllib3 would not wait after the first failure, and its jitter would use up a program's seeded numbers."""
        wait = super().get_backoff_time() or min(self.backoff_factor, self.backoff_max)
        return wait * random.SystemRandom().uniform(0.75, 1)


class Endpoint:
    OPTIONS = ("url", "key_env", "timeout", "retries", "max_wait")

    def __init__(self, options: Options) -> None:
        help = "give the server's base address, such as url=http://127.0.0.1:8000/v1"
        self.url = options.required("url", help).rstrip("/")
        try:
            parts = urlsplit(self.url)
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
        retries = options.whole("retries", 4, 0, 20)
        self._max_wait = options.number("max_wait", 120, 86400)
        self._retry = _Retry(
            retries,
            backoff_factor=_FIRST_WAIT,
            backoff_max=min(_LONGEST_BACKOFF, self._max_wait),
            retry_after_max=sys.maxsize,  # A long wait is refused, by `max_wait`, and never cut short.
        )
        self._not_before = 0.0
        may_use_proxy = parts.scheme == "https" and not _is_loopback(self.host)  # It sees only the encrypted stream.
        self._proxy = getproxies().get("https") if may_use_proxy and not proxy_bypass(parts.netloc) else None

    def post(self, path: str, body: object) -> Any:
        """The server's JSON, after as many tries as are allowed and worth making. Each sends the same bytes."""
        data, retry = json.dumps(body).encode(), self._retry
        while True:
            self._wait_as_asked()
            tries, asked = len(retry.history) + 1, None
            try:
                response = self._exchange(self.url + path, data)
            except Failure as error:
                failure, worth_retrying = error, error.status is None
            else:
                if response.status == 200:
                    return self._parse(response.body)
                failure, worth_retrying = self._refusal(response), retry.is_passing(response)
                if worth_retrying and (asked := retry.asked_wait(response)) is not None:
                    self._not_before = max(self._not_before, time.monotonic() + asked)
            if not (worth_retrying and retry.total):
                raise Failure(f"{failure} (tried {tries} times)", failure.status) if tries > 1 else failure
            retry = retry.increment()
            if asked is None:
                sleep(retry.get_backoff_time())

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

        threading.Thread(target=fetch, name=_THREAD, daemon=True).start()
        try:
            return answer.result(self._timeout)
        except (OSError, HTTPError, ValueError) as error:
            cause = _first_cause(error)
            if isinstance(cause, TimeoutError):
                reason = f"{self.host} did not answer within {self._timeout:g} s"
            else:
                reason = f"no answer from {self.host}: {self._shown(str(cause))}"
        raise Failure(reason)  # Outside the handler, so that no traceback carries what the server sent.

    def _fetch(self, url: str, data: bytes | None) -> _Response:
        headers = {"Content-Type": "application/json", "User-Agent": "audita"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        deadline = time.monotonic() + self._timeout
        # A connection for each try: a kept one that died unseen would use up the whole time-out.
        with (
            _manager(self._proxy) as manager,
            manager.urlopen(
                "GET" if data is None else "POST",
                url,
                body=data,
                headers=headers,
                timeout=self._timeout,
                retries=False,
                redirect=False,
                preload_content=False,
                decode_content=False,
            ) as response,
        ):
            body = bytearray()
            while piece := response.read1(1 << 16):
                body += piece
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(body) > _MOST_BYTES:
                    raise Failure(f"{self.host} sent more than {_MOST_BYTES} bytes", response.status)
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


def _manager(proxy: str | None) -> urllib3.PoolManager:
    if proxy is None:
        return urllib3.PoolManager()
    try:
        address = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
        login = urllib3.make_headers(proxy_basic_auth=address.auth and unquote(address.auth))
        return urllib3.ProxyManager(address._replace(auth=None).url, proxy_headers=login)
    except ValueError:  # Its text would quote the proxy's password.
        raise ValueError("`https_proxy` is not an address like http://HOST:PORT") from None


def _first_cause(error: BaseException) -> BaseException:
    """The system's own error, which says more to a user than those that urllib3 wraps it in."""
    inner = [each for each in (error.__cause__, *error.args) if isinstance(each, BaseException)]
    return _first_cause(inner[0]) if inner and isinstance(error, HTTPError) else error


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
