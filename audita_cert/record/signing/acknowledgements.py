"""Signing acknowledgements, and the file in which an author keeps them. The checker reads the notes themselves."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from audita_cert.common.files import read_text
from audita_cert.common.sizes import KEPT
from audita_cert.common.versions import refuse_later
from audita_cert.record.signing.keys import PrivateKey, sign_note
from audita_check.encoding import b64, parse
from audita_check.errors import InputError, Rejected
from audita_check.record.acknowledgement import HEADING, Acknowledgement, Leaf, open_acknowledgement
from audita_check.record.merkle import leaf_hash
from audita_check.record.trust import Trust

KEPT_START = f'"{HEADING}'.encode()


def _leaves(entries: Iterable[str]) -> list[Leaf]:
    return [Leaf(int(entry.split(" ", 2)[1]), leaf_hash(entry.encode())) for entry in entries]


def sign_acknowledgement(origin: str, entries: Iterable[str], key: PrivateKey) -> str:
    lines = (f"{entry[:40].split(' ')[1]} {b64(leaf_hash(entry.encode()))}\n" for entry in entries)
    return sign_note(f"{HEADING}\n{origin}\n{''.join(lines)}", origin, key)


def acknowledges(note: str, origin: str, trust: Trust, entries: Iterable[str]) -> bool:
    try:
        return open_acknowledgement(note, origin, trust).leaves == _leaves(entries)
    except Rejected:
        return False


def kept_line(note: str) -> bytes:
    """In a file, each is a JSON string. It starts a line, so that a write which a crash cut short spoils no other."""
    return f"\n{json.dumps(note)}".encode()


def read_kept(path: Path, origin: str, trust: Trust) -> Iterator[Acknowledgement]:
    if not (text := read_text(path, KEPT)).strip():
        raise InputError("the file holds no acknowledgement", "give the one that the client wrote", str(path))
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        refuse_later(line.removeprefix('"'), HEADING, f"{path}:{number}")
        if not line or (line.startswith('"') and not line.endswith('\\n"')):  # Cut short, so never acted on.
            continue
        try:
            note = parse(line)
            yield open_acknowledgement(note if type(note) is str else "", origin, trust)
        except Rejected as fault:
            help = "give the file that a client of this log wrote, unchanged"
            raise InputError(f"this is no acknowledgement: {fault.reason}", help, f"{path}:{number}") from None
