"""One session's calls and results, as messages of the log. It knows MCP's values, and nothing of its transports."""

import json
import secrets
from typing import NamedTuple

from audita_cert.adapters.mcp.logs import Parties
from audita_cert.adapters.tool_calls import Input, Scribe, used_by
from audita_cert.importers.traces.chat import tool_output, tools
from audita_cert.importers.traces.content import members, pick
from audita_cert.importers.traces.registry import reads_citations
from audita_cert.record.signing.protocol import Sent
from audita_check.encoding import Json

SOURCE = {"source": "audita mcp"}
"""Pinned by each message: it is what passed the proxy, and no statement by the party itself."""
RECENT = 64
"""A call names so many of the latest results. It names an earlier one only if it has no path to it through those."""


class Call(NamedTuple):
    tool: str
    arguments: str
    sent: list[Sent]
    saw: list[Sent]


class Ledger:
    def __init__(self, parties: Parties) -> None:
        self.parties, conversation = parties, secrets.token_hex(8)
        self._agent, self._server = (Scribe(each, conversation, SOURCE, custodian=True) for each in parties[:2])
        self._schemas: dict[str, Json] = {}
        self._results: list[Input] = []
        self._exact, self._all = reads_citations(parties.agent.revision.registry), list[Sent]()
        """Where a duty asks what a call cites, the call lists every message of every result."""

    def offered(self, listing: Json) -> None:
        self._schemas |= {tool.name: tool.parameters for tool in tools(members(listing).get("tools"))}

    def call(self, tool: str, arguments: Json) -> Call:
        """If this raises, the call must not reach the server."""
        text, results = json.dumps(arguments, ensure_ascii=False), list(self._results)
        cites = used_by(text, results, arguments=True)
        saw = list(self._all) if self._exact else [result.messages[-1] for result in results]
        server, gate = self.parties.server, self.parties.gate
        try:
            schema = self._schemas.get(tool)
            sent = self._agent.call(tool, text, to=server.name, cites=cites, saw=saw, gate=gate, schema=schema)
            for message in sent:
                server.acknowledge(message)
        finally:
            self.parties.seal()
        return Call(tool, text, sent, saw)

    def result(self, call: Call, result: dict[str, Json]) -> None:
        """If this raises, the result must not reach the agent."""
        parts = result.get("content", result.get("contents", result.get("messages")))
        if parts is None:  # Such as the handle of a task, whose outcome the agent will fetch later.
            self._record(call, None, failed=False)
            return
        turn = tool_output([_as_block(part) for part in parts] if isinstance(parts, list) else parts)
        data = result.get("structuredContent")
        if isinstance(data, dict) and data.keys() == {"result"}:  # An SDK puts any value but an object under that key.
            data = data["result"]
        given = json.dumps(data, ensure_ascii=False) if isinstance(data, dict | list) else None
        failed = turn.failed or bool(result.get("isError"))
        self._record(call, turn.text if parts else given or "", failed=failed, data=given)

    def error(self, call: Call, message: str) -> None:
        self._record(call, f"Error: {message}", failed=True)

    def _record(self, call: Call, text: str | None, *, failed: bool, data: str | None = None) -> None:
        agent = self.parties.agent
        sent = self._server.result(
            call.tool, call.arguments, text, failed=failed, to=agent.name, call=call.sent, data=data
        )
        with agent.lock:  # A receipt between another session's allow and its call would make that allow stale.
            for message in sent:
                agent.acknowledge(message)
        reached, results = set(call.saw), [*self._results, Input(text or "", sent, failed)]
        self._results = [each for each in results[:-RECENT] if each.messages[-1] not in reached] + results[-RECENT:]
        self._all += sent if self._exact else []
        agent.flush()
        self.parties.seal()


def _as_block(part: Json) -> Json:
    """The text of a resource or of a prompt's message, in the form that a tool's has."""
    inner = members(pick(part, "resource", "content") or part)
    return {"type": "text", "text": inner["text"]} if isinstance(inner.get("text"), str) else part
