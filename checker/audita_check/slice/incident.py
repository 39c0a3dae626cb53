"""An incident: its report, its window, and all in it that does not depend on an open question (spec/slice.md)."""

from collections import defaultdict
from dataclasses import dataclass, replace
from math import floor
from typing import Any

from audita_check.budget import evaluation_budget
from audita_check.duties.breaches import Case, Span, cases, holders
from audita_check.duties.evaluate import Scope, Seen, Truth, every, opposite, some
from audita_check.duties.history import unacknowledged
from audita_check.duties.obligation import ANYONE
from audita_check.encoding import SECOND
from audita_check.errors import Rejected, quoted
from audita_check.record.entries import OUTAGES
from audita_check.record.evidence import Evidence, Message
from audita_check.registry.declarations import Harm


@dataclass(eq=False)
class Unsent:
    """An omitted message, or one that is assumed to answer it."""

    case: Case
    message: Message
    trigger: "Unsent | None"


def find_report(evidence: Evidence, position: int, harm: str) -> tuple[Message, Harm]:
    """S1. The harm is one that the reporter signed for."""
    for message in evidence.messages.values():
        if message.position == position >= evidence.first:
            rule = message.revision.registry.harms.get(harm)
            if rule and rule.kind == message.kind:
                return message, rule
    raise Rejected("S1", f"entry {position} is not a certified report of the harm {quoted(harm)}")


def window(evidence: Evidence, report: Message, harm: Harm) -> tuple[int, int] | None:
    """S1. None if a field that gives the harm's time is missing. No harm is later than the sealing of its report."""
    end = report.times[1]
    if harm.at:
        seconds = Scope(evidence, evaluation_budget(), 1).value(harm.at, {harm.var: Seen((0, 0), report)})
        if seconds is None:
            return None
        end = floor(seconds * SECOND)
    end = max(0, min(end, report.times[0]))
    return max(0, end - int(harm.window * SECOND)), end


def check_range(evidence: Evidence, report: Message, start: int) -> None:
    """S2. The range is fixed by the log, so an auditor can neither leave anything out nor choose where to stop."""
    first, last, times = evidence.first, evidence.last, evidence.times
    if (first > 0 and times[first] >= start) or (first < last and times[first + 1] < start):
        raise Rejected("S2", "the range does not start at the last entry before the window")
    limit = report.times[0] + evidence.governance.grace
    if (times[last] < limit and last < evidence.checkpoint.size - 1) or (
        last > report.position and times[last - 1] >= limit
    ):
        raise Rejected("S2", "the range does not end where the grace period after the report ends")


def unsettled(evidence: Evidence, report: Message) -> str | None:
    """S10. Why something that was sent before the harm may lie outside the range, if it may."""
    if outages := [position for position in evidence.outages if position > evidence.first]:
        return f"the recorder was not listening for a time before entry {outages[0]}"
    kinds = (kind for revision in evidence.governance.revisions for kind in revision.registry.kinds.values())
    if evidence.times[evidence.last] < report.times[0] + evidence.governance.grace and any(
        kind.safeguard or kind.delivered is not None for kind in kinds
    ):
        return (
            "the checkpoint is from before the end of the grace period, when a message may still have been on its way"
        )
    return None


def _within_grace(evidence: Evidence, report: Message) -> Evidence:
    """S2. The entry that closes the range shows only the time, since any junk sealed before it would take its place."""
    last = evidence.last
    if last == report.position or evidence.times[last] < report.times[0] + evidence.governance.grace:
        return evidence
    messages = {id: message for id, message in evidence.messages.items() if message.position != last}
    return replace(evidence, messages=messages, receipts=[r for r in evidence.receipts if r.stamp.position != last])


class Incident:
    """Made only from evidence with no gaps, whose range is checked."""

    def __init__(self, evidence: Evidence, report: Message, harm: Harm, start: int, end: int) -> None:
        evidence.reach(OUTAGES, -1)
        evidence = _within_grace(evidence, report)
        self.evidence, self.report, self.harm, self.budget = evidence, report, harm, evaluation_budget()
        earlier = [m for m in evidence.messages.values() if m.times[0] >= start and m.position < report.position]
        # S3. What the report descends from came before it, whatever the clocks say. With `at`, that is not enough.
        cited = set(report.cites)
        for message in reversed(earlier):
            if message.id in cited and (harm.at is None or min(message.times) <= end):
                cited.update(message.cites)
            else:
                cited.discard(message.id)
        self.ancestors = [message for message in earlier if message.id in cited]
        # B9. With `at`, the report can come long after the harm, and a receipt in between must clear nobody.
        late = [position for position, time in evidence.times.items() if time > end] if harm.at else []
        before = min([report.position, *late])
        self.span = Span(start, end, [m for m in earlier if m.id in cited or min(m.times) <= end], before)
        self.unread = unacknowledged(evidence, self.span.before, report.position)
        # S5. The network may have held back a safeguard until after the report.
        after = (m for m in evidence.messages.values() if m.position > report.position)
        delayed = [m for m in after if is_safeguard(m) and m.times[1] < end]
        self.in_window = {*self.span.messages, *delayed}
        self.holders = holders(evidence, self.budget)
        self.cases = cases(self.holders, self.span)
        self.judged: dict[Message | None, list[Case]] = defaultdict(list)
        for case in self.cases:
            if case.required is None:
                self.judged[case.message].append(case)
        self.unsent: dict[Message, Unsent] = {}
        self.addressed: dict[str, list[Unsent]] = defaultdict(list)
        self._suppose()
        pools: dict[tuple[str, str], list[Seen]] = defaultdict(list)
        possible = [m for m in self.span.messages if m.id in cited or is_safeguard(m)] + delayed
        for number, message in enumerate([*possible, *self.unsent]):
            pools["slice", message.kind].append(Seen((0, number), message))
        self.scopes = [Scope(evidence, self.budget, clock, pools) for clock in (0, 1)]

    def _suppose(self) -> None:
        """S6. Each omission that there may be, and each response that it would have set off in time."""
        waiting: list[tuple[Case, Unsent | None]] = [(case, None) for case in self.cases]
        for case, trigger in waiting:
            if case.required is None or case.breached is False:
                continue
            names = tuple(name for name, owed in case.owed.items() if owed is not False and name != ANYONE)
            to: Any = names if len(case.owed) == 1 or None not in case.owed.values() else None
            unsent = Unsent(case, replace(case.required, id=f"unsent {len(self.unsent)}", to=to), trigger)
            self.unsent[unsent.message] = unsent
            for name in names:
                self.addressed[name].append(unsent)
                waiting += [(reply, unsent) for reply in self.holders[name].responses(unsent.message, self.span.end)]

    def would_stop(self, unsent: Unsent, producer: Message) -> Truth:
        """S7. The producer was compliant, and would not have been had its author received the unsent message."""
        self.budget.spend(1)
        compliant = opposite(some(case.breached for case in self.judged[producer]))
        if compliant is False or not self.judged[producer]:
            return False
        supposing = self.holders[producer.author].judge(producer, unsent.message)
        return every([compliant, some(case.breached for case in supposing)])


def is_safeguard(message: Message) -> bool:
    return message.revision.registry.kind(message.kind).safeguard
