"""A progress bar for long work."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from audita_check.budget import watcher

Progress = Callable[[int, int], None]
"""Called with how much is done, and out of how much."""

WIDTH = 30
REDRAW_SECONDS = 0.1

T = TypeVar("T")


class Bar:
    """One line on stderr, if that is a terminal. Work that is soon over draws nothing."""

    def __init__(self) -> None:
        self.terminal, self._drawn, self._due = sys.stderr.isatty(), False, time.monotonic() + REDRAW_SECONDS

    def draw(self, label: str, done: int, total: int) -> None:
        if self.terminal and time.monotonic() >= self._due:
            bar = "#" * (WIDTH * done // max(total, 1))
            print(f"\r{label} [{bar:-<{WIDTH}}] {done}/{total}\x1b[K", end="", file=sys.stderr, flush=True)
            self._drawn, self._due = True, time.monotonic() + REDRAW_SECONDS

    def clear(self) -> None:
        if self._drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._drawn = False


_shown: ContextVar[Bar | None] = ContextVar("bar", default=None)


@contextmanager
def showing_steps() -> Iterator[Bar]:
    """In this block `steps` draws a bar. A command opens it, and a program that calls the library sees nothing."""
    token, checkers = _shown.set(bar := Bar()), watcher.set(bar.draw if bar.terminal else None)
    try:
        yield bar
    finally:
        _shown.reset(token)
        watcher.reset(checkers)
        bar.clear()


def stage(label: str) -> Progress | None:
    """What shows how far one stage of the work has got, if anybody is watching."""
    if (bar := _shown.get()) is None or not bar.terminal:
        return None
    return lambda done, total: bar.draw(label, done, total)


def steps(label: str, items: Collection[T]) -> Iterable[T]:
    """The items, counted off as they are taken."""
    return counted(label, items, len(items))


def counted(label: str, items: Iterable[T], total: int) -> Iterable[T]:
    def counting(show: Progress) -> Iterator[T]:
        for done, item in enumerate(items):
            show(done, total)
            yield item

    return counting(show) if (show := stage(label)) else items


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Yield a callback that draws a bar on stderr, if that is a terminal.

    Python runs no signal handler while a native solver works. So inside the block Ctrl-C ends the process at once,
    with no clean-up: write files after the block, not in it.
    """
    bar = Bar()
    main = threading.current_thread() is threading.main_thread()
    takeover = main and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if takeover:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield lambda done, total: bar.draw(label, done, total)
    finally:
        if takeover:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        bar.clear()
