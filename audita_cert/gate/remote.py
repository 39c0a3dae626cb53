"""Asking a gate in a process of its own. It signs each answer, so nobody in between can turn a refusal into an allow.

A request is a POST of `{"format", "ask": "decide" | "redeem", "id", "nonce"}`. It needs no credential: it only points
to a message that its author signed and the recorder holds, and whose id nobody can guess.
"""

import os
import secrets
import ssl
from contextlib import closing, suppress

from audita_cert.common.files import StrPath
from audita_cert.common.http import Transport, Unreachable
from audita_cert.gate.decision import Decision, Denied
from audita_cert.record.signing.keys import load_public_key
from audita_cert.record.signing.protocol import Sent
from audita_check.encoding import Json, b64, canonical, parse, unb64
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
            # A connection for each request: a kept one may have died unseen, and `redeem` cannot be sent twice.
            with closing(Transport(self.url, self.tls, MOST_BYTES)) as transport:
                path = "/" if self.url.endswith("/") else ""  # A proxy may tell `/gate/` from `/gate`.
                response = transport.request("POST", path, canonical(request).encode(), SECONDS)
            text, signature = response.body.decode(), response.headers.get(SIGNATURE)
        except (Unreachable, InputError, UnicodeDecodeError) as error:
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
