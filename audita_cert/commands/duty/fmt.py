"""`audita duty fmt`: a registry's text, in the standard layout."""

import argparse
import os
import shutil
import sys
from pathlib import Path

from audita_cert.commands.framework.output import show
from audita_cert.common.files import read_text, staged
from audita_check.errors import InputError
from audita_dsl.syntax.formatter import format_source


def run(arguments: argparse.Namespace) -> int:
    """A file with a syntax error is left as it is, and does not keep the others from being formatted."""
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
