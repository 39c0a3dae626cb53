"""An agent's side of the gate: propose, and act only on an allow for exactly that action."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from audita_cert.common.spelling import suggest
from audita_cert.gate.decision import Decision, Denied, Gatekeeper, policy_of
from audita_cert.record.signing.agent import Agent
from audita_cert.record.signing.protocol import Sent
from audita_cert.record.signing.statements import Names
from audita_check.certificates.gate_rules import action_hash
from audita_check.encoding import Json, canonical
from audita_check.errors import InputError, quoted
from audita_check.record.entries import commitment, field_digest
from audita_check.record.statements import PROPOSAL

_WHY = {
    "prohibited": ("it would break {rule}", "do something else; the refusal is on the record"),
    "unknown": (
        "it cannot be shown to keep {rule}",
        "try again once all that the agent signed, received and cites is recorded, with no field shredded",
    ),
    "superseded": (
        "the agent or the gate has not accepted the revision in force",
        "have both accept it, then propose again",
    ),
}


@dataclass(eq=False)
class Permit:
    """An allow, with the one action that it covers. Use it at once: it goes stale if the agent's history moves on."""

    agent: Agent
    decision: Decision
    kind: str
    to: tuple[str, ...]
    cites: tuple[Sent, ...]
    opening: Json = field(repr=False)
    used: bool = False

    def use(
        self,
        *,
        name: str | None = None,
        pins: Mapping[str, str] | None = None,
        saw: Iterable[Sent] = (),
        inferred: bool = False,
    ) -> Sent:
        """Record the action. After an error it may be on the record all the same, so there is no second try."""
        with self.agent.lock:
            if self.used or self.agent.revision.id != self.decision.revision:
                raise Denied("this allow is used up, or is for an earlier revision", "propose the action again")
            self.used = True
            cites = [*self.cites, self.decision.message]
            return self.agent.send(
                self.kind,
                opening=self.opening,
                to=self.to,
                cites=cites,
                saw=saw,
                name=name,
                pins=pins,
                inferred=inferred,
            )


def propose(
    agent: Agent,
    gate: Gatekeeper,
    kind: str,
    fields: Mapping[str, object] | None = None,
    *,
    to: Names = (),
    cites: Iterable[Sent] = (),
) -> Permit:
    """Record a proposal and have the gate decide it. Raises `Denied` unless it is allowed."""
    revision = agent.revision
    if kind not in (actions := policy_of(revision).actions):
        raise InputError(f"{quoted(kind)} is not a gated kind", suggest(kind, actions, "gated kinds"))
    recipients = (to,) if isinstance(to, str) else tuple(dict.fromkeys(to))
    cited = tuple({message.id: message for message in cites}.values())
    opening = agent.opening(kind, fields or {})
    reads = revision.registry.reads
    # A value that a custodian does not know is not shown. The rules then read it as unknown, and not as malformed.
    known = {name for name, (_, value) in opening.items() if (kind, name) in reads and value is not None}
    shown = {name: part if name in known else field_digest(name, *part) for name, part in opening.items()}
    described = {"kind": kind, "recipients": recipients, "opening": canonical(shown)}
    proposal = agent.send(PROPOSAL, described, to=gate.name, cites=cited)
    with agent.waiting:  # The gate waits for the recorder in its turn.
        decision = gate.decide(proposal.id)
    agent.acknowledge(decision.message)
    if not decision.allow:
        why, help = _WHY.get(decision.reason, ("the proposal is malformed", "check that the agent's role may send it"))
        denied = Denied(f"the gate refused the {quoted(kind)}: {why.format(rule=quoted(decision.rule))}", help)
        denied.decision = decision
        raise denied
    ids = tuple(message.id for message in cited)
    if decision.action != action_hash(agent.name, revision.id, kind, recipients, ids, commitment(opening)):
        raise Denied("the gate allowed another action than the one proposed", "have the operator look into the gate")
    return Permit(agent, decision, kind, recipients, cited, opening)


def act(
    agent: Agent,
    gate: Gatekeeper,
    kind: str,
    fields: Mapping[str, object] | None = None,
    *,
    to: Names = (),
    cites: Iterable[Sent] = (),
    saw: Iterable[Sent] = (),
    name: str | None = None,
    pins: Mapping[str, str] | None = None,
    inferred: bool = False,
) -> Sent:
    """Propose an action, and record it if it is allowed. The agent's other threads sign nothing in between."""
    with agent.lock:
        for message in (seen := list(saw)):  # The gate must rule on all that the agent has had.
            agent.acknowledge(message)
        permit = propose(agent, gate, kind, fields, to=to, cites=cites)
        return permit.use(name=name, pins=pins, saw=seen, inferred=inferred)
