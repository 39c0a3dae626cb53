"""In a large window a certificate carries only the parties that the harm concerns."""

import json
import shutil

import pytest

from audita_cert import PrivateKey, Record, Recorder, audit, exonerate
from audita_cert.attribution import scope
from audita_cert.record.signing.protocol import Refused, Sent, Submission
from audita_cert.record.verify.run import verify_record
from audita_cert.record.write import admission, tallying
from audita_check import Rejected, check
from audita_check.encoding import digest
from audita_check.record.entries import TALLIES, read_entry
from audita_check.record.excerpt import open_evidence
from audita_check.record.tally import read_tally
from tests.engine.record.forger import STAFF, Editor, World, accident
from tests.support import call

LONG = {"note": "x" * 20_000}
BUSY = [f"amr-{number}" for number in range(4)]
CONCERNED = {"amr-7": "compliant", "dispatch": "compliant", "planner-a": "compliant", "scanner": "compliant"}
CONCERNED |= {"supervisor": "culpable"}


@pytest.fixture(autouse=True)
def small_scale(monkeypatch):
    monkeypatch.setattr(tallying, "SPACING", 20_000)
    monkeypatch.setattr(tallying, "SPACING_PER_PARTY", 0)
    monkeypatch.setattr(scope, "WHOLE_BELOW", 100)


@pytest.fixture
def little_room(monkeypatch):
    monkeypatch.setattr("audita_check.slice.scope.FLOOD", 50_000)
    monkeypatch.setattr("audita_check.slice.scope.PER_ENTRY", 0)
    monkeypatch.setattr(scope, "FLOOD", 50_000)
    monkeypatch.setattr(scope, "ROOM", 200_000)


def fleet(path):
    """Four robots are busy in another zone, under another planner."""
    world = World(path, staff=STAFF | dict.fromkeys(BUSY, "robot"))
    with world.log.batch():
        for name in BUSY * 10:
            world.clock.advance(0.01)
            drive = world["planner-b"].send("drive", {"zone": "B", "speed": 1}, to=name)
            world[name].send("motion", {"zone": "B", "speed": 1}, cites=[drive])
    return world


def findings(certificate, world):
    principals = check(json.dumps(certificate).encode(), world.trust)["principals"]
    return {name: each["finding"] for name, each in principals.items() if each["reason"] != "not examined"}


def tallies(path):
    with Record(path) as record:
        return [entry for entry in record.sealed.span(0, record.size) if entry.chain == TALLIES]


def test_bystanders_are_left_out_unless_they_are_asked_for(tmp_path, audita):
    accident(world := fleet(tmp_path / "r"))
    certificate = audit(world.path)
    assert findings(certificate, world) == CONCERNED
    messages = [entry for entry in map(read_entry, certificate["evidence"]["entries"]) if entry.chain == "motion"]
    assert len(messages) < 10
    assert findings(exonerate(world.path, "amr-2"), world) == {"amr-2": "compliant"}
    for flags, more in (["--examine", "amr-1"], ["amr-1"]), (["--examine-all"], [*BUSY, "planner-b"]):
        assert audita("audit", "r", *flags, "--out", "c").status == 0
        expected = CONCERNED | dict.fromkeys(more, "compliant")
        assert findings(json.loads((tmp_path / "c").read_text()), world) == expected
    assert 'did you mean "amr-1"' in audita("audit", "r", "--examine", "amr1", "--out", "d").err


def test_a_small_window_is_examined_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(scope, "WHOLE_BELOW", 10_000)
    accident(world := fleet(tmp_path / "r"))
    assert tallies(world.path)
    assert len(findings(audit(world.path), world)) == len(world.agents)


@pytest.mark.parametrize(
    ("flooder", "kind", "to", "doubted"),
    [
        ("amr-0", "motion", [], []),
        ("amr-0", "stopped", [], []),
        ("amr-7", "motion", [], ["amr-7"]),
        ("planner-b", "drive", ["amr-7"], []),
        ("scanner", "presence", ["planner-a"], ["planner-a"]),
    ],
)
def test_a_flood_is_left_out_and_the_culprit_is_still_found(tmp_path, little_room, flooder, kind, to, doubted):
    world = fleet(tmp_path / "r")
    fields = {"zone": "B", **{"presence": {"occupied": False}, "stopped": {}}.get(kind, {"speed": 1})}
    with world.log.batch():
        for _ in range(40):
            world[flooder].send(kind, fields, to=to, pins=LONG)
    accident(world)
    certificate = audit(world.path)
    assert findings(certificate, world) == CONCERNED | dict.fromkeys(doubted, "undetermined")
    assert len(json.dumps(certificate)) < 300_000


