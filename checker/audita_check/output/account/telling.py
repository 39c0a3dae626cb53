"""A certain breach in sentences: what its holder had been told, what it did, and where that crossed the line."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

from audita_check.budget import Budget
from audita_check.duties.breaches import Case, Holder
from audita_check.duties.evaluate import Now
from audita_check.duties.events import NEVER, Event, between, precedes
from audita_check.duties.fast import FastEvaluator
from audita_check.duties.own_word import OwnWord
from audita_check.encoding import SECOND, spell
from audita_check.output.account.deciding import judging
from audita_check.output.account.reasons import FORMULA, Bound, Reasons
from audita_check.output.account.terms import Terms
from audita_check.output.clock import suited
from audita_check.output.wording import PLAIN, Style, listed
from audita_check.record.statements import Message
from audita_check.registry.declarations import Obligation, Prohibition
from audita_check.registry.expressions import NOW, Field
from audita_check.verdict.analysis import Analysis

STEPS = 2_000_000
"""For all the accounts of one verdict. The verdict's own budget is never touched."""
MESSAGES, CLAUSES, FIELDS = 4, 4, 5
"""The most of each that one account tells."""


class Account(NamedTuple):
    text: str
    values: dict[Message, dict[Field, Any]]
    """All that it discloses."""


class Accounts:
    def __init__(self, holders: Mapping[str, Holder], style: Style = PLAIN) -> None:
        self.holders, self.style = holders, style
        self.budget = Budget("E6", STEPS, "the accounts take too long")
        self.scopes: dict[str, FastEvaluator] = {}
        self.told: dict[tuple[Case, str | None], Account | None] = {}

    def of(self, case: Case, each: str | None = None) -> Account | None:
        """It is read in the holder's own word, as the breach was. None if it is not certain, or takes too long.

        `each` names several parties that did just the same.
        """
        if case.breached and (case, each) not in self.told:
            history = self.holders[case.holder].own
            if case.holder not in self.scopes:
                self.scopes[case.holder] = FastEvaluator(history, self.budget)
            first, later = (self.style.party(case.holder), "it") if each is None else (f"{each} each", "each")
            teller = _Teller(case, history, self.scopes[case.holder], self.style, chain([first], repeat(later)))
            try:
                self.told[case, each] = teller.account()
            except Exception:  # Neither the budget nor a fault in the telling may deny a reader the verdict.
                self.told[case, each] = None
        return self.told.get((case, each))


def accounts_in(analysis: Analysis, style: Style = PLAIN) -> Accounts:
    return Accounts(analysis.slices[0].incident.holders if analysis.slices else {}, suited(style, analysis.evidence))


