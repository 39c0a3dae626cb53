"""`audita init`: start a project from a registry that already passes its checks."""

import argparse
from contextlib import ExitStack
from pathlib import Path

from audita_cert.commands.options import path
from audita_cert.commands.output import note, show, typed
from audita_cert.commands.parsing import Commands, command
from audita_cert.common.files import staged
from audita_check.errors import InputError

STARTERS = {
    "robots": "mobile robots that share a floor with people",
    "lockout": "locking a machine out before it is serviced",
    "agents": "software agents that call tools, send mail and spend money",
    "pipeline": "solvers whose answers an aggregator combines",
}


def register(commands: Commands) -> None:
    parser = command(
        commands,
        "init",
        _run,
        "start a project from a starter registry",
        "It writes the registry with its scenarios, and the events of one incident. No file is ever overwritten.",
        examples=["audita init robots", "audita init agents office"],
    )
    starters = "; ".join(f"{name} ({about})" for name, about in STARTERS.items())
    parser.add_argument("starter", metavar="STARTER", choices=STARTERS, help=starters)
    where = "the folder to write in (default: this one)"
    parser.add_argument("folder", metavar="DIR", nargs="?", type=path, default=Path(), help=where)


def _run(arguments: argparse.Namespace) -> int:
    from importlib.resources import files

    folder: Path = arguments.folder
    registry, events, record, certificate = (
        folder / f"{arguments.starter}{suffix}" for suffix in (".duty", "-incident.jsonl", ".record", ".cert.json")
    )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder: {error.strerror}", "choose another folder", str(folder)) from None
    with ExitStack() as stack:  # Both files appear, or neither.
        for target in (registry, events):
            draft = stack.enter_context(staged(target, replace=False))
            draft.write_bytes(files("audita_dsl").joinpath("starters", target.name).read_bytes())
    show(arguments, {"registry": str(registry), "events": str(events)}, [f"Wrote {registry} and {events}."])
    steps = (
        ("duty", "check", registry),
        ("duty", "test", registry),
        ("import", events, "--registry", registry, "--out", record),
        ("audit", record, "--out", certificate),
    )
    note("Next:", *(f"  {typed('audita', *step)}" for step in steps))
    return 0
