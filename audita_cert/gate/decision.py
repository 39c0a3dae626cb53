"""The gate itself. It holds its own key, and writes its decisions to the log itself."""

import threading
from typing import NamedTuple, Protocol, cast

from audita_cert.gate.history import History, Readable
from audita_cert.record.signing.agent import Agent
from audita_cert.record.signing.protocol import Sent
from audita_check.certificates.gate_rules import SHAPES, Policy, Ruling, decide, escapes, read_policy, separate, shown
from audita_check.errors import InputError, Rejected, quoted
from audita_check.record.governance import Revision
from audita_check.record.statements import DECISION, PROPOSAL, Message
from audita_check.record.trust import Trust

CONVENTION = "declare the kinds and tables that docs/gate.md lists, and seal that registry"


class Decision(NamedTuple):
    """A recorded decision. `reason` is empty, `prohibited`, `unknown`, `malformed` or `superseded`."""

    message: Sent
    allow: bool
    reason: str
    rule: str
    action: str
    """The hash of the one action that it concerns."""
    revision: str


class Denied(InputError):
    """The action must not happen. `decision` is the gate's refusal, if it recorded one."""

    decision: Decision | None = None


class Gatekeeper(Protocol):
    """A gate, in this process or behind a network."""

    name: str

    def decide(self, proposal: str) -> Decision: ...
    def redeem(self, action: str) -> None: ...


def policy_of(revision: Revision) -> Policy:
    try:
        return read_policy(revision.registry)
    except Rejected as fault:
        raise InputError(f"the registry does not set up a gate: {fault.reason}", CONVENTION) from None


class Gate:
    """Decides in the name of `agent`, which has accepted the revision in force and may read the log."""

    def __init__(self, agent: Agent, trust: Trust) -> None:
        self.agent, self.name = agent, agent.name
        self._lock = threading.Lock()
        self._history = History(cast(Readable, agent.log), trust)
        self._history.catch_up()
        self._policy()

    def _policy(self) -> Policy:
        governance, revision = self._history.evidence.governance, self.agent.revision
        policy = policy_of(revision)
        entitled = any(role in revision.registry.kinds[DECISION].by for role in governance.principals[self.name].roles)
        is_own_key = self.agent.key.public in governance.principals[self.name].own_keys
        if not (entitled and is_own_key and separate(self.name, governance, policy)):
            help = f"enrol the gate with a key of its own, a role that may send {DECISION}, and none that may act"
            raise InputError(f"{quoted(self.name)} cannot serve as a gate", help)
        return policy

    def decide(self, proposal: str) -> Decision:
        """Rule on the recorded proposal with this id, and record the ruling. Asking again gives the same one."""
        with self._lock:
            history = self._history
            history.catch_up()
            asked = history.message(proposal)
            if asked.kind != PROPOSAL:
                raise InputError(f"{quoted(asked.name)} is not a {PROPOSAL}", "give the id of the proposal")
            earlier = history.decisions.get((self.name, (proposal,)))
            if earlier and (given := shown(earlier, SHAPES[DECISION])):
                return Decision(_sent(earlier), *Ruling(*given), earlier.revision.id)
            revisions = history.evidence.governance.revisions
            revision = next(each for each in revisions if each.id == self.agent.revision.id)
            try:
                ruling = decide(asked, history.holder(asked), self.name, revision, self._policy())
            except (Rejected, RecursionError):
                raise Denied(
                    "the prohibitions take too long to evaluate", "bound their look-back with `within`"
                ) from None
            if ruling is None:
                raise Denied(f"the fields of {quoted(asked.name)} are gone", "propose the action again")
            sent = self.agent.send(DECISION, ruling._asdict(), to=asked.author, cites=[_sent(asked)])
            return Decision(sent, *ruling, revision.id)

    def redeem(self, action: str) -> None:
        """Return if the recorded action with this id may be carried out now. That happens at most once.

        The gate's receipt for the action is the mark, so it outlasts a restart. Anything else raises.
        """
        with self._lock:
            history = self._history
            history.catch_up()
            message = history.message(action)
            decision, hash, first = history.uses.get(message, (None, "", True))
            faults = escapes(message, decision, hash, first, history.holder(message))
            reasons = [reason for reason, _ in faults]
            if decision and decision.author != self.name:
                reasons.append("was decided by another gate")
            if history.is_attempt(message):
                reasons.append("was given up by its author")
            if reasons:
                raise Denied(f"{quoted(message.name)} {reasons[0]}", "do not carry it out; propose it afresh")
            if history.first_receipt(message, self.name) or not self._claim(message):
                raise Denied(f"{quoted(message.name)} was already redeemed", "do not carry it out again")

    def _claim(self, action: Message) -> bool:
        """Record a receipt, and say whether it is the first. Another process may serve in the gate's name."""
        if not (signed := self.agent.sign_receipt(_sent(action))):
            return False
        try:
            self.agent.log.append(*signed)
        except InputError:
            self.agent.resync()
            raise
        self._history.catch_up()
        return self._history.first_receipt(action, self.name) == signed[0].id


def _sent(message: Message) -> Sent:
    return Sent(message.id, message.kind, message.author)
