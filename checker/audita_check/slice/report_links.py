"""What a report follows, where the operator may have revised its links or its harm rule (spec/slice.md, S12).

A citation fixes the revision (S1). A link cannot, since the revision decides where it leads, and it can reach back past
any window. So if the terms changed after an act to which the report may lead, it may follow either way or neither.
"""

from audita_check.duties.links import Choice, Links
from audita_check.encoding import canonical
from audita_check.record.governance import Revision
from audita_check.record.statements import Message
from audita_check.slice.window import Report, window


def follow_report(links: Links, report: Report) -> None:
    message, rule, evidence = report.message, report.revision, links.timing.evidence
    sealed = evidence.governance.revisions[: evidence.governance.revisions.index(rule) + 1]

    def terms(revision: Revision) -> str:
        core = revision.registry.core
        return canonical([core["harms"].get(report.harm.name), core["kinds"].get(message.kind, {}).get("links")])

    by_terms = {terms(revision): revision for revision in sealed}
    others = [revision for revision in by_terms.values() if revision is not rule]

    def came_under_other_terms(act: Message) -> bool:
        then = next(each for each in reversed(sealed) if each.sealed.position < act.position)
        return then is not rule and terms(then) != terms(rule)

    def under(revision: Revision) -> list[Choice]:
        """At the harm's time by that revision's own rule, since a revision can move that time too."""
        harm = revision.registry.harms.get(report.harm.name)
        timed = window(message, harm) if harm and harm.at and harm.kind == message.kind else None
        links.read_at = {message: timed.end} if timed else {}
        return links.under(revision, message)

    evidence.note_links(message, rule, *others)
    earlier = [choice for revision in others for choice in under(revision)]
    choices = under(rule)
    passed_over = [choice for choice in earlier if choice.messages and came_under_other_terms(choice.messages[0])]
    if passed_over or any(came_under_other_terms(act) for choice in choices for act in choice.messages):
        choices = [choice._replace(one_for_sure=False, hidden=True) for choice in (*choices, *passed_over)]
    links.settle(message, choices)
