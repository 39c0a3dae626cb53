"""Writes one file of each stored format into the current folder, with the product as it is now."""

import json
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from audita_cert import Agent, Operator, Record, Recorder, Secret
from audita_cert.gate import Denied, Gate, act, verify
from audita_cert.record.signing.acknowledgements import kept_line, sign_acknowledgement
from audita_cert.record.storage.open import new_storage, open_storage
from audita_cert.record.storage.vault import HEADER_BYTES, KEY_BYTES
from audita_cert.server.witness import Witness
from audita_check.encoding import b64
from audita_check.files import load_trust
from audita_dsl import compile_registry
from audita_replay.llm import CachedStack
from tests.compat.program import (
    ORIGIN,
    PIPELINE_DUTIES,
    REQUEST,
    START,
    WITNESS,
    WORLD,
    Parrot,
    audita,
    key,
    key_file,
    pipeline,
)
from tests.engine.server import postgres
from tests.support import EXAMPLES, ROOT

TYPED = {
    "cell.duty": EXAMPLES / "cell/cell.duty",
    "office.duty": EXAMPLES / "gate/office.duty",
    "fleet.duty": EXAMPLES / "fleet/fleet.duty",
    "robots.duty": EXAMPLES / "catalogue/robots.duty",
    "lockout.duty": ROOT / "dsl/audita_dsl/starters/lockout.duty",
    "events.jsonl": EXAMPLES / "cell/unexpected-startup.jsonl",
    "model.json": EXAMPLES / "models/rock-throwing.json",
    "tap.toml": EXAMPLES / "fleet/fleet.toml",
}
"""The formats that people type."""
STAFF = {"plc": "scheduler", "supervisor": "supervisor", "arm": "robot", "door": "sensor"}


class Site:
    """A new log under the test keys, on a clock that is moved by hand."""

    def __init__(self, path, duties, staff, vault=None):
        self.now, self.agents = START, {}
        with new_storage(path, ORIGIN, load_trust("site.trust"), vault):
            pass
        self.log = Recorder(path, key("recorder"), clock=self.clock, vault=vault)
        self.operator = Operator(self.log, key("operator"), clock=self.clock)
        self.operator.begin(5 * 10**9)
        revision = self.operator.revise(compile_registry(duties))
        for name, role in staff.items():
            self.operator.enroll(name, role, key(name).public)
            self.agents[name] = Agent(self.log, name, key(name), clock=self.clock)
            self.agents[name].accept(revision)

    def clock(self):
        return self.now

    def after(self, seconds, name=None):
        self.now += seconds * 10**9
        return self.agents.get(name)

    def finish(self):
        self.after(60)
        with self.log:
            return self.log.seal()


def keys():
    for name in ("recorder", "operator", "witness", "replayer"):
        key(name).save(key_file(name))
    audita("keygen new")
    Path("new").rename(key_file("keygen"))
    Path("new.pub").rename("TEST-ONLY-keygen.pub")
    recorder, operator, witness = (b64(key(name).public) for name in ("recorder", "operator", "witness"))
    Path("readers.txt").write_text(f"# Test keys.\n{operator} the operator\n")
    trust = f"trust --origin {ORIGIN} --recorder {recorder} --operator {operator}"
    audita(f"{trust} --out site.trust")
    audita(f"{trust} --witness {WITNESS}={witness} --out witnessed.trust")


def incident(path, vault=None, cell="18"):
    """The supervisor hears of an entry and sends no halt. Around that, the log has one of each sort of entry."""
    site = Site(path, Path("cell.duty").read_text(), STAFF | {"spare": "robot"}, vault)
    site.operator.rotate("spare", key("spare again").public)
    site.operator.revoke("spare")
    site.after(1, "plc").send("start", {"cell": "shredded"}, name="old")
    site.after(1, "plc").send("start", {"cell": Secret("a secret", b64(bytes(16)))}, name="secret")
    site.log.seal()
    entry = site.after(1000, "door").send("entry", {"cell": cell}, to="supervisor", name="entry")
    site.agents["supervisor"].acknowledge(entry)
    start = site.after(30, "plc").send("start", {"cell": cell}, to="arm", name="start", annotations={"why": "on time"})
    motion = site.after(1, "arm").send("motion", {"cell": cell}, cites=[start], name="motion", pins={"firmware": "2"})
    site.after(1, "door").send("injury", {"cell": cell}, cites=[motion], name="injury")
    site.after(10)
    site.log.seal()
    site.log.mark_outage()
    site.finish()
    return site


