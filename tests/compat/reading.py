"""What the product makes of each frozen file in the current folder. A result holds facts, and no wording."""

import hashlib
import json
from pathlib import Path

from audita_cert import Agent, PrivateKey, Record, Recorder
from audita_cert.client.credentials import Readers
from audita_cert.mapping.plan import Plan
from audita_cert.mapping.reading import read_mapping
from audita_cert.record.signing.keys import load_public_key
from audita_cert.server.witness import Witness
from audita_check.encoding import b64, canonical, digest
from audita_check.files import load_trust
from audita_check.record.trust import open_checkpoint
from audita_check.registry.declarations import read_registry
from audita_dsl import compile_registry
from audita_replay.llm import CachedStack
from tests.compat.program import ORIGIN, REQUEST, START, WITNESS, WORLD, Parrot, audita, audita_check, key, key_file

READINGS = {}
"""By the name of a result, the function that gives it. Each may change the files."""


def reads(*names):
    def declare(function):
        READINGS.update({f"{function.__name__} {name}": (function, name) for name in names})
        return function

    return declare


def result(name):
    function, file = READINGS[name]
    return json.loads(json.dumps(function(file)))


def _claim(path):
    return json.loads(Path(path).read_bytes())["claim"]


def _verified(arguments):
    found = audita(f"verify {arguments}", (0, 1))  # A shredded message counts as missing.
    return {member: found[member] for member in ("intact", "log", "size", "cosigners", "counts")}


def contents(location, trust="site.trust", vault=None):
    """Every entry, field and annotation of a record."""
    with Record(location, load_trust(trust), vault=vault) as record:
        rows = [[str(record.entry(at)), record.fields(at), record.annotations(at)] for at in range(record.size)]
    counts = {"fields": sum(len(row[1]) for row in rows), "annotations": sum(len(row[2]) for row in rows)}
    return counts | {"entries": len(rows), "digest": digest(canonical(rows))}


def trust_of(path):
    own = f"{path.split('.')[0]}.record.trust"
    return own if Path(own).exists() else "site.trust"


@reads("live.record", "imported.record", "gated.record", "simulated.record", "pipeline.record")
def record(path):
    return {"verified": _verified(f"{path} --trust {trust_of(path)}"), "contents": contents(path, trust_of(path))}


@reads("live.record", "imported.record", "simulated.record", "pipeline.record")
def audit(path):
    audita(f"audit {path} --out new.json")
    audita_check(f"new.json --trust {trust_of(path)}")
    return _claim("new.json")


@reads("gated.record")
def conformance(path):
    audita(f"conformance {path} --out new.json")
    return _claim("new.json")


@reads("live.record")
def go_on(path, vault=None):
    """A recorder and an author take the log up where it ended."""

    def clock():
        return START + 2000 * 10**9

    with Recorder(path, PrivateKey.load(key_file("recorder")), clock=clock, vault=vault) as log:
        Agent(log, "plc", key("plc"), clock=clock).send("start", {"cell": "20"}, name="later")
        log.seal()
    with Record(path, vault=vault) as opened:
        fields = opened.fields(opened.find("later"))
    return {"fields": fields, "verified": _verified(f"{path} --vault {vault}" if vault else path)}


@reads("TEST-ONLY.vault")
def vault(path):
    return {"contents": contents("encrypted.record", vault=path), "goes on": go_on("encrypted.record", path)}


@reads("supervisor.journal")
def journal(path):
    found = audita(f"answer live.record {path} --recorder-key {key_file('recorder')}")
    return {member: found[member] for member in ("author", "already_recorded", "refused")}


@reads("case.zip")
def case(path):
    return audita_check(f"{path} --trust site.trust")["case"]


@reads("first.archive")
def archives(first):
    for archive in (first, "second.archive"):
        audita(f"fetch {archive} --trust site.trust --out restored.record")
    return contents("restored.record")


@reads("live.acknowledgements")
def acknowledgements(path):
    return _verified(f"live.record --trust witnessed.trust --acknowledgements {path} --checkpoint cosigned.checkpoint")


@reads("live.checkpoint", "cosigned.checkpoint")
def checkpoint(path):
    opened = open_checkpoint(Path(path).read_text(encoding="utf-8"), load_trust("witnessed.trust"), witnessed=False)
    return [opened.origin, opened.size, b64(opened.root), [witness.name for witness in opened.cosigned]]


