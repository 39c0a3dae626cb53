"""Copying a starter registry, and the events of its incident, into a user's folder."""

from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from audita_cert.common.files import staged
from audita_check.errors import InputError


class Starter(NamedTuple):
    registry: Path
    events: Path


def write_starter(name: str, folder: Path) -> Starter:
    starter = Starter(folder / f"{name}.duty", folder / f"{name}-incident.jsonl")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder: {error.strerror}", "choose another folder", str(folder)) from None
    with ExitStack() as stack:  # Both files appear, or neither.
        for target in starter:
            draft = stack.enter_context(staged(target, replace=False))
            draft.write_bytes(files("audita_dsl").joinpath("starters", target.name).read_bytes())
    return starter
