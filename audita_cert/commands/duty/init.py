"""`audita init`: start a project from a registry that already passes its checks."""

import argparse
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path

from audita_cert.commands.framework.output import note, show, typed
from audita_cert.common.files import staged
from audita_check.errors import InputError


def run(arguments: argparse.Namespace) -> int:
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
