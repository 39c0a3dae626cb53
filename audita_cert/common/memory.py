"""Python's cycle collector, where it would only cost time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

COLLECT_AFTER = 1_000_000


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """For work that keeps millions of objects and makes few cycles. Each full collection would walk them all."""
    before = gc.get_threshold()
    gc.set_threshold(COLLECT_AFTER, 2**30)
    try:
        yield
    finally:
        gc.set_threshold(*before)
