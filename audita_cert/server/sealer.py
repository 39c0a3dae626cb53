"""Sealing on a timer, and gathering the witnesses' cosignatures (C2SP tlog-witness, from the log's side)."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Sequence
from contextlib import suppress
from functools import partial

from audita_cert.common.http import Unreachable
from audita_cert.record.signing.keys import PrivateKey, sign_checkpoint
from audita_cert.record.storage.sealed_log import latest_checkpoint
from audita_cert.record.storage.tree import EMPTY_ROOT, LostHash, SealedTree
from audita_cert.server.group_commit import OLD_COPY, Sequencer
from audita_cert.server.witness_client import WitnessLink
from audita_check.encoding import SECOND, b64, natural
from audita_check.errors import InputError, Rejected, quoted
from audita_check.record.notes import MAX_SIGNATURES, NoteKey, open_note
from audita_check.record.trust import Checkpoint, open_checkpoint

ATTEMPTS = 3
QUIET_INTERVALS = 60
"""A log in which nothing happens is sealed only once in so many intervals, since each seal is stored for ever."""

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

    async def start(self, key: PrivateKey) -> None:
        """Refuse to run on an old copy, if a witness knows of a later one.

        The protocol promises no way to ask but a submission. A new seal could itself be the fork, so this submits a
        tree that was signed before, or the empty one. It is signed afresh, since the key may have been replaced.
        """
        last = await self._sequencer.call(self._last_sealed)
        note = sign_checkpoint(last.origin, last.size, last.root, key)
        await asyncio.gather(*(self._ask(witness, note, last) for witness in self._witnesses))
        if self._sequencer.halted:
            raise self._sequencer.halted

    async def run(self) -> None:
        """Seal whenever there is reason to. A slow witness holds up no seal."""
        while True:
            await asyncio.sleep(self.interval)
            if not await self._is_due():
                self._metrics.checked_at = time.time()
            elif self._round is None or self._round.done():
                if self._round:
                    self._round.result()
                self._round = asyncio.create_task(_quietly(self.seal()))
            else:
                await _quietly(self._sequencer.write(self._seal))

    async def _is_due(self) -> bool:
        """A seal also finds out whether a failure of the storage, or of a witness, is over."""
        if self._sequencer.failure or self._metrics.cosigned < self._metrics.sealed:
            return True
        try:
            quiet = round(QUIET_INTERVALS * self.interval * SECOND)
            return await self._sequencer.write(partial(self._recorder.needs_seal, quiet))
        except InputError:
            return True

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
        note = self._recorder.seal() if self._metrics.entries else None
        self._sequencer.refresh()
        return note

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
                if size <= (await self._sequencer.call(self._last_sealed)).size:
                    return {}  # Another process of this log got there first.
                await self._halt_for(witness, f"has cosigned a checkpoint of {size} entries that this copy lacks")
            # The proof is right for this copy, so the witness has another root at that size. Version 1.0.0 of the
            # protocol answers 409 where the two sizes are the same.
            elif old and (answer.status == 422 or (answer.status == 409 and old == checkpoint.size)):
                await self._halt_for(witness, f"has cosigned {old} entries that differ from those of this copy")
            raise _Uncosigned(f"it answers {answer.status}, {quoted(text.strip())}")
        return {}

    def _trusted_lines(self, note: str, text: str) -> dict[NoteKey, str]:
        lines: dict[NoteKey, str] = {}
        for line in text.split("\n")[:-1][:MAX_SIGNATURES]:
            lines |= dict.fromkeys(open_note(f"{note}{line}\n", self._recorder.trust.witnesses)[1], f"{line}\n")
        if not lines:
            raise _Uncosigned("its key is not in the log's trust file")
        return lines

    def _proof(self, old: int, checkpoint: Checkpoint) -> list[bytes]:
        with self._recorder.inspect() as (store, _):
            return SealedTree(checkpoint.size, checkpoint.root, store.hash).consistency(old)[1]

    def _last_sealed(self) -> Checkpoint:
        """Every checkpoint is stored before any witness sees it, so no witness can have cosigned a larger one."""
        origin = self._recorder.origin
        with self._recorder.inspect() as (store, _):
            latest = latest_checkpoint(store, origin, self._recorder.trust)
        return latest[1] if latest else Checkpoint(origin, 0, EMPTY_ROOT, {})

    async def _halt_for(self, witness: WitnessLink, claim: str) -> None:
        """Its word is unsigned. But a false halt is undone by a restart, and a fork is never undone."""
        help = f"{OLD_COPY}. If you are sure that the witness is wrong, leave out its --witness-url"
        await self._sequencer.call(partial(self._sequencer.halt, f"the witness {witness.url} {claim}", help))
