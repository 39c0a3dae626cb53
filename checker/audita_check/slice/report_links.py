"""What a report follows, where the operator may have revised its links or its harm rule (spec/slice.md, S12).

A citation fixes the revision (S1). A link cannot, since the revision decides where it leads, and it can reach back past
any window. So if the terms changed after an act to which the report may lead, it may follow either way or neither.
"""

from bisect import bisect_left

from audita_check.duties.links import Choice, Links
from audita_check.duties.timing import Interval
from audita_check.encoding import canonical
from audita_check.record.governance import Revision
from audita_check.registry.expressions import binders
from audita_check.slice.window import Report, harms_time


def follow_report(links: Links, report: Report) -> None:
    message, rule, evidence = report.message, report.revision, links.timing.evidence
    sealed = evidence.governance.revisions[: evidence.governance.revisions.index(rule) + 1]

    positions, terms = [each.sealed.position for each in sealed], [_terms(each, report) for each in sealed]
    revised = [each != terms[-1] for each in terms]
    others = [revision for revision in dict(zip(terms, sealed, strict=True)).values() if revision is not rule]

    def came_under_other_terms(choice: Choice) -> bool:
        return any(revised[bisect_left(positions, act.position) - 1] for act in choice.messages)

    def under(revision: Revision) -> list[Choice]:
        return links.under(revision, message, _harms_time(revision, report))

    evidence.note_links(message, rule, *others)
    earlier = [choice for revision in others for choice in under(revision)]
    choices, passed_over = under(rule), list(filter(came_under_other_terms, earlier))
    if passed_over or any(map(came_under_other_terms, choices)):
        choices = [choice._replace(one_for_sure=False, hidden=True) for choice in (*choices, *passed_over)]
    links.settle(message, choices)


def _terms(revision: Revision, report: Report) -> str:
    """With the tables that they read, or the operator could change a row in place of a condition."""
    registry, name, kind = revision.registry, report.harm.name, report.message.kind
    nodes = [link.search for link in registry.kind(kind).links]
    if harm := registry.harms.get(name):
        nodes += [harm.when, *harm.states.values(), *([harm.at] if harm.at else [])]
    core = registry.core
    tables = {binder.of: core["tables"][binder.of] for binder in binders(nodes) if binder.source == "table"}
    return canonical([core["harms"].get(name), core["kinds"].get(kind, {}).get("links"), tables])


def _harms_time(revision: Revision, report: Report) -> Interval | None:
    """By that revision's own rule, since a revision can move that time too. None is the report's own."""
    message, harm = report.message, revision.registry.harms.get(report.harm.name)
    if not (harm and harm.at and harm.kind == message.kind):
        return None
    if time := harms_time(message, harm):
        return time
    # An auditor must not get past an earlier rule by withholding the field that it reads.
    then, now = (each.registry.kind(message.kind).fields.values() for each in (revision, message.revision))
    withheld = any(message.read(field) is None for field in then if field in now)
    return Interval(0, message.times.recorded) if withheld else None
