"""Copying a starter registry, and the events of its incident, into a user's folder."""

from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from audita_cert.common.drafts import staged
from audita_check.errors import InputError


class Starter(NamedTuple):
    registry: Path
    events: Path
    mapping: Path | None
    """If its events are traffic, and not an event file."""


def write_starter(name: str, folder: Path) -> Starter:
    stock = files("audita_dsl").joinpath("starters")
    mapping = folder / f"{name}.toml" if stock.joinpath(f"{name}.toml").is_file() else None
    starter = Starter(folder / f"{name}.duty", folder / f"{name}-incident.jsonl", mapping)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder: {error.strerror}", "choose another folder", str(folder)) from None
    with ExitStack() as stack:  # All the files appear, or none.
        for target in filter(None, starter):
            draft = stack.enter_context(staged(target, replace=False))
            draft.write_bytes(stock.joinpath(target.name).read_bytes())
    return starter
