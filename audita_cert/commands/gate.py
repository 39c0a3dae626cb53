"""`audita gate` and `audita conformance`: decide on actions before they happen, and certify that none escaped."""

import argparse
import json
import shlex
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audita_cert.files import check_output, write_certificate
from audita_check.errors import describe, printable

if TYPE_CHECKING:
    from audita_check.conformance import Fault


def register(commands: Any) -> None:
    gate = commands.add_parser(
        "gate",
        help="run a gate, which allows or refuses proposed actions",
        description="Run a gate: it rules on each proposed action by the sealed prohibitions, and records the ruling.\n"
        "Its key must be enrolled, and be among the recorder's readers.",
        epilog="example:\n  audita gate warden --url http://127.0.0.1:8740 --key warden.key --trust trust --accept ID",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    gate.add_argument("name", metavar="NAME", help="the name under which the gate is enrolled")
    gate.add_argument("--url", required=True, help="the recorder")
    gate.add_argument("--key", metavar="FILE", type=Path, required=True, help="the gate's private key")
    gate.add_argument("--trust", metavar="FILE", type=Path, required=True, help="the log's trust file")
    gate.add_argument("--accept", metavar="ID", required=True, help="the registry revision that you agree to enforce")
    gate.add_argument("--ca", metavar="FILE", type=Path, help="the certificates that vouch for the recorder's TLS")
    gate.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    gate.add_argument("--port", type=int, default=8742, help="0 picks a free one; default: %(default)s")
    gate.set_defaults(run=run_gate)
    parser = commands.add_parser(
        "conformance",
        help="certify that no action went round the gate; exit 1, naming each, if some did",
        description="Certify zero escapes: every action had its own allow, and every decision replays the same.\n"
        "Otherwise name each escape, write nothing, and exit 1.",
        epilog="example:\n  audita conformance office.record --out conformance.json",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("record", metavar="RECORD", type=Path)
    parser.add_argument("--out", metavar="CERT", type=Path, required=True, help="where to write the certificate")
    parser.add_argument("--from", dest="first", metavar="N", type=int, default=0, help="the first entry; default: 0")
    parser.add_argument("--to", dest="last", metavar="N", type=int, help="the last entry; default: the last sealed")
    parser.add_argument("--json", action="store_true", help="print the verdict, or the escapes, as JSON")
    parser.set_defaults(run=run_conformance)


def run_gate(arguments: argparse.Namespace) -> int:
    from audita_cert.gate.deciding import Gate
    from audita_cert.gate.remote import GateServer
    from audita_cert.service.client import Client

    signer = arguments.name, arguments.key, arguments.trust
    with (
        Client(arguments.url, *signer, accept=arguments.accept, ca=arguments.ca) as client,
        GateServer(Gate(client, client.log.trust), arguments.host, arguments.port) as server,
        suppress(KeyboardInterrupt),
    ):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        print(f"listening on {server.url}", flush=True)
        server.serve_forever()
    return 0


def run_conformance(arguments: argparse.Namespace) -> int:
    from audita_cert.auditing import NotProvable
    from audita_cert.gate.certifying import Escaped, issue
    from audita_cert.record.reading import Record
    from audita_check.conformance import conformance_lines

    check_output(arguments.out)
    try:
        with Record(arguments.record) as record:
            if next(record.sealed.store.outside(record.size), None) is not None:
                print("The record also holds entries that are not sealed. They are not covered.", file=sys.stderr)
            certificate, verdict = issue(record, arguments.first, arguments.last)
    except NotProvable as refusal:
        faults = refusal.faults if isinstance(refusal, Escaped) else []
        if arguments.json:
            print(json.dumps({"conforms": False, "reason": refusal.message, "faults": [*map(_as_json, faults)]}))
        elif faults:
            print(
                "\n".join(printable(f"{_label(fault)}: entry {fault.message.position}, {fault}.") for fault in faults)
            )
        print("No certificate was written." if faults else describe(refusal), file=sys.stderr)
        return 1
    write_certificate(arguments.out, certificate)
    print(json.dumps(verdict) if arguments.json else "\n".join(map(printable, conformance_lines(verdict))))
    out = printable(str(arguments.out))
    print(f"\nWrote {out}. The verdict above used the keys stored in the record.", file=sys.stderr)
    print(f"To check it against keys that you trust: audita-check {shlex.quote(out)} --trust FILE", file=sys.stderr)
    return 0


def _label(fault: "Fault") -> str:
    return "UNDECIDED" if not fault.certain else "ESCAPE" if fault.rule == "G9" else "INVALID"


def _as_json(fault: "Fault") -> dict[str, object]:
    message = fault.message
    about = {"position": message.position, "name": message.name, "kind": message.kind, "author": message.author}
    return {"finding": _label(fault).lower(), "rule": fault.rule, **about, "reason": fault.reason}
