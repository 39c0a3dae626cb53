import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audita_cert import Agent, PrivateKey, Record
from audita_cert.record.signing.journal import Journal
from audita_cert.record.signing.keys import sign_checkpoint
from audita_cert.record.signing.protocol import Sent, Submission
from audita_cert.record.signing.statements import sign
from audita_cert.record.verify.run import verify_record
from audita_check.encoding import b64, digest
from audita_check.record.notes import COSIGNER, NoteKey
from tests.engine.record.forger import ACCIDENT_SIZE as SIZE
from tests.engine.record.forger import START, Editor, World, accident, altered

HALT = {"zone": "A"}


def found(world, **options):
    """The positions in each sort of finding."""
    report = verify_record(world.path, world.trust, **options)
    return {name: [item.position for item in items] for name, items in report.findings.items() if items}


def reasons(world, problem):
    return [finding.reason for finding in verify_record(world.path, world.trust).findings[problem]]


def halt(world):
    return world["supervisor"].sign_message("halt", HALT).submissions[0]


def test_an_honest_record_is_intact_and_the_output_says_what_was_not_checked(world, sent, audita, tmp_path):
    status, out, _ = audita("verify", world.path)
    assert (status, f"{SIZE} certified, 0 suspect, 0 missing" in out) == (0, True)
    assert "record's own keys" in out and "later checkpoint" in out
    world.log.write_trust(trust := tmp_path / "trust")
    note = audita("checkpoint", world.path)[1]
    (held := tmp_path / "held").write_bytes(b"\xef\xbb\xbf" + note.replace("\n", "\r\n").rstrip().encode())
    world["supervisor"].send("halt", HALT)
    status, out, _ = audita("verify", world.path, "--trust", trust, "--checkpoint", held)
    assert (status, "own keys" in out, "later checkpoint" in out, "1 more stored" in out) == (0, False, False, True)


def test_a_record_rewritten_under_other_keys_fails_against_a_trust_file(world, tmp_path):
    accident(impostor := World(tmp_path / "impostor"))
    assert verify_record(impostor.path).intact
    report = verify_record(impostor.path, world.trust)
    assert (report.intact, report.counts["certified"]) == (False, 0)


def test_injected_items_are_each_explained(world, sent, tmp_path):
    editor = Editor(world.path)
    accident(other := World(tmp_path / "other", origin="other.example"))
    drive = editor.entry(16)
    editor.inject(drive._replace(position=SIZE, statement=drive.statement.replace("amr-7", "scanner")))
    editor.inject(drive._replace(position=SIZE + 1))
    editor.inject(Editor(other.path).entry(16))
    editor.inject("\x1b[2J\nINTACT")
    editor.swap(14, 19)
    expected = ["entry 19, copied or moved", "entry 14, copied or moved", 'not signed by the key of "planner-a"']
    expected += ["repeats entry 16", "signed for another log", "\\x1b[2J\\nINTACT"]
    for reason, words in zip(reasons(world, "suspect"), expected, strict=True):
        assert words in reason
    assert verify_record(world.path).counts == {"certified": SIZE, "suspect": 6}


def test_a_deleted_entry_is_missing_and_its_author_and_citer_are_named(world, sent):
    Editor(world.path).delete(15)
    Editor(world.path).delete(18)
    assert found(world) == {"missing": [15, 18], "gaps": [16, 21, 22, 23]}
    gaps = reasons(world, "gaps")
    assert gaps[0] == 'a hole in the word of "planner-a": its statement 1 is not in the record'
    assert gaps[3] == 'a hole in the word of "amr-7": its statement 2 is not in the record'
    assert gaps[2].startswith(f'"scanner" cites the message {sent["motion"].id}')


def test_edited_and_deleted_fields(world, sent):
    Editor(world.path).edit_field(16, "speed", "0.1")
    Editor(world.path).delete_fields(18)
    assert found(world) == {"suspect": [16], "missing": [16, 18]}


def test_after_a_lost_governance_entry_nothing_is_called_forged(world, sent):
    Editor(world.path).delete(12)
    assert found(world) == {"missing": [12], "unchecked": [13]}
    assert verify_record(world.path).counts["unchecked"] == SIZE - 14


def test_no_single_deletion_is_blamed_on_the_recorder_or_on_an_author(world, sent):
    original = world.path.read_bytes()
    for position in range(SIZE):
        world.path.write_bytes(original)
        Editor(world.path).delete(position)
        problems = found(world)
        assert problems["missing"] == [position]
        assert not {"suspect", "faults"} & problems.keys()


