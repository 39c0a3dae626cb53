"""A gate in a process of its own. It signs each answer, so nobody in between can turn a refusal into an allow.

A request is a POST of `{"format", "ask": "decide" | "redeem", "id", "nonce"}`. It needs no credential: it only points
to a message that its author signed and the recorder holds, and whose id nobody can guess.
"""

import http.client
import os
import secrets
import ssl
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from audita_cert.common.files import StrPath
from audita_cert.gate.decision import Decision, Denied, Gate
from audita_cert.record.signing.keys import load_public_key
from audita_cert.record.signing.protocol import Sent
from audita_check.encoding import Json, b64, canonical, members, parse, unb64
from audita_check.errors import InputError, Rejected
from audita_check.record.entries import signed_bytes
from audita_check.record.notes import verifies

REQUEST, ANSWER = "audita-gate-request/1", "audita-gate-answer/1"
MOST_BYTES = 2**14
SECONDS = 30
SIGNATURE = "Audita-Signature"


class RemoteGate:
    """The gate that is enrolled as `name` with this public key, or .pub file. With no answer, nothing is allowed."""

    def __init__(self, url: str, name: str, key: bytes | StrPath, *, tls: ssl.SSLContext | None = None) -> None:
        self.url, self.name, self.tls = url, name, tls
        self.key = key if isinstance(key, bytes) else load_public_key(os.fspath(key))
        if not url.startswith(("http://", "https://")):
            raise InputError("the gate's address is not usable", "write it as http://HOST:PORT", url)
        if tls and not url.startswith("https://"):
            raise InputError("`tls` is for a gate that speaks TLS", "write its address as https://HOST:PORT", url)

    def decide(self, proposal: str) -> Decision:
        message, *rest = self._ask("decide", proposal)
        return Decision(Sent(*message), *rest)

    def redeem(self, action: str) -> None:
        self._ask("redeem", action)

    def _ask(self, ask: str, id: str) -> Json:
        request = {"format": REQUEST, "ask": ask, "id": id, "nonce": b64(secrets.token_bytes(18))}
        try:
            url = urlsplit(self.url)
            with closing(
                http.client.HTTPSConnection(url.netloc, timeout=SECONDS, context=self.tls)
                if url.scheme == "https"
                else http.client.HTTPConnection(url.netloc, timeout=SECONDS)
            ) as connection:
                connection.request("POST", url.path or "/", canonical(request).encode())
                response = connection.getresponse()
                text, signature = response.read(MOST_BYTES).decode(), response.getheader(SIGNATURE)
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise Denied(
                f"the gate did not answer: {error}", "do not act; check that it is running", self.url
            ) from None
        with suppress(Rejected):
            if verifies(self.key, unb64(signature, 64), signed_bytes(text, ANSWER)):
                answer = parse(text)
                if answer["request"] == request and "error" in answer:
                    raise Denied(*answer["error"])
                if answer["request"] == request:
                    return answer["result"]
        help = "do not act; check the gate's address and public key"
        raise Denied("the answer is not the gate's own, to this request", help, self.url)


class GateServer(ThreadingHTTPServer):
    daemon_threads = False  # Closing waits for the decisions in hand.
    request_queue_size = 128

    def __init__(self, gate: Gate, host: str = "127.0.0.1", port: int = 0) -> None:
        try:
            super().__init__((host, port), _Handler)
        except (OSError, OverflowError) as error:
            raise InputError(f"cannot listen on {host}:{port}: {error}", "choose another --host or --port") from None
        self.gate, self.url = gate, f"http://{host}:{self.server_port}"


class _Handler(BaseHTTPRequestHandler):
    server: GateServer
    timeout = 5

    def do_POST(self) -> None:
        length, request = self.headers.get("Content-Length", ""), None
        if length.isdecimal() and len(length) < 4:
            with suppress(Rejected):
                request = members(parse(self.rfile.read(int(length))), ("format", "ask", "id", "nonce"), "E1", "")
        usable = request and request["format"] == REQUEST and request["ask"] in ("decide", "redeem")
        if not (request and usable and all(type(value) is str for value in request.values())):
            self.send_error(400, f"This is not an {REQUEST} of under 1000 bytes")
            return
        gate, answer = self.server.gate, {"request": request}
        try:
            answer["result"] = (gate.decide if request["ask"] == "decide" else gate.redeem)(request["id"])
        except InputError as error:
            answer["error"] = [error.message, error.help]
        text = canonical(answer)
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(text.encode())))
            self.send_header(SIGNATURE, b64(gate.agent.key.sign(signed_bytes(text, ANSWER))))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_: object) -> None:
        """The log holds every decision, and a request holds nothing else."""
