"""What the commands that issue a certificate from a record have in common."""

import argparse

from audita_cert.attribution.certify import Issued
from audita_cert.commands.framework.output import note, show, typed, warn
from audita_cert.common.files import write_certificate
from audita_check.errors import InputError
from audita_check.output.text import verdict_lines


def hand_out(arguments: argparse.Namespace, issued: Issued) -> int:
    write_certificate(arguments.out, issued.certificate)
    show(arguments, issued.verdict, verdict_lines(issued.verdict))
    check = typed("audita-check", arguments.out, "--trust", "FILE")
    note("", f"Wrote {arguments.out}. The verdict above used the keys stored in the record.")
    note(f"To check it against keys that you trust: {check}")
    if issued.verdict.get("status") == "incomplete":
        warn(f"the verdict is incomplete: {issued.verdict['incomplete']}")
        note(" help: if the log was sealed too soon, audit a later checkpoint; `audita merge` fills in what is missing")
    return 0


def refuse(arguments: argparse.Namespace, refusal: InputError) -> int:
    """The record does not bear the certificate out, which is an answer."""
    show(arguments, {"certified": False, "reason": refusal.message}, [])
    note(f"No certificate: {refusal}.", f" help: {refusal.help}")
    return 1
