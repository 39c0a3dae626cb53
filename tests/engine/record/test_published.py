"""The schemas and the manual, against real output."""

import json
import re

from jsonschema import Draft202012Validator

from audita_cert import PrivateKey, Record
from tests.engine.record.forger import ACCIDENT_SIZE, EVENT_FILES, Editor
from tests.support import ROOT

MANUAL = (ROOT / "docs" / "records.md").read_text(encoding="utf-8")


def schema(name):
    document = json.loads((ROOT / "spec" / "schemas" / f"{name}.schema.json").read_bytes())
    Draft202012Validator.check_schema(document)
    return Draft202012Validator(document)


def assert_fits_exactly(validator, value):
    validator.validate(value)
    assert not validator.is_valid(value | {"extra": 1})
    for key in value:
        assert not validator.is_valid(value | {key: -0.5}), key


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def test_every_type_of_statement_fits_its_schema(world, sent):
    world["scanner"].hand_over(PrivateKey())
    world.operator.rotate("amr-7", PrivateKey().public)
    world.operator.revoke("amr-7")
    entries = (Editor(world.path).entry(position) for position in range(ACCIDENT_SIZE + 3))
    statements = {json.loads(entry.statement)["type"]: json.loads(entry.statement) for entry in entries}
    del statements["seal"]
    assert len(statements) == 10
    for statement in statements.values():
        assert_fits_exactly(schema("statement"), statement)


def test_evidence_fits_its_schema(world, sent):
    Editor(world.path).overwrite(17, "junk")
    with Record(world.path) as record:
        assert_fits_exactly(schema("evidence"), record.excerpt(16, 22, reads={("drive", "speed")}))


def test_the_example_events_fit_their_schema():
    validator = schema("event")
    for path in EVENT_FILES:
        for line in path.read_text(encoding="utf-8").splitlines():
            validator.validate(json.loads(line))
    for line in blocks("jsonl")[0].splitlines():
        assert_fits_exactly(validator, json.loads(line))
