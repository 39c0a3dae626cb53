"""The first screen: what happened, who is culpable, and why."""

from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from audita_cert.report.counterfactuals import Counterfactual, basis, counterfactual
from audita_cert.report.facts import Facts
from audita_cert.report.text import counted, fitted, moment
from audita_check.certificates.results import BlameShift, Exoneration
from audita_check.duties.breaches import Case
from audita_check.output.text.evidence import cautions
from audita_check.output.text.findings import GROUNDS
from audita_check.output.wording import listed, range_in_words
from audita_check.verdict.results import Finding, Standing

TITLE = 160
"""The columns of a duty's or a harm's description that the first screen shows."""
REASONS = 2
"""The causes that the first screen explains."""
ACCOUNTS, COMPARED = 3, 24
"""The breaches that the first screen tells, and those that it compares to see whether they are alike."""
SILENT = 3
"""The silent parties that the first screen names, and the disputes that it gives."""
_NOT_FAULT = "Involvement measures a part in causing the harm, and is not fault."
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


class Reason(NamedTuple):
    sentences: list[str]
    accounts: Sequence[str] = ()
    """Of breaches, in the values that decided them."""


class Unsettled(NamedTuple):
    """Undetermined parties that have one matter in dispute."""

    parties: str
    at_issue: str
    what: str
    settled_by: str


class Summary(NamedTuple):
    headline: str
    cautions: list[str]
    happened: str
    answer: str
    reasons: list[Reason]
    others: list[str]
    silent: list[str]
    """Of each party that owed a message and fell silent."""
    unsettled: list[Unsettled]
    more_unsettled: int
    causes: list[Counterfactual]
    more_causes: int
    however_answered: bool
    """Whether the causes that are shown hold only under some answers, though the findings hold under all."""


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
    warnings = [*map(facts.names.plainly, cautions(verdict))]
    if len(facts.analysis.slices) > 1:
        questions = counted(len(verdict["open_questions"]), "question")
        warnings.append(f"OPEN: the evidence leaves {questions} unanswered. Each finding holds whatever the answers.")
    silent = [*facts.silent.values()][:SILENT]
    if len(facts.silent) > SILENT:
        silent.append(f"Section 2 names {counted(len(facts.silent) - SILENT, 'more party', 'more parties')} like that.")
    headline = headline[0].upper() + headline[1:]
    return Summary(
        headline,
        warnings,
        _happened(facts),
        answer,
        reasons,
        others,
        silent,
        *_unsettled(facts),
        *_causes(facts),
        len(facts.analysis.slices) > 1,
    )


def _unsettled(facts: Facts) -> tuple[list[Unsettled], int]:
    """The first disputes, and how many parties have others."""
    alike: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name in facts.having(Finding.UNDETERMINED):
        alike[facts.disputes[name].what, facts.disputes[name].settled_by].append(name)
    groups = [*alike.items()]
    shown = [
        Unsettled(facts.names.parties(names, 4), _at_issue(facts, names), *matter) for matter, names in groups[:SILENT]
    ]
    return shown, sum(len(names) for _, names in groups[SILENT:])


def _at_issue(facts: Facts, names: list[str]) -> str:
    """The duties, and for one party the first occasion: its certain breach, or else what it may have done."""
    cases = [case for name in names for case in facts.cases[name] if case.breached is not False]
    cases = [case for case in cases if case.doubt is facts.results[case.holder].reason] or cases
    if not cases:
        return ""
    duties = {fitted(case.duty.name): case.duty.text for case in cases}
    lead = f"At issue {'is the duty' if len(duties) == 1 else 'are the duties'} {listed([*duties], 3)}"
    lead += f": {fitted(cases[0].duty.text, TITLE)}" if len(duties) == 1 and cases[0].duty.text else "."
    first = next((case for case in cases if case.breached), cases[0])
    return f"{lead} {facts.told(first)}" if len(names) == 1 else lead


