"""An agent's connection to a recorder. It fails closed: act on a message only once the call has returned."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, Self, TypeVar

from audita_cert.client.remote_log import DEFAULT_TIMEOUT, RemoteLog, Unavailable
from audita_cert.common.files import StrPath
from audita_cert.common.spelling import suggest
from audita_cert.record.signing.agent import Agent, correction
from audita_cert.record.signing.courier import Ticket
from audita_cert.record.signing.journal import Journal
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.ledger import State
from audita_cert.record.signing.proofs import Checked
from audita_cert.record.signing.protocol import Sent, Submission
from audita_cert.record.signing.secret import Secret
from audita_cert.record.signing.statements import Names
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.record.governance import Revision
from audita_check.record.trust import Trust

START_SECONDS = 1.0
"""How long a client that could sign without the recorder waits for it at its start."""
CLOSE_SECONDS = 2.0
"""The same at its close, if it has nothing else to deliver."""
MOST_WAITS = 64

T = TypeVar("T")


class Client(Agent):
    """An `Agent` whose sends return only with the recorder's signed acknowledgement.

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
        journal: Journal | StrPath | None = None,
        acknowledgements: StrPath | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        ca: StrPath | None = None,
    ) -> None:
        log = RemoteLog(url, key, trust, timeout=timeout, ca=ca, acknowledgements=acknowledgements)
        self._secret = {secret} if isinstance(secret, str) else set(secret)
        self._agreed, self._unchecked = accept, False
        try:
            super().__init__(log, name, log.key, journal=journal)
            if not self._can_sign():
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
        try:
            with self.journal.locked() as ledger:
                seconds = self.log.timeout if ledger.pending else CLOSE_SECONDS
            with self.log.patience(seconds):
                super().close()
        finally:
            self.log.close()

    def _can_sign(self) -> bool:
        """Whether its journal holds its own acceptance of the agreed revision."""
        with self.journal.locked() as ledger:
            if ledger.terms is None or ledger.accepted is None or ledger.position.holders is None:
                return False
            own = (ledger.terms.origin, ledger.terms.author) == (self.log.origin, self.name)
            return own and ledger.accepted.revision.id == self._agreed

    def _start(self) -> None:
        if not self._can_sign():
            super()._start()
            return
        try:
            with self.log.patience(START_SECONDS):
                super()._start()
        except Unavailable:
            self._unchecked = True
            if self.journal.may_be_a_copy():
                self._pen.break_off()
                self.journal.claim()

    def deliver(self) -> bool:
        """After a start with the recorder away, first see whether the journal is behind the log."""
        if self._unchecked:
            with suppress(InputError):
                self._square(self.log.standing(self.name))
                self._unchecked = False
        return super().deliver()

    def _sign_accept(
        self, revision: Revision, holders: dict[str, list[str]], state: State, *, refresh: bool = False
    ) -> list[Submission]:
        signed = super()._sign_accept(revision, holders, state, refresh=refresh)
        self._agreed = revision.id
        return signed

    @property
    def revision(self) -> Revision:
        """The recorder's word on what this agent accepted is not enough."""
        if (revision := super().revision).id != self._agreed:
            help = "review the revision in force; if its owner agrees to it, call `accept`"
            raise InputError(f"{quoted(self.name)} has not accepted the revision {revision.id} here", help)
        return revision

    def _check_secrets(self) -> None:
        """A misspelt name would leave the real field in the open."""
        kinds = self.revision.registry.kinds
        known = {f"{kind}.{field}" for kind in kinds for field in kinds[kind].fields}
        for name in sorted(self._secret - known):
            raise InputError(f"the secret {quoted(name)} is no field of the registry", suggest(name, known, "fields"))

    def opening(self, kind: str, fields: Mapping[str, Any]) -> Json:
        if self._secret:
            self._check_secrets()
        hidden = {name for name in fields if f"{kind}.{name}" in self._secret and not isinstance(fields[name], Secret)}
        return super().opening(kind, {**fields, **{name: Secret(fields[name]) for name in hidden}})


class _Silent(Agent):
    """It is not the party's running agent, so it cannot say that nothing happens."""

    beats = False


def hand_over(log: RemoteLog, name: str, key: PrivateKey, journal: StrPath | None) -> None:
    """Hand over from the key of this connection, which the operator may already have replaced with the new one."""
    log.add_key(key)
    _Silent(log, name, log.key, journal=journal).hand_over(key)


class AsyncClient:
    """A `Client` for asyncio, with the same arguments. It connects in `async with`.

    Receipts and messages are signed in the order of the calls, and none waits for the recorder's answer to another.
    A send that is cancelled is an attempt.
    """

    def __init__(
        self, url: str, name: str, key: PrivateKey | StrPath, trust: Trust | StrPath, *, accept: str, **options: Any
    ) -> None:
        self.name = name
        self._connect = partial(Client, url, name, key, trust, accept=accept, **options)
        self._client: Client | None = None
        self._make_threads()

    def _make_threads(self) -> None:
        self._signer = ThreadPoolExecutor(1, f"audita-{self.name}")
        self._waiters = ThreadPoolExecutor(MOST_WAITS, f"audita-{self.name}")

    async def __aenter__(self) -> Self:
        self._client = await asyncio.wrap_future(self._waiters.submit(self._connect))
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await self._call(self._signer, Client.close)
        finally:
            self._client = None
            self._signer.shutdown(wait=False)
            self._waiters.shutdown(wait=False)
            self._make_threads()  # They start only when they are used.

    def _connected(self) -> Client:
        if self._client is None:
            raise InputError("the client is not connected", "use it inside `async with`")
        return self._client

    async def _call(self, on: ThreadPoolExecutor, method: Callable[..., T], *arguments: object, **options: object) -> T:
        return await asyncio.wrap_future(on.submit(method, self._connected(), *arguments, **options))

    async def accept(self, revision: str) -> None:
        await self._call(self._waiters, Client.accept, revision)

    async def holders(self, role: str, *, refresh: bool = False) -> list[str]:
        return await self._call(self._waiters, Client.holders, role, refresh=refresh)

    async def hand_over(self, key: PrivateKey) -> None:
        await self._call(self._waiters, Client.hand_over, key)

    async def acknowledge(self, message: Sent) -> None:
        await self._call(self._signer, Client.acknowledge, message)

    async def send(self, kind: str, fields: Mapping[str, object] | None = None, **options: Any) -> Sent:
        """The options are those of `Agent.send`."""
        client = self._connected()
        signing = self._signer.submit(client.post, kind, fields, **options)
        try:
            message, ticket = await asyncio.wrap_future(signing)
            if ticket:
                await self._call(self._waiters, Client.wait, ticket)
        except asyncio.CancelledError:
            signing.add_done_callback(partial(_give_up, client))
            raise
        return message

    async def correct(
        self, old: Sent, fields: Mapping[str, object], *, to: Names = (), cites: Iterable[Sent] = ()
    ) -> Sent:
        return await self.send(old.kind, fields, to=to, **correction(self.name, old, cites))

    def proof(self, message: Sent) -> str:
        return self._connected().proof(message)

    def check(self, message: Sent, fields: Mapping[str, object], proof: str) -> Checked:
        return self._connected().check(message, fields, proof)


def _give_up(client: Client, signing: Future[tuple[Sent, Ticket | None]]) -> None:
    """The caller of a cancelled send never learnt of its message, so did not act on it."""
    if not signing.cancelled() and signing.exception() is None and (ticket := signing.result()[1]):
        client.courier.give_up(ticket)
