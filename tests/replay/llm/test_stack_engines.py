"""The stacks on what CI lacks: a real vLLM engine, and a GPU. Each test skips unless the environment has what it needs.

    .venv-llm/bin/pip install -e '.[vllm]' && .venv-llm/bin/pytest -rs tests/replay/llm/test_stack_engines.py

vLLM runs on the GPU if there is one. Every engine gets a process of its own, as it would in a later replay.
"""

import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from audita_check.errors import InputError
from audita_replay.llm.stacks.stack import NoOutput, Request, Turn, compare_pins, open_stack
from tests.replay.llm import provision

pytestmark = pytest.mark.llm
needs_vllm = pytest.mark.skipif(importlib.util.find_spec("vllm") is None, reason="vLLM is not installed")

REQUESTS = [
    Request((Turn("user", "What is the capital of France?"),), seed=1, max_tokens=24),
    Request((Turn("user", "Invent a name for a ship, and describe it."),), seed=2, max_tokens=24, temperature=1),
    Request((Turn("user", "Invent a name for a ship, and describe it."),), seed=3, max_tokens=24, temperature=1),
    Request((Turn("user", "What is the capital of France?"),), seed=4, max_tokens=24, stop=("Paris",)),
    Request((Turn("user", "This reply cannot fit."),), seed=5, max_tokens=100_000),
]
SESSION = """
import json, random, sys
from pathlib import Path
from audita_replay.llm.stacks.stack import open_stack
from tests.replay.llm.test_stack_engines import REQUESTS
name, model, options, order = json.loads(sys.argv[1])
state = random.getstate()
with open_stack(name, model, options) as stack:
    outcomes = [vars(outcome) for outcome in stack.generate_all(REQUESTS[::order])][::order]
    reseeded = random.getstate() != state
    result = {"outcomes": outcomes, "batch": stack.batch, "warnings": stack.warnings, "reseeded": reseeded}
Path(sys.argv[2]).write_text(json.dumps(result))
"""


@pytest.fixture(scope="module")
def gpu() -> bool:
    """Whether there is a GPU on which vLLM offers batch invariance. Asking here would hold some of its memory."""
    question = "import sys, torch; sys.exit(not torch.cuda.is_available() or torch.cuda.get_device_capability() < (8,))"
    return subprocess.run([sys.executable, "-c", question]).returncode == 0


def session(folder: Path, name: str, model: str, options: dict[str, str], order: int = 1) -> dict:
    command = [sys.executable, "-c", SESSION, json.dumps([name, model, options, order]), folder / "session.json"]
    subprocess.run(command, cwd=Path(__file__).parents[3], check=True, timeout=900)
    return json.loads((folder / "session.json").read_text())


def check_replay(recorded: dict, replayed: dict) -> None:
    capital, ship, other_ship, stopped, too_long = recorded["outcomes"]
    assert "Paris" in capital["text"]
    assert ship["token_ids"] != other_ship["token_ids"]
    assert (stopped["text"], stopped["finish"]) == (capital["text"].partition("Paris")[0], "stop")
    assert set(too_long) == set(vars(NoOutput("")))
    for before, after in zip(recorded["outcomes"][:4], replayed["outcomes"], strict=False):
        assert compare_pins(before["pins"], after["pins"]) == []
        assert before["token_ids"] == after["token_ids"]


def check_batching(replayed: dict, gpu: bool) -> None:
    """A GPU must pass the probe. Anything else may be refused, and must then say so."""
    print("batch:", replayed["batch"], replayed["warnings"], replayed["outcomes"][0]["pins"])
    assert (replayed["batch"], len(replayed["warnings"])) in ([(4, 0)] if gpu else [(4, 0), (1, 1)])


