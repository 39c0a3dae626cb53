"""Starting and running a recorder: overload, seals, TLS, and the mistakes that would fork a log."""

import json
import shutil
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from audita_cert import InputError, PrivateKey, Record
from audita_cert.client.remote_log import Unavailable
from audita_cert.record.signing.keys import new_trust, trust_text, witness_key
from audita_cert.record.storage.open import open_storage
from audita_cert.record.verify.run import verify_record
from audita_check.record.trust import open_checkpoint
from tests.engine.server.rig import DRIVE, ORIGIN, PATIENCE, Rig
from tests.engine.server.test_server import bearer
from tests.engine.server.tls import self_signed


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_overload_and_rate_are_refusals_that_a_client_waits_out(tmp_path):
    with Rig(tmp_path) as rig:
        rig.start("--waiting", 2, "--rate", 50, "--seal-every", 3600)
        planners = [rig.join(name, "planner") for name in "abc"]
        hasty = planners[2]
        for planner in planners:
            planner.beats = False
        hasty.log.timeout, before = 0.3, rig.server.health()["entries"]
        with ThreadPoolExecutor(2) as threads:
            with open_storage(rig.location, writable=True) as store, store.transaction():  # The disk stalls.
                held = [threads.submit(planner.send, "drive", DRIVE) for planner in planners[:2]]
                until(lambda: rig.server.metrics()["audita_waiting_requests"] == 2)
                status, text, headers = rig.server.request("/v1/append", b"{}", bearer(hasty.key))
                assert (status, headers["Retry-After"], "overloaded" in text) == (429, "1", True)
                with pytest.raises(Unavailable):
                    hasty.send("drive", DRIVE)
                assert not any(each.done() for each in held)
            assert all(each.result() for each in held)
        until(lambda: rig.server.health()["entries"] == before + 4)  # The attempt comes too, and says that it is one.

        eager = planners[0]
        eager.log.append(*(eager.sign_message("drive", DRIVE).submissions[0] for _ in range(150)))
        status, text, _ = rig.server.request("/v1/append", b"{}", bearer(eager.key))
        assert (status, "50 statements a second" in json.loads(text)["error"]) == (429, True)
        assert rig.server.request("/v1/revision", None, bearer(planners[1].key))[0] == 200
        eager.send("drive", DRIVE)

        with socket.create_connection(("127.0.0.1", rig.server.port)) as stranger:
            stranger.sendall(b"\x16\x03\x01 not HTTP\r\n\r\n")
            assert b" 400 " in stranger.recv(100)


def test_a_quiet_log_goes_on_being_sealed_and_outlasts_a_witness(tmp_path):
    with Rig(tmp_path, witnesses=2, quorum=1) as rig:
        rig.start("--seal-every", 0.01)
        start = rig.server.health()["entries"]
        until(lambda: rig.server.health()["cosigned"] > start + 2)
        for witness, cosigners in zip(rig.witnesses, (1, 0), strict=True):
            witness.kill()
            assert len(open_checkpoint(rig.reader.seal(), rig.trust, witnessed=False).cosigned) == cosigners
        rig.join("planner", "planner").send("drive", DRIVE)
        latest, witnessed = (open_checkpoint(note, rig.trust, witnessed=False) for note in rig.reader.checkpoints())
        assert (latest.size > witnessed.size, len(witnessed.cosigned)) == (True, 1)
        assert rig.server.metrics()["audita_witness_failures_total"] > 0
        rig.witness("witness-0", port=rig.witnesses[0].port)
        assert rig.server.stop() == 0
        assert verify_record(rig.location, rig.trust).cosigners == ["witness-0"]


@pytest.mark.system
def test_a_witness_that_dawdles_or_talks_nonsense_does_not_stop_the_log(tmp_path):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            with suppress(OSError):
                while not hurry.wait(0.2):
                    self.wfile.write(b"H")
                self.wfile.write(b"HTTP/1.0 409 Conflict\r\nContent-Length: 5\r\n\r\nmany\n")

    hurry = threading.Event()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as witness, Rig(tmp_path) as rig:
        threading.Thread(target=witness.serve_forever, args=[0.01]).start()
        try:
            rig.start("--witness-url", f"http://127.0.0.1:{witness.server_port}", "--seal-every", 0.02)
            until(lambda: rig.server.metrics()["audita_witness_failures_total"] >= 3)
            hurry.set()
            until(lambda: rig.server.metrics()["audita_witness_failures_total"] >= 12)
            assert rig.join("planner", "planner").send("drive", DRIVE)
            assert (rig.server.health()["status"], rig.server.stop()) == ("ok", 0)
        finally:
            hurry.set()
            witness.shutdown()


