"""What the hosted stack does when a server fails, and where its key may go. test_stack_models.py has a real server."""

import base64
import copy
import email.utils
import select
import socket
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import replace

import pytest

from audita_check.errors import InputError
from audita_replay.llm.stacks.cache import CachedStack
from audita_replay.llm.stacks.stack import NoOutput, Request, Turn, compare_pins, open_stack
from audita_replay.llm.stacks.turns import Calling, Tool, ToolCall, ToolResult
from tests.engine.server.tls import self_signed
from tests.replay.llm.fake_endpoint import Handler, completion, running, send

ASK = Request((Turn("user", "hi"),), seed=7, max_tokens=9, temperature=0.5)
KEY = "made-up-Zq81xLw0Rv55tYbn"


@pytest.fixture
def server():
    with running() as server:
        yield server


@pytest.fixture
def waits(monkeypatch):
    """The waits between tries, which are noted and not made."""
    noted = []
    monkeypatch.setattr("audita_replay.llm.stacks.endpoint.sleep", noted.append)
    return noted


@pytest.fixture
def connect(server, waits, monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)

    def connect(*script, **options):
        server.script = list(script) or server.script
        return open_stack("openai", "m", {"url": server.url, "key_env": "TEST_KEY", **options})

    return connect


def test_every_standard_field_is_sent_and_the_rest_are_pinned_as_unsent(server, connect):
    stack = connect(completion(system_fingerprint="fp_1"))
    reply = stack.generate(replace(ASK, stop=("END",)))
    ((path, authorization, body, _),) = server.posts
    assert (path, authorization) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert body == {
        "model": "m",
        "messages": [{"role": "user", "content": "hi"}],
        "n": 1,
        "stream": False,
        "stop": ["END"],
        "seed": 7,
        "max_completion_tokens": 9,
        "temperature": 0.5,
        "top_p": 1,
        "presence_penalty": 0,
        "frequency_penalty": 0,
    }
    assert (stack.pinned, reply.text, reply.token_ids) == (False, "hello", None)
    assert (reply.pins["fingerprint"], reply.pins["served_model"]) == ("fp_1", "m-1")
    assert reply.pins["unsent"] == "top_k min_p repetition_penalty"


def test_a_field_that_the_dialect_lacks_is_not_dropped_in_silence(server, connect):
    assert "cannot send `top_k`" in connect().generate(replace(ASK, top_k=5)).reason
    assert server.posts == []


@pytest.mark.parametrize("status", [408, 409, 429, 500, 503])
def test_a_passing_failure_is_tried_again_with_the_same_request(server, connect, status):
    assert connect(send(status), send(status), completion()).generate(ASK).text == "hello"
    assert [post.body for post in server.posts] == [server.posts[0].body] * 3


def test_retries_back_off_and_end(server, connect, waits):
    outcome = connect(send(503, {"error": {"message": "busy"}}), retries="6").generate(ASK)
    assert outcome == NoOutput('127.0.0.1 answered 503: "busy" (tried 7 times)')
    assert len(server.posts) == 7
    assert all(0.75 * most <= wait <= most for wait, most in zip(waits, [0.5, 1, 2, 4, 8, 8], strict=True))


@pytest.mark.parametrize(
    "step",
    [
        send(400, {"error": "bad"}),
        send(401),
        send(404, b"<html>"),
        send(429, {"error": {"code": "insufficient_quota"}}, Retry_After="1"),
        send(500, x_should_retry="false"),
    ],
)
def test_a_lasting_failure_is_not_tried_again(server, connect, waits, step):
    assert isinstance(connect(step, completion()).generate(ASK), NoOutput)
    assert (len(server.posts), waits) == (1, [])


@pytest.mark.parametrize("form", ["seconds", "a fraction", "milliseconds", "date"])
def test_the_wait_that_a_server_asks_for_is_kept(connect, waits, form):
    headers = {
        "seconds": {"Retry_After": "100"},
        "a fraction": {"Retry_After": "99.5"},
        "milliseconds": {"Retry_After": "1", "retry_after_ms": "100000"},
        "date": {"Retry_After": email.utils.formatdate(time.time() + 100, usegmt=True)},
    }
    assert connect(send(429, **headers[form]), completion()).generate(ASK).text == "hello"
    assert waits == [pytest.approx(90, abs=10)]


