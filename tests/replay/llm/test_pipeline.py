"""The GSM8K example on a real model, from the live run to a checked certificate."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from audita_cert import replay
from tests.replay.llm import provision

pytestmark = pytest.mark.llm

EXAMPLE = Path(__file__).resolve().parents[3] / "examples/gsm8k"
WORLD = "solving:pipeline.world"
# Whatever the model says, a value goes out that its working does not end with.
FAULTS = {f"answer-{number}": "misreport" for number in (1, 2, 3)} | {"review": "rubber-stamp"}


@pytest.fixture
def recorded(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    from problems import read_problems
    from record import record

    def make(stack, faults):
        transcript = record(tmp_path / "run.record", read_problems(EXAMPLE / "sample.jsonl")[0], stack, 1, faults)
        assert not transcript.failed and transcript.fields["review"]["approved"]
        return tmp_path / "run.record"

    return make


def run(program, *arguments):
    command = [Path(sys.executable).with_name(program), *arguments]
    return subprocess.run(
        command, capture_output=True, text=True, check=False, env=os.environ | {"PYTHONPATH": EXAMPLE}
    )


def replayed(file, options, *flags):
    """In a new process, which loads the model or reaches the server for itself."""
    flags += tuple(f"--option={key}={value}" for key, value in options.items())
    result = run("audita", "replay", file, "--world", WORLD, "--json", "--budget=0", *flags)
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout)["causes"]


def checked(record):
    assert run("audita", "audit", record, "--out", f"{record}.json").returncode == 0
    result = run("audita-check", f"{record}.json", "--trust", f"{record}.trust", "--json")
    assert result.returncode == 0
    return json.loads(result.stdout)


def test_a_run_on_transformers_is_replayed_bit_for_bit_and_certified(recorded, transformers_stack, smollm):
    record = recorded(transformers_stack, FAULTS | {"plan": "garble"})
    options = {"stack": "transformers", "model": smollm}

    for cause in replay(record, world=WORLD, options=options | {"threads": "2"}, budget=0):
        assert cause["outcome"] == "inconclusive"
        assert 'the pin "threads" is "1" in the record and "2" in the replay' in cause["notes"][0]

    causes = replayed(record, options)
    assert len(causes) == 5
    for cause in causes:
        assert (cause["result"]["factual"], cause["result"]["differs"]) == ([1, 0, 0], None)
        assert cause["result"]["matched"] == [7, 7]
    outcomes = {who: one["outcome"] for one in causes for who in ("planner", "verifier") if who in one["flipped"][0]}
    # Given the true problem, the solvers and the aggregator ran again, and a misreported value still went out.
    assert outcomes == {"planner": "refuted", "verifier": "confirmed"}

    verdict = checked(record)
    findings = {name: party["finding"] for name, party in verdict["principals"].items()}
    assert (findings["planner"], findings["verifier"], findings["user"]) == ("undetermined", "culpable", "compliant")
    assert verdict["plans"][-1]["test"] is None
    assert verdict["plans"][-1]["pins"]["weights"] == transformers_stack.pins["weights"]


def test_a_run_on_a_hosted_model_is_replayed_statistically_and_certified(recorded, hosted_stack, llama_options):
    record = recorded(hosted_stack, FAULTS)
    options = {"stack": "openai", "model": provision.ALIAS, **llama_options}
    causes = replayed(record, options, "--culpable", "--runs", "14", "--delta", "0.05")
    assert all(one["result"]["factual"][2] == one["result"]["flipped"][2] == 0 for one in causes)
    # The solvers' cause has the aggregator asked again, in each run of each arm.
    solvers = next(one for one in causes if "solver" in one["flipped"][0])
    assert solvers["result"]["factual"] == [14, 0, 0]

    verdict = checked(record)
    assert {(plan["pins"]["stack"], plan["test"][1]) for plan in verdict["plans"]} == {("openai", "0.05")}
    assert [plan["outcome"] for plan in verdict["plans"] if "verifier" in plan["flipped"][0]] == ["confirmed"]
    assert verdict["principals"]["verifier"]["finding"] == "culpable"
