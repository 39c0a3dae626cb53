"""What the compiler returns: the core registry, diagnostics, places in the text, and scenarios as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from audita_check.encoding import Json
from audita_dsl.diagnostics import Diagnostic, DutyError, Source, Span

START = 1767225600
"""The moment at which every scenario starts, in seconds since 1970: 2026-01-01T00:00:00Z."""
TOOL_KINDS = "tool_kinds"
"""The table that the importer of traces reads, and that no rule need."""
REFUSE_IN_DOUBT = "refuse_in_doubt"
"""Likewise for `audita mcp`."""
FINDINGS = ("culpable", "breach-only", "compliant", "undetermined")


@dataclass(frozen=True)
class Sent:
    time: Fraction
    """Seconds after `START`."""
    id: str
    author: str
    kind: str
    fields: Mapping[str, Json]
    """Every field of the kind, as a message carries it (D6): a number is a decimal string in the field's unit."""
    to: tuple[str, ...]
    cites: tuple[str, ...]
    saw: tuple[str, ...]
    span: Span


@dataclass(frozen=True)
class Received:
    time: Fraction
    id: str
    by: str
    span: Span


@dataclass(frozen=True)
class Expectation:
    """`breaches` lists all the duties that the principal breached. `keeps` and `pending` speak only of those listed."""

    principal: str
    claim: Literal["breaches", "keeps", "pending", "finding", "involvement"]
    span: Span
    duties: tuple[str, ...] = ()
    finding: str | None = None
    involvement: Fraction | None = None


@dataclass(frozen=True)
class Scenario:
    name: str
    text: str
    principals: Mapping[str, tuple[str, ...]]
    """The roles of each principal."""
    events: tuple[Sent | Received, ...]
    """In order of time. Whatever a message cites, its author has sent or received before it."""
    end: Fraction
    """When the scenario is judged, in seconds after `START`: the time of `end at`, or else of the last event."""
    expectations: tuple[Expectation, ...]
    span: Span


@dataclass(frozen=True)
class Compilation:
    source: Source
    core: Json
    """The core registry, which the checker has accepted, or None if there is any error."""
    diagnostics: tuple[Diagnostic, ...]
    spans: Mapping[tuple[str, str], Span]
    """Where each name is declared, by sort and name. The sorts are `role`, `kind`, `table`, `duty`, `harm`, ..."""
    scenarios: tuple[Scenario, ...]
    places: Mapping[int, Span]
    """Where an expression in `core` was written, by its `id()`. One that the compiler made up may have no place."""

    def require(self) -> "Compilation":
        """This compilation, if it has no errors."""
        if self.core is None:
            raise DutyError(self.diagnostics)
        return self
