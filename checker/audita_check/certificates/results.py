"""What each kind of certificate proves, as frozen values. The claim, the JSON and the report are made from these."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, TypeAlias

from audita_check.certificates.gate_rules import Policy
from audita_check.grades.model import Grade, Model
from audita_check.record.evidence import Evidence
from audita_check.record.governance import Revision
from audita_check.record.statements import Message
from audita_check.verdict.analysis import Analysis, Problem
from audita_check.verdict.results import Assessment, Disclosure, Interval


class Ground(StrEnum):
    """C6. Why a principal is cleared."""

    NO_BREACH = "no-breach"
    NO_PRODUCTION_PATH = "no-production-path"
    NO_CAUSE = "no-cause"


@dataclass(frozen=True)
class Attribution:
    kind: Literal["attribution", "advisory"]
    analysis: Analysis
    replays: Disclosure
    principals: Mapping[str, Assessment]
    tight: bool


@dataclass(frozen=True)
class Exoneration:
    analysis: Analysis
    replays: Disclosure
    principals: Mapping[str, Assessment]
    """Only the one that is cleared."""
    tight: bool
    principal: str
    ground: Ground


@dataclass(frozen=True)
class BlameShift:
    """C7, C8. Variables are positions in the model of the incident's only slice."""

    analysis: Analysis
    replays: Disclosure
    victim: str
    coalition: tuple[str, ...]
    involvement: Interval
    reference: Interval
    """The victim's involvement with all the coalition's breaches undone."""
    reference_has_harm: bool
    undone: tuple[int, ...]
    held: tuple[int, ...]
    """The coalition's breaches that must be undone to reach the reference, and its others."""
    shifted_by: tuple[str, ...]
    minimal: bool
    problems: tuple[Problem, ...]
    """The worlds that were graded, in the order of their proofs."""


@dataclass(frozen=True)
class ModelGrades:
    model: Model
    digest: str
    variables: int
    """How many the model's file declares."""
    grades: Mapping[str, Grade]
    """By owner."""


@dataclass(frozen=True)
class Conformance:
    """G11. No action escaped, from the position `first` to the end of the evidence."""

    evidence: Evidence
    first: int
    actions: int
    allowed: int
    refused: int
    confirmed: int
    unconfirmed: int
    policies: Mapping[Revision, Policy]
    judged: tuple[Message, ...]
    decisions: tuple[Message, ...]
    """Those that were recomputed, which may lie before `first`."""


@dataclass(frozen=True)
class RecorderEquivocation:
    log: str
    key: bytes
    sizes: tuple[int, int]
    """Of the smaller checkpoint, and of the larger."""


@dataclass(frozen=True)
class BrokenAcknowledgement:
    """Q6. The recorder acknowledged one entry at a position, and sealed another there."""

    log: str
    key: bytes
    position: int
    size: int
    """Of the checkpoint."""


@dataclass(frozen=True)
class AuthorEquivocation:
    log: str
    author: str
    key: bytes
    seq: int
    positions: tuple[int, int]
    """Of the statement on each side."""


IncidentResult: TypeAlias = Attribution | Exoneration | BlameShift
Equivocation: TypeAlias = RecorderEquivocation | BrokenAcknowledgement | AuthorEquivocation
Result: TypeAlias = IncidentResult | ModelGrades | Conformance | Equivocation
