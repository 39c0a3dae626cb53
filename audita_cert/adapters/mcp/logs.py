"""The log that a proxy writes to, and who signs there. The operator is custodian for the agent and the server."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from audita_cert.adapters.mcp.policy import GATE_ROLE, prepared, prohibited, unseen
from audita_cert.adapters.tool_calls import refusal, require_kinds
from audita_cert.gate.decision import Denied, Gate, Gatekeeper, policy_of
from audita_cert.record.signing.agent import Agent
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.operator import Operator
from audita_cert.record.signing.protocol import Log
from audita_cert.record.write.recorder import Recorder
from audita_check.certificates.gate_rules import ACTIONS
from audita_check.encoding import SECOND, Json
from audita_check.errors import InputError, quoted
from audita_check.record.statements import DECISION

GATE = "gate"
"""The name of the gate in a record of the proxy's own."""
GRACE = SECOND
"""All who sign there share one clock, so an audit need not wait long after a complaint."""


class Names(NamedTuple):
    agent: str
    server: str


class Parties(NamedTuple):
    agent: Agent
    server: Agent
    gate: Gatekeeper | None
    seal: Callable[[], object]
    """Called after each call. An agent may end the proxy at any moment."""

    def cautions(self) -> Iterator[str]:
        registry = self.agent.revision.registry
        gated = policy_of(self.agent.revision).actions if self.gate else []
        for kind, duties in unseen(registry).items():
            refusing = [name for name in duties if registry.core["duties"][name]["kind"] in gated]
            if passing := [name for name in duties if name not in refusing]:
                yield f"no {quoted(kind)} passes through MCP, so {', '.join(passing)} is not enforced, and stays open"
            if refusing:
                yield f"no {quoted(kind)} passes through MCP, so a call is refused if {', '.join(refusing)} needs one"
        told = {registry.core["duties"][name]["kind"] for duties in unseen(registry).values() for name in duties}
        if self.gate and (free := sorted({*prohibited(registry)} - {*gated} - told)):
            yield f"`{ACTIONS}` does not list {', '.join(free)}, so a forbidden one is recorded and not refused"

    def refusal(self, error: InputError) -> str:
        """A model that is told only to get the user's consent would ask for it again and again."""
        decision = error.decision if isinstance(error, Denied) else None
        blind = {name for duties in unseen(self.agent.revision.registry).values() for name in duties}
        in_vain = decision is not None and decision.reason == "unknown" and decision.rule in blind
        return (
            refusal(self.agent, error)
            + " The gate cannot see the conversation, so nothing said there will change this." * in_vain
        )


class _Spokesman(Agent):
    """It signs that it does not see some kinds at all, so that nothing rests on their absence."""

    def __init__(self, log: Log, name: str, key: PrivateKey, unseen: list[str]) -> None:
        self._unseen, self.beats = unseen, not unseen
        super().__init__(log, name, key)

    def _start(self) -> None:
        self._pen.unseen = self._unseen
        super()._start()


@contextmanager
def in_log(log: Log, operator: PrivateKey, accept: str, names: Names, gate: Gatekeeper | None) -> Iterator[Parties]:
    """Enrol the two parties in the custodian's keeping if they are new, and accept the revision `accept` for them."""
    revision = log.revision()
    if revision is None or revision.id != accept:
        help = f"review the one in force, and accept {revision.id}" if revision else "seal a registry first"
        raise InputError(f"the revision {quoted(accept)} is not in force", help)
    if names.agent == names.server:
        raise InputError("the agent and the server have one name", "give each its own")
    require_kinds(revision, "call", "result")
    if gate:
        policy_of(revision)
    with ExitStack() as stack:
        signers = []
        for name, role, blind in ((names.agent, "agent", [*unseen(revision.registry)]), (names.server, "tool", [])):
            if (standing := log.standing(name)).enrolment is None:
                Operator(log, operator).enroll(name, role, None)
            elif standing.own_keys or role not in standing.roles:
                cause = f"{quoted(name)} is enrolled with a key of its own, or without the role {quoted(role)}"
                raise InputError(cause, "choose a new name, for which the operator can sign as custodian")
            signers.append(stack.enter_context(closing(_Spokesman(log, name, operator, blind))))
            signers[-1].accept(accept)
        yield Parties(signers[0], signers[1], gate, lambda: None)


@contextmanager
def in_own_record(path: Path, core: Json, names: Names, *, gated: bool) -> Iterator[Parties]:
    """Start a record, or go on with it: an agent starts its servers again and again. Its keys lie beside it."""
    core = prepared(core, gated=gated)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(f"{path}.lock", timeout=10))
        except Timeout:
            help = "give each proxy a record of its own, or have them share `audita serve`"
            raise InputError("another proxy is writing to this record", help, str(path)) from None
        keys = {party: key_of(path, party) for party in ("recorder", "operator", GATE)}
        if path.exists():
            log = stack.enter_context(Recorder(path, keys["recorder"]))
        else:
            origin = f"mcp/{secrets.token_hex(8)}"
            log = stack.enter_context(Recorder.create(path, origin, keys["recorder"], keys["operator"], grace=GRACE))
        if not Path(f"{path}.trust").exists():
            log.write_trust(f"{path}.trust")
        stack.callback(log.seal)
        operator, revision = Operator(log, keys["operator"]), log.revision()
        accept = revision.id if revision and revision.registry.core == core else operator.revise(core)
        gate = None
        if gated and ACTIONS in core["tables"]:
            if log.standing(GATE).enrolment is None:
                roles = core["kinds"].get(DECISION, {}).get("by") or [GATE_ROLE]
                operator.enroll(GATE, roles[0], keys[GATE].public)
            warden = stack.enter_context(closing(Agent(log, GATE, keys[GATE])))
            warden.accept(accept)
            gate = Gate(warden, log.trust)
        yield stack.enter_context(in_log(log, keys["operator"], accept, names, gate))._replace(seal=log.seal)


def key_of(record: Path, party: str) -> PrivateKey:
    file = Path(f"{record}.{party}.key")
    if not file.exists():
        if record.exists():
            help = "put its key back, or name a new record"
            raise InputError(f"the record exists, and has no key of the {party} beside it", help, str(file))
        PrivateKey().save(file)
    return PrivateKey.load(file)
