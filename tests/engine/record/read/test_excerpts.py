import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audita_cert import InputError, PrivateKey, Record
from audita_cert.record.read.excerpt import open_excerpt
from audita_cert.record.signing.protocol import Submission
from audita_check.encoding import SECOND, canonical
from audita_check.record.evidence import ShortChain
from audita_check.record.excerpt import open_evidence
from tests.engine.record.forger import ACCIDENT_SIZE, START, Editor, World, accident, altered

HALT = {"zone": "A"}


def cut(path, first="drive", last="contact", **options):
    """Every excerpt here is also cut as an audit cuts it, in haste, which must come to the same."""
    with Record(path) as record:
        ends = [record.find(end) if type(end) is str else end for end in (first, last)]
        excerpt = record.excerpt(*ends, **options)
        choices = options.get("since", {}), options.get("reads"), options.get("withhold", ())
        assert open_excerpt(record.sealed, record.trust, *ends, *choices)[0] == excerpt
        return excerpt


def names(excerpt, world):
    return [message.name for message in open_evidence(excerpt, world.trust).messages.values()]


def positions(path, *references):
    with Record(path) as record:
        return [record.find(reference) for reference in references]


def test_finding_messages(world, sent):
    with Record(world.path) as record:
        drive = record.find("drive")
        assert record.find(f"#{drive}") == record.find(sent["drive"].id) == drive
        assert (record.messages("drive"), record.messages("halt")) == ([drive], [])
        for wrong in ("#0", "#999", "\ud800", world.revision):
            with pytest.raises(InputError, match="holds no message"):
                record.find(wrong)
        with pytest.raises(InputError) as error:
            record.find("drvie")
        assert 'did you mean "drive"' in error.value.help
    world["supervisor"].send("halt", HALT, name="late")
    with Record(world.path) as record, pytest.raises(InputError, match="not sealed yet"):
        record.find("late")


def test_a_name_that_fits_several_messages_is_refused(world, sent, audita):
    """Each party names its own messages, so one could otherwise have its decoy audited or shredded."""
    world["planner-b"].send("drive", HALT | {"speed": 2}, name="drive")
    with Record(world.path) as record, pytest.raises(InputError) as error:
        record.find("drive")
    assert error.value.help.endswith(f"""'#16' (drive from "planner-a"), '#{ACCIDENT_SIZE}' (not sealed yet)""")
    world["amr-7"].send("stopped", HALT, name="contact")
    world["amr-7"].send("stopped", HALT, name="scanner:person")
    world["amr-7"].send("stopped", HALT, name=sent["order"].id)
    world.log.seal()
    assert positions(world.path, "planner-a:drive", "planner-b:drive", sent["order"].id) == [16, ACCIDENT_SIZE, 14]
    assert positions(world.path, "person", "amr-7:scanner:person") == [19, ACCIDENT_SIZE + 2]
    before = world.path.read_bytes()
    for arguments in (
        ("shred", world.path, "drive"),
        ("shred", world.path, "scanner:person"),
        ("audit", world.path, "--out", "cert", "--incident", "contact"),
        ("audit", world.path, "--out", "cert", "--withhold", "drive"),
    ):
        status, _, err = audita(*arguments)
        assert (status, "may mean any of 2 messages" in err, "AUTHOR:NAME" in err) == (2, True, True)
    assert world.path.read_bytes() == before
    assert audita("audit", world.path, "--out", "cert", "--incident", "scanner:contact").status == 0
    assert 'citing "#16"' in audita("log", world.path, "--from", 18, "--to", 18).out
    Editor(world.path).sql("DELETE FROM messages")
    with Record(world.path) as record, pytest.raises(InputError, match="any of 2"):
        record.find("drive")


