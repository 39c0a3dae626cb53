"""CI has no GPU, so it runs the steps of `make test-gpu` on the CPU."""

import json
import subprocess
import sys

import pytest

from audita_replay.llm import Calling, Request, Tool, ToolCall, ToolResult, Turn, open_stack
from tests.support import ROOT

pytestmark = pytest.mark.llm


def test_an_incident_on_a_seeded_model_is_replayed_exactly_and_batches_are_measured():
    done = subprocess.run([sys.executable, "-m", "tests.gpu"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    row = json.loads(done.stdout.splitlines()[0])
    assert row["plans_reproduced"] >= 4 and row["same_tokens"] > row["requests"] // 2


def test_tools_and_their_turns_reach_a_local_model_through_its_template(tmp_path):
    from tests.gpu.seeded import build

    build("tiny", tmp_path)

    def prompt(total, tools):
        call = ToolCall("pay", json.dumps({"sum": total}), "c1")
        turns = (Turn("user", "Pay."), Calling("", [call]), ToolResult("done", call))
        return stack.generate(Request(turns, 1, max_tokens=2, tools=tools)).pins["prompt_tokens"]

    with open_stack("transformers", str(tmp_path)) as stack:
        assert len({prompt(1, ()), prompt(2, ()), prompt(1, (Tool("pay"),))}) == 3
