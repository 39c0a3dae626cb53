import multiprocessing
import os
import threading
from datetime import UTC, datetime
from decimal import Decimal
from fractions import Fraction

import pytest

from audita_cert import Agent, InputError, PrivateKey, Record, Recorder, Refused, Sent
from audita_cert.record.signing.protocol import Submission
from audita_cert.record.signing.statements import sign
from audita_cert.record.storage.sqlite import Store
from audita_cert.record.verify.run import verify_record
from audita_check.encoding import SECOND, b64, canonical, digest
from audita_check.record.entries import commitment, field_digest
from audita_check.record.trust import read_trust
from audita_dsl import compile_registry
from tests.engine.record.forger import Clock, Editor, World, altered, warehouse

HALT = {"zone": "A"}


def halt(world, **options):
    return world["supervisor"].sign_message("halt", HALT, **options).submissions[-1]


def assert_sound(world):
    world.log.seal()
    evidence = world.evidence()
    assert evidence.suspects == []
    assert not verify_record(world.path, world.trust).findings["suspect"]
    return evidence


def test_the_checker_certifies_what_agents_send(world, sent):
    evidence = assert_sound(world)
    assert [message.id for message in evidence.messages.values()] == [message.id for message in sent.values()]
    assert [(receipt.holder, receipt.message.name) for receipt in evidence.receipts] == [
        ("planner-a", "order"),
        ("amr-7", "drive"),
        ("supervisor", "person"),
        ("scanner", "motion"),
    ]
    assert (evidence.governance.grace, evidence.governance.custodial) == (10 * SECOND, False)


def with_fields(submission, key, opening):
    return altered(submission, key, fields=commitment(opening))._replace(opening=opening)


SALT = b64(bytes(16))
BREAKS = {
    "last accepted": lambda s, key, sent: altered(s, key, registry=digest("other")),
    "read as a position": lambda s, key, sent: altered(s, key, name="#3"),
    "another log": lambda s, key, sent: altered(s, key, log="elsewhere"),
    "not signed by the key": lambda s, key, sent: altered(s, PrivateKey()),
    "is not enrolled, or": lambda s, key, sent: altered(s, key, author="stranger"),
    "no role that may send": lambda s, key, sent: altered(s, key, kind="contact"),
    'recipient "amr-8"': lambda s, key, sent: altered(s, key, to=["amr-8"]),
    "ahead of the recorder": lambda s, key, sent: altered(s, key, clock=str(8 * 10**18)),
    "unknown member": lambda s, key, sent: altered(s, key, extra=1),
    "not canonical JSON": lambda s, key, sent: s._replace(statement=s.statement + " "),
    "not canonical base64": lambda s, key, sent: s._replace(signature=s.signature + " x"),
    "longer than": lambda s, key, sent: altered(s, key, pins={"model": "x" * 2**20}),
    "not those that the author signed": lambda s, key, sent: s._replace(opening={"zone": [SALT, "B"]}),
    "ill-typed": lambda s, key, sent: with_fields(s, key, {"zone": [SALT, True]}),
    "must be text": lambda s, key, sent: with_fields(s, key, {"zone": [SALT, None]}),
    'lacks "zone"': lambda s, key, sent: with_fields(s, key, {}),
    "not shown": lambda s, key, sent: with_fields(s, key, {"zone": field_digest("zone", SALT, "A")}),
}


def test_refusals_name_their_cause_and_change_nothing(world, sent):
    submission, before = halt(world), world.path.read_bytes()
    for cause, damage in BREAKS.items():
        with pytest.raises(Refused, match=cause) as refusal:
            world.log.append(damage(submission, world["supervisor"].key, sent))
        assert refusal.value.help
    assert world.path.read_bytes() == before
    world.log.append(submission)
    assert_sound(world)


def test_insisting_gets_a_slip_recorded_and_nothing_suspect(world, sent):
    slips = {"read as a position", 'recipient "amr-8"', "must be text"}
    submission = halt(world)
    for cause, damage in BREAKS.items():
        damaged = damage(submission, world["supervisor"].key, sent)._replace(insisted=True)
        if cause in slips:
            assert world.log.append(damaged)[0].statement == damaged.statement
        else:
            with pytest.raises(Refused, match=cause):
                world.log.append(damaged)
    assert_sound(world)


def test_statements_are_taken_in_any_order_and_once(world):
    drive = world["planner-a"].sign_message("drive", {"zone": "A", "speed": 1})
    motion = world["amr-7"].sign_message("motion", {"zone": "A", "speed": 1}, cites=[drive.message])
    backwards = [*reversed(motion.submissions), *drive.submissions]
    entries = [world.log.append(each)[0] for each in backwards]
    assert world.log.append(*backwards, *backwards) == entries + entries
    with world.log.inspect() as (store, _):
        assert store.receipt("amr-7", drive.message.id) == entries[1].position < entries[2].position
    assert len(assert_sound(world).messages) == 2
    assert verify_record(world.path, world.trust).intact
    Recorder(world.path, world.recorder_key).close()


