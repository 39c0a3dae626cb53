"""Several files at once: each pair of the valid ones, and one sentence that sums them up (K9)."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from audita_check.compare.findings import Side, compare
from audita_check.encoding import Json
from audita_check.reading import CONFLICT, INVALID, NOT_CHECKED, VALID, Reading

_SUMMARIES = {
    VALID: "Every certificate is valid, and no contradiction or fork is shown between any two.",
    INVALID: "NOT ALL ARE VALID. An invalid certificate proves nothing, and is compared with no other.",
    NOT_CHECKED: "NOT ALL COULD BE CHECKED. That says nothing about them, and they are compared with no other.",
    CONFLICT: "CONFLICT: each certificate is valid alone, but two of them cannot be reconciled.",
}
_UNCOMPARED = (
    "Every certificate is valid alone. NOT ALL WERE COMPARED IN FULL: where two are about different logs, reports "
    "or parties, or apply different standards, nothing here shows that they agree."
)


class Comparison(NamedTuple):
    pairs: list[Json]
    status: int
    summary: str


def compare_all(readings: Sequence[Reading | None]) -> Comparison:
    """None stands for a file that could not be checked, which does not keep the others from it."""
    sides = {
        index: Side(each.verified, each.verdict, each.trust, each.case.checkpoints if each.case else ())
        for index, each in enumerate(readings)
        if each and each.verified
    }
    pairs = [{"certificates": [i, j]} | compare(sides[i], sides[j]) for i, j in combinations(sides, 2)]
    worst = max(each.status if each else NOT_CHECKED for each in readings)
    status = worst or (CONFLICT if any(pair["conflict"] for pair in pairs) else VALID)
    reconciled = all(pair["subject"] != "retold" and _relation(pair) in ("same", "compatible") for pair in pairs)
    return Comparison(pairs, status, _SUMMARIES[status] if status or reconciled else _UNCOMPARED)


def _relation(pair: Json) -> Json:
    return pair["findings"] and pair["findings"]["relation"]
