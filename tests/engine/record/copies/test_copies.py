"""Fetching, mirroring and archiving a log, and fields that are encrypted at rest."""

import gzip
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from audita_cert import Agent, InputError, Operator, PrivateKey, Record, Recorder
from audita_cert.record.signing.protocol import Submission
from audita_cert.record.storage.open import new_storage, open_storage
from audita_cert.record.verify.run import verify_record
from audita_check.cli import main as check
from audita_check.encoding import SECOND, b64
from tests.engine.record.forger import Editor, World, altered, warehouse
from tests.engine.server.rig import DRIVE, PATIENCE, Rig
from tests.engine.server.test_running import until
from tests.support import run

HALT = {"zone": "A"}


@pytest.fixture
def world(tmp_path):
    world = World(tmp_path / "log.record")
    world.trust_file, world.copy = tmp_path / "trust", tmp_path / "copy.record"
    world.log.write_trust(world.trust_file)
    with world.log:
        yield world


def epoch(world, count=3):
    with world.log.batch():
        for _ in range(count):
            world.clock.advance(1)
            halt = world["supervisor"].send("halt", HALT, to="amr-7", annotations={"why": "a person"})
            world["amr-7"].send("stopped", HALT, cites=[halt])
        return int(world.log.seal().split("\n")[1])


@pytest.fixture
def fetch(world, audita):
    return lambda source, *more: audita("fetch", source, "--out", world.copy, "--trust", world.trust_file, *more)


def rows(location, **options):
    with open_storage(location, **options) as store:
        return store.rows(0, store.size())


def test_a_copy_grows_and_stops_at_the_checkpoint(world, fetch):
    for _ in range(3):
        size = epoch(world)
        world["supervisor"].send("halt", HALT)
        assert fetch(world.path)[0] == 0
        assert rows(world.copy) == rows(world.path)[:size]
        assert verify_record(world.copy, world.trust).intact
    assert "Copied 0 entries" in fetch(world.path)[1]


@pytest.mark.parametrize("ahead", [0, 1, 9], ids=["shorter", "as long", "longer"])
@pytest.mark.parametrize("archived", [False, True], ids=["record", "archive"])
def test_a_second_history_gets_a_proof_and_changes_nothing(world, fetch, audita, ahead, archived):
    epoch(world)
    other = shutil.copy(world.path, world.path.with_name("other.record"))
    for _ in range(2):
        world.log.seal()
    fetch(world.path)
    before = world.copy.read_bytes()
    with Recorder(other, world.recorder_key) as rival:
        for _ in range(ahead + 1):
            rival.seal()
    if archived:
        audita("archive", other, "--out", other := other.with_name("other.archive"))
    status, out, _ = fetch(other, "--json")
    assert (status, world.copy.read_bytes()) == (1, before)
    assert check([*json.loads(out)["proofs"], "--trust", str(world.trust_file)]) == 0


def test_the_recorders_faults_are_named_and_what_it_sealed_is_kept(world, fetch):
    epoch(world)
    fetch(world.path)
    forger, supervisor = world.forger(), world["supervisor"]
    signed = [supervisor.sign_message("halt", HALT).submissions[0] for _ in range(5)]
    expected = [
        (forger.append(signed[0], link=None), 'link does not name the latest "halt"'),
        (forger.append(signed[1], heads=b64(bytes(32))), "digest of the latest entry"),
        (forger.append(signed[2], time=world.clock() - 1), "clock runs backwards"),
        (forger.append(altered(signed[3], PrivateKey())), "not signed by the key"),
        (forger.append(signed[4], format="audita-entry/1"), "an earlier format than its own"),
        (forger.append(Submission("{", "x")), "not JSON"),
    ]
    forger.seal()
    status, out, _ = fetch(world.path, "--json")
    faults = json.loads(out)["faults"]
    assert (status, [fault["position"] for fault in faults]) == (1, [entry.position for entry, _ in expected])
    assert all(reason in fault["reason"] for fault, (_, reason) in zip(faults, expected, strict=True))
    assert [row.entry for row in rows(world.copy)] == [row.entry for row in rows(world.path)]


