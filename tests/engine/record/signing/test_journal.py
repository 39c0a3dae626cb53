"""The journal's file: what it keeps, what it forgets, and what a crash or a copy can do to it."""

import json
import multiprocessing
import shutil

import pytest

from audita_cert import Agent, InputError, Journal, Operator, PrivateKey, Recorder, Unavailable
from audita_cert.record.signing import journal, journal_file
from audita_check.encoding import SECOND
from audita_check.record.entries import Entry
from tests.engine.record.forger import Clock, warehouse
from tests.engine.record.signing.link import HALT, Link, holes, linked, recorded, restarted


@pytest.fixture
def path(tmp_path):
    (tmp_path / "own").mkdir()
    return tmp_path / "own" / "journal"


@pytest.fixture
def agent(world, path):
    return linked(world, journal=path)


def on_disk(path):
    return b"".join(each.read_bytes() for each in path.parent.iterdir())


def numbers(statements):
    signed = [json.loads(each.statement) for each in statements]
    return [(each["journal"], each["seq"]) for each in signed if each["type"] != "heartbeat"]


def test_fields_are_kept_only_until_they_are_recorded(world, agent, path):
    agent.send("halt", {"zone": "private-zone"}, annotations={"why": "private-reason"}, wait=False)
    [salt, _] = Journal(path).read().statements[-1].opening["zone"]
    assert restarted(world, agent, journal=path).deliver()
    assert "private-reason" in world.log.entries(0)[-1].annotations
    assert (b"private-" in on_disk(path), salt.encode() in on_disk(path)) == (False, False)
    assert len(numbers(Journal(path).read().statements)) == 2
    assert {each.stat().st_mode & 0o077 for each in path.parent.iterdir()} == {0}


def test_fields_that_a_caller_appended_are_dropped_too(world, path):
    agent = Agent(world.log, "supervisor", world["supervisor"].key, clock=world.clock, journal=path)
    world.log.append(*agent.sign_message("halt", {"zone": "private-zone"}).submissions)
    assert b"private-" not in on_disk(path)


def test_a_write_that_is_cut_short_anywhere_leaves_no_hole_and_no_fields(world, agent, path):
    agent.send("halt", HALT)
    whole = path.stat().st_size
    agent.sign_message("halt", {"zone": "private-zone"})
    data = path.read_bytes()
    for size in (*range(whole, len(data), 97), len(data) - 1):
        path.write_bytes(data[:size])
        again = restarted(world, agent, journal=path)
        assert b"private-" not in on_disk(path)
        statement = json.loads(again.sign_message("halt", HALT).submissions[0].statement)
        assert (statement["seq"], "@hole" in statement["latest"]) == (2, False)


def test_a_send_that_a_crash_cut_short_is_an_attempt(world, agent, path):
    agent.post("halt", HALT)
    restarted(world, agent, journal=path).deliver()
    assert [(each["type"], each["attempts"]) for each in recorded(world.log, "remote")[1:]] == [
        ("message", []),
        ("heartbeat", [1]),
    ]


@pytest.mark.parametrize("harm", ["damaged", "restored", "removed while in use"])
def test_a_number_is_never_used_twice(world, agent, path, harm):
    backup = path.read_bytes()
    signed = agent.sign_message("halt", HALT).submissions
    if harm == "damaged":
        path.write_bytes(path.read_bytes().replace(b'\\"halt\\"', b'\\"hXlt\\"'))
    elif harm == "restored":
        world.log.append(*signed)
        path.write_bytes(backup)
    else:
        shutil.rmtree(path.parent)
    if harm != "removed while in use":
        agent = restarted(world, agent, journal=path)
    agent.send("halt", HALT)
    *_, last = recorded(world.log, "remote", "message")
    assert (last["journal"], last["seq"]) not in numbers(signed)
    assert len(holes(world, "remote")) == 1


def test_it_is_one_partys_in_one_log(world, agent, path, tmp_path):
    with pytest.raises(InputError, match='journal of "remote"'):
        Agent(world.log, "supervisor", world["supervisor"].key, journal=path)
    before = world.path.read_bytes()
    with pytest.raises(InputError, match="not an Audita journal"):
        restarted(world, agent, journal=world.path)
    assert world.path.read_bytes() == before
    path.write_bytes(later := path.read_bytes().replace(b"audita-journal/1", b"audita-journal/2"))
    for use in (Journal(path).read, lambda: restarted(world, agent, journal=path)):
        with pytest.raises(InputError, match="later format"):
            use()
    assert path.read_bytes() == later


def test_a_new_record_in_an_old_place_does_not_take_the_old_journals(tmp_path):
    keys = [PrivateKey() for _ in range(3)]
    for _ in range(2):
        (tmp_path / "r").unlink(missing_ok=True)
        with Recorder.create(tmp_path / "r", "log", *keys[:2], clock=Clock()) as log:
            operator = Operator(log, keys[1], clock=Clock())
            revision = operator.revise(warehouse())
            operator.enroll("supervisor", "supervisor", keys[2].public)
            Agent(log, "supervisor", keys[2], clock=Clock()).accept(revision)
            assert [(each["seq"], each["latest"]) for each in recorded(log, "supervisor")] == [(0, {})]


