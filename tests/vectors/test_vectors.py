"""The stored vectors get the answers that their manifest asks for, and cover the specification."""

import json
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator, ValidationError
from referencing import Registry, Resource

from tests.checker.test_spec import RULES
from tests.support import ROOT
from tests.vectors.generate import FORMAT, KEPT, files
from tests.vectors.running import mismatch, outcome

FOLDER = ROOT / "spec/vectors"
MANIFEST = json.loads((FOLDER / "manifest.json").read_bytes())
VECTORS = MANIFEST["vectors"]
KINDS = {"attribution", "advisory", "exoneration", "blame-shift", "conformance", "equivocation", "model"}
REMEDY = "run `python -m tests.vectors`, and read the difference"
SCHEMAS = {
    "model": "model.schema.json#/$defs/certificate",
    "equivocation": "equivocation.schema.json",
    "conformance": "conformance.schema.json",
}


@cache
def schemas():
    paths = (ROOT / "spec/schemas").iterdir()
    return (
        Registry()
        .with_resources((path.name, Resource.from_contents(json.loads(path.read_bytes()))) for path in paths)
        .crawl()
    )


def validate(document, reference):
    Draft202012Validator({"$ref": reference}, registry=schemas()).validate(document)


def read(name):
    return name and (FOLDER / name).read_bytes()


def expecting(answer):
    return [vector for vector in VECTORS if vector["expect"] == answer]


@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector["certificate"])
def test_the_checker_gives_the_expected_answer(vector):
    assert mismatch(vector, outcome(read(vector["certificate"]), read(vector["trust"]))) == "", vector["about"]


def test_the_wrong_rule_or_the_wrong_verdict_is_a_mismatch():
    rejected = {"expect": "invalid", "rejected_by": "R7"}
    assert not mismatch(rejected, {"valid": False, "rule": "R7", "reason": ""})
    for answer in {"valid": False, "rule": "R8", "reason": ""}, {"valid": True}, None:
        assert mismatch(rejected, answer)
    accepted = {"expect": "valid", "verdict": {"suspect": [{"position": 1}]}}
    assert not mismatch(accepted, {"valid": True, "suspect": [{"position": 1, "reason": ""}]})
    for suspect in [], [{}], [{"position": True}], [{"position": 1}] * 2:
        assert mismatch(accepted, {"valid": True, "suspect": suspect})


def test_every_rule_has_an_invalid_vector_or_a_reason():
    excused = {rule for rule in RULES if {rule, rule[0]} & MANIFEST["no_vector"].keys()}
    assert {vector["tests"] for vector in expecting("invalid")} == set(RULES) - excused
    assert {vector["rejected_by"] for vector in expecting("invalid")} <= set(RULES)
    assert MANIFEST["no_vector"].keys() <= excused | {rule[0] for rule in excused}


def test_a_rule_that_gives_a_claim_its_meaning_has_a_valid_vector_too():
    meaning = {vector["tests"] for vector in expecting("invalid") if vector["rejected_by"] == "C3"} - {"C3"}
    assert meaning <= {vector["tests"] for vector in expecting("valid")}


def test_every_kind_has_valid_and_invalid_vectors():
    for answer in ("valid", "invalid"):
        texts = [read(vector["certificate"]) for vector in expecting(answer)]
        assert all(any(f'"kind":"{kind}"'.encode() in text for text in texts) for kind in KINDS)


def test_the_valid_vectors_meet_the_schemas():
    registries = set()
    for vector in expecting("valid"):
        certificate = json.loads(read(vector["certificate"]))
        kind = certificate["kind"]
        validate(certificate, SCHEMAS.get(kind, "certificate.schema.json"))
        if isinstance(certificate.get("evidence"), dict):
            registries.add(certificate["evidence"]["entries"][1].split(" ", 8)[8])
    for statement in registries:
        validate(json.loads(statement)["registry"], "registry.schema.json")


def test_each_type_of_statement_meets_its_schema_and_no_member_is_optional():
    sound = [v for v in expecting("valid") if v["tests"][0] in "RBY" and not v["verdict"].get("suspect")]
    entries = [entry for vector in sound for entry in json.loads(read(vector["certificate"]))["evidence"]["entries"]]
    texts = sorted(entry.split(" ", 8)[7:] for entry in entries if isinstance(entry, str))
    statements = [json.loads(text) for signature, text in texts if signature != "-"]
    by_shape = {(statement["type"], statement.get("format", 1)): statement for statement in statements}
    in_both = {(type, format) for type in ("genesis", "accept", "message", "receipt") for format in (1, 2)}
    unchanged = {(type, 1) for type in ("registry", "enrol", "rotate", "revoke", "plan", "result")}
    assert by_shape.keys() == in_both | unchanged | {("handover", 2), ("heartbeat", 2)}
    for statement in by_shape.values():
        validate(statement, "statement.schema.json")
        lacking = ({key: value for key, value in statement.items() if key != gone} for gone in statement)
        for broken in (statement | {"another": 1}, *lacking):
            with pytest.raises(ValidationError):
                validate(broken, "statement.schema.json")


@pytest.mark.parametrize("page", ["word", "duties", "slice", "verdict"])
def test_each_rule_of_a_page_that_explains_links_to_a_valid_vector_of_its_own(page):
    text = (ROOT / f"spec/{page}.md").read_text()
    tested = {vector["certificate"]: vector["tests"] for vector in expecting("valid")}
    links = re.findall(r"^Vector: \[.+\]\(vectors/(.+)\)\.$", text, re.MULTILINE)
    assert [tested.get(link) for link in links] == re.findall(r"^\*\*([A-Z]\d+)\.\*\*", text, re.MULTILINE)


def test_the_folder_is_what_the_generator_makes():
    stored = {path.relative_to(FOLDER).as_posix() for path in FOLDER.rglob("*") if path.is_file()} - set(KEPT)
    made = files()
    assert stored == made.keys(), REMEDY
    assert [name for name in made if made[name] != read(name)] == [], REMEDY
    assert MANIFEST["format"] == FORMAT


@pytest.mark.system
def test_the_one_file_checker_gives_the_expected_answers(tmp_path):
    zipapp = tmp_path / "audita-check.pyz"
    subprocess.run([sys.executable, ROOT / "checker/build.py", zipapp], check=True, capture_output=True)
    commands = [
        ["--json", vector["certificate"], *(["--trust", vector["trust"]] if vector["trust"] else [])]
        for vector in VECTORS
    ]
    driver = [sys.executable, "-I", Path(__file__).with_name("drive_zipapp.py"), zipapp]
    result = subprocess.run(driver, input=json.dumps(commands), capture_output=True, text=True, cwd=FOLDER, check=True)
    loaded_from, answers = json.loads(result.stdout)
    assert Path(loaded_from).is_relative_to(zipapp)
    for vector, (status, output) in zip(VECTORS, answers, strict=True):
        assert status == ["valid", "invalid", "cannot-run"].index(vector["expect"]), vector["certificate"]
        assert mismatch(vector, None if status == 2 else json.loads(output)) == "", vector["certificate"]