def vllm_server(smollm: str, gpu: bool, *flags: str):
    command = [sys.executable, "-m", "vllm.entrypoints.openai.api_server", "--model", smollm]
    command += ["--served-model-name", "smollm", "--max-model-len", "1024", "--gpu-memory-utilization", "0.3"]
    command += ["--dtype", "bfloat16" if gpu else "float32", "--enforce-eager", "--generation-config", "vllm", *flags]
    environment = {"VLLM_NO_USAGE_STATS": "1", "VLLM_HOST_IP": "127.0.0.1", "VLLM_BATCH_INVARIANT": str(int(gpu))}
    return provision.serving(command, environment, patience=600)


def declared(smollm: str, gpu: bool, url: str) -> dict[str, str]:
    return {
        "url": url,
        "weights": smollm,
        "device": "cuda" if gpu else "cpu",
        "dtype": "bfloat16" if gpu else "float32",
    }


def test_a_refusal_of_batch_invariance_is_not_blamed_on_memory():
    from audita_replay.llm.stacks.vllm_offline import remedy_for

    help = remedy_for(RuntimeError("VLLM batch_invariant mode is not supported for GDN_ATTN."))
    assert "VLLM_BATCH_INVARIANT=0" in help and "memory" not in help


def test_transformers_repeats_itself_on_a_gpu(smollm, gpu, tmp_path):
    if not gpu:
        pytest.skip("there is no GPU")
    options = {"device": "cuda", "dtype": "bfloat16"}
    recorded = session(tmp_path, "transformers", smollm, options)
    check_replay(recorded, session(tmp_path, "transformers", smollm, options, order=-1))
    assert recorded["outcomes"][0]["pins"]["device"].startswith("cuda ")


@needs_vllm
def test_vllm_offline_repeats_itself_in_another_process_and_order(smollm, gpu, tmp_path):
    options = {"context": "1024", "memory": "0.3", "dtype": "bfloat16" if gpu else "float32"}
    recorded = session(tmp_path, "vllm", smollm, options)
    replayed = session(tmp_path, "vllm", smollm, {**options, "batch": "4"}, order=-1)
    check_replay(recorded, replayed)
    check_batching(replayed, gpu)
    assert recorded["batch"] == 1
    assert not recorded["reseeded"]
    assert ("VLLM_BATCH_INVARIANT=1" in recorded["outcomes"][0]["pins"]["environment"]) == gpu


@needs_vllm
def test_a_vllm_server_repeats_itself_after_a_restart(smollm, gpu, tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_KEY", os.urandom(12).hex())
    flags = ("--no-enable-prefix-caching", "--api-key", os.environ["TEST_KEY"])
    with vllm_server(smollm, gpu, *flags) as url:
        options = {**declared(smollm, gpu, url), "key_env": "TEST_KEY"}
        recorded = session(tmp_path, "vllm-server", "smollm", options)
        with pytest.raises(InputError, match='no model "other"'):
            open_stack("vllm-server", "other", options)
        with pytest.raises(InputError, match="401"):
            open_stack("vllm-server", "smollm", declared(smollm, gpu, url))
    with vllm_server(smollm, gpu, *flags) as url:
        replayed = session(tmp_path, "vllm-server", "smollm", {**options, "url": url, "batch": "4"}, order=-1)
    check_replay(recorded, replayed)
    check_batching(replayed, gpu)
    assert recorded["outcomes"][0]["pins"]["prefix_caching"] == "off"
    assert os.environ["TEST_KEY"] not in json.dumps(recorded)


@needs_vllm
def test_a_vllm_server_that_caches_prefixes_is_only_statistical(smollm, gpu):
    with vllm_server(smollm, gpu, "--enable-prefix-caching") as url:
        with pytest.raises(InputError, match="caches prefixes"):
            open_stack("vllm-server", "smollm", declared(smollm, gpu, url))
        hosted = open_stack("openai", "smollm", {"url": url, "dialect": "vllm"})
        assert "Paris" in hosted.generate(REQUESTS[0]).text
        assert not hosted.pinned
