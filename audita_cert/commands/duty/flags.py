"""The help and the flags of the commands for writing duties."""

import argparse
from pathlib import Path

from audita_cert.commands.framework.options import (
    OWN_KEYS,
    path,
    shared,
    whole,
)
from audita_cert.commands.framework.parser import Commands, Parser, command, family

STARTERS = {
    "robots": "mobile robots that share a floor with people",
    "vda5050": "a fleet that speaks VDA 5050 over MQTT, with its mapping",
    "lockout": "locking a machine out before it is serviced",
    "agents": "software agents that call tools, send mail and spend money",
    "pipeline": "solvers whose answers an aggregator combines",
}
REGISTRY_OR_RECORD = "a file in the duty language, or a record"
REVISION = "revision, counted from 1 (default: the latest)"


def declare(commands: Commands) -> None:
    _init(commands)
    _duty(commands)


def _init(commands: Commands) -> None:
    parser = command(
        commands,
        "init",
        "start a project from a starter registry",
        "It writes the registry with its scenarios, and the events of one incident. No file is ever overwritten.",
        examples=["audita init robots", "audita init agents office"],
    )
    starters = "; ".join(f"{name} ({about})" for name, about in STARTERS.items())
    parser.add_argument("starter", metavar="STARTER", choices=STARTERS, help=starters)
    where = "the folder to write in (default: this one)"
    parser.add_argument("folder", metavar="DIR", nargs="?", type=path, default=Path(), help=where)


def _duty(commands: Commands) -> None:
    examples = ["audita duty check site.duty", "audita duty try --help"]
    summary = "check, test, try, draft, read and format a registry of duties"
    family(
        commands, "duty", summary, (_check, _test, _try, _draft, _show, _diff, _fmt, _compile, _lsp), examples=examples
    )


def _check(commands: Commands) -> None:
    parser = command(
        commands,
        "check",
        "find errors, dead rules and conflicts",
        examples=["audita duty check --strict site.duty"],
        no="there is an error",
    )
    _add_registries(parser)
    parser.add_argument("--strict", action="store_true", help="also exit 1 on a warning or an unknown")
    parser.add_argument("--examples", action="store_true", help="show a run in which each rule does its job")
    for flag, default, what in (("--bound", 12, "an example"), ("--conflict-bound", 3, "a conflict or an escape")):
        help = f"the most messages of each kind in the search for {what} (default: {default})"
        parser.add_argument(flag, metavar="N", type=_bound, default=default, help=help)


def _test(commands: Commands) -> None:
    parser = command(
        commands,
        "test",
        "run the scenarios in registries",
        examples=["audita duty test --strict site.duty"],
        no="an expectation fails",
    )
    _add_registries(parser)
    parser.add_argument("--strict", action="store_true", help="also exit 1 unless each duty is both kept and breached")
    parser.add_argument("--scenario", metavar="NAME", help="run only this scenario")


def _try(commands: Commands) -> None:
    parser = command(
        commands,
        "try",
        "run draft duties over an existing log",
        "It counts how often each was triggered, kept and breached. This is no verdict on anyone.",
        examples=[
            "audita duty try draft.duty may.record",
            "audita duty try draft.duty may.record --why stop_in_time:2",
        ],
    )
    parser.add_argument("file", metavar="REGISTRY", type=path, help="a file in the duty language")
    parser.add_argument("record", metavar="RECORD", type=path, help="a record, which is only read")
    parser.add_argument(
        "--why", metavar="DUTY:N", help="explain a duty's Nth breach or open occasion (default: the first)"
    )
    shared(parser, "--trust", help=OWN_KEYS)


def _show(commands: Commands) -> None:
    parser = command(
        commands,
        "show",
        "print a registry in plain words, as the checker reads it",
        examples=["audita duty show site.duty", "audita duty show may.record --revision 1"],
    )
    parser.add_argument("file", metavar="REGISTRY|RECORD", type=path, help=REGISTRY_OR_RECORD)
    parser.add_argument("--revision", metavar="N", type=whole, help=f"a record's {REVISION}")
    shared(parser, "--trust", help=OWN_KEYS)


def _diff(commands: Commands) -> None:
    parser = command(
        commands,
        "diff",
        "compare two registries in plain words",
        examples=["audita duty diff may.record site.duty", "audita duty diff may.record"],
        no="they differ",
    )
    parser.add_argument("old", metavar="OLD", type=path, help=REGISTRY_OR_RECORD)
    parser.add_argument(
        "new", metavar="NEW", nargs="?", type=path, help="the same; without it, OLD's last two revisions"
    )
    for side in ("old", "new"):
        parser.add_argument(f"--{side}-revision", metavar="N", type=whole, help=f"{side.upper()}'s {REVISION}")
    shared(parser, "--trust", help=OWN_KEYS)


def _fmt(commands: Commands) -> None:
    parser = command(
        commands,
        "fmt",
        "put registries in the standard layout, in place",
        examples=["audita duty fmt site.duty", "audita duty fmt --check *.duty"],
        no="--check is given and a file would change",
    )
    _add_registries(parser)
    parser.add_argument("--check", action="store_true", help="change nothing")


def _draft(commands: Commands) -> None:
    parser = command(
        commands,
        "draft",
        "print a registry that declares the tools of an agent's run",
        "Each tool gets a kind for its calls and one for its results, with fields from its schema and its use.",
        examples=["audita duty draft trace.json"],
    )
    parser.add_argument("file", metavar="TRACE", type=path, help="a trace or a chat log")


def _compile(commands: Commands) -> None:
    parser = command(
        commands,
        "compile",
        "print the core registry that a log would seal",
        "With --json it prints the exact text that is sealed, on one line.",
        examples=["audita duty compile site.duty"],
    )
    parser.add_argument("file", metavar="REGISTRY", type=path, help="a file in the duty language")


def _lsp(commands: Commands) -> None:
    parser = command(
        commands,
        "lsp",
        "serve an editor over the Language Server Protocol",
        examples=["audita duty lsp"],
        result=False,
    )
    parser.add_argument("--stdio", action="store_true", help="changes nothing; some editors always pass it")


def _add_registries(parser: Parser) -> None:
    parser.add_argument("files", metavar="REGISTRY", nargs="+", type=path, help="a file in the duty language")


def _bound(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1000:
        raise argparse.ArgumentTypeError("give a whole number from 1 to 1000")
    return int(text)
