"""How names, lists and times are written into a sentence. Whatever a party wrote appears only in quotation marks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from audita_check.encoding import Json, timestamp
from audita_check.errors import quoted

MOST = 8
"""Longer lists are cut short in words, and are whole in the JSON."""


def party(name: str) -> str:
    return quoted(name, 200)


class Style(NamedTuple):
    """The page has its own way to write a party and a time, and otherwise says what the checker says."""

    party: Callable[[str], str] = party
    time: Callable[[int], str] = timestamp
    text: Callable[[str], str] = quoted
    """Any other name or value that a party wrote."""

    def parties(self, names: Iterable[str]) -> str:
        every = list(names)
        more = f" and {len(every) - MOST} more" if len(every) > MOST else ""
        return ", ".join(map(self.party, every[:MOST])) + more


PLAIN = Style()
parties = PLAIN.parties


def listed(items: Sequence[str], most: int = 6, last: str = "and") -> str:
    shown = [*items[: most - 1], f"{len(items) - most + 1:,} more"] if len(items) > most else items
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def bullets(items: Sequence[Json], show: Callable[[Json], str] = str, indent: str = "  ") -> Iterator[str]:
    yield from (f"{indent}- {show(item)}" for item in items[:MOST])
    if len(items) > MOST:
        yield f"{indent}- and {len(items) - MOST} more, which --json lists"


def unseen(kind: str, id: str | None) -> str:
    """A message that is in no entry. `kind` is quoted, or empty if it is unknown."""
    return f"a {kind and f'{kind} '}message that {'is not in the evidence' if id else 'a hole in its word may hide'}"


def range_in_words(bounds: list[str]) -> str:
    return bounds[0] if bounds[0] == bounds[1] else f"between {bounds[0]} and {bounds[1]}"


def span_in_words(seconds: int) -> str:
    """In the largest unit of which it has two, rounded down."""
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:,} {unit}"
    return f"{seconds} s"
