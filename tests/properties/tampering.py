"""Changes to certificates of every kind, and the law that none of them earns another verdict."""

import copy
import json
from contextlib import suppress
from fractions import Fraction

from audita_cert import NotProvable, Record
from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.evidence import Request
from audita_cert.common.files import certificate_text
from audita_cert.record.signing.statements import sign
from audita_cert.solver import prove_grades
from audita_check import check
from audita_check.certificates import check as checker
from audita_check.certificates.claim import claim_of
from audita_check.certificates.model import grade_model
from audita_check.encoding import b64
from audita_check.errors import InputError, Rejected
from audita_check.grades.model import owners
from audita_check.grades.model_file import read_model
from audita_check.record.merkle import leaf_hash
from tests.properties import forgery
from tests.properties.trial import assert_no_stronger, findings
from tests.world.registries import compiled

HEAD = {"format": "audita-certificate/2"}
JUNK = [
    None,
    True,
    False,
    0,
    1,
    -1,
    2**53 - 1,
    2**64,
    0.5,
    "",
    "0",
    "1",
    "1/2",
    "\ud800",
    "culpable",
    [],
    [[]],
    [0],
    {},
]
SAID = {
    "blame-shift": ("victim", "coalition", "involvement", "reference", "reference_has_harm", "shifted_by", "minimal"),
    "model": ("grades", "bounds", "tight"),
    "equivocation": ("party", "log", "key", "author", "seq"),
}


def said(verdict):
    """What a verdict concludes, without its remarks on the evidence."""
    keys = SAID.get(verdict["kind"], ("status", "principal", "ground"))
    conclusions = {key: verdict.get(key) for key in ("kind", "imported", "advisory", *keys)}
    return conclusions | (findings(verdict) if "principals" in verdict else {})


def model_certificate(rng):
    names, variables = [], []
    for n in range(rng.randint(3, 8)):
        inputs = [
            ["not", name] if rng.random() < 0.2 else name for name in rng.sample(names, min(n, rng.randint(2, 4)))
        ]
        equation = ["atleast", rng.randint(1, len(inputs)), *inputs] if n > 2 else True
        variables.append({"name": f"v{n}", "equation": equation, "owner": f"party-{rng.randrange(4)}"})
        names.append(f"v{n}")
    variables.append({"name": "harm", "equation": ["or", *names[-2:], ["and", *names[:2]]]})
    model = read_model(source := {"variables": variables, "outcome": "harm"})
    proof = prove_grades(model, list(owners(model).values()))
    return HEAD | {
        "kind": "model",
        "claim": claim_of(grade_model(source, model, proof)),
        "model": source,
        "proof": proof,
    }


def equivocation(trial, rng):
    """Seal a second history, in which the report has another name."""
    items = forgery.items_of(trial.path)
    at = trial.certificate["report"]
    statement, _, opening, *_ = items[at].submission
    author = trial.incident.world.parties[trial.incident.world.report.author]
    other = sign(json.loads(statement) | {"name": "another"}, author.key, opening)
    forgery.seal(
        [*items[:at], items[at]._replace(submission=other)],
        fork := trial.scratch(),
        trial.trust,
        trial.incident.world.key,
    )
    with Record(fork) as small, Record(trial.path) as large:
        if rng.random() < 0.5:
            sides = {"party": "author", "evidence": [record.excerpt(at, at) for record in (small, large)]}
        else:
            prefix, proof = large.sealed.tree.consistency(small.size)
            sides = {"party": "recorder", "checkpoints": [small.checkpoint, large.checkpoint]}
            sides |= {"prefix": b64(prefix), "proof": [b64(hash) for hash in proof]}
    return HEAD | {"kind": "equivocation"} | sides


