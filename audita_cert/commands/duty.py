"""`audita duty`: the tools for those who write a registry, and for those who must read one."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from audita_cert.commands import duty_source
from audita_cert.commands.duty_checking import run_check, run_test
from audita_cert.commands.duty_reading import run_diff, run_show, run_try

Run = Callable[[argparse.Namespace], int]


def register(commands: Any) -> None:
    about = "check, test, try, read and format a registry of duties"
    group = commands.add_parser("duty", help=about, description=about.capitalize() + ".")
    duty_commands = group.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, run: Run, help: str, example: str) -> Any:
        description, epilog = help[0].upper() + help[1:] + ".", f"example: audita duty {name} {example}"
        parser = duty_commands.add_parser(name, help=help, description=description, epilog=epilog)
        parser.add_argument("--json", action="store_true", help="print the result as JSON")
        parser.set_defaults(run=run)
        return parser

    source = {"metavar": "FILE", "type": Path, "help": "a registry in the duty language"}
    either = {"type": Path, "help": "a registry in the duty language, or a record"}
    trust = {"metavar": "FILE", "type": Path, "help": "the keys to verify a record with (default: its own)"}
    revision = {"metavar": "N", "type": int, "help": "a record's revision, counted from 1 (default: the latest)"}

    parser = add("check", run_check, "find errors, dead rules and conflicts", "--strict site.duty")
    parser.add_argument("files", nargs="+", **source)
    parser.add_argument("--strict", action="store_true", help="also exit 1 on a warning or an unknown")
    parser.add_argument("--examples", action="store_true", help="show a run in which each rule does its job")
    for option, default, what in (("--bound", 12, "an example"), ("--conflict-bound", 3, "a conflict")):
        help = f"the most messages of each kind in the search for {what} (default: {default})"
        parser.add_argument(option, type=_bound, default=default, metavar="N", help=help)

    parser = add("test", run_test, "run the scenarios in registries", "--strict site.duty")
    parser.add_argument("files", nargs="+", **source)
    parser.add_argument("--strict", action="store_true", help="also exit 1 unless each duty is both kept and breached")
    parser.add_argument("--scenario", metavar="NAME", help="run only this scenario")

    parser = add("try", run_try, "run draft duties over an existing log", "draft.duty may.record --why stop_in_time:2")
    parser.add_argument("file", **source)
    parser.add_argument("record", metavar="RECORD", type=Path, help="a record, which is only read")
    parser.add_argument("--why", metavar="DUTY[:N]", help="explain the first breach of a duty, or the Nth")
    parser.add_argument("--trust", **trust)

    parser = add("show", run_show, "print a registry in plain words, as the checker reads it", "may.record")
    parser.add_argument("file", metavar="FILE|RECORD", **either)
    parser.add_argument("--revision", **revision)
    parser.add_argument("--trust", **trust)

    parser = add(
        "diff", run_diff, "compare two registries in plain words; exit 1 if they differ", "may.record site.duty"
    )
    parser.add_argument("old", metavar="OLD", **either)
    parser.add_argument(
        "new", metavar="NEW", nargs="?", type=Path, help="the same; without it, OLD's last two revisions"
    )
    parser.add_argument("--old-revision", **revision)
    parser.add_argument("--new-revision", **revision)
    parser.add_argument("--trust", **trust)

    duty_source.register(duty_commands)


def _bound(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1000:
        raise argparse.ArgumentTypeError("give a whole number from 1 to 1000")
    return int(text)