def test_the_wait_is_really_made(server):
    server.script = [send(429, retry_after_ms="150"), completion()]
    open_stack("openai", "m", {"url": server.url}).generate(ASK)
    assert server.posts[1].time - server.posts[0].time >= 0.15


@pytest.mark.parametrize("value", ["soon", "-5", "nan", "inf", "Fri, 99 Dec 99999999999 00:00:00 GMT"])
def test_an_unreadable_wait_gives_the_usual_one(connect, waits, value):
    assert connect(send(429, Retry_After=value), completion()).generate(ASK).text == "hello"
    assert waits == [pytest.approx(0.44, abs=0.07)]


def test_a_wait_that_is_too_long_ends_this_call_and_holds_off_the_next(server, connect, waits):
    stack = connect(send(429, Retry_After="3600"), completion())
    assert all("longer than `max_wait`" in stack.generate(ASK).reason for _ in range(2))
    assert (len(server.posts), waits) == (1, [])


@pytest.mark.parametrize("start", [b"", b"HTTP/1.0 200 OK\r\nSlow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_silent_or_dripping_server_runs_out_of_time(connect, start):
    over = threading.Event()

    def drip(handler):
        handler.wfile.write(start)
        while not over.wait(0.02):
            handler.wfile.write(b"." if start else b"")

    try:
        assert "did not answer within 0.5 s" in connect(drip, timeout="0.5", retries="0").generate(ASK).reason
    finally:
        over.set()


@pytest.mark.parametrize("step", [lambda handler: None, send(200, b'{"cho', Content_Length="99")])
def test_a_dropped_connection_is_tried_again(connect, step):
    assert connect(step, completion()).generate(ASK).text == "hello"


@pytest.mark.parametrize(
    "step",
    [
        *(send(200, body) for body in (b"", b"<html>", b"[" * 100_000, None, [], {}, {"error": "x"})),
        *(send(200, {"choices": choices}) for choices in (None, [], [1], [{"message": "x", "finish_reason": "stop"}])),
        *(completion(text) for text in (None, 5, ["x"], "\ud800")),
        *(completion(finish=finish) for finish in (None, "content_filter", "tool_calls", [])),
        *(completion(system_fingerprint=value) for value in (1.5, "x" * 501)),
    ],
)
def test_an_answer_that_is_not_a_whole_reply_is_no_output(connect, step):
    assert isinstance(connect(step).generate(ASK), NoOutput)


def test_a_change_of_fingerprint_is_flagged(connect):
    stack = connect(*(completion(system_fingerprint=name) for name in ("fp_1", "fp_1", "fp_2")))
    first, _ = stack.generate(ASK), stack.generate(ASK)
    assert not stack.warnings
    assert [mismatch.pin for mismatch in compare_pins(first.pins, stack.generate(ASK).pins)] == ["fingerprint"]
    assert '"fp_1", then "m-1" at "fp_2"' in stack.warnings[0]


def test_a_change_of_fingerprint_across_a_resumed_replay_is_flagged(connect, tmp_path):
    with CachedStack(connect(completion(system_fingerprint="fp_1")), tmp_path / "calls") as stack:
        stack.generate(ASK)
    with CachedStack(connect(completion(system_fingerprint="fp_2")), tmp_path / "calls") as stack:
        stack.generate_all([ASK, replace(ASK, seed=8)])
        assert (stack.made, len(stack.warnings)) == (1, 1)
        assert '"fp_1", then "m-1" at "fp_2"' in stack.warnings[0]


def test_a_batch_is_in_flight_at_once_and_keeps_its_order(connect):
    together = threading.Barrier(4, timeout=20)

    def echo(handler):
        together.wait()
        completion(str(handler.body["seed"]))(handler)

    replies = connect(echo, batch="4").generate_all([replace(ASK, seed=seed) for seed in range(8)])
    assert "".join(reply.text for reply in replies) == "01234567"


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_not_followed(connect, status):
    with running() as other:
        assert "redirect" in connect(send(status, Location=other.url)).generate(ASK).reason
        assert other.posts == other.gets == []


def test_the_key_goes_over_https_only_to_a_server_that_is_trusted(connect, tmp_path, monkeypatch):
    certificate, private = self_signed(tmp_path)
    with running((certificate, private)) as secure:
        with pytest.raises(InputError, match="certificate verify failed"):
            connect(url=secure.url)
        assert secure.gets == []
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert connect(url=secure.url).generate(ASK).text == "hello"
        assert secure.posts[0].authorization == f"Bearer {KEY}"


def test_a_proxy_is_not_used_for_this_machine(connect, monkeypatch):
    with running() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert connect().generate(ASK).text == "hello"
        assert proxy.posts == proxy.gets == []


@pytest.fixture
def tunnels(tmp_path, monkeypatch):
    """A proxy's port, what it was asked for, and the server behind it, which is taken for another machine."""
    asked, (certificate, private) = [], self_signed(tmp_path)

    def tunnel(handler):
        asked.append(handler.headers)
        send(200)(handler)
        with socket.create_connection(secure.server_address) as far, suppress(ConnectionError):
            other = {far: handler.connection, handler.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                other[ready].sendall(data)

    monkeypatch.setattr(Handler, "do_CONNECT", tunnel, raising=False)
    monkeypatch.setattr("audita_replay.llm.stacks.endpoint._is_loopback", lambda host: False)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    monkeypatch.setenv("no_proxy", "")
    with running() as proxy, running((certificate, private)) as secure:
        yield proxy.server_port, asked, secure


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_a_proxy_gets_its_own_password_and_not_the_key(connect, tunnels, monkeypatch, scheme):
    port, asked, secure = tunnels
    monkeypatch.setenv("https_proxy", f"{scheme}me:p%40ss@127.0.0.1:{port}")
    assert connect(url=secure.url).generate(ASK).text == "hello"
    assert [each["Proxy-Authorization"] for each in asked] == [f"Basic {base64.b64encode(b'me:p@ss').decode()}"] * 2
    assert KEY not in "".join(map(str, asked))
    assert secure.posts[0].authorization == f"Bearer {KEY}"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert connect(url=secure.url).generate(ASK).text == "hello"
    assert len(asked) == 2


def test_an_unusable_proxy_is_named_without_its_password(connect, tunnels, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://me:secret@127.0.0.1:port")
    with pytest.raises(InputError, match="https_proxy") as caught:
        connect(url=tunnels[2].url)
    assert "secret" not in caught.value.describe()


@pytest.mark.parametrize(
    "step",
    [
        completion(),
        completion(f"your key is {KEY}"),
        completion(system_fingerprint=KEY),
        completion(finish=KEY),
        send(401, {"error": {"message": f"Incorrect key: {KEY}"}}),
        send(400, {"error": {"message": f"bad header Bearer {KEY}, or {KEY[:10]}***{KEY[-8:]}"}}),
        lambda handler: handler.wfile.write(f"{KEY}\r\n".encode()),
        lambda handler: handler.wfile.write(f"HTTP/1.0 200 OK\r\nno header but {KEY}\r\n\r\n".encode()),
    ],
)
def test_the_key_is_in_no_outcome_cache_or_log(connect, tmp_path, capfd, caplog, step):
    caplog.set_level("DEBUG")
    with CachedStack(connect(step), tmp_path / "calls") as stack:
        written = repr([stack.generate(ASK), stack.pins, stack.warnings, capfd.readouterr(), caplog.text])
    written += "".join(path.read_text("latin-1") for path in tmp_path.iterdir())
    assert KEY[-8:] not in written
    assert KEY[:10] not in written


def test_no_key_is_sent_unless_its_variable_is_named(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    open_stack("openai", "m", {"url": server.url}).generate(ASK)
    assert [seen.authorization for seen in server.gets + server.posts] == [None, None]


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("url", "", "needs the option `url`"),
        ("url", "127.0.0.1:{port}", "base address"),
        ("url", "ftp://127.0.0.1:{port}", "base address"),
        ("url", "http://127.0.0.1:{key}", "base address"),
        ("url", "http://127.0.0.1:{port}/v1 {key}", "base address"),
        ("url", "http://me:{key}@127.0.0.1:{port}/v1", "leave out any user"),
        ("url", "http://127.0.0.1:{port}/v1?key={key}", "leave out any user"),
        ("url", "http://127.1:{port}/v1", "only over https"),  # This server, by a name not known to be local.
        ("key_env", "{key}", "is not set"),
        ("key_env", "BROKEN_KEY", "cannot carry"),
        ("key", "{key}", 'no option "key"'),
        ("timeout", "nan", "above 0"),
        ("retries", "-1", "whole number"),
        ("dialect", "{key}", "choose one of"),
    ],
)
def test_a_bad_option_is_refused_before_any_request_and_is_not_repeated(
    server, connect, monkeypatch, name, value, said
):
    monkeypatch.setenv("BROKEN_KEY", f"{KEY}\n{KEY}")
    with pytest.raises(InputError) as caught:
        connect(**{name: value.format(port=server.server_port, key=KEY)})
    assert said in caught.value.describe()
    assert KEY not in caught.value.describe() + "".join(traceback.format_exception(caught.value))
    assert server.gets == []


@pytest.mark.parametrize("page", [send(401), send(302, Location="/elsewhere"), lambda handler: None])
def test_a_server_that_no_call_could_use_is_refused_at_once(server, connect, page):
    server.pages["/v1/models"] = page
    with pytest.raises(InputError, match=r"127\.0\.0\.1"):
        connect()


def test_two_servers_on_one_host_do_not_share_cached_replies(connect, tmp_path):
    with running() as other:
        other.script = [completion("other")]
        texts = []
        for stack in (connect(), connect(url=other.url)):
            with CachedStack(stack, tmp_path / "calls") as cached:
                texts.append(cached.generate(ASK).text)
    assert texts == ["hello", "other"]


@pytest.mark.parametrize("text", [None, "", "\n", "<think>First, the sum", "<think>Done.</think>\n"])
def test_a_reply_that_ran_out_of_tokens_before_any_answer_is_no_output(connect, text):
    assert "before it answered" in connect(completion(text, "length")).generate(ASK).reason


def test_tools_and_their_turns_go_out_and_calls_come_back_through_the_cache(connect, server, tmp_path):
    call = {"id": "c2", "type": "function", "function": {"name": "pay", "arguments": '{"sum": 5}'}}
    said = {"message": {"content": None, "tool_calls": [call]}, "finish_reason": "tool_calls"}
    earlier = ToolCall("pay", '{"sum": 1}', "c1")
    turns = (*ASK.turns, Calling("", [earlier]), ToolResult("done", earlier))
    request = Request(turns, seed=1, tools=(Tool("pay", "Pay a sum."),))
    for made in (1, 0):
        with CachedStack(connect(send(200, {"choices": [said]})), tmp_path / "calls") as stack:
            assert (stack.generate(request).calls, stack.made) == ((ToolCall("pay", '{"sum": 5}', "c2"),), made)
    (body,) = (post.body for post in server.posts)
    assert body["tools"][0]["function"]["description"] == "Pay a sum."
    assert body["messages"][-2]["tool_calls"][0]["function"] == {"name": "pay", "arguments": '{"sum": 1}'}
    assert body["messages"][-1] == {"role": "tool", "tool_call_id": "c1", "content": "done"}
    assert request.pins["prompt"] != Request(turns, seed=1).pins["prompt"]
    other = replace(request, turns=(*ASK.turns, Calling("", [earlier._replace(arguments="{}")]), turns[-1]))
    assert other != request == copy.deepcopy(request) and other.pins["prompt"] != request.pins["prompt"]
