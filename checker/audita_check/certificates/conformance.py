"""The certificate of zero escapes: every action went through a gate that decided rightly (spec/conformance.md)."""

from collections.abc import Iterator
from types import MappingProxyType
from typing import NamedTuple

from audita_check.budget import evaluation_budget
from audita_check.certificates.claim import claim_of
from audita_check.certificates.gate_history import histories
from audita_check.certificates.gate_rules import (
    DECISION,
    PROPOSAL,
    SHAPES,
    VERIFICATION,
    Policy,
    Ruling,
    allow_of,
    confirms,
    decide,
    escapes,
    read_policy,
    separate,
    shown,
)
from audita_check.certificates.results import Conformance
from audita_check.encoding import Json, canonical, expect, members, spell
from audita_check.errors import Rejected, quoted
from audita_check.record.entries import read_entry, read_statement
from audita_check.record.evidence import Evidence, open_evidence
from audita_check.record.statements import Message
from audita_check.record.trust import Trust


class Fault(NamedTuple):
    rule: str
    message: Message
    reason: str
    certain: bool = True
    """False where the evidence shows neither that the rule was kept nor that it was broken."""

    def __str__(self) -> str:
        message = self.message
        return f"the {quoted(message.kind)} message {quoted(message.name)} from {quoted(message.author)} {self.reason}"


def check_conformance(certificate: Json, trust: Trust) -> Conformance:
    members(certificate, ("format", "kind", "claim", "from", "evidence"), "G1", "the certificate")
    survey = Survey(certificate["evidence"], expect(certificate["from"], int, "G1", "the first position"), trust)
    for fault in survey.faults:
        raise Rejected(fault.rule, str(fault))
    result = survey.result()
    if canonical(certificate["claim"]) != (due := canonical(claim_of(result))):
        raise Rejected("C3", f"the claim is not what the evidence proves, which is {due}")
    return result