def test_fields_may_come_later_but_never_after_shredding(world):
    signed = halt(world, annotations={"why": "a person"})
    [entry] = world.log.append(Submission(signed.statement, signed.signature))
    assert world.log.entries(entry.position)[0].opening is None
    with pytest.raises(Refused, match="not those that the author signed"):
        world.log.append(signed._replace(opening={"zone": [SALT, "B"]}))
    world.log.append(signed)
    assert world.log.entries(entry.position)[0][1:3] == (canonical(signed.opening), '{"why":"a person"}')
    with Store(world.path, writable=True) as store:
        store.shred(entry.position)
    world.log.append(signed)
    assert world.log.entries(entry.position)[0][1:] == (None, None, True)


def test_a_receipt_needs_no_message(world):
    world["supervisor"].acknowledge(Sent(digest("nothing"), "presence", "scanner"))
    assert list(assert_sound(world).unrecorded) == [digest("nothing")]


def test_a_name_belongs_to_its_author(world, sent):
    world["supervisor"].send("halt", HALT, name="order")
    with pytest.raises(Refused, match="already holds"):
        world["supervisor"].send("halt", HALT, name="order")


def test_a_format_1_sequence_is_taken_whole_and_once(world):
    key, last = PrivateKey(), None
    world.operator.enroll("old", "supervisor", key.public)
    common = {"log": world.log.origin, "author": "old", "registry": world.revision, "clock": str(world.clock())}
    accept = sign(common | {"type": "accept", "enrolment": world.log.standing("old").enrolment}, key)
    opening, said = {"zone": [SALT, "A"]}, [accept]
    for seq in range(2):
        message = {"type": "message", "kind": "halt", "name": None, "to": [], "cites": [], "inferred": False}
        own = {"pins": {}, "fields": commitment(opening), "seq": seq, "prev": last}
        said.append(sign(common | message | own, key, opening))
        last = said[-1].id
    with pytest.raises(Refused, match="this is number 1"):
        world.log.append(said[0], said[2])
    assert world.log.append(*said) == world.log.append(*said)
    Agent(world.log, "old", key, clock=world.clock).send("halt", HALT)
    *_, upgraded = assert_sound(world).said["old"]
    assert (upgraded.seq, upgraded.prev, upgraded.latest) == (3, None, {"@hole": (2, world.clock())})


def test_the_genesis_holds_the_latency(tmp_path):
    world = World(tmp_path / "r", latency=SECOND)
    assert assert_sound(world).governance.latency == SECOND


def test_a_restarted_agent_and_recorder_continue_the_sequence(world, sent):
    world["supervisor"].send("halt", HALT)
    world.log.close()
    world.log = Recorder(world.path, world.recorder_key, clock=world.clock)
    again = Agent(world.log, "supervisor", world["supervisor"].key, clock=lambda: 0)
    again.accept(world.revision)
    again.send("halt", HALT, cites=[sent["person"]])
    assert_sound(world)


def test_delay_and_skew_show_on_the_two_clocks(world):
    start = world.clock()
    world["supervisor"].clock = lambda: world.clock() + 2 * SECOND
    signed = world["supervisor"].sign_message("halt", HALT)
    world.clock.advance(60)
    world.log.append(*signed.submissions)
    world.clock.advance(-30)
    world["supervisor"].clock = lambda: 0
    second = world["supervisor"].send("halt", HALT)
    messages = assert_sound(world).messages
    assert messages[signed.message.id].times == (start + 60 * SECOND, start + 2 * SECOND)
    assert messages[second.id].times == (start + 60 * SECOND, 0)


def test_a_clock_that_was_once_far_ahead_does_not_lock_an_agent_out(world):
    agent = world["supervisor"]
    agent.clock = lambda: world.clock() + 3600 * SECOND
    with pytest.raises(Refused, match="3600 s ahead"):
        agent.send("halt", HALT)
    agent.clock = world.clock
    agent.send("halt", HALT)
    assert_sound(world)


def test_an_agent_signs_under_a_new_revision_only_once_told_to(world):
    agent = world["supervisor"]
    revision = world.operator.revise(warehouse() | {"name": "second"})
    with pytest.raises(Refused, match="superseded"):
        agent.send("halt", HALT)
    with pytest.raises(Refused, match="superseded"):
        Agent(world.log, "supervisor", agent.key, clock=world.clock).send("halt", HALT)
    agent.accept(revision)
    with pytest.raises(InputError, match="not in force"):
        agent.accept(world.revision)
    message = agent.send("halt", HALT)
    assert assert_sound(world).messages[message.id].revision.registry.name == "second"


