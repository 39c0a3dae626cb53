"""What a verdict says besides its findings: the evidence behind it, and what a sceptic would ask (spec/verdict.md)."""

from collections import defaultdict
from itertools import count, takewhile

from audita_check.duties.breaches import Case
from audita_check.encoding import SECOND, Json, timestamp
from audita_check.errors import quoted
from audita_check.output.answerable import versions
from audita_check.output.at_issue import Fields, at_issue
from audita_check.output.clock import is_untimed, vouched
from audita_check.output.registry_text import literal, unit
from audita_check.record.evidence import Evidence
from audita_check.record.statements import Message
from audita_check.record.trust import Checkpoint
from audita_check.registry.expressions import binders
from audita_check.slice.builder import Citation
from audita_check.slice.incident import Incident
from audita_check.slice.trail import Basis
from audita_check.verdict.analysis import Analysis


def named(message: Message) -> Json:
    """One that is not `recorded` is only acknowledged or cited. With no id either, it is what a hole may hide."""
    return {
        "name": message.name,
        "kind": message.kind,
        "author": message.author,
        "id": message.id or None,
        "recorded": message.recorded,
    }


def ends_of(evidence: Evidence, citation: Citation) -> tuple[Message, Message]:
    citing = evidence.messages[citation.citing]
    return citing, evidence.messages.get(citation.cited) or evidence.unrecorded[citation.cited]


def occasion(case: Case) -> Json:
    """A breach, or a question whether there was one."""
    judged = case.message if case.required is None else None
    reads = judged.revision.registry.reads if judged else set()
    to = [name for name, owed in case.owed.items() if name and owed is (case.breached or None)]
    return {
        "duty": case.duty.name,
        "text": case.duty.text,
        "certain": case.breached is True,
        "reason": case.doubt.value if case.doubt else None,
        "message": named(case.message) if case.message else None,
        "fields": judged
        and {f.name: literal(value) + unit(f) for f, value in judged.fields.items() if (judged.kind, f.name) in reads},
        "pinned": versions(judged) if judged else {},
        "required": case.required
        and {
            "kind": case.required.kind,
            "by": timestamp(case.required.times.recorded),
            "earliest": timestamp(case.required.earliest or case.required.times.recorded),
            "to": to,
        },
    }


def witnesses(checkpoint: Checkpoint) -> Json:
    return [[key.name, timestamp(time * SECOND)] for key, time in checkpoint.cosigned.items()]


def rules_came_first(imported: dict[str, str] | None) -> bool:
    """V9. A tap seals its rules and then listens. It has a mapping, and no file of which to give the digest."""
    return imported is None or ("mapping" in imported and not imported.keys() & {"1.file", "sha256"})


def _sources(imported: dict[str, str]) -> list[Json]:
    """V9. The files that were imported, as the custodian describes them."""
    if "sha256" in imported:  # As format 1 has it.
        imported = {"1.file": imported.get("source", ""), "1.sha256": imported["sha256"]} | imported
    numbers = takewhile(lambda number: f"{number}.file" in imported, count(1))
    keys = "file", "sha256", "salted", "custodian", "offset", "tolerance"
    return [{key: imported.get(f"{number}.{key}") for key in keys} for number in numbers]


def source(analysis: Analysis) -> Json:
    """Which log, which registry and which harm the verdict is about."""
    evidence, report, checkpoint = analysis.evidence, analysis.report, analysis.evidence.checkpoint
    last_held = max(position for position in evidence.times if position <= evidence.last)  # The last may be lost.
    return {
        "log": {
            "origin": checkpoint.origin,
            "size": checkpoint.size,
            "range": [evidence.first, evidence.last],
            "scoped": evidence.scope is not None,
            "complete_to": timestamp(evidence.times[last_held]),
            "witnesses": witnesses(checkpoint),
            "vouched": vouched(checkpoint, analysis.window.end if analysis.window else report.times.recorded),
            "untimed": is_untimed(evidence),
            "rules_came_first": rules_came_first(evidence.governance.imported),
            "sources": _sources(evidence.governance.imported or {}),
        },
        "registry": {
            "name": analysis.revision.registry.name,
            "revision": analysis.revision.id,
            "sealed": timestamp(analysis.revision.sealed.times.recorded),
            "position": analysis.revision.sealed.position,
            "superseded": is_superseded(analysis),
        },
        "incident": {
            "harm": analysis.harm.name,
            "text": analysis.harm.text,
            "report": named(report),
            "window": analysis.window and [timestamp(time) for time in analysis.window],
            "period": analysis.period and [timestamp(time) for time in analysis.period],
        },
    }


def is_superseded(analysis: Analysis) -> bool:
    """S1. Whether another revision was sealed between that of the harm rule and the report."""
    positions = (revision.sealed.position for revision in analysis.evidence.governance.revisions)
    return any(analysis.revision.sealed.position < position < analysis.report.position for position in positions)


