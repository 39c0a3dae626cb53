"""Heartbeats on their way to the storage. A fleet offers one each a second, so those of a moment share one write."""

import asyncio
from collections import Counter
from functools import partial

from audita_cert.record.signing.protocol import Refused, Submission
from audita_cert.server.access import Denied
from audita_cert.server.group_commit import Sequencer

GATHER_SECONDS = 0.1
MOST_OF_PARTY, MOST_OF_CUSTODIAN = 4, 10_000
"""Heartbeats that wait for one write."""
MAX_HEARTBEAT_BYTES = 2**16


class Offers:
    def __init__(self, sequencer: Sequencer) -> None:
        self._sequencer = sequencer
        self._writing = asyncio.Lock()
        self._gathered: list[Submission] = []
        self._offered: Counter[str | None] = Counter()
        self._next: asyncio.Task[list[Refused | None]] | None = None

    async def offer(self, heartbeat: Submission, party: str | None) -> None:
        """Return once it is durable, where every process of this log can find it. None is the operator."""
        # The operator may be the custodian of a whole fleet.
        if self._offered[party] >= (MOST_OF_CUSTODIAN if party is None else MOST_OF_PARTY):
            raise Denied(429, "the recorder has enough of this party's heartbeats in hand", "offer a later one", 1.0)
        if self._next is None:
            self._next = asyncio.create_task(self._write())
            # Every client may have hung up by the time that it fails. The sequencer has logged the failure.
            self._next.add_done_callback(lambda task: task.cancelled() or task.exception())
        self._gathered.append(heartbeat)
        self._offered[party] += 1
        index = len(self._gathered) - 1
        if refusal := (await asyncio.shield(self._next))[index]:
            raise refusal

    async def _write(self) -> list[Refused | None]:
        await asyncio.sleep(GATHER_SECONDS)
        async with self._writing:  # While the storage stalls, they go on gathering.
            gathered, self._gathered, self._next = self._gathered, [], None
            self._offered.clear()
            return await self._sequencer.write(partial(self._sequencer.recorder.offer_all, gathered))
