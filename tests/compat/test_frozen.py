"""Files that an earlier Audita wrote still open whole, and give the same results but for the stated changes."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from audita_cert import InputError, Record
from tests.compat.changes import CHANGES, changed
from tests.compat.freeze import freeze, generations, thawed
from tests.compat.reading import READINGS, contents, result
from tests.engine.conftest import cluster  # noqa: F401
from tests.engine.server import postgres
from tests.support import ROOT
from tests.vectors.running import difference

RESULTS = {folder: json.loads((folder / "results.json").read_bytes()) for folder in generations()}
each_generation = pytest.mark.parametrize("generation", RESULTS, ids=lambda folder: folder.name)

FROZEN = {
    "archive",
    "certificate",
    "declaration",
    "encrypted",
    "entry",
    "facility",
    "journal",
    "llm",
    "model",
    "pipeline",
    "postgresql",
    "private-key",
    "registry",
    "secret",
    "statement",
    "action",
    "tap",
    "trust",
    "vault",
}
UNRELEASED = {"journal supervisor.journal", "case case.zip"}
"""Readings of formats that no release has written. The next generation freezes them."""
NOT_READ_BACK = {
    *("credential", "gate-request", "gate-answer"),  # Sent, and never stored.
    *("comparison", "grades", "report", "slice", "smtlib"),  # Written for other programs, and made again at will.
}


@pytest.mark.parametrize(
    ("generation", "name"),
    [pytest.param(folder, name, id=f"{folder.name} {name}") for folder, results in RESULTS.items() for name in results],
)
def test_a_frozen_file_gives_the_frozen_result(generation, name):
    with thawed(generation):
        expected = changed(RESULTS[generation][name], CHANGES.get(generation.name, {}).get(name))
        assert difference(expected, result(name), name) == ""


@each_generation
def test_the_frozen_results_are_those_of_a_whole_record(generation):
    """They were written by the product, so this guards against having frozen a failure."""
    results = RESULTS[generation]
    for claim in (
        results["audit live.record"],
        results["audit imported.record"],
        results["events events.jsonl"]["claim"],
    ):
        assert [name for name, one in claim["principals"].items() if one["finding"] != "compliant"] == ["supervisor"]
        assert claim["principals"]["supervisor"]["finding"] == "culpable"
    live = results["record live.record"]["contents"]
    assert (live["fields"], live["annotations"]) == (5, 1)
    assert results["archives first.archive"] == live
    assert results["vault TEST-ONLY.vault"]["contents"]["fields"] == 6
    assert results["acknowledgements live.acknowledgements"]["counts"]["acknowledged"] == 3
    for verified in (results[f"{reading} live.record"]["verified"]["counts"] for reading in ("record", "go_on")):
        assert (verified["missing"], verified["suspect"], verified["faults"], verified["gaps"]) == (1, 0, 0, 0)
    assert results["conformance gated.record"].items() >= {"allowed": 1, "refused": 1, "confirmed": 1}.items()
    assert results["cache calls.cache"]["made"] == 0
    for name in ("simulated", "pipeline"):
        assert {cause["reproduced"] for cause in results[f"replays {name}.cert.json"]} == {True}


@pytest.mark.system
@each_generation
def test_a_frozen_database_holds_the_same_record_and_a_later_one_is_refused(generation, cluster):  # noqa: F811
    psql = [postgres.programs() / "psql", "--set=ON_ERROR_STOP=1", "--no-psqlrc", url := cluster.database()]
    with thawed(generation):
        subprocess.run([*psql, "--file=postgresql.sql"], check=True, capture_output=True)
        vault = next(Path().glob("TEST-ONLY-postgresql.vault"), None)  # The first generation was not encrypted.
        assert contents(url, vault=vault) == RESULTS[generation]["record live.record"]["contents"]
    later = "UPDATE about SET value = 'audita-postgresql/999' WHERE key = 'format'"
    subprocess.run([*psql, "--command", later], check=True, capture_output=True)
    with pytest.raises(InputError, match="format"):
        Record(url)


def test_the_latest_generation_has_every_reading():
    assert RESULTS[generations()[-1]].keys() == READINGS.keys() - UNRELEASED


@pytest.mark.system
def test_the_next_generation_can_be_frozen(tmp_path):
    if postgres.programs() is None:
        pytest.skip("the PostgreSQL server is not installed")
    freeze(tmp_path / "next")
    results = json.loads((tmp_path / "next/results.json").read_bytes())
    assert results["audit live.record"]["principals"]["supervisor"]["finding"] == "culpable"
    assert results["case case.zip"]["declaration"]["statement"] == "I audited the record."
    # Its acceptance and its receipt, and no statement that the log lacks or refuses.
    assert results["journal supervisor.journal"] == {"author": "supervisor", "already_recorded": 2, "refused": []}


def test_every_format_that_the_source_names_is_frozen_or_never_read_back():
    folders = ("audita_cert", "checker", "dsl", "replay")
    paths = [path for folder in folders for kind in ("*.py", "*.html") for path in (ROOT / folder).rglob(kind)]
    named = {name for path in paths for name in re.findall(r"\baudita-([a-z-]+)/\d", path.read_text(encoding="utf-8"))}
    assert named - NOT_READ_BACK == FROZEN


def test_a_generation_is_never_overwritten(tmp_path):
    (tmp_path / "results.json").write_text("kept")
    with pytest.raises(SystemExit, match="never changed"):
        freeze(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]