class Survey:
    """Everything that is wrong with the gated messages from a position to the end of the evidence."""

    def __init__(self, excerpt: Json, start: int, trust: Trust) -> None:
        self.evidence = evidence = open_evidence(excerpt, trust)
        if not evidence.first <= start <= evidence.last:
            raise Rejected("G1", "the first position must lie in the unbroken range")
        _require_whole(evidence)
        self.start = self.earliest = start
        """`earliest` is where the unbroken range must begin at the latest."""
        self.judged = [message for message in evidence.messages.values() if message.position >= start]
        in_force = (*(message.revision for message in self.judged), evidence.governance.revisions[-1])
        self.policies = {revision: read_policy(revision.registry) for revision in dict.fromkeys(in_force)}
        self.holders = histories(evidence, evaluation_budget())
        self.whole = _all_shown(evidence)
        self.faults: list[Fault] = []
        self._replayed: dict[Message, list[Fault]] = {}
        self._used: dict[tuple[tuple[str, ...], str], Message] = {}
        entries = {entry.position: entry for entry in map(read_entry, excerpt["entries"])}
        for message in evidence.messages.values():
            policy = self.policies.get(message.revision)
            if policy and message.kind in policy.actions and message.position >= evidence.first:
                fields = read_statement(entries[message.position].statement)["fields"]
                self.faults.extend(self._action(message, fields))
            if message.position >= start and message.kind == DECISION:
                self._replay(message)
            if policy and message.position >= start and message.kind in policy.floors:
                self.faults += self._verification(message, policy)

    def _outside(self, message: Message, cited: Message) -> list[Fault]:
        """G4. With the proposal inside the unbroken range, so is every use of its allow."""
        if cited.position >= self.evidence.first:
            return []
        self.earliest = min(self.earliest, cited.position)
        return [Fault("G4", message, f"rests on entry {cited.position}, which is before the unbroken range", False)]

    def _replay(self, decision: Message) -> list[Fault]:
        if decision not in self._replayed:
            self._replayed[decision] = list(self._decision(decision))
            self.faults += self._replayed[decision]
        return self._replayed[decision]

    def _decision(self, decision: Message) -> Iterator[Fault]:
        """G8."""
        policy, cited = self.policies[decision.revision], [self.evidence.messages[id] for id in decision.cites]
        if not separate(decision.author, self.evidence.governance, policy):
            yield Fault("G5", decision, "is not from a separate gate with a key of its own")
        elif [message.kind for message in cited] != [PROPOSAL]:
            yield Fault("G8", decision, "does not cite one proposal and nothing else")
        elif outside := self._outside(decision, cited[0]):
            yield from outside
        else:
            due = decide(cited[0], self.holders[cited[0].author], decision.author, decision.revision, policy)
            given = shown(decision, SHAPES[DECISION])
            if due is None or given is None or (due.reason == "unknown" and not self.whole):
                yield Fault("G8", decision, "cannot be replayed, as fields are missing", False)
            elif Ruling(*given) != due:
                yield Fault("G8", decision, f"says {_ruling(Ruling(*given))}, and its replay gives {_ruling(due)}")

    def _action(self, action: Message, fields: str) -> list[Fault]:
        """G9. An action before the first position is not judged, and still uses up its allow."""
        decision, hash = allow_of(action, fields, self.evidence)
        first = decision is not None and self._used.setdefault((decision.cites, hash), action) is action
        if action.position < self.start:
            return []
        faults = [
            Fault("G9", action, *each) for each in escapes(action, decision, hash, first, self.holders[action.author])
        ]
        if decision is None or faults:
            return faults
        if outside := self._outside(action, decision):
            return outside
        # Any fault in the decision stops the certificate. It is its author's alone, or a gate could frame an agent.
        invalid = any(fault.certain for fault in self._replay(decision)) and decision.author == action.author
        return [Fault("G9", action, "rests on a decision that is not valid")] if invalid else []

    def _verification(self, message: Message, policy: Policy) -> Iterator[Fault]:
        """G10."""
        own = [self.evidence.messages[id].author == message.author for id in message.cites]
        kinds = {self.evidence.messages[id].kind for id, mine in zip(message.cites, own, strict=True) if mine}
        floor, given = policy.floors[message.kind], shown(message, VERIFICATION)
        if not separate(message.author, self.evidence.governance, policy):
            yield Fault("G5", message, "is not from a separate verifier with a key of its own")
        elif all(own) or kinds - {message.kind}:
            yield Fault("G10", message, "cites its author's own work, or nothing by anyone else")
        elif given is None:
            yield Fault("G10", message, "cannot be checked, as fields are missing", False)
        elif given[2:] != [floor, confirms(given[0], given[1], floor)]:
            yield Fault("G10", message, f"is not the verdict that the sealed floor of {spell(floor)} gives")

    def result(self) -> Conformance:
        """G11. What the survey proves, if it found no fault."""
        decisions = [message for message in self.judged if message.kind == DECISION]
        verifications = [message for message in self.judged if message.kind in self.policies[message.revision].floors]
        allowed = sum(shown(message, {"allow": "bool"}) == [True] for message in decisions)
        confirmed = sum(shown(message, {"confirmed": "bool"}) == [True] for message in verifications)
        return Conformance(
            evidence=self.evidence,
            first=self.start,
            actions=sum(message.kind in self.policies[message.revision].actions for message in self.judged),
            allowed=allowed,
            refused=len(decisions) - allowed,
            confirmed=confirmed,
            unconfirmed=len(verifications) - confirmed,
            policies=MappingProxyType(self.policies),
            judged=tuple(self.judged),
            decisions=tuple(self._replayed),
        )


def _require_whole(evidence: Evidence) -> None:
    """G3. Whatever is lost or set aside could be an action, or could be what made one prohibited."""
    for position in evidence.lost:
        raise Rejected("G3", f"entry {position} is missing, and could hide an action")
    for suspect in evidence.suspects:
        what = "an offered item" if suspect.position is None else f"entry {suspect.position}"
        raise Rejected("G3", f"{what} is suspect, and could hide an action: {suspect.reason}")
    for position in evidence.outages:
        if position > evidence.first:
            raise Rejected("G3", f"the recorder was not listening before entry {position}, which could hide an action")
    if evidence.governance.imported is not None:
        raise Rejected("G3", "the log was imported, so its decisions and its rules may have been written afterwards")


def _all_shown(evidence: Evidence) -> bool:
    """G8. Otherwise an auditor could withhold a field, and so make a wrong refusal replay as `unknown`."""
    reads = {pair for revision in evidence.governance.revisions for pair in revision.registry.reads}
    return all(
        field in message.fields or (message.kind, name) not in reads
        for message in evidence.messages.values()
        for name, field in message.revision.registry.kinds[message.kind].fields.items()
    )


def _ruling(ruling: Ruling) -> str:
    said = "allow" if ruling.allow else "refuse"
    why = f" ({', '.join(quoted(text) for text in (ruling.reason, ruling.rule) if text)})" * any(ruling[1:3])
    return f"{said}{why} for {quoted(ruling.action, 8)}"
