"""Telling the address of a database from the name of a file. A name is printed in errors, and an address never is."""

import os
import re

from audita_cert.common.files import StrPath
from audita_check.errors import InputError

WRITE_A_URL = "write postgresql://USER@HOST:PORT/DATABASE, and keep the password in ~/.pgpass or PGPASSWORD"

_ADDRESS = re.compile(
    r"""postgres(ql)?(\+\w+)?:[/\\]   # a URL in any dialect, even after `Path` has folded its slashes
    | (^|[\s?&;'"])(ssl)?password\s*=  # libpq's keywords, or a part of a URL""",
    re.IGNORECASE | re.VERBOSE,
)


def is_database_url(location: StrPath) -> bool:
    return os.fspath(location).startswith(("postgresql://", "postgres://"))


def is_web_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def may_hold_password(location: StrPath) -> bool:
    """Whether it was meant as the address of a database, in a form that Audita takes or in any other."""
    return bool(_ADDRESS.search(os.fspath(location)))


def refuse_other_addresses(location: StrPath) -> None:
    """Taken for a file's name, it would be printed, or become the name of a new record."""
    if may_hold_password(location) and not is_database_url(location):
        raise InputError("a database's address must be a postgresql:// URL, given as text", WRITE_A_URL)