def test_it_keeps_the_latest_heartbeat_and_both_ends_of_a_silence(world, agent, path):
    start = world.clock()
    for second in range(1, 10):
        world.clock.advance(1)
        agent.log.up = not 4 <= second <= 6
        assert agent.heartbeat() == agent.log.up
    kept = [json.loads(each.statement) for each in Journal(path).read().statements[1:]]
    assert [(int(each["clock"]) - start) // SECOND for each in kept] == [1, 3, 7, 9]


def test_it_is_bounded_and_drops_nothing_that_is_pending(world, agent, path, monkeypatch):
    monkeypatch.setattr(journal, "MOST_BYTES", 20_000)
    other, person = restarted(world, agent, journal=path), world["scanner"].send("contact", HALT)
    agent.acknowledge(person)
    agent.clock = lambda: world.clock() + 1000 * SECOND
    agent.send("halt", {"zone": "private-zone"}, wait=False)
    agent.clock = world.clock
    for number in range(150):
        (agent, other)[number % 2].send("halt", HALT, cites=[person])
    assert len(on_disk(path)) < (journal_file.EARLIER_FILES + 1) * 25_000
    assert on_disk(path).count(b"private-") == 1
    world.clock.advance(1000)
    restarted(world, agent, journal=path).deliver()
    assert sorted(each["seq"] for each in recorded(world.log, "remote")) == list(range(153))
    assert b"private-" not in on_disk(path)


@pytest.mark.parametrize("renames", range(4))
def test_a_crash_while_it_changes_files_loses_nothing(world, agent, path, monkeypatch, renames):
    monkeypatch.setattr(journal, "MOST_BYTES", 20_000)
    replace, left = type(path).replace, [renames]

    def failing(source, target):
        if (left.append(left[-1] - 1) or left[-1]) < 0:
            raise KeyboardInterrupt
        return replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(type(path), "replace", failing)
        for _ in range(100):
            agent.send("halt", HALT)
    restarted(world, agent, journal=path).send("halt", HALT)
    assert holes(world, "remote") == []


def send_some(record, recorder_key, key, path):
    with Recorder(record, PrivateKey.load(recorder_key)) as log:
        agent = Agent(log, "remote", PrivateKey.load(key), clock=Clock(), journal=path)
        for _ in range(25):
            agent.send("halt", HALT)


def test_processes_on_one_journal_are_one_sequence(world, agent, path, tmp_path):
    world.recorder_key.save(tmp_path / "recorder")
    agent.key.save(tmp_path / "key")
    arguments = world.path, tmp_path / "recorder", tmp_path / "key", path
    writers = [multiprocessing.get_context("spawn").Process(target=send_some, args=arguments) for _ in range(3)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join(60)
    assert [each["seq"] for each in recorded(world.log, "remote", "message")] == list(range(1, 76))
    assert holes(world, "remote") == []


def test_one_in_memory_can_be_read_too(world):
    agent = linked(world, journal=Journal())
    agent.log.up = False
    with pytest.raises(Unavailable):
        agent.send("halt", HALT)
    world.log.append(*agent.journal.read().statements)
    assert [each["type"] for each in recorded(world.log, "remote")] == ["accept", "message", "heartbeat"]
    assert world.log.entries(0)[-2].opening


def withholding(world, monkeypatch):
    """From now on the recorder says that it has recorded what it is given, and keeps it out of the log."""

    def entry(submission):
        return Entry(0, 0, None, "", None, "", submission.signature, submission.statement)

    monkeypatch.setattr(world.log, "append", lambda *given: [entry(each) for each in given])


def test_a_copy_leaves_a_hole_even_if_the_recorder_denies_what_it_lacks(world, agent, path, monkeypatch):
    shutil.copy(path, backup := path.with_name("backup"))
    with monkeypatch.context() as patch:
        withholding(world, patch)
        agent.send("halt", HALT)
    world.clock.advance(1)
    restarted(world, agent, journal=backup).close()
    assert len(holes(world, "remote")) == 1


@pytest.mark.parametrize("signed_before", [False, True])
def test_a_key_in_a_file_remembers_that_it_has_signed(world, tmp_path, monkeypatch, signed_before):
    PrivateKey().save(tmp_path / "key")
    world.operator.enroll("remote", "supervisor", (key := PrivateKey.load(tmp_path / "key")).public)
    if signed_before:
        with monkeypatch.context() as patch:
            withholding(world, patch)
            Agent(Link(world), "remote", key, clock=world.clock, journal=Journal()).accept(world.revision)
    Agent(Link(world), "remote", key, clock=world.clock, journal=Journal()).accept(world.revision)
    assert len(holes(world, "remote")) == signed_before
