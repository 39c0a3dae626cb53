"""What verifying a record finds."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from audita_check.encoding import Json

MAX_LISTED = 10_000
MAX_PROOFS = 10
PROBLEMS = {
    "suspect": "forged, resent, altered or out of place; none of it enters a verdict",
    "missing": "sealed, and gone from this copy, in whole or in its fields",
    "unchecked": "sealed, but what is missing keeps it from being checked",
    "gaps": "in what a party said, and no damage to the log; `audita answer` records what it signed",
    "faults": "in the log itself, or in its checkpoints",
}


class Finding(NamedTuple):
    position: int | None
    reason: str
    span: int = 1
    """How many entries it concerns, from `position` on."""
    author: str | None = None
    """The party whose word it is about, for a gap or an equivocation."""


class Outage(NamedTuple):
    position: int
    start: int | None
    """The time of the last surviving entry before its mark."""
    end: int


@dataclass
class Verification:
    origin: str
    own_keys: bool
    """Whether the only keys at hand were those in the file."""
    size: int = 0
    time: int | None = None
    """The recorder's clock at the last surviving entry."""
    imported: Mapping[str, str] | None = None
    cosigners: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    """For `certified`, `unsealed`, `acknowledged`, `outages` and each of `PROBLEMS`."""
    findings: dict[str, list[Finding]] = field(default_factory=lambda: {name: [] for name in PROBLEMS})
    """The first `MAX_LISTED` of each sort."""
    proofs: list[Json] = field(default_factory=list)
    """Equivocation certificates."""
    outages: list[Outage] = field(default_factory=list)
    """The first `MAX_LISTED`. They are the recorder's own word, and no damage."""

    @property
    def intact(self) -> bool:
        """Any party can make a gap, and it bears on that party alone."""
        return not any(findings for problem, findings in self.findings.items() if problem != "gaps")

    def add_outage(self, position: int, time: int) -> None:
        self.counts["outages"] += 1
        if len(self.outages) < MAX_LISTED:
            self.outages.append(Outage(position, self.time, time))

    def add(self, problem: str, position: int | None, reason: str, span: int = 1, *, author: str | None = None) -> None:
        self.counts[problem] += span
        listed = self.findings[problem]
        last = listed[-1] if listed else Finding(None, "")
        if last.position is not None and (last.position + last.span, last.reason) == (position, reason):
            listed[-1] = last._replace(span=last.span + span)
        elif len(listed) < MAX_LISTED:
            listed.append(Finding(position, reason, span, author))
