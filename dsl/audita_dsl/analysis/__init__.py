"""Finds rules that cannot do their job. docs/duty-tools.md says what is proved and what is bounded."""

from audita_dsl.analysis.findings import Bounds, Example, Finding, analyse

__all__ = ["Bounds", "Example", "Finding", "analyse"]
