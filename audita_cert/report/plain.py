"""The simpler page of a certificate that is about no incident. It is the checker's own text, with a headline."""

from fractions import Fraction
from typing import Any

from audita_cert.report.rules import Rules, in_words
from audita_cert.report.text import moment
from audita_check.evidence import open_evidence
from audita_check.render import range_in_words, verdict_lines
from audita_check.trust import Trust
from audita_check.wire import Json


def plain(certificate: Json, verdict: Json, trust: Trust | None) -> dict[str, Any]:
    kind = verdict["kind"]
    return {
        "headline": _headline(verdict),
        "paragraphs": _paragraphs(verdict_lines(verdict)),
        "grades": _grades(verdict) if kind == "model" else [],
        "rules": _rules(certificate, verdict, trust) if kind == "conformance" and trust else [],
    }


def _headline(verdict: Json) -> str:
    if verdict["kind"] == "model":
        return "The grades of a model, with no record behind it"
    if verdict["kind"] == "equivocation":
        return f"{'The recorder' if verdict['party'] == 'recorder' else 'A party'}'s key signed two histories"
    whole = verdict["range"] == [0, verdict["size"] - 1]
    return f"No gated action escaped the gate, in {'the log up to its checkpoint' if whole else 'a part of the log'}"


def _paragraphs(lines: list[str]) -> list[list[tuple[bool, str]]]:
    """Blocks of sentences, each with whether it is indented. A line that was wrapped for a terminal is joined again."""
    blocks: list[list[tuple[bool, str]]] = [[]]
    for line in lines:
        if not line:
            blocks.append([])
        elif line[0].islower() and blocks[-1]:
            indented, start = blocks[-1].pop()
            blocks[-1].append((indented, f"{start} {line}"))
        else:
            blocks[-1].append((line.startswith(" "), line.strip()))
    return blocks


def _grades(verdict: Json) -> list[tuple[str, list[str]]]:
    """Every party, under its grade. The checker's text names only the first few."""
    parties: dict[tuple[str, ...], list[str]] = {}
    for name, bounds in ({name: [one, one] for name, one in verdict["grades"].items()} | verdict["bounds"]).items():
        parties.setdefault(tuple(bounds), []).append(name)
    order = sorted(parties, key=lambda bounds: [*map(Fraction, bounds)], reverse=True)
    return [(range_in_words([*bounds]), parties[bounds]) for bounds in order]


def _rules(certificate: Json, verdict: Json, trust: Trust) -> list[Rules]:
    used = {each["revision"] for each in verdict["revisions"]}
    return [
        in_words(each.registry, [f"These rules were sealed in entry {position} of the log, at {moment(times[0])}."])
        for each in open_evidence(certificate["evidence"], trust).governance.revisions
        for position, times in [each.sealed]
        if each.id in used
    ]
