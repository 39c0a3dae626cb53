"""The reader's trust file, and the checkpoints that it vouches for (spec/trust.md)."""

from dataclasses import dataclass
from typing import NamedTuple

from audita_check.encoding import natural, unb64
from audita_check.errors import InputError, Rejected, quoted
from audita_check.record.notes import COSIGNER, SIGNER, NoteKey, open_note, read_key

TRUST_FORMAT = "audita-trust/1"


@dataclass(frozen=True)
class Trust:
    """Recorder and operator keys are named for the log that they serve."""

    recorders: tuple[NoteKey, ...]
    operators: tuple[NoteKey, ...]
    witnesses: tuple[NoteKey, ...] = ()
    quorum: int = 0

    def public_keys(self) -> list[bytes]:
        return [key.public for key in (*self.recorders, *self.operators, *self.witnesses)]


class Checkpoint(NamedTuple):
    origin: str
    size: int
    root: bytes
    cosigned: dict[NoteKey, int]
    """The trusted witnesses that cosigned, with the Unix second at which each did."""


def read_trust(data: bytes, source: str = "trust file") -> Trust:
    """T4. A fault here is the reader's to correct, and says nothing about any certificate."""
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    lines = [(n, words) for n, line in enumerate(text.split("\n"), 1) if (words := line.split()) and words[0][0] != "#"]
    remedy = "get a fresh copy from the log's operator, by a channel that you trust"
    if not lines or lines[0][1] != ["format", TRUST_FORMAT]:
        later = lines and lines[0][1][0] == "format" and len(lines[0][1]) == 2
        help = "a later format needs a later checker" if later else f"check that this is the trust file, or {remedy}"
        if "\r" in text and "\n" not in text:
            help = "its lines end in a bare carriage return: save it with line feeds"
        raise InputError(f"a trust file starts with `format {TRUST_FORMAT}`", help, source)
    keys: dict[str, list[NoteKey]] = {"recorder": [], "operator": [], "witness": []}
    quorums = []
    for number, (word, *rest) in lines[1:]:
        try:
            if len(rest) != 1 or word not in (*keys, "quorum"):
                raise Rejected("T4", "a line is `recorder KEY`, `operator KEY`, `witness KEY` or `quorum NUMBER`")
            if word == "quorum":
                quorums.append(natural(rest[0]))
                continue
            keys[word].append(key := read_key(rest[0]))
            if key.type != (COSIGNER if word == "witness" else SIGNER):
                raise Rejected("T4", f"this type of key cannot serve as {word}")
        except Rejected as error:
            raise InputError(error.reason, remedy, f"{source}:{number}") from None
    trust = Trust(tuple(keys["recorder"]), tuple(keys["operator"]), tuple(keys["witness"]), sum(quorums))
    if not trust.recorders or not trust.operators:
        raise InputError("the trust file lacks a recorder key or an operator key", remedy, source)
    if len(set(trust.public_keys())) != len(trust.public_keys()):
        raise InputError("one key appears twice", "each recorder, operator and witness needs a key of its own", source)
    witnesses = {key.name for key in trust.witnesses}
    if len(quorums) > 1 or (witnesses and not quorums) or trust.quorum > len(witnesses):
        raise InputError("the quorum is unclear", "give one `quorum` line, of at most the number of witnesses", source)
    return trust


def open_checkpoint(note: str, trust: Trust, *, witnessed: bool = True) -> Checkpoint:
    """T5. Without `witnessed`, the recorder's own signature is enough."""
    text, signers = open_note(note, (*trust.recorders, *trust.witnesses))
    lines = text.split("\n")
    if len(lines) != 4:
        raise Rejected("T5", "a checkpoint has exactly three lines: origin, size and root")
    if not any(key.name == lines[0] and key in signers for key in trust.recorders):
        raise Rejected("T5", f"no recorder key in your trust file signed this checkpoint of {quoted(lines[0])}")
    cosigned = {key: signers[key] for key in trust.witnesses if key in signers}
    if witnessed and (count := len({key.name for key in cosigned})) < trust.quorum:
        raise Rejected("T5", f"{count} trusted witnesses cosigned, and your trust file asks for {trust.quorum}")
    return Checkpoint(lines[0], natural(lines[1]), unb64(lines[2], 32), cosigned)
