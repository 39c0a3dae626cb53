"""Merging."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audita_cert import InputError, Record, Recorder
from audita_cert.record.copies.merge import merge
from audita_cert.record.copies.shred import shred
from audita_cert.record.verify.run import verify_record
from tests.engine.record.forger import ACCIDENT_SIZE, Editor, World, accident

HALT = {"zone": "A"}


def whole(path):
    with Record(path) as record:
        return record.excerpt(0, record.size - 1) | {"offered": []}


def test_merge_fills_entries_fields_and_tail(world, sent, copy, audita):
    mine = copy()
    world["supervisor"].send("halt", HALT, name="late")
    world.log.seal()
    Editor(mine).delete(4)
    Editor(mine).delete(16)
    Editor(mine).edit_field(18, "speed", "0")
    theirs, size = world.path.read_bytes(), ACCIDENT_SIZE + 2
    status, out, _ = audita("merge", mine, world.path, "--json")
    result = json.loads(out)
    assert (status, result["size"], result["entries"], result["fields"], result["still_missing"]) == (0, size, 4, 3, 0)
    assert (whole(mine), verify_record(mine).intact) == (whole(world.path), True)
    assert world.path.read_bytes() == theirs
    with Recorder(mine, world.recorder_key, clock=world.clock) as log:
        log.append(*world["supervisor"].sign_message("halt", HALT, cites=[sent["drive"]]).submissions)
    again = merge(mine, world.path)
    assert (again.entries, again.fields, again.hashes) == (0, 0, 0)


def test_merge_takes_only_what_verifies(world, sent, copy):
    mine, editor = copy(), Editor(world.path)
    for position in (16, 18):
        Editor(mine).delete(position)
    editor.overwrite(16, editor.entry(16)._replace(time=1))
    editor.edit_field(18, "speed", "0")
    editor.inject("junk")
    result = merge(mine, world.path)
    assert (result.entries, result.fields, result.still_missing) == (1, 0, 2)
    report = verify_record(mine)
    assert (report.counts["suspect"], [item.position for item in report.findings["missing"]]) == (0, [16, 18])


def test_merge_keeps_what_it_displaces_as_suspect(world, sent, copy):
    editor = Editor(mine := copy())
    editor.overwrite(16, editor.entry(16)._replace(time=1))
    editor.swap(18, 19)
    merge(mine, world.path)
    assert verify_record(mine).counts == {"certified": ACCIDENT_SIZE, "suspect": 1}


def test_merge_brings_back_shredded_fields_only_when_asked(world, sent, copy, audita):
    shred(mine := copy(), "drive")
    Editor(mine).delete(16)
    assert "left shredded: 1" in audita("merge", mine, world.path)[1]
    assert "16" not in whole(mine)["fields"]
    audita("merge", mine, world.path, "--restore-shredded")
    assert verify_record(mine).intact


def test_merge_refuses_another_log_and_changes_nothing(world, sent, tmp_path):
    accident(other := World(tmp_path / "other"))
    before = world.path.read_bytes()
    for path, cause in ((other.path, "no checkpoint of"), (world.path, "one file")):
        with pytest.raises(InputError, match=cause):
            merge(world.path, path)
    assert world.path.read_bytes() == before


def test_merge_never_overwrites_an_unsealed_tail(world, sent, copy):
    mine = copy()
    world.forger(mine).append(world["scanner"].sign_message("contact", HALT).submissions[0])
    world["supervisor"].send("halt", HALT)
    world.log.seal()
    before = mine.read_bytes()
    with pytest.raises(InputError, match=f"unsealed entry {ACCIDENT_SIZE}"):
        merge(mine, world.path)
    assert mine.read_bytes() == before


POSITION = st.integers(0, ACCIDENT_SIZE - 1)
DAMAGE = st.one_of(
    st.tuples(st.sampled_from(["delete", "delete_fields", "cut"]), POSITION),
    st.tuples(st.just("overwrite"), POSITION, st.text(max_size=5)),
    st.tuples(st.just("sql"), st.just("UPDATE hashes SET hash = randomblob(32) WHERE stop = ? + 1"), POSITION),
    st.tuples(st.just("sql"), st.just("DELETE FROM hashes WHERE stop > ?"), POSITION),
    st.tuples(st.just("sql"), st.sampled_from(["DELETE FROM checkpoints", "DELETE FROM chains"])),
)


def test_any_damage_is_reported_and_a_whole_copy_mends_it(tmp_path):
    accident(world := World(tmp_path / "log"))
    expected = whole(world.path)

    @given(st.lists(DAMAGE, min_size=1, max_size=5))
    def check(edits):
        (path := tmp_path / "damaged").write_bytes(world.path.read_bytes())
        for name, *arguments in edits:
            getattr(Editor(path), name)(*arguments)
        if verify_record(path).intact:
            assert whole(path) == expected
        assert merge(path, world.path).still_missing == 0
        assert whole(path) == expected
        assert verify_record(path).counts["certified"] == ACCIDENT_SIZE
        Recorder(path, world.recorder_key).close()

    check()
