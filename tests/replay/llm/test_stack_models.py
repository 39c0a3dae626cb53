"""The stacks `transformers` and `openai` with the real model: in this process, and behind llama.cpp's server."""

import json
import math
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from audita_check.errors import InputError
from audita_replay.llm import Calling, Tool, ToolCall, ToolResult
from audita_replay.llm.stacks.options import Options
from audita_replay.llm.stacks.stack import NoOutput, Request, Turn, compare_pins, open_stack
from audita_replay.llm.stacks.transformers_stack import Sampler
from audita_replay.llm.stacks.weights import Prompter, file_pins, locate
from tests.replay.llm import provision

pytestmark = pytest.mark.llm

CAPITAL = Request((Turn("user", "What is the capital of France?"),), seed=1, max_tokens=10)
SHIP = Request((Turn("user", "Invent a name for a ship."),), seed=2, max_tokens=10, temperature=1.5)


@pytest.fixture(params=["transformers_stack", "hosted_stack"])
def stack(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def tokenizer(smollm):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(smollm)


def altered(smollm: str, folder: Path, name: str, **changes: object) -> str:
    """The model with other values in one of its JSON files."""
    for file in Path(smollm).iterdir():
        if file.name != name:
            (folder / file.name).symlink_to(file)
    (folder / name).write_text(json.dumps({**json.loads((Path(smollm) / name).read_text()), **changes}))
    return str(folder)


def test_a_reply_ends_by_itself_at_a_stop_or_at_its_limit(stack):
    whole = stack.generate(replace(CAPITAL, max_tokens=60))
    assert (whole.text.startswith("The capital of France is Paris."), whole.finish) == (True, "stop")
    stopped = stack.generate(replace(CAPITAL, stop=("Paris", "ance is")))
    assert (stopped.text, stopped.finish) == ("The capital of Fr", "stop")
    cut = stack.generate(replace(CAPITAL, max_tokens=2))
    assert (cut.text, cut.finish) == ("The capital", "length")


def test_the_seed_and_the_sampling_fields_reach_the_model(stack):
    sampled, greedy = stack.generate(SHIP), stack.generate(replace(SHIP, temperature=0))
    assert len({sampled.text, greedy.text, stack.generate(replace(SHIP, seed=3)).text}) == 3
    for narrow in ({"top_k": 1}, {"top_p": 0.001}, {"min_p": 1}):
        assert stack.generate(replace(SHIP, **narrow)).text == greedy.text, narrow
    assert stack.generate(SHIP) == sampled


def test_a_prompt_that_does_not_fit_is_no_output_and_the_stack_goes_on(stack):
    outcome = stack.generate(replace(CAPITAL, turns=(Turn("user", "one two " * 5000),)))
    assert isinstance(outcome, NoOutput)
    assert "context" in outcome.reason
    assert "Paris" in stack.generate(CAPITAL).text


def test_a_template_that_would_drop_the_tools_gives_no_output(transformers_stack):
    assert "no place for tools" in transformers_stack.generate(replace(CAPITAL, tools=(Tool("look_up"),))).reason


def test_a_real_server_takes_tools_and_a_tools_answer_reaches_the_model(hosted_stack):
    """So small a model makes no sense of either, but its greedy reply changes with the answer."""
    call = ToolCall("look_up", '{"country": "France"}', "call_1")

    def reply(answer):
        turns = (*CAPITAL.turns, Calling("", [call]), ToolResult(answer, call))
        return hosted_stack.generate(replace(CAPITAL, turns=turns, tools=(Tool("look_up"),))).text

    assert reply("Paris") == reply("Paris") != reply("Write a poem about cats, cats and more cats.")


def test_a_server_that_wants_a_key_and_then_stops(monkeypatch):
    monkeypatch.setenv("TEST_KEY", os.urandom(12).hex())
    with provision.llama_server("--api-key", os.environ["TEST_KEY"]) as options:
        stack = open_stack("openai", provision.ALIAS, {**options, "key_env": "TEST_KEY", "retries": "1"})
        reply = stack.generate(CAPITAL)
        standard = open_stack("openai", provision.ALIAS, {"url": options["url"], "key_env": "TEST_KEY"})
        assert standard.generate(replace(CAPITAL, max_tokens=2)).text == "The capital"
        assert "401" in open_stack("openai", provision.ALIAS, options).generate(CAPITAL).reason
    assert "Paris" in reply.text
    assert reply.pins["fingerprint"]
    assert os.environ["TEST_KEY"] not in repr(reply)
    assert "tried 2 times" in stack.generate(CAPITAL).reason


def test_another_kind_of_server_does_not_pass_for_vllm(llama_options, smollm):
    options = {"url": llama_options["url"], "weights": smollm, "device": "cpu", "dtype": "float32"}
    with pytest.raises(InputError) as caught:
        open_stack("vllm-server", provision.ALIAS, options)
    assert "use the stack `openai`" in caught.value.help


def test_greedy_tokens_are_those_of_plain_forward_passes(transformers_stack, smollm, tokenizer):
    import torch
    from transformers import AutoModelForCausalLM

    reply = transformers_stack.generate(CAPITAL)
    prompt = tokenizer.apply_chat_template(CAPITAL.chat, add_generation_prompt=True, return_dict=True)["input_ids"]
    model = AutoModelForCausalLM.from_pretrained(smollm, dtype=torch.float32)
    logits = model(torch.tensor([[*prompt, *reply.token_ids]])).logits[0]
    assert tuple(logits.argmax(-1)[len(prompt) - 1 : -1].tolist()) == reply.token_ids


def test_a_call_neither_reads_nor_changes_the_state_of_the_process(transformers_stack):
    import torch

    before, threads = transformers_stack.generate(SHIP), torch.get_num_threads()
    state = torch.manual_seed(99).get_state()
    torch.set_num_threads(3)
    try:
        with torch.autocast("cpu"):
            assert transformers_stack.generate(SHIP) == before
        assert (torch.get_num_threads(), torch.are_deterministic_algorithms_enabled()) == (3, False)
        assert torch.equal(torch.get_rng_state(), state)
    finally:
        torch.set_num_threads(threads)


def test_the_models_own_sampling_defaults_are_ignored_and_a_change_is_named(transformers_stack, smollm, tmp_path):
    defaults = {"do_sample": True, "top_k": 1, "repetition_penalty": 9.0, "max_new_tokens": 2, "num_beams": 2}
    with open_stack("transformers", altered(smollm, tmp_path, "generation_config.json", **defaults)) as other:
        recorded, replayed = transformers_stack.generate(SHIP), other.generate(SHIP)
    assert [mismatch.pin for mismatch in compare_pins(recorded.pins, replayed.pins)] == ["config"]
    assert str(tmp_path) not in str(replayed.pins)
    assert "closed" in other.generate(SHIP).reason


def test_another_dtype_and_thread_count_are_named(transformers_stack, smollm):
    with open_stack("transformers", smollm, {"dtype": "bfloat16", "threads": "2"}) as other:
        assert compare_pins(transformers_stack.pins, other.pins) == [
            ("dtype", "float32", "bfloat16"),
            ("threads", "1", "2"),
        ]


def test_weights_that_would_be_filled_at_random_are_refused(smollm, tmp_path):
    with pytest.raises(InputError, match="the weights lack"):
        open_stack("transformers", altered(smollm, tmp_path, "config.json", num_hidden_layers=31))


def test_a_model_from_the_hub_has_the_pins_of_its_folder(transformers_stack, smollm, capfd):
    folder = locate(provision.MODEL, Path(smollm).resolve().name, "transformers")
    assert compare_pins(transformers_stack.pins, file_pins(folder)) == []
    assert "Fetching" not in capfd.readouterr().err


def test_a_missing_device_is_refused(smollm):
    with pytest.raises(InputError, match="no device cuda:99"):
        open_stack("transformers", smollm, {"device": "cuda:99"})


def test_a_template_that_reads_the_clock_is_given_a_fixed_date(tokenizer, monkeypatch):
    monkeypatch.setattr(tokenizer, "chat_template", "{{ strftime_now('%d %b %Y') }} {{ mood }}")
    with pytest.raises(InputError, match="needs the option `date`"):
        Prompter(tokenizer, Options("transformers", {}, Prompter.OPTIONS))
    given = {"date": "2001-02-03", "template": '{"mood": "calm"}'}
    prompter = Prompter(tokenizer, Options("transformers", given, Prompter.OPTIONS))
    assert tokenizer.decode(prompter.tokens(CAPITAL)) == "03 Feb 2001 calm"
    assert prompter.pins == {"date": "2001-02-03", "template": '{"mood": "..."}'}  # No pin shows a part of a prompt.
    assert "calm" in prompter.scope


# Four tokens, scored as the logarithms of 8, 4, 2 and 1. The prompt was token 0, and the reply so far is token 1 twice.
@pytest.mark.parametrize(
    ("fields", "weights"),
    [
        ({}, [8, 4, 2, 1]),
        ({"temperature": 0.5}, [64, 16, 4, 1]),
        ({"temperature": 1e-300}, [1, 0, 0, 0]),
        ({"top_k": 2}, [8, 4, 0, 0]),
        ({"top_p": 0.85}, [8, 4, 2, 0]),
        ({"min_p": 0.3}, [8, 4, 0, 0]),
        ({"repetition_penalty": 2}, [8**0.5, 2, 2, 1]),
        ({"presence_penalty": math.log(2)}, [8, 2, 2, 1]),
        ({"frequency_penalty": math.log(2)}, [8, 1, 2, 1]),
    ],
)
def test_tokens_are_drawn_at_the_rates_that_the_fields_define(fields, weights):
    import torch

    sampler = Sampler(replace(SHIP, **{"temperature": 1, **fields}), prompt_length=1)
    ids, scores = torch.tensor([[0, 1, 1]]), torch.tensor([[8.0, 4, 2, 1]]).log()
    drawn = Counter(int(sampler(ids, scores).argmax()) for _ in range(3000))
    assert [drawn[token] / 3000 for token in range(4)] == pytest.approx([w / sum(weights) for w in weights], abs=0.03)
    assert set(drawn) == {token for token in range(4) if weights[token]}
