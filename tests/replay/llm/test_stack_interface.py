"""Requests, pins and the opening of stacks, with no model."""

import importlib.util
import subprocess
import sys

import pytest

from audita_check.encoding import canonical, parse
from audita_check.errors import InputError
from audita_replay.llm.stacks.stack import Request, Turn, compare_pins, open_stack, seed_for
from audita_replay.llm.stacks.vllm_offline import switches
from audita_replay.llm.stacks.weights import file_pins, locate
from tests.replay.llm.test_stack_cache import Echo, ask

TURNS = (Turn("user", "hi"),)


def test_a_replys_pins_are_texts_that_a_header_can_hold_and_that_tell_requests_apart():
    settings = [{}, {"temperature": 1}, {"top_p": 0.01}, {"presence_penalty": -2}, {"stop": ["\n", "終"]}]
    each = [dict(Echo().generate(Request(TURNS, seed_for("a"), **given)).pins) for given in settings]
    assert all(parse(canonical(pins)) == pins and {*map(type, pins.values())} == {str} for pins in each)
    assert len(set(map(canonical, each))) == len(settings)
    assert Request(TURNS, 0, temperature=1).pins == Request(TURNS, 0, temperature=1.0).pins


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("seed", value) for value in (None, -1, 2**31, 1.0, True, "")),
        *(("temperature", value) for value in (float("nan"), float("inf"), "1")),
        *(("stop", value) for value in ("END", [""], [1], {"a": 1}, ["\ud800"])),
        ("max_tokens", 0),
    ],
    ids=ascii,
)
def test_a_field_of_a_request_that_cannot_be_used_is_named(field, value):
    with pytest.raises(InputError, match=f"`{field}`"):
        Request(TURNS, **{"seed": 0, field: value})


@pytest.mark.parametrize("turns", [(), "hi", ("hi",), (("tool", "x"),), (("user", None),), [{"role": 1, "content": 2}]])
def test_a_request_needs_turns(turns):
    with pytest.raises(InputError, match="needs turns"):
        Request(turns, 0)


def test_a_mismatch_names_the_setting_before_the_output_that_it_changed():
    recorded = {**Echo("a", torch="2.13").generate(ask(0)).pins, "the agent's own": "x"}
    assert compare_pins(recorded, Echo("a", torch="2.13").generate(ask(0)).pins) == []
    first, second = compare_pins(recorded, Echo("b", torch="2.14").generate(ask(0)).pins)
    assert str(first) == 'the pin "torch" is "2.13" in the record and "2.14" in the replay'
    assert second.pin == "output"
    assert compare_pins(recorded, Echo(torch="2.14").pins) == [first]


def test_a_pin_that_either_side_lacks_is_a_mismatch():
    pins = Echo().generate(ask(0)).pins
    without = {name: value for name, value in pins.items() if name != "output_tokens"}
    assert [m.pin for m in compare_pins(without, pins) + compare_pins(pins, without)] == ["output_tokens"] * 2


def test_a_models_name_matters_only_where_its_weights_are_not_pinned():
    assert compare_pins({"model": "a", "weights": "1"}, {"model": "b", "weights": "1"}) == []
    assert compare_pins({"model": "a"}, {"model": "b"}) == [("model", "a", "b")]


def test_each_file_of_a_model_is_under_its_own_pin(tmp_path):
    files = {"model-2.safetensors": "weights", "generation_config.json": "config", "chat_template.jinja": "tokenizer"}
    for name in (*files, "model-1.safetensors", "config.json", "tokenizer.json", "README.md"):
        (tmp_path / name).write_text("1")
    for name, pin in {**files, "README.md": None}.items():
        before = file_pins(tmp_path)
        (tmp_path / name).write_text("2")
        assert [mismatch.pin for mismatch in compare_pins(before, file_pins(tmp_path))] == ([pin] if pin else [])


def test_a_folder_without_safetensors_is_refused(tmp_path):
    (tmp_path / "pytorch_model.bin").touch()
    with pytest.raises(InputError, match="no weights file"):
        file_pins(tmp_path)
    with pytest.raises(InputError, match="no such folder"):
        locate(str(tmp_path / "typo"), None, "transformers")


def test_no_secret_or_path_of_vllms_environment_is_pinned():
    environment = {"VLLM_BATCH_INVARIANT": "1", "VLLM_ATTENTION_BACKEND": "FLASH_ATTN", "VLLM_API_KEY": "1234"}
    environment |= {"VLLM_CACHE_ROOT": "/home/me", "VLLM_PORT": "8000", "VLLM_NEW": "hunter2", "OTHER": "1"}
    assert switches(environment) == "VLLM_ATTENTION_BACKEND=FLASH_ATTN VLLM_BATCH_INVARIANT=1"


def test_an_unknown_stack_is_refused():
    with pytest.raises(InputError, match='no stack "os"'):
        open_stack("os", "model")


@pytest.mark.skipif(importlib.util.find_spec("torch") is not None, reason="torch is installed")
@pytest.mark.parametrize("name", ["transformers", "vllm"])
def test_a_missing_extra_is_named(name, tmp_path):
    with pytest.raises(InputError) as caught:
        open_stack(name, str(tmp_path))
    assert f"pip install '.[{name}]'" in caught.value.help


def test_every_stack_imports_without_its_libraries():
    program = """
import importlib, sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "vllm", "huggingface_hub"]))
from audita_replay.llm.stacks.stack import STACKS
print(*(getattr(importlib.import_module("audita_replay.llm.stacks." + m), c).__name__ for m, c in STACKS.values()))
"""
    assert len(subprocess.check_output([sys.executable, "-c", program]).split()) == 4
