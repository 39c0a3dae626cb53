"""Cold archives. Each holds the entries between two checkpoints, and verifies with no more than a trust file.

An archive is JSON Lines in gzip. Each line after the first is `[entry, opening, annotations, shredded]`, as stored.
The first is an object:

    format      "audita-archive/2"; one with /1 differs only in that all its entries are in format 1
    checkpoint  the note that the archive ends at
    vault       the id of the vault whose keys encrypt its fields, or null
    previous    the note that it starts at, or null if it starts the log; then the rest are empty
    frontier    the hashes of the perfect subtrees under `previous`, from the left
    earlier     every governance entry under `previous`, and its last entry
    proof       their inclusion proof under `previous` (T6)
    heads       the object behind the last entry's HEADS
"""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import Self

from audita_cert.common.drafts import staged
from audita_cert.common.files import StrPath
from audita_cert.common.progress import Progress
from audita_cert.record.copies.replica import Copied
from audita_cert.record.signing.protocol import Checkpoints, Row, read_row
from audita_cert.record.storage.base import MERGE, PAGE_CHARACTERS, PAGE_ROWS
from audita_cert.record.storage.open import open_storage
from audita_cert.record.storage.sealed_log import SealedLog, checkpoint_of, own_trust, witnessed_checkpoint
from audita_cert.record.storage.tree import Frontier, LostHash, SealedTree
from audita_cert.record.storage.vault import ENCRYPTED, Vault
from audita_cert.record.verify.stream import StreamVerifier
from audita_check.encoding import Json, b64, canonical, expect, expect_list, members, parse, unb64
from audita_check.errors import InputError, Rejected
from audita_check.record.entries import GOVERNANCE, heads_digest, read_entry
from audita_check.record.merkle import check_inclusion, leaf_hash
from audita_check.record.trust import Checkpoint, Trust, open_checkpoint

FORMAT = "audita-archive/2"
FORMATS = ("audita-archive/1", FORMAT)
MAX_LINE_BYTES = 2**28
_MEMBERS = ("format", "checkpoint", "previous", "frontier", "earlier", "proof", "heads", "vault")


class Damaged(InputError):
    """The file starts as an archive does, and is not one that verifies."""

    def __init__(self, cause: str, where: str) -> None:
        super().__init__(f"the archive does not verify: {cause}", "use another copy, and this log's trust file", where)


