"""Every registry that ships passes the tools that ship with it."""

import json
from pathlib import Path

import pytest

from audita_cert.commands.duty.flags import STARTERS
from tests.support import EXAMPLES

CATALOGUE = sorted((EXAMPLES / "catalogue").glob("*.duty"))
BUILT_IN = [
    EXAMPLES.parent / "audita_cert/importers/traces/agents.duty",
    EXAMPLES.parent / "replay/audita_replay/facility/facility.duty",
]


@pytest.mark.parametrize("path", [*sorted(EXAMPLES.glob("*/*.duty")), *BUILT_IN], ids=lambda path: path.stem)
def test_a_shipped_registry_is_clean_and_passes_its_scenarios(audita, path):
    for tool in (["check", "--strict"], ["test"]):
        ran = audita("duty", *tool, path)
        assert ran.status == 0, ran.out


def test_each_of_the_sixteen_duties_is_kept_in_one_scenario_and_breached_in_another(audita):
    from audita_dsl import compile_source

    ran = audita("duty", "test", "--strict", *CATALOGUE)
    assert ran.status == 0, ran.out
    compilations = [compile_source(path.read_text(encoding="utf-8")) for path in CATALOGUE]
    duties = [duty for compilation in compilations for duty in compilation.core["duties"]]
    assert len(set(duties)) == 16
    expected = [each for c in compilations for scenario in c.scenarios for each in scenario.expectations]
    for claim in ("keeps", "breaches"):
        assert {duty for each in expected if each.claim == claim for duty in each.duties} == set(duties), claim


@pytest.mark.parametrize("starter", STARTERS)
def test_a_starter_works_as_init_says(audita, starter):
    started = audita("init", starter, "new/site")
    steps = [line.split()[1:] for line in started.err.splitlines() if line.startswith("  audita ")]
    assert len(steps) == 4
    for step in steps:
        ran = audita(*step, *["--strict"] * (step[0] == "duty"))
        assert ran.status == 0, ran
    claim = json.loads(Path(f"new/site/{starter}.cert.json").read_text())["claim"]
    assert [each["finding"] for each in claim["principals"].values()].count("culpable") == 1
    assert audita("duty", "fmt", "--check", f"new/site/{starter}.duty").status == 0


@pytest.mark.parametrize("taken", ["robots.duty", "robots-incident.jsonl"])
def test_init_overwrites_nothing_and_leaves_nothing_half_done(audita, taken):
    Path(taken).write_text("mine")
    ran = audita("init", "robots")
    assert (ran.status, ran.out) == (2, "")
    assert f"{taken}: the file already exists" in ran.err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {taken: "mine"}
    assert "cannot make the folder" in audita("init", "robots", taken).err
