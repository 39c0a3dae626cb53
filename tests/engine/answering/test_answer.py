"""`audita answer`: a silent party settles its case, and a recorder is held to its word."""

import json
import shutil
from pathlib import Path

import pytest

from audita_cert import Agent, PrivateKey, Record, Recorder, Unavailable
from audita_cert.record.signing.keys import trust_text
from audita_cert.record.verify.run import verify_record
from audita_check import check
from tests.checker.site import Site, outcome
from tests.engine.server.rig import DRIVE, Rig

JOURNAL = Path("supervisor.journal")


class Line:
    """An agent's way to the recorder, which can be cut."""

    def __init__(self, log):
        self.log, self.is_cut = log, False

    def __getattr__(self, name):
        if self.is_cut and name in ("append", "offer"):
            raise Unavailable("the recorder cannot be reached", "try again")
        return getattr(self.log, name)


def partitioned(folder, *, halts, acknowledges_first=True):
    """The supervisor hears of a person, and is cut off from the recorder from then on."""
    site = Site(folder, staff={"dispatch": "dispatcher", "planner-a": "planner", "amr-7": "robot", "scanner": "sensor"})
    site.operator.enroll("supervisor", "supervisor", (key := PrivateKey()).public)
    supervisor = Agent(line := Line(site.log), "supervisor", key, clock=site.clock, journal=JOURNAL)
    supervisor.accept(site.revision)
    site.moving().send(102, "scanner", "presence", to="supervisor", zone="A", occupied=True)
    line.is_cut = not acknowledges_first
    supervisor.acknowledge(site.sent["presence"])
    line.is_cut = True
    if halts:
        site.at(102.1)
        supervisor.send("halt", {"zone": "A"}, to="amr-7", name="halt", wait=False)
    site.contact()
    site.recorder_key.save(f"{site.path}.recorder.key")
    site.log.close()
    return site


@pytest.mark.parametrize("acknowledges_first", [True, False])
@pytest.mark.parametrize("halts", [True, False])
def test_a_partitioned_supervisor_settles_its_case(audita, tmp_path, halts, acknowledges_first):
    site = partitioned(tmp_path, halts=halts, acknowledges_first=acknowledges_first)
    assert outcome(site.verdict(), "supervisor")[0] == "undetermined"
    journal = JOURNAL.read_bytes()
    status, out, _ = audita("answer", site.path, JOURNAL, "--json")
    added = [item["type"] for item in json.loads(out)["added"]]
    assert (status, added.count("message"), added.count("receipt")) == (0, halts, not acknowledges_first)
    result = site.verdict()["principals"]["supervisor"]
    if halts:  # Only its own word says when it sent the halt, which saves it from a conviction and cannot clear it.
        assert (result["breaches"], result["finding"], result["reason"]) == ([], "undetermined", "time in dispute")
    else:
        assert (result["breaches"], result["finding"]) == (["halt_on_entry"], "culpable")
    report = verify_record(site.path, site.trust)
    assert (report.intact, report.counts["gaps"], JOURNAL.read_bytes()) == (True, 0, journal)


def test_a_second_answer_changes_nothing(audita, tmp_path):
    site = partitioned(tmp_path, halts=True)
    assert '"supervisor" sends halt "halt" to "amr-7"' in audita("answer", site.path, JOURNAL).out
    with Record(site.path) as record:
        checkpoint, fields = record.checkpoint, record.fields(record.find("halt"))
    status, out, _ = audita("answer", site.path, JOURNAL)
    assert (status, out.startswith('Recorded 0 statements of "supervisor".'), fields) == (0, True, {"zone": "A"})
    with Record(site.path) as record:
        assert record.checkpoint == checkpoint


def test_a_fetched_copy_takes_no_answer(audita, tmp_path):
    site = partitioned(tmp_path, halts=True)
    Path("keys").write_text(trust_text(site.trust))
    assert audita("fetch", site.path, "--out", "copy", "--trust", "keys").status == 0
    ran = audita("answer", "copy", JOURNAL, "--recorder-key", f"{site.path}.recorder.key")
    assert (ran.status, "second history" in ran.err) == (2, True)


def test_a_refused_statement_is_named_and_keeps_no_other_out(audita, world):
    world.log.close()
    with Recorder(world.path, world.recorder_key, clock=world.clock) as log:
        agent = Agent(line := Line(log), "supervisor", world["supervisor"].key, clock=world.clock, journal=JOURNAL)
        line.is_cut = True
        for name, clock in (("first", world.clock), ("far ahead", lambda: 8 * 10**18), ("last", world.clock)):
            agent.clock = clock
            agent.send("halt", {"zone": "A"}, name=name, wait=False)
    world.recorder_key.save("key")
    status, out, _ = audita("answer", world.path, JOURNAL, "--recorder-key", "key", "--json")
    result = json.loads(out)
    assert (status, [item["name"] for item in result["added"]]) == (1, ["first", "last"])
    assert ["ahead of the recorder's" in each["reason"] for each in result["refused"]] == [True]


