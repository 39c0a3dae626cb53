"""Group commit. One thread owns the recorder, and the requests that arrive during one commit share the next."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

from audita_cert.record.signing.acknowledgements import sign_acknowledgement
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.protocol import Refused, Submission, Verified
from audita_cert.record.write.recorder import Placed, Recorder
from audita_cert.server.metrics import Metrics
from audita_cert.server.shares import FairQueue, Share
from audita_check.errors import InputError
from audita_check.record.entries import ENTRY_FORMAT

GROUP_SECONDS = 0.1
"""A group takes no further request once it has taken this long, so that none waits long for the others."""
REQUEST_SECONDS = 1
"""Of CPU time. The largest ordinary request takes a tenth of it."""
OLD_COPY = "this is an old copy, and adding to it would fork the log: merge the latest copy into it"

T = TypeVar("T")
log = logging.getLogger("audita")


class Request(NamedTuple):
    submissions: Sequence[Submission]
    verified: Verified
    format: str = ENTRY_FORMAT
    """Of the entries that its client can read."""


class Acknowledged(NamedTuple):
    heads: list[str]
    """The recorder's part of each entry. The author has the rest."""
    note: str


@dataclass(eq=False)
class _Waiting:
    request: Request
    answer: asyncio.Future[Acknowledged]


def _in_time(submissions: Sequence[Submission]) -> Iterator[Submission]:
    """Some statements cost a search of the log. A client sends a refused batch again singly, and so takes its turns."""
    deadline = time.thread_time() + REQUEST_SECONDS
    for number, submission in enumerate(submissions):
        if number % 8 == 1 and time.thread_time() > deadline:
            raise Refused(f"the request takes the recorder more than {REQUEST_SECONDS} s", "send smaller batches")
        yield submission


class Sequencer:
    def __init__(self, recorder: Recorder, key: PrivateKey, metrics: Metrics) -> None:
        self.recorder, self.metrics, self._key = recorder, metrics, key
        self.halted: InputError | None = None
        """Why nothing more may be signed."""
        self.failure: InputError | None = None
        """Why the latest write failed, if it did."""
        self.signers: dict[bytes, str | None] = {}
        """The principal that holds each key in force. The operator's keys map to None."""
        self.keys: dict[str, bytes] = {}
        """The key in force for each principal."""
        self._governed = -1, -1
        self._size, self._last = 0, ""
        """How many entries were durable at the last look, and the last of them."""
        self._thread = ThreadPoolExecutor(1, "recorder")
        self._queue: FairQueue[_Waiting] = FairQueue()
        self._draining: asyncio.Task[None] | None = None

    async def call(self, job: Callable[[], T]) -> T:
        """Run something between two commits, so that it sees only what is durable."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, job)

    async def write(self, job: Callable[[], T]) -> T:
        """The same, for something that signs."""

        def guarded() -> T:
            if self.halted:
                raise self.halted.with_traceback(None)
            try:
                self.refresh()
                result = job()
            except InputError as error:
                self.metrics.storage_failures.inc()
                if self.failure is None:
                    log.error("cannot record: %s", error)
                self.failure = error
                raise
            if self.failure is not None:
                log.info("recording again")
            self.failure = None
            return result

        return await self.call(guarded)

    def halt(self, cause: str, help: str) -> InputError:
        """Sign nothing more. The first reason stands."""
        if self.halted is None:
            with self.recorder.inspect() as (store, _):
                self.halted = InputError(cause, help, store.where)
            log.error("halted: %s; %s", cause, help)
        return self.halted

    async def append(self, share: Share, request: Request) -> Acknowledged:
        """Return once all of them are durable."""
        self._queue.put(share, waiting := _Waiting(request, asyncio.get_running_loop().create_future()))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        try:
            return await waiting.answer
        except asyncio.CancelledError:  # Its client has given up, and will not act on it.
            self._queue.withdraw(share, waiting)
            raise

    async def close(self) -> None:
        if self._draining:
            await self._draining
        self._thread.shutdown()

    def refresh(self) -> None:
        """Take in the keys in force. Another process may have changed them."""
        with self.recorder.inspect() as (store, governance):
            # A database can be restored, or fail over to a replica that lags, under a recorder that goes on running.
            if self._size and store.entry(self._size - 1) != self._last:
                raise self.halt(f"the storage has gone back, and lost its entry {self._size - 1}", OLD_COPY)
            self.metrics.entries = self._size = store.size()
            self._last = store.entry(self._size - 1) or ""
            if (governed := (governance.next_seq, len(governance.used_keys))) != self._governed:  # A handover adds one.
                self.keys = {name: key for name, each in governance.principals.items() for key in each.keys[-1][1]}
                held = {key: name for name, key in self.keys.items()}
                self.signers, self._governed = held | dict.fromkeys(governance.operators), governed

    async def _drain(self) -> None:
        while self._queue:
            group: list[_Waiting] = []
            results: Sequence[Acknowledged | Exception]
            try:
                results = await self.write(partial(self._commit, group))
            except Exception as error:
                if not group:  # It failed before it took any, and so it would for each.
                    group += (waiting for _, waiting in iter(self._queue.take, None))
                results = [error] * len(group)
            for waiting, result in zip(group, results, strict=True):
                if waiting.answer.done():
                    continue
                if isinstance(result, Exception):
                    waiting.answer.set_exception(result)
                else:
                    waiting.answer.set_result(result)

    def _commit(self, group: list[_Waiting]) -> list[Acknowledged | Exception]:
        """Take requests into the group, each charged to its asker at what it really cost."""
        outcomes, spent = [], 0.0
        with self.recorder.batch():
            while spent < GROUP_SECONDS and (taken := self._queue.take()):
                (share, waiting), start = taken, time.monotonic()
                group.append(waiting)
                outcomes.append(self._place(waiting.request))
                self._queue.charge(share, seconds := time.monotonic() - start)
                spent += seconds
        # Only now, with the commit behind it, does the recorder give its word.
        self.metrics.commits.inc()
        self.refresh()
        return [outcome if isinstance(outcome, Exception) else self._acknowledge(outcome) for outcome in outcomes]

    def _place(self, request: Request) -> Placed | Exception:
        """A fault of one request is returned, and spoils no other. A failure of the storage ends the whole group."""
        try:
            return self.recorder.append_verified(_in_time(request.submissions), request.verified, request.format)
        except Exception as error:
            if isinstance(error, InputError) and not isinstance(error, Refused):
                raise
            with self.recorder.inspect():  # It loads again what the request undid, which is part of that one's cost.
                return error

    def _acknowledge(self, placed: Placed) -> Acknowledged:
        self.metrics.appended.inc(len(placed.entries) - placed.resent)
        self.metrics.repeated.inc(placed.resent)
        texts = list(map(str, placed.entries))
        heads = [
            text[: -len(each.signature) - len(each.statement) - 2]
            for text, each in zip(texts, placed.entries, strict=True)
        ]
        return Acknowledged(heads, sign_acknowledgement(self.recorder.origin, texts, self._key))
