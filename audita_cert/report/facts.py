"""What the checker verified about one incident, arranged for the parts of the page to share."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_uppercase
from typing import Any

from audita_cert.report.disclosure import weighed_by_duty, weighed_by_harm
from audita_cert.report.text import Names, clock, day, fitted, moment, rough
from audita_check.certificates.results import BlameShift, IncidentResult
from audita_check.duties.breaches import Case
from audita_check.duties.truth import Truth
from audita_check.encoding import Json
from audita_check.grades.model import actual_values
from audita_check.output.account.telling import accounts_in
from audita_check.output.account.terms import Terms
from audita_check.output.answerable import versions
from audita_check.output.clock import suited
from audita_check.output.disputes import Dispute, Disputes
from audita_check.output.remarks import ends_of
from audita_check.output.text.findings import unexamined
from audita_check.output.wording import PLAIN, Style, listed
from audita_check.record.statements import Message
from audita_check.registry.expressions import Field
from audita_check.slice.builder import Citation, Slice
from audita_check.slice.incident import Unsent
from audita_check.slice.unsplit import open_values
from audita_check.verdict.results import Assessment, Cause, Finding, Standing

Subject = Message | str | None
"""What a variable stands for in every completion: a message, the name of a state, or the harm."""
FIELDS = 6
TOLD = 3
"""The occasions under one duty that are told in full."""


def subjects(slice: Slice) -> dict[int, Subject]:
    found: dict[int, Subject] = {index: message for message, index in slice.index.items()}
    found |= {index: name for (name, _), index in slice.compiler.equations.items()}
    return found | {slice.model.outcome: None}


def values_in(slice: Slice) -> Sequence[Truth]:
    """What each variable was. In a model whose questions stay open, some may be unknown."""
    return actual_values(slice.model) if slice.answers.splits else open_values(slice.model)


@dataclass(eq=False)
class ShownCause:
    """One of the verdict's causes, as it is in one completion."""

    letter: str
    flipped: list[Message]
    held: list[tuple[Subject, bool]]
    """Each with its actual value."""
    replay: Standing
    struck: tuple[Citation, ...]
    found: bool
    parties: list[str] = field(default_factory=list)
    """Those for whom the verdict shows it."""


