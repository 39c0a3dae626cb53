"""Whether two valid certificates from one log rest on one history (spec/comparison.md).

An inclusion proof cuts a checkpoint's tree into pieces with known hashes, and so gives the root of the first n entries
for each n at which a piece ends. Where two certificates both give that root, one history has only one value for it.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from audita_check.certificates.equivocation import slots
from audita_check.encoding import Json, b64, unb64
from audita_check.record.entries import read_entry
from audita_check.record.evidence import Evidence
from audita_check.record.merkle import leaf_hash, node_hash, split
from audita_check.record.notes import open_note
from audita_check.record.trust import Checkpoint, Trust
from audita_check.verdict.replay import shared_entries


class History:
    """What one certificate shows of its log. Nothing is verified here: the certificate must have passed its check."""

    def __init__(self, certificate: Json, evidence: Evidence, trust: Trust, others: Sequence[Checkpoint] = ()) -> None:
        excerpt, self.size = certificate["evidence"], evidence.checkpoint.size
        self.keys = {
            key.public
            for key in open_note(excerpt["checkpoint"], trust.recorders)[1]
            if key.name == evidence.checkpoint.origin
        }
        self.hashes = dict(_pieces(self.size, excerpt["entries"], excerpt["proof"]))
        if sequel := certificate.get("sequel"):
            self.hashes.update(_pieces(self.size, shared_entries(excerpt) + sequel["entries"], sequel["proof"]))
        self.ends = {end for _, end in self.hashes}
        self.trees = {(each.size, each.root) for each in (evidence.checkpoint, *others)}
        """Z4. Each checkpoint that is proved to be of its history."""
        self.statements = dict(slots(evidence))

    def root(self, end: int, start: int = 0) -> bytes:
        if (start, end) not in self.hashes:
            middle = split(start, end)
            self.hashes[start, end] = node_hash(self.root(middle, start), self.root(end, middle))
        return self.hashes[start, end]


def _pieces(size: int, items: list[Json], proof: list[str]) -> Iterator[tuple[tuple[int, int], bytes]]:
    """K3. The hash of each entry, and of each largest subtree between them, by the range that it covers (T6)."""
    leaves = dict(
        (read_entry(item).position, leaf_hash(item.encode())) if type(item) is str else (item[0], unb64(item[1]))
        for item in items
    )
    positions, hashes, ranges = sorted(leaves), iter(proof), [(0, size)]
    while ranges:
        start, end = ranges.pop()
        if bisect_left(positions, start) == bisect_left(positions, end):
            yield (start, end), unb64(next(hashes))
        elif end - start == 1:
            yield (start, end), leaves[start]
        else:
            ranges += [(split(start, end), end), (start, split(start, end))]


def compare_histories(one: History, other: History) -> Json:
    """K4, K5."""
    ends = sorted(one.ends & other.ends)
    agreeing = bisect_left(ends, True, key=lambda end: one.root(end) != other.root(end))
    agreed, forked = ends[agreeing - 1] if agreeing else 0, agreeing < len(ends)
    if not forked and any(size >= min(one.size, other.size) for size, _ in one.trees & other.trees):
        agreed = min(one.size, other.size)
    authors: dict[str, Json] = {}
    for slot, said in sorted(one.statements.items(), key=lambda item: item[1].stamp.position):
        if (twin := other.statements.get(slot)) and twin.id != said.id:
            found = {"author": slot.author, "key": b64(slot.key), "seq": slot.number.seq}
            authors.setdefault(slot.author, found | {"positions": [said.stamp.position, twin.stamp.position]})
    return {
        "relation": "forked" if forked else "one" if agreed == min(one.size, other.size) else "unknown",
        "sizes": [one.size, other.size],
        "agreed": agreed,
        "differs_within": ends[agreeing] if forked else None,
        "recorder_key": b64(min(one.keys & other.keys)) if forked and one.keys & other.keys else None,
        "authors": list(authors.values()),
    }
