"""The recorder's signed word that entries are durable, which their authors keep.

An acknowledgement is a C2SP signed note. Its first line has spaces, which no origin has, so it cannot pass for a
checkpoint. Each line after the origin is an entry's position and leaf hash.

    audita acknowledgement 1
    plant.example/line-3
    41 q0Yc...=
"""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from audita_cert.common.files import read_text
from audita_cert.common.versions import refuse_later
from audita_cert.record.signing.keys import PrivateKey, sign_note
from audita_check.encoding import b64, natural, parse, unb64
from audita_check.errors import InputError, Rejected
from audita_check.record.merkle import leaf_hash
from audita_check.record.notes import open_note
from audita_check.record.trust import Trust

HEADING = "audita acknowledgement 1"
KEPT_START = f'"{HEADING}'.encode()


def _text(origin: str, entries: Iterable[str]) -> str:
    lines = (f"{entry.split(' ', 2)[1]} {b64(leaf_hash(entry.encode()))}\n" for entry in entries)
    return f"{HEADING}\n{origin}\n{''.join(lines)}"


def sign_acknowledgement(origin: str, entries: Iterable[str], key: PrivateKey) -> str:
    return sign_note(_text(origin, entries), origin, key)


def _signed_text(note: str, origin: str, trust: Trust) -> str:
    text, signers = open_note(note, (key for key in trust.recorders if key.name == origin))
    if not signers or not text.startswith(f"{HEADING}\n{origin}\n"):
        raise Rejected("T3", "it is not an acknowledgement that a trusted recorder signed for this log")
    return text


def acknowledges(note: str, origin: str, trust: Trust, entries: Iterable[str]) -> bool:
    try:
        return _signed_text(note, origin, trust) == _text(origin, entries)
    except Rejected:
        return False


def kept_line(note: str) -> bytes:
    """In a file, each is a JSON string. It starts a line, so that a write which a crash cut short spoils no other."""
    return f"\n{json.dumps(note)}".encode()


def read_kept(path: Path, origin: str, trust: Trust) -> Iterator[tuple[int, bytes]]:
    """The position and leaf hash of each entry that a file acknowledges."""
    if not (text := read_text(path)).strip():
        raise InputError("the file holds no acknowledgement", "give the one that the client wrote", str(path))
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        refuse_later(line.removeprefix('"'), HEADING, f"{path}:{number}")
        if not line or (line.startswith('"') and not line.endswith('\\n"')):  # Cut short, so never acted on.
            continue
        try:
            note = parse(line)
            for item in _signed_text(note if type(note) is str else "", origin, trust).split("\n")[2:-1]:
                position, _, leaf = item.partition(" ")
                yield natural(position), unb64(leaf, 32)
        except Rejected as fault:
            help = "give the file that a client of this log wrote, unchanged"
            raise InputError(f"this is no acknowledgement: {fault.reason}", help, f"{path}:{number}") from None