@pytest.mark.system
def test_a_restored_backup_is_not_served(tmp_path):
    with Rig(tmp_path, witnesses=1) as rig:
        rig.start("--seal-every", 3600)
        backup = shutil.copy(rig.location, tmp_path / "backup.record")
        second = rig.serve("--seal-every", 3600, location=shutil.copy(backup, tmp_path / "second.record"))
        planner = rig.join("planner", "planner")
        rig.reader.seal()  # Two copies are served, and the witness has seen the other one.
        planner.log.timeout = 2
        with pytest.raises(Unavailable):
            planner.send("drive", DRIVE)
        assert (rig.server.health()["status"], second.health()["status"]) == ("halted", "ok")
        before = backup.read_bytes()
        with pytest.raises(RuntimeError, match=r"(?s)exit 2.*old copy"):
            rig.serve(location=backup)
        assert backup.read_bytes() == before


def test_mistakes_at_the_start_write_nothing(tmp_path, audita):
    rig = Rig(tmp_path)
    serve = "serve", rig.location, "--port", 0, "--key", tmp_path / "recorder.key"
    new = *serve, "--new", "--trust", rig.trust_file
    (tmp_path / "quorum").write_text(
        f"{trust_text(rig.trust)}witness {witness_key('w', PrivateKey().public)}\nquorum 1"
    )
    files = set(tmp_path.iterdir())
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, reason in (
            (serve, "give --new"),
            ((*serve, "--new"), "needs its public keys"),
            ((*new, "--key", tmp_path / "operator.key"), "not a recorder key"),
            ((*new, "--host", "0.0.0.0"), "--tls-cert"),
            ((*new, "--port", taken.getsockname()[1]), "cannot listen"),
            ((*new, "--tls-cert", rig.trust_file), "both"),
            ((*new, "--tls-cert", rig.trust_file, "--tls-key", rig.trust_file), "cannot load"),
            ((*new, "--readers", tmp_path / "reader.key"), "private key"),
            ((*new, "--witness-url", "witness.state"), "not the URL"),
            ((*new, "--trust", tmp_path / "quorum"), "--witness-url"),
            ((*new, "--vault", rig.trust_file), "already exists"),
        ):
            status, out, err = audita(*arguments)
            assert (status, out, reason in err) == (2, "", True), err
            assert set(tmp_path.iterdir()) == files


@pytest.mark.system
def test_the_recorders_key_can_be_replaced(tmp_path, location):
    with Rig(tmp_path, location=location) as rig:
        planner = rig.start().join("planner", "planner")
        rig.server.stop()
        with pytest.raises(RuntimeError, match="leave out --new"):
            rig.serve("--new")
        old, operator, new = (rig.key(name).public for name in ("recorder", "operator", "new"))
        for keys, reason in (([new], "lacks a key"), ([old, new, planner.key.public], "enrolled for a principal")):
            rig.trust_file.write_text(trust_text(new_trust(ORIGIN, keys, [operator], [], 0)))
            with pytest.raises(RuntimeError, match=reason):
                rig.serve("--key", tmp_path / "new.key")
        rig.trust = new_trust(ORIGIN, [old, new], [operator], [], 0)
        rig.trust_file.write_text(trust_text(rig.trust))
        rig.restart("--key", tmp_path / "new.key")
        with pytest.raises(Unavailable, match="did not sign an acknowledgement"):
            planner.send("drive", DRIVE)
        rig.client("planner").send("drive", DRIVE, name="later")
        rig.server.stop()
        assert verify_record(location, rig.trust).intact
        with Record(location) as record:
            assert record.fields(record.find("later")) == {"zone": "A", "speed": "1"}


def test_tls(tmp_path):
    certificate, private = self_signed(tmp_path)
    with Rig(tmp_path) as rig:
        server = rig.serve("--new", "--tls-cert", certificate, "--tls-key", private)
        assert server.url.startswith("https://")
        assert rig.log("operator", server, ca=certificate).standing(None).cursor.seq == 0
        with pytest.raises(InputError, match="certificate is not trusted"):
            rig.log("operator", server).standing(None)
