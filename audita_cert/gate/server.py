"""A gate behind HTTP, which answers the requests that `remote.py` describes. It needs the extra `server`."""

import asyncio
from contextlib import suppress
from functools import partial

from aiohttp import web

from audita_cert.gate.decision import Gate
from audita_cert.gate.remote import ANSWER, REQUEST, SIGNATURE
from audita_cert.server.hosting import Listener
from audita_check.encoding import Json, b64, canonical, members, parse
from audita_check.errors import InputError, Rejected
from audita_check.record.entries import signed_bytes

REQUEST_BYTES = 1000
REQUEST_SECONDS = 5


def serve(gate: Gate, listener: Listener) -> None:
    """Return after SIGINT or SIGTERM, once the decisions in hand are recorded."""
    asyncio.run(listener.serve(application(gate)))


def application(gate: Gate) -> web.Application:
    app = web.Application()
    app.router.add_post("/{path:.*}", partial(_answer, gate))  # A proxy in front may pass on any path.
    return app


async def _answer(gate: Gate, http: web.Request) -> web.Response:
    request = await _read(http)
    rule = gate.decide if request["ask"] == "decide" else gate.redeem
    answer: dict[str, Json] = {"request": request}
    try:
        answer["result"] = await asyncio.to_thread(rule, request["id"])
    except InputError as error:
        answer["error"] = [error.message, error.help]
    text = canonical(answer)
    signature = b64(gate.agent.key.sign(signed_bytes(text, ANSWER)))
    return web.Response(body=text.encode(), content_type="application/json", headers={SIGNATURE: signature})


async def _read(http: web.Request) -> dict[str, str]:
    if http.content_length is not None and http.content_length < REQUEST_BYTES:
        with suppress(Rejected, TimeoutError):
            body = await asyncio.wait_for(http.read(), REQUEST_SECONDS)
            request: dict[str, Json] = members(parse(body), ("format", "ask", "id", "nonce"), "E1", "")
            is_text = all(type(value) is str for value in request.values())
            if is_text and request["format"] == REQUEST and request["ask"] in ("decide", "redeem"):
                return request
    raise web.HTTPBadRequest(text=f"This is not an {REQUEST} of under {REQUEST_BYTES} bytes")
