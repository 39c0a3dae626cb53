"""`audita solve`, as a user meets it."""

import json
import os
import pty
import random
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from audita_cert.cli import main
from bench import families
from tests.support import EXAMPLES, ROOT, run

ROCKS, COOLING = EXAMPLES / "models/rock-throwing.json", EXAMPLES / "models/cooling.xml"


@pytest.fixture
def solve(tmp_path, capsys):
    """Solve a model, given as a path or as the file's content. Returns the result, or the error."""

    def solve(model, *options, out=tmp_path / "cert.json"):
        if not isinstance(model, Path):
            content, model = model if isinstance(model, str | bytes) else json.dumps(model), tmp_path / "model"
            model.write_bytes(content.encode() if isinstance(content, str) else content)
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        status = main(["solve", str(model), "--out", str(out), "--json", *map(str, options)])
        output = capsys.readouterr()
        if status:
            assert (status, output.out, "help: " in output.err) == (2, "", True)
            assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
        return output.err if status else json.loads(output.out)

    return solve


def test_the_checker_explains_the_grades_in_words(tmp_path):
    solved = run("audita", "solve", ROCKS, "--out", tmp_path / "cert.json")
    checked = run("audita-check", tmp_path / "cert.json")
    assert (solved.returncode, checked.returncode, solved.stderr, solved.stdout) == (0, 0, "", checked.stdout)
    assert 'Grade 1/2: "suzy"\n  Changing "suzy throws", with "billy hits" kept unchanged, avoids' in checked.stdout
    assert 'Grade 0: "billy"' in checked.stdout


def test_model_and_certificate_fit_their_schemas(solve, tmp_path):
    schemas = {path.name: json.loads(path.read_text()) for path in (ROOT / "spec/schemas").glob("*.json")}
    registry = Registry().with_resources((name, Resource.from_contents(each)) for name, each in schemas.items())
    validator = Draft202012Validator({"$ref": "model.schema.json#/$defs/certificate"}, registry=registry)
    for arguments in [ROCKS], [COOLING, "--failed", "grid,diesel-a,diesel-b,pump-a,pump-b,pump-c"]:
        solve(*arguments)
        certificate = json.loads((tmp_path / "cert.json").read_text())
        validator.validate(certificate)
        certificate["proof"]["steps"].append(["close", 1])
        assert not validator.is_valid(certificate)


def test_variables_may_come_in_any_order(solve):
    model = json.loads(ROCKS.read_text())
    model["variables"].reverse()
    assert solve(model)["grades"] == {"suzy": "1/2", "billy": "0"}


def test_a_timeout_gives_bounds_and_no_guess(solve, tmp_path):
    result = solve(families.backups(9)[0], "--timeout", 0)
    assert (result["tight"], result["grades"], result["bounds"]["throw0"]) == (False, {}, ["0", "1"])
    checked = run("audita-check", tmp_path / "cert.json")
    assert (checked.returncode, "NOT TIGHT" in checked.stdout) == (0, True)


def test_names_cannot_pose_as_output(tmp_path, capsys):
    name = '\x1b[2J\nGrade 1: "eve"'
    (tmp_path / "m").write_text(
        json.dumps({"variables": [{"name": name, "equation": True, "owner": name}], "outcome": name})
    )
    assert main(["solve", str(tmp_path / "m"), "--out", str(tmp_path / "c")]) == 0
    output = capsys.readouterr().out
    assert "\x1b" not in output
    assert sum(line.startswith("Grade 1") for line in output.splitlines()) == 1


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ('"equation": "suzy throws"', '"equation": "suzy throes"', 6, 'no variable is named "suzy throes"'),
        ('"equation": "suzy throws"', '"equation": "billy hits"', 6, "cycle"),
        ('"equation": "suzy throws"', '"equation": "suzy hits"', 6, "cycle"),
        ('"name": "billy throws"', '"name": "suzy throws"', 5, "two variables"),
        ('["not", "suzy hits"]', '["xor", "suzy hits"]', 7, "not an expression"),
        ('["not", "suzy hits"]', '["atleast", true, "suzy hits"]', 7, "not an expression"),
        ('"owner": "billy"', '"onwer": "billy"', 5, "unknown member"),
        ('"owner": "billy"', '"owner": 7', 5, "must be text"),
        ('"outcome": "bottle shatters"', '"outcome": "billy hits"', 10, "did not occur"),
        ('"outcome": "bottle shatters"', '"outcome": "bottle"', 10, "no variable"),
        ("audita-model/1", "audita-model/2", 1, "format"),
        ('"billy"},', '"billy"}', 6, "not JSON"),
    ],
)
def test_a_faulty_model_gets_one_error_with_its_line(solve, old, new, line, words):
    error = solve(ROCKS.read_text().replace(old, new))
    assert f"model:{line}: " in error
    assert words in error


