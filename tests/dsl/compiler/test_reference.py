"""docs/language.md, the schema and the TextMate grammar say what the compiler does."""

import json
import re

import pytest
from jsonschema import Draft202012Validator

from audita_dsl import compile_registry, compile_source
from audita_dsl.compiler.units import STANDARD
from audita_dsl.syntax.formatter import format_source
from audita_dsl.syntax.parser import keywords
from tests.dsl.registries import FILES
from tests.support import ROOT, call

REFERENCE = (ROOT / "docs/language.md").read_text()
DEPOT = "\n".join(re.findall(r"```duty\n(.*?)```", REFERENCE, re.DOTALL))
SCHEMA = Draft202012Validator(json.loads((ROOT / "spec/schemas/registry.schema.json").read_text()))


def test_the_examples_compile_cleanly_and_their_scenario_passes(tmp_path):
    assert compile_source(DEPOT).diagnostics == ()
    assert format_source(DEPOT) == DEPOT
    (path := tmp_path / "depot.duty").write_text(DEPOT)
    result = call("audita", "duty", "test", path)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_error_that_it_shows_is_real():
    text = f"duty d {{\n  planner must not send d: drive\n  when d.sped > creep\n}}\n{DEPOT}"
    (error,) = compile_source(text, "depot.duty").diagnostics
    assert error.render() in REFERENCE


def test_it_lists_every_unit_and_keyword():
    table = REFERENCE.partition("| Quantity | Units |")[2].partition("\n\n")[0]
    assert set(re.findall("`(.*?)`", table)) == {name for name in STANDARD if name.isascii()}
    assert set(keywords()) <= set(re.findall(r"\w+", REFERENCE))


def test_the_textmate_grammar_has_every_keyword():
    patterns = json.loads((ROOT / "editors/vscode/duty.tmLanguage.json").read_text())["patterns"]
    matches = [re.compile(pattern["match"]) for pattern in patterns if "match" in pattern]
    for word in keywords():
        assert any(match.match(f"{word} x") for match in matches), word
    assert not any(match.match("order x") for match in matches)


@pytest.mark.parametrize("text", [DEPOT, *(path.read_text() for path in FILES)], ids=lambda text: str(len(text)))
def test_compiled_registries_fit_the_schema(text):
    Draft202012Validator.check_schema(SCHEMA.schema)
    SCHEMA.validate(compile_registry(text))


def test_a_harm_can_require_replay():
    core = compile_registry(DEPOT.replace("  window 60 s", "  window 60 s\n  requires replay"))
    SCHEMA.validate(core)
    assert core["harms"]["collision"]["replay"] is True
    assert "replay" not in compile_registry(DEPOT)["harms"]["collision"]
