"""The C2SP witness protocol."""

import hashlib
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from audita_cert import InputError, PrivateKey
from audita_cert.record.signing.keys import sign_checkpoint, witness_key
from audita_cert.record.storage.tree import EMPTY_ROOT
from audita_cert.server.witness import Witness
from audita_check.encoding import b64
from audita_check.record.merkle import leaf_hash, node_hash
from audita_check.record.notes import SIGNER, NoteKey, open_note
from tests.engine.server.rig import Server
from tests.support import third_party

LOG, KEY = PrivateKey(), PrivateKey()
A, B, C = (leaf_hash(text) for text in (b"a", b"b", b"c"))


def request(old, size, root, *proof, key=LOG):
    lines = "".join(f"{b64(hash)}\n" for hash in proof)
    return f"old {old}\n{lines}\n{sign_checkpoint('log', size, root, key)}".encode()


def opened(path):
    return closing(Witness(path, "w", KEY, [NoteKey("log", SIGNER, LOG.public)]))


def test_the_public_session(tmp_path):
    session = json.loads(third_party("vectors/witness_session.json").read_bytes())
    KEY.save(tmp_path / "key")
    arguments = "witness", tmp_path / "state", "--name", "w", "--key", tmp_path / "key", "--log", session["log_vkey"]
    server, verifier = Server(arguments, tmp_path / "errors"), witness_key("w", KEY.public)
    monitoring = f"/{hashlib.sha256(session['origin'].encode()).hexdigest()}/checkpoint"
    try:
        assert server.request(monitoring)[0] == 404
        for step in session["steps"]:
            status, text, headers = server.request("/add-checkpoint", step["request"].encode())
            assert status == step["status"], step
            if status == 409:
                assert (text, headers["Content-Type"]) == (step["response"], "text/x.tlog.size")
            if status == 200:
                cosigned = step["request"].partition("\n\n")[2] + text
                assert open_note(cosigned, [verifier])[1][verifier] > 0
                assert server.request(monitoring)[:2] == (200, cosigned)
    finally:
        assert server.stop() == 0


def test_it_cosigns_one_history_and_remembers_it(tmp_path):
    with opened(tmp_path / "state") as witness:
        for body, status in (
            (request(0, 0, A), 422),
            (request(0, 0, EMPTY_ROOT), 200),
            (request(0, 1, A, B), 422),
            (request(2, 1, A), 400),
            (request(0, 1, A, key=PrivateKey()), 403),
            (request(0, 1, A), 200),
            (request(1, 1, A), 200),
            (request(1, 2, node_hash(A, B), B), 200),
        ):
            assert witness.add_checkpoint(body).status == status, body
    with opened(tmp_path / "state") as witness:
        assert witness.add_checkpoint(request(1, 2, node_hash(A, C), C)) == (409, "2\n")
        assert witness.add_checkpoint(request(2, 2, node_hash(A, C))).status == 422
        assert witness.add_checkpoint(request(2, 3, node_hash(node_hash(A, C), C), C)).status == 422
    with closing(sqlite3.connect(tmp_path / "state")) as state:
        assert any(b64(node_hash(A, C)) in note for (note,) in state.execute("SELECT refused FROM conflicts"))


def test_of_rival_checkpoints_at_once_it_cosigns_one(tmp_path):
    def submit(root):
        with opened(tmp_path / "state") as witness:
            return witness.add_checkpoint(request(0, 1, root)).status

    with opened(tmp_path / "state"), ThreadPoolExecutor(3) as threads:
        assert sorted(threads.map(submit, (A, B, C))) == [200, 409, 409]


def test_malformed_requests_and_a_wrong_file(tmp_path):
    good = request(0, 1, A)
    with opened(tmp_path / "state") as witness:
        for body in (b"", b"\xff", good.replace(b"old 0", b"old 00"), good[6:], request(0, 1, A, *[B] * 64)):
            assert witness.add_checkpoint(body).status == 400, body
        assert {witness.add_checkpoint(good[:cut]).status for cut in range(len(good))} == {400, 403}
    with closing(sqlite3.connect(tmp_path / "other")) as other:
        other.execute("CREATE TABLE precious (x)")
    with pytest.raises(InputError, match="not the state of a witness"):
        opened(tmp_path / "other")
