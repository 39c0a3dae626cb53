"""What a command prints: its result on stdout, and all else on stderr. No party's text can pose as a line of either."""

import argparse
import json
import shlex
import sys
from collections.abc import Iterable, Mapping

from audita_check.errors import printable


def show(arguments: argparse.Namespace, result: Mapping[str, object], lines: Iterable[str]) -> None:
    """Print a result: one JSON object with `--json`, and otherwise the lines."""
    for line in [json.dumps(result)] if arguments.json else lines:
        print(printable(line))
    sys.stdout.flush()


def note(*lines: str) -> None:
    """Tell the user something that is not the result: progress, a warning, or what to do next."""
    print(*map(printable, lines), sep="\n", file=sys.stderr, flush=True)


def warn(text: str) -> None:
    note(f"warning: {text}")


def typed(*words: object) -> str:
    """A command line that is safe to paste into a shell."""
    return shlex.join(map(str, words))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def totals_in_words(totals: Mapping[str, int]) -> str:
    return "Messages: " + ", ".join(f"{total} {name.replace('_', ' ')}" for name, total in totals.items()) + "."