def false_receipts(world):
    for number in range(400):
        world["amr-0"].acknowledge(Sent(digest(str(number)), "order", "dispatch"))


def undeclared_kinds(world):
    for number in range(200):
        world["amr-0"].acknowledge(Sent(digest(str(number)), f"kind_{number:0120}", "amr-1"))


def old_mail(world):
    for _ in range(40):
        world["scanner"].send("presence", {"zone": "B", "occupied": False}, to="planner-a", pins=LONG)
    for _ in range(550):
        world["amr-0"].send("motion", {"zone": "B", "speed": 0})
    world.clock.advance(1000)


def mail_to_two(world):
    for _ in range(6):
        world["scanner"].send("presence", {"zone": "B", "occupied": False}, to=["planner-a", "supervisor"], pins=LONG)
    world["scanner"].send("presence", {"zone": "B", "occupied": False}, to="planner-a", pins=LONG)


@pytest.mark.parametrize("flood", [false_receipts, undeclared_kinds, old_mail, mail_to_two])
def test_no_other_flood_makes_a_certificate_large(tmp_path, little_room, flood):
    world = fleet(tmp_path / "r")
    with world.log.batch():
        flood(world)
        for _ in range(110):
            world["amr-0"].send("motion", {"zone": "B", "speed": 0})
    accident(world)
    certificate = audit(world.path)
    assert findings(certificate, world)["supervisor"] == "culpable"
    assert "amr-0" not in certificate["scope"]
    assert len(json.dumps(certificate)) < 350_000
    assert max(len(each.statement) for each in tallies(world.path)) < 2000


def test_an_audit_of_everybody_does_not_contradict_one_in_scope(tmp_path, audita):
    world = fleet(tmp_path / "r")
    world["amr-0"].send("motion", {"zone": "B", "speed": 5})
    accident(world)
    world.log.write_trust(tmp_path / "trust")
    assert audita("audit", "r", "--out", "some").status == audita("audit", "r", "--examine-all", "--out", "all").status
    compared = call("audita-check", "some", "all", "--trust", "trust")
    assert compared.returncode == 0
    assert "that the other leaves out" in compared.stdout


def test_no_party_can_fill_every_certificate_with_its_handovers(tmp_path, monkeypatch):
    monkeypatch.setattr(admission, "GOVERNANCE_PER_PARTY", 3000)
    world = World(tmp_path / "r")

    def flood():
        for _ in range(10):
            world["planner-b"].hand_over(PrivateKey())

    with pytest.raises(Refused, match="filled its share"):
        flood()
    world["planner-a"].hand_over(PrivateKey())
    accident(world)
    assert findings(audit(world.path), world).items() >= CONCERNED.items()


def test_a_lost_entry_of_a_bystander_leaves_the_verdict_whole(tmp_path):
    accident(world := fleet(tmp_path / "r"))
    with Record(world.path) as record:
        lost = record.messages("motion")[5]
    Editor(world.path).delete(lost)
    assert findings(audit(world.path), world) == CONCERNED


def test_recorders_that_take_turns_count_alike(tmp_path):
    world = fleet(tmp_path / "r")
    with Recorder(world.path, world.recorder_key, clock=world.clock) as other:
        for name in BUSY * 15:
            world[name].send("motion", {"zone": "B", "speed": 0})
            other.mark_outage() if name == BUSY[0] else other.seal()
    accident(world)
    assert {read_tally(each).since for each in tallies(world.path)} == {0}
    assert not verify_record(world.path).findings["faults"]


def test_a_log_from_before_tallies_is_counted_from_where_they_begin(tmp_path, monkeypatch):
    monkeypatch.setattr(tallying, "MAX_UNCOUNTED", 60)
    with monkeypatch.context() as never:
        never.setattr(tallying, "SPACING", 10**9)
        world = fleet(tmp_path / "r")
    accident(world)
    first = tallies(world.path)[0]
    assert read_tally(first).since == first.position
    assert not verify_record(world.path).findings["faults"]
    assert findings(audit(world.path), world).items() >= CONCERNED.items()


def test_a_false_tally_is_the_recorders_fault(tmp_path):
    accident(world := fleet(tmp_path / "r"))
    shutil.copy(world.path, copy := tmp_path / "copy")
    forger, stale = world.forger(copy), tallies(copy)[0].statement
    false = forger.append(Submission(stale, "-"), chain=TALLIES)
    forger.seal()
    assert [fault.position for fault in verify_record(copy).findings["faults"]] == [false.position]


def test_only_an_incident_may_leave_entries_out(tmp_path):
    """A gate's certificate says that nothing in its range escaped."""
    accident(world := fleet(tmp_path / "r"))
    with pytest.raises(Rejected, match='unknown member "tallies"'):
        open_evidence(audit(world.path)["evidence"], world.trust)
