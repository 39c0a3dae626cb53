"""The first screen: what happened, who is culpable, and why."""

from collections import defaultdict
from typing import NamedTuple

from audita_cert.report.counterfactuals import Counterfactual, basis, counterfactual
from audita_cert.report.facts import Facts, ShownCause
from audita_cert.report.text import counted, fitted, moment
from audita_check.certificates.results import BlameShift, Exoneration
from audita_check.duties.breaches import Case
from audita_check.output.text import GROUNDS, cautions
from audita_check.output.wording import range_in_words
from audita_check.registry.declarations import Duty
from audita_check.verdict.results import Finding, Standing

TITLE = 160
"""The columns of a duty's or a harm's description that the first screen shows."""
REASONS = 2
"""The causes that the first screen explains, and the duties that it names for each."""
SILENT = 3
"""The silent parties that the first screen names."""
_NOT_FAULT = "Involvement measures a part in causing the harm, and is not fault."
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


class Reason(NamedTuple):
    sentences: list[str]
    cause: Counterfactual | None = None


class Summary(NamedTuple):
    headline: str
    cautions: list[str]
    happened: str
    answer: str
    reasons: list[Reason]
    others: list[str]
    silent: list[str]
    """Of each party that owed a message and fell silent."""


def summary(facts: Facts) -> Summary:
    verdict = facts.verdict
    match facts.result:
        case Exoneration():
            headline, answer, reasons, others = _exoneration(facts, facts.result)
        case BlameShift():
            headline, answer, reasons, others = _blame_shift(facts, facts.result)
        case _:
            headline, answer, reasons, others = _attribution(facts)
    scope = "Under an advisory standard, " if verdict["advisory"] else "On an imported log, " * verdict["imported"]
    headline = scope + headline
    warnings = cautions(verdict)
    if len(facts.analysis.slices) > 1:
        questions = counted(len(verdict["open_questions"]), "question")
        warnings.append(f"OPEN: the evidence leaves {questions} unanswered. Each finding holds whatever the answers.")
    silent = [*facts.silent.values()][:SILENT]
    if len(facts.silent) > SILENT:
        silent.append(f"Section 2 names {counted(len(facts.silent) - SILENT, 'more party', 'more parties')} like that.")
    return Summary(headline[0].upper() + headline[1:], warnings, _happened(facts), answer, reasons, others, silent)


def _happened(facts: Facts) -> str:
    analysis = facts.analysis
    harm, reporter = analysis.harm, facts.names.party(analysis.report.author)
    when = (
        f"as occurring at {moment(facts.time)}"
        if analysis.window
        else "as occurring at a time that the evidence does not show"
    )
    described = f" The rules describe it as {fitted(harm.text, TITLE)}" * bool(harm.text)
    return f"{reporter} reported the harm {fitted(harm.name)} {when}.{described}"


def _attribution(facts: Facts) -> tuple[str, str, list[Reason], list[str]]:
    culprits, status = facts.having(Finding.CULPABLE), facts.analysis.status
    others = _others(facts)
    if status == "incomplete":
        answer = "The evidence is incomplete. Nobody is found culpable, and nobody is cleared."
        return "no finding can be made", answer, [], []
    if not culprits:
        if status == "unexplained":
            why = "The record does not account for the harm that was reported, so it shows no cause of it."
        elif any(result.replay is Standing.UNCONFIRMED for result in facts.results.values()):
            why = "For this harm the rules require a replay of the incident to confirm a cause, and none has."
        elif facts.having(Finding.UNDETERMINED):
            why = "The evidence does not settle every party's conduct, and no breach is established as a cause."
        elif facts.having(Finding.BREACH_ONLY):
            why = "No breach of a duty that guards against this harm was part of a cause of it."
        else:
            why = f"No party broke a declared duty {facts.period}. That does not show that the duties were adequate."
            others = []
        return "nobody is shown to be culpable", why, [], others
    one = len(culprits) == 1
    verb = "would be" if facts.verdict["advisory"] else "is" if one else "are"
    answer = (
        f"{facts.names.parties(culprits)} {verb} culpable: "
        f"{'it' if one else 'each'} broke a duty, and that breach was part of a cause of the harm."
    )
    count = _NUMBERS[len(culprits)] if len(culprits) < len(_NUMBERS) else f"{len(culprits):,}"
    return f"{count} {'party' if one else 'parties'} {verb} culpable", answer, _reasons(facts, culprits), others