def _happened(facts: Facts) -> str:
    analysis = facts.analysis
    harm, reporter = analysis.harm, facts.names.party(analysis.report.author)
    known = analysis.window and not facts.untimed
    when = f"as occurring at {moment(facts.time) if known else 'a time that the evidence does not show'}"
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
        elif facts.unexamined:
            why = "No party that was examined committed a breach that counts as a cause of this harm."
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
    if organisations := dict.fromkeys(filter(None, map(facts.organisation, culprits))):
        whom = "it" if one else "them" if all(map(facts.organisation, culprits)) else "some of them"
        answer += f" The log's operator lists {whom} under {listed([*organisations], 4)}."
    count = _NUMBERS[len(culprits)] if len(culprits) < len(_NUMBERS) else f"{len(culprits):,}"
    return f"{count} {'party' if one else 'parties'} {verb} culpable", answer, _reasons(facts, culprits), others


def _causes(facts: Facts) -> tuple[list[Counterfactual], int]:
    """The first, and how many more section 2 has. One that a replay refuted explains nothing."""
    causes = dict.fromkeys(facts.cause_of[name] for name in facts.having(Finding.CULPABLE))
    standing = [cause for cause in causes if cause.replay is not Standing.REFUTED]
    shown = standing[: REASONS if len(standing) == REASONS else 1]
    return [counterfactual(facts, cause) for cause in shown], len(standing) - len(shown)


def _reasons(facts: Facts, culprits: list[str]) -> list[Reason]:
    """Each culprit's first breach comes before anybody's second."""
    own = {name: _culpable_cases(facts, name) for name in culprits}
    turns = sorted(((turn, case) for cases in own.values() for turn, case in enumerate(cases)), key=itemgetter(0))
    alike: dict[object, list[Case]] = defaultdict(list)
    for _, case in turns[:COMPARED]:
        account = facts.accounts.of(case, "")
        alike[(case.duty, account.text, facts.running([case])) if account else case].append(case)
    groups = [*alike.values()][:ACCOUNTS]
    reasons = []
    for duty in dict.fromkeys(group[0].duty for group in groups):
        holders = facts.names.parties(dict.fromkeys(case.holder for _, case in turns if case.duty is duty), 4)
        lead = f"{holders} broke the duty {fitted(duty.name)}: {fitted(duty.text, TITLE)}"
        reasons.append(Reason([lead], [_told(facts, group) for group in groups if group[0].duty is duty]))
    notes = []
    if any(facts.cause_of[name].replay is Standing.REFUTED for name in culprits):
        notes.append("A replay refuted one cause, and confirmed another.")
    if rest := len(turns) - sum(map(len, groups)):
        notes.append(f"For {counted(rest, 'more breach', 'more breaches')}, see section 2.")
    return [*reasons, Reason(notes)] if notes else reasons


def _told(facts: Facts, alike: list[Case]) -> str:
    """Once for all, where several parties did just the same."""
    holders = dict.fromkeys(case.holder for case in alike)
    account = facts.accounts.of(alike[0], facts.names.parties(holders, 4)) if len(holders) > 1 else None
    return f"{account.text if account else facts.told(alike[0])} {facts.running(alike[:1])}".strip()


def _culpable_cases(facts: Facts, name: str) -> list[Case]:
    acts = [case for cases in facts.culpable_acts(name).values() for case in cases]
    return acts or [case for case in facts.cases[name] if case.breached and facts.analysis.guards(case)]


def _others(facts: Facts) -> list[str]:
    sentences = []
    for finding, words in (
        (Finding.BREACH_ONLY, "Not culpable for this harm, though in breach of a duty: {}."),
        (Finding.COMPLIANT, f"No duty was broken by {{}}, {facts.period}."),
    ):
        if names := facts.having(finding):
            sentences.append(words.format(facts.names.parties(names, 5 if finding is Finding.COMPLIANT else 4)))
    if facts.unexamined:
        others = counted(len(facts.unexamined), "other party was", "other parties were")
        sentences.append(f"{others} not examined, which neither accuses nor clears. Section 1 says why.")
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
