"""Shredding a record in a file."""

import json
import random
import sqlite3
from contextlib import closing

import pytest

from audita_cert import InputError, Recorder
from audita_cert.record.copies.shred import shred
from audita_cert.record.verify.run import verify_record
from tests.engine.record.copies.test_merge import whole
from tests.engine.record.forger import Editor


def test_shredding_leaves_no_byte_of_a_field_or_its_salt(world):
    lengths = random.Random(1).choices([1, 5, 40, 900], k=120)
    with world.log.batch():
        for number, length in enumerate(lengths):
            world["supervisor"].send("halt", {"zone": f"<secret {number}>" * length}, name=f"h{number}")
        world.log.seal()
    editor = Editor(world.path)
    editor.sql("PRAGMA journal_mode = WAL")
    # Another program may have left copies on free pages.
    editor.sql("CREATE TABLE spare AS SELECT * FROM openings")
    editor.sql("DROP TABLE spare", secure_delete=False)
    world.log.close()
    doomed, salts = [0, 17, 18, 60, 119, lengths.index(900)], []
    for number in doomed:
        salts.append(json.loads(editor.sql("SELECT opening FROM openings WHERE position = ?", 14 + number)[0][0]))
        assert world.path.read_bytes().count(salts[-1]["zone"][0].encode())
        assert shred(world.path, f"h{number}") == (14 + number, None, [])
    assert files_with("<secret", world.path.parent) == [world.path.name]
    data = world.path.read_bytes()
    assert [n for n in range(120) if f"<secret {n}>".encode() not in data] == sorted(doomed)
    assert not any(salt["zone"][0].encode() in data for salt in salts)
    assert verify_record(world.path).counts == {"certified": 135 - len(doomed), "missing": len(doomed)}


def test_the_seal_stands_and_the_recorder_carries_on_after_shredding(world, sent, audita):
    before = whole(world.path)
    assert audita("shred", world.path, "drive")[0] == audita("shred", world.path, "#16")[0] == 0
    del before["fields"]["16"]
    assert whole(world.path) == before
    world["scanner"].acknowledge(sent["drive"])
    status, _, err = audita("shred", world.path, "driv")
    assert (status, 'did you mean "drive"' in err) == (2, True)


def test_a_trigger_cannot_keep_a_copy_of_what_is_shredded(world, sent):
    keep = "CREATE TRIGGER keep BEFORE DELETE ON openings BEGIN INSERT INTO offered VALUES (old.opening); END"
    Editor(world.path).sql(keep)
    with pytest.raises(InputError, match="altered"):
        shred(world.path, "drive")


def files_with(text, folder):
    return [path.name for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


@pytest.fixture
def private(world):
    world["supervisor"].send("halt", {"zone": "private zone"}, name="halt", annotations={"why": "private note"})
    world.log.seal()
    world.log.close()


@pytest.mark.parametrize("mode", ["WAL", "PERSIST"])
def test_shredding_reaches_the_journal_of_another_program_or_fails(world, private, audita, tmp_path, mode):
    with closing(sqlite3.connect(world.path, isolation_level=None)) as other:
        other.execute(f"PRAGMA journal_mode = {mode}")
        for table, column in (("openings", "opening"), ("annotations", "annotations")):
            other.execute(f"UPDATE {table} SET {column} = {column} || ' '")
        assert len(files_with("private", tmp_path)) == 2
        if mode == "WAL":  # Its log cannot be removed while it has the file open.
            assert audita("shred", world.path, "halt")[:2] == (2, "")
    assert audita("shred", world.path, "halt").status == 0
    assert files_with("private", tmp_path) == []


def test_a_shredded_replica_stays_so_as_it_grows_and_is_merged(world, private, audita, tmp_path):
    world.log.write_trust(tmp_path / "trust")
    fetch = "fetch", world.path, "--out", "replica", "--trust", "trust"
    assert audita(*fetch).status == audita("shred", "replica", "halt").status == 0
    with Recorder(world.path, world.recorder_key) as log:
        log.seal()
    assert audita(*fetch).status == audita("merge", "replica", world.path).status == 0
    assert files_with("private", tmp_path) == [world.path.name]
