"""Passing one session's JSON-RPC messages both ways, unchanged but for the calls that must not go through."""

import json
import logging
from typing import Any

import anyio
from anyio.to_thread import run_sync
from mcp.shared.message import ClientMessageMetadata, ServerMessageMetadata, SessionMessage
from mcp_types import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    ErrorData,
    JSONRPCError,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
)

from audita_cert.adapters.mcp.ledger import Call, Ledger
from audita_check.errors import InputError, quoted

CALL = "tools/call"
RECORDED = (CALL, "resources/read", "prompts/get")
"""The last two also put a server's text before the model. Each is recorded as a call to a tool of that name."""
_NOT_ARGUMENTS = ("_meta", "inputResponses", "requestState")

Streams = tuple[Any, Any]
"""A transport's stream to read from, and its stream to write to."""
Answer = JSONRPCResponse | JSONRPCError

log = logging.getLogger("audita")


class Relay:
    """`sessions` makes both ends agree on a version of the protocol that has a handshake, and so a session."""

    def __init__(self, ledger: Ledger, agent: Streams, server: Streams, *, sessions: bool) -> None:
        self._ledger, self._agent, self._server, self._sessions = ledger, agent, server, sessions
        self._asked: dict[str, tuple[JSONRPCRequest, Call | None]] = {}
        """The agent's requests that have no answer yet. Some servers give the id 1 back as "1"."""
        self._unfinished: dict[str, Call] = {}
        """The calls for which the server wants more input. The agent sends each again, and it is still one call."""
        self._headers: dict[str, str] = {}
        self.server_left = False

    async def run(self, first: SessionMessage | None = None) -> None:
        """Return once either end has gone. `first` is a message that was already taken from the agent's stream."""
        if first:
            await self._from_agent(first.message)
        async with anyio.create_task_group() as tasks:

            async def pump(stream: Any, take: Any) -> None:
                try:
                    async for item in stream:
                        if isinstance(item, SessionMessage):  # What is not JSON-RPC goes no further.
                            await take(item.message)
                    self.server_left = stream is self._server[0]
                except (anyio.ClosedResourceError, anyio.BrokenResourceError):
                    pass
                tasks.cancel_scope.cancel()

            tasks.start_soon(pump, self._agent[0], self._from_agent)
            tasks.start_soon(pump, self._server[0], self._from_server)

    async def _from_agent(self, message: Any) -> None:
        if isinstance(message, JSONRPCNotification) and message.method in RECORDED:
            return  # A lenient server might carry it out, and nobody would be told.
        if isinstance(message, JSONRPCRequest) and (answer := await self._admit(message)):
            await self._agent[1].send(SessionMessage(answer))
        else:
            await self._server[1].send(SessionMessage(message, ClientMessageMetadata(headers=self._headers or None)))

    async def _admit(self, request: JSONRPCRequest) -> Answer | None:
        """The proxy's own answer, if the request is not to reach the server."""
        if str(request.id) in self._asked:
            return _error(request, INVALID_REQUEST, "A request with this id is still under way")
        if self._sessions and request.method == "server/discover":
            return _error(request, METHOD_NOT_FOUND, "Over HTTP, start a session with `initialize`")
        call, params = None, request.params or {}
        if request.method in RECORDED:
            tool, arguments = _called(request)
            if not isinstance(tool, str) or not isinstance(arguments, dict):
                return _error(request, INVALID_PARAMS, "A call needs a tool's name, and an object of arguments")
            if params.get("inputResponses") or params.get("requestState"):
                call = self._unfinished.pop(_key(request, params.get("requestState")), None)
            try:
                call = call or await run_sync(self._ledger.call, tool, arguments)
            except InputError as error:
                log.warning("%s was not run: %s; %s", quoted(tool), error.message, error.help)
                return _failure(request, self._ledger.parties.refusal(error))
        self._asked[str(request.id)] = request, call
        return None

    async def _from_server(self, message: Any) -> None:
        if not isinstance(message, Answer):
            # Over HTTP, an agent that opened no stream of its own hears only on those of its requests.
            latest = next((request.id for request, _ in reversed(self._asked.values())), None)
            await self._agent[1].send(SessionMessage(message, ServerMessageMetadata(related_request_id=latest)))
        elif asked := self._asked.pop(str(message.id), None):  # A second answer would get round the record.
            await self._agent[1].send(SessionMessage(await self._answered(*asked, message)))

    async def _answered(self, request: JSONRPCRequest, call: Call | None, answer: Answer) -> Answer:
        result = answer.result if isinstance(answer, JSONRPCResponse) else {}
        if request.method == "initialize" and isinstance(version := result.get("protocolVersion"), str):
            self._headers = {"mcp-protocol-version": version}
        elif request.method == "tools/list":
            self._ledger.offered(result)
        elif call and result.get("resultType") == "input_required":
            self._unfinished[_key(request, result.get("requestState"))] = call
        elif call:
            try:
                if isinstance(answer, JSONRPCError):
                    await run_sync(self._ledger.error, call, answer.error.message)
                else:
                    await run_sync(self._ledger.result, call, result)
            except InputError as error:
                log.warning("the result of %s is withheld: %s; %s", quoted(call.tool), error.message, error.help)
                return _failure(
                    request, "Error: the tool ran, and its result is withheld, as it could not be recorded."
                )
        return answer


def _called(request: JSONRPCRequest) -> tuple[Any, Any]:
    params = request.params or {}
    if request.method != CALL:
        return request.method, {key: value for key, value in params.items() if key not in _NOT_ARGUMENTS}
    return params.get("name"), {} if params.get("arguments") is None else params["arguments"]


def _key(request: JSONRPCRequest, state: object) -> str:
    return json.dumps([_called(request), state], sort_keys=True)


def _error(request: JSONRPCRequest, code: int, text: str) -> Answer:
    return JSONRPCError(jsonrpc="2.0", id=request.id, error=ErrorData(code=code, message=text))


def _failure(request: JSONRPCRequest, text: str) -> Answer:
    """A framework shows a tool's error to the model. An error of the protocol would end its run."""
    if request.method != CALL:
        return _error(request, INTERNAL_ERROR, text)
    result = {"content": [{"type": "text", "text": text}], "isError": True, "resultType": "complete"}
    return JSONRPCResponse(jsonrpc="2.0", id=request.id, result=result)
