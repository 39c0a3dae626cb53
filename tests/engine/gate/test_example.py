"""examples/gated_agents.py, with its recorder, witness and gate as real processes."""

import json

import pytest

from tests.support import EXAMPLES, run

pytestmark = pytest.mark.system


def test_one_agent_is_refused_and_the_witnessed_certificate_is_valid(tmp_path):
    result = run("python", EXAMPLES / "gated_agents.py", "--out", tmp_path, timeout=300)
    assert result.returncode == 0, result.stderr
    assert 'assistant: the gate refused the "mail": it would break "no_leaks"' in result.stdout
    verdict = json.loads(
        run("audita-check", tmp_path / "conformance.json", "--trust", tmp_path / "trust", "--json").stdout
    )
    assert [verdict[key] for key in ("valid", "kind", "actions", "refused", "confirmed")] == [
        True,
        "conformance",
        3,
        1,
        1,
    ]
    assert [name for name, _ in verdict["witnesses"]] == ["notary"]


def test_an_agent_that_goes_round_the_gate_is_named(tmp_path):
    result = run("python", EXAMPLES / "gated_agents.py", "--out", tmp_path, "--go-round", timeout=300)
    assert (result.returncode, (tmp_path / "conformance.json").exists()) == (1, False)
    (escape,) = (line for line in result.stdout.splitlines() if line.startswith("ESCAPE"))
    assert '"leak" from "assistant" went round the gate' in escape
