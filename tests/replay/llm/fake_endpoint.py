"""A server on loopback that fails in the ways a script tells it to, which a real one will not do on demand."""

import json
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

Step = Callable[["Handler"], None]


class Seen(NamedTuple):
    path: str
    authorization: str | None
    body: Any
    time: float


def send(status: int, body: object = b"", **headers: str) -> Step:
    def step(handler: Handler) -> None:
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        handler.send_response(status)
        for name, value in {"Content_Length": str(len(data)), **headers}.items():
            handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()
        handler.wfile.write(data)

    return step


def completion(text: object = "hello", finish: object = "stop", **more: object) -> Step:
    return send(200, {"choices": [{"message": {"content": text}, "finish_reason": finish}], "model": "m-1", **more})


class Handler(BaseHTTPRequestHandler):
    server: "Server"
    body: Any = None

    def do_GET(self) -> None:
        self.server.gets.append(Seen(self.path, self.headers["Authorization"], None, time.monotonic()))
        self.server.pages.get(self.path, send(404))(self)

    def do_POST(self) -> None:
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.posts.append(Seen(self.path, self.headers["Authorization"], self.body, time.monotonic()))
        script = self.server.script
        with suppress(ConnectionError):
            (script.pop(0) if len(script) > 1 else script[0])(self)

    def log_message(self, *_: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    """Takes one step of `script` for each POST, and repeats the last."""

    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script: list[Step] = [completion()]
        self.pages: dict[str, Step] = {}
        self.posts: list[Seen] = []
        self.gets: list[Seen] = []


@contextmanager
def running(tls: tuple[Path, Path] | None = None) -> Iterator[Server]:
    with Server() as server:
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            server.socket = context.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http:", "https:")
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