def test_a_source_that_does_not_match_its_checkpoint_leaves_nothing(world, fetch):
    size = epoch(world)
    Editor(world.path).overwrite(size - 2, "junk")
    status, _, err = fetch(world.path)
    assert (status, "not those that its checkpoint seals" in err, world.copy.exists()) == (2, True, False)


def test_altered_fields_are_left_out(world, fetch):
    position = epoch(world) - 2
    with open_storage(world.path, writable=True) as store:
        store.put_opening(position, {"zone": [b64(bytes(16)), "B"]})
    status, out, _ = fetch(world.path)
    assert (status, "1 message(s) came with other fields" in out, rows(world.copy)[position].opening) == (1, True, None)


def test_damage_is_found_and_mended_in_each_kind_of_storage(world, location, audita):
    size = epoch(world)
    assert audita("fetch", world.path, "--out", location, "--trust", world.trust_file)[0] == 0
    with open_storage(location, writable=True) as store:
        store.run("UPDATE entries SET entry = ? WHERE position = ?", store.entry(size - 3), size - 2)
        store.run("DELETE FROM entries WHERE position = ?", size - 4)
    assert [(each.position, each.span) for each in verify_record(location).findings["missing"]] == [
        (size - 4, 1),
        (size - 2, 1),
    ]
    epoch(world)
    assert audita("merge", location, world.path)[0] == 0
    assert [row[:2] for row in rows(location)] == [row[:2] for row in rows(world.path)]
    with Recorder(location, world.recorder_key, clock=world.clock) as log:
        Agent(log, "supervisor", world["supervisor"].key, clock=world.clock).send("halt", HALT)
        log.seal()
    assert verify_record(location).intact


def archives(world, audita, count=3):
    paths = [world.path.with_name(f"{number}.archive") for number in range(count)]
    sizes = [epoch(world, number + 1) for number in range(count)]
    for number, (path, size) in enumerate(zip(paths, sizes, strict=True)):
        after = ("--after", paths[number - 1]) if number else ()
        assert audita("archive", world.path, "--out", path, "--to", size, *after)[0] == 0
    return paths, sizes


def test_archives_verify_alone_and_restore_the_record(world, audita, fetch):
    paths, sizes = archives(world, audita)
    for path, first, size in zip(paths, [0, *sizes], sizes, strict=False):
        status, out, _ = audita("verify", path, "--trust", world.trust_file)
        assert (status, out) == (0, f"INTACT: the archive holds entries {first} to {size - 1}.\n")
    assert "earlier archives" in fetch(paths[1])[2]
    assert [fetch(path)[0] for path in (paths[0], paths[2], paths[1], paths[2], paths[0])] == [0, 2, 0, 0, 0]
    assert rows(world.copy) == rows(world.path)
    assert verify_record(world.copy, world.trust).intact
    assert "no checkpoint lies beyond" in audita("archive", world.path, "--out", "x", "--after", paths[2])[2]


def test_no_change_to_an_archive_verifies(world, audita):
    (_, path), _ = archives(world, audita, 2)
    whole = path.read_bytes()
    header, *lines = map(json.loads, gzip.decompress(whole).splitlines())
    changes = [[header, *lines[:-1]], [header, *lines, lines[-1]], [header, *lines[::-1]], [header], []]
    for place, values in enumerate(
        [(lines[0][0].replace("halt", "hold"), 1), (lines[0][1].replace('"A"', '"B"'), None)]
    ):
        changes += [[header, [*lines[0][:place], value, *lines[0][place + 1 :]], *lines[1:]] for value in values]
    for key in ("checkpoint", "previous", "frontier", "earlier", "proof", "heads"):
        cut = header[key][1:] if key != "heads" else header[key] | {"halt": 0}
        changes += [[header | {key: value}, *lines] for value in (cut, None, [], [1], {}, header["checkpoint"][:-1])]
    with Record(world.path) as record:  # One governance entry is hidden, with a true proof of the others.
        kept = [text for text in header["earlier"] if text.split()[1] != "3"]
        before = record.sealed.tree.consistency(size := int(header["previous"].split("\n")[1]))[0]
        tree = type(record.sealed.tree)(size, before, record.sealed.store.hash)
        proof = tree.inclusion(int(text.split()[1]) for text in kept)
        changes.append([header | {"earlier": kept, "proof": list(map(b64, proof))}, *lines])
    files = [gzip.compress("".join(f"{json.dumps(line)}\n" for line in change).encode()) for change in changes]
    for data in (*files, whole[:-3], whole[:200], whole[:99] + b"?" + whole[100:]):
        path.write_bytes(data)
        status, out, _ = audita("verify", path, "--trust", world.trust_file)
        assert (status, out[:10]) == (1, "NOT INTACT"), data


