"""Three-valued logic. `None` is a truth that the evidence leaves open (D8)."""

from collections.abc import Iterable
from typing import TypeAlias

Truth: TypeAlias = bool | None


def every(truths: Iterable[Truth]) -> Truth:
    result: Truth = True
    for truth in truths:
        if truth is False:
            return False
        if truth is None:
            result = None
    return result


def opposite(truth: Truth) -> Truth:
    return None if truth is None else not truth


def some(truths: Iterable[Truth]) -> Truth:
    result: Truth = False
    for truth in truths:
        if truth is None:
            result = None
        elif truth:
            return True
    return result


def at_most_open(truth: Truth) -> Truth:
    """False stays false, and true becomes open."""
    return False if truth is False else None
