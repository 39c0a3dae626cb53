"""A recorder's connection to a witness, which it does not control."""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from audita_cert.common.http import Answer, Transport, Unreachable

WITNESS_SECONDS = 3
MAX_ANSWER_BYTES = 2**17


class WitnessLink:
    """However slowly a witness answers, it holds up a seal only briefly, and never more than one thread."""

    def __init__(self, url: str, ca: Path | None) -> None:
        self._transport = Transport(url, ca, MAX_ANSWER_BYTES)
        self.url = self._transport.url
        self._busy = threading.Lock()

    async def request(self, method: str, path: str, body: bytes | None = None) -> Answer:
        answer: Future[Answer] = Future()

        def ask() -> None:
            try:
                result: Answer | Exception = self._transport.request(method, path, body, WITNESS_SECONDS)
            except Exception as error:
                result = error
            self._transport.close()  # Rounds are far apart, and the witness may restart between them.
            self._busy.release()
            if isinstance(result, Exception):
                answer.set_exception(result)
            else:
                answer.set_result(result)

        if self._busy.acquire(blocking=False):
            answer.set_running_or_notify_cancel()
            threading.Thread(target=ask, daemon=True).start()
            with suppress(TimeoutError):
                return await asyncio.wait_for(asyncio.wrap_future(answer), WITNESS_SECONDS)
        raise Unreachable(f"it took over {WITNESS_SECONDS} s", sent=True)
