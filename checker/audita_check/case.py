"""A case: one zip file with a certificate, and what came with it (spec/case.md).

Nothing in a case adds to the certificate's verdict, and the keys that it encloses are never trusted.
"""

import hashlib
import io
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from audita_check.encoding import MAX_FILE_BYTES, expect, expect_list, members, parse, unb64
from audita_check.errors import InputError, Rejected, quoted
from audita_check.record.merkle import check_consistency
from audita_check.record.notes import SIGNER, NoteKey, open_note, read_key
from audita_check.record.trust import Checkpoint, Trust, open_checkpoint, read_trust

ZIP_START = b"PK\x03\x04"
DECLARATION_FORMAT = "audita-declaration/1"
CERTIFICATE, REPORT, TRUST_COPY, GUIDE = "certificate.json", "report.html", "trust-copy.txt", "README.txt"
CHECKPOINTS, DECLARATION, SUMS, TIME_STAMP = "checkpoints.json", "declaration.txt", "SHA256SUMS", "SHA256SUMS.tsr"
NAMES = (GUIDE, CERTIFICATE, REPORT, TRUST_COPY, CHECKPOINTS, DECLARATION, SUMS, TIME_STAMP)
COPY_MARK = b"copy of the auditor's trust file"
"""Z5. The copy's first line. It keeps a reader who has unpacked the case from using the copy as a trust file."""

Files = Mapping[str, bytes]


class Declaration(NamedTuple):
    key: NoteKey
    name: str
    statement: str
    """Both are the word of whoever holds the key."""


@dataclass(frozen=True)
class CheckedCase:
    files: Files
    declaration: Declaration | None
    checkpoints: tuple[Checkpoint, ...]
    """Each is of one history with the certificate's."""


def sums(files: Files) -> str:
    """As `sha256sum` writes them."""
    return "".join(f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files))


def declaration_text(declaration: Declaration, files: Files) -> str:
    """Z3. What the auditor signs. `files` are those that it speaks of."""
    return f"{DECLARATION_FORMAT}\n{declaration.key}\n{declaration.name}\n{sums(files)}\n{declaration.statement}\n"


def unpack(data: bytes, where: str | None = None) -> Files:
    """Z1. Nothing is written to disk, and no more is unpacked than a certificate may hold."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            if CERTIFICATE not in names:
                help = "use the file as `audita bundle` made it, and do not unpack it and pack it again"
                raise InputError(f"this zip file is not a case: it has no {CERTIFICATE} at its top", help, where)
            if strays := [name for at, name in enumerate(names) if name not in NAMES or name in names[:at]]:
                raise Rejected("Z1", f"the case has a file that does not belong, or has it twice: {quoted(strays[0])}")
            if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in archive.filelist):
                raise Rejected("Z1", "a file of the case is neither stored nor deflated")
            if sum(each.file_size for each in archive.filelist) > MAX_FILE_BYTES:
                message = f"the case holds more than the {MAX_FILE_BYTES >> 20} MiB that the checker reads"
                raise InputError(message, "ask the auditor for a certificate that carries less of the log", where)
            return {each.filename: archive.open(each).read(each.file_size) for each in archive.filelist}
    except (InputError, Rejected):
        raise
    except Exception:  # The library has a dozen ways to say that a file is damaged.
        raise InputError("this zip file is damaged, or locked with a password", "get a fresh copy", where) from None


def check_case(files: Files, checkpoint: Checkpoint | None, trust: Trust | None) -> CheckedCase:
    """`checkpoint` is that of the case's certificate, which has passed its own check."""
    # Z2. Or a file could be changed under the time stamp.
    listed = {name: data for name, data in files.items() if name not in (SUMS, TIME_STAMP)}
    if files.get(SUMS) != sums(listed).encode():
        raise Rejected("Z2", f"the files of the case are not those that its {SUMS} lists")
    # Z5. A reader who unpacks the case must find nothing in it that a checker would take for a trust file.
    if not files.get(TRUST_COPY, COPY_MARK).startswith(COPY_MARK):
        raise Rejected("Z5", "the copy of a trust file in the case is not marked as a copy")
    # Who signed the time stamp is not checked: that takes the reader's own list of authorities, and `openssl ts`.
    if TIME_STAMP in files and hashlib.sha256(files[SUMS]).digest() not in files[TIME_STAMP]:
        raise Rejected("Z2", f"{TIME_STAMP} is no time stamp of these files")
    declaration = _declaration(listed.pop(DECLARATION), listed) if DECLARATION in files else None
    others = _checkpoints(files[CHECKPOINTS], checkpoint, trust) if CHECKPOINTS in files else ()
    return CheckedCase(files, declaration, others)


def _declaration(data: bytes, files: Files) -> Declaration:
    """Z3. The key is the declaration's own, so this shows one holder of it, and not who that is."""
    note = data.decode(errors="replace")
    lines = note.split("\n", 3)
    if lines[0] != DECLARATION_FORMAT and re.fullmatch("audita-declaration/[1-9][0-9]{0,8}", lines[0]):
        raise InputError(f"this checker does not read the format {lines[0]}", "get a later checker")
    if len(lines) < 4 or lines[0] != DECLARATION_FORMAT or note.encode() != data:
        raise Rejected("Z3", f"the declaration is not in the format {DECLARATION_FORMAT}")
    text, signers = open_note(note, [key := read_key(lines[1])])
    declaration = Declaration(key, lines[2], text.partition(sums(files))[2][1:-1])
    if key not in signers or key.type != SIGNER or text != declaration_text(declaration, files):
        raise Rejected("Z3", "the declaration was not signed for the files of this case")
    return declaration


def _checkpoints(data: bytes, own: Checkpoint | None, trust: Trust | None) -> tuple[Checkpoint, ...]:
    """Z4. They decide nothing, so they need no quorum. The reader is told who cosigned each."""
    found = []
    for item in expect(parse(data), list, "Z4", "the other checkpoints"):
        members(item, ("checkpoint", "proof"), "Z4", "another checkpoint")
        if own is None or trust is None:
            raise Rejected("Z4", "the case has checkpoints, and its certificate has no one excerpt of a log")
        other = open_checkpoint(expect(item["checkpoint"], str, "Z4", "a checkpoint"), trust, witnessed=False)
        if other.origin != own.origin:
            raise Rejected("Z4", "a checkpoint of the case is of another log than its certificate")
        old, new = sorted((own, other), key=lambda checkpoint: checkpoint.size)
        proof = [unb64(hash, 32) for hash in expect_list(item["proof"], str, "Z4", "a consistency proof")]
        check_consistency(old.size, old.root, new.size, new.root, proof)
        found.append(other)
    return tuple(found)


def enclosed_trust(files: Files) -> Trust | None:
    """Z5. Only to compare with the reader's own. Whoever invents a log can enclose keys to match."""
    try:
        return read_trust(files.get(TRUST_COPY, b"").removeprefix(COPY_MARK))
    except InputError:
        return None