@reads("site.trust", "witnessed.trust")
def trust(path):
    keys = load_trust(path)
    return [*([str(each) for each in part] for part in (keys.recorders, keys.operators, keys.witnesses)), keys.quorum]


@reads(key_file("keygen"))
def private_key(path):
    loaded = PrivateKey.load(path)
    return {"public": b64(loaded.public), "signature": b64(loaded.sign(b"frozen"))}


@reads("TEST-ONLY-keygen.pub")
def public_key(path):
    return b64(load_public_key(path))


@reads("readers.txt")
def readers(path):
    return {name: key(name).public in Readers(Path(path)) for name in ("operator", "recorder")}


@reads("witness.state")
def witness(path):
    """It still holds what it cosigned, and refuses to start again from nothing."""
    opened = Witness(Path(path), WITNESS, PrivateKey.load(key_file("witness")), load_trust("site.trust").recorders)
    try:
        again = opened.add_checkpoint(b"old 0\n\n" + Path("live.checkpoint").read_bytes())
        return {"latest": opened.latest(hashlib.sha256(ORIGIN.encode()).hexdigest()), "from nothing": again}
    finally:
        opened.close()


@reads("cell.duty", "office.duty", "fleet.duty", "robots.duty", "lockout.duty")
def duties(path):
    """Another core registry from the same source would be another revision, which every party must accept anew."""
    return digest(canonical(compile_registry(Path(path).read_text(encoding="utf-8"), path)))


@reads("registry.json")
def registry(path):
    opened = read_registry(json.loads(Path(path).read_bytes()))
    return {
        "kinds": sorted(opened.kinds),
        "duties": [duty.name for duty in opened.duties],
        "reads": sorted(opened.reads),
    }


@reads("events.jsonl")
def events(path):
    audita(f"import {path} --registry cell.duty --out again.record")
    with Record("again.record") as opened:
        fields = [fields for position in range(opened.size) if (fields := opened.fields(position))]
    return {"fields": fields, "claim": audit("again.record")}


@reads("model.json")
def model(path):
    audita(f"solve {path} --out new.json")
    return _claim("new.json")


@reads("tap.toml")
def tap(path):
    mapping = read_mapping(Path(path))
    Plan(mapping, read_registry(compile_registry(Path("fleet.duty").read_text(encoding="utf-8"))))
    keys = "topic", "author", "kind", "fields", "to", "key", "cites", "acknowledges", "time", "when"
    routes = [{key: getattr(route, key) for key in keys} for route in mapping.routes]
    return {"principals": mapping.principals, "routes": routes}


KINDS = ("attribution", "advisory", "exoneration", "blame-shift", "conformance", "equivocation", "model")


def _in_todays_format(path):
    """The certificate, reissued if it has to be. False if it cannot be."""
    old = json.loads(Path(path).read_bytes())
    if old["format"] != "audita-certificate/1" or old["kind"] in ("model", "equivocation"):
        return path
    return audita(f"reissue {path} --trust {trust_of(path)} --out new.json", (0, 1)).get("valid", False) and "new.json"


@reads(*(f"{name}.cert.json" for name in (*KINDS, "simulated", "pipeline")))
def certificate(path):
    """A valid certificate's claim is exact, so its kind and what is not claimed are all that is left to compare."""
    if not (current := _in_todays_format(path)):
        return {"valid": False, "kind": None, "imported": None, "replay": None, "plans": []}
    verdict = audita_check(f"{current} --trust {trust_of(path)}")
    facts = {
        member: verdict[member] for member in ("valid", "kind", "imported", "replay", "party") if member in verdict
    }
    return facts | {"plans": [plan["outcome"] for plan in verdict.get("plans", ())]}


@reads("simulated.cert.json", "pipeline.cert.json")
def replays(path):
    """Each sealed plan still runs, and gives the trace that was sealed."""
    world = f"--world {WORLD}" if path.startswith("pipeline") else ""
    causes = audita(f"replay {_in_todays_format(path)} --trust {trust_of(path)} {world}")["causes"]
    return [{member: cause[member] for member in ("outcome", "result", "reproduced")} for cause in causes]


@reads("calls.cache")
def cache(path):
    with CachedStack(Parrot("not from the cache"), path) as stack:
        reply = stack.generate(REQUEST)
        return {"made": stack.made, "text": reply.text, "tokens": reply.token_ids, "pins": dict(reply.pins)}
