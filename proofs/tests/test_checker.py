"""The verified checker and the Python one accept the same files."""

import copy
import json
import os
import random
import subprocess
from collections import Counter
from contextlib import suppress
from itertools import pairwise

import pytest

from audita_cert.solver import prove_grades
from audita_check import check
from audita_check.certificates.check import CERTIFICATE_FORMAT, FIRST_FORMAT
from audita_check.certificates.claim import claim_of
from audita_check.certificates.model import grade_model
from audita_check.encoding import canonical, digest, parse
from audita_check.errors import Rejected
from audita_check.grades.check import check_grades
from audita_check.grades.model import owners
from audita_check.grades.model_file import read_model
from audita_check.grades.theory import SHAPES
from audita_check.output.export import problem_file
from bench.families import FAMILIES
from tests.engine.solver.generate import random_groups, random_model, to_product
from tests.support import EXAMPLES, run, third_party

from .conftest import PROGRAM
from .forgeries import accuse, edit, overstep, spoil_text, wander

MODELS = max(int(os.environ.get("AUDITA_CASES", "120")), 120)
EDITS = 24
VALID, INVALID, OTHER_BOUNDS = "valid", "invalid", "other bounds"


@pytest.fixture
def verified(second_checker):
    """What the compiled checker says of each document, or of each file's bytes."""

    def answer(found):
        return VALID if found["valid"] else OTHER_BOUNDS if found["reason"].endswith("other bounds") else INVALID

    return lambda documents: [*map(answer, second_checker(documents))]


def differences(found, expected):
    """By number, which is the name of the file in the test's folder."""
    return {number: pair for number, pair in enumerate(zip(found, expected, strict=True)) if pair[0] != pair[1]}


def certify(source, proof=None, format=CERTIFICATE_FORMAT, **limits):
    model = read_model(source)
    proof = proof or prove_grades(model, list(owners(model).values()), **limits)
    claim = claim_of(grade_model(source, model, proof))
    return {"format": format, "kind": "model", "claim": claim, "model": source, "proof": proof}


def accepts(data):
    try:
        return check(data)["valid"]
    except Rejected:
        return False


@pytest.mark.parametrize("format", [FIRST_FORMAT, CERTIFICATE_FORMAT])
def test_the_example_models_and_the_benchmark_families(verified, format):
    sources = [parse(path.read_bytes()) for path in sorted(EXAMPLES.glob("models/*.json"))]
    sources += [family(200)[0] for family in FAMILIES.values()]
    certificates = [certify(source, format=format) for source in sources]
    assert all(accepts(json.dumps(certificate).encode()) for certificate in certificates)
    assert verified(certificates) == [VALID] * len(certificates)


def test_narrowing_stops_after_the_same_round(verified):
    """Setting `a` aside makes `b` useless, which makes `c` useless, and so on, one in each round."""
    links = [["or", ["not", first], second] for first, second in pairwise("bcdefg")]
    variables = [{"name": name, "equation": False, "owner": name} for name in "abcdefgpq"]
    outcome = ["not", ["or", "a", ["and", "a", "b"], ["and", "p", "q", *links]]]
    certificate = certify({"variables": variables, "outcome": outcome})
    assert certificate["claim"]["grades"]["p"] == "1/2"
    assert verified([certificate]) == [VALID]


@pytest.mark.parametrize("letter", ["a", "\U0001f600"])
def test_names_and_owners_have_at_most_200_characters(verified, letter):
    def certificate(name, owner):
        source = {"variables": [{"name": name, "equation": True, "owner": owner}], "outcome": name}
        claim = honest["claim"] | {"model": digest(canonical(source)), "grades": {owner: "1"}}
        return json.dumps(honest | {"model": source, "claim": claim}).encode()

    honest = certify({"variables": [{"name": "v", "equation": True, "owner": "o"}], "outcome": "v"})
    files = [certificate(letter * name, letter * owner) for name, owner in [(200, 200), (201, 200), (200, 201)]]
    assert list(map(accepts, files)) == [True, False, False]
    assert verified(files) == [VALID, INVALID, INVALID]


def test_the_exported_proofs_of_the_example_incidents(verified, tmp_path):
    files = []
    for folder in ("cell", "warehouse"):
        for name in json.loads((EXAMPLES / folder / "expected.json").read_text()):
            record, certificate, out = (tmp_path / f"{name}.{suffix}" for suffix in ("record", "cert", "out"))
            events, registry = EXAMPLES / folder / f"{name}.jsonl", EXAMPLES / folder / f"{folder}.duty"
            run("audita", "import", events, "--registry", registry, "--out", record)
            run("audita", "audit", record, "--out", certificate)
            assert run("audita-check", certificate, "--trust", f"{record}.trust", "--export", out).returncode == 0
            files += [path.read_bytes() for path in sorted(out.glob("*.json"))]
    assert len(files) >= 8
    assert verified(files) == [VALID] * len(files)


