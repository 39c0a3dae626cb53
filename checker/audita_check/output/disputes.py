"""For a principal that is undetermined: what is in dispute, what would follow each way, and who can settle it (V12).

None of this is a finding. Where no record can settle a matter, the words say so, and name whoever else may know.
"""

from collections.abc import Iterable
from typing import NamedTuple

from audita_check.duties.breaches import Case
from audita_check.duties.events import Doubt
from audita_check.errors import quoted
from audita_check.output.clock import suited
from audita_check.output.remarks import missing
from audita_check.output.wording import PLAIN, Style
from audita_check.slice.incident import Unsent
from audita_check.verdict.analysis import Analysis
from audita_check.verdict.results import Assessment, Finding, Obstacle

_ANSWER = "`audita answer` records a journal late"
_NO_RECORD = "Nothing that can still be recorded settles it."
_UNKNOWN_VALUE = (
    "The evidence does not fix something that the duty reads. "
    "A field may be ill-typed, or the duties or the holders of a role may have changed while it applied."
)


class Matter(NamedTuple):
    what: str
    settled_by: str
    holders: list[str]
    """The principals that hold evidence on it. The operator, the auditor and a custodian are none."""


class Dispute(NamedTuple):
    what: str
    follows: str
    settled_by: str
    holders: list[str]
    if_breached: Finding | None
    if_kept: Finding | None
    """Both are None unless it is the principal's own conduct that is in doubt."""
    silence: str | None
    """If it owed a message and fell silent: the sentence that stands beside the culpable."""


