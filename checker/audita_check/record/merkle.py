"""RFC 6962 trees (spec/trust.md). One proof covers any set of leaves."""

import hashlib
from bisect import bisect_left
from collections.abc import Mapping, Sequence

from audita_check.errors import Rejected


def leaf_hash(entry: bytes) -> bytes:
    return hashlib.sha256(b"\x00" + entry).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\x01" + left + right).digest()


def split(start: int, end: int) -> int:
    """Where a range of two or more leaves divides: after the largest power of two below its length."""
    return start + (1 << (end - start - 1).bit_length() - 1)


def check_inclusion(size: int, root: bytes, leaves: Mapping[int, bytes], proof: Sequence[bytes]) -> None:
    """T6. `proof` has the hash of each largest subtree that holds none of `leaves`, from left to right."""
    indices = sorted(leaves)
    if not indices or indices[0] < 0 or indices[-1] >= size:
        raise Rejected("T6", "an entry lies outside the checkpoint")
    hashes = iter(proof)

    def subtree(start: int, end: int, first: int, last: int) -> bytes:
        if first == last:
            given = next(hashes, None)
            if given is None:
                raise Rejected("T6", "the inclusion proof is too short")
            return given
        if end - start == 1:
            return leaves[start]
        middle = split(start, end)
        cut = bisect_left(indices, middle, first, last)
        return node_hash(subtree(start, middle, first, cut), subtree(middle, end, cut, last))

    if subtree(0, size, 0, len(indices)) != root or next(hashes, None) is not None:
        raise Rejected("T6", "the entries are not those that the checkpoint seals")


def check_consistency(old_size: int, old_root: bytes, size: int, root: bytes, proof: Sequence[bytes]) -> None:
    """T7. The tree of `old_size` leaves is a prefix of the tree of `size` leaves."""
    if not 0 < old_size <= size:
        raise Rejected("T7", "the sizes of a consistency proof are out of order")
    start, end = 0, size
    sibling_is_left = []
    while end != old_size:
        middle = split(start, end)
        sibling_is_left.append(old_size > middle)
        start, end = (middle, end) if old_size > middle else (start, middle)
    hashes = list(proof) if start else [old_root, *proof]
    if len(hashes) != len(sibling_is_left) + 1:
        raise Rejected("T7", "the consistency proof has the wrong length")
    old = new = hashes[0]
    for is_left, sibling in zip(reversed(sibling_is_left), hashes[1:], strict=True):
        old, new = (node_hash(sibling, old), node_hash(sibling, new)) if is_left else (old, node_hash(new, sibling))
    if (old, new) != (old_root, root):
        raise Rejected("T7", "the later tree does not extend the earlier one")
