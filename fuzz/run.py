"""Coverage-guided fuzzing of what the checker reads. Anything but a verdict or a clear refusal is a bug.

    pip install atheris
    python fuzz/run.py TARGET [-max_total_time=300]

`certificate`, `model` and `vectors` mutate whole certificates, `trust` a trust file, and `registry` a core registry.
Random edits never pass a signature, so `record` edits the statements of a log, and signs and seals them with its keys.
"""

import copy
import json
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

with atheris.instrument_imports(include=["audita_check"]):
    from audita_check import InputError, Rejected, check, read_trust
    from audita_check.certificates.check import adopt
    from audita_check.encoding import b64, canonical, parse
    from audita_check.output import remarks
    from audita_check.output.registry_text import registry_lines
    from audita_check.output.text import verdict_lines
    from audita_check.output.unexplained import failed_part
    from audita_check.record.entries import (
        GOVERNANCE,
        Entry,
        chain_of,
        commitment,
        heads_digest,
        signed_bytes,
        statement_id,
    )
    from audita_check.record.excerpt import open_evidence
    from audita_check.record.merkle import leaf_hash, node_hash, split
    from audita_check.registry.declarations import read_registry
    from audita_check.verdict.analysis import Analysis

from audita_cert import Record, audit, blame_shift, exonerate
from audita_cert.record.signing.keys import sign_checkpoint, trust_text
from audita_dsl import compile_registry
from tests.engine.record.forger import World, accident
from tests.support import EXAMPLES, ROOT, run

ODD = [None, True, False, 0, -1, 1, 2**53 - 1, "", "0", "-1", "1/3", "9" * 18, "@seal", "\u202e", [], {}, [[]], [None]]


