"""What the checker concludes about the principals of an incident, as frozen values (spec/verdict.md)."""

from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from audita_check.duties.events import Doubt
from audita_check.encoding import Json
from audita_check.record.evidence import Sealed
from audita_check.slice.builder import Citation, Slice

Outcome = Literal["confirmed", "refuted", "inconclusive", "not a cause", "no result"]
"""Y5 to Y8. What became of one plan."""


class Finding(StrEnum):
    """V3. From the gravest to the lightest."""

    CULPABLE = "culpable"
    UNDETERMINED = "undetermined"
    BREACH_ONLY = "breach-only"
    COMPLIANT = "compliant"


class Obstacle(StrEnum):
    """V12. Why a principal is undetermined, where no doubt about its own conduct is the reason."""

    INCOMPLETE = "incomplete evidence"
    NOT_EXAMINED = "not examined"
    UNEXPLAINED = "unexplained harm"
    OPEN_QUESTION = "open question"
    ON_THE_PATH = "breach on the path"
    NOT_PROVED = "search cut short"
    REFUTED = "refuted by replay"
    UNCONFIRMED = "awaiting replay"
    UNREAD = "replays unread"


Reason: TypeAlias = Doubt | Obstacle


class Standing(StrEnum):
    """Y9 to Y11. What replay says of a cause, a culprit or a whole verdict. The last two are said only of a culprit."""

    ATTESTED = "attested"
    REFUTED = "refuted"
    NOT_REPLAYED = "not replayed"
    UNCONFIRMED = "unconfirmed"
    UNREAD = "unread"


class Interval(NamedTuple):
    """V2. Proved bounds on a grade."""

    low: Fraction
    high: Fraction

    def spelled(self) -> list[str]:
        return [str(self.low), str(self.high)]


@dataclass(frozen=True, eq=False)
class Cause:
    """A cause in one completion. Principals that are shown the same cause share one object."""

    slice: Slice
    flipped: tuple[int, ...]
    held: tuple[int, ...]
    """Both are positions in `slice.model.variables`."""
    replay: Standing
    struck: tuple[Citation, ...] = ()
    """V11. If there are any, it is a cause in the model from which these citations are struck out."""
    found: bool = False
    """Y11. Whether a replay found it, and the certificate's proofs do not give it."""


@dataclass(frozen=True)
class Assessment:
    """All that a verdict concludes about one principal."""

    finding: Finding
    involvement: Interval
    by_party: Interval
    breaches: tuple[str, ...]
    """The names of the duties that it certainly broke."""
    cause: Cause | None
    replay: Standing | None
    """None unless the model or a replay finds it culpable."""
    reason: Reason | None
    """None unless it is undetermined."""
    if_breached: Finding | None
    """For one whose own conduct is in doubt: what the model makes of it where the doubt goes against it."""
    own_act: Interval | None
    struck: tuple[Citation, ...]
    """V11. The grade of its breaches with these citations of its own struck out, if the certificate names any."""


@dataclass(frozen=True)
class DecidedPlan:
    """A sealed plan for the incident, with the statements of its results."""

    sealed: Sealed
    results: tuple[Json, ...]
    outcome: Outcome
    slice: Slice | None
    """The first completion that it fits, or else the first in which it flips a variable, or None."""
    flipped: tuple[int, ...]
    restored: tuple[int, ...]
    """Both are positions in that completion's model."""
    unnamed: int
    """How many of its references name no variable there."""
    vouched: bool
    """Y1. False if it, or a result, is signed with a key that its replayer did not hand over to."""
    own: bool
    """Y3. False if it is for another report of the harm."""


@dataclass(frozen=True)
class Disclosure:
    """Y11. What a verdict must say of replay."""

    standing: Standing
    plans: tuple[DecidedPlan, ...]
