"""A recorder that could not record says so, and a statement that it may have missed convicts nobody."""

import json
import shutil
import signal
import socket
import sqlite3
import time
from contextlib import closing

import pytest

from audita_cert import Record, Recorder, Refused, audit
from audita_cert.client.remote_log import DEFAULT_TIMEOUT, LONGEST_PAUSE, Unavailable
from audita_cert.record.verify.run import verify_record
from audita_cert.record.write.outages import tolerance
from audita_check import check
from audita_check.encoding import SECOND
from tests.engine.record.forger import World
from tests.engine.server.rig import DRIVE, Rig

GRACE = 3 * SECOND
SILENCE = tolerance(GRACE).silence / SECOND
REGISTRY = """registry guarded
roles sensor, supervisor
message alarm by sensor { zone: text }
message contact by sensor { zone: text }
safeguard halt by supervisor { zone: text }
duty halt_on_alarm { when supervisor receives a: alarm must send halt { zone: a.zone } within 200 ms }
harm collision { reported by c: contact window 60 s when not exists h: halt where h.zone == c.zone }
"""


def outages(location):
    report = verify_record(location)
    assert report.intact
    return report.outages


@pytest.mark.parametrize("grace", [SECOND, 4 * SECOND, 10 * SECOND, 600 * SECOND])
def test_an_unmarked_gap_leaves_a_client_time_to_try_again(grace):
    pace, silence, stopping = tolerance(grace)
    assert pace < silence < silence + stopping <= min(grace, (DEFAULT_TIMEOUT - LONGEST_PAUSE) * SECOND)


def test_a_watching_recorder_marks_a_silence_once_and_before_its_next_entry(tmp_path, audita):
    world = World(tmp_path / "log")
    with world.log as log:
        world.clock.advance(100)
        log.seal()
        log.watch_for_outages()
        world.clock.advance(7)
        world["supervisor"].send("halt", {"zone": "A"}, name="before")
        start = world.clock()
        world.clock.advance(7.001)
        with pytest.raises(Refused):
            world["supervisor"].send("halt", {"zone": "A"}, name="before")
        world["supervisor"].send("halt", {"zone": "A"}, name="after")
    assert outages(world.path) == [(16, start, world.clock())]
    assert "#16: from 2026-03-02T10:01:47.000Z until 2026-03-02T10:01:54.001Z" in audita("verify", world.path)[1]
    assert json.loads(audita("verify", world.path, "--json")[1])["counts"]["outages"] == 1
    assert "OUTAGE" in audita("log", world.path)[1].splitlines()[16]
    with Recorder(world.path, world.recorder_key, clock=world.clock) as again:
        again.seal()
    with Record(world.path) as record:
        assert record.find("after") == 17


def test_a_copy_takes_an_outage_as_the_recorders_mark_and_no_fault(tmp_path, audita):
    world = World(tmp_path / "log")
    with world.log as log:
        log.seal()
        old = shutil.copy(world.path, tmp_path / "old")
        log.mark_outage()
        log.write_trust(trust := tmp_path / "trust")
    assert audita("merge", old, world.path)[0] == 0
    assert audita("fetch", world.path, "--trust", trust, "--out", tmp_path / "copy")[0] == 0
    assert outages(old) == outages(tmp_path / "copy") == outages(world.path) != []


def test_a_halt_that_a_stopped_recorder_missed_is_no_omission(tmp_path, location):
    with Rig(tmp_path, location=location) as rig:
        rig.start(registry=REGISTRY, grace=GRACE)
        sensor, supervisor = rig.join("sensor", "sensor"), rig.join("supervisor", "supervisor")
        supervisor.acknowledge(sensor.send("alarm", {"zone": "A"}, to="supervisor"))
        rig.server.kill()
        supervisor.log.timeout = SILENCE + 0.5
        with pytest.raises(Unavailable):
            supervisor.send("halt", {"zone": "A"})
        time.sleep(0.5)
        rig.restart()
        sensor.send("contact", {"zone": "A"})
        time.sleep(GRACE / SECOND)
        rig.server.stop()
        verdict = check(json.dumps(audit(rig.location)).encode(), rig.trust)
    assert "was not listening" in verdict["incomplete"]
    assert verdict["principals"]["supervisor"]["finding"] == "undetermined"


def test_a_quick_restart_marks_nothing(tmp_path, location):
    with Rig(tmp_path, location=location) as rig:
        planner = rig.start().join("planner", "planner")
        rig.server.stop()
        rig.restart()
        planner.send("drive", DRIVE)
        rig.reader.seal()
        assert outages(rig.location) == []


@pytest.mark.system
def test_neither_a_short_grace_nor_a_silent_witness_makes_an_outage(tmp_path):
    with Rig(tmp_path) as rig, socket.create_server(("127.0.0.1", 0)) as silent:
        witness = f"http://127.0.0.1:{silent.getsockname()[1]}"
        rig.start("--witness-url", witness, grace=GRACE)
        time.sleep(3 * SILENCE)
        rig.join("planner", "planner")
        rig.server.kill()
        assert outages(rig.location) == []


def test_an_interval_too_long_to_show_a_stall_is_warned_of(tmp_path):
    with Rig(tmp_path) as rig:
        assert "a stall is not marked" in rig.start("--seal-every", 60).server.errors.read_text()


@pytest.mark.system
def test_a_frozen_recorder_marks_its_outage(tmp_path):
    with Rig(tmp_path) as rig:
        planner = rig.start(grace=GRACE).join("planner", "planner")
        rig.server.process.send_signal(signal.SIGSTOP)
        time.sleep(SILENCE + 0.5)
        rig.server.process.send_signal(signal.SIGCONT)
        planner.send("drive", DRIVE, name="late")
        rig.server.stop()
        with Record(rig.location) as record:
            assert outages(rig.location)[0].position < record.find("late")


@pytest.mark.system
def test_storage_that_takes_seals_and_no_messages_is_an_outage(tmp_path):
    with Rig(tmp_path) as rig:
        planner = rig.start(grace=GRACE).join("planner", "planner", timeout=SILENCE + 1.5)
        with closing(sqlite3.connect(rig.location, timeout=60, isolation_level=None)) as db:
            db.execute("CREATE TRIGGER full BEFORE INSERT ON openings BEGIN SELECT RAISE(ABORT, 'no room'); END")
            with pytest.raises(Unavailable, match="no room"):
                planner.send("drive", DRIVE)
            db.execute("DROP TRIGGER full")
        assert outages(rig.location)


@pytest.mark.system
def test_a_slow_stop_is_an_outage(tmp_path):
    with Rig(tmp_path) as rig:
        token = rig.start().operator.log._headers()["Authorization"]
        with socket.create_connection(("127.0.0.1", rig.server.port)) as slow:
            head = f"POST /v1/append HTTP/1.1\r\nHost: x\r\nAuthorization: {token}\r\nContent-Length: 9\r\n\r\n"
            slow.sendall(head.encode())
            while not rig.server.metrics()["audita_waiting_requests"]:
                time.sleep(0.02)
            rig.server.process.terminate()
            time.sleep(2)
        assert (rig.server.process.wait(60), len(outages(rig.location))) == (0, 1)


def test_only_the_operator_may_ask_for_a_mark(tmp_path):
    with Rig(tmp_path) as rig:
        planner = rig.start().join("planner", "planner")
        for log in (planner.log, rig.reader):
            with pytest.raises(Refused):
                log.mark_outage()
        rig.operator.log.mark_outage()
        assert len(outages(rig.location)) == 1
