"""The public vectors of each standard that the record uses."""

import base64
import json

import pytest

from audita_cert import PrivateKey
from audita_cert.record.signing.keys import sign_note
from audita_cert.record.storage.tree import EMPTY_ROOT
from audita_check.encoding import canonical, parse
from audita_check.errors import Rejected
from audita_check.record.entries import signed_bytes
from audita_check.record.merkle import check_consistency, check_inclusion, leaf_hash
from audita_check.record.notes import COSIGNER, open_note, public_key, read_key, verifies
from audita_check.record.trust import Trust, open_checkpoint
from tests.engine.record.storage.test_tree import grown
from tests.support import third_party


def vectors(name):
    return json.loads(third_party(f"vectors/{name}.json").read_text(encoding="utf-8"))


def accepted(check, *arguments):
    try:
        check(*arguments)
    except Rejected:
        return False
    return True


def left_to_right(index, size, path):
    """An RFC 6962 audit path, which runs from the leaf up, in the order of T6."""
    sides, last = [], size - 1
    while last > 0:
        if index % 2 or index < last:
            sides.append("left" if index % 2 else "right")
        index, last = index // 2, last // 2
    sides += ["right"] * len(path)
    lefts, rights = ([hash for hash, at in zip(path, sides, strict=False) if at == side] for side in ("left", "right"))
    return lefts[::-1] + rights


MERKLE = vectors("rfc6962")
LEAVES = [bytes.fromhex(leaf) for leaf in MERKLE["leaves_hex"]]
ROOTS = [bytes.fromhex(root) for root in MERKLE["roots_hex_by_size"]]
NOTES = {case["name"]: case for case in vectors("signed_note")["notes"]}


def test_roots():
    assert [EMPTY_ROOT, *(grown(LEAVES[:size]).root for size in range(1, 9))] == ROOTS


def test_inclusion():
    proved = 0
    for case in MERKLE["inclusion"]:
        index, size = case["leafIdx"], case["treeSize"]
        root, leaf, *path = map(base64.b64decode, (case["root"], case["leafHash"], *case["proof"]))
        proof = left_to_right(index, size, path)
        # Hashes reach `check_inclusion` only through a reader that requires 32 bytes.
        sized = all(len(hash) == 32 for hash in (root, leaf, *path))
        assert (sized and accepted(check_inclusion, size, root, {index: leaf}, proof)) != case["wantErr"], case["name"]
        if not case["wantErr"] and root == ROOTS[size]:
            assert leaf == leaf_hash(LEAVES[index])
            assert grown(LEAVES[:size]).inclusion([index]) == proof
            proved += 1
    assert proved >= 5


def test_consistency():
    proved = 0
    for case in MERKLE["consistency"]:
        old_size, size = case["size1"], case["size2"]
        old, root, *proof = map(base64.b64decode, (case["root1"], case["root2"], *case["proof"]))
        assert accepted(check_consistency, old_size, old, size, root, proof) != case["wantErr"], case["name"]
        if not case["wantErr"] and root == ROOTS[size]:
            assert grown(LEAVES[:size]).consistency(old_size) == (old, proof)
            proved += 1
    assert proved >= 5


@pytest.mark.parametrize("case", NOTES.values(), ids=NOTES)
def test_signed_notes_and_cosignatures(case):
    keys = [read_key(key) for key in case["vkeys"]]
    _, signers = open_note(case["note"], keys)
    assert signers == {key: case["cosignature_time"] if key.type == COSIGNER else 0 for key in keys}
    for key in keys:
        assert not accepted(open_note, "x" + case["note"], [key])


def test_our_note_has_the_bytes_of_gos():
    case = NOTES["go-note-example"]
    key = PrivateKey(base64.b64decode(case["published_test_signer_key"].split("+", 4)[4])[1:])
    assert sign_note(case["note"].split("\n\n")[0] + "\n", "PeterNeumann", key) == case["note"]


def test_a_real_checkpoint_meets_a_quorum_of_one():
    case = NOTES["real-cosigned-checkpoint"]
    log, witness = map(read_key, case["vkeys"])
    checkpoint = open_checkpoint(case["note"], Trust((log,), (), (witness,), 1))
    assert (checkpoint.origin, checkpoint.size) == (case["origin"], case["size"])
    bare = "\n".join(line for line in case["note"].split("\n") if witness.name not in line)
    assert not accepted(open_checkpoint, bare, Trust((log,), (), (witness,), 1))


@pytest.mark.parametrize("case", vectors("ed25519_rfc8032")["cases"], ids=lambda case: case["name"])
def test_ed25519(case):
    seed, public, message, signature = (
        bytes.fromhex(case[f"{part}_hex"]) for part in ("seed", "public", "message", "signature")
    )
    key = PrivateKey(seed)
    assert (key.public, key.sign(message)) == (public_key(public), signature)
    assert verifies(public, signature, message)
    assert not verifies(public, signature, message + b"x")


def test_dsse_encoding():
    case = vectors("dsse")
    assert signed_bytes(case["payload"], case["payload_type"]) == case["pae"].encode()


@pytest.mark.parametrize("case", vectors("jcs")["documents"], ids=lambda case: case["name"])
def test_jcs(case):
    expected = bytes.fromhex(case["output_hex"]).decode()
    if case["name"] in ("structures", "values"):
        with pytest.raises(Rejected, match="E3"):  # These hold floats, which nothing signed may.
            parse(case["input"])
    else:
        assert canonical(parse(case["input"])) == expected