def test_a_cut_tail_shows_against_a_later_checkpoint(world, sent):
    world["supervisor"].send("halt", HALT)
    later, editor = world.log.seal(), Editor(world.path)
    editor.cut(SIZE, checkpoints=False)
    assert verify_record(world.path).counts == {"certified": SIZE, "missing": 2}
    editor.cut(SIZE)
    assert found(world) == {}
    assert verify_record(world.path, held={"mine": later}).counts == {"certified": SIZE, "missing": 2}


def test_a_stored_checkpoint_is_not_reported_under_the_name_of_a_held_one(world, sent):
    held = world.log.seal()
    forked = sign_checkpoint(world.log.origin, 5, bytes(32), world.recorder_key)
    Editor(world.path).sql("INSERT INTO checkpoints VALUES (?)", forked)
    [fault] = verify_record(world.path, world.trust, {"insurer.checkpoint": held}).findings["faults"]
    assert fault.reason.startswith("this record and another checkpoint in the file disagree")


def test_a_checkpoint_of_another_log_is_an_error(world, sent, audita, tmp_path):
    (held := tmp_path / "held").write_bytes(sign_checkpoint("other", 5, bytes(32), PrivateKey()).encode())
    status, out, err = audita("verify", world.path, "--checkpoint", held)
    assert (status, out, str(held) in err) == (2, "", True)


@pytest.mark.parametrize(
    ("lie", "words"),
    [
        ({"link": 3}, "link does not name"),
        ({"governance": 3}, "link does not name"),
        ({"heads": digest("{}")}, "digest of the latest entry"),
        ({"time": START}, "clock runs backwards"),
    ],
)
def test_a_recorders_false_links_are_found(world, sent, lie, words):
    world.forger().append(halt(world), **lie)
    world.forger().seal()
    assert found(world) == {"faults": [SIZE]}
    assert words in reasons(world, "faults")[0]


def test_a_statement_that_the_recorder_dropped_shows_as_a_gap(world, sent):
    halt(world)
    world.forger().append(halt(world))
    world.forger().seal()
    assert (found(world), verify_record(world.path).intact) == ({"gaps": [SIZE]}, True)


def test_a_missing_quorum_is_a_fault(tmp_path):
    world = World(tmp_path / "r", witnesses=[NoteKey("witness", COSIGNER, PrivateKey().public)], quorum=1)
    world.log.seal()
    assert reasons(world, "faults") == ["0 trusted witnesses cosigned the checkpoint; 1 must"]


def test_verify_and_the_checker_call_the_same_sealed_entries_suspect(tmp_path):
    world = World(tmp_path / "log")
    sent, agent = accident(world), world["supervisor"]
    original, old = world.path.read_bytes(), Editor(world.path).entry(16)
    receipt, first = agent.sign_message("halt", HALT, cites=[sent["order"]]).submissions
    second, key = halt(world), agent.key
    pool = [
        *(receipt, first, second, Submission(old.statement, old.signature), Submission("{", "x")),
        altered(first, PrivateKey()),
        altered(first, key, log="other"),
        altered(first, key, name="twin"),
        agent.sign_heartbeat(),
        altered(agent.sign_heartbeat(), key, registry=digest("none")),
        altered(second, key, seq=9, clock="1"),
        altered(second, key, kind="contact"),
        altered(receipt, key, kind="halt"),
        altered(receipt, key, message=first.id, kind="halt", seq=7),
        world.operator.sign("revoke", principal="supervisor"),
    ]

    @given(st.lists(st.sampled_from(pool), max_size=6))
    def check(submissions):
        (path := tmp_path / "forged").write_bytes(original)
        world.forger(path).record(submissions)
        report, evidence = verify_record(path, world.trust), world.evidence(path)
        suspect = [item.position + n for item in report.findings["suspect"] for n in range(item.span)]
        assert suspect == [item.position for item in evidence.suspects]

    check()


def test_json_and_exit_status(world, sent, audita):
    Editor(world.path).delete_fields(16)
    status, out, _ = audita("verify", world.path, "--json")
    result = json.loads(out)
    assert (status, result["intact"], result["keys"], result["counts"]["certified"]) == (1, False, "record", SIZE - 1)
    reason = 'the message "drive" of "planner-a" has lost its fields, or had none'
    assert result["missing"] == [{"position": 16, "entries": 1, "reason": reason}]


def test_the_listing_keeps_a_partys_text_as_text(world, sent, audita):
    world["supervisor"].send("halt", {"zone": "\x1b[31m\n   #99 fake\u202e"}, cites=[sent["person"]], name="h\u202e")
    world.log.seal()
    Editor(world.path).delete(15)
    lines = audita("log", world.path)[1].splitlines()
    assert len(lines) == SIZE + 2 and all(line.isprintable() for line in lines)
    assert lines[16].endswith('sends drive "drive" {speed: "1", zone: "A"} to "amr-7" citing "order"')
    assert lines[15].split() == ["#15", "missing"]
    [item] = json.loads(audita("log", world.path, "--kind", "halt", "--last", 3, "--json")[1])["entries"]
    with Record(world.path) as record:
        assert (record.find(item["id"]), item["cites"]) == (SIZE, ["person"])


