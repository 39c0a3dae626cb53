"""The `audita` command: the list of its commands, and how each one ends. docs/commands.md states the conventions."""

import io
import os
import pkgutil
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

import audita_check
from audita_cert import commands as modules
from audita_cert.commands.options import keep_apart
from audita_cert.commands.output import note
from audita_cert.commands.parsing import Parser, listing
from audita_check.errors import InputError, Rejected

GROUPS = {
    "First steps": ("demo", "completion"),
    "Reading a certificate (`audita-check CERT` checks one)": ("report",),
    "Writing duties": ("init", "duty"),
    "Auditing an incident": ("import", "audit", "exonerate", "blame-shift", "replay", "batch", "solve", "simulate"),
    "Looking after a record": ("log", "verify", "checkpoint", "shred", "merge", "fetch", "archive"),
    "Operating a live log": (
        *("keygen", "trust", "serve", "revise", "enroll", "rotate", "revoke"),
        *("witness", "mirror", "gate", "conformance", "tap"),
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
    parser.add_argument("--version", action="version", version=f"audita {getattr(audita_check, '__version__', '')}")
    commands = parser.family()
    for module in pkgutil.iter_modules(modules.__path__):
        if not module.name.startswith("duty_") and hasattr(
            found := import_module(f"{modules.__name__}.{module.name}"), "register"
        ):
            found.register(commands)
    lists = [
        listing(title, [parser.commands[name] for name in names if name in parser.commands])
        for title, names in GROUPS.items()
    ]
    parser.description = "\n\n".join(
        ["Certify who caused a harm, to what degree, and who broke a declared duty.", *lists]
    )
    statuses = (f"  {status:<5}{meaning}" for status, meaning in STATUSES.items())
    parser.epilog = "\n".join(["exit status:", *statuses, "", "examples:", "  audita demo", "  audita audit --help"])
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = build_parser().parse_args(argv)
        if "parser" in arguments:
            keep_apart(arguments.parser.arguments, arguments)
        status = int(arguments.run(arguments))
        sys.stdout.flush()
        return status
    except InputError as error:
        print(error.describe(), file=sys.stderr)
    except Rejected as error:
        note(f"error: {error}")
    except KeyboardInterrupt:
        note("interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return PIPE_CLOSED
    except OSError as error:
        _discard_output()
        note(f"error: {error}", " help: check that each file and device can be used, and that there is room")
    except Exception:  # Python would exit 1, which is an answer.
        note(*traceback.format_exc().splitlines(), "error: Audita failed, and gave no answer")
        note(" help: this is a bug: please report it, with the lines above")
        return BUG
    return UNUSABLE


def _discard_output() -> None:
    """Python flushes stdout again as it exits, and would change the status if that failed too."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