class Facts:
    def __init__(self, result: IncidentResult, verdict: Json) -> None:
        self.result, self.analysis = result, (analysis := result.analysis)
        self.verdict = verdict
        """The result's JSON, for the remarks that the page quotes as the checker words them."""
        self.incident = analysis.slices[0].incident if analysis.slices else None
        self.evidence = self.incident.evidence if self.incident else analysis.evidence
        self.unsent: dict[Message, Unsent] = self.incident.unsent if self.incident else {}
        self.names = Names(self.evidence.governance.principals, analysis.evidence.messages.values())
        self.foreign = {position for each in verdict["other_keys"] for position in each["positions"]}
        """The entries that another key signed in a party's name."""
        self.time = analysis.window[1] if analysis.window else analysis.report.times.recorded
        """Of the harm, or of its report if that is unknown."""
        self.untimed, self._place = verdict["log"]["untimed"], suited(PLAIN, self.evidence).time
        self.unexamined = unexamined(verdict)
        """These are told together, and are in none of what follows."""
        results = {} if isinstance(result, BlameShift) else dict(result.principals)
        for name in self.unexamined:
            del results[name]
        style = Style(self.names.party, self.when, fitted)
        disputes, self.accounts, self.terms = (
            Disputes(analysis, style),
            accounts_in(analysis, style),
            Terms(style),
        )
        self.modelled = {analysis.report, *(message for slice in analysis.slices for message in slice.index)}
        self.harm_weighs = weighed_by_harm(analysis.harm)
        self.disputes: dict[str, Dispute] = {
            name: dispute for name, each in results.items() if (dispute := disputes.of(name, each))
        }
        self.silent = {
            name: self.names.plainly(dispute.silence) for name, dispute in self.disputes.items() if dispute.silence
        }
        order = sorted(results, key=lambda name: ([*Finding].index(results[name].finding), name not in self.silent))
        self.results: dict[str, Assessment] = {name: results[name] for name in order}
        self.switches: dict[Message, bool] = {}
        """Of a blame shift: each breach of the coalition, and whether it is one of those to undo."""
        self.cause_of: dict[str, ShownCause] = {}
        if isinstance(result, BlameShift):
            self._read_switches(result)
        else:
            self._read_causes()
        self.causes = list(dict.fromkeys(self.cause_of.values()))
        concerned = [result.victim, *result.coalition] if isinstance(result, BlameShift) else self.results
        self.cases: dict[str, list[Case]] = {name: analysis.cases.get(name, []) for name in concerned}
        """Only of the parties that the certificate is about. The page assesses no others."""
        self.faults: dict[Message, list[Case]] = defaultdict(list)
        """The breaches and open questions, by the message that was sent or that was due."""
        due = {unsent.case: message for message, unsent in self.unsent.items()}
        for case in (case for cases in self.cases.values() for case in cases if case.breached is not False):
            if message := due.get(case, case.required or case.message):
                self.faults[message].append(case)

    def _read_switches(self, result: BlameShift) -> None:
        undone, held = set(result.undone), set(result.held)
        for message, index in self.analysis.slices[0].index.items():
            if index in undone or index in held:
                self.switches[message] = index in undone

    def _read_causes(self) -> None:
        """Causes of different completions that flip and hold the same things are shown as one."""
        known: dict[Cause, ShownCause] = {}
        for name, result in self.results.items():
            if (cause := result.cause) is None:
                continue
            if cause not in known:
                subject, values = subjects(cause.slice), values_in(cause.slice)
                flipped = [message for index in cause.flipped if isinstance(message := subject[index], Message)]
                held = [(subject[index], bool(values[index])) for index in cause.held]
                new = ShownCause(
                    _letter(len({*known.values()})), flipped, held, cause.replay, cause.struck, cause.found
                )
                alike = (each for each in known.values() if (each.flipped, each.held) == (flipped, held))
                known[cause] = next((each for each in alike if each.struck == cause.struck), new)
            self.cause_of[name] = known[cause]
            known[cause].parties.append(name)

    def title(self, cause: ShownCause) -> str:
        if cause.replay is Standing.REFUTED:
            return "refuted cause"
        return "possible cause" if len(self.analysis.slices) > 1 else "cause"

    def having(self, finding: Finding) -> list[str]:
        return [name for name, result in self.results.items() if result.finding == finding]

    def culpable_acts(self, name: str) -> dict[Message, list[Case]]:
        """The certain breaches in the cause that is shown for a culpable party. Its others may be part of none."""
        if self.results[name].finding is not Finding.CULPABLE or self.cause_of[name].replay is Standing.REFUTED:
            return {}
        found = {
            message: [case for case in self.faults.get(message, ()) if case.breached and self.analysis.guards(case)]
            for message in self.cause_of[name].flipped
            if message.author == name
        }
        return {message: cases for message, cases in found.items() if cases}

    def organisation(self, name: str) -> str:
        named = self.evidence.governance.principals[name].organisation
        return "" if named is None else fitted(named)

    def running(self, cases: Iterable[Case]) -> str:
        """The versions that forbidden messages pinned."""
        acts = (case.message for case in cases if case.message and not case.required)
        pins = {f"{fitted(key)} {fitted(value)}": None for act in acts for key, value in versions(act).items()}
        return f"Recorded version: {listed([*pins], 4)}." if pins else ""

    def when(self, time: int) -> str:
        if self.untimed:
            return self._place(time)
        return clock(time) + ("" if day(time) == day(self.time) else f" on {day(time)}")

    @property
    def period(self) -> str:
        """What `compliant` covers. Only a verdict with a window has one."""
        start, end = self.analysis.period or (0, self.analysis.report.times.recorded)
        if self.untimed:
            return "from the log's start to the report"
        if day(end) == day(start):
            return f"from {rough(start)} to {moment(end)}"
        return f"from {moment(start)} to {moment(end)}"

    def citations(self, struck: Iterable[Citation]) -> str:
        pairs = (ends_of(self.evidence, citation) for citation in struck)
        return listed([f"that of {self.thing(cited)} in {self.thing(citing)}" for citing, cited in pairs], 4)

    def thing(self, message: Message) -> str:
        if message not in self.unsent:
            return self.names.message(message)
        return f"the {fitted(message.kind)} message that was due {self.due(message)}"

    def happened(self, message: Message) -> str:
        verb = "did not send" if message in self.unsent else "sent" if self.is_own(message) else "may have sent"
        return f"{self.names.party(message.author)} {verb} {self.thing(message)}"

    def is_own(self, message: Message) -> bool:
        """Whether the evidence shows that its author sent it. It may be only named, or signed by another key."""
        return message.recorded and message.position not in self.foreign

    def conduct(self, case: Case) -> str:
        """What the holder did, as a predicate."""
        if case.required:
            kind, deadline = fitted(case.required.kind), self.when(case.required.times.recorded)
            after = f", after {self.names.message(case.message)}" if case.message else ""
            if case.breached:
                # It may have told some recipients. An empty name is nobody in particular.
                to = self.names.parties([name for name, owed in case.owed.items() if name and owed], 3)
                return f"sent no fitting {kind} message {to and f'to {to} '}by {deadline}{after}"
            return f"may or may not have failed to send a {kind} message{after}, due {self.due(case.required)}"
        assert case.message
        if not case.message.recorded:
            return f"may have sent {self.names.message(case.message)}"
        values, verb = self.fields(case.message), "sent" if self.is_own(case.message) else "may have sent"
        at = self.when(case.message.times.recorded)
        return f"{verb} {self.names.message(case.message)} at {at}" + (values and f", with {values}")

    def due(self, required: Message) -> str:
        """Where it is not known when the time began to run, neither is the deadline."""
        omitted = required in self.unsent and self.unsent[required].case.breached and not self.unsent[required].trigger
        if omitted or required.earliest in (None, required.times.recorded):
            return f"by {self.when(required.times.recorded)}"
        return f"no sooner than {self.when(required.earliest or 0)}"

    def told(self, case: Case) -> str:
        """In the values that decided it, if it is a certain breach."""
        account = self.accounts.of(case)
        return account.text if account else f"{self.names.party(case.holder)} {self.conduct(case)}."

    def fields(self, message: Message) -> str:
        """Only what decided a breach, what a duty in question weighs, and what the harm rule weighs in the model."""
        weighed = self.harm_weighs if message in self.modelled else set()
        for case in self.faults.get(message, ()):
            weighed = weighed if self.accounts.of(case) else weighed | weighed_by_duty(case.duty)
        shown, in_vain = [], self.analysis.unknown.get(message, ())
        for declared in message.revision.registry.kind(message.kind).fields.values():
            if declared in self.decisive.get(message, ()):
                shown.append(self.terms.field(declared, self.decisive[message][declared]))
            elif (message.kind, declared.name) in weighed and (declared in message.fields or declared.name in in_vain):
                shown.append(self.terms.field(declared, message.fields.get(declared)))
        return listed(shown, FIELDS)

    @cached_property
    def decisive(self) -> dict[Message, dict[Field, Any]]:
        """The values in the accounts of each party's first breaches."""
        found: dict[Message, dict[Field, Any]] = defaultdict(dict)
        for cases in self.cases.values():
            for case in [case for case in cases if case.breached][:TOLD]:
                for message, values in account.values.items() if (account := self.accounts.of(case)) else ():
                    found[message] |= values
        return found


def _letter(number: int) -> str:
    rest, last = divmod(number, len(ascii_uppercase))
    return (_letter(rest - 1) if rest else "") + ascii_uppercase[last]
