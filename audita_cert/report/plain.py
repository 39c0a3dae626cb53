"""The simpler page of a certificate that is about no incident. It is the checker's own text, with a headline."""

from fractions import Fraction
from itertools import groupby
from typing import Any

from audita_cert.report.rules import Rules, in_words
from audita_cert.report.text import moment, unwrapped
from audita_check.encoding import Json
from audita_check.output.text import verdict_lines
from audita_check.output.wording import range_in_words
from audita_check.record.evidence import Evidence

EXPLANATIONS = {
    "model": "A model is a list of events, with how each depends on the others. Anyone can write one.",
    "conformance": "A gate is a separate party that must allow certain kinds of action before an agent takes them. "
    "An escape is such an action that was taken without a valid allow of its own.",
    "equivocation": "A log must have one history. To sign two that contradict each other is called equivocation.",
}


def plain(verdict: Json, evidence: Evidence | None) -> dict[str, Any]:
    lines = verdict_lines(verdict)
    return {
        "cautions": [lines.pop(0)] if verdict.get("imported") else [],
        "headline": _headline(verdict),
        "explanation": EXPLANATIONS[verdict["kind"]],
        "paragraphs": _paragraphs(lines),
        "grades": _grades(verdict) if verdict["kind"] == "model" else [],
        "rules": _rules(verdict, evidence) if evidence else [],
    }


def _headline(verdict: Json) -> str:
    if verdict["kind"] == "model":
        return "The grades of a model, with no record behind it"
    if verdict["kind"] == "equivocation":
        return f"{'The recorder' if verdict['party'] == 'recorder' else 'A party'}'s key signed two histories"
    whole = verdict["range"] == [0, verdict["size"] - 1]
    return f"No gated action escaped, in {'the log up to its checkpoint' if whole else 'a part of the log'}"


def _paragraphs(lines: list[str]) -> list[list[tuple[bool, str]]]:
    """Blocks of sentences, each with whether it is indented."""
    blocks = (block for filled, block in groupby(unwrapped(lines), bool) if filled)
    return [[(line.startswith(" "), line.strip()) for line in block] for block in blocks]


def _grades(verdict: Json) -> list[tuple[str, list[str]]]:
    """Every party, under its grade. The checker's text names only the first few."""
    parties: dict[tuple[str, ...], list[str]] = {}
    for name, bounds in ({name: [one, one] for name, one in verdict["grades"].items()} | verdict["bounds"]).items():
        parties.setdefault(tuple(bounds), []).append(name)
    order = sorted(parties, key=lambda bounds: [*map(Fraction, bounds)], reverse=True)
    return [(range_in_words([*bounds]), parties[bounds]) for bounds in order]


def _rules(verdict: Json, evidence: Evidence) -> list[Rules]:
    used = {each["revision"] for each in verdict["revisions"]}
    return [
        in_words(
            each.registry,
            [f"These rules were sealed in entry {position}, which the recorder dates {moment(times[0])}."],
        )
        for each in evidence.governance.revisions
        for position, times in [each.sealed]
        if each.id in used
    ]