@pytest.mark.parametrize("content", ["", "[]", "7", "{}", '{"variables": 1, "outcome": 1}', "[" * 9999, b"\x80", "<"])
def test_what_is_no_model_gets_an_error(solve, content):
    assert solve(content).startswith("error: ")


def test_no_other_file_is_overwritten(solve, tmp_path):
    (tmp_path / "evidence").write_text("keep me")
    assert "not a certificate" in solve(ROCKS, out=tmp_path / "evidence")
    assert "different files" in solve(ROCKS.read_text(), "--smtlib", tmp_path / "model")
    assert "cannot write" in solve(ROCKS, "--smtlib", tmp_path / "smt", out=tmp_path / "nowhere/cert")


def test_a_fault_tree(solve):
    grades = solve(COOLING, "--failed", "grid, diesel-a", "--failed", "pump-b", "--house", "c-in-maintenance=true")[
        "grades"
    ]
    assert grades == {"grid": "1/2", "diesel-a": "1/2", "pump-b": "1/2", "diesel-b": "0", "pump-a": "0", "pump-c": "0"}


@pytest.mark.parametrize(
    ("old", "new", "options", "words"),
    [
        ("", "", ["--failed", "grud"], 'did you mean "grid"'),
        ("", "", ["--failed", "train-a"], "no basic event"),
        ("", "", [], 'model:4: the top event "no-cooling" did not occur'),
        ("", "", ["--house", "c-in-maintenance"], "EVENT=true"),
        ("", "", ["--top", "grid"], "no gate"),
        ('<gate name="train-c"/>', "", [], "2 gates are at the top"),
        ('<gate name="train-c"/>', '<gate name="train-d"/>', [], 'model:9: no gate is named "train-d"'),
        ('<basic-event name="pump-c"/>', '<gate name="no-cooling"/>', [], "cycle"),
        ('min="2"', 'min="two"', [], "model:6: `min`"),
        ('name="train-b">', 'name="train-a">', [], "two events"),
        ("</atleast>", "", [], "model:11: not well-formed"),
        ("<opsa-mef>", '<!DOCTYPE x [<!ENTITY a "b">]><opsa-mef>', [], "entity"),
        ("opsa-mef", "html", [], "not an Open-PSA file"),
    ],
)
def test_a_faulty_tree_gets_one_error(solve, old, new, options, words):
    assert words in solve(COOLING.read_text().replace(old, new), *options)


def hard_model():
    """Causes are the least vertex covers of a random graph, which take long to prove."""
    chance, names = random.Random(1), [f"x{n}" for n in range(250)]
    edges = [["and", *chance.sample(names, 2)] for _ in range(2500)]
    return {"variables": [{"name": name, "equation": True, "owner": name} for name in names], "outcome": ["or", *edges]}


def test_a_terminal_shows_a_bar_and_ctrl_c_leaves_no_file(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps(hard_model()))
    screen, terminal = pty.openpty()
    command = [Path(sys.executable).with_name("audita"), "solve", tmp_path / "model.json", "--out", tmp_path / "cert"]
    default = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, stderr=terminal, **default) as process:
        try:
            assert select.select([screen], [], [], 60)[0]
            assert b"Grading [" in os.read(screen, 1000)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == -signal.SIGINT
        finally:
            process.kill()
            os.close(screen)
            os.close(terminal)
    assert [path.name for path in tmp_path.iterdir()] == ["model.json"]