@pytest.mark.parametrize("lost", [(), (15,), (15, 16, 17), (23,)])
def test_finding_times(world, sent, lost):
    for position in lost:
        Editor(world.path).delete(position)
    with Record(world.path) as record:
        times = {p: entry.time for p in range(record.size) if (entry := record.entry(p))}
        assert len(times) == ACCIDENT_SIZE - len(lost)
        for time in {time + nudge for time in times.values() for nudge in (-1, 0, 1)}:
            assert record.last_before(time) == max((p for p in times if times[p] < time), default=None)
            for first in (0, 16, 22, 99):
                later = (p for p in times if p >= first and times[p] >= time)
                assert record.first_from(first, time) == min(later, default=None)


def test_an_excerpt_carries_what_its_range_refers_to_and_no_more(world, sent):
    assert names(cut(world.path, "contact"), world) == ["motion", "contact"]
    assert names(cut(world.path, "person", "person"), world) == ["person"]
    excerpt = cut(world.path, "contact", since={"presence": 0})
    evidence = open_evidence(excerpt, world.trust)
    assert names(excerpt, world) == ["motion", "person", "contact"]
    assert ([receipt.holder for receipt in evidence.receipts], evidence.lost) == (["supervisor"], [])
    assert canonical(excerpt) == canonical(cut(world.path, "contact", since={"presence": 0}))


def test_a_chain_is_carried_back_to_its_time(world):
    for number in range(6):
        world.clock.advance(100)
        world["supervisor"].send("halt", HALT, name=f"h{number}")
    world.log.seal()
    excerpt = cut(world.path, "h5", "h5", since={"halt": START + 300 * SECOND})
    assert names(excerpt, world) == ["h2", "h3", "h4", "h5"]
    evidence = open_evidence(excerpt, world.trust)
    evidence.reach("halt", START + 311 * SECOND)
    with pytest.raises(ShortChain) as short:
        evidence.reach("halt", START + 310 * SECOND - 1)
    longer = cut(world.path, "h5", "h5", since={"halt": short.value.time - 1})
    open_evidence(longer, world.trust).reach("halt", START + 310 * SECOND - 1)


def test_only_the_fields_asked_for_are_shown(world, sent):
    drive, motion = positions(world.path, "drive", "motion")
    excerpt = cut(world.path, reads={("drive", "speed"), ("motion", "speed")}, withhold=[motion])
    assert list(excerpt["fields"]) == [str(drive)]
    assert '"A"' not in canonical(excerpt["fields"])
    fields = open_evidence(excerpt, world.trust).messages[sent["drive"].id].fields
    assert {field.name: value for field, value in fields.items()} == {"speed": 1}


def test_an_edited_field_is_left_out(world, sent):
    [drive] = positions(world.path, "drive")
    Editor(world.path).edit_field(drive, "speed", "0.1")
    assert open_evidence(cut(world.path), world.trust).messages[sent["drive"].id].fields == {}


@pytest.mark.parametrize("opening", ["[]", "{", '{"zone": []}', '{"zone": [1, 2], "speed": ["a", "b", "c"]}'])
def test_junk_in_the_place_of_fields_is_left_out(world, sent, opening):
    [drive] = positions(world.path, "drive")
    Editor(world.path).sql("UPDATE openings SET opening = ? WHERE position = ?", opening, drive)
    assert str(drive) not in cut(world.path, reads={("drive", "speed")})["fields"]


@pytest.mark.parametrize("lie", [{"extra": 1}, {"cites": [[]]}, {"cites": 5}, {"clock": "soon"}, {"message": {}}])
def test_a_malformed_statement_brings_nothing_into_an_excerpt(world, sent, lie):
    robot, forger = world["amr-7"], world.forger()
    motion = robot.sign_message("motion", HALT | {"speed": 1}, cites=[sent["drive"]]).submissions[-1]
    position = forger.append(altered(motion, robot.key, **lie)).position
    forger.seal()
    excerpt = cut(world.path, position, position)
    assert (names(excerpt, world), excerpt["fields"]) == ([], {})


