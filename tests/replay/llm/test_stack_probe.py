"""The probes of a vLLM server, against the faults that they look for. test_stack_engines.py has a real engine."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from audita_check.errors import InputError
from audita_replay.llm.stacks.batching import ProbedStack, Scored
from audita_replay.llm.stacks.stack import open_stack
from tests.replay.llm.fake_endpoint import running, send
from tests.replay.llm.test_stack_cache import ask


class Engine(ProbedStack):
    """Always gives the same tokens, with scores that drift in batches of the given sizes."""

    def __init__(self, batch, drifts=()):
        self.pins, self.drifts, self.sizes = {}, drifts, []
        self._probe(batch, "remedy")
        self.sizes.clear()

    def _run(self, requests, scored):
        self.sizes.append(len(requests))
        scores = (-1 + 1e-7 * (len(requests) in self.drifts),)
        return [Scored(self.reply(request, str(request.seed), "stop", ([1], [2])), scores) for request in requests]


@pytest.mark.parametrize(
    ("batch", "drifts", "sizes", "warned"),
    [(1, (), [1] * 6, 0), (4, (), [4, 2], 0), (4, (4,), [1] * 6, 1), (4, (3,), [1] * 6, 1)],
)
def test_batches_are_made_only_if_asked_for_and_equal_to_the_last_bit(batch, drifts, sizes, warned):
    engine = Engine(batch, drifts)
    assert "".join(reply.text for reply in engine.generate_all([ask(seed) for seed in range(6)])) == "012345"
    assert (engine.sizes, len(engine.warnings)) == (sizes, warned)


def answer(score=-1.0, ids=(5, 6), finish="stop", fingerprint="vllm-1"):
    choice = {"message": {"content": "x"}, "finish_reason": finish, "token_ids": ids}
    choice["logprobs"] = {"content": [{"logprob": score}]}
    return send(200, {"choices": [choice], "prompt_token_ids": [1], "system_fingerprint": fingerprint})


@pytest.fixture
def server():
    with running() as server:
        server.pages["/version"] = send(200, {"version": "0.32.0"})
        server.pages["/v1/models"] = send(200, {"data": [{"id": "m", "max_model_len": 512}]})
        server.script = [answer()]
        yield server


@pytest.fixture
def options(server, tmp_path):
    for name in ("model.safetensors", "config.json", "tokenizer.json"):
        (tmp_path / name).touch()
    return {"url": server.url, "weights": str(tmp_path), "device": "cuda H100", "dtype": "bfloat16"}


def test_what_the_operator_declared_is_marked_as_such(options):
    pins = open_stack("vllm-server", "m", options).pins
    assert (pins["declared"], pins["prefix_caching"]) == ("weights config tokenizer device dtype", "unknown")
    assert options.pop("weights") not in str(pins)
    with pytest.raises(InputError, match="needs the option `weights`"):
        open_stack("vllm-server", "m", options)


@pytest.mark.parametrize(
    ("script", "said"),
    [([answer(), answer(score=-1.0000001)], "two ways"), ([answer(ids=None)], "no token ids"), ([send(400)], "400")],
)
def test_a_server_that_cannot_be_pinned_is_refused(server, options, script, said):
    server.script = script
    with pytest.raises(InputError, match=said):
        open_stack("vllm-server", "m", options)


@pytest.mark.parametrize(
    ("step", "said"),
    [(answer(fingerprint="vllm-2"), "fingerprint changed"), (answer(finish="length"), "cut the reply")],
)
def test_a_reply_that_the_pins_would_misdescribe_is_no_output(server, options, step, said):
    stack = open_stack("vllm-server", "m", options)
    server.script = [step]
    assert said in stack.generate(ask(0)).reason


def test_the_same_weights_served_from_another_folder_repeat_every_pin(server, options):
    """vLLM's fingerprint hashes the model's path."""
    recorded = open_stack("vllm-server", "m", options).generate(ask(0))
    server.script = [answer(fingerprint="vllm-2")]
    assert open_stack("vllm-server", "m", options).generate(ask(0)).pins == recorded.pins


def test_calls_from_several_threads_reach_the_server_one_at_a_time(server, options):
    stack, events = open_stack("vllm-server", "m", options), []

    def slow(handler):
        events.append("in")
        time.sleep(0.03)
        events.append("out")
        answer()(handler)

    server.script = [slow]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(stack.generate, map(ask, range(4))))
    assert events == ["in", "out"] * 4
