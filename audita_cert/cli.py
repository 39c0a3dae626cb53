"""The `audita` command: the list of its commands, and how each one ends. docs/commands.md states the conventions."""

import io
import os
import sys
import traceback
from collections.abc import Sequence
from typing import TextIO

from audita_cert import __version__
from audita_cert.commands.duty import flags as duty
from audita_cert.commands.framework.loading import load
from audita_cert.commands.framework.options import keep_apart
from audita_cert.commands.framework.parser import Commands, Parser, listing
from audita_cert.commands.incident import flags as incident
from audita_cert.commands.operate import flags as operate
from audita_cert.commands.record import flags as record
from audita_cert.commands.start import flags as start
from audita_check.errors import InputError, Rejected, printable, refuse_posing_names

GROUPS = {
    "First steps": ("demo", "completion"),
    "Reading a certificate (`audita-check CERT` checks one)": ("report", "bundle", "reissue"),
    "Writing duties": ("init", "duty"),
    "Auditing an incident": (
        "import",
        "spans",
        "complain",
        "audit",
        "exonerate",
        "blame-shift",
        "replay",
        "influence",
        "batch",
        "solve",
        "simulate",
    ),
    "Looking after a record": ("log", "verify", "checkpoint", "answer", "shred", "merge", "fetch", "archive"),
    "Operating a live log": (
        *("keygen", "trust", "serve", "revise", "enroll", "hand-over", "rotate", "revoke", "outage"),
        *("witness", "mirror", "gate", "conformance", "tap", "mcp"),
    ),
}

UNUSABLE, BUG, INTERRUPTED, PIPE_CLOSED = 2, 70, 130, 141
STATUSES = {
    0: "it did its job, and the answer is yes",
    1: "it did its job, and the answer is no",
    UNUSABLE: "it could not run: an argument, a file or a server is at fault",
    BUG: "it failed through a bug in Audita",
    INTERRUPTED: "it was interrupted",
    PIPE_CLOSED: "whatever read its output went away",
}


def build_parser() -> Parser:
    parser = Parser(prog="audita")
    parser.add_argument("--version", action="version", version=f"audita {__version__}", help="print the version")
    parser.set_defaults(program=parser)
    subparsers = parser.subcommands()
    for group in (start, duty, incident, record, operate):
        group.declare(Commands(subparsers, group.__name__.removesuffix(".flags")))
    lists = [listing(title, (parser.commands[name] for name in names)) for title, names in GROUPS.items()]
    purpose = "Certify who caused a harm, to what degree, and who broke a declared duty."
    parser.description = "\n\n".join([purpose, *lists])
    statuses = (f"  {status:<5}{meaning}" for status, meaning in STATUSES.items())
    parser.epilog = "\n".join(["exit status:", *statuses, "", "examples:", "  audita demo", "  audita audit --help"])
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        refuse_posing_names(words := sys.argv[1:] if argv is None else argv)
        arguments = build_parser().parse_args(words)
        keep_apart(arguments.parser.arguments, arguments)
        status = load(arguments.module)(arguments)
        if not sys.stdout.closed:  # The language server closes it.
            sys.stdout.flush()
        return status
    except (Exception, KeyboardInterrupt) as error:  # Left to itself Python would exit 1, which is an answer.
        status, text = _failure(error)
    _finish(sys.stdout, "")
    _finish(sys.stderr, text and f"{text}\n")
    return status


def _failure(error: BaseException) -> tuple[int, str]:
    match error:
        case InputError():
            return UNUSABLE, error.describe()
        case Rejected():
            return UNUSABLE, InputError(str(error), "`audita verify` lists what is wrong with a record").describe()
        case KeyboardInterrupt():
            return INTERRUPTED, "interrupted"
        case BrokenPipeError():
            return PIPE_CLOSED, ""
        case MemoryError():
            help = "allow it more memory, or give it a smaller file; docs/limits.md says what each kind of file takes"
            return UNUSABLE, InputError("there is not enough memory", help).describe()
        case OSError():
            return UNUSABLE, InputError(
                str(error), "check that each file can be used, and that there is room"
            ).describe()
    bug = InputError("Audita failed, and gave no answer", "this is a bug: please report it, with the lines above")
    return BUG, "\n".join([*map(printable, "".join(traceback.format_exception(error)).splitlines()), bug.describe()])


def _finish(stream: TextIO | None, text: str) -> None:
    """Python flushes each stream again as it exits, and would change the status if that failed."""
    if stream is not None and not stream.closed:
        try:
            print(text, end="", file=stream, flush=True)
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
