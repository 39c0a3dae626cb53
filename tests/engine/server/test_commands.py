"""The operator's commands, and their answers to mistakes."""

import json

import pytest

from audita_cert import PrivateKey, Record
from audita_cert.record.signing.keys import witness_key
from audita_cert.record.signing.secret import Secret
from audita_check.encoding import b64
from audita_check.files import load_trust
from audita_check.record.excerpt import open_evidence
from tests.engine.server.rig import DRIVE, REGISTRY, Rig
from tests.support import run


def test_keys_and_trust_files(tmp_path, monkeypatch, audita):
    monkeypatch.chdir(tmp_path)
    public = {name: json.loads(audita("keygen", name, "--json")[1])["public"] for name in "rowx"}
    assert ((tmp_path / "r").stat().st_mode & 0o777, b64(PrivateKey.load("r").public)) == (0o600, public["r"])
    trust = "trust", "--origin", "log", "--recorder", "r.pub", "--operator", public["o"], "--out", "trust"
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for arguments, reason in (
        (("keygen", "r"), "already exists"),
        (("keygen", "absent/key"), "cannot write"),
        ((*trust, "--witness", "w=w"), "this is a private key"),
        ((*trust, "--witness", "w.pub"), "NAME=FILE.pub"),
        ((*trust, "--witness", "a b=w.pub"), "cannot name a witness"),
        ((*trust, "--witness", "w=r.pub"), "one key appears twice"),
        ((*trust, "--witness", f"w={b64(bytes(32))}"), "not a usable public key"),
        ((*trust, "--quorum", 1), "cannot be met"),
    ):
        status, _, err = audita(*arguments)
        assert (status, reason in err) == (2, True), err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files
    assert audita(*trust, "--witness", "w=w.pub", "--witness", witness_key("x", PrivateKey.load("x").public))[0] == 0
    assert load_trust("trust").quorum == 2
    assert "do not go together" in audita("witness", "state", "--name", "x", "--key", "w", "--trust", "trust")[2]


def test_governing_a_live_log(live, audita):
    def govern(*arguments, key="operator"):
        log = "--url", live.server.url, "--key", live.folder / f"{key}.key", "--trust", live.trust_file
        return audita(*arguments, *log)

    (registry := live.folder / "live.duty").write_text(REGISTRY)
    assert json.loads(govern("revise", registry, "--json")[1]) == {"revision": live.revision, "new": False}
    first, second = (b64(live.key(name).public) for name in ("p", "p2"))
    enroll = "enroll", "p", "--public", first, "--role"
    for arguments, key, reason in (
        ((*enroll, "planner"), "reader", "not the operator's key"),
        ((*enroll, "planer"), "operator", 'did you mean "planner"'),
        (("enroll", "p", "--role", "planner"), "operator", "--custodian"),
        (("revoke", "nobody"), "operator", "enrolled"),
        (("revise", registry, "--latency", 1), "operator", "latency was fixed"),
        (("revise", registry, "--grace", 1), "operator", "grace was fixed"),
    ):
        status, _, err = govern(*arguments, key=key)
        assert (status, reason in err) == (2, True), err
    steps = (*enroll, "planner"), ("revoke", "p"), ("rotate", "p", "--public", second)
    results = [json.loads(govern(*step, "--json")[1]) for step in steps]
    assert results == [{"principal": "p", "revision": live.revision}, {"principal": "p"}, {"principal": "p"}]
    live.keys["p"] = live.key("p2")
    assert live.client("p").send("drive", DRIVE)
    assert (govern("outage", key="reader")[0], json.loads(govern("outage", "--json")[1])) == (2, {"marked": True})


@pytest.mark.parametrize("rotated_first", [False, True])
def test_handing_over_from_the_command_line(live, join, audita, rotated_first):
    planner = join("planner")
    name, old, new = planner.name, planner.key, live.key(f"{planner.name}-new")
    planner.close()
    log = "--url", live.server.url, "--trust", live.trust_file
    if rotated_first:
        rotated = audita("rotate", name, "--public", b64(new.public), *log, "--key", live.folder / "operator.key")
        assert "audita hand-over" in rotated.out
    keys = "--key", live.folder / f"{name}.key", "--new-key", live.folder / f"{name}-new.key"
    assert audita("hand-over", name, *log, *keys, "--journal", planner.journal.path).status == 0
    assert audita("hand-over", name, *log, *keys, "--journal", planner.journal.path).status == 2
    live.keys[name] = new
    live.client(name).send("drive", DRIVE)
    live.reader.seal()
    with Record(live.location) as record:
        evidence = open_evidence(record.excerpt(0, record.size - 1), live.trust)
    assert evidence.governance.principals[name].own_keys == [old.public, new.public]
    assert [said.seq for said in evidence.said[name] if said.type != "heartbeat"] == [0, 1, 2]


def test_a_new_log_takes_its_latency(tmp_path, audita):
    with Rig(tmp_path) as rig:
        rig.server = rig.serve("--new")
        (registry := tmp_path / "live.duty").write_text(REGISTRY)
        log = "--url", rig.server.url, "--key", tmp_path / "operator.key", "--trust", rig.trust_file
        assert audita("revise", registry, "--latency", 0.5, *log).status == 0
        assert '"latency":"500000000"' in rig.log("reader").entries(0)[0].entry


@pytest.mark.system
def test_from_live_agents_to_a_checked_verdict(tmp_path):
    with Rig(tmp_path, witnesses=1) as rig:
        planner, robot = rig.start().join("planner", "planner"), rig.join("robot", "robot")
        fast = DRIVE | {"speed": 2}
        planner.send("login", {"user": "ada", "token": Secret("hunter2")})
        drive = planner.send("drive", fast, to="robot", annotations={"why": "haste"})
        motion = robot.send("motion", fast, cites=[drive])
        robot.send("contact", {"zone": "A"}, cites=[motion])
        copy, certificate, trust = tmp_path / "copy", tmp_path / "certificate.json", ("--trust", rig.trust_file)
        fetched = run(
            "audita", "fetch", rig.server.url, "--seal", "--out", copy, "--key", tmp_path / "reader.key", *trust
        )
    assert (fetched.returncode, run("audita", "audit", copy, "--out", certificate).returncode) == (0, 0)
    verdict = json.loads(run("audita-check", certificate, "--json", *trust).stdout)
    assert {name: each["finding"] for name, each in verdict["principals"].items()} == {
        "planner": "culpable",
        "robot": "compliant",
    }
    assert "witness-0" in run("audita-check", certificate, *trust).stdout
    assert "haste" not in certificate.read_text()
