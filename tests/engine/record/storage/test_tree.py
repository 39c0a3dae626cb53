"""The prover and the checker against a plain reading of RFC 6962, on every leaf of every small tree."""

import hashlib
from itertools import combinations

import pytest

from audita_cert.record.storage.tree import LostHash, SealedTree, completed, fold
from audita_check.errors import Rejected
from audita_check.record.merkle import check_consistency, check_inclusion, leaf_hash

WRONG = bytes(32)


def reference_root(leaves):
    level = [hashlib.sha256(b"\0" + leaf).digest() for leaf in leaves]
    while len(level) > 1:
        pairs = [level[i : i + 2] for i in range(0, len(level), 2)]
        level = [hashlib.sha256(b"\1" + b"".join(pair)).digest() if len(pair) == 2 else pair[0] for pair in pairs]
    return level[0]


def stored_hashes(leaves):
    stored = {}
    for position, leaf in enumerate(leaves):
        for start, end, hash in completed(lambda *node: stored.get(node), position, leaf_hash(leaf)):
            stored[start, end] = hash
    return stored


def grown(leaves):
    stored = stored_hashes(leaves)

    def known(*node):
        return stored.get(node)

    return SealedTree(len(leaves), fold(known, 0, len(leaves)), known)


def numbered(size):
    return [str(position).encode() for position in range(size)]


def corruptions(proof):
    yield [*proof, WRONG]
    for i in range(len(proof)):
        yield [*proof[:i], WRONG, *proof[i + 1 :]]
        yield [*proof[:i], *proof[i + 1 :]]


def test_every_leaf_and_prefix_of_every_small_tree():
    for size in range(1, 34):
        leaves = numbered(size)
        tree = grown(leaves)
        assert tree.root == reference_root(leaves)
        for position, leaf in enumerate(leaves):
            held, proof = {position: leaf_hash(leaf)}, tree.inclusion([position])
            assert tree.leaf(position) == held[position]
            check_inclusion(size, tree.root, held, proof)
            for wrong in corruptions(proof):
                with pytest.raises(Rejected):
                    check_inclusion(size, tree.root, held, wrong)
            old, proof = tree.consistency(position + 1)
            assert old == reference_root(leaves[: position + 1])
            check_consistency(position + 1, old, size, tree.root, proof)
            for old_root, wrong in ((WRONG, proof), *((old, wrong) for wrong in corruptions(proof))):
                with pytest.raises(Rejected):
                    check_consistency(position + 1, old_root, size, tree.root, wrong)


def test_every_set_of_leaves():
    for size in range(1, 10):
        tree = grown(leaves := numbered(size))
        for count in range(1, size + 1):
            for chosen in combinations(range(size), count):
                check_inclusion(size, tree.root, {p: leaf_hash(leaves[p]) for p in chosen}, tree.inclusion(chosen))


@pytest.mark.parametrize("damage", [None, WRONG])
def test_no_damaged_hash_is_ever_returned(damage):
    leaves = numbered(13)
    for node in stored_hashes(leaves):
        stored = stored_hashes(leaves) | {node: damage}
        tree = SealedTree(13, reference_root(leaves), lambda *node, stored=stored: stored.get(node))
        for start, end, hash in tree.leaves():
            assert hash == reference_root(leaves[start:end])
        if node[1] - node[0] == 1:
            with pytest.raises(LostHash):
                tree.leaf(node[0])
