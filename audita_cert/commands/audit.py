"""`audita audit`, `exonerate` and `blame-shift`: certificates from a record."""

import argparse
import gc
import json
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audita_cert.files import check_output, read_text, write_certificate, write_text
from audita_check.errors import describe, printable

if TYPE_CHECKING:
    from audita_cert.auditing import Auditor, Issued


def register(commands: Any) -> None:
    audit = _command(
        commands,
        "audit",
        "certify every principal's involvement, breaches and finding",
        "audita audit line-3.record --out incident.cert.json",
    )
    audit.add_argument(
        "--standard", metavar="OTHER.duty", type=Path, help="judge by other duties; the result is advisory"
    )
    audit.add_argument("--smtlib", metavar="FILE", type=Path, help="also write the slice as SMT-LIB")
    audit.add_argument("--slice", metavar="FILE", type=Path, help="also write the slice of each completion as JSON")
    audit.set_defaults(issue=lambda auditor, _: auditor.attribution())
    exonerate = _command(
        commands,
        "exonerate",
        "certify that one principal is not culpable; exit 1, with the reason, if that does not hold",
        "audita exonerate line-3.record planner-b --out cleared.cert.json",
    )
    exonerate.add_argument("principal", metavar="PRINCIPAL")
    exonerate.set_defaults(issue=lambda auditor, given: auditor.exoneration(given.principal))
    shift = _command(
        commands,
        "blame-shift",
        "certify that others' breaches raised a compliant victim's involvement; exit 1 if they did not",
        "audita blame-shift line-3.record dispatch --out shifted.cert.json",
    )
    shift.add_argument("victim", metavar="VICTIM")
    shift.add_argument(
        "--coalition", metavar="NAME", action="append", help="a member (default: all others); repeatable"
    )
    shift.set_defaults(issue=lambda auditor, given: auditor.blame_shift(given.victim, given.coalition))


def _command(commands: Any, name: str, summary: str, example: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=f"example:\n  {example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("record", metavar="RECORD", type=Path)
    parser.add_argument("--out", metavar="CERT", type=Path, required=True, help="where to write the certificate")
    parser.add_argument("--incident", metavar="ID", help="the report, where the record holds several")
    parser.add_argument("--harm", metavar="NAME", help="the harm rule, where one kind reports several")
    parser.add_argument(
        "--withhold", metavar="ID", action="append", default=[], help="leave out this message's fields; repeatable"
    )
    parser.add_argument("--all-fields", action="store_true", help="also show the fields that no rule reads")
    parser.add_argument("--timeout", metavar="SECONDS", type=_seconds, help="then settle for the bounds proved so far")
    parser.add_argument("--json", action="store_true", help="print the verdict as JSON")
    parser.set_defaults(run=_run, standard=None, smtlib=None, slice=None)
    return parser


def _seconds(text: str) -> float:
    if not 0 <= (seconds := float(text)) < float("inf"):
        raise ValueError(text)
    return seconds


def _run(arguments: argparse.Namespace) -> int:
    from audita_cert.auditing import Auditor, NotProvable
    from audita_cert.gathering import Request
    from audita_cert.progress import progress_bar
    from audita_check.cli import COLLECT_AFTER
    from audita_dsl import compile_registry

    gc.set_threshold(COLLECT_AFTER)
    check_output(arguments.out)
    for path in filter(None, (arguments.smtlib, arguments.slice)):
        check_output(path, (b"; Audita slice", b'{\n "format": "audita-slice/'), "a slice")
    standard = arguments.standard and compile_registry(read_text(arguments.standard), str(arguments.standard))
    request = Request(arguments.incident, arguments.harm, arguments.withhold, arguments.all_fields, standard)
    try:
        with progress_bar("Proving grades") as progress:
            auditor = Auditor(arguments.record, request, arguments.timeout, progress)
            issued = arguments.issue(auditor, arguments)
    except NotProvable as refusal:
        print(describe(refusal), file=sys.stderr)
        return 1
    _write_slices(auditor, arguments)
    write_certificate(arguments.out, issued.certificate)
    _show(issued, arguments)
    return 0


def _write_slices(auditor: "Auditor", arguments: argparse.Namespace) -> None:
    from audita_cert.slices import slices_json, slices_smtlib

    advisory = arguments.standard is not None
    if arguments.smtlib:
        write_text(arguments.smtlib, slices_smtlib(auditor.analysis, advisory))
    if arguments.slice:
        write_text(arguments.slice, json.dumps(slices_json(auditor.analysis, advisory), indent=1) + "\n")


def _show(issued: "Issued", arguments: argparse.Namespace) -> None:
    from audita_check.render import verdict_lines

    print(json.dumps(issued.verdict) if arguments.json else "\n".join(map(printable, verdict_lines(issued.verdict))))
    out = printable(str(arguments.out))
    print(f"\nWrote {out}. The verdict above used the keys stored in the record.", file=sys.stderr)
    print(f"To check it against keys that you trust: audita-check {shlex.quote(out)} --trust FILE", file=sys.stderr)
