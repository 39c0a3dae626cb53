"""`audita tap`, against a mosquitto that each test starts on loopback."""

import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from audita_cert import Record
from tests import fleet
from tests.engine.adapters import test_tap_holes as yard
from tests.engine.adapters.test_tap import ACCIDENT, FINDINGS, MAPPING, REGISTRY
from tests.engine.server.rig import Rig
from tests.engine.server.tls import self_signed
from tests.support import run

pytestmark = pytest.mark.system
PATH = f"{os.environ['PATH']}{os.pathsep}/usr/sbin"


class Mosquitto:
    def __init__(self, folder, tls=None, logs="all", more=""):
        """With a certificate and its key, the tap connects over TLS. The fleet publishes in plain text."""
        if shutil.which("mosquitto", path=PATH) is None:
            pytest.skip("mosquitto is not installed")
        with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_server(("127.0.0.1", 0)) as second:
            self.port, secure = probe.getsockname()[1], second.getsockname()[1]
        self.url, self.password, log = f"mqtt://127.0.0.1:{self.port}", folder / "password", folder / "broker.log"
        self.password.write_text("sesame\r\n")
        (folder / "users").write_text("tap:sesame\nfleet:sesame\n")
        subprocess.run(["mosquitto_passwd", "-U", folder / "users"], check=True)
        settings = f"listener {self.port} 127.0.0.1\npassword_file {folder / 'users'}\nuser {getpass.getuser()}\n"
        if tls:
            settings += f"listener {secure} 127.0.0.1\ncertfile {tls[0]}\nkeyfile {tls[1]}\n"
            self.url = f"mqtts://127.0.0.1:{secure}"
        (folder / "broker.conf").write_text(f"{settings}{more}log_type {logs}\nlog_dest file {log}\n")
        self.log, self.process = (
            log,
            subprocess.Popen([shutil.which("mosquitto", path=PATH), "-c", folder / "broker.conf"]),
        )
        while not (log.exists() and " running" in log.read_text()):
            assert self.process.poll() is None
            time.sleep(0.02)

    def publish(self, publications, retain=False, qos=2):
        from paho.mqtt.publish import multiple

        messages = [(topic, json.dumps(payload), qos, retain) for topic, payload in publications]
        multiple(messages, "127.0.0.1", self.port, "fleet", auth={"username": "fleet", "password": "sesame"})

    def stop(self):
        self.process.terminate()
        self.process.wait()

    @contextmanager
    def client(self, name, **options):
        from paho.mqtt.client import CallbackAPIVersion, Client

        client = Client(CallbackAPIVersion.VERSION2, name, **options)
        client.username_pw_set("fleet", "sesame")
        client.connect("127.0.0.1", self.port)
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.loop_start()
        yield client
        client.disconnect()
        client.loop_stop()

    def wait_for(self, text):
        deadline = time.monotonic() + 30
        while text not in self.log.read_text():
            assert time.monotonic() < deadline, text
            time.sleep(0.05)

    @contextmanager
    def tap(self, *arguments, mapping=MAPPING):
        command = [Path(sys.executable).with_name("audita"), "tap", mapping, "--broker", self.url, "--json"]
        command += ["--user", "tap", "--password-file", self.password, *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([*map(str, command)], **pipes, process_group=0) as tap:
            try:
                assert (line := tap.stderr.readline()).startswith("listening"), line
                yield tap
                tap.wait(60)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(tap.pid, signal.SIGKILL)


@pytest.fixture
def broker(tmp_path):
    yield (started := Mosquitto(tmp_path))
    started.stop()


def findings(record, trust):
    certificate = record.with_suffix(".json")
    assert run("audita", "audit", record, "--out", certificate).returncode == 0
    verdict = json.loads(run("audita-check", certificate, "--trust", trust, "--json").stdout)
    assert verdict["imported"]
    return {name: each["finding"] for name, each in verdict["principals"].items()}


def test_from_the_broker_to_a_checked_certificate(broker, tmp_path):
    broker.publish([("site/robot/amr-8/state", {"zone": "B", "bumper": True})], retain=True)
    with broker.tap("--registry", REGISTRY, "--out", record := tmp_path / "fleet.record", "--count", 6) as tap:
        broker.publish(ACCIDENT)
        assert json.loads(tap.communicate(timeout=60)[0])["recorded"] == 6
    assert tap.returncode == 0
    assert findings(record, f"{record}.trust") == FINDINGS
    published = [line for line in broker.log.read_text().splitlines() if "Received PUBLISH" in line]
    assert len(published) == 7
    assert all("from fleet" in line for line in published), "the tap publishes nothing"


def test_over_tls(tmp_path, request):
    certificate, key = self_signed(tmp_path)
    request.addfinalizer((broker := Mosquitto(tmp_path, (certificate, key))).stop)
    output = "--registry", REGISTRY, "--out", (record := tmp_path / "fleet.record")
    untrusting = run("audita", "tap", MAPPING, "--broker", broker.url, *output)
    assert (untrusting.returncode, record.exists()) == (2, False)
    assert "certificate verify failed" in untrusting.stderr
    with broker.tap("--broker-ca", certificate, *output, "--count", 6) as tap:
        broker.publish(ACCIDENT)
        assert json.loads(tap.communicate(timeout=60)[0])["recorded"] == 6
    assert findings(record, f"{record}.trust") == FINDINGS


def test_a_session_keeps_what_is_published_while_the_tap_is_away(broker, tmp_path):
    with broker.tap("--registry", REGISTRY, "--out", tmp_path / "first.record", "--session", "tap-1") as tap:
        tap.terminate()
    assert tap.returncode == 0
    broker.publish(ACCIDENT)
    record = tmp_path / "second.record"
    with broker.tap("--registry", REGISTRY, "--out", record, "--session", "tap-1", "--count", 6) as tap:
        assert json.loads(tap.communicate(timeout=60)[0])["recorded"] == 6
    # The broker keeps no message of QoS 0, and one of those may have told the master that the zone was clear.
    assert findings(record, f"{record}.trust") == FINDINGS | {"master": "undetermined"}


HALT = [("amr/order", 1), ("amr/speed", 1), ("amr/halt", None), ("amr/ack", None)]
STOP, CHATTER = ("amr/state", yard.STOPPED), ("amr/state", {"driving": True})


@pytest.mark.parametrize(
    ("unread", "qos", "finding", "backlogs"),
    [
        pytest.param(None, 1, "culpable", 0, id="a true omission"),
        *(pytest.param([*[CHATTER] * 50, STOP], qos, "undetermined", 0, id=f"late at QoS {qos}") for qos in (0, 2)),
        pytest.param([*[CHATTER] * 1100, STOP], 1, "undetermined", 1, id="dropped"),
    ],
)
def test_a_tap_that_is_held_up_convicts_nobody_for_that(broker, tmp_path, unread, qos, finding, backlogs):
    (registry := tmp_path / "yard.duty").write_text(yard.REGISTRY)
    (mapping := tmp_path / "yard.toml").write_text(yard.MAPPING)
    with broker.tap("--registry", registry, "--out", record := tmp_path / "yard.record", mapping=mapping) as tap:
        for publication in HALT:
            broker.publish([publication], qos=qos)
            time.sleep(0.1)
        if unread:
            os.killpg(tap.pid, signal.SIGSTOP)
            broker.publish(unread, qos=qos)
        time.sleep(2)
        os.killpg(tap.pid, signal.SIGCONT)
        time.sleep(1)
        broker.publish([("amr/order", 1), ("amr/speed", 1), ("door/contact", None)])
        time.sleep(1)
        tap.terminate()
        totals = json.loads(tap.communicate(timeout=60)[0])
    assert (totals["backlogs"], "being dropped" in broker.log.read_text()) == (backlogs, bool(backlogs))
    assert findings(record, f"{record}.trust")["amr"] == finding


def test_a_drop_from_a_queue_that_is_shorter_than_the_tap_thinks_is_seen(tmp_path, request):
    request.addfinalizer((broker := Mosquitto(tmp_path, more="max_queued_messages 5\n")).stop)
    with broker.tap("--registry", REGISTRY, "--out", tmp_path / "x.record", "--count", 26) as tap:
        os.killpg(tap.pid, signal.SIGSTOP)
        broker.publish([ACCIDENT[3]] * 40, qos=1)
        os.killpg(tap.pid, signal.SIGCONT)
        while tap.poll() is None:
            broker.publish([ACCIDENT[3]], qos=1)
            time.sleep(0.2)
        assert json.loads(tap.communicate(timeout=60)[0])["backlogs"] == 1


def test_a_slow_record_neither_loses_a_message_nor_makes_one_late(broker, tmp_path):
    """Only the process that records is held up, and for more messages than the broker would queue."""
    (registry := tmp_path / "yard.duty").write_text(yard.REGISTRY)
    (mapping := tmp_path / "yard.toml").write_text(yard.MAPPING)
    with broker.tap("--registry", registry, "--out", record := tmp_path / "yard.record", mapping=mapping) as tap:
        tap.send_signal(signal.SIGSTOP)
        for publications in [*([each] for each in HALT), [STOP], *[[CHATTER] * 100] * 12, [("door/contact", None)]]:
            broker.publish(publications, qos=1)
            time.sleep(0.1)
        tap.send_signal(signal.SIGCONT)
        tap.terminate()
        totals = json.loads(tap.communicate(timeout=60)[0])
    assert (totals["recorded"], totals["unmapped"], totals["backlogs"]) == (6, 1200, 0)
    with Record(record) as log:
        statements = [json.loads(log.entry(position).statement) for position in range(log.size)]
    times = {each["kind"]: int(each["clock"]) for each in statements if each["type"] == "message"}
    assert times["contact"] - times["stopped"] > 10**9


def test_a_tap_that_is_killed_loses_nothing_of_its_session(broker, tmp_path):
    """Each run is cut off with messages read and not stored. The first is an older client's, at QoS 2."""
    states = [("site/robot/amr-8/state", {"zone": "B", "velocity": number}) for number in range(60)]
    with broker.client("tap-1", clean_session=False, manual_ack=True) as old:
        old.subscribe("site/robot/+/state", 2)
        broker.wait_for("Sending SUBACK")
        broker.publish([states[0]] * 20)
        broker.wait_for("Sending PUBREL to tap-1 (m20)")
    with broker.tap("--registry", REGISTRY, "--out", tmp_path / "first.record", "--session", "tap-1") as tap:
        tap.send_signal(signal.SIGSTOP)
        broker.publish(states)
        tap.kill()
    record = tmp_path / "second.record"
    with broker.tap("--registry", REGISTRY, "--out", record, "--session", "tap-1", "--count", 60) as tap:
        assert json.loads(tap.communicate(timeout=60)[0])["recorded"] == 60
    with Record(record) as log:
        speeds = [fields["speed"] for position in range(log.size) if (fields := log.fields(position))]
    assert speeds == [str(number) for number in range(60)]


def test_a_shared_subscription_is_heard_whole_and_takes_nothing_from_the_group(broker, tmp_path):
    (mapping := tmp_path / "shared.toml").write_text(MAPPING.read_text().replace('topic = "', 'topic = "$share/g/'))
    with broker.tap("--registry", REGISTRY, "--out", tmp_path / "x.record", "--count", 6, mapping=mapping) as tap:
        broker.publish(ACCIDENT)
        assert json.loads(tap.communicate(timeout=60)[0])["recorded"] == 6
    assert "$share" not in broker.log.read_text()


@pytest.mark.parametrize(("culprit", "format"), [("amr-1", "%j"), ("master", "%J")])
def test_a_vda_5050_fleet_gets_its_culprit_live_and_from_saved_traffic(broker, tmp_path, culprit, format):
    live, saved, traffic = (tmp_path / name for name in ("live.record", "saved.record", "traffic.txt"))
    messages, headers = fleet.incident(culprit, robots=3, period=0.1), fleet.Headers()
    save = ["mosquitto_sub", "-h", "127.0.0.1", "-p", str(broker.port), "-u", "tap", "-P", "sesame", "-i", "saver"]
    save += ["-t", "#", "-F", format, "-C", str(len(messages)), "-W", "60"]
    with (
        broker.tap("--registry", fleet.REGISTRY, "--out", live, mapping=fleet.MAPPING) as tap,
        traffic.open("w") as file,
        subprocess.Popen(save, stdout=file, env=os.environ | {"TZ": "Asia/Kolkata"}),
        broker.client("fleet") as client,
    ):
        broker.wait_for("Sending SUBACK to saver")
        began = time.time()
        for at, *message in messages:
            time.sleep(max(0, began + at - time.time()))
            topic, payload = headers(time.time(), *message)
            client.publish(topic, json.dumps(payload)).wait_for_publish()
        tap.terminate()
        totals = json.loads(tap.communicate(timeout=60)[0])
    assert (totals["lost"], totals["unmapped"], totals["skips"]) == (0, 0, 0)
    imported = run(
        "audita", "import", traffic, "--mapping", fleet.MAPPING, "--registry", fleet.REGISTRY, "--out", saved
    )
    assert imported.returncode == 0, imported.stderr
    for record in (live, saved):
        found = findings(record, f"{record}.trust")
        assert [name for name in found if found[name] in ("culpable", "breach-only")] == [culprit]
        assert found[culprit] == "culpable"
        text = run("audita-check", record.with_suffix(".json"), "--trust", f"{record}.trust").stdout
        assert ("chosen afterwards" in text) == (record == saved)


def test_losing_the_broker_stops_the_tap_and_leaves_a_sealed_record(broker, tmp_path):
    with broker.tap("--registry", REGISTRY, "--out", record := tmp_path / "fleet.record") as tap:
        broker.stop()
        assert "connection to the broker was lost" in tap.communicate(timeout=60)[1]
    assert tap.returncode == 2
    assert run("audita", "verify", record, "--trust", f"{record}.trust").returncode == 0


def test_a_broker_that_refuses_the_tap_leaves_no_file(broker, tmp_path):
    result = run(
        "audita", "tap", MAPPING, "--broker", broker.url, "--registry", REGISTRY, "--out", tmp_path / "x.record"
    )
    assert (result.returncode, [*tmp_path.glob("*record*")]) == (2, [])
    assert "refused the tap" in result.stderr


def test_into_a_running_recorder_where_a_stranger_is_reported(broker, tmp_path):
    with Rig(tmp_path) as rig:
        rig.start(registry=REGISTRY.read_text())
        recorder = "--url", rig.server.url, "--key", tmp_path / "operator.key", "--trust", rig.trust_file
        with broker.tap(*recorder, f"--accept={rig.revision}", "--count", 7) as tap:
            broker.publish([("site/robot/stranger/state", {"zone": "A", "velocity": 1}), *ACCIDENT])
            assert "NOT RECORDED" in tap.communicate(timeout=60)[1]
        assert (tap.returncode, rig.server.stop()) == (1, 0)
    assert findings(Path(rig.location), rig.trust_file) == FINDINGS