def test_an_overwritten_entry_is_lost_and_its_replacement_is_suspect(world, sent):
    [motion], editor = positions(world.path, "motion"), Editor(world.path)
    editor.overwrite(motion, forged := editor.entry(motion)._replace(time=START))
    excerpt = cut(world.path)
    assert [item[0] for item in excerpt["entries"] if type(item) is list] == [motion]
    assert excerpt["offered"] == [str(forged)]
    assert open_evidence(excerpt, world.trust).lost == [motion]


@pytest.mark.parametrize("indexes", [False, True])
def test_a_loss_outside_an_excerpt_does_not_change_it(world, sent, indexes):
    before = cut(world.path, "person", "person")
    for position in (15, 16, 17):  # The last of the `order` chain, and all of the `drive` chain.
        Editor(world.path).delete(position, indexes=indexes)
    assert cut(world.path, "person", "person") == before


def test_a_loss_in_a_chain_that_a_duty_reads_shows(world, sent):
    [person] = positions(world.path, "person")
    Editor(world.path).delete(person + 1)
    evidence = open_evidence(cut(world.path, "contact", since={"presence": 0}), world.trust)
    assert evidence.lost == [person + 1]


@pytest.mark.parametrize(
    ("edit", "action", "cause"),
    [
        (lambda editor: editor.delete(4), cut, "governance entry 4"),
        (lambda editor: editor.delete(22, indexes=False), cut, 'the message "contact"'),
        (lambda editor: editor.delete(22), lambda path: Record(path).messages("contact"), 'every "contact" message'),
        (
            lambda editor: (editor.delete(19), editor.sql("DELETE FROM hashes WHERE stop = 20 AND width = 1")),
            lambda path: cut(path, 14, 22),
            "a tree hash within entries 18 to 19",
        ),
    ],
)
def test_a_loss_that_stops_an_audit_points_to_merge(world, sent, edit, action, cause):
    edit(Editor(world.path))
    with pytest.raises(InputError, match=cause) as error:
        action(world.path)
    assert "audita merge" in error.value.help


def test_a_forged_or_resent_report_is_not_found_even_if_it_is_sealed(world, sent):
    [contact], forger = positions(world.path, "contact"), world.forger()
    fake = world["scanner"].sign_message("contact", HALT, name="fake").submissions[0]
    forger.append(altered(fake, PrivateKey()))
    real = Editor(world.path).entry(contact)
    forger.append(Submission(real.statement, real.signature))
    forger.seal()
    with Record(world.path) as record:
        assert record.messages("contact") == [contact] == [record.find("contact")]
        with pytest.raises(InputError):
            record.find("fake")


POSITIONS = st.integers(0, ACCIDENT_SIZE - 1)
JUNK = st.one_of(st.text(max_size=8), st.binary(max_size=8), st.integers(-5, 40), st.just(0.5))
UNSEALED_EDITS = st.one_of(
    st.tuples(
        st.just("UPDATE OR REPLACE messages SET position = ? WHERE position = ?"), st.integers(-5, 40), POSITIONS
    ),
    st.tuples(st.just("UPDATE messages SET id = ?, name = 'contact' WHERE position = ?"), JUNK, POSITIONS),
    st.tuples(st.just("UPDATE OR REPLACE chains SET chain = ? WHERE position = ?"), JUNK, POSITIONS),
    st.tuples(st.just("UPDATE OR REPLACE chains SET position = ? WHERE position = ?"), JUNK, POSITIONS),
    st.tuples(st.just("UPDATE hashes SET hash = randomblob(32) WHERE stop = ?"), POSITIONS),
    st.tuples(st.just("REPLACE INTO hashes VALUES (?, 1, ?)"), JUNK, JUNK),
    st.tuples(st.just("INSERT INTO checkpoints VALUES (?)"), st.one_of(JUNK, st.just("log\n99\nx\n\n"))),
    st.tuples(st.just("INSERT INTO entries (entry) VALUES (?)"), JUNK),
    st.tuples(st.just("INSERT INTO offered SELECT entry FROM entries WHERE position = ?"), POSITIONS),
    st.tuples(st.just("UPDATE OR IGNORE entries SET position = position + 100 WHERE position = ?"), POSITIONS),
    st.tuples(st.sampled_from(["DELETE FROM messages", "DELETE FROM chains", "DELETE FROM hashes WHERE width > 1"])),
)


