"""A progress bar for long searches."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[int, int], None]
"""Called with how much is done, and out of how much."""

WIDTH = 30
REDRAW_SECONDS = 0.1


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Yield a callback that draws a bar on stderr, if that is a terminal.

    Python runs no signal handler while a native solver works. So inside the block Ctrl-C ends the process at once,
    with no clean-up: write files after the block, not in it.
    """
    terminal, drawn, due = sys.stderr.isatty(), False, time.monotonic() + REDRAW_SECONDS

    def draw(done: int, total: int) -> None:
        nonlocal drawn, due
        if terminal and time.monotonic() >= due:
            bar = "#" * (WIDTH * done // max(total, 1))
            print(f"\r{label} [{bar:-<{WIDTH}}] {done}/{total}\x1b[K", end="", file=sys.stderr, flush=True)
            drawn, due = True, time.monotonic() + REDRAW_SECONDS

    main = threading.current_thread() is threading.main_thread()
    takeover = main and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if takeover:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield draw
    finally:
        if takeover:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        if drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
