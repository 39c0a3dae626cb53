"""Recording and gating an agent's use of an MCP server, with neither of them changed (docs/mcp.md).

logs.py opens the log and its signers, ledger.py records one session's calls, relay.py passes the protocol's messages
both ways, and transports.py connects that to the agent and to the server.
"""