def is_archive(path: StrPath) -> bool:
    with suppress(OSError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                return file.read(2) == b"\x1f\x8b"
    return False


def write_archive(location: StrPath, out: Path, after: Path | None = None, most: int = 2**62) -> tuple[int, Copied]:
    """Archive from the end of `after` to the latest cosigned checkpoint of at most `most` entries. Verify the file.

    Encrypted fields stay encrypted, so that destroying a key reaches the archive too.
    """
    with open_storage(location) as store:
        origin, trust = store.about("origin"), own_trust(store)
        previous, first = None, 0
        if after is not None:
            with Archive(after, trust) as earlier:
                previous, first = earlier.note, earlier.checkpoint.size
        if (found := witnessed_checkpoint(store, origin, trust, most)) is None or found[1].size <= first:
            help = "wait for a seal that its witnesses cosign, or give a larger --to"
            raise InputError(f"no checkpoint lies beyond entry {first}", help, store.where)
        log = SealedLog(store, *found)
        with staged(out, replace=False) as draft:
            with draft.open("wb") as raw, gzip.GzipFile("", "wb", 6, raw, mtime=0) as file:
                file.write(f"{canonical(_header(log, previous, trust))}\n".encode())
                position = first
                while position < log.size and (rows := store.rows(position, log.size, decrypt=False)):
                    file.write("".join(f"{canonical(list(row))}\n" for row in rows).encode())
                    position += len(rows)
            try:
                result = verify_archive(draft, trust)
            except Damaged:
                raise InputError(
                    "the record is damaged, so no archive of it would verify", MERGE, store.where
                ) from None
        return result


def _header(log: SealedLog, previous: str | None, trust: Trust) -> Json:
    header = {"format": FORMAT, "checkpoint": log.note, "previous": previous, "vault": log.store.about("vault") or None}
    if previous is None:
        return header | {"frontier": [], "earlier": [], "proof": [], "heads": {}}
    try:
        start = checkpoint_of(previous, log.checkpoint.origin, trust)
        if start is None or log.tree.consistency(start.size)[0] != start.root:
            help = "give the previous archive of this same log"
            raise InputError("the record does not go on from that archive", help, log.store.where)
        before = SealedLog(log.store, previous, start)
        if (last := before.entry(start.size - 1)) is None:
            raise log.lost(f"entry {start.size - 1}")
        earlier = sorted({*before.governance(last.position), last})
        return header | {
            "frontier": list(map(b64, before.tree.frontier(start.size).hashes)),
            "earlier": list(map(str, earlier)),
            "proof": list(map(b64, before.tree.inclusion(entry.position for entry in earlier))),
            "heads": log.store.heads(last.position),
        }
    except LostHash:
        raise log.lost("a hash of the tree") from None


def verify_archive(
    path: Path, trust: Trust, vault: Path | None = None, progress: Progress = lambda done, total: None
) -> tuple[int, Copied]:
    """The first position, and what was found from there on. Raise `Damaged` unless the checkpoint seals it all."""
    with Archive(path, trust, vault) as archive:
        verifier, first, end = archive.verifier(), archive.first, archive.checkpoint
        for row in archive.rows():
            progress(verifier.frontier.size - first, end.size - first)
            verifier.take(row)
        if verifier.frontier.size != end.size or verifier.frontier.root() != end.root:
            raise Damaged("its entries are not those that its checkpoint seals", archive.where)
    cosigners = [key.name for key in end.cosigned]
    return first, Copied(end.size, cosigners, end.size - first, verifier.faults, verifier.counts)


def _hashes(items: Json) -> list[bytes]:
    return [unb64(item, 32) for item in expect(items, list, "E4", "a list of hashes")]


class Archive:
    """An archive opened for one pass. It is also a `Source`, from which a record can be restored."""

    is_live = False

    def __init__(self, path: Path, trust: Trust, vault: Path | None = None, *, locked_is_error: bool = False) -> None:
        self.where, self._trust, self._locked_is_error = str(path), trust, locked_is_error
        if not is_archive(path):
            raise InputError("the file is not an archive", "give one that `audita archive` wrote", self.where)
        self._vault = Vault(vault) if vault else None
        self._file = gzip.open(path)  # noqa: SIM115
        try:
            with self._reading():
                self._header = expect(parse(self._file.readline(MAX_LINE_BYTES)), dict, "E1", "its first line")
                if self._header.get("format") not in FORMATS:
                    raise InputError(f"the file is not in the format {FORMAT}", "upgrade Audita", self.where)
                self.note = expect(members(self._header, _MEMBERS, "E1", "it")["checkpoint"], str, "T5", "a note")
                self.checkpoint = open_checkpoint(self.note, trust)
                self._start = self._previous()
                if self._vault and self._vault.id != self._header["vault"]:
                    raise InputError("this is not the vault of this archive", "give its own, if it has one", str(vault))
        except BaseException:
            self.close()
            raise
        self.first = self._next = self._start.size if self._start else 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()
        if self._vault:
            self._vault.close()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Rejected as fault:
            raise Damaged(fault.reason, self.where) from None
        except (OSError, EOFError, zlib.error):
            raise Damaged("it is cut short or corrupt", self.where) from None

    def _previous(self) -> Checkpoint | None:
        start = None
        if (note := self._header["previous"]) is not None:
            start = open_checkpoint(expect(note, str, "T5", "a note"), self._trust, witnessed=False)
        size = start.size if start else 0
        if size >= self.checkpoint.size or (start and (not size or start.origin != self.checkpoint.origin)):
            raise Rejected("T7", "its two checkpoints are not of one log, in order")
        return start

    def verifier(self) -> StreamVerifier:
        """A verifier that stands where the archive starts, on what the previous checkpoint vouches for."""
        verifier, start, header = StreamVerifier(self.checkpoint.origin, self._trust), self._start, self._header
        if start is None:
            return verifier
        with self._reading():
            hashes, proof = _hashes(header["frontier"]), _hashes(header["proof"])
            frontier = Frontier(start.size, hashes)
            if len(hashes) != start.size.bit_count() or frontier.root() != start.root:
                raise Rejected("T7", "its frontier is not that of the previous checkpoint")
            texts = expect_list(header["earlier"], str, "R7", "the earlier entries")
            earlier = list(map(read_entry, texts))
            leaves = {entry.position: leaf_hash(text.encode()) for entry, text in zip(earlier, texts, strict=True)}
            check_inclusion(start.size, start.root, leaves, proof)
            linked = all(one.position == later.governance and one < later for one, later in pairwise(earlier))
            last, heads = earlier[-1], expect(header["heads"], dict, "R12", "the heads")
            whole = linked and (earlier[0].position, last.position) == (0, start.size - 1)
            if not whole or heads_digest(heads) != last.heads:
                raise Rejected("R8", "the governance or the heads from before it are incomplete")
        verifier.resume(frontier, heads, last, (e for e in earlier if e.chain == GOVERNANCE))
        return verifier

    def rows(self) -> Iterator[Row]:
        """Those that have not been read yet."""
        with self._reading():
            while line := self._file.readline(MAX_LINE_BYTES):
                row = read_row(parse(line))
                row = row._replace(opening=self._plain(row.opening), annotations=self._plain(row.annotations))
                self._next += 1
                yield row

    def _plain(self, text: str | None) -> str | None:
        if text is None or not text.startswith(ENCRYPTED):
            return text
        if self._vault is None and self._locked_is_error:
            raise InputError("the fields in this archive are encrypted", "give --vault or --without-fields", self.where)
        return self._vault.decrypt(self._next, text) if self._vault else text

    def _require(self, position: int) -> None:
        if position < self.first:
            message = f"the archive starts at entry {self.first}, and the copy ends at {position}"
            raise InputError(message, "restore the earlier archives into the same file first", self.where)

    def checkpoints(self) -> Checkpoints:
        return Checkpoints(self.note, self.note)

    def entries(self, first: int, stop: int) -> list[Row]:
        self._require(first)
        page, room = [], PAGE_CHARACTERS
        for row in self.rows():
            if self._next > first:
                page.append(row)
                room -= len(row.entry) + len(row.opening or "")
                if room <= 0 or len(page) == PAGE_ROWS or self._next >= stop:
                    break
        return page

    def consistency(self, old: int, size: int) -> tuple[bytes, list[bytes]]:
        """This reads the archive again, and keeps only the hashes beside the path to entry `old` and the last one."""
        self._require(old)
        with Archive(Path(self.where), self._trust) as again:
            frontier = again.verifier().frontier
            kept = dict(frontier.nodes())
            for row in again.rows():
                for start, end, hash in frontier.add(leaf_hash(row.entry.encode())):
                    if any((start // (end - start)) >> 1 == (at // (end - start)) >> 1 for at in (old - 1, size - 1)):
                        kept[start, end] = hash
        try:
            return SealedTree(size, self.checkpoint.root, lambda *span: kept.get(span)).consistency(old)
        except LostHash:
            raise Damaged("its entries are not those that its checkpoint seals", self.where) from None
