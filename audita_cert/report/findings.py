"""Each party's row in the table of findings, and the reasons for its finding."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from audita_cert.report.counterfactuals import INLINE, Counterfactual, basis, counterfactual
from audita_cert.report.facts import TOLD, Facts, ShownCause
from audita_cert.report.text import fitted
from audita_check.duties.breaches import Case
from audita_check.output.disputes import Dispute
from audita_check.output.text.findings import ATTESTED, CONDUIT, FINDINGS, SPARE, STANDINGS, may_be_a_spare
from audita_check.output.wording import listed, range_in_words
from audita_check.verdict.results import Assessment, Finding, Standing


class Occasions(NamedTuple):
    """What one party did under one duty."""

    lead: str
    acts: list[str]
    more: int


class Row(NamedTuple):
    party: str
    roles: str
    organisation: str
    finding: str
    label: str
    meaning: str
    duties: str
    breach: list[str]
    causation: str
    involvement: str
    by_party: bool
    """Whether counting by party gives another figure."""
    occasions: list[Occasions]
    remarks: list[str]
    reason: str | None
    dispute: Dispute | None
    cause: Counterfactual | None
    first: bool
    """Whether its cause is shown here for the first time."""
    own_acts: list[str]
    """Its part in a cause that is too long for one sentence."""
    bystander: bool


def findings(facts: Facts) -> list[Row]:
    told: dict[ShownCause | None, Counterfactual] = {cause: counterfactual(facts, cause) for cause in facts.causes}
    return [_finding(facts, name, told.get(facts.cause_of.get(name))) for name in facts.results]


def _finding(facts: Facts, name: str, told: Counterfactual | None) -> Row:
    result, cause = facts.results[name], facts.cause_of.get(name)
    label, _, meaning = FINDINGS[result.finding].partition(": ")
    acts = cause.flipped if cause and len(cause.flipped) > INLINE else []
    return Row(
        party=facts.names.party(name),
        roles=listed([fitted(role) for role in facts.evidence.governance.principals[name].roles]),
        organisation=facts.organisation(name),
        finding=result.finding,
        label=label + " (advisory)" * facts.verdict["advisory"],
        meaning=meaning[0].upper() + meaning[1:],
        duties=_duties(facts.cases[name]) or ("Not assessed" if facts.analysis.incomplete else "None applied"),
        breach=_breach(facts, name),
        causation=_causation(facts, name),
        involvement=_involvement(facts, result),
        by_party=result.by_party != result.involvement,
        occasions=list(occasions(facts, name)),
        remarks=list(_remarks(facts, name)),
        reason=result.reason,
        dispute=facts.disputes.get(name),
        cause=told,
        first=cause is not None and cause.parties[0] == name,
        own_acts=[facts.happened(message) for message in acts if message.author == name],
        bystander=result.finding is Finding.COMPLIANT and result.involvement.high == 0,
    )


def _duties(cases: Iterable[Case]) -> str:
    return listed([fitted(name) for name in sorted({case.duty.name for case in cases})], 4)


def _breach(facts: Facts, name: str) -> list[str]:
    cases = facts.cases[name]
    certain = _duties(case for case in cases if case.breached)
    open = _duties([case for case in cases if case.breached is None])
    lines = [f"Broke {certain}"] * bool(certain) + [f"Not settled for {open}"] * bool(open)
    return lines or ["Not assessed" if facts.analysis.incomplete else "None"]


def _causation(facts: Facts, name: str) -> str:
    result = facts.results[name]
    if result.finding is Finding.CULPABLE:
        return "A breach is part of a cause" + ", as its own act" * bool(facts.cause_of[name].struck)
    if result.finding is Finding.UNDETERMINED or facts.analysis.status == "unexplained":
        return "Not established"
    if result.finding is Finding.BREACH_ONLY:
        return "No breach is part of a cause" if _all_guard(facts, name) else "No breach counts for this harm"
    if result.involvement.high == 0:
        return "Part of no cause"
    return "May be involved, with no breach" if result.involvement.low == 0 else "Involved, with no breach"


def _all_guard(facts: Facts, name: str) -> bool:
    """The breach of a duty that guards against other harms is never graded, and may well be a cause."""
    return all(facts.analysis.guards(case) for case in facts.cases[name] if case.breached is not False)


def _involvement(facts: Facts, result: Assessment) -> str:
    if facts.analysis.status == "incomplete":
        return "unknown"
    plain, by_party = range_in_words(result.involvement.spelled()), range_in_words(result.by_party.spelled())
    others = [f"{by_party} by party"] * (plain != by_party)
    others += [f"{range_in_words(result.own_act.spelled())} as its own act"] if result.own_act else []
    return f"{plain} ({', '.join(others)})" if others else plain


def occasions(facts: Facts, name: str) -> Iterator[Occasions]:
    cases = facts.cases[name]
    for lead, chosen in (
        ("It broke the duty", [case for case in cases if case.breached]),
        ("The evidence does not settle whether it kept the duty", [case for case in cases if case.breached is None]),
    ):
        for duty in dict.fromkeys(case.duty for case in chosen):
            under = [case for case in chosen if case.duty is duty]
            aside = "" if facts.analysis.guards(under[0]) else ", which does not guard against this harm"
            yield Occasions(
                f"{lead} {fitted(duty.name)}{aside}: {fitted(duty.text, 400)}",
                [facts.told(case) for case in under[:TOLD]],
                len(under[TOLD:]),
            )


def _remarks(facts: Facts, name: str) -> Iterator[str]:
    result = facts.results[name]
    if running := facts.running(case for case in facts.cases[name] if case.breached):
        yield running
    if result.own_act:
        grade = range_in_words(result.own_act.spelled())
        yield f"As its own act, its breach has grade {grade}. These citations of its own are struck out for that:"
        yield f"{facts.citations(result.struck)}."
    if result.finding is Finding.UNDETERMINED:
        if result.replay is not None and result.replay in STANDINGS:
            yield f"{STANDINGS[result.replay]} So it is not found culpable."
    elif result.finding is Finding.BREACH_ONLY:
        yield from _why_not_culpable(facts, name)
    elif result.finding is Finding.CULPABLE:
        if facts.verdict["principals"][name]["needs_replay"]:
            yield ATTESTED
        if may_be_a_spare(facts.verdict, facts.verdict["principals"][name]):
            yield SPARE
        if facts.analysis.status == "open":
            yield "Whatever the answers to the open questions, a breach of its own is part of some cause."
        if result.replay is Standing.ATTESTED and facts.cause_of[name].replay is not Standing.ATTESTED:
            yield STANDINGS[Standing.ATTESTED]
    if result.finding is not Finding.CULPABLE and result.replay is None and name in facts.cause_of:
        yield "The cause below explains its involvement, and is no finding of fault."
    if facts.verdict["principals"][name]["conduit"] and not result.own_act:
        yield CONDUIT


def _why_not_culpable(facts: Facts, name: str) -> Iterator[str]:
    if _all_guard(facts, name):
        yield f"{basis(facts, everywhere=True)}, had its breaches been undone, the harm would still have occurred."
    else:
        yield "Only the breach of a duty that guards against this harm can be culpable for it."


def switches(facts: Facts, undone: bool) -> list[str]:
    """The breaches of a blame shift that are undone, or those that are held."""
    return [
        f"{facts.happened(message)}, in breach of {_duties(case for case in facts.faults[message] if case.breached)}"
        for message, chosen in facts.switches.items()
        if chosen == undone
    ]
