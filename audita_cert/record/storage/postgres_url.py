"""A PostgreSQL URL as the driver reads it, and a name for it that holds no password."""

import re

import psycopg
from psycopg.conninfo import conninfo_to_dict

from audita_cert.common.addresses import WRITE_A_URL, may_hold_password
from audita_check.errors import InputError

_STRAY = re.compile(r"[?&;]|(?<=[^,])@")
"""What no host has. The name of an abstract socket may start with @."""


def printable_url(url: str) -> str:
    """Its user, host, port and database. A URL is refused if the driver might repeat its password in an error."""
    help = f"{WRITE_A_URL}. Inside a name or a password, write @ as %40, / as %2F, & as %26 and % as %25"
    malformed = InputError("the database's URL is malformed", help)
    try:
        parts = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, UnicodeError):  # Their messages quote the URL.
        raise malformed from None
    if _is_misread(url, parts):
        raise malformed
    user, host, port, database = (parts.get(name, "") for name in ("user", "host", "port", "dbname"))
    return f"postgresql://{user and f'{user}@'}{host}{port and f':{port}'}/{database}"


def _is_misread(url: str, parts: dict[str, str]) -> bool:
    """After a slip in the URL, the driver takes a password, or a piece of one, for some other part."""
    database = parts.get("dbname", "")
    return bool(
        _STRAY.search(parts.get("host", ""))  # USER:PASS@WORD@HOST
        or not re.fullmatch(r"[0-9,]*", parts.get("port", ""))  # USER:PASS/WORD@HOST
        or ("@" in database and database in url)  # USER:1234/WORD@HOST, where the @ was not written as %40
        or any(map(may_hold_password, parts.values()))  # HOST/DATABASE&password=PASSWORD
    )
