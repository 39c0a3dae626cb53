"""The guard against serving an old copy, with a witness that offers only what C2SP requires: taking submissions."""

import shutil
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from audita_cert import Operator, PrivateKey, Recorder
from audita_cert.client.remote_log import Unavailable
from audita_cert.record.storage.open import open_storage
from audita_cert.server.witness import Witness
from tests.engine.server.rig import Rig

RARELY = "--seal-every", 3600


class SubmissionsOnly(BaseHTTPRequestHandler):
    def do_POST(self):
        body, door = self.rfile.read(int(self.headers["Content-Length"])), self.server
        status, text = (503, "down\n") if door.down else door.witness.add_checkpoint(body)
        old, _, _, size = body.decode().split("\n")[:4]
        if door.first_version and status == 422 and old == f"old {size}":
            status, text = 409, f"{size}\n"
        self.wfile.write(f"HTTP/1.0 {status} -\r\nContent-Length: {len(text.encode())}\r\n\r\n{text}".encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path):
    """A running recorder, its witness, and a backup that lacks the last three seals."""
    with Rig(tmp_path, witnesses=1) as rig, HTTPServer(("127.0.0.1", 0), SubmissionsOnly) as door:
        rig.witnesses[0].kill()
        rig.witnesses[0].url = f"http://127.0.0.1:{door.server_port}"
        door.witness = Witness(tmp_path / "state", "witness-0", rig.key("witness-0"), rig.trust.recorders)
        door.down = door.first_version = False
        threading.Thread(target=door.serve_forever, args=[0.01]).start()
        try:
            rig.start(*RARELY).reader.seal()
            backup = shutil.copy(rig.location, tmp_path / "backup.record")
            for _ in range(3):
                rig.reader.seal()
            yield SimpleNamespace(rig=rig, door=door, backup=backup)
        finally:
            door.shutdown()
            door.witness.close()


def grow(site, seals):
    with Recorder(site.backup, site.rig.key("recorder")) as log:
        for _ in range(seals):
            log.seal()


def refuses_to_write(rig, server):
    with pytest.raises(Unavailable):
        rig.log("reader", server, timeout=0.5).seal()
    return server.health()["status"] == "halted"


@pytest.mark.parametrize(
    ("seals", "first_version", "reason"),
    [(0, False, "lacks"), (3, False, "differ"), (3, True, "differ"), (5, False, "differ")],
    ids=["shorter", "as long", "as long, in version 1.0.0", "longer"],
)
def test_an_old_copy_is_refused_before_anything_is_signed(site, seals, first_version, reason):
    grow(site, seals)
    site.door.first_version, before = first_version, site.backup.read_bytes()
    with pytest.raises(RuntimeError, match=rf"(?s)exit 2.*{reason}.*old copy"):
        site.rig.serve(location=site.backup)
    assert site.backup.read_bytes() == before


def test_a_log_is_not_started_a_second_time(site, tmp_path):
    with pytest.raises(RuntimeError, match=r"(?s)exit 2.*old copy"):
        site.rig.serve("--new", location=tmp_path / "again.record")


def test_the_remedy_lets_it_start(site, audita):
    site.rig.server.kill()
    assert audita("merge", site.backup, site.rig.location).status == 0
    health = site.rig.serve(*RARELY, location=site.backup).health()
    assert (health["status"], health["cosigned"]) == ("ok", health["entries"])


@pytest.mark.parametrize("seals", [0, 5], ids=["shorter", "longer"])
def test_a_recorder_that_started_while_the_witness_was_down_stops_when_it_is_back(site, seals):
    grow(site, seals)
    site.door.down = True
    server = site.rig.serve(*RARELY, location=site.backup)
    site.door.down = False
    site.rig.log("reader", server).seal()
    assert refuses_to_write(site.rig, server)


def test_a_recorder_whose_storage_is_restored_under_it_signs_nothing(site):
    site.door.down = True
    with closing(sqlite3.connect(site.backup)) as backup, closing(sqlite3.connect(site.rig.location)) as live:
        backup.backup(live)
    with pytest.raises(Unavailable):
        Operator(site.rig.log("operator", timeout=0.5), site.rig.key("operator")).enroll(
            "p", "planner", PrivateKey().public
        )
    assert refuses_to_write(site.rig, site.rig.server)
    with open_storage(site.backup) as backup, open_storage(site.rig.location) as live:
        assert list(live.checkpoints()) == list(backup.checkpoints())