class _Teller:
    def __init__(
        self, case: Case, history: OwnWord, scope: FastEvaluator, style: Style, subjects: Iterator[str]
    ) -> None:
        self.case, self.history, self.scope, self.style = case, history, scope, style
        self.terms = Terms(style, case.duty.var, scope, keyed="keyed" in (history.evidence.governance.imported or {}))
        self.reasons = Reasons(scope, self.terms)
        self.subjects = subjects
        """What the holder is called in each sentence."""

    def account(self) -> Account | None:
        duty, message, required = self.case.duty, self.case.message, self.case.required
        if isinstance(duty, Obligation) and required:
            sentences = list(self._omission(duty, required))
        elif isinstance(duty, Prohibition) and message:
            sentences = list(self._act(duty, message))
        else:
            return None
        text = " ".join(f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences)
        return Account(text, dict(self.reasons.values)) if text else None

    def _act(self, duty: Prohibition, message: Message) -> Iterator[str]:
        env = judging(self.history, duty, message)
        if env is None or self.scope.value(duty.when, env) is not True:
            return
        self.reasons.follow(duty.when, env)
        yield from self._background(message)
        values, limits = self.reasons.values[message], self.reasons.limits
        if FORMULA in self.reasons.clauses:  # To divide, the compiler asks for the divisor's sign. That is no limit.
            limits = {field: bounds for field, bounds in limits.items() if not all(each.is_zero for each in bounds)}
        crossed = [
            f"{self.terms.field(field, values[field])}, {_crossed(bounds)}"
            for field, bounds in limits.items()
            if field in values
        ]
        act = self._did(env[duty.var], {field: value for field, value in values.items() if field not in limits})
        yield f"{act} with {'; and '.join(crossed)}" if crossed else act
        yield from self._look_ups(env[duty.var])
        yield from self._clauses()

    def _omission(self, duty: Obligation, required: Message) -> Iterator[str]:
        trigger, message = duty.trigger, self.case.message
        start = self.history.event_of(trigger.source if trigger else "sent", message) if message else None
        if start:
            self.reasons.meet(start)
        if trigger and start:
            env = {trigger.var: start, NOW: Now(start)}
            for node in (trigger.where, *duty.fields.values()):
                self.reasons.follow(node, env)
        yield from self._background(None)
        yield from self._clauses()
        owed = [self.style.party(name) for name, omitted in self.case.owed.items() if name and omitted]
        wanted = f"the {self.style.text(duty.kind)} message{self._values(required.fields)}"
        wanted += f" to {listed(owed, 3)}" if owed else ""
        deadline = self.style.time(required.times.signed)
        if trigger:
            yield f"{next(self.subjects)} had {spell(duty.within)} s, until {deadline}, to send {wanted}, and did not"
        else:
            period = f"at least every {spell(duty.within)} s"
            yield f"{next(self.subjects)} had to send {wanted} {period}, and did not send the one due by {deadline}"
        begins = start or between(required, *[required.times.signed - int(duty.within * SECOND)] * 2)
        sent = self.history.events("sent", duty.kind)
        self.scope.budget.spend(len(sent))
        if later := next((each for each in sent if each.sure and precedes(begins, each)), None):
            shown = {field: later.message.fields[field] for field in duty.fields if field in later.message.fields}
            self.reasons.values[later.message] |= shown
            to = f" to {listed([*map(self.style.party, later.message.to)], 3)}" * bool(later.message.to and owed)
            yield f"Its next such message{self._values(shown)} went{to} {self._when(later)}"

    def _background(self, judged: Message | None) -> Iterator[str]:
        """What it had received, sent or cited before."""
        events = [event for message, event in self.reasons.events.items() if message is not judged]
        for event in sorted(events[:MESSAGES], key=lambda event: event.message.position):
            yield self._did(event, self.reasons.values[event.message]) + self._assumption(event)

    def _assumption(self, event: Event) -> str:
        """B4. That a message arrived may be only what the registry assumes, and a conviction may rest on that."""
        message, evidence = event.message, self.history.evidence
        delay = message.revision.registry.kind(message.kind).delivered
        if delay is None or event.sent or event.latest.time >= NEVER:
            return ""
        if any(said.acknowledges == message.id and not said.void for said in evidence.said.get(self.case.holder, ())):
            return ""
        return (
            f". That is assumed: no record shows its arrival, and the rules say that it takes at most {spell(delay)} s"
        )

    def _did(self, event: Event, values: dict[Field, Any]) -> str:
        message, subject = event.message, next(self.subjects)
        source = "" if message.author == self.case.holder else f" from {self.style.party(message.author)}"
        what = f"the {self.style.text(message.kind)} message{source}{self._values(values)}"
        if event.latest.time >= NEVER:
            return f"{subject} cited {what}"
        return f"{self._when(event)}, {subject} {'sent' if event.sent else 'received'} {what}"

    def _when(self, event: Event) -> str:
        return f"{'at' if event.earliest.time == event.latest.time else 'by'} {self.style.time(event.latest.time)}"

    def _values(self, values: dict[Field, Any]) -> str:
        told = [self.terms.field(field, value) for field, value in values.items() if value is not None]
        return f" ({', '.join(told[:FIELDS])}{', ...' * (len(told) > FIELDS)})" if told else ""

    def _look_ups(self, now: Event) -> Iterator[str]:
        for (sought, search), kinds in [*self.reasons.lacking.items()][:CLAUSES]:
            which = self._kinds(kinds, search, now)
            yield f"There is no {self.terms.value(sought)} in any {which}message {search}"
            if near := min(self.reasons.near.pop(sought, ()), key=lambda near: near[:3], default=None):
                kind, author = self.style.text(near.message.kind), self.style.party(near.message.author)
                yield f"The closest found is {spell(near.figure)}, in the {kind} message from {author}"

    def _kinds(self, kinds: Sequence[str], search: str, now: Event) -> str:
        """Nothing, if the rule searched every kind that the holder may have received."""
        evidence = self.history.evidence
        others = {kind for revision in evidence.governance.revisions for kind in revision.registry.kinds} - {*kinds}
        received = (event for kind in sorted(others) for event in self.history.events("received", kind))
        unsearched = others & evidence.cuts.keys() or any(precedes(event, now) is not False for event in received)
        if search == "that it had received" and not unsearched:
            return ""
        return listed([*map(self.style.text, kinds)], 8, "or") + " "

    def _clauses(self) -> Iterator[str]:
        if clauses := [*self.reasons.clauses]:
            more = "; and the rule has further conditions" * (len(clauses) > CLAUSES)
            yield f"{'; '.join(clauses[:CLAUSES])}{more}"


def _crossed(bounds: list[Bound]) -> str:
    """A value that is forbidden for lying between two bounds has broken no limit and no minimum."""
    one_sided = len({"above" in bound.stands for bound in bounds}) == 1

    def told(bound: Bound) -> str:
        name = "the limit of " if "above" in bound.stands else "the minimum of "
        return f"{bound.stands} {name * (one_sided and bound.binding)}{bound.value}"

    return " and ".join(dict.fromkeys(map(told, bounds)))
