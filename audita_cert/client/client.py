"""An agent's connection to a recorder. It fails closed: act on a message only once the call has returned."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, Self, TypeVar

from audita_cert.client.remote_log import DEFAULT_TIMEOUT, RemoteLog, Unavailable
from audita_cert.common.files import StrPath
from audita_cert.common.spelling import suggest
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.protocol import Refused, Sent
from audita_cert.record.signing.secret import Secret
from audita_cert.record.signing.signers import Agent, Names
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.record.governance import Revision
from audita_check.record.trust import Trust

T = TypeVar("T")


class Client(Agent):
    """An `Agent` whose calls return only with the recorder's signed acknowledgement.

    `accept` is the id of the registry revision that the agent's owner agrees to. It signs under no other.
    `secret` names fields, as `kind.field`, that are always recorded as a `Secret`.
    """

    log: RemoteLog

    def __init__(
        self,
        url: str,
        name: str,
        key: PrivateKey | StrPath,
        trust: Trust | StrPath,
        *,
        accept: str,
        secret: Names = (),
        acknowledgements: StrPath | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        ca: StrPath | None = None,
    ) -> None:
        log = RemoteLog(url, key, trust, timeout=timeout, ca=ca, acknowledgements=acknowledgements)
        self._secret = {secret} if isinstance(secret, str) else set(secret)
        self._agreed, self._in_doubt = accept, False
        try:
            super().__init__(log, name, log.key)
            if self._revision is None or self._revision.id != accept:
                self.accept(accept)
            self._check_secrets()
        except BaseException:
            log.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.log.close()

    def accept(self, revision: str) -> None:
        with self._lock:
            before, self._agreed = self._agreed, revision
            try:
                super().accept(revision)
            except Unavailable:  # It may have been recorded, and its owner did agree.
                raise
            except BaseException:
                self._agreed = before
                raise

    def _accepted(self) -> Revision:
        """The recorder's word on what this agent accepted is not enough."""
        if (revision := super()._accepted()).id != self._agreed:
            help = "review the revision in force; if its owner agrees to it, call `accept`"
            raise InputError(f"{quoted(self.name)} has not accepted the revision {revision.id} here", help)
        return revision

    def _check_secrets(self) -> None:
        """A misspelt name would leave the real field in the open."""
        kinds = self._accepted().registry.kinds
        known = {f"{kind}.{field}" for kind in kinds for field in kinds[kind].fields}
        for name in sorted(self._secret - known):
            raise InputError(f"the secret {quoted(name)} is no field of the registry", suggest(name, known, "fields"))

    def opening(self, kind: str, fields: Mapping[str, Any]) -> Json:
        if self._secret:
            self._check_secrets()
        hidden = {name for name in fields if f"{kind}.{name}" in self._secret and not isinstance(fields[name], Secret)}
        return super().opening(kind, {**fields, **{name: Secret(fields[name]) for name in hidden}})

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        """After a call that failed at the recorder, the next one first asks what the log came to hold."""
        with self._lock:
            if self._in_doubt:
                self.resync()
                self._in_doubt = False
            try:
                with super()._attempt():
                    yield
            except BaseException as error:
                self._in_doubt = isinstance(error, Refused | Unavailable) or not isinstance(error, InputError)
                raise


class AsyncClient:
    """A `Client` for asyncio, with the same arguments. It connects in `async with`.

    Calls are recorded in the order in which they were made. Treat one that is cancelled as one that failed.
    """

    def __init__(
        self, url: str, name: str, key: PrivateKey | StrPath, trust: Trust | StrPath, *, accept: str, **options: Any
    ) -> None:
        self.name = name
        self._connect = partial(Client, url, name, key, trust, accept=accept, **options)
        self._client: Client | None = None

    async def __aenter__(self) -> Self:
        self._thread = ThreadPoolExecutor(1, f"audita-{self.name}")
        try:
            self._client = await asyncio.wrap_future(self._thread.submit(self._connect))
        except BaseException:
            self._thread.shutdown(wait=False)
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await self._call(Client.close)
        finally:
            self._client = None
            self._thread.shutdown(wait=False)

    async def _call(self, method: Callable[..., T], *arguments: object, **options: object) -> T:
        if self._client is None:
            raise InputError("the client is not connected", "use it inside `async with`")
        return await asyncio.wrap_future(self._thread.submit(method, self._client, *arguments, **options))

    async def accept(self, revision: str) -> None:
        await self._call(Client.accept, revision)

    async def acknowledge(self, message: Sent) -> None:
        await self._call(Client.acknowledge, message)

    async def send(self, kind: str, fields: Mapping[str, object] | None = None, **options: Any) -> Sent:
        """The options are those of `Agent.send`."""
        return await self._call(Client.send, kind, fields, **options)

    async def correct(
        self, old: Sent, fields: Mapping[str, object], *, to: Names = (), cites: Iterable[Sent] = ()
    ) -> Sent:
        return await self._call(Client.correct, old, fields, to=to, cites=cites)