def test_destroying_a_key_shreds_every_copy_of_the_ciphertext(tmp_path, location, world, audita, fetch):
    vault, origin = tmp_path / "vault", world.log.origin
    with new_storage(location, origin, world.trust, vault):
        assert vault.stat().st_mode & 0o077 == 0
    with pytest.raises(InputError, match="encrypted"):
        Recorder(location, world.recorder_key)
    with Recorder(location, world.recorder_key, vault=vault) as log:
        (operator := Operator(log, world.operator_key)).begin(SECOND)
        revision = operator.revise(warehouse())
        operator.enroll("s", "supervisor", (key := PrivateKey()).public)
        (agent := Agent(log, "s", key)).accept(revision)
        for name in ("gone", "kept"):
            agent.send("halt", {"zone": f"private-{name}"}, name=name, annotations={"why": "private too"})
        log.seal()
    archive = tmp_path / "archive"
    assert audita("archive", location, "--out", archive)[0] == 0
    with open_storage(location) as store:
        assert "private" not in repr(store.rows(0, 99, decrypt=False)) + gzip.decompress(archive.read_bytes()).decode()
    assert "private too" in audita("log", location, "--vault", vault)[1]
    assert "2 message(s) have encrypted fields" in audita("verify", archive, "--trust", world.trust_file)[1]
    for arguments in (("verify", location), ("shred", location, "gone")):
        assert "are encrypted" in audita(*arguments)[2]
    assert all("are encrypted" in fetch(source)[2] for source in (location, archive))
    assert audita("verify", location, "--vault", vault)[0] == 0

    fetch(location, "--vault", vault)
    assert audita("shred", location, "gone", "--vault", vault)[0] == 0
    with open_storage(location, writable=True) as store:  # As in a backup from before either message's fields.
        store.run("DELETE FROM openings")
        store.run("DELETE FROM shredded")
    merged = json.loads(audita("merge", location, world.copy, "--vault", vault, "--json")[1])
    assert (merged["fields"], merged["left_shredded"]) == (1, 1)
    world.copy.unlink()
    for source in (location, archive):
        assert fetch(source, "--vault", vault)[0] == 0
        with Record(world.copy) as record:
            assert [record.fields(record.find(name)) for name in ("gone", "kept")] == [{}, {"zone": "private-kept"}]
            assert record.annotations(record.find("gone")) == {}
        world.copy.unlink()
    assert "2 message(s) lack" in fetch(location, "--without-fields")[1]
    with new_storage(tmp_path / "other", origin, world.trust, tmp_path / "other.vault"):
        assert "another record" in audita("verify", location, "--vault", tmp_path / "other.vault")[2]


@pytest.mark.system
def test_a_mirror_follows_a_recorder_and_proves_its_fork(tmp_path):
    with Rig(tmp_path) as rig:
        planner = rig.start("--seal-every", 0.2).join("planner", "planner")
        rig.server.stop()
        backup, copy = shutil.copy(rig.location, tmp_path / "backup"), tmp_path / "mirror.record"
        rig.restart("--seal-every", 0.2)
        command = [Path(sys.executable).with_name("audita"), "mirror", rig.server.url, "--out", copy, "--every", "0.1"]
        command += ["--key", tmp_path / "reader.key", "--trust", rig.trust_file]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as mirror:
            try:
                assert mirror.stdout.readline().startswith("Mirrored")
                planner.send("drive", DRIVE, name="denied")
                until(lambda: any('"denied"' in row.entry for row in rows(copy)))
                rig.server.kill()
                rig.restart(location=backup)
                out, _ = mirror.communicate(timeout=PATIENCE)
            finally:
                mirror.kill()
        assert (mirror.returncode, "FORK" in out) == (1, True)
        assert run("audita-check", f"{copy}.fork.json", "--trust", rig.trust_file).returncode == 0
        assert verify_record(copy, rig.trust).intact
