"""`audita complain`: report a harmful call in a record that `audita mcp` made."""

import argparse

from audita_cert.adapters.mcp.complaint import complain
from audita_cert.commands.framework.output import show, typed


def run(arguments: argparse.Namespace) -> int:
    complaint = complain(arguments.record, arguments.position)
    audit = typed("audita", "audit", arguments.record, "--incident", complaint.id, "--out", "incident.cert.json")
    show(arguments, {"incident": complaint.id}, ["The complaint is recorded and sealed. Next:", f"  {audit}"])
    return 0
