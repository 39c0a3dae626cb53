"""`audita duty fmt` and `compile`: a registry's text, laid out or compiled."""

import argparse
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

from audita_cert.commands.options import path
from audita_cert.commands.output import show
from audita_cert.commands.parsing import Commands, command
from audita_cert.commands.registries import add_registries
from audita_cert.common.files import read_text, staged
from audita_check.errors import InputError


def register(commands: Commands) -> None:
    parser = command(
        commands,
        "fmt",
        _fmt,
        "put registries in the standard layout, in place",
        examples=["audita duty fmt site.duty", "audita duty fmt --check *.duty"],
        no="--check is given and a file would change",
    )
    add_registries(parser)
    parser.add_argument("--check", action="store_true", help="change nothing")

    parser = command(
        commands,
        "compile",
        _compile,
        "print the core registry that a log would seal",
        "With --json it prints the exact text that is sealed, on one line.",
        examples=["audita duty compile site.duty"],
    )
    parser.add_argument("file", metavar="REGISTRY", type=path, help="a file in the duty language")


def _fmt(arguments: argparse.Namespace) -> int:
    """A file with a syntax error is left as it is, and does not keep the others from being formatted."""
    from audita_dsl.syntax.formatter import format_source

    changed, failed = [], []
    for file in arguments.files:
        try:
            text = read_text(file)
            if (formatted := format_source(text, str(file))) != text:
                if not arguments.check:
                    _rewrite(file, formatted)
                changed.append(str(file))
        except InputError as error:
            print(error.describe(), file=sys.stderr)
            failed.append(str(file))
    key, done = ("unformatted", "would format") if arguments.check else ("formatted", "formatted")
    show(arguments, {key: changed, "failed": failed}, (f"{done} {name}" for name in changed))
    return 2 if failed else 1 if changed and arguments.check else 0


def _rewrite(file: Path, text: str) -> None:
    """Keep the file's permissions and line ends, and write through a symbolic link."""
    target = file.resolve()
    if not target.is_file() or not os.access(target, os.W_OK):
        raise InputError("the file cannot be rewritten", "make it an ordinary, writable file", str(file))
    with staged(target, replace=True) as draft:
        windows = b"\r\n" in target.read_bytes().replace(b"\0", b"")
        draft.write_text(text, encoding="utf-8", newline="\r\n" if windows else "\n")
        shutil.copymode(target, draft)


def _compile(arguments: argparse.Namespace) -> int:
    from audita_check.encoding import canonical
    from audita_dsl import compile_source

    compilation = compile_source(read_text(arguments.file), str(arguments.file)).require()
    for warning in compilation.diagnostics:
        print(warning.render(), end="\n\n", file=sys.stderr)
    if arguments.json:
        sys.stdout.buffer.write(canonical(compilation.core).encode() + b"\n")
    else:
        print(_laid_out(compilation.core, ""))
    return 0


def _laid_out(value: Any, margin: str) -> str:
    """JSON in ASCII, with each part on one line if it fits."""
    flat, inner = json.dumps(value), margin + "  "
    if len(margin) + len(flat) <= 100 or not isinstance(value, dict | list):
        return flat
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _laid_out(item, inner) for item in value) + f"\n{margin}]"
    members = (f"{inner}{json.dumps(key)}: {_laid_out(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(members) + f"\n{margin}}}"
