"""Heartbeats on their way to the storage. A fleet offers one each a second, so those of a moment share one write."""

import asyncio
from functools import partial

from audita_cert.record.signing.protocol import Refused, Submission
from audita_cert.server.access import Denied
from audita_cert.server.group_commit import Sequencer

GATHER_SECONDS = 0.1
MOST_GATHERED = 10_000
MAX_HEARTBEAT_BYTES = 2**16


class Offers:
    def __init__(self, sequencer: Sequencer) -> None:
        self._sequencer = sequencer
        self._writing = asyncio.Lock()
        self._gathered: list[Submission] = []
        self._next: asyncio.Task[list[Refused | None]] | None = None

    async def offer(self, heartbeat: Submission) -> None:
        """Return once it is durable, where every process of this log can find it."""
        if len(self._gathered) >= MOST_GATHERED:
            raise Denied(429, "the recorder is overloaded, and did not keep this heartbeat", "offer a later one", 1.0)
        if self._next is None:
            self._next = asyncio.create_task(self._write())
            # Every client may have hung up by the time that it fails. The sequencer has logged the failure.
            self._next.add_done_callback(lambda task: task.cancelled() or task.exception())
        self._gathered.append(heartbeat)
        index = len(self._gathered) - 1
        if refusal := (await asyncio.shield(self._next))[index]:
            raise refusal

    async def _write(self) -> list[Refused | None]:
        await asyncio.sleep(GATHER_SECONDS)
        async with self._writing:  # While the storage stalls, they go on gathering.
            gathered, self._gathered, self._next = self._gathered, [], None
            return await self._sequencer.write(partial(self._sequencer.recorder.offer_all, gathered))
