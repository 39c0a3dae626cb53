"""`audita mcp`: stand between an agent and an MCP server."""

import argparse
import logging
import os
import socket
import sys
from contextlib import ExitStack, closing

import anyio

from audita_cert.adapters.mcp.logs import Names, Parties, in_log, in_own_record
from audita_cert.adapters.mcp.transports import Server, over_http, over_stdio
from audita_cert.client.remote_log import RemoteLog
from audita_cert.commands.framework.output import note, warn
from audita_cert.common.files import read_text
from audita_cert.gate.remote import RemoteGate
from audita_check.errors import InputError, quoted
from audita_dsl import compile_registry

OWN, LIVE, GATE = {"registry", "out"}, {"url", "key", "trust", "accept"}, {"gate", "gate_url", "gate_key"}


def run(arguments: argparse.Namespace) -> int:
    logging.basicConfig(format="audita: %(message)s")
    token = read_text(arguments.server_token_file).partition("\n")[0].strip() if arguments.server_token_file else None
    server = Server(arguments.server_command, arguments.server_url, token)
    with ExitStack() as stack:
        listener = None if arguments.port is None else stack.enter_context(_listening(arguments.port))
        parties = _parties(arguments, stack)
        names = f"{quoted(parties.agent.name)} and {quoted(parties.server.name)}"
        note(f"The operator signs for {names}, as custodian: the record is this proxy's word for what passed it.")
        note(f"{quoted(parties.gate.name)} rules on each gated call." if parties.gate else "No call is refused.")
        for caution in parties.cautions():
            warn(caution)

        def stop(server_left: bool) -> None:
            stack.close()
            if server_left:
                note("error: the server has gone", " help: run its command alone, to see why")
            sys.stderr.flush()
            os._exit(2 if server_left else 0)

        if listener is None:
            anyio.run(over_stdio, parties, server, stop)
        else:
            print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
            anyio.run(over_http, parties, server, listener)
    return 0


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"cannot listen: {error.strerror}", "choose another --port") from None


def _parties(arguments: argparse.Namespace, stack: ExitStack) -> Parties:
    given = {name for name in OWN | LIVE | GATE if getattr(arguments, name)}
    names = Names(arguments.agent, arguments.server)
    if given == OWN:
        core = compile_registry(read_text(arguments.registry), str(arguments.registry))
        return stack.enter_context(in_own_record(arguments.out, core, names, gated=not arguments.no_gate))
    if given - GATE != LIVE:
        help = "give --registry and --out, or else --url, --key, --trust and --accept"
        raise InputError("it is not clear where to record", help)
    if given & GATE != (set() if arguments.no_gate else GATE):
        raise InputError(
            "it is not clear which gate rules", "give --gate, --gate-url and --gate-key, or else --no-gate"
        )
    gate = None if arguments.no_gate else RemoteGate(arguments.gate_url, arguments.gate, arguments.gate_key)
    log = stack.enter_context(closing(RemoteLog(arguments.url, arguments.key, arguments.trust, ca=arguments.ca)))
    return stack.enter_context(in_log(log, log.key, arguments.accept, names, gate))
