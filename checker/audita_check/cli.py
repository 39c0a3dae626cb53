"""The `audita-check` command. It opens no socket, and writes no file unless it is asked to export."""

import argparse
import gc
import io
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from .certificate import analyse, check, read_certificate
from .errors import InputError, Rejected, describe, printable
from .evidence import open_evidence
from .render import verdict_lines
from .trust import read_trust
from .wire import MAX_FILE_BYTES
from .words import registry_lines

COLLECT_AFTER = 1_000_000
"""Nearly all that is read stays in use, so frequent searches for garbage would take a quarter of the time."""

_EPILOG = """\
example:
  audita-check incident.cert.json --trust line-3.trust

exit status: 0 the certificate is valid, 1 it is invalid, 2 the check could not run
"""


def _arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="audita-check",
        description="Check an Audita certificate offline, and say what it proves.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("certificate", metavar="CERT", type=Path)
    parser.add_argument("--trust", metavar="FILE", type=Path, help="the keys that you trust; needed with a record")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print the verdict as JSON")
    output.add_argument("--duties", action="store_true", help="also print the duties and the harm rule in words")
    parser.add_argument("--export", metavar="DIR", type=Path, help="also write the proofs for outside checkers")
    return parser.parse_args(argv)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", "check the path", str(path)) from None


def _run(arguments: argparse.Namespace) -> tuple[int, list[str]]:
    trust = read_trust(_read(arguments.trust), str(arguments.trust)) if arguments.trust else None
    data = _read(arguments.certificate)
    try:
        verdict = check(data, trust)
    except Rejected as fault:
        if arguments.json:
            return 1, [json.dumps({"valid": False, "rule": fault.rule, "reason": fault.reason})]
        return 1, ["This certificate is INVALID, and proves nothing.", f"It breaks rule {fault.rule}: {fault.reason}."]
    if arguments.export:
        from .export import export_certificate

        count = export_certificate(read_certificate(data), trust, arguments.export)
        print(f"Files written to {printable(str(arguments.export))}: {count}", file=sys.stderr)
    lines = [json.dumps(verdict)] if arguments.json else verdict_lines(verdict)
    if arguments.duties and trust and "registry" in verdict:
        lines += ["", *registry_lines(analyse(read_certificate(data), trust).report.revision.registry)]
    if arguments.duties and trust and "revisions" in verdict:
        used = {each["revision"] for each in verdict["revisions"]}
        for revision in open_evidence(read_certificate(data)["evidence"], trust).governance.revisions:
            lines += ["", *registry_lines(revision.registry)] if revision.id in used else []
    return 0, lines


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _arguments(argv)
    gc.set_threshold(COLLECT_AFTER)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status, lines = _run(arguments)
    except InputError as error:
        print(describe(error), file=sys.stderr)
        return 2
    except (Exception, KeyboardInterrupt) as error:  # A crash must never look like a verdict.
        print(f"error: the check did not finish: {printable(repr(error))}", file=sys.stderr)
        return 2
    try:
        print("\n".join(map(printable, lines)), flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return status
