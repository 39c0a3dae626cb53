"""What each reader gives: the entries of one file, in the order in which they were written."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from audita_cert.mapping.times import Reading

Warn = Callable[[str], None]


class Entry(NamedTuple):
    place: str
    topic: str | None
    """None where the file shows that there was a message, and no more."""
    raw: Any
    at: Reading
    """By the file's own clock."""
    clock: str | None = None
    early: int = 0
    """How much sooner than `at` it may have been."""


@dataclass
class Contents:
    entries: list[Entry]
    decode: Callable[[Any], Any] = lambda raw: raw
    """From an entry's `raw` to its payload. A long capture would not fit in memory once decoded."""
    topics: Collection[str] | None = None
    """All that were recorded, with messages or not, if the file says."""
    in_order: bool = True
    """Whether entries with equal times stand in the order in which they happened."""
