"""A second process that answers one request at a time. It ends when its pipe closes, so it never outlives its owner.

`multiprocessing` would run the user's own program again in it, and leave it behind if the owner were killed.
"""

import marshal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any


class Worker:
    """Runs a module that calls `serve`. Requests and answers are made of Python's plain types."""

    def __init__(self, module: str) -> None:
        self._command = [sys.executable, "-P", "-m", module]
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, request: object) -> None:
        try:
            if self._process is None:
                pipe = subprocess.PIPE
                self._process = subprocess.Popen(self._command, stdin=pipe, stdout=pipe, start_new_session=True)
            if self._process.stdin:
                _write(self._process.stdin, request)
        except (OSError, ValueError):
            self.stop()

    def answer(self) -> Any:
        """None if the process failed. The next request then starts another."""
        with suppress(OSError, ValueError, EOFError):
            if self._process and self._process.stdout:
                return _read(self._process.stdout)
        self.stop()
        return None

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()


def _write(pipe: IO[bytes], value: Any) -> None:
    pipe.write(len(data := marshal.dumps(value)).to_bytes(8) + data)
    pipe.flush()


def _read(pipe: IO[bytes]) -> Any:
    return marshal.loads(pipe.read(int.from_bytes(pipe.read(8))))


def serve(answer: Callable[[Any], object]) -> None:
    with suppress(EOFError, BrokenPipeError), open(sys.stdout.fileno(), "wb", closefd=False) as answers:
        while True:
            _write(answers, answer(_read(sys.stdin.buffer)))