def test_the_published_models(verified):
    chance, certificates = random.Random(0), []
    for path in sorted(third_party("models").glob("*.json")):
        certificates.append(certify(parse(path.read_bytes())))
        certificates.append(copy.deepcopy(certificates[-1]))
        edit(chance, certificates[-1]["proof"])
    expected = [accepts(json.dumps(certificate).encode()) for certificate in certificates]
    assert expected[::2] == [True] * (len(certificates) // 2)
    assert not differences([answer == VALID for answer in verified(certificates)], expected)


def edited_proofs(chance):
    """Exported proofs about one model, with what Python says of each. A valid one states the bounds that it gives."""
    drawn = random_model(chance, chance.choice([6, 9, 14]))
    model, groups, by_party = to_product(drawn), random_groups(chance, drawn), chance.random() < 0.4
    honest = problem_file(model, groups, prove_grades(model, groups, by_party=by_party), by_party=by_party)
    yield honest, VALID
    if groups:
        wrong = copy.deepcopy(honest)
        bounds, end = chance.choice(wrong["bounds"]), chance.randint(0, 1)
        bounds[end] = chance.choice([grade for grade in ("0", "1", "1/2", "1/3") if grade != bounds[end]])
        yield wrong, OTHER_BOUNDS
    for _ in range(EDITS):
        proof = copy.deepcopy(honest["proof"])
        if chance.random() < 0.25:
            edit(chance, proof)
        else:
            chance.choice([wander, wander, overstep, accuse])(chance, model, proof, by_party)
        try:
            grades = check_grades(model, groups, parse(json.dumps(proof)), by_party=by_party)
        except Rejected:
            yield honest | {"proof": proof}, INVALID
        else:
            yield honest | {"proof": proof, "bounds": [[str(each.low), str(each.high)] for each in grades]}, VALID


def test_edited_proofs_get_the_same_answer_and_the_same_bounds(verified):
    documents, expected = zip(
        *(case for seed in range(MODELS) for case in edited_proofs(random.Random(seed))), strict=True
    )
    assert not differences(verified(documents), expected)
    counts = Counter(expected)
    assert min(counts[VALID], counts[INVALID]) > len(documents) // 4
    valid = [document for document, answer in zip(documents, expected, strict=True) if answer == VALID]
    assert {step[0] for document in valid for step in document["proof"]["steps"]} == set(SHAPES)


def random_source(chance):
    """A model file whose outcome occurs, with its variables in any order, and names that need escapes."""
    odd = ["", "", '"\\/', "\n\x01\x7f", "é", "\uffff", "\U0001f600"]
    names = [f"{chance.choice(odd)}v{number}" for number in range(chance.randint(2, 10))]

    def expression(known, depth):
        if not known or chance.random() < 0.05:
            return chance.random() < 0.85
        if not depth or chance.random() < 0.3:
            return chance.choice(known)
        operands = [expression(known, depth - 1) for _ in range(chance.randint(1, 4))]
        head = chance.choice([["and"], ["or"], ["or"], ["atleast", chance.randint(0, len(operands) + 1)], None])
        return [*head, *operands] if head else ["not", operands[0]]

    variables = [
        {"name": name, "equation": expression(names[:place] if chance.random() < 0.5 else [], 1)}
        | ({"owner": chance.choice(odd) + chance.choice("ab")} if chance.random() < 0.8 else {})
        for place, name in enumerate(names)
    ]
    chance.shuffle(variables)
    source = {"variables": variables, "outcome": expression(names, 2)}
    try:
        read_model(source)
    except Rejected:
        source["outcome"] = ["not", source["outcome"]]
    return source | ({"format": "audita-model/1"} if chance.random() < 0.5 else {})


def edited_certificates(chance):
    honest = certify(random_source(chance))
    yield json.dumps(honest).encode()
    for _ in range(EDITS):
        certificate = copy.deepcopy(honest)
        part = chance.choice(["claim", "model", "model", "proof", "steps", "all", "text", "text"])
        if part == "text":
            yield spoil_text(chance, certificate)
            continue
        if part == "steps":
            certificate["proof"]["steps"] = []
        else:
            edit(chance, certificate.get(part, certificate))
        if part in ("model", "proof", "steps") and chance.random() < 0.8:
            # A forger restates the claim, so that it is not the claim that gives the edit away.
            certificate["claim"]["model"] = digest(canonical(certificate["model"]))
            with suppress(Rejected):
                certificate = certify(certificate["model"], certificate["proof"])
        yield json.dumps(certificate, ensure_ascii=chance.random() < 0.5).encode()


def test_edited_certificates_get_the_same_answer(verified):
    files = [data for seed in range(MODELS) for data in edited_certificates(random.Random(seed))]
    expected = list(map(accepts, files))
    assert not differences([answer == VALID for answer in verified(files)], expected)
    assert len(files) // 8 < sum(expected) < len(files) // 2


@pytest.mark.parametrize(("arguments", "words"), [([], "usage:"), (["absent.json"], "cannot read the file")])
def test_a_check_that_cannot_run_is_no_verdict(arguments, words, tmp_path):
    result = subprocess.run([PROGRAM, *arguments], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout, words in result.stderr) == (2, "", True)