def honest_certificate(trial, rng):
    found = trial.findings
    involved = [
        name for name, each in found.items() if each["finding"] == "compliant" and each["involvement"][0] != "0"
    ]
    # Few incidents shift any blame, so take most of those that do.
    if any(each["breaches"] for each in found.values()) and rng.random() < 0.8:
        for victim in involved:
            with suppress(NotProvable):
                return trial.auditor.blame_shift(victim, None).certificate
    kind = rng.choice(["attribution"] * 6 + ["exoneration"] * 2 + ["advisory", "model", "equivocation"])
    if kind == "exoneration":
        with suppress(NotProvable):
            return trial.auditor.exoneration(rng.choice(sorted(found))).certificate
    if kind == "advisory" and trial.incident.plot.faultless:
        request = Request(trial.report, standard=compiled(trial.incident.plot.registry))
        return Auditor(trial.path, request).attribution().certificate
    if kind == "equivocation" and trial.live and not trial.incident.faults("handover", "key swap", "revocation"):
        return equivocation(trial, rng)
    return model_certificate(rng) if kind == "model" else trial.certificate


def change_bytes(data, rng):
    at, length = rng.randrange(len(data)), rng.choice([1, 1, 2, 8, 200])
    return rng.choice(
        [
            data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :],
            data[:at] + bytes([rng.choice(b'0123456789"\\,:[]{} \n-e.')]) + data[at + rng.randrange(2) :],
            data[:at] + data[at + length :],
            data[: at + length] + data[at:],
            data[:at],
            data.replace(b"\n", b"\r\n"),
            data.replace(b'"kind"', b'"kind": "model", "kind"', 1),
        ]
    )


def change_structure(document, rng, within):
    """Walk down from one member, and change what is there."""
    parent, key = document, rng.choice([key for key in within if key in document])
    while isinstance(parent[key], dict | list) and parent[key] and rng.random() < 0.9:
        parent = parent[key]
        key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
    value, sibling = parent[key], rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
    way = rng.choice(["nudge"] * 4 + ["junk", "junk", "drop", "drop", "repeat", "swap"])
    if way == "drop":
        del parent[key]
    elif way == "repeat" and isinstance(parent, list):
        parent.insert(key, copy.deepcopy(value))
    elif way == "repeat":
        parent[key + "s"] = copy.deepcopy(value)
    elif way == "swap":
        parent[key], parent[sibling] = parent[sibling], value
    elif way == "nudge" and type(value) is bool:
        parent[key] = not value
    elif way == "nudge" and type(value) is int:
        parent[key] = rng.choice([value + 1, value - 1, -value, value * 2])
    elif way == "nudge" and type(value) is str and value:
        at = rng.randrange(len(value))
        words = ["compliant", "breach-only", "attribution", "exoneration", "0", "1", "1/3", value + "0"]
        parent[key] = rng.choice([value[:at] + rng.choice("019AZaz-") + value[at + 1 :], rng.choice(words)])
    else:
        parent[key] = copy.deepcopy(rng.choice(JUNK))


def cut_again(certificate, trial, rng):
    """An auditor holds the record, so it can prove the inclusion of any entries that suit it."""
    evidence, entries = certificate["evidence"], forgery.entries_of(trial.path)
    first, last = evidence["range"]
    carried = {entry.position: str(entry) for entry in entries if str(entry) in evidence["entries"]}
    others = [position for position in carried if entries[position].chain != "@governance"]
    way = rng.choice(["leave out", "leave out", "leave out old", "leave out old", "move", "move", "lose", "hide"])
    if way == "move" and rng.random() < 0.7:
        since = {entry.chain: -1 for entry in entries if rng.random() < 0.8}
        report = certificate["report"]
        with Record(trial.path) as record:
            evidence |= record.excerpt(rng.randint(first, report), rng.choice([report, last]), since=since)
        return
    if way == "move":
        first, last = rng.choice([(first + 1, last), (first, last - 1), (rng.randint(first, last), last), (0, last)])
        carried = {p: str(entries[p]) for p in range(last + 1) if p in carried or p >= first}
    elif way == "leave out old":
        old = [position for position in others if position < first]
        for position in old[: rng.randint(1, len(old) + 1)]:
            del carried[position]
    elif way == "leave out":
        del carried[rng.choice(others * 3 + list(carried))]
    elif way == "lose":
        position = rng.choice(list(carried))
        carried[position] = [position, b64(leaf_hash(carried[position].encode()))]
    else:
        evidence["fields"] = {at: opening for at, opening in evidence["fields"].items() if rng.random() < 0.8}
    heads = {entry.chain: entry.position for entry in entries[: first + 1]}
    with Record(trial.path) as record:
        proof = [b64(hash) for hash in record.sealed.tree.inclusion(sorted(carried))]
    evidence |= {"range": [first, last], "entries": list(carried.values()), "proof": proof, "heads": heads}


