"""Sealing on a timer, and gathering the witnesses' cosignatures (C2SP tlog-witness, from the log's side)."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Awaitable, Sequence
from contextlib import suppress
from functools import partial

from audita_cert.common.http import Unreachable
from audita_cert.record.storage.sealed_log import checkpoint_of
from audita_cert.record.storage.tree import LostHash, SealedTree, fold
from audita_cert.record.write.outages import MOST_GRACE, tolerance
from audita_cert.server.group_commit import Sequencer
from audita_cert.server.witness_client import WitnessLink
from audita_check.encoding import SECOND, b64, natural
from audita_check.errors import InputError, Rejected, quoted
from audita_check.record.notes import MAX_SIGNATURES, NoteKey, open_note
from audita_check.record.trust import Checkpoint, open_checkpoint

ATTEMPTS = 3
LONGEST_PACE = tolerance(MOST_GRACE).pace / SECOND

log = logging.getLogger("audita")


class _Uncosigned(Exception):
    pass


async def _quietly(work: Awaitable[object]) -> None:
    with suppress(InputError):  # The sequencer has logged it, and the next round tries again.
        await work


class Sealer:
    def __init__(self, sequencer: Sequencer, witnesses: Sequence[WitnessLink], interval: float) -> None:
        self.interval, self._sequencer, self._witnesses = interval, sequencer, witnesses
        self._recorder, self._metrics = sequencer.recorder, sequencer.metrics
        self._sizes = dict.fromkeys(witnesses, 0)
        """What each witness last cosigned, as far as this process knows."""
        self._failing: set[WitnessLink] = set()
        self._turn = asyncio.Lock()
        self._round: asyncio.Task[None] | None = None
        if interval <= LONGEST_PACE:
            self._recorder.watch_for_outages()
        else:
            log.warning(
                "with over %g s between seals, a stall is not marked as an outage, and could convict", LONGEST_PACE
            )

    async def start(self) -> None:
        """Refuse to run on an old copy, if a witness knows of a later one."""
        await asyncio.gather(*map(self._compare, self._witnesses))
        if self._sequencer.halted:
            raise self._sequencer.halted

    async def run(self) -> None:
        """Seal often enough that a silence in the log means an outage. A slow witness holds up no seal."""
        while True:
            await asyncio.sleep(self._pause())
            if self._round is None or self._round.done():
                if self._round:
                    self._round.result()
                self._round = asyncio.create_task(_quietly(self.seal()))
            else:
                await _quietly(self._sequencer.write(self._seal))

    async def finish(self) -> None:
        """Wait for the witnesses to answer the seal in hand."""
        async with self._turn:
            return

    def _pause(self) -> float:
        """Until the log has begun, its grace could turn out to be the shortest."""
        pace = (self._sequencer.tolerance or tolerance(0)).pace / SECOND
        return self.interval if self.interval > LONGEST_PACE else min(self.interval, pace)

    async def seal(self) -> str | None:
        """A fresh checkpoint with whatever cosignatures came, or None if the log has not begun."""
        async with self._turn:
            for _ in range(ATTEMPTS):
                if (note := await self._sequencer.write(self._seal)) is None:
                    self._metrics.sealed_at = time.time()
                    return None
                checkpoint = open_checkpoint(note, self._recorder.trust, witnessed=False)
                self._metrics.entries = self._metrics.sealed = checkpoint.size
                self._metrics.sealed_at = time.time()
                note, count = await self._cosign(note, checkpoint)
                if count >= self._recorder.trust.quorum:
                    self._metrics.cosigned = checkpoint.size
                    break
                if all(size <= checkpoint.size for size in self._sizes.values()):
                    break  # Otherwise another process of this log got to a witness first, with a later checkpoint.
            return note

    def _seal(self) -> str | None:
        self._sequencer.refresh()
        return self._recorder.seal() if self._metrics.entries else None

    async def _cosign(self, note: str, checkpoint: Checkpoint) -> tuple[str, int]:
        lines: dict[NoteKey, str] = {}
        for found in await asyncio.gather(*(self._ask(witness, note, checkpoint) for witness in self._witnesses)):
            lines |= found
        cosigned = note + "".join(lines.values())

        def store() -> None:
            with self._recorder.batch(), self._recorder.inspect() as (storage, _):
                storage.replace_checkpoint(checkpoint.size, note, cosigned)

        if lines:
            await self._sequencer.write(store)
        return cosigned, len(lines)

    async def _ask(self, witness: WitnessLink, note: str, checkpoint: Checkpoint) -> dict[NoteKey, str]:
        try:
            lines = await self._submit(witness, note, checkpoint)
        except (_Uncosigned, Unreachable, InputError, Rejected, LostHash) as failure:
            self._sizes[witness] = 0
            self._metrics.witness_failures.inc()
            if witness not in self._failing:
                log.warning("the witness %s did not cosign: %s", witness.url, failure)
            self._failing.add(witness)
            return {}
        if witness in self._failing:
            log.info("the witness %s cosigns again", witness.url)
        self._failing.discard(witness)
        return lines

    async def _submit(self, witness: WitnessLink, note: str, checkpoint: Checkpoint) -> dict[NoteKey, str]:
        for _ in range(ATTEMPTS):
            old = self._sizes[witness] if self._sizes[witness] <= checkpoint.size else 0
            proof = await self._sequencer.call(partial(self._proof, old, checkpoint)) if old else []
            body = f"old {old}\n" + "".join(f"{b64(hash)}\n" for hash in proof) + f"\n{note}"
            answer = await witness.request("POST", "/add-checkpoint", body.encode())
            text = answer.body.decode(errors="replace")
            if answer.status == 200:
                self._sizes[witness] = checkpoint.size
                return self._trusted_lines(note, text)
            if answer.status == 409 and (size := natural(text.strip())) != old:
                self._sizes[witness] = size
                if size <= checkpoint.size:
                    continue
                if size <= await self._sequencer.call(self._size):
                    return {}
            if answer.status in (409, 422):
                await self._compare(witness)
                if halted := self._sequencer.halted:
                    log.error("halted: %s; %s", halted, halted.help)
            raise _Uncosigned(f"it answers {answer.status}, {quoted(text.strip())}")
        return {}

    def _trusted_lines(self, note: str, text: str) -> dict[NoteKey, str]:
        lines: dict[NoteKey, str] = {}
        for line in text.split("\n")[:-1][:MAX_SIGNATURES]:
            lines |= dict.fromkeys(open_note(f"{note}{line}\n", self._recorder.trust.witnesses)[1], f"{line}\n")
        if not lines:
            raise _Uncosigned("its key is not in the log's trust file")
        return lines

    def _size(self) -> int:
        with self._recorder.inspect() as (store, _):
            return store.size()

    def _proof(self, old: int, checkpoint: Checkpoint) -> list[bytes]:
        with self._recorder.inspect() as (store, _):
            return SealedTree(checkpoint.size, checkpoint.root, store.hash).consistency(old)[1]

    async def _compare(self, witness: WitnessLink) -> None:
        """Halt if the witness holds a checkpoint that this log does not extend.

        Only the recorder's own signature counts, so a witness cannot stop the log by lying.
        """
        origin = self._recorder.origin
        try:
            answer = await witness.request("GET", f"/{hashlib.sha256(origin.encode()).hexdigest()}/checkpoint")
        except Unreachable:
            return
        if (seen := checkpoint_of(answer.body.decode(errors="replace"), origin, self._recorder.trust)) is None:
            return

        def compare() -> None:
            with self._recorder.inspect() as (store, _):
                if seen.size > store.size() or fold(store.hash, 0, seen.size) != seen.root:
                    cause = f"the witness {witness.url} holds a checkpoint of {seen.size} entries that this copy lacks"
                    help = "this is an old copy, and adding to it would fork the log: merge the latest copy into it"
                    self._sequencer.halted = InputError(cause, help, store.where)

        await self._sequencer.call(compare)
