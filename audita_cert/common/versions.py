"""Telling a file from a later Audita apart from a damaged one, whose remedy could do it harm."""

import re

from audita_check.errors import InputError


def refuse_later(start: str, format: str, where: str) -> None:
    """Raise if a text starts with the name of this format under a higher number."""
    stem = format.rstrip("0123456789")
    if (found := re.match(rf"{re.escape(stem)}([0-9]{{1,9}})\b", start)) and int(found[1]) > int(format[len(stem) :]):
        message = f"the file is in the later format {found[0]}, and this program reads {format}"
        raise InputError(message, "upgrade Audita, and keep the file as it is", where)