def test_a_failed_batch_leaves_no_trace_but_its_attempts(world):
    key = PrivateKey()
    with pytest.raises(ZeroDivisionError), world.log.batch():
        world.operator.enroll("amr-8", "robot", key.public)
        undone = world["supervisor"].send("halt", HALT, to="amr-8")
        raise ZeroDivisionError
    assert world.log.standing("amr-8").enrolment is None
    with world.log.batch():
        with pytest.raises(Refused):
            world.operator.enroll("amr-7", "robot", key.public)
        world.operator.enroll("amr-8", "robot", key.public)
        made = world["supervisor"].send("halt", HALT, to="amr-8")
    evidence = assert_sound(world)
    _, first, second = evidence.said["supervisor"]
    assert (first.id, second.id, second.attempts) == (undone.id, made.id, (first.seq,))
    assert evidence.messages[undone.id].fields


def test_rotation_is_not_tampering(world):
    agent, new = world["supervisor"], PrivateKey()
    agent.send("halt", HALT)
    world.operator.rotate("supervisor", new.public)
    with pytest.raises(Refused, match="not signed by the key"):
        agent.send("halt", HALT)
    Agent(world.log, "supervisor", new, clock=world.clock).send("halt", HALT)
    assert len(assert_sound(world).messages) == 2


def test_revocation_goes_by_position_and_not_by_the_keys_own_clock(world):
    world["supervisor"].send("halt", HALT)
    backdated = halt(world)
    world.clock.advance(5)
    world.operator.revoke("supervisor")
    with pytest.raises(Refused, match="revoked"):
        world.log.append(backdated)
    entry = world.forger().append(backdated)
    world.forger().seal()
    evidence = world.evidence()
    assert (len(evidence.messages), [suspect.position for suspect in evidence.suspects]) == (1, [entry.position])


def test_only_the_operator_changes_keys(world):
    rotation = world.operator.sign("rotate", principal="amr-7", key=b64(PrivateKey().public))
    for key in (world["amr-7"].key, world.recorder_key):
        with pytest.raises(Refused, match="not signed by the key"):
            world.log.append(altered(rotation, key))


def test_weak_and_shared_keys_are_refused(world):
    prime = 2**255 - 19
    order_eight = bytes.fromhex("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05")
    weak = [*(y.to_bytes(32, "little") for y in (0, 1, prime - 1, prime + 3, 2**255 + 1)), order_eight]
    retired = world["amr-7"].key.public
    world.operator.rotate("amr-7", PrivateKey().public)
    shared = [world.recorder_key.public, world.operator_key.public, world["scanner"].key.public, retired]
    for cause, keys in (("weak", weak), ("another party", shared)):
        for key in keys:
            with pytest.raises(Refused, match=cause):
                world.operator.enroll("amr-8", "robot", key)
            with pytest.raises(Refused, match=cause):
                world.operator.rotate("amr-7", key)
    with pytest.raises(InputError, match="one key appears twice"):
        Recorder.create(world.path.with_name("other"), "other", world.recorder_key, world.recorder_key)


def test_key_files(tmp_path):
    key, path = PrivateKey(), tmp_path / "agent.key"
    umask = os.umask(0)
    try:
        key.save(path)
    finally:
        os.umask(umask)
    assert path.stat().st_mode & 0o777 == 0o600
    assert PrivateKey.load(path).sign(b"x") == key.sign(b"x")
    with pytest.raises(InputError, match="already exists"):
        PrivateKey().save(path)
    secret = path.read_text().split()[1]
    assert secret not in repr(key)
    path.chmod(0o644)
    with pytest.raises(InputError, match="other users"):
        PrivateKey.load(path)
    path.chmod(0o600)
    path.write_text(path.read_text().replace(secret, secret[1:]))
    with pytest.raises(InputError, match="not an intact") as error:
        PrivateKey.load(path)
    assert secret[1:20] not in str(error.value)


def test_a_record_holds_no_private_key_and_writes_its_trust_file(world, sent, tmp_path):
    data = world.path.read_bytes()
    for number, key in enumerate((world.recorder_key, world.operator_key, world["amr-7"].key)):
        key.save(path := tmp_path / f"{number}.key")
        secret = path.read_text().split()[1]
        assert secret.encode() not in data
    world.log.write_trust(tmp_path / "trust")
    assert read_trust((tmp_path / "trust").read_bytes()) == world.trust


def test_creating_and_opening_are_careful(world, tmp_path):
    before = world.path.read_bytes()
    with pytest.raises(InputError, match="already exists"):
        Recorder.create(world.path, "log", PrivateKey(), PrivateKey())
    with pytest.raises(InputError, match="cannot name a log"):
        Recorder.create(tmp_path / "new", "line 3", PrivateKey(), PrivateKey())
    with pytest.raises(InputError, match="not the record's recorder key"):
        Recorder(world.path, PrivateKey())
    assert (world.path.read_bytes(), {each.name for each in tmp_path.iterdir()} - {"log.record.journals"}) == (
        before,
        {"log.record"},
    )


