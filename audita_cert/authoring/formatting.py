"""Putting a registry's file in the standard layout."""

import os
import shutil
from pathlib import Path

from audita_cert.common.drafts import staged
from audita_cert.common.files import read_text
from audita_check.errors import InputError
from audita_dsl.syntax.formatter import format_source


def format_file(file: Path, *, rewrite: bool) -> bool:
    """Whether the file was not in the standard layout."""
    text = read_text(file)
    formatted = format_source(text, str(file))
    if rewrite and formatted != text:
        _rewrite(file, formatted)
    return formatted != text


def _rewrite(file: Path, text: str) -> None:
    """Keep the file's permissions and line ends, and write through a symbolic link."""
    target = file.resolve()
    if not target.is_file() or not os.access(target, os.W_OK):
        raise InputError("the file cannot be rewritten", "make it an ordinary, writable file", str(file))
    with staged(target, replace=True) as draft:
        windows = b"\r\n" in target.read_bytes().replace(b"\0", b"")
        draft.write_text(text, encoding="utf-8", newline="\r\n" if windows else "\n")
        shutil.copymode(target, draft)
