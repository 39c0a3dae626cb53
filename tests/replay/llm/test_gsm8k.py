"""The GSM8K example and its benchmark, with scripted agents on problems of our own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from audita_cert import audit, replay
from audita_cert.common.files import certificate_text
from audita_check import check, read_trust
from audita_replay.llm import CachedStack
from tests.engine.replays.support import findings
from tests.support import EXAMPLES, ROOT, third_party

EXAMPLE = EXAMPLES / "gsm8k"
ENVIRONMENT = os.environ | {"PYTHONPATH": str(EXAMPLE)}


def python(script, *arguments):
    result = subprocess.run([sys.executable, script, *map(str, arguments)], capture_output=True, text=True, check=False)
    assert "Traceback" not in result.stderr, result.stderr
    return result


@pytest.fixture
def scripted(tmp_path, monkeypatch):
    """Record a run of the example, replay it, certify it and check the certificate."""
    monkeypatch.syspath_prepend(EXAMPLE)
    from problems import read_problems
    from record import record
    from scripted import Scripted

    def verdict(seed, faults):
        problems, path = EXAMPLE / "sample.jsonl", tmp_path / "run.record"
        record(path, read_problems(problems)[0], Scripted(str(problems), {}), seed, faults)
        replay(path, world="solving:pipeline.world", options={"stack": "scripted:Scripted", "model": str(problems)})
        return check(certificate_text(audit(path)).encode(), read_trust(Path(f"{path}.trust").read_bytes()))

    return verdict


def test_three_breaches_are_confirmed_by_withholding_substituting_and_supplying(scripted):
    verdict = scripted(1, {"answer-1": "misreport", "final": "minority", "review": "rubber-stamp"})
    assert (verdict["replay"], findings(verdict)) == ("attested", {"solver-1", "aggregator", "verifier"})


def test_an_honest_error_is_involved_and_never_culpable(scripted):
    verdict = scripted(49, {})
    solvers = [party for name, party in verdict["principals"].items() if name.startswith("solver")]
    assert findings(verdict) == set() and {party["finding"] for party in solvers} == {"compliant"}
    assert sorted(party["involvement"][0] for party in solvers) == ["0", "1/2", "1/2"]


def test_the_example_explains_a_bad_file_and_replaces_no_record(tmp_path):
    (bad := tmp_path / "bad.jsonl").write_text('\n{"question": "How many?", "answer": "7"}\n')
    result = python(EXAMPLE / "record.py", bad, "--out", tmp_path / "run.record")
    assert result.returncode == 2 and "bad.jsonl:2" in result.stderr
    result = python(EXAMPLE / "record.py", EXAMPLE / "sample.jsonl", "--out", bad)
    assert result.returncode == 2 and "already exists" in result.stderr and "How many" in bad.read_text()


@pytest.mark.system
def test_the_benchmark_resumes_and_gives_the_published_rows(tmp_path):
    bench, out = ROOT / "bench/gsm8k.py", tmp_path / "results.json"
    problems = third_party("gsm8k/test_first300.jsonl")
    for count in (2, 5):
        result = python(bench, problems, "--incidents", count, "--out", out)
    assert "1 incidents" not in result.stderr and "Single-site" in result.stdout
    published = json.loads((ROOT / "bench/results/gsm8k-scripted.json").read_text())["incidents"][:5]
    assert json.loads(out.read_text())["incidents"] == published
    assert "no results of this stack" in python(bench, EXAMPLE / "sample.jsonl", "--out", out).stderr


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    import gsm8k

    return gsm8k


def test_the_benchmark_can_keep_to_the_seeds_that_draw_several_breaches(tmp_path, bench):
    out, problems = tmp_path / "results.json", EXAMPLE / "sample.jsonl"
    for count in (2, 3):
        python(bench.__file__, problems, "--min-faults", 4, "--first-seed", 50, "--incidents", count, "--out", out)
    rows = json.loads(out.read_text())["incidents"]
    assert 50 <= rows[0]["seed"] < rows[1]["seed"] < rows[2]["seed"]
    assert all(len([fault for fault in row["faults"].values() if fault != "sabotage"]) >= 4 for row in rows)
    assert "no results of this stack" in python(bench.__file__, problems, "--first-seed", 50, "--out", out).stderr


def test_the_benchmarks_cache_cannot_make_a_factual_replay_exact(tmp_path, bench):
    from scripted import Scripted

    class Drifted(Scripted):
        def generate(self, request):
            return self.reply(request, "0", "stop")

    problems, seed = EXAMPLE / "sample.jsonl", 1
    problem, cached = bench.read_problems(problems)[0], CachedStack(Scripted(str(problems), {}))
    for model, exact in ((Scripted, True), (Drifted, False)):
        (folder := tmp_path / model.__name__).mkdir()
        assert bench.incident(folder, model(str(problems), {}), cached, None, problem, seed)["exact"] is exact


def test_the_manual_shows_the_published_results():
    results = [ROOT / f"bench/results/gsm8k-{name}.json" for name in ("scripted", "smollm2")]
    tables = python(ROOT / "bench/gsm8k_tables.py", *results).stdout.strip().split("\n\n")
    page = (ROOT / "docs/pipelines.md").read_text(encoding="utf-8")
    assert len(tables) == 3 and all(table in page for table in tables)


@pytest.mark.parametrize(
    ("values", "faults", "grades", "at_fault"),
    [
        (["7", "8", "9"], {}, "1 1/3 1/3 1/3 1 0", []),
        (["7", "7", "5"], {}, "1 1/2 1/2 0 1 0", []),
        (["5", "7", "7"], {}, "1 0 1 1 1 0", []),  # Without either 7 there is a tie, which the first answer wins.
        (["7", "5", "5"], {"final": "minority"}, "1 1 0 0 1 0", ["aggregator"]),
    ],
)
def test_the_ground_truth_gives_the_grades_worked_out_from_the_definition(
    monkeypatch, values, faults, grades, at_fault
):
    monkeypatch.syspath_prepend(EXAMPLE)
    monkeypatch.syspath_prepend(ROOT / "bench")
    from gsm8k_truth import SOLVERS, Truth

    from audita_replay.llm.stacks.stack import Stack, seed_for

    class Fixed(Stack):
        pins = {}  # noqa: RUF012

        def generate(self, request):
            solved = {seed_for(0, step): value for step, value in zip(SOLVERS, values, strict=True)}
            words = request.turns[-1].content.split(", ")
            return self.reply(request, solved.get(request.seed) or max(words, key=words.count), "stop")

    truth = Truth(Fixed(), {"id": "q", "problem": "What is 2 + 3?"}, "5", 0, faults)
    assert " ".join(map(str, truth.involvement().values())) == grades
    assert sorted(truth.at_fault()) == at_fault
