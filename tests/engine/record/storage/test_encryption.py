"""Shredding on a real PostgreSQL server, whose statistics, files and log are searched, and the vault that it takes."""

import json
import secrets
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from audita_cert import Agent, InputError, PrivateKey, Record, Recorder
from audita_cert.record.copies.replica import Replica
from audita_cert.record.copies.sources import StoredSource
from audita_cert.record.signing.keys import trust_text
from audita_cert.record.storage import plaintext, vault
from audita_cert.record.storage.open import open_storage
from audita_cert.server.setup import prepare
from tests.compat.changes import CHANGES, changed
from tests.compat.freeze import generations, thawed
from tests.compat.program import key_file
from tests.compat.reading import contents, go_on
from tests.engine.record.forger import World, accident
from tests.engine.server import postgres
from tests.engine.server.rig import Rig

psycopg = pytest.importorskip("psycopg")
pytestmark = pytest.mark.system
EVERYWHERE = {"pg_stats", "files", "log"}


def sql(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def places(cluster, url, needles):
    """Where the server holds any of these."""
    sql(url, "CHECKPOINT")
    [(oid,)] = sql(url, "SELECT oid FROM pg_database WHERE datname = current_database()")
    data = cluster.folder / "data"
    haystacks = {
        "pg_stats": [repr(sql(url, "SELECT CAST(s AS TEXT) FROM pg_stats s WHERE schemaname = 'public'")).encode()],
        "files": map(Path.read_bytes, (data / "base" / str(oid)).iterdir()),
        "log": map(Path.read_bytes, [*(data / "pg_wal").glob("0*"), cluster.folder / "server.log"]),
    }
    return {place for place, texts in haystacks.items() if any(each in text for text in texts for each in needles)}


def send_private(send):
    """Two messages: one that fits in the statistics, and one that goes to TOAST. Gives their values and notes."""
    needles = []
    for name, filler in (("short", 0), ("long", 20_000)):
        value, note = secrets.token_hex(8), secrets.token_hex(8)
        send(name, value + secrets.token_hex(filler), {"why": note + secrets.token_hex(filler)})
        needles += [value.encode(), note.encode()]
    send("kept", "A", {"why": "kept"})
    return needles


def private_world(location):
    world = World(location)

    def send(name, zone, annotations):
        world["supervisor"].send("halt", {"zone": zone}, name=name, annotations=annotations)

    needles = send_private(send)
    world.log.seal()
    world.log.close()
    return world, needles + salts(location)


def salts(location):
    with Record(location) as record:
        openings = [record.sealed.store.opening(record.find(name)) for name in ("short", "long")]
    return [json.loads(opening)["zone"][0].encode() for opening in openings]


def shred(audita, url, *more):
    """Both private messages. Gives what is said to remain."""
    for name in ("short", "long"):
        status, out, err = audita("shred", url, name, "--json", *more)
        assert status == (0 if json.loads(out)["destroyed"] else 1), err
    return json.loads(out)["remains"]


def vault_of(url):
    return Path(sql(url, "SELECT value FROM about WHERE key = 'vault-path'")[0][0])


def kept(location):
    with Record(location) as record:
        return record.fields(at := record.find("kept"))["zone"], record.annotations(at)["why"]


def test_by_default_a_shredded_value_is_nowhere_on_the_server(cluster, audita, tmp_path):
    with Rig(tmp_path, location=(url := cluster.database())) as rig:
        rig.start("--seal-every", 3600)
        planner = rig.join("planner", "planner", rig.serve("--seal-every", 3600))  # Through a second recorder.
        needles = send_private(
            lambda name, zone, notes: planner.send("drive", {"zone": zone, "speed": 1}, name=name, annotations=notes)
        )
        rig.reader.seal()
        needles += salts(url)
        sql(url, "ANALYZE")
        assert audita("shred", url, "short").status == audita("shred", url, "long").status == 0
        assert places(cluster, url, needles) == set()
        assert not any(needle in repr(rig.reader.entries(0, 99)).encode() for needle in needles)
    assert list(tmp_path.glob("*.vault")) == [vault_of(url)]
    assert kept(url) == ("A", "kept")


@pytest.mark.parametrize("made_by", ["Recorder.create", "fetch"])
def test_no_key_outlives_shredding_so_a_backup_is_shredded_too(cluster, audita, tmp_path, made_by):
    url, restored = cluster.database(), cluster.database()
    world, needles = private_world(tmp_path / "source" if made_by == "fetch" else url)
    if made_by == "fetch":
        world.log.write_trust("trust")
        assert audita("fetch", "source", "--out", url, "--trust", "trust").status == 0
    dump = subprocess.run([postgres.programs() / "pg_dump", url], check=True, capture_output=True).stdout
    before = vault_of(url).read_bytes()
    sql(url, "ANALYZE")
    assert shred(audita, url) == []
    after = vault_of(url).read_bytes()
    keys = [before[at : at + 32] for at in range(64, len(before), 32) if before[at : at + 32] != after[at : at + 32]]
    assert (len(keys), any(key in after for key in keys)) == (2, False)
    assert places(cluster, url, needles + keys) == set()
    subprocess.run([postgres.programs() / "psql", "--no-psqlrc", restored], input=dump, check=True, capture_output=True)
    assert audita("log", restored).out.count("(fields shredded)") == 2
    assert kept(restored) == ("A", "kept")


def test_readers_find_the_vault_or_say_what_they_lack_and_a_lost_one_is_made_good(cluster, audita, tmp_path):
    url, new = cluster.database(), cluster.database()
    accident(world := World(url))
    world.log.write_trust("trust")
    world.log.close()
    readers = [("verify", url), ("log", url), ("audit", url, "--out", "certificate")]
    readers.append(("fetch", url, "--trust", "trust", "--out", "mirror"))
    assert [audita(*line).status for line in readers] == [0] * 4
    moved = shutil.move(vault_of(url), tmp_path / "moved")
    for line in (*readers[:3], ("fetch", url, "--trust", "trust", "--out", "other"), ("shred", url, "drive")):
        status, _, err = audita(*line)
        assert (status, f'is not at "{vault_of(url)}"' in err) == (2, True), line
    with pytest.raises(InputError, match="is not at"):
        Recorder(url, world.recorder_key)
    Recorder(url, world.recorder_key, vault=moved).close()
    assert audita("verify", url).status == 0
    moved.unlink()
    assert audita("fetch", url, "--trust", "trust", "--out", new, "--without-fields", "--unwitnessed").status == 0
    assert audita("merge", new, "mirror").status == audita("verify", new).status == 0
    Recorder(new, world.recorder_key).close()


def test_a_copy_of_the_vault_that_fell_behind_neither_writes_nor_shreds(cluster, audita, tmp_path, monkeypatch):
    monkeypatch.setattr(vault, "KEYS_AHEAD", 2)
    world = World(url := cluster.database())
    world["supervisor"].send("halt", {"zone": "A"})
    copy = shutil.copy(vault_of(url), tmp_path / "copy")
    for number in range(4):
        world["supervisor"].send("halt", {"zone": "A"}, name=f"late-{number}")
    world.log.seal()
    for grown_apart in (b"", secrets.token_bytes(3200)):
        copy.write_bytes(copy.read_bytes() + grown_apart)
        with pytest.raises(InputError, match="lacks keys"):
            Recorder(url, world.recorder_key, vault=copy)
        assert "lacks keys" in audita("shred", url, "late-3", "--vault", copy).err
    sql(url, "DELETE FROM about WHERE key = 'vault-extent'")  # As 0.1.0 left it.
    assert "lacks keys" in audita("shred", url, "late-3", "--vault", copy).err
    assert audita("verify", url).status == 0
    vault_of(url).unlink()
    with pytest.raises(InputError, match="cannot use the vault"):
        world["supervisor"].send("halt", {"zone": "A"})
    world.log.close()


def test_no_vault_is_made_where_it_would_not_last(cluster):
    url, key = cluster.database(), PrivateKey()
    key._file = Path("/run/secrets/recorder.key")
    with pytest.raises(InputError, match="lost at a restart"):
        Recorder.create(url, "log", key, PrivateKey())
    assert sql(url, "SELECT to_regclass('about')") == [(None,)]


@pytest.fixture
def unencrypted(cluster, tmp_path):
    """A database as 0.1.0 wrote it, and what is private in it. The search does find that."""
    from audita_cert.record.storage.postgres import PostgresStore

    url, (world, needles) = cluster.database(), private_world(tmp_path / "source")
    with PostgresStore(url, writable=True) as store, store.creating(), open_storage(world.path) as file:
        store.set_about("origin", world.log.origin)
        store.set_about("trust", trust_text(world.trust))
        Replica(store, world.trust).advance(StoredSource(file, world.trust), next(file.checkpoints()))
    sql(url, "ANALYZE")
    assert places(cluster, url, needles) == EVERYWHERE
    assert all(places(cluster, url, [needle]) >= {"files"} for needle in needles)
    return url, world, needles


def start(url, key):
    prepare(url, key, None, 0, new=False, vault=None)


@pytest.mark.parametrize("migrated", [False, True])
def test_what_was_once_plain_is_not_said_to_be_destroyed(cluster, unencrypted, audita, migrated):
    url, world, needles = unencrypted
    if migrated:
        start(url, world.recorder_key)
        assert places(cluster, url, needles) == {"log"}
    assert shred(audita, url) == list(plaintext.BEYOND_REACH)
    sql(url, "ANALYZE")
    assert places(cluster, url, needles) == {"log"}
    status, out, _ = audita("shred", url, "short")
    assert (status, out.startswith("NOT DESTROYED"), "write-ahead log" in out) == (1, True, True)
    assert kept(url) == ("A", "kept")


def test_the_way_out_that_shred_gives_leaves_nothing(unencrypted, audita):
    url, world, needles = unencrypted
    shred(audita, url)
    world.log.write_trust("trust")
    other = postgres.Cluster()
    try:
        new = other.database()
        assert audita("fetch", url, "--out", new, "--trust", "trust", "--unwitnessed").status == 0
        start(new, world.recorder_key)
        assert (places(other, new, needles), shred(audita, new), kept(new)) == (set(), [], ("A", "kept"))
    finally:
        other.close()


def test_new_messages_in_an_earlier_database_are_destroyed(cluster, unencrypted, audita):
    url, world, _ = unencrypted
    with Record(url) as reader, Recorder(url, world.recorder_key, clock=world.clock) as log:
        agent = Agent(log, "supervisor", world["supervisor"].key, clock=world.clock)
        agent.send("halt", {"zone": (zone := secrets.token_hex(8))}, name="new")
        log.seal()
        start(url, world.recorder_key)
        assert reader.fields(reader.find("kept")) == {"zone": "A"}  # It was opened before there was a vault.
    assert (audita("shred", url, "new").status, places(cluster, url, [zone.encode()])) == (0, set())


def test_files_that_an_open_transaction_keeps_are_named_until_they_are_clear(cluster, unencrypted, audita, monkeypatch):
    monkeypatch.setattr(plaintext, "PAUSE_SECONDS", 0)
    url, world, needles = unencrypted
    with psycopg.connect(url, autocommit=True) as reader:
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        start(url, world.recorder_key)
        remains = " ".join(shred(audita, url))
        assert all(place in remains for place in ("table openings", "table annotations", "pg_statistic"))
        assert "files" in places(cluster, url, needles)
    assert shred(audita, url) == list(plaintext.BEYOND_REACH)
    assert places(cluster, url, needles) == {"log"}


def test_files_that_the_user_may_not_rewrite_are_named(cluster, unencrypted, audita):
    url, _, needles = unencrypted
    sql(url, "CREATE ROLE clerk LOGIN PASSWORD 'clerk'; GRANT ALL ON ALL TABLES IN SCHEMA public TO clerk")
    remains = " ".join(shred(audita, f"{url}?user=clerk&password=clerk"))
    assert all(place in remains for place in ("table openings", "table annotations", "pg_stats"))
    assert places(cluster, url, needles) == EVERYWHERE


def test_the_frozen_database_is_whole_wherever_its_migration_is_cut_short(cluster, monkeypatch):
    """The connection is lost before each statement that changes something, one after another."""
    from audita_cert.record.storage.postgres import PostgresStore

    left = None

    def cutting(real):
        def run(store, statement, *values):
            nonlocal left
            if left is not None and not statement.startswith(("SELECT", "BEGIN", "SET", "ROLLBACK")):
                left -= 1
                if left < 0:
                    store._db.close()
                    raise KeyboardInterrupt
            return real(store, statement, *values)

        return run

    for method in ("run", "run_many"):
        monkeypatch.setattr(PostgresStore, method, cutting(getattr(PostgresStore, method)))
    monkeypatch.setattr(plaintext, "PAGE_ROWS", 3)
    psql = [postgres.programs() / "psql", "--set=ON_ERROR_STOP=1", "--no-psqlrc", url := cluster.database()]
    with thawed(generations()[0]):
        whole, key = json.loads(Path("results.json").read_bytes()), PrivateKey.load(key_file("recorder"))
        for steps in range(100):
            sql(url, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
            subprocess.run([*psql, "--file=postgresql.sql"], check=True, capture_output=True)
            left = steps
            with suppress(KeyboardInterrupt, InputError):
                start(url, key)
            finished, left = left >= 0, None
            assert contents(url) == whole["record live.record"]["contents"]
            start(url, key)
            assert contents(url) == whole["record live.record"]["contents"]
            stored = sql(url, "SELECT opening FROM openings UNION ALL SELECT annotations FROM annotations")
            assert [text.startswith("audita-encrypted/1 ") for (text,) in stored] == [True] * 6
            if finished:
                break
        assert (finished, steps > 15) == (True, True)
        assert go_on(url) == changed(whole["go_on live.record"], CHANGES["generation-1"]["go_on live.record"])