def test_a_recorder_will_not_sign_a_history_that_was_edited(world, sent):
    world.log.close()
    Editor(world.path).cut(20, checkpoints=False)
    with pytest.raises(InputError, match="does not extend its own latest checkpoint"):
        Recorder(world.path, world.recorder_key)


@pytest.mark.parametrize("trick", ["forged", "resent"])
def test_a_recorder_will_not_seal_what_was_slipped_into_its_tail(world, trick):
    world.log.append(first := halt(world))
    world["supervisor"].send("halt", HALT)
    world.log.seal()
    world.forger().append(first if trick == "resent" else altered(halt(world), PrivateKey()))
    with pytest.raises(InputError, match="unsealed entr"):
        Recorder(world.path, world.recorder_key)


def test_python_values_are_recorded_exactly(tmp_path):
    text = "registry r\nroles a\nmessage m by a { n: list of number, at: time, tags: list of text }\n"
    world = World(tmp_path / "r", compile_registry(text, "r.duty"), {"a": "a"})
    numbers = [0.1, Decimal("1.50"), Fraction(1, 8), 10**30, -0.0, 1e-7]
    fields = {"n": numbers, "at": datetime(2026, 1, 1, 0, 0, 0, 5, UTC), "tags": ("é", "😀")}
    world["a"].send("m", fields, name="m", pins={"model": "m1"})
    for wrong in (float("nan"), Fraction(1, 3), Decimal("1e999999999"), 10**5000, True, "1"):
        with pytest.raises(InputError, match='the field "n"'):
            world["a"].send("m", fields | {"n": [wrong]})
    with pytest.raises(InputError, match="no time zone"):
        world["a"].send("m", fields | {"at": datetime(2026, 1, 1)})
    world.log.seal()
    with Record(world.path) as record:
        assert record.fields(position := record.find("m")) == {
            "n": ["0.1", "1.5", "0.125", "1" + "0" * 30, "0", "0.0000001"],
            "at": "1767225600.000005",
            "tags": ["é", "😀"],
        }
        assert '"pins":{"model":"m1"}' in record.entry(position).statement


def write_some(log, name, key):
    agent = Agent(log, name, key, clock=Clock())
    for number in range(15):
        agent.send("drive", {"zone": "A", "speed": number})
        if number % 5 == 0:
            log.seal()


def write_in_a_process(path, recorder_key_file, name, key_file):
    with Recorder(path, PrivateKey.load(recorder_key_file)) as log:
        write_some(log, name, PrivateKey.load(key_file))


def test_threads_and_processes_share_one_sequence(tmp_path):
    world = World(tmp_path / "r", staff=dict.fromkeys("abcd", "planner"))
    for name in "abcd":
        world[name].key.save(tmp_path / name)
    world.recorder_key.save(tmp_path / "key")
    start = multiprocessing.get_context("spawn").Process
    writers = [start(target=write_in_a_process, args=(world.path, tmp_path / "key", n, tmp_path / n)) for n in "ab"]
    writers += [threading.Thread(target=write_some, args=(world.log, name, world[name].key)) for name in "cd"]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join(60)
    assert len(assert_sound(world).messages) == 60


def write_until_killed(path, recorder_key_file, key_file, pipe):
    with Recorder(path, PrivateKey.load(recorder_key_file)) as log:
        agent = Agent(log, "supervisor", PrivateKey.load(key_file), clock=Clock())
        for _ in range(3):
            pipe.send(agent.send("halt", HALT).id)
        with log.batch():
            for _ in range(5):  # More than the page cache holds, so the file itself is half written.
                agent.send("halt", {"zone": "x" * 10**7})
            pipe.send("midway")
            pipe.recv()


def test_a_recorder_that_is_killed_loses_nothing_that_it_acknowledged(world, tmp_path):
    world.log.seal()
    world.log.close()
    world.recorder_key.save(tmp_path / "recorder")
    world["supervisor"].key.save(tmp_path / "agent")
    context = multiprocessing.get_context("spawn")
    here, there = context.Pipe()
    writer = context.Process(
        target=write_until_killed, args=(world.path, tmp_path / "recorder", tmp_path / "agent", there)
    )
    writer.start()
    there.close()
    acknowledged = list(iter(here.recv, "midway"))
    writer.kill()
    writer.join()
    assert world.path.stat().st_size > 10**6
    assert verify_record(world.path).counts == {"certified": 15, "unsealed": 3}
    world.log = Recorder(world.path, world.recorder_key)
    assert list(assert_sound(world).messages) == acknowledged
