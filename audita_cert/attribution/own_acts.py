"""Which of its own citations may be what keeps a party's breach out of every cause (spec/verdict.md, V11)."""

from audita_check.record.statements import Message
from audita_check.slice.builder import Citation
from audita_check.slice.incident import Incident
from audita_check.verdict.analysis import Analysis

MAX_TRIED = 4
"""So many of a party's breaches are tried, from its latest back. One that counts is enough."""


def strikes(analysis: Analysis) -> dict[str, list[frozenset[Citation]]]:
    """For each principal with a breach among the producers, in order of name: the sets of citations to try."""
    if not analysis.slices:
        return {}
    incident, options = analysis.slices[0].incident, {}
    for name in analysis.principals:
        breaching = {
            case.message
            for case in analysis.cases[name]
            if case.breached and analysis.guards(case) and not case.required
        }
        acts = [
            each
            for each in incident.ancestors
            if each in breaching and all(each in one.producers for one in analysis.slices)
        ]
        if choices := [struck for act in reversed(acts[-MAX_TRIED:]) if (struck := _not_leading_to(incident, act))]:
            options[name] = choices
    return options


def _not_leading_to(incident: Incident, act: Message) -> frozenset[Citation]:
    """The citations by the act's author that do not lead back to the act."""
    descends, ancestors = {act.id}, {message.id for message in incident.ancestors}
    struck = set()
    for message in incident.ancestors:
        tied = [tie.message.id for tie in incident.trail.ties(message)]
        if message.author == act.author:
            struck |= {Citation(message.id, id) for id in tied if id in ancestors and id not in descends}
        if not descends.isdisjoint(tied):
            descends.add(message.id)
    return frozenset(struck)
