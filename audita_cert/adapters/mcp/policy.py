"""What a registry means for a proxy, which sees an agent's tool calls and nothing else of it."""

from audita_cert.importers.traces.registry import binders, completed
from audita_cert.importers.traces.tools.kinds import STOCK, ToolKinds
from audita_check.certificates.gate_rules import ACTIONS
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.record.statements import DECISION, PROPOSAL
from audita_check.registry.declarations import Prohibition, Registry, read_registry
from audita_dsl import compile_registry

GATE_ROLE = "gate"
_GATE = f"""
registry gate
roles agent, {GATE_ROLE}
message {PROPOSAL} by agent {{ kind: text, recipients: list of text, opening: text }}
message {DECISION} by {GATE_ROLE} {{ allow: bool, reason: text, rule: text, action: text }} ignores {PROPOSAL}
table {ACTIONS} {{ kind: text }}
"""


def prepared(core: Json, *, gated: bool) -> Json:
    """With the stock kinds that an import would add. Unless it sets up a gate itself, each prohibited call is gated."""
    core = completed(core)
    if not gated or ACTIONS in core["tables"] or not (actions := prohibited(read_registry(core))):
        return core
    for kind in (PROPOSAL, DECISION):
        if kind in core["kinds"]:
            raise InputError(f"the gate needs the name {quoted(kind)}", f"rename your kind, or declare `{ACTIONS}`")
    gate = compile_registry(_GATE, "gate.duty")
    table = gate["tables"][ACTIONS] | {"rows": [{"kind": kind} for kind in actions]}
    return core | {
        "roles": list(dict.fromkeys([*core["roles"], GATE_ROLE])),
        "kinds": core["kinds"] | gate["kinds"],
        "tables": core["tables"] | {ACTIONS: table},
    }


def _passes(registry: Registry, kind: str) -> bool:
    """Whether all that an agent sends or receives of a kind passes through the proxy."""
    if kind in ("call", "result", PROPOSAL, DECISION):
        return True
    return kind not in STOCK and ToolKinds(registry).can_write(kind)


def prohibited(registry: Registry) -> list[str]:
    """The kinds of call that some duty forbids."""
    duties = (duty for duty in registry.duties if isinstance(duty, Prohibition) and duty.role == "agent")
    return sorted({duty.kind for duty in duties if _passes(registry, duty.kind)})


def unseen(registry: Registry) -> dict[str, list[str]]:
    """Each kind that the proxy never sees, such as a user's `request`, with the agent's duties that concern it."""
    duties = {name: duty for name, duty in registry.core["duties"].items() if duty["role"] == "agent"}
    concerns = {(name, kind) for name, kind, _ in binders(registry) if name in duties}
    concerns |= {(name, duty["kind"]) for name, duty in duties.items()}
    found: dict[str, list[str]] = {}
    for name, kind in sorted(concerns):
        if not _passes(registry, kind):
            found.setdefault(kind, []).append(name)
    return found