def record_all(world, *submissions):
    world.log.append(*(each._replace(insisted=True) for each in submissions))
    world.log.seal()


def test_the_order_of_recording_makes_no_gap(world, sent):
    supervisor, robot = world["supervisor"], world["amr-7"]
    supervisor.beats = robot.beats = False
    world.clock.advance(1)  # Or the first would be the one that the report recorded.
    early = supervisor.sign_heartbeat()
    world.clock.advance(1)
    later = supervisor.sign_heartbeat()
    signed = supervisor.sign_message("halt", HALT, to="amr-7")
    stopped = robot.sign_message("stopped", HALT, cites=[signed.message])
    pool = [early, later, *signed.submissions, halt(world), *stopped.submissions, supervisor.sign_heartbeat()]
    original = world.path.read_bytes()

    @given(st.permutations(pool))
    def check(submissions):
        (path := world.path.with_name("shuffled")).write_bytes(original)
        world.forger(path).record(submissions)
        assert verify_record(path).counts == {"certified": SIZE + len(pool) + 1}

    check()


def test_a_party_cannot_make_a_record_look_damaged(world, sent, audita, tmp_path):
    world["amr-7"].send("stopped", HALT, cites=[Sent(digest("never sent"), "halt", "supervisor")])
    restarted = Agent(world.log, "supervisor", world["supervisor"].key, clock=world.clock, journal=Journal())
    restarted.send("halt", HALT)
    world.log.seal()
    status, out, _ = audita("verify", world.path, "--json")
    result = json.loads(out)
    assert (status, result["intact"]) == (0, True)
    assert [(gap["author"], gap["reason"].split()[1]) for gap in result["gaps"]] == [
        ("amr-7", "acknowledges"),
        ("amr-7", "cites"),
        ("supervisor", "hole"),
    ]
    assert "it says that it lost its journal" in audita("verify", world.path).out
    world.log.write_trust("trust")
    assert audita("fetch", world.path, "--out", "copy", "--trust", "trust").status == 0
    assert audita("archive", world.path, "--out", "archive").status == 0
    assert json.loads(audita("verify", "copy", "--json").out)["gaps"] == result["gaps"]


def test_a_journal_that_starts_afresh_in_silence_is_a_hole(world, sent):
    record_all(world, altered(halt(world), world["supervisor"].key, journal="new", seq=0, prev=None, latest={}))
    assert reasons(world, "gaps")[-1].endswith("it starts a new journal, and nothing says when the last one ended")


def test_a_key_is_of_the_word_once_it_is_handed_over(world, sent):
    agent, key = world["supervisor"], PrivateKey()
    agent.beats = False
    world.operator.rotate("supervisor", key.public)
    record_all(world, altered(halt(world), key))
    assert reasons(world, "gaps") == [
        'a hole in the word of "supervisor": it is signed under a key to which no key of its own handed over'
    ]
    last = json.loads(agent.sign_heartbeat().statement)
    handover = {name: value for name, value in last.items() if name not in ("registry", "closed")}
    record_all(world, sign(handover | {"type": "handover", "key": b64(key.public)}, agent.key))
    assert found(world) == {}


def test_the_listing_shows_each_new_type_of_statement(world, sent, audita):
    agent = world["supervisor"]
    halt(world)
    agent.resync()
    agent.send("halt", HALT)
    agent.hand_over(key := PrivateKey())
    agent.close()
    world.log.seal()
    lines = audita("log", world.path, "--author", "supervisor", "--from", SIZE).out.splitlines()
    assert [line.split(None, 2)[2] for line in lines] == [
        '"supervisor" sends halt {zone: "A"}',
        '"supervisor" has said nothing more up to 2026-03-02T10:00:02.250Z (a heartbeat)'
        " (its number 3; it could not send number 2)",
        '"supervisor" sends halt {zone: "A"} (its number 3; it could not send number 2)',
        f'"supervisor" hands over to the key {b64(key.public)}',
        '"supervisor" closes, with nothing more up to 2026-03-02T10:00:02.250Z (a heartbeat)',
    ]
    assert found(world) == {}


def test_a_message_that_came_without_fields_is_missing_them_until_they_come(world, sent):
    record_all(world, (signed := halt(world))._replace(opening=None))
    assert found(world) == {"missing": [SIZE]}
    record_all(world, signed)
    assert found(world) == {}
