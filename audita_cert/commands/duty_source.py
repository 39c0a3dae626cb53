"""`audita duty fmt`, `compile` and `lsp`: the commands that need nothing but a registry's text."""

import argparse
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

from audita_check.errors import InputError, describe, printable

from ..files import read_text, staged


def register(commands: Any) -> None:
    def add(name: str, help: str, example: str) -> Any:
        description = help[0].upper() + help[1:] + "."
        return commands.add_parser(name, help=help, description=description, epilog=f"example: {example}")

    parser = add("fmt", "put registries in the standard layout, in place", "audita duty fmt --check *.duty")
    parser.add_argument("files", metavar="FILE", nargs="+", type=Path, help="a registry in the duty language")
    parser.add_argument("--check", action="store_true", help="change nothing, and exit 1 if a file would change")
    parser.add_argument("--json", action="store_true", help="list the files as JSON")
    parser.set_defaults(run=run_fmt)

    parser = add("compile", "print the core registry that a log would seal", "audita duty compile cell.duty")
    parser.add_argument("file", metavar="FILE", type=Path, help="a registry in the duty language")
    parser.add_argument("--json", action="store_true", help="print the exact text that is sealed, on one line")
    parser.set_defaults(run=run_compile)

    parser = add("lsp", "serve an editor over the Language Server Protocol", "audita duty lsp")
    parser.add_argument("--stdio", action="store_true", help="talk on standard input and output, as it always does")
    parser.set_defaults(run=run_lsp)


def run_fmt(arguments: argparse.Namespace) -> int:
    """A file with a syntax error is left as it is, and does not keep the others from being formatted."""
    from audita_dsl.formatter import format_source

    changed, failed = [], []
    for path in arguments.files:
        try:
            text = read_text(path)
            if (formatted := format_source(text, str(path))) != text:
                if not arguments.check:
                    _rewrite(path, formatted)
                changed.append(str(path))
        except InputError as error:
            print(describe(error), file=sys.stderr)
            failed.append(str(path))
    if arguments.json:
        print(json.dumps({"unformatted" if arguments.check else "formatted": changed, "failed": failed}))
    else:
        for name in changed:
            print(f"{'would format' if arguments.check else 'formatted'} {printable(name)}")
    return 2 if failed else 1 if changed and arguments.check else 0


def _rewrite(path: Path, text: str) -> None:
    """Keep the file's permissions and line ends, and write through a symbolic link."""
    target = path.resolve()
    if not target.is_file() or not os.access(target, os.W_OK):
        raise InputError("the file cannot be rewritten", "make it an ordinary, writable file", str(path))
    with staged(target, replace=True) as draft:
        windows = b"\r\n" in target.read_bytes().replace(b"\0", b"")
        draft.write_text(text, encoding="utf-8", newline="\r\n" if windows else "\n")
        shutil.copymode(target, draft)


def run_compile(arguments: argparse.Namespace) -> int:
    from audita_check.wire import canonical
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


def run_lsp(arguments: argparse.Namespace) -> int:
    try:
        from audita_dsl.server import serve
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in ("pygls", "lsprotocol"):
            raise
        raise InputError("the language server needs pygls", "run `pip install 'audita-cert[lsp]'`") from None
    serve()
    return 0