def unrecorded(analysis: Analysis) -> list[Json]:
    """Each message that is cited or acknowledged in the incident, and that the evidence lacks."""
    if not analysis.slices:
        return []
    incident, evidence = analysis.slices[0].incident, analysis.evidence
    namers: dict[Message, set[str]] = defaultdict(set)
    for message in (*incident.span.messages, analysis.report):
        for cited in (*evidence.cited(message), *evidence.seen(message)):
            if not cited.recorded:
                namers[cited].add(message.author)
    for holder, statements in evidence.said.items():
        for said in statements:
            if said.acknowledges in evidence.unrecorded and said.stamp.times.recorded >= incident.span.start:
                namers[evidence.unrecorded[said.acknowledges]].add(holder)
    return [
        named(message) | {"named_by": sorted(names), "on_trail": message in incident.upstream}
        for message, names in namers.items()
    ]


def other_keys(analysis: Analysis) -> list[Json]:
    """R14. Each party with a key of its own in whose name another key signed, and the entries that it signed."""
    found = []
    for name in analysis.principals:
        own_keys = analysis.evidence.governance.principals[name].own_keys
        positions = [said.stamp.position for said in analysis.evidence.said.get(name, ()) if said.key not in own_keys]
        if own_keys and positions:
            found.append({"party": name, "positions": positions})
    return found


def missing(analysis: Analysis) -> list[Json]:
    """V5. Whole entries that are gone, and the unknown fields that a rule asked for and that may matter."""
    evidence, citers = analysis.evidence, defaultdict(set)
    for message in evidence.messages.values():
        for id in message.cites:
            citers[id].add(message.author)
    found = [
        {"what": f"entry {each}", "why": "lost", "author": None, "cited_by": list[str]()} for each in evidence.lost
    ]
    wanted = at_issue(analysis) if analysis.unknown else Fields()
    for message, names in analysis.unknown.items():
        reasons = defaultdict(list)
        for name in sorted(name for name in names if (message, name) in wanted):
            reasons[_why_unknown(evidence, message, name)].append(name)
        for why, gone in reasons.items():
            what = f"the fields {', '.join(map(quoted, gone))} of {quoted(message.name)}"
            found.append({"what": what, "why": why, "author": message.author, "cited_by": sorted(citers[message.id])})
    return found


def _why_unknown(evidence: Evidence, message: Message, name: str) -> str:
    """Shredding destroys a message's whole opening, so the auditor is not heard to say it of one that it shows."""
    if (opening := evidence.openings.get(str(message.position))) is None:
        return "shredded" if message.position in evidence.shredded else "withheld"
    return "withheld" if type(opening.get(name)) is str else "no value"


def conduits(analysis: Analysis) -> set[str]:
    """V6. A field that is not shown may differ, so it is no repetition."""
    producers = {message for slice in analysis.slices for message in slice.producers}
    originators = set()
    for message in producers:
        whole = message.recorded and len(message.fields) == len(message.revision.registry.kind(message.kind).fields)
        cited = analysis.evidence.cited(message)
        if not whole or not any((other.kind, other.fields) == (message.kind, message.fields) for other in cited):
            originators.add(message.author)
    return {message.author for message in producers} - originators


def unacknowledged(evidence: Evidence) -> list[tuple[str, Message]]:
    """Each recipient and message with no receipt, where the evidence would show one."""
    acknowledged = {(holder, message) for holder, message, _ in evidence.receipts}
    return [
        (name, message)
        for message in evidence.messages.values()
        for name in message.to
        if evidence.shows_receipts(message, name) and name != message.author and (name, message) not in acknowledged
    ]


def _ties(incident: Incident, messages: list[Message], basis: Basis) -> list[Json]:
    return [
        {"message": named(message), "rests_on": named(tie.message), "certain": tie.sure}
        for message in messages
        for tie in incident.trail.ties(message)
        if tie.basis is basis
    ]


def doubts(analysis: Analysis) -> Json:
    """V7. None of these changes a finding."""
    if not analysis.slices:
        return {}
    incident, evidence = analysis.slices[0].incident, analysis.evidence
    in_window, ancestors = incident.span.messages, set(incident.ancestors)
    set_in_window = set(in_window)
    producers = [m for m in incident.ancestors if any(m in slice.producers for slice in analysis.slices)]
    cited = dict.fromkeys(each for message in (*producers, analysis.report) for each in evidence.cited(message))
    unread = [(name, m) for name, m in unacknowledged(evidence) if m in set_in_window]
    failed = dict.fromkeys(message for slice in analysis.slices for message in slice.failed_effects)
    used = {message for slice in analysis.slices for message in slice.index}
    read = {each.of for each in binders([analysis.harm.when, *analysis.harm.states.values()]) if each.source == "slice"}
    reports = [m for m in evidence.messages.values() if m.kind == analysis.report.kind and m is not analysis.report]
    return {
        "other_reports": [named(m) for m in reports if m.times.recorded >= incident.span.start],
        "cut_by_window": [named(m) for m in cited if m.recorded and m not in ancestors],
        "cut_by_effect": [named(m) for m in failed],
        "uncited": [named(m) for m in in_window if m.kind in read and m not in incident.upstream and m not in used],
        "unacknowledged": [named(m) | {"recipient": name} for name, m in unread],
        "inferred_citations": [named(m) for m in (*producers, analysis.report) if m.inferred and m.cites],
        "linked": _ties(incident, [*producers, analysis.report], Basis.LINK),
        "only_seen": _ties(incident, [*producers, analysis.report], Basis.SAW),
        "pending": [occasion(case) | {"holder": case.holder} for case in incident.cases if case.pending],
        "no_duty_applied": [name for name in analysis.examined if not analysis.cases.get(name)],
    }