def places(value):
    """Every (container, key) in a JSON value."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def mutated(seeds, data):
    """One of the seeds, with a few values replaced, moved, dropped or repeated."""
    source = atheris.FuzzedDataProvider(data)
    value = json.loads(source.PickValueInList(seeds))
    found = list(places(value))
    for _ in range(source.ConsumeIntInRange(1, 4)):
        (container, key), (other, other_key) = source.PickValueInList(found), source.PickValueInList(found)
        with suppress(LookupError):
            old, choice = container[key], source.ConsumeIntInRange(0, 5)
            if choice == 0:
                del container[key]
            elif choice == 1:
                container[key] = copy.deepcopy(source.PickValueInList(ODD))
            elif choice == 2 and isinstance(container, list):
                container.insert(key, copy.deepcopy(old))
            elif choice == 3 and type(old) is int:
                container[key] += source.ConsumeIntInRange(-3, 3)
            elif choice == 3 and type(old) is str:
                at = source.ConsumeIntInRange(0, len(old))
                container[key] = old[:at] + source.ConsumeUnicodeNoSurrogates(2) + old[at + 1 :]
            else:
                container[key] = copy.deepcopy(other[other_key])
    return value


def fuzz_certificate(seeds, trust, data):
    for candidate in (data, json.dumps(mutated(seeds, data)).encode()):
        with suppress(Rejected, InputError):  # The second is for a format of a later version.
            verdict_lines(check(candidate, trust))


def fuzz_vectors(vectors, data):
    """The valid vectors have every kind of certificate, and every optional member."""
    seed, trust = vectors[int.from_bytes(data[:2]) % len(vectors)]
    fuzz_certificate([seed], trust, data[2:])


def valid_vectors():
    folder = ROOT / "spec/vectors"
    for vector in json.loads((folder / "manifest.json").read_bytes())["vectors"]:
        if vector["expect"] == "valid":
            trust = vector["trust"] and read_trust((folder / vector["trust"]).read_bytes())
            yield (folder / vector["certificate"]).read_bytes(), trust


def fuzz_trust(text, data):
    at = data[0] * len(text) // 256 if data else 0
    with suppress(InputError):
        read_trust(text[:at] + data[1:] + text[at + len(data) - 1 :])


def analyse(evidence):
    for report in evidence.messages.values():
        for name, harm in report.revision.registry.harms.items():
            if harm.kind == report.kind:
                analysis = Analysis(evidence, report.position, name)
                json.dumps([remarks.source(analysis), remarks.missing(analysis), remarks.doubts(analysis)])
                if analysis.status == "unexplained":
                    failed_part(analysis)


def fuzz_registry(seeds, excerpt, trust, data):
    with suppress(Rejected):
        core = parse(json.dumps(mutated(seeds, data)))
        registry_lines(read_registry(core))
        adopt(evidence := open_evidence(excerpt, trust), core)
        analyse(evidence)


def root_of(leaves):
    middle = split(0, len(leaves)) if len(leaves) > 1 else 0
    return node_hash(root_of(leaves[:middle]), root_of(leaves[middle:])) if middle else leaves[0]


def fuzz_record(seed, world, data):
    with suppress(Rejected):
        analyse(resealed(mutated([seed], data), world))


def resealed(log, world):
    """A dishonest operator, recorder and authors together. Ids are mended, so that an edit reaches the rules."""
    keys = {name: agent.key for name, agent in world.agents.items()}
    entries, heads, first, renamed, fields = [], {}, None, {}, {}
    for item in log:
        with suppress(LookupError, TypeError, ValueError, AttributeError, Rejected):
            old, time, statement, opening = item
            if opening:
                statement["fields"], fields[str(len(entries))] = commitment(opening), opening
            text, chain = canonical(statement), chain_of(statement)
            for before, after in renamed.items():
                text = text.replace(before, after)
            renamed[str(old).ljust(44)] = statement_id(text)
            signature = b64(keys.get(statement.get("author"), world.operator_key).sign(signed_bytes(text)))
            after = heads | {chain: len(entries)}
            links = heads.get(GOVERNANCE), chain, heads.get(chain), heads_digest(after)
            entries.append(str(Entry(len(entries), time, *links, signature, text)))
            heads, first = after, first or after
    root = root_of([leaf_hash(entry.encode()) for entry in entries] or [bytes(32)])
    note = sign_checkpoint(world.log.origin, len(entries), root, world.recorder_key)
    excerpt = {"checkpoint": note, "range": [0, len(entries) - 1], "entries": entries, "proof": [], "offered": []}
    return open_evidence(parse(json.dumps(excerpt | {"heads": first, "fields": fields})), world.trust)


def targets(folder):
    world = World(folder / "record", grace=0)
    accident(world)
    certificates = [audit(world.path), exonerate(world.path, "amr-7"), blame_shift(world.path, "amr-7")]
    models = []
    for path in sorted((EXAMPLES / "models").glob("*.json")):
        run("audita", "solve", path, "--out", folder / "model.json")
        models.append((folder / "model.json").read_text())
    sources = [*sorted(EXAMPLES.rglob("*.duty")), *sorted((ROOT / "tests").rglob("*.duty"))]
    with Record(world.path) as record:
        whole = record.excerpt(0, record.size - 2)
        entries = [record.entry(position) for position in range(record.size - 1)]
    log = [
        [statement_id(e.statement), e.time, json.loads(e.statement), whole["fields"].get(str(e.position))]
        for e in entries
    ]
    if suspects := resealed(copy.deepcopy(log), world).suspects:
        sys.exit(f"the unedited log does not survive being sealed again, so edits would reach no rule: {suspects}")
    return {
        "certificate": partial(fuzz_certificate, list(map(json.dumps, certificates)), world.trust),
        "model": partial(fuzz_certificate, models, world.trust),
        "vectors": partial(fuzz_vectors, list(valid_vectors())),
        "trust": partial(fuzz_trust, trust_text(world.trust).encode()),
        "registry": partial(
            fuzz_registry, [json.dumps(compile_registry(p.read_text())) for p in sources], whole, world.trust
        ),
        "record": partial(fuzz_record, json.dumps(log), world),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        known = targets(Path(scratch))
    if len(sys.argv) < 2 or sys.argv[1] not in known:
        sys.exit(__doc__)
    atheris.Setup([sys.argv[0], "-len_control=0", "-max_len=64", *sys.argv[2:]], known[sys.argv[1]])
    atheris.Fuzz()
