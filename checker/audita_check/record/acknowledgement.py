"""The recorder's signed word that entries are durable (spec/trust.md).

An acknowledgement is a C2SP signed note. Its first line has spaces, which no origin has, so it cannot pass for a
checkpoint. Each line after the origin is an entry's position and leaf hash.

    audita acknowledgement 1
    plant.example/line-3
    41 q0Yc...=
"""

from typing import NamedTuple

from audita_check.encoding import natural, unb64
from audita_check.errors import Rejected
from audita_check.record.notes import NoteKey, open_note
from audita_check.record.trust import Trust

HEADING = "audita acknowledgement 1"


class Leaf(NamedTuple):
    position: int
    hash: bytes


class Acknowledgement(NamedTuple):
    note: str
    signers: list[NoteKey]
    leaves: list[Leaf]


def open_acknowledgement(note: str, origin: str, trust: Trust) -> Acknowledgement:
    text, signers = open_note(note, (key for key in trust.recorders if key.name == origin))
    if not signers or not text.startswith(f"{HEADING}\n{origin}\n"):
        raise Rejected("T3", "it is not an acknowledgement that a trusted recorder signed for this log")
    leaves = []
    for line in text.split("\n")[2:-1]:
        position, _, hash = line.partition(" ")
        leaves.append(Leaf(natural(position), unb64(hash, 32)))
    return Acknowledgement(note, list(signers), leaves)
