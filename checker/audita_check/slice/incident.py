"""An incident: all in it that does not depend on an open question (spec/slice.md)."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

from audita_check.budget import evaluation_budget
from audita_check.duties.breaches import Case, Holder, Span, cases
from audita_check.duties.events import Event, untimed
from audita_check.duties.fast import FastEvaluator
from audita_check.duties.links import Links
from audita_check.duties.obligation import ANYONE
from audita_check.duties.timing import Timing
from audita_check.duties.truth import Truth, every, opposite, some
from audita_check.errors import quoted
from audita_check.record.evidence import Evidence
from audita_check.record.statements import Message, unseen_message
from audita_check.record.tally import Key
from audita_check.registry.declarations import Duty, Harm, Obligation, Prohibition
from audita_check.registry.expressions import binders
from audita_check.registry.reads import pre_empting_kinds, reaching_kinds
from audita_check.slice.echoes import Allowance, sequels
from audita_check.slice.report_links import follow_report
from audita_check.slice.trail import Trail, log_order
from audita_check.slice.window import Pool, Window, find_report, harms_time, waited_out


@dataclass(eq=False)
class Unsent:
    """An omitted message, or one that is assumed to answer it."""

    case: Case
    message: Message
    trigger: "Unsent | None"
    owed: dict[str, Truth]
    """For each recipient, whether it was owed before the harm."""

    @property
    def is_sequel(self) -> bool:
        """S14. Whether it stands for any number of responses, from anybody."""
        return self.case.holder == ANYONE

    def echoes(self, duty: Duty) -> bool:
        """S14. Whether a duty of that name asks for this message, or for one that led to it."""
        each: Unsent | None = self
        while each and each.case.duty.name != duty.name:
            each = each.trigger
        return each is not None

    @property
    def omission(self) -> Case:
        """The case of the omitted message that this is, or that would have set it off."""
        first = self
        while first.trigger:
            first = first.trigger
        return first.case


class Incident:
    """Made only from evidence that has lost no entry, and whose range is checked."""

    def __init__(self, evidence: Evidence, report: Message, harm: Harm, window: Window) -> None:
        self.evidence, self.report, self.harm, self.window = evidence, report, harm, window
        self.budget = evaluation_budget()
        self.last_moment = (harms_time(report, harm) or window)[-1]
        duties = [duty for revision in evidence.governance.revisions for duty in revision.registry.duties]
        self.reaching = reaching_kinds(duties, harm)
        self.timing = Timing(evidence, until=report.times.recorded)
        self.on_their_way = self._on_their_way()
        """S10. The principals that may have made a statement before the report which is not recorded yet."""
        links = Links(self.timing, self.budget, self.on_their_way)
        follow_report(links, find_report(evidence, report.position, harm.name))
        self.holders = {name: Holder(name, links, settled=name not in self.on_their_way) for name in self.timing.words}
        registries = [revision.registry for revision in evidence.governance.revisions]
        self.trail = Trail(
            links, report, window, self.last_moment if harm.at else None, pre_empting_kinds(registries, harm)
        )
        self.upstream, self.ancestors = self.trail.upstream, self.trail.ancestors
        in_period = [message for message in evidence.messages.values() if self._in_period(message)]
        # V3. The period ends when the report was recorded. Otherwise a friendly reporter could cut it short.
        judged = list(dict.fromkeys([*in_period, *self.upstream]))
        any_age = bool(self.trail.left_out) or self.trail.may_lack_an_act
        self.span = Span(window.start, report.times.recorded, judged, any_age, window.end)
        examined = {name: holder for name, holder in self.holders.items() if evidence.examines(name)}
        self.cases = cases(examined, self.span._replace(messages=[*self.span.messages, report]))
        self.judged: dict[Message | None, list[Case]] = defaultdict(list)
        for case in self.cases:
            if case.required is None:
                self.judged[case.message].append(case)
        self.safeguards = {m: truth for m in in_period if is_safeguard(m) and (truth := self._in_time(m)) is not False}
        """S5. For each, whether it was sent before the harm."""
        floods = dict.fromkeys(_safeguards_left_out(evidence))
        self.safeguards |= dict.fromkeys([*floods, *filter(self._is_unplaced, evidence.messages.values())])
        self.unsent: dict[Message, Unsent] = {}
        self.omissions: dict[Case, Message] = {}
        self.addressed: dict[str, list[Unsent]] = defaultdict(list)
        self.near_the_harm: set[Case] = set()
        """V3. The omissions that may have mattered only if the harm was later than its reporter says."""
        self._suppose()
        pool: dict[str, list[Event]] = defaultdict(list)
        pooled = (*sorted({*self.ancestors, *self.safeguards}, key=log_order), *self.unsent)
        self.rank = {message: rank for rank, message in enumerate(pooled)}
        """S9. The order in which the harm rule visits messages."""
        for message in pooled:
            many = message in floods or (message in self.unsent and self.unsent[message].is_sequel)
            pool[message.kind].append(untimed(message, many=many))
        self.evaluator = FastEvaluator(Pool(pool), self.budget, links=links)

    @property
    def unsettled(self) -> str | None:
        """S10. Why the model cannot be built yet, if a safeguard that was sent before the harm may be on its way."""
        for name in sorted(self.on_their_way):
            principal = self.evidence.governance.principals[name]
            for id in principal.accepted:
                kinds = self.evidence.governance.by_id[id].registry.kinds.values()
                if any(kind.safeguard and not set(kind.by).isdisjoint(principal.roles) for kind in kinds):
                    return (
                        "the checkpoint is from before the end of the grace period, "
                        f"when a message from {quoted(name)} may still have been on its way"
                    )
        return None

    def _on_their_way(self) -> set[str]:
        if waited_out(self.evidence, self.report):
            return set()
        words = self.timing.words.items()
        return {name for name, word in words if word.end is None or word.end.clock < self.report.times.recorded}

    def _in_period(self, message: Message) -> bool:
        """S3. One that was recorded after the report may have been made before it."""
        if message is self.report or message.times.recorded < self.window.start:
            return False
        return (
            message.position < self.report.position or self.timing.made(message).earliest < self.report.times.recorded
        )

    def _is_unplaced(self, message: Message) -> bool:
        """S15. What is left out of a safeguard's word may show that it was sent sooner, or never."""
        if message is self.report or message.times.recorded < self.window.start:
            return False
        return is_safeguard(message) and self.evidence.lacking.of_word(message.author)

    def _unexamined_cases(self) -> Iterator[Case]:
        """S15. What those outside the scope may have omitted. Nobody is judged for it: it only serves S16."""

        def may_matter(party: str, duty: Obligation) -> bool:
            return duty.kind in self.reaching and (duty.trigger is None or self._has_met(party, duty.trigger.kind))

        for name, holder in self.holders.items():
            if not self.evidence.examines(name):
                yield from holder.obligations(self.span, partial(may_matter, name))

    def _has_met(self, party: str, kind: str) -> bool:
        """S15. Whether a statement of a kind is by a party or to it, or may be."""
        lacking = self.evidence.lacking
        if kind in self.evidence.short.kinds:
            return True
        if Key(party, kind) in lacking.by or lacking.mail(party, kind) or self.timing.addressed.get((party, kind)):
            return True
        return any(said.chain == kind for said in self.timing.words[party].statements)

    def _in_time(self, safeguard: Message) -> Truth:
        made, sent = self.timing.placed(safeguard), self.holders[safeguard.author].wide.event_of("sent", safeguard)
        if made.earliest > self.last_moment:
            return False
        return True if made.latest <= self.window.end and sent and sent.sure else None

    def _latest_harm(self) -> int:
        """S1. The harm's time is the reporter's word, and may be too early by as much as the report's own time may."""
        report = self.report
        given = report.times.signed if report.earliest is None else report.earliest
        latest = self.window.end + max(0, self.timing.made(report).latest - given)
        return min(max(latest, self.last_moment), report.times.recorded)

    def _suppose(self) -> None:
        """S6. Each omission that there may be, and each response that it would have set off in time."""
        waiting: list[tuple[Case, Unsent | None]] = [(case, None) for case in (*self.cases, *self._unexamined_cases())]
        latest = self._latest_harm()
        before_harm = self.span._replace(end=latest)
        allowance, left_out = Allowance(), defaultdict[Case, list[Message]](list)
        for case, trigger in waiting:
            if case.required is None or case.breached is False:
                continue
            due = _due_before(case.required, self.window.end)
            if due is not True and latest > self.window.end and _due_before(case.required, latest) is not False:
                self.near_the_harm.add(trigger.omission if trigger else case)
            if due is False:
                continue
            owed = {name: every([due, truth]) for name, truth in case.owed.items()}
            names = tuple(name for name, truth in owed.items() if truth is not False and name != ANYONE)
            if trigger and not allowance.admits(trigger.omission, len(names), is_echo=trigger.echoes(case.duty)):
                left_out[trigger.omission].append(case.required)
                continue
            unknown = {"to"} if len(owed) > 1 and None in case.owed.values() else set()
            message = replace(case.required, id=f"unsent {len(self.unsent)}", to=names)
            message.unknown |= unknown
            unsent = self.unsent[message] = Unsent(case, message, trigger, owed)
            self.omissions[case] = message
            for name in names:
                self.addressed[name].append(unsent)
                replies = self.holders[name].responses(message, before_harm) if message.kind in self.reaching else ()
                waiting += [(reply, unsent) for reply in replies if reply.duty.kind in self.reaching]
        for omitted in [each for each in self.unsent.values() if each.case in left_out]:
            if latest > self.window.end:
                self.near_the_harm.add(omitted.case)
            for case, message in sequels(left_out[omitted.case], latest, self.evidence.governance):
                self.budget.spend(len(case.owed))
                sequel = self.unsent[message] = Unsent(case, message, omitted, case.owed)
                for name in case.owed.keys() & self.holders.keys():
                    self.addressed[name].append(sequel)

    def would_stop(self, unsent: Unsent, producer: Message) -> Truth:
        """S7. The producer was compliant, and would not have been had its author received the unsent message."""
        self.budget.spend(1)
        compliant = opposite(some(case.breached for case in self.judged[producer]))
        if compliant is False or not self.judged[producer]:
            return False
        if not producer.recorded:
            return None
        supposing = self.holders[producer.author].judge(producer, unsent.message)
        return every([compliant, some(case.breached for case in supposing)])

    @cached_property
    def may_have_stopped(self) -> set[Case]:
        """V3. The omissions that may have kept back a message on the trail, whether or not the model says so.

        The model assumes nothing of a party that broke a duty. If that cleared whoever failed to warn it, a second
        fault would undo the first.
        """
        if self.trail.broken:
            return {unsent.omission for unsents in self.addressed.values() for unsent in unsents}
        found = set()
        for message in self.upstream:
            for unsent in self.addressed.get(message.author, ()):
                self.budget.spend(1)
                supposing = self.holders[message.author].judge(message, unsent.message)
                if unsent.omission not in found and any(
                    case.breached is not False and _heeds(case.duty, unsent.message.kind) for case in supposing
                ):
                    found.add(unsent.omission)
        return found


def _safeguards_left_out(evidence: Evidence) -> Iterator[Message]:
    """S15. For each author and kind, one unknown message stands for them all."""
    for party, kind in evidence.lacking.by:
        for revision in evidence.governance.revisions:
            if revision.registry.kind(kind).safeguard:
                yield unseen_message(f"{kind} {party}", "(left out)", kind, party, revision)
                break


def _heeds(duty: Duty, kind: str) -> bool:
    searches = binders([duty.when]) if isinstance(duty, Prohibition) else ()
    return any((search.source, search.of) == ("received", kind) for search in searches)


def _due_before(required: Message, time: int) -> Truth:
    if required.times.signed < time:
        return True
    return False if (required.earliest or 0) >= time else None


def is_safeguard(message: Message) -> bool:
    return message.revision.registry.kind(message.kind).safeguard
