"""`audita report` and `audita demo`, run as a user would."""

import json
import os
from pathlib import Path

import pytest

from tests.support import call, run


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    result = run("audita", "demo", "--out", tmp_path_factory.mktemp("demo"), "--json")
    answer = json.loads(result.stdout)
    assert (result.returncode, [check["valid"] for check in answer["checks"].values()]) == (0, [True, False])
    return {role: Path(path) for role, path in answer["files"].items()}


def report(files, out, *more, certificate="certificate", by=call, **options):
    return by("audita", "report", files[certificate], "--trust", files["trust"], "--out", out, *more, **options)


def test_the_demos_report_is_made_again_byte_for_byte_anywhere(files, tmp_path):
    for seed, zone in (("1", "Asia/Tokyo"), ("2", "America/Lima")):
        surroundings = os.environ | {"PYTHONHASHSEED": seed, "TZ": zone, "LC_ALL": "C"}
        result = report(files, tmp_path / "report.html", "--json", by=run, env=surroundings, cwd=tmp_path)
        assert json.loads(result.stdout) == {"valid": True, "kind": "attribution", "report": f"{tmp_path}/report.html"}
        assert (tmp_path / "report.html").read_bytes() == files["report"].read_bytes()


def test_an_invalid_certificate_gives_no_report_and_leaves_an_earlier_one(files, tmp_path):
    result = report(files, tmp_path / "new.html", "--json", certificate="tampered")
    assert (result.returncode, json.loads(result.stdout)["rule"], list(tmp_path.iterdir())) == (1, "C3", [])
    earlier = files["report"].read_bytes()
    result = report(files, files["report"], certificate="tampered")
    assert (result.returncode, files["report"].read_bytes()) == (1, earlier)
    assert "INVALID" in result.stdout and "is an earlier one" in result.stdout


def test_it_replaces_no_other_file(files, tmp_path):
    (page := tmp_path / "notes.html").write_text("<!doctype html>\n<p>Mine.</p>")
    for out in (page, files["certificate"], files["record"]):
        before = out.read_bytes()
        assert (report(files, out).returncode, out.read_bytes()) == (2, before)


def test_only_a_model_needs_no_trust_file(files, case, tmp_path):
    result = call("audita", "report", files["certificate"], "--out", tmp_path / "report.html")
    assert (result.returncode, "--trust" in result.stderr, list(tmp_path.iterdir())) == (2, True, [])
    (tmp_path / "cert").write_bytes(case("model").data)
    assert call("audita", "report", tmp_path / "cert", "--out", tmp_path / "report.html").returncode == 0
    assert (tmp_path / "report.html").read_bytes() == case("model").html.encode()