def live():
    shutil.copyfile(incident("live.record").agents["supervisor"].journal.where, "supervisor.journal")
    audita("shred live.record old")
    audita("checkpoint live.record --out live.checkpoint")
    witness = Witness(Path("witness.state"), WITNESS, key("witness"), load_trust("site.trust").recorders)
    note = Path("live.checkpoint").read_text(encoding="utf-8")
    cosigned = note + witness.add_checkpoint(f"old 0\n\n{note}".encode()).text
    witness.close()
    Path("cosigned.checkpoint").write_bytes(cosigned.encode())
    with open_storage("live.record", writable=True) as store, store.transaction():
        store.put_checkpoint(cosigned)
    with Record("live.record") as record:
        entries = [str(record.entry(record.find(name))) for name in ("start", "motion", "injury")]
        early = record.find("entry")
    notes = (sign_acknowledgement(ORIGIN, part, key("recorder")) for part in (entries[:1], entries[1:]))
    Path("live.acknowledgements").write_bytes(b"".join(map(kept_line, notes)))
    audita(f"archive live.record --to {early} --out first.archive")
    audita("archive live.record --after first.archive --out second.archive")


def encrypted():
    incident("encrypted.record", "TEST-ONLY.vault")
    with Record("encrypted.record") as record, Path("TEST-ONLY.vault").open("r+b") as vault:
        vault.truncate(HEADER_BYTES + KEY_BYTES * record.size)  # The keys that were made ahead are not in use.
    with open_storage("encrypted.record", writable=True) as store:
        store.run("DELETE FROM about WHERE key = 'vault-extent'")


def database():
    if postgres.programs() is None:
        raise SystemExit("error: freezing needs the PostgreSQL server\n help: `apt-get install postgresql`")
    cluster = postgres.Cluster()
    try:
        url = cluster.database()
        audita(f"fetch live.record --trust site.trust --out {url}")
        with open_storage(url, writable=True) as store:
            [(vault,)] = store.run("DELETE FROM about WHERE key = 'vault-path' RETURNING value")
            keys = Path(vault).read_bytes()[: HEADER_BYTES + KEY_BYTES * store.size()]
            store.run("DELETE FROM about WHERE key = 'vault-extent'")  # The keys that were made ahead are left out.
        Path("TEST-ONLY-postgresql.vault").write_bytes(keys)
        Path(vault).unlink()
        command = [postgres.programs() / "pg_dump", "--no-owner", "--no-privileges", url]
        lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines(keepends=True)
    finally:
        cluster.close()
    # The settings and the guard lines are those of one version of the server.
    kept = (line for line in lines if not line.startswith((b"--", b"SET ", b"\\restrict", b"\\unrestrict", b"\n")))
    Path("postgresql.sql").write_bytes(b"".join(kept))


def certificates():
    audita("import events.jsonl --registry cell.duty --out imported.record")
    audita("audit live.record --out attribution.cert.json")
    Path("statement.txt").write_text("I audited the record.")
    declared = f"--key {key_file('keygen')} --name Auditor --statement statement.txt"
    audita(f"bundle attribution.cert.json --trust site.trust --record live.record {declared} --out case.zip")
    Path("statement.txt").unlink()
    audita("audit live.record --standard cell.duty --out advisory.cert.json")
    audita("exonerate live.record arm --out exoneration.cert.json")
    audita("blame-shift live.record arm --out blame-shift.cert.json")
    audita("solve model.json --out model.cert.json")
    incident("fork", cell="19")
    audita("verify fork --checkpoint live.checkpoint --proof equivocation.cert.json", [1])
    Path("fork").unlink()


def gated():
    site = Site("gated.record", Path("office.duty").read_text(), {"ann": "agent", "gil": "gate", "vic": "verifier"})
    ann, gate = site.agents["ann"], Gate(site.agents["gil"], site.log.trust)
    act(ann, gate, "purchase", {"item": "paper", "cost": 60})
    with suppress(Denied):
        act(ann, gate, "purchase", {"item": "ink", "cost": 60})
    claim = ann.send("claim", {"order": "paper"})
    verify(site.agents["vic"], "delivery", [claim], "positive", 1, fields={"order": "paper"})
    site.finish()
    audita("conformance gated.record --out conformance.cert.json")


def replayed():
    audita("simulate omission --seed 1 --out simulated.record")
    audita("replay simulated.record")
    audita("audit simulated.record --out simulated.cert.json")
    for name in ("recorder", "replayer"):
        Path(f"simulated.record.{name}.key").unlink()

    site = Site("pipeline.record", PIPELINE_DUTIES, {"user": "user", "solver": "solver"})
    site.operator.enroll("replayer", "@replayer", key("replayer").public)
    run = pipeline.record(site.agents, {}, {"question": {"value": 6}}, name="run", seed=1)
    site.after(1, "user").send("complaint", cites=[run.sent["answer"]], pins=run.pins)
    site.finish()
    keys = f"--recorder-key {key_file('recorder')} --replayer-key {key_file('replayer')}"
    audita(f"replay pipeline.record --world {WORLD} {keys}")
    audita("audit pipeline.record --out pipeline.cert.json")

    with CachedStack(Parrot("4"), "calls.cache") as stack:
        stack.generate(REQUEST)


def write_all():
    for name, source in TYPED.items():
        shutil.copyfile(source, name)
    Path("registry.json").write_text(json.dumps(compile_registry(Path("robots.duty").read_text())) + "\n")
    for step in (keys, live, encrypted, database, certificates, gated, replayed):
        step()
    for journals in Path().glob("*.journals"):
        shutil.rmtree(journals)
