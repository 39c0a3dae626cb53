"""The certificate of zero escapes: every action went through a gate that decided rightly (spec/conformance.md)."""

from collections.abc import Iterator
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple

from audita_check.budget import evaluation_budget
from audita_check.certificates.claim import claim_of
from audita_check.certificates.gate_history import histories, recorded_before
from audita_check.certificates.gate_holes import Unheard, unheard
from audita_check.certificates.gate_rules import (
    SHAPES,
    VERIFICATION,
    Policy,
    Ruling,
    allow_of,
    confirms,
    decide,
    escapes,
    in_force,
    read_policy,
    separate,
    shown,
)
from audita_check.certificates.results import Conformance
from audita_check.duties.breaches import Holder
from audita_check.duties.links import Links
from audita_check.duties.timing import Timing
from audita_check.encoding import Json, canonical, expect, members, spell
from audita_check.errors import Rejected, quoted
from audita_check.record.entries import read_entry, read_statement
from audita_check.record.evidence import Evidence
from audita_check.record.excerpt import open_evidence
from audita_check.record.statements import DECISION, PROPOSAL, Message
from audita_check.record.trust import Trust
from audita_check.registry.declarations import Prohibition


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
    for hole in survey.unheard:
        raise Rejected("G12", hole.reason)
    result = survey.result()
    if canonical(certificate["claim"]) != (due := canonical(claim_of(result))):
        raise Rejected("C3", f"the claim is not what the evidence proves, which is {due}")
    return result