def test_nothing_unsealed_changes_an_excerpt(tmp_path):
    world = World(tmp_path / "log")
    accident(world)
    original, options = world.path.read_bytes(), {"since": {"order": 0}}
    before = cut(world.path, "person", **options)

    @given(st.lists(UNSEALED_EDITS, min_size=1, max_size=5))
    def check(edits):
        (path := tmp_path / "edited").write_bytes(original)
        for edit in edits:
            Editor(path).sql(*edit)
        after = cut(path, "person", **options)
        assert after | {"offered": []} == before
        assert len(open_evidence(after, world.trust).suspects) == len(after["offered"])
        with Record(path) as record:
            assert record.messages("contact") == [22]

    check()


def test_rows_that_were_swapped_and_tables_that_were_dropped_change_nothing(world, sent):
    before, editor = cut(world.path), Editor(world.path)
    editor.swap(16, 18)
    for table in ("messages", "chains", "offered", "shredded"):
        editor.sql(f"DROP TABLE {table}")
    assert cut(world.path) == before


def test_the_work_for_an_excerpt_does_not_grow_with_the_record(tmp_path, monkeypatch):
    """Counts SQLite's own steps, so a query that scans a table would show."""
    steps, connect = [0], sqlite3.connect

    def counting(*arguments, **options):
        db = connect(*arguments, **options)
        db.set_progress_handler(lambda: steps.__setitem__(0, steps[0] + 1), 1)
        return db

    def work(filler):
        world = World(tmp_path / str(filler))
        for agent in world.agents.values():  # A heartbeat at a seal never enters the log, and takes time.
            agent.beats = False
        with world.log.batch():
            for number in range(filler):
                world.clock.advance(1)
                world["supervisor"].send("halt", HALT, name=f"h{number}")
                if number % 10 == 0:
                    world.log.seal()
        for agent in world.agents.values():
            agent.beats = True
        world.clock.advance(100)
        accident(world)
        with monkeypatch.context() as patch:
            patch.setattr(sqlite3, "connect", counting)
            steps[0] = 0
            with Record(world.path) as record:
                [last] = record.messages("contact")
                assert last == record.find("contact")
                record.excerpt(record.last_before(world.clock() - 60 * SECOND), last, since={"halt": world.clock()})
        return steps[0]

    assert work(2000) < 2 * work(50)


def test_files_that_are_not_records(world, sent, tmp_path):
    data = world.path.read_bytes()
    for content, cause in (
        (b"", "not an Audita"),
        (b"text\n" * 99, "not an Audita"),
        (data[:9000], "malformed"),
        (data.replace(b"CREATE TABLE entries", b"CREATE \x94ABLE entries"), "cannot use the record"),
    ):
        (path := tmp_path / "bad").write_bytes(content)
        with pytest.raises(InputError, match=cause):
            cut(path)
        assert path.read_bytes() == content
    with pytest.raises(InputError, match="no such record"):
        Record(tmp_path / "absent")
    editor = Editor(world.path)
    editor.sql("DROP TABLE checkpoints")
    editor.sql(
        "CREATE VIEW checkpoints AS WITH RECURSIVE c(note) AS (SELECT 1 UNION ALL SELECT 1 FROM c) SELECT * FROM c"
    )
    with pytest.raises(InputError, match="altered"):
        Record(world.path)
    editor.sql("PRAGMA user_version = 9")
    with pytest.raises(InputError, match="version 9"):
        Record(world.path)


def test_reading_leaves_the_file_as_it_was(world, sent):
    before, files = world.path.read_bytes(), set(world.path.parent.iterdir())
    world.path.chmod(0o444)
    cut(world.path)
    assert (world.path.read_bytes(), set(world.path.parent.iterdir())) == (before, files)
