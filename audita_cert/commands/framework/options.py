"""The flags that several commands share, and the types of value that flags take. One name has one meaning."""

import argparse
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from audita_check.errors import InputError, quoted


def _number(read: Callable[[str], Any], text: str, least: float, most: float, expected: str) -> Any:
    try:
        if least <= (value := read(text)) <= most:
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected {expected}, but got {quoted(text)}")


def seconds(text: str) -> float:
    return float(_number(float, text, 0, 1e9, "a number of seconds, 0 or more"))


def period(text: str) -> float:
    return float(_number(float, text, math.ulp(0), 1e7, "a number of seconds above 0, and at most 10,000,000"))


def whole(text: str) -> int:
    return int(_number(int, text, 0, 2**53, "a whole number, 0 or more"))


def count(text: str) -> int:
    return int(_number(int, text, 1, 2**53, "a whole number, 1 or more"))


def port(text: str) -> int:
    return int(_number(int, text, 0, 65535, "a port from 0 to 65535"))


def path(text: str) -> Path:
    return Path(location(text))


def location(text: str) -> str:
    """A file's name, or something else that may stand in its place, such as a URL."""
    if not text:  # As from a shell variable that was never set. `Path` would make it the current folder.
        raise argparse.ArgumentTypeError("expected a file's name, but got an empty one")
    return text


FILES = (path, location, Path)
"""The types of the arguments that can name a file."""

OWN_KEYS = "the keys that you trust (default: those in the record)"
STORED = "a record file, or a postgresql:// URL"
READER = "--key reader.key --trust line.trust"

SHARED: dict[str, dict[str, Any]] = {
    "--accept": {"metavar": "ID", "help": "the registry revision to sign under"},
    "--ca": {"metavar": "FILE", "type": path, "help": "the certificates that vouch for the recorder's TLS"},
    "--from": {"metavar": "POSITION", "type": whole, "dest": "first", "default": 0, "help": "start at this entry"},
    "--harm": {"metavar": "NAME", "help": "the harm rule, where one kind reports several"},
    "--host": {"metavar": "ADDRESS", "default": "127.0.0.1", "help": "where to listen (default: 127.0.0.1)"},
    "--incident": {"metavar": "ID", "help": "the report, where the record holds several"},
    "--key": {"metavar": "FILE", "type": path, "help": "your private key"},
    "--out": {"metavar": "FILE", "type": path, "required": True, "help": "a new file"},
    "--port": {"metavar": "N", "type": port, "help": "0 picks a free one (default: %(default)s)"},
    "--proof": {
        "metavar": "FILE",
        "type": path,
        "help": "where to write the proof of a fork (default: RECORD.fork.json)",
    },
    "--public": {"metavar": "KEY", "type": location, "help": "a .pub file, or the public key itself"},
    "--registry": {"metavar": "REGISTRY", "type": path, "help": "a file in the duty language"},
    "--search": {
        "metavar": "METHOD",
        "choices": ("default", "z3"),
        "default": "default",
        "help": "z3: as a second opinion, Z3 finds the causes from the SMT formula; it is slow",
    },
    "--smtlib": {"metavar": "FILE", "type": path, "help": "also write the causal model as SMT-LIB"},
    "--timeout": {"metavar": "SECONDS", "type": seconds, "help": "search this long, not for a fixed effort"},
    "--to": {"metavar": "POSITION", "type": whole, "help": "end at this entry"},
    "--trust": {"metavar": "FILE", "type": path, "help": "the log's trust file"},
    "--url": {"metavar": "URL", "help": "the running recorder"},
    "--vault": {"metavar": "FILE", "type": path, "help": "the keys of the record's encrypted fields"},
}

OUTPUTS = ("out", "proof", "slice", "smtlib")
"""Each of these flags names a file to write, in every command that has it."""


def shared(parser: "argparse._ActionsContainer", *flags: str, **changes: Any) -> None:
    """Add shared flags. A command may reword or require one, and never gives it another meaning."""
    for flag in flags:
        parser.add_argument(flag, **SHARED[flag] | changes)


def add_source(parser: argparse.ArgumentParser, help: str) -> None:
    """The arguments of the commands that copy a log."""
    parser.add_argument("source", metavar="SOURCE", type=location, help=help)
    copy = "a new file or postgresql:// URL, or an earlier copy to bring up to date"
    shared(parser, "--out", metavar="RECORD", type=location, help=copy)
    shared(parser, "--trust", required=True)
    shared(parser, "--key", help="a reader's private key, for a recorder's URL")
    shared(parser, "--ca", "--vault", "--proof")
    parser.add_argument("--without-fields", action="store_true", help="copy no fields and no annotations")


def keep_apart(actions: list[argparse.Action], arguments: argparse.Namespace) -> None:
    """Refuse an output that is also one of the command's inputs, or another of its outputs, under any name."""
    files = []
    for action in (each for each in actions if each.type in FILES):
        given = getattr(arguments, action.dest)
        files += [(action, each) for each in (given if isinstance(given, list) else [given]) if each is not None]
    for output, target in (pair for pair in files if pair[0].dest in OUTPUTS):
        for other, name in files:
            if other is not output and _same(target, name):
                flag, clash = output.option_strings[0], "".join(other.option_strings) or other.metavar
                message = f"{flag} and {clash} must be different files"
                raise InputError(message, f"choose another name for {flag}", None if "://" in str(name) else str(name))


def _same(one: Path | str, other: Path | str) -> bool:
    try:
        return Path(one).samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)