def claim_again(certificate, trust, prove):
    """Claim whatever the checker would derive, so that only a sound derivation stands in the forger's way."""
    if certificate["kind"] == "model":
        model = read_model(certificate["model"])
        certificate["claim"] = claim_of(grade_model(certificate["model"], model, certificate.get("proof")))
        return
    analysis = checker.analyse(certificate, trust)
    if prove and certificate["kind"] != "blame-shift":
        certificate.pop("struck", None)
        certificate["proofs"] = [{"grades": prove_grades(*problem)} for problem in analysis.problems]
        for problem, proof in zip(analysis.problems, certificate["proofs"], strict=True):
            if problem.party_groups:
                proof["by_party"] = prove_grades(problem.model, problem.party_groups, by_party=True)
    certificate["claim"] = claim_of(checker.derive(certificate, analysis))


def assert_true(verdict, honest, trial):
    """A forger that changes the claim may prove less than the truth, or another true thing, and nothing else."""
    if verdict["kind"] == "model":
        for owner, grade in honest["grades"].items():
            low, high = verdict["bounds"].get(owner) or [verdict["grades"][owner]] * 2
            assert Fraction(low) <= Fraction(grade) <= Fraction(high)
    elif verdict["kind"] == "blame-shift":
        victim = trial.findings[verdict["victim"]]
        assert victim["finding"] == "compliant"
        for truth, claimed in ((victim["involvement"], "involvement"), (honest["reference"], "reference")):
            assert Fraction(verdict[claimed][0]) <= Fraction(truth[0]) <= Fraction(verdict[claimed][1])
        assert Fraction(verdict["reference"][1]) < Fraction(verdict["involvement"][0])
    else:
        assert_no_stronger(findings(verdict), trial.findings)
    if verdict["kind"] == "exoneration":
        assert trial.findings[verdict["principal"]]["finding"] in ("compliant", "breach-only")


def accepts_no_other_verdict(trial, rng):
    original = honest_certificate(trial, rng)
    kind, data = original["kind"], certificate_text(original).encode()
    honest = trial.verdict if original is trial.certificate else check(data, trial.trust)
    ways = {"equivocation": [], "model": ["proof"] * 2}.get(kind, ["proof", "proof", "evidence", "cut", "cut", "cut"])
    way, changed = rng.choice(["bytes", "bytes", "structure", "structure", *ways]), json.loads(data)
    try:
        if way == "structure":
            change_structure(changed, rng, [*changed, *["claim", "evidence"] * 3])
        elif way == "cut":
            cut_again(changed, trial, rng)
        elif way != "bytes":
            change_structure(changed, rng, ["evidence"] if way == "evidence" else ["proof", "proofs", "switches"])
        forged = change_bytes(data, rng) if way == "bytes" else json.dumps(changed).encode()
        if forged == data or (way != "bytes" and forged == json.dumps(json.loads(data)).encode()):
            return set()
        if way in ways:
            claim_again(changed := checker.read_certificate(forged), trial.trust, prove=way != "proof")
            forged = json.dumps(changed).encode()
        verdict = check(forged, trial.trust)
    except Rejected as fault:
        assert fault.rule and fault.reason
        return {kind, way, f"rejected under {fault.rule}"}
    except InputError as error:
        assert error.help == "get a later checker"
        return {kind, way, "taken for a later format"}
    if way in ways:
        assert_true(verdict, honest, trial)
    else:
        assert said(verdict) == said(honest), forged
    return {kind, way, "accepted as before" if said(verdict) == said(honest) else "accepted as weaker"}
