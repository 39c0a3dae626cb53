"""The files of a case, and the zip file that holds them."""

import io
import zipfile
from collections.abc import Callable, Sequence
from typing import NamedTuple

from audita_cert.record.signing.keys import PrivateKey, sign_note, trust_text
from audita_cert.report.page import draw
from audita_check import case
from audita_check.encoding import Json, canonical
from audita_check.errors import InputError
from audita_check.output.case_text import VERIFY
from audita_check.reading import Reading
from audita_check.record.notes import SIGNER, NoteKey

KEY_NAME = "auditor"
EPOCH = (1980, 1, 1, 0, 0, 0)
"""A date in a zip file is nobody's word, so it has none."""
GUIDE = f"""\
This is an Audita case: a certificate, and what came with it.

To check it, open audita-check.html in a browser. Give it this zip file, not unpacked, and the log's trust file.
Get the page from a source that you trust, and the trust file from the log's operator or a witness.
Or run: audita-check CASE.zip --trust TRUST-FILE

{case.CERTIFICATE} is the evidence.
{case.REPORT} is a copy of its report, which anyone could have edited.
{case.TRUST_COPY} is a copy of the auditor's trust file. It shows nothing, so no checker will use it.

If there is a time stamp, unpack the case, get the root certificate of its authority, and run:
  sha256sum -c {case.SUMS}
  {VERIFY}
  openssl ts -reply -in {case.TIME_STAMP} -text
"""


class Declarant(NamedTuple):
    key: PrivateKey
    name: str
    statement: str


def pack(
    reading: Reading,
    checkpoints: Sequence[Json] = (),
    declarant: Declarant | None = None,
    stamp: Callable[[bytes], bytes] | None = None,
) -> bytes:
    """`reading` is of a valid certificate. `stamp` gets a time stamp for some bytes."""
    files = {case.GUIDE: GUIDE.encode(), case.CERTIFICATE: reading.certificate, case.REPORT: draw(reading).encode()}
    if reading.trust:
        files[case.TRUST_COPY] = case.COPY_MARK + b"\n" + trust_text(reading.trust).encode()
    if checkpoints:
        files[case.CHECKPOINTS] = canonical([*checkpoints]).encode()
    if declarant:
        files[case.DECLARATION] = _declare(declarant, files).encode()
    files[case.SUMS] = case.sums(files).encode()
    if stamp:
        files[case.TIME_STAMP] = stamp(files[case.SUMS])
    return zipped(files)


def _declare(declarant: Declarant, files: case.Files) -> str:
    name, statement = declarant.name.strip(), declarant.statement.expandtabs().strip()
    if not name or not name.isprintable():
        raise InputError("the name is empty, or is not one line of text", "give your name and your firm's")
    if not statement or any(character < " " for character in statement.replace("\n", "")):
        raise InputError("the statement is empty, or has a control character", "write what you did, as plain text")
    declaration = case.Declaration(NoteKey(KEY_NAME, SIGNER, declarant.key.public), name, statement)
    return sign_note(case.declaration_text(declaration, files), KEY_NAME, declarant.key)


def zipped(files: case.Files) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name, EPOCH)
            member.create_system, member.external_attr = 3, 0o100644 << 16  # A plain file, on any system.
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
