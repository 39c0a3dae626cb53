"""Shredding a record in a file."""

import json
import random

import pytest

from audita_cert import InputError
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
        assert shred(world.path, f"h{number}") == 14 + number
    assert list(world.path.parent.iterdir()) == [world.path]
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