def test_mistaken_arguments_change_nothing(audita, tmp_path):
    site = partitioned(tmp_path, halts=True)
    other = Site(tmp_path, name="other.record")
    other.recorder_key.save("other.key")
    before = site.path.read_bytes()
    for arguments, words in (
        ((site.path, "absent"), "cannot read the journal"),
        ((site.path, site.path), "not an Audita journal"),
        ((JOURNAL, site.path), "not an Audita journal"),
        ((site.path, JOURNAL, "--recorder-key", "other.key"), "not the record's recorder key"),
        ((site.path, JOURNAL, "--key", "other.key"), "go with a recorder's URL"),
        ((other.path, JOURNAL), "--recorder-key"),
        (("http://127.0.0.1:9", JOURNAL), "needs --key and --trust"),
    ):
        status, _, err = audita("answer", *arguments)
        assert (status, words in err) == (2, True), err
    assert (site.path.read_bytes(), Path("absent").exists()) == (before, False)


@pytest.fixture
def rig(tmp_path, location):
    with Rig(tmp_path, location=location) as rig:
        yield rig.start("--seal-every", 3600)


def answer_at(rig, audita, *more):
    keys = "--key", "planner.key", "--trust", rig.trust_file
    status, out, err = audita("answer", rig.server.url, "planner.journal", *keys, *more, "--json")
    return status, json.loads(out), err


def test_a_running_recorder_takes_an_answer(rig, audita):
    planner = rig.join("planner", "planner", journal="planner.journal")
    planner.send("drive", DRIVE, name="early")
    planner.sign_message("drive", DRIVE, name="late")
    planner.log.close()
    status, result, err = answer_at(rig, audita)
    assert (status, result["size"], "--reader-key" in err) == (0, None, True)
    assert [item["name"] for item in result["added"] if item["type"] == "message"] == ["late"]
    status, result, _ = answer_at(rig, audita, "--reader-key", "reader.key")
    assert (status, result["added"], result["proofs"]) == (0, [], [])
    with Record(rig.location) as record:
        assert (record.size, record.find("late") > record.find("early")) == (result["size"], True)
    status, _, err = audita("answer", rig.location, "planner.journal")
    assert (status, "--recorder-key" in err) == (2, True)
    assert audita("answer", rig.location, "planner.journal", "--recorder-key", "recorder.key").status == 0


@pytest.fixture
def rolled_back(tmp_path, audita):
    """`backup.record` is from before the recorder acknowledged some drives. The recorder is stopped."""
    with Rig(tmp_path) as rig:
        rig.start("--seal-every", 3600)
        planner = rig.join("planner", "planner", journal="planner.journal", acknowledgements="planner.acks")
        rig.reader.seal()
        shutil.copy(rig.location, "backup.record")
        for number in range(5):
            planner.send("drive", DRIVE, name=f"drive {number}")
        planner.log.close()
        rig.server.kill()
        yield rig


def accepted(rig, path):
    verdict = check(Path(path).read_bytes(), rig.trust)
    return verdict["party"], "acknowledged" in verdict


def test_a_crash_before_the_seal_convicts_no_recorder(rolled_back, audita):
    status, out, _ = audita(
        "answer", rolled_back.location, "planner.journal", "--recorder-key", "recorder.key", "--json"
    )
    assert (status, json.loads(out)["proofs"]) == (0, [])
    with Record(rolled_back.location) as record:
        assert record.fields(record.find("drive 4"))["zone"] == "A"


def test_an_old_copy_is_not_sealed_into_a_proof(rolled_back, audita):
    before = Path("backup.record").read_bytes()
    status, _, err = audita("answer", "backup.record", "planner.journal", "--recorder-key", "recorder.key")
    assert (status, "that this record lacks" in err, Path("backup.record").read_bytes()) == (2, True, before)
    assert list(Path().glob("*.json")) == []


def test_a_recorder_that_went_on_from_a_backup_is_convicted(rolled_back, audita):
    rig = rolled_back
    shutil.copy("backup.record", rig.location)
    rig.restart("--seal-every", 3600)
    status, result, _ = answer_at(rig, audita, "--reader-key", "reader.key")
    assert (status, [item["type"] for item in result["added"]].count("message")) == (1, 5)
    assert accepted(rig, result["proofs"][0]) == ("recorder", True)
    rig.server.kill()

    status, out, err = audita("answer", rig.location, "planner.journal", "--proof", "keyless.json")
    assert (status, "FORK" in out, "nothing was recorded" in err) == (1, True, True)
    assert accepted(rig, "keyless.json") == ("recorder", True)
    assert audita("verify", rig.location, "--acknowledgements", "planner.acks", "--proof", "verify.json").status == 1
    assert accepted(rig, "verify.json") == ("recorder", True)
    assert audita("report", "verify.json", "--trust", rig.trust_file, "--out", "report.html").status == 0
    assert "It acknowledged an entry as stored" in Path("report.html").read_text()