class Disputes:
    def __init__(self, analysis: Analysis, style: Style = PLAIN) -> None:
        self.analysis, self.style = analysis, suited(style, analysis.evidence)
        self.missing = missing(analysis)

    def of(self, name: str, assessment: Assessment) -> Dispute | None:
        if (reason := assessment.reason) is None:
            return None
        if isinstance(reason, Obstacle):
            what, settled_by, holders = self._obstacle(reason, name)
            return Dispute(what, _FOLLOWS[reason], settled_by, holders, None, None, None)
        cases = [case for case in self.analysis.cases[name] if case.breached is None and case.doubt is reason]
        what, settled_by, holders = self._doubt(name, reason, cases)
        kept = Finding.BREACH_ONLY if assessment.breaches else Finding.COMPLIANT
        follows = (
            f"If all that is in doubt goes against it, {self._at_stake(name, assessment)}. "
            f"If all goes its way, it is {'in breach, but not culpable' if assessment.breaches else 'compliant'}."
        )
        return Dispute(
            what, follows, settled_by, holders, assessment.if_breached, kept, self._silence(name, assessment)
        )

    def _at_stake(self, name: str, assessment: Assessment) -> str:
        if assessment.if_breached is Finding.BREACH_ONLY:
            return "it is in breach, but not culpable for this harm"
        if assessment.if_breached is not Finding.CULPABLE:
            return "it is in breach, and this certificate does not show whether that was part of a cause"
        provisos = []
        if self._has_questions_about_others(name):
            provisos.append("on at least one way of answering the open questions")
        if self.analysis.harm.replay:
            provisos.append("once a replay confirms the cause")
        return ", ".join(["it is culpable", *provisos])

    def _has_questions_about_others(self, name: str) -> bool:
        """Any open question but whether this principal omitted a message."""
        for slice in self.analysis.slices:
            for key in slice.answers.given:
                match key:
                    case ("owed", Unsent(trigger=None, case=case), _) if case.holder == name:
                        continue
                return True
        return False

    def _silence(self, name: str, assessment: Assessment) -> str | None:
        """To fall silent must not be a way to stay out of sight. An omission that is harmless is not named."""
        if assessment.if_breached is Finding.BREACH_ONLY:
            return None
        incident = self.analysis.slices[0].incident
        modelled = {message for slice in self.analysis.slices for message in slice.index}
        end = incident.timing.words[name].end
        cases = sorted(self.analysis.cases[name], key=lambda case: incident.omissions.get(case) not in modelled)
        for case in cases:
            if case.required is None or case.breached is not None or not self.analysis.guards(case):
                continue
            if case.message is not None and not case.message.recorded:
                continue  # Nothing shows that it owed anything.
            kind, stake = quoted(case.required.kind), self._at_stake(name, assessment)
            if case.doubt is Doubt.SILENT:
                gap = "the custodian's word has a hole" if self._is_custodial(name) else "fell silent"
                return f"{self.style.party(name)} owed a {kind} message, and {gap}: if it sent none, {stake}."
            stopped = not self._is_custodial(name) and (end is None or end.clock < (case.required.earliest or 0))
            if case.doubt is Doubt.UNACKNOWLEDGED and case.message and stopped:
                told = f"{self.style.party(name)} fell silent, and never acknowledged {quoted(case.message.name)}"
                return f"{told}: if that reached it and it sent no {kind} message, {stake}."
        return None

    def _is_custodial(self, name: str) -> bool:
        return not self.analysis.evidence.governance.principals[name].own_keys

    def _doubt(self, name: str, doubt: Doubt, cases: list[Case]) -> Matter:
        match doubt:
            case Doubt.SILENT:
                return self._hole(name)
            case Doubt.OTHER_KEY:
                return Matter(
                    "The key in its name is not one that it was enrolled with or handed over to. "
                    "What that key signed may or may not be its own, and its own word stops where that key took over.",
                    "It and the operator know who held that key. Only a handover that its own key signed shows that.",
                    [name],
                )
            case Doubt.UNRECORDED:
                return self._unrecorded(cases)
            case Doubt.ATTEMPT:
                return Matter(
                    "It signed a message that a duty reads, and later signed that it could not send it.",
                    f"{_NO_RECORD} Its own logs and its recipients' may show whether the message left.",
                    [name],
                )
            case Doubt.UNACKNOWLEDGED:
                return self._unacknowledged(name, cases)
            case Doubt.NOT_CARRIED:
                return Matter(
                    "The certificate lacks earlier messages that a duty reads, or that may lead to an old act.",
                    "Whoever holds the record, by auditing again.",
                    [],
                )
            case Doubt.LEFT_OUT:
                return Matter(
                    "The recorder's tallies show that the certificate leaves out entries that bear on its duties.",
                    "Whoever holds the record, with `audita audit --examine-all`, unless they are a flood too large "
                    "for any certificate.",
                    [],
                )
            case Doubt.UNCITED:
                return Matter(
                    "A duty reads what its message acted on, and that message does not cite it. "
                    "What it only saw, or follows by a link, is not its word.",
                    "Records from outside the log that show what it acted on.",
                    [],
                )
            case Doubt.TIME:
                return self._time(name)
            case Doubt.RECIPIENT:
                return Matter(
                    "It left out a holder of the role that it had to tell. Its word does not show that it knew of it.",
                    f"{_NO_RECORD} The operator may be able to show that it told this party of the enrolment.",
                    [],
                )
            case Doubt.REVISED:
                return Matter(
                    "Before a message fell due, it accepted a revision that drops or changes the duty.",
                    f"{_NO_RECORD} Whether that lifted what it already owed is a question of the parties' agreement.",
                    [],
                )
            case Doubt.PHASE:
                return Matter(
                    "Its last message under a recurring duty was before what is judged, so the deadlines are not "
                    "known. What it owed, to whom, and whether it had an excuse may differ with them.",
                    "Whoever holds the record, by counting the periods from that message.",
                    [],
                )
            case Doubt.FIELDS:
                return self._fields("A field that a duty reads is not shown.") or Matter(_UNKNOWN_VALUE, _NO_RECORD, [])

    def _hole(self, name: str) -> Matter:
        if self._is_custodial(name):
            return Matter(
                "The custodian does not vouch for a stretch that a duty reads. Anything may have been said in it.",
                "A source that covers that stretch, if the custodian has one. Otherwise nothing can.",
                [],
            )
        incident = self.analysis.slices[0].incident
        end = incident.timing.words[name].end
        where = "Its word has a hole where a duty reads it"
        if end is not None and end.clock < incident.span.end:
            where = f"Its word ends at {self.style.time(end.clock)}, or has a hole before that"
        revoked = not self.analysis.evidence.governance.principals[name].keys[-1][1]
        means = "The operator revoked its key, so the log takes no more of it" if revoked else _ANSWER
        return Matter(
            f"{where}. It may have sent or received anything there.",
            f"Its own journal. {means}. If the journal is lost, nothing can.",
            [name],
        )

    def _unrecorded(self, cases: list[Case]) -> Matter:
        evidence = self.analysis.evidence
        named = [case.message for case in cases if case.message]
        read = [each for each in (*named, *(c for m in named for c in evidence.cited(m))) if not each.recorded]
        authors = _sorted(message.author for message in read or evidence.unrecorded.values())
        whose = f"The journal of {self.style.parties(authors)}" if authors else "Its author's journal"
        return Matter(
            "A duty reads a message that is only acknowledged or cited, and not in the evidence, or that is suspect.",
            f"{whose}, if the message exists. {_ANSWER}. If it was recorded after all, a fuller certificate.",
            authors,
        )

    def _unacknowledged(self, name: str, cases: list[Case]) -> Matter:
        what = "A message was sent to it, and it signed no receipt. It may have arrived at any later time, or never."
        senders = _sorted(case.message.author for case in cases if case.required and case.message)
        if self._is_custodial(name):
            what = "A message was sent to it, and nothing shows whether or when it arrived."
            names = _sorted(quoted(case.message.name) for case in cases if case.required and case.message)
            arrival = (
                f"A source that shows whether and when {names[0] if len(names) == 1 else 'each message'} reached it"
            )
            agreed = "or a time for delivery that the registry assumes, as `delivered within` on that kind"
            return Matter(what, f"{arrival}, imported as a receipt; {agreed}.", [])
        return Matter(
            what,
            f"Its own journal, if that holds a receipt. {_ANSWER}. "
            "If it holds none, no record can: only the sender's and the network's own logs show what was delivered.",
            _sorted([name, *senders]),
        )

    def _time(self, name: str) -> Matter:
        if self._is_custodial(name):
            return Matter(
                "The custodian gives some times only as intervals, and the duty is kept at one end and not the other.",
                "A source with exact times, if the custodian has one. Otherwise nothing can.",
                [],
            )
        return Matter(
            "The times that it signed do not convict it. But something was acknowledged or recorded much later than "
            "it was signed or sent, and at another time that fits the record the duty was broken.",
            f"{_NO_RECORD} The network's and the recorder's own logs may show where the delay arose.",
            [],
        )

    def _fields(self, what: str) -> Matter | None:
        if not (authors := _sorted(item["author"] for item in self.missing)):
            return None
        means = f"The missing fields: the auditor has them if it withheld them, and {self.style.parties(authors)} wrote"
        return Matter(what, f"{means} them. If every copy is shredded, nothing can.", authors)

    def _obstacle(self, obstacle: Obstacle, name: str) -> Matter:
        match obstacle:
            case Obstacle.INCOMPLETE:
                return self._incomplete()
            case Obstacle.NOT_EXAMINED:
                return self._not_examined()
            case Obstacle.UNEXPLAINED:
                return Matter(
                    "It broke a duty, but the record does not account for the harm.",
                    "A report that cites what led to the harm, or the journal of a party whose messages are lacking. "
                    "If the harm rule is wrong, nothing can.",
                    [self.analysis.report.author],
                )
            case Obstacle.OPEN_QUESTION:
                what = "It broke a duty. Whether that was part of a cause depends on the open questions."
                means = "Whatever settles those questions: the dispute of each other undetermined party says who can."
                return self._fields(what) or self._hidden_link(what) or Matter(what, means, [])
            case Obstacle.ON_THE_PATH:
                return self._on_the_path(name)
            case Obstacle.NOT_PROVED:
                what = "It broke a duty, and the search for a cause that holds the breach stopped early."
                return Matter(what, "The auditor, by auditing again with a longer --timeout, or none.", [])
            case Obstacle.REFUTED:
                what = "It broke a duty, but a sealed replay contradicts the model that would say what that caused."
                means = "A replay in which the harm comes back with its breach. A refutation itself is never lifted."
                return Matter(what, means, [])
            case Obstacle.UNCONFIRMED:
                means = "A replayer, with `audita replay`, and then a new certificate."
                return Matter(
                    "The model makes it culpable, but this harm requires a replay to confirm that.", means, []
                )
            case Obstacle.UNREAD:
                what = "It broke a duty, but the certificate does not show whether a replay refuted the model."
                return Matter(what, "The auditor, with a certificate that holds every plan and result.", [])

    def _not_examined(self) -> Matter:
        what = "Its duties were not examined, since nothing that it sent or may have owed has a place in the model."
        if self.analysis.slices[0].incident.trail.broken:
            what += " But the report descends from a message that is not in the evidence, and that may be anybody's."
        return Matter(what, "Anyone who holds the record, with `audita audit --examine NAME`.", [])

    def _incomplete(self) -> Matter:
        analysis = self.analysis
        what = f"No finding can be made, as {analysis.incomplete}."
        if analysis.evidence.lost:
            return Matter(what, "Any other copy of the log that has the entry. `audita merge` joins two copies.", [])
        if analysis.window is None:
            return self._fields(what) or Matter(what, "A report that gives that time.", [analysis.report.author])
        return Matter(what, "The recorder, with a checkpoint from after the grace period, and then a new audit.", [])

    def _hidden_link(self, what: str) -> Matter | None:
        """S12. A party that did no wrong can have a hole in which a later message would take a link's place."""
        trail = self.analysis.slices[0].incident.trail
        choices = [
            each for m in filter(trail.is_followed, (trail.report, *trail.ancestors)) for each in trail.links.choices(m)
        ]
        if not (names := _sorted(name for choice in choices for name in choice.hiding)):
            return None
        what += f" A link may lead to a message that a hole hides in the word of {self.style.parties(names)}."
        if holders := [name for name in names if name in trail.timing.words and not self._is_custodial(name)]:
            return Matter(what, f"The journal of {self.style.parties(holders)}. {_ANSWER}.", holders)
        return Matter(what, "A source that covers that stretch, if the custodian has one.", [])

    def _on_the_path(self, name: str) -> Matter:
        if hidden := self._hidden_link("It broke a duty, and the model puts that in no cause."):
            return hidden
        if self.analysis.slices[0].incident.trail.broken:
            what = "It broke a duty, and the report descends from a message that is not in the evidence."
            authors = _sorted(each.author for each in self.analysis.slices[0].incident.upstream if not each.recorded)
            means = f"That message's author, whose journal shows what it cites. {_ANSWER}."
            return Matter(f"{what} That may have led back to the breach.", means, authors)
        trail = self.analysis.slices[0].incident.trail
        breaches = {case.message for case in self.analysis.cases[name] if case.breached and case.required is None}
        for old in (each for each in trail.ancestors if not trail.is_followed(each)):
            if not (breaches & set(trail.ancestors)) and breaches.intersection(self.analysis.evidence.cited(old)):
                what = (
                    f"It broke a duty, and only {quoted(old.name)} leads back to that, which is older than the window."
                )
                means = f"A registry in which {quoted(old.kind)} is `standing`, if such a message stays in force."
                return Matter(what, f"{means} For an import, write that and import again.", [])
        return Matter(
            "It broke a duty, and that breach has a path to the harm, though the model puts it in no cause. "
            "The model rests on what parties chose to cite, on declared effects and on signed times.",
            f"{_NO_RECORD} It takes evidence of what the breach really did.",
            [],
        )


_IF_A_CAUSE = "If its breach was part of a cause, it is culpable. If not, it is in breach only."
_FOLLOWS = dict.fromkeys(Obstacle, _IF_A_CAUSE) | dict.fromkeys(
    (Obstacle.INCOMPLETE, Obstacle.NOT_EXAMINED), "Any finding may follow."
)


def _sorted(names: Iterable[str | None]) -> list[str]:
    return sorted({name for name in names if name})
