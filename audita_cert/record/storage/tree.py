"""Growing an RFC 6962 tree, and proving things about it from stored hashes that may have been edited."""

import hashlib
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import reduce

from audita_check.record.merkle import node_hash, split

Hashes = Callable[[int, int], bytes | None]
"""The hash of the leaves from `start` up to `end`, if it is known."""

EMPTY_ROOT = hashlib.sha256().digest()
CACHED_NODES = 2**14


class LostHash(Exception):
    """Nothing at hand ties the leaves from `start` up to `end` to the root."""

    def __init__(self, start: int, end: int) -> None:
        super().__init__(start, end)
        self.start, self.end = start, end


def is_perfect(start: int, end: int) -> bool:
    """Only these subtrees are stored: they stay the same as the tree grows."""
    return (end - start).bit_count() == 1


def fold(known: Hashes, start: int, end: int) -> bytes | None:
    """The hash of a subtree, from the largest parts of it that are known."""
    if (hash := known(start, end) if is_perfect(start, end) else None) or end - start == 1:
        return hash
    middle = split(start, end)
    if (left := fold(known, start, middle)) is None or (right := fold(known, middle, end)) is None:
        return None
    return node_hash(left, right)


def completed(known: Hashes, position: int, leaf: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The perfect subtrees that end with a new leaf, smallest first."""
    start, end, hash = position, position + 1, leaf
    yield start, end, hash
    while start & (width := end - start):
        if (left := fold(known, start - width, start)) is None:
            raise LostHash(start - width, start)
        start, hash = start - width, node_hash(left, hash)
        yield start, end, hash


class Frontier:
    """The hashes of the perfect subtrees that make up a tree, largest first: all that it takes to add a leaf."""

    def __init__(self, size: int = 0, hashes: Iterable[bytes] = ()) -> None:
        self.size, self.hashes = size, list(hashes)

    def add(self, leaf: bytes) -> list[tuple[int, int, bytes]]:
        """Return the perfect subtrees that end with this leaf, smallest first."""
        start, end, hash = self.size, self.size + 1, leaf
        nodes = [(start, end, hash)]
        while start & (width := end - start):
            start, hash = start - width, node_hash(self.hashes.pop(), hash)
            nodes.append((start, end, hash))
        self.size = end
        self.hashes.append(hash)
        return nodes

    def nodes(self) -> Iterator[tuple[tuple[int, int], bytes]]:
        start = 0
        for hash in self.hashes:
            end = start + (1 << (self.size - start).bit_length() - 1)
            yield (start, end), hash
            start = end

    def root(self) -> bytes:
        return reduce(lambda right, left: node_hash(left, right), reversed(self.hashes))


class SealedTree:
    """The tree under one root. Each hash that it returns was checked on the way down from that root.

    Each source is a guess at the hashes. A later one is asked only where the earlier ones do not add up.
    """

    def __init__(self, size: int, root: bytes, *sources: Hashes) -> None:
        self.size, self.root, self._sources = size, root, sources
        self._children: dict[tuple[int, int], tuple[bytes, bytes] | None] = {}

    def _open(self, start: int, end: int, hash: bytes) -> tuple[int, bytes, bytes]:
        middle = split(start, end)
        if (start, end) not in self._children:
            if len(self._children) >= CACHED_NODES:  # Failures are kept: each cost a pass over its subtree.
                self._children = {node: None for node, pair in self._children.items() if pair is None}
            self._children[start, end] = self._find_children(start, middle, end, hash)
        if (pair := self._children[start, end]) is None:
            raise LostHash(start, end)
        return middle, *pair

    def _find_children(self, start: int, middle: int, end: int, hash: bytes) -> tuple[bytes, bytes] | None:
        lefts, rights = [], []
        for source in self._sources:
            lefts.append(fold(source, start, middle))
            rights.append(fold(source, middle, end))
            for left in filter(None, lefts):
                for right in filter(None, rights):
                    if node_hash(left, right) == hash:
                        return left, right
        return None

    def leaf(self, position: int) -> bytes:
        start, end, hash = 0, self.size, self.root
        while end - start > 1:
            middle, left, right = self._open(start, end, hash)
            start, end, hash = (start, middle, left) if position < middle else (middle, end, right)
        return hash

    def nodes(self, first: int = 0, stop: int | None = None) -> Iterator[tuple[int, int, bytes, bool]]:
        """From the root down and left to right, each subtree that meets a range, and whether its children follow."""
        pending = [(0, self.size, self.root)]
        while pending:
            start, end, hash = pending.pop()
            if end <= first or (stop is not None and start >= stop):
                continue
            opened = False
            if end - start > 1:
                try:
                    middle, left, right = self._open(start, end, hash)
                    pending += [(middle, end, right), (start, middle, left)]
                    opened = True
                except LostHash:
                    pass
            yield start, end, hash, opened

    def leaves(self, first: int = 0, stop: int | None = None) -> Iterator[tuple[int, int, bytes]]:
        """In order, each leaf from `first` up to `stop`. A subtree that cannot be opened comes whole."""
        return ((start, end, hash) for start, end, hash, opened in self.nodes(first, stop) if not opened)

    def inclusion(self, positions: Iterable[int]) -> list[bytes]:
        """The proof that `check_inclusion` takes."""
        wanted = sorted(positions)

        def beside(start: int, end: int, hash: bytes) -> list[bytes]:
            held = bisect_left(wanted, end) - bisect_left(wanted, start)
            if held in (0, end - start):
                return [] if held else [hash]
            middle, left, right = self._open(start, end, hash)
            return beside(start, middle, left) + beside(middle, end, right)

        return beside(0, self.size, self.root)

    def audit_path(self, position: int) -> list[bytes]:
        """The inclusion proof of one leaf in RFC 6962's order, which other verifiers take."""
        start, end, hash, path = 0, self.size, self.root, []
        while end - start > 1:
            middle, left, right = self._open(start, end, hash)
            path.append(right if position < middle else left)
            start, end, hash = (start, middle, left) if position < middle else (middle, end, right)
        return path[::-1]

    def frontier(self, size: int) -> Frontier:
        """That of the first `size` leaves."""
        start, end, hash = 0, self.size, self.root
        hashes: list[bytes] = []
        while start < size:
            if end == size and is_perfect(start, end):
                return Frontier(size, [*hashes, hash])
            middle, left, right = self._open(start, end, hash)
            if size >= middle:
                start, hash = middle, right
                hashes.append(left)
            else:
                end, hash = middle, left
        return Frontier(size, hashes)

    def earlier(self, size: int) -> "SealedTree":
        """The tree of the first `size` leaves."""
        return SealedTree(size, self.consistency(size)[0], *self._sources)

    def consistency(self, old_size: int) -> tuple[bytes, list[bytes]]:
        """The root of the first `old_size` leaves, and the proof that `check_consistency` takes."""
        start, end, hash = 0, self.size, self.root
        siblings, lefts = [], []
        while end != old_size:
            middle, left, right = self._open(start, end, hash)
            if old_size > middle:
                start, hash = middle, right
                siblings.append(left)
                lefts.append(left)
            else:
                end, hash = middle, left
                siblings.append(right)
        proof = ([hash] if start else []) + siblings[::-1]
        for left in reversed(lefts):
            hash = node_hash(left, hash)
        return hash, proof


def stored_tree(known: Hashes, size: int) -> SealedTree:
    """The tree that the known hashes add up to. Nothing here ties it to a checkpoint."""
    if (root := fold(known, 0, size)) is None:
        raise LostHash(0, size)
    return SealedTree(size, root, known)