class Survey:
    """Everything that is wrong with the gated messages from a position to the end of the evidence."""

    def __init__(self, excerpt: Json, start: int, trust: Trust) -> None:
        # R3. A gate rules as entries come, and cannot know what a later one will vouch for.
        self.evidence = evidence = open_evidence(excerpt, trust, vouching=False)
        if not evidence.first <= start <= evidence.last:
            raise Rejected("G1", "the first position must lie in the unbroken range")
        if max(evidence.times) > evidence.last:
            raise Rejected("G1", "the evidence goes on after its range")
        _require_whole(evidence)
        self.start = self.earliest = start
        """`earliest` is where the unbroken range must begin at the latest."""
        self.judged = [message for message in evidence.messages.values() if message.position >= start]
        revisions = [message.revision for message in self.judged]
        revisions += (in_force(evidence.governance, message.position) for message in self.judged)
        revisions.append(evidence.governance.revisions[-1])
        self.policies = {revision: read_policy(revision.registry) for revision in dict.fromkeys(revisions)}
        self.budget = evaluation_budget()
        self.holders = histories(evidence, self.budget)
        self.timing = Timing(evidence)
        self.unheard: list[Unheard] = list(unheard(self.timing, self.policies, start))
        self._own_words: dict[str, Holder] = {}
        self.whole = _all_shown(evidence)
        self.faults: list[Fault] = []
        self._recomputed: dict[Message, list[Fault]] = {}
        self._used: dict[tuple[tuple[str, ...], str], Message] = {}
        entries = {entry.position: entry for entry in map(read_entry, excerpt["entries"])}
        for message in evidence.messages.values():
            policy = self.policies.get(message.revision)
            if policy and message.kind in policy.actions and message.position >= evidence.first:
                fields = read_statement(entries[message.position].statement)["fields"]
                self.faults.extend(self._action(message, fields))
            elif message.position >= start and message.kind in self._policy_at(message).actions:
                reason = "is signed under an earlier revision, which did not gate it"
                self.faults.append(Fault("G2", message, reason, False))
            if message.position >= start and message.kind == DECISION:
                self._recompute(message)
            if policy and message.position >= start and message.kind in policy.floors:
                self.faults += self._verification(message, policy)

    def _policy_at(self, message: Message) -> Policy:
        return self.policies[in_force(self.evidence.governance, message.position)]

    def _is_separate(self, message: Message, policy: Policy) -> bool:
        """G5. The operator can give a gate's name to any key, so the key must be one of the gate's own word."""
        return separate(message.author, self.evidence.governance, policy) and message.id not in self._disowned

    @cached_property
    def _disowned(self) -> set[str]:
        return {said.id for word in self.timing.words.values() for said in word.statements if not word.owns(said)}

    def _convicts(self, duty: Prohibition, action: Message) -> bool:
        """G9. An agent is said to have broken a prohibition only on its own word (B5)."""
        if action.author not in self._own_words:
            self._own_words[action.author] = Holder(action.author, Links(self.timing, self.budget), settled=True)
        return any(case.breached for case in self._own_words[action.author].judge(action) if case.duty is duty)

    def _outside(self, message: Message, cited: Message) -> list[Fault]:
        """G4. With the proposal inside the unbroken range, so is every use of its allow."""
        if cited.position >= self.evidence.first:
            return []
        self.earliest = min(self.earliest, cited.position)
        return [Fault("G4", message, f"rests on entry {cited.position}, which is before the unbroken range", False)]

    def _recompute(self, decision: Message) -> list[Fault]:
        if decision not in self._recomputed:
            self._recomputed[decision] = list(self._decision(decision))
            self.faults += self._recomputed[decision]
        return self._recomputed[decision]

    def _decision(self, decision: Message) -> Iterator[Fault]:
        """G8."""
        cited = [recorded_before(self.evidence, id, decision.position) for id in decision.cites]
        if not self._is_separate(decision, self.policies[decision.revision]):
            yield Fault("G5", decision, "is not from a separate gate with a key of its own")
        elif len(cited) != 1 or (cited[0] and cited[0].kind != PROPOSAL):
            yield Fault("G8", decision, "does not cite one proposal and nothing else")
        elif cited[0] is None:
            yield Fault("G8", decision, "cites a message that was not recorded before it", False)
        else:
            yield from self._outside(decision, cited[0]) or self._compare(decision, cited[0])

    def _compare(self, decision: Message, proposal: Message) -> Iterator[Fault]:
        holder, policy = self.holders[proposal.author], self.policies[decision.revision]
        due = decide(proposal, holder, decision.author, decision.revision, policy)
        given = shown(decision, SHAPES[DECISION])
        if due is None or given is None or (due.reason == "unknown" and not self.whole):
            yield Fault("G8", decision, "cannot be recomputed, as fields are missing", False)
        elif due.reason == "unknown" and self.evidence.first > 0 and self._names_absent_message(proposal):
            self.earliest = 0
            yield Fault("G4", decision, "rests on a message's absence, which only the whole log shows", False)
        elif (said := Ruling(*given)) != due:
            # Fields can reach the log after their message, so what the gate could not read may be there by now.
            duties = {duty.name for duty in decision.revision.registry.duties}
            was_blind = said.rule in duties and said == Ruling(False, "unknown", said.rule, due.action)
            reason = f"says {_ruling(said)}, and recomputing it gives {_ruling(due)}"
            yield Fault("G8", decision, reason, not was_blind)

    def _names_absent_message(self, proposal: Message) -> bool:
        """G4. An auditor could leave out an old message, and so make a wrong refusal come out as `unknown`."""
        receipts = self.holders[proposal.author].unmatched(proposal)
        named = (*proposal.cites, *(receipt.acknowledges for receipt in receipts))
        return any(id not in self.evidence.messages for id in named)

    def _action(self, action: Message, fields: str) -> list[Fault]:
        """G9. An action before the first position is not judged, and still uses up its allow."""
        decision, hash = allow_of(action, fields, self.evidence)
        first = decision is not None and self._used.setdefault((decision.cites, hash), action) is action
        if action.position < self.start:
            return []
        reasons = escapes(action, decision, hash, first, self.holders[action.author], self._convicts)
        if action.id in self._disowned:  # Whoever signed it, that may not have been its author.
            reasons = [(reason, False) for reason, _ in reasons]
        faults = [Fault("G9", action, *each) for each in reasons]
        if decision is None or faults:
            return faults
        if outside := self._outside(action, decision):
            return outside
        # Any fault in the decision stops the certificate. It is its author's alone, or a gate could frame an agent.
        invalid = any(fault.certain for fault in self._recompute(decision)) and decision.author == action.author
        return [Fault("G9", action, "rests on a decision that is not valid")] if invalid else []

    def _verification(self, message: Message, policy: Policy) -> Iterator[Fault]:
        """G10."""
        cited = [self.evidence.messages[id] for id in message.cites if id in self.evidence.messages]
        own = [each for each in cited if each.author == message.author]
        floor, given = policy.floors[message.kind], shown(message, VERIFICATION)
        if not self._is_separate(message, policy):
            yield Fault("G5", message, "is not from a separate verifier with a key of its own")
        elif len(cited) < len(message.cites):
            yield Fault("G10", message, "cites a message that is not recorded, which could be its author's own", False)
        elif own == cited or any(each.kind != message.kind for each in own):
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
            decisions=tuple(self._recomputed),
        )


def _require_whole(evidence: Evidence) -> None:
    """G3. Whatever is lost or set aside could be an action, or could be what made one prohibited."""
    for position in evidence.lost:
        raise Rejected("G3", f"entry {position} is missing, and could hide an action")
    for suspect in evidence.suspects:
        what = "an offered item" if suspect.position is None else f"entry {suspect.position}"
        raise Rejected("G3", f"{what} is suspect, and could hide an action: {suspect.reason}")
    if evidence.governance.imported is not None:
        raise Rejected("G3", "the log was imported, so its decisions and its rules may have been written afterwards")


def _all_shown(evidence: Evidence) -> bool:
    """G8. Otherwise an auditor could withhold a field, and so make a wrong refusal come out as `unknown`."""
    reads = {pair for revision in evidence.governance.revisions for pair in revision.registry.reads}
    # A value that was signed as null, or ill-typed, is unknown and yet shown: nobody could show more.
    return all(
        (message.kind, name) not in reads
        or type((evidence.openings.get(str(message.position)) or {}).get(name)) is list
        for message in evidence.messages.values()
        for name in message.revision.registry.kinds[message.kind].fields
    )


def _ruling(ruling: Ruling) -> str:
    said = "allow" if ruling.allow else "refuse"
    why = f" ({', '.join(quoted(text) for text in (ruling.reason, ruling.rule) if text)})" * any(ruling[1:3])
    return f"{said}{why} for {quoted(ruling.action, 8)}"
