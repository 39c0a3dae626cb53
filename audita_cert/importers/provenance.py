"""What ties a record to the files that it was imported from (docs/auditing.md).

Every certificate shows the digest that a record gives for a file. With a plain digest, a reader who can rebuild the
rest of the file could test guesses at a withheld value. So each is salted, and the salts stay in a file of their own.
"""

import hashlib
import secrets
from collections.abc import Mapping
from pathlib import Path

from audita_cert.common.files import StrPath, read_text
from audita_cert.common.sizes import KEPT

SALTS = ".salts"
_HEADING = (
    "# For each imported file: the digest that certificates show, then its salt. Give a line only with its file.\n"
    "# To check one:  echo SALT SHA256-OF-THE-FILE | sha256sum\n"
)


def salted_digest(salt: str, sha256: str) -> str:
    return hashlib.sha256(f"{salt} {sha256}\n".encode()).hexdigest()


class Salts:
    """Those of the records that were imported under one name. An earlier record's are kept: it may have been moved."""

    def __init__(self, record: StrPath) -> None:
        self.path = Path(f"{record}{SALTS}")
        self.lines = (read_text(self.path, KEPT) if self.path.exists() else _HEADING).splitlines()

    def seal(self, sha256: str) -> str:
        """Each file has a salt of its own, so that producing one says nothing of another."""
        salt = secrets.token_hex(16)
        self.lines.append(f"{(digest := salted_digest(salt, sha256))} {salt}")
        return digest

    def tie(self, imported: Mapping[str, str], sha256: str) -> bool:
        """Whether a record that says this of its source was made from the file with this SHA-256."""
        salts = (line.split()[-1] for line in self.lines if line.strip())
        return any(salted_digest(salt, sha256) == imported.get("1.salted") for salt in salts)

    def text(self) -> str:
        return "\n".join([*self.lines, ""])
