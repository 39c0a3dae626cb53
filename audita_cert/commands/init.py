"""`audita init`: start a project from a registry that already passes its checks."""

import argparse
import json
import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from audita_check.errors import InputError, printable

STARTERS = {
    "robots": "mobile robots that share a floor with people",
    "lockout": "locking a machine out before it is serviced",
    "agents": "software agents that call tools, send mail and spend money",
    "pipeline": "solvers whose answers an aggregator combines",
}


def register(commands: Any) -> None:
    starters = "".join(f"  {name:10}{about}\n" for name, about in STARTERS.items())
    parser = commands.add_parser(
        "init",
        help="start a project from a starter registry",
        description="Write a starter registry with its scenarios, and the events of one incident.\n"
        "No file is ever overwritten.",
        epilog=f"starters:\n{starters}\nexample: audita init robots site",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("starter", choices=STARTERS, metavar="STARTER", help=", ".join(STARTERS))
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="FOLDER", help="default: this one")
    parser.add_argument("--json", action="store_true", help="list the files as JSON")
    parser.set_defaults(run=run_init)


def run_init(arguments: argparse.Namespace) -> int:
    from importlib.resources import files

    from audita_cert.files import staged

    folder: Path = arguments.folder
    paths = [folder / f"{arguments.starter}{suffix}" for suffix in (".duty", "-incident.jsonl")]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder: {error.strerror}", "choose another folder", str(folder)) from None
    with ExitStack() as stack:  # Both files appear, or neither.
        for path in paths:
            draft = stack.enter_context(staged(path, replace=False))
            draft.write_bytes(files("audita_dsl").joinpath("starters", path.name).read_bytes())
    if arguments.json:
        print(json.dumps({"registry": str(paths[0]), "events": str(paths[1])}))
        return 0
    outputs = [folder / f"{arguments.starter}{suffix}" for suffix in (".record", ".cert")]
    registry, events, record, certificate = (printable(shlex.quote(str(path))) for path in (*paths, *outputs))
    print(f"Wrote {registry} and {events}. Next:")
    print(f"  audita duty check {registry}\n  audita duty test {registry}")
    print(f"  audita import {events} --registry {registry} --out {record}\n  audita audit {record} --out {certificate}")
    return 0
