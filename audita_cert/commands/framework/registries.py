"""For the commands that take several registries: one that cannot be used does not stop the others."""

import argparse
import sys
from pathlib import Path
from typing import Any

from audita_cert.authoring.sources import compile_file
from audita_cert.commands.framework.output import show
from audita_check.errors import InputError
from audita_dsl.compilation import Compilation

Report = dict[str, Any]
"""What `--json` says of one file."""


def compile_all(paths: list[Path]) -> tuple[list[Compilation], list[Report]]:
    """The registries that could be read, and a report on each of the others."""
    compilations, unusable = [], []
    for file in paths:
        try:
            compilations.append(compile_file(file))
        except InputError as error:
            print(error.describe(), file=sys.stderr)
            unusable.append({"file": str(file), "message": error.message, "help": error.help})
    return compilations, unusable


def finish(arguments: argparse.Namespace, files: list[Report], unusable: list[Report], **more: Any) -> int:
    status = 2 if unusable else 0 if all(file["ok"] for file in files) else 1
    show(arguments, {"ok": status == 0, **more, "files": files, "unusable": unusable}, [])
    return status