def _reasons(facts: Facts, culprits: list[str]) -> list[Reason]:
    by_cause: dict[ShownCause, list[str]] = defaultdict(list)
    for name in culprits:
        by_cause[facts.cause_of[name]].append(name)
    shown = [*by_cause][: REASONS if len(by_cause) == REASONS else 1]
    reasons = [
        Reason([*_breaches(facts, by_cause[cause]), "A replay refuted one cause, and confirmed another."])
        if cause.replay is Standing.REFUTED
        else Reason(_breaches(facts, by_cause[cause]), counterfactual(facts, cause))
        for cause in shown
    ]
    if rest := len(culprits) - sum(len(by_cause[cause]) for cause in shown):
        reasons.append(Reason([f"The reasons for {counted(rest, 'more party', 'more parties')} are in section 2."]))
    return reasons


def _breaches(facts: Facts, names: list[str]) -> list[str]:
    by_duty: dict[Duty, list[Case]] = defaultdict(list)
    for name in names:
        acts = [case for cases in facts.culpable_acts(name).values() for case in cases]
        for case in acts or [case for case in facts.cases[name] if case.breached and facts.analysis.guards(case)]:
            by_duty[case.duty].append(case)
    sentences = []
    for duty, cases in [*by_duty.items()][:REASONS]:
        holders = list(dict.fromkeys(case.holder for case in cases))
        sentences.append(
            f"{facts.names.parties(holders, 4)} broke the duty {fitted(duty.name)}: {fitted(duty.text, TITLE)}"
        )
        if len(cases) == len(by_duty) == 1:
            sentences.append(f"It {facts.conduct(cases[0])}.")
        elif len(by_duty) == 1 and (values := _shared_fields(facts, cases)):
            sentences.append(f"Each {fitted(duty.kind)} message in question had {values}.")
    if len(by_duty) > REASONS:
        sentences.append(f"Section 2 gives {counted(len(by_duty) - REASONS, 'more duty', 'more duties')}.")
    return sentences


def _shared_fields(facts: Facts, cases: list[Case]) -> str:
    messages = [case.message for case in cases if case.message and not case.required]
    alike = len(messages) == len(cases) and all(message.fields == messages[0].fields for message in messages)
    return facts.fields(messages[0]) if alike else ""


def _others(facts: Facts) -> list[str]:
    sentences = []
    for finding, words in (
        (Finding.UNDETERMINED, "The evidence neither convicts nor clears {}. That is no accusation."),
        (Finding.BREACH_ONLY, "Not culpable for this harm, though in breach of a duty: {}."),
        (Finding.COMPLIANT, f"No duty was broken by {{}}, {facts.period}."),
    ):
        if names := facts.having(finding):
            sentences.append(words.format(facts.names.parties(names, 5 if finding is Finding.COMPLIANT else 4)))
    return sentences


def _exoneration(facts: Facts, cleared: Exoneration) -> tuple[str, str, list[Reason], list[str]]:
    result = facts.results[cleared.principal]
    answer = f"{facts.names.party(cleared.principal)} is not culpable for this harm: {GROUNDS[cleared.ground]}."
    sentences = ["A party is culpable only if it broke a duty, and that breach was part of a cause of the harm."]
    if result.breaches:
        duties = counted(len(result.breaches), "duty", "duties")
        sentences.append(
            f"This party did break {duties}, as section 2 shows, and this certificate does not excuse that."
        )
    else:
        sentences.append(f"This party broke none of its declared duties {facts.period}.")
    if result.involvement.high > 0:
        sentences.append(f"Its involvement is {range_in_words(result.involvement.spelled())}. {_NOT_FAULT}")
    others = ["This certificate makes no finding about any other party."]
    return "one party is cleared", answer, [Reason(sentences)], others


def _blame_shift(facts: Facts, shift: BlameShift) -> tuple[str, str, list[Reason], list[str]]:
    names = facts.names
    victim = names.party(shift.victim)
    actual, reference = range_in_words(shift.involvement.spelled()), range_in_words(shift.reference.spelled())
    answer = (
        f"{victim} broke no duty {facts.period}. "
        f"Its involvement in the harm is {actual}, and would be {reference} but for others."
    )
    sentences = [
        f"{basis(facts)}, had the breaches by {names.parties(shift.coalition)} been undone, "
        f"its involvement would be {reference}.",
        "The harm would still have occurred."
        if shift.reference_has_harm
        else "There would then have been no harm at all.",
        _NOT_FAULT,
    ]
    others = [
        "This certificate finds nobody culpable. It shows no intent, and no path from these breaches to the harm."
    ]
    return "others' breaches raised a compliant party's involvement", answer, [Reason(sentences)], others
