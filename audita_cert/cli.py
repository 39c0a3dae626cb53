"""The `audita` command. Results go to stdout, and progress and errors to stderr."""

import argparse
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module

from audita_cert import commands as groups
from audita_check.errors import InputError, Rejected, describe, printable


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="audita", description="Certify who caused a harm, to what degree, and who broke a declared duty."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    names = sorted(module.name for module in pkgutil.iter_modules(groups.__path__))
    for name in names:
        if name.partition("_")[0] not in set(names) - {name}:  # `duty` registers `duty_source` and its like.
            import_module(f"{groups.__name__}.{name}").register(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Exit 0 on success, 1 when the answer is no, 2 when the input cannot be used, and 130 on Ctrl-C."""
    arguments = build_parser().parse_args(argv)
    try:
        return int(arguments.run(arguments))
    except InputError as error:
        print(describe(error), file=sys.stderr)
    except Rejected as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 2
