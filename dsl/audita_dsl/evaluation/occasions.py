"""Every duty over a whole log, with no incident: how each occasion ended."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, get_args

from audita_check.budget import evaluation_budget
from audita_check.duties.breaches import Case, Holder, Span, cases, holders
from audita_check.duties.timing import Timing
from audita_check.record.evidence import Evidence

Outcome = Literal["kept", "excused", "breached", "open", "pending"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
STEPS_PER_ENTRY = 10_000
"""A whole log may be far longer than an incident, so the checker's limit on work grows with it."""


@dataclass(frozen=True)
class Tally:
    evidence: Evidence
    holders: dict[str, Holder]
    cases: dict[str, list[Case]]
    """By duty, in order of time. A duty that never applied has an empty list."""

    def counts(self, duty: str) -> Counter[Outcome]:
        return Counter(map(outcome, self.cases[duty]))

    def breaches(self, duty: str) -> list[Case]:
        return [case for case in self.cases[duty] if case.breached]

    def open(self, duty: str) -> list[Case]:
        return [case for case in self.cases[duty] if case.breached is None]


def tally(evidence: Evidence, start: int | None = None, end: int | None = None) -> Tally:
    """Judge the log as of `end`, or of its last entry. With `start`, only messages and deadlines from that time on."""
    start = evidence.times[min(evidence.times)] if start is None else start
    budget = evaluation_budget()
    budget.left += STEPS_PER_ENTRY * len(evidence.times)
    everyone = holders(Timing(evidence), budget)
    messages = [message for message in evidence.messages.values() if message.times.recorded >= start]
    span = Span(start, evidence.times[max(evidence.times)] if end is None else end, messages)
    revisions = evidence.governance.revisions
    by_duty: dict[str, list[Case]] = {duty.name: [] for revision in revisions for duty in revision.registry.duties}
    for case in sorted(cases(everyone, span), key=time_of):
        # That a hole may hide an occasion is worth telling only if that may be a breach.
        if case.breached is not False or case.message is None or case.message.id:
            by_duty[case.duty.name].append(case)
    return Tally(evidence, everyone, by_duty)


def outcome(case: Case) -> Outcome:
    if case.breached is not False:
        return "breached" if case.breached else "open"
    if case.pending:
        return "pending"
    return "kept" if case.required is None or case.met else "excused"


def time_of(case: Case) -> int:
    """When the judged message was sent, or the required one fell due."""
    message = case.required or case.message
    return message.times.recorded if message else 0
