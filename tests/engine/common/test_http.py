"""What the client makes of a server that fails, and whether it then knows that nothing was sent."""

import gzip
import socket
import threading
from contextlib import closing

import pytest

from audita_cert.common.http import Transport, Unreachable
from tests.replay.llm.fake_endpoint import running, send

MOST = 100


def post(url, timeout=10):
    with closing(Transport(url, most_bytes=MOST)) as transport:
        return transport.request("POST", "/", b"{}", timeout)


@pytest.fixture
def server():
    with running() as server:
        yield server


@pytest.mark.parametrize("size", [0, MOST])
def test_a_body_up_to_the_limit_is_read(server, size):
    server.script = [send(200, b"x" * size)]
    assert post(server.url).body == b"x" * size


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (send(200, b"x" * (MOST + 1)), "too long"),
        (lambda handler: handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + b"x" * (MOST + 1)), "too long"),
        (send(200, b"x", Content_Length="2"), "IncompleteRead"),
        (lambda handler: None, "closed connection"),
    ],
)
def test_without_a_whole_answer_the_request_may_have_been_acted_on_and_is_not_resent(server, step, cause):
    server.script = [step]
    with pytest.raises(Unreachable, match=cause) as caught:
        post(server.url)
    assert (caught.value.sent, len(server.posts)) == (True, 1)


@pytest.mark.parametrize(
    ("scheme", "listens", "cause", "sent"),
    [
        ("http", False, "^Connection refused$", False),
        ("https", False, "^Connection refused$", False),
        ("https", True, "timed out", False),  # It never gets past the handshake.
        ("http", True, "timed out", True),
    ],
)
def test_a_request_that_never_left_is_known_not_to_have_been_acted_on(scheme, listens, cause, sent):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        with pytest.raises(Unreachable, match=cause) as caught:
            post(f"{scheme}://127.0.0.1:{silent.getsockname()[1]}", timeout=0.2)
    assert caught.value.sent is sent


def test_a_redirect_and_a_compressed_body_come_back_as_they_are(server):
    packed = gzip.compress(b"x" * 10 * MOST)
    server.script = [send(307, packed, Location="/elsewhere", Content_Encoding="gzip")]
    answer = post(server.url)
    assert (answer.status, answer.body, len(server.posts)) == (307, packed, 1)


def test_a_connection_is_kept_until_it_is_closed(server):
    threads = []

    def keep_alive(handler):
        threads.append(threading.current_thread())  # The server has one for each connection.
        send(200, b"x", Connection="keep-alive")(handler)

    server.script = [keep_alive]
    transport = Transport(server.url)
    for _ in range(2):
        transport.request("POST", "/", b"{}", 10)
        transport.request("POST", "/", b"{}", 10)
        transport.close()
    assert threads[0] is threads[1] is not threads[2] is threads[3]
